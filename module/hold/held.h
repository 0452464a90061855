/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stack of held locks. The hooks call the first group of functions, in probe context but with
 * interrupts and preemption as the lock function has them. The fast paths call nothing, and reach
 * the slow paths by tail calls.
 */
#ifndef LOCKCTL_HOLD_HELD_H
#define LOCKCTL_HOLD_HELD_H

#include "hold/state.h"

/* @kind is the lock's type, and may have HELD_DOWNGRADED. @site is where the function returns to. */
void lc_held_acquired(unsigned long lock, unsigned long site, u64 kind);

/* For a lock function that was entered at the stamp @since, and may have called another. */
void lc_held_acquired_outer(unsigned long lock, unsigned long site, unsigned int type, u64 since);

/* Before the lock is released. */
void lc_held_release(unsigned long lock, unsigned long site, unsigned int type);

/* Around an unlock function that does more work under the lock first, or may call another. */
void lc_held_begin_release(unsigned long lock, unsigned int type);
void lc_held_end_release(unsigned long lock, unsigned long site, unsigned int type);

/* From the lock probes, for each wait that ends. @counted are the captures that count it. */
void lc_held_wait_end(const struct probe_context *context, const struct open_wait *wait,
		      const struct wait_result *result, unsigned long counted);

/* From the sampler: does this CPU's task, or an interrupt of it, hold a lock of the capture's watch? */
bool lc_held_is_watched(struct holds *holds);

/* A wrapper of a type with no other lock at its address can use this in place of lc_held_acquired(). */
static __always_inline bool held_push_fast(unsigned long lock, unsigned long site, unsigned int type)
{
	struct held_lock *held;
	struct hold_cpu *cpu;
	unsigned long flags;
	bool done = false;

	if (unlikely(preempt_count() & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)))
		return false;
	raw_local_irq_save(flags);
	cpu = raw_cpu_read(lc_hold_only);
	if (likely(cpu && cpu->top < cpu->fast_limit)) {
		held = cpu->top;
		held->lock = lock;
		held->site = site;
		held->kind = type;
		held->start = (IS_ENABLED(CONFIG_X86) ? stamp_cycles() : stamp_now()) - cpu->skew;
		/* A sampler's NMI reads the stack. */
		barrier();
		cpu->top = held + 1;
		done = true;
	}
	raw_local_irq_restore(flags);
	return done;
}

/* The same for lc_held_release(). It needs no type, since it ends only the latest hold. */
static __always_inline bool held_pop_fast(unsigned long lock)
{
	struct hold_entry *entry;
	struct held_lock *held;
	struct hold_cpu *cpu;
	unsigned long flags;
	bool done = false;
	u64 length, tag;

	raw_local_irq_save(flags);
	cpu = raw_cpu_read(lc_hold_only);
	if (unlikely(!cpu))
		goto out;
	held = cpu->top - 1;
	length = (IS_ENABLED(CONFIG_X86) ? stamp_cycles() : stamp_now()) - cpu->skew - held->start;
	tag = hold_tag(cpu->task_tag, held->kind);
	entry = &cpu->cache[hold_hash(lock, held->site, tag)];
	if (likely(held->lock == lock && entry_is_for(entry, lock, held->site, tag) &&
		   length < entry->fast_max && !atomic_read(entry->contended))) {
		entry->count++;
		entry->total += length;
		cpu->skew += cpu->pair_cost;
		cpu->top = held;
		done = true;
	}
out:
	raw_local_irq_restore(flags);
	return done;
}

/* The rest is for hold/sched.c and hold/holds.c, with interrupts off. */

/* Returns the new element, or NULL after counting the loss. */
struct held_lock *lc_held_push(struct hold_cpu *cpu, const struct held_lock *held,
			       struct task_struct *task);
void lc_held_remove(struct hold_cpu *cpu, struct held_lock *held);

/* Adds @held, which is on no stack any more, to the totals. @now is a stamp. */
void lc_held_end(struct hold_cpu *cpu, const struct held_lock *held, struct task_struct *task,
		 unsigned long release_site, u64 now);

/* Ends or drops those of the current task's sleeping locks that it does not hold any more. */
void lc_held_check(struct hold_cpu *cpu, u64 now);

/* Has another task released the lock since the stamp @since, or does the lock show that it is free? */
bool lc_held_is_stale(const struct holds *holds, const struct held_lock *held,
		      const struct task_struct *task, u64 since);

static inline void held_split(struct held_lock *held)
{
	if (held->kind & HELD_SPLIT)
		return;
	held->waited = 0;
	held->inner = 0;
	held->asleep = 0;
	held->preempted = 0;
	held->kind |= HELD_SPLIT;
}

/* Is this known to be a hold that will be counted when it ends? */
static inline bool held_is_whole(const struct held_lock *held)
{
	return !(held->kind & (HELD_ACQUIRING | HELD_LOST));
}

#endif
