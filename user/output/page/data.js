// SPDX-License-Identifier: GPL-2.0-only
// What the page is given: the object of "lockctl report --json", plus columns, sentences and stacks.
'use strict';

/** @typedef {number | string} U64 A string of digits if a number could not hold it exactly. */

/**
 * @typedef {object} WaitStats Only the fields that a script names. Tables find theirs through ColumnSpec.
 * @property {U64} contended
 * @property {U64} wait_total
 * @property {U64} wait_max
 * @property {U64} [p50]
 * @property {U64} [p99]
 * @property {U64} failed
 * @property {U64} open
 * @property {{from_ns: U64, count: U64}[]} [hist]
 * @property {{wait_ns: U64, start_ns: U64, pid: number, comm: string}} [longest]
 */

/**
 * @typedef {object} ColumnSpec A column of a view's table, made from lockctl's tables of fields and views.
 * @property {string} title
 * @property {Kind} kind
 * @property {string} key Of its value in a row.
 * @property {string} [fallback] The key to use if that value is empty.
 * @property {string} [whole] The key of the value that it is a share of. Without it, a share is a percentage.
 * @property {boolean} [sorted] The rows come in descending order of this column.
 * @property {boolean} [ascends] Its lowest values matter most.
 */

/**
 * @typedef {object} HoldRow Or the total, which has no names.
 * @property {U64} acquired
 * @property {U64} hold_total
 * @property {U64} wait_caused
 * @property {U64} running
 * @property {U64} inner_wait
 * @property {U64} asleep
 * @property {U64} preempted
 * @property {U64} open
 * @property {{class: string, wait_total: U64}[]} [inner_locks] The longest first.
 * @property {{from_ns: U64, count: U64}[]} [hist]
 * @property {{hold_ns: U64, start_ns: U64, pid: number, comm: string, released_at?: string}} [longest]
 * @property {string} [caller]
 * @property {HoldRow[]} [callers]
 */

/**
 * @typedef {object} Holds
 * @property {Record<string, {rows: HoldRow[], total: HoldRow, lines: number}>} views
 * @property {{share: number, message: string}[]} hints
 */

/** @typedef {WaitStats & {caller?: string, callers?: WaitRow[]}} WaitRow */
/** @typedef {{from_ns: U64, to_ns: U64, contended: U64, wait_ns: U64[]}} Period */
/** @typedef {{caller: string, type: string, lock?: string, spin_ns: U64, samples: U64}} SpinRow */
/** @typedef {{dso: string, symbol: string, samples: U64, percent: number}} SampleRow */
/** @typedef {{lock: string, delay_ns: U64, injected: U64, injected_ns: U64, skipped: U64}} Delay */

/**
 * @typedef {object} Profile
 * @property {string} event
 * @property {U64} samples
 * @property {U64} [frequency]
 * @property {U64} [period]
 * @property {U64} [cpu_ns]
 * @property {string} [holding]
 * @property {number} [held_share]
 * @property {number} [read_share]
 * @property {U64} watched
 * @property {SampleRow[]} rows
 * @property {number} lines
 */

/**
 * @typedef {object} Level A figure that is not known is left out, as in a prediction.
 * @property {'control' | 'delay' | 'placebo'} kind
 * @property {U64} [delay_ns]
 * @property {U64} pause_ns
 * @property {number} [relative]
 * @property {number} [low]
 * @property {number} [high]
 * @property {number} [waiters]
 * @property {U64} injected
 * @property {U64} skipped
 */

/** @typedef {{hold_cut: number, speedup?: number, low?: number, high?: number, rough: boolean}} Prediction */

/**
 * @typedef {object} Finding
 * @property {string} lock
 * @property {string} verdict
 * @property {number} rounds
 * @property {number} [reach]
 * @property {number} [unwatched]
 * @property {U64} [hold_ns]
 * @property {Level[]} levels
 * @property {Prediction[]} predictions That share of the work is gone.
 * @property {Prediction[]} moved It is done outside the lock.
 * @property {{acquired: U64, traced_ns: U64, fixable_ns: U64, fidelity?: number}} [trace]
 */

/**
 * @typedef {object} Stacks The heaviest of `lines` folded stacks.
 * @property {string[]} names
 * @property {number[][]} stacks Indexes of names, the outermost first.
 * @property {U64[]} weights
 * @property {number} lines
 * @property {U64} total Of all of them.
 */

/**
 * @typedef {object} Texts Sentences from the text report.
 * @property {string} command
 * @property {string} environment
 * @property {string} experiment
 * @property {string} [ceiling]
 * @property {string[]} summary
 * @property {string[][]} conclusions
 */

/**
 * @typedef {object} Recording
 * @property {string} [kernel]
 * @property {U64} elapsed_ns
 * @property {{elapsed_ns: U64}[]} runs
 * @property {string[]} caveats
 * @property {WaitStats} total
 * @property {Record<string, {rows: WaitRow[], lines: number}>} views
 * @property {Record<string, ColumnSpec[]>} columns Of each view. The first column names the rows.
 * @property {{series: string[], periods: Period[]}} timeline
 * @property {boolean} [waits_divided] Among the holders, in the view by owner.
 * @property {Holds} [holds]
 * @property {ColumnSpec[]} [hold_columns] The figures of each view of holds.
 * @property {Delay[]} delays
 * @property {SpinRow[]} [spin]
 * @property {number} spin_lines
 * @property {{cpu_ns?: U64}} [spin_sampling]
 * @property {Profile} [profile]
 * @property {{results: Finding[]}} [experiment]
 * @property {Stacks} wait_stacks
 * @property {Stacks} cpu_stacks
 * @property {Texts} texts
 */

/** @returns {Recording} */
function readRecording() {
	const script = /** @type {HTMLScriptElement} */ (document.getElementById('recording'));

	return JSON.parse(script.text);
}
