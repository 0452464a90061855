// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "top/entry.h"
#include "util/locktype.h"

static char *copy_name(const char *name)
{
	return name ? xstrdup(name) : NULL;
}

static const struct lock *copy_lock(const struct lock *lock)
{
	struct lock *copy = xzalloc(sizeof(*copy));

	copy->identity = lock->identity;
	copy->names.label = copy_name(lock->names.label);
	copy->names.class = copy_name(lock->names.class);
	return copy;
}

static void free_lock(const struct lock *copy)
{
	struct lock *lock __autofree = (struct lock *)copy;

	if (lock)
		lock_names_reset(&lock->names);
}

static void free_inner_lock(const struct hold_part *part)
{
	free_lock(part->example->inner);
	free((void *)part->example);
}

static const struct named_addr *copy_named_addr(const struct named_addr *addr)
{
	struct named_addr *copy = xzalloc(sizeof(*copy));

	*copy = (struct named_addr){ addr->address, copy_name(addr->label) };
	return copy;
}

void entry_init(struct entry *entry, const struct view *view, bool of_holds, const struct row_key *key)
{
	bool has_lock = view->key & LOCKCTL_KEY_LOCK || (of_holds && view == &views[VIEW_CALLER]);
	struct row_key own = *key;

	own.lock = key->lock && has_lock ? copy_lock(key->lock) : NULL;
	own.cgroup = key->cgroup && view->key & LOCKCTL_KEY_CGROUP ? copy_named_addr(key->cgroup) : NULL;
	*entry = (struct entry){ .view = view, .of_holds = of_holds, .example.key = own };
}

void entry_deinit(struct entry *entry)
{
	struct named_addr *cgroup __autofree = (struct named_addr *)entry->example.key.cgroup;

	free_lock(entry->example.key.lock);
	if (cgroup)
		free(cgroup->label);
	lock_object_reset(&entry->object);
	wait_stats_deinit(&entry->stats);
	hold_stats_deinit(&entry->holds.stats);
	for (size_t i = 0; i < entry->holds.inner.count; i++)
		free_inner_lock(&entry->holds.inner.items[i]);
	free(entry->holds.inner.items);
	free(entry->callers.items);
	free(entry->holders.items);
	*entry = (struct entry){};
}

int entry_compare(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->of_holds)
		return hold_compare_keys(&(struct hold_query){ a->view - views }, &a->example.key, &b->example.key);
	return view_compare(a->view, &a->example.key, &b->example.key);
}

static struct sums sums_of_holds(const struct hold_stats *stats)
{
	return (struct sums){
		.count = hold_value(HOLD_ACQUIRED, stats), .total_ns = hold_value(HOLD_TOTAL, stats),
		.max_ns = stats->max_ns,
	};
}

struct sums entry_sums(const struct entry *entry)
{
	return entry->of_holds ? sums_of_holds(&entry->holds.stats) : entry->stats.all;
}

/* An owner can have a time without a count, and a holder only the waiting that it caused. */
bool entry_is_empty(const struct entry *entry)
{
	const struct sums sums = entry_sums(entry);

	return !sums.count && !sums.total_ns && !hold_value(HOLD_WAIT_CAUSED, &entry->holds.stats);
}

bool entry_same_caller(const struct entry *entry, const struct caller *a, const struct caller *b)
{
	bool by_frame = !entry->view->has_one_caller && a->stack && b->stack;

	return (by_frame ? stack_caller(a->stack) == stack_caller(b->stack) : a->stack == b->stack) &&
	       !strcmp(locktype_name(a->type), locktype_name(b->type)) && a->owner == b->owner &&
	       a->task.tid == b->task.tid && a->task.start_time == b->task.start_time;
}

static int compare_callers(const void *left, const void *right)
{
	const struct caller *a = left, *b = right;

	return compare_u64(b->caused_ns, a->caused_ns) ?: compare_u64(b->sums.total_ns, a->sums.total_ns);
}

void sort_callers(const struct caller_list *list, struct caller *sorted)
{
	for (size_t i = 0; i < list->count; i++)
		sorted[i] = list->items[i];
	qsort(sorted, list->count, sizeof(*sorted), compare_callers);
}

static void caller_add(struct caller *caller, const struct caller *more)
{
	sums_add(&caller->sums, &more->sums);
	caller->caused_ns += more->caused_ns;
}

static u64 weight_of(const struct caller *caller)
{
	return caller->sums.total_ns + caller->caused_ns;
}

/* A new caller replaces the smallest one, or a caller that has just become hot would never be seen. */
static void add_caller(const struct entry *entry, struct caller_list *list, const struct caller *more)
{
	struct caller *least = list->items;

	for (size_t i = 0; i < list->count; i++) {
		struct caller *caller = &list->items[i];

		if (entry_same_caller(entry, caller, more)) {
			caller_add(caller, more);
			caller->task = more->task;
			return;
		}
		if (weight_of(caller) < weight_of(least))
			least = caller;
	}
	if (list->count < MAX_CALLERS) {
		*append(list) = *more;
		return;
	}
	caller_add(&list->others, least);
	*least = *more;
}

static void add_callers(const struct entry *entry, struct caller_list *list, const struct caller_list *more)
{
	caller_add(&list->others, &more->others);
	for (size_t i = 0; i < more->count; i++)
		add_caller(entry, list, &more->items[i]);
}

/* A task that renames itself is shown with its latest name. */
static void note_activity(struct entry *entry, const struct row_key *key, u64 first, u64 last)
{
	if (entry_is_empty(entry))
		entry->first_interval = first;
	entry->last_interval = last;
	entry->example.key.task = key->task;
	entry->example.key.owner_task = key->owner_task;
}

static void add_caller_of(struct entry *entry, const struct row_key *key, const struct caller *caller)
{
	if (key->catch_all) {
		caller_add(&entry->callers.others, caller);
		return;
	}
	entry->types |= BIT_ULL(key->type);
	add_caller(entry, &entry->callers, caller);
}

void entry_add_row(struct entry *entry, const struct row *row, u64 interval, bool divided)
{
	const struct row_key *key = &row->key;
	struct caller caller = { key->stack, key->type, .sums = row->sums };

	/* A share of the time is of both sides' waits. */
	if (divided)
		caller = (struct caller){ key->owner_site, locktype_first_of_family(key->type), .sums = row->sums };
	note_activity(entry, key, interval, interval);
	entry->divided |= divided;
	wait_stats_add_row(&entry->stats, row, LOCKCTL_KEY_LENGTH);
	add_caller_of(entry, key, &caller);
}

void entry_add_holder(struct entry *entry, const struct row *row, bool divided)
{
	const struct row_key *key = &row->key;
	struct caller holder = { .caused_ns = row->sums.total_ns };

	/* A site stands for all the tasks that took the lock there, which may be thousands. */
	if (divided && key->owner_site) {
		holder.stack = key->owner_site;
	} else {
		holder.owner = key->owner;
		holder.task = key->owner_task;
	}
	if (holder.caused_ns)
		add_caller(entry, &entry->holders, &holder);
}

void entry_add_hold(struct entry *entry, const struct hold_row *row, u64 interval)
{
	const struct row_key *key = &row->key;

	note_activity(entry, key, interval, interval);
	hold_stats_add(&entry->holds.stats, &row->stats);
	if (key->open)
		entry->holds.open += hold_value(HOLD_ACQUIRED, &row->stats);
	add_caller_of(entry, key, &(struct caller){
		key->stack, key->type, .sums = sums_of_holds(&row->stats),
		.caused_ns = hold_value(HOLD_WAIT_CAUSED, &row->stats),
	});
}

static bool is_same_inner_lock(const struct hold_part *a, const struct hold_part *b)
{
	return !view_compare(&views[VIEW_CLASS], &(struct row_key){ a->example->inner },
			     &(struct row_key){ b->example->inner });
}

/* Keeps the longest first. A new lock replaces the last, whose time then counts for "other locks". */
static void add_inner_lock(struct hold_part_list *parts, const struct hold_part *more)
{
	struct hold_part part = {};
	size_t at = 0;

	while (at < parts->count && !is_same_inner_lock(&parts->items[at], more))
		at++;
	if (at < parts->count) {
		part = parts->items[at];
	} else {
		struct activity *example = xzalloc(sizeof(*example));

		example->inner = copy_lock(more->example->inner);
		part.example = example;
		if (at == MAX_INNER_LOCKS)
			free_inner_lock(&parts->items[--at]);
		else
			append(parts);
	}
	part.count += more->count;
	part.ns += more->ns;
	for (; at && parts->items[at - 1].ns < part.ns; at--)
		parts->items[at] = parts->items[at - 1];
	parts->items[at] = part;
}

static void add_inner_locks(struct entry *entry, const struct hold_part_list *more)
{
	for (size_t i = 0; !entry->example.key.catch_all && i < more->count; i++)
		add_inner_lock(&entry->holds.inner, &more->items[i]);
}

void entry_add_inner_locks(struct entry *entry, const struct recording *recording)
{
	struct hold_part_list found = {};

	if (hold_value(HOLD_INNER_WAIT, &entry->holds.stats))
		find_parts(recording, &entry->example.key, entry->view - views, LOCKCTL_ACTIVITY_WAIT, &found);
	add_inner_locks(entry, &found);
	free(found.items);
}

void entry_add(struct entry *entry, const struct entry *more)
{
	note_activity(entry, &more->example.key, more->first_interval, more->last_interval);
	wait_stats_add(&entry->stats, &more->stats);
	hold_stats_add(&entry->holds.stats, &more->holds.stats);
	entry->holds.open += more->holds.open;
	add_inner_locks(entry, &more->holds.inner);
	if (!entry->example.key.catch_all)
		lock_object_add(&entry->object, &more->object);
	entry->types |= more->types;
	entry->divided |= more->divided;
	add_callers(entry, &entry->callers, &more->callers);
	add_callers(entry, &entry->holders, &more->holders);
}

void entry_subject(const struct entry *entry, struct subject *subject)
{
	if (entry->of_holds)
		hold_subject_of(&(struct hold_line){ &entry->hold_example, .types = entry->types },
				entry->view - views, subject);
	else
		subject_of(&(struct line){ &entry->example, .types = entry->types }, entry->view, subject);
}
