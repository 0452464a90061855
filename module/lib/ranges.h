/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorted, disjoint ranges of kernel memory, which the tool finds by symbol. Empty when zeroed. */
#ifndef LOCKCTL_LIB_RANGES_H
#define LOCKCTL_LIB_RANGES_H

#include <linux/bsearch.h>
#include <linux/slab.h>

#include "lockctl.h"

struct ranges {
	unsigned int nr;
	struct lockctl_range *list;
};

static inline void ranges_deinit(struct ranges *ranges)
{
	kfree(ranges->list);
}

static inline size_t ranges_bytes(const struct ranges *ranges)
{
	return ranges->nr * sizeof(*ranges->list);
}

static inline int compare_to_range(const void *key, const void *element)
{
	const struct lockctl_range *range = element;
	unsigned long address = (unsigned long)key;

	return address < range->start ? -1 : address >= range->end;
}

/* Any context, like the next. */
static __always_inline bool ranges_contain(const struct ranges *ranges, unsigned long address)
{
	return __inline_bsearch((void *)address, ranges->list, ranges->nr, sizeof(*ranges->list),
				compare_to_range);
}

static __always_inline bool ranges_contain_call(const struct ranges *ranges,
						unsigned long return_address)
{
	/* A call can be the last instruction of its function. */
	return ranges_contain(ranges, return_address - 1);
}

#endif
