// SPDX-License-Identifier: GPL-2.0-only
/*
 * A trial has three parts, in this order: what the lock probes call, a timer on each CPU, and the
 * functions that netlink commands call. The first two run in probe context: see probe/probe.h.
 *
 * The timer samples who owns the locks and who spins on them. It can also delay an owner that it
 * finds running, which lengthens even the critical sections that no tracepoint reports. Each CPU
 * samples only the task that its timer interrupted: by the time it could inspect another CPU, the
 * interruption would already have affected that CPU.
 */
#include <linux/kernel.h>
#include <linux/lockdep.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "core/capture.h"
#include "core/sleepers.h"
#include "hold/held.h"
#include "inject/inject.h"
#include "inject/trial.h"
#include "lib/clock.h"
#include "lib/compat.h"
#include "lib/ram.h"
#include "lib/task.h"
#include "lock/owner.h"
#include "stack/callchain.h"

/* A placebo waits for a task that does not use the lock, until this many placebos are due. */
#define PLACEBO_BACKLOG		3

static union delay_setting trial_setting(const struct trial *trial)
{
	return (union delay_setting){ .word = READ_ONCE(trial->setting.word) };
}

static void trial_add(struct trial *trial, enum lockctl_use use, u64 amount)
{
	this_cpu_add(trial->cpus->totals.use[use], amount);
}

static void trial_add_spread(struct trial *trial, unsigned long lock, u64 ns)
{
	this_cpu_add(trial->cpus->totals.spread[hash_long(lock, ilog2(LOCKCTL_LOCK_BUCKETS))], ns);
}

/* Testing first keeps the cache line shared. */
static inline void mark_bit(unsigned int n, unsigned long *bits)
{
	if (!test_bit(n, bits))
		set_bit(n, bits);
}

static void tasks_take_recent(struct trial_tasks *tasks, unsigned long *bits)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tasks->recent); i++)
		bits[i] = xchg(&tasks->recent[i], 0);
}

static void tasks_add_task(struct trial_tasks *tasks, const struct task_struct *task)
{
	pid_t pid = READ_ONCE(task->pid);
	unsigned int n = (unsigned int)pid % LOCKCTL_TASK_BITS;

	if (READ_ONCE(tasks->pids[n]) != pid)
		WRITE_ONCE(tasks->pids[n], pid);
	mark_bit(n, tasks->recent);
	mark_bit(n, tasks->known);
}

/* All interrupts on one CPU count as one task. */
static void tasks_add_interrupt(struct trial_tasks *tasks)
{
	mark_bit(raw_smp_processor_id() % LOCKCTL_TASK_BITS, tasks->recent);
}

static bool is_ready_here(const struct task_struct *task)
{
	return task != current && task_is_running(task) && task_cpu(task) == smp_processor_id() &&
	       !is_sleeper(task);
}

/*
 * Estimates how many of the tasks are runnable on this CPU and not in a timed wait. Each call
 * tests only the task after *@cursor and extrapolates, so the result is right only on average.
 */
static unsigned int tasks_ready_here(struct trial_tasks *tasks, unsigned int *cursor)
{
	unsigned int n = find_next_bit_wrap(tasks->known, LOCKCTL_TASK_BITS, *cursor + 1);
	const struct task_struct *task;
	bool ready;

	if (n >= LOCKCTL_TASK_BITS)
		return 0;
	*cursor = n;
	rcu_read_lock();
	task = find_task_by_tid(READ_ONCE(tasks->pids[n]));
	ready = task && is_ready_here(task);
	rcu_read_unlock();
	if (!task)
		clear_bit(n, tasks->known);
	return ready ? bitmap_weight(tasks->known, LOCKCTL_TASK_BITS) : 0;
}

static void defer_placebo(struct trial *trial, u32 ns)
{
	if (this_cpu_read(trial->cpus->placebo_due_ns) < PLACEBO_BACKLOG * LOCKCTL_MAX_DELAY_NS)
		this_cpu_add(trial->cpus->placebo_due_ns, ns);
}

/* Any other wait begins under the lock's wait_lock, where a delay would stall the owner. */
static bool takes_placebo_at_begin(unsigned int type)
{
	return type & LOCKCTL_TYPE_SPIN;
}

bool lc_trial_wait_begin(struct trial *trial, struct probe_context *context, struct open_wait *wait,
			 const struct wait_info *info)
{
	struct delays *delays = &trial->capture->delays;
	union delay_setting setting = trial_setting(trial);
	u64 began;

	lockdep_assert_preemption_disabled();

	if (setting.site == LOCKCTL_SITE_OFF)
		return false;
	began = stamp_now();
	if (lc_delays_choose(delays, info) == NO_DELAY)
		return false;
	mark_bit(info->type, trial->types);
	if (context->id == LOCKCTL_CONTEXT_TASK)
		tasks_add_task(&trial->tasks, current);
	else
		tasks_add_interrupt(&trial->tasks);
	if (!table_exists(&delays->locks) || !lc_table_find(&delays->locks, &info->lock))
		lc_watch_add_lock(trial->watch, info);
	/* Matching can involve unwinding, which is long compared with a short wait. */
	trial_add(trial, LOCKCTL_USE_WAIT_NS, stamp_elapsed_ns(began, stamp_now()));
	if (setting.site == LOCKCTL_SITE_END && setting.placebo && setting.ns &&
	    takes_placebo_at_begin(info->type))
		lc_inject_for_trial(context, trial->capture, info->lock,
				    type_is_spinning(info->type), setting.ns);
	/* The wait becomes visible before its clock starts, and must not show a stale start. */
	WRITE_ONCE(wait->start, stamp_now());
	/* Pairs with add_open_wait(). */
	smp_wmb();
	return true;
}

bool lc_trial_wait_end(struct trial *trial, const struct open_wait *wait,
		       const struct wait_result *result)
{
	union delay_setting setting = trial_setting(trial);
	u32 ns = setting.site == LOCKCTL_SITE_END ? setting.ns : 0;

	lockdep_assert_preemption_disabled();

	trial_add(trial, LOCKCTL_USE_WAITS, 1);
	trial_add(trial, LOCKCTL_USE_WAIT_NS, result->ns);
	trial_add_spread(trial, wait->lock, result->ns);
	if (result->failed)
		return false;
	if (setting.placebo && !takes_placebo_at_begin(wait_type(wait)))
		defer_placebo(trial, ns);
	return ns && !setting.placebo;
}

bool lc_trial_release(struct trial *trial)
{
	union delay_setting setting = trial_setting(trial);
	u32 ns = setting.site == LOCKCTL_SITE_RELEASE ? setting.ns : 0;

	lockdep_assert_preemption_disabled();

	if (setting.site != LOCKCTL_SITE_OFF)
		trial_add(trial, LOCKCTL_USE_RELEASES, 1);
	if (setting.placebo)
		defer_placebo(trial, ns);
	return ns && !setting.placebo;
}

/* When the last delay that any trial's timer injected on this CPU ended. */
static DEFINE_PER_CPU(u64, last_delay_end_ns);

/* What one timer sample finds. */
struct timer_sample {
	u64 ns;			/* the time that the sample represents */
	bool in_target;		/* the interrupted task is part of the target */
	unsigned long owned;	/* a lock that it owns, if it is in the target; or 0 */
	unsigned long spun_for;	/* an rwsem that some CPU spins for, or 0 */
	bool in_section;	/* it owns a lock, whether or not it is in the target */
	bool readers;
};

static void account_owner(struct trial *trial, struct timer_sample *sample,
			  const struct owner_sample *state)
{
	struct task_struct *owner = state->task;
	bool runs_here = owner == current;
	bool in_target = runs_here ? sample->in_target :
			 lc_target_has_task(&trial->capture->target, owner);

	if (!runs_here && is_on_cpu(owner))
		return;
	sample->in_section |= runs_here;
	if (!in_target) {
		trial_add(trial,
			  runs_here ? LOCKCTL_USE_FOREIGN_NS : LOCKCTL_USE_FOREIGN_RESTING_NS,
			  sample->ns);
		return;
	}
	trial_add(trial, runs_here ? LOCKCTL_USE_HELD_NS : LOCKCTL_USE_RESTING_NS, sample->ns);
	trial_add_spread(trial, state->lock, sample->ns);
	tasks_add_task(&trial->tasks, owner);
	if (runs_here)
		sample->owned = state->lock;
}

static void sample_locks(struct trial *trial, struct timer_sample *sample)
{
	struct owner_sample state = {};

	rcu_read_lock();
	while (lc_watch_sample_next(trial->watch, &state)) {
		if (state.has_spinner)
			sample->spun_for = state.lock;
		if (state.owner == LOCKCTL_OWNER_TASK)
			account_owner(trial, sample, &state);
		if (state.owner == LOCKCTL_OWNER_READERS) {
			trial_add(trial, LOCKCTL_USE_READ_NS, sample->ns);
			trial_add_spread(trial, state.lock, sample->ns);
			sample->readers = true;
		}
	}
	rcu_read_unlock();
}

static bool is_in_slow_path(const struct ranges *slow_paths, struct probe_context *context)
{
	struct backtrace *trace = &context->trace;
	struct pt_regs *regs = get_irq_regs();
	bool found = false;
	unsigned int nr;

	if (!slow_paths->nr || !regs || user_mode(regs))
		return false;
	if (ranges_contain_call(slow_paths, instruction_pointer(regs) + 1))
		return true;
	if (in_serving_softirq() || !probe_enter(context))
		return false;
	for (nr = lc_callchain_kernel(trace, regs, SLOW_PATH_DEPTH); nr && !found; nr--)
		found = ranges_contain_call(slow_paths, trace->frames[nr - 1]);
	probe_exit(context);
	return found;
}

/* Returns whether the interrupted task is waiting for one of the locks. */
static bool account_waiter(struct trial *trial, const struct timer_sample *sample,
			   struct probe_context *context)
{
	if (lc_waits_current_captures() & BIT(WAIT_DELAYED_SHIFT + trial->capture->index)) {
		trial_add(trial, LOCKCTL_USE_QUEUED_NS, sample->ns);
		return true;
	}
	if (!sample->spun_for || !sample->in_target ||
	    trial->capture->hooks & BIT(LOCKCTL_HOOK_RWSEM) ||
	    lc_waits_in_progress(LOCKCTL_CONTEXT_TASK, trial->capture->hooks) ||
	    !is_in_slow_path(&trial->slow_paths, context))
		return false;
	trial_add(trial, LOCKCTL_USE_SPIN_NS, sample->ns);
	trial_add_spread(trial, sample->spun_for, sample->ns);
	tasks_add_task(&trial->tasks, current);
	return true;
}

/*
 * Returns the time spent. Two trials could alternate and never let the interrupt return. The
 * kernel treats that as an hrtimer hang, and then defers every timer of the CPU. So skip a
 * delay that comes sooner after the last one than a single trial's timer can fire.
 */
static u64 inject_from_timer(struct trial *trial, struct probe_context *context, unsigned long lock,
			     u32 ns)
{
	u64 start = ktime_get_ns(), end;

	if (start - this_cpu_read(last_delay_end_ns) < LOCKCTL_TICK_NS / 2) {
		trial_add(trial, LOCKCTL_USE_SKIPPED, 1);
		return 0;
	}
	lc_inject_for_trial(context, trial->capture, lock, true, ns);
	end = ktime_get_ns();
	this_cpu_write(last_delay_end_ns, end);
	return end - start;
}

/*
 * Delaying a spinner holds up the waiters behind it, so a spinner is only the second choice for
 * a placebo. It is acceptable when unrelated tasks are rarely sampled, since in that case
 * whoever releases the lock soon takes it again.
 */
static void inject_placebo(struct trial *trial, struct probe_context *context,
			   union delay_setting setting, bool second_choice)
{
	u32 ns = setting.site == LOCKCTL_SITE_OWNER ? setting.ns :
		 max_t(u32, setting.ns, LOCKCTL_TICK_NS);

	if (!ns ||
	    this_cpu_read(trial->cpus->placebo_due_ns) < (second_choice ? PLACEBO_BACKLOG : 1) * ns)
		return;
	this_cpu_sub(trial->cpus->placebo_due_ns, ns);
	inject_from_timer(trial, context, (unsigned long)trial, ns);
}

static void take_sample(struct trial *trial, u64 ns)
{
	struct probe_context *context = this_probe_context();
	struct timer_sample sample = { .ns = ns };
	union delay_setting setting = trial_setting(trial);
	u64 ready = 0, delayed_ns = 0;
	bool waiting;

	sample.in_target = !is_idle_task(current) &&
			  lc_target_has_current(&trial->capture->target, LOCKCTL_CONTEXT_TASK);
	trial_add(trial, LOCKCTL_USE_LOOKS, 1);
	trial_add(trial, LOCKCTL_USE_LOOKED_NS, ns);
	trial_add(trial, LOCKCTL_USE_CPU_NS, sample.in_target ? ns : 0);
	trial_add(trial, LOCKCTL_USE_IDLE_NS, is_idle_task(current) ? ns : 0);
	sample_locks(trial, &sample);
	if (setting.placebo && trial->capture->holds)
		sample.in_section |= lc_held_is_watched(trial->capture->holds);
	waiting = !sample.owned && account_waiter(trial, &sample, context);
	/*
	 * A task that waits for a CPU which the lock keeps busy is in effect waiting for the
	 * lock.
	 */
	if (sample.owned || waiting)
		ready = tasks_ready_here(&trial->tasks, &this_cpu_ptr(trial->cpus)->task_cursor);
	trial_add(trial, LOCKCTL_USE_READY_NS, ready * ns);

	if (!setting.placebo)
		this_cpu_write(trial->cpus->placebo_due_ns, 0);
	else if (!sample.in_section)
		inject_placebo(trial, context, setting, waiting || sample.readers);
	if (!sample.owned || setting.site != LOCKCTL_SITE_OWNER || !setting.ns)
		return;
	if (setting.placebo)
		defer_placebo(trial, setting.ns);
	else
		delayed_ns = inject_from_timer(trial, context, sample.owned, setting.ns);
	trial_add(trial, LOCKCTL_USE_READY_NS, ready * delayed_ns);
}

/* The interval is random, to avoid lockstep with a workload, and starts after any delay. */
static u64 next_expiry(struct trial_cpu *cpu)
{
	cpu->sampled_ns = ktime_get_ns();
	return cpu->sampled_ns + LOCKCTL_TICK_NS / 2 +
	       hash_64(cpu->sampled_ns, 32) % LOCKCTL_TICK_NS;
}

static enum hrtimer_restart trial_timer_fn(struct hrtimer *timer)
{
	struct trial_cpu *cpu = container_of(timer, struct trial_cpu, timer);

	lockdep_assert_irqs_disabled();

	/* The timer's CPU has gone offline, or the tool has stopped renewing the lease. */
	if (cpu->cpu != smp_processor_id() || !lc_delays_have_lease(&cpu->trial->capture->delays))
		return HRTIMER_NORESTART;
	take_sample(cpu->trial, ktime_get_ns() - cpu->sampled_ns);
	hrtimer_set_expires(timer, next_expiry(cpu));
	return HRTIMER_RESTART;
}

static void init_trial_timers(struct trial *trial)
{
	unsigned int n;

	for_each_possible_cpu(n) {
		struct trial_cpu *cpu = per_cpu_ptr(trial->cpus, n);

		cpu->trial = trial;
		cpu->cpu = n;
		compat_hard_timer_setup(&cpu->timer, trial_timer_fn);
	}
}

/* A timer that is stopping right now is missed, and restarts with the next delay setting. */
static bool timer_is_inactive(int n, void *data)
{
	const struct trial *trial = data;

	return !hrtimer_active(&per_cpu_ptr(trial->cpus, n)->timer);
}

static void start_local_timer(void *data)
{
	const struct trial *trial = data;
	struct trial_cpu *cpu = this_cpu_ptr(trial->cpus);

	cpu->placebo_due_ns = 0;
	hrtimer_start(&cpu->timer, next_expiry(cpu), HRTIMER_MODE_ABS_PINNED_HARD);
}

/* Starting again covers new CPUs, and timers that stopped when the lease expired. */
static void start_trial_timers(struct trial *trial)
{
	on_each_cpu_cond(timer_is_inactive, start_local_timer, trial, true);
}

static void stop_trial_timers(struct trial *trial)
{
	unsigned int n;

	for_each_possible_cpu(n)
		hrtimer_cancel(&per_cpu_ptr(trial->cpus, n)->timer);
}

/*
 * Long lists are not watched: every CPU would read each lock a thousand times a second, and
 * most such lists are of spinlocks, which have no owner.
 */
static void watch_addresses(struct trial *trial)
{
	const struct table *locks = &trial->capture->delays.locks;
	u32 i, nr = table_exists(locks) ? table_used(locks) : 0;

	for (i = 0; nr <= LOCKCTL_MAX_TRIAL_OWNERS && i < nr; i++) {
		u64 address = *lc_table_entry(locks, i);

		if (IS_ALIGNED(address, sizeof(long)) && lc_is_kernel_ram(address, WATCHED_BYTES))
			lc_watch_add_address(trial->watch, address);
	}
}

struct trial *lc_trial_alloc(struct capture *capture)
{
	struct trial *trial = kzalloc(sizeof(*trial), GFP_KERNEL);

	if (!trial)
		return NULL;
	trial->capture = capture;
	trial->cpus = alloc_percpu(struct trial_cpu);
	trial->watch = lc_watch_alloc();
	if (!trial->cpus || !trial->watch) {
		lc_trial_free(trial);
		return NULL;
	}
	watch_addresses(trial);
	init_trial_timers(trial);
	return trial;
}

void lc_trial_free(struct trial *trial)
{
	if (!trial)
		return;
	ranges_deinit(&trial->slow_paths);
	lc_watch_free(trial->watch);
	free_percpu(trial->cpus);
	kfree(trial);
}

size_t lc_trial_bytes(const struct trial *trial)
{
	if (!trial)
		return 0;
	return sizeof(*trial) + num_possible_cpus() * sizeof(struct trial_cpu) +
	       lc_watch_bytes(trial->watch) + ranges_bytes(&trial->slow_paths);
}

void lc_trial_set_delay(struct trial *trial, union delay_setting setting)
{
	might_sleep();

	WRITE_ONCE(trial->capture->delays.list[0].ns, setting.ns);
	WRITE_ONCE(trial->setting.word, setting.word);
	if (setting.site == LOCKCTL_SITE_OFF)
		stop_trial_timers(trial);
	else
		start_trial_timers(trial);
}

void lc_trial_stop(struct trial *trial)
{
	if (trial)
		lc_trial_set_delay(trial, (union delay_setting){ .site = LOCKCTL_SITE_OFF });
}

void lc_trial_reset(struct trial *trial)
{
	lc_trial_stop(trial);
	/* After this no probe is adding an instance. */
	synchronize_rcu_expedited();
	lc_watch_clear(trial->watch);
	watch_addresses(trial);
}

static u64 take_delta(u64 *reported, u64 total)
{
	u64 delta = total - min(total, *reported);

	*reported += delta;
	return delta;
}

static void collect_cpu(struct trial_cpu *cpu, struct trial_totals *sums)
{
	u64 delta[__LOCKCTL_USE_COUNT];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(delta); i++)
		delta[i] = take_delta(&cpu->reported.use[i], READ_ONCE(cpu->totals.use[i]));
	/* Up to here, CPU_NS is only the time during which the target itself ran. */
	if (delta[LOCKCTL_USE_CPU_NS])
		delta[LOCKCTL_USE_CPU_NS] = delta[LOCKCTL_USE_LOOKED_NS];
	else
		delta[LOCKCTL_USE_IDLE_NS] = 0;
	for (i = 0; i < ARRAY_SIZE(delta); i++)
		sums->use[i] += delta[i];
	for (i = 0; i < ARRAY_SIZE(sums->spread); i++)
		sums->spread[i] += take_delta(&cpu->reported.spread[i],
					      READ_ONCE(cpu->totals.spread[i]));
}

struct open_waits {
	unsigned long mask;
	u64 now;
	u64 ns;
};

static void add_open_wait(struct open_wait *wait, void *arg)
{
	struct open_waits *open = arg;

	if (!(READ_ONCE(wait->captures) & open->mask))
		return;
	/* Pairs with lc_trial_wait_begin(). */
	smp_rmb();
	open->ns += stamp_elapsed_ns(READ_ONCE(wait->start), open->now);
}

/*
 * A wait can outlast a level, so open waits count with their time so far. A wait that ends
 * right now may be missed, and is then included in the next call.
 */
static u64 total_wait_ns(const struct trial *trial)
{
	struct open_waits open = { BIT(WAIT_DELAYED_SHIFT + trial->capture->index), stamp_now() };
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		open.ns += per_cpu_ptr(trial->cpus, cpu)->reported.use[LOCKCTL_USE_WAIT_NS];
	lc_waits_for_each(add_open_wait, &open);
	return open.ns;
}

static void collect_total(struct trial *trial, struct trial_effect *effect, enum lockctl_use use,
			  u64 total)
{
	effect->totals.use[use] += take_delta(&trial->reported[use], total);
}

void lc_trial_collect(struct trial *trial, struct trial_effect *effect)
{
	const struct delay_stats *stats = &trial->capture->delays.list[0].result;
	unsigned int cpu, i;
	u64 skipped = 0;

	for_each_possible_cpu(cpu)
		collect_cpu(per_cpu_ptr(trial->cpus, cpu), &effect->totals);
	for (i = 0; i < ARRAY_SIZE(stats->skipped); i++)
		skipped += atomic64_read(&stats->skipped[i]);
	collect_total(trial, effect, LOCKCTL_USE_SKIPPED, skipped);
	collect_total(trial, effect, LOCKCTL_USE_INJECTED, atomic64_read(&stats->injected));
	collect_total(trial, effect, LOCKCTL_USE_INJECTED_NS, atomic64_read(&stats->ns));
	/* The total includes what the CPUs have just reported. */
	effect->totals.use[LOCKCTL_USE_WAIT_NS] = 0;
	collect_total(trial, effect, LOCKCTL_USE_WAIT_NS, total_wait_ns(trial));
	effect->types = xchg(&trial->types[0], 0);
	tasks_take_recent(&trial->tasks, effect->tasks);
	effect->watched = table_used(&trial->watch->instances);
}
