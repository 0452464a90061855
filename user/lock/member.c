// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "lock/callers.h"
#include "lock/globals.h"
#include "lock/member.h"
#include "lock/variable.h"
#include "util/locktype.h"
#include "util/parse.h"

#define MAX_MEMBERS_SHOWN	12
#define MAX_STRUCTURES_SHOWN	4

/* The compiler also puts a dot in the name of a function's static variable. */
bool member_form_matches(struct catalog *catalog, const char *name)
{
	return *name != '&' && strchr(name, '.') && !variable_name_is_symbol(catalog->symbols, name);
}

/* Where the member is ambiguous, the cache alone does not select it. */
static void select_in_cache(struct catalog *catalog, struct slab_cache *cache, const char *name,
			    struct lock_set *set, struct string_list *ambiguous)
{
	const struct layout *layout = catalog_layout(catalog, cache);

	for (size_t i = 0; layout && i < layout->count; i++) {
		const struct lock_member *member = &layout->items[i];
		struct slab_matcher class = { .offset = member->offset, .types = member->types };
		char *cache_name __autofree = NULL;
		bool certain;

		if (strcmp(member->name, name) != 0)
			continue;
		certain = catalog_member_at(catalog, cache, class.offset, class.types);
		class.mmap_lock = !certain && !strcmp(name, MMAP_LOCK_MEMBER);
		if (certain || class.mmap_lock) {
			lock_set_add_cache(catalog, cache, class, set);
		} else {
			cache_name = catalog_cache_name(catalog, cache);
			*append(ambiguous) = xasprintf("%s+0x%x", cache_name, class.offset);
		}
	}
}

static int fail_listing_members(const struct layout *layout, const char *name, struct error *err)
{
	size_t shown = 0;

	for (size_t i = 0; i < layout->count; i++)
		if (!strcmp(layout->items[i].name, name))
			return fail(err, "'%s' is in no slab cache that lockctl knows, and no code is seen to take it; give its variable or address instead",
				    name);
	error_set(err, STATUS_FAILED, "no lock named '%s'; struct %s has", name, layout->name);
	for (size_t i = 0; i < layout->count; i++) {
		const char *member = layout->items[i].name;

		if (strstr(member, ".wait_lock") || (i && !strcmp(member, layout->items[i - 1].name)))
			continue;
		if (shown == MAX_MEMBERS_SHOWN)
			return fail(err, "%s and more", err->message);
		error_set(err, STATUS_FAILED, "%s%s %s", err->message, shown++ ? "," : "", member);
	}
	return shown ? -1 : fail(err, "%s none", err->message);
}

static int fail_unknown_member(struct catalog *catalog, const char *name, struct error *err)
{
	char *structure __autofree = check_alloc(strndup(name, strcspn(name, ".")));
	const struct layout *layout = types_layout(catalog_types(catalog), structure);

	if (!catalog->types)
		return fail(err, "no lock named '%s', and a struct.member name needs type information; "
			    NO_TYPES_MESSAGE, name);
	if (!layout)
		return fail(err, "no lock named '%s': struct %s is not defined, or has several definitions that differ", name, structure);
	return fail_listing_members(layout, name, err);
}

/* Adds "&CACHE+OFFSET" to @ambiguous wherever other locks have the member's cache and offset. */
static int select_in_slabs(struct catalog *catalog, const char *name, struct lock_set *set,
			   struct string_list *ambiguous, struct error *err)
{
	if (check_slabs(catalog, name, err))
		return -1;
	for (size_t i = 0; i < catalog->caches.count; i++)
		select_in_cache(catalog, &catalog->caches.items[i], name, set, ambiguous);
	string_list_sort_unique(ambiguous);
	return 0;
}

/* The structures whose cache is known. */
static void list_slab_structures(struct catalog *catalog, struct string_list *names)
{
	for (size_t i = 0; i < catalog->caches.count; i++) {
		const struct layout *layout = catalog_layout(catalog, &catalog->caches.items[i]);

		if (layout && layout->name)
			*append(names) = xstrdup(layout->name);
	}
}

static void warn_unknown_objects(struct catalog *catalog, const char *name,
				 const struct container_list *containers)
{
	struct string_list known __cleanup(string_list_deinit) = {};
	char *list __autofree = NULL;
	size_t count = 0;

	list_slab_structures(catalog, &known);
	for (size_t i = 0; i < containers->count; i++) {
		const struct container *container = &containers->items[i];
		char *before = list;

		if (container->is_member || string_list_has(&known, container->name) ||
		    count++ > MAX_STRUCTURES_SHOWN)
			continue;
		list = count > MAX_STRUCTURES_SHOWN ? xasprintf("%s and more", before) :
		       xasprintf("%s%s %s", before ?: "struct", before ? "," : "", container->name);
		free(before);
	}
	if (list)
		catalog_warn_excluded(catalog, name, "any allocated %s, for which no slab cache is known; --class shows such locks by cache and offset",
				      list);
}

static const char *nomerge_hint(const char *place)
{
	return strchr(place, '|') ? ", or boot with slab_nomerge" : "";
}

/* Is @member a lock of @structure, or a pointer that may lead to a table of them? */
static bool may_be_lock(struct catalog *catalog, const char *structure, const char *member)
{
	const struct layout *layout = types_layout(catalog_types(catalog), structure);
	struct pointees *pointees = types_pointees(catalog->types);
	const struct pointee *holder = layout ? pointee_named(pointees, structure) : NULL;

	for (size_t i = 0; layout && i < layout->count; i++)
		if (!strcmp(layout->items[i].name, member))
			return true;
	for (u64 offset = 0; holder && offset < holder->size; offset += sizeof(void *)) {
		const struct pointer_member pointer = pointee_pointer_at(pointees, holder, offset);

		if (pointer.target && !strcmp(pointer.name, member + strlen(structure) + 1))
			return pointer.target->is_generic;
	}
	return false;
}

static int warn_of_rest(const struct selection *selection, const struct container_list *containers,
			const struct string_list *ambiguous, bool has_classes, struct error *err)
{
	struct catalog *catalog = selection->catalog;
	const char *name = selection->name;

	if (ambiguous->count && !has_classes)
		return fail(err, "'%s' cannot be distinguished from other locks at '%s'; use that name instead%s",
			    name, ambiguous->items[0], nomerge_hint(ambiguous->items[0]));
	for (size_t i = 0; i < ambiguous->count; i++)
		catalog_warn_excluded(catalog, name, "'%s', where it cannot be distinguished from other locks; add that name too%s",
				      ambiguous->items[i], nomerge_hint(ambiguous->items[i]));
	globals_warn(selection);
	warn_unknown_objects(catalog, name, containers);
	/* The well-known locks are in structures that no module allocates. */
	if (!strcmp(name, selection->member))
		catalog_add_member(catalog, name);
	return 0;
}

/* A slab cache is quicker to find than the call sites, and cheaper to match. */
int member_form_select(const struct selection *selection, struct error *err)
{
	const char *member = selection->member;
	char *structure __autofree = check_alloc(strndup(member, strcspn(member, ".")));
	struct string_list ambiguous __cleanup(string_list_deinit) = {};
	struct catalog *catalog = selection->catalog;
	struct lock_set *set = selection->set;
	size_t before = set->classes.count + set->addresses.count;
	size_t classes_before = set->classes.count;
	struct container_list containers = {};
	bool has_classes;
	int ret = 0;

	if (select_in_slabs(catalog, member, set, &ambiguous, err))
		return -1;
	has_classes = set->classes.count > classes_before;
	types_containers(catalog_types(catalog), structure, &containers);
	globals_select(selection, &containers);
	if ((has_classes && !ambiguous.count) || !may_be_lock(catalog, structure, member) ||
	    !callers_select(selection, &containers) || set->classes.count == classes_before)
		ret = warn_of_rest(selection, &containers, &ambiguous, has_classes, err);
	free(containers.items);
	if (!ret && set->classes.count + set->addresses.count == before)
		return fail_unknown_member(catalog, member, err);
	return ret;
}

/* Add each member that a lock of one of @types at @offset of @layout can be. */
static void add_members(struct naming *naming, const struct layout *layout, u64 offset, u64 types)
{
	for (size_t i = 0; layout && i < layout->count; i++)
		if (layout->items[i].offset == offset && layout->items[i].types & types)
			*append(&naming->members) = xstrdup(layout->items[i].name);
}

static const char *identify_by_cache(struct naming *naming)
{
	const struct lock_identity *identity = &naming->lock->identity;
	u64 types = locktype_all_of_family(identity->family);
	struct catalog *catalog = naming->catalog;
	const char *member = catalog_member_at(catalog, naming->cache, identity->offset, types);
	struct slab_cache *merged = NULL;

	while (!member && (merged = caches_next_merged(&catalog->caches, naming->cache, merged)))
		add_members(naming, catalog_layout(catalog, merged), identity->offset, types);
	return member;
}

const char *member_form_identify(struct naming *naming)
{
	const struct variable_place *place = &naming->place;
	u64 types = locktype_all_of_family(naming->lock->identity.family);
	const struct layout *layout;

	if (naming->cache)
		return identify_by_cache(naming);
	layout = place->symbol ? global_layout(naming->catalog, place->symbol) : NULL;
	if (layout && layout_member_at(layout, place->offset, types))
		return layout_member_at(layout, place->offset, types);
	add_members(naming, layout, place->offset, types);
	return NULL;
}

/* Skips the spinlocks inside sleeping locks, which would double the list. */
static void collect(const struct name_list *list, const struct layout *layout)
{
	for (size_t i = 0; layout && i < layout->count; i++)
		if (!strstr(layout->items[i].name, ".wait_lock"))
			name_list_add(list, layout->items[i].name);
}

/* Finding the sites that take each lock would be too slow here, so some may not be selectable. */
void member_form_list(const struct name_list *list)
{
	char *prefix __autofree = check_alloc(strndup(list->prefix, strcspn(list->prefix, ".")));
	struct string_list structures __cleanup(string_list_deinit) = {};

	if (*prefix != '&')
		types_list_structures(catalog_types(list->catalog), prefix, &structures);
	for (size_t i = 0; i < structures.count; i++)
		collect(list, types_layout(list->catalog->types, structures.items[i]));
}
