/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Plays a trace of the workload again in virtual time, with and without a fix. Pure and deterministic.
 *
 * compile.c turns each window of the trace into a program for each thread: its work, the locks that
 * it takes, and what it sleeps for. Waits for locks and CPUs are left out, since they are what a fix
 * changes. sharing.c measures the cache misses that a split would save, fix.c edits the programs,
 * simulate.c runs them on simulated CPUs and locks, and predict.c compares the speeds. fit.c
 * calibrates the replay against the real speed.
 */
#ifndef REPLAY_REPLAY_H
#define REPLAY_REPLAY_H

#include <stdint.h>

#include "lockctl.h"
#include "recording/trials.h"
#include "util/memory.h"

/* One CPU's part of a window, as enum lockctl_window_attr. */
struct cpu_events {
	u32 cpu;
	struct lockctl_trace_event *items;
	size_t count;
};

struct trace_window {
	u64 ns;
	struct lockctl_trace_costs costs;
	struct {
		struct cpu_events *items;
		size_t count;
	} cpus;
};

void trace_window_deinit(struct trace_window *window);
size_t trace_window_events(const struct trace_window *window);

enum step_kind {
	STEP_WORK,		/* and nothing else */
	STEP_ACQUIRE,		/* @object is a lock instance, and @detail the site */
	STEP_RELEASE,		/* @object, likewise; @detail: the time of a slow path that woke nobody */
	STEP_SLEEP,		/* for @detail ns, until a timer or a device wakes it */
	STEP_AWAIT,		/* another thread's STEP_WAKE of @object, which took @detail ns */
	STEP_WAKE,
	STEP_YIELD,		/* it was preempted */
	STEP_CALL,		/* of the function to move */
	STEP_RETURN,		/* @detail is the kretprobe's time since STEP_CALL */
};

/* Where a lock was last held. Its data is most likely in the cache of that CPU. */
enum last_holder {
	HELD_UNKNOWN,
	HELD_ON_OTHER_CPU,
	HELD_ON_THIS_CPU,	/* twice in a row */
};

/* A thread runs for @work_ns, and then does what @kind says. */
struct step {
	u64 detail;
	u32 work_ns;
	u32 hooks_ns;		/* the part of @work_ns that was the tracer's, if that is not more */
	u32 object;
	u8 kind;		/* enum step_kind */
	u8 type;		/* of a lock */
	u16 last_holder : 2;	/* these three are of STEP_ACQUIRE; enum last_holder */
	u16 waited : 1;
	u16 cpu : 13;
};

struct step_list {
	struct step *items;
	size_t count;
};

struct affinity {
	u64 bits;		/* bit CPU % 64 */
	u32 first;
	u32 last;
};

static inline bool affinity_has(const struct affinity *affinity, u32 cpu)
{
	return cpu >= affinity->first && cpu <= affinity->last && affinity->bits >> cpu % 64 & 1;
}

/* Each STEP_ACQUIRE has a later STEP_RELEASE, and the reverse. */
struct program {
	struct step_list steps;
	struct affinity affinity;
	u64 end_ns;		/* when it exited or last waited for another thread, or else the window's end */
	u32 tid;
	bool in_target;
	bool runs_once;		/* it exits, and nothing in the window starts it */
};

struct program_list {
	struct program *items;
	size_t count;
};

/* A lock within one window. The caller sets the last two members. */
struct instance {
	u64 address;
	u64 sites[2];		/* the first that took it, and the latest other one or 0 */
	u16 class_id;
	u8 family;		/* locktype_first_of_family() */
	bool shared;		/* by several threads */
	u32 acquired;
	u32 not_replayed;	/* acquisitions by interrupts that wake a thread, or of idle CPUs */
	u64 held_ns;
	u64 waited_ns;
	const char *class;	/* its name, or NULL */
	u32 trials;		/* bit N: it is a lock of trial N */
};

static inline bool belongs_to_trial(const struct instance *instance, unsigned int trial)
{
	return instance->trials >> trial & 1;
}

struct instance_list {
	struct instance *items;
	size_t count;
};

struct window {
	u64 ns;
	u32 run;		/* the caller sets these three: where it lies in the workload, */
	u64 start_ns;
	u64 stands_for_ns;	/* and how much of that it is a sample of */
	u64 longest_wait_ns;	/* for a lock, by the target */
	u32 nr_wakes;
	struct u32_list cpus;
	struct program_list programs;
	struct instance_list instances;
	struct window *solo;	/* the workload just afterwards, on @solo_cpu alone; or NULL */
	u32 solo_cpu;
};

struct mean {
	double sum;
	double count;
	double hooks;		/* their time, which is not in @sum */
};

static inline double mean_of(const struct mean *mean)
{
	return mean->count > 0 ? mean->sum / mean->count : 0;
}

/* What waiting costs beyond the wait itself, in ns, as measured in all windows. */
struct contention_costs {
	struct mean lock[LOCKCTL_NR_TYPES];	/* these two are by family: without contention, */
	struct mean handoff[LOCKCTL_NR_TYPES];	/* and from a release until a spinner has the lock */
	struct mean reader_spin;		/* until a writer gives up spinning on an rwsem's readers */
	struct mean waking;			/* an unlock function that wakes a waiter */
	struct mean resuming;			/* from a waiter's context switch until it has the lock */
	struct mean interrupt;			/* that wakes a thread, for the one that it interrupts */
	struct mean latency[2];			/* until an idle CPU runs a task; [true]: that an
						 * interrupt woke
						 */
};

/* Empty when zeroed. */
struct replay {
	struct {
		struct window *items;
		size_t count;
	} windows;
	struct contention_costs costs;
};

/* Any events are safe. Returns the new window. */
struct window *replay_add(struct replay *replay, const struct trace_window *trace);

/* Sets the @solo of @window, which has none. */
void window_add_solo(struct window *window, const struct trace_window *trace, u32 cpu);

/* Of all acquisitions, the share that were of spinning locks. It is 0 if one of them is a lock of @trial. */
double replay_other_spinlocks_share(const struct replay *replay, unsigned int trial);

/* Drops every other window, and lets the one before stand for it. */
void replay_halve(struct replay *replay);
void replay_deinit(struct replay *replay);

struct fit {
	u64 extra_handoff_ns;	/* that a handoff of the trial's locks takes beyond its mean */
	double fidelity;	/* as in struct projection, which is without @extra_handoff_ns */
	double traced_speed;	/* the same with it */
	double extra_hooks;	/* the hooks take this share more than they were calibrated at */
	double hookless_speed;	/* as in struct projection */
};

/* What to predict for one trial. */
struct predict_config {
	unsigned int trial;
	bool fixed_work;		/* the runs are timed, so the slow parts weigh more */
	const struct lockctl_range *sites;	/* only sections that begin in these are fixed; NULL: all */
	size_t nr_sites;
	bool only_callee;		/* only the time between STEP_CALL and STEP_RETURN is */
	bool no_spinlocks;		/* leave out those that are not the trial's */
	struct fit fit;
};

/* Sets the first three members of config->fit, from the speed of the trace. */
void fit_handoffs(const struct replay *replay, struct predict_config *config);

/*
 * Then sets the others. Among other code the hooks take longer than in the loop that calibrates them.
 * @real_speedup is how much faster the workload really was without them, or 0 if that is unknown.
 */
void fit_hooks(const struct replay *replay, struct predict_config *config, double real_speedup);

struct predictor;

/* Fills the zeroed @projection with all but its points. Both must outlive the result. */
struct predictor *predictor_new(const struct replay *replay, const struct predict_config *config,
				struct projection *projection);

/* Adds a point to the projection, unless it has that one. */
void predictor_add(struct predictor *predictor, const struct fix *fix);
void predictor_free(struct predictor *predictor);

#endif
