// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/lockdep.h>
#include <linux/minmax.h>
#include <linux/percpu.h>

#include "core/capture.h"
#include "core/dispatch.h"
#include "core/waits.h"
#include "inject/inject.h"
#include "inject/trial.h"
#include "lib/clock.h"

#define SPIN_STEP_NS	50

/*
 * The rate limit, shared by all captures. Delays may take three quarters of the time of each
 * lock and of each CPU. Delays that keep other CPUs spinning also share one such limit for the
 * whole machine. Otherwise a few locks delayed in turn could stall every CPU, often with
 * interrupts off, while each lock stayed within its own limit.
 *
 * Each limit is a leaky bucket, stored as the time at which it will be empty. A delay adds 4/3
 * of its length, and is skipped if the bucket would overflow. An empty bucket lets through
 * about 300 ms of back-to-back delays.
 */
#define BUCKET_SIZE_NS	(100 * NSEC_PER_MSEC)
#define LOCK_HASH_BITS	10

/* Locks that collide share a bucket, which errs on the safe side. */
static atomic64_t lock_buckets[1 << LOCK_HASH_BITS];
static DEFINE_PER_CPU(atomic64_t, cpu_bucket);
static atomic64_t global_bucket;

static bool bucket_add(atomic64_t *bucket, s64 now, s64 cost)
{
	s64 empty_at = atomic64_read(bucket);
	s64 later;

	do {
		later = max(empty_at, now) + cost;
		if (later - now > BUCKET_SIZE_NS)
			return false;
	} while (!atomic64_try_cmpxchg(bucket, &empty_at, later));
	return true;
}

/* Returns whether a delay of @ns on this CPU is within the rate limit, and if so counts it. */
static bool ratelimit_charge(unsigned long lock, bool stalls_cpus, u64 ns)
{
	atomic64_t *const buckets[] = {
		this_cpu_ptr(&cpu_bucket),
		&lock_buckets[hash_long(lock, LOCK_HASH_BITS)],
		stalls_cpus ? &global_bucket : NULL,
	};
	s64 now = ktime_get_mono_fast_ns();
	s64 cost = ns + DIV_ROUND_UP(ns, 3);
	unsigned int i;

	lockdep_assert_preemption_disabled();

	for (i = 0; i < ARRAY_SIZE(buckets) && buckets[i]; i++)
		if (!bucket_add(buckets[i], now, cost))
			goto refund;
	return true;

refund:
	while (i--)
		atomic64_sub(cost, buckets[i]);
	return false;
}

static struct delay *skip(struct delay *delay, enum lockctl_skip reason)
{
	atomic64_inc(&delay->result.skipped[reason]);
	return NULL;
}

/* Returns delay number @index if it may be injected now. Otherwise counts it as skipped. */
static struct delay *allowed_delay(struct delays *delays, unsigned int index,
				   enum lockctl_context context)
{
	struct delay *delay = &delays->list[index];

	if (context == LOCKCTL_CONTEXT_NMI)
		return skip(delay, LOCKCTL_SKIP_NMI);
	if (!lc_delays_have_lease(delays))
		return skip(delay, LOCKCTL_SKIP_LEASE);
	return delay;
}

/* Spins until @ns after the stamp @start. Returns the stamps elapsed since @start. */
static u64 busy_wait(u64 start, u32 ns)
{
	u64 now = start, stalled_ns = 0;

	/* A tick-based clock stops while interrupts are off. Only then is ndelay() relied on. */
	do {
		u64 before = now;

		ndelay(SPIN_STEP_NS);
		now = stamp_now();
		stalled_ns = now == before ? stalled_ns + SPIN_STEP_NS : 0;
	} while (stalled_ns <= ns && stamp_elapsed_ns(start, now) < ns);
	return max_t(s64, now - start, 0);
}

static void count_injection(struct delay_stats *stats, u64 ns)
{
	atomic64_inc(&stats->injected);
	atomic64_add(ns, &stats->ns);
}

/* One busy-wait, on behalf of all the captures that want it. */
struct injection {
	u64 start;			/* a stamp, taken early so that the overhead counts as delay
					 */
	unsigned long lock;
	bool stalls_cpus;
	u32 ns;
	struct delay *wanted[LOCKCTL_MAX_CAPTURES];
};

static void inject(struct probe_context *context, const struct injection *injection)
{
	u64 stamps = busy_wait(injection->start, injection->ns);
	unsigned int i;

	lc_waits_subtract_delay(context, stamps);
	for_each_capture_index(i, dispatch_present())
		count_injection(injection->wanted[i] ? &injection->wanted[i]->result :
						   &lc_dispatch.captures[i]->delays.others,
				stamp_to_ns(stamps));
}

static void inject_ratelimited(struct probe_context *context, const struct injection *injection)
{
	unsigned int i;

	/* Some sleeping waits end under a spinlock of the lock, with interrupts or softirqs off. */
	if (ratelimit_charge(injection->lock,
			     injection->stalls_cpus || irqs_disabled() || softirq_count(),
			     injection->ns)) {
		inject(context, injection);
		return;
	}
	for (i = 0; i < ARRAY_SIZE(injection->wanted); i++)
		if (injection->wanted[i])
			skip(injection->wanted[i], LOCKCTL_SKIP_BUDGET);
}

void lc_inject_after_wait(struct probe_context *context, const struct pending_delays *pending)
{
	struct injection injection = { stamp_now(), pending->lock, pending->spinning };
	bool any = false;
	unsigned int i;

	for_each_capture_index(i, dispatch_running() & pending->captures) {
		injection.wanted[i] = allowed_delay(&lc_dispatch.captures[i]->delays,
						    pending->delay[i], context->id);
		if (injection.wanted[i]) {
			injection.ns = max(injection.ns, READ_ONCE(injection.wanted[i]->ns));
			any = true;
		}
	}
	if (any)
		inject_ratelimited(context, &injection);
}

void lc_inject_before_release(struct pending_delays *pending)
{
	unsigned int i;

	pending->captures &= dispatch_running();
	for_each_capture_index(i, pending->captures) {
		struct trial *trial = lc_dispatch.captures[i]->trial;

		if (trial && !lc_trial_release(trial))
			pending->captures &= ~BIT(i);
	}
	if (pending->captures)
		lc_inject_after_wait(this_probe_context(), pending);
}

void lc_inject_for_trial(struct probe_context *context, struct capture *capture, unsigned long lock,
			 bool stalls_cpus, u32 ns)
{
	struct injection injection = { stamp_now(), lock, stalls_cpus, ns };

	injection.wanted[capture->index] = allowed_delay(&capture->delays, 0, context->id);
	if (injection.wanted[capture->index])
		inject_ratelimited(context, &injection);
}
