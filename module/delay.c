// SPDX-License-Identifier: GPL-2.0-only
#include <linux/delay.h>

#include "budget.h"
#include "capture.h"
#include "delay.h"
#include "dispatch.h"
#include "stamp.h"
#include "waits.h"

#define SPIN_STEP_NS	50

struct delayed_lock {
	u64 lock;
	struct delay *delay;
	bool sleeps;
};

int delays_init(struct delays *delays, unsigned int nr_locks)
{
	const struct table_shape shape = {
		.key_words = 1,
		.value_size = sizeof(struct delayed_lock) - sizeof(u64),
	};

	return table_init(&delays->locks, shape, nr_locks, NUMA_NO_NODE);
}

void delays_deinit(struct delays *delays)
{
	table_deinit(&delays->locks);
}

void delays_renew(struct delays *delays)
{
	WRITE_ONCE(delays->lease_end_ns, ktime_get_ns() + LOCKCTL_LEASE_MS * NSEC_PER_MSEC);
}

int delays_add_lock(struct delays *delays, struct delay *delay, u64 lock)
{
	struct delayed_lock *entry = (struct delayed_lock *)table_insert(&delays->locks, &lock);

	if (!entry)
		return -E2BIG;
	if (entry->delay)
		return -EEXIST;
	entry->delay = delay;
	return 0;
}

/*
 * A semaphore or rt_mutex starts with a spinlock of its own, at the same address.
 * Once the address is known to be slept on, taking that spinlock is no acquisition.
 */
static bool is_the_lock_itself(struct delayed_lock *entry, bool spinning)
{
	if (READ_ONCE(entry->sleeps))
		return !spinning;
	if (!spinning)
		WRITE_ONCE(entry->sleeps, true);
	return true;
}

static struct delay *skip(struct delay *delay, enum lockctl_skip reason)
{
	atomic64_inc(&delay->result.skipped[reason]);
	return NULL;
}

/* The delay that @capture wants now and is entitled to, if any. */
static struct delay *wanted_delay(struct capture *capture, enum lockctl_context context,
				  u64 lock, bool spinning)
{
	struct delays *delays = &capture->delays;
	struct delayed_lock *entry;

	if (!delays->nr)
		return NULL;
	entry = (struct delayed_lock *)table_find(&delays->locks, &lock);
	if (!entry || !is_the_lock_itself(entry, spinning) ||
	    !target_has_current(&capture->target, context))
		return NULL;
	if (context == LOCKCTL_CONTEXT_NMI)
		return skip(entry->delay, LOCKCTL_SKIP_NMI);
	if (ktime_get_mono_fast_ns() > READ_ONCE(delays->lease_end_ns))
		return skip(entry->delay, LOCKCTL_SKIP_LEASE);
	return entry->delay;
}

/* Returns the stamps that it took. */
static u64 busy_wait(u32 ns)
{
	/* A tick-based clock stands still with interrupts off; the steps end regardless. */
	u32 steps = ns / SPIN_STEP_NS + 1;
	u64 start = stamp_now(), now;

	do {
		ndelay(SPIN_STEP_NS);
		now = stamp_now();
	} while (--steps && stamp_elapsed_ns(start, now) < ns);
	return max_t(s64, now - start, 0);
}

static void count_injection(struct injection *injection, u64 ns)
{
	atomic64_inc(&injection->injected);
	atomic64_add(ns, &injection->ns);
}

static void inject(struct probe_context *context, unsigned long running,
		   struct delay *const *wanted, u32 ns)
{
	u64 stamps = busy_wait(ns);
	unsigned int i;

	waits_discount(context, stamps);
	for_each_capture_index(i, running)
		count_injection(wanted[i] ? &wanted[i]->result :
					    &dispatch.captures[i]->delays.others,
				stamp_to_ns(stamps));
}

void delay_new_holder(struct probe_context *context, unsigned long lock, bool spinning)
{
	struct delay *wanted[LOCKCTL_MAX_CAPTURES];
	unsigned long running = dispatch_running();
	bool any = false;
	u32 longest = 0;
	unsigned int i;

	for_each_capture_index(i, running) {
		wanted[i] = wanted_delay(dispatch.captures[i], context->id, lock, spinning);
		if (wanted[i]) {
			longest = max(longest, wanted[i]->ns);
			any = true;
		}
	}
	if (!any)
		return;
	/* Some sleeping locks report their end under a spinlock of their own, interrupts off. */
	if (budget_spend(lock, spinning || irqs_disabled(), longest)) {
		inject(context, running, wanted, longest);
		return;
	}
	for_each_capture_index(i, running)
		if (wanted[i])
			skip(wanted[i], LOCKCTL_SKIP_BUDGET);
}
