/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a measurement on the live kernel, and produces a recording. */
#ifndef MEASURE_MEASURE_H
#define MEASURE_MEASURE_H

#include "client/objects.h"
#include "measure/child.h"
#include "measure/command_output.h"
#include "measure/drain_thread.h"
#include "measure/runs.h"
#include "measure/sampler.h"
#include "recording/recorder.h"

/* With -I, the rows of the latest interval are in this slice, and all earlier rows in slice 0. */
#define INTERVAL_SLICE	1

/* Zeroed at first. */
struct measurement {
	struct measure_config *config;
	struct client client;
	struct module_info info;
	struct sources sources;		/* that every capture so far has had */
	bool has_sources;		/* a capture has started */
	struct blocked_list blocked;	/* of all runs */
	struct symbols symbols;
	struct catalog catalog;
	struct ksyms ksyms;
	struct objects objects;
	struct mounts mounts;
	struct cgroups cgroups;
	struct child child;
	struct pace pace;
	struct priority priority;
	struct drain_thread drainer;
	struct sampler sampler;
	struct counts counts;
	struct run_progress progress;
	struct metric metric;
	struct command_output output;	/* open only with a metric */
	struct string_list warnings;
	u64 caches_checked_ns;
	u64 started_ns;
	u64 interval_start_ns;
	bool has_launcher;	/* set by a caller that runs the command itself */
	enum child_state child_state;	/* when the run ended */
	bool left_running;	/* a descendant was still running after the run */
	bool survivor;		/* a descendant survived SIGKILL */
	bool ended_child;	/* we ended it, so its exit status means nothing */
	bool interrupted;	/* a signal stopped the run */
	char *repeat_error;	/* why a repeat could not start or a run has no metric, or NULL */

	/* Required if the config has an interval. The rows are named before the call. */
	int (*on_interval)(void *data, u64 from_ns, u64 to_ns, struct error *err);
	void *callback_data;

	/*
	 * For a run of unlimited length. If this is set, the recording has rows only during the
	 * call. It is called at least once before each on_interval, when the counters are up to
	 * date.
	 */
	void (*on_rows)(void *data);

	/*
	 * The caller sets this before measure_prepare(), and starts it before measure_run(). The
	 * recording then has rows only during on_segment, which is optional.
	 */
	struct recorder *recorder;
	void (*on_segment)(void *data);

	/*
	 * Called instead of sleeping between drains. It must return when @signals is readable or
	 * monotonic_ns() reaches @until_ns. Returns 0 to continue, 1 to stop as on SIGTERM, or -1.
	 */
	int (*on_idle)(void *data, int signals, u64 until_ns, struct error *err);
};

/*
 * Does every check that can reject the user's input, without starting a capture or the command.
 * With a command it may return in a forked child, so the caller must not have started a thread.
 */
int measure_prepare(struct measurement *measurement, struct measure_config *config, struct error *err);

/* Update the sources of @measurement from the capture that @client has just started or stopped. */
int measure_read_sources(struct measurement *measurement, struct client *client);

/* Handle the sampling error @err: "record" continues without samples, but "profile" fails. */
int measure_without_samples(struct measurement *measurement, struct error *err);

/* Likewise for the error that the lock functions cannot be hooked. */
int measure_without_holds(struct measurement *measurement, struct error *err);

/* The lock types whose holds it sees: bit N for type N. */
u64 measure_hold_types(const struct measurement *measurement);

/*
 * Measure until the command or the targets exit, the duration is over, or a signal arrives. With
 * repeats, start another run as long as the last one succeeded.
 */
int measure_run(struct measurement *measurement, struct recording *recording, struct error *err);

/* The status to exit with, or -1 if there is a repeat_error. Unless it is 0, @err says why. */
int measure_command_status(const struct measurement *measurement, struct error *err);

void measure_deinit(struct measurement *measurement);

#endif
