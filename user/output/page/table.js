// SPDX-License-Identifier: GPL-2.0-only
// Tables that sort by any column.
'use strict';

const FIRST_ROWS = 8;
const MOST_UNFOLDED_ROWS = 10;

/** @typedef {'name' | 'label' | 'word' | 'count' | 'id' | 'time' | 'share' | 'decimal'} Kind */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {Kind} kind
 * @property {(row: Row) => U64 | undefined} value
 * @property {(row: Row) => string} [text] Shown in place of the value, which then only sorts.
 * @property {(row: Row) => string[]} [notes] Shown after the value.
 * @property {boolean} [ascends] On the first click, as text does.
 */

/** @typedef {{by?: string, descending?: boolean}} Sort Empty until a heading is clicked. */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} [sortedBy] The title of the column by which the rows descend as they are given.
 * @property {number} [lines] How many rows there were before they were capped.
 * @property {Sort} [sort] Shared by the views of a section, so that each keeps the order chosen in another.
 * @property {(row: Row) => Child[]} [details] Lets a row be opened, and gives what is then shown under it.
 */

/** @typedef {(value: U64) => string | number | bigint} SortKey */

/** @type {Record<Kind, {show: (value: U64) => string, key: SortKey, style: string}>} */
const KINDS = {
	name: { show: String, key: String, style: 'text wide' },
	label: { show: String, key: String, style: 'text label' },
	word: { show: String, key: String, style: 'text' },
	count: { show: formatCount, key: BigInt, style: '' },
	id: { show: String, key: Number, style: '' },
	time: { show: value => formatTime(value), key: BigInt, style: '' },
	share: { show: value => formatShare(Number(value)), key: Number, style: 'share' },
	decimal: { show: value => Number(value).toFixed(2), key: Number, style: '' },
};

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function tableCell({ kind, value: valueOf, text: textOf, notes }, row) {
	const value = valueOf(row), text = textOf ? textOf(row) : value === undefined ? '-' : KINDS[kind].show(value);
	const cell = html('td', { class: KINDS[kind].style }, kind === 'name' ? nameOf(text) : text,
		...(notes ? notes(row) : []).flatMap(note => [' ', html('span', { class: 'note' }, note)]));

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
		if (whole)
			return shareOf(row[key], row[whole]);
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

/**
 * The column of names has another title in each view.
 *
 * @param {{title: string, kind: Kind}} column
 */
function sortIdOf({ title, kind }) {
	return kind === 'name' ? kind : title;
}

/**
 * @param {HTMLElement[]} heads
 * @param {HTMLElement} body
 */
function scrollingTable(heads, body) {
	return html('div', { class: 'scroller' }, html('table', {}, html('thead', {}, html('tr', {}, ...heads)), body));
}

/** @template Row */
class Table {
	/**
	 * @param {Column<Row>[]} columns Those in which no row has a value are left out.
	 * @param {Row[]} rows
	 * @param {TableOptions<Row>} [options]
	 */
	constructor(columns, rows, options = {}) {
		const { lines = 0, sortedBy, sort = {} } = options;

		this.columns = columns.filter(column => rows.some(row => column.value(row) !== undefined));
		this.rows = rows;
		this.options = options;
		this.sort = sort;
		this.expanded = rows.length <= MOST_UNFOLDED_ROWS;
		/** @type {Row | undefined} */
		this.opened = undefined;
		/** @type {Map<Row, HTMLElement>} In the order in which they are shown. */
		this.lines = new Map();
		this.heads = this.columns.map(column => this.head(column));
		this.body = html('tbody');
		this.details = html('tr', { class: 'details' });
		this.expander = button('', () => {
			this.expanded = !this.expanded;
			this.draw();
		}, { class: 'more' });
		this.node = html('div', { class: 'table' }, scrollingTable(this.heads, this.body),
			hint(!this.expanded && this.expander, lines > rows.length &&
				`The page holds the top ${formatCount(rows.length)} of ${formatCount(lines)} ` +
				`by ${sortedBy}; -E sets how many.`));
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

			this.sort.by = sortIdOf(column);
			this.sort.descending = before ? before === 'ascending' : !isText && !column.ascends;
			this.draw();
		}));

		return head;
	}

	/** @param {Row | undefined} row */
	open(row) {
		const line = row && this.lines.get(row);

		this.opened = row;
		this.details.remove();
		for (const other of this.lines.values())
			other.setAttribute('aria-expanded', String(other === line));
		if (!row || !line || !this.options.details)
			return;
		this.details.replaceChildren(html('td', { colspan: this.columns.length },
			html('div', { class: 'pair' }, ...this.options.details(row))));
		line.after(this.details);
	}

	/** @param {HTMLElement | undefined} line */
	moveTo(line) {
		moveTabStop([...this.lines.values()].find(other => other.tabIndex === 0), line);
	}

	/**
	 * @param {Row} row
	 * @param {number} index
	 */
	line(row, index) {
		const line = html('tr', {}, ...this.columns.map(column => tableCell(column, row)));

		if (!this.options.details)
			return line;
		line.tabIndex = index ? -1 : 0;
		line.addEventListener('click', () => {
			this.open(row === this.opened ? undefined : row);
			this.details.scrollIntoView({ block: 'nearest' });
			this.moveTo(line);
		});
		line.addEventListener('keydown', event => handleKey(event, {
			ArrowUp: () => this.moveTo([...this.lines.values()][index - 1]),
			ArrowDown: () => this.moveTo([...this.lines.values()][index + 1]),
			Enter: () => line.click(),
			' ': () => line.click(),
			Escape: () => this.open(undefined),
		}));
		return line;
	}

	draw() {
		const { by, descending = true } = this.sort;
		const chosen = this.columns.find(column => sortIdOf(column) === by);
		const order = chosen ? sortRows(this.rows, chosen, descending) : this.rows;
		const direction = chosen && !descending ? 'ascending' : 'descending';

		this.columns.forEach((column, index) => {
			if (chosen ? column === chosen : column.title === this.options.sortedBy)
				this.heads[index].setAttribute('aria-sort', direction);
			else
				this.heads[index].removeAttribute('aria-sort');
		});
		this.lines = new Map((this.expanded ? order : order.slice(0, FIRST_ROWS))
			.map((row, index) => [row, this.line(row, index)]));
		this.body.replaceChildren();
		for (const line of this.lines.values())
			this.body.append(line);
		if (this.options.details)
			this.open(this.opened);
		this.expander.textContent =
			this.expanded ? 'Show fewer' : `Show ${formatCount(this.rows.length - FIRST_ROWS)} more`;
	}
}
