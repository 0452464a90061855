// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "query/query.h"
#include "query/sort.h"
#include "util/locktype.h"

/* How to make lines of rows. */
struct grouping {
	const struct view *view;
	bool stacks;
	const struct field *sort;
	size_t limit;
	u32 key;
	u64 whole_ns;
	const struct view *within;
	bool owner_sites;
};

const struct term *loss_term(size_t loss)
{
	static const struct term timed_terms[NR_LOSSES] = {
		[LOSS_TABLE_FULL] = { "table_full",
				      "summed as (other): the table was full; raise -M" },
		[LOSS_NO_STACK] = { "no_stack",
				    "without a stack: no room (raise -M) or no frame left" },
		[LOSS_NO_CLASS] = { "no_class", "without a name: too many kinds of slab object" },
		[LOSS_NO_OWNER_STACK] = {
			"no_owner_stack", "without the owner's stack: none was taken, or no room (raise -M)",
		},
	};

	return loss < ARRAY_SIZE(untimed_terms) ? &untimed_terms[loss] : &timed_terms[loss];
}

u32 query_key(const struct query *query)
{
	return query->view->key | (query->stacks ? query->view->stack_key : 0) |
	       (query->within ? query->within->key & ~LOCKCTL_KEY_STACK : 0) | filter_key(&query->filter);
}

/* Rows that compare equal belong to one line. */
static int compare_keys(const struct grouping *grouping, const struct row_key *a,
			const struct row_key *b)
{
	return view_compare(grouping->view, a, b) ?:
	       (grouping->within ? view_compare(grouping->within, a, b) : 0) ?:
	       (grouping->owner_sites ? compare_owner_sites(a, b) : 0) ?:
	       grouping->stacks && !a->catch_all ? grouping->view->compare_stacks(a, b) : 0;
}

static void keep_top_lines(struct line_list *lines, size_t limit)
{
	for (; lines->count > limit; lines->count--) {
		struct line *line = &lines->items[lines->count - 1];

		for (size_t i = 0; i < line->callers.count; i++)
			wait_stats_deinit(&line->callers.items[i].stats);
		free(line->callers.items);
		wait_stats_deinit(&line->stats);
	}
}

static u64 address_of(const struct row_key *key)
{
	return key->lock ? key->lock->identity.address : 0;
}

static int compare_rank(const void *left, const void *right, void *data)
{
	const struct line *a = left, *b = right;
	const struct grouping *grouping = data;

	return compare_u64(field_value(grouping->sort, &b->stats),
			   field_value(grouping->sort, &a->stats)) ?:
	       compare_keys(grouping, &a->example->key, &b->example->key);
}

static int compare_addresses(const void *unused, const struct row_key *a, const struct row_key *b)
{
	return compare_u64(address_of(a), address_of(b));
}

static int compare_lines(const void *grouping, const struct row_key *a, const struct row_key *b)
{
	return compare_keys(grouping, a, b);
}

static u32 compared_key(const struct view *view)
{
	return view ? view->key & ~view->optional_key : 0;
}

/* The rows of a line keep their order. */
static void sort_rows(const struct grouping *grouping, struct row_list rows)
{
	sort_rows_by(rows, compared_key(grouping->view) | compared_key(grouping->within) |
			   (grouping->stacks ? grouping->view->stack_key : 0) |
			   (grouping->owner_sites ? LOCKCTL_KEY_OWNER : 0), compare_lines, grouping);
}

/* Takes the rows of one line off the front of the sorted @rest. */
static struct row_list take_line(const struct grouping *grouping, struct row_list *rest)
{
	struct row_list rows = { rest->items, 1 };

	while (rows.count < rest->count &&
	       !compare_keys(grouping, &rows.items[0]->key, &rows.items[rows.count]->key))
		rows.count++;
	rest->items += rows.count;
	rest->count -= rows.count;
	return rows;
}

/* Locks of different caches share a line if they had the same address and name. */
static bool have_different_objects(const struct lock *a, const struct lock *b)
{
	return a != b && a && b && strcmp(a->object.name ?: "", b->object.name ?: "") != 0;
}

static void fill_line(const struct grouping *grouping, struct row_list rows, struct line *line)
{
	line->stats.whole_ns = grouping->whole_ns;
	for (size_t i = 0; i < rows.count; i++) {
		const struct row *row = rows.items[i];

		wait_stats_add_row(&line->stats, row, grouping->key);
		if (!line->example || row->sums.count >= line->example->sums.count)
			line->example = row;
		if (row->key.catch_all)
			continue;
		line->types |= BIT_ULL(row->key.type);
		line->several_objects |= have_different_objects(row->key.lock, rows.items[0]->key.lock);
		line->instances += !i || address_of(&row->key) != address_of(&rows.items[i - 1]->key);
	}
}

static void rank_lines(const struct grouping *grouping, struct line_list *lines)
{
	if (lines->count)
		qsort_r(lines->items, lines->count, sizeof(*lines->items), compare_rank,
			(void *)grouping);
	keep_top_lines(lines, grouping->limit);
}

static void find_top_callers(const struct grouping *of_lines, struct row_list rows,
			     struct line *line)
{
	struct line_list *callers = &line->callers;
	struct grouping grouping = *of_lines;

	grouping.view = &views[VIEW_CALLER];
	grouping.stacks = false;
	grouping.limit = MAX_CALLERS_SHOWN;
	sort_rows(&grouping, rows);
	while (rows.count)
		fill_line(&grouping, take_line(&grouping, &rows), append(callers));
	line->nr_callers = callers->count;
	rank_lines(&grouping, callers);
}

static void make_lines(const struct grouping *grouping, struct row_list rest, struct line_list *lines)
{
	/* So that a line's instances can be counted. */
	sort_rows_by(rest, LOCKCTL_KEY_LOCK, compare_addresses, NULL);
	sort_rows(grouping, rest);
	while (rest.count) {
		struct row_list rows = take_line(grouping, &rest);
		struct line *line = append(lines);

		fill_line(grouping, rows, line);
		if (grouping->view->lists_callers && !line->example->key.catch_all)
			find_top_callers(grouping, rows, line);
	}
	rank_lines(grouping, lines);
}

/* Missing data counts as lost only if the query uses it. */
static void count_losses(const struct query *query, const struct row *row, struct wait_report *report)
{
	u32 used = query_key(query);

	if (row->key.catch_all) {
		report->lost[LOSS_TABLE_FULL] += row->sums.count;
		return;
	}
	if (used & LOCKCTL_KEY_STACK && !row->key.stack)
		report->lost[LOSS_NO_STACK] += row->sums.count;
	if (used & LOCKCTL_KEY_LOCK && row->key.lock->identity.no_class)
		report->lost[LOSS_NO_CLASS] += row->sums.count;
	if (used & report->recording->key & LOCKCTL_KEY_OWNER_STACK &&
	    row->key.owner == LOCKCTL_OWNER_TASK && !row->key.owner_stack)
		report->lost[LOSS_NO_OWNER_STACK] += row->sums.count;
}

static bool is_within(const struct interval *interval, const struct row *row)
{
	return !interval ||
	       (row->key.slice >= interval->first_slice && row->key.slice < interval->end_slice);
}

static void select_rows(const struct query *query, struct wait_report *report, struct row_list *rows)
{
	const struct recording *recording = report->recording;
	struct row_filter row_filter __cleanup(row_filter_deinit) = {};

	row_filter_init(&row_filter, &query->filter, recording, &report->unmatched);
	for (size_t i = 0; i < recording->rows.count; i++) {
		const struct row *row = recording->rows.items[i];
		enum match match = is_within(report->interval, row) ?
				   row_filter_match(&row_filter, row) : MATCH_NONE;

		if (match == MATCH_NONE)
			continue;
		count_losses(query, row, report);
		if (match == MATCH_UNKNOWN) {
			report->unfiltered += row->sums.count;
			continue;
		}
		if (match == MATCH_SOME)
			report->borderline += row->sums.count;
		wait_stats_add_row(&report->total, row, recording->key);
		*append(rows) = row;
	}
}

/* Holders do not know their waiters, so a filter on those leaves only whole waits. */
static bool divides_waits(const struct query *query, const struct wait_report *report)
{
	const struct filter *filter = &query->filter;

	return query->view->key & LOCKCTL_KEY_OWNER && report->recording->holds.source.types &&
	       !query->whole_waits && !report->recording->origin.config.min_wait_ns &&
	       !filter->functions.count && !filter->cgroups.count && !filter->tids.count &&
	       filter->types == locktype_families(filter->types) &&
	       !filter->min_wait_ns && !(report->interval && report->recording->slice_ns);
}

void query_run(const struct query *query, const struct recording *recording,
	       const struct interval *interval, struct wait_report *report)
{
	struct grouping grouping = {
		query->view, query->stacks, query->sort, query->limit ?: ~0UL, recording->key,
	};
	struct row_list rows = {};

	*report = (struct wait_report){ recording, interval, query->view, query->stacks };
	if (!interval)
		memcpy(report->lost, recording->untimed, sizeof(recording->untimed));
	select_rows(query, report, &rows);
	report->total.lengths_unknown |= !(recording->key & LOCKCTL_KEY_LENGTH);
	report->total.whole_ns = report->total.all.total_ns;
	grouping.whole_ns = report->total.whole_ns;
	grouping.within = query->within;
	report->within = query->within;
	grouping.owner_sites = query->owner_sites;
	report->owner_sites = query->owner_sites;
	if (divides_waits(query, report))
		divide_among_holders(recording, interval ? interval->first_slice : ALL_SLICES, &rows,
				     &report->shares);
	make_lines(&grouping, rows, &report->lines);
	free(rows.items);
	if (query->spin && !interval)
		sample_report_of_spinning(&query->filter, query->limit, recording, &report->spin);
}

void wait_report_deinit(struct wait_report *report)
{
	keep_top_lines(&report->lines, 0);
	free(report->lines.items);
	wait_stats_deinit(&report->total);
	string_list_deinit(&report->unmatched);
	sample_report_deinit(&report->spin);
	free(report->shares.items);
}
