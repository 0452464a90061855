// SPDX-License-Identifier: GPL-2.0-only
/*
 * The hooks use a CPU's state with interrupts off, so an IPI can change it, and needs no grace
 * period. Locks are also taken where RCU is not watching, and by a CPU on its way up or down, which
 * cpus_read_lock() excludes.
 */
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/dispatch.h"
#include "hold/held.h"
#include "hold/sched.h"
#include "hold/totals.h"
#include "hold/waiters.h"

#define DEFAULT_ENTRIES		4096
#define MIN_ENTRIES		32
#define CALLER_ENTRIES		4096
#define CPU_WEIGHTS		1024
#define DRAIN_WEIGHTS		8192

/* NMIs take few locks. */
#define NMI_CACHE_ENTRIES	2

/* The quickest batch counts, since any other was disturbed. */
#define CALIBRATION_BATCHES	16
#define PAIRS_PER_BATCH		16

/* Some kernels do not relocate the initial value of a module's per-CPU pointer. */
void __init lc_holds_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(lc_hold_only, cpu) = &lc_hold_none;
}

struct holds *lc_holds_alloc(struct capture *capture, bool makes_rows, u32 key)
{
	struct holds *holds = kzalloc(sizeof(*holds), GFP_KERNEL);

	if (!holds)
		return NULL;
	holds->capture = capture;
	holds->makes_rows = makes_rows;
	holds->key = key;
	holds->client = current->tgid;
	return holds;
}

bool lc_holds_make_rows(const struct holds *holds)
{
	return holds && holds->makes_rows;
}

u32 lc_holds_key(const struct holds *holds)
{
	return holds->key;
}

void lc_holds_set_trampoline(struct holds *holds, unsigned int n, unsigned long start, unsigned long size)
{
	holds->trampolines[n] = (struct lockctl_range){ start, start + size };
}

static struct table_shape rows_shape(const struct holds *holds)
{
	size_t key_size = holds->key & (LOCKCTL_KEY_TASK | LOCKCTL_KEY_CGROUP) ?
			  sizeof(struct hold_key) : offsetof(struct hold_key, task);
	size_t lengths = holds->key & LOCKCTL_KEY_LENGTH ? LOCKCTL_HOLD_LENGTHS * sizeof(u32) : 0;

	return (struct table_shape){ key_size / sizeof(u64), sizeof(struct hold_row) + lengths };
}

static const struct table_shape callers_shape = { .key_words = 2, .value_size = sizeof(u64) };

static size_t cache_bytes(const struct holds *holds, unsigned int entries)
{
	return entries * (sizeof(struct hold_entry) +
			  (holds->key & LOCKCTL_KEY_LENGTH ? LOCKCTL_HOLD_LENGTHS * sizeof(u32) : 0));
}

/* A small guest can have hundreds of possible CPUs. */
static u32 rows_per_cpu(const struct holds *holds, u32 entries)
{
	size_t allowed = (size_t)si_mem_available() * PAGE_SIZE / 8 / (2 * num_possible_cpus());

	if (!holds->makes_rows)
		return MIN_ENTRIES;
	return max_t(u32, entries ?: min_t(u32, lc_table_capacity_for(rows_shape(holds), allowed),
					   DEFAULT_ENTRIES), MIN_ENTRIES);
}

static size_t state_bytes(const struct holds *holds, unsigned int cache_entries, u32 rows)
{
	return PAGE_ALIGN(sizeof(struct hold_cpu)) +
	       min(cache_entries, CPU_WEIGHTS) * sizeof(struct instance_weight) +
	       2 * (PAGE_ALIGN(cache_bytes(holds, cache_entries)) +
		    lc_table_bytes_for(rows_shape(holds), rows));
}

size_t lc_holds_bytes(const struct holds *holds, u32 entries)
{
	if (!holds)
		return 0;
	return sizeof(*holds) + lc_waiters_bytes() + lc_saved_holds_bytes() +
	       ranges_bytes(&holds->helpers) + HELPER_FILTER_SIZE +
	       lc_table_bytes_for(callers_shape, CALLER_ENTRIES) +
	       DRAIN_WEIGHTS * sizeof(struct instance_weight) +
	       num_possible_cpus() *
	       (state_bytes(holds, BIT(HOLD_CACHE_BITS), rows_per_cpu(holds, entries)) +
		state_bytes(holds, NMI_CACHE_ENTRIES, MIN_ENTRIES));
}

static int init_weights(struct instance_weights *weights, unsigned int nr, int node)
{
	weights->list = kvzalloc_node(nr * sizeof(*weights->list), GFP_KERNEL, node);
	weights->mask = nr - 1;
	return weights->list ? 0 : -ENOMEM;
}

static int init_buffer(struct hold_cpu *cpu, struct hold_buffer *buffer, u32 rows, int node)
{
	buffer->cache = vzalloc_node(cache_bytes(cpu->holds, cpu->cache_mask + 1), node);
	if (!buffer->cache)
		return -ENOMEM;
	if (cpu->holds->key & LOCKCTL_KEY_LENGTH)
		buffer->lengths = (void *)(buffer->cache + cpu->cache_mask + 1);
	return lc_table_init(&buffer->rows, rows_shape(cpu->holds), rows, node);
}

static bool has_transient_lock(const struct table *locks)
{
	unsigned int i;

	for (i = 0; table_exists(locks) && i < table_used(locks); i++)
		if (is_in_struct_page(*lc_table_entry(locks, i)) ||
		    lc_slab_locate(*lc_table_entry(locks, i)).cache)
			return true;
	return false;
}

static bool needs_all_addresses(const struct holds *holds)
{
	const struct capture *capture = holds->capture;

	return holds->key & LOCKCTL_KEY_LOCK || capture->watch || !lc_slab_layout_is_known() ||
	       has_transient_lock(&capture->locks) ||
	       (capture->delays.at_release && has_transient_lock(&capture->delays.locks));
}

static int alloc_state(struct holds *holds, unsigned int index, unsigned int cache_entries, u32 rows)
{
	int node = cpu_to_node(index / 2);
	struct hold_cpu *cpu = vzalloc_node(sizeof(*cpu), node);
	int err;

	if (!cpu)
		return -ENOMEM;
	holds->cpus[index] = cpu;
	cpu->holds = holds;
	cpu->helper_filter = holds->helper_filter;
	cpu->id = index / 2;
	cpu->by_address = needs_all_addresses(holds);
	cpu->stack->lock = (unsigned long)cpu;
	cpu->top = cpu->stack + 1;
	cpu->fast_limit = cpu->stack + (holds->key & LOCKCTL_KEY_STACK ? 0 : ARRAY_SIZE(cpu->stack));
	cpu->cache_mask = cache_entries - 1;
	cpu->filling = &cpu->buffers[0];
	cpu->retired = &cpu->buffers[1];
	err = init_weights(&cpu->weights, min(cache_entries, CPU_WEIGHTS), node) ?:
	      init_buffer(cpu, cpu->filling, rows, node) ?:
	      init_buffer(cpu, cpu->retired, rows, node);
	cpu->cache = cpu->filling->cache;
	return err;
}

/* Allocates for every possible CPU, so that one that comes online has its state. */
int lc_holds_alloc_tables(struct holds *holds, u32 entries)
{
	unsigned int cpu;
	int err;

	if (!holds)
		return 0;
	entries = rows_per_cpu(holds, entries);
	holds->cpus = kvcalloc(2 * nr_cpu_ids, sizeof(*holds->cpus), GFP_KERNEL);
	holds->helper_filter = kvzalloc(HELPER_FILTER_SIZE, GFP_KERNEL);
	if (!holds->cpus || !holds->helper_filter)
		return -ENOMEM;
	err = lc_waiters_init(holds) ?: lc_saved_holds_init(holds) ?:
	      init_weights(&holds->drain_weights, DRAIN_WEIGHTS, NUMA_NO_NODE) ?:
	      lc_table_init(&holds->callers, callers_shape, CALLER_ENTRIES, NUMA_NO_NODE);
	for_each_possible_cpu(cpu)
		err = err ?: alloc_state(holds, 2 * cpu, BIT(HOLD_CACHE_BITS), entries) ?:
		      alloc_state(holds, 2 * cpu + 1, NMI_CACHE_ENTRIES, MIN_ENTRIES);
	return err;
}

static void free_state(struct hold_cpu *cpu)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(cpu->buffers); i++) {
		vfree(cpu->buffers[i].cache);
		lc_table_deinit(&cpu->buffers[i].rows);
	}
	kvfree(cpu->weights.list);
	vfree(cpu);
}

void lc_holds_free(struct holds *holds)
{
	unsigned int i;

	if (!holds)
		return;
	for (i = 0; holds->cpus && i < 2 * nr_cpu_ids; i++)
		if (holds->cpus[i])
			free_state(holds->cpus[i]);
	kvfree(holds->cpus);
	kvfree(holds->helper_filter);
	ranges_deinit(&holds->helpers);
	lc_table_deinit(&holds->callers);
	kvfree(holds->drain_weights.list);
	lc_saved_holds_deinit(holds);
	lc_waiters_deinit(holds);
	kfree(holds);
}

/* Calls @fn for one CPU, with interrupts off: on that CPU if it is online. */
typedef void (*hold_cpu_fn)(struct holds *holds, unsigned int cpu, bool online, const void *data);

struct cpu_call {
	hold_cpu_fn fn;
	struct holds *holds;
	const void *data;
};

static void call_here(void *data)
{
	const struct cpu_call *call = data;
	struct hold_probe probe;
	bool entered = hold_probe_enter(&probe);

	call->fn(call->holds, smp_processor_id(), true, call->data);
	if (entered)
		hold_probe_exit(&probe);
}

static void on_each_state(struct holds *holds, hold_cpu_fn fn, const void *data)
{
	unsigned int cpu;

	cpus_read_lock();
	on_each_cpu(call_here, &(struct cpu_call){ fn, holds, data }, true);
	for_each_possible_cpu(cpu) {
		if (cpu_online(cpu))
			continue;
		local_irq_disable();
		fn(holds, cpu, false, data);
		local_irq_enable();
	}
	cpus_read_unlock();
}

static void choose_fast_path(unsigned int cpu)
{
	struct hold_cpu *first = per_cpu(lc_hold_cpus, cpu).first[false];

	WRITE_ONCE(per_cpu(lc_hold_only, cpu),
		   first && !first->next && (!IS_ENABLED(CONFIG_X86) || stamps_are_cycles()) ?
		   first : &lc_hold_none);
}

static void link_state(struct holds *holds, unsigned int cpu, bool online, const void *unused)
{
	struct hold_cpu **first = per_cpu(lc_hold_cpus, cpu).first;
	unsigned int nmi;

	if (online)
		lc_hold_set_task(holds->cpus[2 * cpu], current, stamp_now());
	for (nmi = 0; nmi < 2; nmi++) {
		struct hold_cpu *state = holds->cpus[2 * cpu + nmi];

		state->pair_cost = holds->pair_cost;
		state->aged_at = stamp_now();
		state->next = first[nmi];
		/* An NMI must see it complete. */
		smp_store_release(&first[nmi], state);
	}
	choose_fast_path(cpu);
}

static void end_open_holds(struct hold_cpu *cpu)
{
	u64 now = stamp_now();
	struct open_hold *held;

	lc_hold_set_task(cpu, current, now);
	cpu->runs_target = false;
	lc_held_check(cpu, now);
	for_each_held(held, cpu) {
		held->kind |= KIND_OPEN;
		/* The client's are those of this very request. */
		if (held_is_whole(held) && current->tgid != cpu->holds->client)
			lc_held_end(cpu, held, current, 0, now);
	}
}

static void unlink_state(struct holds *holds, unsigned int cpu, bool online, const void *unused)
{
	struct hold_cpu **link;
	unsigned int nmi;

	for (nmi = 0; nmi < 2; nmi++) {
		link = &per_cpu(lc_hold_cpus, cpu).first[nmi];
		while ((*link)->holds != holds)
			link = &(*link)->next;
		WRITE_ONCE(*link, (*link)->next);
	}
	choose_fast_path(cpu);
	if (online)
		end_open_holds(holds->cpus[2 * cpu]);
	holds->cpus[2 * cpu]->top = holds->cpus[2 * cpu]->stack + 1;
}

static u64 time_batch(struct hold_cpu *cpu, void (*take)(bool hooked), bool hooked)
{
	u64 start = stamp_now() - cpu->skew;
	unsigned int i;

	for (i = 0; i < PAIRS_PER_BATCH; i++)
		take(hooked);
	return stamps_between(start, stamp_now() - cpu->skew) / PAIRS_PER_BATCH;
}

/* Returns the mean length of the holds in the cache, or U64_MAX if there are none, and resets it. */
static u64 take_mean_length(struct hold_cpu *cpu)
{
	u64 count = 0, total = 0;
	struct hold_entry *entry;

	for (entry = cpu->cache; entry <= cpu->cache + cpu->cache_mask; entry++) {
		if (!entry->tag)
			continue;
		count += entry->count + entry->totals.sums[LOCKCTL_SUM_ACQUIRED];
		total += entry->total + entry->totals.sums[LOCKCTL_SUM_HOLD_NS];
		entry->count = 0;
		entry->total = 0;
		memset(entry->totals.sums, 0, sizeof(entry->totals.sums));
	}
	return count ? div64_u64(total, count) : U64_MAX;
}

/* For a moment the hooks of this CPU serve only @holds, whose state is then cleared again. */
bool lc_holds_calibrate(struct holds *holds, void (*take)(bool hooked))
{
	u64 bare = U64_MAX, hooked = U64_MAX, empty = U64_MAX;
	struct hold_cpu *cpu, *others;
	unsigned int i;

	holds->us = max_t(u64, div64_u64(NSEC_PER_USEC * SZ_1M, stamp_to_ns(SZ_1M) ?: 1), 1);
	preempt_disable();
	cpu = this_hold_cpu(holds);
	for (i = 0; i < CALIBRATION_BATCHES; i++) {
		local_irq_disable();
		lc_hold_set_tags(cpu, current);
		others = this_cpu_xchg(lc_hold_cpus.first[false], cpu);
		choose_fast_path(cpu->id);
		bare = min(bare, time_batch(cpu, take, false));
		hooked = min(hooked, time_batch(cpu, take, true));
		this_cpu_write(lc_hold_cpus.first[false], others);
		choose_fast_path(cpu->id);
		local_irq_enable();
		empty = min(empty, take_mean_length(cpu));
	}
	preempt_enable();
	memset(cpu->cache, 0, cache_bytes(holds, cpu->cache_mask + 1));
	holds->empty_hold = empty;
	holds->pair_cost = stamps_between(bare, hooked);
	return empty != U64_MAX;
}

void lc_holds_start(struct holds *holds, u64 types)
{
	lockdep_assert_held(&lc_dispatch_mutex);

	holds->types = types;
	lc_helpers_fill_filter(&holds->helpers, holds->helper_filter);
	on_each_state(holds, link_state, NULL);
}

void lc_holds_stop(struct holds *holds)
{
	lockdep_assert_held(&lc_dispatch_mutex);

	on_each_state(holds, unlink_state, NULL);
	lc_saved_holds_end(holds, stamp_now());
}

void lc_holds_finish(struct holds *holds)
{
	if (holds)
		lc_waiters_charge_owed(holds, stamp_now());
}

static void flip_state(struct holds *holds, unsigned int cpu, bool online, const void *unused)
{
	unsigned int nmi;

	if (online && holds->capture->running)
		lc_hold_set_task(holds->cpus[2 * cpu], current, stamp_now());
	for (nmi = 0; nmi < 2; nmi++) {
		struct hold_cpu *state = holds->cpus[2 * cpu + nmi];
		/* An NMI would use the two pointers between these stores. */
		bool was_busy = xchg(&per_cpu(lc_hold_cpus, cpu).busy[true], true);

		swap(state->filling, state->retired);
		state->cache = state->filling->cache;
		barrier();
		per_cpu(lc_hold_cpus, cpu).busy[true] = was_busy;
	}
}

static void flush_retired(struct holds *holds, struct hold_cpu *cpu)
{
	struct hold_buffer *buffer = cpu->retired;
	unsigned int i;

	for (i = 0; buffer->used && i <= cpu->cache_mask; i++)
		if (buffer->cache[i].tag)
			lc_hold_flush(cpu, buffer, &buffer->cache[i], &holds->drain_weights);
	buffer->used = false;
	lc_hold_age(cpu, holds->drained_stamp);
	holds->peak = max(holds->peak, table_used(&buffer->rows));
}

/* Flushing takes long, so it is done here and not in the IPI. */
void lc_holds_flip(struct holds *holds)
{
	unsigned int cpu;

	if (holds->draining)
		return;
	on_each_state(holds, flip_state, NULL);
	preempt_disable();
	holds->drained_stamp = stamp_now();
	holds->drained_ns = ktime_get_ns();
	preempt_enable();
	holds->peak = 0;
	for_each_possible_cpu(cpu) {
		flush_retired(holds, holds->cpus[2 * cpu]);
		flush_retired(holds, holds->cpus[2 * cpu + 1]);
		cond_resched();
	}
	holds->draining = true;
	holds->cursor_cpu = 0;
	holds->cursor_row = 0;
}

bool lc_holds_peek(struct holds *holds, struct drained_hold *drained)
{
	for (; holds->draining && holds->cursor_cpu < 2 * nr_cpu_ids; holds->cursor_cpu++) {
		struct hold_cpu *cpu = holds->cpus[holds->cursor_cpu];
		struct table *rows = cpu ? &cpu->retired->rows : NULL;

		if (rows && holds->cursor_row < table_used(rows)) {
			const u64 *key = lc_table_entry(rows, holds->cursor_row);

			*drained = (struct drained_hold){
				(const void *)key, (const void *)(key + rows->key_words), cpu->id,
			};
			return true;
		}
		if (rows)
			lc_table_clear(rows);
		holds->cursor_row = 0;
		cond_resched();
	}
	holds->draining = false;
	return false;
}

void lc_holds_advance(struct holds *holds)
{
	holds->cursor_row++;
}

struct key_test {
	table_test_fn test;
	const void *data;
};

static void flush_if(struct holds *holds, unsigned int index, bool online, const void *data)
{
	struct hold_cpu *cpu = holds->cpus[2 * index];
	const struct key_test *key_test = data;
	struct hold_entry *entry;

	for (entry = cpu->cache; entry <= cpu->cache + cpu->cache_mask; entry++)
		if (entry->tag && key_test->test((const u64 *)&entry->key,
						 sizeof(entry->key) / sizeof(u64), key_test->data))
			lc_hold_flush(cpu, cpu->filling, entry, &cpu->weights);
}

void lc_holds_close_if(struct holds *holds, table_test_fn test, const void *data)
{
	unsigned int cpu;

	on_each_state(holds, flush_if, &(struct key_test){ test, data });
	for_each_possible_cpu(cpu) {
		lc_table_unlink_if(&holds->cpus[2 * cpu]->filling->rows, test, data);
		lc_table_unlink_if(&holds->cpus[2 * cpu + 1]->filling->rows, test, data);
		cond_resched();
	}
}

void lc_holds_read_status(const struct holds *holds, struct hold_status *status)
{
	u64 time = 0, spin_ns = 0;
	unsigned int i, reason;

	*status = (struct hold_status){
		.entries = holds->cpus[2 * raw_smp_processor_id()]->buffers[0].rows.capacity,
		.peak = holds->peak,
		.hook_ns = stamp_to_ns(holds->pair_cost),
	};
	for (i = 0; i < 2 * nr_cpu_ids; i++) {
		if (!holds->cpus[i])
			continue;
		for (reason = 0; reason < ARRAY_SIZE(status->lost); reason++)
			status->lost[reason] += READ_ONCE(holds->cpus[i]->lost[reason]);
		time += READ_ONCE(holds->cpus[i]->target_time);
		spin_ns += READ_ONCE(holds->cpus[i]->spin_ns);
	}
	status->cpu_ns = stamps_between(spin_ns, stamp_to_ns(time));
}
