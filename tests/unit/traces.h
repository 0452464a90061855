/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes the window that the module would log of some scripts. Each script is repeated on a CPU of its
 * own, in ticks of 1 us. All locks are FIFO. It shares no code with the replay.
 */
#ifndef TRACES_H
#define TRACES_H

#include "replay/replay.h"

#define MOST_CPUS	8
#define MOST_LOCKS	4
#define WINDOW_US	20000
#define SLICE_LAPS	50

#define SPINLOCK	LOCKCTL_TYPE_SPIN
#define MUTEX		LOCKCTL_TYPE_MUTEX

enum op_kind {
	OP_END, OP_WORK, OP_LOCK, OP_UNLOCK, OP_SLEEP, OP_AWAIT, OP_WAKE, OP_EXIT, OP_CALL, OP_RETURN,
};

struct op {
	enum op_kind kind;
	u32 value;	/* microseconds, a lock, or the CPU of the task to wake */
	u8 type;
	u64 site;
};

#define WORK(us)		{ OP_WORK, us }
#define SLEEP(us)		{ OP_SLEEP, us }
#define LOCK(lock, type, ...)	{ OP_LOCK, lock, type, __VA_ARGS__ }
#define UNLOCK(lock, type)	{ OP_UNLOCK, lock, type }
#define HOLD(lock, type, us)	LOCK(lock, type), WORK(us), UNLOCK(lock, type)
#define SCRIPT(...)		((const struct op[]){ __VA_ARGS__, {} })

struct workload {
	const struct op *scripts[MOST_CPUS];
	u32 idle_cpus;
	u32 foreign;		/* bit N: the task of CPU N is not in the target */
	bool in_pairs;		/* two tasks take turns on each CPU */
	bool pinned;
	bool waiters_sleep;	/* for a mutex; they spin otherwise */
	struct lockctl_trace_costs costs;	/* which the scripts include */
};

struct scripted_task {
	const struct op *op;
	u32 tid;
	u32 laps;
	u32 began;		/* its op */
	u64 began_ns;
	u32 ticket;
	bool has_begun;
	bool is_woken;
	bool is_new;
	bool sleeps_on_lock;
};

struct scripted_lock {
	u32 tickets;
	u32 served;
	u32 holders;
	bool by_readers;
};

struct tracer {
	const struct workload *workload;
	struct trace_window window;
	struct scripted_task tasks[MOST_CPUS];
	struct scripted_lock locks[MOST_LOCKS];
	u32 now;
	u32 logged;		/* in this tick, 1 ns apart, so that their order is known */
};

static inline struct lockctl_trace_event *log_event(struct tracer *tracer, u32 cpu, u8 kind, u8 type)
{
	struct lockctl_trace_event *event = append(&tracer->window.cpus.items[cpu]);

	*event = (struct lockctl_trace_event){ .kind = kind, .type = type };
	event->ns = tracer->now * NSEC_PER_USEC + tracer->logged++;
	return event;
}

static inline void log_switch(struct tracer *tracer, u32 cpu, u32 tid, u8 flags)
{
	bool in_target = tid && !(tracer->workload->foreign >> cpu & 1);
	struct lockctl_trace_event *event =
		log_event(tracer, cpu, LOCKCTL_TRACE_SWITCH, flags | (in_target ? LOCKCTL_SWITCH_TO_TARGET : 0));

	event->value = tid;
	event->object = tracer->workload->pinned ? BIT_ULL(cpu) : ~0ULL;
	event->site = (u64)MOST_CPUS << 32;
}

static inline void log_lock(struct tracer *tracer, u32 cpu, u8 kind)
{
	const struct scripted_task *task = &tracer->tasks[cpu];
	struct lockctl_trace_event *event = log_event(tracer, cpu, kind, task->op->type);

	event->object = task->op->value;
	event->site = task->op->site;
	event->value = event->ns - task->began_ns;
}

static inline void wake_next_waiter(struct tracer *tracer, u32 cpu, u32 lock)
{
	for (const struct scripted_task *task = tracer->tasks; task < tracer->tasks + MOST_CPUS; task++) {
		if (!task->sleeps_on_lock || task->op->value != lock || task->ticket != tracer->locks[lock].served)
			continue;
		log_event(tracer, cpu, LOCKCTL_TRACE_WAKE, 0)->value = task->tid;
		log_lock(tracer, cpu, LOCKCTL_TRACE_UNLOCKED);
	}
}

static inline void begin_op(struct tracer *tracer, u32 cpu)
{
	struct scripted_task *task = &tracer->tasks[cpu];
	const struct op *op = task->op;

	task->has_begun = true;
	task->began = tracer->now;
	task->began_ns = tracer->now * NSEC_PER_USEC + tracer->logged;
	if (op->kind == OP_LOCK) {
		task->ticket = tracer->locks[op->value].tickets++;
		if (!(op->type & LOCKCTL_TYPE_SPIN))
			log_lock(tracer, cpu, LOCKCTL_TRACE_ASK);
	} else if (op->kind == OP_SLEEP || (op->kind == OP_AWAIT && !task->is_new)) {
		log_switch(tracer, cpu, 0, LOCKCTL_SWITCH_SLEEPS);
	} else if (op->kind == OP_UNLOCK) {
		tracer->locks[op->value].holders--;
		log_lock(tracer, cpu, LOCKCTL_TRACE_RELEASE);
		wake_next_waiter(tracer, cpu, op->value);
	} else if (op->kind == OP_WAKE) {
		struct scripted_task *woken = &tracer->tasks[op->value];

		log_event(tracer, cpu, LOCKCTL_TRACE_WAKE, woken->is_new ? LOCKCTL_WAKE_NEW : 0)->value = woken->tid;
		woken->is_woken = true;
	} else if (op->kind == OP_EXIT) {
		log_switch(tracer, cpu, 0, LOCKCTL_SWITCH_EXITS);
		task->tid += 2 * MOST_CPUS;
		task->is_new = true;
	} else if (op->kind == OP_CALL || op->kind == OP_RETURN) {
		log_event(tracer, cpu, op->kind == OP_CALL ? LOCKCTL_TRACE_CALL : LOCKCTL_TRACE_RETURN, 0);
	}
}

static inline bool take_lock(struct tracer *tracer, u32 cpu)
{
	struct scripted_task *task = &tracer->tasks[cpu];
	struct scripted_lock *lock = &tracer->locks[task->op->value];
	bool reads = task->op->type & LOCKCTL_TYPE_READ;

	if (task->ticket != lock->served || (lock->holders && !(reads && lock->by_readers))) {
		if (tracer->workload->waiters_sleep && !task->sleeps_on_lock) {
			log_switch(tracer, cpu, 0, LOCKCTL_SWITCH_SLEEPS);
			task->sleeps_on_lock = true;
		}
		return false;
	}
	if (task->sleeps_on_lock)
		log_switch(tracer, cpu, task->tid, 0);
	task->sleeps_on_lock = false;
	lock->served++;
	lock->holders++;
	lock->by_readers = reads;
	log_lock(tracer, cpu, LOCKCTL_TRACE_ACQUIRE);
	return true;
}

static inline bool end_op(struct tracer *tracer, u32 cpu)
{
	struct scripted_task *task = &tracer->tasks[cpu];
	enum op_kind kind = task->op->kind;

	if (kind == OP_LOCK)
		return take_lock(tracer, cpu);
	if ((kind == OP_WORK || kind == OP_SLEEP) && tracer->now < task->began + task->op->value)
		return false;
	if (kind == OP_AWAIT && !task->is_woken)
		return false;
	if (kind == OP_SLEEP)
		log_event(tracer, cpu, LOCKCTL_TRACE_WAKE, LOCKCTL_WAKE_BY_INTERRUPT)->value = task->tid;
	if (kind == OP_SLEEP || kind == OP_AWAIT) {
		log_switch(tracer, cpu, task->tid, 0);
		task->is_woken = false;
		task->is_new = false;
	}
	return true;
}

/* Returns whether the task has got any further. */
static inline bool advance(struct tracer *tracer, u32 cpu)
{
	struct scripted_task *task = &tracer->tasks[cpu];

	if (!task->has_begun)
		begin_op(tracer, cpu);
	if (!end_op(tracer, cpu))
		return false;
	task->has_begun = false;
	if ((++task->op)->kind != OP_END)
		return true;
	task->op = tracer->workload->scripts[cpu];
	if (tracer->workload->in_pairs && ++task->laps % SLICE_LAPS == 0) {
		task->tid ^= 1;
		log_switch(tracer, cpu, task->tid, 0);
	}
	return true;
}

static inline struct trace_window trace_of(const struct workload *workload)
{
	struct tracer tracer = { workload, { WINDOW_US * NSEC_PER_USEC, workload->costs } };
	u32 busy = 0;

	while (workload->scripts[busy])
		busy++;
	for (u32 cpu = 0; cpu < busy + workload->idle_cpus; cpu++) {
		append(&tracer.window.cpus)->cpu = cpu;
		tracer.tasks[cpu] = (struct scripted_task){ workload->scripts[cpu], cpu < busy ? 2 * cpu + 2 : 0 };
		log_switch(&tracer, cpu, tracer.tasks[cpu].tid, 0);
	}
	while (tracer.now < WINDOW_US) {
		bool advanced = false;

		for (u32 cpu = 0; cpu < busy; cpu++)
			while (advance(&tracer, cpu))
				advanced = true;
		if (advanced)
			continue;
		tracer.now++;
		tracer.logged = 0;
	}
	return tracer.window;
}

#endif
