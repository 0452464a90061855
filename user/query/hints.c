// SPDX-License-Identifier: GPL-2.0-only
/* What the holders at a site did under the lock, and the hints that follow from that. */
#include <string.h>

#include "query/holds.h"
#include "util/names.h"
#include "util/parse.h"

/* A hint needs this share of all waiting, which needs to be this share of the load's time. */
#define MIN_SHARE		0.05
#define MIN_WAIT_SHARE		0.01

/* The share of a site's hold time, or of the waiting that it causes, that makes each kind of hint. */
#define MIN_PART		0.1
#define MIN_RETAKEN		0.2
#define MIN_CALLEE		0.8

/* Timer ticks are samples, and fewer than this are chance. */
#define MIN_ALLOCATION_TICKS	5
#define MIN_CALLEE_TICKS	20

const char *const hint_names[NR_HINT_KINDS] = {
	[HINT_BATCH] = "batch",
	[HINT_NESTED] = "nested",
	[HINT_SLEEP] = "sleep",
	[HINT_ALLOCATION] = "allocation",
	[HINT_CALLEE] = "callee",
};

static const char *const allocator_prefixes[] = {
	"kmalloc", "__kmalloc", "kmem_cache_alloc", "__kmem_cache_alloc", "krealloc", "kmemdup", "kstrdup",
	"kvmalloc", "__kvmalloc", "vmalloc", "__vmalloc", "vzalloc", "alloc_pages", "__alloc_pages",
	"alloc_frozen_pages", "__alloc_frozen_pages", "folio_alloc", "__folio_alloc", "vma_alloc_folio",
	"filemap_alloc_folio", "__get_free_pages", "get_free_pages", "get_zeroed_page", "mempool_alloc",
	"pcpu_alloc", "__alloc_skb", "__memcg_kmem_charge_page", NULL,
};

static bool is_same_class(const struct lock *a, const struct lock *b)
{
	return a->identity.family == b->identity.family && !strcmp(class_name(a), class_name(b));
}

/* An activity's lock in a kmalloc cache has no callers to be named by, but it has the same site. */
bool activity_is_of(const struct activity *activity, const struct row_key *key, enum view_id view)
{
	const struct lock_identity *lock = &activity->lock->identity;
	const struct row_key site = { .stack = activity->site, .type = activity->type };

	if (key->catch_all)
		return false;
	if (view == VIEW_CLASS)
		return is_same_class(activity->lock, key->lock);
	if (views[VIEW_CALLER].compare(&site, key))
		return false;
	return is_same_class(activity->lock, key->lock) ||
	       (cache_is_kmalloc(lock->cache) && !strcmp(lock->cache, key->lock->identity.cache) &&
		lock->offset == key->lock->identity.offset);
}

static bool is_same_part(const struct activity *a, const struct activity *b)
{
	if (a->inner)
		return is_same_class(a->inner, b->inner);
	return !views[VIEW_CALLER].compare(&(struct row_key){ .stack = a->stack },
					   &(struct row_key){ .stack = b->stack });
}

static int compare_parts(const void *left, const void *right)
{
	return compare_u64(((const struct hold_part *)right)->ns, ((const struct hold_part *)left)->ns);
}

void find_parts(const struct recording *recording, const struct row_key *key, enum view_id view,
		enum lockctl_activity kind, struct hold_part_list *parts)
{
	for (size_t i = 0; i < recording->holds.activities.count; i++) {
		const struct activity *activity = recording->holds.activities.items[i];
		size_t at = 0;

		if (activity->kind != kind || !activity_is_of(activity, key, view))
			continue;
		while (at < parts->count && !is_same_part(parts->items[at].example, activity))
			at++;
		if (at == parts->count)
			append(parts)->example = activity;
		if (activity->ns > parts->items[at].example->ns)
			parts->items[at].example = activity;
		parts->items[at].count += activity->count;
		parts->items[at].ns += activity->ns;
	}
	if (parts->count)
		qsort(parts->items, parts->count, sizeof(*parts->items), compare_parts);
}

/* One site that causes enough waiting to matter. */
struct hot_site {
	struct hold_report *report;
	const struct hold_stats *stats;
	const struct hold_row *example;
	const char *site;
	const char *lock;
	double share;			/* of all waiting */
};

static double part_of(u64 part, u64 whole)
{
	return whole ? (double)min_u64(part, whole) / (double)whole : 0;
}

static double part_of_hold(const struct hot_site *hot, u64 ns)
{
	return part_of(ns, hold_value(HOLD_TOTAL, hot->stats));
}

/* @part is of the site's waiting. Takes ownership of @message. */
static void add_hint(const struct hot_site *hot, enum hint_kind kind, double part, char *message)
{
	if (hot->share * part < MIN_SHARE)
		free(message);
	else
		*append(&hot->report->hints) = (struct hint){
			kind, hot->example, hot->share * part, message,
		};
}

static const char *caller_name(const struct stack *stack, struct short_text *scratch)
{
	return stack ? frame_name(stack_caller(stack), scratch) : "an unknown site";
}

static void find_batch(const struct hot_site *hot)
{
	const u64 *sums = hot->stats->sums;
	double part = part_of(sums[LOCKCTL_SUM_RETAKEN_CAUSED_NS], sums[LOCKCTL_SUM_CAUSED_NS]);

	if (part >= MIN_RETAKEN)
		add_hint(hot, HINT_BATCH, part,
			 xasprintf("%s takes %s again right after releasing it, in the holds that cause %.0f%% of its waiting; batch them",
				   hot->site, hot->lock, 100 * part));
}

static void find_nested(const struct hot_site *hot)
{
	struct hold_part_list parts = {};
	struct short_text scratch;

	find_parts(hot->report->recording, &hot->example->key, VIEW_CALLER, LOCKCTL_ACTIVITY_WAIT, &parts);
	for (size_t i = 0; i < parts.count && part_of_hold(hot, parts.items[i].ns) >= MIN_PART; i++) {
		const struct activity *wait = parts.items[i].example;
		double part = part_of_hold(hot, parts.items[i].ns);

		add_hint(hot, HINT_NESTED, part,
			 xasprintf("%s holds %s while %s waits for %s, which is %.0f%% of the hold",
				   hot->site, hot->lock, caller_name(wait->stack, &scratch),
				   class_name(wait->inner), 100 * part));
	}
	free(parts.items);
}

/* Returns the outermost frame in an allocator, or NULL. */
static const struct named_addr *find_allocator(const struct stack *stack)
{
	for (size_t i = stack ? stack->depth : 0; i--;)
		if (stack->frames[i]->label && has_any_prefix(stack->frames[i]->label, allocator_prefixes))
			return stack->frames[i];
	return NULL;
}

static void find_sleep(const struct hot_site *hot)
{
	double part = part_of_hold(hot, hold_value(HOLD_ASLEEP, hot->stats));
	struct hold_part_list parts = {};
	struct short_text scratch;

	if (part < MIN_PART)
		return;
	find_parts(hot->report->recording, &hot->example->key, VIEW_CALLER, LOCKCTL_ACTIVITY_SLEEP, &parts);
	add_hint(hot, HINT_SLEEP, part,
		 xasprintf("%s sleeps under %s for %.0f%% of the hold, %sin %s", hot->site, hot->lock,
			   100 * part, parts.count > 1 ? "most of all " : "",
			   caller_name(parts.count ? parts.items[0].example->stack : NULL, &scratch)));
	free(parts.items);
}

/* The ticks under a site's holds, by the function that it had called. */
struct callee {
	char *name;
	const struct named_addr *allocator;	/* that it called in turn, or is; or NULL */
	u64 ticks;
	u64 allocating;
};

struct callee_list {
	struct callee *items;
	size_t count;
	u64 ticks;			/* including those outside any callee */
};

static char *function_name(const struct named_addr *frame)
{
	struct short_text scratch;
	const char *label = frame_name(frame, &scratch);

	return check_alloc(strndup(label, label_function_length(label)));
}

static void add_ticks(struct callee_list *callees, const struct activity *activity)
{
	const struct stack *stack = activity->stack;
	char *name __autofree = NULL;
	struct callee *callee;
	size_t at = 0;

	callees->ticks += activity->count;
	if (!stack || stack->frames[stack->depth - 1]->address == activity->site->frames[0]->address)
		return;
	name = function_name(stack->frames[stack->depth - 1]);
	while (at < callees->count && strcmp(callees->items[at].name, name) != 0)
		at++;
	if (at == callees->count)
		append(callees)->name = xstrdup(name);
	callee = &callees->items[at];
	callee->ticks += activity->count;
	if (find_allocator(stack)) {
		callee->allocator = find_allocator(stack);
		callee->allocating += activity->count;
	}
}

static bool is_write_lock(u32 type)
{
	return (type & (LOCKCTL_TYPE_READ | LOCKCTL_TYPE_WRITE)) == LOCKCTL_TYPE_WRITE;
}

static void judge_callees(const struct hot_site *hot, const struct callee_list *callees)
{
	const struct callee *most = callees->items, *allocates = callees->items;
	double running = part_of_hold(hot, hold_value(HOLD_RUNNING, hot->stats)), part;
	u64 allocating = 0;

	for (const struct callee *callee = callees->items; callee < callees->items + callees->count; callee++) {
		allocating += callee->allocating;
		most = callee->ticks > most->ticks ? callee : most;
		allocates = callee->allocating > allocates->allocating ? callee : allocates;
	}
	part = running * part_of(allocating, callees->ticks);
	if (allocating >= MIN_ALLOCATION_TICKS && part >= MIN_PART) {
		char *allocator __autofree = function_name(allocates->allocator);
		bool is_direct = !strcmp(allocator, allocates->name);

		add_hint(hot, HINT_ALLOCATION, part,
			 xasprintf("%s allocates memory under %s for %.0f%% of the hold, in %s%s%s; allocate before taking the lock",
				   hot->site, hot->lock, 100 * part, allocator,
				   is_direct ? "" : " below ", is_direct ? "" : allocates->name));
	}
	part = running * part_of(most->ticks, callees->ticks);
	if (is_write_lock(hot->example->key.type) && most->ticks >= MIN_CALLEE_TICKS && part >= MIN_CALLEE &&
	    2 * most->allocating < most->ticks)
		add_hint(hot, HINT_CALLEE, part,
			 xasprintf("%s holds %s for writing, and %.0f%% of the hold is in %s; see whether that needs the write side",
				   hot->site, hot->lock, 100 * part, most->name));
}

static void find_callees(const struct hot_site *hot)
{
	const struct set *activities = &hot->report->recording->holds.activities;
	struct callee_list callees = {};

	for (size_t i = 0; i < activities->count; i++) {
		const struct activity *activity = activities->items[i];

		if (activity->kind == LOCKCTL_ACTIVITY_RUN &&
		    activity_is_of(activity, &hot->example->key, VIEW_CALLER))
			add_ticks(&callees, activity);
	}
	if (callees.count)
		judge_callees(hot, &callees);
	for (size_t i = 0; i < callees.count; i++)
		free(callees.items[i].name);
	free(callees.items);
}

static int compare_hints(const void *left, const void *right)
{
	const struct hint *a = left, *b = right;

	return ((a->share < b->share) - (a->share > b->share)) ?: strcmp(a->message, b->message);
}

void find_hints(struct hold_report *report, const struct hold_line_list *sites)
{
	u64 wait_ns = max_u64(report->wait_ns, hold_value(HOLD_WAIT_CAUSED, &report->total.stats));

	if ((double)wait_ns < MIN_WAIT_SHARE * (double)report->recording->holds.counts.cpu_ns)
		return;
	for (size_t i = 0; i < sites->count; i++) {
		const struct hold_line *line = &sites->items[i];
		const struct row_key *key = &line->example->key;
		struct short_text scratch;
		const struct hot_site hot = {
			report, &line->stats, line->example, caller_name(key->stack, &scratch),
			class_name(key->lock), part_of(hold_value(HOLD_WAIT_CAUSED, &line->stats), wait_ns),
		};

		if (!key->stack || hot.share < MIN_SHARE)
			continue;
		find_batch(&hot);
		find_nested(&hot);
		find_sleep(&hot);
		find_callees(&hot);
	}
	if (report->hints.count)
		qsort(report->hints.items, report->hints.count, sizeof(*report->hints.items), compare_hints);
}
