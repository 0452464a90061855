// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rounds of an experiment. A round runs each level of one lock, in random order. In a fixed
 * order, any drift of the machine would look like an effect.
 */
#include <math.h>

#include "estimate/verdict.h"
#include "experiment/stages.h"
#include "util/clock.h"
#include "util/units.h"

/* The first 1/N of an epoch is discarded, because the previous level still affects it. */
#define SETTLING_PARTS		10

/* A confidence interval from fewer rounds can be narrow by chance. */
#define MIN_ROUNDS_OF_EPOCHS	8

/* With the default levels, the average run takes at least this percentage of an undelayed run. */
#define SLOWDOWN_PERCENT	110

struct round {
	struct trial_capture *capture;
	struct epoch epochs[MAX_LEVELS];
	size_t count;
	u64 tasks[LOCKCTL_TASK_BITS / 64];
	bool spoiled;
	bool crowded;
};

static void shuffle_levels(struct round *round)
{
	const struct trial *trial = &round->capture->trial;

	round->count = trial->nr_levels;
	for (size_t i = 0; i < round->count; i++) {
		size_t other = arc4random_uniform(i + 1);

		round->epochs[i] = round->epochs[other];
		round->epochs[other] = (struct epoch){ trial_rounds(trial), i };
	}
}

static double count_instances(const u64 *spread)
{
	double sum = 0, squares = 0;

	for (size_t i = 0; i < LOCKCTL_LOCK_BUCKETS; i++) {
		sum += (double)spread[i];
		squares += pow((double)spread[i], 2);
	}
	return squares > 0 ? sum * sum / squares : 0;
}

static u32 count_tasks(const u64 *bits)
{
	u32 tasks = 0;

	for (size_t i = 0; i < LOCKCTL_TASK_BITS / 64; i++)
		tasks += __builtin_popcountll(bits[i]);
	return tasks;
}

static void save_stats(struct round *round, struct epoch *epoch, const struct trial_stats *stats)
{
	for (size_t i = 0; i < ARRAY_SIZE(epoch->use); i++)
		epoch->use[i] = stats->use[i];
	for (size_t i = 0; i < ARRAY_SIZE(round->tasks); i++)
		round->tasks[i] |= stats->tasks[i];
	epoch->tasks = count_tasks(stats->tasks);
	epoch->instances = count_instances(stats->spread);
	round->crowded |= round->capture->watched >= LOCKCTL_MAX_WATCHED;
}

static void measure_run_of_command(struct experiment *experiment, struct round *round, struct epoch *epoch)
{
	struct trial_capture *capture = round->capture;
	struct delay_setting setting =
		trial_capture_setting_of(capture, &capture->trial.levels[epoch->level]);
	struct delay_setting control = trial_capture_setting_of(capture, capture->trial.levels);
	struct trial_stats stats = {};

	experiment_prepare_run(experiment);
	experiment_set_delay(experiment, capture, &setting, NULL);
	experiment_start_run(experiment);
	if (experiment->command.running)
		experiment_wait(experiment, FOREVER);
	experiment_set_delay(experiment, capture, &control, &stats);
	epoch->ns = experiment->run_ns;
	epoch->figure = experiment->figure;
	save_stats(round, epoch, &stats);
}

static void measure_part_of_run(struct experiment *experiment, struct round *round, struct epoch *epoch)
{
	struct trial_capture *capture = round->capture;
	struct delay_setting setting =
		trial_capture_setting_of(capture, &capture->trial.levels[epoch->level]);
	struct delay_setting control = trial_capture_setting_of(capture, capture->trial.levels);
	u64 settling_ns = capture->epoch_ns / SETTLING_PARTS, start;
	struct trial_stats stats = {};
	double before = 0, after = 0;

	experiment_set_delay(experiment, capture, &setting, NULL);
	experiment_wait(experiment, settling_ns);
	experiment_read_progress(experiment, REWRITE_NS, &before);
	start = monotonic_ns();
	experiment_set_delay(experiment, capture, &setting, NULL);
	experiment_wait(experiment, capture->epoch_ns - settling_ns);
	experiment_read_progress(experiment, REWRITE_NS, &after);
	epoch->ns = monotonic_ns() - start;
	epoch->figure = after - before;
	round->spoiled |= after < before;
	experiment_set_delay(experiment, capture, &control, &stats);
	save_stats(round, epoch, &stats);
}

/* Waits that began while the capture was off are not accounted, so let them end first. */
static void activate_capture(struct experiment *experiment, struct trial_capture *capture)
{
	u64 drain_ns = min_u64(2 * mean_wait_ns(&capture->pilot), NSEC_PER_SEC);
	struct delay_setting control = trial_capture_setting_of(capture, capture->trial.levels);

	control.forget = trial_capture_should_reset(capture);
	if (experiment->active == capture && !control.forget)
		return;
	experiment_set_delay(experiment, capture, &control, NULL);
	if (!experiment_config_repeats(experiment->config))
		experiment_wait(experiment, max_u64(capture->epoch_ns / 2, drain_ns));
}

/* A task can miss an epoch, so count tasks per round. But repeated runs each have their own tasks. */
static void save_round(struct trial *trial, struct round *round, bool repeats)
{
	for (size_t i = 0; i < round->count; i++) {
		if (!repeats)
			round->epochs[i].tasks = count_tasks(round->tasks);
		*append(&trial->epochs) = round->epochs[i];
	}
	trial->crowded += round->crowded;
}

static void run_round(struct experiment *experiment, struct trial_capture *capture)
{
	bool repeats = experiment_config_repeats(experiment->config);
	struct round round = { capture };

	experiment_set_status(experiment, "round %u of %s", trial_rounds(&capture->trial) + 1,
			      capture->trial.lock);
	shuffle_levels(&round);
	experiment->stalled = false;
	experiment->woke_ns = monotonic_ns();
	for (size_t i = 0; i < round.count; i++) {
		activate_capture(experiment, capture);
		(repeats ? measure_run_of_command : measure_part_of_run)(experiment, &round,
									 &round.epochs[i]);
	}
	if (experiment->over)
		return;
	if (round.spoiled || experiment->stalled)
		capture->trial.spoiled++;
	else
		save_round(&capture->trial, &round, repeats);
}

/* Check at growing intervals, because each check is a chance to stop on a lucky streak. */
static void check_whether_settled(struct experiment *experiment, struct trial_capture *capture)
{
	const struct experiment_data data = { .metric_kind = experiment->config->metric_kind };
	u32 min_rounds = experiment_config_repeats(experiment->config) ? 1 : MIN_ROUNDS_OF_EPOCHS;
	u32 rounds = trial_rounds(&capture->trial);
	struct finding finding;

	if (rounds < min_rounds || rounds < capture->next_check)
		return;
	finding_init(&finding, &data, &capture->trial, &(struct cuts){});
	capture->done = finding.settled;
	capture->predicts = finding.predicts;
	capture->next_check = rounds + rounds / 4 + 1;
	finding_deinit(&finding);
}

static u64 expected_round_ns(const struct experiment *experiment, const struct trial_capture *capture)
{
	if (experiment_config_repeats(experiment->config))
		return scale_u64(capture->trial.nr_levels * experiment->cycle_ns, SLOWDOWN_PERCENT, 100);
	return capture->trial.nr_levels * capture->epoch_ns;
}

/* Warn at the start, so that the user does not have to wait for the budget to run out. */
static void warn_if_short_of_time(struct experiment *experiment, const struct trial_capture *capture)
{
	u64 round_ns = expected_round_ns(experiment, capture);

	if (experiment->config->quiet || MIN_ROUNDS * round_ns <= experiment_time_left(experiment))
		return;
	bar_erase(&experiment->bar);
	print_message("warning: a round takes at least %s, and a verdict needs %d rounds; try --budget %llus",
		      time_roughly(round_ns).text, MIN_ROUNDS,
		      (monotonic_ns() - experiment->started_ns + 3ULL * MIN_ROUNDS * round_ns) / NSEC_PER_SEC + 1);
}

/*
 * A lock may use more than its share of the time for the rounds that any verdict needs. It leaves its part
 * of @kept_ns only once it has a prediction, which is what that time is to improve.
 */
static void run_trial(struct experiment *experiment, struct trial_capture *capture, size_t nr_left, u64 kept_ns)
{
	const u64 for_others_ns[] = {
		[false] = time_beyond(experiment, experiment_time_left(experiment) / nr_left),
		[true] = time_beyond(experiment, time_beyond(experiment, kept_ns) / nr_left),
	};

	experiment_switch_to(experiment, capture);
	run_pilot(experiment, capture);
	if (!experiment->over && !capture->done)
		warn_if_short_of_time(experiment, capture);
	while (!experiment->over && !capture->done &&
	       expected_round_ns(experiment, capture) <=
	       time_beyond(experiment, trial_rounds(&capture->trial) < MIN_ROUNDS ? 0 : for_others_ns[capture->predicts])) {
		run_round(experiment, capture);
		check_whether_settled(experiment, capture);
		if (trial_rounds(&capture->trial))
			experiment_save_if_due(experiment);
	}
}

u64 time_for_rounds(const struct experiment *experiment)
{
	const bool repeats = experiment_config_repeats(experiment->config);
	/* Besides the delays there are a control and a placebo. */
	const u64 levels = 2 + (experiment->config->levels.delays.count ?: repeats ? 1 : 2);
	const u64 level_ns = repeats ? (MIN_ROUNDS + 1) * experiment->cycle_ns :
				       MIN_ROUNDS_OF_EPOCHS * experiment->epoch_ns;

	return count_unsettled(experiment, 0) * levels * level_ns;
}

void run_rounds(struct experiment *experiment, u64 kept_ns)
{
	for (size_t i = 0; !experiment->over && i < experiment->nr_captures; i++)
		if (!experiment->captures[i].done)
			run_trial(experiment, &experiment->captures[i], 1 + count_unsettled(experiment, i + 1), kept_ns);
}
