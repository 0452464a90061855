// SPDX-License-Identifier: GPL-2.0-only
/* From the module's rows to those of a recording. */
#include <string.h>

#include "client/capture.h"
#include "client/ksyms.h"
#include "client/objects.h"
#include "recording/holds.h"

struct drain {
	struct recording *recording;
	u32 slice;
	struct ksyms *ksyms;
	struct objects *objects;	/* may be NULL */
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

/* Without an address, the locks of a kmalloc cache are told apart by the @site that takes them. */
static const struct lock *read_lock(const struct drain *drain, const struct nlattr **attrs, u64 site,
				    struct use_time when)
{
	struct lock_identity identity =
		lock_identity_read(attrs, attr_number(attrs[LOCKCTL_ROW_TYPE]) % LOCKCTL_NR_TYPES);
	struct lock *lock;

	if (!identity.address && cache_is_kmalloc(identity.cache))
		identity.generation = hash_more(0, site);
	lock = identity.address ? ksyms_lock(drain->ksyms, drain->recording, &identity, when) :
				  recording_lock(drain->recording, &identity);
	lock->unlike_mmap_lock |= !attrs[LOCKCTL_ROW_MMAP_LOCK];
	if (drain->objects)
		objects_add_waits(drain->objects, attrs, &lock->object);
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

static void read_key(const struct drain *drain, const struct nlattr **attrs, u64 site,
		     struct row_key *key)
{
	key->type = attr_number(attrs[LOCKCTL_ROW_TYPE]) % LOCKCTL_NR_TYPES;
	key->context = attr_number(attrs[LOCKCTL_ROW_CONTEXT]) % LOCKCTL_NR_CONTEXTS;
	key->owner = attr_number(attrs[LOCKCTL_ROW_OWNER]) % LOCKCTL_NR_OWNERS;
	key->floor_ns = attr_number(attrs[LOCKCTL_ROW_FLOOR_NS]);
	key->open = attrs[LOCKCTL_ROW_OPEN];
	key->catch_all = attrs[LOCKCTL_ROW_CATCH_ALL];
	key->stack = read_stack(drain, attrs[LOCKCTL_ROW_STACK], waiter_time(attrs));
	key->owner_stack = read_stack(drain, attrs[LOCKCTL_ROW_OWNER_STACK], owner_time(attrs));
	key->owner_site = read_stack(drain, attrs[LOCKCTL_ROW_OWNER_SITE], owner_time(attrs));
	if (attrs[LOCKCTL_ROW_LOCK])
		key->lock = read_lock(drain, attrs, site, waiter_time(attrs));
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

static void add_caller_sample(const struct drain *drain, const struct lock *lock,
			      const struct stack *stack)
{
	if (lock && stack)
		recording_add_caller_sample(drain->recording, &(struct caller_sample){ lock, stack });
}

static void read_waits(const struct drain *drain, const struct nlattr **attrs)
{
	struct recording *recording = drain->recording;
	struct row row = { .key = { .run = recording->runs.count, .slice = drain->slice } };

	read_key(drain, attrs, 0, &row.key);
	read_sums(attrs, &row.sums);
	/* All waits of a row ended in the same slice, and the end of the longest is known. */
	if (recording->slice_ns)
		row.key.slice = capture_slice_at(recording, row.sums.longest.start_ns + row.sums.max_ns);
	if (attrs[LOCKCTL_ROW_SIGHTING] || recording->key & LOCKCTL_KEY_STACK)
		add_caller_sample(drain, row.key.lock, row.key.stack);
	if (attrs[LOCKCTL_ROW_SIGHTING])
		return;
	recording_add(recording, &row);
	recording->blocked.lock_ns += row.sums.total_ns;
}

static void read_activity(const struct drain *drain, const struct nlattr **attrs,
			  const struct nlattr **hold, const struct row_key *key)
{
	const struct nlattr *inner[__LOCKCTL_ROW_COUNT];
	struct activity activity = {
		.kind = attr_number(hold[LOCKCTL_HOLD_ACTIVITY]) % LOCKCTL_NR_ACTIVITIES,
		.lock = key->lock,
		.type = key->type,
		.site = read_stack(drain, hold[LOCKCTL_HOLD_SITE], waiter_time(attrs)),
		.stack = key->stack,
		.count = attr_number(attrs[LOCKCTL_ROW_COUNT]),
		.ns = attr_number(attrs[LOCKCTL_ROW_TOTAL_NS]),
	};

	if (hold[LOCKCTL_HOLD_INNER]) {
		attrs_of_nest(hold[LOCKCTL_HOLD_INNER], inner, ARRAY_SIZE(inner));
		activity.inner = read_lock(drain, inner, 0, waiter_time(attrs));
		activity.stack = read_stack(drain, inner[LOCKCTL_ROW_STACK], waiter_time(attrs));
		add_caller_sample(drain, activity.inner, activity.stack);
	}
	if (activity.lock && activity.site)
		recording_add_activity(drain->recording, &activity);
}

static void read_hold_stats(const struct drain *drain, const struct nlattr **attrs,
			    const struct nlattr **hold, struct hold_stats *stats)
{
	u32 lengths[LOCKCTL_HOLD_LENGTHS];
	size_t count = attr_copy(hold[LOCKCTL_HOLD_HISTOGRAM], lengths, sizeof(lengths)) / sizeof(u32);
	struct sums sums = {};

	read_sums(attrs, &sums);
	attr_copy(hold[LOCKCTL_HOLD_SUMS], stats->sums, sizeof(stats->sums));
	stats->max_ns = sums.max_ns;
	stats->longest = sums.longest;
	stats->release_site = read_stack(drain, hold[LOCKCTL_HOLD_RELEASE_SITE], owner_time(attrs));
	for (size_t i = 0; i < count; i++)
		*append(&stats->lengths) = lengths[i];
}

/* Is @site the caller in @stack, or one of the lock helpers before it? @stack may be NULL. */
static bool starts_at(const struct stack *stack, const struct stack *site)
{
	for (size_t i = 0; stack && site && i <= stack_caller_index(stack); i++)
		if (stack->frames[i]->address == site->frames[0]->address)
			return true;
	return false;
}

static void read_holds(const struct drain *drain, const struct nlattr **attrs)
{
	struct recording *recording = drain->recording;
	struct hold_row row = { .key = { .run = recording->runs.count, .slice = drain->slice } };
	const struct nlattr *hold[__LOCKCTL_HOLD_COUNT];
	struct row_key *key = &row.key;
	const struct stack *site, *callers;

	attrs_of_nest(attrs[LOCKCTL_ROW_HOLD], hold, ARRAY_SIZE(hold));
	read_key(drain, attrs, attr_number(hold[LOCKCTL_HOLD_SITE]), key);
	if (hold[LOCKCTL_HOLD_ACTIVITY]) {
		read_activity(drain, attrs, hold, key);
		return;
	}
	site = read_stack(drain, hold[LOCKCTL_HOLD_SITE], owner_time(attrs));
	if (recording->key & LOCKCTL_KEY_OWNER_STACK)
		key->owner_stack = key->stack;
	callers = read_stack(drain, hold[LOCKCTL_HOLD_CALLERS], waiter_time(attrs));
	if (!starts_at(key->stack, site) || !(recording->holds.source.key & LOCKCTL_KEY_STACK))
		key->stack = site;
	/* The helpers' frames stay, as in a wait's stack. The rest of @callers is only a sample. */
	if (key->stack == site && starts_at(callers, site) &&
	    stack_caller(callers)->address == site->frames[0]->address)
		key->stack = recording_stack(recording, callers->frames, stack_caller_index(callers) + 1);
	if (site)
		add_caller_sample(drain, key->lock, callers ?: key->stack);
	read_hold_stats(drain, attrs, hold, &row.stats);
	recording_add_hold_use(recording, &row, attr_number(hold[LOCKCTL_HOLD_CPU]),
			       attr_number(hold[LOCKCTL_HOLD_MAIN_TID]));
	recording_add_hold(recording, &row);
	hold_stats_deinit(&row.stats);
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
	const struct drain drain = { recording, slice, ksyms, drained->objects };

	ksyms_next_drain(ksyms);
	if (drain.objects)
		objects_next_drain(drain.objects);
	for (size_t i = 0; i < drained->messages.count; i++) {
		const struct nlattr *attrs[__LOCKCTL_ROW_COUNT];

		attrs_of_message(drained->messages.items[i], attrs, ARRAY_SIZE(attrs));
		if (attrs[LOCKCTL_ROW_SAMPLE])
			raw_sample_read(append(&drained->samples), attrs[LOCKCTL_ROW_SAMPLE]);
		else if (attrs[LOCKCTL_ROW_HOLD])
			read_holds(&drain, attrs);
		else if (!attrs[LOCKCTL_ROW_OBJECT])
			read_waits(&drain, attrs);
		else if (drain.objects)
			objects_read(drain.objects, attrs);
	}
	row_messages_deinit(&drained->messages);
	if (recording->slice_ns)
		capture_slice_at(recording, drained->status.dumped_ns);
}

int capture_drain_objects(struct client *client, struct objects *objects)
{
	struct row_messages messages __cleanup(row_messages_deinit) = {};
	int ret = client_send(client, client_dump_request(client, LOCKCTL_CMD_DRAIN_OBJECTS), keep_message, &messages);

	objects_next_drain(objects);
	for (size_t i = 0; i < messages.count; i++) {
		const struct nlattr *attrs[__LOCKCTL_ROW_COUNT];

		attrs_of_message(messages.items[i], attrs, ARRAY_SIZE(attrs));
		objects_read(objects, attrs);
	}
	return ret;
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
