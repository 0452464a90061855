/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps around each run: count its operations, end its workload, and add it to the recording. */
#ifndef MEASURE_RUNS_H
#define MEASURE_RUNS_H

#include <signal.h>

#include "measure/progress.h"
#include "recording/recording.h"

/* The operations of the current run, with --progress. */
struct run_progress {
	struct progress counter;
	double at_start;
	double done;		/* 0 if it is not known */
	bool warned;
};

/* Call just before the capture starts, with the command held, and just after it stops. */
int run_progress_start(struct measurement *measurement, struct error *err);
void run_progress_stop(struct measurement *measurement);

/* For --metric, before the first run. */
int run_metric_prepare(struct measurement *measurement, struct error *err);

/* After runs_record_ending(): read the command's output, and give @run, if there is one, its metric. */
void run_metric_finish(struct measurement *measurement, struct run *run);

/* Add the run of the stopped capture to @recording. Returns as client_send() does. */
int runs_add(struct measurement *measurement, struct recording *recording);

/* Add the time blocked in the run whose capture has just stopped. Returns in the same way. */
int runs_add_blocked(struct measurement *measurement, struct recording *recording);

/* Whether the command and its descendants, or else the targets, have no more work to measure. */
bool runs_workload_is_over(struct measurement *measurement);

/* After the capture: end all processes of the run. @stop is zeroed unless a signal stopped it. */
void runs_end_workload(struct measurement *measurement, siginfo_t *stop);

/* After runs_end_workload(): record whether the run was complete. */
void runs_record_ending(const struct measurement *measurement, struct recording *recording);

/* Whether the config asks for another run, and the last one succeeded. */
bool runs_should_repeat(const struct measurement *measurement, const struct recording *recording);
int runs_prepare_next(struct measurement *measurement, struct error *err);

/* Add to the measurement's warnings, after its last run. */
void runs_list_warnings(struct measurement *measurement, const struct recording *recording);

#endif
