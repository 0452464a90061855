/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel functions that the hooks need, and the wrappers to which their calls are redirected. */
#ifndef LOCKCTL_PROBE_WRAPPERS_H
#define LOCKCTL_PROBE_WRAPPERS_H

#include <linux/ftrace.h>

#include "lockctl.h"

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

/* Ends with a NULL name. */
extern struct hook_function lc_hook_functions[];

/* The ftrace handler for all of them. Probe context, but preemption may be on. */
void lc_wrappers_redirect(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			  struct ftrace_regs *fregs);

/* How many calls the handler has wanted for the wrappers of @hook, and how many have reached them. */
unsigned long lc_wrappers_redirected(enum lockctl_hook hook);
unsigned long lc_wrappers_entered(enum lockctl_hook hook);

/* The hooks that have a function with @is_shared. The second clears those, while none is attached. */
u32 lc_wrappers_shared(void);
void lc_wrappers_forget_shared(void);

/* Is a task inside a wrapper in which it can sleep? Exact once no call is redirected any more. */
bool lc_wrappers_have_sleepers(void);

#endif
