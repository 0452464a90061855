// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/locktype.h"
#include "query/query.h"

/* A function of the same name and offset in two files would print alike. */
static int compare_frames(const struct place *a, const struct place *b)
{
	if (a->label && b->label)
		return strcmp(a->label, b->label);
	return compare_u64(!a->label, !b->label) ?: compare_u64(a->address, b->address);
}

static int compare_callers(const struct row_key *a, const struct row_key *b)
{
	if (a->stack && b->stack)
		return compare_frames(a->stack->frames[0], b->stack->frames[0]) ?:
		       strcmp(locktype_name(a->type), locktype_name(b->type));
	return compare_u64(!a->stack, !b->stack) ?:
	       strcmp(locktype_name(a->type), locktype_name(b->type));
}

static int compare_stacks(const struct row_key *a, const struct row_key *b)
{
	return compare_callers(a, b) ?: a->stack ? stack_compare(a->stack, b->stack) : 0;
}

static int compare_locks(const struct row_key *a, const struct row_key *b)
{
	return compare_u64(a->lock->address, b->lock->address) ?:
	       strcmp(locktype_family(a->type), locktype_family(b->type));
}

/* A task that renames itself is still one task. */
static int compare_tasks(const struct row_key *a, const struct row_key *b)
{
	return compare_u64(a->context, b->context) ?:
	       compare_u64(a->task.tid, b->task.tid) ?:
	       compare_u64(a->task.start_time, b->task.start_time) ?:
	       compare_u64(a->task.exec_id, b->task.exec_id);
}

static const struct {
	enum lockctl_key key;
	int (*compare)(const struct row_key *a, const struct row_key *b);
} views[] = {
	[VIEW_CALLER] = { LOCKCTL_KEY_STACK, compare_callers },
	[VIEW_STACK] = { LOCKCTL_KEY_STACK, compare_stacks },
	[VIEW_LOCK] = { LOCKCTL_KEY_LOCK, compare_locks },
	[VIEW_TASK] = { LOCKCTL_KEY_TASK, compare_tasks },
};

u32 query_key(const struct query *query)
{
	return views[query->view].key | (query->functions.count ? LOCKCTL_KEY_STACK : 0);
}

static int compare_identity(const void *left, const void *right, void *data)
{
	const struct row_key *a = &((const struct line *)left)->example->key;
	const struct row_key *b = &((const struct line *)right)->example->key;
	const struct query *query = data;

	if (a->catch_all || b->catch_all)
		return compare_u64(a->catch_all, b->catch_all);
	return views[query->view].compare(a, b);
}

static int compare_rank(const void *left, const void *right, void *data)
{
	const struct line *a = left, *b = right;
	const struct query *query = data;

	return compare_u64(query->sort->value(&b->tally), query->sort->value(&a->tally)) ?:
	       compare_identity(a, b, data);
}

static bool frame_matches(const struct place *frame, const char *function)
{
	/* The offset is not part of the name. */
	return frame->label &&
	       memmem(frame->label, strcspn(frame->label, "+"), function, strlen(function));
}

static bool stack_matches(const struct stack *stack, const struct string_list *functions)
{
	for (size_t i = 0; i < stack->depth; i++)
		for (size_t j = 0; j < functions->count; j++)
			if (frame_matches(stack->frames[i], functions->items[j]))
				return true;
	return false;
}

static void add_row(const struct query *query, const struct row *row, struct report *report)
{
	struct line line = { .example = row };

	if (row->key.catch_all)
		report->lost[LOSS_TABLE_FULL] += row->sums.count;
	else if (report->recording->key & LOCKCTL_KEY_STACK && !row->key.stack)
		report->lost[LOSS_NO_STACK] += row->sums.count;

	if (query->functions.count && !row->key.stack) {
		report->unfiltered += row->sums.count;
		return;
	}
	if (query->functions.count && !stack_matches(row->key.stack, &query->functions))
		return;
	line.types = row->key.catch_all ? 0 : BIT_ULL(row->key.type);
	tally_add_row(&line.tally, row);
	tally_add_row(&report->total, row);
	*append(report) = line;
}

static void merge_lines(const struct query *query, struct report *report)
{
	struct line *last = report->items;

	qsort_r(report->items, report->count, sizeof(*last), compare_identity, (void *)query);
	for (const struct line *line = last + 1; line < report->items + report->count; line++) {
		if (compare_identity(last, line, (void *)query)) {
			*++last = *line;
			continue;
		}
		tally_add_row(&last->tally, line->example);
		last->types |= line->types;
		if (line->example->sums.count >= last->example->sums.count)
			last->example = line->example;
	}
	report->count = last - report->items + 1;
}

void query_run(const struct query *query, const struct recording *recording,
	       struct report *report)
{
	*report = (struct report){ .recording = recording, .view = query->view };
	memcpy(report->lost, recording->untimed, sizeof(recording->untimed));
	for (size_t i = 0; i < recording->rows.count; i++)
		add_row(query, recording->rows.items[i], report);
	if (!report->count)
		return;
	merge_lines(query, report);
	qsort_r(report->items, report->count, sizeof(*report->items), compare_rank, (void *)query);
	if (query->limit)
		report->count = min_u64(report->count, query->limit);
}

void report_deinit(struct report *report)
{
	free(report->items);
}
