// SPDX-License-Identifier: GPL-2.0-only
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/notifier.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <net/sock.h>

#include "control.h"
#include "netlink/module_log.h"
#include "netlink/session.h"
#include "probe/hooks.h"

struct session {
	struct list_head node;
	struct sock *sock;	/* held, so that no other socket can have its address */
	u32 portid;
	struct mutex mutex;	/* threads can share a socket */
	struct capture *capture;
	struct module_log *log;
};

static LIST_HEAD(sessions);

/*
 * Changing the list takes both, and reading it either. The module notifier holds the mutex while it
 * waits for each session->mutex, and so for a STOP's grace periods. Requests must not wait for
 * that, or their leases would expire.
 */
static DEFINE_MUTEX(sessions_mutex);
static DEFINE_SPINLOCK(sessions_lock);

/* Keeps two starts on one socket from both finding it free. */
static DEFINE_MUTEX(start_mutex);

static struct session *find(const struct sk_buff *request)
{
	struct session *session, *found = NULL;

	spin_lock(&sessions_lock);
	list_for_each_entry(session, &sessions, node)
		if (session->sock == NETLINK_CB(request).sk)
			found = session;
	spin_unlock(&sessions_lock);
	return found;
}

static void add(struct session *session, const struct sk_buff *request)
{
	lockdep_assert_held(&start_mutex);

	session->sock = NETLINK_CB(request).sk;
	sock_hold(session->sock);
	session->portid = NETLINK_CB(request).portid;
	mutex_init(&session->mutex);
	mutex_lock(&sessions_mutex);
	/* The first lease starts after all that START has had to wait for. */
	if (session->capture)
		lc_delays_renew(&session->capture->delays);
	spin_lock(&sessions_lock);
	list_add(&session->node, &sessions);
	spin_unlock(&sessions_lock);
	mutex_unlock(&sessions_mutex);
}

int lc_session_start(const struct sk_buff *request, struct capture *capture, struct module_log *log)
{
	struct session *session = kzalloc(sizeof(*session), GFP_KERNEL);
	int err = -ESHUTDOWN;

	if (!session)
		return -ENOMEM;
	if (!try_module_get(THIS_MODULE))
		goto free_session;

	session->capture = capture;
	session->log = log;
	mutex_lock(&start_mutex);
	err = find(request) ? -EEXIST : capture ? lc_capture_start(capture) : 0;
	if (!err)
		add(session, request);
	mutex_unlock(&start_mutex);
	if (!err)
		return 0;

	module_put(THIS_MODULE);
free_session:
	kfree(session);
	return err;
}

struct session *lc_session_lock(const struct sk_buff *request)
{
	struct session *session = find(request);

	if (session)
		mutex_lock(&session->mutex);
	return session;
}

void lc_session_unlock(struct session *session)
{
	mutex_unlock(&session->mutex);
}

struct capture *lc_session_capture(const struct session *session)
{
	lockdep_assert_held(&session->mutex);

	return session->capture;
}

struct module_log *lc_session_log(const struct session *session)
{
	lockdep_assert_held(&session->mutex);

	return session->log;
}

/* A new socket can take over the port ID before we are notified that the old one closed. */
static bool has_closed(const struct session *session, const struct netlink_notify *closed)
{
	return session->portid == closed->portid && net_eq(sock_net(session->sock), closed->net) &&
	       sock_flag(session->sock, SOCK_DEAD);
}

static void destroy(struct session *session)
{
	if (session->capture && session->capture->running)
		lc_capture_stop(session->capture);
	if (session->capture) {
		lc_capture_free(session->capture);
		lc_hooks_pin_module();
	}
	lc_module_log_free(session->log);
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
	spin_lock(&sessions_lock);
	list_for_each_entry_safe(session, next, &sessions, node)
		if (has_closed(session, closed))
			list_move(&session->node, &ended);
	spin_unlock(&sessions_lock);
	mutex_unlock(&sessions_mutex);
	list_for_each_entry_safe(session, next, &ended, node)
		destroy(session);
	return NOTIFY_DONE;
}

static struct notifier_block netlink_notifier = {
	.notifier_call = on_netlink_event,
};

/* No code of a module runs before COMING, and its memory is freed only after the notifier. */
static int on_module_event(struct notifier_block *block, unsigned long state, void *module)
{
	enum lockctl_module_event event = state == MODULE_STATE_COMING ? LOCKCTL_MODULE_COMING :
					  state == MODULE_STATE_LIVE ? LOCKCTL_MODULE_LIVE :
								       LOCKCTL_MODULE_GOING;
	u64 ns = ktime_get_mono_fast_ns();
	struct session *session;
	struct module_map map;

	lc_module_map_init(&map, module);
	if (event == LOCKCTL_MODULE_LIVE)
		map = (struct module_map){ .init = map.init };
	mutex_lock(&sessions_mutex);
	list_for_each_entry(session, &sessions, node) {
		mutex_lock(&session->mutex);
		if (session->log)
			lc_module_log_add(session->log, event, module, &map, ns);
		else
			lc_capture_module_event(session->capture, event, module, &map);
		mutex_unlock(&session->mutex);
	}
	mutex_unlock(&sessions_mutex);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = on_module_event,
};

int lc_sessions_init(void)
{
	int err = netlink_register_notifier(&netlink_notifier);

	if (err)
		return err;
	err = register_module_notifier(&module_notifier);
	if (err)
		netlink_unregister_notifier(&netlink_notifier);
	return err;
}

void lc_sessions_deinit(void)
{
	unregister_module_notifier(&module_notifier);
	netlink_unregister_notifier(&netlink_notifier);
}
