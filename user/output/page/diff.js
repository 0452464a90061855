// SPDX-License-Identifier: GPL-2.0-only
// The difference between two recordings.
'use strict';

const SIDE_NAMES = ['Before', 'After'];

/**
 * By the ratio of after to before. Blue and orange differ for those who cannot tell red from green,
 * and the marks need no colour at all.
 *
 * @type {{has: (ratio: number) => boolean, colour: string, mark: string, label: string}[]}
 */
const CHANGE_STEPS = [
	{ has: ratio => ratio <= 0.5, colour: 'var(--much-less)', mark: '\u25bc\u25bc ', label: 'halved, or gone' },
	{ has: ratio => ratio <= 0.9, colour: 'var(--less)', mark: '\u25bc ', label: 'less' },
	{ has: ratio => !(ratio >= 1.1), colour: 'var(--rule)', mark: '', label: 'within 10%' },
	{ has: ratio => ratio < 2, colour: 'var(--more)', mark: '\u25b2 ', label: 'more' },
	{ has: () => true, colour: 'var(--much-more)', mark: '\u25b2\u25b2 ', label: 'doubled, or new' },
];

/** @param {string} text */
function withPlusMinus(text) {
	return text.replace('+-', '\u00b1');
}

/** @param {DiffRow} row */
function describeNoise({ noise, within_noise: within }) {
	return withPlusMinus(noise) + (within ? ' ~' : '');
}

/**
 * @param {DiffTable} table
 * @returns {Column<DiffRow>[]}
 */
function diffColumns({ by }) {
	return [
		{ title: 'before', kind: 'decimal', value: row => row.costs[0], text: row => row.before },
		{ title: 'after', kind: 'decimal', value: row => row.costs[1], text: row => row.after },
		{
			title: 'change', kind: 'decimal', text: row => row.change,
			value: ({ costs: [before, after] }) => after / before || 0,
		},
		{
			title: 'noise', kind: 'decimal', text: describeNoise,
			value: row => row.noise ? parseFloat(row.noise.slice('+-'.length)) : undefined,
		},
		{ title: by, kind: 'name', value: row => row.names[0], notes: row => row.names.slice(1) },
	];
}

/** @param {Diff} diff */
function changesSection({ tables, per, unknown_noise: unknownNoise }) {
	const node = html('div'), sort = {};

	/** @param {DiffTable} table */
	function showTable(table) {
		const { subject, rows, lines, total } = table;

		node.replaceChildren(
			html('p', { class: 'total' }, `All ${subject} per ${per}: `,
				`${total.before} to ${total.after}, ${total.change} ${describeNoise(total)}`.trim()),
			new Table(diffColumns(table), rows, { sortedBy: 'absolute change', lines, sort }).node);
	}

	return tables.length > 0 && section('changes', 'Changes',
		html('div', { class: 'controls' }, ...choice(tables.map(({ subject, by }) => `${subject} by ${by}`),
			index => showTable(tables[index]))),
		node, !unknownNoise && hint('The noise is a 95% margin, and ~ marks a change within it.'));
}

/**
 * By default a width is the sum of both costs, so that what is gone shows as well as what is new.
 *
 * @param {Diff} diff
 * @param {Stacks} stacks
 * @param {FlameOptions['orders']} orders
 * @param {(cost: number) => string} format
 */
function diffGraph({ sides, per }, stacks, orders, format) {
	/** @param {Weights} weights */
	const costsOf = weights => weights.map((weight, side) => Number(weight) / sides[side].divisor);
	const graph = new FlameGraph(stacks, {
		orders,
		widths: [
			{ label: 'Widths of both', of: weights => costsOf(weights).reduce((sum, cost) => sum + cost) },
			{ label: 'of before', of: weights => costsOf(weights)[0] },
			{ label: 'of after', of: weights => costsOf(weights)[1] },
		],
		format(weights) {
			const [before, after] = costsOf(weights);
			const change = before === after ? '0%' : !before ? 'new' : !after ? 'gone' :
				formatChange(after / before);

			return `${format(before)} to ${format(after)} per ${per}, ${change}`;
		},
		paint({ weights }) {
			const [before, after] = costsOf(weights);

			return CHANGE_STEPS.filter(step => step.has(after / before))[0];
		},
	});

	graph.status.before(legend(CHANGE_STEPS.map(({ colour, mark, label }) => [colour, mark + label])));
	return [
		graph.node,
		hint('Widths of both are the sum of the two costs. Only the tables tell a change from noise.'),
	];
}

/**
 * @param {Diff} diff
 * @returns {Part}
 */
function diffPart(diff) {
	const { wait_stacks: waits, cpu_stacks: cpu } = diff;
	/** @param {number} cost */
	const formatCpu = cost => !diff.in_events ? formatFineTime(cost) :
		`${cost >= 100 ? Math.round(cost) : formatBriefly(cost)} events`;

	return {
		header: [
			html('div', { class: 'throughput' },
				html('p', {}, `Throughput: ${withPlusMinus(diff.throughput)}`),
				...[diff.caveat, diff.unknown_noise].map(note => note && hint(note))),
			html('dl', { class: 'sides' }, ...diff.sides.flatMap(({ file, recording: { texts } }, side) => [
				html('dt', {}, SIDE_NAMES[side]),
				html('dd', {}, nameOf(file), hint(texts.environment),
					texts.command && html('code', {}, `$ ${texts.command}`)),
			])),
			warningList(diff.warnings),
		],
		sections: [
			changesSection(diff),
			waits && section('wait-stacks', 'Wait stacks',
				...diffGraph(diff, waits, ['Innermost', 'Outermost'], formatFineTime)),
			cpu && section('cpu-stacks', 'CPU stacks',
				...diffGraph(diff, cpu, ['Outermost', 'Innermost'], formatCpu)),
			summarySection(diff.summary),
		].flatMap(node => node || []),
	};
}
