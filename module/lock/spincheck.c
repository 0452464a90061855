// SPDX-License-Identifier: GPL-2.0-only
/*
 * The answer depends on architecture, hypervisor, config and command line, so
 * instead of reasoning about those we send a private lock down the slow path.
 */
#include <linux/tracepoint.h>

#include "lib/compat.h"
#include "lib/tracepoints.h"
#include "lock/spincheck.h"

static enum lockctl_spinlocks result;
static bool paravirt;

enum lockctl_spinlocks lc_spincheck_result(void)
{
	return result;
}

bool lc_spinlocks_are_paravirt(void)
{
	return paravirt;
}

#ifdef COMPAT_QUEUED_SPINLOCKS

/* Any context. */
static void probe_own_lock(void *our_lock, void *lock, unsigned int flags)
{
	if (lock == our_lock)
		result = LOCKCTL_SPINLOCKS_TRACED;
}

static bool waiter_is_traced(arch_spinlock_t *lock, bool first)
{
	result = LOCKCTL_SPINLOCKS_UNTRACED;
	preempt_disable();
	compat_wait_for_spinlock(lock, first);
	arch_spin_unlock(lock);
	preempt_enable();
	return result == LOCKCTL_SPINLOCKS_TRACED;
}

int lc_spincheck_run(void)
{
	arch_spinlock_t lock = __ARCH_SPIN_LOCK_UNLOCKED;
	int err = lc_tracepoint_attach(TP_CONTENTION_BEGIN, probe_own_lock, &lock);

	if (err)
		return err;
#ifdef CONFIG_PPC_QUEUED_SPINLOCKS
	paravirt = IS_ENABLED(CONFIG_PARAVIRT_SPINLOCKS) && is_shared_processor();
#else
	/* Of the generic slow paths, only the paravirtual one queues its first waiter. */
	paravirt = waiter_is_traced(&lock, true);
#endif
	waiter_is_traced(&lock, false);
	lc_tracepoint_detach(TP_CONTENTION_BEGIN, probe_own_lock, &lock);
	tracepoint_synchronize_unregister();
	return 0;
}

#else

int lc_spincheck_run(void)
{
	result = IS_ENABLED(CONFIG_SMP) ? LOCKCTL_SPINLOCKS_UNKNOWN : LOCKCTL_SPINLOCKS_ABSENT;
	return 0;
}

#endif
