/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A trial is a delay that changes while its capture runs, with totals of its effect on the
 * locks. It uses the locks, the lease and the injection counts of the capture's only delay.
 */
#ifndef LOCKCTL_INJECT_TRIAL_H
#define LOCKCTL_INJECT_TRIAL_H

#include <linux/bitmap.h>
#include <linux/hrtimer.h>

#include "core/waits.h"
#include "core/watch.h"

struct capture;

/* One word, so that a probe never sees half of a change. */
union delay_setting {
	struct {
		u32 ns;
		u8 site;		/* enum lockctl_site */
		bool placebo;
	};
	u64 word;
};

/* The tasks that use the trial's locks. Tasks whose IDs hash alike count as one. */
struct trial_tasks {
	DECLARE_BITMAP(recent, LOCKCTL_TASK_BITS);
	DECLARE_BITMAP(known, LOCKCTL_TASK_BITS);	/* until they exit */
	pid_t pids[LOCKCTL_TASK_BITS];			/* of the tasks in @known */
};

struct trial_totals {
	u64 use[__LOCKCTL_USE_COUNT];
	u64 spread[LOCKCTL_LOCK_BUCKETS];
};

struct trial_cpu {
	struct trial_totals totals;	/* any context adds to it */
	u64 placebo_due_ns;		/* likewise: placebo time not yet injected */
	struct trial_totals reported;

	struct trial *trial;
	struct hrtimer timer;
	unsigned int cpu;
	unsigned int task_cursor;
	u64 sampled_ns;
};

struct trial {
	union delay_setting setting;
	struct capture *capture;
	struct trial_cpu __percpu *cpus;
	struct watch *watch;		/* its own timer never runs */
	struct ranges slow_paths;	/* filled in by the caller */
	DECLARE_BITMAP(types, LOCKCTL_NR_TYPES);
	struct trial_tasks tasks;
	u64 reported[__LOCKCTL_USE_COUNT];	/* for the totals that are not per-CPU */
};

/* As enum lockctl_effect_attr. */
struct trial_effect {
	struct trial_totals totals;
	unsigned long types;
	unsigned long tasks[BITS_TO_LONGS(LOCKCTL_TASK_BITS)];
	u32 watched;
};

/* These sleep, and the caller serializes them. The delay of @capture must be configured. */
struct trial *lc_trial_alloc(struct capture *capture);
void lc_trial_set_delay(struct trial *trial, union delay_setting setting);
void lc_trial_reset(struct trial *trial);

/* Fills the zeroed @effect with what has happened since the last call. */
void lc_trial_collect(struct trial *trial, struct trial_effect *effect);

/* These accept NULL. */
void lc_trial_stop(struct trial *trial);
void lc_trial_free(struct trial *trial);
size_t lc_trial_bytes(const struct trial *trial);

/* These two run in the lock probes. The first returns whether @wait belongs to the trial. */
bool lc_trial_wait_begin(struct trial *trial, struct probe_context *context, struct open_wait *wait,
			 const struct wait_info *info);

/* For a wait that belongs to the trial. Returns whether a delay is to follow. */
bool lc_trial_wait_end(struct trial *trial, const struct open_wait *wait,
		       const struct wait_result *result);

/* The target is about to release one of its locks. Returns whether a delay is to come first. */
bool lc_trial_release(struct trial *trial);

#endif
