/* SPDX-License-Identifier: GPL-2.0-only */
/* The lengths of waits, in four buckets for each power of two. */
#ifndef QUERY_HISTOGRAM_H
#define QUERY_HISTOGRAM_H

#include "recording/recording.h"

struct bucket {
	u64 floor_ns;
	u64 count;
	u64 min_ns;		/* of the waits that are really in it */
	u64 max_ns;
};

/* The buckets that hold a wait, ascending. Empty when zeroed. */
struct histogram {
	struct bucket *items;
	size_t count;
};

void histogram_add(struct histogram *histogram, const struct row *row);

/* The least length that is too long for @bucket. */
u64 bucket_ceiling_ns(const struct bucket *bucket);

/* The wait that @percent of all do not exceed, as if a bucket's waits were evenly spaced. */
u64 histogram_percentile(const struct histogram *histogram, unsigned int percent);

#endif
