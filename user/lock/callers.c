// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "lock/callers.h"
#include "lock/sites.h"
#include "lock/variable.h"
#include "util/parse.h"

#define MAX_FUNCTIONS_SHOWN	4

/* A function counts as part of the same source file if it starts within this many bytes. */
#define SAME_FILE_BYTES		2048ULL

/* If more variables have a structure's size, that says nothing about their type. */
#define MAX_VARIABLES_BY_SIZE	64

struct variable_list {
	const struct symbol **items;
	size_t count;
};

struct search {
	struct catalog *catalog;
	const struct selection *selection;
	struct pointee_list containers;		/* the structures that have the member */
	struct variable_list *variables;	/* by container: those that have its size */
	struct slab_matcher_list found;
	struct u64_list typed_functions;	/* that give the member its type, by address */
	struct u64_list parameters;		/* the pointees as which those pass it */
	u64 types;				/* of the member */
};

static void add_range(struct range_list *ranges, u64 start, u64 end)
{
	*append(ranges) = (struct lockctl_range){ start, end };
}

/* Adds the callee of @call, which may have a frame between the lock and the site, and those that it passes the lock to. */
// NOLINTNEXTLINE(misc-no-recursion): LOCKCTL_CALLER_FRAMES bounds it
static void add_callees(struct kernel_functions *functions, const struct call *call, unsigned int depth,
			struct range_list *through)
{
	const struct kernel_function *callee;

	for (size_t i = 0; i < through->count; i++)
		if (through->items[i].start == call->callee->address)
			return;
	add_range(through, call->callee->address, call->callee->address + call->callee->size);
	callee = functions_get(functions, call->callee);
	for (size_t i = 0; depth <= LOCKCTL_CALLER_FRAMES && i < callee->calls.count; i++)
		if (callee->calls.items[i].argument.is_parameter)
			add_callees(functions, &callee->calls.items[i], depth + 1, through);
}

/* A function that jumps to the lock function leaves its own callers in the stack. */
// NOLINTNEXTLINE(misc-no-recursion): @depth bounds it
static void add_callers_of(const struct kernel_functions *functions, const struct symbol *callee, unsigned int depth,
			   struct range_list *sites)
{
	for (size_t i = 0; i < functions->calls.count; i++) {
		const struct direct_call *call = &functions->calls.items[i];

		if (call->target != callee->address)
			continue;
		if (!call->is_jump)
			add_range(sites, call->next - 1, call->next);
		else if (depth)
			add_callers_of(functions, symtab_at(functions->code.symtab, call->next - 1), depth - 1, sites);
	}
}

static struct slab_matcher *find_matcher(struct slab_matcher_list *list, const struct slab_matcher *like)
{
	for (struct slab_matcher *matcher = list->items; matcher < list->items + list->count; matcher++)
		if (matcher->types == like->types && matcher->offset == like->offset &&
		    matcher->shared_size == like->shared_size && !strcmp(matcher->cache, like->cache) &&
		    !matcher->addresses.count == !like->addresses.count)
			return matcher;
	*append(list) = *like;
	list->items[list->count - 1].addresses = (struct range_list){};
	return &list->items[list->count - 1];
}

static void add_site(struct search *search, const struct kernel_function *function, const struct call *call,
		     const struct slab_matcher *like)
{
	struct kernel_functions *functions = &search->catalog->functions;
	struct slab_matcher *matcher = find_matcher(&search->found, like);

	for (size_t i = 0; i < like->addresses.count; i++)
		*append(&matcher->addresses) = like->addresses.items[i];
	if (call->is_jump)
		add_callers_of(functions, function->symbol, 1, &matcher->callers);
	else
		add_range(&matcher->callers, call->next - 1, call->next);
	add_callees(functions, call, 0, &matcher->through);
}

static bool is_container(const struct search *search, const struct pointee *type)
{
	for (size_t i = 0; type && i < search->containers.count; i++)
		if (search->containers.items[i] == type)
			return true;
	return false;
}

static bool is_member(const struct search *search, const char *name)
{
	return name && !strcmp(name, search->selection->member);
}

static bool is_member_nearby(struct search *search, const struct lock_site *site, const struct lock_place *place)
{
	struct pointee *structure;

	return is_member(search, member_nearby(search->catalog, site, place, &structure));
}

/* In each slab cache where naming would find the member by the size of @structure. */
static void add_site_by_size(struct search *search, const struct lock_site *site, const struct call *call,
			     const struct pointee *structure, const struct lock_member *member)
{
	struct slab_caches *caches = catalog_caches(search->catalog);
	struct lock_place place = { IN_KMALLOC, member->types, member->offset, caches_kmalloc_size(caches, structure->size) };
	struct slab_matcher like = { .shared_size = place.size, .offset = member->offset, .types = member->types };

	if (place.size && is_member_nearby(search, site, &place))
		add_site(search, site->function, call, &like);
	place.kind = IN_CACHE;
	like.shared_size = 0;
	for (struct slab_cache *cache = caches->items; cache < caches->items + caches->count; cache++) {
		place.size = cache_object_size(caches, cache);
		if (strstr(cache->name, LOCKCTL_SHARED_CACHE) || !structure_fits(search->catalog, structure, &place) ||
		    catalog_member_at(search->catalog, cache, member->offset, member->types) ||
		    !is_member_nearby(search, site, &place))
			continue;
		snprintf(like.cache, sizeof(like.cache), "%s", cache->name);
		add_site(search, site->function, call, &like);
	}
}

/* Likewise in variables, as in init_ipc_ns. */
static void add_site_in_variables(struct search *search, const struct lock_site *site, const struct call *call,
				  const struct variable_list *variables, const struct lock_member *member)
{
	for (size_t i = 0; i < variables->count; i++) {
		const struct symbol *variable = variables->items[i];
		struct lockctl_range lock = { variable->address + member->offset, variable->address + member->offset + 1 };

		if (is_member_nearby(search, site, &(struct lock_place){ IN_VARIABLE, member->types, member->offset, variable->size }))
			add_site(search, site->function, call, &(struct slab_matcher){
				.offset = NO_OFFSET, .types = member->types, .anywhere = true, .addresses = { &lock, 1 },
			});
	}
}

static struct variable_list variables_like(struct catalog *catalog, const struct pointee *structure)
{
	const struct symtab *symtab = &catalog->symbols->table;
	struct variable_list found = {};

	for (const struct symbol *symbol = symtab->items; symbol < symtab->items + symtab->count; symbol++) {
		const struct lock_place inside = { IN_VARIABLE, .offset = 1, .size = symbol->size };

		if (symbol->kind == SYMBOL_DATA && !symbol->module && structure_fits(catalog, structure, &inside))
			*append(&found) = symbol;
	}
	if (found.count > MAX_VARIABLES_BY_SIZE)
		found.count = 0;
	return found;
}

static bool is_nearby(struct search *search, struct kernel_function *function, const struct pointee *type)
{
	const struct pointee_list *nearby = function_nearby_types(&search->catalog->functions, function);

	for (size_t i = 0; i < nearby->count; i++)
		if (nearby->items[i] == type)
			return true;
	return false;
}

static void add_unknown_site(struct search *search, const struct lock_site *site, const struct call *call, u64 types)
{
	for (size_t i = 0; i < search->containers.count; i++) {
		struct pointee *container = search->containers.items[i];
		const struct layout *layout = pointee_locks(search->catalog->functions.code.pointees, container);

		for (const struct lock_member *lock = layout->items; lock < layout->items + layout->count; lock++) {
			if (!(lock->types & types) || !is_member(search, lock->name) ||
			    ((!lock->offset || lock->offset != site->offset) && !is_nearby(search, site->function, container)))
				continue;
			add_site_by_size(search, site, call, container, lock);
			add_site_in_variables(search, site, call, &search->variables[i], lock);
		}
	}
}

static void add_variable(struct search *search, const struct lock_site *site, u64 types)
{
	struct u64_list *addresses = &search->selection->set->addresses;
	struct variable_place variable;

	if (variable_locate(search->catalog->symbols, site->offset, &variable) && !u64_list_has(addresses, site->offset) &&
	    is_member_nearby(search, site,
			     &(struct lock_place){ IN_VARIABLE, types, variable.offset, variable.symbol->size }))
		*append(addresses) = site->offset;
}

/* Spares laying out the structures of most sites. */
static bool may_be_member(const struct search *search, const struct pointer *argument)
{
	const struct pointee *type = argument->base.target;

	return !type || type->is_generic || argument->is_indexed || argument->offset >= type->size || is_container(search, type);
}

static void search_call(struct search *search, struct kernel_function *function, const struct call *call)
{
	const struct layout *passed = pointee_locks(search->catalog->functions.code.pointees, call->parameter);

	for (size_t i = 0; i < passed->count; i++) {
		const u64 types = passed->items[i].types;
		struct lock_site site;

		site_of_call(search->catalog, function, call, types, &site);
		if (is_member(search, site.member)) {
			add_site(search, function, call, &(struct slab_matcher){ .offset = NO_OFFSET, .types = types, .anywhere = true });
			*append(&search->typed_functions) = function->symbol->address;
			*append(&search->parameters) = (unsigned long)call->parameter;
			search->types |= types;
		} else if (site.kind == SITE_VARIABLE) {
			add_variable(search, &site, types);
		} else if (site.kind == SITE_UNKNOWN) {
			add_unknown_site(search, &site, call, types);
		}
	}
}

static bool is_selected(const struct search *search, const struct call *call)
{
	for (size_t i = 0; i < search->found.count; i++)
		if (ranges_contain(&search->found.items[i].callers, call->next - 1))
			return true;
	return false;
}

static bool may_be_left_out(struct search *search, struct kernel_function *function)
{
	const u64 address = function->symbol->address;
	bool is_near = false;
	struct lock_site site;

	for (size_t i = 0; i < search->typed_functions.count; i++)
		is_near |= search->typed_functions.items[i] - address + SAME_FILE_BYTES < 2 * SAME_FILE_BYTES;
	for (size_t i = 0; is_near && i < function->calls.count; i++) {
		const struct call *call = &function->calls.items[i];

		if (call->argument.base.structure && call->argument.base.target->is_generic &&
		    u64_list_has(&search->parameters, (unsigned long)call->parameter) &&
		    site_of_call(search->catalog, function, call, search->types, &site) &&
		    site.kind == SITE_UNKNOWN && !is_selected(search, call))
			return true;
	}
	return false;
}

static void warn_of_pointers(struct search *search)
{
	const struct set *all = &search->catalog->functions.all;
	char *list __autofree = NULL;
	size_t count = 0;

	for (size_t i = 0; i < all->count && count <= MAX_FUNCTIONS_SHOWN; i++) {
		struct kernel_function *function = all->items[i];
		char *before = list;

		if (!may_be_left_out(search, function))
			continue;
		list = count++ == MAX_FUNCTIONS_SHOWN ? xasprintf("%s and more", before) :
		       xasprintf("%s%s" CALLER_PREFIX "%s", before ?: "", before ? ", " : "", function->symbol->name);
		free(before);
	}
	if (list)
		catalog_warn_excluded(search->catalog, search->selection->name,
				      "any waits where it is taken through a plain pointer; those may be %s", list);
}

static struct range_list copy_ranges(const struct range_list *ranges, size_t first)
{
	struct range_list copy = {};

	for (size_t i = first; i < ranges->count && copy.count < LOCKCTL_MAX_RANGES; i++)
		*append(&copy) = ranges->items[i];
	return copy;
}

/* Takes the ranges of @matcher, which are merged. */
static void add_to_set(struct slab_matcher matcher, struct lock_set *set)
{
	for (size_t first = 0; first < matcher.callers.count; first += LOCKCTL_MAX_RANGES) {
		struct slab_matcher *part = append(&set->classes);

		*part = matcher;
		part->callers = copy_ranges(&matcher.callers, first);
		part->through = copy_ranges(&matcher.through, 0);
		part->addresses = copy_ranges(&matcher.addresses, 0);
		part->direct = !part->through.count;
	}
	free(matcher.callers.items);
	free(matcher.through.items);
	free(matcher.addresses.items);
}

bool callers_select(const struct selection *selection, const struct container_list *containers)
{
	struct search search = { selection->catalog, selection };
	struct kernel_functions *functions = catalog_functions(selection->catalog);

	if (!functions || selection->catalog->callers_unknown || !functions_scan(functions))
		return false;
	for (size_t i = 0; i < containers->count; i++) {
		struct pointee *container = pointee_named(functions->code.pointees, containers->items[i].name);

		if (container)
			*append(&search.containers) = container;
	}
	search.variables = xzalloc((search.containers.count + 1) * sizeof(*search.variables));
	for (size_t i = 0; i < search.containers.count; i++)
		search.variables[i] = variables_like(search.catalog, search.containers.items[i]);
	for (size_t i = 0; i < functions->all.count; i++) {
		struct kernel_function *function = functions->all.items[i];

		for (size_t j = 0; j < function->calls.count; j++)
			if (function->calls.items[j].parameter && may_be_member(&search, &function->calls.items[j].argument))
				search_call(&search, function, &function->calls.items[j]);
	}
	for (size_t i = 0; i < search.found.count; i++) {
		merge_ranges(&search.found.items[i].callers);
		merge_ranges(&search.found.items[i].through);
		merge_ranges(&search.found.items[i].addresses);
	}
	warn_of_pointers(&search);
	/* Equal callers are sent only once if their classes are adjacent. */
	if (search.found.count)
		qsort(search.found.items, search.found.count, sizeof(*search.found.items), compare_callers);
	for (size_t i = 0; i < search.found.count; i++)
		add_to_set(search.found.items[i], selection->set);
	for (size_t i = 0; i < search.containers.count; i++)
		free(search.variables[i].items);
	free(search.variables);
	free(search.containers.items);
	free(search.found.items);
	free(search.typed_functions.items);
	free(search.parameters.items);
	return true;
}

bool caller_form_matches(struct catalog *catalog, const char *name)
{
	return !strncmp(name, CALLER_PREFIX, strlen(CALLER_PREFIX));
}

int caller_form_select(const struct selection *selection, struct error *err)
{
	struct slab_matcher matcher = { .offset = NO_OFFSET, .types = ~0ULL, .anywhere = true };
	const char *name = selection->name + strlen(CALLER_PREFIX);
	struct kernel_functions *functions = catalog_functions(selection->catalog);
	const struct symtab *symtab = &selection->catalog->symbols->table;

	if (selection->catalog->callers_unknown)
		return fail_usage(err, "'%s' is identified by its callers, which --stack-skip hides; omit that option",
				  selection->name);
	for (const struct symbol *symbol = NULL; (symbol = symtab_next_named(symtab, name, symbol));) {
		const struct kernel_function *function;

		if (symbol->kind != SYMBOL_TEXT)
			continue;
		add_range(&matcher.callers, symbol->address, symbol->address + symbol->size);
		function = functions ? functions_get(functions, symbol) : NULL;
		for (size_t i = 0; function && i < function->calls.count; i++)
			if (function->calls.items[i].parameter)
				add_callees(functions, &function->calls.items[i], 0, &matcher.through);
	}
	if (!matcher.callers.count)
		return fail(err, "no lock named '%s': the kernel has no function '%s'", selection->name, name);
	merge_ranges(&matcher.callers);
	merge_ranges(&matcher.through);
	add_to_set(matcher, selection->set);
	return 0;
}
