/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef UTIL_STATISTICS_H
#define UTIL_STATISTICS_H

#include <stdlib.h>

#include "util/types.h"

/* The half-width of a 95% interval in standard errors. Beyond the table it is a little too wide. */
static inline double student_t(size_t degrees_of_freedom)
{
	static const double quantiles[] = {
		0, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26,
		2.23, 2.20, 2.18, 2.16, 2.14, 2.13, 2.12, 2.11, 2.10, 2.09,
	};

	return quantiles[min_u64(degrees_of_freedom, ARRAY_SIZE(quantiles) - 1)];
}

static inline int compare_doubles(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Sorts @values, of which there is at least one. */
static inline double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[count / 2];
}

#endif
