/* SPDX-License-Identifier: GPL-2.0-only */
/* From holds to cache entries, and from those to rows. Probe context: see hold/state.h. */
#ifndef LOCKCTL_HOLD_TOTALS_H
#define LOCKCTL_HOLD_TOTALS_H

#include "hold/waiters.h"
#include "lock/slab.h"

/* A hold, with what it takes to find its key. */
struct hold_info {
	const struct open_hold *held;
	struct task_struct *task;	/* its holder; NULL if that is unknown */
	unsigned long release_site;	/* 0 unless this runs in its unlock function */
};

/* Returns whether the capture's watch has the lock, or its release is delayed. */
bool lc_hold_make_key(struct hold_cpu *cpu, const struct hold_info *info, struct hold_key *key);

/* As lc_delays_choose(), for a release. */
int lc_hold_choose_delay(struct hold_cpu *cpu, const struct hold_info *info);

/* Finds or makes the entry for a hold. It is valid until the next call of either function. */
struct hold_entry *lc_hold_entry(struct hold_cpu *cpu, const struct hold_info *info, u64 now);

/* The same for one that has ended after @length. If its lock is light, the entry is of many. */
struct hold_entry *lc_hold_entry_for(struct hold_cpu *cpu, const struct hold_info *info, u64 length,
				     u64 now);

/* Sets the tags of @cpu to those of @task. */
void lc_hold_set_tags(struct hold_cpu *cpu, struct task_struct *task);

/* As lc_hold_entry(), for a holder that may be running elsewhere. Only the waiting that it caused counts. */
struct hold_entry *lc_hold_handoff_entry(struct hold_cpu *cpu, const struct hold_key *key, u64 now);

/* Returns the row of an activity under the hold with @key, or NULL. */
struct hold_totals *lc_hold_activity(struct hold_cpu *cpu, const struct hold_key *key,
				     enum lockctl_activity activity, u32 what, unsigned long inner);

/* Returns the lock's KIND_CLASS. */
u32 lc_hold_class(struct hold_cpu *cpu, unsigned long lock);

/* At the acquisition of @held in a lock helper, whose frames tell which lock that is. */
void lc_hold_sample_helper(struct hold_cpu *cpu, const struct open_hold *held, unsigned long helper_site);

void lc_hold_count_lost(struct hold_cpu *cpu, const struct hold_info *info,
			enum lockctl_hold_loss reason);

/* Adds @entry to the rows of @buffer, which has it, and frees it. Nothing else may be using those. */
void lc_hold_flush(struct hold_cpu *cpu, struct hold_buffer *buffer, struct hold_entry *entry,
		   struct instance_weights *weights);

/* After a drain has flushed the entries of @cpu: makes its rarely held locks light again. */
void lc_hold_age(struct hold_cpu *cpu, u64 now);

#define STRUCT_PAGE_MEMBER	1

/* arm64 gives vmalloc the part of the array that a CPU with fewer address bits has no use for. */
static __always_inline struct heavy_lock *heavy_slot(struct hold_cpu *cpu, unsigned long lock)
{
	return &cpu->heavy[(u32)lock * GOLDEN_RATIO_32 >> (32 - HEAVY_BITS)];
}

static __always_inline bool needs_address(struct hold_cpu *cpu, unsigned long lock)
{
	return cpu->by_address || READ_ONCE(heavy_slot(cpu, lock)->lock) == lock;
}

static __always_inline struct light_lock *light_slot(struct hold_cpu *cpu, unsigned long lock)
{
	return &cpu->light[(u32)lock * GOLDEN_RATIO_32 >> (32 - LIGHT_BITS)];
}

static __always_inline bool light_is_for(const struct light_lock *light, unsigned long lock)
{
	return light->lock == lock && likely(READ_ONCE(*light->tag_ptr) == light->tag);
}

/* For a lock that is alive and needs no address. Returns NULL unless it is in a slab or a struct page. */
static __always_inline const struct light_lock *find_light(struct hold_cpu *cpu, unsigned long lock)
{
	const unsigned long *tag_ptr;
	unsigned long member = slab_member_id(lock, &tag_ptr);
	struct light_lock *light = light_slot(cpu, lock);

	if (!member && !is_in_struct_page(lock))
		return NULL;
	light->lock = lock;
	light->member = member ?: STRUCT_PAGE_MEMBER;
	light->tag_ptr = member ? tag_ptr : &light->tag;
	light->tag = *light->tag_ptr;
	light->contended = waiters_hint(cpu->holds, lock);
	return light;
}

/* Two ways, of which the fast path looks only at the first. */
static __always_inline struct hold_entry *hold_find(const struct hold_cpu *cpu, unsigned long lock,
						    unsigned long site, u64 tag)
{
	unsigned int index = hold_hash(lock, site, tag) & cpu->cache_mask;

	if (entry_is_for(&cpu->cache[index], lock, site, tag))
		return &cpu->cache[index];
	return entry_is_for(&cpu->cache[index ^ 1], lock, site, tag) ? &cpu->cache[index ^ 1] : NULL;
}

#endif
