// SPDX-License-Identifier: GPL-2.0-only
/* Budget files, and "lockctl check" on recordings. */
#include "budgets.h"

UNIT(rules_may_be_typed_in_many_ways)
{
	static const char *const cases[][2] = {
		{ "lock a p99 < 1.5ms", "lock a p99 < 1.5ms" },
		{ "\xef\xbb\xbf  LOCK\ta   P99<1500 \u00b5s # why\r\n", "lock a p99 < 1.5ms" },
		{ "Lock a p99 under 1500\u039cS", "lock a p99 < 1.5ms" },
		{ "lock\u00a0a p99 \u2264 .5\u03bcs#why", "lock a p99 <= 500ns" },
		{ "# one\r\rall contended>=1e3\rall failed at  most 0", "all contended >= 1000; all failed <= 0" },
		{ "lock vmlinux:lock#2 wait_max <= 0", "lock vmlinux:lock#2 wait_max <= 0ns" },
		{ "lock '&dentry' wait_total < 2 ms per Second", "lock &dentry wait_total/s < 2ms" },
		{ "dso 'a\fb' samples < 1%", "dso \"a\fb\" samples < 1%" },
		{ "dso \"'a\" samples < 1%", "dso \"'a\" samples < 1%" },
		{ "function 'operator\"\" _s' samples < 1%", "function 'operator\"\" _s' samples < 1%" },
		{ "caller f spin / OP < 0.25ns", "caller f spin/op < 0.25ns" },
		{ "lock a wait_total GROWS at most +20 %", "lock a wait_total grows <= 20%" },
		{ "dso [kernel] cpu_time/run grows < -5%", "dso [kernel] cpu_time/run grows < -5%" },
		{ "function \"f(int, int)\" samples < 5%", "function \"f(int, int)\" samples < 5%" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_NEW_STRING(cases[i][1], respelled(cases[i][0]));
		if (!strchr(cases[i][1], ';'))
			EXPECT_NEW_STRING(cases[i][1], respelled(cases[i][1]));
	}
}

UNIT(error_names_its_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "mmap_lock p99 < 2ms", "found 'mmap_lock' instead of lock, caller" },
		{ "lock", "ends where it needs a name" },
		{ "lock \"a p99 < 2ms", "no closing quote" },
		{ "lock a p98 < 2ms", "no field 'p98'" },
		{ "lock a p99 = 2ms", "found '=' instead of <" },
		{ "lock a p99 < 2", "needs a unit of time" },
		{ "lock a p99 < 2m", "found 'm' instead of a unit of time" },
		{ "lock a p99 < 2%", "found '%' instead of a unit of time" },
		{ "lock a p99 < 1,500ms", "'1,500' has a comma" },
		{ "lock a p99 < 1.5.2ms", "instead of a time" },
		{ "lock a p99 < -2ms", "instead of a time" },
		{ "lock a p99 < 1e99ms", "instead of a time" },
		{ "lock a p99 < 2ms/s", "p99 is not a sum" },
		{ "lock a spin/s < 2ms/op", "more than one" },
		{ "lock a spin < 2ms/h", "'h' is not second" },
		{ "lock a contended < 1 000", "found '000' instead of the end" },
		{ "lock a wait_total grows < 2ms", "instead of '%'" },
		{ "function f p99 < 2ms", "instead of samples or cpu_time" },
		{ "function f samples < 500%", "at most 100%" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text __autofree = xasprintf("# one\r\n\r\nall failed < 1\r\n%s\r\n", cases[i][0]);
		char *message __autofree = respelled(text);

		EXPECT_HAS(message, "FILE: line 4: ");
		EXPECT_HAS(message, cases[i][1]);
	}
	EXPECT_NEW_STRING("FILE has no rules; 'lockctl check --init' writes some", respelled("# none\n"));
}

UNIT(damaged_rules_are_refused_or_read_back_the_same)
{
	static const char rule[] = "lock \"a b\" wait_total/op grows <= 20.5% # why\nall p99 < 2 ms";
	static const char bytes[] = " \t\"'#%/<=.,-e0\r\n\xc2\xff";

	srand48(1);
	for (int i = 0; i < 20000; i++) {
		char *text __autofree = xstrdup(rule);
		struct budget budget __cleanup(budget_deinit) = {};

		for (int edits = 1 + i % 3; edits; edits--)
			text[lrand48() % strlen(rule)] = bytes[lrand48() % strlen(bytes)];
		if (budget_parse(&budget, text, strlen(text), "FILE", &err)) {
			ASSERT_EQ(STATUS_USAGE, err.status);
		} else if (!strpbrk(budget.items[0].name ?: "", "\"'")) {
			char *once __autofree = rule_text(&budget.items[0]);

			EXPECT_NEW_STRING(once, respelled(once));
		}
	}
}

UNIT(ktap_has_a_line_for_each_rule_and_what_was_measured)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "./bench");

	add_waits(&before, 0, "a", "f+0x1", 10, MS);
	add_waits(&now, 0, "a", "f+0x1", 10, 2 * MS);
	publish(&before, OLD_FD);
	CHECK(result, "lock a p99 < 3ms\nlock a wait_total grows <= 20%\nfunction f samples < 5%\n"
	      "lock b#SKIP p99 < 1ms", " --baseline " OLD);

	EXPECT_EQ(1, result.status);
	EXPECT_STREQ("KTAP version 1\n1..4\n"
		     "# measured 2.00 ms (10 waits)\n"
		     "ok 1 lock a p99 < 3ms\n"
		     "# measured +100.0%, from 10.00 ms per run (10 waits) to 20.00 ms per run (10 waits)\n"
		     "not ok 2 lock a wait_total grows <= 20%\n"
		     "ok 3 function f samples < 5% # SKIP " NEW " has no samples\n"
		     "not ok 4 lock b\\x23SKIP p99 < 1ms # ERROR no lock named 'b\\x23SKIP' in " NEW
		     ": it is misspelled, or had no waits; a live run or a baseline can tell\n"
		     "# Totals: pass:1 fail:1 skip:1 error:1\n", result.out);

	RUN(json, check, "--json -i " NEW " " RULES " --baseline " OLD);

	EXPECT_HAS(json.out, "\"growth\": 1.000000");
	EXPECT_HAS(json.out, "\"result\": \"error\"");
}

UNIT(each_subject_and_figure_can_pass_and_fail)
{
	MADE(now, 2, "./bench");

	count_operations(&now, "file:n", 1000);
	add_waits(&now, 0, "&dentry+0x58", "d_walk.isra.0+0x1", 10, MS);
	add_waits(&now, 1, "&dentry+0x58", "dput+0x1", 10, 2 * MS);
	add_waits(&now, 1, "Big_lock", "dput+0x9", 1, 10 * MS);
	add_samples(&now, 0, KERNEL_DSO, "spin.part.0", 40);
	add_samples(&now, 1, "cc", "parse", 960);
	EXPECT_VERDICTS("",
			{ "lock &dentry wait_total <= 15ms", 0, "15.00 ms per run (20 waits)" },
			{ "lock &dentry wait_total < 15ms", 1, "\nnot ok 1" },
			{ "lock &dentry+88 wait_total < 16us/op", 0, "15.00 us per operation" },
			{ "lock &DENTRY contended/s > 10", 1, "10 per second" },
			{ "lock &dentry p50 < 1.5ms", 0, "1.00 ms" },
			{ "lock &dentry p99 < 1.5ms", 1, "2.00 ms" },
			{ "lock big_lock percent <= 25%", 0, "25% (1 wait)" },
			{ "caller d_walk wait_max < 1ms", 1, "1.00 ms (10 waits)" },
			{ "caller dput contended >= 5.5", 0, "(11 waits)" },
			{ "all wait_max < 10.1ms", 0, "(21 waits)" },
			{ "function spin samples < 5%", 0, "4.0% (40 samples)" },
			{ "function spin samples < 3%", 1, "\nnot ok 1" },
			{ "dso cc cpu_time < 400ms/s", 1, "480.00 ms per second" },
			{ "lock big_lok p99 < 1s", 1, "# ERROR no lock named 'big_lok'; did you mean 'Big_lock'?" },
			{ "function pars samples < 5%", 1, "did you mean 'parse'?" });
}

UNIT(growth_is_of_the_cost_and_not_of_a_share_or_rate)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "./bench");

	now.elapsed_ns *= 2;
	add_waits(&before, 0, "a", "f+0x1", 10, MS);
	add_waits(&now, 0, "a", "f+0x1", 10, 2 * MS);
	add_waits(&before, 0, "fixed", "f+0x1", 10, MS);
	add_waits(&now, 0, "fresh", "f+0x1", 1, MS);
	*append(&add_waits(&before, 0, "dentry.d_lock", "f+0x1", 1, MS)->names.aliases) = xstrdup("&dentry");
	add_waits(&now, 0, "&dentry+0x58", "f+0x1", 1, MS);
	add_samples(&before, 0, "ld.so", "lookup", 685);
	add_samples(&now, 0, "ld.so", "lookup", 804);
	add_samples(&now, 0, "cc", "parse", 3000);
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "lock a wait_total grows <= 100%", 0, "+100.0%" },
			{ "lock a wait_total grows <= 99%", 1, "per run" },
			{ "lock a wait_total/s grows <= 1%", 0, "+0.0%" },
			{ "lock a p99 grows < 50%", 1, "from 1.00 ms (10 waits) to 2.00 ms" },
			{ "lock fixed wait_total grows < -50%", 0, "-100.0%" },
			{ "lock fixed p99 < 1ms", 0, "(0 waits)" },
			{ "lock fresh wait_total grows < 900%", 1, "without bound" },
			{ "lock dentry.d_lock p99 < 1s", 1, "unnamed or under another name" },
			{ "dso ld.so samples grows < 10%", 1, "+17.4%" },
			{ "lock a wait_total/op grows < 1%", 4, "# SKIP" });
	EXPECT_VERDICTS("", { "lock a wait_total grows < 1%", 4, "# SKIP growth needs --baseline" });
}

UNIT(lost_data_never_passes)
{
	MADE(now, 1, "./bench");

	add_waits(&now, 0, "a", "f+0x1", 10, MS);
	add_samples(&now, 0, "cc", "parse", 1000);
	now.untimed[LOCKCTL_UNTIMED_NO_BEGIN] = 3;
	EXPECT_VERDICTS("", { "lock a p99 < 1s", 0, "3 waits not timed: began before" });
	publish(&now, OLD_FD);

	add_overflow(&now, 7);
	now.profile.sampling.nested = 50;
	EXPECT_VERDICTS(" --bisect",
			{ "lock a wait_total < 1s", 125, "# ERROR " NEW " could not fully record 7 waits" },
			{ "lock hidden wait_total < 1s", 125, "could not fully record 7 waits" },
			{ "lock a p99 < 1us", 125, "# ERROR" },
			{ "lock a wait_total < 1us", 1, "not ok 1 lock a wait_total < 1us\n" },
			{ "all wait_total < 1s", 0, "(17 waits)" },
			{ "all p99 < 1s", 125, "# ERROR" },
			{ "function parse samples <= 100%", 125, "could not fully record 50 samples" });

	set_rules("lock a wait_total grows < 50%");
	RUN(on_lost_baseline, check, RULES " -i " OLD " --baseline " NEW);

	EXPECT_TRUE(on_lost_baseline.status == 1 && strstr(on_lost_baseline.out, "# ERROR"));

	now.untimed[LOCKCTL_UNTIMED_NO_SLOT] = 1;
	EXPECT_VERDICTS("", { "all wait_total < 1s", 1, "could not fully record 1 wait," });
}

UNIT(what_could_not_be_seen_never_passes)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "-L a,calm,&one ./bench");

	add_waits(&before, 0, "other", "g+0x1", 1, MS);
	publish(&before, OLD_FD);
	add_waits(&now, 0, "a", "f+0x1", 10, MS);
	add_waits(&now, 0, "&one|other+0x8", "f+0x1", 10, MS);
	add_samples(&now, 0, "cc", "parse", 20);
	profile_function(&now.profile, now.profile.dsos.items[0], 64, 16, "main");
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "lock calm p99 < 1ms", 0, "(0 waits)" },
			{ "lock &one p99 < 1us", 1, "unnamed or under another name" },
			{ "all wait_total grows < 5%", 4, "made with other filters" },
			{ "lock other p99 < 1ms", 4, "but was made with -L a,calm,&one" },
			{ "all wait_total < 1s", 0, "has only the waits of -L a,calm,&one" },
			{ "function main samples < 5%", 4, "0 of 20 samples are too few" },
			{ "function parse samples < 5%", 1, "100%" });
	now.sources = TRACEPOINTS;
	now.sources.spinlocks = LOCKCTL_SPINLOCKS_UNTRACED;
	EXPECT_VERDICTS("", { "lock calm p99 < 1ms", 4, "could not see such waits" });
	now.doubts = LOCKCTL_DOUBT_CLOCK;
	EXPECT_VERDICTS("",
			{ "lock a p99 < 1s", 1, "marked the TSC unstable" },
			{ "lock a contended < 11", 0, "(10 waits)" });
}

UNIT(rule_that_the_sources_could_not_have_seen_broken_is_skipped)
{
	MADE(now, 1, "./bench");

	add_waits(&now, 0, "a_mutex", "f+0x1", 1, MS);
	add_waits(&now, 0, "&kmalloc-64+0x0", "f+0x1", 1, MS);
	add_typed_waits(&now, 0, LOCKCTL_TYPE_WRITE, "inode.i_rwsem", "g+0x1", 2, MS / 10);
	EXPECT_VERDICTS("",
			{ "lock inode.i_rwsem spin < 1ms", 0, "(2 waits)" },
			{ "lock sock.sk_lock contended < 1", 0, "(0 waits)" });
	now.sources = TRACEPOINTS;
	EXPECT_VERDICTS("",
			{ "lock inode.i_rwsem spin < 1ms", 4, "could not see an rwsem's spinning" },
			{ "lock inode.i_rwsem contended < 2", 1, "(2 waits)" },
			{ "lock sock.sk_lock contended < 1", 4, "because of --source tracepoints" },
			{ "all spin < 1s", 4, "could not see an rwsem's spinning" },
			{ "lock a_mutex spin < 2ms", 0, "(1 wait)" });
}

UNIT(calm_lock_passes_without_hooks)
{
	MADE(now, 1, "-L calm ./bench");

	now.sources = TRACEPOINTS;
	now.origin.cpus = 4;
	EXPECT_VERDICTS("", { "lock calm contended < 1", 0, "(0 waits)" });
	now.origin.cpus = 2;
	EXPECT_VERDICTS("", { "lock calm contended < 1", 4, "could not see such waits" });
}

UNIT(limit_on_spinning_that_only_samples_break_is_skipped)
{
	MADE(now, 1, "./bench");
	struct lock *lock = add_typed_waits(&now, 0, LOCKCTL_TYPE_SPIN, "dentry.d_lock", "f+0x1", 1, MS / 10);

	add_typed_waits(&now, 0, LOCKCTL_TYPE_SPIN, "other", "g+0x1", 1, MS / 10);
	add_samples(&now, 0, KERNEL_DSO, "lockref_get", 1);
	now.profile.sampling.spin = true;
	profile_add(&now.profile, &(struct sample){
		{ now.profile.sites.items[0], .spinning = true, .spin_type = LOCKCTL_TYPE_LOCKREF, .lock = lock },
		{ 2000, 2000, 2000 * MS },
	});
	EXPECT_VERDICTS("",
			{ "lock dentry.d_lock spin < 1ms", 4, "lockref" },
			{ "all spin < 1ms", 4, "lockref" },
			{ "lock dentry.d_lock spin < 3s", 0, "(1 wait)" },
			{ "lock other spin < 1ms", 0, "(1 wait)" });
}

UNIT(change_of_sources_is_no_growth)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "./bench");

	add_waits(&before, 0, "a_mutex", "f+0x1", 1, MS);
	add_waits(&now, 0, "a_mutex", "f+0x1", 2, MS);
	add_typed_waits(&before, 0, LOCKCTL_TYPE_SPIN, "a_spinlock", "g+0x1", 1, MS);
	add_typed_waits(&now, 0, LOCKCTL_TYPE_SPIN, "a_spinlock", "g+0x1", 90, MS);
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD, { "lock a_spinlock wait_total grows < 5%", 1, "not ok" });
	for (int paravirt = 0; paravirt < 2; paravirt++) {
		before.sources = paravirt ? now.sources : TRACEPOINTS;
		before.sources.variant = paravirt ? VARIANT_PARAVIRT : VARIANT_NATIVE;
		publish(&before, OLD_FD);
		EXPECT_VERDICTS(" --baseline " OLD,
				{ "lock a_spinlock wait_total grows < 5%", 4, "other sources" },
				{ "all wait_total grows < 5%", 4, "other sources" },
				{ "lock a_mutex wait_total grows < 5%", 1, "not ok" });
	}
	add_samples(&before, 0, KERNEL_DSO, "slow_path", 100);
	add_samples(&now, 0, KERNEL_DSO, "slow_path", 900);
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD, { "function slow_path cpu_time grows < 5%", 4, "kind of spinlock" });
}

UNIT(subject_that_changed_its_name_is_not_taken_for_fixed)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "./bench");
	struct site *stripped;

	add_waits(&before, 0, "&dentry+0x58", "f+0x1", 10, MS);
	add_waits(&now, 0, "&dentry+0x60", "f+0x1", 10, MS);
	*append(&add_waits(&now, 0, "pipe.mutex", "f+0x1", 1, MS)->names.aliases) =
		xstrdup("&kmalloc-rnd-07-192+0x0");
	add_waits(&before, 0, "big_lock", "g+0x1", 10, MS);
	lock_names_reset(&add_waits(&now, 0, "big_lock", "f+0x1", 10, MS)->names);
	recording_frame(&now, 1, 0)->label = xstrdup("g+0x5");
	stack_at(&now, (u64[]){ ((struct named_addr *)now.frames.items[0])->address, 1 }, 2);
	add_samples(&before, 0, "cc", "hash.isra.0", 500);
	add_samples(&now, 0, "cc", "hash.constprop.0", 500);
	add_samples(&before, 0, "cc", "parse", 500);
	add_samples(&now, 0, "cc", "stripped", 500);
	stripped = now.profile.sites.items[1];
	stripped->function = NULL;
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "function hash.isra.0 samples < 5%", 1, "50% (500 samples)" },
			{ "lock &kmalloc-192 contended < 1", 1, "(1 wait)" },
			{ "lock &kmalloc-192+0x0 contended < 1", 1, "(1 wait)" },
			{ "lock &kmalloc-part-02-192 contended < 2", 0, "(1 wait)" },
			{ "lock &dentry+0x58 wait_total grows < 5%", 1, "unnamed or under another name" },
			{ "lock big_lock p99 < 1us", 1, "unnamed or under another name" },
			{ "caller g p99 < 1us", 1, "unnamed or under another name" },
			{ "function parse samples < 5%", 1, "unnamed or under another name" });
}

UNIT(few_samples_decide_nothing)
{
	MADE(before, 1, "./bench");
	MADE(now, 1, "./bench");

	add_samples(&before, 0, "cc", "rare", 1);
	add_samples(&now, 0, "cc", "rare", 2);
	add_samples(&now, 0, "cc", "parse", 20);
	publish(&before, OLD_FD);
	EXPECT_VERDICTS(" --baseline " OLD,
			{ "function rare samples grows < 20%", 4, "too few" },
			{ "function rare samples < 5%", 4, "too few" },
			{ "function rare cpu_time < 2.5ms", 4, "too few" },
			{ "function rare cpu_time < 10ms", 0, "2.00 ms" },
			{ "function rare samples <= 0%", 1, "(2 samples)" });
	now.profile.sampling.throttled = 1;
	EXPECT_VERDICTS("", { "function rare cpu_time < 10ms", 1, "throttling" });
}

UNIT(half_a_run_is_no_evidence)
{
	MADE(now, 2, "./bench");

	add_waits(&now, 0, "a", "f+0x1", 100, MS);
	add_waits(&now, 1, "a", "f+0x1", 50, MS);
	publish(&now, OLD_FD);
	now.runs.items[1].cut_short = true;
	EXPECT_VERDICTS(" --bisect", { "lock a p99 < 1s", 125, "measurement # ERROR " NEW " was cut short" });
	EXPECT_VERDICTS(" -i " OLD " --baseline " NEW, { "lock a p99 grows < 5%", 1, "" });
	RUN(draft, check, "--init - -i " NEW);

	EXPECT_TRUE(draft.status == 1 && strstr(draft.err, "cut short"));
}

UNIT(bisect_marks_only_what_was_measured)
{
	MADE(now, 1, "./bench");

	add_waits(&now, 0, "a", "f+0x1", 10, MS);
	EXPECT_VERDICTS(" --bisect",
			{ "lock a p99 < 2ms", 0, "" },
			{ "lock a p99 < 1ms", 1, "" },
			{ "lock a p99 < 1ms\nlock b p99 < 1ms", 1, "" },
			{ "lock a p99 < 2ms\nlock b p99 < 1ms", 125, "" },
			{ "lock a p99 < 2ms\nfunction f samples < 1%", 125, "" },
			{ "lock a p99", 128, "" });
	EXPECT_VERDICTS(" --unknown --bisect", { "lock a p99 < 2ms", 128, "" });
	EXPECT_VERDICTS(" --bisect -i /no/file", { "lock a p99 < 2ms", 125, "not ok 1 measurement # ERROR" });
	EXPECT_VERDICTS(" -i /no/file", { "lock a p99 < 2ms", 1, "1..1\nnot ok 1 measurement # ERROR" });
	EXPECT_VERDICTS(" -i tests/data/version1-experiment.data", { "all failed < 1", 4, "lacks the waits" });
	EXPECT_VERDICTS(" -L a", { "lock a p99 < 2ms", 2, "" });
	EXPECT_VERDICTS(" -- true", { "lock a p99 < 2ms", 2, "" });
	EXPECT_VERDICTS(" --output " RULES, { "lock a p99 < 2ms", 2, "" });
}

static void add_workload(struct recording *recording, u64 hold_ns)
{
	for (u32 run = 0; run < recording->runs.count; run++) {
		add_waits(recording, run, "&dentry+0x58", "f+0x1", 300 + run, hold_ns);
		add_waits(recording, run, "minor", "f+0x1", 20, 1000);
		add_samples(recording, run, "cc", "f(int, int) [clone .isra.0]", 200);
		add_samples(recording, run, "cc", "most", 800);
	}
}

UNIT(first_budget_holds_its_recording_and_not_a_doubled_hold)
{
	MADE(before, 3, "./bench\nall");
	MADE(now, 1, "./bench");

	add_workload(&before, MS);
	add_workload(&now, 2 * MS);
	publish(&before, OLD_FD);
	RUN(draft, check, "--init - -i " OLD);

	EXPECT_HAS(draft.out, "\nlock &dentry wait_total/run <= 460ms ");
	EXPECT_HAS(draft.out, "\nlock &dentry p99 <= 3ms ");
	EXPECT_HAS(draft.out, "\nfunction \"f(int, int)\" samples <= 36% ");
	EXPECT_LACKS(draft.out, "minor");
	EXPECT_HAS(draft.out, "\nfunction most cpu_time/run <= 1.4s ");

	CHECK(doubled, draft.out, "");
	RUN(same, check, RULES " -i " OLD);
	RUN(again, check, "--init " RULES " -i " OLD);

	EXPECT_HAS(same.out, "pass:8 fail:0 skip:0 error:0");
	EXPECT_HAS(doubled.out, "pass:5 fail:3 skip:0 error:0");
	EXPECT_TRUE(again.status == 1 && strstr(again.err, "exists"));
}

UNIT(no_budget_comes_from_too_little_or_from_lost_data)
{
	MADE(now, 1, "./bench --seconds 1");

	add_waits(&now, 0, "a", "f+0x1", 3, MS);
	publish(&now, NEW_FD);
	RUN(little, check, "--init - -i " NEW);

	EXPECT_TRUE(little.status == 1 && !*little.out && strstr(little.err, "nothing for a budget"));

	add_workload(&now, MS);
	add_overflow(&now, 1);
	publish(&now, NEW_FD);
	RUN(lost, check, "--init - -i " NEW);

	EXPECT_TRUE(lost.status == 1 && !*lost.out && strstr(lost.err, "could not fully record 1 wait"));
}

TEST_HARNESS_MAIN
