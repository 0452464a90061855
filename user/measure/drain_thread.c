// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "measure/drain_thread.h"
#include "util/clock.h"
#include "util/thread.h"

/* Room for a few seconds of samples. After that the module's tables fill up and count the loss. */
#define MAX_BYTES_PER_CPU	(2UL << 20)

static int fetch(struct client *client, struct pace *pace, struct drained *drained)
{
	int ret = capture_fetch_rows(client, drained);

	if (!ret)
		pace_adapt(pace, &drained->status, monotonic_ns());
	return ret;
}

static void drain_for_main_thread(struct drain_thread *drainer)
{
	struct drained drained = { .messages = drainer->messages };

	drainer->error = fetch(&drainer->client, &drainer->pace, &drained);
	drainer->messages = drained.messages;
	drainer->behind = true;
}

static void *drain_thread_main(void *data)
{
	struct drain_thread *drainer = data;
	struct priority priority;
	u64 resume_ns = 0;

	pthread_mutex_lock(&drainer->mutex);
	/* In case the real-time policy was refused. */
	priority_raise(&priority);
	while (!drainer->stopping) {
		u64 due_ns = drainer->behind ? resume_ns : pace_overdue_ns(&drainer->pace);
		const struct timespec due = ns_to_timespec(due_ns);

		if (drainer->error || drainer->messages.bytes >= drainer->max_bytes) {
			pthread_cond_wait(&drainer->changed, &drainer->mutex);
		} else if (monotonic_ns() < due_ns) {
			pthread_cond_clockwait(&drainer->changed, &drainer->mutex, CLOCK_MONOTONIC, &due);
		} else {
			drainer->pace.cpu_ns = thread_cpu_ns();
			drain_for_main_thread(drainer);
			resume_ns = pace_next(&drainer->pace, monotonic_ns(), thread_cpu_ns());
		}
	}
	pthread_mutex_unlock(&drainer->mutex);
	return NULL;
}

/* Only the main thread ends intervals. */
static void copy_pace(struct drain_thread *drainer, const struct pace *pace)
{
	drainer->pace = *pace;
	drainer->pace.boundary_ns = ~0ULL;
	drainer->behind = false;
}

/* Recursive, because client_send() takes it too. It inherits priority, since both threads take it. */
static void init_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	/* The kernel may lack PI futexes. */
	if (pthread_mutex_init(mutex, &attributes)) {
		pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_NONE);
		pthread_mutex_init(mutex, &attributes);
	}
	pthread_mutexattr_destroy(&attributes);
}

static void deinit(struct drain_thread *drainer, struct client *client)
{
	client_unshare(client, &drainer->client);
	row_messages_deinit(&drainer->messages);
	pthread_cond_destroy(&drainer->changed);
	pthread_mutex_destroy(&drainer->mutex);
	*drainer = (struct drain_thread){};
}

void drain_thread_start(struct drain_thread *drainer, struct client *client, const struct pace *pace,
			const struct priority *priority)
{
	*drainer = (struct drain_thread){
		.changed = PTHREAD_COND_INITIALIZER,
		.max_bytes = MAX_BYTES_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN),
	};
	init_mutex(&drainer->mutex);
	client_share(client, &drainer->client, &drainer->mutex);
	copy_pace(drainer, pace);

	pthread_mutex_lock(&drainer->mutex);
	if (!thread_start(&drainer->thread, drain_thread_main, drainer)) {
		drainer->shared = client;
		priority_make_realtime(priority, drainer->thread);
	}
	pthread_mutex_unlock(&drainer->mutex);
	if (!drainer->shared)
		deinit(drainer, client);
}

void drain_thread_stop(struct drain_thread *drainer)
{
	if (!drainer->shared)
		return;
	pthread_mutex_lock(&drainer->mutex);
	drainer->stopping = true;
	pthread_mutex_unlock(&drainer->mutex);
	pthread_cond_signal(&drainer->changed);
	pthread_join(drainer->thread, NULL);
	deinit(drainer, drainer->shared);
}

/* No wake-up is needed if the thread's deadline has only moved later. Unlocks the mutex. */
static void publish_pace(struct drain_thread *drainer, const struct pace *pace)
{
	bool wake = drainer->behind || pace->period_ns < drainer->pace.period_ns;

	copy_pace(drainer, pace);
	pthread_mutex_unlock(&drainer->mutex);
	if (wake)
		pthread_cond_signal(&drainer->changed);
}

void drain_thread_postpone(struct drain_thread *drainer, const struct pace *pace)
{
	if (!drainer->shared)
		return;
	pthread_mutex_lock(&drainer->mutex);
	publish_pace(drainer, pace);
}

int drain_thread_fetch_rows(struct drain_thread *drainer, struct client *client, struct pace *pace,
			    struct drained *drained)
{
	int ret;

	if (!drainer->shared)
		return fetch(client, pace, drained);
	pthread_mutex_lock(&drainer->mutex);
	drained->messages = drainer->messages;
	drainer->messages = (struct row_messages){};
	pace->period_ns = drainer->pace.period_ns;
	if (drainer->error)
		memcpy(client->error_text, drainer->client.error_text, sizeof(client->error_text));
	ret = drainer->error ?: fetch(client, pace, drained);
	publish_pace(drainer, pace);
	return ret;
}
