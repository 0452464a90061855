/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The mutexes and rwsems whose critical sections are profiled. No tracepoint reports an
 * uncontended acquisition, but these locks record their owner, so a PMU sample can read it. A
 * timer reads it too, because a lock is also held while its owner sleeps and no PMU sample is
 * taken. The hooks of hold/ add the other lock types.
 */
#ifndef LOCKCTL_CORE_WATCH_H
#define LOCKCTL_CORE_WATCH_H

#include <linux/hrtimer.h>

#include "lock/matcher.h"

struct watch {
	struct table instances;
	struct matchers classes;	/* filled in by the caller */
	unsigned int nr_addresses;	/* the first instances were given by address */
	bool overflowed;
	struct hrtimer timer;
	u64 sampled_ns;
};

/* These sleep. lc_watch_free() and the functions that take a const watch accept NULL. */
struct watch *lc_watch_alloc(void);
void lc_watch_free(struct watch *watch);
void lc_watch_start(struct watch *watch);
void lc_watch_stop(struct watch *watch);
size_t lc_watch_bytes(const struct watch *watch);

/* Sets the watch's elements of @stats, which is indexed by enum lockctl_tally. */
void lc_watch_read_stats(const struct watch *watch, u64 *stats);

static inline bool watch_needs_waits(const struct watch *watch)
{
	return watch && watch->classes.nr;
}

/* The number of bytes read at a watched address, which need not be that of a lock. */
#define WATCHED_BYTES	(IS_ENABLED(CONFIG_PREEMPT_RT) ? sizeof(struct rw_semaphore) : 3 * sizeof(long))

void lc_watch_add_address(struct watch *watch, u64 address);

/* Passes the addresses through @change. They are never looked up, so need no reindexing. Sleeps. */
static inline void watch_move_addresses(struct watch *watch, table_change_fn change,
					const void *data)
{
	lc_table_change_keys(&watch->instances, change, data);
}

/* The caller must make sure that nobody else is using @watch. */
void lc_watch_clear(struct watch *watch);

/*
 * The functions below run in any context, with preemption off. This one watches the lock if it
 * is of one of the watch's classes.
 */
void lc_watch_add_if_matches(struct watch *watch, const struct wait_info *info);

/* Watches the lock, whatever its class. */
void lc_watch_add_lock(struct watch *watch, const struct wait_info *info);

/*
 * Returns whether a lock that is held is one of the watch's. Sets *@hold_ns to where its hold times
 * are to be added, or to NULL.
 */
bool lc_watch_add_held(struct watch *watch, const struct wait_info *info, atomic64_t **hold_ns);

/* The state of one watched lock at one moment. */
struct owner_sample {
	struct instance *instance;
	u64 lock;
	unsigned int type;		/* if it is held: MUTEX_TYPE or RWSEM_TYPE */
	enum lockctl_owner owner;
	struct task_struct *task;	/* with LOCKCTL_OWNER_TASK */
	bool has_spinner;		/* of an rwsem */
};

/* Samples the next lock. @sample starts zeroed. Returns false at the end. Under rcu_read_lock(). */
bool lc_watch_sample_next(const struct watch *watch, struct owner_sample *sample);

/* Does the current task own any watched lock? */
bool lc_watch_is_held_by_current(struct watch *watch, bool in_user);

#endif
