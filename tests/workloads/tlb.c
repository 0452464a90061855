// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: tlb
 *
 * Keeps QEMU's software TLB large on each CPU, until it is killed.
 *
 * That TLB is direct-mapped, and shrinks to 64 entries if few are used for 100 ms. Hot pages then
 * share entries, by the chance of their addresses, and a copy between two such pages takes ten times
 * as long. So a load's speed depends on the boot, and on whether a tracer adds pages of its own.
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "measure.h"

#define PAGES_PER_READ	800
#define NR_PAGES	(2UL * PAGES_PER_READ)
#define PERIOD_SECONDS	0.045

/* User mode and kernel mode have a TLB each. */
static void touch_pages(void)
{
	const struct timespec period = to_timespec(PERIOD_SECONDS);
	const size_t page = getpagesize();
	char *memory = mmap(NULL, NR_PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int zero = open_file("/dev/zero", O_RDONLY);
	struct iovec bytes[NR_PAGES];

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (;;) {
		for (size_t i = 0; i < NR_PAGES; i++) {
			memory[i * page] = 1;
			bytes[i] = (struct iovec){ memory + i * page, 1 };
		}
		for (size_t i = 0; i < NR_PAGES; i += PAGES_PER_READ)
			if (readv(zero, bytes + i, PAGES_PER_READ) < 0)
				err(1, "cannot read /dev/zero");
		nanosleep(&period, NULL);
	}
}

int main(void)
{
	const struct sched_param lowest = { .sched_priority = 1 };

	for (long cpu = sysconf(_SC_NPROCESSORS_ONLN); cpu--;) {
		pid_t child = cpu ? fork() : 0;
		cpu_set_t set;

		if (child < 0)
			err(1, "fork");
		if (child)
			continue;
		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) || sched_setaffinity(0, sizeof(set), &set) ||
		    sched_setscheduler(0, SCHED_FIFO, &lowest))
			err(1, "cannot run as SCHED_FIFO on CPU %ld", cpu);
		touch_pages();
	}
}
