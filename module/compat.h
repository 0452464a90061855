/* SPDX-License-Identifier: GPL-2.0-only */
/* What lockctl needs of a kernel, and every difference between kernel versions. */
#ifndef LOCKCTL_COMPAT_H
#define LOCKCTL_COMPAT_H

#include <linux/spinlock.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "lockctl needs Linux 6.1 or later"
#endif
#ifndef CONFIG_64BIT
#error "lockctl needs CONFIG_64BIT"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "lockctl needs CONFIG_TRACEPOINTS: set CONFIG_FTRACE and CONFIG_ENABLE_DEFAULT_TRACERS"
#endif
#ifndef CONFIG_STACKTRACE
#error "lockctl needs CONFIG_STACKTRACE"
#endif
#ifndef CONFIG_NET
#error "lockctl needs CONFIG_NET"
#endif

#if defined(CONFIG_QUEUED_SPINLOCKS) || defined(CONFIG_PPC_QUEUED_SPINLOCKS)
#define COMPAT_QUEUED_SPINLOCKS

/* Take @lock the way that a third contender would. */
static inline void compat_queue_on_spinlock(arch_spinlock_t *lock)
{
#ifdef CONFIG_QUEUED_SPINLOCKS
	queued_spin_lock_slowpath(lock, _Q_LOCKED_VAL | _Q_PENDING_VAL);
#else
	/* powerpc has had its own since 6.2. */
	queued_spin_lock_slowpath(lock);
#endif
}
#endif

#endif
