// SPDX-License-Identifier: GPL-2.0-only
/* What works without the optional parts of a kernel, and what is said of each that is missing. */
#include "harness.h"
#include "helpers.h"

#define ONE_WAIT	RUN("contend rt-mutex 3 100")
#define ON_A_VARIABLE	RUN("member global 0 1")

TEST(lock_is_found_by_its_caller_and_then_delayed_by_its_address)
{
	struct result found = run("lockctl con --json -l -Y rt-mutex -S take_rt_mutex " ONE_WAIT);
	const char *address = text(found.json, "rows.0.address");
	struct json_object *report = measure("-L %s -J 1us@%s " ONE_WAIT, address, address);

	EXPECT_PRESENCE(!HAS_VARIABLES, found.err, "CONFIG_KALLSYMS_ALL");
	EXPECT_PRESENCE(HAS_VARIABLES, found.out, "fixture_");
	EXPECT_EQ(3, number(row_with(report, "caller", "take_rt_mutex+"), "contended"));
	EXPECT_EQ(3, number(report, "delays.0.injected"));
}

TEST(name_of_a_variable_takes_kallsyms_all)
{
	struct result result = run("lockctl con -l -L init_user_ns " ON_A_VARIABLE);

	EXPECT_EQ(!HAS_VARIABLES, result.status);
	EXPECT_PRESENCE(HAS_VARIABLES, result.out, "init_user_ns (spinlock)");
	EXPECT_PRESENCE(!HAS_VARIABLES, result.err, "CONFIG_KALLSYMS_ALL, or pass --vmlinux");
}

TEST(or_a_vmlinux)
{
	if (access(VMLINUX, R_OK))
		SKIP(return, "this kernel comes without a vmlinux");
	EXPECT_STREQ("init_user_ns",
		     text(measure("-l --vmlinux " VMLINUX " -L init_user_ns " ON_A_VARIABLE), "rows.0.symbol"));
}

TEST(name_of_a_cache_takes_the_list_of_caches)
{
	struct result result = run("lockctl con -l -L '&fixture_object' " RUN("objects 1 8 1"));

	EXPECT_EQ(!HAS_SLAB_LIST, result.status);
	EXPECT_PRESENCE(HAS_SLAB_LIST, result.out, "&fixture_object+0x8");
	EXPECT_PRESENCE(!HAS_SLAB_LIST, result.err, "CONFIG_SLUB_TINY");
}

TEST(cgroup_options_take_cgroups)
{
	static const char *const options[] = { "--lock-cgroup", "-G /" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		struct result result = run("lockctl con %s true", options[i]);

		EXPECT_EQ(!HAS_CGROUPS, result.status);
		EXPECT_PRESENCE(!HAS_CGROUPS, result.err, "CONFIG_CGROUPS");
	}
}

TEST(recording_takes_none_of_them)
{
	ASSERT_EQ(0, run("lockctl record -o /tmp/bare " ONE_WAIT).status);
	EXPECT_EQ(3, number(row_with(measure("-i /tmp/bare -Y rt-mutex"), "caller", "take_rt_mutex+"),
			    "contended"));
	EXPECT_EQ(0, run("lockctl report -i /tmp/bare").status);
}

TEST_HARNESS_MAIN
