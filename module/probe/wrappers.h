/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel functions that the hooks need, and the wrappers to which their calls are redirected. */
#ifndef LOCKCTL_PROBE_WRAPPERS_H
#define LOCKCTL_PROBE_WRAPPERS_H

#include <linux/percpu-defs.h>

#include "lib/compat.h"
#include "lockctl.h"

/* The ftrace handler searches in this order, so the most frequent come first. */
enum function_id {
#ifdef COMPAT_QUEUED_SPINLOCKS
	FN_SPINLOCK,
#endif
#if defined(CONFIG_QUEUED_SPINLOCKS) && defined(CONFIG_PARAVIRT_SPINLOCKS)
	FN_PV_SPINLOCK,
#endif
#ifndef CONFIG_PREEMPT_RT
	FN_RWSEM,
#endif
	NR_PLAIN_FUNCTIONS,		/* each call of those above is wrapped */
	FN_FINISH_WAIT = NR_PLAIN_FUNCTIONS,
#ifdef COMPAT_VMA_REFCOUNT
	FN_VMA,
#endif
	FN_SOCKET,
	FN_BIT,
	FN_IO_SCHEDULE,
#ifdef CONFIG_QUEUED_RWLOCKS
	FN_RWLOCK,
#endif
	FN_PERCPU_RWSEM,
	FN_RCU_SYNC,
	FN_WAKE_PAGE,
	NR_FUNCTIONS,
};

struct hook_function {
	unsigned long start;		/* 0 until a client has passed its address */
	unsigned long size;
	unsigned long resume;		/* just after its ftrace site; known from the first call */
	enum lockctl_hook hook;
	u32 other_hooks;		/* that need it too: bit N for hook N */
	bool is_shared;			/* a call has also had another tracer's handler */

	/* Is a call with this argument to be wrapped? NULL: each one is. Probe context. */
	bool (*may_wait)(unsigned long arg0);
	const void *wrapper;		/* NULL if only the address is needed */
	const char *name;
};

/* By enum function_id. Ends with a NULL name. */
extern struct hook_function lc_hook_functions[];

/* A task can change CPUs between any two of these counts, so only their sums have a meaning. */
struct call_counts {
	unsigned long redirected[NR_FUNCTIONS];	/* calls that the handler wanted wrapped */
	unsigned long entered[NR_FUNCTIONS];	/* those that reached their wrapper */
	unsigned long sleepers;			/* tasks in a wrapper in which they can sleep */
};

DECLARE_PER_CPU(struct call_counts, lc_call_counts);

/*
 * For each call of finish_wait() while a capture runs. Returns whether to wrap it, or else ends any
 * wait that it belongs to. Probe context, but preemption may be on.
 */
bool lc_wrappers_at_finish_wait(unsigned long queue, unsigned long entry, bool can_wrap);

#endif
