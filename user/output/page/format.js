// SPDX-License-Identifier: GPL-2.0-only
// Figures as people read them, in the units of lockctl's text.
'use strict';

/** @type {[number, string][]} */
const TIME_UNITS = [[3600e9, 'h'], [60e9, 'm'], [1e9, 's'], [1e6, 'ms'], [1e3, 'us']];

/** @param {U64 | bigint} count */
function formatCount(count) {
	return BigInt(count).toLocaleString('en-US');
}

/**
 * @param {U64 | bigint} count
 * @param {string} thing
 */
function countOf(count, thing) {
	return `${formatCount(count)} ${thing}${Number(count) === 1 ? '' : 's'}`;
}

/**
 * As printf() does it, which rounds a tie to the even digit.
 *
 * @param {number} value
 */
function twoDecimals(value) {
	return (value % 0.5 === 0.125 ? value - 0.001 : value).toFixed(2);
}

/**
 * @param {U64 | bigint} ns
 * @param {(count: number) => string} [digits]
 */
function formatTime(ns, digits = twoDecimals) {
	const length = Number(ns);
	const unit = TIME_UNITS.find(([size]) => length >= size);

	return unit ? `${digits(length / unit[0])} ${unit[1]}` : `${Math.round(length)} ns`;
}

/** @param {number} ns A cost, which can be a fraction of a nanosecond. */
function formatFineTime(ns) {
	return ns >= 100 ? formatTime(Math.round(ns)) : `${formatBriefly(ns)} ns`;
}

/** @param {number} value */
function formatBriefly(value) {
	return String(Number(value.toPrecision(3)));
}

/** @param {number} ns */
function formatTimeBriefly(ns) {
	return ns ? formatTime(ns, formatBriefly) : '0';
}

/** @param {number} share From 0 to 1. */
function formatShare(share) {
	return `${(Math.round(1000 * share) / 10).toFixed(1)}%`;
}

/** @param {number} ratio 1.28 is "+28%". Below 10% there is a decimal, as in the text. */
function formatChange(ratio) {
	const size = 100 * Math.abs(ratio - 1), tenths = Math.round(10 * size);

	return `${ratio < 1 && tenths ? '-' : '+'}${tenths < 100 ? (tenths / 10).toFixed(1) : Math.round(size)}%`;
}

/**
 * @param {U64 | bigint} part
 * @param {U64 | bigint} whole
 */
function shareOf(part, whole) {
	return Number(whole) ? Number(part) / Number(whole) : 0;
}
