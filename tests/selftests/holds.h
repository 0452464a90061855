/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of holds share. A way is one of tests/fixture/ways.h. */
#ifndef SELFTESTS_HOLDS_H
#define SELFTESTS_HOLDS_H

#include "harness.h"
#include "helpers.h"

#define holds_begin(format, ...)	job_begin(xasprintf("lockctl hold --json " format, ##__VA_ARGS__))

static bool sees_spinlocks, sees_rwlocks;

/* Before the tests are forked, so that the symbols are read only once. */
static void __attribute__((constructor)) find_unlock_functions(void)
{
	sees_spinlocks = HAS_SPIN_UNLOCK;
	sees_rwlocks = HAS_RW_UNLOCK;
}

static inline bool is_way_of(const char *way, const char *prefix)
{
	return !strncmp(way, prefix, strlen(prefix));
}

static inline bool is_seen(const char *way)
{
	if (is_way_of(way, "spin"))
		return sees_spinlocks;
	return !(is_way_of(way, "read") || is_way_of(way, "write")) || sees_rwlocks;
}

#define row_at(report, site, way)	row_with(report, "caller", xasprintf("%s_%s+", site, way))

/* 0 if there is no such row. */
#define sum_at(report, site, way, key) \
	sum_of(at(report, "rows"), "caller", xasprintf("%s_%s+", site, way), key)

#define EXPECT_NEAR(truth, measured, tolerance, format, ...) do {			\
	double ratio_ = (double)(measured) / (double)(truth);				\
											\
	TH_LOG("ratio %.3f: " format, ratio_, ##__VA_ARGS__);				\
	EXPECT_TRUE(ratio_ >= 1 - (tolerance) && ratio_ <= 1 + (tolerance));		\
} while (0)

#endif
