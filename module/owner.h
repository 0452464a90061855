/* SPDX-License-Identifier: GPL-2.0-only */
/* Who holds a sleeping lock right now, as the lock itself tells. */
#ifndef LOCKCTL_OWNER_H
#define LOCKCTL_OWNER_H

#include <linux/sched.h>

#include "lockctl.h"

/*
 * With LOCKCTL_OWNER_TASK, @task is one that lasts as long as the RCU read side. @lock
 * must be alive. Any context, under rcu_read_lock().
 */
enum lockctl_owner owner_of(unsigned long lock, unsigned int type, struct task_struct **task);

/* The same for what may be no such lock, or freed. An rwsem's @type is that of a reader. */
enum lockctl_owner owner_if_lock(unsigned long address, unsigned int type);
bool may_be_rwsem(unsigned long address);

/* Follows no pointer in @lock, which may have been freed. Any context. */
bool is_owner(const struct task_struct *task, unsigned long lock, unsigned int type);

#endif
