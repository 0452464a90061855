// SPDX-License-Identifier: GPL-2.0-only
/* After parsing: rejects options that conflict, and fills in the defaults. */
#include "cmd/config.h"

#define DEFAULT_SAMPLE_DEPTH	32

/* A prime, so that samples do not run in lockstep with the tick. */
#define DEFAULT_FREQUENCY	997

#define DEFAULT_BUDGET_NS	(60 * NSEC_PER_SEC)
#define DEFAULT_LOCKS		3

const char *cmd_config_sampling_option(const struct cmd_config *config)
{
	const struct capture_sampling *sampling = &config->measure.capture.sampling;

	return *sampling->event.name ? "-e" : sampling->frequency ? "--freq" : sampling->period ? "-c" : NULL;
}

int cmd_config_add_samples(struct cmd_config *config, enum sample_use use, struct error *err)
{
	struct capture_sampling *sampling = &config->measure.capture.sampling;
	struct measure_config *measure = &config->measure;

	if (sampling->frequency && sampling->period)
		return fail_usage(err, "--freq and -c both set the rate; choose one");
	if (!*sampling->event.name && event_parse(DEFAULT_EVENT, &sampling->event, err))
		return -1;
	if (!sampling->period && !sampling->frequency)
		sampling->frequency = DEFAULT_FREQUENCY;
	if (config->call_graph)
		sampling->depth = measure->capture.stack_depth ?: DEFAULT_SAMPLE_DEPTH;
	measure->sampling.use = use;
	if (measure->sampling.holding && !measure->holds)
		measure->holds = HOLDS_IF_POSSIBLE;
	measure->sampling.spin = !measure->capture.no_waits && !measure->sampling.holding &&
			      event_measures_time(&sampling->event);
	return 0;
}

void cmd_config_add_holds(struct cmd_config *config, u32 key)
{
	config->measure.holds = HOLDS_NEEDED;
	config->measure.capture.holds.key |= key | LOCKCTL_KEY_CLASS;
}

static const char *live_option(const struct cmd_config *config)
{
	const struct measure_config *measure = &config->measure;

	return measure->command ? "a command" : config->live ? "-b" : measure->capture.cpus.count ? "-C" :
	       measure->capture.pids.count ? "-p" : measure->delays.count ? "-J" :
	       measure->duration_ns ? "--duration" : measure->fixed_skip ? "--stack-skip" :
	       measure->repeats ? "--repeat" : measure->progress ? "--progress" :
	       measure->metric ? "--metric" : measure->lower_is_better ? "--lower-is-better" :
	       config->gave_source ? "--source" : cmd_config_sampling_option(config);
}

#define take(list) ({				\
	__typeof__(*(list)) taken_ = *(list);	\
						\
	*(list) = (__typeof__(taken_)){};	\
	taken_;					\
})

int cmd_config_move_filters(struct cmd_config *config, struct error *err)
{
	struct filter *filter = &config->query.filter;
	struct measure_config *measure = &config->measure;

	if (live_option(config))
		return fail_usage(err, "%s is for a live run, and this one reads the recording %s%s",
				  live_option(config), config->input,
				  config->as_perf ? "; -b without -i measures" : "");
	filter->locks = take(&measure->locks);
	filter->cgroups = take(&measure->cgroups);
	filter->tids = take(&measure->capture.tids);
	filter->types = measure->capture.types;
	filter->min_wait_ns = measure->capture.min_wait_ns;
	return 0;
}

int cmd_config_check_direction(const struct cmd_config *config, const char *metric, struct error *err)
{
	bool lower = config->measure.lower_is_better;

	if ((lower || config->higher_is_better) && !metric)
		return fail_usage(err, "--%s-is-better is for --metric", lower ? "lower" : "higher");
	if (lower && config->higher_is_better)
		return fail_usage(err, "--lower-is-better and --higher-is-better cannot both be true");
	return 0;
}

static const char *live_experiment_option(const struct cmd_config *config)
{
	const struct experiment_config *experiment = &config->experiment;

	return experiment->metric ? "--metric" : experiment->progress ? "--progress" :
	       experiment->prepare ? "--prepare" : experiment->budget_ns ? "--budget" :
	       experiment->epoch_ns ? "--epoch" : config->gave_delays ? "--delays" :
	       experiment->site ? "--site" : experiment->move ? "--move" :
	       experiment->levels.method ? "--method" : config->save ? "-o" :
	       config->measure.lower_is_better ? "--lower-is-better" : config->gave_source ? "--source" :
	       measure_config_has_target(&config->measure) ? "a target" : config->measure.command ? "a command" : NULL;
}

static int check_live_experiment(const struct cmd_config *config, struct error *err)
{
	const struct experiment_config *experiment = &config->experiment;

	if (experiment->metric && experiment->progress)
		return fail_usage(err, "--metric and --progress both say what to measure; choose one");
	if (!experiment->progress && !config->measure.command)
		return fail_usage(err, "there is nothing to measure; give a COMMAND to repeat, or --progress for a workload that is running");
	if (cmd_config_check_direction(config, experiment->metric, err))
		return -1;
	if (experiment->epoch_ns && !experiment->progress)
		return fail_usage(err, "--epoch is for --progress; without it, each epoch is a whole run");
	if (experiment->prepare && !config->measure.command)
		return fail_usage(err, "--prepare runs before a COMMAND, and there is none");
	if (config->gave_delays && !experiment->levels.delays.count)
		return fail_usage(err, "--delays needs one above 0; the control level without a delay is always included");
	if (config->measure.locks.count > MAX_TRIALS)
		return fail_usage(err, "-L: at most %d locks can be tested at once", MAX_TRIALS);
	return 0;
}

int experiment_config_complete(struct cmd_config *config, struct error *err)
{
	struct experiment_config *experiment = &config->experiment;

	if (!experiment->cuts.count)
		experiment->cuts = default_cuts;
	if (config->input && live_experiment_option(config))
		return fail_usage(err, "%s is for a live run, and this one reads the recording %s",
				  live_experiment_option(config), config->input);
	if (!config->input && check_live_experiment(config, err))
		return -1;
	experiment->metric_kind = experiment->progress ? METRIC_PROGRESS : !experiment->metric ? METRIC_ELAPSED :
			    config->measure.lower_is_better ? METRIC_LOWER : METRIC_HIGHER;
	experiment->budget_ns = experiment->budget_ns ?: DEFAULT_BUDGET_NS;
	experiment->most_locks = config->query.limit ?: DEFAULT_LOCKS;
	experiment->quiet = config->style.quiet;
	experiment->verbose = config->style.verbose;
	return 0;
}
