// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/holds.h"

#define MIN_HOLDS	5

/*
 * A section this many times as long as nine in ten are is taken for one whose owner lost its
 * CPU. Of exponential times, that drops one in ten thousand.
 */
#define STRAY_FACTOR	4

void holds_add(struct holds *holds, const struct holds *more)
{
	for (size_t i = 0; i < ARRAY_SIZE(holds->by_length); i++) {
		holds->by_length[i].count += more->by_length[i].count;
		holds->by_length[i].total_ns += more->by_length[i].total_ns;
	}
}

u64 holds_count(const struct holds *holds)
{
	u64 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(holds->by_length); i++)
		count += holds->by_length[i].count;
	return count;
}

static double mean_of(const struct lockctl_holds *alike)
{
	return alike->count ? (double)alike->total_ns / (double)alike->count : 0;
}

static double ninth_decile(const struct holds *holds)
{
	const struct lockctl_holds *alike = holds->by_length;
	u64 wanted = holds_count(holds) * 9 / 10;

	for (u64 seen = alike->count; seen < wanted; seen += alike->count)
		alike++;
	return mean_of(alike);
}

void holds_summarize(const struct holds *holds, struct trial *trial)
{
	double longest = STRAY_FACTOR * ninth_decile(holds), count = 0, sum = 0, squares = 0;

	trial->holds = holds_count(holds);
	if (trial->holds < MIN_HOLDS)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(holds->by_length); i++) {
		const struct lockctl_holds *alike = &holds->by_length[i];

		if (mean_of(alike) > longest)
			break;
		count += (double)alike->count;
		sum += (double)alike->total_ns;
		squares += (double)alike->total_ns * mean_of(alike);
	}
	trial->hold_ns = llround(sum / count);
	trial->hold_deviation_ns = llround(sqrt(fmax(squares / count - pow(sum / count, 2), 0)));
}
