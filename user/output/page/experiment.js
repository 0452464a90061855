// SPDX-License-Identifier: GPL-2.0-only
// The experiment: for each lock its verdict, its curve and the figures behind that.
// Every figure that is written here was formatted by the code that prints the text.
'use strict';

/** @param {FindingTexts} texts */
function levelTable({ headings, levels }) {
	const used = headings.flatMap((_, index) => levels.some(({ cells }) => cells[index]) ? [index] : []);

	return scrollingTable(used.map(index => html('th', {}, headings[index])), html('tbody', {},
		...levels.map(({ cells }) => html('tr', {}, ...used.map(index => html('td', {}, cells[index]))))));
}

/**
 * @param {Finding} finding
 * @param {FindingTexts} texts
 */
function findingArticle(finding, texts) {
	const hasLevels = finding.levels.length > 0, hasCurve = hasLevels || finding.moved.length > 0;
	const figures = html('div', {}, hasLevels && levelTable(texts), ...texts.notes.map(note => hint(note)));

	return html('article', { class: 'finding' },
		html('h3', {}, nameOf(finding.lock),
			html('span', { class: `verdict ${finding.verdict}` }, finding.verdict.replace('-', ' a '))),
		...texts.conclusions.map(sentence => html('p', {}, sentence)),
		hasCurve ? html('div', { class: 'pair' }, curveFigure(finding, texts), figures) : figures);
}

/** @param {Recording} recording */
function experimentSection({ experiment, texts }) {
	return experiment && section('experiment', 'Experiment', hint(texts.experiment),
		...experiment.results.map((finding, index) => findingArticle(finding, texts.findings[index])));
}
