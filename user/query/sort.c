// SPDX-License-Identifier: GPL-2.0-only
#include "query/sort.h"

/* The rows that agree in a part of their key. */
struct group {
	struct row_key key;
	size_t nr_rows;
	struct group *first;	/* of the groups that are equal in the order */
	size_t next;		/* in @first: the place of their next row */
};

struct order {
	row_order_fn compare;
	const void *data;
};

struct grouped_row {
	const struct row *row;
	struct group *group;
};

static struct group *group_of(struct set *groups, const struct row_key *whole, u32 key)
{
	struct group group = { { .type = whole->type, .context = whole->context, .catch_all = whole->catch_all } };
	struct row_key *part = &group.key;

	if (key & LOCKCTL_KEY_LOCK)
		part->lock = whole->lock;
	if (key & LOCKCTL_KEY_STACK)
		part->stack = whole->stack;
	if (key & LOCKCTL_KEY_TASK)
		part->task = whole->task;
	if (key & LOCKCTL_KEY_CGROUP)
		part->cgroup = whole->cgroup;
	if (key & LOCKCTL_KEY_OWNER_STACK)
		part->owner_stack = whole->owner_stack;
	if (key & LOCKCTL_KEY_OWNER) {
		part->owner = whole->owner;
		part->owner_task = whole->owner_task;
		part->owner_site = whole->owner_site;
	}
	return set_add_hashed(groups, row_key_hash(part), &group, sizeof(group), row_key_compare);
}

static int compare_groups(const void *left, const void *right, void *data)
{
	const struct group *a = *(const struct group *const *)left, *b = *(const struct group *const *)right;
	const struct order *order = data;

	return order->compare(order->data, &a->key, &b->key);
}

static void place_groups(struct set *groups, struct order *order)
{
	struct group *first = NULL;
	size_t place = 0;

	qsort_r(groups->items, groups->count, sizeof(*groups->items), compare_groups, order);
	for (size_t i = 0; i < groups->count; i++) {
		struct group *group = groups->items[i];

		if (!first || compare_groups(&first, &group, order)) {
			first = group;
			first->next = place;
		}
		group->first = first;
		place += group->nr_rows;
	}
}

void sort_rows_by(struct row_list rows, u32 key, row_order_fn order, const void *data)
{
	struct set groups __cleanup(set_deinit) = {};
	struct grouped_row *unsorted __autofree = NULL;

	if (rows.count < 2)
		return;
	unsorted = xzalloc(rows.count * sizeof(*unsorted));
	for (size_t i = 0; i < rows.count; i++) {
		unsorted[i] = (struct grouped_row){ rows.items[i], group_of(&groups, &rows.items[i]->key, key) };
		unsorted[i].group->nr_rows++;
	}
	place_groups(&groups, &(struct order){ order, data });
	for (size_t i = 0; i < rows.count; i++)
		rows.items[unsorted[i].group->first->next++] = unsorted[i].row;
}
