/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lock helper takes a lock for its caller, and returns with it held. The tool passes their ranges,
 * so that an acquisition is known by the code that wanted the lock.
 */
#ifndef LOCKCTL_STACK_HELPERS_H
#define LOCKCTL_STACK_HELPERS_H

#include "lib/ranges.h"
#include "stack/unwinder.h"

/*
 * A test that is cheap enough for every acquisition: a byte for each 64 bytes of text, modulo
 * 4 MiB. It passes about one in a hundred other sites too.
 */
#define HELPER_FILTER_SIZE	(U16_MAX + 1)
#define HELPER_FILTER_SHIFT	6

static __always_inline bool may_be_in_helper(const u8 *filter, unsigned long site)
{
	return filter[(u16)(site >> HELPER_FILTER_SHIFT)];
}

/* Adds @helpers to @filter, which has HELPER_FILTER_SIZE bytes. */
void lc_helpers_fill_filter(const struct ranges *helpers, u8 *filter);

/*
 * From the hook of a lock function that returns to @site in one of @helpers: returns the first frame
 * outside them, or 0 if the stack does not show it. Any context in which RCU is watching, with
 * preemption off.
 */
unsigned long lc_helpers_find_caller(const struct ranges *helpers, struct backtrace *trace,
				     unsigned long site);

#endif
