// SPDX-License-Identifier: GPL-2.0-only
#include <linux/genetlink.h>
#include <linux/perf_event.h>

#include "generator.h"

enum shape { FLAG, U32, U64, ADDRESS, CACHE, IDS, ADDRESSES, RANGES, EVENTS, NEST, NESTS };

struct field {
	unsigned int type;		/* 0 ends a list */
	enum shape shape;
	unsigned int percent;		/* of requests that have it */
	u64 usual;			/* the largest ordinary value, or number of elements */
	u64 limit;			/* the largest that is allowed */
	const struct field *members;
};

static const struct field class_fields[] = {
	{ LOCKCTL_CLASS_CACHE, CACHE, 90 },
	{ LOCKCTL_CLASS_SHARED_SIZE, U32, 10, 1024, UINT32_MAX },
	{ LOCKCTL_CLASS_OFFSET, U32, 50, 256, UINT32_MAX - 1 },
	{ LOCKCTL_CLASS_TYPES, U64, 30, ~0ULL, ~0ULL },
	{ LOCKCTL_CLASS_CALLERS, RANGES, 20, 3, LOCKCTL_MAX_RANGES },
	{ LOCKCTL_CLASS_DIRECT, FLAG, 20 },
	{ LOCKCTL_CLASS_MMAP_LOCK, FLAG, 20 },
	{ LOCKCTL_CLASS_ANYWHERE, FLAG, 5 },
	{ LOCKCTL_CLASS_ADDRESSES, RANGES, 10, 3, LOCKCTL_MAX_RANGES },
	{ LOCKCTL_CLASS_THROUGH, RANGES, 10, 3, LOCKCTL_MAX_RANGES },
	{ LOCKCTL_CLASS_SAME_CALLERS, FLAG, 5 },
	{}
};

static const struct field delay_fields[] = {
	{ LOCKCTL_DELAY_NS, U32, 95, 100000, LOCKCTL_MAX_DELAY_NS },
	{ LOCKCTL_DELAY_LOCKS, ADDRESSES, 80, 4, LOCKCTL_MAX_LOCKS },
	{ LOCKCTL_DELAY_CLASSES, NESTS, 40, 2, LOCKCTL_MAX_CLASSES, class_fields },
	{}
};

static const struct field sampling_fields[] = {
	{ LOCKCTL_SAMPLING_EVENT, EVENTS, 95, 1, 1 },
	{ LOCKCTL_SAMPLING_FREQUENCY, U32, 80, 200, LOCKCTL_MAX_FREQUENCY },
	{ LOCKCTL_SAMPLING_PERIOD, U64, 20, NSEC_PER_SEC, LOCKCTL_MAX_PERIOD },
	{ LOCKCTL_SAMPLING_DEPTH, U32, 50, 16, LOCKCTL_MAX_STACK_DEPTH },
	{ LOCKCTL_SAMPLING_SLOW_PATHS, RANGES, 30, 3, LOCKCTL_MAX_RANGES },
	{ LOCKCTL_SAMPLING_HELD_LOCKS, ADDRESSES, 20, 1, LOCKCTL_MAX_WATCHED },
	{ LOCKCTL_SAMPLING_HELD_CLASSES, NESTS, 20, 2, LOCKCTL_MAX_CLASSES, class_fields },
	{ LOCKCTL_SAMPLING_LOCKREFS, RANGES, 30, 3, LOCKCTL_MAX_RANGES },
	{ LOCKCTL_SAMPLING_SPIN_LOOPS, FLAG, 50 },
	{}
};

static const struct field trial_fields[] = {
	{ LOCKCTL_TRIAL_SLOW_PATHS, RANGES, 50, 3, LOCKCTL_MAX_RANGES },
	{}
};

static const struct field holds_fields[] = {
	{ LOCKCTL_HOLDS_FUNCTIONS, ADDRESSES, 90, 8, LOCKCTL_MAX_LOCK_FUNCTIONS },
	{ LOCKCTL_HOLDS_KEY, U32, 70, HOLD_KEYS, HOLD_KEYS },
	{ LOCKCTL_HOLDS_ONLY_CAUSED, FLAG, 20 },
	{ LOCKCTL_HOLDS_FOLD_TASKS, FLAG, 20 },
	{ LOCKCTL_HOLDS_NO_MAIN_TID, FLAG, 20 },
	{ LOCKCTL_HOLDS_DELAY, FLAG, 30 },
	{ LOCKCTL_HOLDS_HELPERS, RANGES, 30, 3, LOCKCTL_MAX_RANGES },
	{}
};

static const struct field trace_fields[] = {
	{ LOCKCTL_TRACE_FUNCTIONS, ADDRESSES, 90, 8, LOCKCTL_MAX_LOCK_FUNCTIONS },
	{ LOCKCTL_TRACE_CALLEES, ADDRESSES, 10, 2, LOCKCTL_MAX_CALLEES },
	{ LOCKCTL_TRACE_HELPERS, RANGES, 30, 3, LOCKCTL_MAX_RANGES },
	{}
};

static const struct field start_fields[] = {
	{ LOCKCTL_START_KEY, U32, 70, ALL_KEYS, ALL_KEYS },
	{ LOCKCTL_START_ENTRIES, U32, 90, 64, LOCKCTL_MAX_ENTRIES },
	{ LOCKCTL_START_CPUS, IDS, 10, 2, LOCKCTL_MAX_CPUS },
	{ LOCKCTL_START_PIDS, IDS, 10, 2, LOCKCTL_MAX_TASKS },
	{ LOCKCTL_START_TIDS, IDS, 10, 2, LOCKCTL_MAX_TASKS },
	{ LOCKCTL_START_TYPES, U64, 20, ~0ULL, ~0ULL },
	{ LOCKCTL_START_LOCKS, ADDRESSES, 20, 4, LOCKCTL_MAX_LOCKS },
	{ LOCKCTL_START_STACK_DEPTH, U32, 20, 16, LOCKCTL_MAX_STACK_DEPTH },
	{ LOCKCTL_START_STACK_RANGES, RANGES, 20, 3, LOCKCTL_MAX_RANGES },
	{ LOCKCTL_START_STACK_SKIP, U32, 20, 4, LOCKCTL_MAX_STACK_SKIP },
	{ LOCKCTL_START_DELAYS, NESTS, 70, 1, LOCKCTL_MAX_DELAYS, delay_fields },
	{ LOCKCTL_START_CLASSES, NESTS, 20, 3, LOCKCTL_MAX_CLASSES, class_fields },
	{ LOCKCTL_START_CGROUPS, ADDRESSES, 5, 2, LOCKCTL_MAX_CGROUPS },
	{ LOCKCTL_START_MIN_WAIT_NS, U64, 10, 100000, ~0ULL },
	{ LOCKCTL_START_NO_WAITS, FLAG, 10 },
	{ LOCKCTL_START_SAMPLING, NEST, 30, .members = sampling_fields },
	{ LOCKCTL_START_COUNTERS, EVENTS, 30, 3, LOCKCTL_MAX_COUNTERS },
	{ LOCKCTL_START_TRIAL, NEST, 40, .members = trial_fields },
	{ LOCKCTL_START_FUNCTIONS, ADDRESSES, 20, 8, LOCKCTL_MAX_FUNCTIONS },
	{ LOCKCTL_START_BLOCKED, FLAG, 10 },
	{ LOCKCTL_START_OBJECTS, FLAG, 5 },
	{ LOCKCTL_START_HOLDS, NEST, 15, .members = holds_fields },
	{ LOCKCTL_START_TRACE, NEST, 15, .members = trace_fields },
	{}
};

static const struct field code_fields[] = {
	{ LOCKCTL_CODE_ADDRESS, ADDRESS, 95 },
	{ LOCKCTL_CODE_SIZE, U32, 95, 256, LOCKCTL_MAX_CODE },
	{}
};

static const struct field delay_setting_fields[] = {
	{ LOCKCTL_DOSE_SITE, U32, 80, LOCKCTL_SITE_RELEASE, LOCKCTL_SITE_RELEASE },
	{ LOCKCTL_DOSE_NS, U32, 80, 100000, LOCKCTL_MAX_DELAY_NS },
	{ LOCKCTL_DOSE_PLACEBO, FLAG, 30 },
	{ LOCKCTL_DOSE_FORGET, FLAG, 20 },
	{}
};

static const struct field *const fields_of[] = {
	[LOCKCTL_CMD_START] = start_fields,
	[LOCKCTL_CMD_READ_CODE] = code_fields,
	[LOCKCTL_CMD_DOSE] = delay_setting_fields,
};

/* So rare that many a long request has none. */
static bool at_an_edge(void)
{
	return one_in(25);
}

static u64 any_number(const struct field *field)
{
	const u64 edges[] = { 0, 1, field->limit, field->limit + 1, INT32_MAX + 1ULL, ~0ULL };

	return at_an_edge() ? pick(edges) : 1 + random_below(field->usual);
}

static u64 any_length(const struct field *field)
{
	const u64 edges[] = { 0, field->limit, field->limit + 1 };

	return at_an_edge() ? pick(edges) : 1 + random_below(field->usual);
}

/* What does not fit is left out. */
static void put(struct nlmsghdr *request, unsigned int type, const void *data, size_t size)
{
	mnl_attr_put_check(request, MAX_REQUEST, type, min_u64(size, UINT16_MAX - NLA_HDRLEN), data);
}

static struct lockctl_event any_event(void)
{
	struct lockctl_event event = { random_below(PERF_COUNT_SW_MAX), PERF_TYPE_SOFTWARE };

	if (one_in(6))
		event = (struct lockctl_event){ random_below(600), random_below(PERF_TYPE_MAX + 2) };
	if (one_in(10))
		event = (struct lockctl_event){ event.config, event.type, random_below(2), random_below(2), random_below(5) };
	if (at_an_edge())
		event.config = random_u64();
	return event;
}

/* One element, after the @previous address of ranges. Returns its size. */
static size_t make_element(enum shape shape, void *to, u64 *previous)
{
	switch (shape) {
	case IDS:
		/* Both a CPU and a process. */
		*(u32 *)to = *previous ? 1 : random_u64();
		return sizeof(u32);
	case ADDRESSES:
		*(u64 *)to = wild_address();
		return sizeof(u64);
	case RANGES:
		((struct lockctl_range *)to)->start = *previous;
		*previous += 1 + random_below(-*previous / 2);
		((struct lockctl_range *)to)->end = *previous;
		return sizeof(struct lockctl_range);
	default:
		*(struct lockctl_event *)to = any_event();
		return sizeof(struct lockctl_event);
	}
}

static void put_array(struct nlmsghdr *request, const struct field *field)
{
	static u64 elements[2 * (LOCKCTL_MAX_CPUS + 1)];
	u64 previous = at_an_edge() ? 0 : wild_address();
	size_t size = 0;

	for (u64 left = any_length(field); left; left--)
		size += make_element(field->shape, (char *)elements + size, &previous);
	put(request, field->type, elements, size);
}

static void put_cache(struct nlmsghdr *request, unsigned int type)
{
	static const char *const names[] = {
		"dentry", "mm_struct", "sighand_cache", "kmalloc-192", "kmem_cache_node", "sock_inode_cache",
		"no such cache", "", "a name of forty bytes, without its NUL..",
	};
	const char *name = pick(names);

	put(request, type, name, strlen(name) + !at_an_edge());
}

static void put_fields(struct nlmsghdr *request, const struct field *fields);

static void put_nests(struct nlmsghdr *request, const struct field *field)
{
	for (u64 left = any_length(field); left; left--) {
		struct nlattr *nest = mnl_attr_nest_start_check(request, MAX_REQUEST, left);

		if (!nest)
			return;
		put_fields(request, field->members);
		mnl_attr_nest_end(request, nest);
	}
}

/* One of over 64 KiB gets a length that has wrapped. */
static void put_nest(struct nlmsghdr *request, const struct field *field)
{
	struct nlattr *nest = mnl_attr_nest_start_check(request, MAX_REQUEST, field->type);

	if (!nest)
		return;
	if (field->shape == NESTS)
		put_nests(request, field);
	else
		put_fields(request, field->members);
	mnl_attr_nest_end(request, nest);
}

static void put_field(struct nlmsghdr *request, const struct field *field)
{
	switch (field->shape) {
	case FLAG:
		return put(request, field->type, "", 0);
	case U32:
		return put(request, field->type, &(u32){ any_number(field) }, sizeof(u32));
	case U64:
		return put(request, field->type, &(u64){ any_number(field) }, sizeof(u64));
	case ADDRESS:
		return put(request, field->type, &(u64){ wild_address() }, sizeof(u64));
	case CACHE:
		return put_cache(request, field->type);
	case NEST:
	case NESTS:
		return put_nest(request, field);
	default:
		return put_array(request, field);
	}
}

static void put_fields(struct nlmsghdr *request, const struct field *fields)
{
	for (const struct field *field = fields; field && field->type; field++) {
		if (random_below(100) >= field->percent)
			continue;
		do
			put_field(request, field);
		while (at_an_edge());
	}
}

void put_attributes(struct nlmsghdr *request, enum lockctl_cmd command)
{
	put_fields(request, command < ARRAY_SIZE(fields_of) ? fields_of[command] : NULL);
}

static size_t payload_size(const struct nlmsghdr *request)
{
	return request->nlmsg_len - NLMSG_HDRLEN;
}

static void cut(struct nlmsghdr *request)
{
	request->nlmsg_len = NLMSG_HDRLEN + random_below(payload_size(request));
}

static void flip_bit(struct nlmsghdr *request)
{
	((unsigned char *)NLMSG_DATA(request))[random_below(payload_size(request))] ^= 1 << random_below(8);
}

/* Half of the aligned pairs of bytes are the length or the type of an attribute, in a short one. */
static void perturb_pair(struct nlmsghdr *request)
{
	((__u16 *)NLMSG_DATA(request))[random_below(payload_size(request) / 2)] += random_below(17) - 8;
}

static void add_unknown_attr(struct nlmsghdr *request)
{
	static const char zeroes[UINT16_MAX];
	const size_t sizes[] = { 0, 1, 4, 8, 16, random_below(64), random_below(sizeof(zeroes)) };

	request->nlmsg_len = NLMSG_ALIGN(request->nlmsg_len);
	put(request, random_below(__LOCKCTL_START_COUNT + 2) | (one_in(3) ? NLA_F_NESTED : 0), zeroes, pick(sizes));
}

static void add_noise(struct nlmsghdr *request)
{
	for (u64 left = 1 + random_below(32); left && request->nlmsg_len < MAX_REQUEST; left--)
		((unsigned char *)request)[request->nlmsg_len++] = random_below(256);
}

void mangle(struct nlmsghdr *request)
{
	static void (*const ways[])(struct nlmsghdr *request) = {
		cut, flip_bit, flip_bit, perturb_pair, perturb_pair, add_unknown_attr, add_noise,
	};

	do
		pick(ways)(request);
	while (one_in(3));
}
