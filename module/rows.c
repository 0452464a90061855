// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/topology.h>

#include "rows.h"

static u32 key_words(u32 key)
{
	if (key & LOCKCTL_KEY_OWNER)
		return KEY_WORDS_UP_TO(owner_stack);
	if (key & LOCKCTL_KEY_CGROUP)
		return KEY_WORDS_UP_TO(cgroup);
	return key & LOCKCTL_KEY_TASK ? TASK_KEY_WORDS : SHORT_KEY_WORDS;
}

struct table_shape rows_shape(u32 key)
{
	return (struct table_shape){ key_words(key), sizeof(struct row_sums) };
}

size_t rows_bytes_for(struct table_shape shape, u32 capacity)
{
	size_t buffer = sizeof(struct row_buffer) + table_bytes_for(shape, capacity);

	return 2 * buffer * num_possible_cpus();
}

static void free_buffers(struct row_buffer __percpu *buffers)
{
	unsigned int cpu;

	if (!buffers)
		return;
	for_each_possible_cpu(cpu)
		table_deinit(&per_cpu_ptr(buffers, cpu)->table);
	free_percpu(buffers);
}

/* For every possible CPU, so that one that comes online needs no attention. */
static struct row_buffer __percpu *alloc_buffers(struct table_shape shape, u32 capacity)
{
	struct row_buffer __percpu *buffers = alloc_percpu(struct row_buffer);
	unsigned int cpu;

	if (!buffers)
		return NULL;
	for_each_possible_cpu(cpu) {
		struct table *table = &per_cpu_ptr(buffers, cpu)->table;

		if (table_init(table, shape, capacity, cpu_to_node(cpu))) {
			free_buffers(buffers);
			return NULL;
		}
	}
	return buffers;
}

int rows_init(struct rows *rows, struct table_shape shape, u32 capacity)
{
	rows->filling = alloc_buffers(shape, capacity);
	if (!rows->filling)
		return -ENOMEM;
	rows->retired = alloc_buffers(shape, capacity);
	return rows->retired ? 0 : -ENOMEM;
}

void rows_deinit(struct rows *rows)
{
	free_buffers(rows->filling);
	free_buffers(rows->retired);
}

static unsigned int catch_all_index(u64 kind)
{
	return 2 * FIELD_GET(KIND_CONTEXT, kind) + FIELD_GET(KIND_OPEN, kind);
}

static u64 catch_all_kind(unsigned int index)
{
	return FIELD_PREP(KIND_CONTEXT, index / 2) | FIELD_PREP(KIND_OPEN, index % 2);
}

static union any_sums *insert(struct row_buffer *buffer, const u64 *key)
{
	u64 *entry = table_insert(&buffer->table, key);

	return entry ? (union any_sums *)(entry + buffer->table.key_words) : NULL;
}

union any_sums *rows_insert_any(struct rows *rows, const u64 *key, unsigned int catch_all)
{
	struct row_buffer *buffer = this_cpu_ptr(READ_ONCE(rows->filling));

	return insert(buffer, key) ?: &buffer->catch_all[catch_all];
}

struct row_sums *rows_insert(struct rows *rows, const struct row_key *key)
{
	return &rows_insert_any(rows, (const u64 *)key, catch_all_index(key->kind))->waits;
}

void rows_mention(struct rows *rows, const struct row_key *key)
{
	struct row_buffer *buffer = this_cpu_ptr(READ_ONCE(rows->filling));
	union any_sums *sums = table_is_half_full(&buffer->table) ? NULL :
			       insert(buffer, (const u64 *)key);

	/* Rows with no count are not drained. */
	if (sums)
		sums->count = 1;
}

void rows_flip(struct rows *rows)
{
	struct row_buffer __percpu *empty = rows->retired;

	if (rows->draining || !empty)
		return;
	rows->retired = rows->filling;
	/* The last drain's clearing comes first; probes read through this pointer. */
	smp_store_release(&rows->filling, empty);
	rows->draining = true;
	rows->cursor_cpu = cpumask_first(cpu_possible_mask);
	rows->cursor_row = 0;
}

void row_wait_key(const struct row *row, struct row_key *key)
{
	*key = (struct row_key){};
	if (row->key)
		memcpy(key, row->key, row->key_words * sizeof(u64));
	else
		key->kind = catch_all_kind(row->catch_all);
}

static void read_row(const struct row_buffer *buffer, unsigned int n, struct row *row)
{
	if (n < NR_CATCH_ALLS) {
		*row = (struct row){ .sums = &buffer->catch_all[n], .catch_all = n };
		return;
	}
	row->key = table_entry(&buffer->table, n - NR_CATCH_ALLS);
	row->key_words = buffer->table.key_words;
	row->sums = (const union any_sums *)(row->key + row->key_words);
}

static bool peek_in_buffer(struct rows *rows, const struct row_buffer *buffer, struct row *row)
{
	for (; rows->cursor_row < NR_CATCH_ALLS + table_used(&buffer->table); rows->cursor_row++) {
		read_row(buffer, rows->cursor_row, row);
		row->cpu = rows->cursor_cpu;
		if (row->sums->count)
			return true;
	}
	return false;
}

bool rows_peek(struct rows *rows, struct row *row)
{
	while (rows->draining) {
		struct row_buffer *buffer = per_cpu_ptr(rows->retired, rows->cursor_cpu);

		if (peek_in_buffer(rows, buffer, row))
			return true;
		table_clear(&buffer->table);
		memset(buffer->catch_all, 0, sizeof(buffer->catch_all));
		rows->cursor_row = 0;
		rows->cursor_cpu = cpumask_next(rows->cursor_cpu, cpu_possible_mask);
		rows->draining = rows->cursor_cpu < nr_cpu_ids;
		cond_resched();
	}
	return false;
}

void rows_advance(struct rows *rows)
{
	rows->cursor_row++;
}
