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

static noinline void count_untimed(const struct probe_context *context, unsigned long captures,
				   unsigned long lock, enum lockctl_untimed reason)
{
	unsigned int i;

	for_each_capture_index(i, captures)
		capture_count_untimed(dispatch.captures[i], context->id, lock, reason);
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

/* Where a wait that begins is kept. */
struct record {
	struct open_wait *wait;		/* NULL if there is nothing to keep, or no room */
	bool inner;			/* part of the enclosing wait, so that nobody counts it */
};

static __always_inline void open_wait(struct probe_context *context, struct record record,
				      unsigned long lock, unsigned int type)
{
	unsigned long seen = dispatch_running(), counting = seen, selective;
	struct open_wait *wait = record.wait;

	/* Not even a capture that starts later must take it for a wait that it missed. */
	if (unlikely(record.inner)) {
		seen = WAIT_COUNTED_MASK;
		counting = 0;
	}
	selective = counting & READ_ONCE(dispatch.selective);
	wait->lock = lock;
	wait->type = type;
	wait->context = context->id;
	wait->tid = current->pid;
	if (selective)
		counting &= ~select_wait(context, wait, selective);
	WRITE_ONCE(wait->captures, seen << WAIT_SEEN_SHIFT | counting);
	WRITE_ONCE(wait->start, stamp_now());
}

static struct record spinner_record(struct probe_context *context, unsigned long lock)
{
	unsigned int depth = context->depth++;
	struct open_wait *outer;

	if (!depth)
		return (struct record){ context->spinning };
	if (depth >= MAX_SPIN_DEPTH)
		return (struct record){};
	outer = &context->spinning[depth - 1];
	return (struct record){
		outer + 1, is_reader_writer(outer) && lock == outer->lock + RWLOCK_INNER_OFFSET,
	};
}

static bool is_inner_rt_mutex(unsigned long lock, unsigned int type)
{
	const struct open_wait *outer;

	if (type != LCB_F_RT)
		return false;
	outer = sleeper_find(lock - RWBASE_INNER_OFFSET);
	return outer && outer->type & LCB_F_RT && is_reader_writer(outer);
}

/*
 * A mutex begins again each time that it changes between spinning and sleeping.
 * Even if we missed its first begin, timing it from here would be wrong.
 */
static bool is_repeated_begin(const struct open_wait *wait, unsigned int type)
{
	return type & LCB_F_MUTEX && (!(type & LCB_F_SPIN) || !task_is_running(current) ||
				      (wait && wait->tid == current->pid));
}

static struct record sleeper_record(const struct probe_context *context, unsigned long lock,
				    unsigned int type)
{
	struct open_wait *wait = sleeper_find(lock);
	bool inner;

	if (is_repeated_begin(wait, type))
		return (struct record){};
	/* Any other record that is there is of a wait that never reported its end. */
	if (unlikely(wait))
		xchg(&wait->captures, 0);
	inner = is_inner_rt_mutex(lock, type);
	wait = wait ?: sleeper_claim();
	/* Now, since a pile-up like this may well outlast the capture. */
	if (unlikely(!wait) && !inner)
		count_untimed(context, dispatch_running(), lock, LOCKCTL_UNTIMED_NO_SLOT);
	return (struct record){ wait, inner };
}

static __always_inline bool is_spinning(unsigned int type)
{
	return (type & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN;
}

static noinline struct record find_record(struct probe_context *context, unsigned long lock,
					  unsigned int type)
{
	if (is_spinning(type) || context->id != LOCKCTL_CONTEXT_TASK)
		return spinner_record(context, lock);
	return sleeper_record(context, lock, type);
}

static __always_inline void begin_wait(struct probe_context *context, unsigned long lock,
				       unsigned int type)
{
	struct record record;

	/* The commonest case, apart so that it is compiled with constants. */
	if (likely(is_spinning(type) && !context->depth)) {
		context->depth = 1;
		open_wait(context, (struct record){ context->spinning }, lock, type);
		return;
	}
	record = find_record(context, lock, type);
	if (record.wait)
		open_wait(context, record, lock, type);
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
	struct probe_context *context;

	preempt_disable_notrace();
	context = this_probe_context();
	if (enter(context)) {
		begin_wait(context, (unsigned long)lock, flags % LOCKCTL_NR_TYPES);
		leave(context);
	}
	preempt_enable_notrace();
}

static noinline void count_for_all(const struct probe_context *context, struct open_wait *wait,
				   u64 ns, bool failed)
{
	unsigned long running = dispatch_running();
	unsigned long captures = READ_ONCE(wait->captures);
	unsigned int i;

	count_untimed(context, running & ~(captures >> WAIT_SEEN_SHIFT), wait->lock,
		      LOCKCTL_UNTIMED_NO_BEGIN);
	/* A capture that is stopping may take the wait first: see collect_open_wait(). */
	for_each_capture_index(i, captures & WAIT_COUNTED_MASK)
		if (running & BIT(i) || test_and_clear_bit(i, &wait->captures))
			capture_add_ended(dispatch.captures[i], wait, ns, failed);
}

static __always_inline void close_wait(const struct probe_context *context, struct open_wait *wait,
				       u64 now, bool failed)
{
	u64 ns = stamp_elapsed_ns(wait->start, now);
	bool alone = dispatch_running() == BIT(0);
	unsigned long captures = READ_ONCE(wait->captures);

	/* Mostly there is one capture, and it has been running since before the wait. */
	if (likely(alone && captures == (BIT(WAIT_SEEN_SHIFT) | BIT(0))))
		capture_add_ended_inline(dispatch.captures[0], wait, ns, failed);
	else if (!alone || captures != BIT(WAIT_SEEN_SHIFT))
		count_for_all(context, wait, ns, failed);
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

static enum ended end_sleep(const struct probe_context *context, unsigned long lock, u64 now,
			    bool failed)
{
	struct open_wait *wait;

	if (context->id != LOCKCTL_CONTEXT_TASK)
		return end_untimed(context, lock, LOCKCTL_UNTIMED_NO_BEGIN);
	wait = sleeper_find(lock);
	if (!wait)
		return sleeper_end_refusal() ? ENDED_UNTIMED :
		       end_untimed(context, lock, LOCKCTL_UNTIMED_NO_BEGIN);
	close_wait(context, wait, now, failed);
	sleeper_release(wait);
	return ENDED_SLEEP;
}

/* The end does not say the lock's type, but a spinning wait is always the innermost. */
static noinline enum ended end_any_wait(struct probe_context *context, unsigned long lock, u64 now,
					bool failed)
{
	unsigned int depth = context->depth;

	if (!depth || (depth <= MAX_SPIN_DEPTH && context->spinning[depth - 1].lock != lock))
		return end_sleep(context, lock, now, failed);
	context->depth--;
	if (depth > MAX_SPIN_DEPTH)
		return end_untimed(context, lock, LOCKCTL_UNTIMED_TOO_DEEP);
	close_wait(context, &context->spinning[depth - 1], now, failed);
	return ENDED_SPIN;
}

static __always_inline enum ended end_wait(struct probe_context *context, unsigned long lock,
					   bool failed)
{
	u64 now = stamp_now();

	if (unlikely(context->depth != 1 || context->spinning[0].lock != lock || failed))
		return end_any_wait(context, lock, now, failed);
	context->depth = 0;
	close_wait(context, context->spinning, now, false);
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
