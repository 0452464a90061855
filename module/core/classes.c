// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpumask.h>
#include <linux/lockdep.h>
#include <linux/mutex.h>
#include <linux/numa.h>

#include "core/classes.h"
#include "core/rows.h"
#include "lib/table.h"
#include "lock/slab.h"

#define CLASSES_PER_CPU	1000

/* Keyed by name, since a cache can be destroyed and its address reused. */
static struct table classes __read_mostly;

static DEFINE_MUTEX(classes_mutex);
static unsigned int users;

int lc_classes_get(void)
{
	const struct table_shape shape = { .key_words = sizeof(struct lock_class_info) / sizeof(u64) };
	u32 capacity = min_t(u32, num_possible_cpus() * CLASSES_PER_CPU, CLASS_NO_ROOM - 1);
	int err;

	mutex_lock(&classes_mutex);
	err = users ? 0 : lc_table_init(&classes, shape, capacity, NUMA_NO_NODE);
	if (!err)
		users++;
	mutex_unlock(&classes_mutex);
	return err;
}

void lc_classes_put(void)
{
	mutex_lock(&classes_mutex);
	if (!--users)
		lc_table_deinit(&classes);
	mutex_unlock(&classes_mutex);
}

size_t lc_classes_bytes(void)
{
	return lc_table_bytes(&classes);
}

const struct lock_class_info *lc_class_info(u32 id)
{
	return (const struct lock_class_info *)lc_table_entry(&classes, id - 1);
}

static u32 intern(const struct slab_location *loc, bool mmap_lock)
{
	struct lock_class_info info __aligned(sizeof(u64)) = {
		.object_size = loc->object_size,
		.offset = loc->offset,
		.mmap_lock = mmap_lock,
	};
	const u64 *entry;

	memcpy(info.cache, loc->cache, strnlen(loc->cache, sizeof(info.cache) - 1));
	entry = lc_table_insert(&classes, (const u64 *)&info);
	return entry ? (const struct lock_class_info *)entry - lc_class_info(1) + 1 : CLASS_NO_ROOM;
}

const unsigned long *lc_slab_lookup_neighbour(const struct slab_lookup *lookup, unsigned long lock,
					      unsigned long captures)
{
	u32 id = FIELD_GET(KIND_CLASS, lookup->kind), offset;

	if (id == CLASS_NONE || id == CLASS_NO_ROOM || lookup->filled_at != (u16)jiffies)
		return NULL;
	offset = lc_class_info(id)->offset;
	/* There the class depends on what the object holds. */
	if (offset == offsetof(struct mm_struct, mmap_lock))
		return NULL;
	return lc_slab_match(lock, lookup->tag - slab_lookup_tick(captures), offset);
}

void lc_slab_lookup_fill(struct slab_lookup *lookup, unsigned long lock, unsigned long captures)
{
	const unsigned long *tag_ptr = lc_slab_lookup_neighbour(lookup, lock, captures);
	struct slab_location loc;
	bool mmap_lock;

	lockdep_assert_preemption_disabled();

	lookup->lock = lock;
	if (tag_ptr) {
		lookup->tag_ptr = tag_ptr;
		return;
	}
	loc = lc_slab_locate(lock);
	mmap_lock = lc_is_like_mmap_lock(lock, &loc);
	lookup->tag_ptr = loc.tag_ptr ?: &lookup->lock;
	lookup->lasts_one_tick = loc.cache || captures;
	lookup->may_change_type = mmap_lock || (loc.cache && cache_is_shared(loc.cache));
	lookup->filled_at = jiffies;
	lookup->tag = slab_lookup_tag(lookup, captures);
	lookup->kind = FIELD_PREP(KIND_CLASS, loc.cache ? intern(&loc, mmap_lock) : CLASS_NONE);
}
