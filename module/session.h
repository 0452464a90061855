/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Ties a capture to the netlink socket that started it. A request holds its
 * socket open, so a session outlives every request that can find it.
 */
#ifndef LOCKCTL_SESSION_H
#define LOCKCTL_SESSION_H

#include <linux/skbuff.h>

struct capture;
struct session;

int sessions_init(void);
void sessions_deinit(void);

/* Start @capture for the sender of @request. On success the session owns it. */
int session_start(const struct sk_buff *request, struct capture *capture);

/* The session of the sender of @request, locked, or NULL. */
struct session *session_lock(const struct sk_buff *request);
void session_unlock(struct session *session);
struct capture *session_capture(const struct session *session);

#endif
