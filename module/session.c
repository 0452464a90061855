// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/notifier.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "capture.h"
#include "dispatch.h"
#include "session.h"

struct session {
	struct list_head node;
	struct sock *sock;	/* held, so that no other socket can have its address */
	u32 portid;
	struct mutex mutex;	/* threads can share a socket */
	struct capture *capture;
};

static LIST_HEAD(sessions);

/* Guards the list alone: every generic netlink socket takes it as it closes. */
static DEFINE_MUTEX(sessions_mutex);

/* Keeps two starts on one socket from both finding it free. */
static DEFINE_MUTEX(start_mutex);

static struct session *find(const struct sk_buff *request)
{
	struct session *session, *found = NULL;

	mutex_lock(&sessions_mutex);
	list_for_each_entry(session, &sessions, node)
		if (session->sock == NETLINK_CB(request).sk)
			found = session;
	mutex_unlock(&sessions_mutex);
	return found;
}

static void add(struct session *session, const struct sk_buff *request, struct capture *capture)
{
	session->sock = NETLINK_CB(request).sk;
	sock_hold(session->sock);
	session->portid = NETLINK_CB(request).portid;
	session->capture = capture;
	mutex_init(&session->mutex);
	mutex_lock(&sessions_mutex);
	list_add(&session->node, &sessions);
	mutex_unlock(&sessions_mutex);
}

int session_start(const struct sk_buff *request, struct capture *capture)
{
	struct session *session = kzalloc(sizeof(*session), GFP_KERNEL);
	int err = -ESHUTDOWN;

	if (!session)
		return -ENOMEM;
	if (!try_module_get(THIS_MODULE))
		goto free_session;

	mutex_lock(&start_mutex);
	err = find(request) ? -EEXIST : dispatch_start(capture);
	if (!err)
		add(session, request, capture);
	mutex_unlock(&start_mutex);
	if (!err)
		return 0;

	module_put(THIS_MODULE);
free_session:
	kfree(session);
	return err;
}

struct session *session_lock(const struct sk_buff *request)
{
	struct session *session = find(request);

	if (session)
		mutex_lock(&session->mutex);
	return session;
}

void session_unlock(struct session *session)
{
	mutex_unlock(&session->mutex);
}

struct capture *session_capture(const struct session *session)
{
	return session->capture;
}

/* A new socket can take over the port ID before we hear that the old one closed. */
static bool has_closed(const struct session *session, const struct netlink_notify *closed)
{
	return session->portid == closed->portid && net_eq(sock_net(session->sock), closed->net) &&
	       sock_flag(session->sock, SOCK_DEAD);
}

static void destroy(struct session *session)
{
	if (session->capture->running)
		dispatch_stop(session->capture);
	capture_free(session->capture);
	sock_put(session->sock);
	mutex_destroy(&session->mutex);
	kfree(session);
	/* Unloading still waits for us, in netlink_unregister_notifier(). */
	module_put(THIS_MODULE);
}

static int on_netlink_event(struct notifier_block *block, unsigned long event, void *arg)
{
	const struct netlink_notify *closed = arg;
	struct session *session, *next;
	LIST_HEAD(ended);

	if (event != NETLINK_URELEASE || closed->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;
	mutex_lock(&sessions_mutex);
	list_for_each_entry_safe(session, next, &sessions, node)
		if (has_closed(session, closed))
			list_move(&session->node, &ended);
	mutex_unlock(&sessions_mutex);
	list_for_each_entry_safe(session, next, &ended, node)
		destroy(session);
	return NOTIFY_DONE;
}

static struct notifier_block netlink_notifier = {
	.notifier_call = on_netlink_event,
};

int sessions_init(void)
{
	return netlink_register_notifier(&netlink_notifier);
}

void sessions_deinit(void)
{
	netlink_unregister_notifier(&netlink_notifier);
}
