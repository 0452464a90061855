// SPDX-License-Identifier: GPL-2.0-only
/* What an experiment prints, from findings that are made by hand. */
#include <float.h>
#include <json-c/json.h>
#include <math.h>

#include "output/experiment.h"
#include "output/format.h"
#include "unit.h"

#define CONCLUSION								\
	"inode.i_rwsem is a bottleneck: held 91% of the time, about 14 us each time.\n"	\
	"  hold time 10% shorter                 +10% (5..15)\n"			\
	"  hold time 25% shorter                 +28% (18..38)\n"		\
	"  hold time 50% shorter                 +70% (30..110)\n"		\
	"  25% of the section outside the lock   +20% (15..25)\n"		\
	"  no contention at all                  +52% (46..58)    then zone.lock is the limit\n"

static const struct style text, quiet = { .quiet = true }, csv = { .separator = "," },
			  quiet_csv = { .separator = ",", .quiet = true }, json = { .json = true };

/* Each test runs in a process of its own, and may change these. */
static struct recording recording = {
	.elapsed_ns = 42 * NSEC_PER_SEC,
	.experiment = { true, METRIC_PROGRESS, "syscalls:sys_enter_unlinkat", 60 * NSEC_PER_SEC },
};

static struct trial trials[] = {
	{
		"inode.i_rwsem", METHOD_END, ENDING_SETTLED, .hold_ns = 14000,
		.levels = { {}, { 3500, 3500 }, { 7000, 7000 }, { 14000, 14000 }, { 14000, 14000, true } },
	}, {
		"mmap_lock", METHOD_TIMER, ENDING_BUDGET, .spoiled = 2,
		.levels = { {}, { 0, 500000 }, { 0, 500000, true } },
	}, {
		"tasklist_lock", METHOD_NONE, ENDING_INTERRUPTED,
	},
};

static struct finding findings[] = {
	{
		&trials[0], VERDICT_BOTTLENECK, "held 91% of the time, about 14 us each time",
		.rounds = 12, .has_intervals = true, .held_share = 0.91, .reach = 0.97,
		.levels = {
			{ &trials[0].levels[0], 61234, { 1, 1, 1 }, 3.1 },
			{ &trials[0].levels[1], 50151, { 0.819, 0.79, 0.848 }, 3.35, 0.17, 90, 315000 },
			{ &trials[0].levels[2], 41700, { 0.681, 0.655, 0.707 }, 3.5, 0.29 },
			{ &trials[0].levels[3], 31474, { 0.514, 0.49, 0.538 }, 3.62, 0.44 },
			{ &trials[0].levels[4], 60377, { 0.986, 0.955, 1.017 }, 2.31, 0.83 },
		},
		.nr_levels = 5,
		.predictions = {
			{ 0.1, 0, { 1.1, 1.05, 1.15 } }, { 0.25, 0, { 1.28, 1.18, 1.38 } },
			{ 0.5, 0, { 1.7, 1.3, 2.1 }, true },
		},
		.nr_predictions = 3,
		.predicts = true,
		.moved = { { 0.25, 0, { 1.2, 1.15, 1.25 } }, { 1, 0, { 1.5, 1.4, 1.6 } } },
		.nr_moved = 2,
		.uncontended = { 1, 0, { 1.52, 1.46, 1.58 }, .next = "zone.lock" },
	}, {
		&trials[1], VERDICT_NOT_BOTTLENECK, "pauses cost no more than the placebo",
		.rounds = 30, .has_intervals = true, .held_share = -1, .reach = -1,
		.levels = {
			{ &trials[1].levels[0], 61000, { 1, 1, 1 }, 0.02 },
			{ &trials[1].levels[1], 60756, { 0.996, 0.981, 1.011 }, 0.04, 0.021, 500, 1, 7 },
			{ &trials[1].levels[2], 60695, { 0.995, 0.979, 1.012 }, 0.02, 0.02, 480 },
		},
		.nr_levels = 3,
	}, {
		&trials[2], VERDICT_INCONCLUSIVE, "nothing was measured", "a longer run",
		.held_share = -1, .reach = -1, .rank = 0.77,
	},
};

/* The result lasts until the next call. */
static const char *shown(const struct style *style, size_t first, size_t count)
{
	static char *output;
	size_t size;
	FILE *out;

	free(output);
	out = check_alloc(open_memstream(&output, &size));
	render_experiment(out, style, &recording, &(struct finding_list){ findings + first, count });
	fclose(out);
	return output;
}

/* The JSON at @pointer, without blanks. */
static char *json_at(const char *pointer)
{
	struct json_object *root = check_alloc(json_tokener_parse(shown(&json, 0, 3))), *value;
	char *found = xstrdup(json_pointer_get(root, pointer, &value) ? "absent" :
			      json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));

	json_object_put(root);
	return found;
}

static size_t widest_line(const char *lines)
{
	size_t widest = 0;

	for (; *lines; lines = strchr(lines, '\n') + 1)
		widest = max_u64(widest, strcspn(lines, "\n"));
	return widest;
}

UNIT(text_of_a_bottleneck)
{
	EXPECT_STREQ("Throughput is measured by the progress of syscalls:sys_enter_unlinkat.\n"
		     "\n"
		     "inode.i_rwsem: delayed at contention_end, covering 97% of its hold time\n"
		     "12 rounds; stopped because more rounds would not change the result\n"
		     "\n"
		     "   delay  progress/s   speed  95% interval  waiters  injected  -51%           0\n"
		     " control       61234                           3.10                           *\n"
		     " 3.50 us       50151  -18.1%  -21.0..-15.2     3.35       17%           -*-   |\n"
		     " 7.00 us       41700  -31.9%  -34.5..-29.3     3.50       29%       -*-       |\n"
		     "14.00 us       31474  -48.6%  -51.0..-46.2     3.62       44%  -*             |\n"
		     " placebo       60377   -1.4%     -4.5..1.7     2.31       83%                -*-\n"
		     "\n"
		     "The placebo is a delay of 14.00 us outside the critical section.\n"
		     "\n"
		     CONCLUSION, shown(&text, 0, 1));
}

UNIT(quiet_text_is_the_conclusions)
{
	EXPECT_STREQ(CONCLUSION
		     "mmap_lock is not a bottleneck: pauses cost no more than the placebo.\n"
		     "tasklist_lock: inconclusive: nothing was measured.\n"
		     "What would help: a longer run.\n", shown(&quiet, 0, 3));
}

UNIT(a_time_stays_on_one_line)
{
	trials[0].lock = "super_block.s_vfs_rename_mutex";
	EXPECT_HAS(shown(&quiet, 0, 1), "of the time, about\n14 us each time.\n");
}

UNIT(a_timer_shows_pauses_where_delays_are_unknown)
{
	const char *output = shown(&text, 1, 1);

	EXPECT_HAS(output, "mmap_lock: delayed by pausing the owner from a timer, covering an unknown share");
	EXPECT_HAS(output, "\n30 rounds; stopped because the --budget");
	EXPECT_HAS(output, "\n    pause  progress/s");
	EXPECT_HAS(output, "\n500.00 us  ");
	EXPECT_HAS(output, "placebo is a pause of 500.00 us");
	trials[0].levels[1].delay_ns = 0;
	EXPECT_HAS(shown(&text, 0, 1), "\npause 3.50 us  ");
}

UNIT(dropped_data_is_shown)
{
	EXPECT_HAS(shown(&text, 1, 1), "\n7 delays of mmap_lock skipped, 980 injected.\n");
	EXPECT_HAS(shown(&text, 1, 1), "\n2 rounds on mmap_lock left out");
	findings[1].nr_levels = 0;
	findings[1].rounds = 0;
	EXPECT_HAS(shown(&text, 1, 1), "finished, because the --budget was used up\n2 rounds on mmap_lock");
}

UNIT(figures_follow_the_metric)
{
	findings[0].levels[0].figure = 1.25;
	findings[0].levels[1].figure = 0.5;
	recording.experiment.metric_kind = METRIC_LOWER;
	EXPECT_HAS(shown(&text, 0, 1), "lower is better");
	EXPECT_HAS(shown(&text, 0, 1), " metric ");
	EXPECT_HAS(shown(&text, 0, 1), " 0.500 ");
	EXPECT_NEW_STRING("\"metric\"", json_at("/measure"));
	EXPECT_NEW_STRING("true", json_at("/lower_is_better"));
	recording.experiment = (struct experiment_data){ true, METRIC_ELAPSED };
	EXPECT_HAS(shown(&text, 0, 1), " time/run ");
	EXPECT_HAS(shown(&text, 0, 1), " 500.00 ms ");
	EXPECT_NEW_STRING("absent", json_at("/source"));
}

UNIT(too_few_rounds_give_ranges_only_to_predictions)
{
	findings[0].has_intervals = false;
	EXPECT_LACKS(shown(&text, 0, 1), "interval");
	EXPECT_LACKS(shown(&text, 0, 1), "-21.0..");
	EXPECT_HAS(shown(&csv, 0, 1), "0.25, 1.28, 1.18, 1.38, held");
	EXPECT_NEW_STRING("absent", json_at("/results/0/levels/1/low"));
}

UNIT(ranges_are_rounded_outwards)
{
	EXPECT_STREQ("18..38", range_in_percent(&(struct estimate){ 1, 1.18, 1.38 }, 0).text);
	EXPECT_STREQ("18..39", range_in_percent(&(struct estimate){ 1, 1.189, 1.381 }, 0).text);
	EXPECT_STREQ("-2.1..0.0", range_in_percent(&(struct estimate){ 1, 0.9799, 0.9991 }, 1).text);
	EXPECT_STREQ("+0.0%", change_in_percent(0.9999, 1).text);
	EXPECT_EQ(1, places_of_change(1.0994));
	EXPECT_EQ(0, places_of_change(1.0996));
}

UNIT(cuts_can_be_times_and_many)
{
	findings[0].predictions[0] = (struct prediction){ 0.3125, 5000, { 1.042, 1.0119, 1.1231 } };
	findings[0].nr_predictions = 1;
	EXPECT_HAS(shown(&quiet, 0, 1), "\n  hold time 5.00 us (31%) shorter       +4.2% (1.1..12.4)\n");
	EXPECT_NEW_STRING("5000", json_at("/results/0/predictions/0/cut_ns"));
	findings[0].predictions[3] = (struct prediction){ 0.625, 0, { 2, 1, 3 }, true };
	findings[0].nr_predictions = 4;
	EXPECT_HAS(shown(&quiet, 0, 1), "\n  hold time 62.5% shorter               +100% (0..200)\n");
}

UNIT(fixes_name_the_site_and_the_callee)
{
	recording.experiment.site = "f";
	EXPECT_HAS(shown(&quiet, 0, 1), "\n  hold time in f 25% shorter  ");
	EXPECT_HAS(shown(&quiet, 0, 1), "\n  no lock in f                               +50% (40..60)\n");
	recording.experiment.move = "g";
	EXPECT_HAS(shown(&quiet, 0, 1), "\n  g in f 25% shorter  ");
	EXPECT_HAS(shown(&quiet, 0, 1), "\n  25% of g in f outside the lock   +20% (15..25)\n"
					"  all of g in f outside the lock   +50% (40..60)\n");
	EXPECT_NEW_STRING("\"f\"", json_at("/site"));
	EXPECT_NEW_STRING("\"g\"", json_at("/move"));
}

UNIT(a_replay_needs_no_rounds)
{
	trials[0] = (struct trial){ "lock", .projection = { 12, 240 * NSEC_PER_MSEC, 900, 800, 70, .fidelity = 0.97 } };
	findings[0].rounds = 0;
	findings[0].nr_levels = 0;
	EXPECT_HAS(shown(&text, 0, 1), "\nlock: replayed 900 acquisitions from 240 ms of trace;");
	EXPECT_HAS(shown(&text, 0, 1), "-3%");
	EXPECT_HAS(shown(&text, 0, 1), "no contention at all");
	EXPECT_LACKS(shown(&text, 0, 1), "round");
	EXPECT_LACKS(shown(&text, 0, 1), "not delayed");
	EXPECT_NEW_STRING("{\"windows\":12,\"traced_ns\":240000000,\"acquired\":900,\"sections\":800,\"fixable_ns\":70,\"sharing_ns\":0,\"waiters\":0,\"hooks_share\":0,\"fidelity\":0.97,\"hookless_speed\":0,\"second_trace\":false}",
			  json_at("/results/0/trace"));
}

UNIT(sentences_wrap)
{
	static char long_name[201];

	findings[2].advice = "a workload that runs for longer, or a larger --budget, so that more rounds fit";
	EXPECT_HAS(shown(&quiet, 2, 1), "larger --budget, so that\nmore rounds fit.\n");
	trials[2].lock = memset(long_name, 'x', sizeof(long_name) - 1);
	EXPECT_HAS(shown(&quiet, 2, 1), "xxx:\ninconclusive: nothing");
}

UNIT(the_ranking_withholds_what_the_findings_do)
{
	EXPECT_HAS(shown(&text, 0, 3), "\nrank  verdict         50% shorter         lock\n"
				       "   1  bottleneck      +70% (30..110)      inode.i_rwsem\n"
				       "   2  not-bottleneck  -                   mmap_lock\n"
				       "   3  inconclusive    -                   tasklist_lock\n");
	EXPECT_HAS(shown(&text, 1, 2), "\nrank  verdict         lock\n");
	EXPECT_LACKS(shown(&text, 0, 3), "\x20\n");
}

UNIT(no_findings)
{
	EXPECT_STREQ("The pilot run found no contended lock; -L LOCK tests one anyway.\n",
		     shown(&text, 0, 0));
	EXPECT_HAS(shown(&quiet, 0, 0), "no contended lock");
	EXPECT_STREQ("", shown(&quiet_csv, 0, 0));
	EXPECT_HAS(shown(&json, 0, 0), "\"results\": [");
}

UNIT(csv_has_a_line_for_each_prediction)
{
	findings[0].reason = "held, often";
	EXPECT_STREQ("# output: lock, verdict, method, hold_cut, speedup, low, high, reason\n"
		     "inode.i_rwsem, bottleneck, contention_end, 0.1, 1.1, 1.05, 1.15, held\\x2c often\n"
		     "inode.i_rwsem, bottleneck, contention_end, 0.25, 1.28, 1.18, 1.38, held\\x2c often\n"
		     "inode.i_rwsem, bottleneck, contention_end, 0.5, 1.7, 1.3, 2.1, held\\x2c often\n"
		     "mmap_lock, not-bottleneck, timer, , , , , pauses cost no more than the placebo\n"
		     "# 7 delays of mmap_lock skipped, 980 injected\n"
		     "# 2 rounds on mmap_lock left out: lockctl ran late, or the progress counter decreased\n",
		     shown(&csv, 0, 2));
	EXPECT_LACKS(shown(&quiet_csv, 0, 3), "#");
}

UNIT(json_has_what_is_known)
{
	static const char *const values[][2] = {
		{ "/measure", "\"progress\"" },
		{ "/source", "\"syscalls:sys_enter_unlinkat\"" },
		{ "/lower_is_better", "false" },
		{ "/budget_ns", "60000000000" },
		{ "/elapsed_ns", "42000000000" },
		{ "/results/0/reach", "0.97" },
		{ "/results/0/held_share", "0.91" },
		{ "/results/0/hold_ns", "14000" },
		{ "/results/0/advice", "absent" },
		{ "/results/0/levels/0/kind", "\"control\"" },
		{ "/results/0/levels/0/delay_ns", "0" },
		{ "/results/0/levels/1",
		  "{\"kind\":\"delay\",\"delay_ns\":3500,\"pause_ns\":3500,\"figure\":50151,\"relative\":0.819,\"low\":0.79,\"high\":0.848,\"waiters\":3.35,\"injected\":90,\"injected_ns\":315000,\"skipped\":0}" },
		{ "/results/0/levels/4/kind", "\"placebo\"" },
		{ "/results/0/predictions/1",
		  "{\"hold_cut\":0.25,\"speedup\":1.28,\"low\":1.18,\"high\":1.38,\"rough\":false}" },
		{ "/results/0/predictions/2/rough", "true" },
		{ "/results/0/moved/1/speedup", "1.5" },
		{ "/results/0/uncontended",
		  "{\"hold_cut\":1,\"speedup\":1.52,\"low\":1.46,\"high\":1.58,\"rough\":false,\"next\":\"zone.lock\"}" },
		{ "/results/0/next", "\"zone.lock\"" },
		{ "/results/1/uncontended", "absent" },
		{ "/results/1/verdict", "\"not-bottleneck\"" },
		{ "/results/1/levels/1/delay_ns", "absent" },
		{ "/results/2",
		  "{\"lock\":\"tasklist_lock\",\"verdict\":\"inconclusive\",\"reason\":\"nothing was measured\",\"advice\":\"a longer run\",\"method\":\"none\",\"rounds\":0,\"spoiled\":0,\"ended_by\":\"interrupted\",\"levels\":[],\"predictions\":[],\"moved\":[]}" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		EXPECT_NEW_STRING(values[i][1], json_at(values[i][0]));
}

UNIT(hostile_text_is_escaped)
{
	static const struct style *const styles[] = { &text, &quiet, &csv, &json };
	char *hostile = "=%s\x1b[2J\xff\rz\nz";

	recording.experiment.source = hostile;
	recording.experiment.site = hostile;
	recording.experiment.move = hostile;
	findings[0].uncontended.next = hostile;
	trials[1].lock = hostile;
	findings[1].reason = hostile;
	findings[1].advice = hostile;
	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		const char *output = shown(styles[i], 0, 3);

		EXPECT_EQ(NULL, strpbrk(output, "\x1b\xff\r"));
		EXPECT_LACKS(output, "\nz");
	}
	EXPECT_HAS(shown(&csv, 1, 1), "\n\\x3d%s");
}

static double odd_number(void)
{
	static const double numbers[] = {
		NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, 0, -1, 1, 1e-3, 0.5, 2.5,
		999, -9998, 999999, 9e7, 9e9, 1e300, -1e300,
	};

	return numbers[lrand48() % ARRAY_SIZE(numbers)];
}

static void scramble(struct finding *finding)
{
	finding->held_share = odd_number();
	finding->reach = odd_number();
	for (size_t i = 0; i < finding->nr_levels; i++)
		finding->levels[i] = (struct level_finding){
			finding->levels[i].level, odd_number(),
			{ odd_number(), odd_number(), odd_number() }, odd_number(), odd_number(),
		};
	for (size_t i = 0; i < finding->nr_predictions; i++)
		finding->predictions[i] = (struct prediction){
			odd_number(), i, { odd_number(), odd_number(), odd_number() },
		};
}

UNIT(no_double_spoils_any_format)
{
	static const struct style *const styles[] = { &text, &csv, &json };

	for (size_t i = 0; i < 3000; i++) {
		const struct style *style = styles[i % ARRAY_SIZE(styles)];
		const char *output;

		recording.experiment.metric_kind = i % (METRIC_PROGRESS + 1);
		scramble(&findings[0]);
		scramble(&findings[1]);
		output = shown(style, 0, 2);
		ASSERT_EQ(NULL, strcasestr(output, "nan") ?: strcasestr(output, "inf"))
			TH_LOG("%s", output);
		if (style == &text)
			ASSERT_GE(100, widest_line(output)) TH_LOG("%s", output);
		if (style == &json)
			ASSERT_EQ(1, json_object_put(json_tokener_parse(output)));
	}
}

TEST_HARNESS_MAIN
