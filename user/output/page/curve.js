// SPDX-License-Identifier: GPL-2.0-only
// An experiment's throughput against the hold time: measured where that is
// longer than today, and predicted where it is shorter.
'use strict';

const CURVE_HEIGHT = 280;

/**
 * @typedef {object} Point
 * @property {number} at Below 0 a share that is cut, above 0 nanoseconds that are added.
 * @property {string} label
 * @property {number} speed
 * @property {string} text The speed and its interval, as the text gives them: "+24% (21..27)".
 * @property {number} [low]
 * @property {number} [high]
 * @property {boolean} [hollow]
 */

/** @param {Finding} finding */
function hasKnownDelays(finding) {
	return finding.levels.every(level => level.delay_ns !== undefined);
}

/**
 * @param {Finding} finding
 * @param {FindingTexts} texts
 * @param {Level['kind']} kind
 * @returns {Point[]}
 */
function measuredPoints(finding, texts, kind) {
	const known = hasKnownDelays(finding);

	return finding.levels.flatMap((level, index) => {
		const at = Number(known ? level.delay_ns : level.pause_ns);
		const label = (known ? '+' : '') + formatTimeBriefly(at);

		return level.kind !== kind || level.relative === undefined ? [] :
			{ ...level, at, label, speed: level.relative, text: texts.levels[index].speed };
	});
}

/**
 * @param {Prediction[]} predictions
 * @param {string[]} gains
 * @returns {Point[]}
 */
function predictedPoints(predictions, gains) {
	return predictions.flatMap((prediction, index) => prediction.speedup === undefined ? [] : {
		...prediction,
		hollow: prediction.rough,
		at: -prediction.hold_cut,
		label: `-${formatBriefly(100 * prediction.hold_cut)}%`,
		speed: prediction.speedup,
		text: gains[index],
	}).sort((a, b) => b.at - a.at);
}

/**
 * The two sides have one scale if the length of the section is known, unless that would crush one.
 *
 * @param {Area} area
 * @param {Finding} finding
 * @param {Point[]} points
 * @returns {Scale}
 */
function sectionScale(area, finding, points) {
	const cut = -Math.min(0, ...points.map(point => point.at));
	const added = Math.max(1, ...points.map(point => point.at));
	const cutNs = cut * Number(finding.trace ? finding.trace.fixable_ns : 0);
	const most = finding.levels.length ? Math.min(Math.max(cutNs / (cutNs + added), 0.33), 0.67) : 1;
	const part = cut ? most : 0;
	const left = area.left + 20, right = area.right - 30, today = left + part * (right - left);

	return at => at < 0 ? linearScale(-cut, 0, left, today)(at) : linearScale(0, added, today, right)(at);
}

/**
 * @param {Point} point
 * @param {Scale} x
 * @param {Scale} y
 */
function pointMark({ at, label, speed, text, low, high, hollow }, x, y) {
	return svg('g', { class: 'point' },
		svg('title', {}, `${label}: ${text}`),
		low !== undefined && high !== undefined && svg('path', {
			class: 'range', d: `M${x(at) - 3},${y(low)}h6m-3,0V${y(high)}m-3,0h6`,
		}),
		svg('circle', { class: hollow ? 'hollow' : '', cx: x(at), cy: y(speed), r: 3.5 }),
		svg('text', { class: 'value', x: x(at) + 7, y: y(speed) - 6 }, text.split(' ')[0]));
}

/**
 * Labels that would run into the one before are left to the tooltips.
 *
 * @param {Area} area
 * @param {Scale} x
 * @param {{at: number, label: string}[]} points
 */
function sectionTicks(area, x, points) {
	/** @type {number[]} */
	const taken = [];

	return points.filter(({ at }) => taken.every(other => Math.abs(other - x(at)) > 48) && taken.push(x(at)))
		.map(({ at, label }) => horizontalTick(area, x(at), label));
}

/**
 * @param {string} name
 * @param {Point[]} points
 * @param {Scale} x
 * @param {Scale} y
 */
function curveLine(name, points, x, y) {
	const course = [{ at: 0, speed: 1 }, ...points].map(({ at, speed }) => `${x(at)},${y(speed)}`);

	return svg('g', { class: name },
		name !== 'placebo' && svg('polyline', { class: 'course', points: course.join(' ') }),
		...points.map(point => pointMark(point, x, y)));
}

/**
 * @param {Area} area
 * @param {Point[]} points
 */
function speedAxis(area, points) {
	const changes = points.flatMap(({ speed, low = speed, high = speed }) => [speed - 1, low - 1, high - 1]);
	const ticks = ticksAround(Math.min(0, ...changes), Math.max(0, ...changes), 8, 0.01);
	const { y, node } = verticalAxis(area, 'throughput', ticks,
		change => `${change > 0 ? '+' : ''}${formatBriefly(100 * change)}%`);

	return { y: (/** @type {number} */ speed) => y(speed - 1), node };
}

/**
 * @param {Finding} finding
 * @param {FindingTexts} texts
 */
function curveFigure(finding, texts) {
	const lines = {
		measured: measuredPoints(finding, texts, 'delay'),
		predicted: predictedPoints(finding.predictions, texts.predictions),
		moved: predictedPoints(finding.moved, texts.moved),
		placebo: measuredPoints(finding, texts, 'placebo'),
	};
	const all = Object.values(lines).flat();
	const title = 'Throughput against hold time';
	const measured = hasKnownDelays(finding) ? 'measured' : 'measured, by length of a pause';
	/** @type {[Point[], string, string][]} */
	const keys = [
		[lines.predicted, 'var(--series-1)', 'predicted, work removed; hollow if rough'],
		[lines.moved, 'var(--series-2)', 'predicted, work moved outside the lock'],
		[lines.measured, 'var(--series-0)', measured],
		[lines.placebo, 'var(--faint)', 'placebo, outside the section'],
	];

	return html('div', { class: 'curve' }, html('h3', {}, title),
		chart(title, CURVE_HEIGHT, area => {
			const x = sectionScale(area, finding, all);
			const { y, node } = speedAxis(area, all);
			const ticks = sectionTicks(area, x, [{ at: 0, label: 'today' }, ...all]);

			return [node, verticalMark(area, x(0)), ...ticks,
				...Object.entries(lines).map(([name, points]) => curveLine(name, points, x, y))];
		}),
		legend(keys.filter(([points]) => points.length).map(([, colour, text]) => [colour, text])));
}
