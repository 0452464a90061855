/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Waits that have begun and not yet ended, for all captures together.
 *
 * A spinning wait stays on its CPU, so it sits on a stack that belongs to that
 * CPU and context. A sleeper can wake anywhere, so it claims a slot in a shared
 * table, found by its task. Waits that no capture wants are kept too: that is
 * how an end with no begin is told from the end of a wait that was filtered out.
 *
 * Only the waiter writes to its record, except that a capture that is stopping
 * clears its own bits in @captures.
 */
#ifndef LOCKCTL_WAITS_H
#define LOCKCTL_WAITS_H

#include <linux/percpu.h>
#include <linux/preempt.h>

#include "lockctl.h"
#include "stacks.h"

#define MAX_SPIN_DEPTH		4

/* Bit N of open_wait.captures: capture N counts this wait. */
#define WAIT_COUNTED_MASK	GENMASK(LOCKCTL_MAX_CAPTURES - 1, 0)
/* Bit N above those: capture N was running when it began. */
#define WAIT_SEEN_SHIFT		LOCKCTL_MAX_CAPTURES

struct open_wait {
	unsigned long lock;
	unsigned long captures;		/* 0 once the wait has ended */
	u64 start;
	pid_t tid;
	u8 type;
	u8 context;
	u32 stack[LOCKCTL_MAX_CAPTURES];	/* set for those that count it by stack */
};

/* What one CPU needs in one context; nothing in the same context can interrupt it. */
struct probe_context {
	bool busy;			/* a probe is running here */
	u8 id;				/* enum lockctl_context */
	unsigned int depth;		/* counts on past MAX_SPIN_DEPTH */
	struct open_wait spinning[MAX_SPIN_DEPTH];
	struct unwound unwound;
};

struct probe_contexts {
	struct probe_context of[LOCKCTL_NR_CONTEXTS];
};

extern struct probe_contexts __percpu *probe_contexts;

int waits_init(void);
void waits_deinit(void);
size_t waits_bytes(void);

/* Calls @fn on every record, open or not, while probes go on using them. May sleep. */
void waits_for_each(void (*fn)(struct open_wait *wait, void *arg), void *arg);

/* The sleeper functions are about the current task. Task context, preemption off. */
struct open_wait *sleeper_find(unsigned long lock);
struct open_wait *sleeper_claim(void);
void sleeper_release(struct open_wait *wait);

/* For an end that has no record: is it that of a wait for which sleeper_claim() failed? */
bool sleeper_end_refusal(void);

/*
 * Take @stamps out of each wait that encloses the present moment in @context.
 * Any context, preemption off.
 */
void waits_discount(struct probe_context *context, u64 stamps);

/* Any context, preemption off. */
static __always_inline struct probe_context *this_probe_context(void)
{
	struct probe_context *context = this_cpu_ptr(probe_contexts)->of;

	if (unlikely(preempt_count() & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)))
		context += interrupt_context_level();
	return context;
}

#endif
