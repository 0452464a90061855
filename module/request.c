// SPDX-License-Identifier: GPL-2.0-only
#include <linux/err.h>

#include "capture.h"
#include "request.h"

#define ALL_KEYS	(LOCKCTL_KEY_LOCK | LOCKCTL_KEY_STACK | LOCKCTL_KEY_TASK)

#define ARRAY_POLICY(element, most) \
	{ .type = NLA_BINARY, .len = sizeof(element) * (most) }

static const struct nla_policy delay_policy[__LOCKCTL_DELAY_COUNT] = {
	[LOCKCTL_DELAY_NS] = { .type = NLA_U32 },
	[LOCKCTL_DELAY_LOCKS] = ARRAY_POLICY(u64, LOCKCTL_MAX_LOCKS),
};

const struct nla_policy request_policy[__LOCKCTL_START_COUNT] = {
	[LOCKCTL_START_KEY] = NLA_POLICY_MASK(NLA_U32, ALL_KEYS),
	[LOCKCTL_START_ENTRIES] = NLA_POLICY_MIN(NLA_U32, 1),
	[LOCKCTL_START_CPUS] = ARRAY_POLICY(u32, LOCKCTL_MAX_CPUS),
	[LOCKCTL_START_PIDS] = ARRAY_POLICY(u32, LOCKCTL_MAX_TASKS),
	[LOCKCTL_START_TIDS] = ARRAY_POLICY(u32, LOCKCTL_MAX_TASKS),
	[LOCKCTL_START_TYPES] = { .type = NLA_U64 },
	[LOCKCTL_START_LOCKS] = ARRAY_POLICY(u64, LOCKCTL_MAX_LOCKS),
	[LOCKCTL_START_STACK_DEPTH] = NLA_POLICY_RANGE(NLA_U32, 1, LOCKCTL_MAX_STACK_DEPTH),
	[LOCKCTL_START_STACK_RANGES] = ARRAY_POLICY(struct lockctl_range, LOCKCTL_MAX_RANGES),
	[LOCKCTL_START_STACK_SKIP] = NLA_POLICY_MAX(NLA_U32, LOCKCTL_MAX_STACK_SKIP),
	[LOCKCTL_START_DELAYS] = NLA_POLICY_NESTED_ARRAY(delay_policy),
};

/* NL_SET_ERR_MSG_ATTR() takes only a literal, and is a statement. */
static int refuse(struct netlink_ext_ack *extack, const struct nlattr *attr, int err,
		  const char *message)
{
	extack->_msg = message;
	NL_SET_BAD_ATTR(extack, attr);
	return err;
}

/* The number of elements in @attr, or an error. */
static int array_length(const struct nlattr *attr, size_t size, struct netlink_ext_ack *extack)
{
	if (!nla_len(attr) || nla_len(attr) % size)
		return refuse(extack, attr, -EINVAL, "array is empty or ends inside an element");
	return nla_len(attr) / size;
}

/* Attributes are aligned to four bytes only. */
static u64 u64_element(const struct nlattr *attr, unsigned int i)
{
	u64 value;

	memcpy(&value, nla_data(attr) + i * sizeof(value), sizeof(value));
	return value;
}

static const struct target_attr {
	enum lockctl_start_attr type;
	int (*set)(struct target *target, const u32 *ids, unsigned int nr);
	const char *missing;
} target_attrs[] = {
	{ LOCKCTL_START_CPUS, target_set_cpus, "a target CPU is not online" },
	{ LOCKCTL_START_PIDS, target_set_processes, "a target process does not exist" },
	{ LOCKCTL_START_TIDS, target_set_threads, "a target thread does not exist" },
};

static int read_target(struct capture *capture, struct genl_info *info)
{
	const struct target_attr *kind;

	for (kind = target_attrs; kind < target_attrs + ARRAY_SIZE(target_attrs); kind++) {
		const struct nlattr *attr = info->attrs[kind->type];
		int nr, err;

		if (!attr)
			continue;
		nr = array_length(attr, sizeof(u32), info->extack);
		if (nr < 0)
			return nr;
		err = kind->set(&capture->target, nla_data(attr), nr);
		if (err)
			return err == -ENOMEM ? err : refuse(info->extack, attr, err, kind->missing);
	}
	return 0;
}

static int read_filters(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *locks = info->attrs[LOCKCTL_START_LOCKS];
	int nr, i, err;

	if (info->attrs[LOCKCTL_START_TYPES])
		capture->types = nla_get_u64(info->attrs[LOCKCTL_START_TYPES]);
	if (!locks)
		return 0;
	nr = array_length(locks, sizeof(u64), info->extack);
	if (nr < 0)
		return nr;
	err = table_init(&capture->locks, (struct table_shape){ .key_words = 1 }, nr, NUMA_NO_NODE);
	for (i = 0; !err && i < nr; i++) {
		u64 lock = u64_element(locks, i);

		table_insert(&capture->locks, &lock);
	}
	return err;
}

static int read_stacks(struct stacks *stacks, struct genl_info *info)
{
	const struct nlattr *ranges = info->attrs[LOCKCTL_START_STACK_RANGES];
	int nr, err;

	if (info->attrs[LOCKCTL_START_STACK_DEPTH])
		stacks->depth = nla_get_u32(info->attrs[LOCKCTL_START_STACK_DEPTH]);
	if (info->attrs[LOCKCTL_START_STACK_SKIP])
		stacks->skip = nla_get_u32(info->attrs[LOCKCTL_START_STACK_SKIP]);
	if (!ranges)
		return 0;
	nr = array_length(ranges, sizeof(struct lockctl_range), info->extack);
	if (nr < 0)
		return nr;
	err = stacks_set_ranges(stacks, nla_data(ranges), nr);
	if (err == -EINVAL)
		return refuse(info->extack, ranges, err, "ranges must ascend and not overlap");
	return err;
}

/* Checks the form of one delay and returns its number of locks. */
static int check_delay(const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	const struct nlattr *ns = nla_find_nested(nest, LOCKCTL_DELAY_NS);
	const struct nlattr *locks = nla_find_nested(nest, LOCKCTL_DELAY_LOCKS);

	if (!ns || !locks)
		return refuse(extack, nest, -EINVAL, "a delay needs a time and a lock");
	if (nla_get_u32(ns) > LOCKCTL_MAX_DELAY_NS)
		return refuse(extack, ns, -ERANGE, "a delay can be at most 10 ms");
	return array_length(locks, sizeof(u64), extack);
}

static int add_delay(struct delays *delays, const struct nlattr *nest,
		     struct netlink_ext_ack *extack)
{
	const struct nlattr *locks = nla_find_nested(nest, LOCKCTL_DELAY_LOCKS);
	struct delay *delay = &delays->list[delays->nr++];
	unsigned int i;

	delay->ns = nla_get_u32(nla_find_nested(nest, LOCKCTL_DELAY_NS));
	for (i = 0; i < nla_len(locks) / sizeof(u64); i++)
		if (delays_add_lock(delays, delay, u64_element(locks, i)))
			return refuse(extack, locks, -EINVAL, "a lock is given two delays");
	return 0;
}

static int read_delays(struct delays *delays, struct genl_info *info)
{
	const struct nlattr *list = info->attrs[LOCKCTL_START_DELAYS], *nest;
	unsigned int nr_delays = 0, nr_locks = 0;
	int left, ret;

	if (!list)
		return 0;
	nla_for_each_nested(nest, list, left) {
		ret = check_delay(nest, info->extack);
		if (ret < 0)
			return ret;
		nr_locks += ret;
		nr_delays++;
	}
	if (!nr_delays || left)
		return refuse(info->extack, list, -EINVAL, "the list of delays is empty or cut");
	if (nr_delays > LOCKCTL_MAX_DELAYS || nr_locks > LOCKCTL_MAX_LOCKS)
		return refuse(info->extack, list, -E2BIG, "too many delays or delayed locks");

	ret = delays_init(delays, nr_locks);
	nla_for_each_nested(nest, list, left)
		ret = ret ?: add_delay(delays, nest, info->extack);
	return ret;
}

static int read_size(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[LOCKCTL_START_ENTRIES];
	u32 entries = attr ? nla_get_u32(attr) : 0;
	int err;

	if (entries > LOCKCTL_MAX_ENTRIES)
		return refuse(info->extack, attr, -ERANGE, "too many table entries");
	err = capture_alloc_tables(capture, entries);
	if (err == -E2BIG)
		return refuse(info->extack, attr, err,
			      "the tables would take over half of the available memory");
	return err;
}

struct capture *request_build_capture(struct genl_info *info)
{
	const struct nlattr *key = info->attrs[LOCKCTL_START_KEY];
	struct capture *capture = capture_alloc(key ? nla_get_u32(key) : 0);
	int err;

	if (!capture)
		return ERR_PTR(-ENOMEM);
	err = read_target(capture, info) ?:
	      read_filters(capture, info) ?:
	      read_stacks(&capture->stacks, info) ?:
	      read_delays(&capture->delays, info) ?:
	      read_size(capture, info);
	if (err) {
		capture_free(capture);
		return ERR_PTR(err);
	}
	return capture;
}
