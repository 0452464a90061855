// SPDX-License-Identifier: GPL-2.0-only
/* Everyday workloads: nearly all of their waiting has a name, and the known lock is there. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "harness.h"
#include "helpers.h"

#define WORKERS		8
#define SECONDS		3
#define MAPPING_SIZE	(16 * 4096UL)

/* Usually all is. A host that stalls a CPU can make much of one wait for a rare lock. */
#define LEAST_NAMED_PERCENT	90

static void run_threads(void *(*work)(void *until))
{
	time_t until = time(NULL) + SECONDS;
	pthread_t threads[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		if (pthread_create(&threads[i], NULL, work, &until))
			give_up("cannot start a thread");
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
}

static void *map_and_touch(void *until)
{
	while (time(NULL) < *(time_t *)until) {
		char *memory = mmap(NULL, MAPPING_SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		memset(memory, 1, MAPPING_SIZE);
		munmap(memory, MAPPING_SIZE);
	}
	return NULL;
}

static void *create_and_unlink(void *until)
{
	const char *path = xasprintf("/dev/shm/%d", gettid());

	while (time(NULL) < *(time_t *)until) {
		close(creat(path, 0600));
		unlink(path);
	}
	return NULL;
}

FIXTURE(workload) {};
FIXTURE_SETUP(workload) {}
FIXTURE_TEARDOWN(workload) {}

FIXTURE_VARIANT(workload) {
	const char *lock;
	const char *caller;	/* part of the name of a function that is known to take it */
	const char *stressor;
	void *(*work)(void *until);
};

VARIANT(workload, pipe, "pipe_inode_info.mutex", "pipe_", "--pipe 1");
VARIANT(workload, rename, "super_block.s_vfs_rename_mutex", "renam", "--rename 4");
VARIANT(workload, mmap, "mmap_lock", "map", NULL, map_and_touch);
VARIANT(workload, directory, "inode.i_rwsem", "unlink", NULL, create_and_unlink);
VARIANT(workload, fork, "tasklist_lock", "do_", "--fork 4");

/* Not their time: one spinlock wait can last for as long as the host has stopped the owner. */
static u64 named_waits(struct json_object *report)
{
	u64 waits = 0;

	for (size_t i = 0; i < length(report, "rows"); i++) {
		struct json_object *row = at(report, xasprintf("rows.%zu", i));

		if (!strchr("&(", *text(row, "class")))
			waits += number(row, "contended");
	}
	return waits;
}

/* Under PREEMPT_RT the raw spinlock inside a variable has a row too, whose name starts alike. */
static const char *callers_of(struct json_object *report, const char *lock)
{
	const char *callers = "";

	if (!IS_RT)
		return json_object_get_string(at(row_with(report, "class", lock), "callers"));
	for (size_t i = 0; i < length(report, "rows"); i++) {
		struct json_object *row = at(report, xasprintf("rows.%zu", i));

		if (!strncmp(text(row, "class"), lock, strlen(lock)))
			callers = xasprintf("%s%s", callers, json_object_get_string(at(row, "callers")));
	}
	return callers;
}

TEST_F_TIMEOUT(workload, has_its_lock_named, TEST_TIMEOUT_DEFAULT)
{
	struct json_object *report;
	struct job job;

	if (!type_options())
		SKIP(return, NO_TYPES);
	job = capture_begin("-a --class %s", type_options());
	if (variant->work)
		run_threads(variant->work);
	else
		ASSERT_EQ(0, run("stress-ng -q --temp-path /tmp %s -t %d", variant->stressor, SECONDS).status);
	report = capture_end(job);
	EXPECT_HAS(callers_of(report, variant->lock), variant->caller);
	EXPECT_LE(number(report, "total.contended") * LEAST_NAMED_PERCENT / 100, named_waits(report));
	for (size_t i = 0; i < length(report, "rows"); i++) {
		struct json_object *row = at(report, xasprintf("rows.%zu", i));

		printf("#   %6s%% %s from %s\n", json_object_get_string(at(row, "percent")),
		       text(row, "class"), text(row, "callers.0.caller"));
	}
}

TEST_HARNESS_MAIN
