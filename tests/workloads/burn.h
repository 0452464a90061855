/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BURN_H
#define BURN_H

#include <time.h>

#define __own_frame	__attribute__((__noinline__))

static inline long thread_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Repeat @statement for @ms of CPU time, so that a loaded machine gives no fewer samples. */
#define repeat_for(ms, times, statement) do {			\
	long end_ = thread_ms() + (ms);				\
								\
	while (thread_ms() < end_)				\
		for (int i_ = 0; i_ < (times); i_++)		\
			statement;				\
} while (0)

#define burn(ms)	repeat_for(ms, 200000, asm volatile(""))

#endif
