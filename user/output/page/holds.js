// SPDX-License-Identifier: GPL-2.0-only
// The section on holds.
'use strict';

const INNER_LOCKS_SHOWN = 2;

/** @type {ColumnSpec} */
const TYPE_COLUMN = { title: 'type', kind: 'word', key: 'type' };

/**
 * The columns before and after the figures. The first names the rows.
 *
 * @param {string} view
 * @returns {[Column<HoldRow>, ...Column<HoldRow>[]]}
 */
function holdNameColumns(view) {
	const type = columnOf(TYPE_COLUMN);

	switch (view) {
	case 'caller':
		return [{
			...columnOf({ title: 'taken at', kind: 'name', key: 'caller' }),
			notes: row => [row.class || '', ...notesOf(row)],
		}, type];
	case 'lock':
		return [{
			...columnOf({ title: view, kind: 'name', key: 'symbol', fallback: 'address' }),
			notes: notesOf,
		}, type];
	case 'task':
		return [
			columnOf({ title: view, kind: 'name', key: 'comm' }),
			columnOf({ title: 'pid', kind: 'id', key: 'pid' }),
		];
	default:
		return [columnOf({ title: view, kind: 'name', key: view }), ...view === 'class' ? [type] : []];
	}
}

/**
 * Holders whose acquisitions were not seen are known only by the waiting that they caused.
 *
 * @param {ColumnSpec} spec
 * @returns {Column<HoldRow>}
 */
function holdColumn(spec) {
	const column = columnOf(spec);

	return { ...column, value: row => row.longest || spec.sorted ? column.value(row) : undefined };
}

/**
 * The parts that are not empty, each with its colour and its label.
 *
 * @param {HoldRow} row
 */
function splitOf(row) {
	const parts = [{ ns: Number(row.running), series: '0', label: /** @type {Child[]} */ (['running']) }];
	const named = (row.inner_locks || []).slice(0, INNER_LOCKS_SHOWN);
	let inner = Number(row.inner_wait);

	named.forEach((lock, index) => {
		const ns = Math.min(Number(lock.wait_total), inner);

		parts.push({ ns, series: index ? '4' : '1', label: ['waiting for ', nameOf(lock.class)] });
		inner -= ns;
	});
	parts.push({ ns: inner, series: '3', label: [`waiting for ${named.length ? 'other' : 'inner'} locks`] },
		{ ns: Number(row.asleep), series: '2', label: ['asleep'] },
		{ ns: Number(row.preempted), series: 'rest', label: ['preempted or interrupted'] });
	return parts.filter(part => part.ns > 0)
		.map(({ ns, series, label }) => ({ ns, label, colour: `var(--series-${series})` }));
}

/**
 * @param {HoldRow} row
 * @param {Child} subject
 */
function splitFigure(row, subject) {
	const parts = splitOf(row);

	return html('div', {},
		html('h3', {}, 'Split of ', subject),
		html('div', { class: 'split' }, ...parts.map(({ ns, colour }) =>
			html('div', { style: `flex-grow: ${ns}; background: ${colour}` }))),
		legend(parts.map(({ ns, colour, label }) => [
			colour,
			html('span', {}, `${formatShare(shareOf(ns, row.hold_total))} `, ...label,
				` (${formatTime(ns)})`),
		])),
		...(row.callers || []).map(site => hint('Taken at ', rowLabel(site.caller || '', site),
			`: held for ${formatTime(site.hold_total)}, `,
			`which caused ${formatTime(site.wait_caused)} of waiting`)));
}

/**
 * @param {HoldRow} row
 * @param {Recording['runs']} runs
 * @param {string} [name] Of the row; the total has none.
 */
function holdFigures(row, runs, name) {
	const subject = () => name === undefined ? 'all holds' : html('span', {}, 'the holds of ', rowLabel(name, row));

	if (!row.longest)
		return [hint('These holds were not timed. They are known only by the waiting that they caused.')];
	return [
		splitFigure(row, subject()),
		html('div', {},
			html('h3', {}, 'Lengths of ', subject()),
			row.hist?.length ? histogramChart('holds', row.hist) :
			hint('The recording has no histogram for these holds.'),
			describeLongest('hold', row.longest.hold_ns, row.longest, runs),
			row.open !== 0 && hint(`${countOf(row.open, 'hold')} had not ended when the run did.`)),
	];
}

/** @param {string[]} hints As the text prints them. */
function hintList(hints) {
	return hints.length === 0 ? [] : [
		html('h3', {}, 'Hints'),
		html('ul', { class: 'hints' }, ...hints.map(text => html('li', {}, text.replace(/^hint: /, '')))),
	];
}

/** @param {Recording} recording */
function holdsSection({ holds, hold_columns: figures = [], texts, runs }) {
	if (!holds)
		return false;
	const { views } = holds, names = Object.keys(views), table = html('div'), sort = {};

	/** @param {string} name */
	function showView(name) {
		const [subject, ...others] = holdNameColumns(name), { rows, lines } = views[name];

		table.replaceChildren(new Table([subject, ...figures.map(holdColumn), ...others], rows, {
			sortedBy: figures.find(column => column.sorted)?.title,
			lines,
			sort,
			details: row => holdFigures(row, runs, String(subject.value(row))),
		}).node);
		if (name === 'class')
			table.append(hint(texts.ceiling));
	}

	if (views.class.lines === 0)
		return section('holds', 'Holds', html('p', {}, 'No hold was recorded.'));
	return section('holds', 'Holds',
		html('div', { class: 'spread' },
			html('div', { class: 'controls' },
				...choice(names.map(name => `By ${name === 'caller' ? 'site' : name}`),
					index => showView(names[index]))),
			hint('Click a row for its details.')),
		table, html('div', { id: 'all-holds', class: 'pair' }, ...holdFigures(views.class.total, runs)),
		...hintList(texts.hints || []));
}
