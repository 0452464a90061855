/* SPDX-License-Identifier: GPL-2.0-only */
/* The attributes of each reply. The put functions return 0 or -EMSGSIZE. */
#ifndef LOCKCTL_NETLINK_REPLY_H
#define LOCKCTL_NETLINK_REPLY_H

#include <net/genetlink.h>

#include "core/capture.h"

/* Enough for the attributes of an info or status reply. */
size_t lc_nl_reply_size(void);

int lc_nl_put_info(struct sk_buff *skb);
int lc_nl_put_status(struct sk_buff *skb, const struct capture *capture);
int lc_nl_put_caller_sample(struct sk_buff *skb, const struct capture *capture, const struct row *row);
int lc_nl_put_row(struct sk_buff *skb, const struct capture *capture, const struct row *row);
int lc_nl_put_object(struct sk_buff *skb, const struct capture *capture, const struct row *row);

extern const struct nla_policy lc_nl_code_policy[LOCKCTL_CODE_SIZE + 1];

/*
 * READ_CODE: the kernel's text as patched now. @skb has room for LOCKCTL_MAX_CODE bytes. This one
 * also returns the command's own errors.
 */
int lc_nl_put_code(struct sk_buff *skb, const struct genl_info *request);

#endif
