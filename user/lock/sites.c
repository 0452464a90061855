// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "lock/sites.h"

/* Through how many functions without a frame of their own a lock is followed. */
#define MAX_HIDDEN_FUNCTIONS	2

#define CACHE_LINE		64

/* A smaller variable that starts with a lock may be only that lock, and padding. */
#define MIN_TELLING_SIZE	128

/* Sets @offset to that of the only lock of one of @types. Returns how many offsets have one, up to 2. */
static unsigned int find_lock(const struct layout *layout, u64 types, u64 *offset)
{
	unsigned int count = 0;

	for (size_t i = 0; i < layout->count && count < 2; i++) {
		if (layout->items[i].types & types && (!count || layout->items[i].offset != *offset)) {
			*offset = layout->items[i].offset;
			count++;
		}
	}
	return count;
}

static const char *member_at(struct pointees *pointees, struct pointee *structure, u64 offset, u64 types)
{
	return structure->is_generic ? NULL : layout_member_at(pointee_locks(pointees, structure), offset, types);
}

static const char *member_of_flexible_array(struct pointees *pointees, struct pointee *structure, u64 offset, u64 types)
{
	u64 start = 0;
	struct pointee *element = pointee_flexible_array(pointees, structure, &start);

	return element && (s64)offset >= (s64)start ? member_at(pointees, element, (offset - start) % element->size, types) : NULL;
}

/* The compiler may add the array's offset to the index instead, in units of elements. */
static const char *member_of_element(struct pointees *pointees, struct pointee *structure, u64 offset, u64 types)
{
	u64 start = 0;
	struct pointee *element = pointee_flexible_array(pointees, structure, &start);

	return element && offset < start + element->size ?
	       member_at(pointees, element, (offset + element->size - start % element->size) % element->size, types) : NULL;
}

/* Keeps the first name. Returns false if @name is another. */
static bool agree(const char **found, const char *name)
{
	*found = *found ?: name;
	return !name || !strcmp(*found, name);
}

/* For a base that has no type, in a function that returns an object with its lock held. */
static const char *member_of_result(struct catalog *catalog, const struct lock_site *site,
				    const struct pointer *argument, u64 types)
{
	struct pointee *result = function_prototype(&catalog->functions.code, site->function->symbol).result;
	u64 offset = site->offset - argument->offset + argument->last_offset;

	return result && argument->last_offset ? member_at(catalog->functions.code.pointees, result, offset, types) : NULL;
}

/*
 * For a table whose base has no type, by the constant that is added to it, unless that is 0. Most have
 * small elements of a type that is used nearby. With @has_header, the base is the start of another
 * structure, so the table is a flexible array.
 */
static const char *member_by_offset(struct catalog *catalog, const struct lock_site *site, u64 types, bool has_header)
{
	const struct pointee_list *nearby = function_nearby_types(&catalog->functions, site->function);
	struct pointees *pointees = catalog->functions.code.pointees;
	const char *found = NULL;

	for (size_t i = 0; site->offset && i < nearby->count; i++) {
		struct pointee *type = nearby->items[i];
		const char *member = has_header || type->size > CACHE_LINE + site->passed->size ? NULL :
				     member_at(pointees, type, site->offset, types);

		if (!agree(&found, member ?: member_of_element(pointees, type, site->offset, types)))
			return NULL;
	}
	return found;
}

static const char *member_of_argument(struct catalog *catalog, const struct pointer *argument, u64 types,
				      struct lock_site *site)
{
	struct pointees *pointees = catalog->functions.code.pointees;
	struct pointee *type = argument->base.target;
	const char *member = type ? member_at(pointees, type, site->offset, types) : NULL;
	char *array __autofree = NULL;

	if (member) {
		site->structure = argument->is_indexed ? NULL : type;
		return member;
	}
	if (type && !type->is_generic)
		member = (argument->is_indexed ? member_of_element : member_of_flexible_array)(pointees, type, site->offset, types);
	if (member || argument->kind == POINTER_VARIABLE || (type && !argument->is_indexed))
		return member;
	if (!argument->is_indexed)
		return member_of_result(catalog, site, argument, types);
	if (!type || !type->is_generic)
		return member_by_offset(catalog, site, types, type);
	/* A table of bare locks is named after the member that points to it. */
	if (!argument->base.structure || !layout_member_at(pointee_locks(pointees, type), site->offset, types))
		return NULL;
	array = xasprintf("%s.%s", argument->base.structure, argument->base.name);
	return functions_keep_name(&catalog->functions, array);
}

bool site_of_call(struct catalog *catalog, struct kernel_function *function, const struct call *call, u64 types,
		  struct lock_site *site)
{
	const struct pointer *argument = &call->argument;
	const struct layout *passed;
	unsigned int count;
	u64 inner = 0;

	*site = (struct lock_site){ SITE_UNKNOWN, function };
	if (!call->parameter)
		return false;
	passed = pointee_locks(catalog->functions.code.pointees, call->parameter);
	count = find_lock(passed, types, &inner);
	if (!count)
		return false;
	site->offset = argument->offset + inner;
	site->loaded_from = argument->loaded_from;
	site->passed = call->parameter;
	site->is_indexed = argument->is_indexed;
	site->member = count == 1 ? member_of_argument(catalog, argument, types, site) : NULL;
	if (site->member)
		site->kind = SITE_MEMBER;
	else if (argument->kind == POINTER_VARIABLE)
		site->kind = SITE_VARIABLE;
	else if (argument->is_parameter && argument->base.target->is_generic)
		site->kind = SITE_PARAMETER;
	return true;
}

struct consensus {
	struct lock_site site;
	bool has_site;
};

static void add_site(struct consensus *all, const struct lock_site *site)
{
	struct lock_site *first = &all->site;

	if (!all->has_site)
		*first = *site;
	else if (first->kind != site->kind ||
		 (site->member && first->member ? strcmp(first->member, site->member) != 0 : first->offset != site->offset))
		*first = (struct lock_site){ SITE_UNKNOWN, first->function };
	all->has_site = true;
}

/*
 * A callee that is given no lock has found one itself. It has no frame because it then jumped to the lock
 * function, or because it is locking code, which stacks leave out.
 */
// NOLINTNEXTLINE(misc-no-recursion): MAX_HIDDEN_FUNCTIONS bounds it
static void add_sites(struct catalog *catalog, struct kernel_function *function, u64 address, u64 types,
		      unsigned int depth, struct consensus *all)
{
	for (size_t i = 0; i < function->calls.count; i++) {
		const struct call *call = &function->calls.items[i];
		struct lock_site site;

		if (!depth && call->next != address)
			continue;
		if (site_of_call(catalog, function, call, types, &site))
			add_site(all, &site);
		else if (!call->parameter && depth < MAX_HIDDEN_FUNCTIONS && (!depth || call->is_jump))
			add_sites(catalog, functions_get(&catalog->functions, call->callee), 0, types, depth + 1, all);
	}
}

struct lock_site site_at(struct catalog *catalog, struct kernel_function *function, u64 address, u64 types)
{
	struct consensus all = { { SITE_UNKNOWN, function } };

	add_sites(catalog, function, address, types, 0, &all);
	return all.site;
}

bool site_fits(const struct lock_site *site, const struct lock_place *place)
{
	return !site->structure || place->kind == IN_OTHER ||
	       (place->offset >= site->offset && place->offset - site->offset + site->structure->size <= place->size);
}

bool structure_fits(struct catalog *catalog, const struct pointee *structure, const struct lock_place *place)
{
	const u64 size = structure->size;
	u64 start;

	if (place->kind == IN_OTHER || size > place->size)
		return false;
	if (place->kind == IN_VARIABLE)
		return place->size - size < CACHE_LINE && (place->offset || size > MIN_TELLING_SIZE);
	if (place->kind == IN_CACHE)
		return place->size - size < (place->size % CACHE_LINE ? sizeof(u64) : CACHE_LINE);
	/* If sysfs does not list the caches, rely on each size being at most twice the previous one. */
	return pointee_flexible_array(catalog->functions.code.pointees, structure, &start) ||
	       (caches_kmalloc_size(catalog_caches(catalog), size) ?: 2 * size - 1) >= place->size;
}

struct fit {
	struct catalog *catalog;
	const struct lock_place *place;
	const char *ending;		/* that the member must have */
	struct pointee *structure;
	const char *member;
	bool is_ambiguous;
};

static void try_structure(struct fit *fit, struct pointee *structure)
{
	struct pointees *pointees = fit->catalog->functions.code.pointees;
	const struct lock_place *place = fit->place;
	const char *member;

	if (!structure || !structure_fits(fit->catalog, structure, place))
		return;
	member = member_at(pointees, structure, place->offset, place->types) ?:
		 member_of_flexible_array(pointees, structure, place->offset, place->types);
	if (!member || strlen(member) < strlen(fit->ending) ||
	    strcmp(member + strlen(member) - strlen(fit->ending), fit->ending) != 0 ||
	    (place->kind == IN_KMALLOC && catalog_has_cache_for(fit->catalog, structure->name)))
		return;
	fit->is_ambiguous |= !agree(&fit->member, member);
	fit->structure = structure;
}

/* If the site passes a wait queue, for example, then the lock is the ".lock" of some member. */
static const char *ending_of(struct catalog *catalog, const struct lock_site *site, u64 types)
{
	const struct layout *passed = site->passed ? pointee_locks(catalog->functions.code.pointees, site->passed) : NULL;
	u64 inner = 0;

	if (!passed || find_lock(passed, types, &inner) != 1 || !layout_member_at(passed, inner, types))
		return "";
	return layout_member_at(passed, inner, types) + strlen(site->passed->name);
}

static char *first_word(const struct symbol *function)
{
	const char *name = function->name + strspn(function->name, "_");

	return xasprintf("%.*s_", (int)strcspn(name, "_."), name);
}

/* A subsystem gives its functions and its structures one prefix. */
static void try_namesakes(struct fit *fit, const struct symbol *function)
{
	struct string_list names __cleanup(string_list_deinit) = {};
	char *prefix __autofree = first_word(function);

	types_list_structures(fit->catalog->types, prefix, &names);
	for (size_t i = 0; i < names.count; i++)
		try_structure(fit, pointee_named(fit->catalog->functions.code.pointees, names.items[i]));
}

const char *member_nearby(struct catalog *catalog, const struct lock_site *site, const struct lock_place *place,
			  struct pointee **structure)
{
	const struct pointee_list *nearby = function_nearby_types(&catalog->functions, site->function);
	const bool is_same_offset = place->offset && site->offset == place->offset;
	struct fit fit = { catalog, place, ending_of(catalog, site, place->types) };

	for (size_t i = 0; i < nearby->count; i++) {
		try_structure(&fit, nearby->items[i]);
		if (is_same_offset && site->loaded_from)
			try_structure(&fit, pointee_pointer_at(catalog->functions.code.pointees, nearby->items[i],
							       site->loaded_from).target);
	}
	if (is_same_offset)
		try_namesakes(&fit, site->function->symbol);
	*structure = fit.is_ambiguous ? NULL : fit.structure;
	return fit.is_ambiguous ? NULL : fit.member;
}
