/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How throughput responded to the levels of a trial. A replay shows how much faster the tasks that
 * take a lock would be. These figures show whether the workload's throughput is theirs.
 */
#ifndef ESTIMATE_RESPONSE_H
#define ESTIMATE_RESPONSE_H

#include "estimate/usage.h"

/* Some or all of a trial's rounds. */
struct evidence {
	const struct trial *trial;
	struct usage levels[MAX_LEVELS + 1];	/* any unwatched control follows the trial's own */
};

/* The throughput at @level, relative to the control. */
double relative_speed(const struct evidence *evidence, size_t level);

/* The rate of acquisitions in the control, relative to that in the trace without its hooks. */
double speed_since_trace(const struct evidence *evidence);

/* The speed that a replay gives the lock's users with the delays that @level really injected. */
double expected_speed(const struct evidence *evidence, size_t level);

/* The throughput that was lost at @level, as a share of the expected loss. */
double response(const struct evidence *evidence, size_t level);

/* The share of the users' loss that the delay at @level costs the other tasks, by using a CPU. */
double collateral(const struct evidence *evidence, size_t level);

/* 1 if throughput fell as the rate of acquisitions did, and 0 if only as that of the other tasks. */
double dependence(const struct evidence *evidence, size_t level);

/* Beyond this collateral(), throughput falls alike whoever produces it. */
#define MAX_COLLATERAL	0.7

#endif
