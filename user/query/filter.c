// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "query/filter.h"
#include "util/names.h"
#include "util/parse.h"
#include "util/path.h"

#define USUAL_CGROUP_MOUNT	"/sys/fs/cgroup"

void filter_deinit(struct filter *filter)
{
	string_list_deinit(&filter->functions);
	string_list_deinit(&filter->locks);
	string_list_deinit(&filter->cgroups);
	free(filter->tids.items);
}

u32 filter_key(const struct filter *filter)
{
	return (filter->functions.count ? LOCKCTL_KEY_STACK : 0) |
	       (filter->locks.count ? LOCKCTL_KEY_LOCK : 0) |
	       (filter->cgroups.count ? LOCKCTL_KEY_CGROUP : 0) |
	       (filter->tids.count ? LOCKCTL_KEY_TASK : 0);
}

/* A recording has underscores in module names, offsets in hex, and no kmalloc partitions. */
static char *canonical_name(const char *typed)
{
	char *name __autofree = drop_kmalloc_partition(xstrdup(typed));
	char *plus = strchr(name, '+');
	u64 offset;

	for (char *at = name; strchr(at, ':'); at++)
		if (*at == '-')
			*at = '_';
	if (!plus || !parse_offset(plus + 1, &offset))
		return xstrdup(name);
	*plus = '\0';
	return offset || *name == '&' ? xasprintf("%s+0x%llx", name, offset) : xstrdup(name);
}

/* A variable also matches its name in the source: "lock+0x8" matches "lock.llvm.123+0x8". */
static bool is_spelling_of(const char *known, const char *name)
{
	size_t symbol, source;

	if (!known)
		return false;
	symbol = *known == '&' ? 0 : strcspn(known, "#/+");
	source = source_name_length(known, symbol);
	return !strcmp(known, name) ||
	       (!strncmp(known, name, source) && !strcmp(known + symbol, name + source));
}

static bool has_name(const struct lock_names *names, const char *name)
{
	for (size_t i = 0; i < names->aliases.count; i++)
		if (is_spelling_of(names->aliases.items[i], name))
			return true;
	return is_spelling_of(names->label, name) || is_spelling_of(names->class, name);
}

static bool is_at(const struct lock *lock, const char *name)
{
	char *base __autofree = check_alloc(strndup(name, strcspn(name, "+")));
	const char *plus = strchr(name, '+');
	u64 address, offset = 0;

	return parse_u64(base, 16, &address) && (!plus || parse_offset(plus + 1, &offset)) &&
	       address + offset == lock->identity.address;
}

/* The offset in @known, if that is an offset from the variable @name; otherwise 0. */
static u64 offset_in(const char *known, const char *name)
{
	const char *plus = known && *known != '&' ? strchr(known, '+') : NULL;
	char *variable __autofree = plus ? check_alloc(strndup(known, plus - known)) : NULL;
	u64 offset;

	return is_spelling_of(variable, name) && parse_offset(plus + 1, &offset) ? offset : 0;
}

static u64 offset_of(const struct lock_names *names, const char *name)
{
	u64 offset = offset_in(names->label, name) ?: offset_in(names->class, name);

	for (size_t i = 0; !offset && i < names->aliases.count; i++)
		offset = offset_in(names->aliases.items[i], name);
	return offset;
}

/* The spinlock inside a mutex, rwsem or rwlock shows by the waits for that, which is of another type. */
static bool is_inner_lock(const struct set *locks, const struct lock *lock, const char *name, u64 offset)
{
	if (offset >= MAX_LOCK_SIZE || !ends_like_a_lock(name, strcspn(name, "#/")))
		return false;
	for (size_t i = 0; i < locks->count; i++) {
		const struct lock_identity *outer = &((const struct lock *)locks->items[i])->identity;

		if (outer->address == lock->identity.address - offset && outer->family != lock->identity.family &&
		    outer->family != LOCKCTL_TYPE_SPIN)
			return true;
	}
	return false;
}

bool lock_is_in_variable(const struct lock *lock, const char *name, u64 *offset)
{
	*offset = lock->identity.cache[0] ? 0 : offset_of(&lock->names, name);
	return *offset || (!lock->identity.cache[0] && has_name(&lock->names, name));
}

/* "variable+0" is only the lock at its start, though the class of the others may have that name too. */
static bool is_named(const struct set *locks, const struct lock *lock, const char *name, bool has_offset)
{
	u64 offset;

	if (lock_is_in_variable(lock, name, &offset) && offset)
		return !has_offset && (has_name(&lock->names, name) || !is_inner_lock(locks, lock, name, offset));
	return has_name(&lock->names, name) || is_at(lock, name);
}

static bool choose_named(struct row_filter *row_filter, const struct set *locks, const char *typed)
{
	char *name __autofree = canonical_name(typed);
	char *possible __autofree = xasprintf(POSSIBLE_ALIAS "%s", name);
	bool found = false;

	for (size_t i = 0; i < locks->count; i++) {
		const struct lock *lock = locks->items[i];

		if (is_named(locks, lock, name, strchr(typed, '+')))
			row_filter->chosen_locks[i] = found = true;
		else if (string_list_has(&lock->names.aliases, possible))
			row_filter->possible_locks[i] = true;
	}
	return found;
}

bool recording_may_have_lock(const struct recording *recording, const char *name)
{
	struct row_filter row_filter __cleanup(row_filter_deinit) = {};
	struct string_list unmatched = {};

	row_filter_init(&row_filter, &(struct filter){}, recording, &unmatched);
	return choose_named(&row_filter, &recording->locks, name) ||
	       memchr(row_filter.possible_locks, true, recording->locks.count);
}

static bool has_cgroup_below(const struct set *cgroups, const char *path)
{
	for (size_t i = 0; i < cgroups->count; i++) {
		const struct named_addr *cgroup = cgroups->items[i];

		if (cgroup->label && path_contains(path, cgroup->label))
			return true;
	}
	return false;
}

void row_filter_init(struct row_filter *row_filter, const struct filter *filter,
		     const struct recording *recording,
		     struct string_list *unmatched)
{
	*row_filter = (struct row_filter){
		filter, xzalloc(recording->locks.count * sizeof(bool)),
		xzalloc(recording->locks.count * sizeof(bool)),
	};
	for (size_t i = 0; i < filter->locks.count; i++)
		if (!choose_named(row_filter, &recording->locks, filter->locks.items[i]))
			*append(unmatched) = xstrdup(filter->locks.items[i]);
	for (size_t i = 0; i < filter->cgroups.count; i++) {
		char *typed __autofree = path_normalize(filter->cgroups.items[i]);
		char *path = path_normalize(path_below(USUAL_CGROUP_MOUNT, typed) ?: typed);

		*append(&row_filter->cgroups) = path;
		if (!has_cgroup_below(&recording->cgroups, path))
			*append(unmatched) = xstrdup(filter->cgroups.items[i]);
	}
}

void row_filter_deinit(struct row_filter *row_filter)
{
	free(row_filter->chosen_locks);
	free(row_filter->possible_locks);
	string_list_deinit(&row_filter->cgroups);
}

static enum match match_if(bool condition)
{
	return condition ? MATCH_ALL : MATCH_NONE;
}

static bool frame_matches(const struct named_addr *frame, const char *function)
{
	/* The offset is not part of the name. */
	return frame->label &&
	       memmem(frame->label, label_function_length(frame->label), function, strlen(function));
}

static enum match match_stack(const struct row_filter *row_filter, const struct row *row)
{
	const struct string_list *functions = &row_filter->filter->functions;
	const struct stack *stack = row->key.stack;

	if (!functions->count || !stack)
		return functions->count ? MATCH_UNKNOWN : MATCH_ALL;
	for (size_t i = 0; i < stack->depth; i++)
		for (size_t j = 0; j < functions->count; j++)
			if (frame_matches(stack->frames[i], functions->items[j]))
				return MATCH_ALL;
	return MATCH_NONE;
}

static enum match match_lock(const struct row_filter *row_filter, const struct row *row)
{
	const struct lock *lock = row->key.lock;

	if (!row_filter->filter->locks.count || (lock && row_filter->chosen_locks[lock->index]))
		return MATCH_ALL;
	return !lock || lock->identity.no_class ||
	       row_filter->possible_locks[lock->index] ? MATCH_UNKNOWN : MATCH_NONE;
}

static enum match match_type(const struct row_filter *row_filter, const struct row *row)
{
	if (!row_filter->filter->types)
		return MATCH_ALL;
	return row->key.catch_all ? MATCH_UNKNOWN :
				    match_if(row_filter->filter->types & BIT_ULL(row->key.type));
}

static enum match match_task(const struct row_filter *row_filter, const struct row *row)
{
	if (!row_filter->filter->tids.count)
		return MATCH_ALL;
	if (row->key.context != LOCKCTL_CONTEXT_TASK)
		return MATCH_NONE;
	if (row->key.catch_all)
		return MATCH_UNKNOWN;
	return match_if(u32_list_has(&row_filter->filter->tids, row->key.task.tid));
}

static enum match match_cgroup(const struct row_filter *row_filter, const struct row *row)
{
	const char *path = row->key.cgroup ? row->key.cgroup->label : NULL;

	if (!row_filter->cgroups.count)
		return MATCH_ALL;
	if (row->key.context != LOCKCTL_CONTEXT_TASK)
		return MATCH_NONE;
	for (size_t i = 0; i < row_filter->cgroups.count; i++)
		if (path_contains(row_filter->cgroups.items[i], path ?: "/"))
			return MATCH_ALL;
	return path ? MATCH_NONE : MATCH_UNKNOWN;
}

static enum match match_length(const struct row_filter *row_filter, const struct row *row)
{
	if (row->sums.min_ns >= row_filter->filter->min_wait_ns)
		return MATCH_ALL;
	if (row->sums.max_ns < row_filter->filter->min_wait_ns)
		return MATCH_NONE;
	return row->key.catch_all ? MATCH_UNKNOWN : MATCH_SOME;
}

enum match row_filter_match(const struct row_filter *row_filter, const struct row *row)
{
	static enum match (*const matchers[])(const struct row_filter *row_filter,
					      const struct row *row) = {
		match_type, match_lock, match_task, match_cgroup, match_length, match_stack,
	};
	enum match worst = MATCH_ALL;

	for (size_t i = 0; i < ARRAY_SIZE(matchers) && worst != MATCH_NONE; i++)
		worst = max_u64(worst, matchers[i](row_filter, row));
	return worst;
}
