// SPDX-License-Identifier: GPL-2.0-only
// Whether all of a page can be seen and read.
'use strict';

const { deepStrictEqual: equal, ok } = require('assert');
const { HELD, ORDINARY, recordingOf } = require('./recordings.js');

const LONG_NAME = 'shmem_sb_info.used_blocks.lock_of_a_name_that_is_longer_still';

// The widest figures of a real machine, and names that give every hue to a frame.
const WIDE = recordingOf({
	header: { version: 2 },
	runs: [{
		key: ['lock', 'class', 'stack', 'task', 'length', 'owner'], hold_types: [32], cpu_ns: 4e12,
		hold_key: ['class', 'task', 'length'],
	}],
	waits: Array.from({ length: 40 }, (_, index) => ({
		lock: `${LONG_NAME}${index}`, comm: 'kworker/u256:12', pid: 4194303, stack: [`${LONG_NAME}${index}`],
		count: 123456, ns: 888888, owner: { comm: 'jbd2/nvme0n1p12', pid: 4194302, stack: [`f${index}`] },
	})),
	holds: Array.from({ length: 40 }, (_, index) => ({
		lock: `${LONG_NAME}${index}`, comm: 'kworker/u256:12', stack: [`${LONG_NAME}${index}`, 'put'],
		count: 123456789, ns: 888, sums: { caused_ns: 888888888, contended: 123456 },
	})),
	samples: Array.from({ length: 40 }, (_, index) =>
		({ comm: `task${index}`, stack: [`${LONG_NAME}${index}`, `f${index}`], count: 1, spinning: true })),
});

/**
 * Runs in the page. Each text with less than WCAG's contrast against the nearest background behind it.
 *
 * @returns {string[]}
 */
function faintTexts() {
	/** @param {string} colour */
	function luminance(colour) {
		const [red, green, blue] = (colour.match(/[\d.]+/g) || []).map(part => Number(part) / 255)
			.map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);

		return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
	}

	return [...document.querySelectorAll('body *:not(script, noscript, title)')].flatMap(node => {
		const isField = node instanceof HTMLInputElement, style = getComputedStyle(node);
		const ink = isField ? getComputedStyle(node, '::placeholder').color :
			node instanceof SVGElement ? style.fill : style.color;
		let behind = node;

		if (!isField && ![...node.childNodes].some(child => child instanceof Text))
			return [];
		while (getComputedStyle(behind).backgroundColor === 'rgba(0, 0, 0, 0)' && behind.parentElement)
			behind = behind.parentElement;
		const [darker, lighter] = [ink, getComputedStyle(behind).backgroundColor]
			.map(luminance).sort((a, b) => a - b);
		const contrast = (lighter + 0.05) / (darker + 0.05);

		// Either would change the colours that are seen.
		return contrast >= 4.5 && style.opacity === '1' && style.filter === 'none' ? [] :
			`${node.className} ${node.textContent}: ${contrast.toFixed(2)}`;
	});
}

/** @type {Record<string, import('./tests.js').Test>} */
const layoutTests = {
	async details_open_on_the_screen(browser, show) {
		await show(WIDE, { height: 500 });
		for (const section of ['#waits', '#holds']) {
			await browser.click(`${section} .more`, 'Show 32 more');
			for (const index of [0, 12, 39, 20]) {
				await browser.click(`${section} td > .name`,
					(await browser.texts(`${section} td > .name`))[index]);
				const boxes = await browser.boxes(`${section} :is([aria-expanded="true"], .details)`);

				equal(boxes.map(({ y, height }) => y > -1 && y + height < 501), [true, true]);
			}
		}
	},

	async no_column_is_clipped_at_900_pixels(browser, show) {
		const clipped = () => browser.evaluate(() => [...document.querySelectorAll('.scroller')]
			.filter(node => node.scrollWidth > node.clientWidth).map(node => node.textContent));

		await show('version2-experiment.data', { width: 900 });
		equal(await clipped(), []);
		await show(WIDE, { width: 900 });
		for (const section of ['#waits', '#holds']) {
			for (const view of await browser.texts(`${section} .controls button`)) {
				await browser.click(`${section} button`, view);
				equal(await clipped(), []);
			}
		}
	},

	async text_has_contrast_in_both_schemes(browser, show) {
		for (const scheme of /** @type {const} */ (['light', 'dark'])) {
			for (const recording of ['version2-experiment.data', 'version1-samples.data', WIDE]) {
				await show(recording, { scheme });
				equal(await browser.evaluate(faintTexts), []);
			}
			await browser.click('#waits td > .name', `${LONG_NAME}0`);
			await browser.click('#cpu-stacks .frame', 'task0');
			await browser.search('#cpu-stacks', 'f0');
			equal(await browser.evaluate(faintTexts), []);
		}
	},

	async narrow_window_does_not_scroll_sideways(browser, show) {
		const long = 'x'.repeat(500);

		for (const recording of [ORDINARY, HELD, 'version2-experiment.data', recordingOf({
			header: { command: [long] }, waits: [{ lock: long, comm: 'a', stack: [long], count: 1, ns: 1 }],
		})]) {
			await show(recording, { width: 360 });
			equal(await browser.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true);
			ok((await browser.boxes('svg')).length > 0);
		}
	},

	async colours_follow_the_system(browser, show) {
		const isLightOnDark = () => browser.evaluate(() => {
			const { color, backgroundColor } = getComputedStyle(document.body);

			return parseInt(color.slice(4)) > parseInt(backgroundColor.slice(4));
		});

		await show(ORDINARY, { scheme: 'light' });
		equal(await isLightOnDark(), false);
		await show(ORDINARY, { scheme: 'dark' });
		equal(await isLightOnDark(), true);
	},
};

module.exports = { faintTexts, layoutTests };
