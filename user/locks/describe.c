// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/locktype.h"
#include "base/parse.h"
#include "locks/describe.h"
#include "symbols/lockname.h"

/* What the stacks of a lock in a shared cache say that it is. */
struct testimony {
	const char *member;
	bool in_doubt;
};

static bool is_called_from(const struct stack *stack, const struct shared_object *object)
{
	size_t frames = min_u64(stack->depth, object->through_helpers ? LOCKCTL_CALLER_FRAMES : 1);

	for (size_t i = 0; i < frames; i++)
		if (stack->frames[i]->label && has_any_prefix(stack->frames[i]->label, object->callers))
			return true;
	return false;
}

static const char *member_by_callers(struct catalog *catalog, const struct lock_identity *lock,
				     const struct stack *stack)
{
	const char *found = NULL;

	for (const struct shared_object *object = shared_objects; object->structure; object++) {
		const struct layout *layout;
		const char *member;

		if (!is_called_from(stack, object))
			continue;
		layout = types_layout(catalog_types(catalog), object->structure);
		if (!layout || shared_size_for(layout->size) != lock->object_size)
			continue;
		member = layout_member_at(layout, lock->offset, locktype_all_of_family(lock->family));
		if (member && found)
			return NULL;
		found = found ?: member;
	}
	return found;
}

/* The object may have been freed and become another, so every stack has to agree. */
static void hear(struct catalog *catalog, struct testimony *testimonies, const struct sighting *seen)
{
	struct testimony *testimony = &testimonies[seen->lock->index];
	const char *member = NULL;

	if (seen->stack && !catalog->callers_unknown)
		member = member_by_callers(catalog, &seen->lock->identity, seen->stack);
	if (!member || (testimony->member && strcmp(testimony->member, member) != 0))
		testimony->in_doubt = true;
	testimony->member = member;
}

static void rename_to(struct lock_names *names, const char *member)
{
	const char *nickname = lore_nickname(member);

	if (names->label)
		*append(&names->aliases) = names->label;
	if (names->class)
		*append(&names->aliases) = names->class;
	if (nickname != member)
		*append(&names->aliases) = xstrdup(member);
	names->label = xstrdup(nickname);
	names->class = xstrdup(nickname);
}

static const char *member_by_cache(struct catalog *catalog, const struct cache *cache,
				   const struct lock *lock)
{
	u64 offset = lock->identity.offset, types = locktype_all_of_family(lock->identity.family);

	if (!lock->unlike_mmap_lock && catalog_allows_mmap_lock(catalog, cache, offset, types))
		return MMAP_LOCK_MEMBER;
	return catalog_member_at(catalog, cache, offset, types);
}

static void describe_object(struct catalog *catalog, struct lock *lock, const char *by_callers)
{
	const struct lock_identity *id = &lock->identity;
	const struct cache *cache = cache_is_shared(id->cache) ? NULL :
				    caches_find(catalog_caches(catalog), id->cache);
	char *pool = cache ? catalog_pool_name(catalog, cache) : xasprintf("&%s", id->cache);
	const char *member = cache ? member_by_cache(catalog, cache, lock) : by_callers;

	*append(&lock->names.aliases) = pool;
	lock->names.label = xasprintf("%s+0x%x", pool, id->offset);
	if (member)
		rename_to(&lock->names, member);
	else
		lock->names.class = xstrdup(lock->names.label);
}

static bool is_rq_lock(struct catalog *catalog, const struct variable_place *place)
{
	return !place->symbol->module && !strcmp(place->symbol->name, RUNQUEUES) &&
	       place->offset == catalog_rq_lock(catalog);
}

static void describe_variable(struct catalog *catalog, struct lock *lock)
{
	const struct symtab *symtab = &catalog->symbols->table;
	struct lock_names *names = &lock->names;
	struct variable_place place;

	if (!lockname_locate(catalog->symbols, lock->identity.address, &place))
		return;
	names->cpu = place.cpu;
	names->label = lockname_spell(symtab, &place, false);
	*append(&names->aliases) = lockname_spell(symtab, &place, true);
	place.cpu = ALL_CPUS;
	names->class = lockname_spell(symtab, &place, false);
	if (names->cpu != NO_CPU)
		*append(&names->aliases) = lockname_spell(symtab, &place, true);
	if (is_rq_lock(catalog, &place))
		rename_to(names, RQ_LOCK_MEMBER);
}

static void describe(struct catalog *catalog, struct lock *lock, const struct testimony *testimony)
{
	/* Only in a shared cache can new evidence change a name. */
	if (lock->names.label && !cache_is_shared(lock->identity.cache))
		return;
	lock_names_reset(&lock->names);
	if (lock->identity.cache[0])
		describe_object(catalog, lock, testimony->in_doubt ? NULL : testimony->member);
	else
		describe_variable(catalog, lock);
	if (u64_list_has(&catalog->landmarks->zone_locks, lock->identity.address))
		rename_to(&lock->names, ZONE_LOCK_MEMBER);
}

void describe_locks(struct catalog *catalog, struct recording *recording)
{
	struct testimony *testimonies __autofree =
		xzalloc(recording->locks.count * sizeof(struct testimony));

	catalog_forget_caches(catalog);
	for (size_t i = 0; i < recording->sightings.count; i++)
		hear(catalog, testimonies, recording->sightings.items[i]);
	for (size_t i = 0; i < recording->locks.count; i++)
		describe(catalog, recording->locks.items[i], &testimonies[i]);
}
