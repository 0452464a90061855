// SPDX-License-Identifier: GPL-2.0-only
/* Each wait is counted once, under the right type, lock and caller. */
#include "harness.h"
#include "helpers.h"

#define ROUNDS	7
#define HOLD_US	500

FIXTURE(real) {};
FIXTURE_SETUP(real) {}
FIXTURE_TEARDOWN(real) {}

FIXTURE_VARIANT(real) {
	const char *type;
	const char *family;
	const char *lock;
	const char *caller;
};

#define REAL_LOCK(name, type_name, family_name, variable) \
	VARIANT(real, name, type_name, family_name, "fixture_" variable, "take_" #name "+0x")

REAL_LOCK(spinlock, "spinlock", "spinlock", "spinlock");
REAL_LOCK(rwlock_r, "rwlock:R", "rwlock", "rwlock");
REAL_LOCK(rwlock_w, "rwlock:W", "rwlock", "rwlock");
REAL_LOCK(mutex, "mutex", "mutex", "mutex");
REAL_LOCK(rt_mutex, "rt-mutex", "rt-mutex", "rt_mutex");
REAL_LOCK(rwsem_r, "rwsem:R", "rwsem", "rwsem");
REAL_LOCK(rwsem_w, "rwsem:W", "rwsem", "rwsem");
REAL_LOCK(pcpu_sem_r, "pcpu-sem:R", "percpu-rwsem", "pcpu_sem");
REAL_LOCK(pcpu_sem_w, "pcpu-sem:W", "percpu-rwsem", "pcpu_sem");
REAL_LOCK(semaphore, "semaphore", "semaphore", "semaphore");

/* How lockctl shows the waits of a variant. */
struct guise {
	const char *type;
	const char *family;
	const char *lock;
};

/* PREEMPT_RT builds on the rt-mutex. */
static struct guise guise_of(const struct _fixture_variant_real *real)
{
	bool has_readers = !strncmp(real->type, "rw", strlen("rw"));

	if (IS_RT && has_readers && strstr(real->type, ":R"))
		return (struct guise){ "rwlock-rt:R", "rwlock-rt", real->lock };
	if (IS_RT && has_readers)
		return (struct guise){ "rwlock-rt:W", "rwlock-rt", real->lock };
	if (IS_RT && !strcmp(real->type, "mutex"))
		return (struct guise){ "rt-mutex", "rt-mutex", real->lock };
	return (struct guise){ real->type, real->family, real->lock };
}

/* Three captures at once, so that they must also agree to the nanosecond. */
TEST_F_TIMEOUT(real, in_every_view, TEST_TIMEOUT_DEFAULT)
{
	const struct guise shown = guise_of(variant);
	const char *filter = xasprintf("-p %d -L %s -Y %s", getpid(), shown.lock, shown.type);
	bool is_spinlock = !strcmp(variant->family, "spinlock");
	struct job by_caller, by_lock, by_task;
	struct json_object *reports[3];

	if (!IS_SMP && (is_spinlock || !strcmp(variant->family, "rwlock")))
		SKIP(return, ONE_CPU);
	by_caller = capture_begin("%s -J 1us@%s", filter, shown.lock);
	by_lock = capture_begin("%s -l", filter);
	by_task = capture_begin("%s -t", filter);
	fixture("contend %s %d %d", variant->type, ROUNDS, HOLD_US);
	reports[0] = capture_end(by_caller);
	reports[1] = capture_end(by_lock);
	reports[2] = capture_end(by_task);

	for (size_t i = 0; i < ARRAY_SIZE(reports); i++) {
		ASSERT_EQ(1, length(reports[i], "rows"));
		EXPECT_EQ(ROUNDS, number(reports[i], "rows.0.contended"));
		EXPECT_LE(HOLD_US * 990, number(reports[i], "rows.0.wait_min"));
		EXPECT_EQ(number(reports[0], "rows.0.wait_total"),
			  number(reports[i], "rows.0.wait_total"));
		EXPECT_EQ(0, losses(reports[i]));
	}
	EXPECT_STREQ(shown.type, text(row_with(reports[0], "caller", variant->caller), "type"));
	EXPECT_EQ(ROUNDS, number(reports[0], "delays.0.injected"));
	EXPECT_STREQ(shown.lock, text(reports[1], "rows.0.symbol"));
	EXPECT_STREQ(shown.family, text(reports[1], "rows.0.type"));
	EXPECT_EQ(getpid(), number(reports[2], "rows.0.pid"));
}

/* By lock, on the first five words of fixture_cells. */
static struct json_object *play(const char *options, const char *script)
{
	return measure("-al -L fixture_cells+0,fixture_cells+4,fixture_cells+8,fixture_cells+12,fixture_cells+16 %s -- "
		       RUN("script %s"), options, script);
}

TEST(sums_are_consistent)
{
	struct json_object *report = play("", "b0:1 u1000 e0:0 b0:1 u4000 e0:0");
	struct json_object *row = at(report, "rows.0");

	EXPECT_EQ(2, number(row, "contended"));
	EXPECT_LE(990000, number(row, "wait_min"));
	EXPECT_LE(3960000, number(row, "wait_max"));
	EXPECT_EQ(number(row, "wait_min") + number(row, "wait_max"), number(row, "wait_total"));
	EXPECT_EQ(number(row, "wait_total") / 2, number(row, "avg_wait"));
	EXPECT_GE(number(report, "elapsed_ns"), number(row, "wait_total"));
}

TEST(repeated_mutex_begins_are_one_wait_from_the_first)
{
	struct json_object *report = play("", "b0:33 u2000 b0:32 b0:33 b0:32 e0:0");

	ASSERT_EQ(1, length(report, "rows"));
	EXPECT_EQ(1, number(report, "rows.0.contended"));
	EXPECT_LE(1980000, number(report, "rows.0.wait_total"));
	EXPECT_EQ(0, number(report, "rows.0.open") + losses(report));
}

TEST(sleeper_that_migrates)
{
	struct json_object *report;

	if (!IS_SMP)
		SKIP(return, ONE_CPU);
	report = measure("-L fixture_mutex -- " RUN("migrate mutex 9 300"));
	EXPECT_EQ(9, number(row_with(report, "caller", "take_mutex"), "contended"));
	EXPECT_LE(297000, number(report, "total.wait_min"));
	EXPECT_EQ(0, losses(report));
}

static const char all_contexts[] =
	"b0:33 b4:1 s( b8:1 h( b12:1 n( b16:1 u300 e16:0 ) u300 e12:0 ) u300 e8:0 ) u300 e4:0 u300 e0:0";

TEST(nesting_through_softirq_irq_and_nmi)
{
	struct json_object *report;

	if (!IS_X86)
		SKIP(return, NO_NMI);
	if (IS_RT)
		SKIP(return, "under PREEMPT_RT no softirq interrupts a spinning wait");
	report = play("", all_contexts);
	/* Sorted by total wait, so the outermost comes first. */
	ASSERT_EQ(5, length(report, "rows"));
	for (int i = 0; i < 5; i++) {
		struct json_object *row = at(report, xasprintf("rows.%d", i));

		EXPECT_STREQ(i ? xasprintf("fixture_cells+%#x", 4 * i) : "fixture_cells",
			     text(row, "symbol"));
		EXPECT_EQ(1, number(row, "contended"));
		EXPECT_EQ(i >= 2, number(row, "in_interrupt"));
		EXPECT_LE((5 - i) * 297000, number(row, "wait_total"));
	}
	EXPECT_EQ(0, losses(report));
}

TEST(stack_is_taken_in_nmi)
{
	struct json_object *report;

	if (!IS_X86)
		SKIP(return, NO_NMI);
	report = measure("-av -L fixture_cells -- " RUN("script n( b0:1 e0:0 )"));
	EXPECT_EQ(1, number(row_with(report, "caller", "fire_begin"), "in_interrupt"));
	EXPECT_HAS(json_object_get_string(at(report, "rows.0.stack")), "on_nmi+");
}

TEST(rwlock_inner_spinlock_is_not_a_second_wait)
{
	struct json_object *report = play("", "b0:5 b4:1 e4:0 e0:0");

	EXPECT_EQ(1, number(report, "total.contended"));
	EXPECT_STREQ("rwlock", text(report, "rows.0.type"));
	EXPECT_EQ(0, losses(report));

	/* Nor when the filter hides the wait that it belongs to. */
	report = play("-Y spinlock", "b0:3 b4:1 e4:0 e0:0 b8:1 b12:1 e12:0 e8:0");
	EXPECT_EQ(2, number(report, "total.contended"));
	EXPECT_EQ(0, losses(report));
}

TEST(preempt_rt_inner_rtmutex_is_not_a_second_wait)
{
	struct json_object *report = play("-L fixture_cells+200", "b0:10 b8:8 e8:0 e0:0 b0:12 b200:8 e200:0 e0:0");

	ASSERT_EQ(2, length(report, "rows"));
	EXPECT_EQ(2, number(row_with(report, "type", "rwlock-rt"), "contended"));
	EXPECT_STREQ("fixture_cells+0xc8", text(row_with(report, "type", "rt-mutex"), "symbol"));
	EXPECT_EQ(0, losses(report));
}

/* The first capture keeps the records, and the third takes the place of the second. */
TEST(inner_wait_is_not_lost_to_a_later_capture)
{
	const char *options = xasprintf("--tid %d -L fixture_cells+0,fixture_cells+8", getpid());
	struct job first = capture_begin("%s", options), second = capture_begin("%s", options), third;

	fixture("script b0:10 b8:8");
	capture_end(second);
	third = capture_begin("%s", options);
	fixture("script e8:0 e0:0");
	EXPECT_EQ(1, losses(capture_end(third)));
	EXPECT_EQ(1, number(capture_end(first), "total.contended"));
}

TEST(spinlock_at_the_address_of_its_semaphore)
{
	struct json_object *report = play("", "b0:0 b0:1 e0:0 u2000 e0:0");

	EXPECT_EQ(1, number(row_with(report, "type", "spinlock"), "contended"));
	EXPECT_LE(1980000, number(row_with(report, "type", "semaphore"), "wait_total"));
}

TEST(end_with_no_begin_is_counted_as_lost)
{
	struct json_object *report = play("", "e0:0 b4:32 e4:0 b8:1 e12:0 e8:0 e100:0");

	EXPECT_EQ(1, number(report, "total.contended"));
	EXPECT_EQ(3, number(report, "lost.no_begin"));
	EXPECT_EQ(3, losses(report));
}

TEST(mutex_wait_is_not_timed_from_its_middle)
{
	struct json_object *report = play("", "z1 b0:33 z0 e0:0");

	EXPECT_EQ(0, number(report, "total.contended"));
	EXPECT_EQ(1, number(report, "lost.no_begin"));
}

TEST(nesting_beyond_the_limit_is_counted_as_lost)
{
	struct json_object *report = play("", "b0:1 b4:1 b8:1 b12:1 b16:1 e16:0 e12:0 e8:0 e4:0 e0:0");

	EXPECT_EQ(4, number(report, "total.contended"));
	EXPECT_EQ(1, number(report, "lost.too_deep"));
}

/* With few threads, one task can have its home slot and three buckets of eight. */
#define SLOTS_OF_A_TASK	25

/* Two waits for fixture_cells, the first while waits for other locks take all of the task's slots. */
static const char *crowded_script(void)
{
	const char *script = "b0:2 e0:0";

	for (int i = 1; i <= SLOTS_OF_A_TASK; i++)
		script = xasprintf("b%d:2 %s e%d:0", 16 + 4 * i, script, 16 + 4 * i);
	return xasprintf("%s b0:2 e0:0", script);
}

TEST(sleeper_without_a_slot_is_counted_as_lost)
{
	const char *others = "";
	struct json_object *report;

	for (int i = 1; i <= SLOTS_OF_A_TASK; i++)
		others = xasprintf("%s -L fixture_cells+%d", others, 16 + 4 * i);
	report = play(others, crowded_script());
	EXPECT_EQ(SLOTS_OF_A_TASK + 1, number(report, "total.contended"));
	EXPECT_EQ(1, number(report, "lost.no_slot"));
	EXPECT_EQ(1, losses(report));
}

TEST(lock_that_nobody_asked_for_takes_no_slot)
{
	struct json_object *report = play("", crowded_script());

	EXPECT_EQ(2, number(report, "total.contended"));
	EXPECT_EQ(0, losses(report));
}

FIXTURE(gate) {};

FIXTURE_SETUP(gate)
{
	fixture("close");
}

FIXTURE_TEARDOWN(gate) {}

#define GATE	"-a -L fixture_gate -Y semaphore"

TEST_F_TIMEOUT(gate, failed_acquisition_is_counted_and_not_delayed, TEST_TIMEOUT_DEFAULT)
{
	struct job job = capture_begin(GATE " -J 1ms@fixture_gate");
	pid_t pid = sleep_at_gate();
	struct json_object *report;

	kill(pid, SIGKILL);
	reap(pid);
	report = capture_end(job);
	fixture("open");
	EXPECT_EQ(1, number(row_with(report, "caller", "pass_gate"), "contended"));
	EXPECT_EQ(1, number(report, "rows.0.failed"));
	EXPECT_EQ(0, number(report, "delays.0.injected") + number(report, "delays.0.skipped"));
}

TEST_F_TIMEOUT(gate, open_wait_is_reported_and_marked, TEST_TIMEOUT_DEFAULT)
{
	struct job by_task = capture_begin(GATE " -t"), by_caller = capture_begin(GATE);
	struct job outlasting = capture_begin(GATE);
	pid_t pid = sleep_at_gate();
	struct json_object *report;

	usleep(50000);
	report = capture_end(by_task);
	EXPECT_EQ(pid, number(report, "rows.0.pid"));
	EXPECT_EQ(1, number(report, "rows.0.contended"));
	EXPECT_EQ(1, number(report, "rows.0.open"));
	EXPECT_LE(49500000, number(report, "rows.0.wait_total"));
	EXPECT_EQ(1, number(row_with(capture_end(by_caller), "caller", "pass_gate"), "open"));

	fixture("open");
	reap(pid);
	report = capture_end(outlasting);
	EXPECT_EQ(1, number(report, "total.contended"));
	EXPECT_EQ(0, number(report, "total.open"));
}

/* The late capture gets the place in the kernel that the early one had. */
TEST_F_TIMEOUT(gate, wait_from_before_the_capture_is_untimed, TEST_TIMEOUT_DEFAULT)
{
	struct job keeper = capture_begin(GATE), early = capture_begin(GATE), late;
	pid_t pid = sleep_at_gate();
	struct json_object *report;

	capture_end(early);
	late = capture_begin(GATE);
	fixture("open");
	reap(pid);
	report = capture_end(late);
	EXPECT_EQ(0, number(report, "total.contended"));
	EXPECT_EQ(1, number(report, "lost.no_begin"));
	EXPECT_EQ(1, number(capture_end(keeper), "total.contended"));
}

TEST_F_TIMEOUT(gate, hundreds_of_sleepers, TEST_TIMEOUT_DEFAULT)
{
	struct job job = capture_begin(GATE " -t");
	struct json_object *report;
	pid_t pids[200];

	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		pids[i] = sleep_at_gate();
	fixture("open");
	for (size_t i = 0; i < ARRAY_SIZE(pids); i++)
		reap(pids[i]);
	report = capture_end(job);
	EXPECT_EQ(ARRAY_SIZE(pids), length(report, "rows"));
	EXPECT_EQ(ARRAY_SIZE(pids), number(report, "total.contended"));
	EXPECT_EQ(0, losses(report));
}

TEST_HARNESS_MAIN
