/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints that lockctl uses, found by name: not every kernel exports them. */
#ifndef LOCKCTL_LIB_TRACEPOINTS_H
#define LOCKCTL_LIB_TRACEPOINTS_H

#include <linux/types.h>

enum tracepoint_id {
	TP_FORK,
	TP_WAKEUP_NEW,
	TP_CONTENTION_END,
	TP_CONTENTION_BEGIN,
	NR_REQUIRED_TRACEPOINTS,
	TP_CONTENDED_RELEASE = NR_REQUIRED_TRACEPOINTS,
	TP_SWITCH,
	TP_WAKING,
	TP_SOFTIRQ_EXIT,
	TP_SOFTIRQ_ENTRY,
	TP_CGROUP_ATTACH,
	NR_TRACEPOINTS,
};

int lc_tracepoints_find(void);
bool lc_tracepoint_exists(enum tracepoint_id id);
int lc_tracepoint_attach(enum tracepoint_id id, void *probe, void *data);

/* The probe may still be running until tracepoint_synchronize_unregister(). */
void lc_tracepoint_detach(enum tracepoint_id id, void *probe, void *data);

#endif
