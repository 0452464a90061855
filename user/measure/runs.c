// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "base/parse.h"
#include "measure/measure.h"

/* Runs whose operations differ by more than this factor suggest a counter that starts over. */
#define UNEVEN_WORK	3

int work_start(struct measurement *measurement, struct error *err)
{
	struct work *work = &measurement->work;

	if (!measurement->plan->progress)
		return 0;
	work->at_start = 0;
	if (progress_open(&work->counter, measurement, err))
		return -1;
	/* The command may be the one to make the file. */
	return progress_read(&work->counter, &work->at_start, err) == READING_FAILED ? -1 : 0;
}

static int read_work(struct work *work, struct error *err)
{
	double count;

	if (progress_read(&work->counter, &count, err) != READING_DONE)
		return -1;
	if (count - work->at_start < 1 / MAX_FIGURE)
		return fail(err, "%s went from %g to %g, and --progress needs a number that grows",
			    work->counter.source, work->at_start, count);
	work->done = count - work->at_start;
	return 0;
}

void work_stop(struct measurement *measurement)
{
	struct work *work = &measurement->work;
	struct error problem;

	if (!measurement->plan->progress)
		return;
	work->done = 0;
	if (read_work(work, &problem) && !work->warned) {
		*append(&measurement->warnings) =
			xasprintf("the operations were not counted: %s", problem.message);
		work->warned = true;
	}
	progress_deinit(&work->counter);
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
	ret = capture_get_status(&measurement->link, latest);
	if (ret)
		return ret;
	if (latest != recording)
		add_counts(recording, latest);
	run = recording_whole(latest);
	run.progress = measurement->work.done;
	*append(&recording->runs) = run;
	return 0;
}

void runs_note_ending(const struct measurement *measurement, struct recording *recording)
{
	const struct plan *plan = measurement->plan;
	struct error ignored;

	recording->runs.items[recording->runs.count - 1].cut_short =
		measure_command_status(measurement, &ignored) ||
		(measurement->interrupted && (plan->command || plan->duration_ns));
}

bool runs_go_on(const struct measurement *measurement, const struct recording *recording)
{
	const struct plan *plan = measurement->plan;

	return recording->runs.count < plan->repeats && !recording_whole(recording).cut_short &&
	       (plan->command ? measurement->child.exited : !plan_targets_are_gone(plan));
}

int runs_prepare_next(struct measurement *measurement, struct error *err)
{
	struct plan *plan = measurement->plan;
	struct child *child = &measurement->child;

	/* A command that was the target is gone, and the next one takes its place. */
	if (plan->config.pids.count == 1 && plan->config.pids.items[0] == (u32)child->pid) {
		free(plan->config.pids.items);
		plan->config.pids = (struct u32_list){};
	}
	*child = (struct child){ child->name, child->path };
	measurement->ended_child = false;
	if (link_open(&measurement->link))
		return fail(err, "cannot reach the module again: %s", measurement->link.refusal);
	return 0;
}

void runs_list_warnings(struct measurement *measurement, const struct recording *recording)
{
	const struct run_list *runs = &recording->runs;
	double least = INFINITY, most = 0;

	if (runs->count < measurement->plan->repeats)
		*append(&measurement->warnings) = xasprintf("only %zu of %u runs were made", runs->count,
							    measurement->plan->repeats);
	for (size_t i = 0; i < runs->count; i++) {
		least = fmin(least, runs->items[i].progress);
		most = fmax(most, runs->items[i].progress);
	}
	if (least > 0 && most > UNEVEN_WORK * least)
		*append(&measurement->warnings) =
			xasprintf("the runs did from %g to %g operations; a --progress counter must not start over with each",
				  least, most);
}
