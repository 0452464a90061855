// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "query/throughput.h"
#include "util/parse.h"
#include "util/units.h"

/* A shorter time on a command line is more likely an interval than a limit. */
#define MIN_LIMIT_NS	(100 * NSEC_PER_MSEC)

/* A metric with more decimals than this is taken to be exact. */
#define MAX_PLACES	6

/* Keeps the interval of a ratio finite, whatever the figures are. */
#define MAX_LOG_MARGIN	20

enum metric_kind best_metric_kind(const struct recording *recording)
{
	if (recording->origin.config.metric)
		return recording->origin.config.lower_is_better ? METRIC_LOWER : METRIC_HIGHER;
	return recording->progress ? METRIC_PROGRESS : METRIC_ELAPSED;
}

static const char *source_of(const struct recording *recording, enum metric_kind kind)
{
	if (kind == METRIC_ELAPSED || kind == METRIC_PROGRESS)
		return kind == METRIC_PROGRESS ? recording->progress : NULL;
	return best_metric_kind(recording) == kind ? recording->origin.config.metric : NULL;
}

/* Returns 0 if the run has no figure. */
static double figure_of_run(const struct recording *recording, size_t index, enum metric_kind kind)
{
	const struct run *run = &recording->runs.items[index];
	bool may_be_unfinished = recording->truncation && index + 1 == recording->runs.count;

	if (run->cut_short)
		return 0;
	if (kind == METRIC_ELAPSED)
		return run->left_running || may_be_unfinished ? 0 : (double)run->elapsed_ns;
	if (kind == METRIC_PROGRESS)
		return run->elapsed_ns ? run->progress / run_divisor(run, PER_SECOND) : 0;
	return run->metric;
}

static int check_has_source(const struct side *side, enum metric_kind kind, struct error *err)
{
	const struct recording_config *config = side_config(side);

	if (kind != METRIC_ELAPSED)
		return source_of(side->recording, kind) ? 0 :
		       fail(err, "%s was recorded without %s", side->name,
			    kind == METRIC_PROGRESS ? "--progress" : "--metric");
	if (config->duration_ns)
		return fail(err, "the elapsed time of %s is its --duration; record with --metric or --progress",
			    side->name);
	if (!config->workload.count || config->target == TARGET_TASKS)
		return fail(err, "%s did not measure a command; record with --progress", side->name);
	return 0;
}

int throughput_figure(const struct side *side, enum metric_kind kind, struct cost *figure, struct error *err)
{
	const struct recording *recording = side->recording;
	double *figures __autofree = xzalloc(recording->runs.count * sizeof(double));
	size_t count = 0;

	if (check_has_source(side, kind, err))
		return -1;
	for (size_t i = 0; i < recording->runs.count; i++) {
		figures[count] = figure_of_run(recording, i, kind);
		count += figures[count] > 0;
	}
	if (!count)
		return fail(err, "%s has no complete run%s", side->name, kind == METRIC_ELAPSED ? "" :
			    kind == METRIC_PROGRESS ? " whose operations were counted" : " in which --metric matched");
	*figure = mean_cost(figures, count);
	return 0;
}

/* A command also takes some time to start and to clean up. */
static bool runs_just_outlast(const struct run_list *runs, double limit_ns)
{
	double most_ns = limit_ns + fmin(limit_ns / 3, NSEC_PER_SEC + limit_ns / 20);

	for (size_t i = 0; i < runs->count; i++)
		if ((double)runs->items[i].elapsed_ns < limit_ns || (double)runs->items[i].elapsed_ns > most_ns)
			return false;
	return runs->count && limit_ns >= MIN_LIMIT_NS && limit_ns < 0x1p63;
}

/* A word may be a whole script, or an option with its value. A bare number is seconds. */
static u64 time_limit_in(const char *word, const struct run_list *runs)
{
	for (word += strcspn(word, DIGITS); *word; word += strcspn(word, DIGITS)) {
		size_t length = strspn(word, DIGITS "."), letters = strspn(word + length, "abcdefghijklmnopqrstuvwxyz");
		char *number __autofree = check_alloc(strndup(word, length));
		char *unit __autofree = check_alloc(strndup(word + length, letters));
		double ns = strtod(number, NULL) * (double)(letters ? time_unit_ns(unit) : NSEC_PER_SEC);

		if (runs_just_outlast(runs, ns))
			return (u64)ns;
		word += length;
	}
	return 0;
}

u64 apparent_time_limit_ns(const struct side *side)
{
	const struct string_list *words = &side_config(side)->workload;
	u64 ns = 0;

	for (size_t i = 1; !ns && i < words->count; i++)
		ns = time_limit_in(words->items[i], &side->recording->runs);
	return ns;
}

static bool seem_time_limited(const struct side *before, const struct side *after)
{
	return apparent_time_limit_ns(before) && apparent_time_limit_ns(after);
}

enum per suitable_per(const struct side *before, const struct side *after)
{
	if (same_progress_counter(before->recording, after->recording))
		return PER_OPERATION;
	return side_ran_to_completion(before) && side_ran_to_completion(after) && !seem_time_limited(before, after) ?
	       PER_RUN : PER_SECOND;
}

/* The last digit that the command printed, as far as the metrics show it; 0 if that is very small. */
static double rounding_step(const struct run_list *runs)
{
	for (int places = 0; places <= MAX_PLACES; places++) {
		double scale = pow(10, places);
		size_t whole = 0;

		for (size_t i = 0; i < runs->count; i++)
			whole += round(runs->items[i].metric * scale) / scale == runs->items[i].metric;
		if (whole == runs->count)
			return 1 / scale;
	}
	return 0;
}

static struct cost in_logarithms(const struct cost *figure)
{
	return (struct cost){ log(figure->value), figure->error / figure->value, figure->runs };
}

/* The interval is that of the ratio's logarithm, so it is the same whichever side comes first. */
static void estimate_change(struct throughput *throughput, double step)
{
	const struct cost before = in_logarithms(&throughput->before), after = in_logarithms(&throughput->after);
	double margin = cost_margin_with_drift(&before, &after, 0);
	double ratio = lower_is_better(throughput->kind) ? throughput->before.value / throughput->after.value :
							   throughput->after.value / throughput->before.value;

	throughput->change = ratio - 1;
	if (margin < 0)
		return;
	/* Runs that all print the same rounded number still vary. */
	margin = fmin(fmax(margin, step / fmin(throughput->before.value, throughput->after.value)), MAX_LOG_MARGIN);
	throughput->low = ratio / exp(margin) - 1;
	throughput->high = ratio * exp(margin) - 1;
	throughput->noise = ratio < 1 ? throughput->high - throughput->change : throughput->change - throughput->low;
}

static bool have_same_source(const struct side *before, const struct side *after, enum metric_kind kind)
{
	const char *of_before = source_of(before->recording, kind), *of_after = source_of(after->recording, kind);

	return of_before && of_after && !strcmp(of_before, of_after);
}

void throughput_compare_by(struct throughput *throughput, const struct side *before, const struct side *after,
			   enum metric_kind kind)
{
	struct error *err = &throughput->why_unknown;
	bool is_printed = kind == METRIC_HIGHER || kind == METRIC_LOWER;

	*throughput = (struct throughput){ .kind = kind, .source = source_of(after->recording, kind), .noise = -1 };
	if (kind != METRIC_ELAPSED && !have_same_source(before, after, kind)) {
		error_set(err, STATUS_FAILED, "%s and %s were not recorded with the same %s", before->name, after->name,
			  is_printed ? "--metric" : "--progress");
		return;
	}
	if (throughput_figure(before, kind, &throughput->before, err) ||
	    throughput_figure(after, kind, &throughput->after, err))
		return;
	throughput->known = true;
	estimate_change(throughput, !is_printed ? 0 : fmin(rounding_step(&before->recording->runs),
							   rounding_step(&after->recording->runs)));
}

/* Whoever gave --metric or --progress, even to one side, may know that the elapsed time says nothing. */
static enum metric_kind choose_kind(const struct side *before, const struct side *after)
{
	enum metric_kind kind = best_metric_kind(after->recording);

	if (have_same_source(before, after, kind))
		return kind;
	if (have_same_source(before, after, METRIC_PROGRESS))
		return METRIC_PROGRESS;
	return kind == METRIC_ELAPSED ? best_metric_kind(before->recording) : kind;
}

void throughput_compare(struct throughput *throughput, const struct side *before, const struct side *after,
			bool fixed_work)
{
	throughput_compare_by(throughput, before, after, choose_kind(before, after));
	if (!throughput->known || throughput->kind != METRIC_ELAPSED || fixed_work || !seem_time_limited(before, after))
		return;
	throughput->known = false;
	error_set(&throughput->why_unknown, STATUS_FAILED,
		  "the command seems to run for %s at any speed; record with --metric or --progress",
		  time_roughly(apparent_time_limit_ns(after)).text);
}
