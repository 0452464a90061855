/* SPDX-License-Identifier: GPL-2.0-only */
/* Filters, groups and sorts the holds of a recording into the lines of a report. */
#ifndef QUERY_HOLDS_H
#define QUERY_HOLDS_H

#include "query/query.h"
#include "recording/holds.h"

/* What the holders of a line waited for, or slept in. */
struct hold_part {
	const struct activity *example;		/* the longest */
	u64 count;
	u64 ns;
};

struct hold_part_list {
	struct hold_part *items;		/* the longest first */
	size_t count;
};

struct hold_line_list {
	struct hold_line *items;
	size_t count;
};

struct hold_line {
	const struct hold_row *example;		/* the most held; NULL in a total */
	struct hold_stats stats;
	u64 types;				/* bit N for type N */
	u64 open;
	u64 instances;				/* the lock addresses that have rows of their own */
	double ceiling;				/* in CPUs, by class; 0 if it has none */
	struct hold_part_list inner;		/* by site or class: the locks waited for, by class */
	struct hold_line_list sites;		/* by class: the top ones */
};

/* The fields of a line. -F, -k and all output take them from hold_fields[]. */
struct hold_field {
	const char *name;			/* in -F, -k, JSON and budget files */
	const char *heading;			/* in text and CSV */
	int width;
	enum unit unit;				/* UNIT_SHARE: of the acquisitions, in text alone */
	u64 (*value)(const struct hold_stats *stats);	/* NULL for the ceiling */
	enum aggregate aggregate;
	bool is_default;
};

/* The entries of hold_fields[]. */
enum hold_field_id {
	HOLD_ACQUIRED,
	HOLD_CONTENDED,
	HOLD_TOTAL,
	HOLD_AVG,
	HOLD_MAX,
	HOLD_WAIT_CAUSED,
	HOLD_CEILING,
	HOLD_WAITED,
	HOLD_RUNNING,
	HOLD_INNER_WAIT,
	HOLD_ASLEEP,
	HOLD_PREEMPTED,
	NR_HOLD_FIELDS,
};

extern const struct hold_field hold_fields[NR_HOLD_FIELDS];

#define for_each_hold_field(pos) \
	for (const struct hold_field *(pos) = hold_fields; (pos) < hold_fields + NR_HOLD_FIELDS; (pos)++)

int hold_field_find(const char *name, const struct hold_field **found, struct error *err);

static inline u64 hold_value(enum hold_field_id id, const struct hold_stats *stats)
{
	return hold_fields[id].value(stats);
}

struct hold_columns {
	const struct hold_field *items[NR_HOLD_FIELDS];
	size_t count;
};

/* Does nothing if @field is already there. */
void hold_columns_add(struct hold_columns *columns, const struct hold_field *field);

struct hold_query {
	enum view_id view;			/* VIEW_CALLER is by class and site; not VIEW_OWNER */
	const struct filter *filter;		/* NULL for none */
	const struct hold_field *sort;		/* NULL for the waiting caused */
	u32 limit;				/* 0: all lines */
	bool stacks;				/* with VIEW_CALLER: split each line by stack */
};

/* What the rows of holds must be keyed by for @query: a mask of enum lockctl_key. */
u32 hold_query_key(const struct hold_query *query);

/* Rows that compare equal belong to one line. */
int hold_compare_keys(const struct hold_query *query, const struct row_key *a, const struct row_key *b);

enum hold_loss {
	/* The first values are those of enum lockctl_hold_loss: holds that are in no row. */
	HOLD_LOSS_TABLE_FULL = __LOCKCTL_HOLD_LOSS_COUNT,
	HOLD_LOSS_NO_CLASS,
	NR_HOLD_LOSSES,
};

/* Its key in JSON, and the text that completes "N holds ...". */
const struct term *hold_loss_term(size_t loss);

enum hint_kind {
	HINT_BATCH,
	HINT_NESTED,
	HINT_SLEEP,
	HINT_ALLOCATION,
	HINT_CALLEE,
	NR_HINT_KINDS,
};

extern const char *const hint_names[NR_HINT_KINDS];

struct hint {
	enum hint_kind kind;
	const struct hold_row *example;		/* has the lock and the site */
	double share;				/* of all waiting */
	char *message;				/* not escaped */
};

struct hint_list {
	struct hint *items;			/* the largest share first */
	size_t count;
};

struct hold_report {
	const struct recording *recording;
	const struct interval *interval;	/* NULL for the whole run */
	enum view_id view;
	bool stacks;
	struct hold_line_list lines;
	size_t nr_lines;			/* including those beyond the limit */
	struct hold_line total;			/* likewise */
	struct hint_list hints;			/* of the whole run */
	u64 wait_ns;				/* all waiting that passes the filter */
	u64 unheld_wait_ns;			/* of that: for types whose holds were not seen */
	u64 lost[NR_HOLD_LOSSES];		/* in an interval, only those that are in a row */
	u64 unfiltered;				/* holds left out with MATCH_UNKNOWN */
	struct string_list unmatched;		/* the filter's names that the recording lacks */
};

/* @interval is NULL for the whole run. Only a live run has holds by interval. */
void hold_query_run(const struct hold_query *query, const struct recording *recording,
		    const struct interval *interval, struct hold_report *report);
void hold_report_deinit(struct hold_report *report);

/* For a run that frees its rows as it goes: adds them to the sums and losses of a zeroed @report. */
void hold_report_add_totals(struct hold_report *report, const struct recording *recording);

/* What a line is about, as subject_of() has it for waits. With VIEW_CALLER, the name is the site. */
void hold_subject_of(const struct hold_line *line, enum view_id view, struct subject *subject);

/* The class of a lock, which is NULL in a catch-all row. */
const char *class_name(const struct lock *lock);

/* Is @activity one of the holds of a line by class, or else by class and site, that has @key? */
bool activity_is_of(const struct activity *activity, const struct row_key *key, enum view_id view);

/* Sums the activities of @kind under @key into @parts: waits by class, and sleeps by site. */
void find_parts(const struct recording *recording, const struct row_key *key, enum view_id view,
		enum lockctl_activity kind, struct hold_part_list *parts);

/* Sets the ceilings of @classes, from the instances that @filter names. */
void find_ceilings(const struct recording *recording, const struct filter *filter,
		   struct hold_line_list *classes);

/* Finds the hints for @report from all of its lines by class and site. */
void find_hints(struct hold_report *report, const struct hold_line_list *sites);

#endif
