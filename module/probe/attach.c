// SPDX-License-Identifier: GPL-2.0-only
#include <linux/lockdep.h>
#include <linux/tracepoint.h>
#include <trace/events/lock.h>
#include <trace/events/sched.h>

#include "core/capture.h"
#include "core/dispatch.h"
#include "core/sleepers.h"
#include "lib/compat.h"
#include "lib/tracepoints.h"
#include "probe/attach.h"
#include "probe/probe.h"

static void probe_begin_preemptible(void *unused, void *lock, unsigned int flags)
{
	preempt_disable_notrace();
	lc_probe_begin(NULL, lock, flags);
	preempt_enable_notrace();
}

static void probe_end_preemptible(void *unused, void *lock, int ret)
{
	preempt_disable_notrace();
	lc_probe_end(NULL, lock, ret);
	preempt_enable_notrace();
}

/* Runs in the parent, before the child does. */
static void probe_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	unsigned int i;

	preempt_disable_notrace();
	for_each_capture_index(i, dispatch_present())
		lc_target_follow_fork(&lc_dispatch.captures[i]->target, parent, child);
	preempt_enable_notrace();
}

/* Unlike the above, it sees io_uring's threads too. Runs under the run queue's lock. */
static void probe_new_thread(void *unused, struct task_struct *task)
{
	lc_sleepers_count_thread();
}

/* Attached in this order and detached in reverse, so each begin that we see has its end. */
static void *const probes[NR_REQUIRED_TRACEPOINTS] = {
	[TP_FORK] = probe_fork,
	[TP_WAKEUP_NEW] = probe_new_thread,
	[TP_CONTENTION_END] = COMPAT_PREEMPTIBLE_PROBES ? probe_end_preemptible : lc_probe_end,
	[TP_CONTENTION_BEGIN] = COMPAT_PREEMPTIBLE_PROBES ? probe_begin_preemptible :
							    lc_probe_begin,
};

/* Tracepoints are found by name, so nothing else would notice if their arguments changed. */
static void __maybe_unused check_prototypes(void)
{
	check_trace_callback_type_sched_process_fork(probe_fork);
	check_trace_callback_type_sched_wakeup_new(probe_new_thread);
	check_trace_callback_type_contention_end(lc_probe_end);
	check_trace_callback_type_contention_begin(lc_probe_begin);
}

static unsigned int nr_attached;

void lc_probes_detach_to(enum probe_set set)
{
	lockdep_assert_held(&lc_dispatch_mutex);

	if (nr_attached <= set)
		return;
	while (nr_attached > set) {
		nr_attached--;
		lc_tracepoint_detach(nr_attached, probes[nr_attached], NULL);
	}
	tracepoint_synchronize_unregister();
}

int lc_probes_attach(enum probe_set set)
{
	int err = 0;

	lockdep_assert_held(&lc_dispatch_mutex);

	while (!err && nr_attached < set) {
		err = lc_tracepoint_attach(nr_attached, probes[nr_attached], NULL);
		nr_attached += !err;
	}
	return err;
}
