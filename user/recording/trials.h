/* SPDX-License-Identifier: GPL-2.0-only */
/* The measurements and replays of an experiment. estimate/ derives the results each time they are shown. */
#ifndef RECORDING_TRIALS_H
#define RECORDING_TRIALS_H

#include "lockctl.h"
#include "util/memory.h"

#define MAX_TRIALS	8
#define MAX_DELAYS	8
#define MAX_LEVELS	(MAX_DELAYS + 2)
#define MAX_POINTS	64

/* How the workload's throughput is measured. */
enum metric_kind {
	METRIC_ELAPSED,
	METRIC_HIGHER,		/* a number that the command prints */
	METRIC_LOWER,
	METRIC_PROGRESS,
};

enum trial_method {
	METHOD_NONE,		/* there was nothing to delay, no need, or no time */
	METHOD_END,		/* at contention_end */
	METHOD_TIMER,		/* from a timer interrupt, into the owner */
	METHOD_RELEASE,		/* before each release */
};

/* Why a trial has no more rounds. */
enum ending {
	ENDING_SETTLED,		/* more rounds would not change the verdict */
	ENDING_BUDGET,
	ENDING_INTERRUPTED,
	ENDING_WORKLOAD,	/* the command or the target exited */
	ENDING_FAILURE,
};

/* A delay level. A trial has a control without a delay, then ascending delays, then one placebo. */
struct level {
	u64 delay_ns;		/* added to each critical section, by timer on average; 0 also if
				 * that is not known
				 */
	u64 pause_ns;		/* the length of one injection */
	bool placebo;
};

/* A period at one level: a whole run or, with a progress counter, part of a run. */
struct epoch {
	u32 round;		/* from 0, without gaps, and ascending among a trial's epochs */
	u32 level;		/* an index into the trial's; a round has each at least once */
	u64 ns;			/* above 0 */
	double figure;		/* the progress, at least 0; or the metric, above 0; or unused */
	u64 use[__LOCKCTL_USE_COUNT];
	u32 tasks;		/* that used the lock in this run, or else in this round */
	double instances;	/* the effective number of lock instances; 0: unused */
	bool unwatched;		/* an extra control without timers and accounting */
};

struct epoch_list {
	struct epoch *items;
	size_t count;
};

enum fix_kind {
	FIX_SHORTER,		/* that share of the sections' work is gone */
	FIX_MOVED,		/* it is done outside the lock */
	FIX_UNCONTENDED,	/* nobody waits for the lock, or shares its data, whatever the site and callee */
	FIX_LONGER,		/* no fix, but a delay before each release by the target */
};

struct fix {
	enum fix_kind kind;
	double cut;		/* with the first two: from 0 to 1 */
	u64 delay_ns;
};

/* What a replay with one fix found. Speeds are relative to a replay without it. */
struct point {
	struct fix fix;
	double users;		/* the speed of the tasks that take the lock */
	double margin;		/* half the width of its 95% interval */
	double others;		/* the speed of the target's other tasks */
	char *next;		/* another lock that limits them then, or NULL */
};

struct point_list {
	struct point *items;
	size_t count;
};

/* What the trace showed of a trial's lock. There was none while it is zeroed. */
struct projection {
	u32 windows;
	u64 traced_ns;
	u64 acquired;		/* by the target, like the next three */
	u64 sections;		/* that the fixes apply to */
	u64 fixable_ns;		/* the mean time in those that a cut is taken from */
	u64 cycle_ns;		/* a task's mean work and sleep for each acquisition */
	u64 hold_ns;
	u64 not_replayed;	/* acquisitions by interrupts that wake a task, or of idle CPUs */
	u64 missed_calls;	/* of the function to move */
	double held_share;	/* of the time, for the busiest instance; not by readers */
	double waiters;
	double others_cpus;	/* that the target's tasks which hardly take the lock keep busy */
	double hooks_share;	/* of the traced CPU time of the tasks that take it */
	double fidelity;	/* their speed in a replay as traced, over their real speed */
	double hookless_speed;	/* the real one, over the nearest that a replay can have; 0: unknown */
	double stuck_share;	/* of the time, in which a replay never got through; the most of any fix */
	u64 sharing_ns;		/* of @cycle_ns, that would be saved if one CPU had the lock's data */
	bool second_trace;	/* the rest is from a trace without hooks on spinlocks */
	struct point_list points;
};

/* The experiment on one LOCK. */
struct trial {
	char *lock;
	enum trial_method method;
	enum ending ending;
	u64 types;		/* of its waits: bit N for type N */
	u64 holds;		/* how many critical sections were timed */
	u64 hold_ns;		/* their mean; 0 if there were too few */
	u64 hold_deviation_ns;
	u64 spoiled;		/* rounds dropped: lockctl stalled, or the counter fell */
	u64 crowded;		/* rounds with more instances than the module can watch */
	struct level levels[MAX_LEVELS];
	size_t nr_levels;	/* 0 with METHOD_NONE, which has no epochs; else at least 3 */
	struct epoch_list epochs;
	struct projection projection;
	char *obstacle;		/* why there was no trace, to follow "because"; or NULL */
};

struct trial_list {
	struct trial *items;
	size_t count;
};

/* There is none while it is zeroed. */
struct experiment_data {
	bool present;
	enum metric_kind metric_kind;
	char *source;		/* the REGEX, EVENT or file:PATH; NULL for the elapsed time */
	u64 budget_ns;
	char *site;		/* as --site and --move, or NULL */
	char *move;
	struct trial_list trials;	/* none if a pilot found no contention */
};

void projection_deinit(struct projection *projection);
void trial_deinit(struct trial *trial);
void experiment_data_deinit(struct experiment_data *experiment);

/* NULL if that very fix was not replayed. */
const struct point *projection_find(const struct projection *projection, const struct fix *fix);

/* Acquisitions for each nanosecond of the trace. */
static inline double projection_rate(const struct projection *projection)
{
	return (double)projection->acquired / (double)(projection->traced_ns ?: 1);
}

static inline u32 trial_rounds(const struct trial *trial)
{
	return trial->epochs.count ? trial->epochs.items[trial->epochs.count - 1].round + 1 : 0;
}

#endif
