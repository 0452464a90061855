/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A capture's call stacks, each stored once and named by an ID. The table is
 * shared by all CPUs and never drained, because a wait can outlive any drain.
 */
#ifndef LOCKCTL_STACKS_H
#define LOCKCTL_STACKS_H

#include "lockctl.h"
#include "table.h"

#define NO_STACK	0

/* The most frames that can lie between the unwinder and the first one kept. */
#define MAX_STACK_LEAD	(32 + LOCKCTL_MAX_STACK_SKIP)

/* One event's stack, so that several captures need not unwind it again. */
struct unwound {
	unsigned int asked;		/* set to 0 for each new event */
	unsigned int found;
	unsigned long frames[MAX_STACK_LEAD + LOCKCTL_MAX_STACK_DEPTH];
};

struct stacks {
	struct table table;
	unsigned int depth;
	unsigned int skip;
	unsigned int nr_ranges;
	struct lockctl_range *ranges;
	u8 lead[LOCKCTL_NR_TYPES];	/* the longest seen, by lock type */
};

static inline struct table_shape stacks_shape(const struct stacks *stacks)
{
	return (struct table_shape){ .key_words = stacks->depth };
}

/* Copies @nr ranges from @ranges, which need not be aligned. */
int stacks_set_ranges(struct stacks *stacks, const void *ranges, unsigned int nr);
void stacks_deinit(struct stacks *stacks);

/* The ID of the current stack, or NO_STACK. Any context, preemption off. */
u32 stacks_intern(struct stacks *stacks, struct unwound *unwound, unsigned int type);

/* Sets @frames and returns their number. */
unsigned int stacks_frames(const struct stacks *stacks, u32 id, const u64 **frames);

#endif
