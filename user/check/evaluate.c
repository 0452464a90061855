// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "check/evaluate.h"
#include "check/holds.h"
#include "check/skip.h"
#include "check/throughput.h"
#include "query/typed.h"
#include "recording/vocabulary.h"
#include "util/locktype.h"
#include "util/units.h"

/* Untimed spinning beyond this share of the timed waits could change any figure of theirs. */
#define MAX_UNTIMED_PERCENT	10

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
