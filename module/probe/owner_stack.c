// SPDX-License-Identifier: GPL-2.0-only
/* Everything except attaching and detaching runs in probe context: see probe/probe.h. */
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/smp.h>
#include <linux/tracepoint.h>
#include <trace/events/lock.h>

#include "core/capture.h"
#include "core/dispatch.h"
#include "lib/compat.h"
#include "lib/tracepoints.h"
#include "lock/owner.h"
#include "probe/owner_stack.h"
#include "stack/callchain.h"
#include "stack/owner_slots.h"

/* Each waiter's CPU has at most one IPI in flight. */
struct owner_ipi {
	call_single_data_t csd;
	unsigned long lock;
	unsigned int type;
	bool pending;
};

static DEFINE_PER_CPU(struct owner_ipi, ipis);

static struct owner_stack_slot *capture_slot(unsigned int index, u64 hash)
{
	return owner_slot(lc_dispatch.captures[index]->owner_stacks, hash);
}

static void drop_frames(struct backtrace *trace, unsigned int nr)
{
	trace->found -= nr;
	memmove(trace->frames, trace->frames + nr, trace->found * sizeof(long));
}

/* An owner that is being delayed is shown where it took the lock. */
static void drop_our_frames(struct backtrace *trace)
{
	unsigned int nr = trace->found;

	while (nr && !within_module_core(trace->frames[nr - 1] - 1, THIS_MODULE))
		nr--;
	drop_frames(trace, nr);
}

static void store_stack(unsigned long captures, u64 hash, struct backtrace *trace)
{
	unsigned int i;

	drop_our_frames(trace);
	for_each_capture_index(i, captures) {
		u32 stack = lc_stacks_store_owner(&lc_dispatch.captures[i]->stacks, trace);

		if (stack != NO_STACK)
			owner_stack_store(lc_dispatch.captures[i]->owner_stacks, hash, stack);
	}
}

/* Returns the running captures in which a waiter wants the stack for @hash. */
static unsigned long waiting_captures(u64 hash)
{
	unsigned long captures = dispatch_running(), waiting = 0;
	unsigned int i;

	for_each_capture_index(i, captures & READ_ONCE(lc_dispatch.by_owner_stack))
		if (READ_ONCE(capture_slot(i, hash)->wanted) == hash)
			waiting |= BIT(i);
	return waiting;
}

static void unwind_current(struct backtrace *trace)
{
	trace->found = stack_trace_save(trace->frames, ARRAY_SIZE(trace->frames), 0);
}

/* Omits the interrupt's own frames. Returns false if the unwinder stopped short, as in a thunk. */
static bool unwind_interrupted(struct backtrace *trace, struct pt_regs *regs)
{
	unsigned int nr;

	if (!regs || user_mode(regs))
		return false;
	nr = lc_callchain_kernel(trace, regs, LOCKCTL_MAX_STACK_DEPTH);
	memmove(trace->frames + 1, trace->frames, nr * sizeof(long));
	/* Every frame is read as a return address, which lies just past its instruction. */
	trace->frames[0] = instruction_pointer(regs) + 1;
	trace->found = nr + 1;
	return nr;
}

/* This can run after the last capture has stopped, when there are no probe contexts. */
static void owner_ipi_handler(void *data)
{
	struct owner_ipi *ipi = data;
	unsigned long lock = ipi->lock, captures;
	u64 hash = owner_hash(lock, current->pid);
	unsigned int type = ipi->type;
	struct probe_context *context;

	lockdep_assert_irqs_disabled();

	/* Pairs with interrupt_owner(), which may now reuse @ipi. */
	smp_store_release(&ipi->pending, false);
	captures = waiting_captures(hash);
	/* A softirq's frames say nothing of the task that it runs on. */
	if (!captures || in_serving_softirq() || !is_owner(current, lock, type))
		return;
	context = this_probe_context();
	if (!probe_enter(context))
		return;
	if (unwind_interrupted(&context->trace, compat_interrupted_regs()))
		store_stack(captures, hash, &context->trace);
	probe_exit(context);
}

/* Queues the IPI without taking a lock, and does not wait for it. */
static void interrupt_owner(const struct open_wait *wait, const struct task_struct *owner)
{
	struct owner_ipi *ipi = this_cpu_ptr(&ipis);

	/* Pairs with owner_ipi_handler(). */
	if (smp_load_acquire(&ipi->pending))
		return;
	ipi->lock = wait->lock;
	ipi->type = wait_type(wait);
	ipi->pending = true;
	INIT_CSD(&ipi->csd, owner_ipi_handler, ipi);
	if (smp_call_function_single_async(task_cpu(owner), &ipi->csd))
		ipi->pending = false;
}

static unsigned long nr_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* Returns false if the owner ran meanwhile, which makes the frames invalid. */
static bool unwind_off_cpu_owner(const struct open_wait *wait, struct task_struct *owner,
				 struct backtrace *trace)
{
	unsigned long switches = nr_switches(owner);

	if (is_on_cpu(owner) || !is_owner(owner, wait->lock, wait_type(wait)))
		return false;
	trace->wanted = 0;
	trace->found = compat_unwind_task(owner, trace->frames, ARRAY_SIZE(trace->frames));
	/* Read the stack before checking that the owner did not run. */
	smp_rmb();
	return !is_on_cpu(owner) && nr_switches(owner) == switches;
}

void lc_owner_stack_collect(unsigned long captures, const struct open_wait *wait,
			    struct task_struct *owner, struct backtrace *trace)
{
	u64 hash = owner_hash(wait->lock, wait->owner.tid);
	unsigned int i;

	lockdep_assert_once(rcu_read_lock_held());

	for_each_capture_index(i, captures)
		WRITE_ONCE(capture_slot(i, hash)->wanted, hash);
	if (unwind_off_cpu_owner(wait, owner, trace))
		store_stack(captures, hash, trace);
	else	/* even with contended_release, which does not fire for a mere spinner */
		interrupt_owner(wait, owner);
}

/* The lock may have been freed by now, so only its address is used. */
static void probe_release(void *unused, void *lock)
{
	u64 hash = owner_hash((unsigned long)lock, current->pid);
	struct probe_context *context;
	unsigned long captures;
	unsigned int i;

	preempt_disable_notrace();
	context = this_probe_context();
	captures = context->id == LOCKCTL_CONTEXT_TASK ? waiting_captures(hash) : 0;
	if (captures && probe_enter(context)) {
		for_each_capture_index(i, captures)
			WRITE_ONCE(capture_slot(i, hash)->wanted, 0);
		unwind_current(&context->trace);
		store_stack(captures, hash, &context->trace);
		probe_exit(context);
	}
	preempt_enable_notrace();
}

int lc_owner_stack_attach(void)
{
	lockdep_assert_held(&lc_dispatch_mutex);

	compat_check_release_probe(probe_release);
	if (!lc_tracepoint_exists(TP_CONTENDED_RELEASE))
		return 0;
	return lc_tracepoint_attach(TP_CONTENDED_RELEASE, probe_release, NULL);
}

/* No new IPI is sent by now, but one can be in flight for any length of time. */
static void wait_for_ipis(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		while (READ_ONCE(per_cpu(ipis, cpu).pending))
			schedule_timeout_uninterruptible(1);
	/* Each handler has started, and runs with interrupts off. */
	synchronize_rcu();
}

void lc_owner_stack_detach(void)
{
	lockdep_assert_held(&lc_dispatch_mutex);

	if (lc_tracepoint_exists(TP_CONTENDED_RELEASE))
		lc_tracepoint_detach(TP_CONTENDED_RELEASE, probe_release, NULL);
	tracepoint_synchronize_unregister();
	wait_for_ipis();
}
