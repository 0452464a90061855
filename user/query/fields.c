// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>

#include "query/fields.h"

#define BASIS_POINTS	10000

static u64 contended(const struct wait_stats *stats)
{
	return stats->all.count;
}

static u64 wait_total(const struct wait_stats *stats)
{
	return stats->all.total_ns;
}

static u64 wait_max(const struct wait_stats *stats)
{
	return stats->all.max_ns;
}

static u64 wait_min(const struct wait_stats *stats)
{
	return stats->all.min_ns;
}

/* An owner can have a share of the waiting and no wait of its own. */
static u64 avg_wait(const struct wait_stats *stats)
{
	return contended(stats) ? wait_total(stats) / contended(stats) : 0;
}

static u64 p50(const struct wait_stats *stats)
{
	return stats->lengths_unknown ? 0 : histogram_percentile(&stats->lengths, 50);
}

static u64 p99(const struct wait_stats *stats)
{
	return stats->lengths_unknown ? 0 : histogram_percentile(&stats->lengths, 99);
}

static u64 spinning(const struct wait_stats *stats)
{
	return stats->all.total_ns - stats->all.sleep_ns;
}

static u64 sleeping(const struct wait_stats *stats)
{
	return stats->all.sleep_ns;
}

static u64 failed(const struct wait_stats *stats)
{
	return stats->all.failed;
}

static u64 wait_total_of_all_lines(const struct wait_stats *stats)
{
	return stats->whole_ns;
}

const struct field fields[] = {
	[FIELD_CONTENDED] = {
		"contended", "contended", 10, UNIT_COUNT, contended, .aggregate = AGGREGATE_SUM,
		.is_default = true, .top_rank = 2, .page_rank = 3, .page_heading = "waits",
	},
	[FIELD_WAIT_TOTAL] = {
		"wait_total", "total wait", 12, UNIT_NS, wait_total, .aggregate = AGGREGATE_SUM,
		.is_default = true, .top_rank = 1, .page_rank = 1, .diff_heading = "waiting",
	},
	[FIELD_WAIT_MAX] = {
		"wait_max", "max wait", 12, UNIT_NS, wait_max, .aggregate = AGGREGATE_MAX,
		.is_default = true, .top_rank = 3, .page_rank = 7, .page_heading = "max",
	},
	[FIELD_WAIT_MIN] = {
		"wait_min", "min wait", 12, UNIT_NS, wait_min,
		.top_rank = 10, .page_rank = NOT_ON_PAGE,
	},
	[FIELD_AVG_WAIT] = {
		"avg_wait", "avg wait", 12, UNIT_NS, avg_wait,
		.is_default = true, .top_rank = 4, .page_rank = 4, .page_heading = "avg",
	},
	[FIELD_P50] = {
		"p50", "p50", 12, UNIT_NS, p50, .key = LOCKCTL_KEY_LENGTH,
		.top_rank = 7, .page_rank = 5,
	},
	[FIELD_P99] = {
		"p99", "p99", 12, UNIT_NS, p99, .key = LOCKCTL_KEY_LENGTH,
		.top_rank = 6, .page_rank = 6,
	},
	[FIELD_SPIN] = {
		"spin", "spin", 12, UNIT_NS, spinning, .aggregate = AGGREGATE_SUM,
		.top_rank = 8, .page_rank = NOT_ON_PAGE,
	},
	[FIELD_SLEEP] = {
		"sleep", "sleep", 12, UNIT_NS, sleeping, .aggregate = AGGREGATE_SUM,
		.top_rank = 9, .page_rank = NOT_ON_PAGE,
	},
	{
		"failed", "failed", 10, UNIT_COUNT, failed, .aggregate = AGGREGATE_SUM,
		.top_rank = 11, .page_rank = NOT_ON_PAGE,
	},
	{
		"percent", "percent", 8, UNIT_SHARE, wait_total, .whole = wait_total_of_all_lines,
		.top_rank = 5, .page_rank = 2, .page_heading = "share",
	},
};

const size_t nr_fields = ARRAY_SIZE(fields);

_Static_assert(ARRAY_SIZE(fields) <= MAX_FIELDS, "raise MAX_FIELDS");

int field_find(const char *name, const struct field **found, struct error *err)
{
	for_each_field(field) {
		*found = field;
		if (!strcasecmp(name, field->name))
			return 0;
	}
	error_set(err, STATUS_USAGE, "no field '%s'; there are", name);
	for_each_field(field)
		error_set(err, STATUS_USAGE, "%s%s %s", err->message, field > fields ? "," : "",
			  field->name);
	return -1;
}

bool field_is_known(const struct field *field, const struct wait_stats *stats)
{
	return !(field->key & LOCKCTL_KEY_LENGTH) || !stats->lengths_unknown;
}

u64 field_value(const struct field *field, const struct wait_stats *stats)
{
	if (field->unit != UNIT_SHARE)
		return field->value(stats);
	return (scale_u64(field->value(stats), 2ULL * BASIS_POINTS, field->whole(stats)) + 1) / 2;
}

double field_exact_value(const struct field *field, const struct wait_stats *stats)
{
	u64 whole = field->unit == UNIT_SHARE ? field->whole(stats) : 1;

	return whole ? (double)field->value(stats) / (double)whole : 0;
}

u64 field_value_of_row(const struct field *field, const struct row *row)
{
	struct wait_stats stats __cleanup(wait_stats_deinit) = {};

	wait_stats_add_row(&stats, row, field->key);
	return field->value(&stats);
}

void columns_add(struct columns *columns, const struct field *field)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i] == field)
			return;
	columns->items[columns->count++] = field;
}
