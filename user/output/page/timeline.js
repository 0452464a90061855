// SPDX-License-Identifier: GPL-2.0-only
// Waits over time. A bar is waiting per time, so that periods of different lengths compare.
'use strict';

const TIMELINE_HEIGHT = 170;
const MAX_RUN_MARKS = 32;
const RUN_LABEL_WIDTH = 40;

/** @typedef {{from: number, to: number}} Span */

/**
 * @param {Recording['timeline']} timeline
 * @returns {{name: string, colour: string}[]}
 */
function seriesOf({ series }) {
	return [
		...series.map((name, index) => ({ name, colour: `var(--series-${index})` })),
		{ name: series.length ? 'all others' : 'all waits', colour: 'var(--series-rest)' },
	];
}

/**
 * @param {Period} period
 * @param {number} count Of the series, from the first.
 */
function meanWaiters(period, count) {
	const waited = period.wait_ns.slice(0, count).map(Number).reduce((sum, ns) => sum + ns, 0);

	return shareOf(waited, BigInt(period.to_ns) - BigInt(period.from_ns));
}

/**
 * Where each run lies on the axis.
 *
 * @param {Recording['runs']} runs
 */
function spansOf(runs) {
	let end = 0;

	return runs.map(run => ({ from: end, to: end += Number(run.elapsed_ns) }));
}

/**
 * With very many runs, a period has several.
 *
 * @param {Period} period
 * @param {Span[]} spans
 */
function describePeriod(period, spans) {
	const from = Number(period.from_ns), to = Number(period.to_ns);
	const first = spans.filter(span => span.from <= from).length;
	const last = spans.filter(span => span.from < to).length;
	const start = spans[first - 1].from;

	if (last > first)
		return `Runs ${first} to ${last}`;
	return `${spans.length > 1 ? `Run ${first}, ` : ''}${formatTime(from - start)} to ${formatTime(to - start)}`;
}

/**
 * @param {Period} period
 * @param {string} when
 * @param {{name: string, colour: string}[]} series
 * @param {Scale} x
 * @param {Scale} y
 */
function periodBars(period, when, series, x, y) {
	const whole = `${when}: ${countOf(period.contended, 'wait')} in all`;

	return svg('g', { class: 'period' }, ...series.map(({ name, colour }, index) =>
		period.wait_ns[index] !== 0 && chartBar({
			left: x(Number(period.from_ns)),
			right: x(Number(period.to_ns)),
			top: y(meanWaiters(period, index + 1)),
			bottom: y(meanWaiters(period, index)),
		}, colour, `${whole}\n${formatTime(period.wait_ns[index])} for ${name}`)));
}

/**
 * @param {Area} area
 * @param {Scale} x
 * @param {Span[]} spans
 */
function runMarks(area, x, spans) {
	return spans.length === 1 || spans.length > MAX_RUN_MARKS ? [] : spans.flatMap(({ from, to }, index) => [
		index > 0 && verticalMark(area, x(from)),
		x(to) - x(from) >= RUN_LABEL_WIDTH && chartText(x(to) - 3, area.top + 11, 'end', `run ${index + 1}`),
	]);
}

/**
 * Ticks are round in the unit in which they are written.
 *
 * @param {Area} area
 * @param {Scale} x
 * @param {number} elapsed
 */
function timeTicks(area, x, elapsed) {
	const [unit] = TIME_UNITS.find(([size]) => elapsed >= 5 * size) || [1];

	return ticksAround(0, elapsed / unit, (area.right - area.left) / 60, 1).map(tick => tick * unit)
		.filter(ns => ns <= elapsed).map(ns => horizontalTick(area, x(ns), formatTimeBriefly(ns)));
}

/** @param {Recording} recording */
function timelineFigure({ timeline, runs, elapsed_ns: elapsed }) {
	const series = seriesOf(timeline), spans = spansOf(runs);
	const most = Math.max(...timeline.periods.map(period => meanWaiters(period, series.length)));
	// The labels of the runs need room above the bars.
	const ticks = ticksAround(0, runs.length > 1 ? 1.15 * most : most, 4);
	const used = series.filter((_, index) => timeline.periods.some(period => period.wait_ns[index] !== 0));

	return html('div', { id: 'timeline' },
		html('h3', {}, runs.length > 1 ? `Over time, ${runs.length} runs end to end` : 'Over time'),
		chart('Waits over time', TIMELINE_HEIGHT, area => {
			const x = linearScale(0, Number(elapsed), area.left, area.right);
			const { y, node } = verticalAxis(area, 'mean waiters', ticks, formatBriefly);
			const bars = timeline.periods.map(period =>
				periodBars(period, describePeriod(period, spans), series, x, y));

			return [node, ...timeTicks(area, x, Number(elapsed)), ...bars, ...runMarks(area, x, spans)];
		}),
		legend(used.map(({ name, colour }) => [colour, nameOf(name)])));
}
