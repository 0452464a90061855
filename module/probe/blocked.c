// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "core/dispatch.h"
#include "lib/clock.h"
#include "lib/tracepoints.h"
#include "probe/blocked.h"

/* A task that finds its bucket full is not timed. */
#define BUCKET_BITS	9
#define WAYS		4

/* Site 0 stands for all that found the table full. */
#define SITE_MASK	(LOCKCTL_MAX_BLOCKED - 1ULL)

/* No wait has this type, so the number of frames to skip is remembered separately. */
#define STACK_TYPE	(LOCKCTL_NR_TYPES - 1)

/* One cache line, since each context switch looks for the next task. */
struct bucket {
	const struct task_struct *task[WAYS];	/* compared, never dereferenced */
	u64 since[WAYS];			/* a stamp, with the site in SITE_MASK */
};

struct site_totals {
	u64 ns[LOCKCTL_MAX_BLOCKED];
};

struct blocked {
	struct capture *capture;
	pid_t client;
	bool attached;
	struct table sites;		/* of return addresses; entry N is site N + 1 */
	struct site_totals __percpu *totals;
	struct bucket *buckets;
};

static const struct table_shape site_shape = { .key_words = 1 };

static struct bucket *bucket_of(const struct blocked *blocked, const struct task_struct *task)
{
	return &blocked->buckets[hash_ptr(task, BUCKET_BITS)];
}

static unsigned int find_site(struct blocked *blocked)
{
	struct probe_context *context = this_probe_context();
	struct backtrace *trace = &context->trace;
	const u64 *entry = NULL;
	unsigned int skipped;

	if (!probe_enter(context))
		return 0;
	trace->wanted = 0;
	skipped = stacks_unwind(&blocked->capture->stacks, trace, STACK_TYPE, 1);
	if (skipped < trace->found)
		entry = lc_table_insert(&blocked->sites, (const u64 *)&trace->frames[skipped]);
	probe_exit(context);
	return entry ? entry - lc_table_entry(&blocked->sites, 0) + 1 : 0;
}

static noinline void block(struct blocked *blocked)
{
	const struct capture *capture = blocked->capture;
	struct bucket *bucket = bucket_of(blocked, current);
	unsigned int way, site;

	if (current->tgid == blocked->client ||
	    !lc_target_has_current(&capture->target, LOCKCTL_CONTEXT_TASK) ||
	    lc_waits_in_progress(LOCKCTL_CONTEXT_TASK, capture->hooks))
		return;
	site = find_site(blocked);
	for (way = 0; way < WAYS; way++) {
		if (READ_ONCE(bucket->task[way]) || cmpxchg(&bucket->task[way], NULL, current))
			continue;
		bucket->since[way] = (stamp_now() & ~SITE_MASK) | site;
		return;
	}
}

/* The scheduler orders this after the task's block(), even on another CPU. */
static void unblock(struct blocked *blocked, const struct task_struct *task)
{
	struct bucket *bucket = bucket_of(blocked, task);
	unsigned int way;

	for (way = 0; way < WAYS; way++) {
		if (READ_ONCE(bucket->task[way]) != task)
			continue;
		this_cpu_add(blocked->totals->ns[bucket->since[way] & SITE_MASK],
			     stamp_elapsed_ns(bucket->since[way], stamp_now()));
		/* Pairs with the cmpxchg of the next task, whose stamp we must not read. */
		smp_store_release(&bucket->task[way], NULL);
	}
}

/* Runs under the runqueue lock, with interrupts off, in probe context: see probe/probe.h. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	lockdep_assert_irqs_disabled();

	unblock(data, next);
	/* The same tasks that count toward the load average. */
	if (!preempt && (prev_state & (TASK_IDLE | TASK_FROZEN)) == TASK_UNINTERRUPTIBLE)
		block(data);
}

void lc_blocked_add(struct blocked *blocked, u64 start)
{
	if (blocked)
		this_cpu_add(blocked->totals->ns[find_site(blocked)],
			     stamp_elapsed_ns(start, stamp_now()));
}

struct blocked *lc_blocked_alloc(struct capture *capture)
{
	struct blocked *blocked = kzalloc(sizeof(*blocked), GFP_KERNEL);

	if (!blocked)
		return NULL;
	blocked->capture = capture;
	blocked->client = current->tgid;
	blocked->totals = alloc_percpu(struct site_totals);
	blocked->buckets = kvcalloc(BIT(BUCKET_BITS), sizeof(struct bucket), GFP_KERNEL);
	if (!blocked->totals || !blocked->buckets ||
	    lc_table_init(&blocked->sites, site_shape, LOCKCTL_MAX_BLOCKED - 1, NUMA_NO_NODE)) {
		lc_blocked_free(blocked);
		return NULL;
	}
	return blocked;
}

void lc_blocked_free(struct blocked *blocked)
{
	if (!blocked)
		return;
	lc_table_deinit(&blocked->sites);
	kvfree(blocked->buckets);
	free_percpu(blocked->totals);
	kfree(blocked);
}

size_t lc_blocked_bytes(const struct blocked *blocked)
{
	if (!blocked)
		return 0;
	return sizeof(*blocked) + lc_table_bytes(&blocked->sites) +
	       BIT(BUCKET_BITS) * sizeof(struct bucket) +
	       num_possible_cpus() * sizeof(struct site_totals);
}

int lc_blocked_start(struct blocked *blocked)
{
	int err = lc_tracepoint_attach(TP_SWITCH, probe_switch, blocked);

	check_trace_callback_type_sched_switch(probe_switch);
	blocked->attached = !err;
	return err;
}

void lc_blocked_stop(struct blocked *blocked)
{
	if (blocked && blocked->attached)
		lc_tracepoint_detach(TP_SWITCH, probe_switch, blocked);
}

unsigned int lc_blocked_read(const struct blocked *blocked, struct lockctl_blocked *sites)
{
	unsigned int nr = table_used(&blocked->sites) + 1, site, cpu, way;
	const struct bucket *bucket;

	for (site = 0; site < nr; site++) {
		sites[site].site = site ? *lc_table_entry(&blocked->sites, site - 1) : 0;
		sites[site].ns = 0;
		for_each_possible_cpu(cpu)
			sites[site].ns += per_cpu_ptr(blocked->totals, cpu)->ns[site];
	}
	for (bucket = blocked->buckets; bucket < blocked->buckets + BIT(BUCKET_BITS); bucket++)
		for (way = 0; way < WAYS; way++)
			if (bucket->task[way])
				sites[bucket->since[way] & SITE_MASK].ns +=
					stamp_elapsed_ns(bucket->since[way], blocked->capture->stop_stamp);
	return nr;
}
