// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "hold/held.h"
#include "hold/totals.h"
#include "hold/waiters.h"
#include "lock/owner.h"
#include "stack/owner_slots.h"

/* How long a hold that was counted as lost stays on the stack. */
#define LOST_US			USEC_PER_SEC

/* How long a spinlock's hold waits for its lock function to return, which may inject a delay. */
#define ACQUIRING_US		(4 * LOCKCTL_MAX_DELAY_NS / NSEC_PER_USEC)

/* A lock is retaken if the gap is under this part of the hold, or this many empty holds. */
#define RETAKE_PART		8
#define RETAKE_EMPTY_HOLDS	40

DEFINE_PER_CPU(struct hold_cpus, lc_hold_cpus);
DEFINE_PER_CPU(struct hold_cpu *, lc_hold_only);

struct hold_cpu lc_hold_none __read_mostly = {
	.top = lc_hold_none.stack + 1,
	.fast_limit = lc_hold_none.stack,
	.stack = { { .lock = (unsigned long)&lc_hold_none } },
};

static u64 kind_here(unsigned int type)
{
	unsigned long count = preempt_count();
	bool in_task = !(count & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET));

	return type | FIELD_PREP(KIND_CONTEXT, in_task ? LOCKCTL_CONTEXT_TASK : interrupt_context_level());
}

/* An acquisition needs the slow path to be unwound, or to meet the hold that its wait has begun. */
static void set_fast_limit(struct hold_cpu *cpu)
{
	bool is_slow = cpu->holds->key & LOCKCTL_KEY_STACK || READ_ONCE(cpu->holds->unwinds_sites);
	const struct open_hold *held;

	for_each_held(held, cpu)
		is_slow |= held->kind & HELD_ACQUIRING;
	cpu->fast_limit = is_slow ? cpu->stack : cpu->stack + ARRAY_SIZE(cpu->stack);
}

void lc_held_remove(struct hold_cpu *cpu, struct open_hold *held)
{
	bool was_acquiring = held->kind & HELD_ACQUIRING;

	for (; held + 1 < cpu->top; held++)
		held[0] = held[1];
	cpu->top = held;
	if (was_acquiring)
		set_fast_limit(cpu);
}

static bool is_full(const struct hold_cpu *cpu)
{
	return cpu->top == cpu->stack + ARRAY_SIZE(cpu->stack);
}

struct open_hold *lc_held_push(struct hold_cpu *cpu, const struct open_hold *held,
			       struct task_struct *task)
{
	struct open_hold *other;

	for (other = cpu->top - 1; is_full(cpu) && other > cpu->stack; other--)
		if (other->kind & HELD_LOST)
			lc_held_remove(cpu, other);
	if (is_full(cpu)) {
		if (held_is_whole(held)) {
			lc_hold_count_lost(cpu, &(struct hold_info){ held, task }, LOCKCTL_HOLD_TOO_DEEP);
			cpu->too_deep++;
		}
		return NULL;
	}
	*cpu->top = *held;
	/* A sampler's NMI reads the stack. */
	barrier();
	if (held->kind & HELD_ACQUIRING)
		cpu->fast_limit = cpu->stack;
	return cpu->top++;
}

/* Finds the latest hold of a lock that has all of @flags. */
static struct open_hold *find(struct hold_cpu *cpu, unsigned long lock, unsigned int type, u64 flags)
{
	struct open_hold *held;

	for_each_held(held, cpu)
		if (held->lock == lock && (held->kind & (KIND_TYPE | flags)) == (type | flags))
			return held;
	return NULL;
}

/* An owner field settles who holds a lock of any other sleeping type. */
static bool has_unknown_owner(unsigned int type)
{
	return type == RWSEM_TYPE || type == LOCKCTL_TYPE_SOCKET;
}

static void note_orphan(struct holds *holds, unsigned long lock, u64 now)
{
	struct orphan *orphan = &holds->orphans[hash_long(lock, ORPHAN_BITS)];

	if (READ_ONCE(orphan->lock) != lock) {
		WRITE_ONCE(orphan->others, READ_ONCE(orphan->stamp));
		WRITE_ONCE(orphan->lock, lock);
	}
	WRITE_ONCE(orphan->stamp, now);
}

static bool may_be_orphaned(const struct holds *holds, unsigned long lock, u64 since)
{
	const struct orphan *orphan = &holds->orphans[hash_long(lock, ORPHAN_BITS)];
	u64 stamp = READ_ONCE(orphan->lock) == lock ? READ_ONCE(orphan->stamp) : READ_ONCE(orphan->others);

	return stamp && (s64)(stamp - since) > 0;
}

bool lc_held_is_stale(const struct holds *holds, const struct open_hold *held,
		      const struct task_struct *task, u64 since)
{
	unsigned int type = held_type(held);

	if (type_is_spinning(type))
		return false;
	return !lc_may_hold(task, held->lock, type) ||
	       (has_unknown_owner(type) && may_be_orphaned(holds, held->lock, since));
}

/* Returns whether @held is to stay on the stack. */
static bool check(struct hold_cpu *cpu, struct open_hold *held, u64 now)
{
	u64 age = stamps_between(held->start, now - cpu->skew);

	/* Some waits are of lock functions that have no hook. */
	if (held->kind & HELD_ACQUIRING)
		return type_is_spinning(held_type(held)) ? age < ACQUIRING_US * cpu->holds->us :
		       lc_may_hold(current, held->lock, held_type(held));
	if (held->kind & HELD_LOST)
		return age < LOST_US * cpu->holds->us;
	if (!lc_held_is_stale(cpu->holds, held, current, held->start + cpu->checked_skew))
		return true;
	if (held->kind & HELD_RELEASING) {
		lc_held_end(cpu, held, current, held->release_site, now);
		return false;
	}
	lc_hold_count_lost(cpu, &(struct hold_info){ held, current }, LOCKCTL_HOLD_NO_RELEASE);
	held->kind |= HELD_LOST;
	held->start = now - cpu->skew;
	return lc_may_hold(current, held->lock, held_type(held));
}

void lc_held_check(struct hold_cpu *cpu, u64 now)
{
	struct open_hold *held;

	for_each_held(held, cpu)
		if (!check(cpu, held, now))
			lc_held_remove(cpu, held);
	cpu->checked_skew = cpu->skew;
}

/* The unwinder sees through a return trampoline. Returns 0 if it cannot. */
static unsigned long unwind_site(struct hold_cpu *cpu)
{
	struct backtrace *trace = &cpu->trace;
	bool was_ours = false, is_ours;
	unsigned int i;

	trace->wanted = 0;
	trace->found = 0;
	if (may_unwind())
		unwind_at_least(trace, HOOK_FRAMES);
	for (i = 0; i < trace->found; i++, was_ours = is_ours) {
		is_ours = within_module_core(trace->frames[i], THIS_MODULE);
		if (was_ours && !is_ours)
			return is_trampoline(cpu->holds, trace->frames[i]) ? 0 : trace->frames[i];
	}
	return 0;
}

static void acquire(struct hold_cpu *cpu, struct open_hold *new, u64 now)
{
	struct open_hold *held = cpu->fast_limit == cpu->stack ?
				 find(cpu, new->lock, held_type(new), HELD_ACQUIRING) : NULL;
	u64 stack = 0;

	if (is_trampoline(cpu->holds, new->site))
		new->site = unwind_site(cpu);
	if (cpu->holds->key & LOCKCTL_KEY_STACK && may_unwind()) {
		struct hold_key key;

		lc_hold_make_key(cpu, &(struct hold_info){ new, current }, &key);
		/* Others' holds have a stack only if they can cause waiting that counts. */
		if (!(key.kind & HOLD_UNCOUNTED) ||
		    lc_waiters_is_contended(cpu->holds, new->lock, held_type(new)))
			stack = lc_stacks_intern_from(&cpu->holds->capture->stacks, &cpu->trace,
						      new->site, new->site);
	}
	if (held) {
		held->site = new->site;
		held->kind &= ~HELD_ACQUIRING;
		set_fast_limit(cpu);
	} else {
		if (is_full(cpu))
			lc_held_check(cpu, now);
		new->start = now - cpu->skew;
		held = lc_held_push(cpu, new, current);
	}
	if (!held)
		return;
	held->kind |= FIELD_PREP(KIND_STACK, stack);
	/* A socket and its spinlock have one address, and each is released on the slow path. */
	if (held_type(held) == LOCKCTL_TYPE_SOCKET || find(cpu, held->lock, LOCKCTL_TYPE_SOCKET, 0))
		held_split(held);
}

static void count_recursion(void)
{
	struct hold_cpu *cpu;
	unsigned long flags;

	raw_local_irq_save(flags);
	if (raw_cpu_read(lc_hold_cpus.busy[!!in_nmi()]))
		for (cpu = raw_cpu_read(lc_hold_cpus.first[!!in_nmi()]); cpu; cpu = cpu->next)
			WRITE_ONCE(cpu->lost[LOCKCTL_HOLD_RECURSION], cpu->lost[LOCKCTL_HOLD_RECURSION] + 1);
	raw_local_irq_restore(flags);
}

void lc_held_acquired(unsigned long lock, unsigned long site, u64 kind)
{
	struct open_hold new = { lock, site, kind_here(0) | kind };
	struct hold_probe probe;
	struct hold_cpu *cpu;

	if (held_context(&new) != LOCKCTL_CONTEXT_TASK && !in_nmi() &&
	    held_push_fast(lock, site, new.kind, false))
		return;
	if (!hold_probe_enter(&probe)) {
		count_recursion();
		return;
	}
	for_each_hold_cpu(cpu, &probe)
		acquire(cpu, &new, probe.now);
	hold_probe_exit(&probe);
}

void lc_held_acquired_outer(unsigned long lock, unsigned long site, unsigned int type, u64 since)
{
	struct open_hold new = { lock, site, kind_here(type) }, *inner;
	struct hold_probe probe;
	struct hold_cpu *cpu;

	if (!hold_probe_enter(&probe))
		return;
	for_each_hold_cpu(cpu, &probe) {
		inner = find(cpu, lock, type, 0);
		if (inner && held_is_whole(inner) && (s64)(inner->start + cpu->skew - since) >= 0)
			inner->site = site;
		else
			acquire(cpu, &new, probe.now);
	}
	hold_probe_exit(&probe);
}

/*
 * Returns a number that changes when the current task returns to user space. No counter of that
 * exists, but the return clears TIF_NOTIFY_RESUME, and setting that without any work is harmless.
 * It is left clear now and then, so that a lock taken on the way out cannot keep the task in.
 */
static unsigned long this_kernel_entry(struct hold_cpu *cpu)
{
	if (current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER)) &&
	    !test_thread_flag(TIF_NOTIFY_RESUME) && ++cpu->kernel_entries % 16)
		set_thread_flag(TIF_NOTIFY_RESUME);
	return cpu->kernel_entries + 1;
}

static bool is_retaken(struct hold_cpu *cpu, const struct open_hold *held, u64 length)
{
	struct last_release *last = &cpu->releases[hash_long(held->lock, HOLD_RELEASE_BITS)];
	u64 asked = held->start - (held->kind & HELD_SPLIT ? held->waited : 0);
	const struct last_release before = *last;

	*last = (struct last_release){ held->lock, cpu->task_tag, held->start + length };
	if (before.lock != held->lock || before.task_tag != cpu->task_tag ||
	    stamps_between(before.at, asked) >
	    max(length / RETAKE_PART, RETAKE_EMPTY_HOLDS * cpu->holds->empty_hold))
		return false;
	last->kernel_entry = held_context(held) == LOCKCTL_CONTEXT_TASK ? this_kernel_entry(cpu) : 1;
	return last->kernel_entry == before.kernel_entry;
}

/* Where the holder was during the wait if that is known, and otherwise where it is now. */
static u32 find_owner_stack(struct hold_cpu *cpu, const struct hold_info *info)
{
	struct capture *capture = cpu->holds->capture;
	const struct open_hold *held = info->held;
	u32 stack = owner_stack_find(capture->owner_stacks, owner_hash(held->lock, info->task->pid),
				     held->start + cpu->checked_skew);

	if (stack != NO_STACK || !info->release_site || !may_unwind())
		return stack;
	return lc_stacks_intern_from(&capture->stacks, &cpu->trace, info->release_site,
				     info->release_site);
}

/* Returns whether the lock is contended. @entry is invalid afterwards if it is. */
static bool charge_waiting(struct hold_cpu *cpu, struct hold_entry *entry, const struct hold_info *info,
			   struct ended_hold *hold)
{
	struct holds *holds = cpu->holds;
	u64 *sums = entry->totals.sums, caused = 0;
	struct hold_key with_stack;

	hold->key = &entry->key;
	if (holds->capture->owner_stacks && !(holds->key & LOCKCTL_KEY_STACK) && info->task &&
	    lc_waiters_exist(holds, &entry->key)) {
		with_stack = entry->key;
		with_stack.kind |= FIELD_PREP(KIND_STACK, find_owner_stack(cpu, info));
		hold->key = &with_stack;
	}
	if (!lc_waiters_release(holds, hold, &caused))
		return false;
	if (info->release_site && info->held->site && is_retaken(cpu, info->held, hold->length)) {
		sums[LOCKCTL_SUM_RETAKEN]++;
		sums[LOCKCTL_SUM_RETAKEN_CAUSED_NS] += caused;
	}
	if (hold->key == &with_stack)
		sums = lc_hold_handoff_entry(cpu, &with_stack, hold->now)->totals.sums;
	sums[LOCKCTL_SUM_CAUSED_NS] += caused;
	hold->key = NULL;
	return true;
}

/* The parts are measured separately, and must not add up to more than the whole. */
static void add_split(u64 *sums, const struct open_hold *held, u64 left)
{
	u64 inner = min(held->inner, left), asleep = min(held->asleep, left - inner);

	sums[LOCKCTL_SUM_CONTENDED] += !!(held->kind & HELD_CONTENDED);
	sums[LOCKCTL_SUM_WAITED_NS] += held->waited;
	sums[LOCKCTL_SUM_INNER_NS] += inner;
	sums[LOCKCTL_SUM_ASLEEP_NS] += asleep;
	sums[LOCKCTL_SUM_PREEMPTED_NS] += min(held->preempted, left - inner - asleep);
}

static void count_length(struct hold_cpu *cpu, const struct hold_entry *entry, u64 length)
{
	cpu->filling->lengths[entry - cpu->cache][min(fls64(stamp_to_ns(length)), LOCKCTL_HOLD_LENGTHS - 1)]++;
}

void lc_held_end(struct hold_cpu *cpu, const struct open_hold *held, struct task_struct *task,
		 unsigned long release_site, u64 now)
{
	const struct hold_info info = { held, task, release_site };
	u64 read = stamps_between(held->start, now - cpu->skew);
	u64 length = stamps_between(cpu->holds->empty_hold, read);
	struct hold_entry *entry = lc_hold_entry_for(cpu, &info, length, now);
	struct hold_totals *totals = &entry->totals;

	totals->sums[LOCKCTL_SUM_ACQUIRED]++;
	totals->sums[LOCKCTL_SUM_HOLD_NS] += length;
	if (held->kind & HELD_SPLIT)
		add_split(totals->sums, held, length);
	if (length > totals->max || !totals->longest_start) {
		totals->max = length;
		totals->longest_start = now - read;
		totals->release_site = is_trampoline(cpu->holds, release_site) ? 0 : release_site;
		if (entry->key.kind & HOLD_MEMBER && task && held_context(held) == LOCKCTL_CONTEXT_TASK)
			get_task_identity(&entry->key.task, task, cpu->holds->capture->pid_ns);
	}
	entry->quick_max = totals->max + cpu->holds->empty_hold + 1;
	if (cpu->filling->lengths)
		count_length(cpu, entry, length);
	else
		entry->fast_max = entry->quick_max;
	if (!(entry->key.kind & HOLD_MEMBER) && atomic_read(entry->contended))
		charge_waiting(cpu, entry, &info, &(struct ended_hold){ .length = read, .now = now });
}

/* The releaser is known, though its site is not. Whoever acquired the lock may still list it. */
static void release_unmatched(struct hold_cpu *cpu, const struct open_hold *held, unsigned long site,
			      u64 now)
{
	const struct hold_info info = { held, current, site };

	if (cpu->too_deep) {
		cpu->too_deep--;
	} else {
		lc_hold_count_lost(cpu, &info, LOCKCTL_HOLD_NO_ACQUIRE);
		if (has_unknown_owner(held_type(held)))
			note_orphan(cpu->holds, held->lock, now);
	}
	if (lc_waiters_is_contended(cpu->holds, held->lock, held_type(held)))
		charge_waiting(cpu, lc_hold_entry(cpu, &info, now), &info,
			       &(struct ended_hold){ .length = UNKNOWN_LENGTH, .now = now });
}

static void release(struct hold_cpu *cpu, struct open_hold *held, unsigned long site, u64 now)
{
	/* The fast path does not look for these, so a CPU's first such hold has no site. */
	if (unlikely(is_trampoline(cpu->holds, held->site))) {
		held->site = 0;
		WRITE_ONCE(cpu->holds->unwinds_sites, true);
		cpu->fast_limit = cpu->stack;
	}
	if (!(held->kind & HELD_LOST))
		lc_held_end(cpu, held, current, site, now);
	else if (lc_waiters_is_contended(cpu->holds, held->lock, held_type(held)))
		charge_waiting(cpu, lc_hold_entry(cpu, &(struct hold_info){ held, current }, now),
			       &(struct hold_info){ held, current },
			       &(struct ended_hold){ .length = UNKNOWN_LENGTH, .now = now });
	lc_held_remove(cpu, held);
	cpu->skew += cpu->pair_cost;
}

/*
 * A socket is released under its spinlock. That is seen even where release_sock() is inlined, and
 * comes before the softirqs that run when it enables them.
 */
static void release_socket(struct hold_cpu *cpu, unsigned long lock, unsigned long site, u64 now)
{
	struct open_hold *held = find(cpu, lock, LOCKCTL_TYPE_SOCKET, 0);

	if (held && held_is_whole(held) && !lc_may_hold(current, lock, LOCKCTL_TYPE_SOCKET))
		release(cpu, held, held->kind & HELD_RELEASING ? held->release_site : site, now);
}

static void release_for_all(struct hold_probe *probe, unsigned long lock, unsigned long site,
			    unsigned int type)
{
	struct open_hold *held;
	struct hold_cpu *cpu;

	for_each_hold_cpu(cpu, probe) {
		/* An exec changes it, and makes the task miss the cache for its new locks. */
		if (cpu->task_tag != task_tag(current))
			lc_hold_set_tags(cpu, current);
		held = find(cpu, lock, type, 0);
		if (held)
			release(cpu, held, site, probe->now);
		else
			release_unmatched(cpu,
					  &(struct open_hold){ lock, 0, kind_here(type), -cpu->checked_skew },
					  site, probe->now);
		if (type != LOCKCTL_TYPE_SOCKET)
			release_socket(cpu, lock, site, probe->now);
	}
	hold_probe_exit(probe);
}

void lc_held_release(unsigned long lock, unsigned long site, unsigned int type)
{
	struct hold_probe probe;

	if (hold_probe_enter(&probe))
		release_for_all(&probe, lock, site, type);
}

static noinline void release_slow(unsigned long lock, unsigned long site, unsigned int type,
				  unsigned long flags, u64 now)
{
	struct hold_probe probe = { .flags = flags, .now = now };

	if (type == NO_LOCK_TYPE)
		compat_irq_restore(flags);
	else if (hold_probe_take_over(&probe))
		release_for_all(&probe, lock, site, type);
}

/* Adds the CPU's latest hold, which read as @read, to @entry. */
static __always_inline void add_quickly(struct hold_cpu *cpu, struct hold_entry *entry, u64 read,
					unsigned long flags)
{
	entry->count++;
	entry->total += read;
	if (unlikely(!entry->fast_max))
		count_length(cpu, entry, stamps_between(cpu->holds->empty_hold, read));
	cpu->top--;
	/* The hold clock is set back to when this hold ended. */
	cpu->skew = fast_stamp() - read - cpu->top->start + cpu->pair_cost;
	compat_irq_restore(flags);
}

/* For the second way of the cache, and for a histogram. */
static noinline void release_by_address(unsigned long lock, unsigned long site, const unsigned int *type,
					unsigned long flags, u64 read)
{
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);
	const struct open_hold *held = cpu->top - 1;
	struct hold_entry *entry = held->lock != lock ? NULL :
				   hold_find(cpu, lock, held->site, hold_tag(cpu->task_tag, held->kind));

	if (entry && read < entry->quick_max && !atomic_read(entry->contended))
		add_quickly(cpu, entry, read, flags);
	else
		release_slow(lock, site, *type, flags,
			     cpu == &lc_hold_none ? stamp_now() : read + held->start + cpu->skew);
}

void lc_held_release_rest(unsigned long lock, unsigned long site, const unsigned int *type,
			  unsigned long flags, u64 read)
{
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);
	struct hold_entry *entry;
	unsigned long member;

	if (cpu->top[-1].lock != lock || needs_address(cpu, lock) || (s64)read >= cpu->until_weighing ||
	    atomic_read(waiters_hint(cpu->holds, lock)))
		goto by_address;
	member = member_id(lock);
	if (!member)
		goto by_address;
	entry = hold_find(cpu, member, cpu->top[-1].site, hold_tag(cpu->member_tag, cpu->top[-1].kind));
	if (!entry || read >= entry->quick_max)
		goto by_address;
	cpu->until_weighing -= read;
	add_quickly(cpu, entry, read, flags);
	return;

by_address:
	release_by_address(lock, site, type, flags, read);
}

/* A waiter can get the lock before lc_held_end_release() runs, so leave the holder's name now. */
void lc_held_begin_release(unsigned long lock, unsigned long site, unsigned int type)
{
	struct hold_probe probe;
	struct open_hold *held;
	struct hold_cpu *cpu;

	if (!hold_probe_enter(&probe))
		return;
	for_each_hold_cpu(cpu, &probe) {
		held = find(cpu, lock, type, 0);
		if (!held)
			continue;
		held->kind |= HELD_RELEASING;
		held->release_site = site;
		if (lc_waiters_is_contended(cpu->holds, lock, type)) {
			const struct hold_info info = { held, current };
			struct ended_hold hold = {
				.length = stamps_between(held->start, probe.now - cpu->skew),
				.now = probe.now,
			};

			charge_waiting(cpu, lc_hold_entry(cpu, &info, probe.now), &info, &hold);
		}
	}
	hold_probe_exit(&probe);
}

void lc_held_end_release(unsigned long lock, unsigned int type)
{
	struct hold_probe probe;
	struct open_hold *held;
	struct hold_cpu *cpu;

	if (!hold_probe_enter(&probe))
		return;
	for_each_hold_cpu(cpu, &probe) {
		held = find(cpu, lock, type, HELD_RELEASING);
		if (held)
			release(cpu, held, held->release_site, probe.now);
	}
	hold_probe_exit(&probe);
}

/* The hold begins now, so that it includes the rest of the slow path and any injected delay. */
static void begin_contended(struct hold_cpu *cpu, const struct open_wait *wait, u64 length,
			    u64 now)
{
	unsigned int type = wait_type(wait) & LOCKCTL_TYPE_MUTEX ? LOCKCTL_TYPE_MUTEX : wait_type(wait);
	struct open_hold *earlier = find(cpu, wait->lock, type, HELD_ACQUIRING);
	struct open_hold new = {
		.lock = wait->lock,
		.kind = kind_here(type) | HELD_SPLIT | HELD_CONTENDED | HELD_ACQUIRING,
		.start = now - cpu->skew,
		.waited = length,
	};

	if (!earlier) {
		lc_held_push(cpu, &new, current);
		return;
	}
	/* Under PREEMPT_RT a writer waits for other writers, and then for the readers. */
	if (type == RWBASE_WRITER_TYPE)
		new.waited += earlier->waited;
	*earlier = new;
}

static void add_inner_wait(struct hold_cpu *cpu, struct open_hold *held, const struct open_wait *wait,
			   u64 length)
{
	struct hold_totals *totals;
	struct hold_key key;

	held_split(held);
	held->inner += length;
	lc_hold_make_key(cpu, &(struct hold_info){ held, current }, &key);
	totals = lc_hold_activity(cpu, &key, LOCKCTL_ACTIVITY_WAIT,
				  wait_type(wait) | lc_hold_class(cpu, wait->lock), wait->lock);
	if (!totals)
		return;
	if (!totals->sums[LOCKCTL_SUM_ACQUIRED]++) {
		cpu->trace.wanted = 0;
		totals->callers = stacks_intern(&cpu->holds->capture->stacks, &cpu->trace, wait_type(wait));
	}
	totals->sums[LOCKCTL_SUM_HOLD_NS] += length;
}

/* A wait inside another is part of that, and so is a lock that was taken during the wait. */
static void add_to_outer_holds(struct hold_cpu *cpu, const struct open_wait *wait, u64 length,
			       u64 now)
{
	struct open_hold *held;

	for_each_held(held, cpu)
		if (held_is_whole(held) && held_context(held) == wait_context(wait) &&
		    held->lock != wait->lock &&
		    2 * stamps_between(held->start, now - cpu->skew) > length &&
		    !(type_is_spinning(held_type(held)) && !type_is_spinning(wait_type(wait))))
			add_inner_wait(cpu, held, wait, length);
}

void lc_held_wait_end(const struct probe_context *context, const struct open_wait *wait,
		      const struct wait_result *result, unsigned long counted)
{
	u64 length = stamps_between(wait->start, result->end);
	struct hold_probe probe;
	struct hold_cpu *cpu;
	bool is_outermost;

	if (!hold_probe_enter(&probe))
		return;
	is_outermost = !lc_waits_has_other(context, wait);
	for_each_hold_cpu(cpu, &probe) {
		const struct holds *holds = cpu->holds;

		if (is_outermost && cpu->runs_target)
			cpu->spin_ns += result->ns - result->sleep_ns;
		if (is_outermost)
			add_to_outer_holds(cpu, wait, length, probe.now);
		if (!result->failed && counted & holds->capture->counted_bit &&
		    holds->types & BIT_ULL(wait_type(wait)))
			begin_contended(cpu, wait, length, probe.now);
	}
	hold_probe_exit(&probe);
}

bool lc_held_is_watched(struct holds *holds)
{
	const struct hold_cpu *interrupted = holds->cpus[2 * raw_smp_processor_id()];
	const struct open_hold *held;
	struct hold_probe probe;
	struct hold_key key;
	bool found = false;

	if (!hold_probe_enter(&probe))
		return false;
	for (held = READ_ONCE(interrupted->top) - 1; !found && held > interrupted->stack; held--)
		found = !(held->kind & HELD_LOST) &&
			lc_hold_make_key(this_hold_cpu(holds), &(struct hold_info){ held, current }, &key);
	hold_probe_exit(&probe);
	return found;
}
