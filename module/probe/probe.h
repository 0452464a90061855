/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The probes: the handlers of lock:contention_begin and lock:contention_end, and their
 * counterparts for the wrappers of slow paths.
 *
 * Probe context: a probe runs in any context, NMI included, inside any lock, and perhaps with
 * interrupts off. Neither it nor anything that it calls may allocate, sleep, take a lock or
 * wait for another CPU. There is one exception, in task context and for sleeping locks only: if
 * an owner exits while the kernel unwinds it, the kernel passes its stack to call_rcu().
 *
 * The costly work is done when a wait begins, before its clock starts, so that it is neither
 * part of the wait nor inside the critical section that follows.
 */
#ifndef LOCKCTL_PROBE_PROBE_H
#define LOCKCTL_PROBE_PROBE_H

#include "core/waits.h"

/* Preemption must be off for all of these. */
void lc_probe_begin(void *unused, void *lock, unsigned int flags);
void lc_probe_end(void *unused, void *lock, int ret);

/*
 * A wrapper begins a wait only while dispatch_hooked() has a capture. If a spinning wait was
 * opened, the depth of @context has grown, and lc_probe_end() ends it.
 */
void lc_probe_begin_spinning(struct probe_context *context, unsigned long lock, unsigned int type,
			     enum lockctl_hook hook);

/*
 * lc_sleeper_find() finds the wait, if one was opened. Returns false if there was no slot, which
 * the caller must count. Task context, like the next.
 */
bool lc_probe_begin_sleeping(struct probe_context *context, unsigned long lock, unsigned int type,
			     enum lockctl_hook hook, unsigned long queue);

enum wait_outcome {
	WAIT_ACQUIRED,
	WAIT_FAILED,
	WAIT_NONE,		/* the lock was free after all */
	WAIT_BLOCKED,		/* likewise, and the task slept for another reason */
};

void lc_probe_end_sleeping(struct open_wait *wait, enum wait_outcome outcome);

#endif
