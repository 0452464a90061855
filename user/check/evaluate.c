// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "check/evaluate.h"
#include "check/holds.h"
#include "check/subject.h"
#include "check/throughput.h"
#include "query/typed.h"
#include "recording/vocabulary.h"
#include "util/locktype.h"
#include "util/units.h"

/* If fewer samples than this are expected at the limit, a function can have none by chance. */
#define MIN_SAMPLES_TO_PASS	3
/* With fewer samples than this, a function can be far over any limit by chance. */
#define MIN_SAMPLES_TO_FAIL	10

/* Untimed spinning beyond this share of the timed waits could change any figure of theirs. */
#define MAX_UNTIMED_PERCENT	10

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

static u64 count_of(const struct rule *rule, const struct eval_side *side)
{
	return rule_count(&side->totals.whole, rule);
}

/* Both evaluate to true. Each check below returns true if it has skipped the rule. */
#define skip(evaluation, ...) \
	set_skip_reason(evaluation, OUTCOME_SKIP, xasprintf(__VA_ARGS__))
#define skip_as_error(evaluation, ...) \
	set_skip_reason(evaluation, OUTCOME_ERROR, xasprintf(__VA_ARGS__))

static bool set_skip_reason(struct evaluation *evaluation, enum outcome outcome, char *reason)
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

/* The types of the subject's locks, or 0 if nothing shows them. */
static u64 types_of_subject(const struct evaluation *evaluation)
{
	return evaluation->run.totals.types | evaluation->baseline.totals.types |
	       type_named_by(evaluation->rule);
}

static bool differ_in_hooks(struct evaluation *evaluation)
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

static bool skip_for_sources(struct evaluation *evaluation, const struct side *side, const char *what)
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

static bool were_holds_hidden(struct evaluation *evaluation, const struct eval_side *side)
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

static bool depends_on_lost_data(struct evaluation *evaluation, const struct eval_side *side)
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

static bool has_too_few_samples(struct evaluation *evaluation)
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

static bool cannot_be_measured(struct evaluation *evaluation)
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

/* A command that waits twice as long also runs longer, which a growth per second would hide. */
static enum per choose_per(const struct evaluation *evaluation)
{
	const struct side *run = evaluation->run.source, *baseline = evaluation->baseline.source;

	if (evaluation->rule->per || !rule_is_sum(evaluation->rule))
		return evaluation->rule->per;
	if (!evaluation->rule->growth)
		return PER_RUN;
	if (same_progress_counter(run->recording, baseline->recording))
		return PER_OPERATION;
	return side_ran_to_completion(run) && side_ran_to_completion(baseline) ? PER_RUN : PER_SECOND;
}

static struct measured measure_side(const struct evaluation *evaluation, const struct eval_side *side)
{
	const struct rule_result *result = evaluation->result;
	double figure = rule_value(&side->totals.whole, evaluation->rule, result->in_events);
	double divisor = result->per ? recording_divisor(side->source->recording, result->per) : 1;

	return (struct measured){ figure / divisor, count_of(evaluation->rule, side) };
}

static struct cost cost_by_run(const struct evaluation *evaluation, const struct eval_side *side)
{
	const struct recording *recording = side->source->recording;
	u64 *amounts __autofree = xzalloc(recording->runs.count * sizeof(u64));

	for (size_t i = 0; i < recording->runs.count; i++)
		amounts[i] = (u64)fmin(rule_value(&side->totals.runs[i], evaluation->rule,
						  evaluation->result->in_events), 0x1p63);
	return cost_of(amounts, recording, evaluation->result->per);
}

/* A figure that is not a sum has the value of all runs together, and the error that their spread shows. */
static struct cost figure_by_run(const struct evaluation *evaluation, const struct eval_side *side)
{
	size_t runs = side->source->recording->runs.count, count = 0;
	double *figures __autofree = xzalloc(runs * sizeof(double));
	const struct rule *rule = evaluation->rule;
	struct cost figure = {};

	for (size_t i = 0; i < runs; i++)
		if (rule_count(&side->totals.runs[i], rule))
			figures[count++] = rule_value(&side->totals.runs[i], rule, false);
	if (count)
		figure = mean_cost(figures, count);
	figure.value = measure_side(evaluation, side).value;
	figure.runs = count ?: runs;
	/* An extreme is that of a single run, so more runs do not make it steadier. */
	if (rule_aggregate(rule) != AGGREGATE_NONE || rule->field == &fields[FIELD_WAIT_MIN])
		figure.error *= sqrt((double)count);
	return figure;
}

static double counting_variance(const struct cost *cost, u64 samples)
{
	return samples ? pow(cost->value, 2) / (double)samples : 0;
}

/* The margin of the distance from the limit, whose own error is the baseline's, scaled as it is. */
static double margin_at_limit(const struct evaluation *evaluation)
{
	const struct rule_result *result = evaluation->result;
	const struct rule *rule = evaluation->rule;
	struct cost limit = (result->per ? cost_by_run : figure_by_run)(evaluation, &evaluation->baseline);
	struct cost run = (result->per ? cost_by_run : figure_by_run)(evaluation, &evaluation->run);

	limit.value *= 1 + rule->limit;
	limit.error *= fabs(1 + rule->limit);
	return cost_margin_with_drift(&limit, &run, !rule_is_of_samples(rule) ? 0 :
				      counting_variance(&limit, result->baseline.count) +
				      counting_variance(&run, result->run.count));
}

static void measure_growth(struct evaluation *evaluation)
{
	struct rule_result *result = evaluation->result;
	struct cost before, after;

	result->baseline = measure_side(evaluation, &evaluation->baseline);
	if (evaluation->rule->beyond_noise)
		evaluation->margin = margin_at_limit(evaluation);
	if (!result->baseline.value) {
		result->growth = result->run.value ? INFINITY : 0;
		return;
	}
	result->growth = (result->run.value - result->baseline.value) / result->baseline.value;
	if (evaluation->rule->beyond_noise)
		result->noise = evaluation->margin / result->baseline.value;
	if (evaluation->rule->beyond_noise || !result->per)
		return;
	before = cost_by_run(evaluation, &evaluation->baseline);
	after = cost_by_run(evaluation, &evaluation->run);
	result->noise = cost_margin(&before, &after, 0) / result->baseline.value;
}

/* Whether the rule would pass if the run's figure were @value. */
static bool would_pass(const struct evaluation *evaluation, double value)
{
	double baseline = evaluation->result->baseline.value;
	const struct rule *rule = evaluation->rule;

	if (!rule->growth)
		return rule_holds(rule, value);
	return rule_holds(rule, baseline ? (value - baseline) / baseline : value ? INFINITY : 0) ||
	       (evaluation->margin > 0 && fabs(value - (1 + rule->limit) * baseline) <= evaluation->margin);
}

/* Even a figure within the limit is skipped, because the rule could not have failed. */
static bool lacks_noise(struct evaluation *evaluation, double noise)
{
	return evaluation->rule->beyond_noise && noise < 0 &&
	       skip(evaluation, "one run of each cannot show the noise; give --repeat to the baseline or the run");
}

static bool passes(struct evaluation *evaluation)
{
	const struct rule *rule = evaluation->rule;
	struct rule_result *result = evaluation->result;

	result->in_events = rule_is_of_samples(rule) && rule->growth &&
			    (!evaluation->run.source->recording->profile.sampling.timed ||
			     !evaluation->baseline.source->recording->profile.sampling.timed);
	result->run = measure_side(evaluation, &evaluation->run);
	if (rule->growth)
		measure_growth(evaluation);
	result->excused = rule->growth && !rule_holds(rule, result->growth) && would_pass(evaluation, result->run.value);
	return would_pass(evaluation, result->run.value);
}

/* Lost data could only have raised a sum or a maximum, so it fails an upper limit either way. */
static bool fails_despite_losses(const struct evaluation *evaluation)
{
	const struct rule *rule = evaluation->rule;

	return !evaluation->run.source->recording->doubts && rule_is_upper_limit(rule) &&
	       rule_aggregate(rule) != AGGREGATE_NONE;
}

/* The sampled time that tasks spun for locks of @types outside any timed wait. */
static u64 untimed_spin_ns(const struct recording *recording, u64 types)
{
	u64 ns = 0;

	for (size_t i = 0; i < recording->profile.samples.count; i++) {
		const struct sample *sample = recording->profile.samples.items[i];

		if (sample->key.spinning && types & BIT_ULL(sample->key.spin_type))
			ns += sample->sums.ns;
	}
	return ns;
}

/* Would @ns more break a limit on a sum of times? For any other limit: is it a large share? */
static bool may_break(const struct evaluation *evaluation, u64 ns)
{
	const struct rule_result *result = evaluation->result;
	const struct rule *rule = evaluation->rule;

	if (rule->growth || !rule_is_sum(rule) || rule_dimension(rule) != DIMENSION_TIME)
		return ns > scale_u64(evaluation->run.totals.whole.waits.all.total_ns, MAX_UNTIMED_PERCENT, 100);
	return !rule_holds(rule, result->run.value +
				 (double)ns / recording_divisor(evaluation->run.source->recording, result->per));
}

/* The timed waits keep the limit, but the run has only some of the waits of these locks. */
static bool may_be_broken_unseen(struct evaluation *evaluation)
{
	const struct side *run = evaluation->run.source;
	const struct recording *recording = run->recording;
	const struct rule *rule = evaluation->rule;
	u64 types = sources_incomplete_types(&recording->sources);

	if (evaluation->input->takes_timed_waits || !rule->field || !rule_is_upper_limit(rule) ||
	    rule->field == &fields[FIELD_SLEEP])
		return false;
	if (may_break(evaluation, evaluation->run.totals.loop_ns))
		return skip(evaluation, "the samples of %s show more spinning, on a lockref, bit spinlock or seqcount, which cannot be timed; see 'lockctl contention --spin'",
			    run->name);
	if (rule->kind != SUBJECT_ALL)
		types &= locktype_families(types_of_subject(evaluation));
	/* A hook that was bypassed during the run has left neither waits nor samples. */
	if (types && recording->sources.failure == HOOKS_BUSY)
		return skip_for_sources(evaluation, run, "all such waits");
	if (rule->field == &fields[FIELD_SPIN] && types & BIT_ULL(LOCKCTL_TYPE_WRITE) &&
	    (rule->kind != SUBJECT_ALL || !recording->profile.sampling.spin))
		return skip_for_sources(evaluation, run, "an rwsem's spinning");
	return may_break(evaluation, untimed_spin_ns(recording, types)) &&
	       skip_for_sources(evaluation, run, "all of the spinning that its samples show");
}

/* The subject has holds, but they may not be all of its holds. */
static bool has_only_some_holds(struct evaluation *evaluation)
{
	const struct eval_side *run = &evaluation->run;
	const struct rule *rule = evaluation->rule;
	u64 ns = run->totals.unattributed_ns;
	double most;

	if (were_holds_hidden(evaluation, run) || (rule->growth && were_holds_hidden(evaluation, &evaluation->baseline)))
		return true;
	if (!ns || run->totals.lost)
		return false;
	most = evaluation->result->run.value +
	       (double)ns / recording_divisor(run->source->recording, evaluation->result->per);
	return would_pass(evaluation, most) != (evaluation->result->outcome == OUTCOME_PASS) &&
	       skip_as_error(evaluation, "%s has %s of waiting caused by unknown holders, which may affect this rule",
			     run->source->name, time_in_prose(ns).text);
}

static void evaluate(struct evaluation *evaluation)
{
	bool passed;

	evaluation->result->per = choose_per(evaluation);
	if (cannot_be_measured(evaluation))
		return;
	passed = passes(evaluation);
	evaluation->result->outcome = passed ? OUTCOME_PASS : OUTCOME_FAIL;
	if (lacks_noise(evaluation, evaluation->margin) || (passed && may_be_broken_unseen(evaluation)))
		return;
	if ((!passed && fails_despite_losses(evaluation)) ||
	    !((rule_is_of_holds(evaluation->rule) && has_only_some_holds(evaluation)) ||
	      depends_on_lost_data(evaluation, &evaluation->run)))
		has_too_few_samples(evaluation);
}

/* The command's own metric does not depend on the module's clock. */
static bool has_wrong_clock(struct evaluation *evaluation, const struct side *side)
{
	enum metric_kind kind = evaluation->result->metric_kind;

	return (kind == METRIC_ELAPSED || kind == METRIC_PROGRESS) && side->recording->doubts & LOCKCTL_DOUBT_CLOCK &&
	       skip_as_error(evaluation, WRONG_CLOCK_FORMAT, side->name);
}

static void evaluate_throughput(struct evaluation *evaluation)
{
	const struct check_input *input = evaluation->input;
	struct rule_result *result = evaluation->result;
	const struct rule *rule = evaluation->rule;
	struct error reason;
	bool holds;

	if (measure_throughput_rule(rule, input, result, &reason)) {
		skip(evaluation, "%s", reason.message);
		return;
	}
	if (has_wrong_clock(evaluation, input->run) || lacks_noise(evaluation, result->noise) ||
	    (rule->growth && evaluation->baseline.source &&
	     (has_wrong_clock(evaluation, input->baseline) || differ_in_hooks(evaluation))))
		return;
	holds = rule_holds(rule, rule->growth ? result->growth : result->run.value);
	result->excused = !holds && rule->beyond_noise && result->noise > 0 &&
			  fabs(result->growth - rule->limit) <= result->noise;
	result->outcome = holds || result->excused ? OUTCOME_PASS : OUTCOME_FAIL;
}

static void evaluate_as_spelled(const struct rule *rule, const struct check_input *input,
				struct rule_result *result)
{
	struct evaluation evaluation = { rule, input, result, { input->run }, { input->baseline } };

	if (rule->growth && !input->baseline) {
		skip(&evaluation, "growth needs --baseline");
		return;
	}
	if (rule_is_of_throughput(rule)) {
		evaluate_throughput(&evaluation);
		return;
	}
	subject_totals_init(&evaluation.run.totals, rule, input->run->recording);
	if (input->baseline)
		subject_totals_init(&evaluation.baseline.totals, rule, input->baseline->recording);
	if (input->look_up && !evaluation.run.totals.found)
		evaluation.existence = input->look_up(input->kernel, rule, &evaluation.declared_types);
	evaluate(&evaluation);
	subject_totals_deinit(&evaluation.run.totals);
	subject_totals_deinit(&evaluation.baseline.totals);
}

/* A name that a recording has is kept. The kernel has every other, and so is asked if it can be. */
static int respell(const struct rule *rule, const struct check_input *input, struct spelling *spelling,
		   struct error *err)
{
	const struct recording *run = input->run->recording;
	const struct recording *baseline = input->baseline ? input->baseline->recording : NULL;

	if (rule->kind != SUBJECT_LOCK || has_subject(rule, run) || (baseline && has_subject(rule, baseline)))
		return 0;
	return input->respell ? input->respell(input->kernel, rule->name, spelling, err) :
				respell_in_recordings(run, baseline, rule->name, spelling, err);
}

void rule_evaluate(const struct rule *rule, const struct check_input *input,
		   struct rule_result *result)
{
	struct spelling spelling __cleanup(spelling_deinit) = {};
	struct rule respelled = *rule;
	struct error err;

	*result = (struct rule_result){ rule, .noise = -1 };
	if (respell(rule, input, &spelling, &err)) {
		result->outcome = OUTCOME_ERROR;
		result->reason = xstrdup(err.message);
		return;
	}
	respelled.name = spelling.name ?: rule->name;
	result->warning = spelling.warning ? xstrdup(spelling.warning) : NULL;
	evaluate_as_spelled(&respelled, input, result);
}

void rule_results_deinit(struct rule_result_list *results)
{
	for (size_t i = 0; i < results->count; i++) {
		free(results->items[i].reason);
		free(results->items[i].warning);
	}
	free(results->items);
}
