// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "check/generate.h"
#include "check/subject.h"
#include "query/compare.h"
#include "query/query.h"
#include "query/throughput.h"
#include "util/escape.h"
#include "util/statistics.h"

/* Anything smaller is mostly noise, and may be missing from the next run. */
#define MIN_SHARE_ONE_IN	20
#define MIN_WAITS		10
#define MIN_WAITS_FOR_P99	200
#define MIN_HOLDS		10
#define MIN_SAMPLES		50
#define MIN_ELAPSED_NS		(100 * NSEC_PER_MSEC)

/*
 * Well below 2, so that a doubled hold time fails. Tail latencies and the total of all locks vary
 * far more.
 */
#define HEADROOM		1.5
#define WIDE_HEADROOM		3
#define STANDARD_ERRORS		4
#define INTERVALS		1.5

/* The hooks for holds get many samples, which say nothing about the code under test. */
#define OWN_DSO			"[lockctl]"

struct generator {
	struct budget *budget;
	const struct side *side;
	enum per per;
	struct string_list taken;	/* names */
	char *loss;			/* set if a rule depends on lost data */
};

static double figure_in(const struct run_totals *part, const struct run *run, const struct rule *rule)
{
	double divisor = rule->per ? run_divisor(run, rule->per) : 1;

	return divisor > 0 ? rule_value(part, rule, false) / divisor : 0;
}

static double mean_of_runs(const struct subject_totals *totals, const struct rule *rule)
{
	const struct run_list *runs = &totals->recording->runs;
	double sum = 0;

	for (size_t i = 0; i < runs->count; i++)
		sum += figure_in(&totals->runs[i], &runs->items[i], rule);
	return sum / (double)runs->count;
}

static double noise_between_runs(const struct subject_totals *totals, const struct rule *rule)
{
	const struct run_list *runs = &totals->recording->runs;
	double mean = mean_of_runs(totals, rule), squares = 0;

	if (runs->count < 2)
		return 0;
	for (size_t i = 0; i < runs->count; i++)
		squares += pow(figure_in(&totals->runs[i], &runs->items[i], rule) - mean, 2);
	return INTERVALS * student_t(runs->count - 1) * sqrt(squares / (double)(runs->count - 1));
}

/* The relative error of one run's mean length. It is large if a few long waits or holds dominate. */
static double error_of_mean(const struct histogram *lengths, double count, u64 total_ns, size_t runs)
{
	double mean = (double)total_ns / count, squares = 0;

	for (size_t i = 0; i < lengths->count; i++) {
		const struct bucket *bucket = &lengths->items[i];
		double length = ((double)bucket->min_ns + (double)bucket->max_ns) / 2;

		squares += (double)bucket->count * pow(length - mean, 2);
	}
	return mean > 0 ? sqrt(squares * (double)runs) / count / mean : 0;
}

static double error_of_mean_hold(const struct hold_stats *holds, size_t runs)
{
	struct histogram lengths = {};
	double error;

	for (size_t bits = 1; bits < holds->lengths.count; bits++)
		*append(&lengths) = (struct bucket){
			.count = holds->lengths.items[bits], .min_ns = BIT_ULL(bits - 1),
			.max_ns = 2 * BIT_ULL(bits - 1) - 1,
		};
	error = error_of_mean(&lengths, (double)hold_value(HOLD_ACQUIRED, holds), hold_value(HOLD_TOTAL, holds), runs);
	free(lengths.items);
	return error;
}

/* The only estimate of noise that a single run allows. */
static double relative_error_within_run(const struct subject_totals *totals, const struct rule *rule)
{
	const struct wait_stats *waits = &totals->whole.waits;
	size_t runs = totals->recording->runs.count;

	if (rule_is_of_holds(rule) && rule_dimension(rule) == DIMENSION_TIME)
		return error_of_mean_hold(&totals->whole.holds, runs);
	if (!rule->field)
		return sqrt((double)runs / (double)rule_count(&totals->whole, rule));
	return rule->field->key & LOCKCTL_KEY_LENGTH ? 0 :
	       error_of_mean(&waits->lengths, (double)waits->all.count, waits->all.total_ns, runs);
}

static double round_to_two_digits(double number, double (*direction)(double))
{
	double step = number > 0 ? pow(10, floor(log10(number)) - 1) : 1;

	return direction(number / step) * step;
}

static void add_if_passes(struct generator *generator, struct rule rule)
{
	const struct check_input input = { generator->side, .takes_timed_waits = true };
	struct rule_result result;

	rule_evaluate(&rule, &input, &result);
	if (result.outcome == OUTCOME_ERROR && !generator->loss)
		generator->loss = xstrdup(result.reason);
	free(result.reason);
	if (result.outcome != OUTCOME_PASS)
		return;
	rule.name = rule.name ? xstrdup(rule.name) : NULL;
	*append(generator->budget) = rule;
}

static void add_rule(struct generator *generator, const struct subject_totals *totals, struct rule rule,
		     double headroom)
{
	double mean, noise;

	rule.per = rule_is_sum(&rule) ? generator->per : PER_UNSPECIFIED;
	rule.relation = AT_MOST;
	mean = mean_of_runs(totals, &rule);
	noise = fmax(noise_between_runs(totals, &rule), STANDARD_ERRORS * mean * relative_error_within_run(totals, &rule));
	rule.limit = round_to_two_digits(headroom * mean + noise, ceil);
	/* A limit of 100% could not fail. */
	if (rule_dimension(&rule) != DIMENSION_SHARE || rule.limit < 1)
		add_if_passes(generator, rule);
}

/* A rate may fall by the factor by which a time may grow. */
static void generate_throughput(struct generator *generator)
{
	enum metric_kind kind = best_metric_kind(generator->side->recording);
	struct rule rule = {
		.kind = SUBJECT_ALL, .relation = lower_is_better(kind) ? AT_MOST : AT_LEAST,
		.figure = kind == METRIC_ELAPSED ? FIGURE_ELAPSED : kind == METRIC_LOWER ? FIGURE_METRIC : FIGURE_THROUGHPUT,
		.per = kind == METRIC_PROGRESS ? PER_SECOND : PER_UNSPECIFIED,
	};
	struct error ignored;
	struct cost figure;
	double factor;

	if (throughput_figure(generator->side, kind, &figure, &ignored) ||
	    (kind == METRIC_ELAPSED && (figure.value < MIN_ELAPSED_NS || apparent_time_limit_ns(generator->side))))
		return;
	factor = HEADROOM + INTERVALS * student_t(figure.runs - 1) * figure.error * sqrt((double)figure.runs) / figure.value;
	rule.limit = lower_is_better(kind) ? round_to_two_digits(figure.value * factor, ceil) :
					     round_to_two_digits(figure.value / factor, floor);
	add_if_passes(generator, rule);
}

static u64 fewest_in_a_run(const struct subject_totals *totals, const struct rule *rule)
{
	u64 fewest = ~0ULL;

	for (size_t i = 0; i < totals->recording->runs.count; i++)
		fewest = min_u64(fewest, rule_count(&totals->runs[i], rule));
	return fewest;
}

/* Whether @name has no rules yet, and would be read back from a file as it was written. */
static bool claim_name(struct generator *generator, const char *name)
{
	char *printable __autofree = escape_for_terminal(name);

	if (!*name || strcmp(name, printable) != 0 || strpbrk(name, "\"'") ||
	    string_list_has(&generator->taken, name))
		return false;
	*append(&generator->taken) = xstrdup(name);
	return true;
}

static struct rule with_field(struct rule rule, enum field_id field)
{
	rule.field = &fields[field];
	return rule;
}

/* If short spins mix with long sleeps, the median jumps between the two. */
static bool has_stable_median(const struct histogram *lengths)
{
	return (double)histogram_percentile(lengths, 80) <=
	       HEADROOM * (double)histogram_percentile(lengths, 50);
}

static void generate_lock(struct generator *generator, const char *class)
{
	struct subject_totals totals __cleanup(subject_totals_deinit) = {};
	char *name __autofree = stable_class(class);
	const struct rule rule = { .kind = SUBJECT_LOCK, .name = name };

	if (!claim_name(generator, name))
		return;
	subject_totals_init(&totals, &rule, generator->side->recording);
	if (fewest_in_a_run(&totals, &rule) < MIN_WAITS)
		return;
	add_rule(generator, &totals, with_field(rule, FIELD_WAIT_TOTAL), HEADROOM);
	add_rule(generator, &totals, with_field(rule, FIELD_AVG_WAIT), HEADROOM);
	if (has_stable_median(&totals.whole.waits.lengths))
		add_rule(generator, &totals, with_field(rule, FIELD_P50), HEADROOM);
	if (fewest_in_a_run(&totals, &rule) >= MIN_WAITS_FOR_P99)
		add_rule(generator, &totals, with_field(rule, FIELD_P99), WIDE_HEADROOM);
}

/* This rule catches locks that matter little so far. */
static void generate_total(struct generator *generator, struct rule rule)
{
	struct subject_totals totals __cleanup(subject_totals_deinit) = {};

	subject_totals_init(&totals, &rule, generator->side->recording);
	add_rule(generator, &totals, rule, WIDE_HEADROOM);
}

static void generate_locks(struct generator *generator)
{
	const struct query query = { .view = &views[VIEW_CLASS], .sort = &fields[FIELD_WAIT_TOTAL] };
	struct wait_report report __cleanup(wait_report_deinit) = {};
	size_t before = generator->budget->count;

	query_run(&query, generator->side->recording, NULL, &report);
	for (size_t i = 0; i < report.lines.count; i++) {
		const struct line *line = &report.lines.items[i];
		const struct lock *lock = line->example->key.lock;

		if (lock && lock->names.class &&
		    line->stats.all.total_ns >= report.total.all.total_ns / MIN_SHARE_ONE_IN)
			generate_lock(generator, lock->names.class);
	}
	if (generator->budget->count > before)
		generate_total(generator, with_field((struct rule){ .kind = SUBJECT_ALL }, FIELD_WAIT_TOTAL));
}

static struct rule with_hold_field(struct rule rule, enum hold_field_id field)
{
	rule.figure = FIGURE_OF_HOLDS;
	rule.hold_field = &hold_fields[field];
	return rule;
}

/* One interrupt can set hold_max, and a class's wait_caused is its wait_total, so neither gets a rule. */
static void generate_held_lock(struct generator *generator, const char *class)
{
	struct subject_totals totals __cleanup(subject_totals_deinit) = {};
	char *name __autofree = stable_class(class);
	const struct rule rule = with_hold_field((struct rule){ .kind = SUBJECT_LOCK, .name = name }, HOLD_ACQUIRED);

	if (!claim_name(generator, name))
		return;
	subject_totals_init(&totals, &rule, generator->side->recording);
	if (fewest_in_a_run(&totals, &rule) < MIN_HOLDS)
		return;
	add_rule(generator, &totals, rule, HEADROOM);
	add_rule(generator, &totals, with_hold_field(rule, HOLD_TOTAL), HEADROOM);
	add_rule(generator, &totals, with_hold_field(rule, HOLD_AVG), HEADROOM);
}

static bool has_large_share(const struct hold_line *line, const struct hold_line *total, enum hold_field_id field)
{
	return hold_value(field, &line->stats) > hold_value(field, &total->stats) / MIN_SHARE_ONE_IN;
}

static void generate_holds(struct generator *generator)
{
	struct hold_report report __cleanup(hold_report_deinit) = {};
	size_t before = generator->budget->count;

	/* A lock with rules on its waits gets these too. */
	string_list_deinit(&generator->taken);
	generator->taken = (struct string_list){};
	hold_query_run(&(struct hold_query){ VIEW_CLASS }, generator->side->recording, NULL, &report);
	for (size_t i = 0; i < report.lines.count; i++) {
		const struct hold_line *line = &report.lines.items[i];
		const struct lock *lock = line->example->key.lock;

		if (lock && lock->names.class && (has_large_share(line, &report.total, HOLD_TOTAL) ||
						  has_large_share(line, &report.total, HOLD_WAIT_CAUSED)))
			generate_held_lock(generator, lock->names.class);
	}
	if (generator->budget->count > before)
		generate_total(generator, with_hold_field((struct rule){ .kind = SUBJECT_ALL }, HOLD_TOTAL));
}

/* What has nearly all samples cannot get a larger share, so its CPU time is limited instead. */
static void generate_sampled(struct generator *generator, enum subject_kind kind, const char *whole_name)
{
	struct subject_totals totals __cleanup(subject_totals_deinit) = {};
	char *name __autofree = subject_types[kind].stable_name(whole_name);
	struct rule rule = { .kind = kind, .name = name, .figure = FIGURE_SAMPLES };
	size_t before = generator->budget->count;

	if (!claim_name(generator, name))
		return;
	subject_totals_init(&totals, &rule, generator->side->recording);
	if (fewest_in_a_run(&totals, &rule) < MIN_SAMPLES)
		return;
	add_rule(generator, &totals, rule, HEADROOM);
	rule.figure = FIGURE_CPU_TIME;
	if (generator->budget->count == before && !totals.recording->profile.sampling.throttled)
		add_rule(generator, &totals, rule, HEADROOM);
}

static void generate_samples(struct generator *generator, enum subject_kind kind)
{
	const struct sample_query query = { .sort_keys = { { SORT_KEY_DSO, SORT_KEY_SYMBOL }, kind == SUBJECT_DSO ? 1 : 2 } };
	struct sample_report report __cleanup(sample_report_deinit) = {};

	sample_report_of_profile(&query, &(struct filter){}, 0, generator->side->recording, &report);
	for (size_t i = 0; i < report.lines.count; i++) {
		const struct sample_line *line = &report.lines.items[i];
		const struct site *site = line->example->site;

		if (!site || site->dso->kind == DSO_UNKNOWN || !strcmp(site->dso->name, OWN_DSO) ||
		    line->sums.events < report.total.events / MIN_SHARE_ONE_IN)
			continue;
		if (kind == SUBJECT_DSO)
			generate_sampled(generator, kind, site->dso->name);
		else if (site->function)
			generate_sampled(generator, kind, site->function->name);
	}
}

int budget_generate(struct budget *budget, const struct side *side, struct error *err)
{
	struct generator generator = { budget, side };
	char *loss __autofree = NULL;
	size_t before;

	generator.per = recording_divisor(side->recording, PER_OPERATION) > 0 ? PER_OPERATION :
		      side_ran_to_completion(side) ? PER_RUN : PER_SECOND;
	generate_throughput(&generator);
	if (side->recording->key & LOCKCTL_KEY_LOCK)
		generate_locks(&generator);
	if (side_has_holds(side))
		generate_holds(&generator);
	before = budget->count;
	generate_samples(&generator, SUBJECT_FUNCTION);
	/* A stripped program, or a flat profile. */
	if (budget->count == before)
		generate_samples(&generator, SUBJECT_DSO);
	string_list_deinit(&generator.taken);
	loss = generator.loss;
	if (loss)
		return fail(err, "cannot generate a budget: %s", loss);
	if (!budget->count)
		return fail(err, "%s has nothing for a budget to limit: that takes --metric, --progress, a command that does a fixed amount of work for 100 ms, or in each run a named lock with %d waits or a DSO with %d samples of CPU time",
			    side->name, MIN_WAITS, MIN_SAMPLES);
	return 0;
}
