// SPDX-License-Identifier: GPL-2.0-only
'use strict';

/** @typedef {{header: Child[], sections: HTMLElement[]}} Part What the page shows at one time. */

/** @type {((recording: Recording) => HTMLElement | false | undefined)[]} Each may have nothing to show. */
const SECTIONS = [
	experimentSection, delaysSection, waitsSection, holdsSection, waitStacksSection, ownerStacksSection,
	spinSection, samplesSection, cpuStacksSection, ({ texts }) => summarySection(texts.summary),
];

/**
 * @param {Recording} recording
 * @returns {Part}
 */
function recordingPart(recording) {
	return { header: recordingHeader(recording), sections: SECTIONS.flatMap(draw => draw(recording) || []) };
}

function drawPage() {
	const data = readData(), nav = html('nav'), header = html('div'), main = html('main');
	const title = html('div', { class: 'title' }, html('h1', {}, 'lockctl report'));

	/** @param {Part} part */
	function show({ header: children, sections }) {
		header.replaceChildren(html('div', {}, ...children));
		main.replaceChildren(...sections);
		nav.replaceChildren(...sections.map(({ id, firstChild }) =>
			html('a', { href: `#${id}` }, firstChild?.textContent || '')));
	}

	if ('sides' in data) {
		/** @type {Part[]} Each is made when it is first chosen, and then keeps its state. */
		const parts = [];

		document.title += `: ${data.sides.map(side => side.file).join(' to ')}`;
		title.append(html('div', { class: 'controls' }, ...choice(['Difference', ...SIDE_NAMES], index => {
			if (!parts[index])
				parts[index] = index ? recordingPart(data.sides[index - 1].recording) : diffPart(data);
			show(parts[index]);
		})));
	} else {
		document.title += data.kernel ? `: Linux ${data.kernel}` : '';
		show(recordingPart(data));
	}
	document.body.append(html('header', {}, html('div', { class: 'spread' }, title, nav), header), main);
}

drawPage();
