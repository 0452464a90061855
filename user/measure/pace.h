/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides when to drain, from how fast the module's tables fill. The caller reads the clocks. */
#ifndef MEASURE_PACE_H
#define MEASURE_PACE_H

#include "client/capture.h"

#define FIRST_SLICE_NS	(250 * NSEC_PER_MSEC)
#define MAX_SLICES	LOCKCTL_MAX_SLICES

/* The caller sets the first three, and then calls pace_init(). */
struct pace {
	u64 interval_ns;	/* of -I, or 0 */
	u32 frequency;		/* of samples, or 0 if that is not known */
	bool one_cpu;		/* we are bound to one CPU */

	u64 origin_ns;		/* monotonic_ns() at the start; the next three are relative */
	u64 drained_ns;
	u64 checked_ns;		/* the last drain, or the last time that rows were left */
	u64 boundary_ns;	/* where the current interval ends */
	u64 period_ns;		/* between drains */
	u64 max_period_ns;
	u64 left_rows;		/* at @checked_ns */
	u64 cpu_ns;		/* our CPU time at the last pace_next() */
};

/* @now_ns is monotonic_ns() after @status was read, and @cpu_ns the CPU time of the thread. */
void pace_init(struct pace *pace, const struct drain_status *status, u64 now_ns, u64 cpu_ns);

/* The monotonic_ns() at which to drain next. It leaves time for others, however busy we are. */
u64 pace_next(struct pace *pace, u64 now_ns, u64 cpu_ns);

/* The monotonic_ns() at which a table may be half full. */
u64 pace_overdue_ns(const struct pace *pace);

/* Drain sooner if any CPU's tables were filling up, and later if none were. */
void pace_adapt(struct pace *pace, const struct drain_status *status, u64 now_ns);

/*
 * When a drain is due: can the rows stay in the module for another period? Waits for the same locks
 * only add to them, whereas after a drain each row has to be made again.
 */
bool pace_leave_rows(struct pace *pace, const struct drain_status *status);

/* Did the last drain reach the end of the interval? */
bool pace_interval_is_over(const struct pace *pace);

/* End the interval at the drain time @to_ns. The next one ends on a multiple of the interval again. */
void pace_next_interval(struct pace *pace, u64 to_ns);

#endif
