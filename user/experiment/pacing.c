// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "experiment/pacing.h"
#include "lockctl.h"

static volatile sig_atomic_t told_to_stop;

static void on_signal(int number)
{
	told_to_stop = true;
}

/* The signals come only in ppoll(), so none can slip in between a check and a sleep. */
void pacing_begin(struct pacing *pacing)
{
	const struct sigaction action = { .sa_handler = on_signal };
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, &pacing->mask);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	pacing->cpus = get_nprocs_conf();
	pacing->policy = sched_getscheduler(0);
	/* If this is refused, epochs are less even, and their times are still right. */
	if (pacing->policy == SCHED_OTHER)
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
}

/* The signals stay blocked: an impatient second Ctrl-C must not cost the results. */
void pacing_end(struct pacing *pacing)
{
	if (pacing->policy == SCHED_OTHER)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){});
}

enum wakening pacing_sleep(const struct pacing *pacing, u64 until_ns, int fd)
{
	u64 ns = until_ns - min_u64(until_ns, monotonic_ns());
	const struct timespec timeout = { (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	sigset_t mask = pacing->mask;
	int ready;

	sigdelset(&mask, SIGINT);
	sigdelset(&mask, SIGTERM);
	ready = ppoll(&wanted, 1, &timeout, &mask);
	return told_to_stop ? WOKE_TO_STOP : ready > 0 ? WOKE_TO_READ : WOKE_ON_TIME;
}

void pacing_nudge(struct pacing *pacing)
{
	cpu_set_t usual[LOCKCTL_MAX_CPUS / CPU_SETSIZE], next[ARRAY_SIZE(usual)] = {};

	CPU_SET_S(pacing->next_cpu++ % pacing->cpus, sizeof(next), next);
	if (!sched_getaffinity(0, sizeof(usual), usual) && !sched_setaffinity(0, sizeof(next), next))
		sched_setaffinity(0, sizeof(usual), usual);
}
