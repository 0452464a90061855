// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>

#include "measure/measure.h"
#include "measure/scheduling.h"
#include "recording/holds.h"
#include "util/clock.h"
#include "util/parse.h"

/* If the operations of two runs differ by more than this factor, the counter probably restarts. */
#define MAX_PROGRESS_RATIO	3

int run_progress_start(struct measurement *measurement, struct error *err)
{
	struct run_progress *progress = &measurement->progress;

	if (!measurement->config->progress)
		return 0;
	progress->at_start = 0;
	progress->done = 0;
	if (progress_open(&progress->counter, measurement, err))
		return -1;
	/* A missing file is no error, since the command may create it. */
	return progress_read(&progress->counter, &progress->at_start, err) == READING_FAILED ? -1 : 0;
}

static int read_run_progress(struct run_progress *progress, struct error *err)
{
	double count;

	if (progress_read(&progress->counter, &count, err) != READING_DONE)
		return -1;
	if (count - progress->at_start < 1 / MAX_FIGURE)
		return fail(err, "%s went from %g to %g, and --progress needs a number that grows",
			    progress->counter.source, progress->at_start, count);
	progress->done = count - progress->at_start;
	return 0;
}

void run_progress_stop(struct measurement *measurement)
{
	struct run_progress *progress = &measurement->progress;
	struct error problem;

	if (!measurement->config->progress)
		return;
	if (read_run_progress(progress, &problem) && !progress->warned) {
		*append(&measurement->warnings) =
			xasprintf("the operations were not counted: %s", problem.message);
		progress->warned = true;
	}
	progress_deinit(&progress->counter);
}

int run_metric_prepare(struct measurement *measurement, struct error *err)
{
	const struct measure_config *config = measurement->config;

	if (!config->metric)
		return 0;
	measurement->output = (struct command_output){ &measurement->metric, !config->hide_command_output };
	return metric_init(&measurement->metric, config->metric, err) ?: command_output_open(&measurement->output, err);
}

void run_metric_finish(struct measurement *measurement, struct run *run)
{
	struct command_output *output = &measurement->output;
	struct error problem;
	double figure;

	if (!output->open)
		return;
	command_output_finish(output);
	if (run && !run->cut_short) {
		/* The other runs would fail in the same way, so do not make the user wait for them. */
		if (metric_take(&measurement->metric, &figure, &problem))
			measurement->repeat_error = xstrdup(problem.message);
		else
			run->metric = figure;
	}
	if (measure_command_status(measurement, &problem))
		command_output_show_last_lines(output, measurement->child.name);
	command_output_clear(output);
}

static void add_sampling_counts(struct sampling *sums, const struct sampling *more)
{
	sums->busy_samples += more->busy_samples;
	sums->busy_ns += more->busy_ns;
	sums->throttled += more->throttled;
	sums->nested += more->nested;
	sums->skidded += more->skidded;
	sums->failed_cpus += more->failed_cpus;
	sums->holding.watched = max_u64(sums->holding.watched, more->holding.watched);
	sums->holding.crowded |= more->holding.crowded;
	sums->holding.held_ns += more->holding.held_ns;
	sums->holding.read_ns += more->holding.read_ns;
}

static void add_counts(struct recording *sums, const struct recording *more)
{
	sums->elapsed_ns += more->elapsed_ns;
	sums->kernel_bytes = max_u64(sums->kernel_bytes, more->kernel_bytes);
	sums->doubts |= more->doubts;
	for (size_t i = 0; i < ARRAY_SIZE(sums->untimed); i++)
		sums->untimed[i] += more->untimed[i];
	for (size_t i = 0; i < sums->delays.count; i++)
		injection_add(&sums->delays.items[i].result, &more->delays.items[i].result);
	hold_counts_add(&sums->holds.counts, &more->holds.counts);
	injection_add(&sums->other_delays, &more->other_delays);
	add_sampling_counts(&sums->profile.sampling, &more->profile.sampling);
}

int runs_add(struct measurement *measurement, struct recording *recording)
{
	struct recording later __cleanup(recording_deinit) = {};
	struct recording *latest = recording->runs.count ? &later : recording;
	struct run run;
	int ret;

	while (latest->delays.count < recording->delays.count)
		append(&latest->delays);
	ret = capture_get_status(&measurement->client, latest);
	if (ret)
		return ret;
	if (latest != recording)
		add_counts(recording, latest);
	run = recording_whole(latest);
	run.progress = measurement->progress.done;
	*append(&recording->runs) = run;
	return 0;
}

static int compare_sites(const void *left, const void *right)
{
	const struct lockctl_blocked *a = left, *b = right;

	return compare_u64(a->site, b->site);
}

/* @sites are sorted, so that those of one function are together. */
static void sum_blocked(const struct blocked_list *sites, const struct symtab *symtab,
			struct blocked *blocked)
{
	const struct symbol *previous = NULL;
	u64 function_ns = 0;

	*blocked = (struct blocked){ .lock_ns = blocked->lock_ns };
	for (size_t i = 0; i < sites->count; i++) {
		const struct symbol *function = symtab_at(symtab, sites->items[i].site - 1);

		blocked->ns += sites->items[i].ns;
		function_ns = (function == previous ? function_ns : 0) + sites->items[i].ns;
		previous = function;
		if (function && function->kind == SYMBOL_TEXT && function_ns > blocked->site_ns) {
			blocked->site_ns = function_ns;
			snprintf(blocked->site, sizeof(blocked->site), "%s", function->name);
		}
	}
}

int runs_add_blocked(struct measurement *measurement, struct recording *recording)
{
	struct blocked_list *sites = &measurement->blocked;
	int ret = measurement->config->capture.blocked ? capture_get_blocked(&measurement->client, sites) : 0;

	if (sites->count)
		qsort(sites->items, sites->count, sizeof(*sites->items), compare_sites);
	sum_blocked(sites, &measurement->symbols.table, &recording->blocked);
	return ret;
}

bool runs_workload_is_over(struct measurement *measurement)
{
	const struct measure_config *config = measurement->config;
	struct child *child = &measurement->child;
	enum child_state state;

	if (!config->command)
		return measure_config_targets_are_gone(config);
	state = child_poll(child, config->duration_ns ?: CHILD_TIMEOUT_NS);
	/* Without a duration, confirm idleness after the run: waiting here would dilute its rates. */
	if (state == CHILD_IDLE && config->duration_ns &&
	    monotonic_ns() - child->worked_until_ns < CHILD_IDLE_CONFIRM_NS)
		return false;
	measurement->child_state = state;
	return state != CHILD_RUNNING;
}

/* Takes ownership of @warning. */
static void warn_once(struct measurement *measurement, char *warning)
{
	if (string_list_has(&measurement->warnings, warning))
		free(warning);
	else
		*append(&measurement->warnings) = warning;
}

static void warn_of_leftovers(struct measurement *measurement, const struct leftovers *leftovers)
{
	const char *name = measurement->child.name;

	if (measurement->left_running)
		warn_once(measurement,
			  xasprintf("'%s' left '%s' running, which was not measured to its end; wait for it in the command, or give --duration",
				    name, *leftovers->signalled ? leftovers->signalled : "a process"));
	else if (measurement->child_state == CHILD_IDLE && *leftovers->signalled)
		warn_once(measurement,
			  xasprintf("'%s' left '%s' idle, and lockctl ended it; to keep a daemon, start it before lockctl",
				    name, leftovers->signalled));
	if (*leftovers->survived)
		warn_once(measurement, xasprintf("'%s' is still running, because SIGKILL did not end it",
						 leftovers->survived));
	else if (*leftovers->killed)
		warn_once(measurement, xasprintf("'%s' is still running %llu s after it was told to stop; sent SIGKILL",
						 leftovers->killed, CHILD_GRACE_NS / NSEC_PER_SEC));
}

static void end_command(struct measurement *measurement, const siginfo_t *stop)
{
	enum child_state state = measurement->child_state;
	struct child *child = &measurement->child;
	struct leftovers leftovers;

	measurement->ended_child = !child->exited || stop->si_signo;
	measurement->left_running = state == CHILD_OVERDUE ||
				    (state == CHILD_IDLE && !child_confirm_idle(child));
	leftovers = child_end(child, stop->si_signo ?: SIGTERM,
			      is_ctrl_c(stop) ? SPARE_OWN_GROUP : SPARE_NONE);
	warn_of_leftovers(measurement, &leftovers);
	measurement->survivor = *leftovers.survived;
	measurement->left_running |= measurement->survivor;
}

void runs_end_workload(struct measurement *measurement, siginfo_t *stop)
{
	if (measurement->config->command)
		end_command(measurement, stop);
	measurement->interrupted = stop->si_signo || (measurement->config->command && await_signal(0, stop));
}

void runs_record_ending(const struct measurement *measurement, struct recording *recording)
{
	const struct measure_config *config = measurement->config;
	struct run *run = &recording->runs.items[recording->runs.count - 1];
	struct error ignored;

	run->cut_short = measure_command_status(measurement, &ignored) ||
			 (measurement->interrupted && (config->command || config->duration_ns));
	run->left_running = measurement->left_running;
}

bool runs_should_repeat(const struct measurement *measurement, const struct recording *recording)
{
	const struct measure_config *config = measurement->config;

	return recording->runs.count < config->repeats && !recording_whole(recording).cut_short &&
	       !measurement->repeat_error &&
	       (config->command ? !measurement->survivor : !measure_config_targets_are_gone(config));
}

int runs_prepare_next(struct measurement *measurement, struct error *err)
{
	struct measure_config *config = measurement->config;
	struct child *child = &measurement->child;

	/* A command that was the target is gone, and the next one takes its place. */
	if (config->capture.pids.count == 1 && config->capture.pids.items[0] == (u32)child->pid) {
		free(config->capture.pids.items);
		config->capture.pids = (struct u32_list){};
	}
	*child = (struct child){ child->name, child->path };
	measurement->child_state = CHILD_RUNNING;
	measurement->ended_child = false;
	if (client_open(&measurement->client))
		return fail(err, "cannot reach the module again: %s", measurement->client.error_text);
	return 0;
}

void runs_list_warnings(struct measurement *measurement, const struct recording *recording)
{
	const struct run_list *runs = &recording->runs;
	double min = INFINITY, max = 0;

	if (runs->count < measurement->config->repeats)
		*append(&measurement->warnings) = xasprintf("only %zu of %u runs were made", runs->count,
							    measurement->config->repeats);
	for (size_t i = 0; i < runs->count; i++) {
		min = fmin(min, runs->items[i].progress);
		max = fmax(max, runs->items[i].progress);
	}
	if (min > 0 && max > MAX_PROGRESS_RATIO * min)
		*append(&measurement->warnings) =
			xasprintf("the runs did from %g to %g operations; a --progress counter must not restart with each run",
				  min, max);
}
