// SPDX-License-Identifier: GPL-2.0-only
/*
 * A contended lock has a record, with the number of its waiters and the sum of their begin and end
 * times in one word. From that follows the waiting so far, in constant time however many tasks
 * wait. Each release takes what has accrued during its hold. What is left when a wait ends accrued
 * during a handoff, and goes to the longest hold since the previous wait ended. So all waiting is
 * charged exactly once.
 *
 * With short holds, a waiter often begins after the holder's hook has run. So a record outlasts its
 * waiters for a while, and each release leaves its name there.
 */
#include <linux/log2.h>
#include <linux/vmalloc.h>

#include "hold/totals.h"
#include "hold/waiters.h"
#include "stack/owner_slots.h"

#define WAYS			4
#define NO_WAY			WAYS
#define BUCKETS_PER_CPU		64
#define MIN_BUCKETS		256
#define MAX_BUCKETS		4096

#define LINGER_US		20000

/*
 * The low bits of a record's state. Above them is a sum of stamps, which wraps after about a day of
 * waiting. A crowd gathers that within one hold, so a second word has the sum's high bits.
 */
#define COUNT_BITS		16
#define COUNT_MASK		GENMASK_ULL(COUNT_BITS - 1, 0)
#define CHANGING		COUNT_MASK	/* as a count: the record is changing its lock */

struct holder {
	struct hold_key key;
	u64 end;			/* 0 if there is none */
	u64 length;
};

struct waiter_record {
	atomic64_t state;
	atomic64_t coarse;		/* as @state, of stamps shifted right by COUNT_BITS */
	atomic64_t charged;		/* of waiting_until() */
	atomic64_t owed;		/* by the present holder, for waiters that gave up */
	u64 owed_at;			/* when the latest of those did */
	u64 last_begin;
	unsigned long busy;		/* the members below are in use; others then do without */
	struct holder last;		/* the longest since a wait ended, or else the latest */
	struct holder longest;		/* the longest that a present waiter has waited through */
	unsigned int witnesses;		/* the present waiters of @longest */
	u32 owed_kind;			/* the lock's type and class */
};

struct waiter_bucket {
	atomic_t used;
	unsigned long id[WAYS];		/* as lock_id(), or 0 if the record is unused */
	struct waiter_record records[WAYS] __aligned(64);
} __aligned(BIT(WAITER_BUCKET_BITS));

static_assert(sizeof(struct waiter_bucket) == BIT(WAITER_BUCKET_BITS) && !offsetof(struct waiter_bucket, used));

static unsigned int nr_buckets(void)
{
	return rounddown_pow_of_two(clamp_t(unsigned int, num_possible_cpus() * BUCKETS_PER_CPU,
					    MIN_BUCKETS, MAX_BUCKETS));
}

size_t lc_waiters_bytes(void)
{
	return nr_buckets() * sizeof(struct waiter_bucket);
}

int lc_waiters_init(struct holds *holds)
{
	holds->waiter_shift = 64 - ilog2(nr_buckets());
	holds->waiters = vzalloc(lc_waiters_bytes());
	return holds->waiters ? 0 : -ENOMEM;
}

void lc_waiters_deinit(struct holds *holds)
{
	vfree(holds->waiters);
}

static struct waiter_bucket *bucket_of(const struct holds *holds, unsigned long lock)
{
	return (struct waiter_bucket *)waiters_hint(holds, lock);
}

#define ID_TYPE_MASK	3UL

/* A socket lock or an rt_mutex has the same address as the spinlock in it. */
static unsigned long lock_id(unsigned long lock, unsigned int type)
{
	return lock + (type == LOCKCTL_TYPE_SOCKET ? 2 : type_is_spinning(type));
}

static unsigned long id_of(const struct hold_key *key)
{
	return lock_id(key->lock, FIELD_GET(KIND_TYPE, key->kind));
}

bool lc_waiters_is_contended(const struct holds *holds, unsigned long lock, unsigned int type)
{
	const struct waiter_bucket *bucket = bucket_of(holds, lock);
	unsigned int way;

	for (way = 0; way < WAYS; way++)
		if (READ_ONCE(bucket->id[way]) == lock_id(lock, type))
			return true;
	return false;
}

static unsigned int nr_waiters(u64 state)
{
	return (state & COUNT_MASK) == CHANGING ? 0 : state & COUNT_MASK;
}

bool lc_waiters_exist(const struct holds *holds, const struct hold_key *key)
{
	const struct waiter_bucket *bucket = bucket_of(holds, key->lock);
	unsigned int way;

	for (way = 0; way < WAYS; way++)
		if (READ_ONCE(bucket->id[way]) == id_of(key) &&
		    (nr_waiters(atomic64_read(&bucket->records[way].state)) ||
		     atomic64_read(&bucket->records[way].owed)))
			return true;
	return false;
}

static u64 sum_until(u64 state, u64 now)
{
	return (state & ~COUNT_MASK) + (nr_waiters(state) * now << COUNT_BITS);
}

/*
 * All waiting until @now. Only differences have a meaning. The coarse sum need only be near, so it
 * may lack a waiter that is just joining or leaving.
 */
static u64 waiting_until(const struct waiter_record *record, u64 state, u64 now)
{
	u64 near = sum_until(atomic64_read(&record->coarse), now >> COUNT_BITS);

	return near + ((s64)(sum_until(state, now) - (near << COUNT_BITS)) >> COUNT_BITS);
}

/* Takes at most @limit of the waiting that has not been charged yet. */
static u64 take_waiting(struct waiter_record *record, u64 state, u64 now, u64 limit)
{
	s64 charged = atomic64_read(&record->charged);
	u64 taken;

	do {
		taken = min(stamps_between(charged, waiting_until(record, state, now)), limit);
	} while (taken && !atomic64_try_cmpxchg(&record->charged, &charged, charged + taken));
	return taken;
}

/* Gives an idle record to the lock @id, or to none. Fails if it has changed since @state. */
static bool reassign(struct waiter_bucket *bucket, unsigned int way, u64 state, unsigned long id)
{
	struct waiter_record *record = &bucket->records[way];
	/* No other state that it has had lately, so that a late cmpxchg fails. */
	u64 next = state + BIT_ULL(COUNT_BITS);

	/* Pairs with lc_waiters_end(): a waiter that had left by @state has added to @owed. */
	smp_rmb();
	if (state & COUNT_MASK || atomic64_read(&record->owed) ||
	    atomic64_cmpxchg(&record->state, state, state | CHANGING) != state)
		return false;
	if (!bucket->id[way] != !id)
		atomic_add(id ? 1 : -1, &bucket->used);
	WRITE_ONCE(bucket->id[way], id);
	atomic64_set(&record->charged, waiting_until(record, next, 0));
	/* Pairs with join(). */
	atomic64_set_release(&record->state, next);
	return true;
}

/* Fails if the record is of another lock. */
static bool join(struct waiter_bucket *bucket, unsigned int way, unsigned long id, u64 now)
{
	struct waiter_record *record = &bucket->records[way];
	s64 state;

	do {
		/* Pairs with reassign(): the ID is no older than the state. */
		state = atomic64_read_acquire(&record->state);
		if ((state & COUNT_MASK) >= CHANGING - 1 || READ_ONCE(bucket->id[way]) != id)
			return false;
	} while (!atomic64_try_cmpxchg(&record->state, &state, state + 1 - (now << COUNT_BITS)));
	atomic64_add(1 - (now & ~COUNT_MASK), &record->coarse);
	WRITE_ONCE(record->last_begin, now);
	return true;
}

/* Two first waiters can give a lock two records. Its releases then serve both. */
static unsigned int join_any(struct waiter_bucket *bucket, unsigned long id, u64 now)
{
	unsigned int way, pass;

	for (way = 0; way < WAYS; way++)
		if (READ_ONCE(bucket->id[way]) == id && join(bucket, way, id, now))
			return way;
	/* An unused record first, and then any that has no waiting left to charge. */
	for (pass = 0; pass < 2; pass++)
		for (way = 0; way < WAYS; way++)
			if ((pass || !READ_ONCE(bucket->id[way])) &&
			    reassign(bucket, way, atomic64_read(&bucket->records[way].state), id) &&
			    join(bucket, way, id, now))
				return way;
	return NO_WAY;
}

static bool has_holds(const struct holds *holds, const struct open_wait *wait)
{
	return holds->types & BIT_ULL(wait_type(wait));
}

void lc_waiters_begin(struct holds *holds, struct open_wait *wait)
{
	if (has_holds(holds, wait))
		wait->way[holds->capture->index] =
			join_any(bucket_of(holds, wait->lock), lock_id(wait->lock, wait_type(wait)),
				 wait->start);
}

static bool is_for(const struct holder *holder, unsigned long id)
{
	return holder->end && id_of(&holder->key) == id;
}

static void remember(struct waiter_record *record, const struct ended_hold *hold, unsigned int waiters)
{
	struct holder holder = { *hold->key, hold->now, hold->length };
	unsigned long id = id_of(hold->key);

	if (test_and_set_bit_lock(0, &record->busy))
		return;
	if (hold->is_retaken)
		holder.key.kind |= HOLD_RETAKEN;
	if (!waiters || !is_for(&record->last, id) || hold->length >= record->last.length) {
		record->last = holder;
		if (!waiters)
			record->last.length = 0;
	}
	/* With a single waiter, the two would be the same. */
	if (waiters > 1 && (!record->witnesses || !is_for(&record->longest, id) ||
			    hold->length >= record->longest.length)) {
		record->longest = holder;
		record->witnesses = waiters;
	}
	clear_bit_unlock(0, &record->busy);
}

/*
 * A reader that came after a waiter had given up leaves that waiting to the one who is still there.
 * Its length lacks the hooks' time, for which there is some allowance.
 */
static u64 take_owed(struct waiter_record *record, const struct ended_hold *hold)
{
	/* Pairs with owe(). */
	if (!atomic64_read_acquire(&record->owed) ||
	    (kind_is_reader(hold->key->kind) &&
	     hold->length + hold->length / 2 < stamps_between(READ_ONCE(record->owed_at), hold->now)))
		return 0;
	return atomic64_xchg(&record->owed, 0);
}

bool lc_waiters_release(struct holds *holds, const struct ended_hold *hold, u64 *caused)
{
	struct waiter_bucket *bucket = bucket_of(holds, hold->key->lock);
	bool is_contended = false;
	unsigned int way;

	for (way = 0; way < WAYS; way++) {
		struct waiter_record *record = &bucket->records[way];
		unsigned long id = READ_ONCE(bucket->id[way]);
		u64 state;

		if (!id)
			continue;
		if (id == id_of(hold->key))
			*caused += take_owed(record, hold);
		state = atomic64_read(&record->state);
		if (stamps_between(READ_ONCE(record->last_begin), hold->now) > LINGER_US * holds->us &&
		    !*caused && reassign(bucket, way, state, 0))
			continue;
		if (id != id_of(hold->key))
			continue;
		is_contended = true;
		if (nr_waiters(state))
			*caused += take_waiting(record, state, hold->now, nr_waiters(state) * hold->length);
		remember(record, hold, nr_waiters(state));
	}
	return is_contended;
}

static u64 overlap(const struct holder *holder, const struct open_wait *wait)
{
	return min(holder->length, stamps_between(wait->start, holder->end));
}

/* Sets @last and @most to the holders that handed over and that @wait lasted through most. */
static bool recall(struct waiter_record *record, const struct open_wait *wait, bool failed,
		   struct hold_key *last, struct hold_key *most)
{
	unsigned long id = lock_id(wait->lock, wait_type(wait));
	bool is_known;

	if (test_and_set_bit_lock(0, &record->busy))
		return false;
	/* One that gives up was kept waiting by the present holder, who has left no name yet. */
	is_known = is_for(&record->last, id) && !failed;
	if (is_known) {
		*last = record->last.key;
		*most = *last;
	}
	if (record->witnesses && is_for(&record->longest, id) && overlap(&record->longest, wait)) {
		record->witnesses--;
		if (is_known && overlap(&record->longest, wait) > overlap(&record->last, wait))
			*most = record->longest.key;
	}
	if (is_known)
		most->kind &= ~HOLD_RETAKEN;
	if (!failed)
		record->last.length = 0;
	clear_bit_unlock(0, &record->busy);
	return is_known;
}

static u32 kind_of_wait(struct hold_cpu *cpu, const struct open_wait *wait)
{
	unsigned int type = wait_type(wait);

	return (type & LOCKCTL_TYPE_MUTEX ? LOCKCTL_TYPE_MUTEX : type) | lc_hold_class(cpu, wait->lock);
}

/* No hold is known, but a sleeping lock may have named its owner when the wait began. */
static void key_first_owner(struct hold_cpu *cpu, const struct open_wait *wait, struct hold_key *key)
{
	const struct capture *capture = cpu->holds->capture;

	*key = (struct hold_key){ .lock = wait->lock, .kind = kind_of_wait(cpu, wait) };
	if (!(capture->key & LOCKCTL_KEY_OWNER) || FIELD_GET(KIND_OWNER, wait->kind) != LOCKCTL_OWNER_TASK)
		return;
	key->task = wait->owner;
	key->task.tid = wait->owner_tid[capture->index];
	if (capture->owner_stacks)
		key->kind |= FIELD_PREP(KIND_STACK,
					owner_stack_find(capture->owner_stacks,
							 owner_hash(wait->lock, wait->owner.tid),
							 wait->owner_seen));
}

static void charge_holder(struct hold_cpu *cpu, struct hold_key *key, u64 waiting, u64 now)
{
	bool is_retaken = key->kind & HOLD_RETAKEN;
	u64 *sums;

	key->kind &= ~HOLD_RETAKEN;
	sums = lc_hold_handoff_entry(cpu, key, now)->totals.sums;
	sums[LOCKCTL_SUM_CAUSED_NS] += waiting;
	sums[LOCKCTL_SUM_RETAKEN_CAUSED_NS] += is_retaken ? waiting : 0;
}

static void owe(struct holds *holds, struct waiter_record *record, const struct open_wait *wait,
		u64 waiting, u64 now)
{
	unsigned long flags;

	local_irq_save(flags);
	WRITE_ONCE(record->owed_kind, kind_of_wait(this_hold_cpu(holds), wait));
	local_irq_restore(flags);
	WRITE_ONCE(record->owed_at, now);
	/* Pairs with take_owed(). */
	atomic64_add_return_release(waiting, &record->owed);
}

void lc_waiters_charge_owed(struct holds *holds, u64 now)
{
	struct waiter_bucket *bucket;
	unsigned int way;

	for (bucket = holds->waiters; bucket < holds->waiters + nr_buckets(); bucket++) {
		for (way = 0; way < WAYS; way++) {
			struct waiter_record *record = &bucket->records[way];
			u64 owed = atomic64_xchg(&record->owed, 0);
			struct hold_key key = {
				.lock = READ_ONCE(bucket->id[way]) & ~ID_TYPE_MASK,
				.kind = READ_ONCE(record->owed_kind),
			};

			if (!owed)
				continue;
			local_irq_disable();
			charge_holder(this_hold_cpu(holds), &key, owed, now);
			local_irq_enable();
		}
	}
}

bool lc_waiters_end(struct holds *holds, const struct open_wait *wait,
		    const struct wait_result *result, struct hold_key *holder)
{
	u64 now = result->end, left = stamps_between(wait->start, now), state;
	unsigned int way = wait->way[holds->capture->index];
	bool is_known = false;
	struct hold_key last;
	unsigned long flags;

	if (!has_holds(holds, wait))
		return false;
	if (way != NO_WAY) {
		struct waiter_record *record = &bucket_of(holds, wait->lock)->records[way];

		/* The record stays this lock's until the waiter has left it. */
		is_known = recall(record, wait, result->failed, &last, holder);
		state = atomic64_read(&record->state);
		left = take_waiting(record, state, now,
				    result->failed && nr_waiters(state) > 1 ? left : U64_MAX);
		if (result->failed && left) {
			owe(holds, record, wait, left, now);
			left = 0;
		}
		atomic64_add((now & ~COUNT_MASK) - 1, &record->coarse);
		/* Pairs with reassign(). */
		atomic64_add_return_release((now << COUNT_BITS) - 1, &record->state);
	}
	local_irq_save(flags);
	/* If this wait was inside a slow path, that is using the cache. */
	if (left && !raw_cpu_read(lc_hold_cpus.busy[!!in_nmi()])) {
		struct hold_cpu *cpu = this_hold_cpu(holds);

		if (!is_known)
			key_first_owner(cpu, wait, &last);
		charge_holder(cpu, &last, left, now);
	}
	local_irq_restore(flags);
	return is_known;
}
