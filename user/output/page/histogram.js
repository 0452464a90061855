// SPDX-License-Identifier: GPL-2.0-only
// The lengths of waits or holds, on a logarithmic axis.
'use strict';

const HISTOGRAM_HEIGHT = 170;

/** @typedef {{p50?: U64, p99?: U64}} Percentiles */

/**
 * A recording's buckets differ in width on this axis, which would draw spurious spikes.
 * So a bar is a power of two, as in the text.
 *
 * @param {{from_ns: U64, count: U64}[]} buckets
 */
function countByOctave(buckets) {
	/** @type {Map<number, bigint>} */
	const counts = new Map();

	for (const bucket of buckets) {
		const octave = BigInt(bucket.from_ns).toString(2).length - 1;

		counts.set(octave, (counts.get(octave) || BigInt(0)) + BigInt(bucket.count));
	}
	return counts;
}

/** @param {number} count */
function formatCompactly(count) {
	return count.toLocaleString('en-US', { notation: count < 1e15 ? 'compact' : 'scientific' });
}

/**
 * @param {Area} area
 * @param {Scale} x Of the binary logarithm.
 */
function decadeTicks(area, x) {
	const stride = Math.ceil(50 / (x(Math.log2(10)) - x(0)));

	return Array.from({ length: 20 }, (_, power) => ({ ns: 10 ** power, at: x(power * Math.log2(10)) }))
		.filter(({ at }, power) => power % stride === 0 && at >= area.left && at <= area.right)
		.map(({ ns, at }) => horizontalTick(area, at, formatTimeBriefly(ns)));
}

/**
 * @param {Area} area
 * @param {Scale} x
 * @param {Percentiles} stats
 */
function percentileMarks(area, x, stats) {
	/** @type {['p50' | 'p99', number][]} Their labels lean apart. */
	const marks = [['p50', -13], ['p99', 13]];

	return marks.filter(([name]) => stats[name] !== undefined).map(([name, lean]) => {
		const at = x(Math.log2(Number(stats[name]) || 1));

		return svg('g', {}, verticalMark(area, at), chartText(at + lean, area.top - 4, 'middle', name));
	});
}

/**
 * @param {'waits' | 'holds'} things
 * @param {{from_ns: U64, count: U64}[]} buckets Not empty.
 * @param {Percentiles} [stats]
 */
function histogramChart(things, buckets, stats = {}) {
	const counts = countByOctave(buckets);
	const first = Math.max(Math.min(...counts.keys()) - 2, 0);
	const last = Math.max(...counts.keys(), first + 5) + 2;
	const most = Math.max(...[...counts.values()].map(Number));

	return chart(`Histogram of the lengths of ${things}`, HISTOGRAM_HEIGHT, area => {
		const x = linearScale(first, last, area.left, area.right);
		const { y, node } = verticalAxis(area, things, ticksAround(0, most, 4, 1), formatCompactly);
		const bars = [...counts].map(([octave, count]) => {
			const top = Math.min(y(Number(count)), area.bottom - 1);
			const lengths = `${formatTime(octave && 2 ** octave)} to ${formatTime(2 ** (octave + 1))}`;

			return chartBar({ left: x(octave), right: x(octave + 1), top, bottom: area.bottom },
				'var(--series-0)', `${formatCount(count)} from ${lengths}`);
		});

		return [node, ...decadeTicks(area, x), ...bars, ...percentileMarks(area, x, stats)];
	});
}
