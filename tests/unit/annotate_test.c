// SPDX-License-Identifier: GPL-2.0-only
/* Made-up profiles, through the real disassemblers. */
#include "annotate_fixture.h"
#include "elf/branches.h"
#include "elf/dso_file.h"

static struct function *add_function(struct fixture *fixture, const struct dso *dso, u64 start,
				     const char *name, const char *hex)
{
	struct function *function = profile_function(&fixture->recording.profile, dso, start, 16, name);

	for (char *end; *hex; hex = end) {
		*append(&function->code) = strtoul(hex, &end, 16);
		function->size = function->code.count;
	}
	return function;
}

/* A load misses, and the hits land on the jump three instructions later. */
static struct function *add_lookup(struct fixture *fixture)
{
	struct function *function = add_function(fixture, fixture->kernel, TEXT, "lookup",
		"e8 fb 00 00 00 "	/*  0: call helper */
		"8b 47 08 "		/*  5: mov 8(%rdi),%eax */
		"39 f0 "		/*  8: cmp %esi,%eax */
		"74 02 "		/*  a: je e */
		"eb f7 "		/*  c: jmp 5 */
		"f0 48 0f b1 17 "	/*  e: lock cmpxchg %rdx,(%rdi) */
		"2e e9 eb ff ff 3e "	/* 13: cs jmp in_module+4 */
		"cc 90 66 90 00 00");

	add_function(fixture, fixture->kernel, TEXT + 0x100, "helper", "");
	add_function(fixture, profile_add_dso(&fixture->recording.profile, DSO_MODULE, "[mod]"), MODULE,
		     "in_module", "");
	hit(fixture, function, 0xc, 139502);
	hit(fixture, function, 0x13, 27000);
	hit(fixture, function, 0x5, 822);
	return function;
}

UNIT(targets_are_found_without_a_disassembler)
{
	struct u64_list x86 = {}, arm64 = {};
	FIXTURE_PROFILE(fixture, "x86_64");

	branch_targets("x86_64", add_lookup(&fixture), &x86);
	EXPECT_TRUE(u64_list_has(&x86, TEXT + 0x100));
	EXPECT_TRUE(u64_list_has(&x86, MODULE + 4));
	EXPECT_FALSE(u64_list_has(&x86, TEXT + 5));
	/* bl backwards, tbz, cbz, b.eq inside, and a cut bl. */
	branch_targets("aarch64", add_function(&fixture, fixture.kernel, 0x1000, "f",
		       "fc ff ff 97 01 08 08 36 00 10 00 b4 e0 ff ff 54 10 00 00"), &arm64);
	ASSERT_EQ(3, arm64.count);
	EXPECT_EQ(0xff0, arm64.items[0]);
	EXPECT_EQ(0x1104, arm64.items[1]);
	EXPECT_EQ(0x1208, arm64.items[2]);
	free(x86.items);
	free(arm64.items);
}

UNIT(veneers_are_followed)
{
	FIXTURE_PROFILE(fixture, "aarch64");
	struct byte_list *code = &add_function(&fixture, fixture.kernel, 0, "stub",
					       "f0 ff ff f0 10 02 0a 91 00 02 1f d6")->code;
	u64 target;

	EXPECT_TRUE(veneer_at("aarch64", code, TEXT + 0x10, &target));
	EXPECT_EQ(TEXT - 0x1000 + 0x280, target);
	EXPECT_FALSE(veneer_at("x86_64", code, TEXT, &target));
	code->items[8] = 0x20;
	EXPECT_FALSE(veneer_at("aarch64", code, TEXT, &target));
}

UNIT(x86_with_either_disassembler)
{
	static const char *const programs[] = { "x86_64-linux-gnu-objdump", "llvm-objdump" };
	FIXTURE_PROFILE(fixture, "x86_64");

	add_lookup(&fixture);
	hit_site(&fixture, NULL, 167324);
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		fixture.request.objdump = programs[i];
		EXPECT_HAS(run(&fixture, NULL),
			   "lookup in [kernel]: 50.00% of the profile, 167324 of 334648 samples of cycles\n");
		ASSERT_NE(NULL, fixture.result);
		EXPECT_HAS(fixture.output, "ffffffff8100000c   139502   83.37%  ebf7  ");
		EXPECT_HAS(fixture.output, "0xffffffff81000005 <lookup+0x5>   <== spot 1\n");
		EXPECT_HAS(fixture.output, "likely cause: the load 3 instructions earlier: ffffffff81000005  mov");
		EXPECT_JSON("\"helper\"", "/instructions/0/target");
		EXPECT_JSON("\"f0480fb117\"", "/instructions/5/bytes");
		EXPECT_JSON("\"in_module+0x4\"", "/instructions/6/target");
		EXPECT_JSON("absent", "/instructions/7");
		/* It is reached by the je, and not from the jmp above it. */
		EXPECT_JSON("\"atomic\"", "/spots/1/causes/0/kind");
		EXPECT_JSON("\"load\"", "/spots/1/causes/1/kind");
		EXPECT_JSON("4", "/spots/1/causes/1/distance");
	}
}

UNIT(arm64_with_either_disassembler)
{
	static const char *const programs[] = { NULL, "aarch64-linux-gnu-objdump", "llvm-objdump" };
	FIXTURE_PROFILE(fixture, "aarch64");
	const struct function *function = add_function(&fixture, fixture.kernel, TEXT, "count",
		"01 00 20 b8 "		/*  0: ldadd w0, w1, [x0] */
		"3f 00 00 94 "		/*  4: bl helper */
		"01 7c 5f c8 "		/*  8: ldxr x1, [x0] */
		"01 7c 02 c8 "		/*  c: stxr w2, x1, [x0] */
		"c2 ff ff 35 "		/* 10: cbnz w2, 8 */
		"ff 43 03 d5 "		/* 14: msr daifclr, #3 */
		"c0 03 5f d6 "		/* 18: ret */
		"1f 20 03 d5 20 77 21 0b d7 b6 ff ff");

	add_function(&fixture, fixture.kernel, TEXT + 0xf8, "around_helper", "");
	add_function(&fixture, fixture.kernel, TEXT + 0x100, "helper", "");
	hit(&fixture, function, 0x8, 30);
	hit(&fixture, function, 0x4, 20);
	hit(&fixture, function, 0x18, 10);
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		fixture.request.objdump = programs[i];
		EXPECT_HAS(run(&fixture, "count"), "bl 0xffffffff81000100 <helper>");
		EXPECT_JSON("\"count+0x8\"", "/instructions/4/target");
		EXPECT_JSON("absent", "/instructions/7");
		/* Round the loop, but not past the call. */
		EXPECT_JSON("\"call\"", "/spots/0/causes/0/kind");
		EXPECT_JSON("\"stxr w2, x1, [x0]\"", "/spots/0/causes/1/text");
		EXPECT_JSON("\"ldxr x1, [x0]\"", "/spots/0/causes/2/text");
		EXPECT_JSON("absent", "/spots/0/causes/3");
		EXPECT_JSON("\"ldadd w0, w1, [x0]\"", "/spots/1/causes/0/text");
		EXPECT_JSON("\"atomic\"", "/spots/1/causes/0/kind");
		EXPECT_JSON("\"irq-enable\"", "/spots/2/causes/0/kind");
	}
}

UNIT(instructions_are_told_by_what_they_do)
{
	static const struct {
		const char *machine;
		enum effect effect;
		const char *texts;
	} cases[] = {
		{ "x86_64", EFFECT_LOAD,
		  "mov (%rax,%rbx,8),%rax;movq -0x8(%rbp), %rax;mov %gs:0x1f,%rax;mov 0x1000,%eax;"
		  "cmpl $0x0,0x10(%rip) # 0x20;addq %rax, (%rdi);jmp *(%rax);ds incl (%rdi);"
		  "rep movsb %ds:(%rsi),%es:(%rdi);popcnt (%rdi),%eax;vmovdqu (%rsi),%ymm0" },
		{ "x86_64", EFFECT_NONE,
		  "mov %rax,(%rdi,%rbx,8);movl $0x1, 0x8(%rdi) # imm = 0x1, 2;lea 0x8(%rdi),%rax;"
		  "data16 cs nopw 0x0(%rax,%rax,1);jne 0x1000;notrack jmp *%rax;xchg %ax,%ax;"
		  "sete (%rdi);fadd %st(1),%st;prefetcht0 (%rax);(bad);.byte 0x8b;lock;ret" },
		{ "x86_64", EFFECT_ATOMIC, "lock incl (%rdi);xchg %eax,(%rdi);xacquire lock orl $0x0,(%rsp)" },
		{ "x86_64", EFFECT_CALL, "cs call 0x1000;callq *0x8(%rax);syscall" },
		{ "x86_64", EFFECT_IRQ_ENABLE, "sti;popfq" },
		{ "x86_64", EFFECT_BARRIER, "mfence" },
		{ "aarch64", EFFECT_LOAD, "ldr x0, [x0];ldp x0, x1, [x2];ldar w0, [x1];ldapr w0, [x1]" },
		{ "aarch64", EFFECT_ATOMIC,
		  "casal x0, x1, [x2];swpa w0, w1, [x2];stadd w0, [x1];ldaxr w0, [x1];stlxr w0, w1, [x2]" },
		{ "aarch64", EFFECT_NONE, "str x0, [x1];stlr w0, [x1];b.le 0x10;msr daifset, #0x3;bic w0, w1, w2" },
		{ "aarch64", EFFECT_BARRIER, "dmb ish" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *texts __autofree = xstrdup(cases[i].texts);

		for (char *rest = texts, *text; (text = strsep(&rest, ";"));) {
			EXPECT_EQ(cases[i].effect, isa_find(cases[i].machine)->behaviour_of(text).effect)
				TH_LOG("%s", text);
		}
	}
}

UNIT(precise_events_blame_nothing_else)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	add_lookup(&fixture);
	fixture.recording.profile.sampling.precise = true;
	fixture.recording.profile.sampling.holding.lock = xstrdup("rtnl_mutex");
	fixture.request.limit = 2;
	EXPECT_HAS(run(&fixture, NULL), "samples of cycles taken while rtnl_mutex was held\n");
	EXPECT_LACKS(fixture.output, "cause");
	EXPECT_JSON("\"rtnl_mutex\"", "/holding");
	EXPECT_JSON("27000", "/spots/1/hits");
	EXPECT_JSON("absent", "/spots/2");
}

UNIT(every_hit_is_shown)
{
	FIXTURE_PROFILE(fixture, "x86_64");
	const struct function *function = add_lookup(&fixture);
	u64 sum = 0;

	hit(&fixture, function, 0xf, 7);
	hit(&fixture, function, 0x1a, 8);
	hit(&fixture, function, 0x80, 9);
	EXPECT_HAS(run(&fixture, NULL), "167348 of 167348");
	EXPECT_JSON("\"(inside the instruction above)\"", "/instructions/6/text");
	EXPECT_HAS(fixture.output, "(outside the known code)");
	for (const char *line = print(&fixture, (struct style){ .separator = ",", .quiet = true }); *line;
	     line = strchr(line, '\n') + 1)
		sum += strtoull(strchr(line, ',') + 1, NULL, 10);
	EXPECT_EQ(167348, sum);
}

UNIT(names_are_escaped_in_every_format)
{
	FIXTURE_PROFILE(fixture, "x86_64");

	hit(&fixture, add_function(&fixture, fixture.kernel, TEXT, "=a\033[2J,\n\xff", "8b 04 18 eb fb"), 3, 1);
	EXPECT_HAS(run(&fixture, NULL), "<=a\\x1b[2J,\\x0a\\xff>");
	EXPECT_LACKS(fixture.output, "\033");
	EXPECT_JSON("\"=a\\u001b[2J,\\n\\\\xff\"", "/symbol");
	EXPECT_STREQ("# output: address, hits, percent, bytes, instruction, target, spot, cause of, file, line, source\n"
		     "ffffffff81000000, 0, 0.00, 8b0418, mov (%rax\\x2c%rbx\\x2c1)\\x2c%eax, , , 1, , ,\x20\n"
		     "ffffffff81000003, 1, 100.00, ebfb, jmp 0xffffffff81000000, \\x3da\\x1b[2J\\x2c\\x0a\\xff, 1, , , ,\x20\n"
		     "# no source lines: the build ID of the kernel is not known, so no file can be checked against it\n"
		     "# function: =a\\x1b[2J,\\x0a\\xff in [kernel]: 100.00% of the profile, 1 of 1 samples of cycles\n",
		     print(&fixture, (struct style){ .separator = "," }));
}

UNIT(symbols_as_people_type_them)
{
	static const char *const names[] = {
		"probe", "ns::find(int) const", "ns::find(char)", "int sum<long>(long)", "scan.isra.0",
		"ns::find(int)::{lambda()#1}::operator()() const", "probe.cold", "call(int, scan (*)())",
	};
	static const char *const answers[][2] = {
		{ "probe", "probe in [dm_mod]" }, { "vmlinux:probe", "probe in [kernel]" },
		{ "[kernel]:probe", "probe in [kernel]" }, { "dm_mod:probe", "probe in [dm_mod]" },
		{ "ns::find", "ns::find(char) in" }, { "ns::find(int) const", "(int) const in" },
		{ "ns::find(int)", "(int) const in" }, { "kernel:ns::find(char)", "(char) in" },
		{ "sum", "sum<long>(long) in" }, { "sum<long>", "sum<long>(long) in" },
		{ "scan", "scan.isra.0 in" }, { "[kernel]:0xffffffff81000000", "probe in [kernel]" },
		{ "Scan.i", "did you mean '[kernel]:scan.isra.0'?" },
		{ "ext4:probe", "did you mean '[kernel]:probe.cold', '[dm_mod]:probe', " },
		{ "idle", "no function named 'idle' has samples; 'lockctl profile'" },
		{ "", "no function named ''" },
	};
	FIXTURE_PROFILE(fixture, "x86_64");
	struct dso *module = profile_add_dso(&fixture.recording.profile, DSO_MODULE, "[dm_mod]");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		hit(&fixture, add_function(&fixture, fixture.kernel, TEXT + 16 * i, names[i], "c3"), 0, i + 1);
	hit(&fixture, add_function(&fixture, module, MODULE, "probe", "c3"), 0, 2);
	add_function(&fixture, fixture.kernel, TEXT + 0x1000, "idle", "");
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++)
		EXPECT_HAS(run(&fixture, answers[i][0]), answers[i][1]);
	run(&fixture, "probe");
	EXPECT_STREQ("showing the hottest 'probe'; for another, ask for '[kernel]:0xffffffff81000000' (probe, 1 samples)",
		     warning(&fixture));
}

UNIT(nothing_to_show)
{
	FIXTURE_PROFILE(fixture, "x86_64");
	FIXTURE_PROFILE(foreign, "s390x");
	struct dso *stripped = profile_add_dso(&fixture.recording.profile, DSO_FILE, "app");

	EXPECT_HAS(run(&foreign, NULL), "cannot annotate code of 's390x'");
	EXPECT_HAS(run(&fixture, NULL), "no samples to annotate");
	hit_site(&fixture, profile_site(&fixture.recording.profile, stripped, 0x1000), 9);
	EXPECT_HAS(run(&fixture, NULL), "the samples in app have no symbol: it is stripped");
	hit(&fixture, add_function(&fixture, fixture.kernel, TEXT, "gone", ""), 0, 1);
	EXPECT_HAS(run(&fixture, NULL), "the code of gone in [kernel] could not be read");
	EXPECT_HAS(warning(&fixture), "more samples (9) are in code of app");
}

UNIT(disassemblers_are_not_trusted)
{
	static const char *const answers[][2] = {
		{ "exit 3", "exited with status 3" },
		{ "echo no such machine >&2; exit 1", "failed: no such machine" },
		{ "kill -9 $$", "was killed" },
		{ "exec yes", "prints too much" },
		{ "echo 'ffffffff81000001: nop'", "printed no instructions" },
		{ "printf '%s: a\\033b\\r\\n' ffffffff810000{00,08,05,08,ff} 0 fffffffffffffffff",
		  "ffffffff81000008                    39f07402ebf7f0480fb1172ee9ebffff3ecc9066900000  a\\x1bb\n" },
	};
	char *path __autofree = xstrdup(getenv("PATH"));
	FIXTURE_PROFILE(fixture, "x86_64");

	add_lookup(&fixture);
	fixture.request.objdump = "./fake";
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++) {
		shell("cat >fake <<'EOF'\n#!/bin/bash\n[ $1 != --version ] || exit 0\n%s\nEOF\nchmod +x fake",
		      answers[i][0]);
		EXPECT_HAS(run(&fixture, NULL), answers[i][1]);
	}
	EXPECT_HAS(fixture.output, "139502   83.37%");
	fixture.request.objdump = NULL;
	EXPECT_EQ(0, annotate_check(&fixture.request, &fixture.err));
	setenv("PATH", fixture.directory, 1);
	EXPECT_EQ(-1, annotate_check(&fixture.request, &fixture.err));
	EXPECT_HAS(run(&fixture, NULL), "install binutils");
	setenv("PATH", path, 1);
}

TEST_HARNESS_MAIN
