// SPDX-License-Identifier: GPL-2.0-only
/* Grouping and choosing by cgroup, and what finding the cgroups costs. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "harness.h"
#include "helpers.h"

#define ROOT	"/sys/fs/cgroup"
#define MOUNTS	200
#define CROWD	20

static void fire_in(const char *cgroup, unsigned int count)
{
	mkdir(xasprintf(ROOT "%s", cgroup), 0755);
	write_file(xasprintf(ROOT "%s/cgroup.procs", cgroup), "0");
	while (count--)
		fixture(INSTANT_WAIT);
	write_file(ROOT "/cgroup.procs", "0");
}

static u64 waits_of(struct json_object *report, const char *cgroup)
{
	for (size_t i = 0; i < length(report, "rows"); i++)
		if (!strcmp(cgroup, text(report, xasprintf("rows.%zu.cgroup", i))))
			return number(report, xasprintf("rows.%zu.contended", i));
	return 0;
}

TEST(grouping)
{
	struct job job = capture_begin("-a --lock-cgroup -L fixture_cells");
	struct json_object *report;

	fire_in("/", 1);
	fire_in("/a", 2);
	fire_in("/a/=b, \"c\033", 3);
	fixture("script h( b0:1 e0:0 )");
	report = capture_end(job);
	EXPECT_EQ(4, length(report, "rows"));
	EXPECT_EQ(1, waits_of(report, "/"));
	EXPECT_EQ(2, waits_of(report, "/a"));
	EXPECT_EQ(3, waits_of(report, "/a/=b, \"c\033"));
	EXPECT_EQ(1, waits_of(report, "(hardirq)"));
}

TEST(cgroup_that_is_gone_by_the_end_keeps_its_name)
{
	struct job job;

	ASSERT_EQ(0, mkdir(ROOT "/brief", 0755));
	job = capture_begin("-a --lock-cgroup -L fixture_cells");
	fire_in("/brief", 2);
	ASSERT_EQ(0, rmdir(ROOT "/brief"));
	EXPECT_EQ(2, waits_of(capture_end(job), "/brief"));
}

TEST(filter_takes_in_descendants_made_later)
{
	static const char *const spellings[] = { "top", "/top/", ROOT "/top" };

	ASSERT_EQ(0, mkdir(ROOT "/top", 0755));
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		struct job job = capture_begin("-t -G %s -L fixture_cells", spellings[i]);

		fire_in("/", 1);
		fire_in("/top", 2);
		fire_in(xasprintf("/top/%zu", i), 4);
		fire_in("/topmost", 8);
		EXPECT_EQ(6, number(capture_end(job), "total.contended"));
	}
}

/* The root of the namespace is /box/inner, and ROOT stays the mount that was made outside it. */
FIXTURE(namespace) {};
FIXTURE_TEARDOWN(namespace) {}

FIXTURE_SETUP(namespace)
{
	static const char *const cgroups[] = {
		"/box", "/box/inner", "/box/inner/job", "/box/beside", "/job",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cgroups); i++)
		mkdir(xasprintf(ROOT "%s", cgroups[i]), 0755);
	write_file(ROOT "/box/inner/cgroup.procs", "0");
	ASSERT_EQ(0, unshare(CLONE_NEWCGROUP));
}

static void fire_around_namespace(void)
{
	fire_in("/box/inner", 1);
	fire_in("/box/inner/job", 2);
	fire_in("/box/beside", 4);
	fire_in("/job", 8);
	fire_in("/", 16);
}

TEST_F_TIMEOUT(namespace, has_the_paths_of_proc, TEST_TIMEOUT_DEFAULT)
{
	struct job job = job_begin("lockctl record -a --no-samples -L fixture_cells -o /tmp/namespace");
	struct json_object *report;

	fire_around_namespace();
	ASSERT_EQ(0, job_finish(job).status);
	report = measure("-i /tmp/namespace --lock-cgroup");
	EXPECT_EQ(1, waits_of(report, "/"));
	EXPECT_EQ(2, waits_of(report, "/job"));
	EXPECT_EQ(4, waits_of(report, "/../beside"));
	EXPECT_EQ(8, waits_of(report, "/../../job"));
	EXPECT_EQ(16, waits_of(report, "/../.."));
	EXPECT_HAS(read_file("/proc/self/cgroup", NULL), "0::/../..\n");
	EXPECT_EQ(3, number(measure("-i /tmp/namespace -G /"), "total.contended"));
	EXPECT_EQ(7, number(measure("-i /tmp/namespace -G /.."), "total.contended"));
}

TEST_F_TIMEOUT(namespace, filter_takes_those_paths_and_directories, TEST_TIMEOUT_DEFAULT)
{
	static const struct {
		const char *name;
		u64 waits;
	} cases[] = {
		{ "/", 3 }, { "/job", 2 }, { "/../beside", 4 }, { "box/inner/job", 2 }, { ROOT "/job", 8 },
	};
	struct job jobs[ARRAY_SIZE(cases)];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		jobs[i] = capture_begin("-t -G %s -L fixture_cells", cases[i].name);
	fire_around_namespace();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_EQ(cases[i].waits, number(capture_end(jobs[i]), "total.contended"));
	EXPECT_HAS(run("lockctl con -G /box true").err, "no cgroup '/box' under " ROOT "/box/inner");
}

TEST(unknown_cgroup)
{
	struct result result = run("lockctl con -G nowhere echo ran");

	EXPECT_EQ(1, result.status);
	EXPECT_STREQ("lockctl: no cgroup 'nowhere' under " ROOT "\n", result.err);
}

/* Newer architectures have only openat(2). */
#ifndef SYS_open
#define SYS_open SYS_openat
#endif

static bool opens_mount_table(pid_t pid)
{
	struct __ptrace_syscall_info call;
	char path[256] = "";
	int memory;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(call), &call) < 0 ||
	    call.op != PTRACE_SYSCALL_INFO_ENTRY ||
	    (call.entry.nr != SYS_openat && call.entry.nr != SYS_open))
		return false;
	memory = open(xasprintf("/proc/%d/mem", pid), O_RDONLY);
	if (pread(memory, path, sizeof(path) - 1, call.entry.args[call.entry.nr == SYS_openat]) <= 0)
		give_up("cannot read a path: %m");
	close(memory);
	return strstr(path, "/mount") || strstr(path, "/mtab");
}

/* The command's own opens are not traced. */
static unsigned int count_table_reads(const char *command)
{
	pid_t pid = in_child(ptrace(PTRACE_TRACEME); execl("/bin/sh", "sh", "-c", command, NULL));
	unsigned int reads = 0;
	int status;

	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status)) {
		bool is_call = WSTOPSIG(status) == (SIGTRAP | 0x80);

		reads += is_call && opens_mount_table(pid);
		ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACESYSGOOD);
		ptrace(PTRACE_SYSCALL, pid, 0, is_call || WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
	}
	if (status)
		give_up("'%s' ended with wait status %#x", command, status);
	return reads;
}

/* Each process waits in a cgroup of its own, for as long as there is a file system for that. */
#define CROWD_SCRIPT \
	"#!/bin/sh\nfor i in $(seq %d); do (\n" \
	"mkdir " ROOT "/crowd$1$i && echo 0 >" ROOT "/crowd$1$i/cgroup.procs\n" \
	DO(INSTANT_WAIT) "\n) 2>/dev/null; done\n"

TEST(mount_table_is_read_once)
{
	const char *view = "exec lockctl con -q --lock-cgroup -L fixture_cells --output /tmp/out";

	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	for (int i = 0; i < MOUNTS; i++) {
		const char *point = xasprintf("/tmp/m %d", i);

		ASSERT_EQ(0, mkdir(point, 0700) || mount("none", point, "tmpfs", 0, NULL));
	}
	write_file("/tmp/crowd", xasprintf(CROWD_SCRIPT, CROWD));
	EXPECT_EQ(1, count_table_reads(xasprintf("%s -G /,/,/ /tmp/crowd a", view)));
	EXPECT_EQ(CROWD, count_lines(run("grep /crowda /tmp/out").out));
	EXPECT_EQ(0, count_table_reads("exec lockctl con -qt --output /tmp/out true"));

	ASSERT_EQ(0, umount(ROOT));
	/* The paths of objects need it too. */
	EXPECT_EQ(2, count_table_reads("exec lockctl record -q -o /tmp/data /tmp/crowd b"));
	EXPECT_EQ(1, count_table_reads(xasprintf("%s /tmp/crowd c", view)));
	EXPECT_HAS(run("lockctl con -G a true").err, "cgroup2");
}

TEST_HARNESS_MAIN
