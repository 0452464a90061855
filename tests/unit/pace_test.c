// SPDX-License-Identifier: GPL-2.0-only
/* When the next drain is due. */
#include "measure/pace.h"
#include "unit.h"

#define MS	NSEC_PER_MSEC
#define ORIGIN	(1000 * MS)

static struct drain_status status_at(u64 ns, u64 peak)
{
	return (struct drain_status){ ns, ns, { 1000, peak }, { 400 } };
}

static void start(struct pace *pace)
{
	const struct drain_status status = status_at(0, 0);

	pace_init(pace, &status, ORIGIN, 0);
}

/* Returns the time from this drain to the next. */
static u64 drain_at(struct pace *pace, u64 ns, u64 peak)
{
	const struct drain_status status = status_at(ns, peak);

	pace_adapt(pace, &status, ORIGIN + ns);
	return pace_next(pace, ORIGIN + ns, 0) - ORIGIN - ns;
}

UNIT(period_follows_the_fullest_table)
{
	struct pace pace = {};

	start(&pace);
	EXPECT_EQ(125 * MS, drain_at(&pace, 0, 0));
	EXPECT_EQ(250 * MS, drain_at(&pace, 0, 0));
	EXPECT_EQ(250 * MS, drain_at(&pace, 0, 0));
	EXPECT_EQ(125 * MS, drain_at(&pace, 0, 500));
	EXPECT_EQ(125 * MS, drain_at(&pace, 0, 250));
	EXPECT_EQ(250 * MS / 16, drain_at(&pace, 0, 1000));
	EXPECT_EQ(250 * MS / 16, drain_at(&pace, 0, 900));
}

/* Returns the time from this check to the next, or 0 if the rows have to be drained. */
static u64 check_at(struct pace *pace, u64 ns, u64 used)
{
	const struct drain_status status = { ns, pace->drained_ns, { 1000 }, .used_rows = used };

	return pace_leave_rows(pace, &status) ? pace_next(pace, ORIGIN + ns, 0) - ORIGIN - ns : 0;
}

UNIT(steady_rows_are_left_in_the_module_for_a_while)
{
	struct pace pace = {};

	start(&pace);
	EXPECT_EQ(0, check_at(&pace, 100 * MS, 10));
	EXPECT_EQ(40 * MS, check_at(&pace, 240 * MS, 600));
	EXPECT_EQ(80 * MS, check_at(&pace, 280 * MS, 600));
	EXPECT_EQ(100 * MS, check_at(&pace, 9000 * MS, 600));
	EXPECT_EQ(0, check_at(&pace, 10000 * MS, 600));
}

UNIT(rows_that_keep_coming_are_drained_in_time)
{
	for (u64 per_second = 300; per_second <= 15000; per_second += 100) {
		struct pace pace = {};
		u64 ns = 0, period_ns = 0;

		start(&pace);
		do {
			ns += period_ns ?: 16 * MS + 64 * NSEC_PER_SEC / per_second;
			period_ns = check_at(&pace, ns, ns * per_second / NSEC_PER_SEC);
		} while (period_ns);
		EXPECT_GT(820, ns * per_second / NSEC_PER_SEC);
	}
}

UNIT(rows_that_the_other_thread_has_drained_are_fetched)
{
	const struct drain_status status = { 300 * MS, 200 * MS, { 1000 }, .used_rows = 100 };
	struct pace pace = {};

	start(&pace);
	EXPECT_FALSE(pace_leave_rows(&pace, &status));
}

UNIT(idle_machine_is_ready_for_a_burst_of_samples)
{
	struct pace pace = { .frequency = 1000 };

	start(&pace);
	for (int i = 0; i < 5; i++)
		EXPECT_EQ(100 * MS, drain_at(&pace, 0, 0));
}

UNIT(late_interval_is_longer_and_the_next_is_on_time)
{
	struct pace pace = { .interval_ns = 100 * MS };

	start(&pace);
	EXPECT_EQ(1, drain_at(&pace, 100 * MS - 1, 0));
	EXPECT_FALSE(pace_interval_is_over(&pace));
	drain_at(&pace, 730 * MS, 0);
	EXPECT_TRUE(pace_interval_is_over(&pace));
	pace_next_interval(&pace, 730 * MS);
	EXPECT_EQ(ORIGIN + 800 * MS, pace_next(&pace, ORIGIN + 730 * MS, 0));
}

UNIT(overdue_drains_still_leave_the_cpu_to_others)
{
	struct pace alone = { .interval_ns = 10 * MS, .one_cpu = true }, among = { .interval_ns = 10 * MS };

	start(&alone);
	start(&among);
	EXPECT_EQ(ORIGIN + 160 * MS, pace_next(&alone, ORIGIN + 80 * MS, 80 * MS));
	EXPECT_EQ(ORIGIN + 100 * MS, pace_next(&among, ORIGIN + 80 * MS, 80 * MS));
}

TEST_HARNESS_MAIN
