// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "base/memory.h"
#include "base/set.h"

void *set_add(struct set *set, const void *item, size_t size,
	      int (*compare)(const void *a, const void *b))
{
	void **node = must_have(tsearch(item, &set->tree, compare));

	if (*node == item) {
		*node = memcpy(xzalloc(size), item, size);
		*append(set) = *node;
	}
	return *node;
}

void set_deinit(struct set *set)
{
	tdestroy(set->tree, free);
	free(set->items);
}
