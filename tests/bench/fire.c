// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times waits of zero length. Needs a kernel that exports the tracepoints, such as 6.12.
 *
 * Write "FLAGS LOCKS BATCHES PAUSE_MS" to /sys/kernel/debug/lockctl_bench: the tracepoint
 * flags of a lock type or an enum real_call, and how many locks to take in turn. They are variables,
 * or with IN_INODES added to FLAGS the i_lock of so many inodes. Then reading it gives
 * "WAITS PAIRS ENDS BUSY". Those are nanoseconds: in begins and ends together, in ends alone,
 * and of all CPUs from the first wait to the last, which includes what a tool does in the pauses.
 * ENDS is of a tenth as many waits that come afterwards. lockctl_bench_busy is the CPUs' total.
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/sched/signal.h>
#include <linux/tick.h>
#include <linux/wait_bit.h>
#include <trace/events/lock.h>

#include "lib/compat.h"

#define WAITS_PER_BATCH	750
#define MAX_LOCKS	4096

/* Deeper than either tool unwinds, so that neither runs out of frames. */
#define EXTRA_FRAMES	12

/* Real functions, called for a lock that is free. */
enum real_call {
	FIRST_WAITER = 100,	/* of a spinlock, in the slow path */
	QUEUED_WAITER,		/* likewise, but it also fires the tracepoints */
	BIT_WAITER,		/* in the slow path of a sleeping bit lock */
	UNCONTENDED,		/* the fast paths of four locks */
	FREE_SPINLOCK,		/* and of each alone */
	FREE_RWLOCK,
	FREE_MUTEX,
	FREE_RWSEM,
};

#define IN_INODES	1000

static u32 bench_locks[MAX_LOCKS];
static struct dentry *files[MAX_LOCKS];
static void *locks[MAX_LOCKS];

struct order {
	unsigned int flags;
	unsigned int locks;
	unsigned int batches;
	unsigned int pause_ms;
	unsigned int next_lock;
};

static struct {
	u64 waits;
	u64 pairs_ns;
	u64 ends_ns;
	u64 busy_ns;
} result;

static struct dentry *control_file, *busy_file, *inodes_directory;

static noinline void take_free_locks(enum real_call call)
{
	static DEFINE_SPINLOCK(spinlock);
	static DEFINE_RWLOCK(rwlock);
	static DEFINE_MUTEX(mutex);
	static DECLARE_RWSEM(rwsem);

	if (call == UNCONTENDED || call == FREE_SPINLOCK) {
		spin_lock(&spinlock);
		spin_unlock(&spinlock);
	}
	if (call == UNCONTENDED || call == FREE_RWLOCK) {
		read_lock(&rwlock);
		read_unlock(&rwlock);
	}
	if (call == UNCONTENDED || call == FREE_MUTEX) {
		mutex_lock(&mutex);
		mutex_unlock(&mutex);
	}
	if (call == UNCONTENDED || call == FREE_RWSEM) {
		down_write(&rwsem);
		up_write(&rwsem);
	}
}

static noinline void call_once(enum real_call call)
{
	static arch_spinlock_t spinlock = __ARCH_SPIN_LOCK_UNLOCKED;
	static unsigned long word;

	if (call >= UNCONTENDED) {
		take_free_locks(call);
	} else if (call == BIT_WAITER) {
		out_of_line_wait_on_bit_lock(&word, 0, bit_wait, TASK_UNINTERRUPTIBLE);
		word = 0;
	} else {
		preempt_disable();
		compat_wait_for_spinlock(&spinlock, call == FIRST_WAITER);
		arch_spin_unlock(&spinlock);
		preempt_enable();
	}
}

static noinline void wait_once(void *lock, unsigned int flags)
{
	trace_contention_begin(lock, flags);
	trace_contention_end(lock, 0);
}

static noinline u64 time_end(void *lock, unsigned int flags)
{
	u64 start;

	trace_contention_begin(lock, flags);
	start = ktime_get_ns();
	trace_contention_end(lock, 0);
	return ktime_get_ns() - start;
}

static noinline u64 time_batch(struct order *order, bool ends_alone, unsigned int frames)
{
	u64 start, ns, ends_ns = 0;
	unsigned int i;

	if (frames)
		return time_batch(order, ends_alone, frames - 1);
	/* These calls might sleep, though they never do. */
	if (order->flags < BIT_WAITER)
		local_irq_disable();
	start = ktime_get_ns();
	for (i = 0; i < WAITS_PER_BATCH; i++) {
		void *lock = locks[order->next_lock++ % order->locks];

		if (order->flags >= FIRST_WAITER)
			call_once(order->flags);
		else if (ends_alone)
			ends_ns += time_end(lock, order->flags);
		else
			wait_once(lock, order->flags);
	}
	ns = ktime_get_ns() - start;
	local_irq_enable();
	return ends_alone ? ends_ns : ns;
}

static u64 busy_ns(void)
{
	u64 busy_us = 0, now_us;
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		u64 idle_us = get_cpu_idle_time_us(cpu, NULL) + get_cpu_iowait_time_us(cpu, NULL);

		now_us = ktime_to_us(ktime_get());
		busy_us += now_us - idle_us;
	}
	return busy_us * NSEC_PER_USEC;
}

static u64 time_batches(struct order *order, bool ends_alone, unsigned int batches)
{
	u64 ns = 0;

	while (batches-- && !msleep_interruptible(order->pause_ms))
		ns += time_batch(order, ends_alone, EXTRA_FRAMES);
	return ns;
}

static int choose_locks(struct order *order)
{
	char name[16];
	unsigned int i;

	for (i = 0; i < order->locks; i++) {
		locks[i] = &bench_locks[i];
		if (order->flags < IN_INODES)
			continue;
		snprintf(name, sizeof(name), "%u", i);
		if (IS_ERR_OR_NULL(files[i]))
			files[i] = debugfs_create_dir(name, inodes_directory);
		if (IS_ERR(files[i]))
			return PTR_ERR(files[i]);
		locks[i] = &d_inode(files[i])->i_lock;
	}
	order->flags %= IN_INODES;
	return 0;
}

static ssize_t write_order(struct file *file, const char __user *data, size_t size, loff_t *pos)
{
	struct order order = {};
	char text[64] = {};
	u64 before;

	if (copy_from_user(text, data, min(size, sizeof(text) - 1)))
		return -EFAULT;
	if (sscanf(text, "%u %u %u %u", &order.flags, &order.locks, &order.batches,
		   &order.pause_ms) != 4 || !order.locks || order.locks > MAX_LOCKS)
		return -EINVAL;
	if (choose_locks(&order))
		return -ENOMEM;
	before = busy_ns();
	result.waits = (u64)order.batches * WAITS_PER_BATCH;
	result.pairs_ns = time_batches(&order, false, order.batches);
	result.busy_ns = busy_ns() - before;
	result.ends_ns = time_batches(&order, true, order.batches / 10);
	return signal_pending(current) ? -EINTR : size;
}

static ssize_t read_result(struct file *file, char __user *data, size_t size, loff_t *pos)
{
	char text[96];
	int length = scnprintf(text, sizeof(text), "%llu %llu %llu %llu\n", result.waits,
			       result.pairs_ns, result.ends_ns, result.busy_ns);

	return simple_read_from_buffer(data, size, pos, text, length);
}

static const struct file_operations control_operations = {
	.owner = THIS_MODULE,
	.read = read_result,
	.write = write_order,
};

static int get_busy(void *unused, u64 *ns)
{
	*ns = busy_ns();
	return 0;
}

DEFINE_DEBUGFS_ATTRIBUTE(busy_operations, get_busy, NULL, "%llu\n");

static int __init bench_init(void)
{
	if (get_cpu_idle_time_us(raw_smp_processor_id(), NULL) == -1ULL) {
		pr_err(KBUILD_MODNAME ": idle time is not accounted without NO_HZ\n");
		return -EOPNOTSUPP;
	}
	inodes_directory = debugfs_create_dir(KBUILD_MODNAME "_inodes", NULL);
	control_file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &control_operations);
	busy_file = debugfs_create_file_unsafe(KBUILD_MODNAME "_busy", 0400, NULL, NULL,
					       &busy_operations);
	return 0;
}

static void __exit bench_exit(void)
{
	debugfs_remove(busy_file);
	debugfs_remove(control_file);
	debugfs_remove(inodes_directory);
}

module_init(bench_init);
module_exit(bench_exit);

MODULE_DESCRIPTION("Times the lock contention tracepoints, for lockctl's benchmark");
MODULE_LICENSE("GPL");
