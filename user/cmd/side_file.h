/* SPDX-License-Identifier: GPL-2.0-only */
/* One side of a comparison, for diff and check: a recording, its name and its warnings. */
#ifndef CMD_SIDE_FILE_H
#define CMD_SIDE_FILE_H

#include "query/compare.h"
#include "util/error.h"

/* Zeroed at first. It points into itself, and so cannot be copied. */
struct side_file {
	struct side side;
	struct recording recording;
};

int side_file_load(struct side_file *file, const char *path, struct error *err);

/* Use instead of side_file_load() when the caller has filled the recording. */
void side_file_describe(struct side_file *file, const char *name);
void side_file_deinit(struct side_file *file);

/*
 * Fails if the file is truncated, or a run failed or is missing. Part of a workload would pass any
 * budget.
 */
int side_file_check_complete(const struct side_file *file, struct error *err);

/* What is used of a recording besides its waits. */
struct side_use {
	bool samples;
	bool holds;
};

/* Append the warnings about their waits, and about what else is used. @second may be NULL. */
void list_side_warnings(const struct side_file *first, const struct side_file *second,
			struct side_use use, struct string_list *warnings);

#endif
