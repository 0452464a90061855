// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/lockdep.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/percpu-rwsem.h>
#include <linux/rtmutex.h>
#include <linux/sched.h>
#include <linux/semaphore.h>
#include <linux/vmalloc.h>
#include <net/sock.h>

#include "core/waits.h"
#include "lib/clock.h"

#define BUCKETS_PER_CPU	128
#define MIN_BUCKETS	256
#define MAX_BUCKETS	4096

struct probe_contexts __percpu *lc_probe_contexts __read_mostly;
struct sleeper_bucket *lc_sleeper_buckets __read_mostly;
unsigned int lc_sleeper_bucket_shift __read_mostly;

static unsigned int nr_buckets(void)
{
	return rounddown_pow_of_two(clamp_t(unsigned int, num_possible_cpus() * BUCKETS_PER_CPU,
					    MIN_BUCKETS, MAX_BUCKETS));
}

static size_t buckets_bytes(void)
{
	return PAGE_ALIGN(nr_buckets() * sizeof(*lc_sleeper_buckets));
}

size_t lc_waits_bytes(void)
{
	return buckets_bytes() + lc_unwinder_bytes() +
	       num_possible_cpus() * sizeof(struct probe_contexts);
}

unsigned int lc_nr_sleeper_slots(void)
{
	return nr_buckets() * BUCKET_WAYS;
}

unsigned int lc_sleeper_slot(const struct open_wait *wait)
{
	unsigned int bucket = ((const void *)wait - (void *)lc_sleeper_buckets) /
			      sizeof(*lc_sleeper_buckets);

	return bucket * BUCKET_WAYS + (wait - lc_sleeper_buckets[bucket].wait);
}

static void context_init(struct probe_context *context, unsigned int cpu, enum lockctl_context id)
{
	context->id = id;
	context->kind = FIELD_PREP(KIND_CONTEXT, id);
	context->cookie_bits = FIELD_PREP(COOKIE_CPU, cpu) | FIELD_PREP(COOKIE_CONTEXT, id);
}

int lc_waits_init(void)
{
	unsigned int cpu, id;

	lc_sleeper_bucket_shift = 64 - ilog2(nr_buckets());
	lc_sleeper_buckets = vzalloc(buckets_bytes());
	lc_probe_contexts = alloc_percpu(struct probe_contexts);
	if (!lc_sleeper_buckets || !lc_probe_contexts) {
		lc_waits_deinit();
		return -ENOMEM;
	}
	for_each_possible_cpu(cpu)
		for (id = 0; id < LOCKCTL_NR_CONTEXTS; id++)
			context_init(&per_cpu_ptr(lc_probe_contexts, cpu)->of[id], cpu, id);
	return 0;
}

void lc_waits_deinit(void)
{
	free_percpu(lc_probe_contexts);
	lc_probe_contexts = NULL;
	vfree(lc_sleeper_buckets);
	lc_sleeper_buckets = NULL;
}

void lc_waits_for_each(void (*fn)(struct open_wait *wait, void *arg), void *arg)
{
	unsigned int cpu, i, n;

	might_sleep();

	for_each_possible_cpu(cpu)
		for (i = 0; i < LOCKCTL_NR_CONTEXTS; i++)
			for (n = 0; n < MAX_SPIN_DEPTH; n++)
				fn(&per_cpu_ptr(lc_probe_contexts, cpu)->of[i].spinning[n], arg);
	for (i = 0; i < nr_buckets(); i++) {
		for (n = 0; n < BUCKET_WAYS; n++)
			fn(&lc_sleeper_buckets[i].wait[n], arg);
		cond_resched();
	}
}

static struct sleeper_bucket *current_bucket(void)
{
	return sleeper_bucket_of(current);
}

static bool way_is_of(const struct sleeper_bucket *bucket, unsigned int way,
		      const struct task_struct *task)
{
	return (READ_ONCE(bucket->waiter[way]) & ~WAITER_HOOKED) == (unsigned long)task;
}

struct open_wait *lc_sleeper_find(unsigned long lock, bool hooked)
{
	struct sleeper_bucket *bucket = current_bucket();
	/* If this task has any other way, then it has counted that itself. */
	unsigned int ways = atomic_read(&bucket->spilled) ? BUCKET_WAYS : 1, way;

	for (way = 0; way < ways; way++)
		if (READ_ONCE(bucket->waiter[way]) == current_waiter(hooked) &&
		    bucket->wait[way].lock == lock)
			return &bucket->wait[way];
	return NULL;
}

struct open_wait *lc_sleeper_claim(bool hooked)
{
	struct sleeper_bucket *bucket = current_bucket();
	unsigned int way;

	lockdep_assert_preemption_disabled();

	for (way = 0; way < BUCKET_WAYS; way++) {
		if (READ_ONCE(bucket->waiter[way]) ||
		    cmpxchg(&bucket->waiter[way], 0, current_waiter(hooked)))
			continue;
		if (way)
			atomic_inc(&bucket->spilled);
		return &bucket->wait[way];
	}
	if (!hooked)
		atomic_inc(&bucket->dropped);
	return NULL;
}

void lc_sleeper_release(struct open_wait *wait)
{
	struct sleeper_bucket *bucket = current_bucket();

	if (wait != bucket->wait)
		atomic_dec(&bucket->spilled);
	/* As in sleeper_release_first(). */
	smp_store_release(&bucket->waiter[wait - bucket->wait], 0);
}

/* The sizes of the sleeping locks that contain a lock of their own. */
static const u16 lock_sizes[LOCKCTL_NR_TYPES] = {
	[0]						= sizeof(struct semaphore),
	[LOCKCTL_TYPE_MUTEX]				= sizeof(struct mutex),
	[LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN]	= sizeof(struct mutex),
	[LOCKCTL_TYPE_READ]				= sizeof(struct rw_semaphore),
	[LOCKCTL_TYPE_WRITE]				= sizeof(struct rw_semaphore),
	[LOCKCTL_TYPE_RT]				= sizeof(struct rt_mutex_base),
	[LOCKCTL_TYPE_RT | LOCKCTL_TYPE_READ]		= RWBASE_SIZE,
	[LOCKCTL_TYPE_RT | LOCKCTL_TYPE_WRITE]		= RWBASE_SIZE,
	[LOCKCTL_TYPE_PERCPU | LOCKCTL_TYPE_READ]	= sizeof(struct percpu_rw_semaphore),
	[LOCKCTL_TYPE_PERCPU | LOCKCTL_TYPE_WRITE]	= sizeof(struct percpu_rw_semaphore),
	[LOCKCTL_TYPE_SOCKET]				= sizeof(socket_lock_t),
};

static bool is_inner_lock(const struct open_wait *wait, unsigned long lock)
{
	if (wait->hook & (BIT(LOCKCTL_HOOK_FOLIO) | BIT(LOCKCTL_HOOK_BIT)))
		return wait->queue == lock || wait->queue == ANY_QUEUE;
	return lock - wait->lock < lock_sizes[wait_type(wait)];
}

unsigned long lc_sleeper_counts_outer(unsigned long lock)
{
	const struct sleeper_bucket *bucket = current_bucket();
	unsigned long captures = 0;
	unsigned int way;

	for (way = 0; way < BUCKET_WAYS; way++)
		if (way_is_of(bucket, way, current) && is_inner_lock(&bucket->wait[way], lock))
			captures |= READ_ONCE(bucket->wait[way].captures);
	return captures & WAIT_COUNTED_MASK;
}

bool lc_sleeper_end_dropped(void)
{
	return atomic_add_unless(&current_bucket()->dropped, -1, 0);
}

static u64 stamps_since_start(const struct open_wait *wait, u64 now)
{
	return max_t(s64, now - wait->start, 0);
}

static u64 stamps_spun(const struct open_wait *wait, u64 elapsed)
{
	/* @elapsed never exceeds NOT_SPINNING. */
	return wait->spun + (elapsed > wait->spin_start ? elapsed - wait->spin_start : 0);
}

void lc_wait_set_spinning(struct open_wait *wait, bool spinning)
{
	u64 elapsed = stamps_since_start(wait, stamp_now());

	wait->cookie |= COOKIE_SLEEPS;
	wait->spun = stamps_spun(wait, elapsed);
	wait->spin_start = spinning ? elapsed : NOT_SPINNING;
}

struct wait_result lc_wait_result(const struct open_wait *wait, u64 now, bool failed)
{
	u64 elapsed = stamps_since_start(wait, now);
	struct wait_result result = { .ns = stamp_to_ns(elapsed), .end = now, .failed = failed };

	if (wait_type(wait) & LOCKCTL_TYPE_MUTEX || wait->hook == BIT(LOCKCTL_HOOK_RWSEM))
		result.sleep_ns = stamp_to_ns(elapsed - min(elapsed, stamps_spun(wait, elapsed)));
	else if (!type_is_spinning(wait_type(wait)))
		result.sleep_ns = result.ns;
	return result;
}

static void subtract_delay(struct open_wait *wait, u64 stamps)
{
	WRITE_ONCE(wait->start, wait->start + stamps);
}

void lc_waits_subtract_delay(struct probe_context *context, u64 stamps)
{
	struct sleeper_bucket *bucket = current_bucket();
	unsigned int i;

	lockdep_assert_preemption_disabled();

	for (i = 0; i < context->depth && i < MAX_SPIN_DEPTH; i++)
		subtract_delay(&context->spinning[i], stamps);
	if (context->id != LOCKCTL_CONTEXT_TASK)
		return;
	for (i = 0; i < BUCKET_WAYS; i++)
		if (way_is_of(bucket, i, current))
			subtract_delay(&bucket->wait[i], stamps);
}

bool lc_is_sleeper(const struct task_struct *task)
{
	const struct sleeper_bucket *bucket = sleeper_bucket_of(task);
	unsigned int way;

	for (way = 0; way < BUCKET_WAYS; way++)
		if (way_is_of(bucket, way, task))
			return true;
	return false;
}

bool lc_waits_in_progress(enum lockctl_context id, u32 hooks)
{
	const struct probe_context *context = &this_cpu_ptr(lc_probe_contexts)->of[id];
	const struct sleeper_bucket *bucket = current_bucket();
	unsigned int i;

	lockdep_assert_preemption_disabled();

	for (i = 0; i < READ_ONCE(context->depth) && i < MAX_SPIN_DEPTH; i++)
		if (!(READ_ONCE(context->spinning[i].hook) & ~hooks))
			return true;
	for (i = 0; id == LOCKCTL_CONTEXT_TASK && i < BUCKET_WAYS; i++)
		if (way_is_of(bucket, i, current) && !(READ_ONCE(bucket->wait[i].hook) & ~hooks))
			return true;
	return READ_ONCE(context->busy);
}

bool lc_waits_has_other(const struct probe_context *context, const struct open_wait *except)
{
	const struct sleeper_bucket *bucket = current_bucket();
	unsigned int way;

	if (context->depth)
		return true;
	if (context->id != LOCKCTL_CONTEXT_TASK || sleeper_bucket_is_empty(bucket))
		return false;
	for (way = 0; way < BUCKET_WAYS; way++)
		if (way_is_of(bucket, way, current) && &bucket->wait[way] != except &&
		    !wait_may_be_none(&bucket->wait[way]))
			return true;
	return false;
}

unsigned long lc_waits_current_captures(void)
{
	const struct probe_context *context =
		&this_cpu_ptr(lc_probe_contexts)->of[LOCKCTL_CONTEXT_TASK];
	const struct sleeper_bucket *bucket = current_bucket();
	unsigned long captures = 0;
	unsigned int i;

	lockdep_assert_preemption_disabled();

	for (i = 0; i < READ_ONCE(context->depth) && i < MAX_SPIN_DEPTH; i++)
		captures |= READ_ONCE(context->spinning[i].captures);
	for (i = 0; i < BUCKET_WAYS; i++)
		if (way_is_of(bucket, i, current))
			captures |= READ_ONCE(bucket->wait[i].captures);
	return captures;
}
