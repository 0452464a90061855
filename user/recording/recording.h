/* SPDX-License-Identifier: GPL-2.0-only */
/* All that a measurement found, with names resolved. Views read nothing else. */
#ifndef RECORDING_RECORDING_H
#define RECORDING_RECORDING_H

#include "base/set.h"
#include "lockctl.h"

/* A lock or a stack frame. */
struct place {
	u64 address;
	char *label;		/* as printed, with the offset; NULL if it has no name */
};

struct stack {
	size_t depth;
	const struct place *frames[];	/* the lock's caller first */
};

/* All zero unless the recording is by task and the wait was in task context. */
struct task {
	u64 start_time;
	u32 tid;
	u32 exec_id;
	char comm[LOCKCTL_COMM_LEN];
};

struct row_key {
	const struct place *lock;	/* NULL if not recorded */
	const struct stack *stack;	/* likewise, or if the kernel could not keep it */
	struct task task;
	u32 type;
	enum lockctl_context context;
	bool open;			/* not ended when the capture did */
	bool catch_all;			/* found the table full: only context and open are known */
};

struct sums {
	u64 count;
	u64 failed;
	u64 total_ns;
	u64 min_ns;
	u64 max_ns;
};

struct row {
	struct row_key key;
	struct sums sums;
};

struct injection {
	u64 injected;
	u64 injected_ns;
	u64 skipped[__LOCKCTL_SKIP_COUNT];
};

struct delay {
	char *lock;		/* as the user named it */
	u64 ns;
	struct injection result;
};

struct delay_list {
	struct delay *items;
	size_t count;
};

/* Empty when zeroed. */
struct recording {
	u32 key;		/* a sum of enum lockctl_key */
	struct set rows;	/* of struct row */
	struct set stacks;	/* of struct stack */
	struct set locks;	/* of struct place */
	struct set frames;	/* of struct place */
	struct delay_list delays;
	struct injection other_delays;
	u64 untimed[__LOCKCTL_UNTIMED_COUNT];
	u64 elapsed_ns;
	u64 kernel_bytes;
	enum lockctl_spinlocks spinlocks;
};

void recording_deinit(struct recording *recording);

/* The recording's one copy of each, added if new. */
const struct place *recording_lock(struct recording *recording, u64 address);
const struct stack *recording_stack(struct recording *recording, const u64 *frames, size_t depth);

/* Add the sums of @row to the row with its key. */
void recording_add(struct recording *recording, const struct row *row);

/* Orders two struct stack by their addresses. */
int stack_compare(const void *left, const void *right);

void sums_add(struct sums *sums, const struct sums *more);
u64 injection_skipped(const struct injection *injection);
void delay_list_deinit(struct delay_list *delays);

#endif
