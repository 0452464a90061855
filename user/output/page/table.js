// SPDX-License-Identifier: GPL-2.0-only
// Tables that sort by any column.
'use strict';

const FIRST_ROWS = 8;
const MOST_UNFOLDED_ROWS = 10;

/** @typedef {'name' | 'word' | 'count' | 'id' | 'time' | 'share' | 'decimal' | 'change'} Kind */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {Kind} kind
 * @property {(row: Row) => U64 | undefined} value
 * @property {boolean} [ascends] On the first click, as text does.
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} [sortedBy] The title of the column by which the rows descend as they are given.
 * @property {number} [lines] How many rows there were before they were capped.
 * @property {(row: Row | undefined) => void} [select] Makes rows selectable.
 */

/** @typedef {(value: U64) => string | number | bigint} SortKey */

/** @type {Record<Kind, {show: (value: U64) => string, key: SortKey, style: string}>} */
const KINDS = {
	name: { show: String, key: String, style: 'text wide name' },
	word: { show: String, key: String, style: 'text' },
	count: { show: formatCount, key: BigInt, style: '' },
	id: { show: String, key: Number, style: '' },
	time: { show: value => formatTime(value), key: BigInt, style: '' },
	share: { show: value => formatShare(Number(value)), key: Number, style: 'share' },
	decimal: { show: value => Number(value).toFixed(2), key: Number, style: '' },
	change: { show: value => formatChange(Number(value)), key: Number, style: '' },
};

/**
 * @param {Kind} kind
 * @param {U64 | undefined} value
 */
function tableCell(kind, value) {
	const cell = html('td', { class: KINDS[kind].style }, value === undefined ? '-' : KINDS[kind].show(value));

	if (kind === 'time' && value !== undefined)
		cell.title = `${formatCount(value)} ns`;
	if (kind === 'share')
		cell.style.setProperty('--share', formatShare(Number(value || 0)));
	return cell;
}

/**
 * @param {ColumnSpec} spec
 * @returns {Column<Record<string, any>>}
 */
function columnOf({ title, kind, key, fallback, whole, ascends }) {
	/** @param {Record<string, any>} row */
	function value(row) {
		if (row[key] === undefined || (kind === 'id' && row[key] === -1) || (whole && row[whole] === 0))
			return undefined;
		if (kind === 'share')
			return whole ? shareOf(row[key], row[whole]) : row[key] / 100;
		return fallback ? row[key] || row[fallback] : row[key];
	}
	return { title, kind, value, ascends };
}

/**
 * Rows without a value come last either way.
 *
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {boolean} descending
 */
function sortRows(rows, column, descending) {
	const key = KINDS[column.kind].key;

	return [...rows].sort((left, right) => {
		const a = column.value(left), b = column.value(right);

		if (a === undefined || b === undefined)
			return Number(a === undefined) - Number(b === undefined);
		return (Number(key(a) > key(b)) - Number(key(a) < key(b))) * (descending ? -1 : 1);
	});
}

/** @template Row */
class Table {
	/**
	 * @param {Column<Row>[]} columns Those in which no row has a value are left out.
	 * @param {Row[]} rows
	 * @param {TableOptions<Row>} [options]
	 */
	constructor(columns, rows, options = {}) {
		this.columns = columns.filter(column => rows.some(row => column.value(row) !== undefined));
		this.rows = rows;
		this.order = rows;
		this.options = options;
		this.expanded = rows.length <= MOST_UNFOLDED_ROWS;
		/** @type {Row | undefined} */
		this.selected = undefined;
		this.heads = this.columns.map(column => this.head(column));
		this.body = html('tbody');
		this.foot = hint();
		this.node = html('div', { class: 'table' },
			html('div', { class: 'scroller' },
				html('table', {}, html('thead', {}, html('tr', {}, ...this.heads)), this.body)),
			this.foot);
		this.draw();
	}

	/**
	 * @param {Column<Row>} column
	 * @returns {HTMLElement}
	 */
	head(column) {
		const isText = KINDS[column.kind].key === String;
		const head = html('th', { class: isText ? 'text' : '' }, button(column.title, () => {
			const before = head.getAttribute('aria-sort');
			const descending = before ? before === 'ascending' : !isText && !column.ascends;

			this.heads.forEach(other => other.removeAttribute('aria-sort'));
			head.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
			this.order = sortRows(this.rows, column, descending);
			this.draw();
		}));

		if (column.title === this.options.sortedBy)
			head.setAttribute('aria-sort', 'descending');
		return head;
	}

	/** @param {Row} row */
	line(row) {
		const line = html('tr', {}, ...this.columns.map(({ kind, value }) => tableCell(kind, value(row))));
		const select = this.options.select;

		if (!select)
			return line;
		line.tabIndex = 0;
		line.setAttribute('aria-current', String(row === this.selected));
		line.addEventListener('keydown', event => event.key === 'Enter' && line.click());
		line.addEventListener('click', () => {
			this.selected = row === this.selected ? undefined : row;
			for (const other of this.body.rows)
				other.setAttribute('aria-current', String(other === line && row === this.selected));
			select(this.selected);
		});
		return line;
	}

	expander() {
		const label = this.expanded ? 'Show fewer' : `Show ${formatCount(this.rows.length - FIRST_ROWS)} more`;

		return button(label, () => {
			this.expanded = !this.expanded;
			this.draw();
		}, { class: 'more' });
	}

	draw() {
		const { lines = 0, sortedBy } = this.options;
		const count = this.rows.length;
		const shown = this.expanded ? this.order : this.order.slice(0, FIRST_ROWS);

		this.body.replaceChildren();
		for (const row of shown)
			this.body.append(this.line(row));
		this.foot.replaceChildren();
		if (count > MOST_UNFOLDED_ROWS)
			this.foot.append(this.expander());
		if (lines > count) {
			this.foot.append(`The page holds the top ${formatCount(count)} of ${formatCount(lines)}`,
				` by ${sortedBy}; -E sets how many.`);
		}
	}
}
