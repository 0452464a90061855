// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "lib/table.h"

#define SLOTS_PER_ENTRY	2

static u32 slots_for(u32 capacity)
{
	return roundup_pow_of_two(capacity * SLOTS_PER_ENTRY);
}

static size_t index_bytes(u32 capacity)
{
	return slots_for(capacity) * sizeof(u32);
}

static size_t allocation_bytes(size_t entry_size, u32 capacity)
{
	return PAGE_ALIGN(index_bytes(capacity) + entry_size * capacity);
}

static size_t entry_bytes(struct table_shape shape)
{
	return shape.key_words * sizeof(u64) + ALIGN(shape.value_size, sizeof(u64));
}

size_t lc_table_bytes_for(struct table_shape shape, u32 capacity)
{
	return allocation_bytes(entry_bytes(shape), capacity);
}

u32 lc_table_capacity_for(struct table_shape shape, size_t bytes)
{
	/* Rounding the index up to a power of two can almost double it. */
	size_t per_entry = entry_bytes(shape) + 2 * SLOTS_PER_ENTRY * sizeof(u32);

	return max_t(size_t, max_t(size_t, bytes & PAGE_MASK, PAGE_SIZE) / per_entry, 1);
}

int lc_table_init(struct table *table, struct table_shape shape, u32 capacity, int node)
{
	size_t bytes = lc_table_bytes_for(shape, capacity);

	if (bytes > U32_MAX)
		return -ENOMEM;
	table->index = vzalloc_node(bytes, node);
	if (!table->index)
		return -ENOMEM;
	table->slot_shift = 64 - ilog2(slots_for(capacity));
	table->slot_mask = slots_for(capacity) - 1;
	table->key_words = shape.key_words;
	table->entry_size = entry_bytes(shape);
	table->capacity = capacity;
	atomic_set(&table->used, 0);
	return 0;
}

void lc_table_deinit(struct table *table)
{
	vfree(table->index);
	table->index = NULL;
}

size_t lc_table_bytes(const struct table *table)
{
	return table_exists(table) ? allocation_bytes(table->entry_size, table->capacity) : 0;
}

u64 *lc_table_entry(const struct table *table, u32 n)
{
	return table_at_offset(table, index_bytes(table->capacity) + n * table->entry_size);
}

void lc_table_clear(struct table *table)
{
	u32 used = table_used(table);

	if (!used)
		return;
	memset(table->index, 0, table_offset_of(table, lc_table_entry(table, used)));
	atomic_set(&table->used, 0);
}

void lc_table_unlink_if(struct table *table, table_test_fn test, const void *data)
{
	u32 slot;

	for (slot = 0; table_used(table) && slot <= table->slot_mask; slot++) {
		u32 offset = READ_ONCE(table->index[slot]);

		if (offset && test(table_at_offset(table, offset), table->key_words, data))
			WRITE_ONCE(table->index[slot], 0);
	}
}

bool lc_table_change_keys(struct table *table, table_change_fn change, const void *data)
{
	bool changed = false;
	u32 n;

	might_sleep();

	for (n = 0; n < table_used(table); n++) {
		u64 *key = lc_table_entry(table, n);
		u64 before = READ_ONCE(*key), after = change(before, data);

		if (after != before) {
			WRITE_ONCE(*key, after);
			changed = true;
		}
		cond_resched();
	}
	return changed;
}

struct retired_index {
	struct rcu_head rcu;
	u32 *index;
};

static void free_retired(struct rcu_head *rcu)
{
	struct retired_index *old = container_of(rcu, struct retired_index, rcu);

	vfree(old->index);
	kfree(old);
}

void lc_table_reindex(struct table *table)
{
	struct retired_index *old = kmalloc(sizeof(*old), GFP_KERNEL);
	struct table new = *table;
	u32 n;

	might_sleep();

	new.index = old ? vzalloc(lc_table_bytes(table)) : NULL;
	if (!new.index) {
		kfree(old);
		return;
	}
	old->index = table->index;
	for (n = 0; n < table_used(table); n++) {
		u64 *entry = memcpy(lc_table_entry(&new, n), lc_table_entry(table, n),
				    table->entry_size);
		u32 slot = table_home_slot(table, entry, table->key_words);

		while (new.index[slot])
			slot = (slot + 1) & table->slot_mask;
		new.index[slot] = table_offset_of(&new, entry);
	}
	/* Readers go through this pointer. */
	smp_store_release(&table->index, new.index);
	call_rcu(&old->rcu, free_retired);
}

u64 *lc_table_find(const struct table *table, const u64 *key)
{
	return table_find_inline(table, key, table->key_words);
}

static u64 *take_entry(struct table *table, const u64 *key)
{
	u32 n = atomic_fetch_add_unless(&table->used, 1, table->capacity);

	if (n == table->capacity)
		return NULL;
	return memcpy(lc_table_entry(table, n), key, table->key_words * sizeof(u64));
}

u64 *lc_table_insert(struct table *table, const u64 *key)
{
	u32 slot = table_home_slot(table, key, table->key_words);
	u64 *new = NULL;

	for (;; slot = (slot + 1) & table->slot_mask) {
		u32 offset = READ_ONCE(table->index[slot]);

		if (!offset) {
			new = new ?: take_entry(table, key);
			if (!new)
				return NULL;
			/* Fully ordered: the key is visible before its offset is. */
			offset = cmpxchg(&table->index[slot], 0, table_offset_of(table, new));
			if (!offset)
				return new;
		}
		if (table_keys_equal(table_at_offset(table, offset), key, table->key_words))
			return table_at_offset(table, offset);
	}
}
