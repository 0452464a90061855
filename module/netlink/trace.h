/* SPDX-License-Identifier: GPL-2.0-only */
/* The attributes of a trace. */
#ifndef LOCKCTL_NETLINK_TRACE_H
#define LOCKCTL_NETLINK_TRACE_H

#include <net/genetlink.h>

#include "lockctl.h"

struct capture;
struct trace;

extern const struct nla_policy lc_nl_trace_policy[__LOCKCTL_TRACE_COUNT];

/* Reads LOCKCTL_START_TRACE, which may be NULL. */
int lc_nl_read_trace(struct capture *capture, const struct nlattr *nest, struct netlink_ext_ack *extack);

/* How far a dump of a closed window has got. It starts zeroed. */
struct trace_cursor {
	long summarized;
	long class_id;
	long cpu;
	long event;
};

bool lc_nl_trace_is_read(const struct trace *trace, struct trace_cursor *cursor);

/* Puts the attributes of the next message, and advances @cursor if they fit. */
int lc_nl_put_trace(struct sk_buff *skb, const struct trace *trace, struct trace_cursor *cursor);

#endif
