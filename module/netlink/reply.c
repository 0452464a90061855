// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mmzone.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/security.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <net/netlink.h>

#include "control.h"
#include "core/dispatch.h"
#include "lib/compat.h"
#include "lib/module_map.h"
#include "lib/ram.h"
#include "lib/tracepoints.h"
#include "lock/slab.h"
#include "lock/spincheck.h"
#include "netlink/attrs.h"
#include "netlink/holds.h"
#include "netlink/pmu.h"
#include "netlink/reply.h"
#include "probe/blocked.h"
#include "probe/hooks.h"

/* For the names of the hooked functions, the errors of the hooks, and the lost holds. */
#define HOOKS_BYTES	SZ_4K

#define ZONE_NAME_LEN	32

size_t lc_nl_reply_size(void)
{
	size_t number = nla_total_size_64bit(sizeof(u64));
	size_t injection = nla_total_size(2 * number +
					  nla_total_size(__LOCKCTL_SKIP_COUNT * sizeof(u64)));
	size_t info = (__LOCKCTL_INFO_COUNT + __LOCKCTL_WALKS_COUNT + num_possible_cpus() +
		       nr_node_ids * MAX_NR_ZONES) * number +
		      nr_node_ids * MAX_NR_ZONES * nla_total_size(ZONE_NAME_LEN);
	size_t status = (__LOCKCTL_STATUS_COUNT + __LOCKCTL_UNTIMED_COUNT + __LOCKCTL_TALLY_COUNT +
			 LOCKCTL_MAX_COUNTERS) * number +
			(LOCKCTL_MAX_DELAYS + 1) * injection +
			LOCKCTL_MAX_BLOCKED * sizeof(struct lockctl_blocked);

	return max(info, status) + HOOKS_BYTES;
}

static int put_info_u64(struct sk_buff *skb, enum lockctl_info_attr type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, LOCKCTL_INFO_PAD);
}

static int put_zone(struct sk_buff *skb, const struct zone *zone, int node)
{
	char name[ZONE_NAME_LEN];

	snprintf(name, sizeof(name), "node %d, zone %s", node, zone->name);
	return put_info_u64(skb, LOCKCTL_INFO_ZONE_LOCK, (unsigned long)&zone->lock) ?:
	       nla_put_string(skb, LOCKCTL_INFO_ZONE_NAME, name);
}

static int put_well_known_locks(struct sk_buff *skb)
{
	int err = nla_put_u32(skb, LOCKCTL_INFO_MMAP_LOCK, offsetof(struct mm_struct, mmap_lock)) ?:
		  nla_put_u32(skb, LOCKCTL_INFO_SIGLOCK, offsetof(struct sighand_struct, siglock));
	int node, i;

#ifdef COMPAT_RQ_LOCK_OFFSET
	err = err ?: nla_put_u32(skb, LOCKCTL_INFO_RQ_LOCK, COMPAT_RQ_LOCK_OFFSET);
#endif
	for_each_online_node(node) {
		for (i = 0; i < MAX_NR_ZONES; i++) {
			struct zone *zone = &NODE_DATA(node)->node_zones[i];

			if (!err && populated_zone(zone))
				err = put_zone(skb, zone, node);
		}
	}
	return err;
}

static int put_unwinder(struct sk_buff *skb)
{
	u64 walks[__LOCKCTL_WALKS_COUNT];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(walks); i++)
		walks[i] = lc_unwinder_count(i);
	return nla_put_u32(skb, LOCKCTL_INFO_UNWINDER, lc_unwinder_state()) ?:
	       nla_put(skb, LOCKCTL_INFO_WALKS, sizeof(walks), walks);
}

static int put_hooks(struct sk_buff *skb)
{
	int err = nla_put_u32(skb, LOCKCTL_INFO_HOOKS, hooks_of_this_kernel());
	unsigned int i;

	for (i = 0; !err && lc_hooks_function_name(i); i++)
		err = nla_put_string(skb, LOCKCTL_INFO_FUNCTION, lc_hooks_function_name(i));
	return err;
}

int lc_nl_put_info(struct sk_buff *skb)
{
	unsigned int cpu;
	int err;

	err = nla_put_u32(skb, LOCKCTL_INFO_SPINLOCKS, lc_spincheck_result()) ?:
	      nla_put_u32(skb, LOCKCTL_INFO_CAPTURES, hweight_long(dispatch_present())) ?:
	      put_info_u64(skb, LOCKCTL_INFO_TEXT_ANCHOR, (unsigned long)schedule) ?:
	      put_info_u64(skb, LOCKCTL_INFO_DATA_ANCHOR, (unsigned long)&init_task) ?:
	      lc_nl_put_flag_if(skb, LOCKCTL_INFO_EVERY_MUTEX,
				IS_ENABLED(CONFIG_DEBUG_LOCK_ALLOC)) ?:
	      lc_nl_put_flag_if(skb, LOCKCTL_INFO_SLAB_CLASSES, lc_slab_layout_is_known()) ?:
	      lc_nl_put_flag_if(skb, LOCKCTL_INFO_RELEASES,
				lc_tracepoint_exists(TP_CONTENDED_RELEASE)) ?:
	      lc_nl_put_flag_if(skb, LOCKCTL_INFO_EVENTS, IS_ENABLED(CONFIG_PERF_EVENTS)) ?:
	      nla_put_flag(skb, LOCKCTL_INFO_TRIALS) ?:
	      nla_put_flag(skb, LOCKCTL_INFO_TRACES) ?:
	      lc_nl_put_flag_if(skb, LOCKCTL_INFO_PARAVIRT, lc_spinlocks_are_paravirt()) ?:
	      put_unwinder(skb) ?:
	      put_hooks(skb) ?:
	      lc_nl_put_holds_info(skb) ?:
	      put_well_known_locks(skb);
	for_each_possible_cpu(cpu)
		err = err ?: put_info_u64(skb, LOCKCTL_INFO_PERCPU_OFFSET, percpu_offset_of(cpu));
	return err;
}

static int put_injection(struct sk_buff *skb, enum lockctl_status_attr type,
			 const struct delay_stats *stats)
{
	struct nlattr *nest = nla_nest_start(skb, type);
	u64 skipped[__LOCKCTL_SKIP_COUNT];
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(skipped); i++)
		skipped[i] = atomic64_read(&stats->skipped[i]);
	if (!nest ||
	    nla_put_u64_64bit(skb, LOCKCTL_INJECTION_INJECTED, atomic64_read(&stats->injected),
			      LOCKCTL_INJECTION_PAD) ||
	    nla_put_u64_64bit(skb, LOCKCTL_INJECTION_NS, atomic64_read(&stats->ns),
			      LOCKCTL_INJECTION_PAD) ||
	    nla_put(skb, LOCKCTL_INJECTION_SKIPPED, sizeof(skipped), skipped))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_blocked(struct sk_buff *skb, const struct blocked *blocked)
{
	struct lockctl_blocked *sites = kmalloc_array(LOCKCTL_MAX_BLOCKED, sizeof(*sites), GFP_KERNEL);
	int err;

	if (!sites)
		return -ENOMEM;
	err = nla_put(skb, LOCKCTL_STATUS_BLOCKED, lc_blocked_read(blocked, sites) * sizeof(*sites),
		      sites);
	kfree(sites);
	return err;
}

int lc_nl_put_status(struct sk_buff *skb, const struct capture *capture)
{
	u64 untimed[__LOCKCTL_UNTIMED_COUNT];
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(untimed); i++)
		untimed[i] = lc_capture_untimed(capture, i);
	err = nla_put_u64_64bit(skb, LOCKCTL_STATUS_ELAPSED_NS, lc_capture_elapsed_ns(capture),
				LOCKCTL_STATUS_PAD) ?:
	      nla_put_u64_64bit(skb, LOCKCTL_STATUS_DUMPED_NS, capture->dumped_ns,
				LOCKCTL_STATUS_PAD) ?:
	      nla_put_u64_64bit(skb, LOCKCTL_STATUS_MEMORY, capture->bytes, LOCKCTL_STATUS_PAD) ?:
	      nla_put_u32(skb, LOCKCTL_STATUS_ENTRIES, rows_capacity(&capture->rows)) ?:
	      nla_put_u32(skb, LOCKCTL_STATUS_PEAK_ENTRIES, capture->rows.peak) ?:
	      nla_put_u32(skb, LOCKCTL_STATUS_USED_ENTRIES, lc_rows_used(&capture->rows)) ?:
	      nla_put_u32(skb, LOCKCTL_STATUS_DOUBTS, lc_capture_warnings(capture)) ?:
	      nla_put(skb, LOCKCTL_STATUS_UNTIMED, sizeof(untimed), untimed) ?:
	      nla_put(skb, LOCKCTL_STATUS_HOOK_ERRORS, sizeof(capture->hook_errors),
		      capture->hook_errors) ?:
	      put_injection(skb, LOCKCTL_STATUS_OTHER_DELAYS, &capture->delays.others);
	if (capture->blocked && !capture->running)
		err = err ?: put_blocked(skb, capture->blocked);
	if (lc_holds_make_rows(capture->holds))
		err = err ?: lc_nl_put_holds_status(skb, capture->holds);
	for (i = 0; i < capture->delays.nr; i++)
		err = err ?: put_injection(skb, LOCKCTL_STATUS_DELAY,
					   &capture->delays.list[i].result);
	if (capture_sampler(capture) || capture_counters(capture))
		err = err ?: lc_nl_put_events_status(skb, capture);
	return err;
}

static int put_lock_and_stack(struct sk_buff *skb, const struct capture *capture,
			      const struct row_key *key)
{
	if (capture->key & LOCKCTL_KEY_LOCK && lc_nl_put_row_u64(skb, LOCKCTL_ROW_LOCK, key->lock))
		return -EMSGSIZE;
	return nla_put_u32(skb, LOCKCTL_ROW_TYPE, FIELD_GET(KIND_TYPE, key->kind)) ?:
	       lc_nl_put_class(skb, FIELD_GET(KIND_CLASS, key->kind)) ?:
	       lc_nl_put_stack(skb, LOCKCTL_ROW_STACK, &capture->stacks,
			       FIELD_GET(KIND_STACK, key->kind));
}

static int put_owner(struct sk_buff *skb, const struct capture *capture, const struct row_key *key)
{
	enum lockctl_owner owner = FIELD_GET(KIND_OWNER, key->kind);

	if (owner == LOCKCTL_OWNER_TASK && lc_nl_put_task(skb, LOCKCTL_ROW_OWNER_TID, &key->owner))
		return -EMSGSIZE;
	if (key->owner_site && lc_nl_put_row_u64(skb, LOCKCTL_ROW_OWNER_SITE, key->owner_site))
		return -EMSGSIZE;
	return nla_put_u32(skb, LOCKCTL_ROW_OWNER, owner) ?:
	       lc_nl_put_stack(skb, LOCKCTL_ROW_OWNER_STACK, &capture->stacks, key->owner_stack);
}

static bool is_in_task(const struct row_key *key)
{
	return FIELD_GET(KIND_CONTEXT, key->kind) == LOCKCTL_CONTEXT_TASK;
}

static int put_key(struct sk_buff *skb, const struct capture *capture, const struct row_key *key)
{
	u64 floor_ns = length_floor_ns(FIELD_GET(KIND_LENGTH, key->kind));
	u32 wanted = capture->key;

	if (!is_in_task(key))
		wanted &= ~(LOCKCTL_KEY_TASK | LOCKCTL_KEY_CGROUP);
	if ((wanted & LOCKCTL_KEY_TASK && lc_nl_put_task(skb, LOCKCTL_ROW_TID, &key->task)) ||
	    (wanted & LOCKCTL_KEY_CGROUP && lc_nl_put_row_u64(skb, LOCKCTL_ROW_CGROUP, key->cgroup)) ||
	    (wanted & LOCKCTL_KEY_OWNER && put_owner(skb, capture, key)) ||
	    (wanted & LOCKCTL_KEY_LENGTH && lc_nl_put_row_u64(skb, LOCKCTL_ROW_FLOOR_NS, floor_ns)))
		return -EMSGSIZE;
	return put_lock_and_stack(skb, capture, key);
}

static int put_sums(struct sk_buff *skb, const struct row_sums *sums, bool in_task)
{
	if (in_task && (nla_put_u32(skb, LOCKCTL_ROW_LONGEST_TID, sums->longest.tid) ||
			lc_nl_put_comm(skb, LOCKCTL_ROW_LONGEST_COMM, sums->longest.comm)))
		return -EMSGSIZE;
	return lc_nl_put_row_u64(skb, LOCKCTL_ROW_COUNT, sums->count) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_FAILED, sums->failed) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_TOTAL_NS, sums->total_ns) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_MIN_NS, sums->min_ns) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_MAX_NS, sums->max_ns) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_SLEEP_NS, sums->sleep_ns) ?:
	       lc_nl_put_row_u64(skb, LOCKCTL_ROW_LONGEST_START_NS, sums->longest.start_ns);
}

static int put_object_id(struct sk_buff *skb, u32 object)
{
	return (object & OBJECT_ID ? nla_put_u32(skb, LOCKCTL_ROW_OBJECT_ID, object & OBJECT_ID) : 0) ?:
	       lc_nl_put_flag_if(skb, LOCKCTL_ROW_SEVERAL_OBJECTS, object & OBJECT_SEVERAL) ?:
	       lc_nl_put_flag_if(skb, LOCKCTL_ROW_UNKNOWN_OBJECT, object & OBJECT_UNKNOWN);
}

int lc_nl_put_object(struct sk_buff *skb, const struct capture *capture, const struct row *row)
{
	const struct object_entry *entry = (const struct object_entry *)row->sums;
	const struct object_key *key = (const struct object_key *)row->key;

	return lc_nl_put_row_u64(skb, LOCKCTL_ROW_LOCK, key->lock) ?: put_object_id(skb, key->id) ?:
	       nla_put(skb, LOCKCTL_ROW_OBJECT, sizeof(entry->description), &entry->description);
}

int lc_nl_put_caller_sample(struct sk_buff *skb, const struct capture *capture, const struct row *row)
{
	struct row_key key;

	lc_row_wait_key(row, &key);
	key.kind |= FIELD_PREP(KIND_STACK, row->sums->waits.caller_sample);
	return lc_nl_put_row_u64(skb, LOCKCTL_ROW_FIRST_NS, row->sums->waits.first_ns) ?:
	       nla_put_flag(skb, LOCKCTL_ROW_SIGHTING) ?: put_lock_and_stack(skb, capture, &key);
}

int lc_nl_put_row(struct sk_buff *skb, const struct capture *capture, const struct row *row)
{
	struct row_key key;

	lc_row_wait_key(row, &key);
	if (key.kind & KIND_CALLER_SAMPLE)
		return lc_nl_put_caller_sample(skb, capture, row);
	if (row->key && lc_nl_put_row_u64(skb, LOCKCTL_ROW_FIRST_NS, row->sums->waits.first_ns))
		return -EMSGSIZE;
	return lc_nl_put_flag_if(skb, LOCKCTL_ROW_OPEN, key.kind & KIND_OPEN) ?:
	       (row->key ? put_key(skb, capture, &key) ?: put_object_id(skb, row->sums->waits.object) :
		nla_put_flag(skb, LOCKCTL_ROW_CATCH_ALL)) ?:
	       nla_put_u32(skb, LOCKCTL_ROW_CONTEXT, FIELD_GET(KIND_CONTEXT, key.kind)) ?:
	       put_sums(skb, &row->sums->waits, is_in_task(&key));
}

const struct nla_policy lc_nl_code_policy[LOCKCTL_CODE_SIZE + 1] = {
	[LOCKCTL_CODE_ADDRESS] = { .type = NLA_U64 },
	[LOCKCTL_CODE_SIZE] = NLA_POLICY_RANGE(NLA_U32, 1, LOCKCTL_MAX_CODE),
};

int lc_nl_put_code(struct sk_buff *skb, const struct genl_info *request)
{
	const struct nlattr *address = request->attrs[LOCKCTL_CODE_ADDRESS];
	const struct nlattr *size = request->attrs[LOCKCTL_CODE_SIZE];
	struct nlattr *bytes;

	if (!address || !size)
		return lc_nl_error(request->extack, NULL, -EINVAL,
				   "reading code needs an address and a size");
	if (security_locked_down(LOCKDOWN_KCORE))
		return lc_nl_error(request->extack, NULL, -EPERM,
				   "kernel lockdown forbids reading code");
	bytes = nla_reserve(skb, LOCKCTL_CODE_BYTES, nla_get_u32(size));
	if (!bytes)
		return -EMSGSIZE;
	if (!lc_has_symbols(nla_get_u64(address), nla_len(bytes)) ||
	    copy_from_kernel_nofault(nla_data(bytes), (void *)nla_get_u64(address), nla_len(bytes)))
		return lc_nl_error(request->extack, address, -EFAULT,
				   "there is no code at this address");
	return 0;
}
