// SPDX-License-Identifier: GPL-2.0-only
// Every element is made here. A string always becomes a text node, so no name can be markup.
'use strict';

/** @typedef {Node | string | false | undefined} Child The last two stand for nothing. */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function populate(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, String(value));
	for (const child of children) {
		if (child)
			node.append(child);
	}
	return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
	return populate(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
	return populate(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} text */
function nameOf(text) {
	return html('span', { class: 'name' }, text);
}

/** @param {Child[]} children */
function hint(...children) {
	return html('p', { class: 'hint' }, ...children);
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {Attributes} [attributes]
 */
function button(label, action, attributes = {}) {
	const node = html('button', attributes, label);

	node.addEventListener('click', action);
	return node;
}

/**
 * Radio buttons. The first is pressed initially.
 *
 * @param {string[]} labels
 * @param {(index: number) => void} choose
 */
function choice(labels, choose) {
	const buttons = labels.map((label, index) => button(label, () => press(index)));

	/** @param {number} chosen */
	function press(chosen) {
		buttons.forEach((node, index) => node.setAttribute('aria-pressed', String(index === chosen)));
		choose(chosen);
	}
	press(0);
	return buttons;
}

/**
 * A group of many items is one tab stop, which follows the focus.
 *
 * @param {HTMLElement | undefined} from
 * @param {HTMLElement | undefined} to
 */
function moveTabStop(from, to) {
	if (!to)
		return;
	from?.setAttribute('tabindex', '-1');
	to.tabIndex = 0;
	to.focus({ preventScroll: true });
	to.scrollIntoView({ block: 'nearest' });
}

/**
 * Keys with a modifier are left to the browser.
 *
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions By the name of the key.
 */
function handleKey(event, actions) {
	if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey)
		return;
	event.preventDefault();
	actions[event.key]();
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
function section(id, title, ...children) {
	return html('section', { id }, html('h2', {}, title), ...children);
}
