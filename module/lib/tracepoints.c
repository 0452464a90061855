// SPDX-License-Identifier: GPL-2.0-only
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/printk.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "lib/tracepoints.h"

static const char *const names[NR_TRACEPOINTS] = {
	[TP_FORK] = "sched_process_fork",
	[TP_WAKEUP_NEW] = "sched_wakeup_new",
	[TP_CONTENTION_END] = "contention_end",
	[TP_CONTENTION_BEGIN] = "contention_begin",
	[TP_CONTENDED_RELEASE] = "contended_release",
	[TP_SWITCH] = "sched_switch",
	[TP_WAKING] = "sched_waking",
	[TP_SOFTIRQ_EXIT] = "softirq_exit",
	[TP_SOFTIRQ_ENTRY] = "softirq_entry",
	[TP_CGROUP_ATTACH] = "cgroup_attach_task",
};

static struct tracepoint *tracepoints[NR_TRACEPOINTS];

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	int id = match_string(names, NR_TRACEPOINTS, tracepoint->name);

	if (id >= 0)
		tracepoints[id] = tracepoint;
}

int lc_tracepoints_find(void)
{
	enum tracepoint_id id;

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (id = 0; id < NR_REQUIRED_TRACEPOINTS; id++) {
		if (!tracepoints[id]) {
			pr_err("this kernel has no %s tracepoint\n", names[id]);
			return -ENOENT;
		}
	}
	return 0;
}

bool lc_tracepoint_exists(enum tracepoint_id id)
{
	return tracepoints[id];
}

int lc_tracepoint_attach(enum tracepoint_id id, void *probe, void *data)
{
	return lc_tracepoint_exists(id) ?
	       tracepoint_probe_register(tracepoints[id], probe, data) : -ENOENT;
}

void lc_tracepoint_detach(enum tracepoint_id id, void *probe, void *data)
{
	tracepoint_probe_unregister(tracepoints[id], probe, data);
}
