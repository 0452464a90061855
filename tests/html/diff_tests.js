// SPDX-License-Identifier: GPL-2.0-only
// The page of "lockctl report BEFORE AFTER".
'use strict';

const { deepStrictEqual: equal, match, ok } = require('assert');
const { writeFileSync } = require('fs');
const { faintTexts } = require('./layout_tests.js');
const { lockctl, report } = require('./programs.js');
const { HOSTILE, HOSTILE_NAMES, ORDINARY, recordingOf } = require('./recordings.js');

/**
 * Each run waits as long as the others.
 *
 * @param {number[]} operations Of each run.
 * @param {[string, string, number][]} waits The lock, its caller and the milliseconds.
 * @param {string[]} sampled One stack.
 */
function sideOf(operations, waits, sampled) {
	return recordingOf({
		runs: operations.map(count => ({ progress: 'file:ops', operations: count })),
		waits: operations.flatMap((_, run) => waits.map(([lock, caller, count]) =>
			({ lock, comm: `task${operations[0]}`, stack: [caller, 'syscall'], count, ns: 1e6, run }))),
		samples: [{ comm: 'a', stack: sampled, count: 300 }],
	});
}

// With twice the operations, gamma's waiting is the same for each. The compiler has renamed its caller.
const BEFORE = sideOf([990, 1000, 1010],
	[['alpha', 'old', 400], ['beta', 'rename', 200], ['gamma', 'fork.isra.0+0x20', 100]], ['copy', 'read']);
const AFTER = sideOf([1980, 2000, 2020],
	[['beta', 'rename', 300], ['gamma', 'fork+0x44', 200], ['delta', 'young', 100]], ['copy', 'read']);

/**
 * @param {string} stem
 * @param {string[]} recordings
 */
function save(stem, ...recordings) {
	return recordings.map((text, index) => {
		writeFileSync(`${stem}-${index}.data`, text);
		return `${stem}-${index}.data`;
	});
}

// Runs in the page.
function legendHues() {
	return [...document.querySelectorAll('#wait-stacks .swatch')].map(node => {
		const [red, , blue] = (getComputedStyle(node).backgroundColor.match(/\d+/g) || []).map(Number);

		return blue - red > 40 ? 'blue' : red - blue > 40 ? 'orange' : 'grey';
	});
}

/** @type {Record<string, import('./tests.js').Test>} */
const diffTests = {
	async difference_leads_with_the_throughput_of_the_text(browser, show, stem) {
		const paths = save(stem, BEFORE, AFTER), text = lockctl('diff', ...paths);

		await show(paths, { width: 900 });
		const [first] = await browser.texts('header p');

		match(first, /^Throughput: \+100% \u00b1\d\.\d%, from 1000 to 2000 operations per second$/);
		equal(first.replace('\u00b1', '+-').toLowerCase(), text.split('\n')[0]);
		equal(await browser.texts('#summary pre'), [report(paths).trimEnd()]);
		equal(await browser.texts('#changes td > .name'), ['alpha', 'beta', 'delta', 'gamma']);
		const figures = await browser.texts('#changes tbody tr:nth-child(2) td:not(:last-child)');

		equal(figures.slice(0, 3), ['200.00 us', '150.00 us', '-25%']);
		ok(text.replace(/ +/g, ' ').includes(`${figures.join(' ').replace('\u00b1', '+-')} beta`));
		match((await browser.texts('#changes tbody tr:last-child td:nth-child(4)'))[0], / ~$/);
	},

	async differential_graph_shows_what_is_gone_and_new(browser, show, stem) {
		await show(save(stem, BEFORE, AFTER));
		const locks = async () => (await browser.frames('#wait-stacks')).filter(frame => /mutex/.test(frame));

		equal(await locks(), [
			'\u25bc\u25bc alpha (mutex) 40', '\u25bc beta (mutex) 35', 'gamma (mutex) 20',
			'\u25b2\u25b2 delta (mutex) 5',
		]);
		equal((await browser.texts('#wait-stacks .legend > span')).length, 5);
		equal(await browser.search('#wait-stacks', 'fork+0x44'),
			'No such offset here; all of fork: 100.00 us to 100.00 us per operation, 0%');
		equal(await browser.texts('#wait-stacks .match'), ['fork']);
		await browser.press('Tab');
		equal((await browser.texts('#wait-stacks .status > *'))[0],
			'700.00 us to 300.00 us per operation, -57%: all');
		match((await browser.texts('#changes .total'))[0], /: 700.00 us to 300.00 us, -57% /);
		await browser.press('ArrowDown', 'Enter');
		equal(await browser.search('#wait-stacks', 'syscall'),
			'Found in alpha (mutex): 400.00 us to 0 ns per operation, gone');
		await browser.click('#wait-stacks button', 'of after');
		equal(await locks(), ['\u25bc beta (mutex) 50', 'gamma (mutex) 33', '\u25b2\u25b2 delta (mutex) 17']);
		equal(await browser.frames('#cpu-stacks'),
			['all', 'read', 'copy'].map(name => `\u25bc\u25bc ${name} 100`));
	},

	async differential_colours_are_readable_and_not_red_or_green(browser, show, stem) {
		const [before, after] = save(stem, BEFORE, AFTER);

		for (const scheme of /** @type {const} */ (['light', 'dark'])) {
			for (const paths of [[before, after], [after, before]]) {
				await show(paths, { scheme });
				equal(await browser.evaluate(faintTexts), []);
			}
			equal(await browser.evaluate(legendHues), ['blue', 'blue', 'grey', 'orange', 'orange']);
		}
	},

	async difference_has_both_recordings(browser, show, stem) {
		const paths = save(stem, ORDINARY, HOSTILE);

		await show(paths);
		match((await browser.texts('.throughput'))[0], /^Throughput: unknown, because .*One run of each/);
		await browser.click('#changes .more', `Show ${HOSTILE_NAMES.length + 3 - 8} more`);
		ok((await browser.texts('#changes .name')).includes('</script><b>'));
		equal(await browser.texts('b, img, [onload]'), []);
		ok(!/NaN|undefined|Infinity/.test((await browser.texts('header, main')).join()));
		for (const [label, recording] of [['Before', ORDINARY], ['After', HOSTILE]]) {
			await browser.click('header button', label);
			equal(await browser.texts('#summary pre'), [report(recording).trimEnd()]);
			ok((await browser.boxes('#timeline .bar')).length > 0);
		}
		await browser.click('header button', 'Difference');
		equal(await browser.texts('nav a'), ['Changes', 'Wait stacks', 'CPU stacks', 'As text']);
		equal(await browser.texts('#changes .more'), ['Show fewer']);
	},
};

module.exports = { diffTests };
