// SPDX-License-Identifier: GPL-2.0-only
// usage: node tests/html/main.js EMPTY-DIRECTORY
//
// Runs the tests and prints KTAP. Each also fails on an error in the browser, or a request.
'use strict';

const { deepStrictEqual: equal } = require('assert');
const { Browser } = require('./browser.js');
const { diffTests } = require('./diff_tests.js');
const { flameTests } = require('./flame_tests.js');
const { layoutTests } = require('./layout_tests.js');
const { report } = require('./programs.js');
const { tests: pageTests } = require('./tests.js');

const tests = { ...pageTests, ...flameTests, ...layoutTests, ...diffTests };

/**
 * @param {Browser} browser
 * @param {import('./tests.js').Test} test
 * @param {string} stem Of the paths of its pages.
 */
async function runTest(browser, test, stem) {
	let pages = 0;

	function checkRequests() {
		equal(browser.requests.filter(url => !url.startsWith('data:')).slice(1), []);
	}

	browser.errors = [];
	browser.requests = [];
	const skipped = await test(browser, async (recording, screen, ...options) => {
		const path = `${stem}-${pages++}.html`;

		checkRequests();
		report(recording, '--html', path, ...options);
		await browser.open(path, screen);
		return path;
	}, stem);

	checkRequests();
	equal(browser.errors, []);
	return skipped ? ` # SKIP ${skipped}` : '';
}

/** @param {string} directory */
async function main(directory) {
	const browser = new Browser(`${directory}/profile`);

	console.log(`KTAP version 1\n1..${Object.keys(tests).length}`);
	await browser.start();
	for (const [index, [name, test]] of Object.entries(tests).entries()) {
		try {
			console.log(`ok ${index + 1} ${name}${await runTest(browser, test, `${directory}/${name}`)}`);
		} catch (error) {
			console.log(String(error instanceof Error ? error.stack : error).replace(/^/gm, '# '));
			console.log(`not ok ${index + 1} ${name}`);
			process.exitCode = 1;
		}
	}
	await browser.stop();
}

main(process.argv[2]);
