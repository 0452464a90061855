// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "lockctl.h"
#include "types/layout.h"
#include "util/memory.h"

struct lock_type_info {
	enum type_kind kind;
	const char *name;
	u64 types;	/* as in struct lock_member */
	bool rt_core;	/* an outer lock that starts with it has its types */
};

#define SPIN	LOCKCTL_TYPE_SPIN
#define RT	LOCKCTL_TYPE_RT
#define PERCPU	LOCKCTL_TYPE_PERCPU
#define MUTEX	LOCKCTL_TYPE_MUTEX

#define BOTH_MODES(flags) \
	(BIT_ULL((flags) | LOCKCTL_TYPE_READ) | BIT_ULL((flags) | LOCKCTL_TYPE_WRITE))

/*
 * The tracepoint gives the address of the innermost lock that implements the wait, which is always
 * at the start of the locks around it. PREEMPT_RT needs no entries of its own, because it builds
 * spinlock, mutex, rwlock and rw_semaphore on the last two.
 */
static const struct lock_type_info locks[] = {
	{ TYPE_STRUCT,	"spinlock",		BIT_ULL(SPIN) },
	{ TYPE_STRUCT,	"raw_spinlock",		BIT_ULL(SPIN) },
	{ TYPE_STRUCT,	"qspinlock",		BIT_ULL(SPIN) },
	{ TYPE_ALIAS,	"arch_spinlock_t",	BIT_ULL(SPIN) },
	{ TYPE_STRUCT,	"rwlock",		BOTH_MODES(SPIN) },
	{ TYPE_ALIAS,	"rwlock_t",		BOTH_MODES(SPIN) },
	{ TYPE_STRUCT,	"qrwlock",		BOTH_MODES(SPIN) },
	{ TYPE_STRUCT,	"mutex",		BIT_ULL(MUTEX) | BIT_ULL(MUTEX | SPIN) },
	{ TYPE_STRUCT,	"rw_semaphore",		BOTH_MODES(0) },
	{ TYPE_STRUCT,	"semaphore",		BIT_ULL(0) },
	{ TYPE_STRUCT,	"percpu_rw_semaphore",	BOTH_MODES(PERCPU) },
	{ TYPE_STRUCT,	"rt_mutex",		BIT_ULL(RT) },
	{ TYPE_STRUCT,	"rt_mutex_base",	BIT_ULL(RT), .rt_core = true },
	{ TYPE_STRUCT,	"rwbase_rt",		BOTH_MODES(RT), .rt_core = true },
};

static const char *const wrappers[] = {
	/* Locks with something added. */
	"ld_semaphore", "lockref", "rcu_sync", "seqlock", "ww_mutex",
	/* Waiting and deferring. */
	"completion", "kthread_worker", "swait_queue_head", "wait_queue_head",
	/* Containers. */
	"ida", "idr", "klist", "list_lru", "lwq", "maple_tree", "ptr_ring", "rhashtable",
	"rhltable", "sk_buff_head", "skb_array", "xarray",
	/* Counters. */
	"fprop_global", "fprop_local_percpu", "percpu_counter", "ratelimit_state",
	/* Lists of callbacks. */
	"atomic_notifier_head", "blocking_notifier_head", "srcu_notifier_head",
};

/* NULL if @type is not a lock. */
static const struct lock_type_info *find_lock_type(const struct type *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(locks); i++)
		if (locks[i].kind == type->kind && !strcmp(locks[i].name, type->name))
			return &locks[i];
	return NULL;
}

/* Whether the name of "struct @name" says nothing about what a lock in it protects. */
static bool is_wrapper(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++)
		if (!strcmp(wrappers[i], name))
			return true;
	return false;
}

bool structure_is_generic(const char *name)
{
	return !*name || is_wrapper(name) || find_lock_type(&(struct type){ TYPE_STRUCT, name });
}

/* The name prefix of a lock in a variable that is in no named structure. */
#define NAMELESS	"?"

/* How many locks one layout takes from arrays, beyond their first elements. */
#define MAX_REPEATS	16384

/* Storing a lock costs as much as visiting this many members, so the quota bounds memory too. */
#define LOCK_COST	16

struct walk {
	struct type_reader *reader;
	struct layout *layout;
	u64 quota;
	u64 repeats;
};

/* A type with its aliases and arrays resolved: @count elements of @type. */
struct element {
	struct type_ref ref;
	struct type type;
	u64 count;
	const struct lock_type_info *lock;
};

/* The current position of a walk. */
struct cursor {
	u64 offset;
	unsigned int depth;
	bool in_lock;
	size_t lock;	/* if so, the innermost one's index in the layout */
	char name[TYPE_NAME_SIZE];
};

static bool charge(struct walk *walk, u64 cost)
{
	bool enough = cost <= walk->quota;

	walk->quota -= min_u64(cost, walk->quota);
	return enough;
}

static bool resolve(struct type_reader *reader, struct type_ref ref, struct element *element)
{
	struct type *type = &element->type;

	*element = (struct element){ .ref = ref, .count = 1 };
	for (int i = 0; i < MAX_TYPE_DEPTH && reader->describe(reader, element->ref, type); i++) {
		element->lock = element->lock ?: find_lock_type(type);
		if (type->kind != TYPE_ALIAS && type->kind != TYPE_ARRAY)
			return true;
		if (type->kind == TYPE_ARRAY &&
		    __builtin_mul_overflow(element->count, type->length, &element->count))
			return false;
		element->ref = type->target;
	}
	return false;
}

static bool add_lock(struct walk *walk, u64 offset, u64 types, const char *name)
{
	if (!charge(walk, LOCK_COST))
		return false;
	*append(walk->layout) = (struct lock_member){ offset, types, xstrdup(name) };
	return true;
}

/* The outer lock that the @lock at @at only implements, as rlock does a spinlock_t, or NULL. */
static struct lock_member *implemented_lock(struct walk *walk, const struct cursor *at,
					    const struct lock_type_info *lock)
{
	struct lock_member *outer;

	if (!lock || !at->in_lock)
		return NULL;
	outer = &walk->layout->items[at->lock];
	if (outer->offset != at->offset)
		return NULL;
	return lock->rt_core || (outer->types & lock->types) ? outer : NULL;
}

/* Truncates the name if it does not fit. */
static void extend_name(struct cursor *at, const char *part)
{
	size_t used = strlen(at->name), room = sizeof(at->name) - used;

	snprintf(at->name + used, room, "%s%.*s", used ? "." : "", (int)room, part);
}

static void name_member(struct cursor *at, const struct type_member *member,
			const struct element *element)
{
	const struct type *type = &element->type;

	if (!*member->name)
		return;
	if (at->in_lock || element->lock || type->kind != TYPE_STRUCT || !*type->name ||
	    is_wrapper(type->name)) {
		extend_name(at, member->name);
	} else {
		at->name[0] = '\0';
		extend_name(at, type->name);
	}
}

/* Copy the locks of an array's first element, which start at index @first, to the others. */
static bool repeat_locks(struct walk *walk, size_t first, const struct element *element)
{
	size_t end = walk->layout->count, each = end - first;

	for (u64 n = 1; each && n < element->count && walk->repeats + each <= MAX_REPEATS; n++) {
		walk->repeats += each;
		for (size_t i = first; i < end; i++) {
			struct lock_member lock = walk->layout->items[i];

			lock.offset += n * element->type.size;
			if (!add_lock(walk, lock.offset, lock.types, lock.name))
				return false;
		}
	}
	return true;
}

static bool enter_lock(struct walk *walk, struct cursor *at, const struct lock_type_info *lock)
{
	/* The module reports waits for the rt_mutex in an rwbase_rt as waits for the outer lock. */
	if (at->in_lock && lock->types == BIT_ULL(LOCKCTL_TYPE_RT) &&
	    walk->layout->items[at->lock].types & BIT_ULL(LOCKCTL_TYPE_RT | LOCKCTL_TYPE_WRITE))
		return true;
	at->in_lock = true;
	at->lock = walk->layout->count;
	return add_lock(walk, at->offset, lock->types, at->name);
}

static bool fits(const struct type_member *member, const struct element *element, u64 size)
{
	return member->offset <= size && element->count <= (size - member->offset) / element->type.size;
}

/* NOLINTBEGIN(misc-no-recursion): MAX_TYPE_DEPTH bounds it. */
static bool walk_members(struct walk *walk, const struct cursor *at, const struct element *element);

static bool walk_member(struct walk *walk, const struct cursor *parent, u64 parent_size,
			const struct type_member *member)
{
	size_t first = walk->layout->count;
	struct lock_member *outer;
	struct cursor at;
	struct element element;

	if (!resolve(walk->reader, member->type, &element))
		return false;
	if (element.type.kind == TYPE_OTHER || !element.type.size || !element.count)
		return true;
	if (!fits(member, &element, parent_size))
		return false;

	at = *parent;
	at.offset += member->offset;
	at.depth++;
	outer = implemented_lock(walk, &at, element.lock);
	if (outer) {
		outer->types = element.lock->types;
	} else {
		name_member(&at, member, &element);
		if (element.lock && !enter_lock(walk, &at, element.lock))
			return false;
	}
	return walk_members(walk, &at, &element) && repeat_locks(walk, first, &element);
}

static bool walk_members(struct walk *walk, const struct cursor *at, const struct element *element)
{
	struct type_member_list members = {};
	bool ok = at->depth < MAX_TYPE_DEPTH && charge(walk, 1) &&
		  walk->reader->list_members(walk->reader, element->ref, &members);

	ok = charge(walk, members.count) && ok;
	for (size_t i = 0; ok && i < members.count; i++)
		ok = walk_member(walk, at, element->type.size, &members.items[i]);
	free(members.items);
	return ok;
}

/* NOLINTEND(misc-no-recursion) */

static int compare_locks(const void *a, const void *b)
{
	const struct lock_member *left = a, *right = b;

	return compare_u64(left->offset, right->offset) ?: strcmp(left->name, right->name);
}

/* Several members of a union can lead to the same lock under the same name. */
static void sort_and_merge(struct layout *layout)
{
	struct lock_member *items = layout->items;
	size_t last = 0;

	if (!layout->count)
		return;
	qsort(items, layout->count, sizeof(*items), compare_locks);
	for (size_t i = 1; i < layout->count; i++) {
		if (compare_locks(&items[last], &items[i])) {
			items[++last] = items[i];
		} else {
			items[last].types |= items[i].types;
			free(items[i].name);
		}
	}
	layout->count = last + 1;
}

static bool walk_outermost(struct walk *walk, struct type_ref ref)
{
	struct cursor at = {};
	struct element element;

	if (!resolve(walk->reader, ref, &element) || element.type.kind != TYPE_STRUCT)
		return false;
	walk->layout->name = xstrdup(element.type.name);
	walk->layout->size = element.type.size;
	extend_name(&at, element.type.name);
	if (element.lock && element.type.size && !enter_lock(walk, &at, element.lock))
		return false;
	return walk_members(walk, &at, &element);
}

static bool walk_variable(struct walk *walk, struct type_ref ref)
{
	struct layout *layout = walk->layout;
	struct element element;
	size_t kept = 0;

	if (!resolve(walk->reader, ref, &element) ||
	    __builtin_mul_overflow(element.count, element.type.size, &layout->size) ||
	    !walk_member(walk, &(struct cursor){}, layout->size, &(struct type_member){ NAMELESS, 0, ref }))
		return false;
	for (size_t i = 0; i < layout->count; i++) {
		if (*layout->items[i].name == *NAMELESS)
			free(layout->items[i].name);
		else
			layout->items[kept++] = layout->items[i];
	}
	layout->count = kept;
	return true;
}

static struct layout *build(struct type_reader *reader, struct type_ref ref, u64 *quota,
			    bool (*start)(struct walk *walk, struct type_ref ref))
{
	struct walk walk = { reader, xzalloc(sizeof(*walk.layout)), *quota };
	bool ok = start(&walk, ref);

	*quota = walk.quota;
	if (!ok) {
		layout_free(walk.layout);
		return NULL;
	}
	sort_and_merge(walk.layout);
	return walk.layout;
}

struct layout *layout_build(struct type_reader *reader, struct type_ref ref, u64 *quota)
{
	return build(reader, ref, quota, walk_outermost);
}

struct layout *layout_build_variable(struct type_reader *reader, struct type_ref ref, u64 *quota)
{
	return build(reader, ref, quota, walk_variable);
}

bool layout_equal(const struct layout *a, const struct layout *b)
{
	if (a->size != b->size || a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (compare_locks(&a->items[i], &b->items[i]) ||
		    a->items[i].types != b->items[i].types)
			return false;
	return true;
}

void layout_free(struct layout *layout)
{
	if (!layout)
		return;
	for (size_t i = 0; i < layout->count; i++)
		free(layout->items[i].name);
	free(layout->items);
	free(layout->name);
	free(layout);
}
