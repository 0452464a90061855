// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/security.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "dispatch.h"
#include "netlink.h"
#include "reply.h"
#include "request.h"
#include "session.h"

static struct genl_family family;

/* GENL_ADMIN_PERM would check CAP_NET_ADMIN: too little for kernel addresses and delays. */
static int check_request(const struct sk_buff *request, const struct nlmsghdr *header,
			 struct netlink_ext_ack *extack)
{
	const struct genlmsghdr *genl = nlmsg_data(header);

	if (!sk_capable(NETLINK_CB(request).sk, CAP_SYS_ADMIN)) {
		NL_SET_ERR_MSG(extack, "needs CAP_SYS_ADMIN in the initial user namespace");
		return -EPERM;
	}
	if (security_locked_down(LOCKDOWN_PERF)) {
		NL_SET_ERR_MSG(extack, "kernel lockdown forbids reading kernel addresses");
		return -EPERM;
	}
	if (!genl->version || genl->version > LOCKCTL_GENL_VERSION) {
		NL_SET_ERR_MSG(extack, "the request is for an ABI version that this module lacks");
		return -EPROTONOSUPPORT;
	}
	return 0;
}

static struct session *lock_own_session(const struct sk_buff *request,
					struct netlink_ext_ack *extack)
{
	struct session *session = session_lock(request);

	if (!session)
		NL_SET_ERR_MSG(extack, "this socket has no capture");
	return session;
}

/* With the status of @capture, or without one with the info. */
static int send_reply(struct genl_info *info, const struct capture *capture)
{
	struct sk_buff *skb = genlmsg_new(reply_size(), GFP_KERNEL);
	void *header;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &family, 0, info->genlhdr->cmd);
	if (!header || (capture ? reply_put_status(skb, capture) : reply_put_info(skb))) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int get_info(struct sk_buff *request, struct genl_info *info)
{
	return check_request(request, info->nlhdr, info->extack) ?: send_reply(info, NULL);
}

static int start(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info->nlhdr, info->extack);
	struct capture *capture;

	if (err)
		return err;
	capture = request_build_capture(info);
	if (IS_ERR(capture))
		return PTR_ERR(capture);
	err = session_start(request, capture);
	if (err)
		capture_free(capture);
	if (err == -EEXIST)
		GENL_SET_ERR_MSG(info, "this socket already has a capture");
	else if (err == -EBUSY)
		GENL_SET_ERR_MSG(info, __stringify(LOCKCTL_MAX_CAPTURES) " captures already run");
	else if (err == -ESHUTDOWN)
		GENL_SET_ERR_MSG(info, "the module is being unloaded");
	return err;
}

static int control_capture(struct capture *capture, struct genl_info *info)
{
	if (info->genlhdr->cmd == LOCKCTL_CMD_GET_STATUS)
		return send_reply(info, capture);
	if (!capture->running) {
		GENL_SET_ERR_MSG(info, "the capture has stopped");
		return -EALREADY;
	}
	if (info->genlhdr->cmd == LOCKCTL_CMD_STOP)
		dispatch_stop(capture);
	else
		delays_renew(&capture->delays);
	return 0;
}

/* RENEW, GET_STATUS and STOP. */
static int control(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info->nlhdr, info->extack);
	struct session *session;

	if (err)
		return err;
	session = lock_own_session(request, info->extack);
	if (!session)
		return -ENOENT;
	err = control_capture(session_capture(session), info);
	session_unlock(session);
	return err;
}

static int put_row_message(struct sk_buff *skb, const struct netlink_callback *cb,
			   const struct capture *capture, const struct row *row)
{
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
				   NLM_F_MULTI, LOCKCTL_CMD_DRAIN);

	if (!header)
		return -EMSGSIZE;
	if (reply_put_row(skb, capture, row)) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/*
 * The cursor lives in the capture, so a reader that gives up leaves nothing to undo.
 * The first part does the work of a .start callback, which has no extack on 6.1.
 */
static int drain(struct sk_buff *skb, struct netlink_callback *cb)
{
	bool first_part = !cb->args[0]++;
	int err = first_part ? check_request(cb->skb, cb->nlh, cb->extack) : 0;
	struct session *session;
	struct capture *capture;
	struct row row;

	if (err)
		return err;
	session = lock_own_session(cb->skb, cb->extack);
	if (!session)
		return -ENOENT;
	capture = session_capture(session);
	if (first_part)
		rows_flip(&capture->rows, capture->running);
	while (!err && rows_peek(&capture->rows, &row)) {
		err = put_row_message(skb, cb, capture, &row);
		if (!err)
			rows_advance(&capture->rows);
	}
	session_unlock(session);
	/* A positive result asks for another part. */
	return err && skb->len ? skb->len : err;
}

/* Without a policy, some kernels would not look at the attributes at all. */
static const struct nla_policy no_attributes[2];

static const struct genl_ops operations[] = {
	{ .cmd = LOCKCTL_CMD_GET_INFO, .doit = get_info },
	{
		.cmd = LOCKCTL_CMD_START,
		.doit = start,
		.policy = request_policy,
		.maxattr = ARRAY_SIZE(request_policy) - 1,
	},
	{ .cmd = LOCKCTL_CMD_RENEW, .doit = control },
	{ .cmd = LOCKCTL_CMD_DRAIN, .dumpit = drain },
	{ .cmd = LOCKCTL_CMD_GET_STATUS, .doit = control },
	{ .cmd = LOCKCTL_CMD_STOP, .doit = control },
};

static struct genl_family family __ro_after_init = {
	.name = LOCKCTL_GENL_NAME,
	.version = LOCKCTL_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	/* Our grace periods must not hold up the other families. */
	.parallel_ops = true,
	.policy = no_attributes,
	.maxattr = ARRAY_SIZE(no_attributes) - 1,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};

int __init family_register(void)
{
	return genl_register_family(&family);
}

void family_unregister(void)
{
	genl_unregister_family(&family);
}
