// SPDX-License-Identifier: GPL-2.0-only
/* From the events of a window to the program of each thread. */
#include <stdlib.h>

#include "replay/internal.h"
#include "util/locktype.h"
#include "util/set.h"

/* A longer sample of a cost is of something else, such as a virtual CPU that did not run. */
#define MAX_COST_NS	(200 * NSEC_PER_USEC)

#define MAX_WINDOW_NS	(4 * NSEC_PER_SEC)
#define NO_WAKE		(~0U)

struct cpu_state;
struct lock_state;

/* A point in a thread's program, to which it may be cut back. */
struct mark {
	size_t steps;
	u64 work_ns;
	u64 hooks_ns;
	u64 at;
};

struct thread {
	struct program program;
	u64 work_ns;			/* since the last step, like the next */
	u64 hooks_ns;
	const struct cpu_state *cpu;	/* its latest */
	u64 seen_at;			/* on a CPU */
	u64 switched_in_at;
	u64 switched_out_at;
	bool has_run;
	bool is_running;
	bool is_asleep;
	bool is_new;
	bool has_exited;
	bool last_awaited;		/* another thread ended its latest sleep */

	bool is_woken;			/* since it last ran */
	bool woken_by_interrupt;
	u64 woken_at;
	u32 wake;

	bool is_asking;			/* in a lock function that may sleep */
	u64 asked_for;
	struct mark asked;
	const struct lock_state *spins_on;	/* an rwsem that it asked to write, until its next event */

	bool is_unlocking;		/* as far as is known, in the unlock function of a sleeping lock */
	bool woke_waiter;		/* since that was called */
	struct mark released;

	bool is_interrupted;
	u32 interrupt_wakes;
	struct mark interrupted;
};

struct lock_state {
	u64 address;
	u32 family;
	u32 class_id;			/* of its latest acquisition */
	u32 instance;
	bool has_instance;
	const struct thread *owner;	/* as far as the events show */
	bool was_read;			/* by its latest acquisition */
	u64 released_at[2];		/* [true]: by an exclusive holder */
	const struct cpu_state *cpus[2];	/* of its latest acquisition, and of the one before */
};

struct cpu_state {
	const struct lockctl_trace_event *next;
	const struct lockctl_trace_event *end;
	u32 number;
	struct thread *current;		/* NULL while idle */
	u64 idle_since;
};

struct compiler {
	struct window *window;
	struct contention_costs *costs;
	struct lockctl_trace_costs hooks;
	struct set threads;
	struct set locks;
	struct lock_state *recent[256];
	u8 families[LOCKCTL_NR_TYPES];
};

static void add_sample(struct mean *mean, u64 ns, u64 hooks_ns)
{
	if (ns > MAX_COST_NS)
		return;
	mean->sum += (double)(ns - min_u64(ns, hooks_ns));
	mean->hooks += (double)min_u64(ns, hooks_ns);
	mean->count++;
}

static int compare_threads(const void *left, const void *right)
{
	return ((const struct thread *)left)->program.tid != ((const struct thread *)right)->program.tid;
}

static struct thread *find_thread(struct compiler *compiler, u32 tid)
{
	const struct thread thread = { .program.tid = tid, .is_asleep = true };

	return set_add_hashed(&compiler->threads, hash_more(0, tid), &thread, sizeof(thread),
			      compare_threads);
}

static int compare_locks(const void *left, const void *right)
{
	const struct lock_state *a = left, *b = right;

	return a->address != b->address || a->family != b->family;
}

static struct lock_state *find_lock(struct compiler *compiler, const struct lockctl_trace_event *event)
{
	u32 family = compiler->families[event->type % LOCKCTL_NR_TYPES];
	u64 hash = hash_more(family, event->object);
	struct lock_state **recent = &compiler->recent[hash % ARRAY_SIZE(compiler->recent)];

	if (!*recent || (*recent)->address != event->object || (*recent)->family != family)
		*recent = set_add_hashed(&compiler->locks, hash, &(struct lock_state){ event->object, family },
					 sizeof(**recent), compare_locks);
	return *recent;
}

/* The memory of a lock can be reused for one of another class. */
static struct instance *instance_of(struct compiler *compiler, struct lock_state *lock,
				    const struct lockctl_trace_event *acquire)
{
	struct instance_list *instances = &compiler->window->instances;
	struct instance *instance;

	if (!lock->has_instance || lock->class_id != acquire->class_id) {
		lock->has_instance = true;
		lock->class_id = acquire->class_id;
		lock->instance = instances->count;
		*append(instances) = (struct instance){
			lock->address, { acquire->site }, acquire->class_id, lock->family,
		};
	}
	instance = &instances->items[lock->instance];
	if (acquire->site != instance->sites[0])
		instance->sites[1] = acquire->site;
	return instance;
}

static void run_until(struct thread *thread, u64 ns, u64 hooks_ns)
{
	thread->work_ns += ns - min_u64(ns, thread->seen_at);
	thread->hooks_ns += hooks_ns;
	thread->seen_at = max_u64(ns, thread->seen_at);
}

static struct step *add_step(struct thread *thread, enum step_kind kind, u32 object, u64 detail, u8 type)
{
	struct step *step = append(&thread->program.steps);

	*step = (struct step){
		detail, thread->work_ns, min_u64(thread->hooks_ns, UINT32_MAX), object, kind,
		type % LOCKCTL_NR_TYPES,
	};
	thread->work_ns = 0;
	thread->hooks_ns = 0;
	return step;
}

static struct mark mark_of(const struct thread *thread)
{
	return (struct mark){ thread->program.steps.count, thread->work_ns, thread->hooks_ns, thread->seen_at };
}

/* Drops the steps after @mark, and returns the time that the thread has run since. */
static struct mark cut_back(struct thread *thread, const struct mark *mark)
{
	struct step_list *steps = &thread->program.steps;
	struct mark since = { .work_ns = thread->work_ns, .hooks_ns = thread->hooks_ns };

	while (steps->count > mark->steps) {
		since.work_ns += steps->items[--steps->count].work_ns;
		since.hooks_ns += steps->items[steps->count].hooks_ns;
	}
	thread->work_ns = min_u64(mark->work_ns, since.work_ns);
	thread->hooks_ns = min_u64(mark->hooks_ns, since.hooks_ns);
	since.work_ns -= thread->work_ns;
	since.hooks_ns -= thread->hooks_ns;
	return since;
}

static void on_ask(struct compiler *compiler, struct thread *thread, const struct lockctl_trace_event *event)
{
	if (thread->is_asking && thread->asked_for == event->object)
		return;
	thread->is_asking = true;
	thread->asked_for = event->object;
	thread->asked = mark_of(thread);
	thread->spins_on = event->type % LOCKCTL_NR_TYPES == LOCKCTL_TYPE_WRITE ? find_lock(compiler, event) : NULL;
}

/* A writer that stops spinning takes the rwsem's wait_lock. */
static void measure_spin(struct compiler *compiler, struct thread *thread, const struct lockctl_trace_event *event)
{
	if (thread->spins_on && thread->spins_on->was_read && event->kind == LOCKCTL_TRACE_ACQUIRE &&
	    type_spins(event->type))
		add_sample(&compiler->costs->reader_spin, thread->seen_at - thread->asked.at,
			   compiler->hooks.lock.pair_ns);
	thread->spins_on = NULL;
}

static void measure_handoff(struct compiler *compiler, const struct thread *thread,
			    const struct lock_state *lock, u64 released_at)
{
	struct contention_costs *costs = compiler->costs;
	u64 now = thread->seen_at, hooks_ns = compiler->hooks.lock.inside_ns;

	if (thread->switched_in_at > released_at)
		add_sample(&costs->resuming, now - thread->switched_in_at, hooks_ns);
	else
		add_sample(&costs->handoff[lock->family], now - min_u64(now, released_at), hooks_ns);
}

/* Where the lock function began. A wait from before the window covers all that the thread has done. */
static struct mark find_ask(struct thread *thread, const struct lockctl_trace_event *event, u64 seen_before)
{
	struct mark asked = mark_of(thread);
	u64 ns = min_u64(event->value, thread->seen_at - seen_before);

	if (type_spins(event->type) || event->value <= event->ns) {
		if (thread->is_asking && thread->asked_for == event->object && !type_spins(event->type)) {
			thread->is_asking = false;
			return thread->asked;
		}
		asked.work_ns -= min_u64(ns, asked.work_ns);
		asked.at -= ns;
		return asked;
	}
	thread->is_asking = false;
	return (struct mark){};
}

static enum last_holder move_to_cpu(struct lock_state *lock, const struct cpu_state *cpu)
{
	enum last_holder last = lock->cpus[0] && lock->cpus[0] != cpu ? HELD_ON_OTHER_CPU :
				lock->cpus[1] == cpu ? HELD_ON_THIS_CPU : HELD_UNKNOWN;

	lock->cpus[1] = lock->cpus[0];
	lock->cpus[0] = cpu;
	return last;
}

static void on_acquire(struct compiler *compiler, struct thread *thread,
		       const struct lockctl_trace_event *event, u64 seen_before)
{
	struct lock_state *lock = find_lock(compiler, event);
	struct instance *instance = instance_of(compiler, lock, event);
	struct mean *uncontended = &compiler->costs->lock[lock->family];
	u64 released_at = lock->released_at[type_reads(event->type)];
	const struct mark asked = find_ask(thread, event, seen_before);
	const struct mark inside = cut_back(thread, &asked);
	struct step *step;
	bool waited;

	/* With a coarse clock, the release can come after the acquisition that it allowed. */
	if (lock->owner && lock->owner != thread && lock->owner->is_running)
		released_at = event->ns + 1;
	lock->was_read = type_reads(event->type);
	lock->owner = lock->was_read ? NULL : thread;
	waited = released_at > asked.at || thread->switched_in_at > asked.at;
	if (waited) {
		u64 waited_ns = thread->seen_at - min_u64(thread->seen_at, asked.at);

		measure_handoff(compiler, thread, lock, released_at);
		thread->work_ns += (u64)mean_of(uncontended);
		instance->waited_ns += waited_ns;
		if (thread->program.in_target)
			compiler->window->longest_wait_ns = max_u64(compiler->window->longest_wait_ns, waited_ns);
		/* The hooks of the lock function itself are part of the mean. */
		thread->hooks_ns += min_u64(inside.hooks_ns, outside_ns(&compiler->hooks.lock));
	} else {
		add_sample(uncontended, inside.work_ns, 0);
		thread->work_ns += inside.work_ns;
		thread->hooks_ns += inside.hooks_ns;
	}
	step = add_step(thread, STEP_ACQUIRE, lock->instance, event->site, event->type);
	step->last_holder = move_to_cpu(lock, thread->cpu);
	step->waited = waited;
	step->cpu = thread->cpu->number;
}

static void on_release(struct compiler *compiler, struct thread *thread,
		       const struct lockctl_trace_event *event)
{
	struct lock_state *lock = find_lock(compiler, event);

	if (lock->owner == thread || !thread)
		lock->owner = NULL;
	lock->released_at[false] = event->ns;
	if (!type_reads(event->type))
		lock->released_at[true] = event->ns;
	if (!thread)
		return;
	if (lock->has_instance)
		add_step(thread, STEP_RELEASE, lock->instance, 0, event->type);
	if (!type_spins(event->type)) {
		thread->is_unlocking = true;
		thread->woke_waiter = false;
		thread->released = mark_of(thread);
	}
}

/*
 * The simulation makes the wake-ups. A slow path that finds its waiter already woken stays in the
 * program: shorter holds hardly change how often a waiter is queued for a CPU.
 */
static void on_unlocked(struct compiler *compiler, struct thread *thread, const struct lockctl_trace_event *event)
{
	const struct step_list *steps = &thread->program.steps;
	struct mark inside;

	if (thread->is_asking || !thread->is_unlocking ||
	    !(thread->woke_waiter || event->type & LOCKCTL_TRACE_HAD_WAITERS))
		return;
	thread->is_unlocking = false;
	inside = cut_back(thread, &thread->released);
	if (thread->woke_waiter) {
		add_sample(&compiler->costs->waking, inside.work_ns, inside.hooks_ns);
		return;
	}
	thread->work_ns += inside.work_ns;
	thread->hooks_ns += inside.hooks_ns;
	if (steps->count && steps->items[steps->count - 1].kind == STEP_RELEASE)
		steps->items[steps->count - 1].detail = inside.work_ns - min_u64(inside.work_ns, inside.hooks_ns);
}

static void on_irq_enter(struct thread *thread)
{
	thread->is_interrupted = true;
	thread->interrupt_wakes = 0;
	thread->interrupted = mark_of(thread);
}

/*
 * A tick takes its share of any work, and so is part of it. An interrupt that ends a sleep comes as
 * often as the sleeps do, and the simulation causes it then.
 */
static void on_irq_exit(struct compiler *compiler, struct thread *thread)
{
	const struct step_list *steps = &thread->program.steps;
	struct mark inside;

	if (thread->is_interrupted && thread->interrupt_wakes) {
		for (size_t i = thread->interrupted.steps; i < steps->count; i++)
			if (steps->items[i].kind == STEP_ACQUIRE)
				compiler->window->instances.items[steps->items[i].object].not_replayed++;
		inside = cut_back(thread, &thread->interrupted);
		add_sample(&compiler->costs->interrupt, inside.work_ns / thread->interrupt_wakes,
			   inside.hooks_ns / thread->interrupt_wakes);
	}
	thread->is_interrupted = false;
}

static void on_wake(struct compiler *compiler, struct thread *waker, const struct lockctl_trace_event *event)
{
	struct thread *thread = find_thread(compiler, event->value);

	thread->is_woken = true;
	thread->is_new |= event->type & LOCKCTL_WAKE_NEW;
	thread->woken_by_interrupt = event->type & LOCKCTL_WAKE_BY_INTERRUPT;
	thread->woken_at = event->ns;
	thread->wake = NO_WAKE;
	if (waker && waker->is_interrupted && !thread->is_asking)
		waker->interrupt_wakes++;
	if (!waker || waker == thread || waker->is_asking || thread->woken_by_interrupt)
		return;
	if (thread->is_asking) {
		waker->woke_waiter = true;
		return;
	}
	thread->wake = compiler->window->nr_wakes++;
	add_step(waker, STEP_WAKE, thread->wake, 0, 0);
}

static void end_sleep(struct thread *thread, u64 now)
{
	u64 until = thread->is_woken ? thread->woken_at : thread->has_run ? now : 0;
	u64 ns = until - min_u64(until, thread->switched_out_at);

	thread->last_awaited = thread->is_woken && thread->wake != NO_WAKE;
	add_step(thread, thread->last_awaited ? STEP_AWAIT : STEP_SLEEP, thread->wake, ns, 0);
}

static void switch_in(struct compiler *compiler, struct cpu_state *cpu, struct thread *thread,
		      const struct lockctl_trace_event *event)
{
	if (thread->is_asleep && thread->is_woken && !cpu->current && cpu->idle_since <= thread->woken_at)
		add_sample(&compiler->costs->latency[thread->woken_by_interrupt],
			   event->ns - min_u64(event->ns, thread->woken_at), compiler->hooks.lock.pair_ns);
	if (thread->is_asleep && (thread->is_woken || thread->has_run))
		end_sleep(thread, event->ns);
	thread->program.in_target |= event->type & LOCKCTL_SWITCH_TO_TARGET;
	thread->program.affinity = (struct affinity){ event->object, (u32)event->site, event->site >> 32 };
	thread->cpu = cpu;
	thread->seen_at = event->ns;
	thread->switched_in_at = event->ns;
	thread->has_run = true;
	thread->is_running = true;
	thread->is_asleep = false;
	thread->is_woken = false;
}

static void on_switch(struct compiler *compiler, struct cpu_state *cpu, const struct lockctl_trace_event *event)
{
	struct thread *prev = cpu->current, *next = event->value ? find_thread(compiler, event->value) : NULL;

	if (prev) {
		prev->is_running = false;
		prev->is_asleep = event->type & LOCKCTL_SWITCH_SLEEPS;
		prev->switched_out_at = event->ns;
		prev->has_exited = event->type & LOCKCTL_SWITCH_EXITS;
		if (prev->has_exited)
			prev->program.runs_once = !prev->is_new;
		else if (!prev->is_asleep)
			add_step(prev, STEP_YIELD, 0, 0, 0);
	}
	if (next)
		switch_in(compiler, cpu, next, event);
	else
		cpu->idle_since = event->ns;
	cpu->current = next;
}

/* The hooks' time between the previous event and this one. */
static u64 hooks_before(const struct compiler *compiler, const struct thread *thread,
			const struct lockctl_trace_event *event)
{
	const struct lockctl_trace_costs *hooks = &compiler->hooks;
	const struct lockctl_trace_cost *lock = event->type & LOCKCTL_TRACE_IRQS_OFF ? &hooks->irqs_off : &hooks->lock;

	switch (event->kind) {
	case LOCKCTL_TRACE_ACQUIRE:
		return outside_ns(lock);
	case LOCKCTL_TRACE_RELEASE:
		return lock->inside_ns;
	case LOCKCTL_TRACE_CALL:
		return outside_ns(&hooks->call);
	case LOCKCTL_TRACE_RETURN:
		return hooks->call.inside_ns;
	case LOCKCTL_TRACE_OVERHEAD:
		return event->ns - min_u64(event->ns, thread->seen_at) + hooks->irqs_off.inside_ns / 2;
	case LOCKCTL_TRACE_ASK:
	case LOCKCTL_TRACE_FAIL:
	case LOCKCTL_TRACE_UNLOCKED:
		/* These share the wrapper of another event. */
		return lock->inside_ns - min_u64(lock->inside_ns, hooks->irqs_off.inside_ns / 2);
	default:
		return hooks->irqs_off.inside_ns;
	}
}

/* The acquisition that was just seen was in a lock helper, which @caller called. */
static void move_to_caller(struct thread *thread, u64 caller)
{
	struct step_list *steps = &thread->program.steps;

	if (steps->count && steps->items[steps->count - 1].kind == STEP_ACQUIRE)
		steps->items[steps->count - 1].detail = caller;
}

static void on_thread_event(struct compiler *compiler, struct thread *thread,
			    const struct lockctl_trace_event *event, u64 seen_before)
{
	if (event->kind == LOCKCTL_TRACE_ACQUIRE)
		on_acquire(compiler, thread, event, seen_before);
	else if (event->kind == LOCKCTL_TRACE_OVERHEAD && event->site)
		move_to_caller(thread, event->site);
	else if (event->kind == LOCKCTL_TRACE_ASK)
		on_ask(compiler, thread, event);
	else if (event->kind == LOCKCTL_TRACE_FAIL)
		thread->is_asking = false;
	else if (event->kind == LOCKCTL_TRACE_UNLOCKED)
		on_unlocked(compiler, thread, event);
	else if (event->kind == LOCKCTL_TRACE_IRQ_ENTER)
		on_irq_enter(thread);
	else if (event->kind == LOCKCTL_TRACE_IRQ_EXIT)
		on_irq_exit(compiler, thread);
	else if (event->kind == LOCKCTL_TRACE_CALL)
		add_step(thread, STEP_CALL, 0, 0, 0);
	else if (event->kind == LOCKCTL_TRACE_RETURN)
		add_step(thread, STEP_RETURN, 0, compiler->hooks.call.inside_ns, 0);
}

static void on_event(struct compiler *compiler, struct cpu_state *cpu, const struct lockctl_trace_event *event)
{
	struct thread *thread = cpu->current;
	u64 seen_before = thread ? thread->seen_at : 0;

	if (thread) {
		run_until(thread, event->ns, hooks_before(compiler, thread, event));
		measure_spin(compiler, thread, event);
	}
	if (event->kind == LOCKCTL_TRACE_RELEASE)
		on_release(compiler, thread, event);
	else if (event->kind == LOCKCTL_TRACE_SWITCH)
		on_switch(compiler, cpu, event);
	else if (event->kind == LOCKCTL_TRACE_WAKE)
		on_wake(compiler, thread, event);
	else if (thread)
		on_thread_event(compiler, thread, event, seen_before);
	else if (event->kind == LOCKCTL_TRACE_ACQUIRE)
		instance_of(compiler, find_lock(compiler, event), event)->not_replayed++;
}

/* Returns the CPU with the earliest event, and sets @until to that of all others. */
static struct cpu_state *earliest(struct cpu_state *cpus, size_t count, u64 *until)
{
	struct cpu_state *first = NULL;

	for (struct cpu_state *cpu = cpus; cpu < cpus + count; cpu++) {
		if (cpu->next == cpu->end || cpu->next->ns > *until)
			continue;
		if (first && first->next->ns <= cpu->next->ns) {
			*until = cpu->next->ns;
			continue;
		}
		if (first)
			*until = first->next->ns;
		first = cpu;
	}
	return first;
}

static void read_events(struct compiler *compiler, const struct trace_window *trace)
{
	struct cpu_state *cpus __autofree = xzalloc((trace->cpus.count + 1) * sizeof(*cpus));

	for (size_t i = 0; i < trace->cpus.count; i++) {
		const struct cpu_events *events = &trace->cpus.items[i];

		cpus[i] = (struct cpu_state){ events->items, list_end(events), events->cpu };
		*append(&compiler->window->cpus) = events->cpu;
	}
	for (;;) {
		u64 until = compiler->window->ns;
		struct cpu_state *cpu = earliest(cpus, trace->cpus.count, &until);

		if (!cpu)
			return;
		while (cpu->next < cpu->end && cpu->next->ns <= until)
			on_event(compiler, cpu, cpu->next++);
	}
}

/* A program is repeated. If its last sleep ends as the others did, the first one stands for it. */
static void finish_thread(struct thread *thread, u64 end)
{
	thread->program.end_ns = end;
	if (thread->is_running)
		run_until(thread, end, 0);
	if (thread->is_asking)
		cut_back(thread, &thread->asked);
	else if (thread->is_asleep && (thread->is_woken || !thread->last_awaited))
		end_sleep(thread, end);
	else if (thread->is_asleep || thread->has_exited)
		thread->program.end_ns = thread->switched_out_at;
	add_step(thread, STEP_WORK, 0, 0, 0);
}

struct open_section {
	struct step *acquire;
	u64 since;
};

/* A lock function that calls another logs the lock twice, and knows the site better. */
static bool is_logged_again(const struct open_section *open, size_t depth, const struct step *step)
{
	return depth && open[depth - 1].acquire == step - 1 && step[-1].object == step->object &&
	       step[-1].type == step->type && !type_reads(step->type);
}

static size_t find_open(const struct open_section *open, size_t depth, const struct step *step)
{
	while (depth && (open[depth - 1].acquire->object != step->object ||
			 type_reads(open[depth - 1].acquire->type) != type_reads(step->type)))
		depth--;
	return depth;
}

static void remove_open(struct open_section *open, size_t *depth, size_t index)
{
	for (--*depth; index < *depth; index++)
		open[index] = open[index + 1];
}

/*
 * Keeps only the sections that the thread both began and ended in the window. Those of run queues
 * that cross a context switch go too, as do locks that another task releases.
 */
static void match_sections(struct window *window, struct program *program, u32 *last_users)
{
	struct open_section open[MAX_DEPTH];
	size_t depth = 0;
	u64 now = 0;

	for (struct step *step = program->steps.items; step < list_end(&program->steps); step++) {
		enum step_kind kind = step->kind;
		size_t found;

		now += step->work_ns + (kind == STEP_SLEEP || kind == STEP_AWAIT ? step->detail : 0);
		if (kind != STEP_ACQUIRE && kind != STEP_RELEASE) {
			for (size_t i = depth; kind != STEP_WAKE && kind < STEP_CALL && i--;)
				if (type_spins(open[i].acquire->type))
					remove_open(open, &depth, i);
			continue;
		}
		step->kind = STEP_WORK;
		if (kind == STEP_ACQUIRE && is_logged_again(open, depth, step)) {
			step[-1].detail = step->detail;
			continue;
		}
		found = find_open(open, depth, step);
		if (kind == STEP_RELEASE && found) {
			struct instance *instance = &window->instances.items[step->object];

			open[found - 1].acquire->kind = STEP_ACQUIRE;
			step->kind = STEP_RELEASE;
			instance->acquired++;
			instance->held_ns += now - open[found - 1].since;
			instance->shared |= last_users[step->object] && last_users[step->object] != program->tid;
			last_users[step->object] = program->tid;
		}
		if (found || (kind == STEP_ACQUIRE && depth == MAX_DEPTH))
			remove_open(open, &depth, found ? found - 1 : 0);
		if (kind == STEP_ACQUIRE)
			open[depth++] = (struct open_section){ step, now };
	}
}

void compile_window(struct window *window, const struct trace_window *trace, struct contention_costs *costs)
{
	struct compiler compiler = { window, costs, trace->costs };
	u32 *last_users __autofree = NULL;

	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		compiler.families[type] = locktype_first_of_family(type);
	window->ns = min_u64(trace->ns, MAX_WINDOW_NS) ?: 1;
	window->stands_for_ns = window->ns;
	read_events(&compiler, trace);
	last_users = xzalloc((window->instances.count + 1) * sizeof(*last_users));
	for (size_t i = 0; i < compiler.threads.count; i++) {
		struct thread *thread = compiler.threads.items[i];

		if (!thread->has_run)
			continue;
		finish_thread(thread, window->ns);
		match_sections(window, &thread->program, last_users);
		*append(&window->programs) = thread->program;
	}
	set_deinit(&compiler.threads);
	set_deinit(&compiler.locks);
}
