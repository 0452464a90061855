// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs in an ordinary emulated guest: it sees the hypervisor bit, so its spinlocks
 * bypass the tracepoints, and it does not trust its TSC.
 */
#include "harness.h"
#include "helpers.h"
#include "util/file.h"

#define HAMMER	"-L fixture_spinlock sh -c 'for _ in 1 2 3 4; do " DO("hammer spinlock 500 200") " & done; wait'"

TEST(untraced_spinlocks_are_timed_by_the_hook)
{
	struct result result = run("lockctl con --json " HAMMER);

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	EXPECT_LACKS(run("lockctl doctor -q").out, "spinlocks");
	EXPECT_LACKS(result.err, "spinlock");
	EXPECT_TRUE(json_object_get_boolean(at(result.json, "spinlocks_traced")));
	EXPECT_LT(0, number(row_with(result.json, "caller", "take_spinlock+"), "contended"));
}

TEST(untraced_spinlocks_are_explained)
{
	struct result result = run("lockctl con --json --source tracepoints " HAMMER);

	if (!strstr(read_file("/proc/kallsyms", NULL), " virt_spin_lock_key\n"))
		SKIP(return, "this kernel has the same spinlocks under a hypervisor");
	EXPECT_HAS(result.err, "warning: spinlock waits cannot be seen");
	EXPECT_HAS(result.err, "-cpu max,-hypervisor");
	EXPECT_FALSE(json_object_get_boolean(at(result.json, "spinlocks_traced")));
	EXPECT_EQ(0, number(result.json, "total.contended"));
	EXPECT_LACKS(run("lockctl con --source tracepoints -t -Y mutex true").err, "spinlock");
}

TEST(waits_and_delays_are_timed_without_the_tsc)
{
	struct json_object *report = measure("-L fixture_mutex -J 2ms@fixture_mutex "
					     RUN("migrate mutex 5 3000"));

	EXPECT_STRNE("tsc\n", run("cat /sys/devices/system/clocksource/*/current_clocksource").out);
	EXPECT_EQ(5, number(report, "total.contended"));
	EXPECT_LE(3000000, number(report, "total.wait_min"));
	EXPECT_LE(5 * 2000000, number(report, "delays.0.injected_ns"));
	EXPECT_GE(number(report, "elapsed_ns"),
		  number(report, "total.wait_total") + number(report, "delays.0.injected_ns"));
}

TEST_HARNESS_MAIN
