// SPDX-License-Identifier: GPL-2.0-only
// The sections on samples of the CPUs.
'use strict';

const KERNEL_HUE = 18;
const USER_HUE = 95;

/** @type {Column<SpinRow>[]} */
const SPIN_COLUMNS = [
	{ title: 'spin', kind: 'time', value: row => row.spin_ns },
	{ title: 'samples', kind: 'count', value: row => row.samples },
	{ title: 'type', kind: 'word', value: row => row.type },
	{
		title: 'caller', kind: 'name', notes: notesOf,
		value: row => row.lock ? `${row.caller} on ${row.lock}` : row.caller,
	},
];

/**
 * @param {Profile} profile
 * @returns {Column<SampleRow>[]}
 */
function sampleColumns({ events }) {
	return [
		{ title: 'share', kind: 'share', value: row => shareOf(row.events, events) },
		{ title: 'samples', kind: 'count', value: row => row.samples },
		{ title: 'DSO', kind: 'label', value: row => row.dso },
		{ title: 'symbol', kind: 'name', value: row => row.symbol },
	];
}

/** @param {Recording} recording */
function spinSection({ spin, spin_lines: lines }) {
	return spin && spin.length > 0 && section('spin', 'Untimed spinning',
		hint('Sampled where a CPU spins for a lock, outside any timed wait.'),
		new Table(SPIN_COLUMNS, spin, { sortedBy: 'spin', lines }).node);
}

/** @param {Recording} recording */
function samplesSection({ profile, texts }) {
	return profile && section('samples', 'Samples', ...(texts.sampling || []).map(text => hint(text)),
		profile.holding && html('p', {}, 'Only the owners of ', nameOf(profile.holding), ' were sampled.'),
		profile.rows.length > 0 && new Table(sampleColumns(profile), profile.rows,
			{ sortedBy: 'share', lines: profile.lines }).node);
}

/** @param {Recording} recording */
function cpuStacksSection({ profile, cpu_stacks: stacks }) {
	if (!profile || profile.events === 0)
		return false;
	const graph = new FlameGraph(stacks, {
		orders: ['Outermost', 'Innermost'],
		format: ([, samples]) => countOf(samples, 'sample'),
		paint: frame => paintByName(frame, KERNEL_MARK.test(frame.name) ? KERNEL_HUE : USER_HUE),
		tellsSelf: true,
	});

	return section('cpu-stacks', 'CPU stacks', graph.node,
		hint('Widths are the shares of the table, with callees. Kernel code is orange, and the rest green.',
			stacks.stacks.every(stack => stack.length <= 2) && ' "lockctl record -g" keeps the callers.'));
}
