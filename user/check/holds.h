/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a recording could see the holds that a rule is about. */
#ifndef CHECK_HOLDS_H
#define CHECK_HOLDS_H

#include "check/subject.h"

/* A function may take locks of several types, of which a recording shows only some. */
static inline bool covers_any_type(const struct rule *rule)
{
	return rule->kind == SUBJECT_ALL || rule->kind == SUBJECT_CALLER;
}

/* Whether the recording has anything from which to compute the figure of @rule. */
bool has_hold_data(const struct rule *rule, const struct subject_totals *totals);

/*
 * @types are those of the subject's locks, or 0 if nothing shows them. The message of a failure
 * follows the name of the recording.
 */
int check_holds_visible(const struct rule *rule, const struct subject_totals *totals, u64 types,
			struct error *err);

#endif
