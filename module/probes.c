// SPDX-License-Identifier: GPL-2.0-only
/*
 * The lock probes run in any context, NMI included, inside any lock, and perhaps
 * with interrupts off. They and all that they call never allocate, sleep, take a
 * lock or wait for another CPU.
 *
 * The costly work is done when a wait begins, before its clock starts, so that it
 * is neither part of the wait nor inside the critical section that follows.
 */
#include <linux/tracepoint.h>
#include <trace/events/lock.h>

#include "capture.h"
#include "dispatch.h"
#include "hooks.h"
#include "probes.h"
#include "stamp.h"
#include "waits.h"

static_assert(LCB_F_SPIN == LOCKCTL_TYPE_SPIN && LCB_F_READ == LOCKCTL_TYPE_READ &&
	      LCB_F_WRITE == LOCKCTL_TYPE_WRITE && LCB_F_RT == LOCKCTL_TYPE_RT &&
	      LCB_F_PERCPU == LOCKCTL_TYPE_PERCPU && LCB_F_MUTEX == LOCKCTL_TYPE_MUTEX);

/*
 * A reader-writer lock queues its waiters on an inner lock, which fires the
 * tracepoints again for what is the same wait.
 */
#define RWLOCK_INNER_OFFSET	4
#define RWBASE_INNER_OFFSET	8

#ifdef CONFIG_QUEUED_RWLOCKS
static_assert(offsetof(struct qrwlock, wait_lock) == RWLOCK_INNER_OFFSET);
#endif
#ifdef CONFIG_PREEMPT_RT
static_assert(offsetof(struct rwbase_rt, rtmutex) == RWBASE_INNER_OFFSET);
#endif

static __always_inline bool is_reader_writer(const struct open_wait *wait)
{
	return wait->type & (LCB_F_READ | LCB_F_WRITE);
}

/* Returns the captures among @selective that do not want the wait. */
static noinline unsigned long select_wait(struct probe_context *context, struct open_wait *wait,
					  unsigned long selective)
{
	unsigned long refusing = 0;
	unsigned int i;

	context->unwound.asked = 0;
	for_each_capture_index(i, selective) {
		struct capture *capture = dispatch.captures[i];

		if (!capture_admits(capture, context->id, wait->lock, wait->type))
			refusing |= BIT(i);
		else if (capture->stack_mask)
			wait->stack[i] = stacks_intern(&capture->stacks, &context->unwound,
						       wait->type);
	}
	return refusing;
}

static __always_inline void open_wait(struct probe_context *context, struct open_wait *wait,
				      unsigned long lock, unsigned int type, bool inner)
{
	unsigned long running = dispatch_running();
	unsigned long counting = inner ? 0 : running;
	unsigned long selective = counting & READ_ONCE(dispatch.selective);

	wait->lock = lock;
	wait->type = type;
	wait->context = context->id;
	wait->tid = current->pid;
	if (selective)
		counting &= ~select_wait(context, wait, selective);
	WRITE_ONCE(wait->captures, running << WAIT_SEEN_SHIFT | counting);
	WRITE_ONCE(wait->start, stamp_now());
}

static noinline void begin_nested_spin(struct probe_context *context, unsigned int depth,
				       unsigned long lock, unsigned int type)
{
	struct open_wait *outer;

	if (depth >= MAX_SPIN_DEPTH)
		return;
	outer = &context->spinning[depth - 1];
	open_wait(context, outer + 1, lock, type,
		  is_reader_writer(outer) && lock == outer->lock + RWLOCK_INNER_OFFSET);
}

static __always_inline void begin_spin(struct probe_context *context, unsigned long lock,
				       unsigned int type)
{
	unsigned int depth = context->depth++;

	if (likely(!depth))
		open_wait(context, &context->spinning[0], lock, type, false);
	else
		begin_nested_spin(context, depth, lock, type);
}

static bool is_inner_rt_mutex(unsigned long lock, unsigned int type)
{
	const struct open_wait *outer;

	if (type != LCB_F_RT)
		return false;
	outer = sleeper_find(lock - RWBASE_INNER_OFFSET);
	return outer && outer->type & LCB_F_RT && is_reader_writer(outer);
}

static noinline void begin_sleep(struct probe_context *context, unsigned long lock,
				 unsigned int type)
{
	struct open_wait *wait = sleeper_find(lock);
	bool inner;

	/* A mutex begins again each time that it changes between spinning and sleeping. */
	if (wait && type & LCB_F_MUTEX && wait->tid == current->pid)
		return;
	/* A mutex's first begin has LCB_F_SPIN, so we have missed that one. */
	if (type == LCB_F_MUTEX)
		return;
	inner = is_inner_rt_mutex(lock, type);
	/* A record that is already there is of a wait that never reported its end. */
	if (unlikely(wait))
		xchg(&wait->captures, 0);
	else
		wait = sleeper_claim();
	if (wait)
		open_wait(context, wait, lock, type, inner);
}

static __always_inline bool stays_on_cpu(const struct probe_context *context, unsigned int type)
{
	return (type & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN ||
	       context->id != LOCKCTL_CONTEXT_TASK;
}

/*
 * A probe can be entered again in its own context: from lockdep's lock inside the
 * unwinder, or from the tail of an interrupt, which counts as the task once more.
 */
static __always_inline bool enter(struct probe_context *context)
{
	if (unlikely(context->busy))
		return false;
	context->busy = true;
	barrier();
	return true;
}

static __always_inline void leave(struct probe_context *context)
{
	barrier();
	context->busy = false;
}

static void probe_begin(void *unused, void *lock, unsigned int flags)
{
	unsigned int type = flags % LOCKCTL_NR_TYPES;
	struct probe_context *context;

	preempt_disable_notrace();
	context = this_probe_context();
	if (enter(context)) {
		if (likely(stays_on_cpu(context, type)))
			begin_spin(context, (unsigned long)lock, type);
		else
			begin_sleep(context, (unsigned long)lock, type);
		leave(context);
	}
	preempt_enable_notrace();
}

static noinline void count_untimed(const struct probe_context *context, unsigned long captures,
				   unsigned long lock, enum lockctl_untimed reason)
{
	unsigned int i;

	for_each_capture_index(i, captures)
		capture_count_untimed(dispatch.captures[i], context->id, lock, reason);
}

/* Captures have started or stopped during @wait. Returns those that count it. */
static noinline unsigned long settle(const struct probe_context *context, struct open_wait *wait,
				     unsigned long captures, unsigned long running)
{
	unsigned long counting = captures & WAIT_COUNTED_MASK;
	unsigned int i;

	count_untimed(context, running & ~(captures >> WAIT_SEEN_SHIFT), wait->lock,
		      LOCKCTL_UNTIMED_NO_BEGIN);
	/* A capture that is stopping may take the wait first: see collect_open_wait(). */
	for_each_capture_index(i, counting & ~running)
		if (!test_and_clear_bit(i, &wait->captures))
			counting &= ~BIT(i);
	return counting;
}

static __always_inline void close_wait(const struct probe_context *context, struct open_wait *wait,
				       u64 now, bool failed)
{
	u64 ns = stamp_elapsed_ns(wait->start, now);
	unsigned long running = dispatch_running();
	unsigned long captures = READ_ONCE(wait->captures);
	unsigned int i;

	if (unlikely(captures >> WAIT_SEEN_SHIFT != running))
		captures = settle(context, wait, captures, running);
	for_each_capture_index(i, captures & WAIT_COUNTED_MASK)
		capture_add_ended_inline(dispatch.captures[i], wait, ns, failed);
	WRITE_ONCE(wait->captures, 0);
}

enum ended {
	ENDED_UNTIMED,
	ENDED_SPIN,
	ENDED_SLEEP,
};

static enum ended end_untimed(const struct probe_context *context, unsigned long lock,
			      enum lockctl_untimed reason)
{
	count_untimed(context, dispatch_running(), lock, reason);
	return ENDED_UNTIMED;
}

static noinline enum ended end_sleep(const struct probe_context *context, unsigned long lock,
				     u64 now, bool failed)
{
	struct open_wait *wait;

	if (context->id != LOCKCTL_CONTEXT_TASK)
		return end_untimed(context, lock, LOCKCTL_UNTIMED_NO_BEGIN);
	wait = sleeper_find(lock);
	if (!wait)
		return end_untimed(context, lock, sleeper_may_have_been_refused() ?
				   LOCKCTL_UNTIMED_NO_SLOT : LOCKCTL_UNTIMED_NO_BEGIN);
	close_wait(context, wait, now, failed);
	sleeper_release(wait);
	return ENDED_SLEEP;
}

/* The end does not say the lock's type, but a spinning wait is always the innermost. */
static __always_inline enum ended end_wait(struct probe_context *context, unsigned long lock,
					   bool failed)
{
	unsigned int depth = context->depth;
	u64 now = stamp_now();

	if (unlikely(depth > MAX_SPIN_DEPTH)) {
		context->depth--;
		return end_untimed(context, lock, LOCKCTL_UNTIMED_TOO_DEEP);
	}
	if (!depth || context->spinning[depth - 1].lock != lock)
		return end_sleep(context, lock, now, failed);
	context->depth--;
	close_wait(context, &context->spinning[depth - 1], now, failed);
	return ENDED_SPIN;
}

static void probe_end(void *unused, void *lock, int ret)
{
	struct probe_context *context;
	enum ended ended;

	preempt_disable_notrace();
	context = this_probe_context();
	if (enter(context)) {
		ended = end_wait(context, (unsigned long)lock, ret);
		leave(context);
		if (unlikely(READ_ONCE(dispatch.delaying)) && !ret && ended != ENDED_UNTIMED)
			delay_new_holder(context, (unsigned long)lock, ended == ENDED_SPIN);
	} else {
		end_untimed(context, (unsigned long)lock, LOCKCTL_UNTIMED_RECURSION);
	}
	preempt_enable_notrace();
}

/* Runs in the parent, before the child does. */
static void probe_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	unsigned int i;

	preempt_disable_notrace();
	for_each_capture_index(i, dispatch_running())
		target_follow_fork(&dispatch.captures[i]->target, parent, child);
	preempt_enable_notrace();
}

/* Attached in this order and detached in reverse, so each begin that we see has its end. */
static void *const probes[NR_HOOKS] = {
	[HOOK_FORK] = probe_fork,
	[HOOK_CONTENTION_END] = probe_end,
	[HOOK_CONTENTION_BEGIN] = probe_begin,
};

static void detach_first(unsigned int nr)
{
	while (nr--)
		hook_detach(nr, probes[nr], NULL);
	tracepoint_synchronize_unregister();
}

int probes_attach(void)
{
	enum hook hook;
	int err;

	for (hook = 0; hook < NR_HOOKS; hook++) {
		err = hook_attach(hook, probes[hook], NULL);
		if (err) {
			detach_first(hook);
			return err;
		}
	}
	return 0;
}

void probes_detach(void)
{
	detach_first(NR_HOOKS);
}
