// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/levels.h"

/* Prefer contention_end if it reaches this share: it resembles a longer hold more than a timer does. */
#define ENOUGH_REACH		0.25

/* The module needs nearly this long to decide on a delay. */
#define SHORTEST_DELAY_NS	100ULL

bool needs_pilot(const struct trial *trial, const struct level_config *levels)
{
	return !trial->projection.acquired || (levels->method && levels->method != METHOD_RELEASE);
}

static enum trial_method choose_method(const struct trial *trial, const struct usage *pilot,
				       const struct level_config *levels)
{
	double by_timer = usage_reach(pilot, trial, METHOD_TIMER);
	double at_end = usage_reach(pilot, trial, METHOD_END);

	if (!needs_pilot(trial, levels))
		return METHOD_RELEASE;
	/* Without the hold time, a delay cannot be turned into a timer's pause. */
	if (levels->delays.count && !trial->hold_ns)
		return METHOD_END;
	if (levels->method == METHOD_END || (levels->method == METHOD_TIMER && by_timer > 0))
		return levels->method;
	if (pilot->use[LOCKCTL_USE_WAITS] <= 0)
		return by_timer > 0 ? METHOD_TIMER : METHOD_NONE;
	if (at_end < 0)
		return by_timer > 1 - ENOUGH_REACH ? METHOD_TIMER : METHOD_END;
	return at_end >= fmin(by_timer, ENOUGH_REACH) ? METHOD_END : METHOD_TIMER;
}

/* A timer finds an owner once in LOCKCTL_TICK_NS of holding. */
static u64 delay_of(const struct trial *trial, u64 pause_ns)
{
	return trial->method != METHOD_TIMER ? pause_ns : scale_u64(trial->hold_ns, pause_ns, LOCKCTL_TICK_NS);
}

static void add_level(struct trial *trial, u64 pause_ns)
{
	pause_ns = min_u64(pause_ns, LOCKCTL_MAX_DELAY_NS);
	if (pause_ns > trial->levels[trial->nr_levels - 1].pause_ns)
		trial->levels[trial->nr_levels++] = (struct level){ delay_of(trial, pause_ns), pause_ns };
}

static void add_default_levels(struct trial *trial, const struct usage *pilot, u64 longest_ns, bool one_delay)
{
	longest_ns = trial->method == METHOD_TIMER ? LOCKCTL_TICK_NS : longest_ns ?: mean_wait_ns(pilot);
	longest_ns = min_u64(max_u64(longest_ns, SHORT_DELAY_PART * SHORTEST_DELAY_NS), LOCKCTL_MAX_DELAY_NS);
	if (!one_delay)
		add_level(trial, longest_ns / SHORT_DELAY_PART);
	add_level(trial, longest_ns);
}

static void add_given_levels(struct trial *trial, const struct u64_list *delays)
{
	for (size_t i = 0; i < delays->count; i++)
		add_level(trial, trial->method != METHOD_TIMER ? delays->items[i] :
				 scale_u64(delays->items[i], LOCKCTL_TICK_NS, trial->hold_ns) ?: 1);
}

void choose_levels(struct trial *trial, const struct usage *pilot, const struct level_config *levels,
		   u64 longest_ns, bool one_delay)
{
	trial->method = choose_method(trial, pilot, levels);
	if (trial->method == METHOD_NONE)
		return;
	trial->levels[0] = (struct level){};
	trial->nr_levels = 1;
	if (levels->delays.count)
		add_given_levels(trial, &levels->delays);
	else
		add_default_levels(trial, pilot, longest_ns, one_delay);
	trial->levels[trial->nr_levels] = trial->levels[trial->nr_levels - 1];
	trial->levels[trial->nr_levels++].placebo = true;
}
