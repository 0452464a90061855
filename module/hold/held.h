/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stack of held locks. The hooks call the first group of functions, in probe context but with
 * interrupts and preemption as the lock function has them. The fast paths call nothing, and reach
 * the slow paths by tail calls.
 */
#ifndef LOCKCTL_HOLD_HELD_H
#define LOCKCTL_HOLD_HELD_H

#include "hold/state.h"

/* The type of a function that takes or releases no lock. No lock has it. */
#define NO_LOCK_TYPE	(LOCKCTL_NR_TYPES - 1)

/* @kind is the lock's type, with any flag of the acquisition. @site is where the function returns to. */
void lc_held_acquired(unsigned long lock, unsigned long site, u64 kind);

/* For a lock function that was entered at the stamp @since, and may have called another. */
void lc_held_acquired_outer(unsigned long lock, unsigned long site, unsigned int type, u64 since);

/* Before the lock is released. */
void lc_held_release(unsigned long lock, unsigned long site, unsigned int type);

/* Around an unlock function that does more work under the lock first, or may call another. */
void lc_held_begin_release(unsigned long lock, unsigned long site, unsigned int type);
void lc_held_end_release(unsigned long lock, unsigned int type);

/* From the lock probes, for each wait that ends. @counted are the captures that count it. */
void lc_held_wait_end(const struct probe_context *context, const struct open_wait *wait,
		      const struct wait_result *result, unsigned long counted);

/* From a sample: does this CPU's task, or an interrupt of it, hold a lock that is watched or delayed? */
bool lc_held_is_watched(struct holds *holds);

/* The rest of held_release(), with interrupts off. @read is the length of the CPU's latest hold. */
void lc_held_release_rest(unsigned long lock, unsigned long site, const unsigned int *type,
			  unsigned long flags, u64 read);

static __always_inline u64 fast_stamp(void)
{
	return IS_ENABLED(CONFIG_X86) ? stamp_cycles() : stamp_now();
}

/* Not in an NMI. With @may_be_inner, fails if the latest hold has the same address. */
static __always_inline bool held_push_fast(unsigned long lock, unsigned long site, u64 kind,
					   bool may_be_inner)
{
	unsigned long flags = compat_irq_save();
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);
	struct open_hold *held = cpu->top;

	if (unlikely(held >= cpu->fast_limit || may_be_in_helper(cpu->helper_filter, site) ||
		     (may_be_inner && held[-1].lock == lock))) {
		compat_irq_restore(flags);
		return false;
	}
	held->lock = lock;
	held->site = site;
	held->kind = kind;
	held->start = fast_stamp() - cpu->skew;
	/* A sampler's NMI reads the stack. */
	barrier();
	cpu->top = held + 1;
	compat_irq_restore(flags);
	return true;
}

/* As lc_held_acquired(), for any type but a socket's. @may_be_inner: it may be a socket's spinlock. */
static __always_inline void held_acquire(unsigned long lock, unsigned long site, u64 kind,
					 bool may_be_inner)
{
	if (unlikely(preempt_count() & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET) ||
		     !held_push_fast(lock, site, kind, may_be_inner)))
		lc_held_acquired(lock, site, kind);
}

/* As lc_held_release(), which is not called if *@type is NO_LOCK_TYPE. */
static __always_inline void held_release(unsigned long lock, unsigned long site, const unsigned int *type)
{
	unsigned long flags = compat_irq_save();
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);
	u64 read = fast_stamp() - cpu->skew - cpu->top[-1].start;
	u64 tag = hold_tag(cpu->task_tag, cpu->top[-1].kind);
	struct hold_entry *entry = &cpu->cache[hold_hash(lock, cpu->top[-1].site, tag)];

	if (unlikely(cpu->top[-1].lock != lock || !entry_is_for(entry, lock, cpu->top[-1].site, tag) ||
		     read >= entry->fast_max || atomic_read(entry->contended))) {
		lc_held_release_rest(lock, site, type, flags, read);
		return;
	}
	entry->count++;
	entry->total += read;
	cpu->skew += cpu->pair_cost;
	cpu->top--;
	compat_irq_restore(flags);
}

/* The rest is for this folder, with interrupts off. */

static inline u64 kind_here(unsigned int type)
{
	unsigned long count = preempt_count();
	bool in_task = !(count & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET));

	return type | FIELD_PREP(KIND_CONTEXT, in_task ? LOCKCTL_CONTEXT_TASK : interrupt_context_level());
}

/* Finds the latest hold of a lock that has all of @flags. */
static inline struct open_hold *find_held(struct hold_cpu *cpu, unsigned long lock, unsigned int type,
					  u64 flags)
{
	struct open_hold *held;

	for_each_held(held, cpu)
		if (held->lock == lock && (held->kind & (KIND_TYPE | flags)) == (type | flags))
			return held;
	return NULL;
}

/* For an acquisition, of which @new has the lock, site and kind. */
void lc_held_add(struct hold_cpu *cpu, struct open_hold *new, u64 now);

/* Returns the new element, or NULL after counting the loss. */
struct open_hold *lc_held_push(struct hold_cpu *cpu, const struct open_hold *held,
			       struct task_struct *task);
void lc_held_remove(struct hold_cpu *cpu, struct open_hold *held);

/* Adds @held, which is on no stack any more, to the totals. @now is a stamp. */
void lc_held_end(struct hold_cpu *cpu, const struct open_hold *held, struct task_struct *task,
		 unsigned long release_site, u64 now);

/* Ends or drops those of the current task's sleeping locks that it does not hold any more. */
void lc_held_check(struct hold_cpu *cpu, u64 now);

/* For a release without a hold. */
void lc_held_note_orphan(struct holds *holds, unsigned long lock, unsigned int type, u64 now);

/* Has another task released the lock since the stamp @since, or does the lock show that it is free? */
bool lc_held_is_stale(const struct holds *holds, const struct open_hold *held,
		      const struct task_struct *task, u64 since);

static inline void held_split(struct open_hold *held)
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
static inline bool held_is_whole(const struct open_hold *held)
{
	return !(held->kind & (HELD_ACQUIRING | HELD_LOST));
}

#endif
