/* SPDX-License-Identifier: GPL-2.0-only */
/* The stages of an experiment, in order. Each returns at once if the experiment is over. */
#ifndef EXPERIMENT_STAGES_H
#define EXPERIMENT_STAGES_H

#include "experiment/state.h"

/* Hooks go after an RCU Tasks grace period, which a task that loops in the kernel holds up. */
#define MAX_UNHOOKING_NS	(3 * NSEC_PER_SEC)

/* Before the workload starts: let other commands' hooks on the lock functions go, or else keep them. */
void settle_earlier_hooks(struct experiment *experiment);

/* With --progress: start the command, wait for the counter to move, and choose the epoch length. */
void warm_up(struct experiment *experiment);

/* Without -L: add a trial for each of the lock classes with the most wait time. */
void scan_locks(struct experiment *experiment);

/* Before the workload starts: look up the functions that the trace needs. */
int tracing_prepare(struct experiment *experiment, struct error *err);
void tracing_deinit(struct tracing *tracing);

void trace_workload(struct experiment *experiment);

/* Sets the class and the trials of each instance in @trace. */
void name_instances(struct experiment *experiment, struct trace *trace);

/* Give each trial its projection, even if the experiment is over, unless it has failed. */
void project_fixes(struct experiment *experiment);

/* Choose the levels of the open @capture, if need be by observing its lock without a delay. */
void run_pilot(struct experiment *experiment, struct trial_capture *capture);

/* What the unsettled trials need for a verdict, if there is little noise. */
u64 time_for_rounds(const struct experiment *experiment);

/* For each lock in turn, run the pilot, and rounds until its verdict is settled or only @kept_ns is left. */
void run_rounds(struct experiment *experiment, u64 kept_ns);

/*
 * Where that helps, replace projections with those from trace_sleeping_locks(). This comes last because
 * it detaches hooks, behind which no capture could start. The trace stays empty if it cannot be taken
 * with @kept_ns to spare.
 */
u64 time_for_second_trace(const struct experiment *experiment);
void project_from_second_trace(struct experiment *experiment);
void trace_sleeping_locks(struct experiment *experiment, u64 kept_ns);

#endif
