/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a lock is a bottleneck, and why. It is better to withhold a number than to be wrong. */
#ifndef ESTIMATE_VERDICT_H
#define ESTIMATE_VERDICT_H

#include "estimate/jackknife.h"

/* Fewer give no verdict. */
#define MIN_ROUNDS	3

/* Could no round make a prediction of it? */
bool has_unusable_projection(const struct trial *trial);

/*
 * Sets the verdict, the reason, the advice, @settled and @predicts. @finding has its rank and any
 * levels. @jackknife is NULL if there was no round.
 */
void decide_verdict(struct finding *finding, const struct experiment_data *experiment,
		    const struct jackknife *jackknife);

#endif
