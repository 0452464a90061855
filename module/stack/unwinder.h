/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds the waiter's stack. Apart from our own, the frames are those of stack_trace_save().
 *
 * With ORC, that function costs hundreds of instructions per frame, so we use the ORC cache and
 * fall back to the kernel's unwinder on a miss. Some walks are compared with
 * stack_trace_save(), and the first mismatch disables the cache.
 */
#ifndef LOCKCTL_STACK_UNWINDER_H
#define LOCKCTL_STACK_UNWINDER_H

#include <linux/stacktrace.h>

#include "lib/compat.h"
#include "lockctl.h"

/* The most frames that can lie between the unwinder and the first one kept. */
#define MAX_SKIPPED_FRAMES	(32 + LOCKCTL_MAX_STACK_SKIP)

/* Room for the extra frames that stack_trace_save() sees when it verifies a walk. */
#define CHECK_FRAMES	4

/* One event's stack, shared so that it is unwound once for all captures. Per CPU and context. */
struct backtrace {
	unsigned int wanted;		/* frames asked for so far; reset for each event */
	unsigned int found;
	unsigned long wrapped;		/* in a wrapper: an address in the function that it wraps */
	unsigned long parent;		/* likewise, on powerpc: the wrapper's return address */
	unsigned int until_check;	/* these two count walks */
	unsigned int between_checks;
	unsigned long stack_start;	/* the last interrupt or exception stack seen */
	unsigned long stack_size;
	unsigned long frames[MAX_SKIPPED_FRAMES + LOCKCTL_MAX_STACK_DEPTH + CHECK_FRAMES];
};

#ifdef COMPAT_ORC_CACHE
int lc_unwinder_init(void);
void lc_unwinder_deinit(void);
size_t lc_unwinder_bytes(void);
enum lockctl_unwinder lc_unwinder_state(void);

/* Counts since the module was loaded. */
u64 lc_unwinder_count(enum lockctl_walks what);

/* Unwinds from the caller's registers, and returns the number of frames found. */
unsigned int lc_unwinder_walk(struct backtrace *trace, unsigned int size, unsigned long ip,
			      unsigned long sp, unsigned long bp);

static __always_inline unsigned int unwind_here(struct backtrace *trace, unsigned int size)
{
	unsigned long ip, sp, bp;

	compat_frame_registers(&ip, &sp, &bp);
	return lc_unwinder_walk(trace, size, ip, sp, bp);
}
#else
static inline int lc_unwinder_init(void) { return 0; }
static inline void lc_unwinder_deinit(void) { }
static inline size_t lc_unwinder_bytes(void) { return 0; }
static inline enum lockctl_unwinder lc_unwinder_state(void) { return LOCKCTL_UNWINDER_KERNEL; }
static inline u64 lc_unwinder_count(enum lockctl_walks what) { return 0; }

static __always_inline unsigned int unwind_here(struct backtrace *trace, unsigned int size)
{
	return stack_trace_save(trace->frames, size, 0);
}
#endif

/* Any context, preemption off. */
static __always_inline void unwind_at_least(struct backtrace *trace, unsigned int frames)
{
	if (frames <= trace->wanted)
		return;
	trace->wanted = frames;
	trace->found = unwind_here(trace, frames);
}

#endif
