/* SPDX-License-Identifier: GPL-2.0-only */
/* The delays that a capture is configured with, and their counts. inject/inject.c injects them. */
#ifndef LOCKCTL_CORE_DELAYS_H
#define LOCKCTL_CORE_DELAYS_H

#include "lib/table.h"
#include "lock/matcher.h"
#include "lockctl.h"

#define NO_DELAY	(-1)

struct delay_stats {
	atomic64_t injected;
	atomic64_t ns;
	atomic64_t skipped[__LOCKCTL_SKIP_COUNT];
};

struct delay {
	u32 ns;				/* a trial can change it at any time */
	struct delay_stats result;
};

struct delays {
	struct table locks;
	struct matchers classes;
	u64 lease_end_ns;		/* monotonic time, which no suspend resets */
	bool at_release;		/* as LOCKCTL_HOLDS_DELAY */
	unsigned int nr;
	struct delay list[LOCKCTL_MAX_DELAYS];
	struct delay_stats others;	/* delays that only other captures asked for */
};

/*
 * The delays chosen for a wait when it began, or for a release. Copied, since they are used after
 * the record of the wait is freed.
 */
struct pending_delays {
	unsigned long captures;
	unsigned long lock;
	bool spinning;
	u8 delay[LOCKCTL_MAX_CAPTURES];
};

int lc_delays_init(struct delays *delays, unsigned int nr_locks, unsigned int nr_classes);
void lc_delays_deinit(struct delays *delays);
void lc_delays_renew(struct delays *delays);

/* Any context. */
bool lc_delays_have_lease(const struct delays *delays);

/* -EEXIST if @lock already has a delay. */
int lc_delays_add_lock(struct delays *delays, unsigned int delay, u64 lock);

/*
 * Returns the index of the delay for a wait that begins, or NO_DELAY. Any context, preemption
 * off.
 */
int lc_delays_choose(struct delays *delays, const struct wait_info *info);

#endif
