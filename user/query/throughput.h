/* SPDX-License-Identifier: GPL-2.0-only */
/* How fast a recording's workload ran, and how that changed between two recordings. */
#ifndef QUERY_THROUGHPUT_H
#define QUERY_THROUGHPUT_H

#include "query/compare.h"

/* These are of the figure: nanoseconds per run, the metric, or operations per second. */
static inline bool lower_is_better(enum metric_kind kind)
{
	return kind == METRIC_ELAPSED || kind == METRIC_LOWER;
}

/* What measures the throughput of @recording best: its metric, its progress or its elapsed time. */
enum metric_kind best_metric_kind(const struct recording *recording);

/* The mean figure of the runs that are complete and have one. Fails if there is no such run. */
int throughput_figure(const struct side *side, enum metric_kind kind, struct cost *figure, struct error *err);

/*
 * The time limit that the command seems to have, or 0: a number on its command line that each run
 * just outlasts, as with "stress-ng -t 5".
 */
u64 apparent_time_limit_ns(const struct side *side);

/* Per operation if both counted them, per run if both seem to do a fixed amount of work, or else per second. */
enum per suitable_per(const struct side *before, const struct side *after);

struct throughput {
	bool known;
	struct error why_unknown;	/* a clause that can follow "because"; the rest is then not valid */
	enum metric_kind kind;
	const char *source;		/* the REGEX or counter; NULL for elapsed time */
	struct cost before;		/* the figures */
	struct cost after;
	double change;			/* 0.2 is 20% faster, also if a lower figure is better */
	double low, high;		/* the 95% interval of the change, if the noise is known */
	double noise;			/* from the change to the end that is nearer 0; negative if not known */
};

/* With @fixed_work, the caller knows that the commands have no time limit. */
void throughput_compare(struct throughput *throughput, const struct side *before, const struct side *after,
			bool fixed_work);

/* The same by a figure that the caller has chosen. */
void throughput_compare_by(struct throughput *throughput, const struct side *before, const struct side *after,
			   enum metric_kind kind);

static inline bool throughput_knows_noise(const struct throughput *throughput)
{
	return throughput->noise >= 0;
}

static inline bool throughput_is_noise(const struct throughput *throughput)
{
	return throughput_knows_noise(throughput) && throughput->low <= 0 && throughput->high >= 0;
}

#endif
