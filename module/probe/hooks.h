/* SPDX-License-Identifier: GPL-2.0-only */
/* Attaches the wrappers of slow paths with the function tracer. All functions may sleep. */
#ifndef LOCKCTL_PROBE_HOOKS_H
#define LOCKCTL_PROBE_HOOKS_H

#include "core/capture.h"
#include "lib/compat.h"

/* The hooks whose waits this kernel has, whether or not they can be attached. */
static inline u32 hooks_of_this_kernel(void)
{
	u32 hooks = BIT(LOCKCTL_HOOK_PERCPU_RWSEM) | BIT(LOCKCTL_HOOK_SOCKET) |
		    BIT(LOCKCTL_HOOK_FOLIO) | BIT(LOCKCTL_HOOK_BIT);

	if (IS_ENABLED(CONFIG_SMP))
		hooks |= BIT(LOCKCTL_HOOK_SPINLOCK);
	if (IS_ENABLED(CONFIG_SMP) && !IS_ENABLED(CONFIG_PREEMPT_RT))
		hooks |= BIT(LOCKCTL_HOOK_RWLOCK);
	if (IS_ENABLED(CONFIG_RWSEM_SPIN_ON_OWNER) && !IS_ENABLED(CONFIG_PREEMPT_RT))
		hooks |= BIT(LOCKCTL_HOOK_RWSEM);
#ifdef COMPAT_VMA_REFCOUNT
	hooks |= BIT(LOCKCTL_HOOK_VMA);
#endif
	return hooks;
}

#ifdef COMPAT_HOOKS
/* The name of function number @n that the hooks need, or NULL after the last. */
const char *lc_hooks_function_name(unsigned int n);

/*
 * Attaches the hooks whose functions @capture has, and sets its @hooks and @hook_errors. The caller
 * of this and of the next holds lc_dispatch_mutex.
 */
void lc_hooks_attach(struct capture *capture);

/* Likewise for the lock functions and a capture with holds or a trace. */
int lc_hooks_attach_locks(struct capture *capture);

/*
 * The hooks stay until each capture that attached them, or tried to, has come here. Detaching can
 * hold up any START for an RCU Tasks grace period, so a client keeps a stopped capture to prevent that.
 */
void lc_hooks_put(struct capture *capture);

/*
 * Called before and after the grace periods of a capture's stop. If another tracer has taken calls
 * away from a wrapper during the capture, the second sets its hook's error.
 */
void lc_hooks_begin_stop(struct capture *capture);
void lc_hooks_end_stop(struct capture *capture);

/* Before a session drops its reference: takes another for any task that sleeps in a wrapper. */
void lc_hooks_pin_module(void);

/* At unload. On return no task is in a wrapper. */
void lc_hooks_deinit(void);
#else
static inline const char *lc_hooks_function_name(unsigned int n) { return NULL; }
static inline void lc_hooks_attach(struct capture *capture) { }
static inline int lc_hooks_attach_locks(struct capture *capture) { return -ENXIO; }
static inline void lc_hooks_put(struct capture *capture) { }
static inline void lc_hooks_begin_stop(struct capture *capture) { }
static inline void lc_hooks_end_stop(struct capture *capture) { }
static inline void lc_hooks_pin_module(void) { }
static inline void lc_hooks_deinit(void) { }
#endif

#endif
