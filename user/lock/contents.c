// SPDX-License-Identifier: GPL-2.0-only
/*
 * BTF does not describe global variables, so the module is given all of a variable's memory: it
 * only compares addresses, and whatever is waited for there is a lock. Only a variable that is
 * itself a lock is left as it is, since the spinlock inside a mutex is not that mutex.
 */
#include <string.h>

#include "lock/contents.h"
#include "lock/variable.h"
#include "util/names.h"

/* These are named like locks, but a seqlock's spinlock comes after its count. */
static bool is_seqlock(const struct symbol *symbol)
{
	return symbol_is_called(symbol->name, "rename_lock") || symbol_is_called(symbol->name, "mount_lock");
}

static bool has_name_of_lock(const struct symbol *symbol)
{
	return ends_like_a_lock(symbol->name, strlen(symbol->name));
}

enum contents {
	CONTENTS_UNKNOWN,
	CONTENTS_LOCKS,
	CONTENTS_NO_LOCK,	/* but any word can have a bit lock */
};

/* Types know a variable only by its name, so all of that name have to agree. */
static enum contents contents_by_type(struct catalog *catalog, const struct symbol *symbol)
{
	char *name __autofree = check_alloc(strndup(symbol->name, source_name_length(symbol->name, strlen(symbol->name))));
	const struct symtab *table = &catalog->symbols->table;
	const struct variable_info *variable;
	const struct layout *layout;
	struct types *types;
	size_t count;

	if (symbol->module || symtab_next_named(table, name, symtab_next_named(table, name, NULL)))
		return CONTENTS_UNKNOWN;
	types = catalog_types(catalog);
	types = catalog->dwarf ?: types;
	variable = types_variables_named(types, name, &count);
	if (!count)
		return types_variable_is_scalar(types, name) ? CONTENTS_NO_LOCK : CONTENTS_UNKNOWN;
	layout = count == 1 && *variable->structure ? types_layout(types, variable->structure) : NULL;
	return !layout ? CONTENTS_UNKNOWN : layout->count ? CONTENTS_LOCKS : CONTENTS_NO_LOCK;
}

bool variable_may_have_no_lock(struct catalog *catalog, const char *name)
{
	struct u64_list starts = {};
	const struct symbol *symbol = variable_named_whole(catalog->symbols, name, &starts);

	free(starts.items);
	return symbol && !symbol->module && !has_name_of_lock(symbol) &&
	       contents_by_type(catalog, symbol) == CONTENTS_UNKNOWN;
}

static int compare_addresses(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

static bool add_ranges(struct u64_list *starts, u64 size, struct lock_set *set)
{
	struct slab_matcher class = { .offset = NO_OFFSET, .types = ~0ULL, .anywhere = true };

	if (starts->count > LOCKCTL_MAX_RANGES)
		return false;
	qsort(starts->items, starts->count, sizeof(u64), compare_addresses);
	for (size_t i = 0; i < starts->count; i++)
		if (!i || starts->items[i] >= starts->items[i - 1] + size)
			*append(&class.addresses) = (struct lockctl_range){ starts->items[i], starts->items[i] + size };
	*append(&set->classes) = class;
	return true;
}

/* A module's memory is reused once it is unloaded, and lockctl.ko follows that only for single addresses. */
static bool add_words(const struct u64_list *starts, u64 size, struct lock_set *set, struct u64_list *taken)
{
	if (taken->count + starts->count * (size / LOCK_ALIGNMENT) > LOCKCTL_MAX_LOCKS)
		return false;
	for (size_t i = 0; i < starts->count; i++) {
		for (u64 offset = LOCK_ALIGNMENT; offset + LOCK_ALIGNMENT <= size; offset += LOCK_ALIGNMENT) {
			if (u64_list_has(taken, starts->items[i] + offset))
				continue;
			*append(taken) = starts->items[i] + offset;
			if (taken != &set->addresses)
				*append(&set->addresses) = starts->items[i] + offset;
		}
	}
	return true;
}

static void select_rest(struct catalog *catalog, const char *name, const struct symbol *symbol,
			struct u64_list *starts, struct lock_set *set, struct u64_list *taken)
{
	if (has_name_of_lock(symbol) && symbol->size <= MAX_LOCK_SIZE && !is_seqlock(symbol))
		return;
	if (!has_name_of_lock(symbol) && contents_by_type(catalog, symbol) == CONTENTS_NO_LOCK)
		*append(&catalog->warnings) =
			xasprintf("by its type, '%s' is no lock and has none in it; only a bit lock can match", name);
	if (symbol->size <= LOCK_ALIGNMENT)
		return;
	if (symbol->module ? !add_words(starts, symbol->size, set, taken) : !add_ranges(starts, symbol->size, set))
		catalog_warn_excluded(catalog, name, "any lock that is not at its start, since it is too large; add those as %s+OFFSET",
				      name);
}

void select_inside_variable(struct catalog *catalog, const char *name, struct lock_set *set,
			    struct u64_list *taken)
{
	struct u64_list starts = {};
	const struct symbol *symbol = variable_named_whole(catalog->symbols, name, &starts);

	/* A short name such as zone_lock has precedence over a variable. */
	if (symbol && starts.count && u64_list_has(&set->addresses, starts.items[0]))
		select_rest(catalog, name, symbol, &starts, set, taken);
	free(starts.items);
}
