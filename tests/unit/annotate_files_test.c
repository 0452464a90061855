// SPDX-License-Identifier: GPL-2.0-only
/* How annotate finds code and source lines in ELF files, which are compiled here. */
#include "annotate_fixture.h"
#include "elf/elffile.h"
#include "types/types.h"

/* Two files, each with a static function "twin" at line 2 and a global one after it. */
static void compile(const char *options)
{
	shell("for name in one two; do printf '%%s\\n' >$name.c \\\n"
	      "'static inline __attribute__((always_inline)) long peek(volatile long *p) { return *p; }' \\\n"
	      "'static long twin(long *p) { return peek(p); }' \\\n"
	      "\"int puts(const char *); long $name(long *p) { puts(0); return twin(p); }\"; done\n"
	      "cc -g -O1 -fno-inline -Wl,--build-id %s one.c two.c -o built", options);
}

static char *build_id_of(const char *path)
{
	struct elf_file file __cleanup(elf_file_close) = {};
	struct error err;

	return elf_file_open(&file, path, &err) ? NULL : xstrdup(file.build_id);
}

/* The @nth function called @name in the built file, moved by @slide, with a hit at its start. */
static struct function *add_built(struct fixture *fixture, const struct dso *dso, const char *name,
				  int nth, u64 slide)
{
	char *command __autofree = xasprintf("nm -nS built | grep ' %s$' | sed -n %dp", name, nth);
	FILE *symbols = popen(command, "r");
	struct function *function;
	u64 address, size;

	if (fscanf(symbols, "%llx %llx", &address, &size) != 2 || pclose(symbols))
		abort();
	function = profile_function(&fixture->recording.profile, dso, address + slide, size, name);
	while (dso->kind != DSO_FILE && function->code.count < size)
		*append(&function->code) = 0x50;
	hit(fixture, function, 0, 1);
	return function;
}

static struct dso *add_program(struct fixture *fixture)
{
	struct dso *dso = profile_add_dso(&fixture->recording.profile, DSO_FILE, "built");

	/* Its addresses are then not its offsets. */
	compile("-shared -fPIC -Wl,-Ttext-segment=0x200000");
	dso->path = xasprintf("%s/built", fixture->directory);
	dso->build_id = build_id_of("built");
	add_built(fixture, dso, "one", 1, -0x200000);
	add_built(fixture, dso, "twin", 2, -0x200000);
	return dso;
}

UNIT(user_code_comes_from_its_file)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	add_program(&fixture);
	EXPECT_HAS(run(&fixture, "one"), "<puts@plt>");
	EXPECT_HAS(fixture.output, "<twin>");
	EXPECT_HAS(fixture.output, "one.c:3  int puts(const char *);");
	EXPECT_HAS(json_at(fixture.json, "/address"), "\"0x20");
	EXPECT_HAS(run(&fixture, "built:twin"), "two.c:1 (inlined at two.c:2)  static inline");
	EXPECT_JSON("2", "/instructions/0/inlined_at/line");
}

UNIT(hot_lines_come_first)
{
	FIXTURE_PROFILE(fixture, "x86_64");
	const struct function *function;

	add_program(&fixture);
	function = fixture.recording.profile.functions.items[0];
	hit(&fixture, function, function->size - 1, 3);
	EXPECT_HAS(run(&fixture, "one"), "cycles\n\nHottest lines:\n    100.00%        4  one.c:3  int puts(");
	EXPECT_TRUE(strstr(fixture.output, "Hottest spots") < strstr(fixture.output, "  address  "));
	EXPECT_JSON("4", "/lines/0/hits");
	EXPECT_JSON("absent", "/lines/1");
	EXPECT_JSON("absent", "/no_source");
	shell("rm one.c");
	EXPECT_HAS(run(&fixture, "one"), "/one.c cannot be read");
}

UNIT(source_files_may_be_anything)
{
	static const char *const answers[][2] = {
		{ "printf '\\357\\273\\277\\ta\\tb\\033 \\r\\nc\\r\\n' >two.c", "two.c:2)  a b\\x1b\n" },
		{ "printf 'a\\rb' >two.c", "two.c:2  b\n" },
		{ "echo a >two.c", "two.c:2\n" },
		{ "printf 'a\\nb\\n' >two.c; truncate -s 64M two.c", "two.c:2  b\n" },
		{ "truncate -s +1 two.c", "two.c:2)\n" },
		{ "rm two.c", "two.c:2)\n" },
		{ "mkfifo two.c", "two.c:2)\n" },
		{ "ln -sf /dev/zero two.c", "two.c:2)\n" },
	};
	FIXTURE_PROFILE(fixture, "x86_64");

	add_program(&fixture);
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		shell("%s", answers[i][0]);
		EXPECT_HAS(run(&fixture, "twin"), answers[i][1]);
	}
}

UNIT(only_the_file_that_ran_is_used)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	add_program(&fixture);
	shell("objcopy --only-keep-debug built debug && strip -o stripped built && rm built");
	EXPECT_HAS(run(&fixture, "twin"), "No such file or directory; give the file that ran with --debug-file");
	compile("-shared -fPIC -O0");
	EXPECT_HAS(run(&fixture, "twin"), "is not the file that ran");
	*append(&fixture.request.debug_files) = xstrdup("built");
	*append(&fixture.request.debug_files) = xstrdup("stripped");
	EXPECT_HAS(run(&fixture, "twin"), "mov (%rdi),%rax");
	EXPECT_LACKS(fixture.output, "two.c");
	EXPECT_HAS(fixture.output, "no source lines: found no DWARF for twin in built");
	EXPECT_HAS(warning(&fixture), "built is not used");
	*append(&fixture.request.debug_files) = xstrdup("debug");
	EXPECT_HAS(run(&fixture, "twin"), "two.c:2");
	*append(&fixture.request.debug_files) = xstrdup("two.c");
	EXPECT_HAS(run(&fixture, "twin"), "two.c is not an ELF file");
}

UNIT(another_program_with_the_same_build_id_is_refused)
{
	char *options __autofree = NULL;
	FIXTURE_PROFILE(fixture, "x86_64");

	options = xasprintf("-shared -fPIC -Wl,-Ttext-segment=0x200000,--build-id=0x%s -Dtwin=other",
			    add_program(&fixture)->build_id);
	compile(options);
	EXPECT_HAS(run(&fixture, "twin"), "but other code in place of twin");
}

UNIT(vmlinux_is_checked_and_kaslr_undone)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	compile("-shared -fPIC");
	add_built(&fixture, fixture.kernel, "twin", 2, TEXT);
	fixture.request.vmlinux = "built";
	EXPECT_HAS(run(&fixture, NULL), "no kernel build ID");
	fixture.recording.origin.build_id = build_id_of("built");
	EXPECT_HAS(run(&fixture, NULL), "two.c:2");
	/* The code is still the recording's. */
	EXPECT_JSON("\"50\"", "/instructions/0/bytes");
	shell("strip -g -o stripped built");
	fixture.request.vmlinux = "stripped";
	EXPECT_HAS(run(&fixture, NULL), "\nno source lines: stripped has no DWARF");
	shell("mv built vmlinux");
	fixture.request.vmlinux = NULL;
	EXPECT_HAS(run(&fixture, NULL), "two.c:2");
	fixture.recording.origin.build_id[0] ^= 1;
	EXPECT_LACKS(run(&fixture, NULL), "two.c");
	EXPECT_HAS(json_at(fixture.json, "/no_source"), "found no vmlinux with DWARF and the build ID");
	fixture.request.vmlinux = "vmlinux";
	EXPECT_HAS(run(&fixture, NULL), "vmlinux is not the kernel that ran");
}

UNIT(module_twins_are_told_by_their_neighbours)
{
	FIXTURE_PROFILE(fixture, "x86_64");
	struct dso *module = profile_add_dso(&fixture.recording.profile, DSO_MODULE, "[built]");

	compile("-r -nostdlib");
	module->build_id = build_id_of("built");
	*append(&fixture.request.debug_files) = xstrdup("built");
	add_built(&fixture, module, "twin", 2, MODULE);
	EXPECT_LACKS(run(&fixture, "twin"), ".c:");
	EXPECT_HAS(fixture.output, "do not tell which function is twin");
	add_built(&fixture, module, "one", 1, MODULE);
	EXPECT_HAS(run(&fixture, "twin"), "two.c:2");
	EXPECT_HAS(run(&fixture, "one"), "one.c:3");
}

/* A function with a line, as dwz leaves it: its directory and the name of a type are in "shared". */
static void assemble_with_supplement(int nesting)
{
	static const char program[] =
		".text; .globl one; .type one, @function; .file 1 \"one.c\"; .loc 1 7\n"
		"one: nop; nop; nop; nop; ret; .size one, 5\n"
		".section .gnu_debugaltlink; .asciz \"shared\"; .long 0xabababab\n"
		/* A unit, a structure and a block. 0x1f21 is a string of the supplement. */
		".section .debug_abbrev\n"
		".uleb128 1, 0x11, 1, 0x1b, 0x1f21, 0x10, 0x17, 0x11, 1, 0x12, 0xb, 0, 0\n"
		".uleb128 2, 0x13, 0, 0x03, 0x1f21, 0x0b, 0x0b, 0, 0, 3, 0x0b, 1, 0, 0, 0\n"
		".section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8\n"
		".byte 1; .long 0, 0; .quad .text; .byte 5, 2; .long 1; .byte 8\n"
		".fill NESTING, 1, 3; .fill NESTING + 1; 2:\n";

	shell("echo '%s' | sed s/NESTING/%d/g | cc -shared -nostdlib -Wl,--build-id -xassembler - -o built",
	      program, nesting);
}

#define MAKE_SUPPLEMENT(id, string) \
	"echo '.section .debug_info; .byte 0; .section .debug_str; " string " \"/there\"' |" \
	"cc -shared -nostdlib -Wl,--build-id=" id " -xassembler - -o shared"

static bool has_structure(const char *name)
{
	struct types *types;
	struct error err;
	bool found = !types_from_elf(&types, "built", &err) && types_layout(types, name);

	types_free(types);
	return found;
}

/* As user code and as the kernel's, which libdw reads in different ways. */
static void add_assembled(struct fixture *fixture, int nesting)
{
	struct dso *dso = profile_add_dso(&fixture->recording.profile, DSO_FILE, "built");

	assemble_with_supplement(nesting);
	dso->path = xasprintf("%s/built", fixture->directory);
	dso->build_id = build_id_of("built");
	fixture->recording.origin.build_id = build_id_of("built");
	fixture->request.vmlinux = "built";
	add_built(fixture, dso, "one", 1, 0);
	add_built(fixture, fixture->kernel, "one", 1, TEXT);
}

UNIT(supplement_may_be_anything)
{
	static const struct {
		const char *command;
		bool used;
	} cases[] = {
		{ "true" }, { "mkfifo shared" }, { "ln -s /dev/zero shared" }, { "mkdir shared" },
		{ MAKE_SUPPLEMENT("0x12345678", ".asciz") }, { MAKE_SUPPLEMENT("0xabababab", ".ascii") },
		{ MAKE_SUPPLEMENT("0xabababab", ".asciz"), true },
	};
	FIXTURE_PROFILE(fixture, "x86_64");

	add_assembled(&fixture, 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		shell("rm -rf shared; %s", cases[i].command);
		EXPECT_HAS(run(&fixture, "built:one"), "one.c:7");
		EXPECT_EQ(cases[i].used, !!strstr(json_at(fixture.json, "/instructions/0/file"), "there"));
		EXPECT_HAS(run(&fixture, "vmlinux:one"), "one.c:7");
		EXPECT_EQ(cases[i].used, !!strstr(json_at(fixture.json, "/instructions/0/file"), "there"));
		EXPECT_EQ(cases[i].used, has_structure("there"));
	}
}

UNIT(endless_nesting_does_not_overflow_the_stack)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	add_assembled(&fixture, 200000);
	EXPECT_HAS(run(&fixture, "built:one"), "one.c:7");
}

UNIT(strings_must_end_within_their_section)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	add_program(&fixture);
	shell("objcopy --dump-section .debug_line_str=strings built && truncate -s -1 strings");
	shell("objcopy --update-section .debug_line_str=strings built");
	EXPECT_HAS(run(&fixture, "twin"), "mov (%rdi),%rax");
	EXPECT_LACKS(fixture.output, "two.c");
	for (int whole = 0; whole <= 1; whole++) {
		shell("echo '.section .debug_abbrev; .byte 1, 0x11, 1, 0, 0, 2, 0x13, 0, 0xb, 0xb, 3, 8, 0, 0, 0;"
		      ".section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1, 2, 8, 97;"
		      ".fill %d; 2: .fill 0' | cc -shared -nostdlib -xassembler - -o built", whole);
		EXPECT_EQ(whole, has_structure("a"));
	}
}

UNIT(function_has_a_greatest_size)
{
	FIXTURE_PROFILE(fixture, "x86_64");
	struct function *function;

	add_program(&fixture);
	function = fixture.recording.profile.functions.items[0];
	function->size = 4 << 20;
	EXPECT_HAS(run(&fixture, "one"), "lacks the code");
	function->size++;
	EXPECT_HAS(run(&fixture, "one"), "the limit is 1 to 4194304");
}

UNIT(split_dwarf_is_not_opened)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	compile("-shared -fPIC -gsplit-dwarf");
	shell("for file in *.dwo; do rm $file && mkfifo $file || exit; done");
	add_built(&fixture, fixture.kernel, "twin", 2, TEXT);
	fixture.recording.origin.build_id = build_id_of("built");
	fixture.request.vmlinux = "built";
	EXPECT_HAS(run(&fixture, NULL), "two.c:");
	EXPECT_FALSE(has_structure("any"));
}

TEST_HARNESS_MAIN
