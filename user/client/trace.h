/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands of a capture that has a trace. Each returns as client_send() does. */
#ifndef CLIENT_TRACE_H
#define CLIENT_TRACE_H

#include "client/netlink.h"
#include "recording/recording.h"
#include "replay/replay.h"

/* The slab cache of a lock, and its place there. The identity has no address and no family. */
struct traced_class {
	struct lock_identity identity;
	bool like_mmap_lock;
};

/* What holds for all windows so far. */
struct trace_info {
	struct {
		struct traced_class *items;	/* by ID */
		size_t count;
	} classes;
	u64 missed_calls;
};

int capture_open_window(struct client *client);

/* Fills the empty @window, which needs trace_window_deinit() even after a failure. */
int capture_read_window(struct client *client, struct trace_window *window, struct trace_info *info);

#endif
