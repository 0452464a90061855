/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a rule cannot be evaluated against a run. Only evaluate.c includes this. */
#ifndef CHECK_SKIP_H
#define CHECK_SKIP_H

#include "check/evaluate.h"
#include "check/subject.h"

#define WRONG_CLOCK_FORMAT \
	"%s may have wrong times: the kernel marked the TSC unstable, or the system was suspended"

/* The run or the baseline, and its totals for the rule's subject. */
struct eval_side {
	const struct side *source;
	struct subject_totals totals;
};

struct evaluation {
	const struct rule *rule;
	const struct check_input *input;
	struct rule_result *result;
	struct eval_side run;
	struct eval_side baseline;	/* its source is NULL if there is no baseline */
	enum existence existence;	/* if the run lacks the subject */
	u64 declared_types;		/* likewise: what the kernel's types say of its locks */
	double margin;			/* for "beyond noise", in the unit of the figure; negative if not known */
};

static inline u64 count_of(const struct rule *rule, const struct eval_side *side)
{
	return rule_count(&side->totals.whole, rule);
}

/* The types of the subject's locks, or 0 if nothing shows them. */
u64 types_of_subject(const struct evaluation *evaluation);

/* Both evaluate to true. */
#define skip(evaluation, ...) \
	set_skip_reason(evaluation, OUTCOME_SKIP, xasprintf(__VA_ARGS__))
#define skip_as_error(evaluation, ...) \
	set_skip_reason(evaluation, OUTCOME_ERROR, xasprintf(__VA_ARGS__))

bool set_skip_reason(struct evaluation *evaluation, enum outcome outcome, char *reason);

/* Each returns true if it has skipped the rule. */
bool differ_in_hooks(struct evaluation *evaluation);
bool skip_for_sources(struct evaluation *evaluation, const struct side *side, const char *what);
bool were_holds_hidden(struct evaluation *evaluation, const struct eval_side *side);
bool depends_on_lost_data(struct evaluation *evaluation, const struct eval_side *side);
bool has_too_few_samples(struct evaluation *evaluation);
bool cannot_be_measured(struct evaluation *evaluation);

#endif
