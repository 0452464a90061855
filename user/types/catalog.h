/* SPDX-License-Identifier: GPL-2.0-only */
/* Structures by name: where each is defined, and what has been worked out about it. */
#ifndef TYPES_CATALOG_H
#define TYPES_CATALOG_H

#include "base/set.h"
#include "types/source.h"

struct definition {
	struct type_ref type;
	u64 fingerprint;
};

struct catalog_entry {
	char *name;
	struct definition *items;
	size_t count;
	bool settled;		/* @layout is the answer, even if it is NULL */
	struct layout *layout;
};

/* Empty when zeroed. */
struct catalog {
	struct set entries;
};

/* An unknown @name gets an entry with no definitions. */
struct catalog_entry *catalog_get(struct catalog *catalog, const char *name);

/* Of the definitions of one name with equal fingerprints, only the first is kept. */
void catalog_define(struct catalog *catalog, const char *name, struct type_ref type,
		    u64 fingerprint);

void catalog_deinit(struct catalog *catalog);

#endif
