// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/signal.h>

#include "gauge.h"
#include "owner.h"
#include "stamp.h"
#include "waits.h"

#define AIM_IS_RWSEM	BIT(0)

/* A section counts if the poller never looked away for more than this part of it. */
#define BLINK_PARTS	4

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

/* The lock may be freed meanwhile, so its owner is only compared. */
void gauge_poll(struct gauge *gauge, u32 ns)
{
	unsigned long aim = READ_ONCE(gauge->aim), lock = aim & ~AIM_IS_RWSEM;
	unsigned int type = aim & AIM_IS_RWSEM ? RWSEM_TYPE : MUTEX_TYPE;
	u64 start = stamp_now(), now = start, since = start, blink_ns = U64_MAX;
	const void *holder = NULL;

	while (lock && stamp_elapsed_ns(start, now) < ns && !fatal_signal_pending(current)) {
		const void *owner = claimed_owner(lock, type);
		u64 before = now, step_ns, held_ns;

		now = stamp_now();
		step_ns = stamp_elapsed_ns(before, now);
		blink_ns = max(blink_ns, step_ns);
		if (owner != holder) {
			held_ns = stamp_elapsed_ns(since, now);
			if (holder && held_ns && blink_ns <= held_ns / BLINK_PARTS)
				count_hold(gauge, held_ns);
			holder = owner;
			since = now;
			/* The section that is under way at first began unseen. */
			blink_ns = before == start ? U64_MAX : step_ns;
		}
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
