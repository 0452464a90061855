// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "stacks.h"

void stacks_deinit(struct stacks *stacks)
{
	table_deinit(&stacks->table);
	ranges_deinit(&stacks->plumbing);
}

static bool is_leading_frame(const struct stacks *stacks, unsigned long return_address)
{
	return within_module_core(return_address - 1, THIS_MODULE) ||
	       ranges_hold_call(&stacks->plumbing, return_address);
}

static unsigned int count_plumbing(const struct stacks *stacks, const struct unwound *unwound)
{
	unsigned int nr = 0;

	while (nr < unwound->found && is_leading_frame(stacks, unwound->frames[nr]))
		nr++;
	return nr;
}

unsigned int stacks_count_lead(const struct stacks *stacks, const struct unwound *unwound)
{
	return min_t(unsigned int, count_plumbing(stacks, unwound) + stacks->skip, MAX_STACK_LEAD);
}

static u32 store(struct stacks *stacks, struct unwound *unwound, unsigned int lead, bool may_add)
{
	const u64 *key = (const u64 *)&unwound->frames[lead], *entry;
	unsigned int i;

	if (lead >= unwound->found)
		return NO_STACK;
	for (i = unwound->found; i < lead + stacks->depth; i++)
		unwound->frames[i] = 0;
	entry = may_add ? table_insert(&stacks->table, key) : table_find(&stacks->table, key);
	return entry ? table_offset_of(&stacks->table, entry) : NO_STACK;
}

u32 stacks_store(struct stacks *stacks, struct unwound *unwound, unsigned int lead)
{
	return store(stacks, unwound, lead, true);
}

/* An interrupt can land on any instruction, so these would crowd out the waiters' stacks. */
u32 stacks_store_owner(struct stacks *stacks, struct unwound *unwound)
{
	unsigned int lead = min_t(unsigned int, count_plumbing(stacks, unwound), MAX_STACK_LEAD);

	return store(stacks, unwound, lead, !table_is_half_full(&stacks->table));
}

unsigned int stacks_frames(const struct stacks *stacks, u32 id, const u64 **frames)
{
	unsigned int nr = 0;

	*frames = table_at_offset(&stacks->table, id);
	while (nr < stacks->depth && (*frames)[nr])
		nr++;
	return nr;
}
