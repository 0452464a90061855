// SPDX-License-Identifier: GPL-2.0-only
// What the page is given: the object of "lockctl report --json", plus columns, sentences and stacks.
'use strict';

/** @typedef {number | string} U64 A string of digits if a number could not hold it exactly. */

/**
 * @typedef {object} Longest
 * @property {U64} start_ns
 * @property {number} run
 * @property {number} pid
 * @property {string} comm
 * @property {string} [released_at]
 * @property {string} [srcline] Of that release.
 */

/**
 * @typedef {object} RowNames Each view has some of them.
 * @property {string} [caller]
 * @property {string} [srcline]
 * @property {string} [class]
 * @property {string} [symbol]
 * @property {string} [address]
 * @property {string} [object]
 * @property {number} [pid]
 */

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
 * @property {Longest & {wait_ns: U64}} [longest]
 */

/**
 * @typedef {object} ColumnSpec A column of a view's table, made from lockctl's tables of fields and views.
 * @property {string} title
 * @property {Kind} kind
 * @property {string} key Of its value in a row.
 * @property {string} [fallback] The key to use if that value is empty.
 * @property {string} [whole] The key of the value that it is a share of.
 * @property {boolean} [sorted] The rows come in descending order of this column.
 * @property {boolean} [ascends] Its lowest values matter most.
 */

/**
 * @typedef {object} HoldStats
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
 * @property {Longest & {hold_ns: U64}} [longest]
 */

/** @typedef {HoldStats & RowNames & {callers?: HoldRow[]}} HoldRow Or the total, which has no names. */

/** @typedef {{views: Record<string, {rows: HoldRow[], total: HoldRow, lines: number}>}} Holds */
/** @typedef {{rows: (RowNames & {name: string, wait_total: U64})[], lines: number}} Parts The top ones. */
/** @typedef {WaitStats & RowNames & {callers?: WaitRow[], owners?: Parts, held?: Parts}} WaitRow */
/** @typedef {{from_ns: U64, to_ns: U64, contended: U64, wait_ns: U64[]}} Period */
/** @typedef {{caller: string, type: string, lock?: string, spin_ns: U64, samples: U64}} SpinRow */
/** @typedef {{dso: string, symbol: string, samples: U64, events: U64}} SampleRow */
/** @typedef {{lock: string, delay_ns: U64, injected: U64, injected_ns: U64, skipped: U64}} Delay */

/**
 * @typedef {object} Profile
 * @property {U64} samples
 * @property {U64} events
 * @property {string} [holding]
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
 */

/** @typedef {{hold_cut: number, speedup?: number, low?: number, high?: number, rough: boolean}} Prediction */

/**
 * @typedef {object} Finding
 * @property {string} lock
 * @property {string} verdict
 * @property {Level[]} levels
 * @property {Prediction[]} predictions That share of the work is gone.
 * @property {Prediction[]} moved It is done outside the lock.
 * @property {{fixable_ns: U64}} [trace]
 */

/** @typedef {{name: string, offset?: string, srcline?: string}} Site The offset is like "+0x1f". */

/**
 * @typedef {object} Stacks Folded stacks, whose weights add up to the recording's total.
 * @property {Site[]} sites
 * @property {number[][]} stacks Indexes of sites, the outermost first.
 * @property {U64[][]} weights
 * @property {number} lines How many stacks the recording has.
 * @property {number} kept How many of those are here in full.
 */

/**
 * @typedef {object} FindingTexts The lists are parallel to those of the finding.
 * @property {string[]} conclusions
 * @property {string[]} notes On how it was measured.
 * @property {string[]} headings Of the table of levels.
 * @property {{cells: string[], speed: string}[]} levels
 * @property {string[]} predictions
 * @property {string[]} moved
 */

/**
 * @typedef {object} Texts Sentences from the text report.
 * @property {string} command
 * @property {string} environment
 * @property {string} experiment
 * @property {string} [ceiling]
 * @property {string[]} summary
 * @property {string[]} [hints]
 * @property {string[]} [sampling]
 * @property {FindingTexts[]} findings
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
 * @property {Stacks} [owner_stacks] If any owner is known.
 * @property {boolean} [has_owner_stacks] Or else those have at most the site that took the lock.
 * @property {Stacks} cpu_stacks
 * @property {Texts} texts
 */

/**
 * @typedef {object} DiffRow Its strings are those of "lockctl diff".
 * @property {string[]} names The most specific first.
 * @property {number[]} costs Before and after.
 * @property {string} before
 * @property {string} after
 * @property {string} change
 * @property {string} noise
 * @property {boolean} [within_noise]
 */

/** @typedef {{subject: string, by: string, rows: DiffRow[], lines: number, total: DiffRow}} DiffTable */

/**
 * @typedef {object} Diff
 * @property {{file: string, divisor: number, recording: Recording}[]} sides A cost is a weight over its divisor.
 * @property {string} throughput
 * @property {string} [caveat]
 * @property {string} [unknown_noise]
 * @property {string} per
 * @property {boolean} [in_events] Samples are compared in those, and not in CPU time.
 * @property {string[]} warnings
 * @property {string[]} summary
 * @property {DiffTable[]} tables
 * @property {Stacks} [wait_stacks]
 * @property {Stacks} [cpu_stacks]
 */

/** @returns {Recording | Diff} */
function readData() {
	const script = /** @type {HTMLScriptElement} */ (document.getElementById('recording'));

	return JSON.parse(script.text);
}
