// SPDX-License-Identifier: GPL-2.0-only
#include <linux/lockdep.h>
#include <linux/numa.h>
#include <linux/slab.h>

#include "core/watch.h"
#include "lib/compat.h"
#include "lib/symbol.h"
#include "lock/owner.h"
#include "lock/slab.h"

/* The timer's interval is random, from 1 to 3 times this, to avoid lockstep with a workload. */
#define MIN_INTERVAL_BITS	19

#define EITHER_TYPE	0

struct instance_key {
	u64 lock;
	u64 type;
	const unsigned long *tag_ptr;	/* of a slab object: while this word equals @tag, ... */
	unsigned long tag;		/* ... the memory holds no other kind of object */
};

enum spinlock_role {
	ROLE_UNKNOWN,
	ROLE_OWN_LOCK,
	ROLE_INNER,		/* a semaphore or an rt_mutex begins with it */
	ROLE_IN_SOCKET,
};

struct instance {
	struct instance_key key;
	bool ready;			/* the key is complete, and this is its only entry */
	enum spinlock_role role;
	u64 held_ns;			/* only the timer writes these two */
	u64 read_ns;
	atomic64_t hooked_ns[2];	/* of a lock without an owner field, by writers and readers */
};

/* Returns the first ready instance after @previous, which starts as NULL. */
static struct instance *next_instance(const struct watch *watch, struct instance *previous)
{
	struct instance *first = (struct instance *)lc_table_entry(&watch->instances, 0);
	struct instance *instance = previous ? previous + 1 : first;

	for (; instance < first + table_used(&watch->instances); instance++)
		/* Pairs with add(). */
		if (smp_load_acquire(&instance->ready))
			return instance;
	return NULL;
}

static struct instance *add(struct watch *watch, const struct instance_key *key)
{
	struct instance *instance = (void *)lc_table_insert(&watch->instances, (const u64 *)key);

	if (!instance && !READ_ONCE(watch->overflowed))
		WRITE_ONCE(watch->overflowed, true);
	if (instance && !READ_ONCE(instance->ready))
		/* Pairs with next_instance(). */
		smp_store_release(&instance->ready, true);
	return instance;
}

void lc_watch_add_address(struct watch *watch, u64 address)
{
	add(watch, &(struct instance_key){ address, EITHER_TYPE });
	watch->nr_addresses = table_used(&watch->instances);
}

/* @lock must stay allocated during the call. */
static struct instance *add_in_slab(struct watch *watch, u64 lock, unsigned int type)
{
	const unsigned long *tag_ptr = lc_slab_locate(lock).tag_ptr;

	return add(watch,
		   &(struct instance_key){ lock, type, tag_ptr, tag_ptr ? READ_ONCE(*tag_ptr) : 0 });
}

static bool is_rwsem(unsigned int type)
{
	return type == RWSEM_TYPE || type == (RWSEM_TYPE ^ (LOCKCTL_TYPE_READ | LOCKCTL_TYPE_WRITE));
}

static bool has_owner_field(unsigned int type)
{
	return is_rwsem(type) || (type & ~LOCKCTL_TYPE_SPIN) == MUTEX_TYPE;
}

void lc_watch_add_lock(struct watch *watch, const struct wait_info *info)
{
	if (has_owner_field(info->type))
		add_in_slab(watch, info->lock, is_rwsem(info->type) ? RWSEM_TYPE : MUTEX_TYPE);
}

void lc_watch_add_if_matches(struct watch *watch, const struct wait_info *info)
{
	if (has_owner_field(info->type) && lc_matchers_find(&watch->classes, info))
		lc_watch_add_lock(watch, info);
}

static noinline enum spinlock_role role_at(unsigned long site)
{
	static const char *const functions[] = {
		"down", "down_interruptible", "down_killable", "down_timeout", "down_trylock", "up",
		"___down_common", "__down_common", "__down", "__down_interruptible", "__down_killable",
		"__down_timeout",
	};
	struct symbol symbol;
	unsigned int i;

	if (!rcu_is_watching() || !symbol_at(&symbol, site))
		return ROLE_UNKNOWN;
	for (i = 0; i < ARRAY_SIZE(functions); i++)
		if (symbol_is_named(&symbol, functions[i]))
			return ROLE_INNER;
	return ROLE_OWN_LOCK;
}

/* Is this a hold of the spinlock inside the watched lock? */
static bool is_inner(struct instance *instance, const struct wait_info *info)
{
	if (info->type != LOCKCTL_TYPE_SPIN)
		return false;
	if (READ_ONCE(instance->role) == ROLE_UNKNOWN && info->callers[0])
		WRITE_ONCE(instance->role, role_at(info->callers[0]));
	return READ_ONCE(instance->role) == ROLE_INNER;
}

bool lc_watch_add_held(struct watch *watch, const struct wait_info *info, atomic64_t **hold_ns)
{
	unsigned int sides = LOCKCTL_TYPE_READ | LOCKCTL_TYPE_WRITE, type = info->type, i;
	struct instance *instance = NULL;

	*hold_ns = NULL;
	for (i = 0; !instance && i < watch->nr_addresses; i++)
		if (READ_ONCE(*lc_table_entry(&watch->instances, i)) == info->lock)
			instance = (struct instance *)lc_table_entry(&watch->instances, i);
	if (!instance && !lc_matchers_find(&watch->classes, info))
		return false;
	if (has_owner_field(type)) {
		if (!instance)
			lc_watch_add_lock(watch, info);
		else if (READ_ONCE(instance->role) != ROLE_IN_SOCKET)
			WRITE_ONCE(instance->role, ROLE_INNER);
		return true;
	}
	/* Both sides of an rwlock share an instance, whose type the timer ignores. */
	instance = instance ?: add_in_slab(watch, info->lock, type | sides);
	/* Under PREEMPT_RT, a socket's spinlock has an owner field, which is not the socket's. */
	if (instance && type == LOCKCTL_TYPE_SOCKET)
		WRITE_ONCE(instance->role, ROLE_IN_SOCKET);
	if (instance && is_inner(instance, info))
		return false;
	if (instance)
		*hold_ns = &instance->hooked_ns[(type & sides) == LOCKCTL_TYPE_READ];
	return true;
}

void lc_watch_clear(struct watch *watch)
{
	lc_table_clear(&watch->instances);
	watch->nr_addresses = 0;
	watch->overflowed = false;
}

/* Even a struct page disappears when its memory is unplugged, so the read can fault. */
static bool is_unchanged(const struct instance_key *key)
{
	unsigned long tag;

	return !key->tag_ptr ||
	       (!get_kernel_nofault(tag, key->tag_ptr) && tag == key->tag);
}

static bool may_be(const struct instance_key *key, unsigned int type)
{
	if (key->type == EITHER_TYPE)
		return type != RWSEM_TYPE || lc_may_be_rwsem(key->lock);
	return key->type == type && is_unchanged(key);
}

static bool is_owned_by_current(const struct instance_key *key, unsigned int type)
{
	return may_be(key, type) && is_owner(current, key->lock, type);
}

/* Watches the task's mmap_lock without a wait for it. Returns 0 unless it matches a class. */
static u64 watch_own_mmap_lock(struct watch *watch)
{
	struct mm_struct *mm = current->mm;
	const struct wait_info info = { .lock = mm ? (unsigned long)&mm->mmap_lock : 0 };

	if (!mm || !lc_matchers_find(&watch->classes, &info))
		return 0;
	add_in_slab(watch, info.lock, RWSEM_TYPE);
	return info.lock;
}

bool lc_watch_is_held_by_current(struct watch *watch, bool in_user)
{
	u64 mmap_lock = watch_own_mmap_lock(watch);
	struct instance *instance = NULL;

	if (in_user)
		return false;
	if (mmap_lock && is_owner(current, mmap_lock, RWSEM_TYPE))
		return true;
	while ((instance = next_instance(watch, instance)))
		if (is_owned_by_current(&instance->key, MUTEX_TYPE) ||
		    is_owned_by_current(&instance->key, RWSEM_TYPE))
			return true;
	return false;
}

static bool is_owned_as(struct owner_sample *sample, unsigned int type)
{
	const struct instance_key *key = &sample->instance->key;

	if (!may_be(key, type))
		return false;
	sample->type = type;
	sample->owner = lc_lock_owner_safe(key->lock, type, &sample->task);
	sample->has_spinner = type == RWSEM_TYPE && lc_rwsem_has_spinner(key->lock);
	return sample->owner != LOCKCTL_OWNER_UNKNOWN;
}

bool lc_watch_sample_next(const struct watch *watch, struct owner_sample *sample)
{
	struct instance *instance = next_instance(watch, sample->instance);

	lockdep_assert_once(rcu_read_lock_held());

	if (!instance)
		return false;
	*sample = (struct owner_sample){ instance, instance->key.lock };
	if (!is_owned_as(sample, MUTEX_TYPE))
		is_owned_as(sample, RWSEM_TYPE);
	return true;
}

static void add_held(struct instance *instance, enum lockctl_owner owner, u64 ns)
{
	if (owner != LOCKCTL_OWNER_UNKNOWN)
		WRITE_ONCE(instance->held_ns, instance->held_ns + ns);
	if (owner == LOCKCTL_OWNER_READERS)
		WRITE_ONCE(instance->read_ns, instance->read_ns + ns);
}

static u64 next_interval_ns(u64 now)
{
	return BIT(MIN_INTERVAL_BITS) + hash_64(now, MIN_INTERVAL_BITS + 1);
}

static enum hrtimer_restart sample_owners(struct hrtimer *timer)
{
	struct watch *watch = container_of(timer, struct watch, timer);
	u64 now = ktime_get_ns();
	struct owner_sample sample = {};

	lockdep_assert_irqs_disabled();

	rcu_read_lock();
	while (lc_watch_sample_next(watch, &sample))
		add_held(sample.instance, sample.owner, now - watch->sampled_ns);
	rcu_read_unlock();
	watch->sampled_ns = now;
	hrtimer_set_expires(timer, ktime_get_ns() + next_interval_ns(now));
	return HRTIMER_RESTART;
}

struct watch *lc_watch_alloc(void)
{
	const struct table_shape shape = {
		sizeof(struct instance_key) / sizeof(u64),
		sizeof(struct instance) - sizeof(struct instance_key),
	};
	struct watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL);

	if (!watch || lc_table_init(&watch->instances, shape, LOCKCTL_MAX_WATCHED, NUMA_NO_NODE)) {
		kfree(watch);
		return NULL;
	}
	compat_hard_timer_setup(&watch->timer, sample_owners);
	return watch;
}

void lc_watch_free(struct watch *watch)
{
	if (!watch)
		return;
	lc_matchers_deinit(&watch->classes);
	lc_table_deinit(&watch->instances);
	kfree(watch);
}

void lc_watch_start(struct watch *watch)
{
	watch->sampled_ns = ktime_get_ns();
	hrtimer_start(&watch->timer, next_interval_ns(watch->sampled_ns), HRTIMER_MODE_REL_HARD);
}

void lc_watch_stop(struct watch *watch)
{
	hrtimer_cancel(&watch->timer);
}

size_t lc_watch_bytes(const struct watch *watch)
{
	if (!watch)
		return 0;
	return sizeof(*watch) + lc_table_bytes(&watch->instances) +
	       lc_matchers_bytes(&watch->classes);
}

void lc_watch_read_stats(const struct watch *watch, u64 *stats)
{
	struct instance *instance = NULL;

	if (!watch)
		return;
	stats[LOCKCTL_TALLY_CROWDED] = READ_ONCE(watch->overflowed);
	while ((instance = next_instance(watch, instance))) {
		u64 read_ns = atomic64_read(&instance->hooked_ns[true]);
		u64 held_ns = atomic64_read(&instance->hooked_ns[false]) + read_ns;

		if (!held_ns || READ_ONCE(instance->role) == ROLE_INNER) {
			read_ns = READ_ONCE(instance->read_ns);
			held_ns = READ_ONCE(instance->held_ns);
		}
		stats[LOCKCTL_TALLY_WATCHED]++;
		if (held_ns > stats[LOCKCTL_TALLY_HELD_NS]) {
			stats[LOCKCTL_TALLY_HELD_NS] = held_ns;
			stats[LOCKCTL_TALLY_READ_NS] = min(read_ns, held_ns);
		}
	}
}
