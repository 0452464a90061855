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
	{ title: 'caller', kind: 'name', value: row => row.lock ? `${row.caller} on ${row.lock}` : row.caller },
];

/** @type {Column<SampleRow>[]} */
const SAMPLE_COLUMNS = [
	{ title: 'share', kind: 'share', value: row => row.percent / 100 },
	{ title: 'samples', kind: 'count', value: row => row.samples },
	{ title: 'DSO', kind: 'word', value: row => row.dso },
	{ title: 'symbol', kind: 'name', value: row => row.symbol },
];

/** @param {Recording} recording */
function spinSection({ spin, spin_lines: lines }) {
	return spin && spin.length > 0 && section('spin', 'Untimed spinning',
		hint('Sampled where a CPU spins for a lock, outside any timed wait.'),
		new Table(SPIN_COLUMNS, spin, { sortedBy: 'spin', lines }).node);
}

/** @param {Profile} profile */
function describeSampling({ samples, event, frequency, period = 0, cpu_ns: ns }) {
	return hint(`${countOf(samples, 'sample')} of `, nameOf(event),
		frequency ? ` at ${formatCount(frequency)} Hz` : ` with a period of ${formatCount(period)}`,
		ns === undefined ? '.' : `, which stand for ${formatTime(ns)} of CPU time.`);
}

/** @param {Profile} profile */
function describeHolding({ holding, held_share: held, read_share: read = 0, watched }) {
	return holding && html('p', {}, 'Only the owners of ', nameOf(holding),
		held !== undefined ? ` were sampled. It was held ${formatShare(held)} of the time` :
		' were to be sampled. It was not seen held',
		read > 0 && `, ${formatShare(read)} by readers`,
		` (${Number(watched) > 1 ? 'the busiest of ' : ''}${countOf(watched, 'instance')} watched).`);
}

/** @param {Recording} recording */
function samplesSection({ profile }) {
	return profile && section('samples', 'Samples', describeSampling(profile), describeHolding(profile),
		profile.rows.length > 0 &&
			new Table(SAMPLE_COLUMNS, profile.rows, { sortedBy: 'share', lines: profile.lines }).node);
}

/** @param {Recording} recording */
function cpuStacksSection({ profile, cpu_stacks: stacks }) {
	if (!profile || stacks.total === 0)
		return false;
	const timed = profile.cpu_ns !== undefined;
	const graph = new FlameGraph(stacks, {
		orders: ['Outermost', 'Innermost'],
		format: timed ? formatTime : weight => `${formatCount(weight)} events`,
		hue: name => KERNEL_MARK.test(name) ? KERNEL_HUE : USER_HUE,
	});

	return section('cpu-stacks', 'CPU stacks', graph.node,
		hint(`Widths are ${timed ? 'CPU time' : 'events'}. Kernel code is orange, and the rest green.`,
			stacks.stacks.every(stack => stack.length <= 2) && ' "lockctl record -g" keeps the callers.'));
}
