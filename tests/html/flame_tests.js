// SPDX-License-Identifier: GPL-2.0-only
// The flame graphs of one recording, and its folded stacks.
'use strict';

const { deepStrictEqual: equal, match, ok } = require('assert');
const { existsSync } = require('fs');
const { report, run } = require('./programs.js');
const { HOSTILE, HOSTILE_NAMES, ORDINARY, recordingOf } = require('./recordings.js');

const FLAMEGRAPH = process.env.FLAMEGRAPH || '/usr/share/perl5/Devel/NYTProf/flamegraph.pl';

/** @type {Record<string, import('./tests.js').Test>} */
const flameTests = {
	async flames_zoom_in_and_out(browser, show) {
		await show(ORDINARY);
		const whole = await browser.frames('#cpu-stacks');

		equal(whole, [
			'all 100', 'cc1 70', 'syscall 70', 'read 50', 'copy 50', 'exit 20', 'slowpath 20',
			'ld 30', 'syscall 30', 'write 30', 'copy 30',
		]);
		await browser.click('#cpu-stacks .frame', 'cc1');
		equal(await browser.frames('#cpu-stacks'),
			['all 100', 'cc1 100', 'syscall 100', 'read 71', 'copy 71', 'exit 29', 'slowpath 29']);
		await browser.click('#cpu-stacks button', 'Zoom out');
		equal(await browser.frames('#cpu-stacks'), whole);
	},

	async flames_turn_over_and_highlight(browser, show) {
		await show(ORDINARY);
		equal((await browser.frames('#wait-stacks')).slice(0, 3), ['all 100', 'beta (mutex) 60', 'rename 40']);
		await browser.click('#wait-stacks button', 'Outermost first');
		equal((await browser.frames('#wait-stacks')).slice(0, 3), ['all 100', 'cc1 70', 'syscall 70']);
		equal(await browser.search('#wait-stacks', 'SYSC'), 'Found: 900.00 ms, 90.0%');
		equal(await browser.texts('#wait-stacks .match'), ['syscall', 'syscall']);
	},

	async search_counts_only_the_zoomed_frame(browser, show) {
		await show(ORDINARY);
		await browser.click('#wait-stacks .frame', 'gamma (mutex)');
		equal(await browser.search('#wait-stacks', 'cc1'),
			'Found in gamma (mutex): 300.00 ms, 30.0% of all, 100.0% of this frame');
		equal(await browser.search('#wait-stacks', 'rename'), 'Not found in gamma (mutex)');
		await browser.click('#wait-stacks button', 'Zoom out');
		equal(await browser.texts('#wait-stacks .found'), ['Found: 400.00 ms, 40.0%']);
	},

	async hover_leaves_the_result_of_a_search(browser, show) {
		await show(ORDINARY);
		const found = await browser.search('#wait-stacks', 'fork');

		await browser.hover('#wait-stacks .frame', 'rename');
		await browser.settle();
		equal(await browser.texts('#wait-stacks .status > *'), ['400.00 ms, 40.0%: rename', 'rename+0x10']);
		equal(await browser.texts('#wait-stacks .found'), [found]);
	},

	async search_finds_a_caller_with_its_offset(browser, show) {
		const waits = { lock: 'a', comm: 'b', count: 1 };

		await show(recordingOf({
			waits: [{ ...waits, stack: ['f+0x284'], ns: 3e6 }, { ...waits, stack: ['f+0x28'], ns: 1e6 }],
			samples: [
				{ comm: 'b', stack: ['slowpath', 'exit'], count: 1, spinning: true },
				{ comm: 'b', stack: ['exit'], count: 3 },
			],
		}));
		equal(await browser.frames('#wait-stacks'), ['all 100', 'a (mutex) 100', 'f 100', 'b 100']);
		for (const [text, result] of [
			['f+0x284', 'Found: 3.00 ms, 75.0%'], [' f+0x28/0x5a0 [ext4]', 'Found: 1.00 ms, 25.0%'],
			['f+0x2', 'No such offset here; all of f: 4.00 ms, 100.0%'],
		]) {
			equal(await browser.search('#wait-stacks', text), result);
			equal(await browser.texts('#wait-stacks .match'), ['f']);
		}
		const [spinner] = await browser.texts('#spin .name');

		match(await browser.search('#cpu-stacks', spinner), /^Found: 1 sample,/);
	},

	async a_symbol_has_one_share(browser, show) {
		// Late samples cover more time than their events. Rounded twice, 17.449% would be 17.5%.
		await show(recordingOf({
			samples: [
				{ comm: 'a', stack: ['memset'], count: 17449, ns: 3e6 },
				{ comm: 'a', stack: ['fault', 'memset'], count: 82551 },
			],
		}));
		equal((await browser.texts('#samples td.share')), ['82.6%', '17.4%']);
		equal(await browser.search('#cpu-stacks', 'fault'), 'Found: 82,551 samples, 82.6%');
		equal(await browser.search('#cpu-stacks', 'memset'),
			'Found: 100,000 samples, 100.0%; 17.4% without callees');
	},

	async stacks_beyond_the_limit_keep_their_symbol(browser, show) {
		await show(recordingOf({
			samples: Array.from({ length: 6000 }, (_, index) => ({
				comm: 'a', stack: [index % 2 ? 'big' : 'small', `f${index}`], count: index % 2 ? 3 : 1,
			})),
		}));
		equal((await browser.texts('#samples td.share')), ['75.0%', '25.0%']);
		equal(await browser.search('#cpu-stacks', 'small'), 'Found: 3,000 samples, 25.0%');
	},

	async graph_is_one_tab_stop_with_keys(browser, show) {
		await show(ORDINARY);
		const whole = await browser.frames('#wait-stacks');

		await browser.search('#wait-stacks', 'fork');
		equal(await browser.press('Tab'), 'all');
		equal(await browser.press('ArrowUp', 'ArrowDown', 'ArrowLeft'), 'beta (mutex)');
		equal(await browser.press('ArrowDown', 'ArrowRight', 'ArrowRight'), 'fork');
		equal((await browser.texts('#wait-stacks .status > *'))[0], '300.00 ms, 30.0%: fork');
		equal(await browser.press('ArrowUp', 'Enter'), 'gamma (mutex)');
		equal((await browser.frames('#wait-stacks')).slice(0, 3), ['all 100', 'gamma (mutex) 100', 'fork 100']);
		equal(await browser.press('Escape'), 'gamma (mutex)');
		equal(await browser.frames('#wait-stacks'), whole);
		equal(await browser.press('ArrowRight', ' '), 'alpha (mutex)');
		ok((await browser.frames('#wait-stacks')).includes('fault 100'));
		await browser.press('Escape');
		equal(await browser.texts('#wait-stacks .match'), ['fork']);
		await browser.press('Escape');
		equal(await browser.texts('#wait-stacks .match'), []);
		equal(await browser.press('Tab'), 'spin');
	},

	async flamegraph_reads_every_folded_stack() {
		if (!existsSync(FLAMEGRAPH))
			return 'set FLAMEGRAPH to the path of flamegraph.pl';
		// Only in user code does a stack end with a bare name, and so perhaps with a number.
		const recording = HOSTILE.replace('"kind":"kernel"', '"kind":"file"');

		for (const [kind, total] of [['wait', '15,999,880'], ['cpu', '1,480,000,000']]) {
			const drawing = run(['perl', FLAMEGRAPH], report(recording, '--folded', '--stacks', kind));

			ok(drawing.includes(`<title>all (${total} samples, 100%)`), kind);
			ok(!drawing.includes('<title>a\\x3bb ('), 'a number was taken off a name');
			// The root, and a stack of three frames for each name.
			equal(drawing.split(/<title>[^<]* samples, /).length - 1, 1 + 3 * HOSTILE_NAMES.length);
		}
		return undefined;
	},
};

module.exports = { flameTests };
