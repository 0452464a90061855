/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the subject of a rule in a recording, and sums its waits, holds or samples. */
#ifndef CHECK_SUBJECT_H
#define CHECK_SUBJECT_H

#include "check/rule.h"

/* The totals of one run, or of all runs. */
struct run_totals {
	struct wait_stats waits;
	struct hold_stats holds;		/* only for a rule on holds */
	struct sample_sums samples;
	struct sample_sums all_samples;		/* of any subject */
};

/* Empty when zeroed. */
struct subject_totals {
	const struct recording *recording;
	struct run_totals whole;
	struct run_totals *runs;
	u64 types;			/* of its waits and holds: bit N for type N */
	u64 loop_ns;			/* its sampled spinning of SPIN_LOOP_TYPES */
	u64 unattributed_ns;		/* waiting caused by holders that it may be one of */
	u64 lost_waits;			/* for a rule on the waiting caused */
	u64 lost;			/* this and the next two count what rule_event_name() says */
	u64 unnamed;			/* those whose lock or function has no name */
	u64 all;			/* those of any subject */
	struct string_list aliases;	/* what another kernel may call its locks */
	bool in_kernel;			/* it has samples there */
	bool found;			/* the recording has the name, even if without waits or samples */
	bool nearly_found;		/* it has it only at another offset, or further up a stack */
};

/* A name matches exactly or by its stable name. If nothing matches, case is ignored. */
void subject_totals_init(struct subject_totals *totals, const struct rule *rule,
			 const struct recording *recording);
void subject_totals_deinit(struct subject_totals *totals);

/* Whether subject_totals_init() would find the rule's name. */
bool has_subject(const struct rule *rule, const struct recording *recording);

/* The number of waits, holds or samples behind the rule's figure. */
u64 rule_count(const struct run_totals *part, const struct rule *rule);

/* The rule's figure before it is normalized. Samples count as CPU time unless @in_events. */
double rule_value(const struct run_totals *part, const struct rule *rule, bool in_events);

/* Whether the lock has no name but its slab cache and offset. */
bool is_known_only_by_cache(const struct lock *lock);
bool has_locks_known_only_by_cache(const struct recording *recording);

/* Whether @recording has a lock class that is among the aliases in @totals. */
bool has_alias(const struct recording *recording, const struct subject_totals *totals);

/* Calls closest_names() on the names of this kind of subject in @recording. */
char *suggest_subject(const struct rule *rule, const struct recording *recording);

#endif
