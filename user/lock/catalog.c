// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "ksym/symbols.h"
#include "lock/catalog.h"
#include "lockctl.h"
#include "util/locktype.h"

#define BTF_DIRECTORY	"/sys/kernel/btf"
#define MM_CACHE	"mm_struct"

/* A cache rounds its objects up to a word, and merged caches up to a cache line. */
#define MAX_PADDING		7
#define MAX_MERGED_PADDING	63

void cached_names_clear(struct set *set)
{
	for (size_t i = 0; i < set->count; i++)
		lock_names_reset(&((struct cached_names *)set->items[i])->names);
	set_clear(set);
}

void catalog_deinit(struct catalog *catalog)
{
	cached_names_clear(&catalog->variable_names);
	cached_names_clear(&catalog->object_names);
	string_list_deinit(&catalog->members);
	string_list_deinit(&catalog->searched);
	string_list_deinit(&catalog->warnings);
	set_deinit(&catalog->precedents);
	functions_deinit(&catalog->functions);
	caches_deinit(&catalog->caches);
	types_free(catalog->types);
	types_free(catalog->dwarf);
}

void catalog_warn_excluded(struct catalog *catalog, const char *name, const char *format, ...)
{
	char *what __autofree = NULL, *warning __autofree = NULL;
	va_list arguments;

	va_start(arguments, format);
	what = xvasprintf(format, arguments);
	va_end(arguments);
	warning = xasprintf("'%s' leaves out %s", name, what);
	if (!string_list_has(&catalog->warnings, warning))
		*append(&catalog->warnings) = xstrdup(warning);
}

static void load_types(struct catalog *catalog)
{
	char *found __autofree = NULL;
	struct error ignored;

	if (catalog->vmlinux)
		types_from_elf(&catalog->dwarf, catalog->vmlinux, &ignored);
	/* BTF is faster to read, and covers the modules. */
	if (!types_from_btf(&catalog->types, BTF_DIRECTORY, &ignored))
		return;
	catalog->types = catalog->dwarf;
	catalog->dwarf = NULL;
	found = catalog->types ? NULL : vmlinux_of_running_kernel();
	if (found)
		types_from_elf(&catalog->types, found, &ignored);
}

struct types *catalog_types(struct catalog *catalog)
{
	if (!catalog->looked_for_types)
		load_types(catalog);
	catalog->looked_for_types = true;
	return catalog->types;
}

struct kernel_functions *catalog_functions(struct catalog *catalog)
{
	struct kernel_code *code = &catalog->functions.code;

	if (!code->decoder || !catalog_types(catalog))
		return NULL;
	code->symtab = &catalog->symbols->table;
	code->pointees = types_pointees(catalog->types);
	return &catalog->functions;
}

bool catalog_may_describe(const struct symbol *symbol)
{
	char *path __autofree = xasprintf(BTF_DIRECTORY "/%s", symbol_module(symbol));

	return !symbol->module || !access(path, R_OK);
}

struct slab_caches *catalog_caches(struct catalog *catalog)
{
	if (!catalog->caches.directory)
		caches_read(&catalog->caches, catalog->slab_directory);
	return &catalog->caches;
}

void catalog_invalidate_caches(struct catalog *catalog)
{
	catalog->caches.directory = NULL;
}

void catalog_add_member(struct catalog *catalog, const char *member)
{
	for (size_t i = 0; !catalog->members.count && i < catalog->caches.count; i++)
		*append(&catalog->searched) = xstrdup(catalog->caches.items[i].name);
	if (!string_list_has(&catalog->members, member))
		*append(&catalog->members) = xstrdup(member);
}

void catalog_warn_new_caches(struct catalog *catalog)
{
	char *names __autofree = NULL;

	if (!catalog->members.count)
		return;
	catalog_invalidate_caches(catalog);
	if (catalog_caches(catalog)->fingerprint == catalog->searched_fingerprint)
		return;
	catalog->searched_fingerprint = catalog->caches.fingerprint;
	for (size_t i = 0; i < catalog->caches.count; i++) {
		const char *cache = catalog->caches.items[i].name;
		char *before __autofree = NULL;

		if (string_list_has(&catalog->searched, cache))
			continue;
		*append(&catalog->searched) = xstrdup(cache);
		before = names;
		names = xasprintf("%s%s%s", before ?: "", before ? ", " : "", cache);
	}
	for (size_t i = 0; names && i < catalog->members.count; i++)
		catalog_warn_excluded(catalog, catalog->members.items[i],
				      "any such lock in slab caches that were created after the start (%s); load their module first",
				      names);
}

/* Without type information, build a layout from the one lock offset that the module reports. */
static const struct layout *fallback_layout(struct catalog *catalog, const char *structure)
{
	const u64 rt_rwsem = locktype_all_of_family(LOCKCTL_TYPE_RT | LOCKCTL_TYPE_READ);
	struct lock_member *member = &catalog->fallback_member;

	if (!strcmp(structure, "mm_struct"))
		*member = (struct lock_member){
			catalog->lock_offsets->mmap_lock,
			locktype_all_of_family(LOCKCTL_TYPE_READ) | rt_rwsem,
			(char *)MMAP_LOCK_MEMBER,
		};
	else if (!strcmp(structure, "sighand_struct"))
		*member = (struct lock_member){
			catalog->lock_offsets->siglock,
			BIT_ULL(LOCKCTL_TYPE_SPIN) | BIT_ULL(LOCKCTL_TYPE_RT),
			(char *)SIGLOCK_MEMBER,
		};
	else
		return NULL;
	catalog->fallback_layout = (struct layout){ .items = member, .count = 1 };
	return member->offset == NO_OFFSET ? NULL : &catalog->fallback_layout;
}

const struct layout *catalog_structure(struct catalog *catalog, const char *name)
{
	return catalog_types(catalog) ? types_layout(catalog->types, name) : fallback_layout(catalog, name);
}

static bool size_matches(struct catalog *catalog, const struct layout *layout, struct slab_cache *cache)
{
	u64 padding = cache_object_size(&catalog->caches, cache) - layout->size;

	return padding <= (cache_is_merged(&catalog->caches, cache) ? MAX_MERGED_PADDING : MAX_PADDING);
}

static size_t stem_length(const char *cache)
{
	static const char *const endings[] = { "_cache", "_cachep", "_jar", "_pool" };
	const char *ending = strrchr(cache, '_');

	for (size_t i = 0; ending && i < ARRAY_SIZE(endings); i++)
		if (!strcmp(ending, endings[i]))
			return ending - cache;
	return strlen(cache);
}

/* Most caches are named after their structure. The object size has to confirm the match. */
static const struct layout *layout_by_name(struct catalog *catalog, struct slab_cache *cache)
{
	static const char *const endings[] = { "", "_info", "_struct" };
	const struct layout *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		char *name __autofree = xasprintf("%.*s%s", (int)stem_length(cache->name),
						  cache->name, endings[i]);
		const struct layout *layout = types_layout(catalog->types, name);

		if (!layout || !size_matches(catalog, layout, cache))
			continue;
		if (found)
			return NULL;
		found = layout;
	}
	return found;
}

const struct layout *catalog_layout(struct catalog *catalog, struct slab_cache *cache)
{
	const struct known_cache *known = known_cache_find(cache->name);
	const struct layout *layout;

	if (!catalog_types(catalog))
		return known ? fallback_layout(catalog, known->structure) : NULL;
	if (!known)
		return layout_by_name(catalog, cache);
	layout = known->newer ? types_layout(catalog->types, known->newer) : NULL;
	layout = layout ?: types_layout(catalog->types, known->structure);
	if (known->truncated)
		return layout;
	return layout && layout->size <= cache_object_size(&catalog->caches, cache) ? layout : NULL;
}

bool catalog_has_cache_for(struct catalog *catalog, const char *structure)
{
	struct slab_caches *caches = catalog_caches(catalog);

	for (struct slab_cache *cache = caches->items; cache < caches->items + caches->count; cache++) {
		const struct layout *layout = catalog_layout(catalog, cache);
		const struct slab_cache *merged = NULL;

		if (!layout || !layout->name || strcmp(layout->name, structure) != 0)
			continue;
		while ((merged = caches_next_merged(caches, cache, merged)) && !cache_is_kmalloc(merged->name))
			;
		if (!merged)
			return true;
	}
	return false;
}

/* Sets @name if it is NULL. Returns false if a lock there has another name. */
static bool match_member_name(const struct layout *layout, u64 offset, u64 types, const char **name)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct lock_member *member = &layout->items[i];

		if (member->offset != offset || !(member->types & types))
			continue;
		if (*name && strcmp(*name, member->name) != 0)
			return false;
		*name = member->name;
	}
	return true;
}

const char *layout_member_at(const struct layout *layout, u64 offset, u64 types)
{
	const char *name = NULL;

	return match_member_name(layout, offset, types, &name) ? name : NULL;
}

const char *catalog_member_at(struct catalog *catalog, const struct slab_cache *cache, u64 offset,
			      u64 types)
{
	struct slab_cache *merged = NULL;
	const char *name = NULL;

	while ((merged = caches_next_merged(&catalog->caches, cache, merged))) {
		const struct layout *layout = catalog_layout(catalog, merged);

		if (!layout || !match_member_name(layout, offset, types, &name))
			return NULL;
	}
	return name;
}

bool catalog_allows_mmap_lock(struct catalog *catalog, const struct slab_cache *cache, u64 offset,
			      u64 types)
{
	const struct slab_cache *mm = caches_find(&catalog->caches, MM_CACHE);
	const struct layout *layout = fallback_layout(catalog, "mm_struct");

	return mm && !strcmp(mm->merge_key, cache->merge_key) && layout && layout_member_at(layout, offset, types);
}

char *catalog_cache_name(struct catalog *catalog, const struct slab_cache *cache)
{
	const struct slab_cache *merged = NULL;
	char *name = NULL;

	while ((merged = caches_next_merged(&catalog->caches, cache, merged))) {
		char *before __autofree = name;

		name = xasprintf("%s%s%s", before ?: "&", before ? "|" : "", merged->name);
	}
	return name;
}

u32 catalog_rq_lock(struct catalog *catalog)
{
	const struct layout *layout;

	if (catalog->lock_offsets->rq_lock != NO_OFFSET)
		return catalog->lock_offsets->rq_lock;
	layout = types_layout(catalog_types(catalog), "rq");
	for (size_t i = 0; layout && i < layout->count; i++)
		if (!strcmp(layout->items[i].name, RQ_LOCK_MEMBER))
			return layout->items[i].offset;
	return NO_OFFSET;
}
