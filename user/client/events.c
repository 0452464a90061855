// SPDX-License-Identifier: GPL-2.0-only
#include "client/events.h"
#include "util/locktype.h"

/* No page is smaller than this, so each piece is either all readable or not at all. */
#define CODE_PIECE	4096

static void read_frames(struct u64_list *frames, const struct nlattr *attr, size_t limit)
{
	size_t size = attr ? min_u64(mnl_attr_get_payload_len(attr), limit * sizeof(u64)) : 0;

	frames->items = size ? xzalloc(size) : NULL;
	frames->count = size ? attr_copy(attr, frames->items, size) / sizeof(u64) : 0;
}

struct lock_identity lock_identity_read(const struct nlattr **attrs, u32 type)
{
	struct lock_identity identity = {
		.address = attr_number(attrs[LOCKCTL_ROW_LOCK]),
		.object_size = attr_number(attrs[LOCKCTL_ROW_OBJECT_SIZE]),
		.offset = attr_number(attrs[LOCKCTL_ROW_OFFSET]),
		.family = locktype_first_of_family(type),
		.no_class = attrs[LOCKCTL_ROW_NO_CLASS],
	};

	attr_copy(attrs[LOCKCTL_ROW_CACHE], identity.cache, sizeof(identity.cache) - 1);
	return identity;
}

static void read_sample_lock(struct raw_sample *sample, const struct nlattr *nest)
{
	const struct nlattr *attrs[__LOCKCTL_ROW_COUNT];
	u32 type;

	attrs_of_nest(nest, attrs, ARRAY_SIZE(attrs));
	type = attr_number(attrs[LOCKCTL_ROW_TYPE]) % LOCKCTL_NR_TYPES;
	sample->key.spin_type = type;
	sample->key.spinning = true;
	/* A lockref starts with its spinlock, and so has the same name as the waits for that. */
	sample->lock = lock_identity_read(attrs, type == LOCKCTL_TYPE_LOCKREF ? LOCKCTL_TYPE_SPIN : type);
}

void raw_sample_read(struct raw_sample *sample, const struct nlattr *nest)
{
	const struct nlattr *attrs[__LOCKCTL_SAMPLE_COUNT];
	struct sample_key *key = &sample->key;

	attrs_of_nest(nest, attrs, ARRAY_SIZE(attrs));
	sample->sums.count = attr_number(attrs[LOCKCTL_SAMPLE_COUNT]);
	sample->sums.events = attr_number(attrs[LOCKCTL_SAMPLE_EVENTS]);
	sample->sums.ns = attr_number(attrs[LOCKCTL_SAMPLE_NS]);
	key->cpu = attr_number(attrs[LOCKCTL_SAMPLE_CPU]);
	key->pid = attr_number(attrs[LOCKCTL_SAMPLE_PID]);
	key->tid = attr_number(attrs[LOCKCTL_SAMPLE_TID]);
	key->spinning = attrs[LOCKCTL_SAMPLE_SPINNING];
	if (attrs[LOCKCTL_SAMPLE_LOCK])
		read_sample_lock(sample, attrs[LOCKCTL_SAMPLE_LOCK]);
	attr_copy(attrs[LOCKCTL_SAMPLE_COMM], key->comm, sizeof(key->comm) - 1);
	sample->address = attr_number(attrs[LOCKCTL_SAMPLE_ADDRESS]);
	sample->first_ns = attr_number(attrs[LOCKCTL_SAMPLE_FIRST_NS]);
	sample->last_ns = attr_number(attrs[LOCKCTL_SAMPLE_LAST_NS]);
	sample->cgroup = attr_number(attrs[LOCKCTL_SAMPLE_CGROUP]);
	sample->user_link = attr_number(attrs[LOCKCTL_SAMPLE_USER_LINK]);
	sample->in_user = attrs[LOCKCTL_SAMPLE_IN_USER];
	sample->catch_all = !attrs[LOCKCTL_SAMPLE_ADDRESS];
	read_frames(&sample->kernel_callers, attrs[LOCKCTL_SAMPLE_KERNEL_CALLERS],
		    LOCKCTL_MAX_STACK_DEPTH);
	read_frames(&sample->user_callers, attrs[LOCKCTL_SAMPLE_USER_CALLERS],
		    LOCKCTL_MAX_STACK_DEPTH - sample->kernel_callers.count);
}

void raw_sample_list_deinit(struct raw_sample_list *samples)
{
	for (size_t i = 0; i < samples->count; i++) {
		free(samples->items[i].kernel_callers.items);
		free(samples->items[i].user_callers.items);
	}
	free(samples->items);
}

void sampling_read_counters(struct sampling *sampling, const struct nlattr *attr)
{
	u64 counters[__LOCKCTL_TALLY_COUNT] = {};

	attr_copy(attr, counters, sizeof(counters));
	sampling->busy_samples = counters[LOCKCTL_TALLY_BUSY_SAMPLES];
	sampling->busy_ns = counters[LOCKCTL_TALLY_BUSY_NS];
	sampling->throttled = counters[LOCKCTL_TALLY_THROTTLED];
	sampling->nested = counters[LOCKCTL_TALLY_NESTED];
	sampling->skidded = counters[LOCKCTL_TALLY_SKIDDED];
	sampling->holding.watched = counters[LOCKCTL_TALLY_WATCHED];
	sampling->holding.crowded = counters[LOCKCTL_TALLY_CROWDED];
	sampling->holding.held_ns = counters[LOCKCTL_TALLY_HELD_NS];
	sampling->holding.read_ns = counters[LOCKCTL_TALLY_READ_NS];
}

static int read_counters(const struct nlmsghdr *message, void *counts)
{
	struct lockctl_reading readings[LOCKCTL_MAX_COUNTERS] = {};
	const struct nlattr *attrs[__LOCKCTL_COUNTERS_COUNT];
	struct cpu_counts *per_cpu;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	attr_copy(attrs[LOCKCTL_COUNTERS_READINGS], readings, sizeof(readings));
	per_cpu = counts_update(counts, attr_number(attrs[LOCKCTL_COUNTERS_CPU]), readings);
	attr_copy(attrs[LOCKCTL_COUNTERS_ERRORS], per_cpu->errors, sizeof(per_cpu->errors));
	return MNL_CB_OK;
}

int capture_read_counters(struct client *client, struct counts *counts)
{
	return client_send(client, client_dump_request(client, LOCKCTL_CMD_READ_COUNTERS), read_counters,
			   counts);
}

static int read_counter_status(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_STATUS_COUNT];
	struct counts *counts = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	attr_copy(attrs[LOCKCTL_STATUS_COUNTER_ERRORS], counts->errors, sizeof(counts->errors));
	counts->failed_cpus = attr_number(attrs[LOCKCTL_STATUS_FAILED_CPUS]);
	return MNL_CB_OK;
}

int capture_get_counter_status(struct client *client, struct counts *counts)
{
	return client_send(client, client_request(client, LOCKCTL_CMD_GET_STATUS), read_counter_status, counts);
}

static int read_piece(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_CODE_COUNT];
	struct byte_list *code = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	code->items = check_alloc(realloc(code->items, code->count + CODE_PIECE));
	code->count += attr_copy(attrs[LOCKCTL_CODE_BYTES], code->items + code->count, CODE_PIECE);
	return MNL_CB_OK;
}

void module_read_code(struct client *client, u64 address, u64 size, struct byte_list *code)
{
	for (u64 end = address + size, piece; address < end; address += piece) {
		struct nlmsghdr *request = client_request(client, LOCKCTL_CMD_READ_CODE);

		piece = min_u64(end - address, CODE_PIECE - address % CODE_PIECE);
		mnl_attr_put_u64(request, LOCKCTL_CODE_ADDRESS, address);
		mnl_attr_put_u32(request, LOCKCTL_CODE_SIZE, piece);
		if (client_send(client, request, read_piece, code))
			return;
	}
}
