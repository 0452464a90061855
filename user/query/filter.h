/* SPDX-License-Identifier: GPL-2.0-only */
/* Selects the rows of a report. In a live run, the module applies all filters but the functions. */
#ifndef QUERY_FILTER_H
#define QUERY_FILTER_H

#include "recording/recording.h"

/* A row must match every member that is not zero or empty. */
struct filter {
	struct string_list functions;	/* substrings of a frame's function */
	struct string_list locks;
	struct string_list cgroups;	/* with their descendants */
	struct u32_list tids;
	u64 types;
	u64 min_wait_ns;
};

void filter_deinit(struct filter *filter);

/* What a recording must have for @filter: a mask of enum lockctl_key. */
u32 filter_key(const struct filter *filter);

/* Is @lock in the variable @name? If so, sets @offset. */
bool lock_is_in_variable(const struct lock *lock, const char *name, u64 *offset);

/* Does the LOCK @name select a lock of @recording, or one that may be it? */
bool recording_may_have_lock(const struct recording *recording, const char *name);

/* A filter with its names looked up in one recording. */
struct row_filter {
	const struct filter *filter;
	bool *chosen_locks;		/* by index */
	bool *possible_locks;		/* by index: locks that may be the named ones */
	struct string_list cgroups;
};

/* Appends to @unmatched each lock and cgroup of @filter that the recording does not have. */
void row_filter_init(struct row_filter *row_filter, const struct filter *filter,
		     const struct recording *recording,
		     struct string_list *unmatched);
void row_filter_deinit(struct row_filter *row_filter);

/* In order from the best match to the worst. */
enum match {
	MATCH_ALL,
	MATCH_SOME,		/* some of the row's waits are too short */
	MATCH_UNKNOWN,		/* the row lacks the data that the filter tests */
	MATCH_NONE,
};

enum match row_filter_match(const struct row_filter *row_filter, const struct row *row);

#endif
