// SPDX-License-Identifier: GPL-2.0-only
#include <linux/err.h>

#include "control.h"
#include "netlink/attrs.h"
#include "netlink/holds.h"
#include "netlink/pmu.h"
#include "netlink/start.h"
#include "netlink/trace.h"
#include "netlink/trial.h"
#include "probe/blocked.h"

#define ALL_KEYS	(2 * LOCKCTL_KEY_LENGTH - 1)

static const struct nla_policy delay_policy[__LOCKCTL_DELAY_COUNT] = {
	[LOCKCTL_DELAY_NS] = { .type = NLA_U32 },
	[LOCKCTL_DELAY_LOCKS] = ARRAY_POLICY(u64, LOCKCTL_MAX_LOCKS),
	[LOCKCTL_DELAY_CLASSES] = NLA_POLICY_NESTED_ARRAY(lc_nl_class_policy),
};

static const struct nla_policy sampling_policy[__LOCKCTL_SAMPLING_COUNT] = {
	[LOCKCTL_SAMPLING_EVENT] = ARRAY_POLICY(struct lockctl_event, 1),
	[LOCKCTL_SAMPLING_FREQUENCY] = { .type = NLA_U32 },
	[LOCKCTL_SAMPLING_PERIOD] = { .type = NLA_U64 },
	[LOCKCTL_SAMPLING_DEPTH] = NLA_POLICY_MAX(NLA_U32, LOCKCTL_MAX_STACK_DEPTH),
	[LOCKCTL_SAMPLING_SLOW_PATHS] = ARRAY_POLICY(struct lockctl_range, LOCKCTL_MAX_RANGES),
	[LOCKCTL_SAMPLING_HELD_LOCKS] = ARRAY_POLICY(u64, LOCKCTL_MAX_WATCHED),
	[LOCKCTL_SAMPLING_HELD_CLASSES] = NLA_POLICY_NESTED_ARRAY(lc_nl_class_policy),
	[LOCKCTL_SAMPLING_SOME_CPUS] = { .type = NLA_FLAG },
	[LOCKCTL_SAMPLING_LOCKREFS] = ARRAY_POLICY(struct lockctl_range, LOCKCTL_MAX_RANGES),
	[LOCKCTL_SAMPLING_SPIN_LOOPS] = { .type = NLA_FLAG },
};

const struct nla_policy lc_nl_start_policy[__LOCKCTL_START_COUNT] = {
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
	[LOCKCTL_START_CLASSES] = NLA_POLICY_NESTED_ARRAY(lc_nl_class_policy),
	[LOCKCTL_START_CGROUPS] = ARRAY_POLICY(u64, LOCKCTL_MAX_CGROUPS),
	[LOCKCTL_START_MIN_WAIT_NS] = { .type = NLA_U64 },
	[LOCKCTL_START_NO_WAITS] = { .type = NLA_FLAG },
	[LOCKCTL_START_SAMPLING] = NLA_POLICY_NESTED(sampling_policy),
	[LOCKCTL_START_COUNTERS] = ARRAY_POLICY(struct lockctl_event, LOCKCTL_MAX_COUNTERS),
	[LOCKCTL_START_TRIAL] = NLA_POLICY_NESTED(lc_nl_trial_policy),
	[LOCKCTL_START_SLICE_NS] = NLA_POLICY_MIN(NLA_U64, 1),
	[LOCKCTL_START_FUNCTIONS] = ARRAY_POLICY(u64, LOCKCTL_MAX_FUNCTIONS),
	[LOCKCTL_START_BLOCKED] = { .type = NLA_FLAG },
	[LOCKCTL_START_HOLDS] = NLA_POLICY_NESTED(lc_nl_holds_policy),
	[LOCKCTL_START_TRACE] = NLA_POLICY_NESTED(lc_nl_trace_policy),
	[LOCKCTL_START_OBJECTS] = { .type = NLA_FLAG },
};

static const struct target_attr {
	enum lockctl_start_attr type;
	int (*set)(struct target *target, const u32 *ids, unsigned int nr);
	const char *missing;
} target_attrs[] = {
	{ LOCKCTL_START_CPUS, lc_target_set_cpus, "a target CPU is not online" },
	{ LOCKCTL_START_PIDS, lc_target_set_processes, "a target process does not exist" },
	{ LOCKCTL_START_TIDS, lc_target_set_threads, "a target thread does not exist" },
};

static int read_target(struct capture *capture, struct genl_info *info)
{
	const struct target_attr *kind;

	for (kind = target_attrs; kind < target_attrs + ARRAY_SIZE(target_attrs); kind++) {
		const struct nlattr *attr = info->attrs[kind->type];
		int nr, err;

		if (!attr)
			continue;
		nr = lc_nl_array_length(attr, sizeof(u32), info->extack);
		if (nr < 0)
			return nr;
		err = kind->set(&capture->target, nla_data(attr), nr);
		if (err)
			return err == -ENOMEM ? err :
			       lc_nl_error(info->extack, attr, err, kind->missing);
	}
	return 0;
}

static int read_filters(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *classes = info->attrs[LOCKCTL_START_CLASSES];
	int nr_classes = lc_nl_count_classes(classes, info->extack);

	if (nr_classes < 0)
		return nr_classes;
	if (info->attrs[LOCKCTL_START_TYPES])
		capture->types = nla_get_u64(info->attrs[LOCKCTL_START_TYPES]);
	capture->no_waits = info->attrs[LOCKCTL_START_NO_WAITS];
	if (capture->no_waits)
		capture->types = 0;
	if (info->attrs[LOCKCTL_START_MIN_WAIT_NS])
		capture->min_wait_ns = nla_get_u64(info->attrs[LOCKCTL_START_MIN_WAIT_NS]);
	return lc_nl_read_set(&capture->locks, info->attrs[LOCKCTL_START_LOCKS], info->extack) ?:
	       lc_matchers_init(&capture->classes, nr_classes) ?:
	       lc_nl_add_classes(&capture->classes, classes, 0, info->extack);
}

static int read_cgroups(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *ids = info->attrs[LOCKCTL_START_CGROUPS];

	if (!IS_ENABLED(CONFIG_CGROUPS) && (ids || capture->key & LOCKCTL_KEY_CGROUP))
		return lc_nl_error(info->extack, ids, -EOPNOTSUPP,
				   "this kernel lacks CONFIG_CGROUPS");
	return lc_nl_read_set(&capture->target.cgroups, ids, info->extack);
}

static int read_stacks(struct stacks *stacks, struct genl_info *info)
{
	int err = lc_nl_read_ranges(&stacks->skip_ranges, info->attrs[LOCKCTL_START_STACK_RANGES],
				    info->extack);

	if (info->attrs[LOCKCTL_START_STACK_DEPTH])
		stacks->depth = nla_get_u32(info->attrs[LOCKCTL_START_STACK_DEPTH]);
	if (info->attrs[LOCKCTL_START_STACK_SKIP])
		stacks->skip = nla_get_u32(info->attrs[LOCKCTL_START_STACK_SKIP]);
	stacks->keeps_slow_paths = !ranges_contain_call(&stacks->skip_ranges,
							(unsigned long)schedule + 1);
	return err;
}

static int read_functions(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[LOCKCTL_START_FUNCTIONS];
	int nr = attr ? lc_nl_array_length(attr, sizeof(u64), info->extack) : 0;

	if (nr <= 0)
		return nr;
	capture->functions = nla_memdup(attr, GFP_KERNEL);
	capture->nr_functions = nr;
	return capture->functions ? 0 : -ENOMEM;
}

static int read_blocked(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[LOCKCTL_START_BLOCKED];

	if (!attr)
		return 0;
	/* The address filter would hide other locks' waits, which would then count as blocked. */
	if (info->attrs[LOCKCTL_START_LOCKS] || capture->no_waits)
		return lc_nl_error(info->extack, attr, -EINVAL,
				   "BLOCKED cannot be combined with LOCKS or NO_WAITS");
	capture->blocked = lc_blocked_alloc(capture);
	return capture->blocked ? 0 : -ENOMEM;
}

static int read_objects(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[LOCKCTL_START_OBJECTS];

	if (!attr)
		return 0;
	if (~capture->key & (LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS))
		return lc_nl_error(info->extack, attr, -EINVAL, "OBJECTS needs KEY_LOCK and KEY_CLASS");
	capture->objects = lc_objects_alloc(capture->pid_ns);
	return capture->objects ? 0 : -ENOMEM;
}

struct delay_counts {
	unsigned int delays;
	unsigned int locks;
	unsigned int classes;
};

/* Validates one delay, and adds it to @counts. */
static int count_delay(struct delay_counts *counts, const struct nlattr *nest,
		       struct netlink_ext_ack *extack)
{
	const struct nlattr *ns = nla_find_nested(nest, LOCKCTL_DELAY_NS);
	const struct nlattr *locks = nla_find_nested(nest, LOCKCTL_DELAY_LOCKS);
	const struct nlattr *classes = nla_find_nested(nest, LOCKCTL_DELAY_CLASSES);
	int nr_locks, nr_classes;

	if (!ns || (!locks && !classes))
		return lc_nl_error(extack, nest, -EINVAL, "a delay needs a time and a lock");
	if (nla_get_u32(ns) > LOCKCTL_MAX_DELAY_NS)
		return lc_nl_error(extack, ns, -ERANGE, "a delay can be at most 10 ms");
	nr_locks = locks ? lc_nl_array_length(locks, sizeof(u64), extack) : 0;
	if (nr_locks < 0)
		return nr_locks;
	nr_classes = lc_nl_count_classes(classes, extack);
	if (nr_classes < 0)
		return nr_classes;
	counts->delays++;
	counts->locks += nr_locks;
	counts->classes += nr_classes;
	return 0;
}

static int add_delay(struct delays *delays, const struct nlattr *nest,
		     struct netlink_ext_ack *extack)
{
	const struct nlattr *locks = nla_find_nested(nest, LOCKCTL_DELAY_LOCKS);
	unsigned int delay = delays->nr++, i;

	delays->list[delay].ns = nla_get_u32(nla_find_nested(nest, LOCKCTL_DELAY_NS));
	for (i = 0; locks && i < nla_len(locks) / sizeof(u64); i++)
		if (lc_delays_add_lock(delays, delay, lc_nl_u64_element(locks, i)))
			return lc_nl_error(extack, locks, -EINVAL, "a lock is given two delays");
	return lc_nl_add_classes(&delays->classes, nla_find_nested(nest, LOCKCTL_DELAY_CLASSES),
				 delay, extack);
}

static int read_delays(struct delays *delays, struct genl_info *info)
{
	const struct nlattr *list = info->attrs[LOCKCTL_START_DELAYS], *nest;
	struct delay_counts counts = {};
	int left, err;

	if (!list)
		return 0;
	nla_for_each_nested(nest, list, left) {
		err = count_delay(&counts, nest, info->extack);
		if (err)
			return err;
	}
	if (!counts.delays || left)
		return lc_nl_error(info->extack, list, -EINVAL,
				   "the list of delays is empty or truncated");
	if (counts.delays > LOCKCTL_MAX_DELAYS || counts.locks > LOCKCTL_MAX_LOCKS ||
	    counts.classes > LOCKCTL_MAX_CLASSES)
		return lc_nl_error(info->extack, list, -E2BIG, "too many delays or delayed locks");

	err = lc_delays_init(delays, counts.locks, counts.classes);
	nla_for_each_nested(nest, list, left)
		err = err ?: add_delay(delays, nest, info->extack);
	return err;
}

static int read_events(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *sampling = info->attrs[LOCKCTL_START_SAMPLING];
	const struct nlattr *counters = info->attrs[LOCKCTL_START_COUNTERS];

	if (!sampling && !counters)
		return 0;
	if (!IS_ENABLED(CONFIG_PERF_EVENTS))
		return lc_nl_error(info->extack, sampling ?: counters, -EOPNOTSUPP,
				   "this kernel lacks CONFIG_PERF_EVENTS");
	return lc_nl_read_sampling(capture, sampling, info->extack) ?:
	       lc_nl_read_counters(capture, counters, info->extack);
}

static int read_size(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[LOCKCTL_START_ENTRIES];
	u32 entries = attr ? nla_get_u32(attr) : 0;
	int err;

	if (entries > LOCKCTL_MAX_ENTRIES)
		return lc_nl_error(info->extack, attr, -ERANGE, "too many table entries");
	err = lc_capture_alloc_tables(capture, entries);
	if (err == -E2BIG)
		return lc_nl_error(info->extack, attr, err,
				   "the tables would take over half of the available memory");
	return err;
}

struct capture *lc_nl_read_start(struct genl_info *info)
{
	const struct nlattr *attr = info->attrs[LOCKCTL_START_KEY];
	u32 key = attr ? nla_get_u32(attr) : 0;
	struct capture *capture;
	int err;

	if (key & LOCKCTL_KEY_OWNER_STACK && !(key & LOCKCTL_KEY_OWNER))
		return ERR_PTR(lc_nl_error(info->extack, attr, -EINVAL,
					   "KEY_OWNER_STACK needs KEY_OWNER"));
	if (key && info->attrs[LOCKCTL_START_NO_WAITS])
		return ERR_PTR(lc_nl_error(info->extack, attr, -EINVAL,
					   "KEY cannot be combined with NO_WAITS"));
	capture = lc_capture_alloc(key);
	if (!capture)
		return ERR_PTR(-ENOMEM);
	if (info->attrs[LOCKCTL_START_SLICE_NS])
		capture->slice_ns = nla_get_u64(info->attrs[LOCKCTL_START_SLICE_NS]);
	err = read_target(capture, info) ?:
	      read_cgroups(capture, info) ?:
	      read_filters(capture, info) ?:
	      read_stacks(&capture->stacks, info) ?:
	      read_functions(capture, info) ?:
	      read_blocked(capture, info) ?:
	      read_objects(capture, info) ?:
	      lc_nl_read_holds(capture, info->attrs[LOCKCTL_START_HOLDS], info->extack) ?:
	      lc_nl_read_trace(capture, info->attrs[LOCKCTL_START_TRACE], info->extack) ?:
	      read_delays(&capture->delays, info) ?:
	      lc_nl_read_trial(capture, info->attrs[LOCKCTL_START_TRIAL], info->extack) ?:
	      read_events(capture, info) ?:
	      read_size(capture, info);
	if (err) {
		lc_capture_free(capture);
		return ERR_PTR(err);
	}
	return capture;
}
