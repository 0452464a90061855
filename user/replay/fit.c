// SPDX-License-Identifier: GPL-2.0-only
/* Corrects the two costs that a trace does not show well, so that a replay has the workload's real speed. */
#include <math.h>

#include "replay/internal.h"

/*
 * The hooks usually take about half as long again as calibrated. The real speedup without them can
 * correct that, but is noisy, so it counts half if they take this share of the time, and more above.
 */
#define USUAL_EXTRA_HOOKS	0.5
#define MAX_EXTRA_HOOKS		1.2
#define TELLING_HOOKS_SHARE	0.15

/*
 * A replay is this much faster than the trace through stalls that it leaves out, whatever the contention.
 * Any more is put down to slower handoffs, by at most 1/N of the hold time.
 */
#define USUAL_FIDELITY		1.025
#define EXTRA_HANDOFF_PART	10

static double mean_hold_ns(const struct replay *replay, unsigned int trial)
{
	double held_ns = 0, acquired = 0;

	for (const struct window *window = replay->windows.items; window < list_end(&replay->windows); window++) {
		for (size_t i = 0; i < window->instances.count; i++) {
			const struct instance *instance = &window->instances.items[i];

			if (!belongs_to_trial(instance, trial))
				continue;
			held_ns += (double)instance->held_ns;
			acquired += instance->acquired;
		}
	}
	return ratio(held_ns, acquired);
}

/*
 * A contended lock is free for longer than in the simulation: the real scheduler can leave a CPU idle
 * while a task that would take the lock is queued on another. Nothing is added unless slower handoffs
 * can explain at least half of the replay's error.
 */
void fit_handoffs(const struct replay *replay, struct predict_config *config)
{
	const double most_ns = mean_hold_ns(replay, config->trial) / EXTRA_HANDOFF_PART;
	struct fit *fit = &config->fit;
	double missing, explained, part;

	fit->extra_handoff_ns = 0;
	fit->fidelity = replay_unfixed(replay, config, true).speed;
	fit->traced_speed = fit->fidelity;
	if (fit->fidelity <= USUAL_FIDELITY)
		return;
	fit->extra_handoff_ns = (u64)most_ns;
	missing = 1 / USUAL_FIDELITY - 1 / fit->fidelity;
	explained = ratio(1, replay_unfixed(replay, config, true).speed) - 1 / fit->fidelity;
	part = 2 * explained < missing ? 0 : fmin(missing / explained, 1);
	fit->extra_handoff_ns = (u64)(part * most_ns);
	fit->traced_speed = 1 / (1 / fit->fidelity + part * explained);
}

/* Its speed is relative to a replay with the hooks. */
static struct unfixed_replay without_hooks(const struct replay *replay, struct predict_config config,
					   double extra_hooks)
{
	struct unfixed_replay result;

	config.fit.extra_hooks = extra_hooks;
	result = replay_unfixed(replay, &config, false);
	result.speed = ratio(result.speed, config.fit.traced_speed);
	return result;
}

void fit_hooks(const struct replay *replay, struct predict_config *config, double real_speedup)
{
	struct fit *fit = &config->fit;
	struct unfixed_replay least;
	double most, possible, fitted, weight;

	fit->extra_hooks = USUAL_EXTRA_HOOKS;
	fit->hookless_speed = 0;
	if (real_speedup <= 0)
		return;
	least = without_hooks(replay, *config, 0);
	if (least.speed <= 0)
		return;
	most = least.hooks_share < TELLING_HOOKS_SHARE / 10 ? least.speed :
	       fmax(without_hooks(replay, *config, MAX_EXTRA_HOOKS).speed, least.speed);
	possible = fmin(fmax(real_speedup, least.speed), most);
	fit->hookless_speed = real_speedup / possible;
	if (most == least.speed)
		return;
	fitted = MAX_EXTRA_HOOKS * (1 / least.speed - 1 / possible) / (1 / least.speed - 1 / most);
	weight = 1 / (1 + pow(TELLING_HOOKS_SHARE / least.hooks_share, 2));
	fit->extra_hooks = weight * fitted + (1 - weight) * USUAL_EXTRA_HOOKS;
}
