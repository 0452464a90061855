/* SPDX-License-Identifier: GPL-2.0-only */
/* The requests that create and control a trial. */
#ifndef LOCKCTL_NETLINK_TRIAL_H
#define LOCKCTL_NETLINK_TRIAL_H

#include <net/genetlink.h>

#include "lockctl.h"

struct capture;
struct trial;

extern const struct nla_policy lc_nl_trial_policy[__LOCKCTL_TRIAL_COUNT];
extern const struct nla_policy lc_nl_dose_policy[__LOCKCTL_DOSE_COUNT];

/* Reads LOCKCTL_START_TRIAL, which may be NULL. The delays must have been read. */
int lc_nl_read_trial(struct capture *capture, const struct nlattr *nest,
		     struct netlink_ext_ack *extack);

/* Enough for the attributes of the reply. */
#define TRIAL_REPLY_SIZE	4096

/* Executes DOSE on a running capture's trial, which may be NULL, and puts the reply in @skb. Sleeps. */
int lc_nl_set_delay(struct sk_buff *skb, struct trial *trial, const struct genl_info *request);

#endif
