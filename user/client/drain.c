// SPDX-License-Identifier: GPL-2.0-only
/* From the module's rows to those of a recording. */
#include <string.h>

#include "client/capture.h"
#include "client/ksyms.h"

struct drain {
	struct recording *recording;
	u32 slice;
	struct ksyms *ksyms;
};

/* When the lock and the waiter's frames were in use. Waits may have joined the row until now. */
static struct use_time waiter_time(const struct nlattr **attrs)
{
	u64 ns = attr_number(attrs[LOCKCTL_ROW_FIRST_NS]);

	return (struct use_time){ ns, ns, STILL_LOADED };
}

/* The owner's stack can be from any time during a wait, and it may have left that code since. */
static struct use_time owner_time(const struct nlattr **attrs)
{
	struct use_time when = waiter_time(attrs);

	when.from_ns -= min_u64(when.from_ns, attr_number(attrs[LOCKCTL_ROW_MAX_NS]));
	return when;
}

static const struct stack *read_stack(const struct drain *drain, const struct nlattr *attr,
				      struct use_time when)
{
	const struct named_addr *frames[LOCKCTL_MAX_STACK_DEPTH];
	u64 addresses[LOCKCTL_MAX_STACK_DEPTH];
	size_t depth = attr_copy(attr, addresses, sizeof(addresses)) / sizeof(u64);

	for (size_t i = 0; i < depth; i++)
		frames[i] = ksyms_frame(drain->ksyms, drain->recording, addresses[i], when);
	return depth ? recording_stack(drain->recording, frames, depth) : NULL;
}

static const struct lock *read_lock(const struct drain *drain, const struct nlattr **attrs, u32 type)
{
	struct lock_identity identity = lock_identity_read(attrs, type);
	struct lock *lock = ksyms_lock(drain->ksyms, drain->recording, &identity, waiter_time(attrs));

	lock->unlike_mmap_lock |= !attrs[LOCKCTL_ROW_MMAP_LOCK];
	return lock;
}

/* The waiter's four attributes and the owner's are in the same order, from @tid on. */
static void read_task(const struct nlattr **tid, struct task *task)
{
	task->tid = attr_number(*tid);
	task->start_time = attr_number(tid[LOCKCTL_ROW_START_TIME - LOCKCTL_ROW_TID]);
	task->exec_id = attr_number(tid[LOCKCTL_ROW_EXEC_ID - LOCKCTL_ROW_TID]);
	attr_copy(tid[LOCKCTL_ROW_COMM - LOCKCTL_ROW_TID], task->comm, sizeof(task->comm) - 1);
}

static void read_key(const struct drain *drain, const struct nlattr **attrs, struct row_key *key)
{
	key->type = attr_number(attrs[LOCKCTL_ROW_TYPE]) % LOCKCTL_NR_TYPES;
	key->context = attr_number(attrs[LOCKCTL_ROW_CONTEXT]) % LOCKCTL_NR_CONTEXTS;
	key->owner = attr_number(attrs[LOCKCTL_ROW_OWNER]) % LOCKCTL_NR_OWNERS;
	key->floor_ns = attr_number(attrs[LOCKCTL_ROW_FLOOR_NS]);
	key->open = attrs[LOCKCTL_ROW_OPEN];
	key->catch_all = attrs[LOCKCTL_ROW_CATCH_ALL];
	key->stack = read_stack(drain, attrs[LOCKCTL_ROW_STACK], waiter_time(attrs));
	key->owner_stack = read_stack(drain, attrs[LOCKCTL_ROW_OWNER_STACK], owner_time(attrs));
	if (attrs[LOCKCTL_ROW_LOCK])
		key->lock = read_lock(drain, attrs, key->type);
	if (attr_number(attrs[LOCKCTL_ROW_CGROUP]))
		key->cgroup = recording_cgroup(drain->recording, attr_number(attrs[LOCKCTL_ROW_CGROUP]));
	read_task(&attrs[LOCKCTL_ROW_TID], &key->task);
	read_task(&attrs[LOCKCTL_ROW_OWNER_TID], &key->owner_task);
}

static void read_sums(const struct nlattr **attrs, struct sums *sums)
{
	struct longest *longest = &sums->longest;

	sums->count = attr_number(attrs[LOCKCTL_ROW_COUNT]);
	sums->failed = attr_number(attrs[LOCKCTL_ROW_FAILED]);
	sums->total_ns = attr_number(attrs[LOCKCTL_ROW_TOTAL_NS]);
	sums->min_ns = attr_number(attrs[LOCKCTL_ROW_MIN_NS]);
	sums->max_ns = attr_number(attrs[LOCKCTL_ROW_MAX_NS]);
	sums->sleep_ns = attr_number(attrs[LOCKCTL_ROW_SLEEP_NS]);
	longest->start_ns = attr_number(attrs[LOCKCTL_ROW_LONGEST_START_NS]);
	longest->tid = attr_number(attrs[LOCKCTL_ROW_LONGEST_TID]);
	longest->in_task = attrs[LOCKCTL_ROW_LONGEST_TID];
	attr_copy(attrs[LOCKCTL_ROW_LONGEST_COMM], longest->comm, sizeof(longest->comm) - 1);
}

u32 capture_slice_at(struct recording *recording, u64 ns)
{
	while (ns / recording->slice_ns >= LOCKCTL_MAX_SLICES)
		recording_halve_slices(recording);
	return ns / recording->slice_ns;
}

static void read_waits(const struct drain *drain, const struct nlattr **attrs)
{
	struct recording *recording = drain->recording;
	struct row row = { .key = { .run = recording->runs.count, .slice = drain->slice } };
	const struct lock *lock;

	read_key(drain, attrs, &row.key);
	read_sums(attrs, &row.sums);
	/* All waits of a row ended in the same slice, and the end of the longest is known. */
	if (recording->slice_ns)
		row.key.slice = capture_slice_at(recording, row.sums.longest.start_ns + row.sums.max_ns);
	lock = row.key.lock;
	if (lock && cache_is_kmalloc(lock->identity.cache) &&
	    (attrs[LOCKCTL_ROW_SIGHTING] || recording->key & LOCKCTL_KEY_STACK))
		recording_add_caller_sample(recording, &(struct caller_sample){ lock, row.key.stack });
	if (attrs[LOCKCTL_ROW_SIGHTING])
		return;
	recording_add(recording, &row);
	recording->blocked.lock_ns += row.sums.total_ns;
}

static int keep_message(const struct nlmsghdr *message, void *data)
{
	struct row_messages *messages = data;

	*append(messages) = memcpy(xzalloc(message->nlmsg_len), message, message->nlmsg_len);
	messages->bytes += message->nlmsg_len;
	return MNL_CB_OK;
}

void row_messages_deinit(struct row_messages *messages)
{
	for (size_t i = 0; i < messages->count; i++)
		free(messages->items[i]);
	free(messages->items);
	*messages = (struct row_messages){};
}

int capture_fetch_rows(struct client *client, struct drained *drained)
{
	return client_send(client, client_dump_request(client, LOCKCTL_CMD_DRAIN), keep_message,
			   &drained->messages) ?:
	       capture_get_drain_status(client, &drained->status);
}

void capture_add_rows(struct drained *drained, struct ksyms *ksyms, struct recording *recording,
		      u32 slice)
{
	const struct drain drain = { recording, slice, ksyms };

	ksyms_next_drain(ksyms);
	for (size_t i = 0; i < drained->messages.count; i++) {
		const struct nlattr *attrs[__LOCKCTL_ROW_COUNT];

		attrs_of_message(drained->messages.items[i], attrs, ARRAY_SIZE(attrs));
		if (attrs[LOCKCTL_ROW_SAMPLE])
			raw_sample_read(append(&drained->samples), attrs[LOCKCTL_ROW_SAMPLE]);
		else
			read_waits(&drain, attrs);
	}
	row_messages_deinit(&drained->messages);
	if (recording->slice_ns)
		capture_slice_at(recording, drained->status.dumped_ns);
}

int capture_drain(struct client *client, struct ksyms *ksyms, struct recording *recording, u32 slice,
		  struct drained *drained)
{
	int ret;

	*drained = (struct drained){};
	ret = capture_fetch_rows(client, drained);
	capture_add_rows(drained, ksyms, recording, slice);
	return ret;
}
