// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "capture.h"

#define DEFAULT_BYTES_PER_CPU	SZ_1M
#define MAX_DEFAULT_STACK_BYTES	SZ_16M
#define DEFAULT_STACK_DEPTH	8

struct capture *capture_alloc(u32 key)
{
	struct capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL);

	if (!capture)
		return NULL;
	capture->untimed = alloc_percpu(struct untimed_counts);
	if (!capture->untimed) {
		kfree(capture);
		return NULL;
	}
	capture->lock_mask = key & LOCKCTL_KEY_LOCK ? U64_MAX : 0;
	capture->stack_mask = key & LOCKCTL_KEY_STACK ? U32_MAX : 0;
	capture->by_task = key & LOCKCTL_KEY_TASK;
	capture->types = U64_MAX;
	capture->stacks.depth = DEFAULT_STACK_DEPTH;
	capture->pid_ns = get_pid_ns(task_active_pid_ns(current));
	return capture;
}

void capture_free(struct capture *capture)
{
	rows_deinit(&capture->rows);
	stacks_deinit(&capture->stacks);
	delays_deinit(&capture->delays);
	target_deinit(&capture->target);
	table_deinit(&capture->locks);
	put_pid_ns(capture->pid_ns);
	free_percpu(capture->untimed);
	kfree(capture);
}

/* Everything but the rows and stacks, whose size we can choose. */
static size_t fixed_bytes(const struct capture *capture)
{
	return sizeof(*capture) + num_possible_cpus() * sizeof(struct untimed_counts) +
	       waits_bytes() + target_bytes(&capture->target) + table_bytes(&capture->locks) +
	       table_bytes(&capture->delays.locks) +
	       capture->stacks.nr_ranges * sizeof(struct lockctl_range);
}

static void choose_capacities(const struct capture *capture, u32 *rows, u32 *stacks)
{
	size_t buffers = 2 * num_possible_cpus();
	/* A small guest can have hundreds of possible CPUs. */
	size_t allowed = min_t(size_t, (size_t)num_possible_cpus() * DEFAULT_BYTES_PER_CPU,
			       (size_t)si_mem_available() * PAGE_SIZE / 8);
	size_t spent = fixed_bytes(capture) + buffers * sizeof(struct row_buffer);
	size_t left = allowed - min(allowed, spent);
	size_t for_stacks = 0;

	/* Rows are drained and stacks are not, so stacks need the room more. */
	if (capture->stack_mask)
		for_stacks = min_t(size_t, left * 2 / 3, MAX_DEFAULT_STACK_BYTES);
	*stacks = table_capacity_for(stacks_shape(&capture->stacks), for_stacks);
	*rows = table_capacity_for(rows_shape(capture->by_task), (left - for_stacks) / buffers);
}

int capture_alloc_tables(struct capture *capture, u32 entries)
{
	struct table_shape row = rows_shape(capture->by_task);
	struct table_shape stack = stacks_shape(&capture->stacks);
	u32 rows = entries, stacks = entries;
	int err;

	if (!entries)
		choose_capacities(capture, &rows, &stacks);
	capture->bytes = fixed_bytes(capture) + rows_bytes_for(row, rows);
	if (capture->stack_mask)
		capture->bytes += table_bytes_for(stack, stacks);
	/* A mistyped size must end in an error, not in the OOM killer. */
	if (capture->bytes >> PAGE_SHIFT > si_mem_available() / 2)
		return -E2BIG;

	err = rows_init(&capture->rows, row, rows);
	if (!err && capture->stack_mask)
		err = table_init(&capture->stacks.table, stack, stacks, NUMA_NO_NODE);
	return err;
}

bool capture_is_selective(const struct capture *capture)
{
	return capture->stack_mask || capture->types != U64_MAX ||
	       table_exists(&capture->locks) || !target_is_everything(&capture->target);
}

static bool admits_any_type(const struct capture *capture, enum lockctl_context context, u64 lock)
{
	if (table_exists(&capture->locks) && !table_find_inline(&capture->locks, &lock, 1))
		return false;
	return target_has_current(&capture->target, context);
}

bool capture_admits(const struct capture *capture, enum lockctl_context context, u64 lock,
		    unsigned int type)
{
	return capture->types & BIT_ULL(type) && admits_any_type(capture, context, lock);
}

void capture_count_untimed(struct capture *capture, enum lockctl_context context, u64 lock,
			   enum lockctl_untimed reason)
{
	struct untimed_counts *counts = this_cpu_ptr(capture->untimed);

	if (admits_any_type(capture, context, lock))
		atomic64_inc(&counts->by_reason[reason]);
}

u64 capture_untimed(const struct capture *capture, enum lockctl_untimed reason)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += atomic64_read(&per_cpu_ptr(capture->untimed, cpu)->by_reason[reason]);
	return sum;
}

static __always_inline void identify(const struct capture *capture, struct task_struct *task,
				     struct row_task *id)
{
	id->start_time = task->start_time;
	id->exec_id = task->self_exec_id;
	/* An exiting task loses its struct pid before its last wait, but keeps the number. */
	if (likely(capture->pid_ns == &init_pid_ns))
		id->tid = task->pid;
	else
		id->tid = pid_nr_ns(READ_ONCE(task->thread_pid), capture->pid_ns);
	memcpy(id->comm, task->comm, sizeof(id->comm));
}

void capture_add_ended(struct capture *capture, const struct open_wait *wait, u64 ns, bool failed)
{
	struct row_key key = {
		.lock = wait->lock & capture->lock_mask,
		.kind = capture_key_kind(capture, wait),
	};
	struct row_sums *sums = NULL;

	if (capture->by_task) {
		if (likely(wait->context == LOCKCTL_CONTEXT_TASK))
			identify(capture, current, &key.task);
		sums = rows_find(&capture->rows, (const u64 *)&key, LONG_KEY_WORDS);
	}
	row_sums_add(sums ?: rows_insert(&capture->rows, &key), ns, failed);
}

void capture_add_open(struct capture *capture, const struct open_wait *wait, u64 ns)
{
	struct row_key key = {
		.lock = wait->lock & capture->lock_mask,
		.kind = capture_key_kind(capture, wait) | KIND_OPEN,
	};
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(wait->tid, &init_pid_ns), PIDTYPE_PID);
	if (task && wait->context == LOCKCTL_CONTEXT_TASK)
		identify(capture, task, &key.task);
	rcu_read_unlock();
	row_sums_add(rows_insert(&capture->rows, &key), ns, false);
}
