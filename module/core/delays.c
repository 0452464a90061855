// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ktime.h>
#include <linux/numa.h>

#include "core/delays.h"
#include "core/waits.h"

struct delayed_lock {
	u64 lock;
	u8 delay;
	bool added;
	bool sleeps;
};

int lc_delays_init(struct delays *delays, unsigned int nr_locks, unsigned int nr_classes)
{
	const struct table_shape shape = {
		.key_words = 1,
		.value_size = sizeof(struct delayed_lock) - sizeof(u64),
	};

	return lc_matchers_init(&delays->classes, nr_classes) ?:
	       nr_locks ? lc_table_init(&delays->locks, shape, nr_locks, NUMA_NO_NODE) : 0;
}

void lc_delays_deinit(struct delays *delays)
{
	lc_table_deinit(&delays->locks);
	lc_matchers_deinit(&delays->classes);
}

void lc_delays_renew(struct delays *delays)
{
	WRITE_ONCE(delays->lease_end_ns, ktime_get_ns() + LOCKCTL_LEASE_MS * NSEC_PER_MSEC);
}

bool lc_delays_have_lease(const struct delays *delays)
{
	return ktime_get_mono_fast_ns() <= READ_ONCE(delays->lease_end_ns);
}

int lc_delays_add_lock(struct delays *delays, unsigned int delay, u64 lock)
{
	struct delayed_lock *entry = (struct delayed_lock *)lc_table_insert(&delays->locks, &lock);

	if (!entry)
		return -E2BIG;
	if (entry->added)
		return -EEXIST;
	entry->added = true;
	entry->delay = delay;
	return 0;
}

/*
 * A semaphore, rt_mutex or socket lock starts with its own spinlock, which therefore has the same
 * address. Once a task has slept on the address, a spinning wait for it is known to be for that
 * inner lock.
 */
static bool is_the_lock_itself(bool *sleeps, unsigned int type)
{
	if (READ_ONCE(*sleeps))
		return !type_is_spinning(type);
	if (!type || type == LOCKCTL_TYPE_RT || type == LOCKCTL_TYPE_SOCKET)
		WRITE_ONCE(*sleeps, true);
	return true;
}

int lc_delays_choose(struct delays *delays, const struct wait_info *info)
{
	struct delayed_lock *entry = NULL;
	struct matcher *matcher;

	if (table_exists(&delays->locks))
		entry = (struct delayed_lock *)table_find_inline(&delays->locks, &info->lock, 1);
	if (entry)
		return is_the_lock_itself(&entry->sleeps, info->type) ? entry->delay : NO_DELAY;
	matcher = lc_matchers_find(&delays->classes, info);
	if (!matcher)
		return NO_DELAY;
	if (matcher->offset != ANY_OFFSET && !is_the_lock_itself(&matcher->sleeps, info->type))
		return NO_DELAY;
	return matcher->delay;
}
