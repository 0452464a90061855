/* SPDX-License-Identifier: GPL-2.0-only */
/* "lockctl report --html": one self-contained page of markup, style, script and the data as JSON. */
#ifndef OUTPUT_REPORT_HTML_H
#define OUTPUT_REPORT_HTML_H

#include <stdio.h>

#include "output/overview.h"
#include "query/diff.h"

#define PAGE_ENTRIES	200

/* Each table has at most @entries rows. */
void print_html(FILE *out, const struct overview *overview, size_t entries);

/* The same with both recordings of @diff, after their difference. */
void print_diff_html(FILE *out, const struct diff *diff, size_t entries);

/* The files of user/output/page, embedded at build time. */
extern const char page_markup[];
extern const char page_style[];
extern const char page_script[];

#endif
