// SPDX-License-Identifier: GPL-2.0-only
'use strict';

const { deepStrictEqual: equal, match, ok } = require('assert');
const { statSync } = require('fs');
const { lockctl, report, run } = require('./programs.js');
const { HELD, HOSTILE, HOSTILE_NAMES, ORDINARY, OWNED, recordingOf } = require('./recordings.js');

const NAMES = '#waits td > .name';
const FIRST_FINDING = '.finding:first-of-type';
const LAST_FINDING = '.finding:last-of-type';

/** @typedef {import('./browser.js').Browser} Browser */
/** @typedef {Parameters<Browser['open']>[1]} Screen */

/**
 * @callback Test
 * @param {Browser} browser
 * @param {(recording: string | string[], screen?: Screen, ...options: string[]) => Promise<string>} show
 *     Makes a page, opens it and returns its path.
 * @param {string} stem Starts the path of any file that the test makes.
 * @returns {Promise<string | void>} Why it was skipped, if it was.
 */

/**
 * @param {number[]} values
 * @param {number} direction
 */
function isMonotonic(values, direction) {
	return values.every((value, index) => !index || Math.sign(value - values[index - 1]) === direction);
}

/** @param {string} text */
function unwrapped(text) {
	return text.replace(/\s+/g, ' ').trim();
}

/** @type {Record<string, Test>} */
const tests = {
	async figures_are_the_recordings(browser, show) {
		await show(ORDINARY);
		equal(await browser.texts('.tiles dd'), ['1,109', '1.00 s', '100.00 ms', '1.00', '200.00 ms', '1,000']);
		equal(await browser.texts('#waits tbody tr:first-child td'), [
			'beta', '600.00 ms', '60.0%', '9', '66.67 ms', '40.00 ms', '100.00 ms', '100.00 ms',
			'mutex', '1',
		]);
		equal(await browser.texts('#spin td'), ['200.00 ms', '200', 'spinlock', 'exit+0x1']);
		equal(await browser.texts('#samples tr:first-child td'), ['80.0%', '800', '[kernel]', 'copy']);
		equal(await browser.texts('header code'), ["$ lockctl record -- sh -c 'make -j4'"]);
		equal(await browser.texts('#summary pre'), [report(ORDINARY).trimEnd()]);
	},

	async a_click_sorts_and_another_reverses(browser, show) {
		await show(ORDINARY);
		equal(await browser.texts(NAMES), ['beta', 'gamma', 'alpha']);
		for (const [column, ...order] of [
			['waits', 'gamma', 'alpha', 'beta'], ['waits', 'beta', 'alpha', 'gamma'],
			['class', 'alpha', 'beta', 'gamma'], ['max', 'beta', 'alpha', 'gamma'],
		]) {
			await browser.click('#waits th button', column);
			equal(await browser.texts(NAMES), order);
			equal(await browser.texts('#waits th[aria-sort]'), [column]);
		}
	},

	async views_regroup_the_waits(browser, show) {
		await show(ORDINARY);
		await browser.click('#waits button', 'By task');
		equal(await browser.texts(NAMES), ['cc1', 'ld']);
		await browser.click('#waits button', 'By caller');
		equal(await browser.texts(NAMES), ['rename+0x10', 'fork+0x10', 'unlink+0x10', 'fault+0x10']);
	},

	async sort_outlasts_the_view(browser, show) {
		await show(ORDINARY);
		await browser.click('#waits th button', 'waits');
		await browser.click('#waits button', 'By caller');
		equal(await browser.texts(NAMES), ['fork+0x10', 'fault+0x10', 'unlink+0x10', 'rename+0x10']);
		equal(await browser.texts('#waits th[aria-sort="descending"]'), ['waits']);
		await browser.click('#waits th button', 'caller');
		await browser.click('#waits button', 'By class');
		equal(await browser.texts(NAMES), ['alpha', 'beta', 'gamma']);

		// A view without that column has its own order, and does not forget the chosen one.
		await browser.click('#waits th button', 'locks');
		await browser.click('#waits button', 'By task');
		equal(await browser.texts('#waits th[aria-sort]'), ['total wait']);
		await browser.click('#waits button', 'By class');
		equal(await browser.texts('#waits th[aria-sort]'), ['locks']);

		await show(HELD);
		await browser.click('#holds th button', 'acquired');
		await browser.click('#holds button', 'By site');
		equal(await browser.texts('#holds td > .name'), ['lookup+0x10', 'scan+0x10', 'flush+0x10']);
	},

	async a_row_opens_its_histogram(browser, show) {
		const counts = async (/** @type {string} */ figure) =>
			(await browser.texts(`${figure} .lengths .bar`)).map(text => text.split(' ')[0]);

		await show(ORDINARY);
		equal(await counts('#all-waits'), ['1,000', '100', '5', '4']);
		await browser.click(NAMES, 'beta');
		equal(await counts('.details'), ['5', '4']);
		const [five, four] = await browser.boxes('.details .bar');

		equal(Math.round(100 * four.height / five.height), 80);
		equal(await browser.texts('.details li'), ['66.7% rename+0x10', '33.3% unlink+0x10']);
		await browser.click(NAMES, 'beta');
		equal(await browser.texts('.details'), []);
	},

	async rows_are_one_tab_stop(browser, show) {
		await show(ORDINARY);
		await browser.click('#waits th button', 'locks');
		await browser.press('Tab', 'ArrowDown', ' ');
		equal(await browser.texts('[aria-expanded="true"] .name'), ['gamma']);
		await browser.press('ArrowDown', 'ArrowDown', 'ArrowUp', 'ArrowUp', 'Enter');
		equal(await browser.texts('[aria-expanded="true"] .name'), ['beta']);
		equal(await browser.press('Escape', 'Tab'), 'Innermost first');
		equal(await browser.texts('.details'), []);
	},

	async owners_are_tied_to_their_locks(browser, show) {
		await show(OWNED);
		await browser.click(NAMES, 'alpha');
		equal(await browser.texts('.details ul:last-of-type li'),
			['75.0% flusher (pid 70)', '25.0% ld (pid 71)']);
		await browser.click('#waits button', 'By lock');
		await browser.click(NAMES, 'beta');
		equal(await browser.texts('.details li'), ['100.0% flusher (pid 70)']);
		await browser.click('#waits button', 'By owner');
		equal(await browser.texts('#waits td:first-child'), ['flusher held alpha and 1 more', 'ld held alpha']);
		await browser.click(NAMES, 'flusher');
		equal(await browser.texts('.details li'), ['75.0% alpha', '25.0% beta']);
		equal(await browser.frames('#owner-stacks'), [
			'all 100', 'alpha (mutex) 80', 'sync 60', 'writeback 60', 'flusher 60', 'link 20', 'ld 20',
			'beta (mutex) 20', 'evict 20', 'flusher 20',
		]);
	},

	async a_lock_has_its_object(browser, show) {
		const waits = { lock: 'inode.i_rwsem', comm: 'a', stack: ['b'], count: 1 };

		await show(recordingOf({
			header: { version: 2 },
			waits: [{ ...waits, object: '/tmp/<b>', ns: 2 }, { ...waits, object: '/srv', ns: 1 }],
		}));
		equal(await browser.texts('#waits .note'), []);
		await browser.click('#waits button', 'By lock');
		equal(await browser.texts('#waits .name + .note'), ['/tmp/<b>', '/srv']);
		await browser.click(NAMES, 'inode.i_rwsem');
		match((await browser.texts('.details h3'))[0], /inode.i_rwsem \(\/tmp\/<b>, 0xffffffff81\w+\)$/);
	},

	async callers_holders_and_frames_have_source_lines(browser, show, stem) {
		const id = '0123456789abcdef0123456789abcdef01234567';
		const source = ['wants', 'outer', 'takes', 'drops']
			.map(name => `__attribute__((aligned(4096))) void ${name}(void) {}\n`).join('');

		run(['cc', '-g', '-shared', '-nostdlib', `-Wl,--build-id=0x${id}`, '-o', stem, '-xc', '-'],
			`#line 1 "fs/<b>.c"\n${source}`);
		await show(recordingOf({
			header: { version: 2, build_id: id },
			runs: [{
				key: ['lock', 'class', 'stack', 'task', 'length', 'owner'], hold_types: [32],
				hold_key: ['class', 'task', 'length'],
			}],
			waits: [{ lock: 'a', comm: 'b', stack: ['wants+0x1', 'outer+0x1'], count: 1, ns: 1e6 }],
			holds: [{
				lock: 'a', comm: 'c', stack: ['takes+0x1', 'drops+0x1'], count: 1, ns: 1e6,
				sums: { caused_ns: 1e6 },
			}],
		}), {}, '--vmlinux', stem);
		await browser.click(NAMES, 'a');
		equal((await browser.texts('.details li'))[0], '100.0% wants+0x1 (fs/<b>.c:1)');
		await browser.click('#waits button', 'By caller');
		equal(await browser.texts('#waits .note'), ['fs/<b>.c:1']);
		await browser.click('#holds button', 'By site');
		equal(await browser.texts('#holds .note'), ['a', 'fs/<b>.c:3']);
		match((await browser.texts('#all-holds p')).join(), /released it at drops\+0x1 \(fs\/<b>.c:4\)/);
		await browser.hover('#owner-stacks .frame', 'takes');
		await browser.settle();
		equal((await browser.texts('#owner-stacks .status > *'))[1], 'takes+0x1 fs/<b>.c:3');
		await browser.search('#wait-stacks', '.c:2');
		equal(await browser.texts('#wait-stacks .match'), ['outer']);
		equal(await browser.texts('b'), []);
	},

	async labels_have_the_pid_and_the_run(browser, show) {
		await show(OWNED);
		await browser.click('#waits button', 'By task');
		await browser.click(NAMES, 'cc1');
		equal(await browser.texts('.details h3'), ['Lengths of the waits of cc1 (pid 72)']);
		equal(await browser.texts('.details .lengths p'),
			['Longest wait: 300.00 ms, starting 0 ns into run 2. The waiter was cc1 (pid 72).']);
	},

	async holds_have_ceilings_splits_and_owners(browser, show) {
		const names = '#holds td > .name';

		await show(HELD);
		equal(await browser.texts('#holds tbody tr:first-child td'), [
			'alpha', '1.00 s', '8.00', '1,004', '10.0%', '500.00 ms', '498.01 us', '100.00 ms',
			'36.0%', 'mutex',
		]);
		match((await browser.texts('#holds .hint')).join(), /It is an upper bound/);
		match((await browser.texts('header .warnings li')).join(), /inlines the unlock.*7 holds not timed/);
		const [hint] = await browser.texts('#holds .hints li');

		match(hint, /flush\+0x10/);
		ok(unwrapped(report(HELD)).includes(`hint: ${hint}`), hint);
		await browser.click('#holds th button', 'ceiling');
		equal(await browser.texts(names), ['<u>beta', 'alpha']);

		await browser.click('#holds button', 'By site');
		equal(await browser.texts(names), ['flush+0x10', 'lookup+0x10', 'scan+0x10']);
		await browser.click(names, 'flush+0x10');
		equal(await browser.texts('.details .legend > span'), [
			'20.0% running (80.00 ms)', '25.0% waiting for <u>beta (100.00 ms)', '50.0% asleep (200.00 ms)',
			'5.0% preempted or interrupted (20.00 ms)',
		]);
		equal(await browser.texts('.details .bar'), ['4 from 67.11 ms to 134.22 ms']);
		equal(await browser.texts('.details p'), [
			'Longest hold: 100.00 ms, starting 0 ns into the run. ' +
			'The holder was <b>ld (pid 1), which released it at <i>done+0x10.',
		]);
		equal(await browser.texts('b, i, u'), []);

		// This owner has most of the waiting, but none of the waits is counted for it.
		await browser.click('#waits button', 'By owner');
		equal((await browser.texts('#waits tbody tr:first-child td')).slice(0, 8),
			['<b>ld held alpha', '900.00 ms', '90.0%', '0', '-', '-', '-', '-']);
		await browser.click(NAMES, '<b>ld');
		match((await browser.texts('.details p')).join(), /only parts of waits/);
		equal((await browser.frames('#owner-stacks')).slice(1, 4),
			['alpha (mutex) 100', 'flush 90', '<b>ld 90']);
	},

	async runs_are_laid_end_to_end(browser, show) {
		const waits = { lock: 'a', comm: 'b', stack: ['c'], ns: 1e6, slice: 1 };

		await show(recordingOf({
			runs: [30, 50].map(operations => ({ progress: 'file:ops', operations })),
			waits: [{ ...waits, count: 100 }, { ...waits, count: 200, run: 1 }],
		}));
		equal((await browser.texts('#timeline .bar')).map(text => text.split('\n')[0]), [
			'Run 1, 250.00 ms to 500.00 ms: 100 waits in all',
			'Run 2, 250.00 ms to 500.00 ms: 200 waits in all',
		]);
		const [first, second] = await browser.boxes('#timeline .bar');

		equal(Math.round(100 * first.height / second.height), 50);
		equal(Math.round((second.x - first.x) / first.width), 4);
		match((await browser.texts('header .hint'))[0], /2\.00 s in 2 runs, 80 operations \(40\.0\/s\)/);
	},

	async curve_has_measurements_and_predictions(browser, show) {
		const [finding] = JSON.parse(report('version2-experiment.data', '--json')).experiment.results;
		const percent = (/** @type {number} */ ratio) => Math.round(100 * (ratio - 1));
		const values = async (/** @type {string} */ line) =>
			(await browser.texts(`${FIRST_FINDING} ${line} .value`)).map(parseFloat).map(Math.round);

		await show('version2-experiment.data');
		equal(await browser.texts('h2'), ['Experiment', 'As text']);
		equal(await browser.texts('.verdict'), ['bottleneck', 'inconclusive', 'not a bottleneck']);
		equal(await values('.predicted'), [8, 24, 50]);
		equal(await values('.moved'), [0, 1, 2, 3].map(index => percent(finding.moved[index].speedup)));
		equal(await values('.measured'), [1, 2].map(index => percent(finding.levels[index].relative)));
		match((await browser.texts(`${FIRST_FINDING} p`)).join(), /at all: \+52% .*then zone.lock is/);
		const points = [
			...(await browser.boxes(`${FIRST_FINDING} .predicted circle`)).reverse(),
			...await browser.boxes('.measured circle'),
		];

		ok(isMonotonic(points.map(point => point.x), 1) && isMonotonic(points.map(point => point.y), 1));
	},

	async predictions_have_ranges_and_need_no_levels(browser, show) {
		await show('version2-experiment.data');
		equal((await browser.texts(`${LAST_FINDING} .predicted .range`)).length, 3);
		equal((await browser.texts(`${LAST_FINDING} .moved .range`)).length, 4);
		equal(await browser.texts(`${LAST_FINDING} table, ${LAST_FINDING} .measured circle`), []);
		match((await browser.texts(`${LAST_FINDING} .hint`)).join(), /replayed 900 acquisitions/);
	},

	async experiment_without_a_trace_has_only_measurements(browser, show) {
		await show('report-experiment.data');
		equal(await browser.texts('.verdict'), ['inconclusive']);
		equal((await browser.texts('.measured circle')).length, 3);
		equal(await browser.texts('.predicted circle, .moved circle'), []);
	},

	async experiment_has_only_the_figures_of_the_text(browser, show) {
		for (const name of ['report-experiment.data', 'version1-experiment.data', 'version2-experiment.data']) {
			const text = unwrapped(lockctl('experiment', '-i', `tests/data/${name}`));

			await show(name);
			const rows = await browser.evaluate(() => [...document.querySelectorAll('tr')].map(row =>
				[...row.cells].map(cell => cell.textContent).join(' ')));

			ok(rows.length > 0);
			for (const part of [...rows, ...await browser.texts('.finding .hint')])
				ok(text.includes(unwrapped(part)), `${name}: ${part}`);
			// The table of levels has no parentheses around an interval.
			for (const point of await browser.texts('.point title'))
				ok(text.replace(/[()]/g, '').includes(point.replace(/^.*: |[()]/g, '')), point);
			equal(/instrument/.test((await browser.texts('.finding')).join()), /instrument/.test(text));
		}
	},

	async ties_round_as_in_the_text(browser, show) {
		const recording = recordingOf({ waits: [{ lock: 'a', comm: 'b', stack: ['c'], count: 1, ns: 1125 }] });

		await show(recording);
		match(report(recording), / 1\.12 us /);
		equal((await browser.texts('#waits td'))[1], '1.12 us');
	},

	async hostile_names_stay_text(browser, show) {
		const shown = HOSTILE_NAMES.map(name => name.shown);

		await show(HOSTILE);
		for (const view of ['By task', 'By lock', 'By class']) {
			await browser.click('#waits button', view);
			await browser.click('#waits .more', `Show ${shown.length - 8} more`);
			equal(await browser.texts(NAMES), shown);
		}
		await browser.click(NAMES, shown[0]);
		equal(await browser.texts('.details .lengths h3'), [`Lengths of the waits of ${shown[0]}`]);
		await browser.click('#samples .more', `Show ${shown.length - 8} more`);
		equal(await browser.texts('#samples td:last-child'), shown);
		await browser.click('#cpu-stacks .frame', '__proto__');
		equal(await browser.frames('#cpu-stacks'), ['all 100', ...Array(3).fill('__proto__ 100')]);
		equal(await browser.texts('head title'), ['lockctl report: Linux </title><b>']);
		equal((await browser.texts('script')).length, 2);
		equal(await browser.texts('b, img, [onload]'), []);
	},

	async policy_stops_requests_and_markup(browser, show) {
		await show(ORDINARY);
		equal(await browser.evaluate(() => Promise.allSettled([
			fetch('data:,text'),
			new Promise(resolve => resolve(new DOMParser().parseFromString('<b>', 'text/html'))),
		]).then(results => results.map(result => result.status))), ['rejected', 'rejected']);
		await browser.settle();
		match(browser.errors.splice(0).join(), /Content Security Policy/);
	},

	async sixty_four_bits_stay_exact(browser, show) {
		const waits = { comm: 'a', stack: ['b'], count: 1 };

		// As doubles, these two are the same.
		await show(recordingOf({
			waits: [
				{ ...waits, lock: 'less', ns: BigInt('9223372036854775805') },
				{ ...waits, lock: 'more', ns: BigInt('9223372036854775806') },
			],
		}));
		await browser.click('#waits th button', 'total wait');
		equal(await browser.texts(NAMES), ['less', 'more']);
		equal(await browser.texts('td:nth-child(2)[title="9,223,372,036,854,775,805 ns"]'), ['2562047.79 h']);
		await browser.click('#waits button', 'By task');
		equal((await browser.texts('td[title="18,446,744,073,709,551,611 ns"]')).length, 1);
	},

	async sections_follow_the_contents(browser, show) {
		for (const [recording, ...sections] of [
			[recordingOf({}), 'Waits'],
			[recordingOf({ samples: [] }), 'Waits', 'Samples'],
			[HELD, 'Waits', 'Holds', 'Wait stacks', 'Owner stacks'],
			['version1.data', 'Delays', 'Waits', 'Wait stacks', 'Owner stacks'],
			['version1-samples.data', 'Waits', 'Untimed spinning', 'Samples', 'CPU stacks'],
			['version1-experiment.data', 'Experiment'],
			['version2-experiment.data', 'Experiment'],
		]) {
			await show(recording);
			equal(await browser.texts('h2'), [...sections, 'As text']);
			equal(await browser.texts('nav a'), [...sections, 'As text']);
			ok(!/NaN|undefined|Infinity/.test((await browser.texts('header, main')).join()));
		}
	},

	async losses_come_first(browser, show) {
		for (const [recording, loss] of [
			['version1.data', '2 waits summed as (other): the table was full; raise -M'],
			['version1-samples.data',
				'2 samples dropped: the interrupt arrived while another sample was being taken'],
			['version1-experiment.data', '5 delays of inode.i_rwsem skipped, 3 injected'],
		]) {
			await show(recording);
			const warnings = await browser.texts('header .warnings li');

			ok(warnings.includes(loss), loss);
			equal(warnings, JSON.parse(report(recording, '--json')).caveats);
		}
	},

	async huge_recording_is_capped_and_says_so(browser, show) {
		const path = await show(recordingOf({
			runs: Array(100).fill({}),
			waits: Array.from({ length: 20000 }, (_, index) => ({
				lock: `lock${index}`, comm: 'a', stack: ['b'], count: 1, ns: 1000,
				run: index % 100, slice: index % 3,
			})),
		}));

		ok(statSync(path).size < 1e6);
		equal((await browser.texts('.tiles dd')).slice(0, 2), ['20,000', '20.00 ms']);
		match((await browser.texts('#waits .table .hint'))[0], /top 200 of 20,000 by total wait/);
		match((await browser.texts('#wait-stacks .hint')).join(), /heaviest 5,000 of 20,000 stacks/);
		equal(await browser.frames('#wait-stacks'), ['all 100', '[lighter stacks] 70']);
		equal((await browser.texts('#timeline .period')).length, 200);
	},
};

module.exports = { tests };
