// SPDX-License-Identifier: GPL-2.0-only
// The head of the page, and the summary at its foot.
'use strict';

/** @param {Recording} recording */
function overviewTiles({ total, holds, profile, spin_sampling: spin, elapsed_ns: elapsed }) {
	const waited = total.contended !== 0;
	/** @type {[string, Child][]} */
	const tiles = [
		['Waits', waited && formatCount(total.contended)],
		['Total wait', waited && formatTime(total.wait_total)],
		['Longest wait', waited && formatTime(total.wait_max)],
		['Mean waiters', waited && shareOf(total.wait_total, elapsed).toFixed(2)],
		['Failed waits', total.failed !== 0 && formatCount(total.failed)],
		['Unfinished waits', total.open !== 0 && formatCount(total.open)],
		['Holds', holds && formatCount(holds.views.class.total.acquired)],
		['Untimed spinning', spin && spin.cpu_ns !== undefined && formatTime(spin.cpu_ns)],
		['Samples', profile && formatCount(profile.samples)],
	];

	return html('dl', { class: 'tiles' }, ...tiles.map(([label, value]) =>
		value && html('div', {}, html('dt', {}, label), html('dd', {}, value))));
}

/** @param {string[]} warnings */
function warningList(warnings) {
	return warnings.length > 0 && html('ul', { class: 'warnings' }, ...warnings.map(text => html('li', {}, text)));
}

/** @param {Recording} recording */
function recordingHeader(recording) {
	const { texts, caveats: warnings } = recording;

	return [
		hint(texts.environment),
		texts.command && html('p', {}, html('code', {}, `$ ${texts.command}`)),
		overviewTiles(recording),
		warningList(warnings) || hint('Nothing was lost.'),
	];
}

/** @param {string[]} lines */
function summarySection(lines) {
	return section('summary', 'As text', hint('To be pasted into a reply or a commit message.'),
		html('pre', {}, lines.join('\n')));
}
