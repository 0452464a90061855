/* SPDX-License-Identifier: GPL-2.0-only */
/* What lockctl needs of a kernel, and every difference between versions and architectures. */
#ifndef LOCKCTL_COMPAT_H
#define LOCKCTL_COMPAT_H

#include <linux/spinlock.h>
#include <linux/stacktrace.h>
#include <linux/version.h>
#include <asm/irq_regs.h>
#ifdef CONFIG_X86
#include <asm/unwind.h>
#endif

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

/* struct rq is private. Later kernels moved its lock, and only their type information says where. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)
#define COMPAT_RQ_LOCK_OFFSET	0
#endif

/* The registers that the running interrupt found, or NULL. x86 does not publish them for an IPI. */
#ifdef CONFIG_X86
static inline struct pt_regs *compat_interrupted_regs(void)
{
	struct unwind_state state;
	struct pt_regs *regs = NULL;

	unwind_start(&state, current, NULL, NULL);
	for (; !regs && !unwind_done(&state); unwind_next_frame(&state))
		regs = unwind_get_entry_regs(&state, NULL);
	return regs;
}
#else
static inline struct pt_regs *compat_interrupted_regs(void)
{
	return get_irq_regs();
}
#endif

/* Unwind a task that is not running. 6.1 does not export the generic way. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
static inline unsigned int compat_unwind_task(struct task_struct *task, unsigned long *frames,
					      unsigned int size)
{
	return stack_trace_save_tsk(task, frames, size, 0);
}
#elif defined(CONFIG_X86) && !defined(CONFIG_UNWINDER_GUESS)
static inline unsigned int compat_unwind_task(struct task_struct *task, unsigned long *frames,
					      unsigned int size)
{
	struct unwind_state state;
	unsigned int nr = 0;

	/* The caller's RCU read side keeps the stack mapped, even if the task exits. */
	unwind_start(&state, task, NULL, NULL);
	for (; nr < size && !unwind_done(&state); unwind_next_frame(&state)) {
		frames[nr] = unwind_get_return_address(&state);
		if (!frames[nr])
			break;
		nr++;
	}
	return nr;
}
#else
static inline unsigned int compat_unwind_task(struct task_struct *task, unsigned long *frames,
					      unsigned int size)
{
	return 0;
}
#endif

#endif
