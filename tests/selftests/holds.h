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

static const struct way {
	const char *name;
	const char *lock;
	const char *type;	/* without PREEMPT_RT */
	const char *blocker;	/* of a trylock: a way that makes it fail */
} ways[] = {
	{ "spin", "sites_spinlock", "spinlock" },
	{ "spin_try", "sites_spinlock", "spinlock", "spin" },
	{ "spin_irq", "sites_irq_spinlock", "spinlock" },
	{ "spin_irqsave", "sites_irq_spinlock", "spinlock" },
	{ "spin_bh", "sites_bh_spinlock", "spinlock" },
	{ "spin_bh_try", "sites_bh_spinlock", "spinlock", "spin_bh" },
	{ "read", "sites_rwlock", "rwlock:R" },
	{ "read_try", "sites_rwlock", "rwlock:R", "write" },
	{ "read_bh", "sites_rwlock", "rwlock:R" },
	{ "read_irqsave", "sites_rwlock", "rwlock:R" },
	{ "write", "sites_rwlock", "rwlock:W" },
	{ "write_try", "sites_rwlock", "rwlock:W", "write_bh" },
	{ "write_bh", "sites_rwlock", "rwlock:W" },
	{ "write_irqsave", "sites_rwlock", "rwlock:W" },
	{ "mutex", "sites_mutex", "mutex" },
	{ "mutex_try", "sites_mutex", "mutex", "mutex" },
	{ "mutex_killable", "sites_mutex", "mutex" },
	{ "mutex_interruptible", "sites_mutex", "mutex" },
	{ "mutex_io", "sites_mutex", "mutex" },
	{ "ww", "sites_ww_mutex", "mutex" },
	{ "ww_try", "sites_ww_mutex", "mutex", "ww" },
	{ "down_read", "sites_rwsem", "rwsem:R" },
	{ "down_read_try", "sites_rwsem", "rwsem:R", "down_write" },
	{ "down_read_killable", "sites_rwsem", "rwsem:R" },
	{ "down_read_interruptible", "sites_rwsem", "rwsem:R" },
	{ "down_write", "sites_rwsem", "rwsem:W" },
	{ "down_write_try", "sites_rwsem", "rwsem:W", "down_write_killable" },
	{ "down_write_killable", "sites_rwsem", "rwsem:W" },
	{ "rt", "sites_rt_mutex", "rt-mutex" },
	{ "rt_try", "sites_rt_mutex", "rt-mutex", "rt" },
	{ "rt_interruptible", "sites_rt_mutex", "rt-mutex" },
	{ "socket", "sock.sk_lock", "socket" },
};

/* The first from @way on whose holds this kernel shows, or NULL. */
static inline const struct way *next_seen_way(const struct way *way)
{
	while (way < ways + ARRAY_SIZE(ways) && !is_seen(way->name))
		way++;
	return way < ways + ARRAY_SIZE(ways) ? way : NULL;
}

#define for_each_way(each) \
	for (const struct way *each = next_seen_way(ways); (each); \
	     (each) = next_seen_way((each) + 1))

/* The rows of a site. lock_sock() takes the socket's inner spinlock for it too, which is left out. */
static inline struct json_object *rows_of_site(struct json_object *report, const char *way)
{
	struct json_object *only = json_object_new_object(), *rows = json_object_new_array();

	for (size_t i = 0; i < length(report, "rows"); i++) {
		struct json_object *row = json_object_array_get_idx(at(report, "rows"), i);

		if (strcmp(way, "socket") || !strcmp(text(row, "type"), "socket"))
			json_object_array_add(rows, json_object_get(row));
	}
	json_object_object_add(only, "rows", rows);
	return only;
}

#define row_at(report, site, way)	row_with(rows_of_site(report, way), "caller", xasprintf("%s_%s+", site, way))

/* 0 if there is no such row. */
#define sum_at(report, site, way, key) \
	sum_of(at(rows_of_site(report, way), "rows"), "caller", xasprintf("%s_%s+", site, way), key)

#define EXPECT_NEAR(truth, measured, tolerance, format, ...) do {			\
	double ratio_ = (double)(measured) / (double)(truth);				\
											\
	TH_LOG("ratio %.3f: " format, ratio_, ##__VA_ARGS__);				\
	EXPECT_TRUE(ratio_ >= 1 - (tolerance) && ratio_ <= 1 + (tolerance));		\
} while (0)

#endif
