// SPDX-License-Identifier: GPL-2.0-only
#include <linux/irq_work.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "core/sleepers.h"

#define HOMES_PER_CPU		128
#define MIN_HOMES		256
#define MAX_HOMES		4096

#define BUCKET_WAYS		8
#define HOMES_PER_FIRST_BUCKET	16
#define MIN_TABLES		3
#define MAX_TABLES		17	/* enough for PID_MAX_LIMIT threads */

/*
 * A thread can have two waits open, as for an rwsem and its rt_mutex, and the tables overflow only
 * when they are nearly full. The threads are counted again before they have an eighth more.
 */
#define SLOTS_PER_THREAD	3
#define RECOUNT_FRACTION	8

struct sleeper_bucket {
	unsigned long waiter[BUCKET_WAYS];	/* as sleeper_home.waiter */
	struct open_wait wait[BUCKET_WAYS];
} ____cacheline_aligned;

struct sleeper_home *lc_sleeper_homes __read_mostly;
unsigned int lc_sleeper_home_shift __read_mostly;

static struct sleeper_bucket *tables[MAX_TABLES] __read_mostly;
static unsigned int nr_tables __read_mostly;
static atomic_long_t threads_until_recount __cacheline_aligned_in_smp;

static unsigned int nr_homes(void)
{
	return rounddown_pow_of_two(clamp_t(unsigned int, num_possible_cpus() * HOMES_PER_CPU,
					    MIN_HOMES, MAX_HOMES));
}

static unsigned long nr_buckets(unsigned int table)
{
	return (unsigned long)nr_homes() / HOMES_PER_FIRST_BUCKET << table;
}

static unsigned long buckets_before(unsigned int table)
{
	return nr_buckets(table) - nr_buckets(0);
}

size_t lc_sleepers_bytes(void)
{
	return PAGE_ALIGN(nr_homes() * sizeof(struct sleeper_home)) +
	       buckets_before(MIN_TABLES) * sizeof(struct sleeper_bucket) + MIN_TABLES * PAGE_SIZE;
}

static unsigned int load_nr_tables(void)
{
	/* Pairs with add_table(). */
	return smp_load_acquire(&nr_tables);
}

/* Past the first few, a table is not worth the OOM killer. */
static noinline bool add_table(void)
{
	size_t bytes = nr_buckets(nr_tables) * sizeof(struct sleeper_bucket);

	if (nr_tables == MAX_TABLES ||
	    (nr_tables >= MIN_TABLES && bytes >> PAGE_SHIFT > si_mem_available() / 2))
		return false;
	tables[nr_tables] = vzalloc(bytes);
	if (!tables[nr_tables])
		return false;
	/* Pairs with load_nr_tables(). */
	smp_store_release(&nr_tables, nr_tables + 1);
	return true;
}

static long count_threads(void)
{
	struct task_struct *process;
	long threads = 0;

	rcu_read_lock();
	for_each_process(process)
		threads += get_nr_threads(process);
	rcu_read_unlock();
	return threads;
}

static long threads_that_fit(void)
{
	return (nr_homes() + buckets_before(nr_tables) * BUCKET_WAYS) / SLOTS_PER_THREAD;
}

/* Runs in a work item, which does not race with itself, or before there is a probe to queue it. */
static void grow(struct work_struct *unused)
{
	long threads, room;

	do {
		atomic_long_set(&threads_until_recount, 0);
		threads = count_threads();
		while ((nr_tables < MIN_TABLES || threads > threads_that_fit()) && add_table())
			;
		room = max(threads_that_fit() - threads, 0L) + threads_that_fit() / RECOUNT_FRACTION;
		cond_resched();
	} while (atomic_long_add_return(room, &threads_until_recount) <= 0);
}

static DECLARE_WORK(grow_work, grow);

static struct workqueue_struct *workqueue;

/* The worker must not queue behind the new threads, or behind a real-time task that makes them. */
int __init lc_sleepers_create_workqueue(void)
{
	workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	return workqueue ? 0 : -ENOMEM;
}

void lc_sleepers_destroy_workqueue(void)
{
	destroy_workqueue(workqueue);
}

static void queue_grow_work(struct irq_work *unused)
{
	queue_work(workqueue, &grow_work);
}

static DEFINE_IRQ_WORK(grow_irq_work, queue_grow_work);

void lc_sleepers_count_thread(void)
{
	if (atomic_long_dec_and_test(&threads_until_recount))
		irq_work_queue(&grow_irq_work);
}

int lc_sleepers_init(void)
{
	lc_sleeper_home_shift = 64 - ilog2(nr_homes());
	lc_sleeper_homes = vzalloc(nr_homes() * sizeof(struct sleeper_home));
	grow(NULL);
	return lc_sleeper_homes && nr_tables >= MIN_TABLES ? 0 : -ENOMEM;
}

void lc_sleepers_deinit(void)
{
	irq_work_sync(&grow_irq_work);
	cancel_work_sync(&grow_work);
	while (nr_tables)
		vfree(tables[--nr_tables]);
	vfree(lc_sleeper_homes);
	lc_sleeper_homes = NULL;
}

void lc_sleepers_for_each(void (*fn)(struct open_wait *wait, void *arg), void *arg)
{
	unsigned int table, way;
	unsigned long i;

	for (i = 0; i < nr_homes(); i++)
		fn(&lc_sleeper_homes[i].wait, arg);
	for (table = 0; table < load_nr_tables(); table++) {
		for (i = 0; i < nr_buckets(table); i++) {
			for (way = 0; way < BUCKET_WAYS; way++)
				fn(&tables[table][i].wait[way], arg);
			cond_resched();
		}
	}
}

/* Tasks that share a bucket in one table, or a home, are to be apart in the others. */
static struct sleeper_bucket *bucket_of(const struct task_struct *task, unsigned int table)
{
	u64 hash = rol64((unsigned long)task * GOLDEN_RATIO_64, 24 + table) * GOLDEN_RATIO_64;

	return &tables[table][hash >> (lc_sleeper_home_shift + const_ilog2(HOMES_PER_FIRST_BUCKET) - table)];
}

static __always_inline bool is_of_task(struct sleeper_iter *iter, const unsigned long *waiter)
{
	unsigned long word = READ_ONCE(*waiter);

	if (likely((word & ~WAITER_HOOKED) != (unsigned long)iter->task))
		return false;
	iter->waiter = word;
	return true;
}

struct open_wait *lc_sleeper_next(struct sleeper_iter *iter)
{
	unsigned int left = iter->left, way;

	while (left) {
		struct sleeper_bucket *bucket = bucket_of(iter->task, (left - 1) / BUCKET_WAYS);

		do {
			way = --left % BUCKET_WAYS;
			if (is_of_task(iter, &bucket->waiter[way])) {
				iter->left = left;
				return &bucket->wait[way];
			}
		} while (way);
	}
	return NULL;
}

struct open_wait *lc_sleeper_first(struct sleeper_iter *iter)
{
	struct sleeper_home *home = sleeper_home_of(iter->task);

	/* If this task has spilled a wait, then it has counted that itself. */
	iter->left = atomic_read(&home->spilled) ? load_nr_tables() * BUCKET_WAYS : 0;
	if (is_of_task(iter, &home->waiter))
		return &home->wait;
	return iter->left ? lc_sleeper_next(iter) : NULL;
}

struct open_wait *lc_sleeper_find(unsigned long lock, bool hooked)
{
	struct sleeper_iter iter = { current };
	struct open_wait *wait;

	for_each_sleeping_wait(wait, &iter)
		if (iter.waiter == current_waiter(hooked) && wait->lock == lock)
			break;
	return wait;
}

static bool claim(unsigned long *waiter, bool hooked)
{
	return !READ_ONCE(*waiter) && !cmpxchg(waiter, 0, current_waiter(hooked));
}

/* The largest table comes first, so that each of the others gets only what overflows. */
struct open_wait *lc_sleeper_claim(bool hooked)
{
	struct sleeper_home *home = sleeper_home_of(current);
	unsigned int table = load_nr_tables(), way;

	lockdep_assert_preemption_disabled();

	if (claim(&home->waiter, hooked))
		return &home->wait;
	while (table--) {
		struct sleeper_bucket *bucket = bucket_of(current, table);

		for (way = 0; way < BUCKET_WAYS; way++) {
			if (!claim(&bucket->waiter[way], hooked))
				continue;
			atomic_inc(&home->spilled);
			bucket->wait[way].bucket_way = way;
			return &bucket->wait[way];
		}
	}
	if (!hooked)
		atomic_inc(&home->dropped);
	return NULL;
}

void lc_sleeper_release(struct open_wait *wait)
{
	struct sleeper_home *home = sleeper_home_of(current);
	struct sleeper_bucket *bucket;

	if (wait == &home->wait) {
		sleeper_release_home(home);
		return;
	}
	bucket = container_of(wait - wait->bucket_way, struct sleeper_bucket, wait[0]);
	atomic_dec(&home->spilled);
	/* As in sleeper_release_home(). */
	smp_store_release(&bucket->waiter[wait->bucket_way], 0);
}

bool lc_sleeper_end_dropped(void)
{
	return atomic_add_unless(&sleeper_home_of(current)->dropped, -1, 0);
}
