// SPDX-License-Identifier: GPL-2.0-only
/*
 * If the load ran N times as wide, a lock that its tasks share would be held N times as long. Its
 * ceiling is the number of CPUs at which that is all the time.
 */
#include <string.h>

#include "query/holds.h"

/* A lock belongs to one task or CPU if that has more than this share of its hold time. */
#define OWN_SHARE	0.9

/*
 * Objects that follow each other at one address look like one shared lock, but are never contended.
 * That shows once this many waits are to be expected, if fewer than this share of them happened.
 */
#define EXPECTED_WAITS	5
#define MIN_WAIT_SHARE	0.05

struct use_list {
	const struct hold_use **items;
	size_t count;
};

static int compare_instances(const struct hold_use *a, const struct hold_use *b)
{
	return compare_u64(a->run, b->run) ?:
	       views[VIEW_LOCK].compare(&(struct row_key){ a->lock }, &(struct row_key){ b->lock });
}

static int compare_by_cpu(const void *left, const void *right)
{
	const struct hold_use *a = *(const struct hold_use *const *)left, *b = *(const struct hold_use *const *)right;

	return compare_instances(a, b) ?: compare_u64(a->cpu, b->cpu);
}

static int compare_by_task(const void *left, const void *right)
{
	return compare_u64((*(const struct hold_use *const *)left)->tid, (*(const struct hold_use *const *)right)->tid);
}

struct instance {
	u64 ns;
	u64 acquired;
	u64 contended;
	u64 cpu_ns;		/* these two: of the one that has the most */
	u64 task_ns;
};

/* @uses are those of one lock in one run, in order of CPU. They are left in another order. */
static struct instance sum_instance(struct use_list uses)
{
	struct instance sum = {};
	u64 ns = 0;

	for (size_t i = 0; i < uses.count; i++) {
		const struct hold_use *use = uses.items[i];

		sum.ns += use->ns;
		sum.acquired += use->acquired;
		sum.contended += use->contended;
		ns = (i && use->cpu == uses.items[i - 1]->cpu ? ns : 0) + use->ns;
		sum.cpu_ns = max_u64(sum.cpu_ns, ns);
	}
	qsort(uses.items, uses.count, sizeof(const struct hold_use *), compare_by_task);
	for (size_t i = 0; i < uses.count; i++) {
		ns = (i && uses.items[i]->tid == uses.items[i - 1]->tid ? ns : 0) + uses.items[i]->ns;
		if (uses.items[i]->tid)
			sum.task_ns = max_u64(sum.task_ns, ns);
	}
	return sum;
}

static bool is_shared(const struct recording *recording, const struct hold_use *use,
		      const struct instance *sum)
{
	const struct lock *lock = use->lock;
	double elapsed_ns = (double)recording->runs.items[use->run].elapsed_ns;
	double expected = (double)sum->acquired * (double)(sum->ns - sum->cpu_ns) / (elapsed_ns + 1);

	if (lock->names.cpu != NO_CPU || (double)sum->task_ns > OWN_SHARE * (double)sum->ns)
		return false;
	/* A variable is the same lock throughout, for all CPUs. */
	if (lock->names.label && !lock->identity.cache[0])
		return true;
	return (double)sum->cpu_ns <= OWN_SHARE * (double)sum->ns &&
	       (expected < EXPECTED_WAITS || (double)sum->contended >= MIN_WAIT_SHARE * expected);
}

static int compare_to_class(const void *key, const void *line)
{
	return view_compare(&views[VIEW_CLASS], key, &((const struct hold_line *)line)->example->key);
}

static void select_uses(const struct recording *recording, const struct filter *filter, struct use_list *uses)
{
	struct row_filter row_filter __cleanup(row_filter_deinit) = {};
	struct string_list unmatched __cleanup(string_list_deinit) = {};
	const struct filter by_lock = { .locks = filter->locks };

	row_filter_init(&row_filter, &by_lock, recording, &unmatched);
	for (size_t i = 0; i < recording->holds.uses.count; i++) {
		const struct hold_use *use = recording->holds.uses.items[i];

		if (row_filter_match(&row_filter, &(struct row){ { use->lock } }) == MATCH_ALL)
			*append(uses) = use;
	}
}

/* @classes are in the order of the view. */
void find_ceilings(const struct recording *recording, const struct filter *filter,
		   struct hold_line_list *classes)
{
	u64 *in_run __autofree = xzalloc(classes->count * sizeof(u64));
	u64 *busiest __autofree = xzalloc(classes->count * sizeof(u64));
	struct use_list all = {}, uses;

	if (classes->count)
		select_uses(recording, filter, &all);
	if (!all.count)
		return;
	qsort(all.items, all.count, sizeof(const struct hold_use *), compare_by_cpu);
	for (size_t first = 0; first < all.count; first += uses.count) {
		const struct hold_use *use = all.items[first];
		const struct hold_line *line = bsearch(&(struct row_key){ use->lock }, classes->items,
						       classes->count, sizeof(*line), compare_to_class);
		struct instance sum;

		if (first && use->run != all.items[first - 1]->run)
			memset(in_run, 0, classes->count * sizeof(u64));
		for (uses = (struct use_list){ all.items + first, 1 }; first + uses.count < all.count &&
		     !compare_instances(use, uses.items[uses.count]);)
			uses.count++;
		sum = sum_instance(uses);
		if (line && sum.ns > in_run[line - classes->items] && is_shared(recording, use, &sum)) {
			busiest[line - classes->items] += sum.ns - in_run[line - classes->items];
			in_run[line - classes->items] = sum.ns;
		}
	}
	for (size_t i = 0; i < classes->count; i++)
		if (busiest[i])
			classes->items[i].ceiling = (double)recording->holds.counts.cpu_ns / (double)busiest[i];
	free(all.items);
}
