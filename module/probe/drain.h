/* SPDX-License-Identifier: GPL-2.0-only */
/* Retires a capture's row buffers, and waits until no probe or sampler writes to them. */
#ifndef LOCKCTL_PROBE_DRAIN_H
#define LOCKCTL_PROBE_DRAIN_H

#include <linux/smp.h>

struct capture;
struct drain_sync;

struct drain_cpu {
	call_single_data_t csd;
	struct drain_sync *sync;
	bool may_write;			/* the CPU may still write to a retired buffer */
};

/*
 * Flip the buffers of waits, samples and objects. On return lc_rows_peek() can be used on each.
 * The caller serializes this with itself and with the capture's stop. Sleeps.
 */
void lc_drain_begin(struct capture *capture);

/* The same for the objects alone, which the capture must have. */
void lc_drain_begin_objects(struct capture *capture);

#endif
