// SPDX-License-Identifier: GPL-2.0-only
/* Has a guest of its own, since a kernel never trusts its TSC again. */
#include "harness.h"
#include "helpers.h"

#define ONE_WAIT	"-L fixture_cells " RUN("script b0:1 u2000 e0:0")

TEST(tsc_that_loses_the_kernels_trust_is_reported_and_then_avoided)
{
	struct result spoiled;
	struct json_object *report;

	if (!strstr(run("cat /sys/devices/system/clocksource/*/available_clocksource").out, "tsc"))
		SKIP(return, "this kernel does not trust its TSC to begin with");
	EXPECT_EQ(0, length(measure(ONE_WAIT), "doubts"));

	spoiled = run("lockctl con --json -l " RUN("distrust"));
	EXPECT_HAS(spoiled.err, "ceased to trust its cycle counter");
	EXPECT_STREQ("clock", text(spoiled.json, "doubts.0"));

	report = measure(ONE_WAIT);
	EXPECT_EQ(0, length(report, "doubts"));
	EXPECT_EQ(1, number(report, "total.contended"));
	EXPECT_GE(number(report, "elapsed_ns"), number(report, "total.wait_total"));
}

TEST_HARNESS_MAIN
