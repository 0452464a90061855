// SPDX-License-Identifier: GPL-2.0-only
/* Replays the trace with the fixes for each trial, and decides whether a second trace is needed. */
#include <malloc.h>

#include "estimate/curve.h"
#include "estimate/verdict.h"
#include "experiment/stages.h"
#include "util/clock.h"

/* The longest default delay is the first that slows the lock's users to this speed. */
#define DELAYED_SPEED		0.75
#define FIRST_DELAY_NS		1000
#define DELAY_GROWTH		2

/* A second trace is taken if the hooks that it does without had this share of the users' time. */
#define MIN_SPINLOCK_HOOKS	0.04

/* Its users take the lock at least this share as often as in the first, unless the load has changed. */
#define MIN_SECOND_RATE		0.5

#define REUSED_BYTES		(32 << 20)

/* Others are interpolated when a saved experiment is asked for them. */
static const double saved_cuts[] = { 0.1, 0.25, 0.5, 0.75, 1 };

static void add_cut(struct predictor *predictor, double cut)
{
	if (cut <= 0 || cut > 1)
		return;
	predictor_add(predictor, &(struct fix){ FIX_SHORTER, cut });
	predictor_add(predictor, &(struct fix){ FIX_MOVED, cut });
}

static void add_fixes(struct predictor *predictor, const struct experiment_config *config,
		      const struct projection *projection)
{
	for (size_t i = 0; i < ARRAY_SIZE(saved_cuts); i++)
		add_cut(predictor, saved_cuts[i]);
	for (size_t i = 0; i < config->cuts.count; i++)
		add_cut(predictor, cut_as_share(&config->cuts.items[i], projection));
	predictor_add(predictor, &(struct fix){ FIX_UNCONTENDED });
}

static double speed_with_delay(struct predictor *predictor, const struct projection *projection, u64 ns)
{
	const struct fix delay = { FIX_LONGER, .delay_ns = ns };

	predictor_add(predictor, &delay);
	return projection_find(projection, &delay)->users;
}

/* Returns the longest delay that the rounds should have by default. */
static u64 add_delays(struct predictor *predictor, const struct level_config *levels,
		      const struct projection *projection)
{
	u64 ns = min_u64(max_u64(projection->hold_ns / 2, FIRST_DELAY_NS), LOCKCTL_MAX_DELAY_NS);

	if (levels->delays.count) {
		speed_with_delay(predictor, projection, levels->delays.items[0]);
		speed_with_delay(predictor, projection, levels->delays.items[levels->delays.count - 1]);
		return 0;
	}
	while (speed_with_delay(predictor, projection, ns) > DELAYED_SPEED && ns < projection->cycle_ns &&
	       ns * DELAY_GROWTH <= LOCKCTL_MAX_DELAY_NS)
		ns *= DELAY_GROWTH;
	speed_with_delay(predictor, projection, ns / SHORT_DELAY_PART);
	return ns;
}

static struct predict_config config_of(const struct experiment *experiment, const struct trace *trace,
				       unsigned int index)
{
	const struct experiment_config *config = experiment->config;
	struct predict_config what = {
		.trial = index,
		.fixed_work = config->metric_kind == METRIC_ELAPSED || config->metric_kind == METRIC_LOWER,
		.sites = experiment->tracing.sites.items,
		.nr_sites = experiment->tracing.sites.count,
		.only_callee = config->move,
	};

	fit_handoffs(&trace->replay, &what);
	fit_hooks(&trace->replay, &what, trace->hookless_speedup);
	return what;
}

/* Fills the zeroed @projection. */
static struct predictor *project(const struct experiment *experiment, const struct trace *trace,
				 const struct predict_config *what, struct projection *projection)
{
	struct predictor *predictor = predictor_new(&trace->replay, what, projection);

	projection->missed_calls = trace->info.missed_calls;
	add_fixes(predictor, experiment->config, projection);
	return predictor;
}

static void take_hold_time(struct trial *trial)
{
	trial->holds = trial->projection.acquired;
	trial->hold_ns = trial->projection.hold_ns;
}

static void project_trial(struct experiment *experiment, const struct predict_config *what)
{
	const struct level_config *levels = &experiment->config->levels;
	struct trial_capture *capture = &experiment->captures[what->trial];
	struct projection *projection = &capture->trial.projection;
	struct predictor *predictor = project(experiment, &experiment->tracing.all, what, projection);

	if (projection->acquired) {
		capture->done = !levels->delays.count && !levels->method && !needs_rounds(&capture->trial);
		if (!capture->done)
			capture->longest_delay_ns = add_delays(predictor, levels, projection);
	}
	predictor_free(predictor);
	take_hold_time(&capture->trial);
}

static bool needs_second_trace(const struct experiment *experiment, unsigned int index)
{
	const struct trial *trial = &experiment->captures[index].trial;

	return needs_rounds(trial) && trial->projection.hooks_share *
	       replay_other_spinlocks_share(&experiment->tracing.all.replay, index) >= MIN_SPINLOCK_HOOKS;
}

/* The rounds have hooks on all locks, so the replays of their delays stay those of the first trace. */
static void take_delays(struct projection *to, struct projection *from)
{
	for (size_t i = 0; i < from->points.count; i++) {
		if (from->points.items[i].fix.kind != FIX_LONGER)
			continue;
		*append(&to->points) = from->points.items[i];
		from->points.items[i].next = NULL;
	}
}

/* @first is what the trial's projection was made with. */
static void project_again(struct experiment *experiment, struct predict_config first)
{
	const struct tracing *tracing = &experiment->tracing;
	const struct predict_config what = config_of(experiment, &tracing->sleeping, first.trial);
	struct projection *with = &experiment->captures[first.trial].trial.projection;
	struct projection without __cleanup(projection_deinit) = {};
	struct trial second __cleanup(trial_deinit) = {};
	struct projection replaced;

	predictor_free(project(experiment, &tracing->sleeping, &what, &second.projection));
	first.no_spinlocks = true;
	predictor_free(project(experiment, &tracing->all, &first, &without));
	limit_by_spinlocks(&second.projection, with, &without);
	if (has_unusable_projection(&second) ||
	    projection_rate(&second.projection) < MIN_SECOND_RATE * projection_rate(with))
		return;
	take_delays(&second.projection, with);
	second.projection.second_trace = true;
	replaced = *with;
	*with = second.projection;
	second.projection = replaced;
	take_hold_time(&experiment->captures[first.trial].trial);
}

/* For the replays, and for a repeated command to finish its last run, which the hooks slow down. */
static u64 time_after_second_trace(const struct experiment *experiment)
{
	return experiment->tracing.replaying_ns + 2 * experiment->cycle_ns;
}

u64 time_for_second_trace(const struct experiment *experiment)
{
	const struct tracing *tracing = &experiment->tracing;

	return tracing->distorted ? MAX_UNHOOKING_NS + tracing->tracing_ns + time_after_second_trace(experiment) : 0;
}

void project_from_second_trace(struct experiment *experiment)
{
	struct tracing *tracing = &experiment->tracing;
	struct trace *trace = &tracing->sleeping;

	if (experiment->over || !tracing->distorted)
		return;
	trace_sleeping_locks(experiment, time_after_second_trace(experiment));
	if (!trace->replay.windows.count)
		return;
	experiment_set_status(experiment, "replaying the trace");
	scheduling_compute(&experiment->scheduling, true);
	name_instances(experiment, trace);
	/* Another capture may have hooked the spinlocks meanwhile. */
	for (size_t i = 0; i < experiment->nr_captures; i++)
		if (tracing->distorted >> i & 1 && replay_other_spinlocks_share(&trace->replay, i) <= 0)
			project_again(experiment, tracing->configs[i]);
	scheduling_compute(&experiment->scheduling, false);
}

void project_fixes(struct experiment *experiment)
{
	struct tracing *tracing = &experiment->tracing;
	u64 began_ns = monotonic_ns();

	for (size_t i = 0; tracing->obstacle && i < experiment->nr_captures; i++)
		experiment->captures[i].trial.obstacle = xstrdup(tracing->obstacle);
	if (!tracing->all.replay.windows.count || experiment->status)
		return;
	experiment_set_status(experiment, "replaying the trace");
	scheduling_compute(&experiment->scheduling, true);
	/* Each replay allocates what the one before has freed, and would fault all of it in again. */
	mallopt(M_MMAP_THRESHOLD, REUSED_BYTES);
	mallopt(M_TRIM_THRESHOLD, 2 * REUSED_BYTES);
	name_instances(experiment, &tracing->all);
	for (size_t i = 0; i < experiment->nr_captures; i++) {
		tracing->configs[i] = config_of(experiment, &tracing->all, i);
		project_trial(experiment, &tracing->configs[i]);
		tracing->distorted |= (u32)needs_second_trace(experiment, i) << i;
	}
	tracing->replaying_ns = monotonic_ns() - began_ns;
	/* A second trace is of use with half as many windows, after its hooks have been changed. */
	if (time_beyond(experiment, time_for_rounds(experiment) + time_after_second_trace(experiment)) <
	    tracing->tracing_ns * 2 / 3)
		tracing->distorted = 0;
	if (!tracing->distorted)
		replay_deinit(&tracing->all.replay);
	scheduling_compute(&experiment->scheduling, false);
}
