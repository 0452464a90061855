/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The state of a running experiment: its workload, its clock and its captures. Whatever ends it,
 * including a failure, sets @over, and from then on every step returns at once. So the stages need
 * only check @over, and their finished rounds are kept.
 */
#ifndef EXPERIMENT_STATE_H
#define EXPERIMENT_STATE_H

#include "client/trace.h"
#include "experiment/capture.h"
#include "experiment/config.h"
#include "experiment/launcher.h"
#include "experiment/scheduling.h"
#include "measure/measure.h"
#include "util/types.h"

#define FOREVER	(~0ULL)

/* Shows how much of the budget is spent, if stderr is a terminal. Never shown when zeroed. */
struct bar {
	bool wanted;
	bool shown;
	u64 next_ns;
};

void bar_init(struct bar *bar, bool quiet);

/* Call before printing anything else. */
void bar_erase(struct bar *bar);

/* What one trace has found. */
struct trace {
	struct trace_info info;
	struct replay replay;
	struct recording names;		/* to which the classes of its instances point */
	double hookless_speedup;	/* of the progress, from the windows to no hooks; 0: unknown */
};

/* The capture that has a trace, and what it needs. */
struct tracing {
	struct u64_list functions;	/* the lock functions */
	struct u64_list callees;	/* of --move */
	struct range_list sites;	/* of --site */
	struct range_list helpers;	/* through which that may take its locks */
	char *obstacle;			/* why there can be no trace, or NULL */
	struct client client;		/* once stopped, it keeps the lock functions' hooks */
	struct client keeper;		/* does so until then, if they were there already */
	struct trace all;
	u64 tracing_ns;			/* what it took to take that, and to replay it */
	u64 replaying_ns;
	struct predict_config configs[MAX_TRIALS];	/* of those replays */
	u32 distorted;			/* bit N: trial N needs the next */
	struct trace sleeping;		/* without hooks on the spinning locks; it may stay empty */
};

/* The caller sets the first three, and leaves the rest zeroed. */
struct experiment {
	const struct experiment_config *config;
	struct measurement *measurement;
	struct recorder *recorder;	/* NULL if nothing is saved */

	struct launcher command;
	struct launcher preparation;
	struct metric metric;
	struct progress progress;
	struct scheduling scheduling;
	struct bar bar;
	char *status_text;		/* for the bar */

	struct client first_capture;	/* stopped; it keeps the hooks of the slow paths */
	struct tracing tracing;

	struct trial_capture *captures;
	size_t nr_captures;
	bool left_out;			/* a contended lock could not be selected */
	struct trial_capture *active;	/* the one that is switched on, or NULL */

	u64 started_ns;
	u64 woke_ns;
	u64 epoch_ns;			/* with a progress counter */
	bool stalled;			/* lockctl stalled, and a lease may have expired */

	u64 runs;			/* finished runs; the next two describe the last */
	u64 run_ns;
	double figure;
	u64 cycle_ns;			/* the shortest run, including --prepare */
	u64 cycle_start_ns;

	bool over;
	enum ending ending;
	int status;			/* -1 or a command's exit status; see @error */
	struct error error;
	const struct launcher *failed_launcher;	/* its last output lines explain @error; or NULL */
};

void experiment_end(struct experiment *experiment, enum ending ending);

/* The caller has set experiment->error. */
void experiment_fail(struct experiment *experiment);

/* Fail the experiment if @ret, the result of a request on @capture, is an error. */
void experiment_check(struct experiment *experiment, const struct trial_capture *capture, int ret);

void experiment_set_status(struct experiment *experiment, const char *format, ...) __printf(2, 3);
u64 experiment_time_left(const struct experiment *experiment);

/* What is left of the budget if @kept_ns of it is set aside. */
u64 time_beyond(const struct experiment *experiment, u64 kept_ns);

/* The first runs --prepare and waits for it. The second starts the command and does not wait. */
void experiment_prepare_run(struct experiment *experiment);
void experiment_start_run(struct experiment *experiment);

/* Returns whether all of @ns went by, without the end of a run or of the experiment. */
bool experiment_wait(struct experiment *experiment, u64 ns);

/* What was measured so far. It owns its strings and its list of trials, but no trial's contents. */
struct experiment_data experiment_snapshot(const struct experiment *experiment);

/* Call between rounds. A write error does not end the experiment: recorder_close() reports it. */
void experiment_save_if_due(struct experiment *experiment);

/* Switch off the active capture. */
void experiment_deactivate(struct experiment *experiment);

/* Opens @capture, and closes any other. */
void experiment_switch_to(struct experiment *experiment, struct trial_capture *capture);

/* All that have hooks on the lock functions. */
void experiment_close_captures(struct experiment *experiment);

/* Of the trials from number @first on. */
size_t count_unsettled(const struct experiment *experiment, size_t first);

/* Like trial_capture_set_delay(), for the open capture. */
void experiment_set_delay(struct experiment *experiment, struct trial_capture *capture,
			  const struct delay_setting *setting, struct trial_stats *stats);

/* How long a progress file may be empty while it is rewritten. */
#define REWRITE_NS	NSEC_PER_SEC

/* Returns false if it is over. A file may be missing or empty for @timeout_ns. */
bool experiment_read_progress(struct experiment *experiment, u64 timeout_ns, double *count);

/*
 * With the workload running, call @step until it returns true. @step should wait briefly. If the
 * command is repeated, this continues to the end of a run.
 */
void experiment_observe(struct experiment *experiment,
			bool (*step)(struct experiment *experiment, void *data), void *data);

#endif
