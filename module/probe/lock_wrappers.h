/* SPDX-License-Identifier: GPL-2.0-only */
/* The lock functions, and what runs around them while a capture has holds or a trace. */
#ifndef LOCKCTL_PROBE_LOCK_WRAPPERS_H
#define LOCKCTL_PROBE_LOCK_WRAPPERS_H

/* For probe/lock_entry.S. lc_lock_sites[] is indexed by these bits of a function's @resume. */
#define LOCK_SITE_MASK		0x3ff8
#define LOCK_FUNCTION_RESUME	0
#define LOCK_FUNCTION_REDIRECT	8

#ifndef __ASSEMBLY__
#include "hold/held.h"
#include "lib/compat.h"

#if defined(CONFIG_SMP) && defined(CONFIG_UNINLINE_SPIN_UNLOCK) && \
	!defined(CONFIG_INLINE_SPIN_UNLOCK_IRQ) && !defined(CONFIG_INLINE_SPIN_LOCK)
#define SEES_SPINLOCKS
#endif

#if defined(CONFIG_SMP) && !defined(CONFIG_PREEMPT_RT) && !defined(CONFIG_INLINE_READ_UNLOCK) && \
	!defined(CONFIG_INLINE_WRITE_UNLOCK) && !defined(CONFIG_INLINE_READ_LOCK)
#define SEES_RWLOCKS
#endif

struct lock_function {
	unsigned long resume;		/* just after its ftrace site; known from the first call */
	const void *redirect;		/* @tracer, @wrapper or NULL */
	unsigned int releases;		/* @type if it needs no wrapper, and else NO_LOCK_TYPE */
	unsigned int type;
	unsigned long start;		/* 0 until a client has passed its address */
	unsigned long size;
	const void *wrapper;		/* NULL for an unlock function that needs none */
	const void *tracer;		/* a wrapper that also logs to the trace */
	const char *name;
};

/* Ends with a NULL name. */
extern struct lock_function lc_lock_functions[];

/* At the entry of a function that is not redirected. Probe context, but preemption may be on. */
void lc_lock_function_entered(unsigned long lock, unsigned long site,
			      const struct lock_function *function);

/* For calibrating. Until a call has been hooked, one without does nothing. */
void lc_take_free_lock(bool hooked);
#endif

#endif
