// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl experiment": run or load an experiment, and print its findings. */
#include <string.h>

#include "cmd/commands.h"
#include "cmd/config.h"
#include "cmd/context.h"
#include "cmd/warnings.h"
#include "experiment/experiment.h"
#include "output/experiment.h"

static const struct command_syntax syntax = {
	.name = "experiment",
	.bit = EXPERIMENT,
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Predict the gain from a shorter critical section, from moving work out of it, and from\n"
		"no contention at all. Replays a trace with each fix, and checks the result with delays.\n"
		"COMMAND is repeated and timed, unless --metric or --progress defines the throughput.\n"
		"With --progress it runs once; you can also give a running target instead.\n"
		"A LOCK is a name that 'lockctl contention --class' prints. Lists are separated by commas.",
	.example = "lockctl experiment -L inode.i_rwsem --progress syscalls:sys_enter_unlinkat -- ./bench",
};

static int parse(int argc, char **argv, struct cmd_config *config, struct error *err)
{
	if (cmd_config_parse(&syntax, argc, argv, config, err) || experiment_config_complete(config, err))
		return -1;
	if (config->save && !strcmp(config->save, "-") && !config->output)
		return fail_usage(err, "-o - would mix the recording with the results; give --output too");
	if (config->save && config->output && !strcmp(config->save, config->output))
		return fail_usage(err, "--output would overwrite the recording %s", config->save);
	/* Locks need names, whether -L or the scan selects them. */
	config->measure.capture.key = LOCKCTL_KEY_LOCK;
	return 0;
}

static bool has_trial(const struct experiment_data *experiment, const char *lock)
{
	for (size_t i = 0; i < experiment->trials.count; i++)
		if (!strcmp(experiment->trials.items[i].lock, lock))
			return true;
	return false;
}

static int check_contents(const struct cmd_context *context, struct error *err)
{
	const struct experiment_data *experiment = &context->recording.experiment;
	const struct cmd_config *config = &context->config;

	if (!experiment->present)
		return fail(err, "%s has no experiment; 'lockctl experiment -o FILE' saves one",
			    config->input);
	for (size_t i = 0; i < config->measure.locks.count; i++)
		if (!has_trial(experiment, config->measure.locks.items[i]))
			return fail(err, "%s has no experiment on '%s'", config->input,
				    config->measure.locks.items[i]);
	return 0;
}

/* @shown gets shallow copies of the items of @all. */
static void select_findings(const struct cmd_config *config, const struct finding_list *all,
			    struct finding_list *shown)
{
	const struct string_list *locks = &config->measure.locks;

	for (size_t i = 0; i < all->count && shown->count < (config->query.limit ?: MAX_TRIALS); i++)
		if (!locks->count || string_list_has(locks, all->items[i].trial->lock))
			*append(shown) = all->items[i];
}

static int print(struct cmd_context *context, struct error *err)
{
	struct finding_list findings __cleanup(findings_deinit) = {};
	const struct cmd_config *config = &context->config;
	struct finding_list shown = {};
	int ret;

	findings_init(&findings, &context->recording.experiment, &config->experiment.cuts);
	select_findings(config, &findings, &shown);
	render_experiment(context->output.stream, &config->style, &context->recording, &shown);
	ret = output_finish(&context->output, err);
	if (!config->style.quiet)
		warn_of_findings(&shown, &context->recording);
	free(shown.items);
	return ret;
}

static bool has_results(const struct experiment_data *experiment)
{
	for (size_t i = 0; i < experiment->trials.count; i++)
		if (trial_rounds(&experiment->trials.items[i]) ||
		    (experiment->trials.items[i].projection.acquired &&
		     experiment->trials.items[i].ending == ENDING_SETTLED))
			return true;
	return false;
}

/* Do not replace a file with an experiment that ended before its first round. */
static int save(const struct cmd_context *context, const struct experiment *experiment, struct error *err)
{
	if (!experiment->recorder)
		return 0;
	if (experiment->over && !has_results(&context->recording.experiment)) {
		print_message("warning: no round was finished, so %s was not written", context->config.save);
		return 0;
	}
	if (recorder_add(experiment->recorder, &context->recording, err))
		return -1;
	recorder_end(experiment->recorder, 0);
	return recorder_close(experiment->recorder, err);
}

static int run_and_print(struct cmd_context *context, struct error *err)
{
	struct cmd_config *config = &context->config;
	struct recorder recorder __cleanup(recorder_deinit) = {};
	struct experiment experiment __cleanup(experiment_deinit) = {
		&config->experiment, &context->measurement, config->save ? &recorder : NULL,
	};
	int save_error = 0, print_error = 0;

	if ((config->save && recorder_open(&recorder, config->save, err)) ||
	    experiment_prepare(&experiment, &config->measure, err) || cmd_open_output(context, err) ||
	    (config->save &&
	     start_recorder(&recorder, config, &context->measurement, &context->recording.origin, err)))
		return -1;
	experiment_run(&experiment, &context->recording);
	if (!experiment.status || has_results(&context->recording.experiment)) {
		/* If saving or printing fails, still do the other. */
		save_error = save(context, &experiment, err);
		print_error = print(context, err);
	}
	if (!config->style.quiet)
		warn_of_measurement(&context->measurement);
	return save_error ?: print_error ?: experiment_status(&experiment, err);
}

int experiment_main(int argc, char **argv)
{
	struct cmd_context context __cleanup(cmd_deinit) = {};
	struct error err;
	int status = parse(argc, argv, &context.config, &err);

	if (!status && context.config.input) {
		status = cmd_load(&context, check_contents, &err) ?: print(&context, &err);
	} else if (!status) {
		describe_origin(&context.recording.origin, &context.config.measure, syntax.name, argc, argv);
		status = run_and_print(&context, &err);
	}
	return finish_command(status, &err, context.config.style.quiet);
}
