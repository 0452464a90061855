// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>
#include <strings.h>

#include "query/normalize.h"
#include "util/statistics.h"

#define NORMAL_95	1.96

/*
 * The runs of a recording follow each other, so a slow change in the machine's speed affects them
 * all, and more runs do not average it out. Its variance is taken as this share of that of a run.
 */
#define DRIFT_VARIANCE	0.25

const char *const per_names[NR_PERS] = {
	[PER_SECOND] = "second", [PER_OPERATION] = "operation", [PER_RUN] = "run",
};

const char *const per_symbols[NR_PERS] = {
	[PER_SECOND] = "s", [PER_OPERATION] = "op", [PER_RUN] = "run",
};

int per_parse(const char *text, enum per *per, struct error *err)
{
	for (*per = PER_SECOND; *per < NR_PERS; ++*per)
		if (!strcasecmp(text, per_names[*per]) || !strcasecmp(text, per_symbols[*per]))
			return 0;
	return fail_usage(err, "'%s' is not second (s), operation (op) or run", text);
}

double run_divisor(const struct run *run, enum per per)
{
	return per == PER_OPERATION ? run->progress :
	       per == PER_SECOND ? (double)run->elapsed_ns / NSEC_PER_SEC : 1;
}

double recording_divisor(const struct recording *recording, enum per per)
{
	struct run whole = recording_whole(recording);

	return per == PER_RUN ? (double)recording->runs.count : run_divisor(&whole, per);
}

bool same_progress_counter(const struct recording *a, const struct recording *b)
{
	return recording_divisor(a, PER_OPERATION) > 0 && recording_divisor(b, PER_OPERATION) > 0 &&
	       !strcmp(a->progress, b->progress);
}

/*
 * Divides the sums of all runs, so that the result agrees with other output and a short run weighs
 * little.
 */
struct cost cost_of(const u64 *amounts, const struct recording *recording, enum per per)
{
	const struct run_list *runs = &recording->runs;
	double divisor = recording_divisor(recording, per), count = (double)runs->count, squares = 0;
	struct cost cost = { .runs = runs->count };

	for (size_t i = 0; i < runs->count; i++)
		cost.value += (double)amounts[i];
	cost.value /= divisor;
	for (size_t i = 0; i < runs->count; i++)
		squares += pow((double)amounts[i] - cost.value * run_divisor(&runs->items[i], per),
			       2);
	if (runs->count > 1)
		cost.error = sqrt(squares * count / (count - 1)) / divisor;
	return cost;
}

struct cost mean_cost(const double *figures, size_t count)
{
	struct cost mean = { .runs = count };
	double squares = 0;

	for (size_t i = 0; i < count; i++)
		mean.value += figures[i];
	mean.value /= (double)count;
	for (size_t i = 0; i < count; i++)
		squares += pow(figures[i] - mean.value, 2);
	if (count > 1)
		mean.error = sqrt(squares / (double)(count - 1) / (double)count);
	return mean;
}

/* A single run is assumed to vary as much as the runs of the other side. */
static double margin_of_single_run(const struct cost *several, double drift)
{
	return student_t(several->runs - 1) * several->error * sqrt((double)several->runs * (1 + 2 * drift) + 1);
}

static double variance_of(const struct cost *cost, double drift)
{
	return pow(cost->error, 2) * (1 + drift * (double)cost->runs);
}

static double margin_by_welch(const struct cost *a, const struct cost *b, double drift)
{
	double variance = variance_of(a, drift) + variance_of(b, drift), share, freedom;

	if (variance <= 0)
		return 0;
	share = variance_of(a, drift) / variance;
	freedom = 1 / (pow(share, 2) / (double)(a->runs - 1) +
		       pow(1 - share, 2) / (double)(b->runs - 1));
	/* Round down, because the estimate is too high with few runs, but allow for rounding errors. */
	return student_t((size_t)(freedom + 1e-6)) * sqrt(variance);
}

static double margin_of(const struct cost *a, const struct cost *b, double min_variance, double drift)
{
	if (a->runs < 2 && b->runs < 2)
		return -1;
	return fmax(a->runs < 2 ? margin_of_single_run(b, drift) : b->runs < 2 ? margin_of_single_run(a, drift) :
		    margin_by_welch(a, b, drift), NORMAL_95 * sqrt(min_variance));
}

double cost_margin(const struct cost *a, const struct cost *b, double min_variance)
{
	return margin_of(a, b, min_variance, 0);
}

double cost_margin_with_drift(const struct cost *a, const struct cost *b, double min_variance)
{
	return margin_of(a, b, min_variance, DRIFT_VARIANCE);
}
