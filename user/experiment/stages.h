/* SPDX-License-Identifier: GPL-2.0-only */
/* The stages of an experiment, in order. Each returns at once if the experiment is over. */
#ifndef EXPERIMENT_STAGES_H
#define EXPERIMENT_STAGES_H

#include "experiment/state.h"

/* With --progress: start the command, wait for the counter to move, and choose the epoch length. */
void warm_up(struct experiment *experiment);

/* Without -L: add a trial for each of the lock classes with the most wait time. */
void scan_locks(struct experiment *experiment);

/* Before the workload starts: look up the functions that the trace needs. */
int tracing_prepare(struct experiment *experiment, struct error *err);
void tracing_deinit(struct tracing *tracing);

void trace_workload(struct experiment *experiment);

/* Sets the class and the trials of each instance in @trace. The classes point into @names. */
void name_instances(struct experiment *experiment, const struct trace *trace, struct recording *names);

/*
 * Give each trial its projection, even if the experiment is over, unless it has failed. Where that helps,
 * it calls trace_sleeping_locks(). That leaves its trace empty if it cannot start it within @spare_ns, or
 * cannot finish it.
 */
void project_fixes(struct experiment *experiment);
void trace_sleeping_locks(struct experiment *experiment, u64 spare_ns);

/* Choose the levels of the open @capture, if need be by observing its lock without a delay. */
void run_pilot(struct experiment *experiment, struct trial_capture *capture);

/* What the unsettled trials need for a verdict, if there is little noise. */
u64 time_for_rounds(const struct experiment *experiment);

/* For each lock in turn, run the pilot, and rounds until its verdict is settled. */
void run_rounds(struct experiment *experiment);

#endif
