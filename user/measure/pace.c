// SPDX-License-Identifier: GPL-2.0-only
#include "measure/pace.h"

/* The maximum renews the lease well in time, and the minimum limits the overhead of draining. */
#define MAX_PERIOD_NS	(250 * NSEC_PER_MSEC)
#define MIN_PERIOD_NS	(MAX_PERIOD_NS / 16)

/* The target fill level of a table. The rest is headroom for bursts and late drains. */
#define FULL_PERCENT	25
#define EMPTY_PERCENT	6

/* Fewer rows cost little to drain. The rest stay in the module, up to this level and for this long. */
#define MIN_ROWS_TO_LEAVE	64
#define MAX_LEFT_PERCENT	75
#define MAX_LEFT_NS		(10 * NSEC_PER_SEC)

/* The longest period in which samples cannot pass FULL_PERCENT, even if each takes a new row. */
static u64 max_period_ns(const struct pace *pace, const struct drain_status *status)
{
	u64 ns = scale_u64(status->samples.entries * FULL_PERCENT / 100, NSEC_PER_SEC, pace->frequency);

	return pace->frequency ? max_u64(min_u64(ns, MAX_PERIOD_NS), MIN_PERIOD_NS) : MAX_PERIOD_NS;
}

void pace_init(struct pace *pace, const struct drain_status *status, u64 now_ns, u64 cpu_ns)
{
	pace->origin_ns = now_ns - status->elapsed_ns;
	pace->max_period_ns = max_period_ns(pace, status);
	pace->period_ns = min_u64(MAX_PERIOD_NS / 4, pace->max_period_ns);
	pace->cpu_ns = cpu_ns;
	pace_next_interval(pace, 0);
}

u64 pace_next(struct pace *pace, u64 now_ns, u64 cpu_ns)
{
	u64 due_ns = min_u64(pace->checked_ns + pace->period_ns, pace->boundary_ns);
	/*
	 * Our priority is raised, so leave the workload half of a single CPU, or else a fifth of
	 * ours.
	 */
	u64 rest_ns = min_u64((cpu_ns - pace->cpu_ns) / (pace->one_cpu ? 1 : 4), MAX_PERIOD_NS);

	pace->cpu_ns = cpu_ns;
	return max_u64(pace->origin_ns + due_ns, now_ns + rest_ns);
}

u64 pace_overdue_ns(const struct pace *pace)
{
	return pace->origin_ns + pace->checked_ns + 2 * pace->period_ns;
}

static u64 percent_used(const struct table_use *use)
{
	return scale_u64(use->peak, 100, use->entries);
}

void pace_adapt(struct pace *pace, const struct drain_status *status, u64 now_ns)
{
	u64 percent = max_u64(percent_used(&status->rows), percent_used(&status->samples));

	percent = max_u64(percent, percent_used(&status->holds));

	/* Take the minimum, because we may have been preempted before reading the clock. */
	pace->origin_ns = min_u64(pace->origin_ns, now_ns - status->elapsed_ns);
	pace->drained_ns = status->dumped_ns;
	pace->checked_ns = status->dumped_ns;
	pace->left_rows = 0;
	if (percent >= 100)
		pace->period_ns = MIN_PERIOD_NS;
	else if (percent > FULL_PERCENT)
		pace->period_ns = max_u64(pace->period_ns * FULL_PERCENT / percent, MIN_PERIOD_NS);
	else if (percent < EMPTY_PERCENT)
		pace->period_ns = min_u64(2 * pace->period_ns, pace->max_period_ns);
}

bool pace_leave_rows(struct pace *pace, const struct drain_status *status)
{
	u64 used = status->used_rows, entries = status->rows.entries, period_ns = 2 * pace->period_ns;

	if (status->dumped_ns != pace->drained_ns || used < MIN_ROWS_TO_LEAVE ||
	    used > entries * MAX_LEFT_PERCENT / 100 ||
	    status->elapsed_ns - pace->drained_ns >= MAX_LEFT_NS)
		return false;
	/* At the present rate, a period fills only that part of the room that is left. */
	if (used > pace->left_rows)
		period_ns = min_u64(period_ns, scale_u64(status->elapsed_ns - pace->checked_ns,
							 (entries - used) * FULL_PERCENT / 100,
							 used - pace->left_rows));
	if (period_ns < MIN_PERIOD_NS)
		return false;
	/* The less room there is for a burst, the sooner it has to be noticed. */
	pace->period_ns = min_u64(period_ns, scale_u64(pace->max_period_ns, entries - used, entries));
	pace->checked_ns = status->elapsed_ns;
	pace->left_rows = used;
	return true;
}

bool pace_interval_is_over(const struct pace *pace)
{
	return pace->drained_ns >= pace->boundary_ns;
}

void pace_next_interval(struct pace *pace, u64 to_ns)
{
	u64 length = pace->interval_ns;

	pace->boundary_ns = length ? (to_ns / length + 1) * length : ~0ULL;
}
