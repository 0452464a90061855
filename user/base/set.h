/* SPDX-License-Identifier: GPL-2.0-only */
/* A set that owns its items, keeps them in order of arrival, and never moves them. */
#ifndef BASE_SET_H
#define BASE_SET_H

#include "base/types.h"

/* Empty when zeroed. */
struct set {
	void *tree;
	void **items;
	size_t count;
};

/* The member that equals @item, after adding a copy of its @size bytes if there was none. */
void *set_add(struct set *set, const void *item, size_t size,
	      int (*compare)(const void *a, const void *b));
void set_deinit(struct set *set);

#endif
