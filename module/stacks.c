// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bsearch.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "stacks.h"

int stacks_set_ranges(struct stacks *stacks, const void *ranges, unsigned int nr)
{
	u64 floor = 0;
	unsigned int i;

	stacks->ranges = kmemdup(ranges, nr * sizeof(*stacks->ranges), GFP_KERNEL);
	if (!stacks->ranges)
		return -ENOMEM;
	stacks->nr_ranges = nr;
	for (i = 0; i < nr; i++) {
		if (stacks->ranges[i].start < floor ||
		    stacks->ranges[i].end <= stacks->ranges[i].start)
			return -EINVAL;
		floor = stacks->ranges[i].end;
	}
	return 0;
}

void stacks_deinit(struct stacks *stacks)
{
	table_deinit(&stacks->table);
	kfree(stacks->ranges);
}

static int compare_to_range(const void *key, const void *element)
{
	const struct lockctl_range *range = element;
	unsigned long address = (unsigned long)key;

	return address < range->start ? -1 : address >= range->end;
}

static bool is_leading_frame(const struct stacks *stacks, unsigned long return_address)
{
	/* A call can be the last instruction of its function. */
	unsigned long call = return_address - 1;

	return within_module_core(call, THIS_MODULE) ||
	       __inline_bsearch((void *)call, stacks->ranges, stacks->nr_ranges,
				sizeof(*stacks->ranges), compare_to_range);
}

unsigned int stacks_count_lead(const struct stacks *stacks, const struct unwound *unwound)
{
	unsigned int lead = 0;

	while (lead < unwound->found && is_leading_frame(stacks, unwound->frames[lead]))
		lead++;
	return min_t(unsigned int, lead + stacks->skip, MAX_STACK_LEAD);
}

u32 stacks_store(struct stacks *stacks, struct unwound *unwound, unsigned int lead)
{
	const u64 *entry;
	unsigned int i;

	if (lead >= unwound->found)
		return NO_STACK;
	for (i = unwound->found; i < lead + stacks->depth; i++)
		unwound->frames[i] = 0;
	entry = table_insert(&stacks->table, (const u64 *)&unwound->frames[lead]);
	return entry ? table_offset_of(&stacks->table, entry) : NO_STACK;
}

unsigned int stacks_frames(const struct stacks *stacks, u32 id, const u64 **frames)
{
	unsigned int nr = 0;

	*frames = table_at_offset(&stacks->table, id);
	while (nr < stacks->depth && (*frames)[nr])
		nr++;
	return nr;
}
