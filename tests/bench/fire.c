// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times waits of zero length. Write the tracepoint flags of a lock type to
 * /sys/kernel/debug/lockctl_bench, and read back the nanoseconds that a begin and
 * its end took. Needs a kernel that exports the tracepoints, such as 6.12.
 */
#include <linux/debugfs.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <trace/events/lock.h>

#define BATCHES		20
#define WAITS_PER_BATCH	100

/* Deeper than either tool unwinds, so that neither runs out of frames. */
#define EXTRA_FRAMES	12

static u32 bench_lock;
static u64 cost_ns;
static struct dentry *control_file;

static noinline void wait_once(unsigned int flags)
{
	trace_contention_begin(&bench_lock, flags);
	trace_contention_end(&bench_lock, 0);
}

static noinline u64 time_batch(unsigned int flags, unsigned int frames)
{
	unsigned int i;
	u64 start, ns;

	if (frames)
		return time_batch(flags, frames - 1);
	local_irq_disable();
	start = ktime_get_ns();
	for (i = 0; i < WAITS_PER_BATCH; i++)
		wait_once(flags);
	ns = ktime_get_ns() - start;
	local_irq_enable();
	return ns;
}

/* The cheapest batch is the steady state: the first also creates the rows. */
static int measure(void *unused, u64 flags)
{
	unsigned int i;

	cost_ns = U64_MAX;
	for (i = 0; i < BATCHES; i++)
		cost_ns = min(cost_ns, time_batch(flags, EXTRA_FRAMES) / WAITS_PER_BATCH);
	return 0;
}

static int get_cost(void *unused, u64 *ns)
{
	*ns = cost_ns;
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(control_operations, get_cost, measure, "%llu\n");

static int __init bench_init(void)
{
	control_file = debugfs_create_file_unsafe(KBUILD_MODNAME, 0600, NULL, NULL,
						  &control_operations);
	return 0;
}

static void __exit bench_exit(void)
{
	debugfs_remove(control_file);
}

module_init(bench_init);
module_exit(bench_exit);

MODULE_DESCRIPTION("Times the lock contention tracepoints, for lockctl's benchmark");
MODULE_LICENSE("GPL");
