// SPDX-License-Identifier: GPL-2.0-only
// From folded stacks to the tree that a flame graph draws, and the search in it.
'use strict';

const KERNEL_MARK = /_\[k]$/;

/** @typedef {bigint[]} Weights The two of struct folded_stack. */
/** @typedef {{sites: Site[], innermost: Site, weights: Weights}} Stack Its sites start below the root. */

/** @param {{name: string}} frame */
function labelOf({ name }) {
	return name.replace(KERNEL_MARK, '');
}

/**
 * As a table names a caller: "function+0x1f".
 *
 * @param {Site} site
 */
function callerOf(site) {
	return labelOf(site) + (site.offset || '');
}

/** @param {Stack[]} stacks */
function sumWeights(stacks) {
	return [0, 1].map(index => stacks.reduce((sum, stack) => sum + stack.weights[index], BigInt(0)));
}

// All calls from one function make one frame. Its stacks still tell the call sites apart.
class Frame {
	/**
	 * @param {string} name
	 * @param {Stack[]} stacks Those that pass through it.
	 * @param {Frame} [parent]
	 */
	constructor(name, stacks, parent) {
		this.name = name;
		this.stacks = stacks;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.weights = sumWeights(stacks);
		/** @type {Frame[]} */
		this.children = [...groupBy(stacks, stack => stack.sites[this.depth]?.name)]
			.map(([child, own]) => new Frame(child, own, this));
	}

	/** @returns {Frame[]} From the root to this frame. */
	path() {
		return [...this.parent ? this.parent.path() : [], this];
	}

	// The heaviest first. The root has none.
	sites() {
		return [...groupBy(this.stacks, stack => stack.sites[this.depth - 1])]
			.map(([site, stacks]) => ({ site, weights: sumWeights(stacks) }))
			.sort((a, b) => Number(b.weights[0] - a.weights[0]));
	}

	/**
	 * The stacks that have one of `sites` in this frame or below it.
	 *
	 * @param {Set<Site>} sites
	 */
	stacksWith(sites) {
		return this.stacks.filter(stack =>
			stack.sites.some((site, index) => index >= this.depth - 1 && sites.has(site)));
	}
}

/**
 * Items without a key are left out.
 *
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key | undefined} keyOf
 */
function groupBy(items, keyOf) {
	/** @type {Map<Key, Item[]>} */
	const groups = new Map();

	for (const item of items) {
		const key = keyOf(item);

		if (key !== undefined && !groups.get(key)?.push(item))
			groups.set(key, [item]);
	}
	return groups;
}

/**
 * @param {Stacks} data
 * @param {boolean} innermostFirst
 */
function buildTree(data, innermostFirst) {
	return new Frame('all', data.stacks.map((stack, index) => {
		const sites = stack.map(site => data.sites[site]), innermost = sites[sites.length - 1];

		if (innermostFirst)
			sites.reverse();
		return { sites, innermost, weights: data.weights[index].map(BigInt) };
	}));
}

/**
 * Finds a part of a name or of a source line, or a caller as a table or an oops prints it.
 * If the graph does not have that offset, it finds the whole function, and names it as `instead`.
 *
 * @param {Site[]} sites
 * @param {string} text
 * @returns {{found: Site[], instead?: string}}
 */
function searchSites(sites, text) {
	const wanted = text.toLowerCase();
	const [, name, offset] = /^(.+)(\+0x[0-9a-f]*)(\/0x[0-9a-f]+)?( \[\w+])?$/.exec(wanted) || [];
	const inFunction = sites.filter(site => labelOf(site).toLowerCase() === name);
	const exact = inFunction.filter(site => site.offset === offset);

	if (inFunction.length)
		return exact.length ? { found: exact } : { found: inFunction, instead: labelOf(inFunction[0]) };
	return {
		found: sites.filter(site => `${labelOf(site)}\n${site.srcline || ''}`.toLowerCase().includes(wanted)),
	};
}
