// SPDX-License-Identifier: GPL-2.0-only
/*
 * The runs of a measurement: for each, start a capture, drain it until the workload ends, and stop it.
 * Rows enter the tool in drain().
 */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "client/checks.h"
#include "measure/descendants.h"
#include "measure/measure.h"
#include "measure/rows.h"
#include "measure/scheduling.h"
#include "recording/holds.h"
#include "util/clock.h"

#define NEVER			(~0ULL)

/* Rows are delivered in batches of this size, so that a long interval does not pile them up. */
#define BATCH_ROWS		4096

/* Between drains of the objects alone. It is a little under the longest time between checks. */
#define OBJECTS_PERIOD_NS	(200 * NSEC_PER_MSEC)

/* The signalfd only wakes the callback. await_signal() still dequeues the signal. */
static int run_idle_callback(struct measurement *measurement, u64 until, struct error *err)
{
	struct pollfd pending = { .events = POLLIN };
	sigset_t signals;
	int ret;

	awaited_signals(&signals);
	pending.fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (pending.fd < 0)
		return fail(err, "cannot watch for signals: %s", strerror(errno));
	do {
		ret = measurement->on_idle(measurement->callback_data, pending.fd, until, err);
	} while (!ret && monotonic_ns() < until && !poll(&pending, 1, 0));
	close(pending.fd);
	return ret;
}

/* Returns 1, with the details in @stop, if we are asked to stop; or else 0 or -1. */
static int sleep_until(struct measurement *measurement, u64 until, siginfo_t *stop, struct error *err)
{
	int ret;

	if (!measurement->on_idle)
		return await_signal(until, stop);
	ret = run_idle_callback(measurement, until, err);
	if (ret > 0)
		*stop = (siginfo_t){ .si_signo = SIGTERM };
	return ret ?: await_signal(0, stop);
}

static int fail_request(const struct client *client, const char *doing, struct error *err)
{
	return fail(err, "cannot %s the capture: %s", doing, client->error_text);
}

static int drain(struct measurement *measurement, struct recording *recording, struct error *err)
{
	const struct measure_config *config = measurement->config;
	struct drained drained = { .objects = config->capture.objects ? &measurement->objects : NULL };
	int ret;

	ret = drain_thread_fetch_rows(&measurement->drainer, &measurement->client, &measurement->pace,
				      &drained);
	capture_add_rows(&drained, &measurement->ksyms, recording, config->interval_ns ? INTERVAL_SLICE : 0);
	if (config->sampling.use)
		sampler_add_samples(&measurement->sampler, &drained.samples);
	raw_sample_list_deinit(&drained.samples);
	cgroups_name(&measurement->cgroups, recording);
	return ret ? fail_request(&measurement->client, "read", err) : 0;
}

static int read_counters(struct measurement *measurement, struct error *err)
{
	if (measurement->config->capture.counters.count &&
	    (capture_read_counters(&measurement->client, &measurement->counts) ||
	     capture_get_counter_status(&measurement->client, &measurement->counts)))
		return fail_request(&measurement->client, "read", err);
	return 0;
}

/* A caller that takes rows as they come also needs the current loss and delay counters. */
static int read_status(struct measurement *measurement, struct recording *recording,
		       struct error *err)
{
	if (measurement->on_rows && capture_get_status(&measurement->client, recording))
		return fail_request(&measurement->client, "read", err);
	return 0;
}

/* The interval ends at the time of the module's last reply, even if that was late. */
static int finish_interval(struct measurement *measurement, struct recording *recording,
			   struct error *err)
{
	struct drain_status status = { .dumped_ns = measurement->pace.drained_ns };

	if (read_counters(measurement, err) || read_status(measurement, recording, err))
		return -1;
	if (measurement->config->capture.counters.count &&
	    capture_get_drain_status(&measurement->client, &status))
		return fail_request(&measurement->client, "read", err);
	return end_interval(measurement, recording, status.dumped_ns, err);
}

/*
 * Stacks and cgroups must be named while their code or directory exists. With any further part of
 * the key, a table that is half full takes no more samples of callers.
 */
static bool needs_rows_early(const struct measurement *measurement)
{
	const struct measure_config *config = measurement->config;

	return config->capture.key & ~(LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS) || config->capture.min_wait_ns ||
	       config->sampling.use || config->holds || config->interval_ns || measurement->recorder ||
	       measurement->on_rows || objects_will_forget(&measurement->objects);
}

static int drain_if_needed(struct measurement *measurement, struct recording *recording, struct error *err)
{
	struct objects *objects = &measurement->objects;
	struct drain_status status;

	if (needs_rows_early(measurement))
		return drain(measurement, recording, err);
	if (capture_get_drain_status(&measurement->client, &status))
		return fail_request(&measurement->client, "read", err);
	if (!pace_leave_rows(&measurement->pace, &status))
		return drain(measurement, recording, err);
	drain_thread_postpone(&measurement->drainer, &measurement->pace);
	ksyms_update(&measurement->ksyms);
	if (measurement->config->capture.objects && monotonic_ns() - objects->drained_ns >= OBJECTS_PERIOD_NS &&
	    capture_drain_objects(&measurement->client, objects))
		return fail_request(&measurement->client, "read", err);
	return 0;
}

static int drain_once(struct measurement *measurement, struct recording *recording, struct error *err)
{
	const struct measure_config *config = measurement->config;

	if (config->delays.count && capture_renew(&measurement->client))
		return fail_request(&measurement->client, "renew", err);
	if (drain_if_needed(measurement, recording, err))
		return -1;
	command_output_trim(&measurement->output);
	if (monotonic_ns() - measurement->caches_checked_ns >= NSEC_PER_SEC) {
		catalog_warn_new_caches(&measurement->catalog);
		measurement->caches_checked_ns = monotonic_ns();
	}
	if (measurement->on_rows && recording->rows.count + recording->holds.rows.count >= BATCH_ROWS)
		deliver_rows(measurement, recording);
	if (!pace_interval_is_over(&measurement->pace))
		return 0;
	return finish_interval(measurement, recording, err);
}

/* Returns 1 if the run is over, or else 0 or -1. The exit of an orphan does not cause a drain. */
static int wait_for_next_drain(struct measurement *measurement, u64 until, siginfo_t *stop, struct error *err)
{
	int ret;

	do {
		u64 poll_ns = measurement->child.exited ? monotonic_ns() + CHILD_POLL_NS : NEVER;

		ret = sleep_until(measurement, min_u64(until, poll_ns), stop, err) ?:
		      runs_workload_is_over(measurement);
	} while (!ret && monotonic_ns() < until);
	return ret;
}

static int drain_until_done(struct measurement *measurement, struct recording *recording, siginfo_t *stop,
			    struct error *err)
{
	u64 duration_ns = measurement->config->duration_ns;
	u64 deadline = duration_ns ? measurement->started_ns + duration_ns : NEVER;

	for (;;) {
		u64 next_ns;
		int over;

		if (save_segment_if_due(measurement, recording, err))
			return -1;
		next_ns = pace_next(&measurement->pace, monotonic_ns(), thread_cpu_ns());
		over = wait_for_next_drain(measurement, min_u64(next_ns, deadline), stop, err);
		if (over < 0)
			return -1;
		if (over || monotonic_ns() >= deadline)
			return 0;
		if (drain_once(measurement, recording, err))
			return -1;
	}
}

static int finish_capture(struct measurement *measurement, struct recording *recording,
			  struct error *err)
{
	struct client *client = &measurement->client;

	if (capture_stop(client) || measure_read_sources(measurement, client))
		return fail_request(client, "stop", err);
	recording->sources = measurement->sources;
	run_progress_stop(measurement);
	if (drain(measurement, recording, err) || read_counters(measurement, err))
		return -1;
	catalog_warn_new_caches(&measurement->catalog);
	sampler_fetch_code(&measurement->sampler, client);
	if (runs_add_blocked(measurement, recording) || runs_add(measurement, recording))
		return fail_request(client, "read", err);
	return 0;
}

static int start_capture(struct measurement *measurement, struct error *err)
{
	struct client *client = &measurement->client;
	struct measure_config *config = measurement->config;
	int ret = ksyms_start_capture(&measurement->ksyms, client, &config->capture);

	if (ret == -EOPNOTSUPP && measure_config_fall_back_to_timer(config))
		ret = ksyms_start_capture(&measurement->ksyms, client, &config->capture);
	if (ret == -ENXIO || ret == -EADDRINUSE) {
		error_set(err, STATUS_FAILED, "%s", client->error_text);
		if (measure_without_holds(measurement, err))
			return -1;
		ret = ksyms_start_capture(&measurement->ksyms, client, &config->capture);
	}
	if (ret == -EOPNOTSUPP && config->sampling.use)
		return fail(err, "cannot sample %s: %s", config->capture.sampling.event.name,
			    client->error_text);
	return ret ? fail_request(client, "start", err) : 0;
}

/* With nothing to count, the command should not run at all. */
static int check_counters(struct measurement *measurement, struct error *err)
{
	const struct counts *counts = &measurement->counts;

	if (!counts->events->count)
		return 0;
	if (capture_get_counter_status(&measurement->client, &measurement->counts))
		return fail_request(&measurement->client, "read", err);
	for (size_t i = 0; i < counts->events->count; i++)
		if (!counts->errors[i])
			return 0;
	return fail(err, "cannot count %s: %s", counts->events->items[0].name,
		    counter_error_text(counts->errors[0]));
}

static int start_pace(struct measurement *measurement, struct error *err)
{
	const struct measure_config *config = measurement->config;
	struct drain_status status;

	if (capture_get_drain_status(&measurement->client, &status))
		return fail_request(&measurement->client, "read", err);
	measurement->pace = (struct pace){
		.interval_ns = config->interval_ns,
		.frequency = config->capture.sampling.frequency,
		.one_cpu = is_bound_to_one_cpu(),
	};
	pace_init(&measurement->pace, &status, monotonic_ns(), thread_cpu_ns());
	if (status.rows.entries || status.samples.entries)
		drain_thread_start(&measurement->drainer, &measurement->client, &measurement->pace,
				   &measurement->priority);
	return 0;
}

static void describe_holds(const struct measurement *measurement, struct recording *recording)
{
	const struct capture_holds *holds = &measurement->config->capture.holds;
	struct hold_source *source = &recording->holds.source;

	recording->profile.sampling.holding.hooked = measurement->config->sampling.holding &&
						     measure_hold_types(measurement);
	if (!holds->key || !measure_hold_types(measurement))
		return;
	source->types = measure_hold_types(measurement);
	source->key = holds->key;
	source->only_caused = holds->only_caused;
	source->needless = needless_hold_types(&measurement->info.sources);
}

static int start_run(struct measurement *measurement, struct recording *recording,
		     const sigset_t *child_mask, struct error *err)
{
	struct child *child = &measurement->child;
	struct measure_config *config = measurement->config;
	bool first = !recording->runs.count;

	child->output = config->metric ? &measurement->output.fd : NULL;
	if (config->command &&
	    child_fork(child, config->command, child_mask, config->command_output_to_stderr, err))
		return -1;
	if (measure_config_follows_command(config))
		*append(&config->capture.pids) = child->pid;
	if (first && config->sampling.use &&
	    sampler_open(&measurement->sampler, config, &measurement->ksyms, recording, err) &&
	    measure_without_samples(measurement, err))
		return -1;
	config->capture.slice_ns = recording->slice_ns;
	priority_raise(&measurement->priority);
	if (run_progress_start(measurement, err) || start_capture(measurement, err))
		return -1;
	measurement->started_ns = monotonic_ns();
	if (measure_read_sources(measurement, &measurement->client))
		return fail_request(&measurement->client, "read", err);
	recording->sources = measurement->sources;
	if (first && config->sampling.use)
		sampler_describe(&measurement->sampler);
	describe_holds(measurement, recording);
	if (check_counters(measurement, err) || start_pace(measurement, err))
		return -1;
	return config->command ? child_release(child, err) : 0;
}

static void describe_capture(const struct measurement *measurement, struct recording *recording)
{
	const struct measure_config *config = measurement->config;

	recording->origin.build_id = recording->origin.build_id ?: running_build_id(NULL);
	recording->key = config->capture.key;
	recording->progress = config->progress ? xstrdup(config->progress) : NULL;
	recording->slice_ns = config->sliced ? FIRST_SLICE_NS : 0;
	for (size_t i = 0; i < config->delays.count; i++)
		*append(&recording->delays) = (struct delay){
			.lock = xstrdup(config->delays.items[i].lock),
			.ns = config->delays.items[i].ns,
		};
}

static void close_capture(struct measurement *measurement)
{
	drain_thread_stop(&measurement->drainer);
	client_close(&measurement->client);
	priority_restore(&measurement->priority);
}

static int finish_run(struct measurement *measurement, struct recording *recording,
		      struct error *err)
{
	siginfo_t stop = {};
	int ret = drain_until_done(measurement, recording, &stop, err) ?:
		  finish_capture(measurement, recording, err);

	close_capture(measurement);
	runs_end_workload(measurement, &stop);
	if (!ret)
		runs_record_ending(measurement, recording);
	run_metric_finish(measurement, ret ? NULL : &recording->runs.items[recording->runs.count - 1]);
	return ret;
}

static int run_all(struct measurement *measurement, struct recording *recording,
		   const sigset_t *child_mask, struct error *err)
{
	int ret = start_run(measurement, recording, child_mask, err) ?:
		  finish_run(measurement, recording, err);

	while (!ret && runs_should_repeat(measurement, recording)) {
		/* If a later run cannot start, keep the earlier ones. */
		if (runs_prepare_next(measurement, err) ||
		    start_run(measurement, recording, child_mask, err)) {
			measurement->repeat_error = xstrdup(err->message);
			break;
		}
		ret = finish_run(measurement, recording, err);
	}
	close_capture(measurement);
	return ret;
}

int measure_run(struct measurement *measurement, struct recording *recording, struct error *err)
{
	sigset_t signals, original;
	siginfo_t stop;
	int ret;

	awaited_signals(&signals);
	/* If the reader of the output goes away, we still have to end the command before we exit. */
	if (measurement->config->interval_ns)
		sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, &original);

	describe_capture(measurement, recording);
	ret = run_all(measurement, recording, &original, err);
	runs_list_warnings(measurement, recording);
	if (!ret && measurement->config->interval_ns)
		ret = end_interval(measurement, recording, recording->elapsed_ns, err);
	else if (!ret)
		name_rows(measurement, recording);
	if (!ret)
		sampler_name(&measurement->sampler, &measurement->warnings);
	ret = ret ?: save_last_segment(measurement, recording, err);

	/* Discard a second Ctrl-C, which would kill us before the results are printed. */
	while (await_signal(0, &stop))
		;
	/* Keep SIGHUP blocked too: a closing terminal sends one, and its shell another. */
	sigaddset(&original, SIGHUP);
	sigprocmask(SIG_SETMASK, &original, NULL);
	return ret;
}

int measure_command_status(const struct measurement *measurement, struct error *err)
{
	const struct child *child = &measurement->child;

	if (measurement->repeat_error)
		return fail(err, "%s", measurement->repeat_error);
	if (!child->exited || measurement->ended_child)
		return STATUS_DONE;
	return child_exit_status(child->name, child->wait_status, err);
}
