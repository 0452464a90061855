/* SPDX-License-Identifier: GPL-2.0-only */
/* A total normalized to a cost per second, operation or run, with its standard error. */
#ifndef QUERY_NORMALIZE_H
#define QUERY_NORMALIZE_H

#include "recording/recording.h"
#include "util/error.h"

enum per {
	PER_UNSPECIFIED,
	PER_SECOND,
	PER_OPERATION,
	PER_RUN,
	NR_PERS,
};

/* "second" and "s". */
extern const char *const per_names[NR_PERS];
extern const char *const per_symbols[NR_PERS];

/* Accepts a name or a symbol, ignoring case. */
int per_parse(const char *text, enum per *per, struct error *err);

/* What a run's total is divided by; 0 if that is not known. */
double run_divisor(const struct run *run, enum per per);

/* The same for all runs together. */
double recording_divisor(const struct recording *recording, enum per per);

/* Whether both counted operations, and with the same --progress counter. */
bool same_progress_counter(const struct recording *a, const struct recording *b);

struct cost {
	double value;
	double error;		/* the standard error, from the spread of the runs; 0 with one run */
	size_t runs;
};

/* @amounts has one total for each run. The recording's divisor must be above 0. */
struct cost cost_of(const u64 *amounts, const struct recording *recording, enum per per);

/* The same for a figure that is not a sum. @count is at least 1. */
struct cost mean_cost(const double *figures, size_t count);

/*
 * The 95% margin of the difference between two costs; negative if neither side has two runs.
 * @min_variance is a lower bound for the variance of that difference.
 */
double cost_margin(const struct cost *a, const struct cost *b, double min_variance);

/* A wider margin, for a verdict: it also allows for the machine's drift between the recordings. */
double cost_margin_with_drift(const struct cost *a, const struct cost *b, double min_variance);

#endif
