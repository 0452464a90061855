// SPDX-License-Identifier: GPL-2.0-only
/* Very many locks and tasks: the totals stay exact, and the module takes no more memory. */
#include <pthread.h>

#include "harness.h"
#include "helpers.h"

#define LOCKS	1000000
#define TASKS	10000

static const char *module_memory(void)
{
	return run("awk '/\\[lockctl\\]/ { n += $2 } END { print n }' /proc/vmallocinfo").out;
}

/* A real wait for a spinlock takes three CPUs, and this guest has one. */
TEST(a_million_locks)
{
	struct job job = capture_begin("-l -E 1 -Y spinlock --tid %d", getpid());
	const char *before = module_memory();
	struct json_object *report;

	fixture("sweep %d", LOCKS);
	EXPECT_STREQ(before, module_memory());
	report = capture_end(job);
	EXPECT_EQ(LOCKS, number(report, "total.contended"));
	EXPECT_EQ(number(report, "lost.table_full"), losses(report));
	EXPECT_GT(LOCKS, number(report, "lost.table_full"));
}

static void *wait_twice(void *unused)
{
	write_file(FIXTURE_FILE, "script b0:1 e0:0 b0:33 e0:0");
	return NULL;
}

TEST(ten_thousand_tasks)
{
	struct job job = capture_begin("-at -L fixture_cells");
	const char *before = module_memory();
	struct json_object *report;

	for (int i = 0; i < TASKS; i++) {
		pthread_t thread;

		ASSERT_EQ(0, pthread_create(&thread, NULL, wait_twice, NULL));
		ASSERT_EQ(0, pthread_join(thread, NULL));
	}
	EXPECT_STREQ(before, module_memory());
	report = capture_end(job);
	EXPECT_EQ(2 * TASKS, number(report, "total.contended"));
	EXPECT_EQ(0, losses(report));
	EXPECT_EQ(TASKS, length(report, "rows"));
}

TEST_HARNESS_MAIN
