/* SPDX-License-Identifier: GPL-2.0-only */
/* Filters, groups and sorts the rows of a recording into the lines of a report. */
#ifndef QUERY_QUERY_H
#define QUERY_QUERY_H

#include "base/memory.h"
#include "query/fields.h"
#include "recording/recording.h"

enum view {
	VIEW_CALLER,
	VIEW_STACK,		/* by caller, with a line for each stack */
	VIEW_LOCK,
	VIEW_TASK,
};

struct query {
	enum view view;
	struct string_list functions;	/* if any: keep stacks with one of these substrings */
	const struct field *sort;
	u32 limit;			/* 0: all lines */
};

/* Rows that would print alike. */
struct line {
	const struct row *example;	/* the one with the most waits */
	struct tally tally;
	u64 types;			/* bit N for type N */
};

enum loss {
	/* The first are those of enum lockctl_untimed: waits that are in no row. */
	LOSS_TABLE_FULL = __LOCKCTL_UNTIMED_COUNT,
	LOSS_NO_STACK,
	NR_LOSSES,
};

struct report {
	const struct recording *recording;
	enum view view;
	struct line *items;
	size_t count;
	struct tally total;		/* of all lines, those beyond the limit too */
	u64 lost[NR_LOSSES];
	u64 unfiltered;			/* waits left out for want of a stack to match */
};

/* What a capture must record for @query: a sum of enum lockctl_key. */
u32 query_key(const struct query *query);

void query_run(const struct query *query, const struct recording *recording,
	       struct report *report);
void report_deinit(struct report *report);

#endif
