// SPDX-License-Identifier: GPL-2.0-only
#include "measure/pace.h"

/* The longest keeps the lease far from its end. The shortest is about a grace period. */
#define MAX_PERIOD_NS	FIRST_SLICE_NS
#define MIN_PERIOD_NS	(MAX_PERIOD_NS / 16)

void pace_init(struct pace *pace, u64 first_ns, struct capacity capacity)
{
	*pace = (struct pace){
		.period_ns = MAX_PERIOD_NS / 4,
		.boundary_ns = first_ns ?: ~0ULL,
		.capacity = capacity,
	};
}

u64 pace_next(const struct pace *pace, u64 now_ns)
{
	return min_u64(now_ns + pace->period_ns, pace->boundary_ns);
}

void pace_adapt(struct pace *pace, const struct drained *drained)
{
	u64 percent = max_u64(scale_u64(drained->rows, 100, pace->capacity.rows),
			      scale_u64(drained->samples.count, 100, pace->capacity.samples));

	/* Rows are seldom spread evenly, so a quarter full is full enough. */
	if (drained->overflowed)
		pace->period_ns = MIN_PERIOD_NS;
	else if (percent >= 25 && pace->period_ns > MIN_PERIOD_NS)
		pace->period_ns /= 2;
	else if (percent < 6 && pace->period_ns < MAX_PERIOD_NS)
		pace->period_ns *= 2;
}

void pace_next_slice(struct pace *pace, struct recording *recording, u64 now_ns)
{
	while (now_ns / recording->slice_ns >= MAX_SLICES)
		recording_halve_slices(recording);
	pace->slice = now_ns / recording->slice_ns;
	pace->boundary_ns = (pace->slice + 1) * recording->slice_ns;
}
