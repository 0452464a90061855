// SPDX-License-Identifier: GPL-2.0-only
'use strict';

/** @type {((recording: Recording) => HTMLElement | false | undefined)[]} Each may have nothing to show. */
const SECTIONS = [
	experimentSection, delaysSection, waitsSection, holdsSection, waitStacksSection, ownerStacksSection,
	spinSection, samplesSection, cpuStacksSection, summarySection,
];

function drawPage() {
	const recording = readRecording();
	const sections = SECTIONS.flatMap(draw => draw(recording) || []);

	if (recording.kernel)
		document.title += `: Linux ${recording.kernel}`;
	document.body.append(pageHeader(recording, sections), html('main', {}, ...sections));
}

drawPage();
