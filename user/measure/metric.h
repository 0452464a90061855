/* SPDX-License-Identifier: GPL-2.0-only */
/* --metric: finds the result in a benchmark's output. */
#ifndef MEASURE_METRIC_H
#define MEASURE_METRIC_H

#include <regex.h>

#include "util/error.h"

/* When zeroed, there is no metric. */
struct metric {
	const char *pattern;
	regex_t regex;
	char *match;		/* the last match: its first group, or else all of it */
};

/* @pattern is an extended regular expression, in which \d is a digit. */
int metric_init(struct metric *metric, const char *pattern, struct error *err);
void metric_deinit(struct metric *metric);

void metric_scan(struct metric *metric, const char *line);

/* Consume the last match, which must contain exactly one number above 0. */
int metric_take(struct metric *metric, double *figure, struct error *err);

#endif
