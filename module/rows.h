/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A capture's sums. Each CPU has two buffers: probes fill one while the other is
 * drained. The context is part of every key, so a row has a single writer that
 * cannot interrupt itself, and its sums need no atomic operation.
 */
#ifndef LOCKCTL_ROWS_H
#define LOCKCTL_ROWS_H

#include <linux/bitfield.h>
#include <linux/percpu.h>

#include "lockctl.h"
#include "table.h"

/* The fields of row_key.kind. */
#define KIND_TYPE	GENMASK_ULL(7, 0)
#define KIND_CONTEXT	GENMASK_ULL(15, 8)
#define KIND_OPEN	BIT_ULL(16)
#define KIND_STACK	GENMASK_ULL(63, 32)

struct row_task {
	u64 start_time;
	u32 tid;
	u32 exec_id;
	char comm[LOCKCTL_COMM_LEN];
};

/* Fields that a capture does not ask for are zero, or cut off the end. */
struct row_key {
	u64 lock;
	u64 kind;
	struct row_task task;
};

#define SHORT_KEY_WORDS	(offsetof(struct row_key, task) / sizeof(u64))
#define LONG_KEY_WORDS	(sizeof(struct row_key) / sizeof(u64))

struct row_sums {
	u64 count;
	u64 failed;
	u64 total_ns;
	u64 min_ns;
	u64 max_ns;
};

struct row {
	struct row_key key;
	struct row_sums sums;
	bool catch_all;
};

/* By context, for ended and for open waits. */
#define NR_CATCH_ALLS	(2 * LOCKCTL_NR_CONTEXTS)

struct row_buffer {
	struct table table;
	struct row_sums catch_all[NR_CATCH_ALLS];
};

struct rows {
	struct row_buffer __percpu *filling;
	struct row_buffer __percpu *retired;
	bool draining;			/* @retired has rows from the cursor on */
	unsigned int cursor_cpu;
	unsigned int cursor_row;	/* the catch-alls come first */
};

static inline struct table_shape rows_shape(bool by_task)
{
	return (struct table_shape){
		.key_words = by_task ? LONG_KEY_WORDS : SHORT_KEY_WORDS,
		.value_size = sizeof(struct row_sums),
	};
}

size_t rows_bytes_for(struct table_shape shape, u32 capacity);
int rows_init(struct rows *rows, struct table_shape shape, u32 capacity);
void rows_deinit(struct rows *rows);

/*
 * Draining, serialized by the caller: flip, then peek and advance until peek
 * returns false. A flip before that does nothing. These sleep.
 */
void rows_flip(struct rows *rows, bool probes_running);
bool rows_peek(struct rows *rows, struct row *row);
void rows_advance(struct rows *rows);

/* The sums for @key, new if need be, or the catch-all. Any context, preemption off. */
struct row_sums *rows_insert(struct rows *rows, const struct row_key *key);

/* The sums for @key if this CPU has them already. Any context, preemption off. */
static __always_inline struct row_sums *rows_find(struct rows *rows, const u64 *key, u32 words)
{
	struct row_buffer *buffer = this_cpu_ptr(READ_ONCE(rows->filling));
	u64 *entry = table_find_inline(&buffer->table, key, words);

	return likely(entry) ? (struct row_sums *)(entry + words) : NULL;
}

static __always_inline void row_sums_add(struct row_sums *sums, u64 ns, bool failed)
{
	if (unlikely(!sums->count++ || ns < sums->min_ns))
		sums->min_ns = ns;
	if (unlikely(ns > sums->max_ns))
		sums->max_ns = ns;
	if (unlikely(failed))
		sums->failed++;
	sums->total_ns += ns;
}

#endif
