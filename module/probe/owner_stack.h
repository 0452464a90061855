/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stacks of lock owners. When a wait begins, the waiter marks the owner's stack as wanted,
 * and it picks the stack up when the wait ends. In between, the stack is unwound by any of:
 *
 *  - the waiter itself, if the owner is not running;
 *  - an IPI to the owner's CPU, if it is running;
 *  - the owner as it releases the lock, on a kernel with lock:contended_release.
 *
 * The latest stack wins. The exchange goes through stack/owner_slots.h.
 */
#ifndef LOCKCTL_PROBE_OWNER_STACK_H
#define LOCKCTL_PROBE_OWNER_STACK_H

#include <linux/sched.h>

struct open_wait;
struct backtrace;

/*
 * Attached while any capture wants owners' stacks, and only while the lock probes are attached,
 * whose per-CPU state it uses. These sleep. The caller holds lc_dispatch_mutex.
 */
int lc_owner_stack_attach(void);
void lc_owner_stack_detach(void);

/* Starts to get @owner's stack for @captures. Task context, in a probe, under rcu_read_lock(). */
void lc_owner_stack_collect(unsigned long captures, const struct open_wait *wait,
			    struct task_struct *owner, struct backtrace *trace);

#endif
