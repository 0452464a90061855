// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched/task.h>
#include <net/netlink.h>

#include "dispatch.h"
#include "reply.h"
#include "spincheck.h"

size_t reply_size(void)
{
	size_t number = nla_total_size_64bit(sizeof(u64));
	size_t injection = nla_total_size(2 * number +
					  nla_total_size(__LOCKCTL_SKIP_COUNT * sizeof(u64)));
	size_t info = (__LOCKCTL_INFO_COUNT + num_possible_cpus()) * number;
	size_t status = (__LOCKCTL_STATUS_COUNT + __LOCKCTL_UNTIMED_COUNT) * number +
			(LOCKCTL_MAX_DELAYS + 1) * injection;

	return max(info, status);
}

static int put_info_u64(struct sk_buff *skb, enum lockctl_info_attr type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, LOCKCTL_INFO_PAD);
}

int reply_put_info(struct sk_buff *skb)
{
	unsigned int cpu;
	int err;

	err = nla_put_u32(skb, LOCKCTL_INFO_SPINLOCKS, spincheck_result()) ?:
	      nla_put_u32(skb, LOCKCTL_INFO_CAPTURES, hweight_long(dispatch_running())) ?:
	      put_info_u64(skb, LOCKCTL_INFO_TEXT_ANCHOR, (unsigned long)schedule) ?:
	      put_info_u64(skb, LOCKCTL_INFO_DATA_ANCHOR, (unsigned long)&init_task);
	if (IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC))
		err = err ?: nla_put_flag(skb, LOCKCTL_INFO_EVERY_MUTEX);
	for_each_possible_cpu(cpu)
		err = err ?: put_info_u64(skb, LOCKCTL_INFO_PERCPU_OFFSET,
					  (unsigned long)per_cpu_ptr((char __percpu *)NULL, cpu));
	return err;
}

static int put_injection(struct sk_buff *skb, enum lockctl_status_attr type,
			 const struct injection *injection)
{
	struct nlattr *nest = nla_nest_start(skb, type);
	u64 skipped[__LOCKCTL_SKIP_COUNT];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(skipped); i++)
		skipped[i] = atomic64_read(&injection->skipped[i]);
	if (!nest ||
	    nla_put_u64_64bit(skb, LOCKCTL_INJECTION_INJECTED, atomic64_read(&injection->injected),
			      LOCKCTL_INJECTION_PAD) ||
	    nla_put_u64_64bit(skb, LOCKCTL_INJECTION_NS, atomic64_read(&injection->ns),
			      LOCKCTL_INJECTION_PAD) ||
	    nla_put(skb, LOCKCTL_INJECTION_SKIPPED, sizeof(skipped), skipped))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int reply_put_status(struct sk_buff *skb, const struct capture *capture)
{
	u64 until = capture->running ? ktime_get_ns() : capture->stopped_ns;
	u64 untimed[__LOCKCTL_UNTIMED_COUNT];
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(untimed); i++)
		untimed[i] = capture_untimed(capture, i);
	err = nla_put_u64_64bit(skb, LOCKCTL_STATUS_ELAPSED_NS, until - capture->started_ns,
				LOCKCTL_STATUS_PAD) ?:
	      nla_put_u64_64bit(skb, LOCKCTL_STATUS_MEMORY, capture->bytes, LOCKCTL_STATUS_PAD) ?:
	      nla_put(skb, LOCKCTL_STATUS_UNTIMED, sizeof(untimed), untimed) ?:
	      put_injection(skb, LOCKCTL_STATUS_OTHER_DELAYS, &capture->delays.others);
	for (i = 0; i < capture->delays.nr; i++)
		err = err ?: put_injection(skb, LOCKCTL_STATUS_DELAY,
					   &capture->delays.list[i].result);
	return err;
}

static int put_row_u64(struct sk_buff *skb, enum lockctl_row_attr type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, LOCKCTL_ROW_PAD);
}

static int put_stack(struct sk_buff *skb, const struct stacks *stacks, u32 id)
{
	const u64 *frames;
	unsigned int nr;

	if (id == NO_STACK)
		return 0;
	nr = stacks_frames(stacks, id, &frames);
	return nla_put(skb, LOCKCTL_ROW_STACK, nr * sizeof(*frames), frames);
}

static int put_task(struct sk_buff *skb, const struct row_task *task)
{
	char comm[sizeof(task->comm)];

	/* A probe can copy a name while it is being changed, without its terminator. */
	strscpy(comm, task->comm, sizeof(comm));
	return nla_put_u32(skb, LOCKCTL_ROW_TID, task->tid) ?:
	       put_row_u64(skb, LOCKCTL_ROW_START_TIME, task->start_time) ?:
	       nla_put_u32(skb, LOCKCTL_ROW_EXEC_ID, task->exec_id) ?:
	       nla_put_string(skb, LOCKCTL_ROW_COMM, comm);
}

static int put_key(struct sk_buff *skb, const struct capture *capture, const struct row_key *key)
{
	bool in_task = FIELD_GET(KIND_CONTEXT, key->kind) == LOCKCTL_CONTEXT_TASK;

	if (capture->lock_mask && put_row_u64(skb, LOCKCTL_ROW_LOCK, key->lock))
		return -EMSGSIZE;
	if (capture->by_task && in_task && put_task(skb, &key->task))
		return -EMSGSIZE;
	return nla_put_u32(skb, LOCKCTL_ROW_TYPE, FIELD_GET(KIND_TYPE, key->kind)) ?:
	       put_stack(skb, &capture->stacks, FIELD_GET(KIND_STACK, key->kind));
}

static int put_sums(struct sk_buff *skb, const struct row_sums *sums)
{
	return put_row_u64(skb, LOCKCTL_ROW_COUNT, sums->count) ?:
	       put_row_u64(skb, LOCKCTL_ROW_FAILED, sums->failed) ?:
	       put_row_u64(skb, LOCKCTL_ROW_TOTAL_NS, sums->total_ns) ?:
	       put_row_u64(skb, LOCKCTL_ROW_MIN_NS, sums->min_ns) ?:
	       put_row_u64(skb, LOCKCTL_ROW_MAX_NS, sums->max_ns);
}

int reply_put_row(struct sk_buff *skb, const struct capture *capture, const struct row *row)
{
	int err;

	if (row->key.kind & KIND_OPEN && nla_put_flag(skb, LOCKCTL_ROW_OPEN))
		return -EMSGSIZE;
	if (row->catch_all)
		err = nla_put_flag(skb, LOCKCTL_ROW_CATCH_ALL);
	else
		err = put_key(skb, capture, &row->key);
	return err ?:
	       nla_put_u32(skb, LOCKCTL_ROW_CONTEXT, FIELD_GET(KIND_CONTEXT, row->key.kind)) ?:
	       put_sums(skb, &row->sums);
}
