// SPDX-License-Identifier: GPL-2.0-only
/* Holds in a recording's file. */
#include "hold_recordings.h"
#include "store_text.h"

#define SAMPLE		"tests/data/version2-holds.data"

UNIT(rows_add_up_over_segments)
{
	static const u64 sums[] = { 4, 1600, 1, 600, 500, 100, 200, 50, 2, 400 }, lengths[] = { 2, 1, 1 };
	struct recording file __recording = {};
	const struct activity *wait, *ticks;
	const struct hold_use *use;
	const struct hold_row *row;

	ASSERT_EQ(0, recording_load(&file, SAMPLE, &err)) TH_LOG("%s", err.message);
	ASSERT_TRUE(file.holds.rows.count == 3 && file.holds.uses.count == 2 && file.holds.activities.count == 3);
	row = file.holds.rows.items[0];
	EXPECT_EQ(0, memcmp(sums, row->stats.sums, sizeof(sums)));
	EXPECT_TRUE(row->stats.max_ns == 700 && row->stats.longest.start_ns == 6000);
	EXPECT_STREQ("do_take+0x1", row->stats.release_site->frames[0]->label);
	ASSERT_EQ(11, row->stats.lengths.count);
	EXPECT_EQ(0, memcmp(lengths, row->stats.lengths.items + 8, sizeof(lengths)));
	EXPECT_TRUE(task_is_folded(&((const struct hold_row *)file.holds.rows.items[1])->key.task));
	use = file.holds.uses.items[0];
	EXPECT_TRUE(use->lock == row->key.lock && use->tid == 101 && use->acquired == 3 && use->ns == 900);
	wait = file.holds.activities.items[0];
	EXPECT_STREQ("dentry.d_lock", wait->inner->names.class);
	ticks = file.holds.activities.items[2];
	EXPECT_TRUE(ticks->kind == LOCKCTL_ACTIVITY_RUN && ticks->count == 10);
}

UNIT(later_counters_replace_earlier_ones)
{
	static const u64 lost[] = { 2, 3, 4, 5, 6 };
	struct recording file __recording = {};

	ASSERT_EQ(0, recording_load(&file, SAMPLE, &err));
	EXPECT_EQ(8000, file.holds.counts.cpu_ns);
	EXPECT_EQ(0, memcmp(lost, file.holds.counts.lost, sizeof(lost)));
	EXPECT_EQ(BIT_ULL(SPIN) | BIT_ULL(MUTEX) | BIT_ULL(MUTEX | SPIN), file.holds.source.types);
	EXPECT_EQ(BIT_ULL(SPIN | READER) | BIT_ULL(SPIN | WRITER), file.holds.source.needless);
	EXPECT_EQ(40, file.holds.source.hook_ns);
}

UNIT(saving_again_changes_nothing_that_is_shown)
{
	static const char *const options[] = { "-v --hist --json", "--class --json", "-t --json" };
	struct recording file __recording = {};

	ASSERT_EQ(0, recording_load(&file, SAMPLE, &err));
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		char *original __autofree = xasprintf("-i " SAMPLE " %s", options[i]);
		RUN(before, hold, original);
		RUN_ON(after, &file, hold, options[i]);

		EXPECT_HAS(before.out, "\"hold_total\": 1600");
		EXPECT_STREQ(before.out, after.out);
	}
}

UNIT(runs_stay_apart_and_their_counters_add_up)
{
	struct recording file __recording = {};
	char *text __autofree = NULL;
	WITH_HOLDS(made, 2);

	for (u32 run = 0; run < 2; run++) {
		HOLDS(&made, "a", 0x100, "f", 1, 10 + run, 100, .run = run);
		recording_add_use(&made, &(struct hold_use){ lock_at(&made, "a", 0x100, MUTEX), run, .ns = 100 });
		made.runs.items[run].holds.lost[LOCKCTL_HOLD_TOO_DEEP] = 1 + run;
	}
	text = written(&made);
	ASSERT_EQ(0, read_bytes(&file, text, strlen(text))) TH_LOG("%s", err.message);
	ASSERT_TRUE(file.holds.rows.count == 2 && file.holds.uses.count == 2);
	for (u32 run = 0; run < 2; run++) {
		const struct hold_row *row = file.holds.rows.items[run];

		EXPECT_TRUE(row->key.run == run && row->stats.sums[LOCKCTL_SUM_ACQUIRED] == 10 + run);
		EXPECT_EQ(run, ((const struct hold_use *)file.holds.uses.items[run])->run);
	}
	EXPECT_EQ(2 * NSEC_PER_SEC, file.holds.counts.cpu_ns);
	EXPECT_EQ(3, file.holds.counts.lost[LOCKCTL_HOLD_TOO_DEEP]);
}

/* As "record" writes them: the locks and tasks of each segment have new IDs. */
UNIT(segments_of_freed_rows_are_read_as_one)
{
	struct writer writer __cleanup(writer_deinit) = {};
	FILE *out = start_file(NEW_FD);
	WITH_HOLDS(made, 1);

	write_header(out, &made.origin);
	HOLDS(&made, "a", 0x100, "f", 1, 1, 10);
	write_segment(&writer, out, &made);
	recording_free_rows(&made);
	HOLDS(&made, "b", 0x200, "g", 2, 2, 20);
	HOLDS(&made, "a", 0x100, "f", 1, 4, 400);
	write_segment(&writer, out, &made);
	write_end(&writer, out);
	fclose(out);
	RUN(sites, hold, "-i " NEW " -qx, -F acquired,hold_total,hold_max");
	RUN(tasks, hold, "-i " NEW " -qx, -F acquired -t");

	EXPECT_STREQ("5, 410, 100, mutex, a, f\n2, 20, 10, mutex, b, g\n", sites.out);
	EXPECT_STREQ("5, 1, t1\n2, 2, t2\n", tasks.out);
}

UNIT(inconsistent_rows_are_refused)
{
	/* The first occurrence of a text in the sample, its replacement, and the message. */
	static const char *const cases[][3] = {
		{ "\"hold_types\":[1,32,33],", "", "line 16: there is a row of holds, but its run has no" },
		{ "\"hold_types\":[1,", "\"hold_types\":[64,", "\"hold_types\"" },
		{ "\"hold\",\"lock\":0,", "\"hold\",", "\"lock\" is missing" },
		{ "\"hold\",\"lock\":0,", "\"hold\",\"lock\":1,", "not of its lock's family" },
		{ "\"hold\",\"lock\":0,", "\"hold\",\"run\":1,\"lock\":0,", "line 16" },
		{ "\"hold\",\"catch_all\"", "\"hold\",\"stack\":0,\"catch_all\"", "a catch-all row has" },
		{ "\"contended\":1,\"waited", "\"contended\":4,\"waited", "\"contended\" is above \"acquired\"" },
		{ "\"max_ns\":500", "\"max_ns\":901", "\"max_ns\" is above \"hold_ns\"" },
		{ "\"max_release\":1", "\"max_release\":9", "line 16" },
		{ "\"sums\":{\"acquired\":2,\"hold_ns\":20},", "", "\"sums\" is missing" },
		{ "\"lengths\":[", "\"lengths\":[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,",
		  "more than 40 elements" },
		{ "\"hold_ns\":20}", "\"hold_ns\":18446744073709551000}", "line 17" },
		{ "\"hold_use\",\"lock\":0", "\"hold_use\",\"lock\":7", "line 19" },
		{ "\"hold_use\",\"lock\":0,\"tid\":101,\"acquired\":3", "\"hold_use\",\"lock\":0,\"acquired\":0",
		  "line 19: \"contended\" is above \"acquired\"" },
		{ "\"cpu\":1,", "\"cpu\":8192,", "\"cpu\"" },
		{ "\"inner\":1,", "", "if and only if" },
		{ "\"sleep\",", "\"sleep\",\"inner\":1,", "if and only if" },
		{ "\"sleep\",", "\"nap\",", "\"kind\"" },
		{ "\"sleep\",\"lock\":0", "\"sleep\",\"lock\":1", "line 21: \"lock_type\" is not of its lock's family" },
		{ "\"site\":0,\"inner\"", "\"site\":9,\"inner\"", "line 20" },
		{ "\"hold_use\":2", "\"hold_use\":3", "hold_use" },
	};
	char *sample __autofree = read_file(SAMPLE, NULL);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *at = strstr(sample, cases[i][0]);
		struct recording file __recording = {};
		char *text __autofree = NULL;

		ASSERT_NE(NULL, at) TH_LOG("%s", cases[i][0]);
		text = xasprintf("%.*s%s%s", (int)(at - sample), sample, cases[i][1], at + strlen(cases[i][0]));
		*err.message = '\0';
		EXPECT_EQ(-1, read_bytes(&file, text, strlen(text))) TH_LOG("case %zu", i);
		EXPECT_NE(NULL, strstr(err.message, cases[i][2])) TH_LOG("case %zu: %s", i, err.message);
	}
}

UNIT(only_exclusive_holds_of_a_known_address_are_a_use)
{
	WITH_HOLDS(made, 1);

	HOLDS(&made, "sem", 0x100, "r", 1, 1, 10, .type = READER);
	HOLDS(&made, "sem", 0x100, "w", 1, 1, 20, .type = WRITER);
	HOLDS(&made, "inode.i_lock", 0, "f", 1, 1, 40, .type = SPIN);
	for (size_t i = 0; i < made.holds.rows.count; i++)
		recording_add_hold_use(&made, made.holds.rows.items[i], 3, 1);
	ASSERT_EQ(1, made.holds.uses.count);
	EXPECT_EQ(20, ((const struct hold_use *)made.holds.uses.items[0])->ns);
}

TEST_HARNESS_MAIN
