// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "hold_recordings.h"
#include "query/compare.h"
#include "query/normalize.h"
#include "unit.h"

#define DIFF(name, options) \
	RUN(name, diff, (publish(&before, OLD_FD), publish(&after, NEW_FD), OLD " " NEW options))

static void put_json(struct json_object **json)
{
	json_object_put(*json);
}

#define DIFF_JSON(name, options)	DIFF(name##_run, " --json" options); \
	struct json_object *name __cleanup(put_json) = json_tokener_parse(name##_run.out)

UNIT(names_lose_only_what_a_build_adds)
{
	static const struct {
		char *(*stable)(const char *name);
		const char *name, *expected;
	} cases[] = {
		{ stable_function, "f.isra.0", "f" },
		{ stable_function, "f.constprop.0.isra.12.cold", "f" },
		{ stable_function, "f.part.3", "f" },
		{ stable_function, "f.llvm.1234567890123456789012", "f" },
		{ stable_function, "f.__uniq.123.llvm.4", "f" },
		{ stable_function, "a::operator+(int) [clone .isra.0] [clone .cold]", "a::operator+(int)" },
		{ stable_function, "runtime.mallocgc", "runtime.mallocgc" },
		{ stable_function, ".cold", ".cold" },
		{ stable_caller, "f.constprop.0+0x1f", "f" },
		{ stable_caller, "<dyn A + B>::f+0x1f", "<dyn A + B>::f" },
		{ stable_class, "inode.i_rwsem", "inode.i_rwsem" },
		{ stable_class, "&dentry+0x58", "&dentry" },
		{ stable_class, "&kmalloc-rnd-07-192+0x10", "&kmalloc-192" },
		{ stable_class, "vmlinux:lock#2+0x8", "lock" },
		{ stable_class, "sort_mutex.17", "sort_mutex" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_NEW_STRING(cases[i].expected, cases[i].stable(cases[i].name));
}

UNIT(change_of_sources_is_no_regression)
{
	MADE(before, 1, "./bench");
	MADE(after, 1, "./bench");

	add_waits(&before, 0, "a_mutex", "f+0x1", 1, MS);
	add_waits(&after, 0, "a_mutex", "f+0x1", 2, MS);
	add_typed_waits(&before, 0, LOCKCTL_TYPE_SPIN, "a_spinlock", "f+0x1", 1, MS);
	add_typed_waits(&after, 0, LOCKCTL_TYPE_SPIN, "a_spinlock", "f+0x1", 90, MS);
	add_typed_waits(&after, 0, LOCKCTL_TYPE_SOCKET, "sock.sk_lock", "f+0x1", 90, MS);
	DIFF(alike, "");
	after.sources.variant = VARIANT_PARAVIRT;
	DIFF(paravirt, "");
	after.sources.variant = VARIANT_NATIVE;
	before.sources = TRACEPOINTS;
	DIFF(hooked, "");

	EXPECT_HAS(alike.out, "a_spinlock");
	EXPECT_LACKS(alike.err, "left out");
	EXPECT_LACKS(paravirt.out, "a_spinlock");
	EXPECT_HAS(paravirt.out, "sock.sk_lock");
	EXPECT_HAS(paravirt.err, "paravirtual");
	EXPECT_HAS(hooked.out, "1.00 ms     2.00 ms    +100%            total");
	EXPECT_HAS(hooked.err, "left out: spinlock, socket");
}

UNIT(holds_and_the_waiting_that_they_cause_are_compared)
{
	MADE(before, 2, "./bench");
	MADE(after, 2, "./bench");

	see_holds(&before);
	see_holds(&after);
	for (u32 i = 0; i < 2; i++) {
		HOLDS(&before, "&dentry+0x58", 0x10, "f.isra.0+0x1", 0, 10, 10 * MS, 4 * MS, .run = i);
		HOLDS(&after, "&dentry+0x60", 0x20, "f+0x7", 0, 10, 30 * MS, 2 * MS, .run = i);
		HOLDS(&before, "&dentry+0x58", 0x10, "g+0x1", 0, 1, MS, .run = i);
		HOLDS(&after, "&dentry+0x60", 0x20, "g+0x1", 0, 1, MS, 9 * MS, .run = i);
		HOLDS(&after, "&dentry+0x60", 0x20, "outside_target+0x1", 0, 0, 0, MS, .run = i);
		HOLDS(&before, "calm", 0x30, "h+0x1", 0, 1, (1 + i) * MS, .type = SPIN, .run = i);
		HOLDS(&after, "calm", 0x30, "h+0x1", 0, 1, (2 + i) * MS, .type = SPIN, .run = i);
	}
	DIFF(text, "");
	DIFF(csv, " -x ,");
	DIFF_JSON(json, "");

	EXPECT_STREQ("", text.err);
	EXPECT_HAS(text.out, "hold time per second, by lock class\n   11.00 ms    31.00 ms    +182%");
	EXPECT_HAS(text.out, "~ h on calm (spinlock)\n");
	EXPECT_HAS(text.out, "waiting caused per second, by acquiring function\n       0 ns     9.00 ms      new");
	EXPECT_HAS(csv.out, "\ncaused_classes, ns, second, 4000000.000000, 12000000.000000, 22, 22, both, ");
	EXPECT_STREQ("\"f\"", json_at(json, "/hold_callers/rows/0/caller"));
	EXPECT_STREQ("60000000", json_at(json, "/hold_callers/rows/0/after/total"));
	EXPECT_STREQ("false", json_at(json, "/hold_callers/rows/0/within_noise"));
	EXPECT_STREQ("\"outside_target\"", json_at(json, "/caused_callers/rows/2/caller"));
	EXPECT_STREQ("\"new\"", json_at(json, "/caused_callers/rows/2/status"));
	EXPECT_STREQ("absent", json_at(json, "/caused_callers/rows/3"));
	EXPECT_STREQ("absent", json_at(json, "/hold_callers/rows/3"));
}

UNIT(hooks_for_holds_on_one_side_are_no_regression)
{
	MADE(before, 1, "./bench");
	WITH_HOLDS(after, 1);

	HOLDS(&after, "a_mutex", 0x40, "f+0x1", 0, 1, MS);
	HOLDS(&after, "a_spinlock", 0x50, "f+0x1", 0, 1, MS, .type = SPIN);
	DIFF(one, " --json");
	see_holds(&before);
	HOLDS(&before, "a_mutex", 0x40, "f+0x1", 0, 1, MS);
	before.holds.source.key &= ~LOCKCTL_KEY_STACK;
	DIFF(stacks, "");
	before.holds.source.types &= ~INLINABLE_TYPES;
	DIFF(types, "");

	EXPECT_LACKS(one.out, "hold_classes");
	EXPECT_HAS(one.err, "only " NEW " has holds; the hooks for holds slow the kernel");
	EXPECT_HAS(stacks.out, "a_spinlock");
	EXPECT_HAS(stacks.err, "only " NEW " has the stacks of holds");
	EXPECT_HAS(types.out, "a_mutex");
	EXPECT_LACKS(types.out, "a_spinlock");
	EXPECT_HAS(types.err, "are not comparable");
	EXPECT_HAS(types.err, "holds of these lock types are left out: spinlock, rwlock");
}

UNIT(overflow_counts_even_if_only_one_side_sampled_loops)
{
	MADE(before, 1, "./bench");
	MADE(after, 1, "./bench");

	add_overflow(&after, 7);
	add_samples(&after, 0, "cc", "f", 1);
	after.profile.sampling.spin_loops = true;
	DIFF(text, "");

	EXPECT_HAS(text.out, "new            (other)\n");
	EXPECT_LACKS(text.err, "not measured alike");
}

UNIT(rows_match_across_builds_and_unmatched_ones_are_marked)
{
	MADE(before, 1, "./bench");
	MADE(after, 1, "./bench");

	add_waits(&before, 0, "&dentry+0x58", "d_walk.isra.0+0x10", 10, MS);
	add_waits(&before, 0, "&dentry+0x58", "d_walk.cold+0x4", 10, MS);
	add_waits(&after, 0, "&dentry+0x60", "d_walk+0x2c", 20, 2 * MS);
	add_waits(&before, 0, "old_lock", "f+0x1", 1, 5 * MS);
	add_waits(&after, 0, "new_lock", "f+0x1", 1, 3 * MS);
	DIFF(text, "");

	EXPECT_STREQ("throughput: +0.0% (noise unknown), from 1.00 s to 1.00 s per run\n"
		     "If the command runs for a fixed time, that says nothing of its speed; record with --metric or --progress.\n\n"
		     "before: " OLD ": 1 run of 1.00 s\n"
		     "after:  " NEW ": 1 run of 1.00 s\n\n"
		     "     before       after   change            waiting per second, by lock class\n"
		     "   20.00 ms    40.00 ms    +100%            &dentry (mutex)\n"
		     "    5.00 ms           -     gone            old_lock (mutex)\n"
		     "          -     3.00 ms      new            new_lock (mutex)\n"
		     "   25.00 ms    43.00 ms     +72%            total\n\n"
		     "     before       after   change            waiting per second, by caller\n"
		     "   20.00 ms    40.00 ms    +100%            d_walk on &dentry (mutex)\n"
		     "    5.00 ms           -     gone            f on old_lock (mutex)\n"
		     "          -     3.00 ms      new            f on new_lock (mutex)\n"
		     "   25.00 ms    43.00 ms     +72%            total\n\n"
		     "One run of each cannot tell a change from noise; 'lockctl record --repeat 5' can.\n",
		     text.out);
	EXPECT_STREQ("", text.err);

	RUN(cut, diff, "-E 1 " OLD " " NEW);

	EXPECT_HAS(cut.out, "(2 more: 1 new, 1 gone)\n   25.00 ms    43.00 ms");
}

UNIT(lock_in_another_kmalloc_partition_is_the_same)
{
	MADE(before, 1, "./bench");
	MADE(after, 1, "./bench");

	add_waits(&before, 0, "&kmalloc-part-03-192+0x0", "f+0x1", 10, MS);
	add_waits(&after, 0, "&kmalloc-part-11-192+0x0", "f+0x1", 20, MS);
	DIFF(text, "");

	EXPECT_HAS(text.out, "+100%            &kmalloc-192 (mutex)\n");
	EXPECT_LACKS(text.out, "part");

	RUN(chosen, contention, "-i " NEW " -q --class -x, -F contended -k contended -L &kmalloc-192+0");

	EXPECT_STREQ("20, 1, &kmalloc-192+0x0, mutex\n", chosen.out);
}

UNIT(kernel_without_types_still_matches)
{
	MADE(before, 1, "./bench");
	MADE(after, 1, "./bench");

	*append(&add_waits(&before, 0, "dentry.d_lock", "f+0x1", 1, MS)->names.aliases) =
		xstrdup("&dentry+0x58");
	add_waits(&after, 0, "&dentry+0x60", "f+0x1", 1, MS);
	DIFF_JSON(json, "");

	EXPECT_STREQ("\"both\"", json_at(json, "/classes/rows/0/status"));
	EXPECT_STREQ("absent", json_at(json, "/classes/rows/1"));

	stpcpy(add_waits(&after, 0, "inode.i_lock", "f+0x1", 1, 1)->identity.cache, "inode_cache");
	DIFF_JSON(typed, "");

	EXPECT_STREQ("\"dentry.d_lock\"", json_at(typed, "/classes/rows/1/class"));
}

UNIT(cost_rises_although_the_share_falls)
{
	MADE(before, 1, "make");
	MADE(after, 1, "make");

	add_samples(&before, 0, "ld.so", "lookup.isra.0", 685);
	add_samples(&before, 0, "cc", "parse", 1000);
	add_samples(&after, 0, "ld.so", "lookup", 804);
	add_samples(&after, 0, "cc", "parse", 3000);
	DIFF_JSON(json, "");

	EXPECT_STREQ("\"ld.so\"", json_at(json, "/dsos/rows/1/dso"));
	EXPECT_STREQ("0.173723", json_at(json, "/dsos/rows/1/change"));
	EXPECT_STREQ("\"lookup\"", json_at(json, "/functions/rows/1/symbol"));
	EXPECT_STREQ("804", json_at(json, "/functions/rows/1/after/count"));
	EXPECT_STREQ("absent", json_at(json, "/functions/rows/1/within_noise"));
}

UNIT(cost_is_per_operation_if_both_count_them)
{
	MADE(before, 1, "./bench");
	MADE(after, 1, "./bench");

	add_waits(&before, 0, "a", "f+0x1", 1, MS);
	add_waits(&after, 0, "a", "f+0x1", 1, MS);
	after.elapsed_ns *= 2;
	count_operations(&before, "file:n", 100);
	DIFF_JSON(uncounted, "");
	RUN(refused, diff, "--per op " OLD " " NEW);
	RUN(totals, diff, "--per RUN -q " OLD " " NEW);

	EXPECT_STREQ("-0.500000", json_at(uncounted, "/classes/total/change"));
	EXPECT_HAS(uncounted_run.err, "ran 2.00 times as long");
	EXPECT_HAS(uncounted_run.err, "--progress: 'file:n' in " OLD ", but 'none'");
	EXPECT_TRUE(refused.status == 1 && strstr(refused.err, "same --progress"));
	EXPECT_HAS(totals.out, "1.00 ms     1.00 ms       0%");

	count_operations(&after, "file:n", 400);
	DIFF_JSON(counted, "");

	EXPECT_STREQ("\"operation\"", json_at(counted, "/per"));
	EXPECT_STREQ("2500.000000", json_at(counted, "/classes/rows/0/after/cost"));
	EXPECT_STREQ("", counted_run.err);
}

UNIT(same_change_is_noise_or_not_by_the_spread)
{
	MADE(before, 3, "./bench");
	MADE(after, 3, "./bench");

	for (u32 run = 0; run < 3; run++) {
		add_waits(&before, run, "steady", "f+0x1", 99 + run, MS);
		add_waits(&after, run, "steady", "f+0x1", 119 + run, MS);
		add_waits(&before, run, "wild", "f+0x1", 50 + 50 * run, MS);
		add_waits(&after, run, "wild", "f+0x1", 70 + 50 * run, MS);
		add_samples(&before, run, "cc", "rare", 1);
		add_samples(&after, run, "cc", "rare", 2);
	}
	DIFF(text, "");

	/* 2.78 * sqrt(1 / 3 + 1 / 3) ms, and 50 times that. */
	EXPECT_HAS(text.out, "+20%   +-2.3%   steady");
	EXPECT_HAS(text.out, "+20%   +-113% ~ wild");
	EXPECT_HAS(text.out, "~ rare in cc");
}

static u64 noisy_amount(double mean, double deviation)
{
	return mean + deviation * sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

UNIT(chance_is_called_a_change_one_time_in_twenty)
{
	static const struct {
		size_t runs[2];
		double deviations[2];
	} cases[] = {
		{ { 5, 5 }, { 1e4, 1e4 } }, { { 3, 8 }, { 2e4, 1e4 } }, { { 5, 1 }, { 1e4, 1e4 } },
		{ { 1, 2 }, { 1e4, 1e4 } }, { { 30, 30 }, { 1e4, 3e4 } },
	};

	srand48(7);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		MADE(a, cases[i].runs[0], "x");
		MADE(b, cases[i].runs[1], "x");
		int alarms = 0;

		for (int trial = 0; trial < 4000; trial++) {
			struct cost costs[2];
			u64 amounts[30];

			for (size_t side = 0; side < 2; side++) {
				for (size_t run = 0; run < cases[i].runs[side]; run++)
					amounts[run] = noisy_amount(1e6, cases[i].deviations[side]);
				costs[side] = cost_of(amounts, side ? &b : &a, PER_SECOND);
			}
			alarms += fabs(costs[0].value - costs[1].value) > cost_margin(costs, costs + 1, 0);
		}
		TH_LOG("%zu and %zu runs: %d of 4000", cases[i].runs[0], cases[i].runs[1], alarms);
		EXPECT_TRUE(alarms > 120 && alarms < 280);
	}
}

UNIT(each_difference_and_loss_is_told)
{
	MADE(before, 1, "-o one -a -L a --min-wait 1us ./bench");
	MADE(after, 1, "-r 2 -o other -Y mutex ./bench -j2");

	before.origin.cpus = 4;
	after.origin.cpus = 8;
	after.sources.every_mutex = true;
	*append(&after.delays) = (struct delay){ xstrdup("a"), 5 };
	add_samples(&before, 0, "cc", "f", 1);
	add_overflow(&after, 7);
	DIFF(text, "");

	EXPECT_EQ(0, text.status);
	EXPECT_HAS(text.err, "target: 'the machine' in " OLD ", but 'the command' in " NEW);
	EXPECT_HAS(text.err, "command: './bench' in " OLD ", but './bench -j2'");
	EXPECT_HAS(text.err, "filters: '-L a --min-wait 1000ns' in " OLD ", but '-Y mutex");
	EXPECT_HAS(text.err, "delays: 'none' in " OLD ", but '5ns@a'");
	EXPECT_HAS(text.err, "samples: 'cycles at 1000 Hz on x86_64'");
	EXPECT_HAS(text.err, "the samples cannot be compared");
	EXPECT_HAS(text.err, "online CPUs: '4'");
	EXPECT_HAS(text.err, "lockdep: 'off'");
	EXPECT_HAS(text.err, NEW ": 7 waits summed as (other)");
	EXPECT_HAS(text.err, NEW " has only 1 of 2 runs");
	EXPECT_HAS(text.out, "new            (other)\n");
}

UNIT(saved_command_line_is_only_read)
{
	MADE(before, 1, "--help");
	MADE(after, 1, "--from-a-later-version");
	DIFF(text, "");

	EXPECT_LACKS(text.out, "usage");
	EXPECT_HAS(text.err, "both: its target and filters are not known");
}

UNIT(names_stay_text)
{
	MADE(before, 1, "x");
	MADE(after, 1, "x");

	add_waits(&after, 0, "=a,\"\n\033[2J", "f+0x1", 1, MS);
	DIFF(text, "");
	RUN(csv, diff, "-x , -E 1 " OLD " " NEW);

	EXPECT_HAS(text.out, "=a,\"\\x0a\\x1b[2J (mutex)");
	EXPECT_HAS(csv.out, "# section, unit, per, before, after, count_before, count_after, status, noise, within_noise, caller, class, type, symbol, dso\n"
		   "classes, ns, second, 0.000000, 1000000.000000, 0, 1, new, , , , \\x3da\\x2c\\x22\\x0a\\x1b[2J, mutex, , ");
}

UNIT(bad_use_is_refused_and_every_released_file_is_read)
{
	static const struct {
		const char *options;
		int status;
		const char *message;
	} cases[] = {
		{ "tests/data/version1.data", 2, "two recordings" },
		{ "a b c", 2, "'c' is a third" },
		{ "- -", 2, "only one" },
		{ "--per hour a b", 2, "'hour' is not second" },
		{ "-a a b", 2, "unknown" },
		{ "-- -a b", 1, "no recording '-a'" },
		{ "tests/data/version1.data b --output tests/data/version1.data", 2, "would overwrite" },
		{ "tests/data/version1.data tests/data/version1-experiment.data", 1, "neither waits nor" },
		{ "tests/data/version1.data tests/data/version1-samples.data", 0, "measured differently" },
		{ "tests/data/version1.data tests/data/version1-runs.data", 0, "measured differently" },
		{ "tests/data/version1-runs.data tests/data/version1-runs.data", 0, "both: 2 waits not timed" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		RUN(result, diff, cases[i].options);

		EXPECT_EQ(cases[i].status, result.status) TH_LOG("%s: %s", cases[i].options, result.err);
		EXPECT_HAS(result.err, cases[i].message);
	}
}

TEST_HARNESS_MAIN
