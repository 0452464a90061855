/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses the injection method and the delay levels of a trial from its pilot run. */
#ifndef ESTIMATE_LEVELS_H
#define ESTIMATE_LEVELS_H

#include "estimate/usage.h"

/* The user's --method and --delays. When zeroed, neither was given. */
struct level_config {
	enum trial_method method;
	struct u64_list delays;		/* ascending, above 0, and at most MAX_DELAYS */
};

/* Set the method and levels of @trial, which has its types and any hold time. */
void choose_levels(struct trial *trial, const struct usage *pilot, const struct level_config *levels);

/* After the hold time has changed: recompute how much each level's pause adds to a hold. */
void rescale_levels(struct trial *trial);

/* The mean timed wait time, limited to the longest possible delay. */
u64 mean_wait_as_delay(const struct usage *pilot);

#endif
