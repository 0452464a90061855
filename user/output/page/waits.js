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

/**
 * @param {ColumnSpec} spec
 * @returns {Column<WaitRow>}
 */
function waitColumn({ title, kind, key, fallback }) {
	/** @param {Record<string, any>} row */
	function value(row) {
		if (row[key] === undefined || (kind === 'id' && row[key] === -1))
			return undefined;
		if (kind === 'share')
			return row[key] / 100;
		return fallback ? row[key] || row[fallback] : row[key];
	}
	return { title, kind, value };
}

/** @param {WaitStats} stats */
function describeLongest({ longest }) {
	return longest && hint(
		`Longest: ${formatTime(longest.wait_ns)}, starting ${formatTime(longest.start_ns)} into its run, `,
		...longest.pid === -1 ? ['in an interrupt'] : [`by pid ${longest.pid} `, nameOf(longest.comm)]);
}

/**
 * @param {WaitStats} stats
 * @param {Child} subject
 * @param {WaitRow[]} [callers]
 */
function lengthsFigure(stats, subject, callers = []) {
	return html('div', {},
		html('h3', {}, 'Lengths of ', subject),
		stats.hist ? histogramChart(stats, stats.hist) :
		hint('The recording has no histogram for some of these waits.'),
		describeLongest(stats),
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
