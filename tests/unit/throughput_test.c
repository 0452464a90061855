// SPDX-License-Identifier: GPL-2.0-only
/* The change in throughput: its statistics, and how diff, report and check show it. */
#include <math.h>

#include "budgets.h"
#include "invoke.h"
#include "output/report_text.h"
#include "query/throughput.h"

#define COMPARE(name, command, options) \
	RUN(name, command, (publish(&before, OLD_FD), publish(&now, NEW_FD), OLD " " NEW options))

static void put_json(struct json_object **json)
{
	json_object_put(*json);
}

#define PARSED(name, outcome)	struct json_object *name __cleanup(put_json) = json_tokener_parse((outcome).out)

/* With three runs, these two give them 99%, 100% and 101% of @mean. */
static void set_metrics(struct recording *recording, double mean, bool lower_is_better)
{
	struct recording_config *config = &recording->origin.config;

	config->metric = config->metric ?: xstrdup("[0-9]+");
	config->lower_is_better = lower_is_better;
	for (size_t i = 0; i < recording->runs.count; i++)
		recording->runs.items[i].metric = mean * (99 + i) / 100;
}

static void set_lengths(struct recording *recording, u64 mean_ns)
{
	recording->elapsed_ns = 0;
	for (size_t i = 0; i < recording->runs.count; i++) {
		recording->runs.items[i].elapsed_ns = mean_ns * (99 + i) / 100;
		recording->elapsed_ns += recording->runs.items[i].elapsed_ns;
	}
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

UNIT(diff_leads_with_the_rate_of_progress)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "./bench");

	count_operations(&before, "file:n", 13382);
	count_operations(&now, "file:n", 2 * 26134);
	now.elapsed_ns *= 2;
	COMPARE(text, diff, "");
	COMPARE(csv, diff, " -x,");
	COMPARE(as_json, diff, " --json");
	PARSED(json, as_json);

	EXPECT_TRUE(starts_with(text.out, "throughput: +95% (noise unknown), from 13382 to 26134 operations per second\n"));
	EXPECT_HAS(csv.out, "\n# throughput: 13382.000000, 26134.000000, 0.952922, ");
	EXPECT_STREQ("13382.0", json_at(json, "/throughput/before"));
	EXPECT_STREQ("26134.0", json_at(json, "/throughput/after"));
	EXPECT_STREQ("0.952922", json_at(json, "/throughput/change"));
	EXPECT_STREQ("absent", json_at(json, "/throughput/noise"));
}

UNIT(falling_cost_is_rising_throughput)
{
	MADE(before, 3, "./bench");
	MADE(now, 3, "./bench");

	set_metrics(&before, 6000, true);
	set_metrics(&now, 4000, true);
	COMPARE(lower, diff, "");
	COMPARE(as_json, diff, " --json");
	PARSED(json, as_json);
	set_metrics(&now, 4000, false);
	COMPARE(mixed, diff, "");
	set_metrics(&before, 6000, false);
	COMPARE(higher, diff, "");
	set_metrics(&now, 6060, false);
	COMPARE(same, diff, "");

	/* The margin of the logarithm is 2.78 * 1% * sqrt(2 * (1 / 3 + 1 / 4)) = 0.030. */
	EXPECT_HAS(lower.out, "throughput: +50% +-4.4%, from 6000 to 4000 by '[0-9]+'; lower is better\n");
	EXPECT_STREQ("0.500000", json_at(json, "/throughput/change"));
	EXPECT_STREQ("false", json_at(json, "/throughput/within_noise"));
	EXPECT_HAS(mixed.out, "unknown, because " OLD " and " NEW " were not recorded with the same --metric\n");
	EXPECT_HAS(higher.out, "throughput: -33% +-2.0%, from 6000 to 4000 by '[0-9]+'\n");
	EXPECT_HAS(same.out, "throughput: no change beyond the noise (+1.0% +-3.0%)");
}

UNIT(elapsed_time_counts_only_if_it_measures_the_work)
{
	static const struct {
		const char *command;
		u64 before_ms, after_ms;
		const char *expected;
	} cases[] = {
		{ "make -j4", 4500, 3000, "throughput: +50% +-4.4%, from 4.50 s to 3.00 s per run\n\n" },
		{ "-a make", 3000, 4500, "throughput: -33% " },
		{ "./bench.sh", 5100, 5110, "per run\nIf the command runs for a fixed time" },
		{ "stress-ng --fork 2 -t 5", 5900, 5200, "seems to run for 5.0 s at any speed" },
		{ "fio --runtime=1m", 62000, 61000, "seems to run for 1.0 m" },
		{ "-a sleep 0.5", 520, 520, "seems to run for 500 ms" },
		{ "--duration 5 make", 5000, 5000, "is its --duration" },
		{ "-p 1 make", 4500, 3000, "did not measure a command" },
		{ "-a", 4500, 3000, "did not measure a command" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		MADE(before, 3, cases[i].command);
		MADE(now, 3, cases[i].command);

		set_lengths(&before, cases[i].before_ms * MS);
		set_lengths(&now, cases[i].after_ms * MS);
		COMPARE(text, diff, "");
		COMPARE(json, diff, " --json");
		COMPARE(told, diff, " --per run");

		EXPECT_HAS(text.out, cases[i].expected);
		EXPECT_EQ(!strstr(text.out, "unknown"), !!strstr(json.out, "\"throughput\""));
		EXPECT_LACKS(told.out, "seems");
	}
}

UNIT(failed_run_is_not_a_fast_one)
{
	MADE(before, 2, "./bench");
	MADE(now, 2, "./bench");

	now.runs.items[1] = (struct run){ MS, .cut_short = true };
	COMPARE(some, diff, "");
	now.runs.items[0].left_running = true;
	COMPARE(none, diff, "");

	EXPECT_HAS(some.out, "from 1.00 s to 1.00 s per run");
	EXPECT_HAS(none.out, "unknown, because " NEW " has no complete run\n");
}

UNIT(last_digit_of_a_metric_is_noise)
{
	MADE(before, 3, "./bench");
	MADE(now, 3, "./bench");

	set_metrics(&before, 1, false);
	set_metrics(&now, 1, false);
	for (int steps = 1; steps <= 2; steps++) {
		for (size_t i = 0; i < 3; i++) {
			before.runs.items[i].metric = 52 / 100.0;
			now.runs.items[i].metric = (52 + steps) / 100.0;
		}
		COMPARE(text, diff, "");

		EXPECT_EQ(steps == 1, !!strstr(text.out, "no change beyond the noise"));
	}
}

static double normal(void)
{
	return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

static void draw_metrics(struct recording *recording, double typical, double spread, double drift)
{
	double offset = drift * normal();

	for (size_t i = 0; i < recording->runs.count; i++)
		recording->runs.items[i].metric = typical * exp(spread * (offset + normal()));
}

/* The drift, in standard deviations of a run, affects all runs of a recording alike. */
UNIT(interval_covers_the_true_change)
{
	static const struct {
		size_t runs[2];
		double ratio, spread, drift;
	} cases[] = {
		{ { 2, 2 }, 1, 0.1 }, { { 3, 3 }, 1, 0.05 }, { { 5, 5 }, 1, 0.05 }, { { 5, 5 }, 1, 0.3 },
		{ { 5, 1 }, 1, 0.05 }, { { 5, 5 }, 3, 0.05 }, { { 3, 10 }, 0.5, 0.1 },
		{ { 5, 5 }, 1, 0.05, 0.5 }, { { 20, 20 }, 1, 0.05, 0.5 },
	};

	srand48(7);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		MADE(a, cases[i].runs[0], "x");
		MADE(b, cases[i].runs[1], "x");
		struct throughput throughput;
		int misses = 0;

		set_metrics(&a, 1, false);
		set_metrics(&b, 1, false);
		for (int trial = 0; trial < 4000; trial++) {
			draw_metrics(&a, 1000, cases[i].spread, cases[i].drift);
			draw_metrics(&b, 1000 * cases[i].ratio, cases[i].spread, cases[i].drift);
			throughput_compare(&throughput, &(struct side){ "a", &a }, &(struct side){ "b", &b }, false);
			misses += cases[i].ratio - 1 < throughput.low || cases[i].ratio - 1 > throughput.high;
		}
		TH_LOG("case %zu: %d of 4000", i, misses);
		EXPECT_TRUE(misses > 10 && misses < 200);
	}
}

UNIT(report_of_two_is_a_block_for_a_commit_message)
{
	MADE(before, 3, "./bench");
	MADE(now, 3, "./bench");

	before.origin.kernel = xstrdup("6.12");
	now.origin.kernel = xstrdup("6.12-fix");
	set_metrics(&before, 4000, false);
	set_metrics(&now, 6000, false);
	for (u32 run = 0; run < 3; run++) {
		add_waits(&before, run, "super_block.s_vfs_rename_mutex", "f+0x1", 99 + run, MS);
		add_waits(&now, run, "super_block.s_vfs_rename_mutex", "f+0x1", 9 + run, MS);
		add_waits(&now, run, "minor", "f+0x1", 1, 1000);
	}
	COMPARE(text, report, "");
	COMPARE(all, report, " -qv");
	COMPARE(json, report, " --json --per second");
	COMPARE(of_diff, diff, " --json");

	EXPECT_STREQ("Throughput: +50% +-4.4%, from 4000 to 6000 by '[0-9]+'\n\n"
		     "   before     after  change   noise   waiting per run\n"
		     "100.00 ms  10.00 ms    -90%  +-2.3%   super_block.s_vfs_rename_mutex\n"
		     "100.00 ms  10.00 ms    -90%  +-2.3%   total\n\n"
		     "Command: ./bench\n"
		     "Machine before: Linux 6.12\n"
		     "Machine after:  Linux 6.12-fix\n"
		     "Runs under lockctl record: 3 of 1.00 s before, 3 of 1.00 s after\n"
		     "The noise is a 95% margin.\n", text.out);
	EXPECT_HAS(all.out, "minor (mutex)");
	EXPECT_LACKS(all.out, "Machine");
	EXPECT_STREQ(of_diff.out, json.out);
}

UNIT(block_is_fit_for_mail_and_keeps_its_warnings)
{
	char *name __autofree = xasprintf("%080d\n#\033[2J --- %080d", 0, 0);
	MADE(before, 1, "./bench");
	MADE(now, 1, name);

	set_metrics(&now, 1e30 / 2, false);
	now.origin.kernel = xstrdup(name);
	add_waits(&now, 0, name, "f+0x1", 1, BIT_ULL(60));
	add_samples(&before, 0, name, name, 1);
	add_samples(&now, 0, name, name, 1000000);
	add_overflow(&now, 7);
	COMPARE(text, report, "");

	EXPECT_HAS(text.out, "Warning: " NEW ": 7 waits summed as (other)");
	EXPECT_HAS(text.out, "One run of each cannot tell");
	for (char *rest = text.out, *line; (line = strsep(&rest, "\n"));)
		EXPECT_TRUE(strlen(line) <= MAIL_WIDTH && *line != '#' && *line != '-' && !strchr(line, '\033'));
}

UNIT(rules_on_throughput_and_noise_are_parsed)
{
	static const char *const cases[][2] = {
		{ "ALL Throughput at least 2e4/s", "all throughput/s >= 20000" },
		{ "all elapsed under 1500 ms", "all elapsed < 1.5s" },
		{ "all metric <= 0.5", "all metric <= 0.5" },
		{ "all throughput drops at most 5% Beyond  the noise # why", "all throughput drops <= 5% beyond noise" },
		{ "all throughput drops < 0%", "all throughput drops < 0%" },
		{ "lock a spin grows <= 5%/op beyond noise", "lock a spin/op grows <= 5% beyond noise" },
		{ "lock a throughput > 1", "FILE: line 1: throughput is a figure of the whole run; write 'all throughput'" },
		{ "all elapsed/s < 1s", "FILE: line 1: elapsed cannot be given per second" },
		{ "all elapsed < 1s beyond noise", "FILE: line 1: 'beyond noise' is for a rule with 'grows' or 'drops'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_NEW_STRING(cases[i][1], respelled(cases[i][0]));
}

UNIT(check_gates_on_throughput_and_elapsed_time)
{
	MADE(before, 3, "./bench");
	MADE(now, 3, "./bench");

	set_lengths(&before, 2000 * MS);
	set_lengths(&now, 2500 * MS);
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "all elapsed <= 2.5s", 0, "# measured 2.50 s (3 runs)\n" },
			{ "all elapsed < 2.4s", 1, "\nnot ok 1" },
			{ "all elapsed grows <= 24%", 1, "+25.0% +-3.7%, from 2.00 s (3 runs) to 2.50 s" },
			{ "all elapsed grows <= 24% beyond noise", 0, "by less than the noise" },
			{ "all elapsed grows <= 20% beyond noise", 1, "\nnot ok 1" },
			{ "all throughput drops <= 20%", 0, "-20.0%" },
			{ "all throughput grows >= -19%", 1, "-20.0%" },
			{ "all throughput drops <= 19% beyond noise", 0, "\nok 1" },
			{ "all throughput drops <= 17% beyond noise", 1, "\nnot ok 1" },
			{ "all throughput > 1", 4, "has no rate" },
			{ "all metric > 1", 4, "without --metric" });
	count_operations(&now, "file:n", 5000);
	set_metrics(&before, 100, true);
	set_metrics(&now, 200, true);
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "all throughput/s >= 2000", 0, "2000 operations per second" },
			{ "all throughput/s >= 2001", 1, "\nnot ok 1" },
			{ "all throughput/s drops < 5%", 4, "the same --progress" },
			{ "all throughput >= 100", 4, "not a rate" },
			{ "all throughput drops < 5%", 1, "-50.0%" },
			{ "all metric grows < 5%", 1, "+100.0%" },
			{ "all metric < 201", 0, "200 (3 runs)" });
}

UNIT(time_limit_is_no_evidence_of_speed)
{
	MADE(now, 1, "stress-ng -t 1");
	MADE(limited, 1, "--duration 1 ./bench");

	publish(&now, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "all throughput drops < 5%", 4, "seems to run for 1.0 s" },
			{ "all elapsed grows < 5%", 0, "seems to run for 1.0 s" });
	publish(&limited, OLD_FD);
	EXPECT_VERDICTS(" -i " OLD, { "all elapsed < 2s", 4, "is its --duration" });
}

UNIT(growth_within_the_noise_can_be_excused)
{
	MADE(before, 3, "./bench");
	MADE(now, 3, "./bench");
	MADE(once, 1, "./bench");

	for (u32 run = 0; run < 3; run++) {
		add_waits(&before, run, "steady", "f+0x1", 100, (99 + run) * MS);
		add_waits(&now, run, "steady", "f+0x1", 100, (119 + run) * MS);
		add_waits(&before, run, "wild", "f+0x1", 100, (50 + 50 * run) * MS);
		add_waits(&now, run, "wild", "f+0x1", 100, (70 + 50 * run) * MS);
		add_waits(&now, run, "fresh", "f+0x1", 100 + run, MS);
		add_samples(&before, run, "cc", "rare", 10);
		add_samples(&now, run, "cc", "rare", 12);
	}
	add_waits(&now, 0, "stray", "f+0x1", 1, MS);
	add_waits(&once, 0, "wild", "f+0x1", 100, MS);
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "lock wild wait_total grows <= 10%", 1, "+20.0%" },
			{ "lock wild wait_total grows <= 10% beyond noise", 0, "by less than the noise" },
			{ "lock wild avg_wait grows <= 10% beyond noise", 0, "by less than the noise" },
			{ "lock steady wait_total grows <= 10% beyond noise", 1, "+20.0% +-3.6%" },
			{ "lock steady avg_wait grows <= 10% beyond noise", 1, "+20.0% +-3.6%" },
			{ "lock steady wait_total grows <= 18% beyond noise", 0, "\nok 1" },
			{ "lock fresh contended grows <= 10% beyond noise", 1, "without bound" },
			{ "lock stray contended grows <= 10% beyond noise", 0, "without bound" },
			{ "function rare samples grows <= 0% beyond noise", 0, "by less than the noise" });
	publish(&once, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD " -i " OLD,
			{ "lock wild wait_total grows <= 10% beyond noise", 4, "cannot show the noise" },
			{ "all elapsed grows <= 10% beyond noise", 4, "cannot show the noise" });
}

UNIT(first_budget_limits_a_fixed_workload_in_one_function)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "./bench");

	add_samples(&before, 0, "bench", "work", 2530);
	add_samples(&now, 0, "bench", "work", 5060);
	now.elapsed_ns *= 2;
	publish(&before, OLD_FD);
	RUN(draft, check, "--init - -i " OLD);
	CHECK(doubled, draft.out, "");
	RUN(same, check, RULES " -i " OLD);
	((struct site *)before.profile.sites.items[0])->function = NULL;
	publish(&before, OLD_FD);
	RUN(stripped, check, "--init - -i " OLD);

	EXPECT_HAS(draft.out, "\nall elapsed <= 1.5s ");
	EXPECT_HAS(draft.out, "\nfunction work cpu_time/run <= 4s ");
	EXPECT_HAS(same.out, "pass:2 fail:0 skip:0 error:0");
	EXPECT_HAS(doubled.out, "pass:0 fail:2 skip:0 error:0");
	EXPECT_HAS(stripped.out, "\ndso bench cpu_time/run <= 4s ");
}

UNIT(first_budget_limits_the_rate_or_the_metric)
{
	MADE(now, 1, "stress-ng -t 1");

	count_operations(&now, "file:n", 3100);
	publish(&now, NEW_FD);
	RUN(rate, check, "--init - -i " NEW);
	set_metrics(&now, 100, true);
	publish(&now, NEW_FD);
	RUN(cost, check, "--init - -i " NEW);

	EXPECT_HAS(rate.out, "\nall throughput/s >= 2000 ");
	EXPECT_HAS(cost.out, "\nall metric <= 150 ");
}

UNIT(bad_use_is_refused)
{
	RUN(no_command, record, "--metric x");
	RUN(no_metric, record, "--lower-is-better true");
	RUN(not_live, check, "budgets -i a --metric x");
	RUN(third, report, "a b c");
	RUN(input, report, "-i a b c");
	RUN(folded, report, "--folded a b");
	RUN(per, report, "--per run");

	EXPECT_HAS(no_command.err, "output of a COMMAND");
	EXPECT_HAS(no_metric.err, "is for --metric");
	EXPECT_HAS(not_live.err, "--metric is for a live run");
	EXPECT_HAS(third.err, "'c' is a third");
	EXPECT_HAS(input.err, "-i is for one recording");
	EXPECT_HAS(folded.err, "--folded is for one recording");
	EXPECT_HAS(per.err, "--per is for two recordings");
}

TEST_HARNESS_MAIN
