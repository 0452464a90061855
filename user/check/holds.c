// SPDX-License-Identifier: GPL-2.0-only
#include "check/holds.h"
#include "recording/vocabulary.h"
#include "util/locktype.h"

bool has_hold_data(const struct rule *rule, const struct subject_totals *totals)
{
	return has_holds(&totals->whole.holds) || rule->hold_field->value(&totals->whole.holds);
}

/* A mutex has a second type for its spinning waiters, but only one for its holds. */
static u64 seen_types(const struct hold_source *source)
{
	return source->types | (source->types & BIT_ULL(LOCKCTL_TYPE_MUTEX) ?
				locktype_all_of_family(LOCKCTL_TYPE_MUTEX) : 0);
}

int check_holds_visible(const struct rule *rule, const struct subject_totals *totals, u64 types,
			struct error *err)
{
	const struct recording *recording = totals->recording;
	const struct hold_source *source = &recording->holds.source;
	bool has_data = rule->kind == SUBJECT_ALL || has_hold_data(rule, totals);
	u64 needed = types;

	/* Such a rule is about the types that some kernel can show, unless the subject has none of them. */
	if (covers_any_type(rule))
		needed = (INLINABLE_TYPES & ~source->needless) | (has_data ? types & seen_types(source) : types);
	if (needed & ~seen_types(source)) {
		explain_unseen_holds(needed & ~seen_types(source), err);
		return fail(err, "could not see %ssuch holds: %s", has_data ? "all " : "", err->message);
	}
	if (!types && !has_data)
		return fail(err, "has no hold for it, and its lock type may be one whose holds cannot be seen; a baseline with its holds can tell");
	if (rule_needs_waits(rule) && locktype_families(needed) & sources_incomplete_types(&recording->sources))
		return fail(err, "could not see all such waits, because %s",
			    hook_failure_terms[recording->sources.failure].text);
	return 0;
}
