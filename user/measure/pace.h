/* SPDX-License-Identifier: GPL-2.0-only */
/* When to drain, and which time slice the rows belong to. Times count from the capture's start. */
#ifndef MEASURE_PACE_H
#define MEASURE_PACE_H

#include "kernel/capture.h"

#define FIRST_SLICE_NS	(250 * NSEC_PER_MSEC)
#define MAX_SLICES	32

struct pace {
	u64 period_ns;		/* between drains */
	u64 boundary_ns;	/* where the current slice or interval ends */
	struct capacity capacity;	/* of all CPUs together */
	u32 slice;
};

/* @first_ns is the length of the first slice or interval, or 0 if there are none. */
void pace_init(struct pace *pace, u64 first_ns, struct capacity capacity);

/* When the drain after one at @now_ns is due. */
u64 pace_next(const struct pace *pace, u64 now_ns);

/* Drain sooner if the tables were filling up, and later if they were not. */
void pace_adapt(struct pace *pace, const struct drained *drained);

/* Move on to the slice that holds @now_ns, merging those of @recording if they run out. */
void pace_next_slice(struct pace *pace, struct recording *recording, u64 now_ns);

#endif
