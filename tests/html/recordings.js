// SPDX-License-Identifier: GPL-2.0-only
// Recordings with known contents, as the text of their files.
'use strict';

/** @typedef {{type: string} & Record<string, unknown>} Row */

/**
 * @typedef {object} Waits Of one length.
 * @property {string} lock
 * @property {string} comm
 * @property {string[]} stack The lock's caller first. A frame without an offset gets +0x10.
 * @property {number} count
 * @property {number | bigint} ns
 * @property {number} [run]
 * @property {number} [slice]
 * @property {number} [pid]
 * @property {string} [object] That the lock is in.
 * @property {{comm: string, pid: number, stack: string[]}} [owner]
 */

/**
 * @typedef {object} Holds Of one length. They are taken at `stack[0]` and released at `stack[1]`.
 * @property {string} lock
 * @property {string} comm
 * @property {string[]} stack
 * @property {number} count
 * @property {number} ns
 * @property {Record<string, number>} [sums] Beyond the acquisitions and the hold time.
 * @property {string} [inner] The lock that they waited for.
 */

/**
 * @typedef {object} Samples Of a million events each.
 * @property {string} comm
 * @property {string[]} stack
 * @property {number} count
 * @property {number} [ns] Of each; by default a millisecond.
 * @property {boolean} [spinning]
 */

const HOOKS = ['spinlock', 'rwlock', 'rwsem', 'percpu-rwsem', 'socket', 'folio', 'bitlock', 'vma'];

/** Each is given as a recording stores it, and then as the page must show it. */
const HOSTILE_NAMES = [
	['</script><b>'], ['<!--<script>'], ['<svg onload=f()'], ['"><img src=x>'], ['__proto__'], ['constructor'],
	['@SCRIPT@'], ['&lt;%s%n'], ['a;b 12'], ['# x'], ['\u05d0\u05d1 \u65e5\u672c'],
	['a\u2028b', 'a\\xe2\\x80\\xa8b'], ['\u202egpj', '\\xe2\\x80\\xaegpj'], ['a\u200f', 'a\\xe2\\x80\\x8f'],
	['a\\xff\\xc3'], ['a\\x0a---'],
].map(([stored, shown = stored]) => ({ stored, shown }));

/** @param {number} id */
function addressOf(id, offset = 0) {
	return `0xffffffff81${(256 * id + offset).toString(16).padStart(6, '0')}`;
}

class Builder {
	constructor() {
		/** @type {Row[]} */
		this.rows = [];
		/** @type {Map<string, number>} */
		this.ids = new Map();
	}

	/**
	 * @param {string} type
	 * @param {unknown} key
	 * @param {(id: number) => object} describe Called only for a new key.
	 */
	define(type, key, describe) {
		const name = JSON.stringify([type, key]);
		let id = this.ids.get(name);

		if (id === undefined) {
			id = this.ids.size + 1;
			this.ids.set(name, id);
			this.rows.push({ type, id, ...describe(id) });
		}
		return id;
	}

	/** @param {string[]} stack */
	stack(stack) {
		// Each function starts a page, so that KASLR could have moved it there.
		const frames = stack.map(name => {
			const label = name.includes('+0x') ? name : `${name}+0x10`;
			const place = (/** @type {number} */ id) => addressOf(16 * id, Number(label.split('+').pop()));

			return place(this.define('frame', name, id => ({ address: place(id), label })));
		});

		return this.define('stack', stack, () => ({ frames }));
	}

	/**
	 * @param {string} name
	 * @param {string} [object]
	 */
	lock(name, object) {
		return this.define('lock', [name, object],
			id => ({ address: addressOf(id), family: 32, label: name, class: name, object }));
	}

	/**
	 * @param {string} comm
	 * @param {number} [pid]
	 */
	task(comm, pid) {
		return this.define('task', comm, id => ({ tid: pid || id, comm }));
	}

	/** @param {Waits} waits */
	addWaits({ lock, comm, stack, count, ns, run, slice, pid, owner, object }) {
		this.rows.push({
			type: 'wait', run, slice, count, lock_type: 32, min_ns: ns, max_ns: ns,
			total_ns: BigInt(count) * BigInt(ns), max_tid: pid || 1, max_comm: comm,
			lock: this.lock(lock, object), stack: this.stack(stack), task: this.task(comm, pid),
			...owner && {
				owner: 'task', owner_task: this.task(owner.comm, owner.pid),
				owner_stack: this.stack(owner.stack),
			},
		});
	}

	/** @param {Holds} holds */
	addHolds({ lock: name, comm, stack: [taken, released], count, ns, sums = {}, inner }) {
		const lock = this.lock(name), site = this.stack([taken]), task = this.task(comm);

		this.rows.push({
			type: 'hold', lock, lock_type: 32, stack: site, task, max_ns: ns, max_tid: 1, max_comm: comm,
			sums: { acquired: count, hold_ns: count * ns, ...sums }, max_release: this.stack([released]),
			lengths: [...Array(ns.toString(2).length).fill(0), count],
		}, { type: 'hold_use', lock, acquired: count, hold_ns: count * ns });
		if (inner) {
			this.rows.push({
				type: 'activity', kind: 'wait', lock, lock_type: 32, site, inner: this.lock(inner),
				count, ns: sums.inner_ns,
			});
		}
	}

	/** @param {Samples} samples */
	addSamples({ comm, stack, count, ns = 1e6, spinning }) {
		const dso = this.define('dso', '', () => ({ kind: 'kernel', name: '[kernel]' }));
		const [site, ...sites] = stack.map(name => {
			const id = this.define('function', name,
				own => ({ dso, name, start: addressOf(own), size: 256 }));

			return this.define('site', name, () => ({ dso, function: id, address: addressOf(id) }));
		});

		this.rows.push({
			type: 'sample', site, comm, count, events: 1e6 * count, ns: ns * count,
			callers: sites.length ? this.define('chain', sites, () => ({ sites })) : undefined,
			...spinning && { spinning, spinner: sites[0], lock_type: 1 },
		});
	}

	/**
	 * @param {string} type
	 * @param {string} key
	 */
	sum(type, key) {
		return this.rows.filter(row => row.type === type)
			.reduce((sum, row) => sum + BigInt(String(row[key])), BigInt(0));
	}

	/** @param {object} header */
	text(header) {
		/** @type {Record<string, number>} */
		const rows = {};

		for (const { type } of this.rows)
			rows[type] = (rows[type] || 0) + 1;
		const end = {
			type: 'end', rows, count: this.sum('wait', 'count'), total_ns: this.sum('wait', 'total_ns'),
			samples: this.sum('sample', 'count'),
		};

		return [{ format: 'lockctl-recording', version: 1, ...header }, ...this.rows, end]
			.map(row => JSON.stringify(row, (_, value) => typeof value === 'bigint' ? `${value}n` : value))
			.join('\n').replace(/"(\d+)n"/g, '$1');
	}
}

/**
 * @param {object} contents
 * @param {Waits[]} [contents.waits]
 * @param {Holds[]} [contents.holds]
 * @param {Samples[]} [contents.samples]
 * @param {object[]} [contents.runs] Each lasts a second, in four slices.
 * @param {object} [contents.header]
 */
function recordingOf({ waits = [], holds = [], samples, runs = [{}], header = {} }) {
	const builder = new Builder();

	runs.forEach((more, run) => builder.rows.push({
		type: 'run', run, key: ['lock', 'class', 'stack', 'task', 'length'], elapsed_ns: 1e9, slice_ns: 25e7,
		spinlocks: 'traced', hooks: HOOKS, ...more,
	}));
	waits.forEach(each => builder.addWaits(each));
	holds.forEach(each => builder.addHolds(each));
	if (samples) {
		builder.rows.push({
			type: 'sampling', event: 'cycles', machine: 'x86_64', frequency: 1000, stack_depth: 32,
			timed: true, spin: true,
		});
		samples.forEach(each => builder.addSamples(each));
	}
	return builder.text(header);
}

// 1,109 waits for 1 s in all, and 1,000 samples. The orders by name, count and total all differ.
const ORDINARY = recordingOf({
	header: { kernel: '6.12.0', command: ['lockctl', 'record', '--', 'sh', '-c', 'make -j4'] },
	waits: [
		{ lock: 'beta', comm: 'cc1', stack: ['rename', 'syscall'], count: 4, ns: 1e8, slice: 0 },
		{ lock: 'beta', comm: 'ld', stack: ['unlink', 'syscall'], count: 5, ns: 4e7, slice: 1 },
		{ lock: 'gamma', comm: 'cc1', stack: ['fork', 'syscall'], count: 1000, ns: 3e5, slice: 1 },
		{ lock: 'alpha', comm: 'ld', stack: ['fault'], count: 100, ns: 1e6, slice: 3 },
	],
	samples: [
		{ comm: 'cc1', stack: ['copy', 'read', 'syscall'], count: 500 },
		{ comm: 'cc1', stack: ['slowpath', 'exit', 'syscall'], count: 200, spinning: true },
		{ comm: 'ld', stack: ['copy', 'write', 'syscall'], count: 300 },
	],
});

// The kernel inlines its spinlocks. Of the 1 s of waiting for alpha, the few long holds caused 900 ms.
const HELD = recordingOf({
	header: { version: 2 },
	runs: [{
		key: ['lock', 'class', 'stack', 'task', 'length', 'owner'], hold_types: [32], cpu_ns: 4e9,
		hold_key: ['class', 'task', 'length'], lost_holds: { too_deep: 7 },
	}],
	waits: [{ lock: 'alpha', comm: 'cc1', stack: ['lookup'], count: 100, ns: 1e7 }],
	holds: [
		{
			lock: 'alpha', comm: '<b>ld', stack: ['flush', '<i>done'], count: 4, ns: 1e8, inner: '<u>beta',
			sums: { caused_ns: 9e8, inner_ns: 1e8, asleep_ns: 2e8, preempted_ns: 2e7 },
		},
		{
			lock: 'alpha', comm: 'cc1', stack: ['lookup', 'put'], count: 1000, ns: 1e5,
			sums: { caused_ns: 1e8, contended: 100, waited_ns: 1e9 },
		},
		{ lock: '<u>beta', comm: 'cc1', stack: ['scan', 'put'], count: 800, ns: 1e6 },
	],
});

// Of 500 ms in two runs, flusher held alpha for 300 and beta for 100.
const OWNED = recordingOf({
	runs: Array(2).fill({ key: ['lock', 'class', 'stack', 'task', 'length', 'owner', 'owner_stack'] }),
	waits: [
		{ lock: 'alpha', ns: 3e8, run: 1, owner: { comm: 'flusher', pid: 70, stack: ['sync', 'writeback'] } },
		{ lock: 'alpha', ns: 1e8, owner: { comm: 'ld', pid: 71, stack: ['link'] } },
		{ lock: 'beta', ns: 1e8, owner: { comm: 'flusher', pid: 70, stack: ['evict'] } },
	].map(waits => ({ ...waits, comm: 'cc1', pid: 72, stack: ['lookup'], count: 1 })),
});

const HOSTILE = recordingOf({
	header: { kernel: '</title><b>', command: HOSTILE_NAMES.map(name => name.stored) },
	waits: HOSTILE_NAMES.map(({ stored }, index) =>
		({ lock: stored, comm: stored, stack: [stored], count: 1, ns: 1e6 - index, slice: index % 4 })),
	samples: HOSTILE_NAMES.map(({ stored }, index) =>
		({ comm: stored, stack: [stored, stored], count: 100 - index, spinning: true })),
});

module.exports = { HELD, HOSTILE, HOSTILE_NAMES, ORDINARY, OWNED, recordingOf };
