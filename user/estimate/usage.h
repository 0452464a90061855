/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's statistics of a lock, summed over any period, and the means derived from them. */
#ifndef ESTIMATE_USAGE_H
#define ESTIMATE_USAGE_H

#include "recording/trials.h"

/* Sums of epochs. Empty when zeroed. */
struct usage {
	double ns;
	double work;		/* in any unit, of which more in the same time is better */
	double use[__LOCKCTL_USE_COUNT];
};

void usage_add(struct usage *usage, u64 ns, double work, const u64 *use);
void usage_merge(struct usage *usage, const struct usage *more);

/* One of the times, as the mean number of tasks, CPUs or locks that it was true of. */
double usage_mean(const struct usage *usage, enum lockctl_use use);

/* Traced or not. */
double usage_waiters(const struct usage *usage);

/* Of the timed waits. */
u64 mean_wait_ns(const struct usage *usage);

/* The mean number of held instances, by kind of owner. All 0 if the lock does not record its owner. */
struct owners {
	double running;		/* tasks of the target, like the next */
	double resting;
	double foreign;
	double readers;
	double all;
};

struct owners usage_owners(const struct usage *usage, const struct trial *trial);

/* The share of the lock's use that @method would reach, or -1 if that is not known. */
double usage_reach(const struct usage *usage, const struct trial *trial, enum trial_method method);

#endif
