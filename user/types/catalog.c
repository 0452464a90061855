// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/memory.h"
#include "types/catalog.h"
#include "types/layout.h"

/* Each module can bring its own copy of a structure. A name with more is given up on. */
#define MAX_DEFINITIONS	512

static int compare_entries(const void *a, const void *b)
{
	const struct catalog_entry *left = a, *right = b;

	return strcmp(left->name, right->name);
}

struct catalog_entry *catalog_get(struct catalog *catalog, const char *name)
{
	struct catalog_entry key = { .name = (char *)name }, *entry;
	size_t before = catalog->entries.count;

	entry = set_add(&catalog->entries, &key, sizeof(key), compare_entries);
	if (catalog->entries.count != before)
		entry->name = xstrdup(name);
	return entry;
}

void catalog_define(struct catalog *catalog, const char *name, struct type_ref type,
		    u64 fingerprint)
{
	struct catalog_entry *entry;

	if (!*name || strnlen(name, TYPE_NAME_SIZE) == TYPE_NAME_SIZE)
		return;
	entry = catalog_get(catalog, name);
	for (size_t i = 0; i < entry->count; i++)
		if (entry->items[i].fingerprint == fingerprint)
			return;
	if (entry->count == MAX_DEFINITIONS)
		entry->settled = true;
	else
		*append(entry) = (struct definition){ type, fingerprint };
}

void catalog_deinit(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->entries.count; i++) {
		struct catalog_entry *entry = catalog->entries.items[i];

		layout_free(entry->layout);
		free(entry->items);
		free(entry->name);
	}
	set_deinit(&catalog->entries);
}
