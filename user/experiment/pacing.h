/* SPDX-License-Identifier: GPL-2.0-only */
/* How lockctl itself is scheduled and interrupted while it runs an experiment. */
#ifndef EXPERIMENT_PACING_H
#define EXPERIMENT_PACING_H

#include <sched.h>
#include <signal.h>

#include "base/types.h"

struct pacing {
	sigset_t mask;		/* these two are as before */
	int policy;
	unsigned int cpus;
	unsigned int next_cpu;
};

/* In between, lockctl wakes on time even on a busy machine. */
void pacing_begin(struct pacing *pacing);
void pacing_end(struct pacing *pacing);

enum wakening {
	WOKE_ON_TIME,
	WOKE_TO_READ,
	WOKE_TO_STOP,		/* by SIGINT or SIGTERM */
};

/* Until the monotonic time @until_ns, or until @fd can be read, unless that is -1. */
enum wakening pacing_sleep(const struct pacing *pacing, u64 until_ns, int fd);

/*
 * Run for a moment on the next CPU. A task that was spinning for an rwsem there has to give
 * way, and goes on to a wait that is traced. Otherwise nothing might ever name that lock.
 */
void pacing_nudge(struct pacing *pacing);

#endif
