/* SPDX-License-Identifier: GPL-2.0-only */
/* Helpers for attributes that several commands share. Readers accept NULL for a missing one. */
#ifndef LOCKCTL_NETLINK_ATTRS_H
#define LOCKCTL_NETLINK_ATTRS_H

#include <net/netlink.h>

#include "lib/task.h"
#include "lock/matcher.h"

#define ARRAY_POLICY(element, limit) \
	{ .type = NLA_BINARY, .len = sizeof(element) * (limit) }

struct capture;

extern const struct nla_policy lc_nl_class_policy[__LOCKCTL_CLASS_COUNT];

/* Sets the extack and returns @err. NL_SET_ERR_MSG_ATTR() is a statement, and needs a literal. */
int lc_nl_error(struct netlink_ext_ack *extack, const struct nlattr *attr, int err,
		const char *message);

/* Returns the number of elements in @attr, which must not be NULL, or an error. */
int lc_nl_array_length(const struct nlattr *attr, size_t size, struct netlink_ext_ack *extack);
u64 lc_nl_u64_element(const struct nlattr *attr, unsigned int i);

int lc_nl_read_set(struct table *set, const struct nlattr *attr, struct netlink_ext_ack *extack);
int lc_nl_read_ranges(struct ranges *ranges, const struct nlattr *attr,
		      struct netlink_ext_ack *extack);
int lc_nl_read_lock_functions(struct capture *capture, const struct nlattr *attr,
			      struct netlink_ext_ack *extack);

/* Returns the number of classes in @list, or an error. */
int lc_nl_count_classes(const struct nlattr *list, struct netlink_ext_ack *extack);

/* @list must have passed lc_nl_count_classes(), and @matchers must have room for it. */
int lc_nl_add_classes(struct matchers *matchers, const struct nlattr *list, unsigned int delay,
		      struct netlink_ext_ack *extack);

int lc_nl_put_flag_if(struct sk_buff *skb, int type, bool condition);
int lc_nl_put_comm(struct sk_buff *skb, int type, const char *comm);
int lc_nl_put_row_u64(struct sk_buff *skb, enum lockctl_row_attr type, u64 value);

/* Puts nothing for NO_STACK. */
int lc_nl_put_stack(struct sk_buff *skb, int type, const struct stacks *stacks, u32 id);

/* The waiter's four attributes and the owner's are in the same order, from @tid_type on. */
int lc_nl_put_task(struct sk_buff *skb, enum lockctl_row_attr tid_type,
		   const struct task_identity *task);

/* Puts LOCKCTL_ROW_CACHE and its companions for the class ID @id. */
int lc_nl_put_class(struct sk_buff *skb, u32 id);

#endif
