/* SPDX-License-Identifier: GPL-2.0-only */
/* Filters, groups and sorts the samples of a recording. */
#ifndef QUERY_SAMPLES_H
#define QUERY_SAMPLES_H

#include "query/filter.h"
#include "util/error.h"

/* What samples can be grouped by. */
enum sort_key {
	SORT_KEY_DSO,
	SORT_KEY_SYMBOL,
	SORT_KEY_COMM,
	SORT_KEY_PID,
	SORT_KEY_CPU,
	NR_SORT_KEYS,
};

extern const char *const sort_key_names[NR_SORT_KEYS];

struct sort_keys {
	enum sort_key items[NR_SORT_KEYS];
	size_t count;
};

/* Appends the sort key called @name, unless it is already there. */
int sort_keys_add(struct sort_keys *sort_keys, const char *name, struct error *err);

/* The DSO, symbol and task name of samples that were taken when the table was full. */
#define CATCH_ALL_NAME	"[table full]"

/* @site is NULL for such a sample. */
const char *site_dso_name(const struct site *site);
const char *site_symbol_name(const struct site *site);

/* A new string. Like the caller of a wait, it names the return address. */
char *spinner_name(const struct sample_key *key);
const char *spinner_type(const struct sample_key *key);

struct sample_line_list {
	struct sample_line *items;
	size_t count;
};

/* The samples that are equal in every sort key. */
struct sample_line {
	const struct sample_key *example;
	struct sample_sums sums;
	bool many_locks;		/* its samples differ in their lock */
	struct sample_line_list stacks;	/* the same samples, by their callers */
};

/* The class or address of the lock on which a line of spinning spins, as a new string, or NULL. */
char *spinner_lock(const struct sample_line *line);

/* A new string: "CALLER", or "CALLER on LOCK". */
char *spinner_and_lock(const struct sample_line *line);

struct sample_query {
	struct sort_keys sort_keys;
	bool stacks;
};

struct sample_report {
	const struct recording *recording;
	struct sample_line_list lines;	/* the largest first */
	struct sample_sums total;	/* of all lines, including those beyond the limit */
	u64 table_full;			/* of @total: samples that have no key */
	u64 no_dso;			/* of @total */
	u64 unfiltered;			/* samples left out with MATCH_UNKNOWN */
};

/* Appends the samples of the filter's tasks and cgroups. Returns how many gave MATCH_UNKNOWN. */
u64 samples_select(const struct filter *filter, const struct recording *recording,
		   struct sample_list *samples);

/* @limit is 0 for all lines. */
void sample_report_of_profile(const struct sample_query *query, const struct filter *filter,
			      u32 limit,
			      const struct recording *recording, struct sample_report *report);

/* The spinning outside timed waits, by caller, lock type and lock class, and ranked by time. */
void sample_report_of_spinning(const struct filter *filter, u32 limit,
			       const struct recording *recording,
			       struct sample_report *report);

void sample_report_deinit(struct sample_report *report);

#endif
