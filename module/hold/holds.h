/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The life cycle of a capture's holds, and their rows. hold/state.h has the design. Everything here
 * sleeps, and the session's mutex serializes the calls on one capture.
 */
#ifndef LOCKCTL_HOLD_HOLDS_H
#define LOCKCTL_HOLD_HOLDS_H

#include "core/capture.h"

struct hold_key;
struct hold_row;
struct module_map;

/* Called once, at module load. */
void lc_holds_init(void);

/* @key is a mask of enum lockctl_key. It has no tables yet. The current process is no load. */
struct holds *lc_holds_alloc(struct capture *capture, bool makes_rows, u32 key);

/* @entries is 0 for the default size. Both of the first accept NULL, as does lc_holds_free(). */
size_t lc_holds_bytes(const struct holds *holds, u32 entries);
int lc_holds_alloc_tables(struct holds *holds, u32 entries);
void lc_holds_free(struct holds *holds);

/* Accepts NULL. */
bool lc_holds_make_rows(const struct holds *holds);
u32 lc_holds_key(const struct holds *holds);

#define MAX_TRAMPOLINES	3

/* Sets return trampoline number @n. */
void lc_holds_set_trampoline(struct holds *holds, unsigned int n, unsigned long start, unsigned long size);

/*
 * Measures the hooks' own time. @take locks and unlocks a free lock, with or without the hooks.
 * Returns false if the hooks do not run.
 */
bool lc_holds_calibrate(struct holds *holds, void (*take)(bool hooked));

/*
 * The hooks of the lock types in @types serve @holds between these two calls, and the lock probes
 * must be attached meanwhile. Stopping ends the holds that are still open. The caller holds
 * lc_dispatch_mutex.
 */
void lc_holds_start(struct holds *holds, u64 types);
void lc_holds_stop(struct holds *holds);

/* After that, once the capture's last wait has been counted. @holds may be NULL. */
void lc_holds_finish(struct holds *holds);

struct drained_hold {
	const struct hold_key *key;	/* only its words up to the capture's key are valid */
	const struct hold_row *row;
	unsigned int cpu;
};

/* As lc_rows_flip() and its companions. */
void lc_holds_flip(struct holds *holds);
bool lc_holds_peek(struct holds *holds, struct drained_hold *drained);
void lc_holds_advance(struct holds *holds);

/* As lc_rows_close_if(). The keys are those of struct hold_key. */
void lc_holds_close_if(struct holds *holds, table_test_fn test, const void *data);

struct hold_status {
	u32 entries;
	u32 peak;
	u64 lost[__LOCKCTL_HOLD_LOSS_COUNT];
	u64 cpu_ns;
	u64 hook_ns;
};

void lc_holds_read_status(const struct holds *holds, struct hold_status *status);

#endif
