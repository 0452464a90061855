// SPDX-License-Identifier: GPL-2.0-only
'use strict';

const { deepStrictEqual: equal } = require('assert');
const { spawnSync } = require('child_process');

/**
 * The output of a program that must succeed without a warning.
 *
 * @param {string[]} command
 * @param {string} [input]
 */
function run([program, ...words], input) {
	const { status, stdout, stderr } = spawnSync(program, words, { input, encoding: 'utf8', maxBuffer: 1e8 });

	equal({ status, stderr }, { status: 0, stderr: '' });
	return stdout;
}

/**
 * @param {string | string[]} recording The text of one, the name of a file in tests/data, or the paths of two.
 * @param {string[]} options
 */
function report(recording, ...options) {
	if (Array.isArray(recording))
		return run(['./lockctl', 'report', ...recording, ...options]);
	return recording.startsWith('{') ? run(['./lockctl', 'report', '-i-', ...options], recording) :
		run(['./lockctl', 'report', '-i', `tests/data/${recording}`, ...options]);
}

/**
 * What another command of lockctl prints, whatever it warns of.
 *
 * @param {string[]} words
 */
function lockctl(...words) {
	const { status, stdout } = spawnSync('./lockctl', words, { encoding: 'utf8', maxBuffer: 1e8 });

	equal(status, 0);
	return stdout;
}

module.exports = { lockctl, report, run };
