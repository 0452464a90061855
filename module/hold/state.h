/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a capture knows about held locks. Captures share none of it.
 *
 * Each CPU has a stack of the locks that its current task and interrupts hold (held.c). A context
 * switch moves the task's part to a shared table and back (sched.c). A release (release.c) adds the
 * hold to an entry of the CPU's cache, which is flushed to a row when it is evicted or drained
 * (totals.c). If the lock is contended, the release also takes its share of the waiting (waiters.c).
 *
 * All of that runs in probe context (see probe/probe.h) with interrupts off, so that a CPU's state
 * has one user at a time. NMIs have a state of their own.
 */
#ifndef LOCKCTL_HOLD_STATE_H
#define LOCKCTL_HOLD_STATE_H

#include "core/capture.h"
#include "hold/holds.h"
#include "lib/clock.h"
#include "stack/helpers.h"

/* A hold's own part of a kind. */
#define KIND_DOWNGRADED	BIT_ULL(19)	/* the read side of a downgrade, which is no acquisition */
#define KIND_OF_HOLD	(KIND_TYPE | KIND_CONTEXT | KIND_OPEN | KIND_DOWNGRADED | KIND_STACK)

/* Flags of open_hold.kind. A hold that has any of them misses the cache, and so the fast path. */
#define HELD_SPLIT	BIT_ULL(12)	/* the members from @waited on are valid */
#define HELD_CONTENDED	BIT_ULL(13)
#define HELD_ACQUIRING	BIT_ULL(14)	/* its wait has ended, but not its lock function */
#define HELD_RELEASING	BIT_ULL(15)	/* it is in an unlock function that releases it later */
#define HELD_LOST	BIT_ULL(16)	/* counted as lost; it stays in case its release comes */
#define HELD_IN_FREE_SOCKET BIT_ULL(17)	/* the spinlock of a socket that had no owner then */

struct open_hold {
	unsigned long lock;
	unsigned long site;
	u64 kind;
	u64 start;		/* on the CPU's hold clock; a stamp while the task is switched out */
	u64 waited;		/* these four are in stamps */
	u64 inner;
	u64 asleep;
	u64 preempted;
	unsigned long release_site;	/* with HELD_RELEASING */
};

/* Flags of hold_key.kind. */
#define HOLD_ACTIVITY	GENMASK_ULL(9, 8)
#define HOLD_UNCOUNTED	BIT_ULL(12)	/* outside the target or the filters: only CAUSED_NS counts */
#define HOLD_TRANSIENT	BIT_ULL(13)	/* its address may be left out of a row */
#define HOLD_CATCH_ALL	BIT_ULL(14)
#define HOLD_HANDOFF	BIT_ULL(15)	/* of a cache entry that a waiter made for a holder */
#define HOLD_MEMBER	BIT_ULL(16)	/* of one that serves all light locks of a class */
#define HOLD_YOUNG	BIT_ULL(18)	/* of one that serves all young tasks */
#define HOLD_RETAKEN	BIT_ULL(17)	/* only in hold/waiters.c: see LOCKCTL_SUM_RETAKEN */

/* Who holds what. In a row, @task and @cgroup are cut off unless the capture is keyed by them. */
struct hold_key {
	u64 lock;		/* with HOLD_MEMBER: a slab_member_id() in the cache, and 0 in a row */
	u64 site;
	u64 kind;		/* with ACTIVITY_WAIT, KIND_STACK is the inner lock's type and class */
	u64 detail;		/* of a row: the inner lock's address, or else HOLD_MAIN_TID */
	struct task_identity task;
	u64 cgroup;
};

/* Times are in stamps. */
struct hold_totals {
	u64 sums[__LOCKCTL_SUM_COUNT];
	u64 max;
	u64 longest_start;
	u64 release_site;
	u64 first;		/* when the entry was made; 0 in an unused row */
	u32 callers;		/* a stack ID: see LOCKCTL_HOLD_CALLERS */
};

struct hold_row {
	struct hold_totals totals;
	u32 longest_tid;
	char longest_comm[LOCKCTL_COMM_LEN];
	u32 lengths[];		/* with KEY_LENGTH */
};

/* The fast path touches only the first cache line. */
struct hold_entry {
	u64 tag;			/* see hold_tag(); 0 if the entry is unused */
	u64 fast_max;			/* as @quick_max, or 0 if the fast path would miss a histogram */
	const atomic_t *contended;	/* not 0 if the lock may have waiters */
	u64 count;			/* holds that still have the hooks' own time in @total */
	u64 total;
	struct hold_key key;
	u64 quick_max;			/* a hold at least this long takes the slow path */
	struct hold_totals totals;
	atomic64_t *watched_ns;		/* see lc_watch_add_held() */
	bool is_delayed;		/* each release takes the slow path */
} __aligned(256);

#define HOLD_CACHE_BITS		10
#define HOLD_LOOKUP_BITS	8
#define HOLD_RELEASE_BITS	3
#define HEAVY_BITS		11
#define LIGHT_BITS		7

struct hold_buffer {
	struct hold_entry *cache;
	u32 (*lengths)[LOCKCTL_HOLD_LENGTHS];	/* by cache entry, with KEY_LENGTH */
	struct table rows;
	bool used;			/* @cache has an entry */
};

/* The most held of the locks that a CPU has seen lately, and who mostly holds them. */
struct instance_weight {
	unsigned long lock;
	u64 weight;
	u64 weighed_at;
	u64 voter;			/* the start time of the task that leads a majority vote */
	u64 votes;
};

struct instance_weights {
	struct instance_weight *list;
	unsigned int mask;
};

/* A lock that is not light any more. A drain ages it from another CPU, at the risk of a lost update. */
struct heavy_lock {
	unsigned long lock;
	u64 held;			/* by its flushed entries, since it was last aged */
};

/* A light lock that a CPU has seen lately. Most are taken several times in a row. */
struct light_lock {
	unsigned long lock;
	unsigned long member;		/* see HOLD_MEMBER */
	const unsigned long *tag_ptr;	/* these two: as in struct slab_lookup */
	unsigned long tag;
	const atomic_t *contended;	/* as in struct hold_entry */
} __aligned(64);

/* The latest release of a contended lock. */
struct last_release {
	unsigned long lock;
	unsigned long site;		/* of the acquisition */
	u64 task_tag;
	u64 at;
	unsigned long kernel_entry;	/* as hold_cpu.kernel_entries; 0 in an interrupt */
};

struct hold_cpu {
	struct open_hold *top;		/* the first unused element of @stack */
	struct open_hold *fast_limit;	/* from this @top on, acquiring takes the slow path */
	u64 skew;			/* the hooks' own time so far, which the hold clock omits */
	u64 pair_cost;			/* their time for a lock and unlock on the fast path */
	u64 task_tag;			/* as @own_tag, or as @member_tag while the task is young */
	struct hold_entry *cache;	/* of @filling */
	u64 member_tag;			/* as @own_tag, but tasks that are counted alike share it */
	s64 until_weighing;		/* of the hold time of light locks */
	const u8 *helper_filter;	/* that of @holds */

	struct holds *holds;
	const struct task_struct *task;	/* that the tags are of, or NULL; compared, never dereferenced */
	u64 own_tag;			/* of the current task */
	bool by_address;		/* light locks have entries of their own too */
	struct hold_cpu *next;		/* of another capture */
	unsigned int id;		/* the CPU's number */
	unsigned int cache_mask;
	struct hold_buffer *filling;
	struct hold_buffer *retired;
	unsigned int too_deep;		/* locks that are held, but not on @stack */
	u64 checked_skew;		/* @skew when @stack was last checked */
	u64 interrupted_at[LOCKCTL_NR_CONTEXTS];	/* by the interrupting context, or 0 */
	bool runs_target;
	u64 target_since;
	u64 target_time;
	u64 spin_ns;
	unsigned long kernel_entries;
	u64 lost[__LOCKCTL_HOLD_LOSS_COUNT];

	struct open_hold stack[1 + LOCKCTL_MAX_HELD];	/* the first matches no lock */
	struct last_release releases[BIT(HOLD_RELEASE_BITS)];
	struct hold_buffer buffers[2];
	struct instance_weights weights;
	struct heavy_lock heavy[BIT(HEAVY_BITS)];
	u64 aged_at;			/* when those were last aged */
	struct light_lock light[BIT(LIGHT_BITS)];
	struct slab_lookup lookups[BIT(HOLD_LOOKUP_BITS)];
	struct backtrace trace;
};

/* The latest release without a hold of a reader's or socket lock. */
struct orphan {
	unsigned long lock;
	u64 stamp;
	u64 others;			/* the stamp of the latest that this has replaced */
};

#define ORPHAN_BITS	8

struct holds {
	struct capture *capture;
	u32 key;			/* a mask of enum lockctl_key */
	bool makes_rows;
	bool counts;			/* those are not only of the waiting that holds cause */
	bool folds_tasks;		/* these two: see enum lockctl_holds_attr */
	bool no_main_tid;
	u64 types;			/* that the hooks see */
	pid_t client;
	void (*delay_release)(struct pending_delays *pending);	/* with preemption off */
	u64 empty_hold;			/* what a hold of no length reads as, in stamps */
	u64 pair_cost;
	u64 us;				/* stamps in a microsecond, at least 1 */

	struct lockctl_range trampolines[MAX_TRAMPOLINES];
	bool unwinds_sites;		/* a site has been one of those */
	struct ranges helpers;		/* see stack/helpers.h */
	u8 *helper_filter;		/* empty during the calibration */

	struct hold_cpu **cpus;		/* by 2 * CPU + in_nmi(); NULL for an impossible CPU */
	struct table callers;		/* by site and class: a stack ID */
	struct waiter_bucket *waiters;
	unsigned int waiter_shift;
	struct saved_bucket *saved;
	unsigned int saved_shift;
	struct orphan orphans[BIT(ORPHAN_BITS)];

	struct instance_weights drain_weights;
	bool draining;			/* retired buffers have rows from the cursor on */
	unsigned int cursor_cpu;	/* an index into @cpus */
	unsigned int cursor_row;
	u32 peak;
	u64 drained_stamp;		/* these two are the same moment */
	u64 drained_ns;
};

/* A CPU's running captures, and whether a slow path is using them; by in_nmi(). */
struct hold_cpus {
	struct hold_cpu *first[2];
	bool busy[2];
};

DECLARE_PER_CPU(struct hold_cpus, lc_hold_cpus);

/*
 * The same as first[false] if there is just one capture, and the fast paths can read its clock.
 * Otherwise it is lc_hold_none, with which they always fail.
 */
DECLARE_PER_CPU(struct hold_cpu *, lc_hold_only);
extern struct hold_cpu lc_hold_none;

#define for_each_held(held, cpu) \
	for ((held) = (cpu)->top - 1; (held) > (cpu)->stack; (held)--)

static __always_inline unsigned int held_type(const struct open_hold *held)
{
	return FIELD_GET(KIND_TYPE, held->kind);
}

static __always_inline enum lockctl_context held_context(const struct open_hold *held)
{
	return FIELD_GET(KIND_CONTEXT, held->kind);
}

static inline bool kind_is_reader(u64 kind)
{
	return (kind & (LOCKCTL_TYPE_READ | LOCKCTL_TYPE_WRITE)) == LOCKCTL_TYPE_READ;
}

static inline u64 stamps_between(u64 start, u64 end)
{
	return max_t(s64, end - start, 0);
}

/* This CPU's state for this context, whether or not the hooks serve it. */
static inline struct hold_cpu *this_hold_cpu(const struct holds *holds)
{
	return holds->cpus[2 * raw_smp_processor_id() + !!in_nmi()];
}

/* From the sched_switch tracepoint until the switch itself, the tags are those of the next task. */
static inline bool is_switching(const struct hold_cpu *cpu)
{
	return cpu->task && cpu->task != current;
}

static inline u64 identity_tag(u64 start_time, u32 tid, u32 exec_id)
{
	return (start_time + ((u64)tid << 32) + tid + exec_id) * GOLDEN_RATIO_64;
}

static inline u64 task_tag(const struct task_struct *task)
{
	return identity_tag(task->start_time, task->pid, task->self_exec_id) + KIND_CLASS;
}

/*
 * With the lock and the site, this identifies a cache entry. The lock's class is not part of it:
 * before the next drain, one task would have to take, at one site, locks of two slab caches at
 * one address.
 */
static __always_inline u64 hold_tag(u64 task_tag, u64 kind)
{
	return task_tag + kind;
}

static __always_inline unsigned int hold_hash(unsigned long lock, unsigned long site, u64 tag)
{
	return (u32)(lock + site + tag) * GOLDEN_RATIO_32 >> (32 - HOLD_CACHE_BITS);
}

static __always_inline bool entry_is_for(const struct hold_entry *entry, unsigned long lock,
					 unsigned long site, u64 tag)
{
	return likely(entry->tag == tag) && likely(entry->key.lock == lock) &&
	       likely(entry->key.site == site);
}

/* A tracer that wants to see a function return has put this in place of its return address. */
static inline bool is_trampoline(const struct holds *holds, unsigned long site)
{
	unsigned int i;

	for (i = 0; i < MAX_TRAMPOLINES; i++)
		if (site >= holds->trampolines[i].start && site < holds->trampolines[i].end)
			return true;
	return false;
}

/* The unwinder needs RCU, which lock functions do not. */
static inline bool may_unwind(void)
{
	return rcu_is_watching() && cpu_online(raw_smp_processor_id());
}

/* One event in the slow paths, which serves each capture in turn. */
struct hold_probe {
	struct hold_cpu *first;
	unsigned long flags;
	u64 now;
	bool nmi;
};

#define for_each_hold_cpu(cpu, probe) \
	for ((cpu) = (probe)->first; (cpu); (cpu) = (cpu)->next)

/* As hold_probe_enter(), with interrupts off and with @flags and @now set. */
static __always_inline bool hold_probe_take_over(struct hold_probe *probe)
{
	struct hold_cpus *cpus = raw_cpu_ptr(&lc_hold_cpus);

	probe->nmi = in_nmi();
	probe->first = READ_ONCE(cpus->first[probe->nmi]);
	if (!probe->first || cpus->busy[probe->nmi]) {
		raw_local_irq_restore(probe->flags);
		return false;
	}
	cpus->busy[probe->nmi] = true;
	/* Unlike the fast paths, the slow ones call code that lockdep checks. */
	if (!raw_irqs_disabled_flags(probe->flags))
		trace_hardirqs_off();
	return true;
}

/* Returns false, with nothing to undo, if there is no capture or this interrupts a slow path. */
static __always_inline bool hold_probe_enter(struct hold_probe *probe)
{
	raw_local_irq_save(probe->flags);
	probe->now = stamp_now();
	return hold_probe_take_over(probe);
}

static __always_inline void hold_probe_exit(struct hold_probe *probe)
{
	u64 cost = stamps_between(probe->now, stamp_now());
	struct hold_cpu *cpu;

	for_each_hold_cpu(cpu, probe)
		cpu->skew += cost;
	barrier();
	raw_cpu_ptr(&lc_hold_cpus)->busy[probe->nmi] = false;
	local_irq_restore(probe->flags);
}

#endif
