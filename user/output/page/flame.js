// SPDX-License-Identifier: GPL-2.0-only
// A flame graph with its root at the top, where it stays put as one zooms.
'use strict';

const FRAME_HEIGHT = 18;
const CALL_SITES_SHOWN = 3;
const FLAME_HELP = 'Click a frame to zoom. Arrows move, Enter or Space zooms, and Escape zooms out.';

// Shares of the graph's width.
const NARROWEST_FRAME = 0.0015;
const NARROWEST_LABEL = 0.02;

/** @typedef {{label: string, of: (weights: Weights) => number}} Width */

/**
 * @typedef {object} FlameOptions
 * @property {('Innermost' | 'Outermost')[]} orders Which end of a stack is at the root; the first is the default.
 * @property {(weights: Weights) => string} format
 * @property {(frame: Frame, isInnermost: boolean) => {colour: string, mark?: string}} paint
 * @property {Width[]} [widths] To choose from. Without them, the first weight gives the widths and the shares.
 * @property {boolean} [tellsSelf] A search also gives the share of the stacks that end in what it found.
 */

/**
 * The same name has the same shade everywhere, and neighbours mostly differ.
 *
 * @param {Frame} frame
 * @param {number} hue
 */
function paintByName(frame, hue) {
	const shade = [...labelOf(frame)].reduce((hash, letter) => (31 * hash + letter.charCodeAt(0)) % 1009, 0) % 28;

	return {
		colour: frame.parent ? `hsl(${hue + shade} var(--flame-saturation) var(--flame-lightness))` :
		'var(--rule)',
	};
}

class FlameGraph {
	/**
	 * @param {Stacks} data
	 * @param {FlameOptions} options
	 */
	constructor(data, options) {
		this.data = data;
		this.options = options;
		this.innermost = new Set(data.stacks.map(stack => data.sites[stack[stack.length - 1]].name));
		/** @type {Width['of']} */
		this.widthOf = options.widths ? options.widths[0].of : weights => Number(weights[0]);
		this.root = new Frame('', []);
		/** The frame that has the whole width. */
		this.zoomed = this.root;
		/** The frame that is the graph's tab stop. */
		this.cursor = this.root;
		/** @type {Map<Frame, HTMLElement>} Those of one depth come from left to right. */
		this.drawn = new Map();
		this.flames = html('div', { class: 'flames', role: 'group', 'aria-label': FLAME_HELP });
		this.status = html('div', { class: 'status hint' });
		this.found = html('p', { class: 'found', role: 'status' });
		this.reset = button('Zoom out', () => this.zoom(this.root));
		this.search = html('input', { type: 'search', placeholder: 'Search', 'aria-label': 'Search' });
		this.search.addEventListener('input', () => this.highlight());
		this.flames.addEventListener('keydown', event => this.press(event));
		for (const event of ['mouseleave', 'focusout'])
			this.flames.addEventListener(event, () => this.status.replaceChildren(FLAME_HELP));
		const kept = `${formatCount(data.kept)} of ${formatCount(data.lines)}`;

		this.node = html('div', {}, this.controls(), this.status, this.flames,
			data.lines > data.kept &&
				hint(`The page holds the heaviest ${kept} stacks, and of the others the inner end.`));
	}

	controls() {
		const { orders, widths = [] } = this.options;
		const orderButtons = choice(orders.map(order => `${order} first`), index => {
			this.root = buildTree(this.data, orders[index] === 'Innermost');
			this.cursor = this.root;
			this.zoom(this.root);
		});
		const widthButtons = widths.length === 0 ? [] : choice(widths.map(width => width.label), index => {
			this.widthOf = widths[index].of;
			this.zoom(this.widthOf(this.zoomed.weights) ? this.zoomed : this.root);
		});

		return html('div', { class: 'controls' },
			...orderButtons, ...widthButtons, this.reset, this.search, this.found);
	}

	/**
	 * @param {Weights} weights
	 * @param {Frame} whole
	 */
	share(weights, whole) {
		return formatShare(shareOf(weights[0], whole.weights[0]));
	}

	/** @param {Weights} weights */
	describeWeights(weights) {
		const { format, widths } = this.options;

		return format(weights) + (widths ? '' : `, ${this.share(weights, this.root)}`);
	}

	/**
	 * Two lines: its figures, and its call sites.
	 *
	 * @param {Frame} frame
	 */
	describeFrame(frame) {
		const sites = frame.sites().filter(({ site }) => site.offset || site.srcline);
		const shown = sites.slice(0, CALL_SITES_SHOWN).map(({ site, weights }) =>
			[callerOf(site), site.srcline, sites.length > 1 && `(${this.options.format(weights)})`]
				.filter(Boolean).join(' '));

		if (sites.length > shown.length)
			shown.push(`and ${sites.length - shown.length} more`);
		return [`${this.describeWeights(frame.weights)}: ${labelOf(frame)}`, shown.join(', ')];
	}

	/**
	 * Only what is in the zoomed frame counts, and each stack once.
	 *
	 * @param {Set<Site>} sites
	 * @param {string} subject
	 */
	describeFound(sites, subject) {
		const { zoomed, root, options } = this, stacks = zoomed.stacksWith(sites), weights = sumWeights(stacks);
		const self = sumWeights(stacks.filter(stack => sites.has(stack.innermost)));
		const where = zoomed === root ? '' : ` in ${labelOf(zoomed)}`;

		if (stacks.length === 0)
			return `Not found${where}`;
		return [
			`${subject}${where}: ${this.describeWeights(weights)}`,
			where && !options.widths && ` of all, ${this.share(weights, zoomed)} of this frame`,
			options.tellsSelf && self[0] !== weights[0] && `; ${this.share(self, root)} without callees`,
		].filter(Boolean).join('');
	}

	highlight() {
		const text = this.search.value.trim();
		const { found, instead } = text ? searchSites(this.data.sites, text) : { found: [], instead: '' };
		const sites = new Set(found);

		for (const [{ depth, stacks }, node] of this.drawn) {
			node.classList.toggle('match',
				depth >= this.zoomed.depth && stacks.some(stack => sites.has(stack.sites[depth - 1])));
		}
		this.found.replaceChildren(text &&
			this.describeFound(sites, instead ? `No such offset here; all of ${instead}` : 'Found'));
	}

	/**
	 * @param {Frame} frame
	 * @param {number} left
	 * @param {number} width
	 */
	place(frame, left, width) {
		const { colour, mark = '' } = this.options.paint(frame, this.innermost.has(frame.name));
		const lines = this.describeFrame(frame);
		const node = button(width < NARROWEST_LABEL ? '' : mark + labelOf(frame), () => {
			this.cursor = frame;
			this.zoom(frame);
			this.moveTo(frame);
		}, {
			class: frame.depth < this.zoomed.depth ? 'frame above' : 'frame',
			title: lines.join('\n').trim(),
			'aria-label': lines[0],
			tabindex: -1,
			style: `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * FRAME_HEIGHT}px; ` +
				`--colour: ${colour}`,
		});

		for (const event of ['mouseenter', 'focus']) {
			node.addEventListener(event,
				() => this.status.replaceChildren(...lines.map(line => html('div', {}, line))));
		}
		this.drawn.set(frame, node);
		this.flames.append(node);
	}

	/**
	 * @param {Frame} frame
	 * @param {number} left
	 * @returns {number} The depth of the deepest frame that was wide enough.
	 */
	placeChildren(frame, left) {
		const widestFirst = [...frame.children]
			.sort((a, b) => this.widthOf(b.weights) - this.widthOf(a.weights));
		let deepest = frame.depth;

		for (const child of widestFirst) {
			const width = shareOf(this.widthOf(child.weights), this.widthOf(this.zoomed.weights));

			if (width < NARROWEST_FRAME)
				break;
			this.place(child, left, width);
			deepest = Math.max(deepest, this.placeChildren(child, left));
			left += width;
		}
		return deepest;
	}

	/** @param {Frame} zoomed */
	zoom(zoomed) {
		this.zoomed = zoomed;
		this.reset.disabled = zoomed === this.root;
		this.drawn.clear();
		this.flames.replaceChildren();
		for (const frame of zoomed.path())
			this.place(frame, 0, 1);
		this.flames.style.height = `${(this.placeChildren(zoomed, 0) + 1) * FRAME_HEIGHT}px`;
		while (!this.drawn.has(this.cursor))
			this.cursor = this.cursor.parent || this.root;
		this.drawn.get(this.cursor)?.setAttribute('tabindex', '0');
		this.status.replaceChildren(FLAME_HELP);
		this.highlight();
	}

	/** @param {Frame} frame */
	moveTo(frame) {
		moveTabStop(this.drawn.get(this.cursor), this.drawn.get(frame));
		this.cursor = frame;
	}

	/**
	 * Enter and Space click the frame, which is a button.
	 *
	 * @param {KeyboardEvent} event
	 */
	press(event) {
		const { cursor } = this, frames = [...this.drawn.keys()];
		const row = frames.filter(frame => frame.depth === cursor.depth);

		handleKey(event, {
			ArrowUp: () => this.moveTo(cursor.parent || cursor),
			ArrowDown: () => this.moveTo(frames.find(frame => frame.parent === cursor) || cursor),
			ArrowLeft: () => this.moveTo(row[row.indexOf(cursor) - 1] || cursor),
			ArrowRight: () => this.moveTo(row[row.indexOf(cursor) + 1] || cursor),
			Escape: () => {
				if (this.zoomed === this.root)
					this.search.value = '';
				this.zoom(this.root);
				this.moveTo(this.cursor);
			},
		});
	}
}
