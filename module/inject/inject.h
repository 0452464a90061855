/* SPDX-License-Identifier: GPL-2.0-only */
/* Injects delays by busy-waiting, subject to the capture's lease and to a rate limit. */
#ifndef LOCKCTL_INJECT_INJECT_H
#define LOCKCTL_INJECT_INJECT_H

#include "core/delays.h"

struct capture;
struct probe_context;

/*
 * The current context has just acquired a lock after a wait. Delays it once, on behalf of all
 * the running captures in @pending. Any context, preemption off.
 */
void lc_inject_after_wait(struct probe_context *context, const struct pending_delays *pending);

/* The same for a context that is about to release a lock. */
void lc_inject_before_release(struct pending_delays *pending);

/*
 * Delays the caller for the trial of @capture alone, and charges @lock's rate limit. Same
 * context.
 */
void lc_inject_for_trial(struct probe_context *context, struct capture *capture, unsigned long lock,
			 bool stalls_cpus, u32 ns);

#endif
