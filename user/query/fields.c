// SPDX-License-Identifier: GPL-2.0-only
#include <strings.h>

#include "query/fields.h"

void tally_add_row(struct tally *tally, const struct row *row)
{
	sums_add(row->key.open ? &tally->open : &tally->ended, &row->sums);
	if (row->key.context != LOCKCTL_CONTEXT_TASK)
		tally->in_interrupt += row->sums.count;
}

/* An open wait counts with the length that it had reached. */
static struct sums all_waits(const struct tally *tally)
{
	struct sums sums = tally->ended;

	sums_add(&sums, &tally->open);
	return sums;
}

static u64 contended(const struct tally *tally)
{
	return all_waits(tally).count;
}

static u64 wait_total(const struct tally *tally)
{
	return all_waits(tally).total_ns;
}

static u64 wait_max(const struct tally *tally)
{
	return all_waits(tally).max_ns;
}

static u64 wait_min(const struct tally *tally)
{
	return all_waits(tally).min_ns;
}

static u64 avg_wait(const struct tally *tally)
{
	return wait_total(tally) / (contended(tally) ?: 1);
}

const struct field fields[NR_FIELDS] = {
	[FIELD_CONTENDED] = { "contended", "contended", 10, false, contended },
	[FIELD_WAIT_TOTAL] = { "wait_total", "total wait", 12, true, wait_total },
	[FIELD_WAIT_MAX] = { "wait_max", "max wait", 12, true, wait_max },
	[FIELD_WAIT_MIN] = { "wait_min", "min wait", 12, true, wait_min },
	[FIELD_AVG_WAIT] = { "avg_wait", "avg wait", 12, true, avg_wait },
};

int field_find(const char *name, const struct field **field, struct error *err)
{
	for (*field = fields; *field < fields + NR_FIELDS; ++*field)
		if (!strcasecmp(name, (*field)->name))
			return 0;
	error_set(err, STATUS_USAGE, "no field '%s'; there are", name);
	for (size_t i = 0; i < NR_FIELDS; i++)
		error_set(err, STATUS_USAGE, "%s%s %s", err->message, i ? "," : "", fields[i].name);
	return -1;
}

void columns_add(struct columns *columns, const struct field *field)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i] == field)
			return;
	columns->items[columns->count++] = field;
}
