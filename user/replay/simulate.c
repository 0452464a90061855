// SPDX-License-Identifier: GPL-2.0-only
/*
 * A discrete-event simulation of threads on CPUs and locks.
 *
 * The scheduler is fair, and leaves no CPU idle that a runnable thread may use. Spinlocks and rwlocks
 * are FIFO. A waiter for a sleeping lock spins while the owner runs, and otherwise sleeps. A release
 * wakes the first sleeper, which competes with all others for the lock. If it loses, it gets the next
 * release by handoff, as in the kernel. An rwsem's writer first sleeps again, until it has waited long.
 */
#include <stdlib.h>

#include "replay/internal.h"

/* A runnable thread preempts one that has run for this much longer. */
#define SLICE_NS		(2 * NSEC_PER_MSEC)

/* How long a writer spins on an rwsem's readers, if the trace does not say, and waits before it asks for a handoff. */
#define READER_SPIN_NS		(12 * NSEC_PER_USEC)
#define RWSEM_HANDOFF_NS	(4 * NSEC_PER_MSEC)

/* A simulation that is stuck, or a program with no work, ends after this many windows, laps or events. */
#define MAX_WINDOWS		64
#define MAX_LAPS		1024
#define MAX_EVENTS_PER_STEP	16
#define SPARE_EVENTS		10000

enum state {
	STARTING,
	WORKING,	/* on a CPU, before its step's action */
	RESUMING,	/* on a CPU, after that */
	RETRYING,	/* on a CPU, about to try its lock again */
	SPINNING,
	SLEEPING,	/* until its event */
	BLOCKED,	/* until another thread wakes it */
};

struct cpu;

struct thread {
	const struct program *program;
	const struct step *step;
	enum state state;	/* while it is runnable: what it will do */
	u32 serial;		/* of its valid event */
	u32 lap;
	struct cpu *cpu;	/* NULL unless it is running */
	struct cpu *last_cpu;
	struct thread *next;	/* in a queue */
	s64 vruntime;
	u64 charged_at;
	u64 began_at;		/* its current work, sleep or wait */
	u64 interrupted_ns;	/* by which its current work ends later */
	u64 done_ns;		/* work and sleep */
	u64 lap_ns;
	double progress_per_ns;
	u32 held[MAX_DEPTH];	/* its exclusive locks */
	u32 nr_held;
	u32 nr_read;
};

struct queue {
	struct thread *first;
	struct thread *last;
};

struct cpu {
	u32 number;
	struct thread *current;
};

struct lock {
	struct thread *owner;
	u32 readers;
	struct thread *reader;	/* the latest, while it holds the lock */
	u64 taken_at;
	u64 handoff_ns;
	struct queue spinners;
	struct queue sleepers;
	struct thread *woken;	/* the first sleeper, until it has the lock or sleeps again */
	bool hands_off;		/* to the first sleeper */
};

struct wake {
	u32 count;
	u32 laps;		/* in which it will come */
	struct thread *waiter;
};

struct event {
	u64 at;
	u32 thread;
	u32 serial;
};

struct simulation {
	u64 now;
	double progress;
	struct thread *threads;
	struct cpu *cpus;
	size_t nr_cpus;
	struct lock *locks;
	struct lock_outcome *outcomes;
	struct wake *wakes;
	struct thread *runnable;	/* by vruntime */
	struct {
		struct event *items;
		size_t count;
	} heap;
	size_t nr_events;
	u64 reader_spin_ns;
	u64 waking_ns;
	u64 resuming_ns;
	u64 interrupt_ns;
	u64 latency_ns[2];
};

static void set_event(struct simulation *sim, struct thread *thread, enum state state, u64 after_ns)
{
	const struct event event = { sim->now + after_ns, thread - sim->threads, ++thread->serial };
	size_t i = sim->nr_events++;

	thread->state = state;
	if (i == sim->heap.count)
		append(&sim->heap);
	for (; i && sim->heap.items[(i - 1) / 2].at > event.at; i = (i - 1) / 2)
		sim->heap.items[i] = sim->heap.items[(i - 1) / 2];
	sim->heap.items[i] = event;
}

static struct event pop_event(struct simulation *sim)
{
	struct event *heap = sim->heap.items, first = heap[0], last = heap[--sim->nr_events];
	size_t i = 0, child;

	for (; (child = 2 * i + 1) < sim->nr_events; i = child) {
		child += child + 1 < sim->nr_events && heap[child + 1].at < heap[child].at;
		if (heap[child].at >= last.at)
			break;
		heap[i] = heap[child];
	}
	heap[i] = last;
	return first;
}

static void enqueue(struct queue *queue, struct thread *thread, bool at_head)
{
	thread->next = at_head ? queue->first : NULL;
	if (queue->first && !at_head)
		queue->last->next = thread;
	if (!thread->next)
		queue->last = thread;
	if (!queue->first || at_head)
		queue->first = thread;
}

static struct thread *dequeue(struct queue *queue)
{
	struct thread *thread = queue->first;

	if (thread)
		queue->first = thread->next;
	return thread;
}

static bool may_run_on(const struct thread *thread, const struct cpu *cpu)
{
	return affinity_has(&thread->program->affinity, cpu->number);
}

static void charge(const struct simulation *sim, struct thread *thread)
{
	thread->vruntime += (s64)(sim->now - thread->charged_at);
	thread->charged_at = sim->now;
}

static void dispatch(struct simulation *sim, struct thread *thread, struct cpu *cpu, u64 after_ns)
{
	cpu->current = thread;
	thread->cpu = cpu;
	thread->last_cpu = cpu;
	thread->charged_at = sim->now;
	set_event(sim, thread, thread->state, after_ns + (thread->state == RETRYING ? sim->resuming_ns : 0));
}

static struct thread **first_runnable(struct simulation *sim, const struct cpu *cpu)
{
	struct thread **link = &sim->runnable;

	while (*link && !may_run_on(*link, cpu))
		link = &(*link)->next;
	return link;
}

/* Without an idle CPU, a thread that has slept goes before those that ran meanwhile. */
static void make_runnable(struct simulation *sim, struct thread *thread, enum state state, u64 latency_ns)
{
	struct thread **link = &sim->runnable;
	s64 least = INT64_MAX;

	thread->state = state;
	if (thread->last_cpu && !thread->last_cpu->current) {
		dispatch(sim, thread, thread->last_cpu, latency_ns);
		return;
	}
	for (struct cpu *cpu = sim->cpus; cpu < sim->cpus + sim->nr_cpus; cpu++) {
		if (!may_run_on(thread, cpu))
			continue;
		if (!cpu->current) {
			dispatch(sim, thread, cpu, latency_ns);
			return;
		}
		least = cpu->current->vruntime < least ? cpu->current->vruntime : least;
	}
	if (least != INT64_MAX && thread->vruntime < least - (s64)SLICE_NS)
		thread->vruntime = least - (s64)SLICE_NS;
	while (*link && (*link)->vruntime <= thread->vruntime)
		link = &(*link)->next;
	thread->next = *link;
	*link = thread;
}

static void give_up_cpu(struct simulation *sim, struct thread *thread, u64 after_ns)
{
	struct cpu *cpu = thread->cpu;
	struct thread **link = first_runnable(sim, cpu), *next = *link;

	charge(sim, thread);
	thread->serial++;
	thread->state = BLOCKED;
	thread->cpu = NULL;
	cpu->current = NULL;
	if (next) {
		*link = next->next;
		dispatch(sim, next, cpu, after_ns);
	}
}

static void sleep_on(struct simulation *sim, struct thread *thread, struct lock *lock);

/* Those who spin on the thread's locks see that their owner has stopped running. */
// NOLINTNEXTLINE(misc-no-recursion): each level takes a thread off its CPU
static void stop_running(struct simulation *sim, struct thread *thread, u64 after_ns)
{
	give_up_cpu(sim, thread, after_ns);
	for (u32 i = 0; i < thread->nr_held; i++) {
		struct lock *lock = &sim->locks[thread->held[i]];

		while (lock->spinners.first && !type_spins(lock->spinners.first->step->type))
			sleep_on(sim, dequeue(&lock->spinners), lock);
	}
}

// NOLINTNEXTLINE(misc-no-recursion)
static void sleep_on(struct simulation *sim, struct thread *thread, struct lock *lock)
{
	stop_running(sim, thread, sim->resuming_ns);
	enqueue(&lock->sleepers, thread, lock->woken == thread);
	if (lock->woken != thread)
		return;
	lock->woken = NULL;
	lock->hands_off = thread->step->type != LOCKCTL_TYPE_SOCKET &&
			  (thread->step->type != LOCKCTL_TYPE_WRITE || sim->now - thread->began_at > RWSEM_HANDOFF_NS);
}

static void take(struct simulation *sim, struct thread *thread, struct lock *lock)
{
	sim->outcomes[thread->step->object].waited_ns += sim->now - thread->began_at;
	if (lock->woken == thread)
		lock->woken = NULL;
	if (type_reads(thread->step->type)) {
		lock->readers++;
		lock->reader = thread;
		thread->nr_read++;
		return;
	}
	lock->owner = thread;
	lock->taken_at = sim->now;
	thread->held[thread->nr_held++] = thread->step->object;
}

static bool is_available(const struct lock *lock, u32 type)
{
	if (lock->owner || (type_spins(type) && lock->spinners.first))
		return false;
	return !lock->readers || (type_reads(type) && !lock->sleepers.first && !lock->woken);
}

static bool is_waiting(const struct thread *thread)
{
	return thread->step->kind == STEP_ACQUIRE && thread->state >= RETRYING;
}

/* Only a trylock can have taken locks in the wrong order, and it would have backed off. */
static bool would_deadlock(const struct simulation *sim, const struct thread *thread, const struct lock *lock)
{
	const struct thread *owner = lock->owner ?: lock->reader;

	for (size_t i = 0; owner && owner != thread && is_waiting(owner) && i < MAX_DEPTH; i++)
		owner = sim->locks[owner->step->object].owner ?: sim->locks[owner->step->object].reader;
	return owner == thread;
}

static bool may_spin(const struct simulation *sim, const struct thread *thread, const struct lock *lock)
{
	u32 type = thread->step->type;

	if (type_spins(type))
		return true;
	if (type == LOCKCTL_TYPE_WRITE && lock->woken == thread && sim->now - thread->began_at <= RWSEM_HANDOFF_NS)
		return false;
	return type != LOCKCTL_TYPE_SOCKET && !type_reads(type) && (!lock->owner || lock->owner->cpu);
}

/* Returns whether the thread goes on at once. */
static bool acquire(struct simulation *sim, struct thread *thread)
{
	struct lock *lock = &sim->locks[thread->step->object];
	u32 type = thread->step->type;

	if (is_available(lock, type)) {
		take(sim, thread, lock);
		return true;
	}
	if (lock->woken != thread && would_deadlock(sim, thread, lock))
		return true;
	if (!may_spin(sim, thread, lock)) {
		sleep_on(sim, thread, lock);
		return false;
	}
	thread->state = SPINNING;
	enqueue(&lock->spinners, thread, false);
	if (!type_spins(type) && !lock->owner)
		set_event(sim, thread, SPINNING, sim->reader_spin_ns);
	return false;
}

static void stop_spinning(struct simulation *sim, struct lock *lock)
{
	while (lock->spinners.first)
		sleep_on(sim, dequeue(&lock->spinners), lock);
}

static void pass_to_spinners(struct simulation *sim, struct lock *lock)
{
	struct thread *thread;

	do {
		thread = dequeue(&lock->spinners);
		take(sim, thread, lock);
		set_event(sim, thread, RESUMING, lock->handoff_ns);
	} while (lock->readers && lock->spinners.first && type_reads(lock->spinners.first->step->type));
}

/* The waker takes the lock for all sleeping readers. Returns how long that takes. */
static u64 wake_readers(struct simulation *sim, struct lock *lock)
{
	struct queue writers = {};
	struct thread *thread;
	u64 ns = 0;

	while ((thread = dequeue(&lock->sleepers))) {
		if (!type_reads(thread->step->type)) {
			enqueue(&writers, thread, false);
			continue;
		}
		take(sim, thread, lock);
		make_runnable(sim, thread, RESUMING, sim->latency_ns[false] + sim->resuming_ns);
		ns += sim->waking_ns;
	}
	lock->sleepers = writers;
	stop_spinning(sim, lock);
	return ns;
}

/* For a lock that has become free. Returns how long the unlock function takes. */
static u64 pass_on(struct simulation *sim, struct lock *lock)
{
	struct thread *sleeper = lock->woken ? NULL : lock->sleepers.first;
	bool reads = sleeper && type_reads(sleeper->step->type);

	if (reads && (!lock->spinners.first || sim->now - sleeper->began_at > RWSEM_HANDOFF_NS))
		return wake_readers(sim, lock);
	if (sleeper && lock->hands_off) {
		lock->hands_off = false;
		take(sim, dequeue(&lock->sleepers), lock);
		make_runnable(sim, sleeper, RESUMING, sim->latency_ns[false] + sim->resuming_ns);
		stop_spinning(sim, lock);
		return sim->waking_ns;
	}
	if (lock->spinners.first)
		pass_to_spinners(sim, lock);
	if (!sleeper || reads)
		return 0;
	lock->woken = dequeue(&lock->sleepers);
	make_runnable(sim, sleeper, RETRYING, sim->latency_ns[false]);
	return sim->waking_ns;
}

static u64 release(struct simulation *sim, struct thread *thread)
{
	u32 object = thread->step->object, i = 0;
	struct lock *lock = &sim->locks[object];

	if (type_reads(thread->step->type)) {
		if (!thread->nr_read || !lock->readers)
			return 0;
		thread->nr_read--;
		if (lock->reader == thread)
			lock->reader = NULL;
		return --lock->readers ? 0 : pass_on(sim, lock);
	}
	if (lock->owner != thread)
		return 0;
	while (thread->held[i] != object)
		i++;
	thread->held[i] = thread->held[--thread->nr_held];
	sim->outcomes[object].held_ns += sim->now - lock->taken_at;
	lock->owner = NULL;
	return pass_on(sim, lock);
}

static bool await(struct simulation *sim, struct thread *thread)
{
	struct wake *wake = &sim->wakes[thread->step->object];

	if (wake->count > thread->lap || thread->lap >= wake->laps)
		return true;
	wake->waiter = thread;
	stop_running(sim, thread, 0);
	return false;
}

static void wake_up(struct simulation *sim, struct wake *wake)
{
	struct thread *waiter = wake->waiter;

	wake->count++;
	wake->waiter = NULL;
	if (waiter)
		make_runnable(sim, waiter, RESUMING, sim->latency_ns[false]);
}

static void preempt(struct simulation *sim, struct thread *thread)
{
	stop_running(sim, thread, 0);
	make_runnable(sim, thread, RESUMING, sim->latency_ns[false]);
}

/* A holder is preempted only where it really was. */
static bool is_preempted(struct simulation *sim, struct thread *thread)
{
	const struct thread *other;

	if (!sim->runnable || ((thread->nr_held || thread->nr_read) && thread->step->kind != STEP_YIELD))
		return false;
	other = *first_runnable(sim, thread->cpu);
	charge(sim, thread);
	return other && (thread->step->kind == STEP_YIELD || thread->vruntime - other->vruntime >= (s64)SLICE_NS);
}

static void credit(struct simulation *sim, struct thread *thread, u64 ns)
{
	thread->done_ns += ns;
	sim->progress += (double)ns * thread->progress_per_ns;
}

static void begin_step(struct simulation *sim, struct thread *thread)
{
	thread->began_at = sim->now;
	set_event(sim, thread, WORKING, thread->step->work_ns);
}

static void next_step(struct simulation *sim, struct thread *thread)
{
	const struct step_list *steps = &thread->program->steps;

	if (++thread->step == list_end(steps)) {
		thread->step = steps->items;
		if (thread->program->runs_once || ++thread->lap == MAX_LAPS) {
			thread->step = list_end(steps) - 1;
			stop_running(sim, thread, 0);
			return;
		}
	}
	begin_step(sim, thread);
}

/* Does the action of the thread's step. Returns whether it goes on at once. */
static bool act(struct simulation *sim, struct thread *thread)
{
	const struct step *step = thread->step;
	u64 ns;

	thread->began_at = sim->now;
	switch (step->kind) {
	case STEP_ACQUIRE:
		return acquire(sim, thread);
	case STEP_RELEASE:
		ns = release(sim, thread);
		if (ns)
			set_event(sim, thread, RESUMING, ns);
		return !ns;
	case STEP_SLEEP:
		stop_running(sim, thread, 0);
		set_event(sim, thread, SLEEPING, step->detail);
		return false;
	case STEP_AWAIT:
		return await(sim, thread);
	case STEP_WAKE:
		wake_up(sim, &sim->wakes[step->object]);
		return true;
	default:
		return true;
	}
}

static void end_work(struct simulation *sim, struct thread *thread)
{
	if (thread->interrupted_ns) {
		set_event(sim, thread, WORKING, thread->interrupted_ns);
		thread->interrupted_ns = 0;
		return;
	}
	credit(sim, thread, thread->step->work_ns);
	if (!act(sim, thread))
		return;
	if (is_preempted(sim, thread))
		preempt(sim, thread);
	else
		next_step(sim, thread);
}

/* A timer fires on the CPU that started it. */
static void end_sleep(struct simulation *sim, struct thread *thread)
{
	struct thread *interrupted = thread->last_cpu ? thread->last_cpu->current : NULL;

	if (interrupted && interrupted->state != SPINNING)
		interrupted->interrupted_ns += sim->interrupt_ns;
	credit(sim, thread, thread->step->detail);
	make_runnable(sim, thread, RESUMING, sim->latency_ns[true]);
}

static void run_thread(struct simulation *sim, struct thread *thread)
{
	switch (thread->state) {
	case STARTING:
		begin_step(sim, thread);
		break;
	case WORKING:
		end_work(sim, thread);
		break;
	case RETRYING:
		if (acquire(sim, thread))
			next_step(sim, thread);
		break;
	case SPINNING:
		if (!sim->locks[thread->step->object].owner)
			stop_spinning(sim, &sim->locks[thread->step->object]);
		break;
	case SLEEPING:
		end_sleep(sim, thread);
		break;
	default:
		next_step(sim, thread);
	}
}

static void init_thread(struct simulation *sim, struct thread *thread, const struct program *program,
			double weight)
{
	const struct step_list *steps = &program->steps;

	thread->program = program;
	for (const struct step *step = steps->items; step < list_end(steps); step++) {
		thread->lap_ns += step->work_ns + (step->kind == STEP_SLEEP ? step->detail : 0);
		if (step->kind == STEP_WAKE)
			sim->wakes[step->object].laps = program->runs_once ? 1 : MAX_LAPS;
	}
	thread->lap_ns = thread->lap_ns ?: 1;
	thread->progress_per_ns = weight / (double)thread->lap_ns;
}

/* A thread that was asleep at the start needs no CPU for that. */
static void start_thread(struct simulation *sim, struct thread *thread)
{
	const struct step *first = thread->program->steps.items;

	thread->step = first;
	if (!first->work_ns && first->kind == STEP_SLEEP) {
		set_event(sim, thread, SLEEPING, first->detail);
	} else if (!first->work_ns && first->kind == STEP_AWAIT && sim->wakes[first->object].laps) {
		thread->state = BLOCKED;
		sim->wakes[first->object].waiter = thread;
	} else {
		make_runnable(sim, thread, STARTING, 0);
	}
}

static void init_simulation(struct simulation *sim, const struct excerpt *excerpt,
			    const struct contention_costs *costs)
{
	const struct window *window = excerpt->window;

	*sim = (struct simulation){
		.threads = xzalloc((excerpt->programs.count + 1) * sizeof(*sim->threads)),
		.cpus = xzalloc((window->cpus.count + 1) * sizeof(*sim->cpus)),
		.nr_cpus = window->cpus.count,
		.locks = xzalloc((excerpt->locks.count + 1) * sizeof(*sim->locks)),
		.outcomes = xzalloc((excerpt->locks.count + 1) * sizeof(*sim->outcomes)),
		.wakes = xzalloc((window->nr_wakes + 1) * sizeof(*sim->wakes)),
		.reader_spin_ns = (u64)mean_of(&costs->reader_spin) ?: READER_SPIN_NS,
		.waking_ns = (u64)mean_of(&costs->waking),
		.resuming_ns = (u64)mean_of(&costs->resuming),
		.interrupt_ns = (u64)mean_of(&costs->interrupt),
		.latency_ns = { (u64)mean_of(&costs->latency[false]), (u64)mean_of(&costs->latency[true]) },
	};
	for (size_t i = 0; i < sim->nr_cpus; i++)
		sim->cpus[i].number = window->cpus.items[i];
	for (size_t i = 0; i < excerpt->locks.count; i++)
		sim->locks[i].handoff_ns = (u64)mean_of(&costs->handoff[excerpt_instance(excerpt, i)->family]) +
					   (is_in_trial(excerpt, i) ? excerpt->config->fit.extra_handoff_ns : 0);
}

static double laps_of(const struct simulation *sim, const struct thread *thread)
{
	u64 begun_ns = thread->state == WORKING || thread->state == SLEEPING ? sim->now - thread->began_at : 0;

	return (double)(thread->done_ns + begun_ns) / (double)thread->lap_ns;
}

struct outcome simulate(const struct excerpt *excerpt, const struct program_list *programs,
			const double *weights, const struct contention_costs *costs)
{
	double *laps = xzalloc((programs->count + 1) * sizeof(*laps)), goal = 0;
	size_t events_left = SPARE_EVENTS;
	struct simulation sim;

	init_simulation(&sim, excerpt, costs);
	for (size_t i = 0; i < programs->count; i++) {
		init_thread(&sim, &sim.threads[i], &programs->items[i], weights[i]);
		goal += weights[i];
		events_left += MAX_EVENTS_PER_STEP * programs->items[i].steps.count;
	}
	for (size_t i = 0; i < programs->count; i++)
		start_thread(&sim, &sim.threads[i]);
	/* Rounding must not keep programs that run once from reaching it. */
	goal *= 0.999;
	while (sim.nr_events && sim.progress < goal && sim.now < MAX_WINDOWS * excerpt->window->ns && events_left--) {
		const struct event event = pop_event(&sim);

		if (event.serial != sim.threads[event.thread].serial)
			continue;
		sim.now = event.at;
		run_thread(&sim, &sim.threads[event.thread]);
	}
	for (size_t i = 0; i < programs->count; i++)
		laps[i] = laps_of(&sim, &sim.threads[i]);
	free(sim.threads);
	free(sim.cpus);
	free(sim.locks);
	free(sim.wakes);
	free(sim.heap.items);
	return (struct outcome){ sim.now ?: 1, laps, sim.outcomes, sim.progress < goal };
}
