/* SPDX-License-Identifier: GPL-2.0-only */
/* "lockctl report BEFORE AFTER" as text: a block for a commit message. */
#ifndef OUTPUT_REPORT_DIFF_H
#define OUTPUT_REPORT_DIFF_H

#include "output/report_text.h"
#include "query/diff.h"

/* A new string, in lines of at most MAIL_WIDTH columns. */
char *summarize_diff(const struct diff *diff, const struct summary_style *style);

#endif
