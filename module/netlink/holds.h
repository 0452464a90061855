/* SPDX-License-Identifier: GPL-2.0-only */
/* The attributes of holds. */
#ifndef LOCKCTL_NETLINK_HOLDS_H
#define LOCKCTL_NETLINK_HOLDS_H

#include <net/netlink.h>

#include "hold/holds.h"

extern const struct nla_policy lc_nl_holds_policy[__LOCKCTL_HOLDS_COUNT];

/* Accepts NULL for a missing @nest. */
int lc_nl_read_holds(struct capture *capture, const struct nlattr *nest,
		     struct netlink_ext_ack *extack);

int lc_nl_put_holds_info(struct sk_buff *skb);
int lc_nl_put_holds_status(struct sk_buff *skb, const struct holds *holds);
int lc_nl_put_hold(struct sk_buff *skb, const struct holds *holds, const struct drained_hold *drained);

#endif
