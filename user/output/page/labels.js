// SPDX-License-Identifier: GPL-2.0-only
// How waits and holds name a row, a task and a run.
'use strict';

/**
 * What tells a row from others of its name. The address 0 stands for the rarely held locks of a class.
 *
 * @param {RowNames} row
 */
function notesOf({ object, address, symbol, srcline }) {
	return [object, symbol && address && (Number(address) ? address : '(others)'), srcline]
		.flatMap(note => note || []);
}

/**
 * @param {string} name
 * @param {RowNames} row
 */
function rowLabel(name, row) {
	const notes = [...row.pid === undefined || row.pid === -1 ? [] : [`pid ${row.pid}`], ...notesOf(row)];

	return html('span', {}, nameOf(name), notes.length > 0 && html('bdi', {}, ` (${notes.join(', ')})`));
}

/**
 * @param {'wait' | 'hold'} what
 * @param {U64} ns
 * @param {Longest} longest
 * @param {Recording['runs']} runs
 */
function describeLongest(what, ns, { start_ns: start, run, pid, comm, released_at: site, srcline }, runs) {
	const role = what === 'wait' ? 'waiter' : 'holder';

	return hint(`Longest ${what}: ${formatTime(ns)}, starting ${formatTime(start)} into `,
		runs.length > 1 ? `run ${run + 1}` : 'the run', `. The ${role} was `,
		pid === -1 ? 'an interrupt' : rowLabel(comm, { pid }),
		...site ? [', which released it at ', rowLabel(site, { srcline })] : [], '.');
}
