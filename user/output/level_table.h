/* SPDX-License-Identifier: GPL-2.0-only */
/* The measurements of a trial as text: a table with a line for each level, and a plot beside it. */
#ifndef OUTPUT_LEVEL_TABLE_H
#define OUTPUT_LEVEL_TABLE_H

#include <math.h>
#include <stdio.h>

#include "estimate/finding.h"
#include "util/units.h"

#define TEXT_WIDTH	80

static inline bool has_range(const struct finding *finding, const struct estimate *estimate)
{
	return finding->has_intervals && isfinite(estimate->value) && isfinite(estimate->low) &&
	       isfinite(estimate->high);
}

enum level_column {
	LEVEL_DELAY,
	LEVEL_FIGURE,
	LEVEL_SPEED,
	LEVEL_INTERVAL,
	LEVEL_WAITERS,
	LEVEL_INJECTED,
	NR_LEVEL_COLUMNS,
};

struct level_cells {
	struct short_text of[NR_LEVEL_COLUMNS];
};

/* For all three, @finding has levels. A cell is empty if the level has no such figure. */
struct level_cells level_headings(const struct finding *finding, enum metric_kind metric_kind);
struct level_cells level_cells(const struct finding *finding, size_t index, enum metric_kind metric_kind);
void print_levels(FILE *out, const struct finding *finding, enum metric_kind metric_kind);

#endif
