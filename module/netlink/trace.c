// SPDX-License-Identifier: GPL-2.0-only
#include "netlink/attrs.h"
#include "netlink/trace.h"
#include "trace/callees.h"
#include "trace/trace.h"

const struct nla_policy lc_nl_trace_policy[__LOCKCTL_TRACE_COUNT] = {
	[LOCKCTL_TRACE_FUNCTIONS] = ARRAY_POLICY(u64, LOCKCTL_MAX_LOCK_FUNCTIONS),
	[LOCKCTL_TRACE_CALLEES] = ARRAY_POLICY(u64, LOCKCTL_MAX_CALLEES),
	[LOCKCTL_TRACE_HELPERS] = ARRAY_POLICY(struct lockctl_range, LOCKCTL_MAX_RANGES),
	[LOCKCTL_TRACE_NO_SPINLOCKS] = { .type = NLA_FLAG },
};

static int read_callees(struct trace *trace, const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	int nr = lc_nl_array_length(attr, sizeof(u64), extack), i;
	u64 addresses[LOCKCTL_MAX_CALLEES];

	if (nr < 0)
		return nr;
	if (!IS_ENABLED(CONFIG_KRETPROBES))
		return lc_nl_error(extack, attr, -EOPNOTSUPP, "this kernel lacks CONFIG_KPROBES");
	for (i = 0; i < nr; i++)
		addresses[i] = lc_nl_u64_element(attr, i);
	trace->callees = lc_callees_alloc(addresses, nr);
	return trace->callees ? 0 : -ENOMEM;
}

int lc_nl_read_trace(struct capture *capture, const struct nlattr *nest, struct netlink_ext_ack *extack)
{
	const struct nlattr *functions, *callees;
	int err;

	if (!nest)
		return 0;
	functions = nla_find_nested(nest, LOCKCTL_TRACE_FUNCTIONS);
	callees = nla_find_nested(nest, LOCKCTL_TRACE_CALLEES);
	if (!functions)
		return lc_nl_error(extack, nest, -EINVAL, "a trace needs the lock functions' addresses");
	if (capture->holds)
		return lc_nl_error(extack, nest, -EINVAL, "TRACE cannot be combined with HOLDS");
	err = lc_nl_read_lock_functions(capture, functions, extack);
	if (err)
		return err;
	capture->trace = lc_trace_alloc(capture);
	if (!capture->trace)
		return -ENOMEM;
	capture->trace->no_spinlocks = nla_find_nested(nest, LOCKCTL_TRACE_NO_SPINLOCKS);
	return lc_nl_read_ranges(&capture->trace->helpers, nla_find_nested(nest, LOCKCTL_TRACE_HELPERS), extack) ?:
	       (callees ? read_callees(capture->trace, callees, extack) : 0);
}

static int put_summary(struct sk_buff *skb, const struct trace *trace)
{
	u64 end = trace->closed;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct trace_buffer *buffer = &trace->buffers[cpu];

		if (buffer->count >= trace->capacity - TRACE_SPARE_EVENTS)
			end = min(end, buffer->events[buffer->count - 1].ns);
	}
	return nla_put_u64_64bit(skb, LOCKCTL_WINDOW_NS, stamp_elapsed_ns(trace->opened, end),
				 LOCKCTL_WINDOW_PAD) ?:
	       nla_put(skb, LOCKCTL_WINDOW_COSTS, sizeof(trace->costs), &trace->costs) ?:
	       nla_put_u64_64bit(skb, LOCKCTL_WINDOW_MISSED_CALLS, lc_callees_missed(trace->callees),
				 LOCKCTL_WINDOW_PAD);
}

static int put_class(struct sk_buff *skb, u32 id)
{
	struct nlattr *nest = nla_nest_start(skb, LOCKCTL_WINDOW_CLASS);

	if (!nest || lc_nl_put_class(skb, id))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return nla_put_u32(skb, LOCKCTL_WINDOW_CLASS_ID, id);
}

/* Returns how many fitted. */
static int put_events(struct sk_buff *skb, const struct trace *trace, unsigned int cpu, u32 first)
{
	const size_t size = sizeof(struct lockctl_trace_event);
	struct nlattr *list;
	int nr, i;

	if (nla_put_u32(skb, LOCKCTL_WINDOW_CPU, cpu))
		return -EMSGSIZE;
	nr = min_t(int, trace->buffers[cpu].count - first,
		   (min_t(int, skb_tailroom(skb), U16_MAX) - NLA_HDRLEN) / (int)size);
	list = nr > 0 ? nla_reserve(skb, LOCKCTL_WINDOW_EVENTS, nr * size) : NULL;
	if (!list)
		return -EMSGSIZE;
	for (i = 0; i < nr; i++) {
		const struct lockctl_trace_event event = lc_trace_event(trace, cpu, first + i);

		memcpy(nla_data(list) + i * size, &event, size);
	}
	return nr;
}

bool lc_nl_trace_is_read(const struct trace *trace, struct trace_cursor *cursor)
{
	while (cursor->cpu < nr_cpu_ids && cursor->event >= trace->buffers[cursor->cpu].count) {
		cursor->cpu++;
		cursor->event = 0;
	}
	cursor->class_id = find_next_bit(trace->classes, CLASS_NO_ROOM, max(cursor->class_id, 1L));
	return cursor->summarized && cursor->cpu >= nr_cpu_ids && cursor->class_id >= CLASS_NO_ROOM;
}

int lc_nl_put_trace(struct sk_buff *skb, const struct trace *trace, struct trace_cursor *cursor)
{
	int ret;

	if (!cursor->summarized) {
		ret = put_summary(skb, trace);
		cursor->summarized = !ret;
	} else if (cursor->class_id < CLASS_NO_ROOM) {
		ret = put_class(skb, cursor->class_id);
		cursor->class_id += !ret;
	} else {
		ret = put_events(skb, trace, cursor->cpu, cursor->event);
		cursor->event += max(ret, 0);
	}
	return min(ret, 0);
}
