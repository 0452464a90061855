// SPDX-License-Identifier: GPL-2.0-only
// The experiment: for each lock its verdict, its curve and the figures behind that.
'use strict';

/** @type {Column<Level>[]} */
const LEVEL_COLUMNS = [
	{ title: 'level', kind: 'word', value: level => level.kind },
	{ title: 'delay', kind: 'time', value: level => level.delay_ns || undefined },
	{ title: 'pause', kind: 'time', value: level => level.delay_ns === undefined ? level.pause_ns : undefined },
	{ title: 'speed', kind: 'change', value: level => level.kind === 'control' ? undefined : level.relative },
	{ title: '95% from', kind: 'change', value: level => level.kind === 'control' ? undefined : level.low },
	{ title: 'to', kind: 'change', value: level => level.kind === 'control' ? undefined : level.high },
	{ title: 'waiters', kind: 'decimal', value: level => level.waiters },
];

/** @param {Finding} finding */
function describeMeasurements({ trace, rounds, reach, unwatched }) {
	return [
		trace && `Replayed ${countOf(trace.acquired, 'acquisition')} from ${formatTime(trace.traced_ns)}.`,
		trace?.fidelity && `Without a fix, the replay is ${formatChange(trace.fidelity)} off the real speed.`,
		rounds ? `${countOf(rounds, 'round')}.` : '',
		reach === undefined ? '' : `The delays reached ${formatShare(reach)} of the lock's hold time.`,
		unwatched === undefined ? '' : `Throughput without instrumentation: ${formatChange(unwatched)}.`,
	].filter(Boolean).join(' ');
}

/**
 * @param {Finding} finding
 * @param {string[]} conclusions
 */
function findingArticle(finding, conclusions) {
	const hasLevels = finding.levels.length > 0, hasCurve = hasLevels || finding.moved.length > 0;
	const figures = html('div', {}, hasLevels && new Table(LEVEL_COLUMNS, finding.levels).node,
		hint(describeMeasurements(finding)));

	return html('article', { class: 'finding' },
		html('h3', {}, nameOf(finding.lock),
			html('span', { class: `verdict ${finding.verdict}` }, finding.verdict.replace('-', ' a '))),
		...conclusions.map(sentence => html('p', {}, sentence)),
		hasCurve && html('div', { class: 'pair' }, curveFigure(finding), figures));
}

/** @param {Recording} recording */
function experimentSection({ experiment, texts }) {
	return experiment && section('experiment', 'Experiment', hint(texts.experiment),
		...experiment.results.map((finding, index) => findingArticle(finding, texts.conclusions[index])));
}
