// SPDX-License-Identifier: GPL-2.0-only
#include "hold/state.h"
#include "inject/inject.h"
#include "netlink/attrs.h"
#include "netlink/holds.h"
#include "probe/lock_hooks.h"

#define HOLD_KEYS	(LOCKCTL_KEY_LOCK | LOCKCTL_KEY_STACK | LOCKCTL_KEY_TASK | LOCKCTL_KEY_CLASS | \
			 LOCKCTL_KEY_CGROUP | LOCKCTL_KEY_LENGTH)

#define COUNT_SUMS	(BIT(LOCKCTL_SUM_ACQUIRED) | BIT(LOCKCTL_SUM_CONTENDED) | BIT(LOCKCTL_SUM_RETAKEN))

const struct nla_policy lc_nl_holds_policy[__LOCKCTL_HOLDS_COUNT] = {
	[LOCKCTL_HOLDS_FUNCTIONS] = ARRAY_POLICY(u64, LOCKCTL_MAX_LOCK_FUNCTIONS),
	[LOCKCTL_HOLDS_KEY] = NLA_POLICY_MASK(NLA_U32, HOLD_KEYS),
	[LOCKCTL_HOLDS_ONLY_CAUSED] = { .type = NLA_FLAG },
	[LOCKCTL_HOLDS_FOLD_TASKS] = { .type = NLA_FLAG },
	[LOCKCTL_HOLDS_NO_MAIN_TID] = { .type = NLA_FLAG },
	[LOCKCTL_HOLDS_DELAY] = { .type = NLA_FLAG },
	[LOCKCTL_HOLDS_HELPERS] = ARRAY_POLICY(struct lockctl_range, LOCKCTL_MAX_RANGES),
};

int lc_nl_read_holds(struct capture *capture, const struct nlattr *nest,
		     struct netlink_ext_ack *extack)
{
	const struct nlattr *functions, *key;
	int err;

	if (!nest)
		return 0;
	functions = nla_find_nested(nest, LOCKCTL_HOLDS_FUNCTIONS);
	key = nla_find_nested(nest, LOCKCTL_HOLDS_KEY);
	if (!functions)
		return lc_nl_error(extack, nest, -EINVAL, "holds need the lock functions' addresses");
	if (key && capture->no_waits)
		return lc_nl_error(extack, key, -EINVAL, "HOLDS_KEY cannot be combined with NO_WAITS");
	if (!IS_ENABLED(CONFIG_CGROUPS) && key && nla_get_u32(key) & LOCKCTL_KEY_CGROUP)
		return lc_nl_error(extack, key, -EOPNOTSUPP, "this kernel lacks CONFIG_CGROUPS");
	err = lc_nl_read_lock_functions(capture, functions, extack);
	if (err)
		return err;
	capture->holds = lc_holds_alloc(capture, key, key ? nla_get_u32(key) : 0);
	if (!capture->holds)
		return -ENOMEM;
	capture->holds->counts = key && !nla_find_nested(nest, LOCKCTL_HOLDS_ONLY_CAUSED);
	capture->holds->folds_tasks = nla_find_nested(nest, LOCKCTL_HOLDS_FOLD_TASKS);
	capture->holds->no_main_tid = nla_find_nested(nest, LOCKCTL_HOLDS_NO_MAIN_TID);
	capture->holds->delay_release = lc_inject_before_release;
	capture->delays.at_release = nla_find_nested(nest, LOCKCTL_HOLDS_DELAY);
	return lc_nl_read_ranges(&capture->holds->helpers, nla_find_nested(nest, LOCKCTL_HOLDS_HELPERS), extack);
}

int lc_nl_put_holds_info(struct sk_buff *skb)
{
	int err = nla_put_u64_64bit(skb, LOCKCTL_INFO_HOLD_TYPES, lc_lock_hooks_types(), LOCKCTL_INFO_PAD) ?:
		  lc_nl_put_flag_if(skb, LOCKCTL_INFO_LOCKS_HOOKED, lc_lock_hooks_are_registered());
	unsigned int i;

	for (i = 0; !err && lc_lock_hooks_name(i); i++)
		err = nla_put_string(skb, LOCKCTL_INFO_LOCK_FUNCTION, lc_lock_hooks_name(i));
	return err;
}

int lc_nl_put_holds_status(struct sk_buff *skb, const struct holds *holds)
{
	struct hold_status status;

	lc_holds_read_status(holds, &status);
	return nla_put_u32(skb, LOCKCTL_STATUS_HOLD_ENTRIES, status.entries) ?:
	       nla_put_u32(skb, LOCKCTL_STATUS_PEAK_HOLD_ENTRIES, status.peak) ?:
	       nla_put(skb, LOCKCTL_STATUS_LOST_HOLDS, sizeof(status.lost), status.lost) ?:
	       nla_put_u64_64bit(skb, LOCKCTL_STATUS_CPU_NS, status.cpu_ns, LOCKCTL_STATUS_PAD) ?:
	       nla_put_u64_64bit(skb, LOCKCTL_STATUS_HOOK_NS, status.hook_ns, LOCKCTL_STATUS_PAD);
}

static int put_if_set(struct sk_buff *skb, enum lockctl_hold_attr type, u64 value)
{
	return value ? nla_put_u64_64bit(skb, type, value, LOCKCTL_HOLD_PAD) : 0;
}

static int put_lock(struct sk_buff *skb, u64 lock, u64 kind)
{
	return lc_nl_put_row_u64(skb, LOCKCTL_ROW_LOCK, lock) ?:
	       nla_put_u32(skb, LOCKCTL_ROW_TYPE, FIELD_GET(KIND_TYPE, kind)) ?:
	       lc_nl_put_class(skb, FIELD_GET(KIND_CLASS, kind));
}

static int put_inner(struct sk_buff *skb, const struct holds *holds, const struct drained_hold *drained)
{
	struct nlattr *nest = nla_nest_start(skb, LOCKCTL_HOLD_INNER);

	if (!nest || put_lock(skb, drained->key->detail, FIELD_GET(KIND_STACK, drained->key->kind)) ||
	    lc_nl_put_stack(skb, LOCKCTL_ROW_STACK, &holds->capture->stacks, drained->row->totals.callers))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_lengths(struct sk_buff *skb, const u32 *lengths)
{
	unsigned int nr = LOCKCTL_HOLD_LENGTHS;

	while (nr && !lengths[nr - 1])
		nr--;
	return nr ? nla_put(skb, LOCKCTL_HOLD_HISTOGRAM, nr * sizeof(*lengths), lengths) : 0;
}

static int put_whole(struct sk_buff *skb, const struct holds *holds, const struct drained_hold *drained)
{
	const struct hold_totals *totals = &drained->row->totals;
	u64 sums[__LOCKCTL_SUM_COUNT];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sums); i++)
		sums[i] = COUNT_SUMS & BIT(i) ? totals->sums[i] : stamp_to_ns(totals->sums[i]);
	return nla_put(skb, LOCKCTL_HOLD_SUMS, sizeof(sums), sums) ?:
	       put_if_set(skb, LOCKCTL_HOLD_RELEASE_SITE, totals->release_site) ?:
	       nla_put_u32(skb, LOCKCTL_HOLD_CPU, drained->cpu) ?:
	       nla_put_u32(skb, LOCKCTL_HOLD_MAIN_TID, drained->key->detail) ?:
	       lc_nl_put_stack(skb, LOCKCTL_HOLD_CALLERS, &holds->capture->stacks, totals->callers) ?:
	       (holds->key & LOCKCTL_KEY_LENGTH ? put_lengths(skb, drained->row->lengths) : 0);
}

static int put_nest(struct sk_buff *skb, const struct holds *holds, const struct drained_hold *drained)
{
	enum lockctl_activity activity = FIELD_GET(HOLD_ACTIVITY, drained->key->kind);
	struct nlattr *nest = nla_nest_start(skb, LOCKCTL_ROW_HOLD);

	if (!nest || put_if_set(skb, LOCKCTL_HOLD_SITE, drained->key->site) ||
	    (activity ? nla_put_u32(skb, LOCKCTL_HOLD_ACTIVITY, activity) : put_whole(skb, holds, drained)) ||
	    (activity == LOCKCTL_ACTIVITY_WAIT && put_inner(skb, holds, drained)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_holder(struct sk_buff *skb, const struct holds *holds, const struct drained_hold *drained)
{
	const struct hold_totals *totals = &drained->row->totals;
	const struct hold_key *key = drained->key;
	bool in_task = FIELD_GET(KIND_CONTEXT, key->kind) == LOCKCTL_CONTEXT_TASK;
	u32 wanted = in_task && !(key->kind & HOLD_CATCH_ALL) ? holds->key : 0;

	if ((wanted & LOCKCTL_KEY_TASK && lc_nl_put_task(skb, LOCKCTL_ROW_TID, &key->task)) ||
	    (wanted & LOCKCTL_KEY_CGROUP && lc_nl_put_row_u64(skb, LOCKCTL_ROW_CGROUP, key->cgroup)))
		return -EMSGSIZE;
	if (in_task && totals->longest_start &&
	    (nla_put_u32(skb, LOCKCTL_ROW_LONGEST_TID, drained->row->longest_tid) ||
	     lc_nl_put_comm(skb, LOCKCTL_ROW_LONGEST_COMM, drained->row->longest_comm)))
		return -EMSGSIZE;
	return nla_put_u32(skb, LOCKCTL_ROW_CONTEXT, FIELD_GET(KIND_CONTEXT, key->kind)) ?:
	       lc_nl_put_flag_if(skb, LOCKCTL_ROW_OPEN, key->kind & KIND_OPEN) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_MAX_NS, stamp_to_ns(totals->max)) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_LONGEST_START_NS, !totals->longest_start ? 0 :
				 stamp_elapsed_ns(holds->capture->start_stamp, totals->longest_start));
}

static int put_activity(struct sk_buff *skb, const struct hold_totals *totals)
{
	return lc_nl_put_row_u64(skb, LOCKCTL_ROW_COUNT, totals->sums[LOCKCTL_SUM_ACQUIRED]) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_TOTAL_NS, stamp_to_ns(totals->sums[LOCKCTL_SUM_HOLD_NS]));
}

static int put_key(struct sk_buff *skb, const struct holds *holds, const struct drained_hold *drained)
{
	const struct hold_key *key = drained->key;
	u64 age_ns = stamp_elapsed_ns(drained->row->totals.first, holds->drained_stamp);
	bool has_stack = FIELD_GET(HOLD_ACTIVITY, key->kind) != LOCKCTL_ACTIVITY_WAIT;

	if (key->kind & HOLD_CATCH_ALL)
		return nla_put_flag(skb, LOCKCTL_ROW_CATCH_ALL);
	return lc_nl_put_row_u64(skb, LOCKCTL_ROW_FIRST_NS, holds->drained_ns - age_ns) ?:
	       put_lock(skb, key->lock, key->kind) ?:
	       lc_nl_put_stack(skb, LOCKCTL_ROW_STACK, &holds->capture->stacks,
			       has_stack ? FIELD_GET(KIND_STACK, key->kind) : NO_STACK);
}

int lc_nl_put_hold(struct sk_buff *skb, const struct holds *holds, const struct drained_hold *drained)
{
	return put_key(skb, holds, drained) ?:
	       (drained->key->kind & HOLD_ACTIVITY ? put_activity(skb, &drained->row->totals) :
						     put_holder(skb, holds, drained)) ?:
	       put_nest(skb, holds, drained);
}
