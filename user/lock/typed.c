// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "lock/globals.h"
#include "lock/names.h"
#include "lock/typed.h"
#include "lock/variable.h"

/* A name that fails leaves nothing behind in @set or among the warnings. */
static int try_name(struct catalog *catalog, const char *name, struct lock_set *set)
{
	size_t nr_warnings = catalog->warnings.count;
	struct lock_set found __cleanup(lock_set_deinit) = {};
	struct error ignored;
	int ret = select_locks(catalog, name, &found, &ignored);

	while ((ret || !set) && catalog->warnings.count > nr_warnings)
		free(catalog->warnings.items[--catalog->warnings.count]);
	if (ret || !set)
		return ret;
	for (size_t i = 0; i < found.addresses.count; i++)
		*append(&set->addresses) = found.addresses.items[i];
	for (size_t i = 0; i < found.classes.count; i++)
		*append(&set->classes) = found.classes.items[i];
	found.classes.count = 0;
	return 0;
}

/* A variable keeps its name even if it is refused, so that the user is told why. */
static bool kernel_has(void *data, const char *name)
{
	struct catalog *catalog = data;

	return variable_exists(catalog->symbols, name) || !try_name(catalog, name, NULL);
}

static void list_structure(struct types *types, const char *structure, struct string_list *names)
{
	const struct layout *layout = types_layout(types, structure);

	for (size_t i = 0; layout && i < layout->count; i++)
		*append(names) = xstrdup(layout->items[i].name);
}

static void kernel_list(void *data, const char *structure, const char *field, struct string_list *names)
{
	struct string_list structures __cleanup(string_list_deinit) = {};
	struct types *types = catalog_types(data);

	if (structure)
		*append(&structures) = xstrdup(structure);
	else
		types_with_field(types, field, &structures);
	for (size_t i = 0; i < structures.count; i++)
		list_structure(types, structures.items[i], names);
	string_list_sort_unique(names);
}

static void kernel_list_variable(void *data, const char *variable, struct string_list *members,
				 struct string_list *names)
{
	struct catalog *catalog = data;
	struct u64_list starts = {};
	const struct symbol *symbol = variable_named_whole(catalog->symbols, variable, &starts);
	const struct layout *layout = symbol ? global_layout(catalog, symbol) : NULL;

	for (size_t i = 0; layout && i < layout->count; i++) {
		*append(members) = xstrdup(layout->items[i].name);
		*append(names) = xasprintf("%s+0x%llx", variable, layout->items[i].offset);
	}
	free(starts.items);
}

int respell_in_kernel(struct catalog *catalog, const char *typed, struct spelling *spelling, struct error *err)
{
	const struct lock_namespace kernel = { kernel_has, kernel_list, kernel_list_variable, catalog, true };

	return respell_lock(typed, &kernel, spelling, err);
}

/* "&name" is read as a slab cache, but whoever typed it may have meant a variable. */
static int fail_selecting(struct catalog *catalog, const char *name, struct error *err)
{
	char *cache __autofree = *name == '&' ? check_alloc(strndup(name + 1, strcspn(name + 1, "|+"))) : NULL;

	if (cache && *cache && !caches_find(catalog_caches(catalog), cache))
		return fail(err, "%s; nor is there such a variable", err->message);
	return -1;
}

int select_typed_locks(struct catalog *catalog, char **name, struct lock_set *set, struct error *err)
{
	struct spelling spelling __cleanup(spelling_deinit) = {};

	if (!try_name(catalog, *name, set))
		return 0;
	if (respell_in_kernel(catalog, *name, &spelling, err))
		return -1;
	if (select_locks(catalog, spelling.name, set, err))
		return fail_selecting(catalog, spelling.name, err);
	spelling_apply(&spelling, name, &catalog->warnings);
	return 0;
}
