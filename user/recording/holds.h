/* SPDX-License-Identifier: GPL-2.0-only */
/* The holds of a recording, and what their holders did meanwhile. */
#ifndef RECORDING_HOLDS_H
#define RECORDING_HOLDS_H

#include "recording/recording.h"
#include "util/error.h"

/* The types whose lock and unlock functions a kernel's configuration can inline. */
#define INLINABLE_TYPES	(BIT_ULL(LOCKCTL_TYPE_SPIN) | BIT_ULL(LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_READ) | \
			 BIT_ULL(LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_WRITE))

/* Empty when zeroed. */
struct hold_stats {
	u64 sums[__LOCKCTL_SUM_COUNT];
	u64 max_ns;
	struct longest longest;
	const struct stack *release_site;	/* of the longest: one frame, or NULL */
	struct u64_list lengths;		/* element N counts the holds of N bits of nanoseconds */
};

void hold_stats_add(struct hold_stats *stats, const struct hold_stats *more);
void hold_stats_deinit(struct hold_stats *stats);

/* False if the holders are known only by the waiting that they caused. */
static inline bool has_holds(const struct hold_stats *stats)
{
	return stats->sums[LOCKCTL_SUM_ACQUIRED] || stats->sums[LOCKCTL_SUM_HOLD_NS];
}

/*
 * The key is that of the holder. Its stack starts with the acquiring site, and is NULL if the
 * acquisition was not seen. Its lock has the address 0 if it stands for many rarely held ones.
 */
struct hold_row {
	struct row_key key;
	struct hold_stats stats;
};

/* Only its name is known: see LOCKCTL_HOLDS_FOLD_TASKS. */
static inline bool task_is_folded(const struct task *task)
{
	return !task->start_time && !task->tid && task->exec_id == ~0U;
}

/* The exclusive holds of one lock on one CPU. */
struct hold_use {
	const struct lock *lock;
	u32 run;
	u32 cpu;
	u32 tid;			/* 0: of any tasks but the one that mostly takes it there */
	u64 acquired;
	u64 contended;
	u64 ns;
};

/* As enum lockctl_activity. */
struct activity {
	enum lockctl_activity kind;
	u32 type;			/* these three are of the hold */
	const struct lock *lock;
	const struct stack *site;
	const struct lock *inner;	/* with LOCKCTL_ACTIVITY_WAIT */
	const struct stack *stack;	/* may be NULL */
	u64 count;
	u64 ns;
};

/* Each adds to the member with the same key. */
void recording_add_hold(struct recording *recording, const struct hold_row *row);
void recording_add_use(struct recording *recording, const struct hold_use *use);
void recording_add_activity(struct recording *recording, const struct activity *activity);

/* Adds the use that @row makes of its lock, if any. */
void recording_add_hold_use(struct recording *recording, const struct hold_row *row, u32 cpu, u32 tid);

/* Only a live run with intervals has holds in a second time slice. Adds those to the first. */
void recording_join_hold_slices(struct recording *recording);

/* Frees the rows, uses and activities. */
void recording_free_holds(struct recording *recording);

void hold_counts_add(struct hold_counts *counts, const struct hold_counts *more);

/* The inlinable types that nothing ever waits for on this kernel, so that their holders do not matter. */
u64 needless_hold_types(const struct sources *sources);

/* Sets @reason to why the holds of @types cannot be seen, and to what would show them. */
void explain_unseen_holds(u64 types, struct error *reason);

#endif
