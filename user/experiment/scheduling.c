// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "experiment/scheduling.h"
#include "util/clock.h"

#define HOG_PRIORITY		1
#define OWN_PRIORITY		2

/* Under emulation, and with some clock sources, a CPU that reads the clock delays the others that do. */
#define SPINS_PER_CLOCK_READ	100000

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static atomic_bool told_to_stop;

static void on_signal(int number)
{
	told_to_stop = true;
}

/* The signals are unblocked only in ppoll(), so none can arrive between a check and a sleep. */
void scheduling_begin(struct scheduling *scheduling)
{
	const struct sigaction action = { .sa_handler = on_signal };
	struct sigaction before;
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&signals, stop_signals[i]);
	/* Do not die if the reader of the command's echoed output goes away. */
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, &scheduling->mask);
	sigaddset(&scheduling->mask, SIGPIPE);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		sigdelset(&scheduling->mask, stop_signals[i]);
		sigaction(stop_signals[i], &action, &before);
		/* As under nohup. */
		if (stop_signals[i] == SIGHUP && before.sa_handler == SIG_IGN)
			sigaction(SIGHUP, &before, NULL);
	}
	scheduling->policy = sched_getscheduler(0);
	scheduling->nice = getpriority(PRIO_PROCESS, 0);
	/* If this is refused, epoch lengths vary more, but they are still measured correctly. */
	if (scheduling->policy == SCHED_OTHER)
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = OWN_PRIORITY });
}

void scheduling_compute(const struct scheduling *scheduling, bool begins)
{
	if (scheduling->policy != SCHED_OTHER)
		return;
	setpriority(PRIO_PROCESS, 0, begins ? -NZERO : scheduling->nice);
	sched_setscheduler(0, begins ? SCHED_OTHER : SCHED_FIFO,
			   &(struct sched_param){ .sched_priority = begins ? 0 : OWN_PRIORITY });
}

/* The signals stay blocked, so that a second Ctrl-C cannot kill us before the results are printed. */
void scheduling_end(struct scheduling *scheduling)
{
	if (scheduling->policy == SCHED_OTHER)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
}

static void *hog_cpu(void *data)
{
	const struct hogs *hogs = data;

	while (monotonic_ns() < hogs->until_ns)
		for (int i = 0; i < SPINS_PER_CLOCK_READ && hogs->until_ns; i++)
			;
	return NULL;
}

void hogs_add(struct hogs *hogs, u32 cpu, u64 most_ns)
{
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	cpu_set_t *cpus __autofree = xzalloc(size);
	pthread_attr_t attr;
	pthread_t thread;

	if (!hogs->count)
		hogs->until_ns = monotonic_ns() + most_ns;
	CPU_SET_S(cpu, size, cpus);
	pthread_attr_init(&attr);
	pthread_attr_setinheritsched(&attr, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attr, SCHED_FIFO);
	pthread_attr_setschedparam(&attr, &(struct sched_param){ .sched_priority = HOG_PRIORITY });
	if (!pthread_attr_setaffinity_np(&attr, size, cpus) && !pthread_create(&thread, &attr, hog_cpu, hogs))
		*append(hogs) = thread;
	pthread_attr_destroy(&attr);
}

void hogs_deinit(struct hogs *hogs)
{
	hogs->until_ns = 0;
	for (size_t i = 0; i < hogs->count; i++)
		pthread_join(hogs->items[i], NULL);
	free(hogs->items);
}

enum wake_reason scheduling_sleep(const struct scheduling *scheduling, u64 until_ns, int fd)
{
	u64 ns = until_ns - min_u64(until_ns, monotonic_ns());
	const struct timespec timeout = ns_to_timespec(ns);
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	int ready = ppoll(&wanted, 1, &timeout, &scheduling->mask);

	return told_to_stop ? WOKE_TO_STOP : ready > 0 ? WOKE_TO_READ : WOKE_ON_TIME;
}
