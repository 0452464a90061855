// SPDX-License-Identifier: GPL-2.0-only
/* Who held the lock, and from where. */
#include <fcntl.h>
#include <sys/stat.h>

#include "harness.h"
#include "helpers.h"
#include "lockctl.h"

/* Without the hooks, a wait is charged to the owner that the lock named when it began. */
#define FIRST_OWNER	"--source tracepoints"

static const char *stack_of(struct json_object *row)
{
	return json_object_get_string(at(row, "stack"));
}

FIXTURE(held) {};
FIXTURE_SETUP(held) {}
FIXTURE_TEARDOWN(held) {}

FIXTURE_VARIANT(held) {
	const char *type;
	const char *lock;
	const char *rt_filter;		/* what chooses its waits under PREEMPT_RT */
};

VARIANT(held, mutex, "mutex", "fixture_mutex", "-Y rt-mutex -L fixture_mutex");
VARIANT(held, rwsem_for_reading, "rwsem:R", "fixture_rwsem", "-Y rwlock-rt:R -L fixture_rwsem");
VARIANT(held, rwsem_for_writing, "rwsem:W", "fixture_rwsem", "-Y rwlock-rt:W -L fixture_rwsem");
VARIANT(held, rt_mutex, "rt-mutex", "fixture_rt_mutex", "-Y rt-mutex -L fixture_rt_mutex");

TEST_F_TIMEOUT(held, by_a_sleeping_task, TEST_TIMEOUT_DEFAULT)
{
	pid_t holder = start_holder("keep %s 0 0", variant->type);
	const char *filter = IS_RT ? variant->rt_filter :
				     xasprintf("-Y %s -L %s", variant->type, variant->lock);
	struct job plain = capture_begin("-aot %s", filter), stacks = capture_begin("-aov %s", filter);
	struct job traced = capture_begin("-aov %s " FIRST_OWNER, filter);
	struct json_object *report;

	hand_over(holder, in_child(fixture("hammer %s 1 0", variant->type)));
	report = capture_end(traced);
	EXPECT_EQ(holder, number(report, "rows.0.pid"));
	/* Where releases are traced, the last word is that of the release. A hold ends before that. */
	if (strstr(run("lockctl doctor").out, "contended_release"))
		EXPECT_HAS(text(report, "rows.0.caller"), "release_");
	else
		EXPECT_HAS(text(report, "rows.0.caller"), "sleep_until_signal");
	EXPECT_HAS(stack_of(at(report, "rows.0")), "write_command");

	report = capture_end(plain);
	ASSERT_EQ(1, length(report, "rows"));
	EXPECT_EQ(1, number(report, "rows.0.contended"));
	EXPECT_STREQ("task", text(report, "rows.0.owner"));
	EXPECT_STREQ("holder", text(report, "rows.0.comm"));
	EXPECT_EQ(holder, number(report, "rows.0.pid"));

	report = capture_end(stacks);
	EXPECT_EQ(holder, number(report, "rows.0.pid"));
	EXPECT_HAS(text(report, "rows.0.caller"), "sleep_until_signal");
	EXPECT_HAS(stack_of(at(report, "rows.0")), "write_command");
}

/* An interrupt can land where no stack can be taken, but never gives another task's. */
TEST(running_owner)
{
	u64 owned = 0, with_stack = 0;
	struct json_object *report;

	if (!IS_SMP)
		SKIP(return, ONE_CPU);
	report = measure("-ov --max-stack 16 -L fixture_mutex " RUN("busy mutex 20 500"));
	for (size_t i = 0; i < length(report, "rows"); i++) {
		struct json_object *row = at(report, xasprintf("rows.%zu", i));

		if (!strstr(text(row, "comm"), "fixture/"))
			continue;
		owned += number(row, "contended");
		if (strstr(stack_of(row), "holder_thread"))
			with_stack += number(row, "contended");
		EXPECT_LACKS(stack_of(row), "wait_once");
	}
	EXPECT_EQ(20, owned);
	EXPECT_LT(0, with_stack);
}

TEST(owner_of_a_wait_that_is_also_delayed)
{
	pid_t holder = start_holder("keep mutex 0 0");
	struct job job = capture_begin("-aot -L fixture_mutex -J 1us@fixture_mutex");
	struct json_object *report;

	hand_over(holder, in_child(fixture("hammer mutex 1 0")));
	report = capture_end(job);
	EXPECT_EQ(holder, number(report, "rows.0.pid"));
	EXPECT_LE(1, number(report, "delays.0.injected"));
}

TEST(readers)
{
	const char *options = xasprintf("-o -Y %s:W -p %d -S filename_create", IS_RT ? "rwlock-rt" : "rwsem",
					getpid());
	struct job hooked, traced;
	pid_t holder;

	ASSERT_EQ(0, mkdir("/tmp/read", 0700));
	holder = start_holder("grab i_rwsem %d %u", open("/tmp/read", O_RDONLY), LOCKCTL_TYPE_READ);
	hooked = capture_begin("%s", options);
	traced = capture_begin("%s " FIRST_OWNER, options);
	hand_over(holder, in_child(mkdir("/tmp/read/new", 0700)));
	EXPECT_STREQ("(readers)", text(row_with(capture_end(traced), "owner", "readers"), "comm"));
	/* The lock does not name its readers, but their releases do. */
	EXPECT_STREQ(HAS_FTRACE ? "holder" : "(readers)", text(capture_end(hooked), "rows.0.comm"));
}

TEST(locks_that_keep_no_owner)
{
	struct json_object *report = measure("-o -Y semaphore,spinlock -L fixture_semaphore,fixture_cells sh -c '%s'",
					     DO("contend semaphore 2 1") "; " DO(INSTANT_WAIT));

	ASSERT_EQ(1, length(report, "rows"));
	EXPECT_STREQ("unknown", text(report, "rows.0.owner"));
	EXPECT_STREQ("(unknown)", text(report, "rows.0.comm"));
}

TEST(word_that_is_no_task_is_not_believed)
{
	struct json_object *row;
	struct job job = capture_begin("-ov -Y mutex --tid %d -S fire_begin", getpid());

	/* An rwsem and a dentry's lock, reported as mutexes. */
	fixture("member i_rwsem 1 %u", LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN);
	fixture("member d_lock 1 %u", LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN);
	row = at(capture_end(job), "rows.0");
	EXPECT_STREQ("unknown", text(row, "owner"));
	EXPECT_EQ(2, number(row, "contended"));
}

/* The kernel keeps two stacks per CPU for reuse, and unmaps the rest after a grace period. */
TEST(owner_that_is_a_zombie_has_no_stack)
{
	struct job job = capture_begin("-ov -Y rt-mutex --tid %d -S things_bequeathed", getpid());
	pid_t zombies[16];
	struct json_object *report;

	pin_to_cpu(0);
	for (size_t i = 0; i < ARRAY_SIZE(zombies); i++)
		zombies[i] = in_child(pause());
	for (size_t i = 0; i < ARRAY_SIZE(zombies); i++) {
		kill(zombies[i], SIGKILL);
		waitid(P_PID, zombies[i], NULL, WEXITED | WNOWAIT);
	}
	usleep(500000);
	for (size_t i = 0; i < ARRAY_SIZE(zombies); i++)
		fixture("bequeathed %d", zombies[i]);

	report = capture_end(job);
	ASSERT_EQ(ARRAY_SIZE(zombies), length(report, "rows"));
	for (size_t i = 0; i < ARRAY_SIZE(zombies); i++) {
		EXPECT_STREQ("task", text(report, xasprintf("rows.%zu.owner", i)));
		EXPECT_EQ(0, length(report, xasprintf("rows.%zu.stack", i)));
	}
}

TEST(owners_that_exit_under_load)
{
	struct json_object *report = measure("-aov stress-ng -q --fork 2 --pipe 2 --mmapfork 1 --mmapfork-ops 2 --rename 2 -t 4");

	EXPECT_HAS(json_object_get_string(at(report, "rows")), "\"comm\": \"stress-ng");
}

#define TRACING	"/sys/kernel/tracing/"

static struct json_object *measure_dozing_owners(void)
{
	return at(measure("-ov -Y rt-mutex -L fixture_rt_mutex sh -c 'for i in 1 2 3; do %s & done; wait'",
			  DO("doze rt-mutex 1000 20 0")), "rows");
}

/* The runner fails on the warning of an older x86 kernel's unwinder. */
TEST(owners_that_wake_under_a_return_probe)
{
	struct json_object *rows;

	if (!IS_THROWAWAY)
		SKIP(return, NOT_THROWAWAY("replaces the kprobe events"));
	if (access(TRACING "kprobe_events", W_OK))
		SKIP(return, "this kernel has no kprobe events");
	write_file(TRACING "kprobe_events", "r:asleep schedule");
	write_file(TRACING "events/kprobes/asleep/enable", "1");
	rows = measure_dozing_owners();
	write_file(TRACING "events/kprobes/asleep/enable", "0");
	EXPECT_HAS(json_object_get_string(rows), "\"owner\": \"task\"");
}

/* scripts/vm fails if the kernel warns. Last, as tasks keep what the tracer gave them. */
TEST(owners_that_wake_in_traced_functions)
{
	struct json_object *rows;

	if (!IS_THROWAWAY)
		SKIP(return, NOT_THROWAWAY("takes over the tracer"));
	if (!strstr(run("cat " TRACING "available_tracers").out, "function_graph"))
		SKIP(return, "this kernel has no function graph tracer");
	write_file(TRACING "set_ftrace_filter", "schedule*");
	write_file(TRACING "current_tracer", "function_graph");
	rows = measure_dozing_owners();
	write_file(TRACING "current_tracer", "nop");
	EXPECT_HAS(json_object_get_string(rows), "\"owner\": \"task\"");
}

TEST_HARNESS_MAIN
