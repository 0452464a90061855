// SPDX-License-Identifier: GPL-2.0-only
/* Which locks have a ceiling, and its value. Each run lasts a second, and has a second of CPU time. */
#include "hold_recordings.h"

#define USE(recording, class, address, ...) \
	add_use(recording, class, address, (struct hold_use){ __VA_ARGS__ })

static void add_use(struct recording *recording, const char *class, u64 address, struct hold_use use)
{
	use.lock = lock_at(recording, class, address, MUTEX);
	HOLDS(recording, class, address, "f", use.tid, use.acquired, use.ns, .contended = use.contended,
	      .run = use.run);
	recording_add_use(recording, &use);
}

/* Two tasks on two CPUs, each of which makes these holds. */
static void share(struct recording *recording, const char *class, u64 address, struct hold_use each)
{
	for (each.cpu = 0; each.cpu < 2; each.cpu++) {
		each.tid = 1 + each.cpu;
		add_use(recording, class, address, each);
	}
}

#define SHARE(recording, class, address, ...) share(recording, class, address, (struct hold_use){ __VA_ARGS__ })

#define EXPECT_CEILINGS(expected, recording) EXPECT_CSV(expected, recording, hold, "--class -F ceiling -k ceiling")

UNIT(it_is_the_cpu_time_over_the_hold_time_and_the_lowest_comes_first)
{
	WITH_HOLDS(made, 1);

	SHARE(&made, "far", 0x100, .ns = 5 * MS);
	SHARE(&made, "near", 0x200, .ns = 40 * MS);
	USE(&made, "own", 0x300, .tid = 1, .ns = 900 * MS);
	EXPECT_CEILINGS("12.50, mutex, near\n100.00, mutex, far\n, mutex, own\n", &made);
	RUN_ON(text, &made, hold, "--class");
	RUN_ON(json, &made, hold, "--class --json -k ceiling");
	PARSE(root, json.out);

	EXPECT_HAS(text.out, "upper bound");
	EXPECT_STREQ("12.50", json_at(root, "/rows/0/ceiling"));
	EXPECT_STREQ("absent", json_at(root, "/rows/2/ceiling"));
}

UNIT(the_busiest_shared_instance_decides)
{
	WITH_HOLDS(made, 1);

	SHARE(&made, "inode.lock", 0x100, .ns = 10 * MS);
	SHARE(&made, "inode.lock", 0x200, .ns = 25 * MS);
	SHARE(&made, "inode.lock", 0x300, .ns = 20 * MS);
	USE(&made, "inode.lock", 0x400, .tid = 1, .ns = 500 * MS);
	EXPECT_CEILINGS("20.00, mutex, inode.lock\n", &made);
}

UNIT(a_lock_is_one_tasks_if_that_has_over_nine_tenths_of_it)
{
	WITH_HOLDS(made, 1);

	for (u32 cpu = 0; cpu < 2; cpu++) {
		USE(&made, "own", 0x100, .cpu = cpu, .tid = 1, .ns = 46 * MS);
		USE(&made, "own", 0x100, .cpu = cpu, .ns = 4 * MS);
		USE(&made, "shared", 0x200, .cpu = cpu, .tid = 1, .ns = 44 * MS);
		USE(&made, "shared", 0x200, .cpu = cpu, .ns = 6 * MS);
	}
	EXPECT_CEILINGS("10.00, mutex, shared\n, mutex, own\n", &made);
}

UNIT(on_one_cpu_only_a_variable_is_known_to_be_shared)
{
	WITH_HOLDS(made, 1);

	USE(&made, "variable", 0x100, .ns = 100 * MS);
	USE(&made, "queue.lock", 0x200, .ns = 100 * MS);
	EXPECT_CEILINGS("10.00, mutex, variable\n, mutex, queue.lock\n", &made);
}

UNIT(a_per_cpu_variable_has_none)
{
	WITH_HOLDS(made, 1);

	SHARE(&made, "rq_lock", 0x100, .ns = 50 * MS);
	lock_at(&made, "rq_lock", 0x100, MUTEX)->names.cpu = 0;
	EXPECT_CEILINGS(", mutex, rq_lock\n", &made);
}

/* 2,000 acquisitions of a lock that another CPU holds 5% of the time should make 100 waits. */
UNIT(objects_that_reuse_an_address_are_not_one_lock)
{
	WITH_HOLDS(made, 1);

	SHARE(&made, "file.reused", 0x100, .acquired = 1000, .contended = 2, .ns = 50 * MS);
	SHARE(&made, "file.shared", 0x200, .acquired = 1000, .contended = 3, .ns = 50 * MS);
	SHARE(&made, "file.too_rare_to_tell", 0x300, .acquired = 40, .ns = 25 * MS);
	EXPECT_CEILINGS("10.00, mutex, file.shared\n20.00, mutex, file.too_rare_to_tell\n, mutex, file.reused\n",
			&made);
}

UNIT(each_run_has_its_own_busiest_instance)
{
	WITH_HOLDS(made, 2);

	SHARE(&made, "inode.lock", 0x100, .run = 0, .ns = 30 * MS);
	SHARE(&made, "inode.lock", 0x200, .run = 0, .ns = 10 * MS);
	SHARE(&made, "inode.lock", 0x100, .run = 1, .ns = 5 * MS);
	SHARE(&made, "inode.lock", 0x200, .run = 1, .ns = 20 * MS);
	EXPECT_CEILINGS("20.00, mutex, inode.lock\n", &made);
}

UNIT(a_part_of_the_load_has_none)
{
	WITH_HOLDS(made, 1);

	SHARE(&made, "a", 0x100, .ns = 50 * MS);
	EXPECT_CSV("10.00, mutex, a\n", &made, hold, "--class -F ceiling -L a");
	EXPECT_CSV(", mutex, a\n", &made, hold, "--class -F ceiling --tid 1");
	EXPECT_CSV(", mutex, a\n", &made, hold, "--class -F ceiling -S f");
}

UNIT(an_instance_that_is_filtered_out_does_not_count)
{
	WITH_HOLDS(made, 1);

	SHARE(&made, "inode.lock", 0x100, .ns = 50 * MS);
	SHARE(&made, "inode.lock", 0x200, .ns = 10 * MS);
	EXPECT_CSV("50.00, mutex, inode.lock\n", &made, hold, "--class -F ceiling -L 0x200");
}

TEST_HARNESS_MAIN
