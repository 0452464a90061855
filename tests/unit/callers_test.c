// SPDX-License-Identifier: GPL-2.0-only
/* Which frame is the caller, and its source line. The kernel and the module are compiled here. */
#include "budgets.h"
#include "elf/elffile.h"
#include "hold_recordings.h"
#include "invoke.h"
#include "unit.h"
#include "util/lock_helpers.h"

UNIT(lock_helpers_are_known_by_name)
{
	static const char *const helpers[] = {
		"folio_lruvec_lock_irqsave", "lock_sock_nested", "raw_spin_rq_lock_nested", "___task_rq_lock",
		"_raw_spin_rq_lock_irqsave", "__pte_offset_map_lock", "lock_timer_base.isra.0", "pipe_lock",
		"xfs_lock_two_inodes", "fdget_pos", "__fdget_pos", "my_own_trylock", "rtnl_lock.llvm.123",
	};
	static const char *const others[] = {
		"posix_lock_inode", "futex_lock_pi", "nfs_lock", "__wake_up_common_lock", "pipe_unlock",
		"pipe_lock_cmp_fn", "down_write_trylock", "rt_mutex_trylock", "_trylock", "submit_bio", "",
	};

	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
		EXPECT_STREQ("", is_lock_helper(helpers[i]) ? "" : helpers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		EXPECT_STREQ("", is_lock_helper(others[i]) ? others[i] : "");
}

static void add_wait(struct recording *recording, const struct stack *stack, u64 count, const struct stack *site)
{
	recording_add(recording, &(struct row){
		{
			lock_at(recording, "big", 0x100, MUTEX), stack, .task = task_of(99, NULL), .type = MUTEX,
			.owner_site = site, .owner = LOCKCTL_OWNER_TASK, .owner_task = task_of(7, NULL),
		},
		{ count, .total_ns = 1000 * count, .min_ns = 1000, .max_ns = 1000 },
	});
}

/* Without @marked, as --source tracepoints records it. */
static struct recording through_helper(bool marked)
{
	struct recording recording = made(1, "-a");

	add_wait(&recording, stack_of(&recording, "pipe_lock+0x1<splice+0x2<main+0x3"), 30, NULL);
	add_wait(&recording, stack_of(&recording, "pipe_lock+0x1<tee+0x4<main+0x5"), 20, NULL);
	((struct named_addr *)recording.frames.items[0])->in_helper = marked;
	return recording;
}

#define THROUGH_HELPER(name, marked)	struct recording name __cleanup(recording_deinit) = through_helper(marked)

UNIT(caller_is_outside_helpers)
{
	THROUGH_HELPER(now, true);
	THROUGH_HELPER(traced, false);

	EXPECT_CSV("30, 30000, mutex, splice+0x2\n20, 20000, mutex, tee+0x4\n", &now, contention, "-F contended");
	EXPECT_CSV("30, 30000, mutex, splice+0x2\n20, 20000, mutex, tee+0x4\n", &now, contention,
		   "-F contended --max-stack 1 -S pipe_lock");
	EXPECT_CSV("50, 50000, mutex, pipe_lock+0x1\n", &traced, contention, "-F contended");
}

UNIT(rules_can_name_a_helper)
{
	THROUGH_HELPER(now, true);

	EXPECT_VERDICTS("", { "caller pipe_lock contended < 50", 1, "not ok" }, { "caller pipe_lock contended < 51", 0, "ok" },
			{ "caller tee contended < 20", 1, "not ok" }, { "caller tee contended < 21", 0, "ok" });
}

UNIT(diff_takes_the_same_caller_on_both_sides)
{
	THROUGH_HELPER(now, true);
	THROUGH_HELPER(traced, false);

	publish(&traced, OLD_FD);
	publish(&now, NEW_FD);
	RUN(result, diff, "-v " OLD " " NEW);

	EXPECT_HAS(result.out, "splice");
	EXPECT_LACKS(result.out, "pipe_lock");
}

#define SLIDE	0xffffffff9a000000ULL

static const char header[] =
	"void take(void); static inline __attribute__((always_inline)) void big_lock(void) { take(); }";

static const char source[] =
	"#include \"../lock.h\"\n"
	"static inline __attribute__((always_inline)) void step(void)\n"
	"{\n"
	"	big_lock();\n"		/* 4 */
	"}\n"
	"void walk(volatile int *p)\n"
	"{\n"
	"	step();\n"		/* 8 */
	"	*p = 1;\n"
	"}\n";

static void must(const char *command)
{
	if (system(command))
		abort();
}

/* In a directory of its own: "built", whose walk() calls a lock function through two inline ones. */
static char *compile(const char *options)
{
	char *directory = xstrdup("/tmp/callers_test.XXXXXX");
	char *command __autofree =
		xasprintf("mkdir init && echo '%s' >init/main.c && echo '%s' >lock.h && cc -g -O1 -Wl,--build-id %s init/main.c -o built",
			  source, header, options);

	if (!mkdtemp(directory) || chdir(directory))
		abort();
	must(command);
	return directory;
}

static void remove_directory(char **directory)
{
	char *command __autofree = xasprintf("rm -r %s", *directory);

	if (chdir("/"))
		abort();
	must(command);
	free(*directory);
}

static char *built_id(void)
{
	struct elf_file file __cleanup(elf_file_close) = {};

	return elf_file_open(&file, "built", &err) ? NULL : xstrdup(file.build_id);
}

/* A wait and a hold at the return address of walk()'s call, which is the first byte of line 9. */
static struct named_addr *add_walk(struct recording *recording, u64 slide, u32 generation)
{
	FILE *pipe = popen("objdump -d --no-show-raw-insn --disassemble=walk built | awk '/<walk>:/ || after { print $1 } { after = $2 == \"call\" || $2 == \"bl\" }'", "r");
	struct hold_row hold = { { lock_at(recording, "big", 0x100, MUTEX), .type = MUTEX }, { { 1, 1000 } } };
	struct named_addr *frame;
	u64 start, next;

	if (fscanf(pipe, "%llx %llx", &start, &next) != 2 || pclose(pipe))
		abort();
	frame = recording_frame(recording, next + slide, generation);
	frame->label = xasprintf("walk+%#llx", next - start);
	hold.key.stack = recording_stack(recording, (const struct named_addr *[]){ frame }, 1);
	recording_add_hold(recording, &hold);
	add_wait(recording, hold.key.stack, 1, hold.key.stack);
	return frame;
}

#define EXPECT_OUTPUT(command, options, stream, part) do {	\
	RUN_ON(result_, &now, command, options);		\
								\
	EXPECT_HAS(result_.stream, part);			\
} while (0)

#define WANTED	"init/main.c:4 inlined at init/main.c:8"

UNIT(every_format_has_the_line)
{
	char *directory __cleanup(remove_directory) = compile("-shared -fPIC");
	struct recording now __cleanup(recording_deinit) = with_holds(1);

	now.origin.build_id = built_id();
	add_walk(&now, SLIDE, 0);
	must("mv built vmlinux");
	EXPECT_OUTPUT(contention, "--srcline", out, "  " WANTED "\n");
	EXPECT_OUTPUT(contention, "--srcline --class", out, "(mutex)  " WANTED "\n");
	EXPECT_OUTPUT(contention, "--srcline -v", out, "(inlined)  step  init/main.c:4\n");
	EXPECT_OUTPUT(contention, "--srcline -x,", out, "caller, srcline\n");
	EXPECT_OUTPUT(contention, "--srcline -x,", out, ", " WANTED "\n");
	EXPECT_OUTPUT(contention, "--srcline -o", out, "t7  at walk+0x");
	EXPECT_OUTPUT(contention, "--srcline -ox,", out, ", " WANTED "\n");
	EXPECT_OUTPUT(contention, "--srcline -l", err, "the view by lock has none");
	EXPECT_OUTPUT(hold, "--srcline", out, "  " WANTED "\n");
	EXPECT_OUTPUT(hold, "--srcline -x,", out, ", " WANTED "\n");
	EXPECT_OUTPUT(hold, "--srcline --class --json", out, "\"srcline\": \"init/main.c:4\"");
	EXPECT_OUTPUT(report, "", out, "   init/main.c:4\n");
	EXPECT_OUTPUT(report, "--html -", out, "\"srcline\":\"init/main.c:4\",\"inlined\"");
	/* That of a flame graph's frame. */
	EXPECT_OUTPUT(report, "--html -", out, "\"srcline\":\"init/main.c:4\"}");

	RUN_ON(json, &now, contention, "--srcline -v --json");
	RUN_ON(plain, &now, contention, "-v --json");
	PARSE(root, json.out);

	EXPECT_STREQ("", json.err);
	EXPECT_HAS(json_at(root, "/rows/0/srcline"), "main.c:4");
	EXPECT_HAS(json_at(root, "/rows/0/stack/0/srcline"), "main.c:4");
	EXPECT_STREQ("\"big_lock\"", json_at(root, "/rows/0/inlined/0/function"));
	EXPECT_STREQ("\"walk\"", json_at(root, "/rows/0/inlined/2/function"));
	EXPECT_STREQ("8", json_at(root, "/rows/0/inlined/2/line"));
	EXPECT_LACKS(plain.out, "main.c");
}

UNIT(only_the_kernel_that_ran_gives_lines)
{
	char *directory __cleanup(remove_directory) = compile("-shared -fPIC");
	struct recording now __cleanup(recording_deinit) = with_holds(1);

	/* No slide of the image puts it there, so this is a namesake in a module. */
	add_walk(&now, SLIDE + 0x40, 0);
	EXPECT_OUTPUT(contention, "--srcline", err, "the build ID of the kernel is not known");
	now.origin.build_id = built_id();
	EXPECT_OUTPUT(contention, "--srcline --vmlinux built", err, "do not cover these functions");
	EXPECT_OUTPUT(hold, "--srcline", err, "no source lines in the kernel: found no vmlinux with DWARF");
	EXPECT_OUTPUT(report, "--srcline", err, "give it with --vmlinux");
	must("strip -g built");
	EXPECT_OUTPUT(contention, "--srcline --vmlinux built", err, "built has no DWARF");
	now.origin.build_id[0] ^= 1;
	EXPECT_OUTPUT(report, "--vmlinux built", err, "built is not the kernel that ran");

	RUN_ON(unasked, &now, report, "");

	EXPECT_STREQ("", unasked.err);
}

UNIT(modules_are_found_by_build_id)
{
	char *directory __cleanup(remove_directory) = compile("-r -nostdlib");
	struct recording now __cleanup(recording_deinit) = with_holds(1);
	struct named_addr *frame = add_walk(&now, SLIDE + 0x40, 5);

	frame->module = xstrdup("dm_walk");
	frame->build_id = built_id();
	EXPECT_OUTPUT(contention, "--srcline", err, "no source lines in dm_walk: found no dm_walk.ko with DWARF");
	EXPECT_OUTPUT(contention, "--srcline --debug-file built", out, WANTED);
	EXPECT_OUTPUT(contention, "--debug-file built", err, "--debug-file is for --srcline");
	must("mv built init/dm-walk.ko && echo init/dm-walk.o >modules.order");
	EXPECT_OUTPUT(hold, "--srcline", out, WANTED);
	frame->build_id[0] ^= 1;
	EXPECT_OUTPUT(hold, "--srcline", err, "found no dm_walk.ko");
}

TEST_HARNESS_MAIN
