// SPDX-License-Identifier: GPL-2.0-only
/*
 * DWARF describes the variables of the kernel image, with their addresses at link time. BTF
 * describes only per-CPU variables, by name. known.c lists the globals of the common structures.
 */
#include <string.h>

#include "lock/class.h"
#include "lock/globals.h"
#include "lock/variable.h"
#include "types/layout.h"
#include "util/names.h"

/* Symbols have no sizes, so the padding after a variable counts as part of it. */
#define MAX_PADDING	63

static const struct symbol *next_variable(const struct catalog *catalog, const char *name,
					  const struct symbol *symbol)
{
	do {
		symbol = symtab_next_named(&catalog->symbols->table, name, symbol);
	} while (symbol && symbol->kind == SYMBOL_TEXT);
	return symbol;
}

static struct variable_info *variables_named(const struct catalog *catalog, const char *name,
					     size_t *count)
{
	return types_variables_named(catalog->dwarf ?: catalog->types, name, count);
}

/* Before Linux 6.15, the per-CPU variables of x86 count from 0 and do not move with KASLR. */
static bool is_at_address(const struct catalog *catalog, const struct variable_info *variable,
			  const struct symbol *symbol)
{
	const struct symbol *running = symtab_in_image(&catalog->symbols->table, DATA_ANCHOR);
	size_t count;
	const struct variable_info *linked = variables_named(catalog, DATA_ANCHOR, &count);

	if (symbol->module || !running || count != 1)
		return false;
	return symbol->address - variable->address == running->address - linked->address ||
	       (symbol->kind == SYMBOL_PERCPU && symbol->address == variable->address);
}

static bool is_only_one(const struct catalog *catalog, const struct symbol *symbol)
{
	const struct symbol *other = NULL;

	while ((other = next_variable(catalog, symbol->name, other)))
		if (other != symbol && other->kind == symbol->kind)
			return false;
	return true;
}

/* Init data has been freed to the page allocator. */
static bool is_init_data(const struct catalog *catalog, const struct symbol *symbol)
{
	const struct symbol *begin = symtab_in_image(&catalog->symbols->table, "__init_begin");
	const struct symbol *end = symtab_in_image(&catalog->symbols->table, "__init_end");

	return symbol->kind != SYMBOL_PERCPU && begin && end && symbol->address >= begin->address &&
	       symbol->address < end->address;
}

static const struct layout *described_layout(struct catalog *catalog, const struct symbol *symbol)
{
	size_t length = source_name_length(symbol->name, strlen(symbol->name)), count;
	char *name __autofree = check_alloc(strndup(symbol->name, length));
	struct variable_info *variable = variables_named(catalog, name, &count);

	for (size_t i = 0; i < count; i++, variable++)
		if (variable->has_address ? is_at_address(catalog, variable, symbol) :
		    count == 1 && symbol->kind == SYMBOL_PERCPU && is_only_one(catalog, symbol))
			return is_init_data(catalog, symbol) ? NULL :
			       types_variable_layout(catalog->dwarf ?: catalog->types, variable);
	return NULL;
}

static const struct layout *known_layout(struct catalog *catalog, const struct symbol *symbol)
{
	for (const struct known_global *known = known_globals; known->variable; known++)
		if (!symbol->module && symbol_is_called(symbol->name, known->variable) &&
		    is_only_one(catalog, symbol))
			return catalog_structure(catalog, known->structure);
	return NULL;
}

static const struct layout *namesake_layout(struct catalog *catalog, const struct symbol *symbol)
{
	const struct layout *layout = types_layout(catalog->types, symbol->name);

	return layout && !structure_is_generic(symbol->name) && symbol->size - layout->size <= MAX_PADDING &&
	       !types_have_globals(catalog->dwarf ?: catalog->types) && is_only_one(catalog, symbol) ? layout : NULL;
}

const struct layout *global_layout(struct catalog *catalog, const struct symbol *symbol)
{
	const struct layout *layout;

	/* Neither BTF nor DWARF describes a module's ordinary variables, so do not load them. */
	if (symbol->module && symbol->kind != SYMBOL_PERCPU)
		return NULL;
	catalog_types(catalog);
	layout = described_layout(catalog, symbol) ?: known_layout(catalog, symbol) ?: namesake_layout(catalog, symbol);
	return layout && (layout->size <= symbol->size || symbol->open_ended) ? layout : NULL;
}

static void add_copies(const struct catalog *catalog, const struct symbol *symbol, u64 offset,
		       struct u64_list *addresses)
{
	const struct u64_list *cpus = &catalog->symbols->percpu_offsets;
	bool is_percpu = symbol->kind == SYMBOL_PERCPU;

	for (size_t i = 0; i < (is_percpu ? cpus->count : 1); i++)
		*append(addresses) = symbol->address + offset + (is_percpu ? cpus->items[i] : 0);
}

static void select_in_variable(const struct selection *selection, const char *name)
{
	struct catalog *catalog = selection->catalog;
	const struct symbol *symbol = NULL, *unknown = NULL;
	bool found = false;

	while ((symbol = next_variable(catalog, name, symbol))) {
		const struct layout *layout = global_layout(catalog, symbol);

		for (size_t i = 0; layout && i < layout->count; i++)
			if (!strcmp(layout->items[i].name, selection->member))
				add_copies(catalog, symbol, layout->items[i].offset, &selection->set->addresses);
		found |= !!layout;
		unknown = layout || is_init_data(catalog, symbol) ? unknown : symbol;
	}
	if (unknown && !found)
		catalog_warn_excluded(catalog, selection->name, "the variable %s, whose symbol cannot be matched to its type; add it as SYMBOL+OFFSET",
				      name);
}

static bool is_container(const struct container_list *containers, const char *structure)
{
	for (size_t i = 0; i < containers->count; i++)
		if (!strcmp(containers->items[i].name, structure))
			return true;
	return false;
}

static bool has_member(const struct layout *layout, const char *member)
{
	for (size_t i = 0; layout && i < layout->count; i++)
		if (!strcmp(layout->items[i].name, member))
			return true;
	return false;
}

static void list_candidates(struct catalog *catalog, const char *member,
			    const struct container_list *containers, struct string_list *names)
{
	struct types *types = catalog->dwarf ?: catalog->types;
	size_t count;
	struct variable_info *variable = types_variables(types, &count);

	for (size_t i = 0; i < count; i++, variable++)
		if ((!*variable->structure || is_container(containers, variable->structure)) &&
		    has_member(types_variable_layout(types, variable), member))
			*append(names) = xstrdup(variable->name);
	for (const struct known_global *known = known_globals; known->variable; known++)
		if (has_member(catalog_structure(catalog, known->structure), member))
			*append(names) = xstrdup(known->variable);
	for (size_t i = 0; i < containers->count; i++) {
		const struct symbol *symbol = next_variable(catalog, containers->items[i].name, NULL);

		if (symbol && !symbol->module && namesake_layout(catalog, symbol))
			*append(names) = xstrdup(symbol->name);
	}
	string_list_sort_unique(names);
}

void globals_select(const struct selection *selection, const struct container_list *containers)
{
	struct string_list names __cleanup(string_list_deinit) = {};
	struct catalog *catalog = selection->catalog;

	list_candidates(catalog, selection->member, containers, &names);
	for (size_t i = 0; i < names.count; i++)
		select_in_variable(selection, names.items[i]);
	if (names.count && !symtab_in_image(&catalog->symbols->table, DATA_ANCHOR))
		catalog_warn_excluded(catalog, selection->name, "global variables: " NO_VARIABLES_MESSAGE);
}

void globals_warn(const struct selection *selection)
{
	const char *name = selection->name, *member = selection->member;
	char *structure __autofree = check_alloc(strndup(member, strcspn(member, ".")));
	struct catalog *catalog = selection->catalog;

	if (known_globals_cover(structure))
		return;
	if (types_have_globals(catalog->dwarf ?: catalog->types))
		catalog_warn_excluded(catalog, name, "any variable with a struct %s in a module or inside a function; add it by name",
				      structure);
	else
		catalog_warn_excluded(catalog, name, "any global variable with a struct %s, since BTF does not describe globals; add it by name, or pass a --vmlinux that has DWARF",
				      structure);
}

static char *outer_variable(const char *name)
{
	static const char *const parts[] = { ".wait_lock", ".waiters.lock", ".rss.gp_wait.lock", ".rtmutex.wait_lock" };
	size_t length = strlen(name), outer = length;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (length > strlen(parts[i]) && !strcmp(name + length - strlen(parts[i]), parts[i]))
			outer = length - strlen(parts[i]);
	return outer < length ? check_alloc(strndup(name, outer)) : NULL;
}

bool inner_form_matches(struct catalog *catalog, const char *name)
{
	char *outer __autofree = outer_variable(name);

	return outer && variable_name_is_symbol(catalog->symbols, outer) && !types_layout(catalog_types(catalog), outer);
}

/* The variable's type may be unknown, but where another type has its spinlock, this one has no lock. */
int inner_form_select(const struct selection *selection, struct error *err)
{
	static const char *const structures[] = { "mutex", "rw_semaphore", "percpu_rw_semaphore", "qrwlock", "rt_mutex" };
	char *outer __autofree = outer_variable(selection->name);
	struct u64_list *addresses = &selection->set->addresses, starts = {};
	struct catalog *catalog = selection->catalog;
	size_t before = addresses->count;
	struct variable_place place;
	int ret = variable_resolve(catalog->symbols, outer, &starts, err);

	for (size_t i = 0; !ret && i < ARRAY_SIZE(structures) && variable_locate(catalog->symbols, *starts.items, &place); i++) {
		const struct layout *layout = types_layout(catalog_types(catalog), structures[i]);

		for (size_t j = 0; layout && place.symbol->size - layout->size <= MAX_PADDING && j < layout->count; j++)
			if (!strcmp(layout->items[j].name + strlen(structures[i]), selection->name + strlen(outer)) &&
			    !u64_list_has(addresses, *starts.items + layout->items[j].offset))
				add_copies(catalog, place.symbol, layout->items[j].offset, addresses);
	}
	free(starts.items);
	if (ret || addresses->count > before)
		return ret;
	if (!catalog->types)
		return fail(err, "'%s' needs type information; " NO_TYPES_MESSAGE, selection->name);
	return fail(err, "no lock named '%s': %s does not have the size of a lock with that member", selection->name, outer);
}
