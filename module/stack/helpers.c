// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "stack/helpers.h"
#include "stack/stacks.h"

/* Our own, one or two helpers, and the caller. The lock is held, so each frame costs its waiters. */
#define USUAL_FRAMES	6

void lc_helpers_fill_filter(const struct ranges *helpers, u8 *filter)
{
	const struct lockctl_range *range;
	u64 first, nr, i;

	for (range = helpers->list; range < helpers->list + helpers->nr; range++) {
		/* A return address can be the end of its function. */
		first = range->start >> HELPER_FILTER_SHIFT;
		nr = min_t(u64, (range->end >> HELPER_FILTER_SHIFT) - first + 1, HELPER_FILTER_SIZE);
		for (i = 0; i < nr; i++)
			WRITE_ONCE(filter[(u16)(first + i)], 1);
		cond_resched();
	}
}

static unsigned long caller_in(const struct ranges *helpers, const struct backtrace *trace,
			       unsigned long site)
{
	unsigned int i = 0;

	while (i < trace->found && trace->frames[i] != site)
		i++;
	while (++i < trace->found) {
		/* A helper can be hooked itself. On powerpc, that replaces the frame of its caller. */
		bool is_ours = within_module_core(trace->frames[i] - 1, THIS_MODULE);

		if (is_ours && IS_ENABLED(CONFIG_PPC64))
			break;
		if (!is_ours && !ranges_contain_call(helpers, trace->frames[i]))
			return trace->frames[i];
	}
	return 0;
}

unsigned long lc_helpers_find_caller(const struct ranges *helpers, struct backtrace *trace,
				     unsigned long site)
{
	unsigned long caller;

	trace->wanted = 0;
	unwind_at_least(trace, USUAL_FRAMES);
	caller = caller_in(helpers, trace, site);
	if (caller || trace->found < USUAL_FRAMES)
		return caller;
	unwind_at_least(trace, HOOK_FRAMES);
	return caller_in(helpers, trace, site);
}
