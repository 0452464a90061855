/* SPDX-License-Identifier: GPL-2.0-only */
/* "lockctl report" as text: a recording on one screen, fit for a commit message. */
#ifndef OUTPUT_REPORT_TEXT_H
#define OUTPUT_REPORT_TEXT_H

#include <stdio.h>

#include "output/overview.h"
#include "util/types.h"

#define SCREEN_LINES	24

/* A recording with holds gets so many more, or its other tables would always be the shortest. */
#define HOLD_LINES	16

struct summary_style {
	u32 entries;	/* lines per table; 0: as many as fit the screen, or ten with @verbose */
	bool quiet;	/* without the origin and the table headings */
	bool verbose;	/* with more callers, and the longest wait */
};

/* A new string. Warnings, delays and verdicts are never left out, so they can overflow the screen. */
char *summarize_overview(const struct overview *overview, const struct summary_style *style);

/*
 * Lines that survive a mail client and git: escaped, narrow, and without trailing blanks.
 * Widths are counted in bytes, since no character takes more columns than it has bytes.
 */
#define MAIL_WIDTH	72

/* The length of as many words of @text as fit @room. A first word that is too long is split. */
size_t mail_fit(const char *text, size_t room);

/* One line. What does not fit is replaced by "...". */
void mail_line(FILE *out, const char *format, ...) __printf(2, 3);

/*
 * Wraps the text. All lines but the first are indented, so that git cannot take the middle of a
 * name for a comment or for the start of a patch.
 */
void mail_paragraph(FILE *out, const char *format, ...) __printf(2, 3);

#endif
