// SPDX-License-Identifier: GPL-2.0-only
/* How holds end, and are added to the totals. Probe context: see hold/state.h. */
#include <linux/module.h>

#include "core/dispatch.h"
#include "hold/held.h"
#include "hold/totals.h"
#include "hold/waiters.h"
#include "lock/owner.h"
#include "stack/owner_slots.h"

/*
 * A lock is retaken if the gap is under this part of the hold's running time, or this many empty
 * holds. A loop, which comes back to one site, may do more in between.
 */
#define RETAKE_PART		8
#define RETAKE_EMPTY_HOLDS	20
#define LOOP_EMPTY_HOLDS	100

/* After this many holds, an entry in the second way of the cache is compared with the first. */
#define PROMOTION_PERIOD	32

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
	return cpu->kernel_entries;
}

static u64 running_time(const struct open_hold *held, u64 length)
{
	if (!(held->kind & HELD_SPLIT))
		return length;
	return length - min(length, held->inner + held->asleep + held->preempted);
}

static bool is_retaken(struct hold_cpu *cpu, const struct open_hold *held, u64 length)
{
	struct last_release *last = &cpu->releases[hash_long(held->lock, HOLD_RELEASE_BITS)];
	u64 asked = held->start - (held->kind & HELD_SPLIT ? held->waited : 0);
	const struct last_release before = *last;
	unsigned int empty_holds = before.site == held->site ? LOOP_EMPTY_HOLDS : RETAKE_EMPTY_HOLDS;

	*last = (struct last_release){
		held->lock, held->site, cpu->own_tag, held->start + length,
		held_context(held) == LOCKCTL_CONTEXT_TASK ? this_kernel_entry(cpu) : 0,
	};
	return before.lock == held->lock && before.task_tag == cpu->own_tag &&
	       before.kernel_entry == last->kernel_entry &&
	       stamps_between(before.at, asked) <=
	       max(running_time(held, length) / RETAKE_PART, empty_holds * cpu->holds->empty_hold);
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

/* @entry is invalid afterwards. */
static void charge_waiting(struct hold_cpu *cpu, struct hold_entry *entry, const struct hold_info *info,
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
	hold->is_retaken = info->release_site && info->held->site &&
			   lc_waiters_is_contended(holds, info->held->lock, held_type(info->held)) &&
			   is_retaken(cpu, info->held, hold->length);
	if (!lc_waiters_release(holds, hold, &caused))
		return;
	if (hold->is_retaken) {
		sums[LOCKCTL_SUM_RETAKEN]++;
		sums[LOCKCTL_SUM_RETAKEN_CAUSED_NS] += caused;
	}
	if (hold->key == &with_stack)
		sums = lc_hold_handoff_entry(cpu, &with_stack, hold->now)->totals.sums;
	sums[LOCKCTL_SUM_CAUSED_NS] += caused;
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
		if (entry->key.kind & (HOLD_MEMBER | HOLD_YOUNG) && task &&
		    held_context(held) == LOCKCTL_CONTEXT_TASK)
			get_task_identity(&entry->key.task, task, cpu->holds->capture->pid_ns);
	}
	entry->quick_max = entry->is_delayed ? 0 : totals->max + cpu->holds->empty_hold + 1;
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
	} else if (current->tgid != cpu->holds->client) {
		/* The client's are those of its request to start. */
		lc_hold_count_lost(cpu, &info, LOCKCTL_HOLD_NO_ACQUIRE);
		lc_held_note_orphan(cpu->holds, held->lock, held_type(held), now);
	}
	if (lc_waiters_is_contended(cpu->holds, held->lock, held_type(held)))
		charge_waiting(cpu, lc_hold_entry(cpu, &info, now), &info,
			       &(struct ended_hold){ .length = UNKNOWN_LENGTH, .now = now });
}

static void release(struct hold_cpu *cpu, struct open_hold *held, unsigned long site, u64 now)
{
	if (held->kind & HELD_RELEASING)
		site = held->release_site;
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
	struct open_hold *held = find_held(cpu, lock, LOCKCTL_TYPE_SOCKET, 0);

	if (held && held_is_whole(held) && !lc_may_hold(current, lock, LOCKCTL_TYPE_SOCKET))
		release(cpu, held, site, now);
}

/* A wrapper that the unlock function returns to will see to the socket itself. */
static void acquire_socket(struct hold_cpu *cpu, unsigned long lock, unsigned long site, u64 now)
{
	if (!within_module_core(site, THIS_MODULE) && lc_may_hold(current, lock, LOCKCTL_TYPE_SOCKET))
		lc_held_add(cpu, &(struct open_hold){ lock, site, LOCKCTL_TYPE_SOCKET }, now);
}

/* Interrupts are as the holder had them during the delay. Returns false if @probe has then ended. */
static bool delay_release(struct hold_probe *probe, unsigned long lock, unsigned long site,
			  unsigned int type)
{
	struct pending_delays pending = { .lock = lock, .spinning = type_is_spinning(type) };
	void (*inject)(struct pending_delays *pending) = NULL;
	const struct open_hold *held;
	struct hold_cpu *cpu;
	int delay;

	for_each_hold_cpu(cpu, probe) {
		const struct capture *capture = cpu->holds->capture;

		held = capture->delays.at_release ? find_held(cpu, lock, type, 0) : NULL;
		/* An outer unlock function has had the delay. */
		if (!held || held->kind & HELD_RELEASING)
			continue;
		delay = lc_hold_choose_delay(cpu, &(struct hold_info){ held, current, site });
		if (delay == NO_DELAY)
			continue;
		pending.captures |= capture->counted_bit;
		pending.delay[capture->index] = delay;
		inject = cpu->holds->delay_release;
	}
	/* The captures are safe to use only under RCU. */
	if (!inject || !may_unwind())
		return true;
	preempt_disable_notrace();
	hold_probe_exit(probe);
	inject(&pending);
	preempt_enable_notrace();
	return hold_probe_enter(probe);
}

static void release_for_all(struct hold_probe *probe, unsigned long lock, unsigned long site,
			    unsigned int type)
{
	struct open_hold *held;
	struct hold_cpu *cpu;
	bool was_free;

	if (unlikely(READ_ONCE(lc_dispatch.by_release_delay)) && !delay_release(probe, lock, site, type))
		return;
	for_each_hold_cpu(cpu, probe) {
		/* An exec changes it, and makes the task miss the cache for its new locks. */
		if (cpu->own_tag != task_tag(current) && !is_switching(cpu))
			lc_hold_set_tags(cpu, current);
		held = find_held(cpu, lock, type, 0);
		was_free = held && held->kind & HELD_IN_FREE_SOCKET;
		/* See releases_first(). */
		if (held)
			release(cpu, held, site, probe->now);
		else if (!IS_ENABLED(CONFIG_PREEMPT_RT) || !within_module_core(site, THIS_MODULE))
			release_unmatched(cpu,
					  &(struct open_hold){ lock, 0, kind_here(type), -cpu->checked_skew },
					  site, probe->now);
		if (was_free)
			acquire_socket(cpu, lock, site, probe->now);
		else if (type != LOCKCTL_TYPE_SOCKET)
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

/* The hold clock is set back to when the CPU's latest hold, which read as @read, ended. */
static __always_inline void pop_quickly(struct hold_cpu *cpu, u64 read, unsigned long flags)
{
	cpu->top--;
	cpu->skew = fast_stamp() - read - cpu->top->start + cpu->pair_cost;
	compat_irq_restore(flags);
}

static noinline void pop_with_length(struct hold_cpu *cpu, const struct hold_entry *entry, u64 read,
				     unsigned long flags)
{
	count_length(cpu, entry, stamps_between(cpu->holds->empty_hold, read));
	pop_quickly(cpu, read, flags);
}

static __always_inline void add_quickly(struct hold_cpu *cpu, struct hold_entry *entry, u64 read,
					unsigned long flags)
{
	entry->count++;
	entry->total += read;
	if (likely(entry->fast_max))
		pop_quickly(cpu, read, flags);
	else
		pop_with_length(cpu, entry, read, flags);
}

/* Moves an entry to where the fast path looks, unless a slow path that this is inside may be using it. */
static noinline void promote_and_add(struct hold_cpu *cpu, struct hold_entry *entry, u64 read,
				     unsigned long flags, struct hold_entry *first)
{
	if (entry->fast_max && (!first->tag || entry->count > 2 * first->count) &&
	    !raw_cpu_read(lc_hold_cpus.busy[false]) && !in_nmi()) {
		swap(*entry, *first);
		entry = first;
	}
	add_quickly(cpu, entry, read, flags);
}

/* For the second way of the cache, and for a histogram. */
static noinline void release_by_address(unsigned long lock, unsigned long site, const unsigned int *type,
					unsigned long flags, u64 read)
{
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);
	const struct open_hold *held = cpu->top - 1;
	u64 tag = hold_tag(cpu->task_tag, held->kind);
	struct hold_entry *first = &cpu->cache[hold_hash(lock, held->site, tag)];
	struct hold_entry *entry = hold_find(cpu, lock, held->site, tag);

	if (!entry || read >= entry->quick_max || atomic_read(entry->contended))
		release_slow(lock, site, *type, flags, read + held->start + cpu->skew);
	else if (entry != first && entry->count % PROMOTION_PERIOD == PROMOTION_PERIOD - 1)
		promote_and_add(cpu, entry, read, flags, first);
	else
		add_quickly(cpu, entry, read, flags);
}

static __always_inline void release_light(struct hold_cpu *cpu, const struct light_lock *light,
					  unsigned long site, const unsigned int *type,
					  unsigned long flags, u64 read)
{
	struct hold_entry *entry = hold_find(cpu, light->member, cpu->top[-1].site,
					     hold_tag(cpu->member_tag, cpu->top[-1].kind));

	if (unlikely(!entry || read >= entry->quick_max || (s64)read >= cpu->until_weighing ||
		     atomic_read(light->contended))) {
		release_by_address(light->lock, site, type, flags, read);
		return;
	}
	cpu->until_weighing -= read;
	add_quickly(cpu, entry, read, flags);
}

static noinline void release_unknown(unsigned long lock, unsigned long site, const unsigned int *type,
				     unsigned long flags, u64 read)
{
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);
	const struct light_lock *light = find_light(cpu, lock);

	if (light)
		release_light(cpu, light, site, type, flags, read);
	else
		release_by_address(lock, site, type, flags, read);
}

static __always_inline void release_latest(struct hold_cpu *cpu, unsigned long lock, unsigned long site,
					   const unsigned int *type, unsigned long flags, u64 read)
{
	const struct light_lock *light = light_slot(cpu, lock);

	if (light_is_for(light, lock))
		release_light(cpu, light, site, type, flags, read);
	else if (needs_address(cpu, lock))
		release_by_address(lock, site, type, flags, read);
	else
		release_unknown(lock, site, type, flags, read);
}

/* A hold without flags is moved to the top first. An NMI may have interrupted a change of the stack. */
static noinline void release_out_of_order(unsigned long lock, unsigned long site, const unsigned int *type,
					  unsigned long flags, u64 read)
{
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);
	struct open_hold *latest = cpu->top - 1, *held = latest;
	u64 now = read + latest->start, start;
	unsigned long taken_at;

	while (held > cpu->stack && held->lock != lock)
		held--;
	if (held == cpu->stack || held->kind != *type || in_nmi()) {
		release_slow(lock, site, *type, flags, cpu == &lc_hold_none ? stamp_now() : now + cpu->skew);
		return;
	}
	taken_at = held->site;
	start = held->start;
	for (; held < latest; held++)
		held[0] = held[1];
	latest->lock = lock;
	latest->site = taken_at;
	latest->kind = *type;
	latest->start = start;
	release_latest(cpu, lock, site, type, flags, now - start);
}

void lc_held_release_rest(unsigned long lock, unsigned long site, const unsigned int *type,
			  unsigned long flags, u64 read)
{
	struct hold_cpu *cpu = raw_cpu_read(lc_hold_only);

	if (likely(cpu->top[-1].lock == lock))
		release_latest(cpu, lock, site, type, flags, read);
	else
		release_out_of_order(lock, site, type, flags, read);
}

/* A waiter can get the lock before lc_held_end_release() runs, so leave the holder's name now. */
void lc_held_begin_release(unsigned long lock, unsigned long site, unsigned int type)
{
	struct hold_probe probe;
	struct open_hold *held;
	struct hold_cpu *cpu;

	if (!hold_probe_enter(&probe))
		return;
	if (unlikely(READ_ONCE(lc_dispatch.by_release_delay)) && !delay_release(&probe, lock, site, type))
		return;
	for_each_hold_cpu(cpu, &probe) {
		held = find_held(cpu, lock, type, 0);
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
		held = find_held(cpu, lock, type, HELD_RELEASING);
		if (held)
			release(cpu, held, 0, probe.now);
	}
	hold_probe_exit(&probe);
}
