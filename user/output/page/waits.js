// SPDX-License-Identifier: GPL-2.0-only
// The sections on timed waits, and on the delays that were added to them.
'use strict';

const LOCK_HUE = 0;
const CALLER_HUE = 190;
const OWNER_HUE = 130;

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
 * A share is not taken from the row, where it is rounded already.
 *
 * @param {ColumnSpec} spec
 * @param {WaitStats} total
 * @returns {Column<WaitRow>}
 */
function waitColumn(spec, total) {
	const column = columnOf(spec), isLength = spec.kind === 'time' && spec.key !== 'wait_total';

	if (spec.kind === 'share')
		return { ...column, value: row => shareOf(row.wait_total, total.wait_total) };
	if (spec.kind === 'name')
		return { ...column, notes: row => [...notesOf(row), ...describeHeld(row)] };
	return { ...column, value: row => isLength && row.contended === 0 ? undefined : column.value(row) };
}

/** @param {WaitRow} owner */
function describeHeld({ held }) {
	return !held?.lines ? [] :
		[`held ${held.rows[0].name}${held.lines > 1 ? ` and ${formatCount(held.lines - 1)} more` : ''}`];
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
 * @param {Recording['runs']} runs
 */
function lengthsFigure(stats, subject, runs) {
	return html('div', { class: 'lengths' },
		html('h3', {}, 'Lengths of ', subject),
		waitHistogram(stats),
		stats.longest && describeLongest('wait', stats.longest.wait_ns, stats.longest, runs));
}

/**
 * @param {string} title
 * @param {WaitRow} whole
 * @param {Parts | undefined} parts
 */
function partList(title, whole, parts) {
	return !parts || parts.rows.length === 0 ? [] : [
		html('h3', {}, title),
		html('ul', { class: 'parts' },
			...parts.rows.map(part => html('li', {},
				`${formatShare(shareOf(part.wait_total, whole.wait_total))} `,
				rowLabel(part.name, part))),
			parts.lines > parts.rows.length &&
				html('li', {}, `and ${formatCount(parts.lines - parts.rows.length)} more`)),
	];
}

/**
 * @param {WaitRow} row
 * @param {string} name
 * @param {Recording} recording
 */
function waitDetails(row, name, { views, runs }) {
	const callers = (views.caller && row.callers || []).map(line => ({ ...line, name: line.caller || '' }));
	const label = rowLabel(name, row);
	const lists = [
		...partList('Top callers', row, { rows: callers, lines: callers.length }),
		...partList('Owners that were waited for', row, row.owners),
		...partList('Locks that it held', row, row.held),
	];

	return [
		lengthsFigure(row, html('span', {}, row.held ? 'the waits for ' : 'the waits of ', label), runs),
		lists.length > 0 && html('div', {}, ...lists),
	];
}

/** @param {Recording} recording */
function waitsSection(recording) {
	const { views, columns, total, timeline, runs } = recording;
	const names = Object.keys(views), table = html('div'), sort = {};

	/** @param {string} name */
	function showView(name) {
		const [subject, ...others] = columns[name].map(spec => waitColumn(spec, total));

		table.replaceChildren(new Table([subject, ...others], views[name].rows, {
			sortedBy: columns[name].find(column => column.sorted)?.title,
			lines: views[name].lines,
			sort,
			details: row => waitDetails(row, String(subject.value(row)), recording),
		}).node);
		if (name === 'owner' && recording.waits_divided)
			table.append(hint(DIVIDED_NOTE));
	}

	if (total.contended === 0)
		return names.length > 0 && section('waits', 'Waits', html('p', {}, 'No wait was recorded.'));
	return section('waits', 'Waits',
		names.length > 0 && html('div', { class: 'spread' },
			html('div', { class: 'controls' },
				...choice(names.map(name => `By ${name}`), index => showView(names[index]))),
			hint('Click a row for its details.')),
		table,
		html('div', { id: 'all-waits', class: 'pair' },
			timeline.periods.length > 1 && timelineFigure(recording),
			lengthsFigure(total, 'all waits', runs)));
}

/**
 * The lock comes first, because a stack that was truncated has lost its outer end.
 *
 * @param {Stacks} stacks
 * @param {number} hue Of the frames that are no lock.
 */
function waitingGraph(stacks, hue) {
	return new FlameGraph(stacks, {
		orders: ['Innermost', 'Outermost'],
		format: ([ns]) => formatTime(ns),
		paint: (frame, isInnermost) => paintByName(frame, isInnermost ? LOCK_HUE : hue),
	}).node;
}

/** @param {Recording} recording */
function waitStacksSection({ wait_stacks: stacks, views, total }) {
	return total.wait_total !== 0 && views.caller &&
		section('wait-stacks', 'Wait stacks', waitingGraph(stacks, CALLER_HUE));
}

/** @param {Recording} recording */
function ownerStacksSection({ owner_stacks: stacks, has_owner_stacks: whole, holds }) {
	return stacks && stacks.lines > 0 && section('owner-stacks', 'Owner stacks', waitingGraph(stacks, OWNER_HUE),
		hint('Widths are the time that others waited for each owner of a lock. ', !whole &&
			`The recording has only ${holds ? 'where the owners took the lock' : "the owners' names"}; ` +
			'"lockctl record --owner-stacks" keeps their stacks.'));
}

/** @param {Recording} recording */
function delaysSection({ delays }) {
	return delays.length > 0 && section('delays', 'Delays',
		hint('These were injected on purpose, and every figure on this page includes their effect.'),
		new Table(DELAY_COLUMNS, delays).node);
}
