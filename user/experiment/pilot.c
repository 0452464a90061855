// SPDX-License-Identifier: GPL-2.0-only
/*
 * The stages before the rounds. The warm-up fits the epoch length to the progress counter. The
 * pilot run measures a lock's use without delays, if the trace cannot choose its levels.
 */
#include "experiment/stages.h"
#include "util/clock.h"
#include "util/statistics.h"
#include "util/units.h"

#define STEP_NS			(30 * NSEC_PER_MSEC)
#define MIN_DURATION_NS		(250 * NSEC_PER_MSEC)
#define MAX_DURATION_NS		NSEC_PER_SEC

/* An epoch lasts for at least this many hold times. */
#define HOLDS_PER_EPOCH		50

#define POLL_NS			(5 * NSEC_PER_MSEC)
#define WARM_UP_NS		(300 * NSEC_PER_MSEC)

/* The counter must move within a sixth of the budget, or a smaller part of a long budget. */
#define WARM_UP_TIMEOUT_NS(budget_ns)	min_u64((budget_ns) / 6, 9 * NSEC_PER_SEC + (budget_ns) / 60)

/* An epoch spans this many updates of the counter, or polls if it updates faster. */
#define STEPS_PER_EPOCH		10
#define STEPS_TO_SEE		3

static void fail_no_progress(struct experiment *experiment, u64 waited_ns)
{
	bool exited = experiment->over;

	if (experiment->status || (exited && experiment->ending == ENDING_INTERRUPTED))
		return;
	error_set(&experiment->error, STATUS_FAILED, "the counter %s did not move in %s%s",
		  experiment->config->progress, time_roughly(waited_ns).text,
		  exited && experiment->ending == ENDING_WORKLOAD ? ", and then the workload ended" :
		  "; if the workload takes longer to start, raise --budget");
	experiment->failed_launcher = &experiment->command;
	experiment_fail(experiment);
}

/* Returns false unless the counter grows beyond @count within @timeout_ns. */
static bool await_step(struct experiment *experiment, u64 timeout_ns, double *count)
{
	u64 until = monotonic_ns() + timeout_ns;
	double before = *count;

	while (monotonic_ns() < until && experiment_wait(experiment, POLL_NS) &&
	       experiment_read_progress(experiment, timeout_ns, count)) {
		if (*count > before)
			return true;
		/* A file can be left from an earlier run. */
		before = *count;
	}
	return false;
}

/* The median time between updates of the counter. The mean would include stalls at start-up. */
static u64 time_steps(struct experiment *experiment, u64 timeout_ns, double count)
{
	u64 start = monotonic_ns(), last = start;
	double gaps[WARM_UP_NS / POLL_NS + STEPS_TO_SEE];
	size_t steps = 0;

	while (steps < ARRAY_SIZE(gaps) && (steps < STEPS_TO_SEE || last - start < WARM_UP_NS) &&
	       await_step(experiment, timeout_ns, &count)) {
		u64 now = monotonic_ns();

		gaps[steps++] = (double)(now - last);
		last = now;
	}
	return steps ? (u64)median(gaps, steps) : monotonic_ns() - start;
}

/* A run can end before the first poll, even though its counter works. */
static bool counter_has_changed(struct experiment *experiment, double before)
{
	struct error ignored;
	double count;

	return progress_read(&experiment->progress, &count, &ignored) == READING_DONE && count != before;
}

void warm_up(struct experiment *experiment)
{
	u64 timeout_ns = WARM_UP_TIMEOUT_NS(experiment->config->budget_ns), start;
	double first = 0, count = 0;

	experiment_set_status(experiment, "warming up");
	experiment_prepare_run(experiment);
	experiment_start_run(experiment);
	start = monotonic_ns();
	/* Only a command that we have just started gets time to create its file. */
	experiment_read_progress(experiment, experiment->command.pid ? timeout_ns : WARM_UP_NS, &first);
	count = first;
	if (await_step(experiment, timeout_ns, &count)) {
		u64 step_ns = time_steps(experiment, timeout_ns, count);

		experiment->epoch_ns = experiment->config->epoch_ns ?: STEPS_PER_EPOCH * step_ns;
	} else if (!experiment->over || !counter_has_changed(experiment, first)) {
		fail_no_progress(experiment, monotonic_ns() - start);
	}
}

static void observe_lock(struct experiment *experiment, struct trial_capture *capture)
{
	struct delay_setting setting = { LOCKCTL_SITE_END, .forget = trial_capture_should_reset(capture) };
	struct trial_stats stats = {};
	u64 start;

	experiment_set_delay(experiment, capture, &setting, NULL);
	start = monotonic_ns();
	experiment_wait(experiment, STEP_NS);
	experiment_set_delay(experiment, capture, &(struct delay_setting){ LOCKCTL_SITE_END }, &stats);
	usage_add(&capture->pilot, monotonic_ns() - start, 0, stats.use);
}

static bool pilot_step(struct experiment *experiment, void *data)
{
	struct trial_capture *capture = data;
	const struct usage *pilot = &capture->pilot;
	bool in_use;

	observe_lock(experiment, capture);
	in_use = pilot->use[LOCKCTL_USE_WAITS] + pilot->use[LOCKCTL_USE_HELD_NS] > 0;
	return pilot->ns >= (double)min_u64(in_use ? MIN_DURATION_NS : MAX_DURATION_NS,
					    experiment->config->budget_ns / 8);
}

static void warn_of_unused_options(struct experiment *experiment, const struct trial *trial)
{
	const struct level_config *levels = &experiment->config->levels;
	struct string_list *warnings = &experiment->measurement->warnings;
	const struct u64_list *delays = &levels->delays;

	if (levels->method == METHOD_RELEASE && trial->method && trial->method != METHOD_RELEASE)
		*append(warnings) = xasprintf("%s was not delayed at the release, because its holds cannot be seen",
					      trial->lock);
	if (levels->method == METHOD_TIMER && trial->method == METHOD_END)
		*append(warnings) = xasprintf("no timer was used for %s, because %s", trial->lock,
					      delays->count && !trial->hold_ns ?
					      "--delays needs the hold time, which could not be measured" :
					      "no timer sample found its owner running");
	if (trial->method == METHOD_TIMER && delays->count &&
	    scale_u64(trial->hold_ns, LOCKCTL_MAX_DELAY_NS, LOCKCTL_TICK_NS) <
	    delays->items[delays->count - 1])
		*append(warnings) = xasprintf("a timer can add at most %s to the hold time of %s",
					      time_roughly(trial->levels[trial->nr_levels - 1].delay_ns).text,
					      trial->lock);
}

void run_pilot(struct experiment *experiment, struct trial_capture *capture)
{
	const struct experiment_config *config = experiment->config;

	experiment_set_status(experiment, "pilot run");
	if (needs_pilot(&capture->trial, &config->levels))
		experiment_observe(experiment, pilot_step, capture);
	if (experiment->over)
		return;
	choose_levels(&capture->trial, &capture->pilot, &config->levels, capture->longest_delay_ns,
		      experiment_config_repeats(config));
	warn_of_unused_options(experiment, &capture->trial);
	capture->done = capture->trial.method == METHOD_NONE;
	capture->epoch_ns = config->epoch_ns ?:
			    max_u64(experiment->epoch_ns, HOLDS_PER_EPOCH * capture->trial.hold_ns);
}
