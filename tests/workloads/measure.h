/* SPDX-License-Identifier: GPL-2.0-only */
/* What the programs that measure throughput share. Each of these exits if it fails. */
#ifndef MEASURE_H
#define MEASURE_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define COUNT_DIGITS	16

static inline double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static inline struct timespec to_timespec(double seconds)
{
	time_t whole = seconds;

	return (struct timespec){ whole, (seconds - whole) * 1e9 };
}

static inline double parse_number(const char *text, double min, double max)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !(value >= min && value <= max))
		errx(2, "'%s' is not a number from %.10g to %.10g", text, min, max);
	return value;
}

static inline int open_file(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

/* Creates a file that holds 0, in @size digits. */
static inline void *map_number(const char *path, size_t size)
{
	int fd = open_file(path, O_RDWR | O_CREAT | O_TRUNC);
	void *memory;

	if (ftruncate(fd, size))
		err(1, "%s", path);
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	return memset(memory, '0', size);
}

/*
 * Through a mapping, because a system call or a timer would take locks and CPU time from the load.
 * A read that races with a carry can be off by 10^N, but only one in 10^N counts has that carry.
 */
static inline void publish_count(char *mapping, unsigned long count)
{
	char text[COUNT_DIGITS];

	for (int i = COUNT_DIGITS - 1; i >= 0; i--, count /= 10)
		text[i] = '0' + count % 10;
	memcpy(mapping, text, sizeof(text));
}

static inline unsigned long long read_counter(const char *path)
{
	int fd = open_file(path, O_RDONLY);
	char text[32] = "", *end;
	unsigned long long count;

	if (read(fd, text, sizeof(text) - 1) < 0)
		err(1, "%s", path);
	close(fd);
	count = strtoull(text, &end, 10);
	if (end == text)
		errx(1, "%s does not hold a number", path);
	return count;
}

static inline void think(unsigned long steps)
{
	while (steps--)
		atomic_signal_fence(memory_order_seq_cst);
}

/* Call it before starting threads, so that only wait_for_end() sees these signals. */
static inline sigset_t block_end_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

/* Until one of the signals comes, or for @seconds if that is not 0. */
static inline void wait_for_end(const sigset_t *signals, double seconds)
{
	struct timespec limit = to_timespec(seconds);

	while (sigtimedwait(signals, NULL, seconds ? &limit : NULL) < 0 && errno == EINTR)
		;
}

static inline void print_rate(unsigned long long operations, double since)
{
	printf("%.1f ops/s\n", operations / (seconds_now() - since));
}

#endif
