// SPDX-License-Identifier: GPL-2.0-only
#include "experiment/experiment.h"
#include "experiment/stages.h"
#include "util/clock.h"
#include "util/units.h"

/* Start these first, while the process is small and quick to fork, and has no capture to inherit. */
static int start_launchers(struct experiment *experiment, const struct measure_config *measure,
			   struct error *err)
{
	const struct experiment_config *config = experiment->config;
	char *const shell[] = { (char *)"/bin/sh", (char *)"-c", (char *)config->prepare, NULL };

	experiment->preparation.name = config->prepare;
	experiment->preparation.role = LAUNCH_PREPARATION;
	experiment->preparation.output.echo = config->verbose;
	if (config->prepare && launcher_start(&experiment->preparation, shell, err))
		return -1;
	if (!measure->command)
		return 0;
	experiment->command.name = measure->command[0];
	experiment->command.role = !experiment_config_repeats(config) ? LAUNCH_ONCE :
				   config->metric ? LAUNCH_FOR_METRIC : LAUNCH_TIMED;
	experiment->command.output = (struct command_output){ &experiment->metric, config->verbose };
	return launcher_start(&experiment->command, measure->command, err);
}

static int add_trials(struct experiment *experiment, const struct string_list *locks, struct error *err)
{
	experiment->captures = xzalloc(MAX_TRIALS * sizeof(*experiment->captures));
	for (size_t i = 0; i < locks->count; i++)
		if (!string_list_has(&(struct string_list){ locks->items, i }, locks->items[i]) &&
		    trial_capture_init(&experiment->captures[experiment->nr_captures++],
				       locks->items[i], experiment->measurement, err))
			return -1;
	return 0;
}

/*
 * Detaching hooks waits for RCU Tasks, and so does any START behind it. That never ends if the workload
 * loops in the kernel. So a stopped capture keeps them from before the workload's start until the end.
 */
static int attach_hooks(struct experiment *experiment, struct error *err)
{
	struct capture_config config = measure_config_target(experiment->measurement->config);
	struct client *client = &experiment->first_capture;

	if (client_open(client) || capture_start(client, &config) ||
	    measure_read_sources(experiment->measurement, client) || capture_stop(client))
		return fail(err, "cannot start a capture: %s", client->error_text);
	return 0;
}

int experiment_prepare(struct experiment *experiment, struct measure_config *measure, struct error *err)
{
	struct measurement *measurement = experiment->measurement;
	const struct experiment_config *config = experiment->config;

	measurement->has_launcher = true;
	if ((config->metric && metric_init(&experiment->metric, config->metric, err)) ||
	    (config->progress && progress_init(&experiment->progress, config->progress, err)) ||
	    start_launchers(experiment, measure, err) || measure_prepare(measurement, measure, err))
		return -1;
	if (!measurement->info.trials)
		return fail(err, "the loaded module is too old for experiments; rebuild lockctl.ko, and load it again");
	if (measure_config_follows_command(measure))
		*append(&measure->capture.pids) = experiment->command.pid;
	/*
	 * Load the types now. After the scan, that would use up --budget and the workload's run
	 * time.
	 */
	if (!measure->locks.count)
		catalog_types(&measurement->catalog);
	if (config->progress && progress_open(&experiment->progress, measurement, err))
		return -1;
	return tracing_prepare(experiment, err) ?: add_trials(experiment, &measure->locks, err) ?:
	       attach_hooks(experiment, err);
}

static void check_that_command_ends(struct experiment *experiment)
{
	const struct launcher *late = experiment->preparation.running ? &experiment->preparation :
				      &experiment->command;

	if (experiment->ending != ENDING_BUDGET || experiment->runs || !late->running ||
	    (late == &experiment->command && !experiment_config_repeats(experiment->config)))
		return;
	error_set(&experiment->error, STATUS_FAILED, "'%s' did not finish once in %s; raise --budget%s",
		  late->name, time_roughly(experiment->config->budget_ns).text,
		  late == &experiment->command ? ", or measure it as it runs with --progress" : "");
	experiment->status = -1;
}

static void run_stages(struct experiment *experiment)
{
	bool picks_locks = !experiment->nr_captures;

	settle_earlier_hooks(experiment);
	if (!experiment_config_repeats(experiment->config))
		warm_up(experiment);
	if (picks_locks)
		scan_locks(experiment);
	trace_workload(experiment);
	project_fixes(experiment);
	run_rounds(experiment, time_for_second_trace(experiment));
	project_from_second_trace(experiment);
	if (count_unsettled(experiment, 0))
		experiment_end(experiment, ENDING_BUDGET);
	check_that_command_ends(experiment);
}

static void save_trials(struct experiment *experiment, struct experiment_data *data)
{
	*data = experiment_snapshot(experiment);
	experiment_close_captures(experiment);
	for (size_t i = 0; i < experiment->nr_captures; i++)
		experiment->captures[i].trial = (struct trial){};
}

/* A recording without trials means "no contention", so fail if there are none for another reason. */
static void check_that_locks_were_picked(struct experiment *experiment)
{
	static const char *const causes[] = {
		[ENDING_BUDGET] = "the --budget was used up",
		[ENDING_INTERRUPTED] = "the experiment was interrupted",
		[ENDING_WORKLOAD] = "the workload ended",
	};

	if (experiment->nr_captures || experiment->status || !(experiment->over || experiment->left_out))
		return;
	if (experiment->over)
		error_set(&experiment->error, STATUS_FAILED, "%s before the pilot run had picked any lock",
			  causes[experiment->ending]);
	else
		error_set(&experiment->error, STATUS_FAILED, "none of the contended locks could be tested");
	experiment->status = -1;
}

void experiment_run(struct experiment *experiment, struct recording *recording)
{
	bar_init(&experiment->bar, experiment->config->quiet);
	scheduling_begin(&experiment->scheduling);
	experiment->started_ns = monotonic_ns();
	experiment->woke_ns = experiment->started_ns;
	run_stages(experiment);
	recording->elapsed_ns = monotonic_ns() - experiment->started_ns;
	scheduling_end(&experiment->scheduling);
	bar_erase(&experiment->bar);

	check_that_locks_were_picked(experiment);
	save_trials(experiment, &recording->experiment);
	launcher_stop(&experiment->command);
	launcher_stop(&experiment->preparation);
	recording->sources = experiment->measurement->sources;
}

int experiment_status(const struct experiment *experiment, struct error *err)
{
	if (experiment->status && experiment->failed_launcher && !experiment->config->quiet)
		command_output_show_last_lines(&experiment->failed_launcher->output,
					       experiment->failed_launcher->name);
	*err = experiment->error;
	return experiment->status;
}

void experiment_deinit(struct experiment *experiment)
{
	for (size_t i = 0; i < experiment->nr_captures; i++)
		trial_capture_deinit(&experiment->captures[i]);
	client_close(&experiment->first_capture);
	tracing_deinit(&experiment->tracing);
	free(experiment->captures);
	free(experiment->status_text);
	launcher_deinit(&experiment->command);
	launcher_deinit(&experiment->preparation);
	progress_deinit(&experiment->progress);
	metric_deinit(&experiment->metric);
}
