// SPDX-License-Identifier: GPL-2.0-only
/* The views, fields, filters, formats and errors of "lockctl hold". */
#include "hold_recordings.h"

#define SAMPLE		"tests/data/version2-holds.data"
#define LOAD(name)	struct recording name __cleanup(recording_deinit) = load()

/* The rare holder of "big" causes the waiting, and the inodes are held longest. */
static struct recording load(void)
{
	struct recording made = with_holds(1);

	HOLDS(&made, "big", 0x100, "rare+0x1<sys_a+0x1", 1, 2, 2000, 900, .cgroup = "/a", .released_at = "end+0x9");
	HOLDS(&made, "big", 0x100, "often+0x1<sys_a+0x1", 2, 60, 600, 60, .contended = 30, .cgroup = "/a/b");
	HOLDS(&made, "big", 0x100, "often+0x1<sys_b+0x1", 3, 40, 400, 40, .cgroup = "/other");
	HOLDS(&made, "inode.i_rwsem", 0x200, "write+0x1", 1, 5, 3000, .type = WRITER, .cgroup = "/a");
	HOLDS(&made, "inode.i_rwsem", 0x300, "write+0x1", 1, 5, 1000, .type = WRITER, .cgroup = "/a");
	HOLDS(&made, "inode.i_rwsem", 0, "read+0x1", 2, 7, 70, .type = READER, .cgroup = "/a/b");
	HOLDS(&made, "irq", 0x400, "tick+0x1", 0, 1, 5, .type = SPIN, .context = LOCKCTL_CONTEXT_HARDIRQ);
	return made;
}

UNIT(sites_are_sorted_by_the_waiting_that_they_cause)
{
	LOAD(made);

	EXPECT_CSV("2, 0, 2000, 1000, 1000, 900, mutex, big, rare+0x1\n"
		   "100, 30, 1000, 10, 10, 100, mutex, big, often+0x1\n"
		   "10, 0, 4000, 400, 600, 0, rwsem:W, inode.i_rwsem, write+0x1\n"
		   "7, 0, 70, 10, 10, 0, rwsem:R, inode.i_rwsem, read+0x1\n"
		   "1, 0, 5, 5, 5, 0, spinlock, irq, tick+0x1\n", &made, hold, "-E 9");
	EXPECT_CSV("100, mutex, big, often+0x1\n", &made, hold, "-E 1 -F acquired -k acquired");
	EXPECT_CSV("10, 4000, rwsem:W, inode.i_rwsem, write+0x1\n", &made, hold, "-E 1 -F acquired -k hold_total");
}

UNIT(each_view_has_every_hold)
{
	LOAD(made);

	EXPECT_CSV("102, mutex, big\n17, rwsem, inode.i_rwsem\n1, spinlock, irq\n",
		   &made, hold, "-F acquired --class");
	EXPECT_CSV("102, mutex, 100, big,\x20\n5, rwsem, 200, inode.i_rwsem,\x20\n5, rwsem, 300, inode.i_rwsem,\x20\n"
		   "7, rwsem, (others), inode.i_rwsem,\x20\n1, spinlock, 400, irq,\x20\n", &made, hold, "-F acquired -l");
	EXPECT_CSV("12, 1, t1\n67, 2, t2\n40, 3, t3\n1, -1, (hardirq)\n", &made, hold, "-F acquired -t");
	EXPECT_CSV("12, /a\n67, /a/b\n40, /other\n1, (hardirq)\n", &made, hold, "-F acquired --lock-cgroup");
}

UNIT(one_site_has_a_line_for_each_class_and_mode)
{
	WITH_HOLDS(made, 1);

	HOLDS(&made, "a", 0x100, "f", 1, 3, 30, .type = WRITER);
	HOLDS(&made, "a", 0x100, "f", 1, 2, 20, .type = READER);
	HOLDS(&made, "b", 0x200, "f", 1, 1, 10, .type = WRITER);
	EXPECT_CSV("3, rwsem:W, a, f\n2, rwsem:R, a, f\n1, rwsem:W, b, f\n", &made, hold, "-F acquired");
}

UNIT(a_class_lists_its_instances_and_sites)
{
	LOAD(made);
	RUN_ON(result, &made, hold, "--class --json -E 2");
	PARSE(root, result.out);

	EXPECT_STREQ("\"rare+0x1\"", json_at(root, "/rows/0/callers/0/caller"));
	EXPECT_STREQ("100", json_at(root, "/rows/0/callers/1/acquired"));
	EXPECT_STREQ("\"end+0x9\"", json_at(root, "/rows/0/longest/released_at"));
	EXPECT_STREQ("2", json_at(root, "/rows/1/instances"));
	EXPECT_STREQ("absent", json_at(root, "/rows/2"));
	EXPECT_STREQ("3", json_at(root, "/lines"));
	EXPECT_STREQ("120", json_at(root, "/total/acquired"));
}

UNIT(stacks_split_a_site_as_far_as_they_are_kept)
{
	LOAD(made);
	RUN_ON(deep, &made, hold, "-v --json -L big");
	RUN_ON(shallow, &made, hold, "-v --json -L big --max-stack 1");
	PARSE(whole, deep.out);
	PARSE(cut, shallow.out);

	EXPECT_STREQ("60", json_at(whole, "/rows/1/acquired"));
	EXPECT_STREQ("\"sys_b+0x1\"", json_at(whole, "/rows/2/stack/1/symbol"));
	EXPECT_STREQ("100", json_at(cut, "/rows/1/acquired"));
	EXPECT_STREQ("absent", json_at(cut, "/rows/1/stack/1"));
}

UNIT(filters_choose_holders)
{
	LOAD(made);

	EXPECT_CSV("17, rwsem, inode.i_rwsem\n", &made, hold, "-F acquired --class -L inode.i_rwsem");
	EXPECT_CSV("5, rwsem, inode.i_rwsem\n", &made, hold, "-F acquired --class -L 0x300");
	EXPECT_CSV("7, rwsem, inode.i_rwsem\n1, spinlock, irq\n", &made, hold,
		   "-F acquired --class -Y rwsem:R,spinlock");
	EXPECT_CSV("62, mutex, big\n", &made, hold, "-F acquired --class -S sys_a");
	EXPECT_CSV("40, mutex, big\n", &made, hold, "-F acquired --class --tid 3");
	EXPECT_CSV("12, 1, t1\n67, 2, t2\n", &made, hold, "-F acquired -t -G /a");
	RUN_ON(none, &made, hold, "-L small");

	EXPECT_HAS(none.out, "no holds\n");
	EXPECT_HAS(none.err, "the recording has no hold for 'small'");
}

UNIT(light_rows_are_known_only_by_name)
{
	WITH_HOLDS(made, 1);

	HOLDS(&made, "a", 0x100, "f", 1, 500, 500, .comm = "cc1");
	HOLDS(&made, "a", 0x100, "f", 2, 3, 30, .comm = "cc1", .folds = true);
	HOLDS(&made, "a", 0x100, "g", 3, 4, 40, .comm = "cc1", .folds = true);
	HOLDS(&made, "a", 0x100, "f", 4, 5, 50, .comm = "ld", .folds = true);
	EXPECT_CSV("500, 1, cc1\n7, -1, cc1\n5, -1, ld\n", &made, hold, "-F acquired -t");
	RUN_ON(one, &made, hold, "--tid 2");

	EXPECT_HAS(one.err, "12 holds left out");
}

UNIT(a_holder_may_be_known_only_by_the_waiting_that_it_caused)
{
	WITH_HOLDS(made, 1);

	HOLDS(&made, "a", 0x100, NULL, .caused = 5000);
	EXPECT_CSV("0, 0, 0, 0, 0, 5000, mutex, a, (unknown)\n", &made, hold, "-E 1");
	RUN_ON(text, &made, hold, "-F contended,avg_hold,hold_max,wait_caused");

	EXPECT_HAS(text.out, "        -          -          -      5.00 us ");
	EXPECT_LACKS(text.out, "longest");
}

UNIT(the_split_adds_up_and_names_the_inner_lock)
{
	RUN(csv, hold, "-i " SAMPLE " -qx, -E 1 -F hold_total,running,inner_wait,asleep,preempted,wait_total");
	RUN(text, hold, "-i " SAMPLE);
	RUN(json, hold, "-i " SAMPLE " --json");
	PARSE(root, json.out);

	EXPECT_STREQ("1600, 1250, 100, 200, 50, 600, mutex, outer, do_take+0x1\n", csv.out);
	EXPECT_HAS(text.out,
		   "held: 78% running, 6% waiting for dentry.d_lock, 12% asleep, 3% preempted or interrupted\n");
	EXPECT_HAS(text.out, "by pid 101 (a), released at do_take+0x1\n");
	EXPECT_STREQ("\"dentry.d_lock\"", json_at(root, "/rows/0/inner_locks/0/class"));
	EXPECT_STREQ("\"do_drop+0x2\"", json_at(root, "/rows/0/inner_locks/0/caller"));
	EXPECT_STREQ("100", json_at(root, "/rows/0/inner_locks/0/wait_total"));
}

UNIT(histograms_have_a_bucket_for_each_power_of_two)
{
	RUN(csv, hold, "-i " SAMPLE " -x, -E 1 --hist");

	EXPECT_HAS(csv.out, "# hist: 128, 256, 2\n# hist: 256, 512, 1\n# hist: 512, 1024, 1\n");
}

UNIT(losses_are_counted_and_warned_of)
{
	RUN(json, hold, "-i " SAMPLE " --json");
	PARSE(root, json.out);

	EXPECT_STREQ("{ \"no_acquire\": 2, \"no_release\": 3, \"too_deep\": 4, \"no_slot\": 5, \"recursion\": 6, \"table_full\": 4, \"no_class\": 0 }",
		     json_at(root, "/lost"));
	EXPECT_STREQ("true", json_at(root, "/rows/2/catch_all"));
	EXPECT_STREQ("4", json_at(root, "/rows/2/open"));
	EXPECT_HAS(json.err, "3 holds not timed: released by another task");
	EXPECT_HAS(json.err, "4 holds not timed: more than 32 locks");
	EXPECT_LACKS(json.err, "cannot be seen");
}

UNIT(inlined_types_are_named_with_their_option)
{
	LOAD(made);

	made.holds.source.types &= ~INLINABLE_TYPES;
	add_waits_for(&made, lock_at(&made, "irq", 0x400, SPIN), 1, MS, 0, NULL);
	RUN_ON(all, &made, hold, "--json");
	RUN_ON(mutexes, &made, hold, "-Y mutex");
	PARSE(root, all.out);

	EXPECT_STREQ("[ \"spinlock\", \"rwlock\" ]", json_at(root, "/unseen_types"));
	EXPECT_HAS(all.err, "spinlocks and rwlocks");
	EXPECT_HAS(all.err, "CONFIG_UNINLINE_SPIN_UNLOCK");
	EXPECT_HAS(all.err, "of waiting was for lock types whose holders cannot be seen");
	EXPECT_STREQ("", mutexes.err);
}

UNIT(only_a_table_is_cut_short)
{
	WITH_HOLDS(made, 1);

	for (u32 tid = 1; tid <= 25; tid++)
		HOLDS(&made, "a", 0x100, "f", tid, 1, tid);
	RUN_ON(text, &made, hold, "-t");
	RUN_ON(csv, &made, hold, "-t -x,");

	EXPECT_HAS(text.out, " t6\n(20 of 25 lines; -E shows more)\n");
	EXPECT_HAS(csv.out, ", 1, t1\n");
}

#define HOSTILE		"=\033[2J,\"\n\xff"

UNIT(names_stay_text)
{
	static const char *const views[] = { "-v", "--class", "-l", "-t", "--lock-cgroup" };
	WITH_HOLDS(made, 1);

	HOLDS(&made, HOSTILE, 0x100, HOSTILE "<" HOSTILE, 1, 1, MS, 100 * MS, .asleep = MS, .comm = HOSTILE,
	      .cgroup = "/" HOSTILE, .released_at = HOSTILE);
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		char *as_text __autofree = xasprintf("%s --hist", views[i]);
		char *as_csv __autofree = xasprintf("%s -x, --hist", views[i]);
		char *as_json __autofree = xasprintf("%s --json", views[i]);
		RUN_ON(text, &made, hold, as_text);
		RUN_ON(csv, &made, hold, as_csv);
		RUN_ON(json, &made, hold, as_json);
		PARSE(root, json.out);

		EXPECT_HAS(text.out, "hint: =\\x1b[2J");
		EXPECT_TRUE(!strpbrk(text.out, "\033\xff") && !strstr(text.out, "\"\n"));
		EXPECT_TRUE(!strpbrk(csv.out, "\033\xff") && !strstr(csv.out, "\"\n"));
		EXPECT_EQ(NULL, strpbrk(json.out, "\033\xff"));
		EXPECT_HAS(json_at(root, "/rows/0/longest/comm"), "=\\u001b[2J,\\\"\\n");
	}
	EXPECT_CSV("1, 1, \\x3d\\x1b[2J\\x2c\\x22\\x0a\\xff\n", &made, hold, "-F acquired -t");
	EXPECT_CSV("1, mutex, \\x3d\\x1b[2J\\x2c\\x22\\x0a\\xff, \\x3d\\x1b[2J\\x2c\\x22\\x0a\\xff\n",
		   &made, hold, "-F acquired");
}

UNIT(errors_name_their_cause)
{
	static const struct {
		const char *options;
		int status;
		const char *message;
	} cases[] = {
		{ "-i " SAMPLE " -k p99", 2, "no field 'p99'; there are acquired, contended," },
		{ "-i " SAMPLE " -F ceiling", 2, "add --class" },
		{ "-i " SAMPLE " -l -k ceiling", 2, "add --class" },
		{ "-i " SAMPLE " -l --class", 2, "--class" },
		{ "-i " SAMPLE " -o", 2, "-o" },
		{ "-i " SAMPLE " --min-wait 1us", 2, "--min-wait cannot apply to holds" },
		{ "-i " SAMPLE " -I 1s", 2, "-I is for a live run" },
		{ "-i " SAMPLE " -C 0", 2, "-C is for a live run" },
		{ "-i " SAMPLE " --json -x,", 2, "choose one" },
		{ "-i tests/data/version1.data", 1, "has no holds; give --holds" },
		{ "-i " NEW " --lock-cgroup", 1, "has no cgroups" },
	};
	WITH_HOLDS(made, 1);

	made.holds.source.key = LOCKCTL_KEY_CLASS;
	publish(&made, NEW_FD);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		RUN(result, hold, cases[i].options);

		EXPECT_EQ(cases[i].status, result.status) TH_LOG("%s", cases[i].options);
		EXPECT_HAS(result.err, cases[i].message);
		EXPECT_STREQ("", result.out);
	}
	RUN(stacks, hold, "-i " NEW " -v");

	EXPECT_HAS(stacks.err, "make it with --holds -g");
}

UNIT(the_fields_are_listed)
{
	RUN(result, list, "hold-fields wait");

	EXPECT_STREQ("wait_caused\nwait_total\n", result.out);
}

TEST_HARNESS_MAIN
