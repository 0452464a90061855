/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of this folder share. */
#ifndef REPLAY_INTERNAL_H
#define REPLAY_INTERNAL_H

#include "replay/replay.h"

/* The most locks that a program holds at once. */
#define MAX_DEPTH	LOCKCTL_MAX_HELD

#define list_end(list)	((list)->count ? (list)->items + (list)->count : (list)->items)

static inline double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

static inline bool type_spins(u32 type)
{
	return (type & (LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_MUTEX)) == LOCKCTL_TYPE_SPIN;
}

static inline bool type_reads(u32 type)
{
	return (type & (LOCKCTL_TYPE_READ | LOCKCTL_TYPE_WRITE)) == LOCKCTL_TYPE_READ;
}

static inline u64 outside_ns(const struct lockctl_trace_cost *cost)
{
	return cost->pair_ns - min_u64(cost->pair_ns, cost->inside_ns);
}

static inline bool is_release_of(const struct step *step, const struct step *acquire)
{
	return step->kind == STEP_RELEASE && step->object == acquire->object &&
	       type_reads(step->type) == type_reads(acquire->type);
}

/* Fills the zeroed @window, and adds to @costs. */
void compile_window(struct window *window, const struct trace_window *trace, struct contention_costs *costs);
void programs_deinit(struct program_list *programs);

/* What it costs the trial's sections that their lock was last held on another CPU. */
struct sharing {
	double share;		/* of the work in those that it was */
	u64 outside_ns;		/* of the work beside each of those */
	u64 ns;			/* both together, on average over all */
};

/* It is zero if too few windows have a solo one. */
struct sharing measure_sharing(const struct replay *replay, const struct predict_config *config);

/* How one thread uses the trial's locks. Times are without the hooks' own. */
struct thread_use {
	u64 work_ns;
	u64 hooks_ns;
	u64 sleep_ns;		/* in STEP_SLEEP */
	bool awaits;
	u64 acquired;
	u64 held_ns;
	u64 sections;		/* that the fix applies to, and that begin in no other such */
	u64 fixable_ns;		/* of their time */
};

/* A window without the locks that hardly matter to one trial. */
struct excerpt {
	const struct window *window;
	const struct predict_config *config;
	struct program_list programs;	/* whose objects are indices into @locks */
	struct thread_use *uses;	/* by program */
	struct u32_list locks;		/* indices of the window's instances */
	struct sharing sharing;		/* the caller sets this */
};

void excerpt_init(struct excerpt *excerpt, const struct window *window, const struct predict_config *config);
void excerpt_deinit(struct excerpt *excerpt);

static inline const struct instance *excerpt_instance(const struct excerpt *excerpt, u32 lock)
{
	return &excerpt->window->instances.items[excerpt->locks.items[lock]];
}

static inline bool is_in_trial(const struct excerpt *excerpt, u32 lock)
{
	return belongs_to_trial(excerpt_instance(excerpt, lock), excerpt->config->trial);
}

/* Fills the empty @fixed. Without @fix, the programs keep the hooks' time, as they really ran. */
void apply_fix(const struct excerpt *excerpt, const struct fix *fix, const struct contention_costs *costs,
	       struct program_list *fixed);

struct lock_outcome {
	u64 held_ns;		/* exclusively */
	u64 waited_ns;
};

struct outcome {
	u64 ns;
	double *laps;			/* by program: how often it got through */
	struct lock_outcome *locks;
	bool is_stuck;			/* in a deadlock, or far slower than the trace */
};

/*
 * Runs @programs over and over, until they have got through once on average, by @weights. The
 * caller frees the arrays of the result.
 */
struct outcome simulate(const struct excerpt *excerpt, const struct program_list *programs,
			const double *weights, const struct contention_costs *costs);

/* Of the tasks that take the trial's locks. */
struct unfixed_replay {
	double speed;		/* relative to their speed in the trace; 0 if there are none */
	double hooks_share;
};

/* With @as_traced, the programs keep the hooks' time. */
struct unfixed_replay replay_unfixed(const struct replay *replay, const struct predict_config *config, bool as_traced);

#endif
