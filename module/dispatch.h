/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The captures that the probes serve. Each probe is attached while at least one
 * needs it.
 *
 * A probe turns preemption off, which makes it an RCU reader, and then may use
 * each capture whose bit it finds in dispatch_present(), in dispatch_running()
 * or in an open wait.
 */
#ifndef LOCKCTL_DISPATCH_H
#define LOCKCTL_DISPATCH_H

#include <linux/bitops.h>

#include "lockctl.h"

struct capture;

/* The masks have bit N for captures[N]. */
struct dispatch {
	unsigned long running;		/* those of @present that the lock probes serve */
	unsigned long selective;	/* have work to do when a wait begins */
	unsigned long by_class;
	unsigned long by_owner;
	unsigned long by_owner_stack;
	struct capture *captures[LOCKCTL_MAX_CAPTURES];
	unsigned long present;
};

extern struct dispatch dispatch;

#define for_each_capture_index(i, mask) \
	for (unsigned long __left = (mask); __left && ((i) = __ffs(__left), true); \
	     __left &= __left - 1)

static __always_inline unsigned long dispatch_running(void)
{
	/* Pairs with dispatch_start(): a capture is complete before its bit shows. */
	return smp_load_acquire(&dispatch.running);
}

static inline unsigned long dispatch_present(void)
{
	/* As in dispatch_running(). */
	return smp_load_acquire(&dispatch.present);
}

/* -EBUSY if there are too many captures. Sleeps. */
int dispatch_start(struct capture *capture);

/* On return no probe uses @capture, and its open waits are among its rows. Sleeps. */
void dispatch_stop(struct capture *capture);

#endif
