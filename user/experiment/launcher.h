/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A helper process that runs one command on request. Captures target it, so they see each run with
 * its orphans, but never lockctl itself. It has its own process group. It kills what a run leaves
 * behind before the next run, and everything when lockctl exits or dies.
 */
#ifndef EXPERIMENT_LAUNCHER_H
#define EXPERIMENT_LAUNCHER_H

#include "measure/command_output.h"

enum launcher_role {
	LAUNCH_TIMED,		/* a run lasts until its descendants are done, or fails */
	LAUNCH_FOR_METRIC,	/* the same, but overdue descendants are killed without error */
	LAUNCH_ONCE,		/* descendants have no timeout */
	LAUNCH_PREPARATION,	/* descendants survive the runs; with setsid(), lockctl too */
};

struct run_outcome {
	bool ran;
	struct error error;	/* why it did not run */
	int wait_status;
	u64 ns;
};

/* When zeroed, there is no launcher. */
struct launcher {
	const char *name;	/* in messages */
	enum launcher_role role;
	struct command_output output;
	pid_t pid;
	int socket;		/* becomes readable when a run is over */
	bool running;
};

/* The caller has set the name and the role. Nothing runs yet. */
int launcher_start(struct launcher *launcher, char *const *argv, struct error *err);

int launcher_run(struct launcher *launcher, struct error *err);

/* Waits until the run is over, and reads its output. */
void launcher_collect(struct launcher *launcher, struct run_outcome *outcome);

/* Ends any run with SIGTERM, and after two seconds with SIGKILL. Can be called repeatedly. */
void launcher_stop(struct launcher *launcher);
void launcher_deinit(struct launcher *launcher);

#endif
