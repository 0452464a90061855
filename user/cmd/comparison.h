/* SPDX-License-Identifier: GPL-2.0-only */
/* Two recordings and their difference, for "lockctl diff" and "lockctl report BEFORE AFTER". */
#ifndef CMD_COMPARISON_H
#define CMD_COMPARISON_H

#include "cmd/side_file.h"
#include "query/diff.h"

/* Zeroed at first. It points into itself, and so cannot be copied. */
struct comparison {
	struct side_file files[NR_SIDES];
	struct diff diff;		/* its warnings include those about each file */
};

/* Adds the words of @rest, which follow "--", to the @paths that were among the options. */
int comparison_take_paths(const char *paths[NR_SIDES], char *const *rest, const char *command, struct error *err);

int comparison_load(struct comparison *comparison, const char *const paths[NR_SIDES], struct error *err);

/* After comparison_load(): fill in the diff. */
int comparison_run(struct comparison *comparison, enum per per, struct error *err);

void comparison_warn_if_truncated(const struct comparison *comparison);
void comparison_deinit(struct comparison *comparison);

#endif
