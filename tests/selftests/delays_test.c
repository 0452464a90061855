// SPDX-License-Identifier: GPL-2.0-only
/* Delays hit what they should, are accounted for, and cannot wedge the machine. */
#include "harness.h"
#include "helpers.h"
#include "lockctl.h"
#include "util/clock.h"

/* The least time that the fixture takes is certain; the most is not. */
static u64 time_fixture(const char *command)
{
	u64 start = monotonic_ns();

	fixture("%s", command);
	return monotonic_ns() - start;
}

TEST(several_locks_at_once)
{
	struct job job = capture_begin("-a -J 2ms@fixture_cells+0,500us@fixture_cells+4 -J 900@fixture_cells+8");
	u64 took = time_fixture("script b0:1 e0:0 b0:1 e0:0 b4:33 e4:0 b8:2 e8:0 b12:1 e12:0");
	struct json_object *report = capture_end(job);
	static const u64 counts[] = { 2, 1, 1 }, each_ns[] = { 2000000, 500000, 900 };

	EXPECT_LE(4500000, took);
	ASSERT_EQ(3, length(report, "delays"));
	for (int i = 0; i < 3; i++) {
		struct json_object *delay = at(report, xasprintf("delays.%d", i));

		EXPECT_EQ(counts[i], number(delay, "injected"));
		EXPECT_LE(counts[i] * each_ns[i], number(delay, "injected_ns"));
		EXPECT_EQ(0, number(delay, "skipped"));
	}
	EXPECT_STREQ("fixture_cells+4", text(report, "delays.1.lock"));
}

/* The sums of the waits and of the delays must fit the elapsed time side by side. */
TEST(not_counted_in_the_delayed_tasks_own_waits)
{
	static const char *const scripts[] = {
		"script b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0",
		"script b4:33 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 e4:0",
		"script b4:1 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 b0:1 e0:0 e4:0",
	};

	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		struct job job = capture_begin("-al -L fixture_cells,fixture_cells+4 -J 10ms@fixture_cells+0");
		u64 took = time_fixture(scripts[i]);
		struct json_object *report = capture_end(job);

		EXPECT_EQ(5, number(report, "delays.0.injected"));
		EXPECT_GE(took + took / 100, number(report, "rows.0.wait_total") +
					     number(report, "delays.0.injected_ns"));
	}
}

TEST(only_for_the_target)
{
	struct job others, cpu;

	if (!IS_SMP)
		SKIP(return, ONE_CPU);
	others = capture_begin("-J 1ms@fixture_cells");
	cpu = capture_begin("-C 1 -J 1ms@fixture_cells+4");
	pin_to_cpu(0);
	fixture("script b0:1 e0:0 b4:1 e4:0");
	pin_to_cpu(1);
	fixture("script b4:1 e4:0");
	EXPECT_EQ(0, number(capture_end(others), "delays.0.injected"));
	EXPECT_EQ(1, number(capture_end(cpu), "delays.0.injected"));
}

TEST(also_for_a_lock_that_is_not_shown)
{
	struct json_object *report = measure("-L fixture_mutex -J 1us@fixture_cells " RUN(INSTANT_WAIT));

	EXPECT_EQ(0, length(report, "rows"));
	EXPECT_EQ(1, number(report, "delays.0.injected"));
}

TEST(only_for_real_owners)
{
	/* A failure, a success, and then the semaphore's own spinlock. */
	struct json_object *report = measure("-J 1us@fixture_cells "
					     RUN("script b0:0 e0:-4 b0:0 e0:0 b0:1 e0:0"));

	EXPECT_EQ(1, number(report, "delays.0.injected"));
}

TEST(in_interrupts_but_never_in_nmi)
{
	struct json_object *report;

	if (!IS_X86)
		SKIP(return, NO_NMI);
	report = measure("-a -J 1ms@fixture_cells "
			 RUN("script s( b0:1 e0:0 ) h( b0:1 e0:0 ) n( b0:1 e0:0 )"));
	EXPECT_EQ(2, number(report, "delays.0.injected"));
	EXPECT_EQ(1, number(report, "delays.0.skipped"));
	EXPECT_EQ(1, number(report, "delays.0.skipped_by.nmi"));
}

TEST(captures_share_one_delay_and_all_are_told)
{
	struct job brief = capture_begin("-a -J 1ms@fixture_cells");
	struct job lengthy = capture_begin("-a -J 3ms@fixture_cells");
	struct job bystander = capture_begin("-at");
	struct result told;
	u64 ns;

	fixture(INSTANT_WAIT);
	ns = number(capture_end(brief), "delays.0.injected_ns");
	EXPECT_LE(3000000, ns);
	EXPECT_EQ(ns, number(capture_end(lengthy), "delays.0.injected_ns"));
	told = job_finish(bystander);
	EXPECT_EQ(1, number(told.json, "other_delays.injected"));
	EXPECT_EQ(ns, number(told.json, "other_delays.injected_ns"));
	EXPECT_HAS(told.err, "other captures slowed the kernel with 1 delay");
}

#define STALLS		4
#define STALL_US	(LOCKCTL_LEASE_MS * 1300)
#define REQUESTS	400

/*
 * Ask for delays back to back. One CPU alternates between two locks; of two, CPU N
 * uses lock N * @stride. Returns how many were injected beyond the budget.
 */
static long overspend(int type, int nr_cpus, int stride, struct json_object **delays)
{
	struct job job = capture_begin("-a -J 10ms@fixture_cells,10ms@fixture_cells+4");
	u64 start = monotonic_ns(), took, injected;
	pid_t pids[2];

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		pids[cpu] = fork();
		if (pids[cpu])
			continue;
		pin_to_cpu(cpu);
		/* In one call: on a slow kernel, the pauses between calls would pay for the delays. */
		if (nr_cpus == 1)
			fixture("fire %d 0 4 %d", REQUESTS, type);
		else
			fixture("fire %d %d 0 %d", REQUESTS, 4 * cpu * stride, type);
		_exit(0);
	}
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		reap(pids[cpu]);
	took = monotonic_ns() - start;
	*delays = at(capture_end(job), "delays");
	injected = number(*delays, "0.injected") + number(*delays, "1.injected");
	return (long)injected - (long)((took + 100 * NSEC_PER_MSEC) * 3 / 4 / (10 * NSEC_PER_MSEC));
}

FIXTURE(budget) {};
FIXTURE_SETUP(budget) {}
FIXTURE_TEARDOWN(budget) {}

FIXTURE_VARIANT(budget) {
	int type;
	int nr_cpus;
	int stride;
};

FIXTURE_VARIANT_ADD(budget, of_a_cpu) { LOCKCTL_TYPE_READ, 1, 0 };
FIXTURE_VARIANT_ADD(budget, of_a_lock) { LOCKCTL_TYPE_READ, 2, 0 };
FIXTURE_VARIANT_ADD(budget, of_all_spinlocks) { LOCKCTL_TYPE_SPIN, 2, 1 };

TEST_F_TIMEOUT(budget, holds_and_counts_what_it_skips, TEST_TIMEOUT_DEFAULT)
{
	struct json_object *delays;
	u64 injected, skipped;
	long excess;

	if (!IS_SMP && variant->nr_cpus > 1)
		SKIP(return, ONE_CPU);
	excess = overspend(variant->type, variant->nr_cpus, variant->stride, &delays);
	injected = number(delays, "0.injected") + number(delays, "1.injected");
	skipped = number(delays, "0.skipped") + number(delays, "1.skipped");
	EXPECT_GE(1, excess);
	EXPECT_LE(7, injected);
	EXPECT_LT(0, number(delays, "0.skipped_by.budget") + number(delays, "1.skipped_by.budget"));
	EXPECT_EQ(variant->nr_cpus * REQUESTS, injected + skipped);
}

TEST(lease_is_renewed_while_the_tool_runs_and_lapses_when_it_is_stopped)
{
	struct job job = capture_begin("-a -J 1us@fixture_cells");
	struct json_object *report;

	usleep(LOCKCTL_LEASE_MS * 1200);
	fixture(INSTANT_WAIT);
	kill(job.pid, SIGSTOP);
	waitpid(job.pid, NULL, WUNTRACED);
	usleep(LOCKCTL_LEASE_MS * 1100);
	fixture("script b0:1 e0:0 b0:1 e0:0");
	kill(job.pid, SIGCONT);
	report = capture_end(job);
	EXPECT_EQ(1, number(report, "delays.0.injected"));
	EXPECT_EQ(2, number(report, "delays.0.skipped_by.lease"));
}

static void stall_grace_periods(void)
{
	pin_to_cpu(1);
	for (int i = 0; i < STALLS; i++)
		fixture("script u%d", STALL_US);
}

/* Meanwhile the module's notifier moves a chosen lock. Only CPU 1 stalls, so lockctl keeps running. */
TEST(lease_outlasts_a_long_grace_period)
{
	struct json_object *report;
	pid_t staller, unloader;
	struct job job;
	u64 waits = 0;

	if (!IS_SMP || !HAS_VARIABLES)
		SKIP(return, "needs a second CPU, and variables in kallsyms");
	pin_to_cpu(0);
	ASSERT_EQ(0, run("insmod .build/visitor_alfa.ko").status);
	job = capture_begin("-a -J 1us@fixture_cells,1us@alfa_lock");
	staller = in_child(stall_grace_periods());
	usleep(100000);
	unloader = in_child(run("rmmod visitor_alfa"));
	for (; !waitpid(staller, NULL, WNOHANG); waits++) {
		fixture("fire 1 0 0 1");
		usleep(50000);
	}
	reap(unloader);
	report = capture_end(job);
	EXPECT_EQ(waits, number(report, "delays.0.injected"));
	EXPECT_EQ(0, number(report, "delays.0.skipped_by.lease"));
}

TEST(at_the_release_reach_every_section)
{
	static const u64 counts[] = { 5, 7, 11 };
	struct json_object *report;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	if (!HAS_SPIN_UNLOCK)
		SKIP(return, NO_SPIN_UNLOCK);
	job = capture_begin("-a --delay-release -J 1ms@sites_irq_spinlock,1ms@sites_rwsem,1ms@sites_mutex");
	fixture("sites spin_irqsave 3 0 0 0 0");
	fixture("hardirq-sites spin_irqsave 2 0 0 0 0");
	fixture("sites down_read 7 0 0 0 0");
	EXPECT_LE(11 * NSEC_PER_MSEC, time_fixture("sites mutex 11 0 0 0 0"));
	report = capture_end(job);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		EXPECT_EQ(counts[i], number(report, xasprintf("delays.%zu.injected", i)));
		EXPECT_EQ(0, number(report, xasprintf("delays.%zu.skipped", i)));
	}
}

TEST(at_the_release_obey_the_rate_limit_and_the_lease)
{
	struct json_object *delay;
	struct job job;
	u64 took;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	job = capture_begin("-a --delay-release -J 10ms@sites_rwsem");
	took = time_fixture(xasprintf("sites down_read %d 0 0 0 0", REQUESTS));
	kill(job.pid, SIGSTOP);
	waitpid(job.pid, NULL, WUNTRACED);
	usleep(LOCKCTL_LEASE_MS * 1100);
	fixture("sites down_read 2 0 0 0 0");
	kill(job.pid, SIGCONT);
	delay = at(capture_end(job), "delays.0");
	EXPECT_LE(7, number(delay, "injected"));
	EXPECT_GE((took + 100 * NSEC_PER_MSEC) * 3 / 4 / (10 * NSEC_PER_MSEC) + 1, number(delay, "injected"));
	EXPECT_EQ(REQUESTS, number(delay, "injected") + number(delay, "skipped_by.budget"));
	EXPECT_EQ(2, number(delay, "skipped_by.lease"));
}

TEST(run_queue_locks_at_10ms_still_answer_ctrl_c)
{
	struct json_object *report;
	struct job job, load;

	if (!IS_SMP)
		SKIP(return, ONE_CPU);
	job = capture_begin("-al %s -L rq_lock -J 10ms@rq_lock", type_options() ?: "");
	load = job_start("stress-ng -q --switch 8 --pipe 4 --yield 4 --fork 2 -t 200");
	sleep(10);
	kill(job.pid, SIGINT);
	report = capture_end(job);
	kill(load.pid, SIGINT);
	job_finish(load);
	EXPECT_LT(0, number(report, "delays.0.injected"));
	EXPECT_STREQ("rq_lock", text(report, "rows.0.symbol"));
}

TEST_HARNESS_MAIN
