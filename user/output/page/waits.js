// SPDX-License-Identifier: GPL-2.0-only
// The sections on timed waits, and on the delays that were added to them.
'use strict';

const LOCK_HUE = 0;
const CALLER_HUE = 190;

/** @type {Column<Delay>[]} */
const DELAY_COLUMNS = [
	{ title: 'delay', kind: 'time', value: delay => delay.delay_ns },
	{ title: 'injected', kind: 'count', value: delay => delay.injected },
	{ title: 'in all', kind: 'time', value: delay => delay.injected_ns },
	{ title: 'skipped', kind: 'count', value: delay => delay.skipped },
	{ title: 'lock', kind: 'name', value: delay => delay.lock },
];

const DIVIDED_NOTE = 'Each wait is divided among those who held the lock while it lasted, ' +
	'and counted once, for the one that it waited for most.';

/**
 * An owner can have a share of the waiting and no wait of its own, and then no lengths.
 *
 * @param {ColumnSpec} spec
 * @returns {Column<WaitRow>}
 */
function waitColumn(spec) {
	const column = columnOf(spec), isLength = spec.kind === 'time' && spec.key !== 'wait_total';

	return { ...column, value: row => isLength && row.contended === 0 ? undefined : column.value(row) };
}

/**
 * @param {U64} ns
 * @param {{start_ns: U64, pid: number, comm: string, released_at?: string}} longest
 */
function describeLongest(ns, { start_ns: start, pid, comm, released_at: site }) {
	return hint(`Longest: ${formatTime(ns)}, starting ${formatTime(start)} into its run, `,
		...pid === -1 ? ['in an interrupt'] : [`by pid ${pid} `, nameOf(comm)],
		...site ? [', released at ', nameOf(site)] : []);
}

/** @param {WaitStats} stats */
function waitHistogram(stats) {
	if (stats.contended === 0)
		return hint('This owner has only parts of waits, each of which counts for another owner.');
	return stats.hist ? histogramChart('waits', stats.hist, stats) :
		hint('The recording has no histogram for some of these waits.');
}

/**
 * @param {WaitStats} stats
 * @param {Child} subject
 * @param {WaitRow[]} [callers]
 */
function lengthsFigure(stats, subject, callers = []) {
	return html('div', {},
		html('h3', {}, 'Lengths of ', subject),
		waitHistogram(stats),
		stats.longest && describeLongest(stats.longest.wait_ns, stats.longest),
		...callers.map(({ wait_total: ns, caller = '' }) =>
			hint(`${formatShare(shareOf(ns, stats.wait_total))} from `, nameOf(caller))));
}

/** @param {Recording} recording */
function waitsSection(recording) {
	const { views, columns, total, timeline } = recording;
	const names = Object.keys(views), table = html('div'), lengths = html('div', { id: 'lengths' });
	const showAll = () => lengths.replaceChildren(lengthsFigure(total, 'all waits'));

	/** @param {string} name */
	function showView(name) {
		const [subject, ...others] = columns[name].map(waitColumn);

		table.replaceChildren(new Table([subject, ...others], views[name].rows, {
			sortedBy: columns[name].find(column => column.sorted)?.title,
			lines: views[name].lines,
			select: row => !row ? showAll() : lengths.replaceChildren(
				lengthsFigure(row, nameOf(String(subject.value(row))), views.caller && row.callers)),
		}).node);
		if (name === 'owner' && recording.waits_divided)
			table.append(hint(DIVIDED_NOTE));
		showAll();
	}

	if (total.contended === 0)
		return names.length > 0 && section('waits', 'Waits', html('p', {}, 'No wait was recorded.'));
	showAll();
	return section('waits', 'Waits',
		names.length > 0 && html('div', { class: 'spread' },
			html('div', { class: 'controls' },
				...choice(names.map(name => `By ${name}`), index => showView(names[index]))),
			hint('Click a row for its histogram.')),
		table,
		html('div', { class: 'pair' }, timeline.periods.length > 1 && timelineFigure(recording), lengths));
}

/**
 * The lock comes first, because a stack that was truncated has lost its outer end.
 *
 * @param {Recording} recording
 */
function waitStacksSection({ wait_stacks: stacks, views }) {
	if (stacks.total === 0 || !views.caller)
		return false;
	return section('wait-stacks', 'Wait stacks', new FlameGraph(stacks, {
		orders: ['Innermost', 'Outermost'],
		format: formatTime,
		hue: (_, isInnermost) => isInnermost ? LOCK_HUE : CALLER_HUE,
	}).node);
}

/** @param {Recording} recording */
function delaysSection({ delays }) {
	return delays.length > 0 && section('delays', 'Delays',
		hint('These were injected on purpose, and every figure on this page includes their effect.'),
		new Table(DELAY_COLUMNS, delays).node);
}
