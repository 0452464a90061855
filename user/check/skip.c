// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "check/holds.h"
#include "check/skip.h"
#include "recording/vocabulary.h"
#include "util/locktype.h"
#include "util/units.h"

/* If fewer samples than this are expected at the limit, a function can have none by chance. */
#define MIN_SAMPLES_TO_PASS	3
/* With fewer samples than this, a function can be far over any limit by chance. */
#define MIN_SAMPLES_TO_FAIL	10

bool set_skip_reason(struct evaluation *evaluation, enum outcome outcome, char *reason)
{
	evaluation->result->outcome = outcome;
	evaluation->result->reason = reason;
	return true;
}

static bool lacks_samples(struct evaluation *evaluation, const struct eval_side *side)
{
	const struct sampling *sampling = &side->source->recording->profile.sampling;

	if (!side->totals.whole.all_samples.count)
		return skip(evaluation, "%s has no samples", side->source->name);
	if (evaluation->rule->figure == FIGURE_CPU_TIME && !sampling->timed)
		return skip(evaluation, "%s has samples of %s, which cannot be converted to CPU time", side->source->name,
			    sampling->event);
	return false;
}

static bool lacks_waits(struct evaluation *evaluation, const struct eval_side *side)
{
	const struct recording *recording = side->source->recording;
	const struct view *view = subject_types[evaluation->rule->kind].view;

	return (!recording->key || evaluation->rule->field->key & ~recording->key ||
		(view && !recording_has_view(recording, view))) &&
	       skip(evaluation, "%s lacks the waits that this rule needs; 'lockctl record' saves them",
		    side->source->name);
}

static bool lacks_holds(struct evaluation *evaluation, const struct eval_side *side)
{
	return !side_has_holds(side->source) &&
	       skip(evaluation, "%s has no holds; 'lockctl record --holds' saves them", side->source->name);
}

static bool lacks_contents(struct evaluation *evaluation, const struct eval_side *side)
{
	enum per per = evaluation->result->per;

	if (rule_is_of_samples(evaluation->rule) ? lacks_samples(evaluation, side) :
	    rule_is_of_holds(evaluation->rule) ? lacks_holds(evaluation, side) : lacks_waits(evaluation, side))
		return true;
	if (per && recording_divisor(side->source->recording, per) <= 0)
		return skip(evaluation, per == PER_OPERATION ? "%s has no count of operations; give --progress" :
							    "%s has an elapsed time of 0",
			    side->source->name);
	return false;
}

/* -L does not change the figures of a lock that it selects. */
static bool differ_in_filters(const struct rule *rule, const struct side *a, const struct side *b)
{
	char *of_a __autofree = side_wait_filters(a);
	char *of_b __autofree = side_wait_filters(b);

	if (rule->kind != SUBJECT_LOCK || rule_dimension(rule) == DIMENSION_SHARE)
		return strcmp(of_a ?: "", of_b ?: "") != 0;
	return side_config(a)->types != side_config(b)->types ||
	       side_config(a)->min_wait_ns != side_config(b)->min_wait_ns;
}

static bool has_unknown_config(struct evaluation *evaluation, const struct side *side)
{
	return !recording_config_is_known(side_config(side)) &&
	       skip(evaluation, "the target and filters of %s are not known", side->name);
}

/* The types that the rule names, also by a type's only lock class, such as sock.sk_lock. */
static u64 type_named_by(const struct rule *rule)
{
	return rule->kind == SUBJECT_LOCK ? locktype_of_class(rule->name) : rule->types;
}

u64 types_of_subject(const struct evaluation *evaluation)
{
	return evaluation->run.totals.types | evaluation->baseline.totals.types |
	       type_named_by(evaluation->rule);
}

bool differ_in_hooks(struct evaluation *evaluation)
{
	const struct side *run = evaluation->run.source, *baseline = evaluation->baseline.source;

	if (side_has_holds(run) != side_has_holds(baseline))
		return skip(evaluation, "only %s was slowed by the hooks for holds; %s",
			    side_has_holds(run) ? run->name : "the baseline",
			    side_has_holds(run) ? "record the baseline with --holds" : "give --holds to the run too");
	return sides_differ_in_hold_hooks(run, baseline) &&
	       skip(evaluation, "the baseline has the holds of other lock types, or differs in -g; record it again");
}

static bool locks_are_incomparable(struct evaluation *evaluation)
{
	const struct side *run = evaluation->run.source, *baseline = evaluation->baseline.source;
	u64 differing = sides_differing_types(run, baseline);
	/* A share is of the waits of all types. */
	u64 types = rule_dimension(evaluation->rule) == DIMENSION_SHARE ? ~0ULL : types_of_subject(evaluation);

	if (differ_in_filters(evaluation->rule, run, baseline))
		return skip(evaluation, "the baseline was made with other filters");
	if (types & differing && rule_needs_waits(evaluation->rule))
		return skip(evaluation, "the baseline has other sources or another kind of spinlock; record it again");
	/* The hooks' own time is left out of holds, but not of waits. */
	return (rule_needs_waits(evaluation->rule) || covers_any_type(evaluation->rule)) &&
	       differ_in_hooks(evaluation);
}

static bool is_incomparable(struct evaluation *evaluation)
{
	const struct recording *run = evaluation->run.source->recording;
	const struct recording *baseline = evaluation->baseline.source->recording;
	const struct sampling *now = &run->profile.sampling, *then = &baseline->profile.sampling;

	if (evaluation->result->per == PER_OPERATION && !same_progress_counter(run, baseline))
		return skip(evaluation, "the baseline counted other operations");
	if (has_unknown_config(evaluation, evaluation->baseline.source) ||
	    has_unknown_config(evaluation, evaluation->run.source))
		return true;
	if (!rule_is_of_samples(evaluation->rule))
		return locks_are_incomparable(evaluation);
	if ((evaluation->run.totals.in_kernel || evaluation->baseline.totals.in_kernel) &&
	    sources_differ_in_variant(&run->sources, &evaluation->baseline.source->recording->sources))
		return skip(evaluation, "the baseline has another kind of spinlock; record it again");
	if ((evaluation->run.totals.in_kernel || evaluation->baseline.totals.in_kernel) &&
	    differ_in_hooks(evaluation))
		return true;
	if (!samples_are_comparable(now, then))
		return skip(evaluation, "the baseline sampled another event");
	return strcmp(now->holding.lock ?: "", then->holding.lock ?: "") != 0 &&
	       skip(evaluation, "the baseline was made with another --holding");
}

/* A lock that was given to -L was found in the kernel, so its name is valid. */
static bool was_asked_for(const struct rule *rule, const struct side *side)
{
	return rule->kind == SUBJECT_LOCK && side &&
	       string_list_has(&side_config(side)->locks, rule->name);
}

static bool was_filtered_out(const struct rule *rule, const struct side *side)
{
	const struct recording_config *config = side_config(side);

	return !recording_config_is_known(config) || config->types ||
	       (config->min_wait_ns && !rule_is_of_holds(rule)) ||
	       (config->locks.count && !was_asked_for(rule, side));
}

static double part_of_all(const struct eval_side *side, u64 count)
{
	return side->totals.all ? (double)count / (double)side->totals.all : 0;
}

/* A stripped program, for example: the unnamed share has grown by about the subject's former share. */
static bool may_have_lost_its_name(const struct rule *rule, const struct eval_side *side,
				   const struct eval_side *other)
{
	return count_of(rule, other) &&
	       part_of_all(side, side->totals.unnamed) - part_of_all(other, other->totals.unnamed) >
	       part_of_all(other, count_of(rule, other)) / 2;
}

static bool may_have_other_name(const struct evaluation *evaluation, const struct eval_side *side,
				const struct eval_side *other)
{
	const struct recording *recording = side->source->recording;
	const struct rule *rule = evaluation->rule;

	if (type_named_by(rule))
		return false;
	if (side->totals.nearly_found)
		return true;
	if (side == &evaluation->run && evaluation->existence != EXISTENCE_UNKNOWN)
		return evaluation->existence == EXISTENCE_ALIASED;
	/*
	 * -L accepts names that a recording spells differently, for example if slab caches are
	 * merged.
	 */
	if (rule->kind == SUBJECT_LOCK && !other->totals.found && strpbrk(rule->name, "&."))
		return has_locks_known_only_by_cache(recording);
	return has_alias(recording, &other->totals) || may_have_lost_its_name(rule, side, other);
}

bool skip_for_sources(struct evaluation *evaluation, const struct side *side, const char *what)
{
	return skip(evaluation, "%s could not see %s, because %s", side->name, what,
		    hook_failure_terms[side->recording->sources.failure].text);
}

static bool was_hidden_by_filter(struct evaluation *evaluation, const struct side *side)
{
	char *filters __autofree = side_wait_filters(side);

	return was_filtered_out(evaluation->rule, side) &&
	       skip(evaluation, "%s has no %s for it, but was made with %s", side->name,
		    rule_event_name(evaluation->rule), filters ?: "unknown options");
}

static bool were_waits_hidden(struct evaluation *evaluation, const struct side *side)
{
	const struct recording *recording = side->recording;
	u64 unseen = sources_unseen_types(&recording->sources, recording->origin.cpus);
	u64 types = types_of_subject(evaluation);

	/* Only a lock with its type's own name is of a type that has no tracepoints. */
	if (!types && evaluation->rule->kind == SUBJECT_ALL)
		types = sources_unseen_types(&recording->sources, 0) & BIT_ULL(LOCKCTL_TYPE_SPIN);
	else if (!types)
		types = BIT_ULL(LOCKCTL_TYPE_SPIN);
	return types & unseen && skip_for_sources(evaluation, side, "such waits");
}

bool were_holds_hidden(struct evaluation *evaluation, const struct eval_side *side)
{
	u64 types = types_of_subject(evaluation) ?: evaluation->declared_types;
	struct error reason;

	return check_holds_visible(evaluation->rule, &side->totals, types, &reason) &&
	       skip(evaluation, "%s %s", side->source->name, reason.message);
}

/* No data can mean that the contention is fixed, but also that the subject was not visible. */
static bool may_be_hidden(struct evaluation *evaluation, const struct eval_side *side,
			  const struct eval_side *other)
{
	const struct rule *rule = evaluation->rule;
	bool of_holds = rule_is_of_holds(rule);

	if (of_holds ? has_hold_data(rule, &side->totals) : count_of(rule, side))
		return false;
	if (!rule_is_of_samples(rule) && (was_hidden_by_filter(evaluation, side->source) ||
					  (!of_holds && were_waits_hidden(evaluation, side->source))))
		return true;
	if (!side->totals.found && may_have_other_name(evaluation, side, other))
		return skip_as_error(evaluation, "%s has no %s by that name, but it may be there unnamed or under another name; see 'lockctl report'",
				     side->source->name, subject_types[rule->kind].name);
	if (!of_holds || were_holds_hidden(evaluation, side))
		return of_holds;
	/* Whoever got a lock after a wait has held it. */
	return side->totals.whole.waits.all.count > side->totals.whole.waits.all.failed &&
	       skip_as_error(evaluation, "%s has waits but no holds for it, so those may be under another name; see 'lockctl hold'",
			     side->source->name);
}

static bool is_known(const struct evaluation *evaluation)
{
	const struct check_input *input = evaluation->input;
	const struct rule *rule = evaluation->rule;

	return evaluation->run.totals.found || evaluation->run.totals.nearly_found ||
	       evaluation->baseline.totals.found || type_named_by(rule) ||
	       was_asked_for(rule, input->run) || was_asked_for(rule, input->baseline) ||
	       evaluation->existence != EXISTENCE_UNKNOWN;
}

static bool is_unknown_subject(struct evaluation *evaluation)
{
	const struct rule *rule = evaluation->rule;
	const struct side *run = evaluation->run.source;
	char *close __autofree = NULL;

	if (is_known(evaluation))
		return false;
	close = suggest_subject(rule, run->recording);
	if (close)
		return skip_as_error(evaluation, "no %s named '%s'; did you mean %s?",
				     subject_types[rule->kind].name,
				     rule->name, close);
	if (evaluation->input->look_up)
		return skip_as_error(evaluation, "no %s named '%s' in the run or the kernel",
				     subject_types[rule->kind].name, rule->name);
	return skip_as_error(evaluation, "no %s named '%s' in %s: it is misspelled, or had no %ss; a live run or a baseline can tell",
			     subject_types[rule->kind].name, rule->name, run->name,
			     rule_event_name(rule));
}

bool depends_on_lost_data(struct evaluation *evaluation, const struct eval_side *side)
{
	const struct recording *recording = side->source->recording;
	bool sampled = rule_is_of_samples(evaluation->rule);
	u64 lost = side->totals.lost ?: side->totals.lost_waits;

	if (lost)
		return skip_as_error(evaluation,
				     "%s could not fully record %llu %s%s, which may affect this rule",
				     side->source->name, lost,
				     side->totals.lost ? rule_event_name(evaluation->rule) : "wait", plural(lost));
	if (sampled && recording->profile.sampling.throttled && rule_is_sum(evaluation->rule))
		return skip_as_error(evaluation, "%s lost samples to the kernel's throttling",
				     side->source->name);
	if (sampled)
		return recording->profile.sampling.failed_cpus &&
		       skip_as_error(evaluation, "%s could not sample every CPU", side->source->name);
	if (recording->doubts & LOCKCTL_DOUBT_CLOCK &&
	    rule_dimension(evaluation->rule) != DIMENSION_COUNT)
		return skip_as_error(evaluation, WRONG_CLOCK_FORMAT, side->source->name);
	return recording->doubts & LOCKCTL_DOUBT_STACKS && evaluation->rule->kind == SUBJECT_CALLER &&
	       skip_as_error(evaluation, "%s may have wrong stacks", side->source->name);
}

/* How many samples the subject would have if it were just at its limit. */
static double samples_at_limit(const struct evaluation *evaluation)
{
	const struct sample_sums *all = &evaluation->run.totals.whole.all_samples;
	const struct rule *rule = evaluation->rule;

	if (rule->figure == FIGURE_SAMPLES)
		return rule->limit * (double)all->count;
	return rule->limit * recording_divisor(evaluation->run.source->recording,
					       evaluation->result->per) *
	       (double)all->count / (double)(all->ns ?: 1);
}

bool has_too_few_samples(struct evaluation *evaluation)
{
	const struct rule_result *result = evaluation->result;
	const struct rule *rule = evaluation->rule;
	u64 most = max_u64(result->run.count, result->baseline.count);
	bool too_few;

	if (!rule_is_of_samples(rule) || (!rule->growth && !rule->limit))
		return false;
	if (rule->growth)
		too_few = most < MIN_SAMPLES_TO_FAIL;
	else if (result->run.value > rule->limit)
		too_few = most < MIN_SAMPLES_TO_FAIL && samples_at_limit(evaluation) < MIN_SAMPLES_TO_PASS;
	else
		too_few = samples_at_limit(evaluation) < MIN_SAMPLES_TO_PASS;
	return too_few && skip(evaluation, "%llu of %llu samples are too few to evaluate the rule; run for longer",
			       result->run.count, evaluation->run.totals.all);
}

bool cannot_be_measured(struct evaluation *evaluation)
{
	struct eval_side *run = &evaluation->run, *baseline = &evaluation->baseline;
	bool growth = evaluation->rule->growth;

	if (lacks_contents(evaluation, run) ||
	    (growth && (lacks_contents(evaluation, baseline) || is_incomparable(evaluation))))
		return true;
	/* The name may be right, and all of its data lost. */
	if (!run->totals.found && depends_on_lost_data(evaluation, run))
		return true;
	return is_unknown_subject(evaluation) || may_be_hidden(evaluation, run, baseline) ||
	       (growth && (may_be_hidden(evaluation, baseline, run) ||
			   depends_on_lost_data(evaluation, baseline)));
}
