/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The latest stack of each lock's owner, which probe/owner_stack.c takes. The table is small and
 * direct-mapped, so a hash collision loses a stack but never yields a wrong one. Any context.
 */
#ifndef LOCKCTL_STACK_OWNER_SLOTS_H
#define LOCKCTL_STACK_OWNER_SLOTS_H

#include <linux/bitfield.h>

#include "lib/clock.h"
#include "stack/stacks.h"

#define OWNER_RESULT_HASH	GENMASK_ULL(63, 32)
#define OWNER_RESULT_STACK	GENMASK_ULL(31, 0)

struct owner_stack_slot {
	u64 wanted;		/* the hash of a lock and its owner */
	u64 result;		/* half of such a hash, and a stack ID */
	u64 stamp;		/* when @result was stored */
};

#define OWNER_STACK_BITS	10
#define OWNER_STACKS_BYTES	(sizeof(struct owner_stack_slot) << OWNER_STACK_BITS)

static inline u64 owner_hash(unsigned long lock, pid_t tid)
{
	u64 hash = (lock * GOLDEN_RATIO_64 ^ tid) * GOLDEN_RATIO_64;

	return hash ^ hash >> 32;
}

static inline struct owner_stack_slot *owner_slot(struct owner_stack_slot *slots, u64 hash)
{
	return &slots[hash % BIT(OWNER_STACK_BITS)];
}

static inline void owner_stack_store(struct owner_stack_slot *slots, u64 hash, u32 stack)
{
	struct owner_stack_slot *slot = owner_slot(slots, hash);

	WRITE_ONCE(slot->result, (hash & OWNER_RESULT_HASH) | stack);
	/* Pairs with owner_stack_find(): a new stamp is never seen with an older result. */
	smp_store_release(&slot->stamp, stamp_now());
}

/* Returns the ID of a stack that was stored after the stamp @since, or NO_STACK. */
static inline u32 owner_stack_find(struct owner_stack_slot *slots, u64 hash, u64 since)
{
	struct owner_stack_slot *slot = owner_slot(slots, hash);
	/* Pairs with owner_stack_store(). */
	u64 stamp = smp_load_acquire(&slot->stamp);
	u64 found = READ_ONCE(slot->result);

	if ((s64)(stamp - since) < 0 || (found ^ hash) & OWNER_RESULT_HASH)
		return NO_STACK;
	return FIELD_GET(OWNER_RESULT_STACK, found);
}

#endif
