// SPDX-License-Identifier: GPL-2.0-only
/* How long a rig's critical sections are. That disturbs the workload, so it is in no epoch. */
#include "experiment/stages.h"

/* With fewer than this from polling, hand-offs may tell more. */
#define FEW_HOLDS	30

static const struct holds *best_holds(const struct rig *rig)
{
	u64 polled = holds_count(&rig->polled);

	return polled >= min_u64(FEW_HOLDS, holds_count(&rig->handed_off)) ? &rig->polled :
									     &rig->handed_off;
}

/* A hand-off needs a waiter behind the next holder. Where that is rare, a delay brings it about. */
static void listen_for_handoffs(struct lab *lab, struct rig *rig, u32 ns)
{
	u32 delay_ns = usage_waiters(&rig->pilot) < 1 ? delay_like_a_wait(&rig->pilot) : 0;

	lab_dose(lab, rig, &(struct dose){ LOCKCTL_SITE_END, delay_ns }, NULL);
	if (!lab->over)
		lab_check(lab, rig, capture_gauge(&rig->link, ns, true, &rig->handed_off));
	lab_dose(lab, rig, &(struct dose){ LOCKCTL_SITE_END }, NULL);
}

void time_sections(struct lab *lab, struct rig *rig, u64 ns)
{
	struct holders holders = usage_holders(&rig->pilot, &rig->trial);

	ns = min_u64(ns, LOCKCTL_MAX_GAUGE_NS / 2);
	if (!lab->over && holders.running + holders.resting > 0)
		lab_check(lab, rig, capture_gauge(&rig->link, ns, false, &rig->polled));
	if (rig->pilot.use[LOCKCTL_USE_WAITS] > 0 && !holds_count(&rig->polled))
		listen_for_handoffs(lab, rig, ns);
	holds_summarize(best_holds(rig), &rig->trial);
}
