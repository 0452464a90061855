// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/security.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "control.h"
#include "netlink/attrs.h"
#include "netlink/family.h"
#include "netlink/holds.h"
#include "netlink/module_log.h"
#include "netlink/pmu.h"
#include "netlink/reply.h"
#include "netlink/session.h"
#include "netlink/start.h"
#include "netlink/trace.h"
#include "netlink/trial.h"
#include "pmu/counters.h"
#include "probe/drain.h"
#include "trace/trace.h"

/* Indices into netlink_callback.args. */
enum { DUMP_PARTS, DUMP_CPU, DUMP_CURSOR = DUMP_CPU };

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
		NL_SET_ERR_MSG(extack, "this module does not support the request's ABI version");
		return -EPROTONOSUPPORT;
	}
	return 0;
}

static struct session *lock_own_session(const struct sk_buff *request,
					struct netlink_ext_ack *extack)
{
	struct session *session = lc_session_lock(request);

	if (session && lc_session_capture(session))
		return session;
	if (session)
		lc_session_unlock(session);
	NL_SET_ERR_MSG(extack, "this socket has no capture");
	return NULL;
}

static int send_reply(struct genl_info *info, size_t size, const void *data,
		      int (*fill)(struct sk_buff *skb, const void *data))
{
	struct sk_buff *skb = genlmsg_new(size, GFP_KERNEL);
	void *header;
	int err;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &family, 0, info->genlhdr->cmd);
	err = header ? fill(skb, data) : -EMSGSIZE;
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int fill_info(struct sk_buff *skb, const void *unused)
{
	return lc_nl_put_info(skb);
}

static int fill_status(struct sk_buff *skb, const void *capture)
{
	return lc_nl_put_status(skb, capture);
}

static int fill_code(struct sk_buff *skb, const void *info)
{
	return lc_nl_put_code(skb, info);
}

static int read_code(struct sk_buff *request, struct genl_info *info)
{
	return check_request(request, info->nlhdr, info->extack) ?:
	       send_reply(info, nla_total_size(LOCKCTL_MAX_CODE), info, fill_code);
}

static int get_info(struct sk_buff *request, struct genl_info *info)
{
	return check_request(request, info->nlhdr, info->extack) ?:
	       send_reply(info, lc_nl_reply_size(), NULL, fill_info);
}

static int start_session(struct sk_buff *request, struct genl_info *info, struct capture *capture,
			 struct module_log *log)
{
	int err = lc_session_start(request, capture, log);

	if (err == -EEXIST)
		GENL_SET_ERR_MSG(info, "this socket already has a capture, or a module log");
	else if (err == -EBUSY)
		GENL_SET_ERR_MSG(info,
				 __stringify(LOCKCTL_MAX_CAPTURES) " captures are already running");
	else if (err == -ENXIO)
		GENL_SET_ERR_MSG(info, "the lock functions of this kernel cannot be traced");
	else if (err == -EADDRINUSE)
		GENL_SET_ERR_MSG(info,
				 "a BPF program or live patch has a lock function, or kernel.ftrace_enabled is 0");
	else if (err == -EALREADY)
		GENL_SET_ERR_MSG(info, "another experiment is tracing the locks");
	else if (err == -EPROTO)
		GENL_SET_ERR_MSG(info, "the kernel cannot put a kretprobe on that function");
	else if (err == -ESHUTDOWN)
		GENL_SET_ERR_MSG(info, "the module is being unloaded");
	return err;
}

static int start(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info->nlhdr, info->extack);
	struct capture *capture;

	if (err)
		return err;
	capture = lc_nl_read_start(info);
	if (IS_ERR(capture))
		return PTR_ERR(capture);
	err = start_session(request, info, capture, NULL);
	if (err)
		lc_capture_free(capture);
	return err;
}

static int watch_modules(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info->nlhdr, info->extack);
	struct module_log *log;

	if (err)
		return err;
	log = lc_module_log_alloc();
	err = log ? start_session(request, info, NULL, log) : -ENOMEM;
	if (err)
		lc_module_log_free(log);
	return err;
}

struct trial_command {
	struct capture *capture;
	const struct genl_info *request;
};

static int fill_trial(struct sk_buff *skb, const void *data)
{
	const struct trial_command *command = data;

	return lc_nl_set_delay(skb, command->capture->trial, command->request);
}

static int control_capture(struct capture *capture, struct genl_info *info)
{
	if (info->genlhdr->cmd == LOCKCTL_CMD_GET_STATUS)
		return send_reply(info, lc_nl_reply_size(), capture, fill_status);
	if (!capture->running) {
		GENL_SET_ERR_MSG(info, "the capture has stopped");
		return -EALREADY;
	}
	switch (info->genlhdr->cmd) {
	case LOCKCTL_CMD_STOP:
		lc_capture_stop(capture);
		return 0;
	case LOCKCTL_CMD_RENEW:
		lc_delays_renew(&capture->delays);
		return 0;
	case LOCKCTL_CMD_OPEN_WINDOW:
		if (!capture->trace)
			return lc_nl_error(info->extack, NULL, -ENODATA, "the capture has no trace");
		if (!lc_trace_open(capture->trace))
			return lc_nl_error(info->extack, NULL, -EADDRINUSE,
					   "the hooks no longer run; is kernel.ftrace_enabled 0?");
		return 0;
	default:
		return send_reply(info, TRIAL_REPLY_SIZE, &(struct trial_command){ capture, info },
				  fill_trial);
	}
}

/* RENEW, GET_STATUS, STOP, DOSE and OPEN_WINDOW. */
static int control(struct sk_buff *request, struct genl_info *info)
{
	int err = check_request(request, info->nlhdr, info->extack);
	struct session *session;

	if (err)
		return err;
	session = lock_own_session(request, info->extack);
	if (!session)
		return -ENOENT;
	err = control_capture(lc_session_capture(session), info);
	lc_session_unlock(session);
	return err;
}

static void *begin_part(struct sk_buff *skb, const struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);

	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
			   NLM_F_MULTI, request->cmd);
}

static int end_part(struct sk_buff *skb, void *header, int err)
{
	if (err)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return err;
}

typedef int (*put_row_fn)(struct sk_buff *skb, const struct capture *capture, const struct row *row);

static int put_row(struct sk_buff *skb, const struct netlink_callback *cb,
		   const struct capture *capture, const struct row *row, put_row_fn put)
{
	void *header = begin_part(skb, cb);

	return header ? end_part(skb, header, put(skb, capture, row)) : -EMSGSIZE;
}

static int put_rows(struct sk_buff *skb, const struct netlink_callback *cb,
		    const struct capture *capture, struct rows *rows, put_row_fn put)
{
	struct row row;

	for (; lc_rows_peek(rows, &row); lc_rows_advance(rows)) {
		const void *start = skb_tail_pointer(skb);

		if ((row_has_caller_sample(rows, &row) &&
		     put_row(skb, cb, capture, &row, lc_nl_put_caller_sample)) ||
		    (row.sums->count && put_row(skb, cb, capture, &row, put))) {
			nlmsg_trim(skb, start);
			return -EMSGSIZE;
		}
	}
	return 0;
}

static int put_holds(struct sk_buff *skb, const struct netlink_callback *cb, struct holds *holds)
{
	struct drained_hold drained;

	for (; lc_holds_peek(holds, &drained); lc_holds_advance(holds)) {
		void *header = begin_part(skb, cb);

		if (!header || end_part(skb, header, lc_nl_put_hold(skb, holds, &drained)))
			return -EMSGSIZE;
	}
	return 0;
}

/* The cursor lives in the capture, so a reader that gives up leaves nothing to undo. */
static int drain(struct sk_buff *skb, struct netlink_callback *cb, struct capture *capture)
{
	int err = 0;

	if (!cb->args[DUMP_PARTS])
		lc_drain_begin(capture);
	if (capture->objects)
		err = put_rows(skb, cb, capture, &capture->objects->rows, lc_nl_put_object);
	err = err ?: put_rows(skb, cb, capture, &capture->rows, lc_nl_put_row);
	if (!err && capture_sampler(capture))
		err = put_rows(skb, cb, capture, &capture->samples, lc_nl_put_sample);
	if (!err && capture->holds)
		err = put_holds(skb, cb, capture->holds);
	return err;
}

static int drain_objects(struct sk_buff *skb, struct netlink_callback *cb, struct capture *capture)
{
	if (!capture->objects)
		return lc_nl_error(cb->extack, NULL, -ENODATA, "the capture has no objects");
	if (!cb->args[DUMP_PARTS])
		lc_drain_begin_objects(capture);
	return put_rows(skb, cb, capture, &capture->objects->rows, lc_nl_put_object);
}

static int put_counters(struct sk_buff *skb, struct netlink_callback *cb, struct capture *capture)
{
	struct counters *counters = capture_counters(capture);
	long *cpu = &cb->args[DUMP_CPU];

	if (!counters) {
		NL_SET_ERR_MSG(cb->extack, "the capture has no counters");
		return -ENODATA;
	}
	for (; *cpu < nr_cpu_ids; ++*cpu) {
		void *header;

		if (!lc_counters_cover(counters, *cpu))
			continue;
		header = begin_part(skb, cb);
		if (!header || end_part(skb, header, lc_nl_put_readings(skb, counters, *cpu)))
			return -EMSGSIZE;
		capture->dumped_ns = lc_capture_elapsed_ns(capture);
	}
	return 0;
}

/* A window that is opened meanwhile ends the dump, since the hooks then write to its buffers. */
static int put_window(struct sk_buff *skb, struct netlink_callback *cb, struct trace *trace)
{
	struct trace_cursor *cursor = (void *)&cb->args[DUMP_CURSOR];

	BUILD_BUG_ON(DUMP_CURSOR * sizeof(long) + sizeof(*cursor) > sizeof(cb->args));
	if (!trace)
		return lc_nl_error(cb->extack, NULL, -ENODATA, "the capture has no trace");
	if (!cb->args[DUMP_PARTS])
		lc_trace_close(trace);
	if (trace->is_open)
		return lc_nl_error(cb->extack, NULL, -ESTALE, "another window has been opened");
	while (!lc_nl_trace_is_read(trace, cursor)) {
		void *header = begin_part(skb, cb);

		if (!header || end_part(skb, header, lc_nl_put_trace(skb, trace, cursor)))
			return -EMSGSIZE;
	}
	return 0;
}

/*
 * DRAIN, DRAIN_OBJECTS, READ_WINDOW and READ_COUNTERS. The first part does the work of a .start
 * callback, which has no extack on 6.1.
 */
static int dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	int err = cb->args[DUMP_PARTS] ? 0 : check_request(cb->skb, cb->nlh, cb->extack);
	struct session *session;

	if (err)
		return err;
	session = lock_own_session(cb->skb, cb->extack);
	if (!session)
		return -ENOENT;
	if (request->cmd == LOCKCTL_CMD_DRAIN)
		err = drain(skb, cb, lc_session_capture(session));
	else if (request->cmd == LOCKCTL_CMD_DRAIN_OBJECTS)
		err = drain_objects(skb, cb, lc_session_capture(session));
	else if (request->cmd == LOCKCTL_CMD_READ_WINDOW)
		err = put_window(skb, cb, lc_session_capture(session)->trace);
	else
		err = put_counters(skb, cb, lc_session_capture(session));
	lc_session_unlock(session);
	cb->args[DUMP_PARTS]++;
	/* A positive result asks for another part. */
	return err && skb->len ? skb->len : err;
}

static int put_modules(struct sk_buff *skb, const struct netlink_callback *cb,
		       struct module_log *log)
{
	if (!log) {
		NL_SET_ERR_MSG(cb->extack, "this socket has no module log");
		return -ENOENT;
	}
	while (!lc_module_log_is_empty(log)) {
		void *header = begin_part(skb, cb);

		if (!header || end_part(skb, header, lc_module_log_put_next(skb, log)))
			return -EMSGSIZE;
	}
	return 0;
}

static int read_modules(struct sk_buff *skb, struct netlink_callback *cb)
{
	int err = cb->args[DUMP_PARTS]++ ? 0 : check_request(cb->skb, cb->nlh, cb->extack);
	struct session *session;

	if (err)
		return err;
	session = lc_session_lock(cb->skb);
	err = put_modules(skb, cb, session ? lc_session_log(session) : NULL);
	if (session)
		lc_session_unlock(session);
	return err && skb->len ? skb->len : err;
}

/* Without a policy, some kernels would not validate the attributes at all. */
static const struct nla_policy no_attributes[2];

static const struct genl_ops operations[] = {
	{ .cmd = LOCKCTL_CMD_GET_INFO, .doit = get_info },
	{
		.cmd = LOCKCTL_CMD_START,
		.doit = start,
		.policy = lc_nl_start_policy,
		.maxattr = ARRAY_SIZE(lc_nl_start_policy) - 1,
	},
	{ .cmd = LOCKCTL_CMD_RENEW, .doit = control },
	{ .cmd = LOCKCTL_CMD_DRAIN, .dumpit = dump },
	{ .cmd = LOCKCTL_CMD_GET_STATUS, .doit = control },
	{ .cmd = LOCKCTL_CMD_STOP, .doit = control },
	{ .cmd = LOCKCTL_CMD_READ_COUNTERS, .dumpit = dump },
	{
		.cmd = LOCKCTL_CMD_READ_CODE,
		.doit = read_code,
		.policy = lc_nl_code_policy,
		.maxattr = ARRAY_SIZE(lc_nl_code_policy) - 1,
	},
	{
		.cmd = LOCKCTL_CMD_DOSE,
		.doit = control,
		.policy = lc_nl_dose_policy,
		.maxattr = ARRAY_SIZE(lc_nl_dose_policy) - 1,
	},
	{ .cmd = LOCKCTL_CMD_WATCH_MODULES, .doit = watch_modules },
	{ .cmd = LOCKCTL_CMD_READ_MODULES, .dumpit = read_modules },
	{ .cmd = LOCKCTL_CMD_OPEN_WINDOW, .doit = control },
	{ .cmd = LOCKCTL_CMD_READ_WINDOW, .dumpit = dump },
	{ .cmd = LOCKCTL_CMD_DRAIN_OBJECTS, .dumpit = dump },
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

int __init lc_nl_register(void)
{
	return genl_register_family(&family);
}

void lc_nl_unregister(void)
{
	genl_unregister_family(&family);
}
