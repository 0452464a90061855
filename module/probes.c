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

#include "account.h"
#include "dispatch.h"
#include "hooks.h"
#include "owner.h"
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
	return wait_type(wait) & (LCB_F_READ | LCB_F_WRITE);
}

static noinline void count_untimed(const struct probe_context *context, unsigned long captures,
				   unsigned long lock, enum lockctl_untimed reason)
{
	unsigned int i;

	for_each_capture_index(i, captures)
		capture_count_untimed(dispatch.captures[i], context->id, lock, reason);
}

static void find_owner(struct probe_context *context, struct open_wait *wait, unsigned long captures)
{
	struct task_struct *task;
	enum lockctl_owner owner;

	if (context->id != LOCKCTL_CONTEXT_TASK || type_is_spinning(wait_type(wait)))
		return;
	rcu_read_lock();
	owner = owner_of(wait->lock, wait_type(wait), &task);
	wait->kind |= FIELD_PREP(KIND_OWNER, owner);
	if (owner == LOCKCTL_OWNER_TASK) {
		identify(&wait->owner, task, &init_pid_ns);
		wait->owner_seen = stamp_now();
		captures &= READ_ONCE(dispatch.by_owner_stack);
		if (captures)
			holders_ask(captures, wait, task, &context->unwound);
	}
	rcu_read_unlock();
}

static int choose_delay(struct capture *capture, struct probe_context *context,
			struct open_wait *wait, const struct subject *subject)
{
	if (capture->trial)
		return trial_picks(capture->trial, context, wait, subject) ? 0 : NO_DELAY;
	return delays_choose(&capture->delays, subject);
}

/* Returns what those among @selective make of the wait, as bits of open_wait.captures. */
static noinline unsigned long select_wait(struct probe_context *context, struct open_wait *wait,
					  unsigned long selective)
{
	struct subject subject = { wait->lock, wait_type(wait), .unwound = &context->unwound };
	unsigned long bits = 0;
	unsigned int i;

	context->unwound.asked = 0;
	for_each_capture_index(i, selective) {
		struct capture *capture = dispatch.captures[i];
		int delay;

		if (!target_has_current(&capture->target, context->id))
			continue;
		subject.stacks = &capture->stacks;
		if (unlikely(capture->watch))
			watch_consider(capture->watch, &subject);
		delay = capture->delays.nr ? choose_delay(capture, context, wait, &subject) : NO_DELAY;
		if (delay != NO_DELAY) {
			wait->delay[i] = delay;
			bits |= BIT(WAIT_DELAYED_SHIFT + i);
		}
		if (!capture_admits(capture, &subject))
			continue;
		bits |= BIT(i);
		if (capture->key & LOCKCTL_KEY_STACK)
			wait->stack[i] = stacks_intern(&capture->stacks, &context->unwound,
						       subject.type);
	}
	/* Last, so that the owner is still the owner when the clock starts. */
	if (bits & READ_ONCE(dispatch.by_owner))
		find_owner(context, wait, bits);
	return bits;
}

/* Those that take no stacks need a sample of them, to name a lock in a shared cache. */
static noinline void classify_afresh(struct probe_context *context, struct open_wait *wait,
				     unsigned long captures)
{
	struct class_memo *memo = class_memo_of(context->memos, wait->lock);
	unsigned int i;

	class_memo_renew(memo, wait->lock, captures);
	wait->kind |= FIELD_PREP(KIND_CLASS, memo->id);
	if (!memo->tick_mask)
		return;
	context->unwound.asked = 0;
	for_each_capture_index(i, captures) {
		struct capture *capture = dispatch.captures[i];

		if (!(capture->key & LOCKCTL_KEY_STACK))
			account_sighting(capture, wait,
					 stacks_intern(&capture->stacks, &context->unwound,
						       wait_type(wait)));
	}
}

static __always_inline void classify(struct probe_context *context, struct open_wait *wait,
				     unsigned long lock, unsigned long captures)
{
	const struct class_memo *memo = class_memo_of(context->memos, lock);

	if (likely(class_memo_holds(memo, lock, captures)))
		wait->kind |= FIELD_PREP(KIND_CLASS, memo->id);
	else
		classify_afresh(context, wait, captures);
}

/* Where a wait that begins is kept. */
struct record {
	struct open_wait *wait;		/* NULL if there is nothing to keep, or no room */
	bool inner;			/* part of the enclosing wait, so that nobody counts it */
};

static __always_inline void open_wait(struct probe_context *context, struct record record,
				      unsigned long lock, unsigned int type)
{
	unsigned long seen = dispatch_running(), bits = seen, selective, by_class;
	struct open_wait *wait = record.wait;

	/* Not even a capture that starts later must take it for a wait that it missed. */
	if (unlikely(record.inner)) {
		seen = WAIT_COUNTED_MASK;
		bits = 0;
	}
	wait->lock = lock;
	wait->kind = FIELD_PREP(KIND_TYPE, type) | FIELD_PREP(KIND_CONTEXT, context->id);
	wait->tid = current->pid;
	selective = bits & READ_ONCE(dispatch.selective);
	if (selective)
		bits = (bits & ~selective) | select_wait(context, wait, selective);
	by_class = bits & READ_ONCE(dispatch.by_class);
	if (by_class)
		classify(context, wait, lock, by_class);
	WRITE_ONCE(wait->captures, seen << WAIT_SEEN_SHIFT | bits);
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
	return outer && wait_type(outer) & LCB_F_RT && is_reader_writer(outer);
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

	if (is_repeated_begin(wait, type)) {
		if (wait)
			wait_set_spinning(wait, type & LCB_F_SPIN);
		return (struct record){};
	}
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

static noinline struct record find_record(struct probe_context *context, unsigned long lock,
					  unsigned int type)
{
	if (type_is_spinning(type) || context->id != LOCKCTL_CONTEXT_TASK)
		return spinner_record(context, lock);
	return sleeper_record(context, lock, type);
}

static __always_inline void begin_wait(struct probe_context *context, unsigned long lock,
				       unsigned int type)
{
	struct record record;

	/* The commonest case, apart so that it is compiled with constants. */
	if (likely(type_is_spinning(type) && !context->depth)) {
		context->depth = 1;
		open_wait(context, (struct record){ context->spinning }, lock, type);
		return;
	}
	record = find_record(context, lock, type);
	if (!record.wait)
		return;
	record.wait->spun = 0;
	record.wait->spin_start = 0;
	open_wait(context, record, lock, type);
}

static void probe_begin(void *unused, void *lock, unsigned int flags)
{
	struct probe_context *context;

	preempt_disable_notrace();
	context = this_probe_context();
	if (probe_enter(context)) {
		begin_wait(context, (unsigned long)lock, flags % LOCKCTL_NR_TYPES);
		probe_leave(context);
	}
	preempt_enable_notrace();
}

/* Mostly there is one capture, which has been running since before the wait and delays nothing. */
#define SOLE_CAPTURE_COUNTS	(BIT(WAIT_SEEN_SHIFT) | BIT(0))
#define SOLE_CAPTURE_IGNORES	BIT(WAIT_SEEN_SHIFT)

static noinline void count_for_all(const struct probe_context *context, struct open_wait *wait,
				   struct outcome outcome, struct delay_orders *orders)
{
	unsigned long running = dispatch_running();
	unsigned long captures = READ_ONCE(wait->captures);
	unsigned int i;

	count_untimed(context, running & ~(captures >> WAIT_SEEN_SHIFT), wait->lock,
		      LOCKCTL_UNTIMED_NO_BEGIN);
	/* A capture that is stopping may take the wait first: see collect_open_wait(). */
	for_each_capture_index(i, captures & WAIT_COUNTED_MASK)
		if (running & BIT(i) || test_and_clear_bit(i, &wait->captures))
			account_ended(dispatch.captures[i], wait, &outcome);

	for_each_capture_index(i, running & (captures >> WAIT_DELAYED_SHIFT)) {
		struct trial *trial = dispatch.captures[i]->trial;

		if (trial ? trial_wait_ended(trial, wait, &outcome) : !outcome.failed)
			orders->captures |= BIT(i);
	}
	orders->lock = wait->lock;
	orders->spinning = type_is_spinning(wait_type(wait));
	memcpy(orders->delay, wait->delay, sizeof(orders->delay));
}

/* Returns false, having done nothing, unless the case is the common one. */
static __always_inline bool count_for_sole_capture(struct open_wait *wait, struct outcome outcome)
{
	unsigned long captures;

	if (unlikely(dispatch_running() != BIT(0)))
		return false;
	captures = READ_ONCE(wait->captures);
	if (unlikely(captures != SOLE_CAPTURE_COUNTS))
		return captures == SOLE_CAPTURE_IGNORES;
	account_ended_inline(dispatch.captures[0], wait, outcome);
	return true;
}

static void close_wait(const struct probe_context *context, struct open_wait *wait, u64 now,
		       bool failed, struct delay_orders *orders)
{
	struct outcome outcome = wait_outcome(wait, now, failed);

	if (!count_for_sole_capture(wait, outcome))
		count_for_all(context, wait, outcome, orders);
	WRITE_ONCE(wait->captures, 0);
}

static void end_sleep(const struct probe_context *context, unsigned long lock, u64 now, bool failed,
		      struct delay_orders *orders)
{
	bool in_task = context->id == LOCKCTL_CONTEXT_TASK;
	struct open_wait *wait = in_task ? sleeper_find(lock) : NULL;

	if (wait) {
		close_wait(context, wait, now, failed, orders);
		sleeper_release(wait);
	} else if (!in_task || !sleeper_end_refusal()) {
		count_untimed(context, dispatch_running(), lock, LOCKCTL_UNTIMED_NO_BEGIN);
	}
}

/* Leaves the probe. The end does not say the type, but a spinning wait is always the innermost. */
static noinline void end_any_wait(struct probe_context *context, unsigned long lock, u64 now,
				  bool failed)
{
	unsigned int depth = context->depth;
	struct delay_orders orders;

	orders.captures = 0;
	if (!depth || (depth <= MAX_SPIN_DEPTH && context->spinning[depth - 1].lock != lock))
		end_sleep(context, lock, now, failed, &orders);
	else if (context->depth-- > MAX_SPIN_DEPTH)
		count_untimed(context, dispatch_running(), lock, LOCKCTL_UNTIMED_TOO_DEEP);
	else
		close_wait(context, &context->spinning[depth - 1], now, failed, &orders);
	probe_leave(context);
	if (unlikely(orders.captures))
		delay_new_holder(context, &orders);
}

/* The commonest case, apart so that it is compiled with constants. Returns false for any other. */
static __always_inline bool end_sole_spin(struct probe_context *context, unsigned long lock, u64 now)
{
	struct open_wait *wait = context->spinning;

	if (unlikely(context->depth != 1 || wait->lock != lock) ||
	    !count_for_sole_capture(wait, (struct outcome){ stamp_elapsed_ns(wait->start, now) }))
		return false;
	WRITE_ONCE(wait->captures, 0);
	context->depth = 0;
	return true;
}

static void probe_end(void *unused, void *lock, int ret)
{
	struct probe_context *context;

	preempt_disable_notrace();
	context = this_probe_context();
	if (probe_enter(context)) {
		u64 now = stamp_now();

		if (likely(!ret && end_sole_spin(context, (unsigned long)lock, now)))
			probe_leave(context);
		else
			end_any_wait(context, (unsigned long)lock, now, ret);
	} else {
		count_untimed(context, dispatch_running(), (unsigned long)lock,
			      LOCKCTL_UNTIMED_RECURSION);
	}
	preempt_enable_notrace();
}

/* Runs in the parent, before the child does. */
static void probe_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	unsigned int i;

	preempt_disable_notrace();
	for_each_capture_index(i, dispatch_present())
		target_follow_fork(&dispatch.captures[i]->target, parent, child);
	preempt_enable_notrace();
}

/* Attached in this order and detached in reverse, so each begin that we see has its end. */
static void *const probes[NR_REQUIRED_HOOKS] = {
	[HOOK_FORK] = probe_fork,
	[HOOK_CONTENTION_END] = probe_end,
	[HOOK_CONTENTION_BEGIN] = probe_begin,
};

static unsigned int nr_attached;

void probes_reduce_to(enum probe_set set)
{
	if (nr_attached <= set)
		return;
	while (nr_attached > set) {
		nr_attached--;
		hook_detach(nr_attached, probes[nr_attached], NULL);
	}
	tracepoint_synchronize_unregister();
}

int probes_extend_to(enum probe_set set)
{
	int err = 0;

	while (!err && nr_attached < set) {
		err = hook_attach(nr_attached, probes[nr_attached], NULL);
		nr_attached += !err;
	}
	return err;
}
