/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a workload responded to the levels of a trial, and what that says of a shorter section.
 *
 * A task that uses the lock is waiting for it, being delayed, or getting on with its work. So
 * if the workload depends on those tasks, its speed falls in a straight line as the first two
 * grow, whichever sections the delays reach. The slope tells whether it does, and for how many
 * tasks. A model of a queue then says how much of the waiting a shorter section would save.
 *
 * What a delay adds to a long queue is lost in that queue's own swings. There the time for which
 * the tasks get to hold the lock stands for their work.
 */
#ifndef ESTIMATE_RESPONSE_H
#define ESTIMATE_RESPONSE_H

#include "estimate/usage.h"

/* Some or all of a trial's rounds. */
struct evidence {
	const struct trial *trial;
	double tasks;		/* that use the lock */
	double instances;	/* of the lock, as if all were equally busy */
	bool long_queue;	/* as all rounds have it, so that some are read the same way */
	struct usage levels[MAX_LEVELS + 1];	/* the unwatched control follows the trial's own */
};

bool has_long_queue(const struct evidence *evidence);

/* The speed at @level, where the control's is 1. */
double relative_speed(const struct evidence *evidence, size_t level);

/* The same while the lock is not watched at all, or 0 if that was not measured. */
double unwatched_speed(const struct evidence *evidence);

/* About 1 if the workload moves only as the lock's users do, and 0 if it takes no notice. */
double dependence(const struct evidence *evidence);

/* The same, from the shortest delay alone. */
double first_dependence(const struct evidence *evidence);

/* What a second of placebo costs, over what a second of the longest delay does. */
double placebo_ratio(const struct evidence *evidence);

/* The part of that which the stalling of the lock's users does not explain, and so is the CPU's. */
double unexplained_placebo_ratio(const struct evidence *evidence);

/* The share of the time for which an instance is held. A model's, if the lock does not tell. */
double held_share(const struct evidence *evidence);

/* If the time that tasks wait went into their work. It takes no model. */
double speedup_without_waiting(const struct evidence *evidence);

double predicted_speedup(const struct evidence *evidence, double cut);

#endif
