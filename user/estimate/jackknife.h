/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The sampling error of any statistic of a trial, by block jackknife: the statistic is recomputed
 * with each block of consecutive rounds left out. Blocks allow for noise that outlasts a round.
 */
#ifndef ESTIMATE_JACKKNIFE_H
#define ESTIMATE_JACKKNIFE_H

#include "estimate/finding.h"
#include "estimate/response.h"

#define MAX_BLOCKS	20

struct jackknife {
	struct evidence whole;
	struct evidence parts[MAX_BLOCKS];
	size_t nr_parts;	/* 0 if there is only one round */
};

/* @trial has a round. The caller frees it. */
struct jackknife *jackknife_new(const struct trial *trial, enum metric_kind metric_kind);

/* With a 95% interval. */
struct estimate jackknife_estimate(const struct jackknife *jackknife, size_t level,
				   double (*figure)(const struct evidence *evidence, size_t level));

#endif
