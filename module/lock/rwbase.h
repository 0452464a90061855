/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Under PREEMPT_RT an rwsem or rwlock is a struct rwbase_rt. Its writers wait for each other on
 * the rt_mutex inside, and the tracepoints give the address and type of that. Such a wait is
 * treated throughout as a writer's wait for the outer lock.
 */
#ifndef LOCKCTL_LOCK_RWBASE_H
#define LOCKCTL_LOCK_RWBASE_H

#include "stack/unwinder.h"

#define RWBASE_INNER_OFFSET	8
#define RWBASE_SIZE		(RWBASE_INNER_OFFSET + sizeof(struct rt_mutex_base))
#define RWBASE_WRITER_TYPE	(LOCKCTL_TYPE_RT | LOCKCTL_TYPE_WRITE)

#ifdef CONFIG_PREEMPT_RT
/* Called once, at module load. */
void lc_rwbase_find_writers(void);

/*
 * Is the current task taking the rt_mutex at @lock in order to write-lock the rwbase_rt around
 * it? Called from either lock probe, in task context. May overwrite @trace.
 */
bool lc_rwbase_is_writer(unsigned long lock, struct backtrace *trace);
#else
static inline void lc_rwbase_find_writers(void) { }

static inline bool lc_rwbase_is_writer(unsigned long lock, struct backtrace *trace)
{
	return false;
}
#endif

#endif
