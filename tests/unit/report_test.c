// SPDX-License-Identifier: GPL-2.0-only
/* From a command line and a recording to the exact bytes that are printed. */
#include "invoke.h"
#include "output/format.h"
#include "unit.h"

enum { SPINLOCK = 1, RWLOCK_R = 3, RWLOCK_W = 5, MUTEX = 33 };

#define TASKLIST	0xffffffff8a806080ULL
#define HEAP		0xffff888000001000ULL

static void label(struct set *places, u64 address, const char *name)
{
	for (size_t i = 0; i < places->count; i++)
		if (((struct named_addr *)places->items[i])->address == address)
			((struct named_addr *)places->items[i])->label = xstrdup(name);
}

static struct lock *lock_at(struct recording *recording, u64 address)
{
	return recording_lock(recording, &(struct lock_identity){ .address = address });
}

static struct recording sample(void)
{
	static const struct {
		u64 lock, frames[2];
		u32 type, tid;
		const char *comm;
		struct sums sums;
		bool open;
	} waits[] = {
		{ TASKLIST, { 0x10, 0x20 }, RWLOCK_W, 154, "sh", { 100, 0, 30000, 100, 2980 } },
		{ TASKLIST, { 0x10, 0x20 }, RWLOCK_W, 154, "sh", { 50, 1, 15000, 90, 500 } },
		{ TASKLIST, { 0x10, 0x30 }, RWLOCK_W, 154, "was-sh", { 10, 0, 1000, 100, 100 } },
		{ TASKLIST, { 0x40, 0x20 }, RWLOCK_R, 7, "a,b", { 2, 0, 410, 200, 210 } },
		{ HEAP, { 0x50, 0x20 }, MUTEX, 7, "a,b", { 1, 0, 2500000000, 2500000000, 2500000000 },
		  true },
	};
	struct recording recording = { .key = LOCKCTL_KEY_LOCK | LOCKCTL_KEY_STACK | LOCKCTL_KEY_TASK };

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		struct row row = {
			.key.lock = lock_at(&recording, waits[i].lock),
			.key.stack = stack_at(&recording, waits[i].frames, 2),
			.key.task.tid = waits[i].tid,
			.key.type = waits[i].type,
			.key.open = waits[i].open,
			.sums = waits[i].sums,
		};

		snprintf(row.key.task.comm, sizeof(row.key.task.comm), "%s", waits[i].comm);
		recording_add(&recording, &row);
	}
	lock_at(&recording, TASKLIST)->names.label = xstrdup("tasklist_lock");
	lock_at(&recording, TASKLIST)->names.class = xstrdup("tasklist_lock");
	label(&recording.frames, 0x10, "do_exit+0xa");
	label(&recording.frames, 0x20, "sys_exit+0x1");
	label(&recording.frames, 0x30, "get_signal+0x2");
	label(&recording.frames, 0x40, "do_wait+0x3");
	return recording;
}

#define SAMPLE(name)	struct recording name __cleanup(recording_deinit) = sample()

UNIT(table_by_caller)
{
	SAMPLE(recording);

	EXPECT_NEW_STRING(" contended   total wait     max wait     avg wait         type   caller\n\n"
		"         1      2.50 s       2.50 s       2.50 s         mutex   0x50  [1 open]\n"
		"       160     46.00 us      2.98 us       287 ns     rwlock:W   do_exit+0xa\n"
		"         2       410 ns       210 ns       205 ns     rwlock:R   do_wait+0x3\n",
		show(&recording, ""));
}

UNIT(table_by_lock)
{
	SAMPLE(recording);

	EXPECT_NEW_STRING(" contended   total wait     max wait     avg wait            address   symbol\n\n"
		"       162     46.41 us      2.98 us       286 ns   ffffffff8a806080   tasklist_lock (rwlock)\n"
		"         1      2.50 s       2.50 s       2.50 s    ffff888000001000    (mutex)  [1 open]\n",
		show(&recording, "-lk contended"));
}

UNIT(table_by_task_always_shows_the_sort_key)
{
	SAMPLE(recording);

	EXPECT_NEW_STRING("    min wait  contended          pid   comm\n\n"
			  "       90 ns        160          154   sh\n",
			  show(&recording, "-t -F wait_min -k contended -E 1"));
}

UNIT(stacks_and_their_filter)
{
	SAMPLE(recording);

	EXPECT_NEW_STRING("        10     rwlock:W   do_exit+0xa\n"
			  "\t\t\t0x10  do_exit+0xa\n\t\t\t0x30  get_signal+0x2\n",
			  show(&recording, "-qv -F contended -k contended -S signal"));
	EXPECT_NEW_STRING("", show(&recording, "-q -S 0xa"));
}

UNIT(csv)
{
	SAMPLE(recording);

	EXPECT_NEW_STRING("# output: contended, total wait, max wait, avg wait, type, caller\n"
			  "2, 410, 210, 205, rwlock:R, do_wait+0x3\n", show(&recording, "-x, -S wait"));
	EXPECT_NEW_STRING("# output: total wait; address; symbol; type; object\n"
			  "2500000000; ffff888000001000; ; mutex;\x20\n"
			  "# open: 1 of the waits in the line above\n"
			  "46410; ffffffff8a806080; tasklist_lock; rwlock;\x20\n",
			  show(&recording, "-lx; -F wait_total"));
	EXPECT_NEW_STRING("2500000410, 7, a\\x2cb\n46000, 154, sh\n",
			  show(&recording, "-qtx, -F wait_total"));
	EXPECT_NEW_STRING("410, rwlock:R, do_wait+0x3, 0x40 do_wait+0x3: 0x20 sys_exit+0x1\n",
			  show(&recording, "-qvx, -F wait_total -S wait"));
}

UNIT(catch_all_is_hidden_by_a_stack_filter)
{
	const struct row overflow = { .key.catch_all = true, .sums = { 999, 0, 999, 1, 1 } };
	SAMPLE(recording);

	recording_add(&recording, &overflow);
	EXPECT_NEW_STRING("999, 0, (other), mixed,\x20\n",
			  show(&recording, "-qlx, -E1 -F contended -k contended"));
	EXPECT_NEW_STRING("160, ffffffff8a806080, tasklist_lock, rwlock,\x20\n",
			  show(&recording, "-qlx, -F contended -k contended -S do_exit"));
}

UNIT(delays_and_footer)
{
	char *output __autofree = NULL;
	SAMPLE(recording);

	*append(&recording.delays) = (struct delay){ xstrdup("x"), 1000000, { 3, 3001000, { 2 } } };
	recording.untimed[LOCKCTL_UNTIMED_NO_SLOT] = 4;
	output = show(&recording, "-vlx, -E1");
	EXPECT_HAS(output, "\n# delay of 1.00 ms on x: 3 injected (3.00 ms), 2 skipped (2 over the rate limit)\n");
	EXPECT_HAS(output, "\n# total: 163 waits (1 failed, 1 open), 2.50 s of waiting");
	EXPECT_HAS(output, "\n# lost: no_slot               4  ");
	EXPECT_HAS(output, "\n# lost: too_deep              0  ");
	free(output);
	output = show(&recording, "-vl");
	EXPECT_HAS(output, "\nlost: no_slot               4  ");
	EXPECT_LACKS(output, "too_deep");
}

UNIT(json_keys)
{
	static const char *const cases[][3] = {
		{ "--json", "/rows/1/contended", "160" },
		{ "--json", "/rows/1/wait_total", "46000" },
		{ "--json", "/rows/1/wait_max", "2980" },
		{ "--json", "/rows/1/wait_min", "90" },
		{ "--json", "/rows/1/avg_wait", "287" },
		{ "--json", "/rows/1/failed", "1" },
		{ "--json", "/rows/1/type", "\"rwlock:W\"" },
		{ "--json", "/rows/1/caller", "\"do_exit+0xa\"" },
		{ "--json", "/rows/0/open", "1" },
		{ "--json", "/lost/table_full", "0" },
		{ "--json", "/delays", "[ ]" },
		{ "--json -E1", "/total/contended", "163" },
		{ "--json -l", "/rows/1/address", "\"0xffffffff8a806080\"" },
		{ "--json -l", "/rows/1/symbol", "\"tasklist_lock\"" },
		{ "--json -t", "/rows/0/pid", "7" },
		{ "--json -t", "/rows/0/comm", "\"a,b\"" },
		{ "--json -t", "/rows/0/type", "\"mixed\"" },
		{ "--json -v", "/rows/1/stack/1/symbol", "\"sys_exit+0x1\"" },
	};
	SAMPLE(recording);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *output __autofree = show(&recording, cases[i][0]);
		struct json_object *root = json_tokener_parse(output);

		EXPECT_STREQ(cases[i][2], json_at(root, cases[i][1]));
		json_object_put(root);
	}
}

UNIT(time_units)
{
	static const struct {
		u64 ns;
		const char *text;
	} cases[] = {
		{ 0, "0 ns" }, { 999, "999 ns" }, { 1000, "1.00 us" }, { 328540000, "328.54 ms" },
		{ 59000000000, "59.00 s " }, { 90000000000, "1.50 m " }, { 7200000000000, "2.00 h " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct short_text word = time_in_column(cases[i].ns);

		EXPECT_STREQ(cases[i].text, word.text);
	}
}

UNIT(perfs_long_options_and_a_command_without_dashes)
{
	INVOKE(call, "--use-bpf --force --all-cpus --cpu 1-2 --pid 5,6 --tid=7 --threads --key wait_max --field contended --entries 3 --quiet --verbose --type-filter rwsem --lock-filter a,b --callstack-filter f --map-nr-entries 9 --field-separator ; --inject-delay 5@a,1.5ms@m:b+4 --max-stack 4 --stack-skip 0 --duration 2 --output o ls -l");
	const struct measure_config *measure = &call.config.measure;

	ASSERT_EQ(0, call.ret);
	EXPECT_TRUE(measure->all_cpus && measure->fixed_skip && call.config.live);
	EXPECT_EQ(2, measure->capture.cpus.count);
	EXPECT_EQ(6, measure->capture.pids.items[1]);
	EXPECT_EQ(7, measure->capture.tids.items[0]);
	EXPECT_EQ(LOCKCTL_KEY_TASK | LOCKCTL_KEY_STACK, measure->capture.key);
	EXPECT_EQ(9, measure->capture.entries);
	EXPECT_EQ(4, measure->capture.stack_depth);
	EXPECT_EQ(2 * NSEC_PER_SEC, measure->duration_ns);
	EXPECT_EQ(5, measure->delays.items[0].ns);
	EXPECT_EQ(1500000, measure->delays.items[1].ns);
	EXPECT_STREQ("m:b+4", measure->delays.items[1].lock);
	EXPECT_STREQ("-l", measure->command[1]);
	EXPECT_EQ(NULL, measure->command[2]);
}

UNIT(bad_options)
{
	static const char *const cases[][2] = {
		{ "-J 5@", "-J: '5@' is not TIME@LOCK" },
		{ "-J @x", "is not TIME@LOCK" },
		{ "-J 1ms", "is not TIME@LOCK" },
		{ "-J 10000001@x", "at most 10ms" },
		{ "--inject-delay 1s@x", "--inject-delay: '1s' is too long" },
		{ "-J -1us@x", "'-1us' is negative" },
		{ "-aJ", "-J: needs TIME@LOCK" },
		{ "--json=1", "--json: needs no value" },
		{ "-aZ", "option '-Z'" },
		{ "--lock", "option '--lock'" },
		{ "-lt", "choose one" },
		{ "--json -x,", "choose one" },
		{ "--vmlinux a --kallsyms b", "choose one" },
		{ "-x :", "a separator cannot" },
		{ "-x +", "a separator cannot" },
		{ "-x a.b", "a separator cannot" },
		{ "-k total", "no field 'total'; there are contended, wait_total" },
		{ "-F contended,", "empty item" },
		{ "-Y futex", "no lock type 'futex'" },
		{ "-E 0", "-E: '0' is not a whole number" },
		{ "-p -1", "-p: '-1' is not a whole number" },
		{ "--max-stack 129", "from 1 to 128" },
		{ "--duration 0", "must be greater than 0" },
		{ "--class --lock-cgroup", "choose one" },
		{ "-o --lock-cgroup", "choose one" },
		{ "--owner-function -l --class", "choose one" },
		{ "-I 9", "under 10ms" },
		{ "--min-wait -1", "negative" },
		{ "-i file true", "a command is for a live run" },
		{ "-i file -J 1@x", "-J is for a live run" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		INVOKE(call, cases[i][0]);

		EXPECT_EQ(-1, call.ret);
		EXPECT_EQ(STATUS_USAGE, call.err.status);
		EXPECT_HAS(call.err.message, cases[i][1]);
	}
}

TEST_HARNESS_MAIN
