/* SPDX-License-Identifier: GPL-2.0-only */
/* From holds to cache entries, and from those to rows. Probe context: see hold/state.h. */
#ifndef LOCKCTL_HOLD_TOTALS_H
#define LOCKCTL_HOLD_TOTALS_H

#include "hold/state.h"

/* A hold, with what it takes to find its key. */
struct hold_info {
	const struct held_lock *held;
	struct task_struct *task;	/* its holder; NULL if that is unknown */
	unsigned long release_site;	/* 0 unless this runs in its unlock function */
};

/* Returns whether the capture's watch has the lock. */
bool lc_hold_make_key(struct hold_cpu *cpu, const struct hold_info *info, struct hold_key *key);

/* Finds or makes the entry for a hold. It is valid until the next call of either function. */
struct hold_entry *lc_hold_entry(struct hold_cpu *cpu, const struct hold_info *info, u64 now);

/* The same for a holder that may be running elsewhere. Only the waiting that it caused counts. */
struct hold_entry *lc_hold_handoff_entry(struct hold_cpu *cpu, const struct hold_key *key, u64 now);

/* Returns the row of an activity under the hold with @key, or NULL. */
struct hold_totals *lc_hold_activity(struct hold_cpu *cpu, const struct hold_key *key,
				     enum lockctl_activity activity, u32 what, unsigned long inner);

/* Returns the lock's KIND_CLASS. */
u32 lc_hold_class(struct hold_cpu *cpu, unsigned long lock);

void lc_hold_count_lost(struct hold_cpu *cpu, const struct hold_info *info,
			enum lockctl_hold_loss reason);

/* Adds @entry to the rows of @buffer, which has it, and frees it. Nothing else may be using those. */
void lc_hold_flush(const struct holds *holds, struct hold_buffer *buffer, struct hold_entry *entry,
		   struct instance_weights *weights);

#endif
