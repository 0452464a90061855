/* SPDX-License-Identifier: GPL-2.0-only */
/* Evaluates a rule against a run. A rule that cannot be evaluated never passes. */
#ifndef CHECK_EVALUATE_H
#define CHECK_EVALUATE_H

#include "check/rule.h"
#include "query/compare.h"
#include "util/spelling.h"

enum outcome {
	OUTCOME_PASS,
	OUTCOME_FAIL,
	OUTCOME_SKIP,		/* the run was not configured to measure it */
	OUTCOME_ERROR,		/* data was lost, or the name is not known */
	NR_OUTCOMES,
};

enum existence {
	EXISTENCE_UNKNOWN,
	EXISTENCE_CONFIRMED,
	EXISTENCE_ALIASED,	/* the run may have its waits under another name */
};

struct check_input {
	const struct side *run;
	const struct side *baseline;	/* or NULL */

	/*
	 * Looks up a subject that the run lacks in the running kernel, and adds the types of its locks
	 * to @types if they are known. NULL unless the run is live.
	 */
	enum existence (*look_up)(void *kernel, const struct rule *rule, u64 *types);
	void *kernel;
	int (*respell)(void *kernel, const char *typed, struct spelling *spelling, struct error *err);
	bool takes_timed_waits;		/* for all that there are, so that no rule is skipped for the rest */
};

/* The figure of one side. */
struct measured {
	double value;
	u64 count;		/* of the waits, holds, samples or runs behind it */
};

struct rule_result {
	const struct rule *rule;
	enum outcome outcome;
	char *reason;		/* of a skip or an error; if NULL, the members below are valid */
	char *warning;		/* about the name of its lock, or NULL */
	enum per per;		/* unspecified if the figure is not a sum */
	bool in_events;		/* samples count as events instead of CPU time */
	enum metric_kind metric_kind;	/* what the figures are, for a rule on throughput */
	bool excused;		/* it passed only because of the noise */
	struct measured run;
	struct measured baseline;	/* this and the next two are for growth rules */
	double growth;		/* 0.2 is 20%; infinite if the baseline is 0 */
	double noise;		/* in the same unit; negative if it is not known */
};

struct rule_result_list {
	struct rule_result *items;
	size_t count;
};

void rule_evaluate(const struct rule *rule, const struct check_input *input,
		   struct rule_result *result);
void rule_results_deinit(struct rule_result_list *results);

#endif
