/* SPDX-License-Identifier: GPL-2.0-only */
/* The stages of an experiment, in order. Each returns at once if the experiment is over. */
#ifndef EXPERIMENT_STAGES_H
#define EXPERIMENT_STAGES_H

#include "experiment/state.h"

/* With --progress: start the command, wait for the counter to move, and choose the epoch length. */
void warm_up(struct experiment *experiment);

/* Without -L: open a capture for each of the lock classes with the most wait time. */
void scan_locks(struct experiment *experiment);

/* Observe each lock without a delay, and choose its levels. */
void run_pilot(struct experiment *experiment);

/* Without -L: keep the captures whose locks have the most waiters. */
void keep_most_contended(struct experiment *experiment);

/* Run a round for each lock in turn, until all verdicts are settled. */
void run_rounds(struct experiment *experiment);

/*
 * Measure hold times on the active @capture for about @ns, and update its trial. This disturbs the
 * workload, so it is never done during an epoch.
 */
void time_holds(struct experiment *experiment, struct trial_capture *capture, u64 ns);

#endif
