// SPDX-License-Identifier: GPL-2.0-only
/* Parsing of option values, lock type names, and escaping. */
#include "unit.h"
#include "util/escape.h"
#include "util/locktype.h"
#include "util/parse.h"
#include "util/path.h"
#include "util/set.h"

UNIT(times)
{
	static const struct {
		const char *text;
		u64 ns;
	} cases[] = {
		{ "0", 0 }, { "250", 250 }, { "7ns", 7 }, { "100us", 100000 }, { "1.5ms", 1500000 },
		{ ".1ms", 100000 }, { "0.000000001s", 1 }, { "3\u00b5s", 3000 }, { "10 MS", 10000000 },
		{ "2m", 120000000000 }, { "1h", 3600000000000 },
	};
	struct error err;
	u64 ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, parse_time(cases[i].text, 1, &ns, &err));
		EXPECT_EQ(cases[i].ns, ns);
	}
	ASSERT_EQ(0, parse_time("2", NSEC_PER_SEC, &ns, &err));
	EXPECT_EQ(2 * NSEC_PER_SEC, ns);
}

UNIT(units_of_time_in_words)
{
	EXPECT_EQ(1, time_unit_ns("nsecs"));
	EXPECT_EQ(NSEC_PER_USEC, time_unit_ns("\u00b5sec"));
	EXPECT_EQ(NSEC_PER_MSEC, time_unit_ns("msec"));
	EXPECT_EQ(NSEC_PER_SEC, time_unit_ns("Seconds"));
	EXPECT_EQ(60 * NSEC_PER_SEC, time_unit_ns("min"));
	EXPECT_EQ(3600 * NSEC_PER_SEC, time_unit_ns("hours"));
	EXPECT_EQ(0, time_unit_ns("mi"));
	EXPECT_EQ(0, time_unit_ns(""));
}

UNIT(bad_times)
{
	static const char *const cases[] = {
		"", "ms", ".", "-1us", "+1us", "1.2.3ms", "1e3", "0x10", "inf", "5 apples", "1msx",
		"99999999999999999999", "9999999h",
	};
	struct error err;
	u64 ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(-1, parse_time(cases[i], 1, &ns, &err)) TH_LOG("%s", cases[i]);
		EXPECT_EQ(STATUS_USAGE, err.status);
		EXPECT_HAS(err.message, cases[i]);
	}
}

UNIT(numbers)
{
	static const char *const bad[] = { "", "0", "11", "-1", " 1", "1x", "a", "18446744073709551617" };
	struct error err;
	u32 value;

	EXPECT_EQ(0, parse_number("010", 1, 10, &value, &err));
	EXPECT_EQ(10, value);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-1, parse_number(bad[i], 1, 10, &value, &err));
}

UNIT(lists)
{
	static const char *const bad[] = { "", ",", "a,", ",a", "a, ,b" };
	struct string_list list __cleanup(string_list_deinit) = {};
	struct error err;

	ASSERT_EQ(0, parse_list("a, b c ,d\n", &list, &err));
	ASSERT_EQ(3, list.count);
	EXPECT_STREQ("b c", list.items[1]);
	EXPECT_STREQ("d", list.items[2]);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-1, parse_list(bad[i], &list, &err));
}

UNIT(cpu_lists)
{
	static const char *const bad[] = { "3-1", "-1", "1-", "1-2-3", "8192", "x" };
	static const u32 expected[] = { 0, 4, 5, 6, 7 };
	struct u32_list cpus = {};
	struct error err;

	ASSERT_EQ(0, parse_cpus("0,4-6,5-7", &cpus, &err));
	ASSERT_EQ(ARRAY_SIZE(expected), cpus.count);
	EXPECT_EQ(0, memcmp(expected, cpus.items, sizeof(expected)));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-1, parse_cpus(bad[i], &cpus, &err));
	free(cpus.items);
}

UNIT(lock_types_by_every_spelling)
{
	static const struct {
		const char *name;
		int first, second;
	} cases[] = {
		{ "semaphore", 0, 0 }, { "spinlock", 1, 1 }, { "rwlock", 3, 5 }, { "rwlock:R", 3, 3 },
		{ "rwsem", 2, 4 }, { "RWSEM:w", 4, 4 }, { "rt-mutex", 8, 8 }, { "rtmutex", 8, 8 },
		{ "rwlock-rt", 10, 12 }, { "pcpu-sem", 18, 20 }, { "pcpu-sem:W", 20, 20 },
		{ "percpu-rwsem", 18, 20 }, { "mutex", 32, 33 }, { "mutex:spin", 33, 33 },
		{ "mutex-spin", 33, 33 },
	};
	struct error err;
	u64 types;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		types = 0;
		EXPECT_EQ(0, locktype_parse(cases[i].name, &types, &err));
		EXPECT_EQ(BIT_ULL(cases[i].first) | BIT_ULL(cases[i].second), types);
	}
	EXPECT_EQ(-1, locktype_parse("spin", &types, &err));
	EXPECT_STREQ("rwsem:R", locktype_describe(BIT_ULL(2)));
	EXPECT_STREQ("rwsem", locktype_describe(BIT_ULL(2) | BIT_ULL(4)));
	EXPECT_STREQ("mixed", locktype_describe(BIT_ULL(2) | BIT_ULL(1)));
	EXPECT_STREQ("unknown", locktype_name(63));
}

UNIT(escaping)
{
	EXPECT_NEW_STRING("a\n\u00e9\U0001f512", escape_for_json("a\n\u00e9\U0001f512"));
	/* Cut, overlong, a surrogate, and beyond Unicode. */
	EXPECT_NEW_STRING("\\xe2\\x82", escape_for_json("\xe2\x82"));
	EXPECT_NEW_STRING("\\xc0\\xaf", escape_for_json("\xc0\xaf"));
	EXPECT_NEW_STRING("\\xed\\xa0\\x80", escape_for_json("\xed\xa0\x80"));
	EXPECT_NEW_STRING("\\xf4\\x90\\x80\\x80", escape_for_json("\xf4\x90\x80\x80"));

	EXPECT_NEW_STRING("\\x1b[m\\x7f\\xc2\\x9b\u00e9,", escape_for_terminal("\033[m\x7f\xc2\x9b\u00e9,"));
	EXPECT_NEW_STRING("\\x3da=\\x3b\\x22\\x5c\\x0a,", escape_for_csv("=a=;\"\\\n,", ";"));
	EXPECT_NEW_STRING("kworker/0:1-events", escape_for_csv("kworker/0:1-events", ","));
}

UNIT(paths)
{
	EXPECT_NEW_STRING("/", path_normalize(""));
	EXPECT_NEW_STRING("/a/b", path_normalize("a//./b/"));
	EXPECT_STREQ("/b", path_below("/a", "/a/b"));
	EXPECT_STREQ("", path_below("/a", "/a"));
	EXPECT_STREQ("/a", path_below("/", "/a"));
	EXPECT_EQ(NULL, path_below("/a", "/ab"));
}

UNIT(paths_in_a_cgroup_namespace)
{
	EXPECT_NEW_STRING("/", path_from("/a/b", "/a/b"));
	EXPECT_NEW_STRING("/c", path_from("/a/b", "/a/b/c"));
	EXPECT_NEW_STRING("/../bc", path_from("/a/b", "/a/bc"));
	EXPECT_NEW_STRING("/../..", path_from("/a/b", "/"));
	EXPECT_TRUE(path_contains("/..", "/c") && path_contains("/..", "/../x") && path_contains("/", "/..x"));
	EXPECT_FALSE(path_contains("/", "/../x") || path_contains("/..", "/../../x"));
	EXPECT_FALSE(path_contains("/../x", "/x"));
}

UNIT(mount_table)
{
	struct mounts mounts __cleanup(mounts_deinit) = {};

	mounts_parse(&mounts, xstrdup("1 0 0:1 / /cgroup2 rw - tmpfs cgroup2 rw\n"
				      "cut short\n"
				      "2 1 0:2 /part /bound rw - cgroup2 none rw\n"
				      "3 1 0:2 / /a\\040b rw shared:1 master:2 - cgroup2 none rw\n"));
	EXPECT_STREQ("/a b", mounts_find(&mounts, "cgroup2")->point);
	EXPECT_EQ(NULL, mounts_find(&mounts, "cgroup"));
}

static int compare_numbers(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

/* Only seven hashes, all for the last slots, so that searches collide and wrap around. */
static u64 *add_number(struct set *set, u64 number)
{
	return set_add_hashed(set, ~(number % 7), &number, sizeof(number), compare_numbers);
}

UNIT(hashed_set_keeps_its_members_through_growth_and_collisions)
{
	struct set set __cleanup(set_deinit) = {};

	for (u64 number = 0; number < 1000; number++)
		ASSERT_EQ(number, *add_number(&set, number));
	for (u64 number = 0; number < 1000; number++) {
		void *member = add_number(&set, number);

		ASSERT_EQ(set.items[number], member);
	}
	EXPECT_EQ(1000, set.count);
}

TEST_HARNESS_MAIN
