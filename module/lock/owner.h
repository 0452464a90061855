/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the current owner of a sleeping lock from the lock itself. */
#ifndef LOCKCTL_LOCK_OWNER_H
#define LOCKCTL_LOCK_OWNER_H

#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/sched.h>

#include "lockctl.h"

/* The lock types to pass in order to read the owner of a mutex and of an rwsem. */
#define MUTEX_TYPE	(IS_ENABLED(CONFIG_PREEMPT_RT) ? LOCKCTL_TYPE_RT : LOCKCTL_TYPE_MUTEX)
#define RWSEM_TYPE	((IS_ENABLED(CONFIG_PREEMPT_RT) ? LOCKCTL_TYPE_RT : 0) | LOCKCTL_TYPE_READ)

/*
 * Called by a waiter of @lock, in any context, under rcu_read_lock(). With LOCKCTL_OWNER_TASK,
 * *@task is valid until the RCU read-side section ends.
 */
enum lockctl_owner lc_lock_owner(unsigned long lock, unsigned int type, struct task_struct **task);

/* The same, but @address may be freed or not a lock at all. For an rwsem, pass RWSEM_TYPE. */
enum lockctl_owner lc_lock_owner_safe(unsigned long address, unsigned int type,
				      struct task_struct **task);
bool lc_may_be_rwsem(unsigned long address);

/*
 * These dereference no pointer in @lock, so it may have been freed. Any context. The first
 * returns NULL unless a single task owns the lock.
 */
const void *lc_lock_owner_raw(unsigned long lock, unsigned int type);
bool lc_rwsem_has_spinner(unsigned long lock);

/* Is this the spinlock of a socket that has no owner? The caller holds it. */
bool lc_is_in_free_socket(unsigned long spinlock);

/* False if the sleeping lock shows that @task does not hold it. Likewise. */
bool lc_may_hold(const struct task_struct *task, unsigned long lock, unsigned int type);

/* The lowest flag in the owner of a mutex. */
#define MUTEX_HAS_WAITERS	1

/* Will the unlock by an exclusive owner take its slow path? The caller holds the lock. */
static __always_inline bool has_wait_list(unsigned long lock, unsigned int type)
{
#ifndef CONFIG_PREEMPT_RT
	if (type == LOCKCTL_TYPE_MUTEX)
		return atomic_long_read(&((struct mutex *)lock)->owner) & MUTEX_HAS_WAITERS;
	if (type == LOCKCTL_TYPE_WRITE)
		return rwsem_is_contended((struct rw_semaphore *)lock);
#endif
	return false;
}

static inline bool is_owner(const struct task_struct *task, unsigned long lock, unsigned int type)
{
	return lc_lock_owner_raw(lock, type) == task;
}

static inline bool is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with finish_task(): once this reads 0, the task's saved state is complete. */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

#endif
