/* SPDX-License-Identifier: GPL-2.0-only */
/* How lockctl is scheduled and interrupted during an experiment, and how it takes CPUs from others. */
#ifndef EXPERIMENT_SCHEDULING_H
#define EXPERIMENT_SCHEDULING_H

#include <pthread.h>
#include <signal.h>

#include "util/memory.h"

struct scheduling {
	sigset_t mask;		/* the signal mask during sleep */
	int policy;		/* these two are the original ones */
	int nice;
};

/* Between these calls lockctl is SCHED_FIFO, so that it wakes on time on a busy machine. */
void scheduling_begin(struct scheduling *scheduling);
void scheduling_end(struct scheduling *scheduling);

/* For seconds of computing, SCHED_FIFO would starve the CPU's kthreads. The least nice value does not. */
void scheduling_compute(const struct scheduling *scheduling, bool begins);

/* SCHED_FIFO threads that keep other tasks off their CPUs. There are none while it is zeroed. */
struct hogs {
	pthread_t *items;
	size_t count;
	_Atomic u64 until_ns;
};

/* Call it after scheduling_begin(). A hog ends by itself after @most_ns. A CPU that is refused gets none. */
void hogs_add(struct hogs *hogs, u32 cpu, u64 most_ns);
void hogs_deinit(struct hogs *hogs);

enum wake_reason {
	WOKE_ON_TIME,
	WOKE_TO_READ,
	WOKE_TO_STOP,		/* by SIGINT, SIGTERM or SIGHUP */
};

/* Sleep until the monotonic time @until_ns, or until @fd is readable, unless it is -1. */
enum wake_reason scheduling_sleep(const struct scheduling *scheduling, u64 until_ns, int fd);

#endif
