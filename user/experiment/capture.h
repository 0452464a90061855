/* SPDX-License-Identifier: GPL-2.0-only */
/* The capture that runs the trial of one lock. Requests return as client_send() does. */
#ifndef EXPERIMENT_CAPTURE_H
#define EXPERIMENT_CAPTURE_H

#include "client/capture.h"
#include "estimate/usage.h"
#include "measure/measure.h"

/* Closed when zeroed. */
struct trial_capture {
	struct trial trial;
	struct lock_set locks;
	struct client client;
	bool done;
	bool predicts;			/* at the last check, as in struct finding */
	u32 next_check;		/* the round after which to check for @done */
	u32 watched;
	u64 renewed_ns;
	u64 epoch_ns;		/* with a progress counter */

	u64 longest_delay_ns;	/* as for choose_levels() */
	struct usage pilot;
};

/* Only resolves the name. The capture then needs trial_capture_deinit(), which frees its trial too. */
int trial_capture_init(struct trial_capture *capture, const char *lock, struct measurement *measurement,
		       struct error *err);
void trial_capture_deinit(struct trial_capture *capture);

/* A trial whose lock was traced also hooks the lock functions at @lock_functions. */
int trial_capture_open(struct trial_capture *capture, struct measurement *measurement,
		       const struct u64_list *lock_functions, struct error *err);
void trial_capture_close(struct trial_capture *capture, struct measurement *measurement);

/*
 * Change the delay setting, and add the statistics since the last change to @stats, unless it is
 * NULL.
 */
int trial_capture_set_delay(struct trial_capture *capture, const struct delay_setting *setting,
			    struct trial_stats *stats);
struct delay_setting trial_capture_setting_of(const struct trial_capture *capture, const struct level *level);

/* Each watched instance slows every timer sample, and with this many most have been freed. */
static inline bool trial_capture_should_reset(const struct trial_capture *capture)
{
	return capture->watched > LOCKCTL_MAX_WATCHED / 4;
}

/* Renews the lease if that is due. Call it at least four times a second. */
int trial_capture_renew_lease(struct trial_capture *capture);

#endif
