/* SPDX-License-Identifier: GPL-2.0-only */
/* Chooses the injection method and the delay levels of a trial. */
#ifndef ESTIMATE_LEVELS_H
#define ESTIMATE_LEVELS_H

#include "estimate/usage.h"

/* The user's --method and --delays. When zeroed, neither was given. */
struct level_config {
	enum trial_method method;
	struct u64_list delays;		/* ascending, above 0, and at most MAX_DELAYS */
};

/* The shorter of the two default delays is this part of the longer. */
#define SHORT_DELAY_PART	4

/* Is a pilot run needed to choose? It is not for a lock whose holds were traced, unless @levels asks. */
bool needs_pilot(const struct trial *trial, const struct level_config *levels);

/*
 * Set the method and levels of @trial, which has its types and any hold time. @longest_ns is the
 * longest default delay, or 0 if only the pilot can tell. With @one_delay there is no shorter one.
 */
void choose_levels(struct trial *trial, const struct usage *pilot, const struct level_config *levels,
		   u64 longest_ns, bool one_delay);

#endif
