// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "lock/class.h"
#include "util/locktype.h"
#include "util/parse.h"

#define ALL_TYPES	(~0ULL)

void lock_set_deinit(struct lock_set *set)
{
	for (size_t i = 0; i < set->classes.count; i++) {
		free(set->classes.items[i].callers.items);
		free(set->classes.items[i].addresses.items);
		free(set->classes.items[i].through.items);
	}
	free(set->classes.items);
	free(set->addresses.items);
}

static int compare_range_lists(const struct range_list *a, const struct range_list *b)
{
	return compare_u64(a->count, b->count) ?: (a->count ? memcmp(a->items, b->items, a->count * sizeof(*a->items)) : 0);
}

int compare_callers(const void *left, const void *right)
{
	const struct slab_matcher *a = left, *b = right;

	return compare_range_lists(&a->callers, &b->callers) ?: compare_range_lists(&a->through, &b->through);
}

/* The module knows a merged cache by just one of its names, and sysfs does not say which. */
void lock_set_add_cache(struct catalog *catalog, const struct slab_cache *cache, struct slab_matcher class,
			struct lock_set *set)
{
	const struct slab_cache *merged = NULL;

	while ((merged = caches_next_merged(&catalog->caches, cache, merged))) {
		snprintf(class.cache, sizeof(class.cache), "%s", merged->name);
		*append(&set->classes) = class;
	}
}

static u32 shared_size_of(struct catalog *catalog, const struct slab_matcher *class)
{
	struct slab_cache *cache = cache_is_kmalloc(class->cache) ?
				   caches_find(&catalog->caches, class->cache) : NULL;

	return cache ? cache_object_size(&catalog->caches, cache) : class->shared_size;
}

static bool share_caller(const struct range_list *a, const struct range_list *b)
{
	for (size_t i = 0; i < a->count; i++)
		if (ranges_contain(b, a->items[i].start))
			return true;
	return false;
}

static bool classes_overlap(struct catalog *catalog, const struct slab_matcher *a,
			    const struct slab_matcher *b)
{
	if (!(a->types & b->types) ||
	    (a->offset != b->offset && a->offset != NO_OFFSET && b->offset != NO_OFFSET))
		return false;
	/* The start of a variable is also among the set's addresses, which are compared instead. */
	if (a->addresses.count || b->addresses.count)
		return false;
	if (a->callers.count && b->callers.count)
		return share_caller(&a->callers, &b->callers) || share_caller(&b->callers, &a->callers);
	if (a->anywhere || b->anywhere)
		return a->anywhere == b->anywhere;
	if (a->cache[0] && b->cache[0])
		return !strcmp(a->cache, b->cache);
	return shared_size_of(catalog, a) == shared_size_of(catalog, b);
}

bool lock_sets_overlap(struct catalog *catalog, const struct lock_set *a, const struct lock_set *b)
{
	for (size_t i = 0; i < a->addresses.count; i++)
		if (u64_list_has(&b->addresses, a->addresses.items[i]))
			return true;
	for (size_t i = 0; i < a->classes.count; i++)
		for (size_t j = 0; j < b->classes.count; j++)
			if (classes_overlap(catalog, &a->classes.items[i], &b->classes.items[j]))
				return true;
	return false;
}

int check_slabs(struct catalog *catalog, const char *name, struct error *err)
{
	if (!catalog->lock_offsets->slab_classes)
		return fail(err, "cannot find '%s': the module does not support this kernel's slab allocator",
			    name);
	if (!catalog_caches(catalog)->count)
		return fail(err, "cannot find '%s': %s lists no caches; mount sysfs, and build the kernel without CONFIG_SLUB_TINY",
			    name, catalog->slab_directory);
	return 0;
}

bool cache_form_matches(struct catalog *catalog, const char *name)
{
	return *name == '&';
}

int cache_form_select(const struct selection *selection, struct error *err)
{
	char *name __autofree = drop_kmalloc_partition(xstrdup(selection->name));
	char *given __autofree = check_alloc(strndup(name, strcspn(name, "+")));
	char *first __autofree = check_alloc(strndup(name + 1, strcspn(name + 1, "|+")));
	struct catalog *catalog = selection->catalog;
	const char *plus = strchr(name, '+');
	char *whole __autofree = NULL;
	u64 offset = NO_OFFSET;
	struct slab_cache *cache;

	if (plus && !parse_offset(plus + 1, &offset))
		return fail_usage(err, BAD_OFFSET_FORMAT, name);
	if (check_slabs(catalog, name, err))
		return -1;
	cache = caches_find(&catalog->caches, first);
	if (!cache)
		return fail(err, "no slab cache named '%s'; %s lists them", first,
			    catalog->slab_directory);
	whole = cache_is_kmalloc(first) ? xasprintf("&%s", first) : catalog_cache_name(catalog, cache);
	if (strcmp(given, whole) != 0)
		return fail(err, "the full name of the slab cache '%s' is '%s'; use that name, or boot with slab_nomerge",
			    first, whole);
	if (plus && offset >= cache_object_size(&catalog->caches, cache))
		return fail(err, "'%s' lies beyond the cache's objects, which have %u bytes", name,
			    cache->object_size);
	lock_set_add_cache(catalog, cache, (struct slab_matcher){ .offset = offset, .types = ALL_TYPES },
			   selection->set);
	return 0;
}

bool cache_form_locate(struct naming *naming)
{
	const struct lock_identity *identity = &naming->lock->identity;
	struct lock_names *names = &naming->lock->names;
	char *cache;

	if (!identity->cache[0])
		return false;
	if (cache_is_kmalloc(identity->cache)) {
		cache = drop_kmalloc_partition(xasprintf("&%s", identity->cache));
	} else {
		naming->cache = caches_find(catalog_caches(naming->catalog), identity->cache);
		cache = naming->cache ? catalog_cache_name(naming->catalog, naming->cache) :
					xasprintf("&%s", identity->cache);
	}
	*append(&names->aliases) = cache;
	names->label = xasprintf("%s+0x%x", cache, identity->offset);
	return true;
}

void cache_form_list(const struct name_list *list)
{
	const struct slab_caches *caches = catalog_caches(list->catalog);

	for (size_t i = 0; i < caches->count; i++) {
		const struct slab_cache *cache = &caches->items[i];
		char *name __autofree = cache_is_kmalloc(cache->name) ? xasprintf("&%s", cache->name) :
					catalog_cache_name(list->catalog, cache);

		name_list_add(list, drop_kmalloc_partition(name));
	}
}

bool type_form_matches(struct catalog *catalog, const char *name)
{
	return locktype_of_class(name);
}

int type_form_select(const struct selection *selection, struct error *err)
{
	*append(&selection->set->classes) = (struct slab_matcher){
		.offset = NO_OFFSET, .types = locktype_of_class(selection->name), .anywhere = true,
	};
	return 0;
}

const char *type_form_identify(struct naming *naming)
{
	return locktype_only_class(naming->lock->identity.family);
}

void type_form_list(const struct name_list *list)
{
	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		if (locktype_only_class(type))
			name_list_add(list, locktype_only_class(type));
}
