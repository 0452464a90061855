// SPDX-License-Identifier: GPL-2.0-only
/* Budgets and comparisons of live runs. The unit tests cover rules and figures in full. */
#include "harness.h"
#include "helpers.h"
#include "util/file.h"

/* The holds are long, so that a host which stalls the guest changes them by little. */
#define USUAL	RUN("contend mutex 12 100000")
#define DOUBLED	RUN("contend mutex 12 200000")
#define CHECK	"lockctl check --no-samples "

TEST(doubled_hold_fails_and_twenty_unchanged_runs_pass)
{
	struct json_object *row;
	struct result result;

	unlink("/tmp/first");
	ASSERT_EQ(0, run("lockctl record --no-samples -r 5 -o /tmp/usual " USUAL).status);
	ASSERT_EQ(0, run("lockctl check --init /tmp/first -i /tmp/usual").status);
	write_file("/tmp/budgets", xasprintf("%s\nlock fixture_mutex wait_total grows <= 50%%\n",
					     read_file("/tmp/first", NULL)));
	for (int i = 0; i < 20; i++) {
		result = run(CHECK "/tmp/budgets --baseline /tmp/usual -- " USUAL);
		EXPECT_EQ(0, result.status);
		EXPECT_HAS(result.out, "pass:6 fail:0 skip:0 error:0");
	}

	result = run(CHECK "/tmp/budgets --baseline /tmp/usual --bisect -r 2 -o /tmp/doubled -- " DOUBLED);
	EXPECT_EQ(1, result.status);
	EXPECT_HAS(result.out, "\nnot ok 4 lock fixture_mutex p50 <= ");
	EXPECT_HAS(result.out, "\nnot ok 6 lock fixture_mutex wait_total grows <= 50%\n");

	row = at(json_of("lockctl diff --json --per run /tmp/usual /tmp/doubled"), "classes.rows.0");
	EXPECT_STREQ("fixture_mutex", text(row, "class"));
	EXPECT_EQ(5 * 12, number(row, "before.count"));
	EXPECT_EQ(2 * 12, number(row, "after.count"));
}

#define METRIC	"--no-samples -r 3 --metric 'took (\\d+)' --lower-is-better "

/* The script prints a figure that depends on how often it has run. */
TEST(metric_of_each_run_is_saved_and_compared)
{
	struct json_object *report;
	struct result result;

	write_file("/tmp/load", "echo >>/tmp/runs\necho took 1\necho took $(($1 + $(wc -l </tmp/runs))) ns >&2\n");
	write_file("/tmp/runs", "");
	result = run("lockctl record -o /tmp/usual " METRIC "sh /tmp/load 998");
	EXPECT_EQ(0, result.status);
	EXPECT_HAS(result.err, "took 1001 ns\n");
	report = json_of("lockctl report --json -i /tmp/usual");
	EXPECT_EQ(999, (int)real(report, "runs.0.metric"));
	EXPECT_EQ(1001, (int)real(report, "runs.2.metric"));

	write_file("/tmp/budgets", "all throughput drops <= 5% beyond noise\nall metric <= 2000\n");
	result = run("lockctl check /tmp/budgets --baseline /tmp/usual -o /tmp/doubled " METRIC "sh /tmp/load 1995");
	EXPECT_HAS(result.out, "\nnot ok 1 all throughput drops");
	EXPECT_HAS(result.out, "\nok 2 all metric");
	EXPECT_HAS(run("lockctl report /tmp/doubled /tmp/usual").out, "Throughput: +100% +-");

	result = run("lockctl record -q -o /tmp/failed " METRIC "echo done");
	EXPECT_EQ(1, result.status);
	EXPECT_HAS(result.err, "said: done");
	EXPECT_HAS(result.err, "matches no line");
	EXPECT_EQ(1, length(json_of("lockctl report --json -i /tmp/failed"), "runs"));
}

/* The fixture's holder is a kernel thread. */
#define CHECK_HOLDS	CHECK "/tmp/budgets -a -L fixture_mutex "

TEST(rule_on_holds_hooks_the_lock_functions)
{
	struct json_object *row;
	struct result result;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	write_file("/tmp/budgets", "lock fixture_mutex acquired <= 24\nlock fixture_mutex acquired >= 24\n"
		   "lock fixture_mutex hold_max > 90ms\n");
	result = run(CHECK_HOLDS "-- " USUAL);
	EXPECT_HAS(result.out, "pass:3 fail:0 skip:0 error:0");
	ASSERT_EQ(0, run(CHECK_HOLDS "-o /tmp/usual -- " USUAL).status);

	write_file("/tmp/budgets", "lock fixture_mutex hold_total grows <= 50%\n"
		   "lock fixture_mutex wait_caused grows <= 50%\nlock fixture_mutex acquired grows <= 0%\n");
	result = run(CHECK_HOLDS "--baseline /tmp/usual -o /tmp/doubled -- " DOUBLED);
	EXPECT_HAS(result.out, "\nok 3 lock fixture_mutex acquired grows <= 0%\n");
	EXPECT_HAS(result.out, "pass:1 fail:2 skip:0 error:0");

	row = at(json_of("lockctl diff --json --per run /tmp/usual /tmp/doubled"), "hold_classes.rows.0");
	EXPECT_STREQ("fixture_mutex", text(row, "class"));
	EXPECT_EQ(24, number(row, "after.count"));
}

TEST(kernel_tells_a_calm_lock_from_a_slip)
{
	struct result result;

	write_file("/tmp/budgets", "lock FIXTURE_RWSEM contended <= 0\nlock fixture_rwsen contended <= 0\n"
		   "caller kernel_restart contended <= 0\ncaller kernel_restard contended <= 0\n"
		   "caller mutex_lock contended <= 0\n");
	result = run(CHECK "/tmp/budgets -- echo ok 6");
	EXPECT_EQ(1, result.status);
	EXPECT_HAS(result.out, "\nok 1 lock FIXTURE_RWSEM contended <= 0\n");
	EXPECT_HAS(result.out, "\nnot ok 2 lock fixture_rwsen contended <= 0 # ERROR no lock named");
	EXPECT_HAS(result.out, "\nok 3 caller kernel_restart contended <= 0\n");
	EXPECT_HAS(result.out, "\nnot ok 4 caller kernel_restard contended <= 0 # ERROR no caller named");
	EXPECT_HAS(result.out, "\nnot ok 5 caller mutex_lock contended <= 0 # ERROR");
	EXPECT_LACKS(result.out, "ok 6");
	EXPECT_EQ(125, run(CHECK "/tmp/budgets --bisect -- true").status);
}

/* The kernel finds the lock by a name that the recording does not have for it. */
TEST(lock_in_disguise_does_not_pass_for_calm)
{
	write_file("/tmp/budgets", "lock Fixture_cells+0 contended <= 0\n");
	EXPECT_HAS(run(CHECK "/tmp/budgets -- " RUN(INSTANT_WAIT)).out, "# ERROR the run has no lock by that name");
}

TEST(share_of_samples)
{
	struct result result;

	write_file("/tmp/budgets",
		   "dso [lockctl_fixture] samples > 2%\ndso [lockctl_fixture] samples <= 2%\n");
	result = run("lockctl check /tmp/budgets -- " RUN("hammer computing 1000 1000"));
	EXPECT_HAS(result.out, "\nok 1 dso [lockctl_fixture] samples > 2%\n");
	EXPECT_HAS(result.out, "\nnot ok 2 dso [lockctl_fixture] samples <= 2%\n");
}

TEST(full_table_does_not_pass)
{
	struct result result;

	write_file("/tmp/budgets", "lock fixture_mutex wait_total < 1s\n");
	result = run(CHECK "/tmp/budgets -M 16 -- " RUN("sweep 5000"));
	EXPECT_EQ(1, result.status);
	EXPECT_HAS(result.out, "# ERROR the run could not fully record");
}

TEST(broken_workload_is_no_verdict_on_the_kernel)
{
	struct result result;
	struct job job;

	write_file("/tmp/budgets", "lock fixture_mutex contended < 1\n");
	result = run(CHECK "/tmp/budgets -o /tmp/failed -- sh -c 'exit 4'");
	EXPECT_EQ(1, result.status);
	EXPECT_HAS(result.out, "\nnot ok 2 measurement # ERROR 'sh' exited with status 4\n");
	EXPECT_EQ(125, run("lockctl check /tmp/budgets --bisect -i /tmp/failed").status);
	EXPECT_EQ(125, run(CHECK "/tmp/budgets --bisect -- sh -c '%s; exit 1'", DO("contend mutex 2 1")).status);
	EXPECT_EQ(125, run(CHECK "/tmp/budgets --bisect -- /no/such/bench").status);

	job = job_begin(CHECK "/tmp/budgets");
	kill(job.pid, SIGTERM);
	EXPECT_HAS(job_finish(job).out, "# ERROR the run was cut short");
}

#define CHECK_CALM	CHECK "/tmp/budgets -L fixture_cells "

TEST(work_in_the_background_is_measured_and_an_idle_daemon_passes)
{
	struct result result;

	write_file("/tmp/budgets", "lock fixture_cells contended < 1\n");
	write_file("/tmp/load", "sleep 0.5\n" DO(INSTANT_WAIT) "\n");
	EXPECT_HAS(run(CHECK_CALM "-- sh -c 'setsid sh /tmp/load &'").out, "(1 wait)\nnot ok 1 lock");
	result = run(CHECK_CALM "-- sh -c 'setsid sleep 1000 &'");
	EXPECT_EQ(0, result.status);
	EXPECT_HAS(result.err, "left 'sleep' idle, and lockctl ended it");
}

/* With a child that it has inherited, lockctl measures and saves in a process of its own. */
TEST(work_that_goes_on_unmeasured_does_not_pass)
{
	struct result result;

	write_file("/tmp/budgets", "lock fixture_cells contended < 1\n");
	write_file("/tmp/load", "sleep 1000\n" DO(INSTANT_WAIT) "\n");
	write_file("/tmp/outer", "sleep 1 &\nexec " CHECK_CALM "-o /tmp/left -- sh -c 'setsid sh /tmp/load &'\n");
	result = run("sh /tmp/outer");
	EXPECT_EQ(1, result.status);
	EXPECT_HAS(result.out, "# ERROR the run ended while a process that its command had started");
	EXPECT_EQ(125, run("lockctl check /tmp/budgets --bisect -i /tmp/left").status);
	EXPECT_HAS(run("lockctl report -i /tmp/left").out, "a run ended while a process");
}

TEST(results_do_not_replace_the_script_that_is_measured)
{
	write_file("/tmp/budgets", "all contended < 1\n");
	write_file("/tmp/load", "true\n");
	EXPECT_EQ(2, run(CHECK "/tmp/budgets --output /tmp/load -- sh /tmp/load").status);
	EXPECT_EQ(2, run("lockctl con -t --output /tmp/load -- sh /tmp/load").status);
	EXPECT_STREQ("true\n", read_file("/tmp/load", NULL));
}

TEST(machine_that_cannot_measure_skips)
{
	struct result result;

	write_file("/tmp/budgets", "all contended < 1\n");
	ASSERT_EQ(0, setuid(65534));
	result = run(CHECK "/tmp/budgets -- true");
	EXPECT_EQ(4, result.status);
	EXPECT_HAS(result.out, "KTAP version 1\n1..0 # SKIP ");
	EXPECT_EQ(125, run(CHECK "/tmp/budgets --bisect -- true").status);
}

TEST_HARNESS_MAIN
