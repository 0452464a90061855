/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Times a target's uninterruptible sleep outside lock waits, by call site. That is waiting for I/O
 * or an event, or for a lock that the capture cannot see. All functions but the first sleep.
 */
#ifndef LOCKCTL_PROBE_BLOCKED_H
#define LOCKCTL_PROBE_BLOCKED_H

#include "core/capture.h"

/* The current task was blocked from the stamp @start until now. Accepts NULL. Probe context. */
void lc_blocked_add(struct blocked *blocked, u64 start);

/* The current process is left out. */
struct blocked *lc_blocked_alloc(struct capture *capture);

/* Only while the capture runs, with lock probes. */
int lc_blocked_start(struct blocked *blocked);

/* These accept NULL. The probe can run until a grace period after lc_blocked_stop(). */
void lc_blocked_stop(struct blocked *blocked);
void lc_blocked_free(struct blocked *blocked);
size_t lc_blocked_bytes(const struct blocked *blocked);

/* After that grace period: fills @sites, which has LOCKCTL_MAX_BLOCKED. Returns their number. */
unsigned int lc_blocked_read(const struct blocked *blocked, struct lockctl_blocked *sites);

#endif
