/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A lock's class is its slab cache and its offset in the object. It is looked up when a wait
 * begins, while the lock is certainly alive, and gets a small ID that fits in a row's key. IDs
 * are shared by all captures, and are valid as long as any capture exists.
 */
#ifndef LOCKCTL_CORE_CLASSES_H
#define LOCKCTL_CORE_CLASSES_H

#include <linux/bits.h>
#include <linux/hash.h>
#include <linux/jiffies.h>

#include "lockctl.h"

#define CLASS_NONE		0	/* not in a slab object */
#define CLASS_NO_ROOM		4095

#define SLAB_LOOKUP_BITS	5
#define NR_SLAB_LOOKUPS		BIT(SLAB_LOOKUP_BITS)

struct lock_class_info {
	char cache[LOCKCTL_CACHE_LEN];
	u32 object_size;
	u32 offset : 31;
	u32 mmap_lock : 1;
};

/*
 * An entry of the slab look-up cache. An address keeps its class until its page is reused,
 * which changes the word at @tag_ptr, unless the new slab cache has the address of a destroyed
 * one. So an entry for a slab object is valid only for one jiffy and one set of captures.
 *
 * So is any entry for waits, whose refill may sample a caller, from which the tool infers the
 * lock's type. In a kmalloc cache, or in that of mm_struct, the memory can also be reused for
 * another type of object.
 */
struct slab_lookup {
	unsigned long lock;
	const unsigned long *tag_ptr;
	unsigned long tag;
	bool lasts_one_tick;
	bool may_change_type;
	u16 filled_at;			/* in jiffies: @tag is a sum, and two caches could share it */
	u32 kind;			/* the class ID, as KIND_CLASS */
};

/* Each capture holds a reference, so that no cached ID outlives the table. These sleep. */
int lc_classes_get(void);
void lc_classes_put(void);
size_t lc_classes_bytes(void);

/* @id must not be CLASS_NONE or CLASS_NO_ROOM. */
const struct lock_class_info *lc_class_info(u32 id);

/* A waiter of @lock calls the functions below, on entries of its own CPU and context. */
void lc_slab_lookup_fill(struct slab_lookup *lookup, unsigned long lock, unsigned long captures);

/*
 * With many locks in one slab cache, an entry is usually of another lock of the same class. If so,
 * this returns the tag_ptr of @lock, and else NULL.
 */
const unsigned long *lc_slab_lookup_neighbour(const struct slab_lookup *lookup, unsigned long lock,
					      unsigned long captures);

static __always_inline struct slab_lookup *slab_lookup_slot(struct slab_lookup *slab_lookups,
							    unsigned long lock)
{
	return &slab_lookups[hash_long(lock, SLAB_LOOKUP_BITS)];
}

static __always_inline unsigned long slab_lookup_tick(unsigned long captures)
{
	return jiffies * BIT(LOCKCTL_MAX_CAPTURES) + captures;
}

static __always_inline unsigned long slab_lookup_tag(const struct slab_lookup *lookup,
						     unsigned long captures)
{
	unsigned long tag = READ_ONCE(*lookup->tag_ptr);

	if (unlikely(lookup->lasts_one_tick))
		tag += slab_lookup_tick(captures);
	return tag;
}

static __always_inline bool slab_lookup_is_valid(const struct slab_lookup *lookup,
						 unsigned long lock, unsigned long captures)
{
	return lookup->lock == lock && slab_lookup_tag(lookup, captures) == lookup->tag;
}

#endif
