// SPDX-License-Identifier: GPL-2.0-only
/*
 * After a flip, a writer may still be using the old buffer. A grace period would wait for it,
 * but RCU's kthreads, even the expedited ones, queue behind the workload: with hundreds of
 * runnable tasks, the new buffer is full long before the grace period ends.
 *
 * So each CPU that has rows gets an IPI instead. Writers have preemption off and set a flag
 * while they run, so a CPU whose IPI finds no flag set has left the old buffer and has seen the
 * flip. A CPU without rows, such as an idle or isolated one, is not disturbed: insert() in
 * core/rows.c keeps a late first row out of its old buffer.
 */
#include <linux/completion.h>
#include <linux/kernel.h>
#include <linux/lockdep.h>

#include "core/capture.h"
#include "core/dispatch.h"
#include "hold/holds.h"
#include "pmu/sampler.h"
#include "probe/drain.h"

struct drain_sync {
	const struct capture *capture;
	atomic_t pending;		/* IPIs in flight, plus one while they are being sent */
	struct completion done;
};

static bool interrupted_a_writer(const struct capture *capture)
{
	unsigned int id;

	for (id = 0; capture->needs_waits && id < LOCKCTL_NR_CONTEXTS; id++)
		if (READ_ONCE(this_cpu_ptr(lc_probe_contexts)->of[id].busy))
			return true;
	return capture_sampler(capture) && lc_sampler_is_busy(capture->sampler);
}

static void ipi_done(struct drain_sync *sync)
{
	if (atomic_dec_and_test(&sync->pending))
		complete(&sync->done);
}

static void drain_ipi_handler(void *data)
{
	struct drain_cpu *local = data;

	lockdep_assert_irqs_disabled();

	local->may_write = interrupted_a_writer(local->sync->capture);
	ipi_done(local->sync);
}

/* Returns false if no CPU needed an IPI. Sleeps, since a CPU can be slow to handle one. */
static bool send_ipis(struct drain_sync *sync)
{
	bool sent = false;
	unsigned int cpu;

	atomic_set(&sync->pending, 1);
	reinit_completion(&sync->done);
	for_each_possible_cpu(cpu) {
		struct drain_cpu *remote = per_cpu_ptr(sync->capture->drain, cpu);

		if (!remote->may_write)
			continue;
		sent = true;
		remote->sync = sync;
		INIT_CSD(&remote->csd, drain_ipi_handler, remote);
		atomic_inc(&sync->pending);
		/* An offline CPU has no writers, and sees the flip when it comes back. */
		if (smp_call_function_single_async(cpu, &remote->csd)) {
			remote->may_write = false;
			ipi_done(sync);
		}
	}
	ipi_done(sync);
	wait_for_completion(&sync->done);
	return sent;
}

static void wait_for_writers(const struct capture *capture)
{
	struct drain_sync sync = { .capture = capture };
	unsigned int cpu;

	if (!capture->running)
		return;
	init_completion(&sync.done);
	for_each_possible_cpu(cpu)
		per_cpu_ptr(capture->drain, cpu)->may_write =
			lc_rows_are_pending(&capture->rows, cpu) ||
			lc_rows_are_pending(&capture->samples, cpu) ||
			(capture->objects && lc_rows_are_pending(&capture->objects->rows, cpu));
	while (send_ipis(&sync))
		cond_resched();
}

void lc_drain_begin(struct capture *capture)
{
	bool resumes = capture->rows.draining || capture->samples.draining;

	might_sleep();

	if (capture->holds)
		lc_holds_flip(capture->holds);
	/* Without preemption, dumped_ns is the time of the flip. */
	preempt_disable();
	lc_rows_flip(&capture->rows);
	lc_rows_flip(&capture->samples);
	/* After the rows, so that the objects of their waits are all in the retired buffers. */
	if (capture->objects)
		lc_rows_flip(&capture->objects->rows);
	lc_dispatch_invalidate_cookies();
	/* Resuming an abandoned dump does not extend the time that it covers. */
	if (!resumes)
		capture->dumped_ns = lc_capture_elapsed_ns(capture);
	preempt_enable();
	wait_for_writers(capture);
}

void lc_drain_begin_objects(struct capture *capture)
{
	might_sleep();

	lc_rows_flip(&capture->objects->rows);
	wait_for_writers(capture);
}
