/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the replays and epochs of a trial into a verdict and predictions. Pure and deterministic. */
#ifndef ESTIMATE_FINDING_H
#define ESTIMATE_FINDING_H

#include "recording/trials.h"

#define MAX_CUTS	8

enum verdict {
	VERDICT_BOTTLENECK,
	VERDICT_INCONCLUSIVE,
	VERDICT_NOT_BOTTLENECK,
};

/* A reduction of the hold time. One of the two is 0. */
struct cut {
	double share;
	u64 ns;
};

struct cuts {
	struct cut items[MAX_CUTS];
	size_t count;
};

extern const struct cuts default_cuts;

/* Above 1 if the time is more than a section has, or that is not known. */
double cut_as_share(const struct cut *cut, const struct projection *projection);

/* Does the projection promise a gain, which rounds have to confirm as that of the workload? */
bool needs_rounds(const struct trial *trial);

struct estimate {
	double value;
	double low;
	double high;
};

struct level_finding {
	const struct level *level;
	double figure;			/* seconds a run, the metric, or progress a second */
	struct estimate relative;	/* throughput relative to the control; 95% interval */
	double waiters;			/* the mean number, traced or not */
	double injected_share;		/* of the time; several CPUs can make it more than 1 */
	u64 injected;
	u64 injected_ns;
	u64 skipped;
};

struct prediction {
	double hold_cut;		/* above 0, and at most 1 */
	u64 cut_ns;			/* if it was asked for as a time, else 0 */
	struct estimate speedup;	/* 1.28 is 28% faster. The range allows for the model too. */
	bool rough;			/* the range is as wide as the gain */
	const char *next;		/* the lock that limits then, or NULL */
};

struct finding {
	const struct trial *trial;
	enum verdict verdict;
	char *reason;			/* a clause, such as "held 91% of the time" */
	char *advice;			/* a clause that says what would help, or NULL */
	bool settled;			/* more rounds would not change it */
	u32 rounds;
	bool has_intervals;		/* with too few rounds, each low and high is its value */
	double held_share;		/* of the time, for one instance; below 0 if not known */
	double reach;			/* the share of the lock's use that delays reached; likewise */
	struct estimate unwatched;	/* relative throughput without lockctl; 0: unknown */
	struct level_finding levels[MAX_LEVELS];
	size_t nr_levels;		/* 0 if no round was finished */
	bool predicts;			/* the next five are withheld otherwise */
	struct prediction predictions[MAX_CUTS];	/* that share of the work is gone */
	size_t nr_predictions;
	struct prediction moved[MAX_CUTS + 1];		/* it is done outside the lock; the last has all */
	size_t nr_moved;
	struct prediction uncontended;
	double rank;			/* the speedup from halving the hold time or from no contention,
					 * whichever is more, withheld or not
					 */
};

struct finding_list {
	struct finding *items;
	size_t count;
};

void finding_init(struct finding *finding, const struct experiment_data *experiment,
		  const struct trial *trial, const struct cuts *cuts);
void finding_deinit(struct finding *finding);

/* One for each trial: bottlenecks first, by their gain. */
void findings_init(struct finding_list *findings, const struct experiment_data *experiment,
		   const struct cuts *cuts);
void findings_deinit(struct finding_list *findings);

#endif
