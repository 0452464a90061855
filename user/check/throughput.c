// SPDX-License-Identifier: GPL-2.0-only
#include "check/throughput.h"
#include "query/throughput.h"

static enum metric_kind kind_of_rule(const struct rule *rule, const struct recording *recording)
{
	if (rule->figure == FIGURE_ELAPSED)
		return METRIC_ELAPSED;
	if (rule->figure == FIGURE_METRIC)
		return recording->origin.config.lower_is_better ? METRIC_LOWER : METRIC_HIGHER;
	return rule->per ? METRIC_PROGRESS : best_metric_kind(recording);
}

static struct measured as_measured(const struct cost *figure)
{
	return (struct measured){ figure->value, figure->runs };
}

static int measure_figure(const struct rule *rule, const struct side *run, struct rule_result *result,
			  struct error *err)
{
	struct cost figure;

	result->metric_kind = kind_of_rule(rule, run->recording);
	if (rule->figure == FIGURE_THROUGHPUT && result->metric_kind == METRIC_LOWER)
		return fail(err, "the metric of %s is not a rate; limit 'all metric' instead", run->name);
	if (rule->figure == FIGURE_THROUGHPUT && result->metric_kind == METRIC_ELAPSED)
		return fail(err, "%s has no rate; give --metric or --progress, or limit 'all elapsed'", run->name);
	if (throughput_figure(run, result->metric_kind, &figure, err))
		return -1;
	result->run = as_measured(&figure);
	return 0;
}

static int measure_growth(const struct rule *rule, const struct check_input *input, struct rule_result *result,
			  struct error *err)
{
	struct throughput throughput;
	double low, high;

	if (rule->figure == FIGURE_THROUGHPUT && !rule->per)
		throughput_compare(&throughput, input->baseline, input->run, false);
	else
		throughput_compare_by(&throughput, input->baseline, input->run, kind_of_rule(rule, input->run->recording));
	if (!throughput.known)
		return fail(err, "%s", throughput.why_unknown.message);
	result->metric_kind = throughput.kind;
	result->baseline = as_measured(&throughput.before);
	result->run = as_measured(&throughput.after);
	result->growth = throughput.change;
	low = throughput.low;
	high = throughput.high;
	/* These rules are on the figure itself, which grows as the throughput falls. */
	if (rule->figure != FIGURE_THROUGHPUT && lower_is_better(throughput.kind)) {
		result->growth = result->run.value / result->baseline.value - 1;
		low = 1 / (1 + throughput.high) - 1;
		high = 1 / (1 + throughput.low) - 1;
	}
	if (throughput_knows_noise(&throughput))
		result->noise = result->growth < rule->limit ? high - result->growth : result->growth - low;
	return 0;
}

int measure_throughput_rule(const struct rule *rule, const struct check_input *input, struct rule_result *result,
			    struct error *err)
{
	return rule->growth ? measure_growth(rule, input, result, err) : measure_figure(rule, input->run, result, err);
}
