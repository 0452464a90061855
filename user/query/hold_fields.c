// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>

#include "query/holds.h"

#define SUM(function, sum)					\
static u64 function(const struct hold_stats *stats)		\
{								\
	return stats->sums[LOCKCTL_SUM_##sum];			\
}

SUM(acquired, ACQUIRED)
SUM(contended, CONTENDED)
SUM(hold_total, HOLD_NS)
SUM(wait_caused, CAUSED_NS)
SUM(waited, WAITED_NS)
SUM(inner_wait, INNER_NS)
SUM(asleep, ASLEEP_NS)
SUM(preempted, PREEMPTED_NS)

/* The read side of a downgrade is a hold without an acquisition. */
static u64 avg_hold(const struct hold_stats *stats)
{
	return acquired(stats) ? hold_total(stats) / acquired(stats) : 0;
}

static u64 hold_max(const struct hold_stats *stats)
{
	return stats->max_ns;
}

static u64 running(const struct hold_stats *stats)
{
	u64 total = hold_total(stats);

	return total - min_u64(total, inner_wait(stats) + asleep(stats) + preempted(stats));
}

/* Scripts rely on the names and headings: add to them, but never change one. */
const struct hold_field hold_fields[NR_HOLD_FIELDS] = {
	[HOLD_ACQUIRED] = { "acquired", "acquired", 10, UNIT_COUNT, acquired, AGGREGATE_SUM, true },
	[HOLD_CONTENDED] = { "contended", "contended", 9, UNIT_SHARE, contended, AGGREGATE_SUM, true },
	[HOLD_TOTAL] = { "hold_total", "total hold", 11, UNIT_NS, hold_total, AGGREGATE_SUM, true },
	[HOLD_AVG] = { "avg_hold", "avg hold", 10, UNIT_NS, avg_hold, AGGREGATE_NONE, true },
	[HOLD_MAX] = { "hold_max", "max hold", 10, UNIT_NS, hold_max, AGGREGATE_MAX, true },
	[HOLD_WAIT_CAUSED] = { "wait_caused", "wait caused", 12, UNIT_NS, wait_caused, AGGREGATE_SUM, true },
	[HOLD_CEILING] = { "ceiling", "ceiling", 8, UNIT_COUNT },
	[HOLD_WAITED] = { "wait_total", "total wait", 11, UNIT_NS, waited, AGGREGATE_SUM },
	[HOLD_RUNNING] = { "running", "running", 10, UNIT_NS, running, AGGREGATE_SUM },
	[HOLD_INNER_WAIT] = { "inner_wait", "inner wait", 11, UNIT_NS, inner_wait, AGGREGATE_SUM },
	[HOLD_ASLEEP] = { "asleep", "asleep", 10, UNIT_NS, asleep, AGGREGATE_SUM },
	[HOLD_PREEMPTED] = { "preempted", "preempted", 10, UNIT_NS, preempted, AGGREGATE_SUM },
};

int hold_field_find(const char *name, const struct hold_field **found, struct error *err)
{
	for_each_hold_field(field) {
		*found = field;
		if (!strcasecmp(name, field->name))
			return 0;
	}
	error_set(err, STATUS_USAGE, "no field '%s'; there are", name);
	for_each_hold_field(field)
		error_set(err, STATUS_USAGE, "%s%s %s", err->message, field > hold_fields ? "," : "",
			  field->name);
	return -1;
}

void hold_columns_add(struct hold_columns *columns, const struct hold_field *field)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i] == field)
			return;
	columns->items[columns->count++] = field;
}
