// SPDX-License-Identifier: GPL-2.0-only
/* The table of the forms of lock names, and the code that walks it to select, name and list locks. */
#include <fnmatch.h>
#include <string.h>

#include "lock/callers.h"
#include "lock/globals.h"
#include "lock/infer.h"
#include "lock/member.h"
#include "lock/names.h"
#include "lock/variable.h"
#include "util/locktype.h"

/* A cache of names is emptied when it is full. Only a steady supply of new locks fills one. */
#define MAX_CACHED_NAMES	4096

/* Bytes, with the padding after it. */
#define MAX_PLAIN_LOCK		64

static const char *identify_mmap_lock(struct naming *naming)
{
	const struct lock *lock = naming->lock;

	if (!naming->cache || lock->unlike_mmap_lock ||
	    !catalog_allows_mmap_lock(naming->catalog, naming->cache, lock->identity.offset,
				      locktype_all_of_family(lock->identity.family)))
		return NULL;
	return MMAP_LOCK_MEMBER;
}

static int select_rq_locks(const struct selection *selection, struct error *err)
{
	u32 offset = catalog_rq_lock(selection->catalog);
	char *name __autofree = xasprintf("vmlinux:" RUNQUEUES "+%u", offset);

	if (offset == NO_OFFSET)
		return fail(err, "on this kernel 'rq_lock' needs type information; " NO_TYPES_MESSAGE);
	return variable_resolve(selection->catalog->symbols, name, &selection->set->addresses, err);
}

static const char *identify_rq_lock(struct naming *naming)
{
	const struct symbol *symbol = naming->place.symbol;

	if (!symbol || symbol->module || strcmp(symbol->name, RUNQUEUES) != 0 ||
	    naming->place.offset != catalog_rq_lock(naming->catalog))
		return NULL;
	return RQ_LOCK_MEMBER;
}

static int select_zone_locks(const struct selection *selection, struct error *err)
{
	const struct u64_list *locks = &selection->catalog->lock_offsets->zone_locks;

	for (size_t i = 0; i < locks->count; i++)
		*append(&selection->set->addresses) = locks->items[i];
	return locks->count ? 0 : fail(err, "the module reports no address for 'zone_lock'; rebuild it");
}

static const char *identify_zone_lock(struct naming *naming)
{
	const struct u64_list *locks = &naming->catalog->lock_offsets->zone_locks;

	return u64_list_has(locks, naming->lock->identity.address) ? ZONE_LOCK_MEMBER : NULL;
}

/* With lock debugging the cache is a real one, which can be merged. */
static bool has_only_ptls(struct catalog *catalog)
{
	const struct slab_cache *cache = caches_find(catalog_caches(catalog), LOCKCTL_PTL_CACHE);

	return !cache || !cache_is_merged(&catalog->caches, cache);
}

static int select_ptls(const struct selection *selection, struct error *err)
{
	if (!has_only_ptls(selection->catalog))
		return fail(err, "'%s' cannot be distinguished from other locks, since its slab cache is merged; boot with slab_nomerge",
			    selection->name);
	*append(&selection->set->classes) = (struct slab_matcher){
		LOCKCTL_PTL_CACHE, .types = BIT_ULL(LOCKCTL_TYPE_SPIN) | BIT_ULL(LOCKCTL_TYPE_RT),
	};
	return 0;
}

static const char *identify_ptl(struct naming *naming)
{
	return !strcmp(naming->lock->identity.cache, LOCKCTL_PTL_CACHE) && has_only_ptls(naming->catalog) ? PTL_MEMBER : NULL;
}

/*
 * Of the forms that have matches(), locate() or identify(), the first that succeeds is used.
 * Those before struct.member are there because it would load the type information.
 */
static const struct name_form forms[] = {
	{
		/* sock.sk_lock and its like */
		.matches	= type_form_matches,
		.select		= type_form_select,
		.identify	= type_form_identify,
		.list		= type_form_list,
	}, {
		.short_name	= "mmap_lock",
		.member		= MMAP_LOCK_MEMBER,
		.select		= member_form_select,
		.identify	= identify_mmap_lock,
	}, {
		.short_name	= "siglock",
		.member		= SIGLOCK_MEMBER,
		.select		= member_form_select,
	}, {
		.short_name	= "rq_lock",
		.member		= RQ_LOCK_MEMBER,
		.select		= select_rq_locks,
		.identify	= identify_rq_lock,
	}, {
		/* Before Linux 6.6, it is a member of struct page. */
		.short_name	= PTL_MEMBER,
		.member		= "page.ptl",
		.select		= select_ptls,
		.identify	= identify_ptl,
	}, {
		/* lock@FUNCTION */
		.matches	= caller_form_matches,
		.select		= caller_form_select,
	}, {
		/* VARIABLE.wait_lock */
		.matches	= inner_form_matches,
		.select		= inner_form_select,
	}, {
		/* struct.member */
		.matches	= member_form_matches,
		.select		= member_form_select,
		.identify	= member_form_identify,
		.list		= member_form_list,
	}, {
		.short_name	= "zone_lock",
		.member		= ZONE_LOCK_MEMBER,
		.select		= select_zone_locks,
		.identify	= identify_zone_lock,
	}, {
		/* &CACHE[|CACHE...][+OFFSET] */
		.matches	= cache_form_matches,
		.select		= cache_form_select,
		.locate		= cache_form_locate,
		.list		= cache_form_list,
	}, {
		/* [MODULE:]SYMBOL[/CPU][+OFFSET], or a hex address */
		.matches	= variable_form_matches,
		.select		= variable_form_select,
		.locate		= variable_form_locate,
		.list		= variable_form_list,
	},
};

/* The well-known lock whose short name or struct.member is @name, or NULL. */
static const struct name_form *find_well_known(const char *name)
{
	for (const struct name_form *form = forms; form < forms + ARRAY_SIZE(forms); form++)
		if (form->short_name && (!strcmp(name, form->short_name) || !strcmp(name, form->member)))
			return form;
	return NULL;
}

int select_locks(struct catalog *catalog, const char *name, struct lock_set *set, struct error *err)
{
	const struct name_form *form = find_well_known(name);

	if (form)
		return form->select(&(struct selection){ catalog, form->short_name, form->member, set }, err);
	for (form = forms; !form->matches || !form->matches(catalog, name);)
		form++;
	return form->select(&(struct selection){ catalog, name, name, set }, err);
}

/* In a slab object the members are only candidates. In a variable they are certain. */
static void add_member_aliases(struct naming *naming)
{
	const char *prefix = naming->lock->identity.cache[0] ? POSSIBLE_ALIAS : "";
	struct string_list *aliases = &naming->lock->names.aliases;

	for (size_t i = 0; i < naming->members.count; i++) {
		const struct name_form *well_known = find_well_known(naming->members.items[i]);
		char *alias __autofree = xasprintf("%s%s", prefix, naming->members.items[i]);

		if (string_list_has(aliases, alias))
			continue;
		*append(aliases) = xstrdup(alias);
		if (well_known)
			*append(aliases) = xasprintf("%s%s", prefix, well_known->short_name);
	}
	string_list_deinit(&naming->members);
}

/* The former names remain as aliases. */
static void rename_to(struct lock_names *names, const char *member)
{
	const struct name_form *well_known = find_well_known(member);

	if (names->label)
		*append(&names->aliases) = names->label;
	if (names->class)
		*append(&names->aliases) = names->class;
	if (well_known)
		*append(&names->aliases) = xstrdup(well_known->member);
	names->label = xstrdup(well_known ? well_known->short_name : member);
	names->class = xstrdup(names->label);
}

/* A small variable with a lock at its start is that lock. */
static bool callers_may_know_more(const struct variable_place *place)
{
	if (!place->symbol)
		return true;
	return !place->later && (place->offset || place->symbol->size > MAX_PLAIN_LOCK) && catalog_may_describe(place->symbol);
}

/* The locks of a table are one class. */
static void name_class_by_variable(struct catalog *catalog, struct lock_names *names, struct variable_place place)
{
	place.offset = 0;
	place.cpu = ALL_CPUS;
	if (names->class)
		*append(&names->aliases) = names->class;
	names->class = variable_format(catalog->symbols, &place, false);
}

static bool is_named_like_a_table(const struct symbol *symbol)
{
	return symbol && !fnmatch("*@(table|hash|_locks)?(.*)", symbol->name, FNM_EXTMATCH);
}

static void name_lock(struct naming *naming)
{
	struct lock_names *names = &naming->lock->names;
	const char *member = NULL;

	for (const struct name_form *form = forms; form < forms + ARRAY_SIZE(forms); form++)
		if (form->locate && form->locate(naming))
			break;
	for (const struct name_form *form = forms; form < forms + ARRAY_SIZE(forms); form++)
		if (form->identify && !member)
			member = form->identify(naming);
	add_member_aliases(naming);
	naming->lock->named_by_callers = !member && callers_may_know_more(&naming->place);
	if (member)
		rename_to(names, member);
	else if (is_named_like_a_table(naming->place.symbol))
		name_class_by_variable(naming->catalog, names, naming->place);
	else if (names->label && !names->class)
		names->class = xstrdup(names->label);
}

static int compare_cached(const void *left, const void *right)
{
	const struct cached_names *a = left, *b = right;
	const struct lock_identity *x = &a->identity, *y = &b->identity;

	return compare_u64(x->address, y->address) ?: compare_u64(x->offset, y->offset) ?:
	       compare_u64(x->family, y->family) ?: compare_u64(x->generation, y->generation) ?:
	       compare_u64(a->unlike_mmap_lock, b->unlike_mmap_lock) ?: strcmp(x->cache, y->cache);
}

static void copy_names(struct lock_names *to, const struct lock_names *from)
{
	to->label = xstrdup(from->label);
	to->class = xstrdup(from->class);
	to->cpu = from->cpu;
	for (size_t i = 0; i < from->aliases.count; i++)
		*append(&to->aliases) = xstrdup(from->aliases.items[i]);
}

/* Naming searches the symbols, caches and types, and a long run sees the same locks again and again. */
static void name_lock_cached(struct naming *naming)
{
	struct catalog *catalog = naming->catalog;
	struct lock *lock = naming->lock;
	struct cached_names key = { lock->identity, lock->unlike_mmap_lock }, *cached;
	bool in_slab = lock->identity.cache[0];
	struct set *set = in_slab ? &catalog->object_names : &catalog->variable_names;

	if (set->count == MAX_CACHED_NAMES ||
	    (in_slab && catalog_caches(catalog)->fingerprint != catalog->names_fingerprint))
		cached_names_clear(set);
	if (in_slab) {
		catalog->names_fingerprint = catalog->caches.fingerprint;
		key.identity.address = 0;
	}
	cached = set_find(set, &key, compare_cached);
	if (cached) {
		copy_names(&lock->names, &cached->names);
		lock->named_by_callers = cached->named_by_callers;
		return;
	}
	name_lock(naming);
	if (!lock->names.label)
		return;
	cached = set_add(set, &key, sizeof(key), compare_cached);
	copy_names(&cached->names, &lock->names);
	cached->named_by_callers = lock->named_by_callers;
}

void describe_variable(struct catalog *catalog, struct lock *lock, const struct variable_place *place)
{
	name_lock_cached(&(struct naming){ catalog, lock, .place = *place });
}

/* The cache and offset are a class of their own, unless other types share that cache. */
static bool is_named_by_cache(struct catalog *catalog, const struct lock_identity *identity)
{
	const struct slab_cache *cache = caches_find(catalog_caches(catalog), identity->cache);

	return identity->cache[0] && !cache_is_kmalloc(identity->cache) && !(cache && cache_is_merged(&catalog->caches, cache));
}

static void name_by_function(struct lock_names *names, const struct string_list *functions)
{
	char *name __autofree = xasprintf(CALLER_PREFIX "%s", functions->items[0]);

	rename_to(names, name);
	for (size_t i = 1; i < functions->count; i++)
		*append(&names->aliases) = xasprintf(CALLER_PREFIX "%s", functions->items[i]);
}

static void name_inner_lock(struct catalog *catalog, struct lock_names *names, const struct inference *inference)
{
	char *outer __autofree = variable_format(catalog->symbols, &(struct variable_place){
		inference->variable.symbol, .cpu = ALL_CPUS,
	}, false);
	char *name __autofree = xasprintf("%s.%s", outer, inference->part);

	rename_to(names, name);
}

static void name_by_callers(struct catalog *catalog, struct lock *lock, const struct inference *inference)
{
	struct lock_names *names = &lock->names;

	for (size_t i = 0; !inference->member && i < inference->candidates.count; i++)
		*append(&names->aliases) = xasprintf(POSSIBLE_ALIAS "%s", inference->candidates.items[i]);
	if (inference->member) {
		rename_to(names, inference->member);
	} else if (inference->part && names->cpu == NO_CPU) {
		name_inner_lock(catalog, names, inference);
	} else if (inference->is_in_array || (inference->is_whole && inference->variable.offset)) {
		name_class_by_variable(catalog, names, inference->variable);
		if (!inference->is_in_array && names->cpu == NO_CPU) {
			*append(&names->aliases) = names->label;
			names->label = xstrdup(names->class);
		}
	} else if (inference->functions.count && !inference->variable.symbol && !is_named_by_cache(catalog, &lock->identity)) {
		name_by_function(names, &inference->functions);
	}
}

void describe_locks(struct catalog *catalog, struct recording *recording)
{
	struct inference *inferences;

	catalog_invalidate_caches(catalog);
	for (size_t i = 0; i < recording->locks.count; i++) {
		struct lock *lock = recording->locks.items[i];

		if (lock->names.label && !lock->named_by_callers)
			continue;
		lock_names_reset(&lock->names);
		if (lock->identity.address || lock->identity.cache[0])
			name_lock_cached(&(struct naming){ catalog, lock });
	}
	inferences = infer_locks(catalog, recording);
	for (size_t i = 0; i < recording->locks.count; i++)
		name_by_callers(catalog, recording->locks.items[i], &inferences[i]);
	inferences_free(inferences, recording->locks.count);
}

void list_lock_names(struct catalog *catalog, const char *prefix, struct string_list *names)
{
	const struct name_list list = { catalog, prefix, names };

	for (const struct name_form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		if (form->short_name)
			name_list_add(&list, form->short_name);
		if (form->list)
			form->list(&list);
	}
}
