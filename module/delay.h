/* SPDX-License-Identifier: GPL-2.0-only */
/* The delays that a capture asks for, and their injection. */
#ifndef LOCKCTL_DELAY_H
#define LOCKCTL_DELAY_H

#include "lockctl.h"
#include "table.h"

struct probe_context;

struct injection {
	atomic64_t injected;
	atomic64_t ns;
	atomic64_t skipped[__LOCKCTL_SKIP_COUNT];
};

struct delay {
	u32 ns;
	struct injection result;
};

struct delays {
	struct table locks;
	u64 lease_end_ns;		/* monotonic time, which no suspend resets */
	unsigned int nr;
	struct delay list[LOCKCTL_MAX_DELAYS];
	struct injection others;	/* what only other captures asked for */
};

int delays_init(struct delays *delays, unsigned int nr_locks);
void delays_deinit(struct delays *delays);
void delays_renew(struct delays *delays);

/* -EEXIST if @lock already has a delay. */
int delays_add_lock(struct delays *delays, struct delay *delay, u64 lock);

/*
 * The current context has just acquired @lock after a wait: hold it up, once, if
 * any running capture asks for that. Any context, preemption off.
 */
void delay_new_holder(struct probe_context *context, unsigned long lock, bool spinning);

#endif
