// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "gauge.h"
#include "owner.h"
#include "stamp.h"
#include "waits.h"

#define AIM_IS_RWSEM	BIT(0)

/* A poller that looks away for longer has been interrupted, and may have missed a release. */
#define BLINK_NS	10000

static void count_hold(struct gauge *gauge, u64 ns)
{
	unsigned int length = min_t(unsigned int, length_encode(ns), NR_HOLD_LENGTHS - 1);

	atomic64_inc(&gauge->holds[length].count);
	atomic64_add(ns, &gauge->holds[length].total_ns);
}

struct lockctl_holds gauge_take(struct gauge *gauge, unsigned int length)
{
	return (struct lockctl_holds){
		atomic64_xchg(&gauge->holds[length].count, 0),
		atomic64_xchg(&gauge->holds[length].total_ns, 0),
	};
}

void gauge_aim(struct gauge *gauge, unsigned long lock, unsigned int type)
{
	unsigned long aim = lock | (type == RWSEM_TYPE ? AIM_IS_RWSEM : 0);

	if (READ_ONCE(gauge->aim) != aim)
		WRITE_ONCE(gauge->aim, aim);
}

/*
 * Dropping each section that the poller blinks in would favour the short ones. So only the blink
 * is dropped, with any release in it, and the time seen held over the releases seen is the mean.
 * The lock may be freed meanwhile, so its owner is only compared.
 */
void gauge_poll(struct gauge *gauge, u32 ns)
{
	unsigned long aim = READ_ONCE(gauge->aim), lock = aim & ~AIM_IS_RWSEM;
	unsigned int type = aim & AIM_IS_RWSEM ? RWSEM_TYPE : MUTEX_TYPE;
	u64 start = stamp_now(), now = start;
	const void *holder = NULL;

	while (lock && stamp_elapsed_ns(start, now) < ns && !fatal_signal_pending(current)) {
		const void *owner = claimed_owner(lock, type);
		u64 before = now;

		now = stamp_now();
		if (holder && stamp_elapsed_ns(before, now) < BLINK_NS) {
			gauge->seen_held += now - min(before, now);
			if (owner != holder) {
				count_hold(gauge, stamp_to_ns(gauge->seen_held));
				gauge->seen_held = 0;
			}
		}
		holder = owner;
		if (need_resched())
			cond_resched();
	}
}

void gauge_listen(struct gauge *gauge, u32 ns)
{
	ktime_t time = ns;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(gauge->handoffs); i++)
		WRITE_ONCE(gauge->handoffs[i].lock, 0);
	/* Pairs with gauge_acquired(). */
	smp_store_release(&gauge->hears_handoffs, true);
	set_current_state(TASK_KILLABLE);
	schedule_hrtimeout(&time, HRTIMER_MODE_REL);
	WRITE_ONCE(gauge->hears_handoffs, false);
}

/* The lock itself guards its entry, unless it is read or shares it. Then a section is mistimed. */
void gauge_acquired(struct gauge *gauge, const struct open_wait *wait, u64 wait_ns, u32 delay_ns)
{
	struct handoff *handoff = &gauge->handoffs[lock_bucket(wait->lock)];
	u64 began_ns, since_ns;

	/* Pairs with gauge_listen(). */
	if (!smp_load_acquire(&gauge->hears_handoffs))
		return;
	began_ns = stamp_to_ns(wait->start);
	since_ns = READ_ONCE(handoff->since_ns);
	if (READ_ONCE(handoff->lock) == wait->lock && began_ns < since_ns &&
	    since_ns < began_ns + wait_ns)
		count_hold(gauge, began_ns + wait_ns - since_ns);
	WRITE_ONCE(handoff->lock, wait->lock);
	WRITE_ONCE(handoff->since_ns, began_ns + wait_ns + delay_ns);
}
