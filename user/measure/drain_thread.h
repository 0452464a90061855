/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The module's tables can fill in a fraction of a second, and the main thread can be busy for
 * longer: symbolizing a large program, printing, or waiting for a CPU. Whenever its drain is
 * overdue, a real-time thread drains instead. That thread only queues the netlink messages, and the
 * main thread parses them with its next drain.
 */
#ifndef MEASURE_DRAIN_THREAD_H
#define MEASURE_DRAIN_THREAD_H

#include "measure/pace.h"
#include "measure/scheduling.h"

/* When zeroed, there is no thread. */
struct drain_thread {
	struct client *shared;		/* the main thread's; NULL unless the thread runs */
	pthread_t thread;
	pthread_mutex_t mutex;		/* guards the socket, and all below */
	pthread_cond_t changed;
	struct client client;		/* the thread's, on the same socket */
	struct pace pace;
	struct row_messages messages;
	size_t max_bytes;
	bool behind;			/* the last drain was the thread's */
	bool stopping;
	int error;			/* the thread's first failed request; it then stops */
};

/* If no thread can be made, the main thread drains alone. */
void drain_thread_start(struct drain_thread *drainer, struct client *client, const struct pace *pace,
			const struct priority *priority);

/* Call before closing @client. Rows that are still queued are dropped. */
void drain_thread_stop(struct drain_thread *drainer);

/* Like capture_fetch_rows(), but returns the thread's queued rows first. Also adapts @pace. */
int drain_thread_fetch_rows(struct drain_thread *drainer, struct client *client, struct pace *pace,
			    struct drained *drained);

/* The main thread has left the rows in the module: see pace_leave_rows(). */
void drain_thread_postpone(struct drain_thread *drainer, const struct pace *pace);

#endif
