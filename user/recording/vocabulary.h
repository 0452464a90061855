/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of enum values, for recordings, CSV and JSON, and beside each its text for messages. */
#ifndef RECORDING_VOCABULARY_H
#define RECORDING_VOCABULARY_H

#include "recording/recording.h"

struct term {
	const char *name;	/* users' files and scripts depend on it: never change one */
	const char *text;	/* NULL if no output needs one */
};

/* These two are indexed by the bit numbers of enum lockctl_key and enum lockctl_doubt. */
extern const struct term key_terms[8];
extern const struct term doubt_terms[2];

/* And this by those of a set of hooks. */
extern const struct term hook_terms[__LOCKCTL_HOOK_COUNT];

extern const struct term hook_failure_terms[NR_HOOK_FAILURES];
extern const struct term target_terms[TARGET_TASKS + 1];
extern const struct term context_terms[LOCKCTL_NR_CONTEXTS];
extern const struct term owner_terms[LOCKCTL_NR_OWNERS];
extern const struct term untimed_terms[__LOCKCTL_UNTIMED_COUNT];
extern const struct term hold_loss_terms[__LOCKCTL_HOLD_LOSS_COUNT];
extern const struct term hold_sum_terms[__LOCKCTL_SUM_COUNT];
extern const struct term activity_terms[LOCKCTL_NR_ACTIVITIES];
extern const struct term skip_terms[__LOCKCTL_SKIP_COUNT];
extern const struct term metric_terms[METRIC_PROGRESS + 1];
extern const struct term method_terms[METHOD_RELEASE + 1];
extern const struct term ending_terms[ENDING_FAILURE + 1];

#endif
