/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fields of a line. -F, -k, text, CSV, JSON, top, the HTML page, diff and budget rules all
 * take them from fields[], so a new one is an entry there and its value function.
 */
#ifndef QUERY_FIELDS_H
#define QUERY_FIELDS_H

#include "query/wait_stats.h"
#include "util/error.h"

enum unit {
	UNIT_COUNT,
	UNIT_NS,
	UNIT_SHARE,		/* value() divided by whole() */
};

/* How the value of two runs together follows from the value of each. */
enum aggregate {
	AGGREGATE_NONE,
	AGGREGATE_SUM,		/* so it can be given per second, operation or run */
	AGGREGATE_MAX,
};

#define MAX_FIELDS	32
#define NOT_ON_PAGE	(-1)

struct field {
	const char *name;	/* in -F, -k, JSON and budget files */
	const char *heading;	/* in text, CSV and top */
	int width;		/* in text */
	enum unit unit;
	u64 (*value)(const struct wait_stats *stats);

	/* The rest is optional. */
	u64 (*whole)(const struct wait_stats *stats);	/* required with UNIT_SHARE */
	enum aggregate aggregate;
	u32 key;		/* what must be recorded for it: a mask of enum lockctl_key */
	bool is_default;	/* it is shown without -F */
	int top_rank;		/* the order in which top gives room to columns; 0 is last */
	int page_rank;		/* its position on the HTML page, or NOT_ON_PAGE; 0 is last */
	const char *page_heading;	/* these two default to @heading */
	const char *diff_heading;
};

/* The first entries of fields[], which other code refers to. A new field needs no ID. */
enum field_id {
	FIELD_CONTENDED,
	FIELD_WAIT_TOTAL,
	FIELD_WAIT_MAX,
	FIELD_WAIT_MIN,
	FIELD_AVG_WAIT,
	FIELD_P50,
	FIELD_P99,
	FIELD_SPIN,
	FIELD_SLEEP,
};

extern const struct field fields[];
extern const size_t nr_fields;

#define for_each_field(pos) \
	for (const struct field *(pos) = fields; (pos) < fields + nr_fields; (pos)++)

int field_find(const char *name, const struct field **found, struct error *err);

/* False if the field needs an incomplete histogram. Its value is then 0 and must not be shown. */
bool field_is_known(const struct field *field, const struct wait_stats *stats);

/* The value as it is printed: a share is rounded to hundredths of a percent. */
u64 field_value(const struct field *field, const struct wait_stats *stats);

/* The value without rounding: a share is from 0 to 1. */
double field_exact_value(const struct field *field, const struct wait_stats *stats);

/* What @row contributes to a field that has AGGREGATE_SUM. */
u64 field_value_of_row(const struct field *field, const struct row *row);

/* Fields in the order in which they are shown. */
struct columns {
	const struct field *items[MAX_FIELDS];
	size_t count;
};

/* Does nothing if @field is already there. */
void columns_add(struct columns *columns, const struct field *field);

#endif
