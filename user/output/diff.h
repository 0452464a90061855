/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of "lockctl diff", in each format. */
#ifndef OUTPUT_DIFF_H
#define OUTPUT_DIFF_H

#include "output/format.h"
#include "query/diff.h"

#define UNKNOWN_NOISE_NOTE	"One run of each cannot tell a change from noise; 'lockctl record --repeat 5' can."

/* The figures of a line in a table. */
struct line_cells {
	struct short_text before, after, change, noise;
	char mark;		/* blank, unless the change is within the noise */
};

struct line_cells line_cells(const struct section *section, const struct diff_line *line);

/* What a section compares, such as "waiting". It is not escaped. */
const char *section_subject(const struct diff *diff, enum section_id id);

/* What its lines are, such as "lock class". */
const char *section_grouping(enum section_id id);

/* Each shows the first @limit lines of every section, or with 0 all. */
void print_diff_text(FILE *out, const struct diff *diff, const struct style *style, u32 limit);
void print_diff_csv(FILE *out, const struct diff *diff, const struct style *style, u32 limit);
void print_diff_json(FILE *out, const struct diff *diff, u32 limit);

#endif
