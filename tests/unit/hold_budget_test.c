// SPDX-License-Identifier: GPL-2.0-only
/* Rules on holds. */
#include "budgets.h"
#include "hold_recordings.h"

#define BASELINE	" --baseline " OLD

/* In one run: 14 holds of 58 ms in all, which cause 32 ms of waiting. */
static void add_usual_holds(struct recording *recording, u32 run, u64 factor)
{
	see_holds(recording);
	HOLDS(recording, "a_mutex", 0x10, "often+0x1", 0, 10, factor * 10 * MS, 2 * MS, .run = run);
	HOLDS(recording, "a_mutex", 0x10, "seldom.isra.0+0x1", 0, 2, factor * 40 * MS, 30 * MS, .run = run);
	HOLDS(recording, "a_spinlock", 0x20, "often+0x9", 0, 2, 8 * MS, .type = SPIN, .run = run);
}

UNIT(rules_on_holds_are_parsed)
{
	static const char *const cases[][2] = {
		{ "Lock a HOLD_MAX under 50 \u00b5s", "lock a hold_max < 50us" },
		{ "TYPE rwsem:R acquired <= 5 per op", "type rwsem:R acquired/op <= 5" },
		{ "caller f wait_caused grows < 5%", "caller f wait_caused grows < 5%" },
		{ "all avg_hold < 1us/s", "avg_hold is not a sum" },
		{ "all hold_total < 1", "needs a unit of time" },
		{ "all max_hold < 1us", "percent, acquired, hold_total, hold_max, avg_hold, wait_caused" },
		{ "function f hold_max < 1us", "instead of samples or cpu_time" },
		{ "type spinlok hold_max < 1us", "no lock type 'spinlok'" },
		{ "type lockref contended < 1", "can only be sampled" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text __autofree = respelled(cases[i][0]);

		EXPECT_HAS(text, cases[i][1]);
	}
}

UNIT(each_subject_has_each_figure)
{
	MADE(now, 2, "./bench");

	count_operations(&now, "file:ops", 4);
	add_usual_holds(&now, 0, 1);
	add_usual_holds(&now, 1, 1);
	add_waits(&now, 0, "a_mutex", "often+0x1", 6, MS);
	add_typed_waits(&now, 0, SPIN, "a_spinlock", "often+0x9", 2, MS);
	EXPECT_VERDICTS("",
			{ "lock a_mutex acquired <= 12", 0, "12 per run (24 holds)" },
			{ "lock a_mutex acquired < 12", 1, "not ok 1" },
			{ "lock a_mutex acquired/op <= 3", 0, "measured 3 per operation" },
			{ "lock a_mutex hold_total/s < 50ms", 1, "50.00 ms per second" },
			{ "lock a_mutex hold_max <= 20ms", 0, "measured 20.00 ms (24 holds)" },
			{ "lock a_mutex avg_hold < 4ms", 1, "measured 4.17 ms" },
			{ "lock a_mutex wait_caused < 1s", 0, "32.00 ms per run" },
			{ "lock a_mutex contended <= 3", 0, "3 per run (6 waits)" },
			{ "caller seldom wait_caused < 30ms", 1, "30.00 ms per run (4 holds)" },
			{ "caller often hold_total < 1s", 0, "18.00 ms per run (24 holds)" },
			{ "type spinlock hold_max < 5ms", 0, "4.00 ms (4 holds)" },
			{ "type mutex acquired > 11", 0, "12 per run" },
			{ "type spinlock contended < 1", 1, "1 per run (2 waits)" },
			{ "type rwlock acquired <= 0", 0, "(0 holds)\nok 1" },
			{ "all hold_total < 1s", 0, "58.00 ms per run (28 holds)" },
			{ "lock a_mutez hold_max < 1s", 1, "did you mean" });
}

UNIT(open_hold_counts_with_its_length_so_far)
{
	MADE(now, 1, "./bench");

	add_usual_holds(&now, 0, 1);
	HOLDS(&now, "a_mutex", 0x10, "stuck+0x1", 0, 1, 900 * MS, .open = true);
	EXPECT_VERDICTS("", { "lock a_mutex hold_max < 50ms", 1, "900.00 ms (13 holds)" });
}

UNIT(holds_that_could_not_be_seen_never_pass)
{
	MADE(now, 1, "-L idle_lock,a_mutex,a_semaphore,a_spinlock,waited ./bench");

	add_typed_waits(&now, 0, 0, "a_semaphore", "sleeper+0x1", 1, MS);
	add_waits(&now, 0, "waited", "waiter+0x1", 1, MS);
	EXPECT_VERDICTS("", { "all hold_max < 1s", 4, "has no holds; 'lockctl record --holds'" });

	see_holds(&now);
	HOLDS(&now, "a_mutex", 0x10, "f+0x1", 0, 1, MS);
	EXPECT_VERDICTS("",
			{ "lock a_semaphore hold_max < 1s", 4, "for the type semaphore" },
			{ "lock idle_lock hold_max < 1s", 4, "may be one whose holds cannot be seen" },
			{ "lock waited hold_max < 1s", 1, "has waits but no holds" },
			{ "type rwlock acquired < 1", 4, "has no hold for it, but was made with -L" });

	add_typed_waits(&now, 0, SPIN, "a_spinlock", "spinner+0x1", 1, MS);
	now.holds.source.types = BIT_ULL(MUTEX);
	EXPECT_VERDICTS("",
			{ "lock a_mutex hold_max < 1s", 0, "\nok 1" },
			{ "lock a_spinlock hold_max < 1s", 4, "CONFIG_UNINLINE_SPIN_UNLOCK" },
			{ "caller f hold_max < 1s", 4, "could not see all such holds" },
			{ "all hold_total < 1s", 4, "could not see all such holds" },
			{ "all avg_hold < 1us", 4, "could not see all such holds" },
			{ "all hold_total < 1us", 1, "(1 hold)\nnot ok 1" });
}

UNIT(waiting_caused_needs_all_waits)
{
	MADE(now, 1, "./bench");

	add_usual_holds(&now, 0, 1);
	now.sources.hooks &= ~(1U << LOCKCTL_HOOK_SPINLOCK);
	now.sources.failure = HOOKS_BUSY;
	EXPECT_VERDICTS("",
			{ "lock a_spinlock wait_caused < 1s", 4, "could not see all such waits" },
			{ "lock a_mutex wait_caused < 1s", 0, "\nok 1" });
	now.untimed[LOCKCTL_UNTIMED_NO_SLOT] = 3;
	EXPECT_VERDICTS("",
			{ "lock a_mutex wait_caused < 1s", 1, "could not fully record 3 waits" },
			{ "lock a_spinlock hold_total < 1s", 0, "\nok 1" });
}

UNIT(lost_holds_never_pass)
{
	MADE(now, 1, "./bench");
	u64 *lost = now.holds.counts.lost;

	add_usual_holds(&now, 0, 1);
	lost[LOCKCTL_HOLD_NO_ACQUIRE] = 5;
	EXPECT_VERDICTS("", { "lock a_mutex hold_max < 1s", 0, "5 holds not timed" });
	lost[LOCKCTL_HOLD_TOO_DEEP] = 2;
	EXPECT_VERDICTS("",
			{ "lock a_mutex hold_max < 1s", 1, "could not fully record 2 holds" },
			{ "lock a_mutex avg_hold < 1us", 1, "# ERROR" },
			{ "lock a_mutex hold_max < 1us", 1, "not ok 1 lock a_mutex hold_max < 1us\n" },
			{ "all wait_total < 1s", 0, "\nok 1" });
	lost[LOCKCTL_HOLD_TOO_DEEP] = 0;
	recording_add_hold(&now, &(struct hold_row){ { .catch_all = true }, { { 7, 7 * MS }, MS } });
	EXPECT_VERDICTS("",
			{ "lock a_mutex hold_max < 1s", 1, "could not fully record 7 holds" },
			{ "caller often hold_max < 1s", 1, "could not fully record 7 holds" },
			{ "type mutex hold_max < 1s", 1, "could not fully record 7 holds" },
			{ "all acquired <= 21", 0, "(21 holds)" });
}

UNIT(unknown_holder_matters_only_if_it_could_change_the_verdict)
{
	MADE(now, 1, "./bench");

	add_usual_holds(&now, 0, 1);
	HOLDS(&now, "a_mutex", 0x10, .caused = 5 * MS);
	EXPECT_VERDICTS("",
			{ "caller seldom wait_caused <= 35ms", 0, "30.00 ms per run" },
			{ "caller seldom wait_caused < 35ms", 1, "caused by unknown holders" },
			{ "caller seldom hold_total <= 40ms", 0, "\nok 1" },
			{ "lock a_mutex wait_caused <= 37ms", 0, "37.00 ms per run" });
}

UNIT(one_instance_may_be_among_the_rarely_held_ones)
{
	WITH_HOLDS(now, 1);

	HOLDS(&now, "file.f_pos_lock", 0x1000, "f+0x1", 0, 1, MS);
	HOLDS(&now, "file.f_pos_lock", 0, "f+0x1", 0, 3, MS);
	EXPECT_VERDICTS("",
			{ "lock file.f_pos_lock acquired < 9", 0, "(4 holds)" },
			{ "lock 0x1000 acquired < 9", 1, "could not fully record 3 holds" });
}

UNIT(holds_grow_against_a_baseline)
{
	MADE(then, 2, "./bench");
	MADE(now, 2, "./bench");

	for (u32 i = 0; i < 2; i++) {
		add_usual_holds(&then, i, 1);
		add_usual_holds(&now, i, 2);
	}
	HOLDS(&then, "gone_lock", 0x30, "g+0x1", 0, 1, MS, .type = SPIN);
	publish(&then, OLD_FD);
	EXPECT_VERDICTS(BASELINE,
			{ "lock a_mutex hold_total grows < 50%", 1, "+100.0% +-0.0%, from 50.00 ms per run" },
			{ "caller seldom hold_max grows <= 100%", 0, "to 40.00 ms (4 holds)" },
			{ "lock a_mutex acquired grows <= 0%", 0, "\nok 1" },
			{ "lock gone_lock acquired grows < -99%", 0, "-100.0%" });
}

UNIT(waits_are_compared_only_under_the_same_hooks)
{
	MADE(then, 1, "./bench");
	MADE(now, 1, "./bench");

	add_waits(&then, 0, "a_mutex", "f+0x1", 1, MS);
	add_waits(&now, 0, "a_mutex", "f+0x1", 1, MS);
	add_samples(&then, 0, KERNEL_DSO, "hot", 100);
	add_samples(&now, 0, KERNEL_DSO, "hot", 100);
	add_usual_holds(&now, 0, 1);
	publish(&then, OLD_FD);
	EXPECT_VERDICTS(BASELINE,
			{ "lock a_mutex wait_total grows < 1%", 4, "record the baseline with --holds" },
			{ "function hot cpu_time grows < 1%", 4, "record the baseline with --holds" },
			{ "lock a_mutex hold_total grows < 1%", 4, OLD " has no holds" });

	add_usual_holds(&then, 0, 1);
	publish(&then, OLD_FD);
	EXPECT_VERDICTS(BASELINE, { "lock a_mutex wait_total grows < 1%", 0, "\nok 1" });
	now.holds.source.types |= BIT_ULL(LOCKCTL_TYPE_SOCKET);
	EXPECT_VERDICTS(BASELINE,
			{ "lock a_mutex wait_caused grows < 1%", 4, "holds of other lock types" },
			{ "all hold_total grows < 1%", 4, "holds of other lock types" },
			{ "lock a_mutex hold_total grows < 1%", 0, "\nok 1" });
}

UNIT(first_budget_has_rules_on_holds_only_if_the_run_has_holds)
{
	MADE(now, 1, "./bench");

	add_waits(&now, 0, "a_mutex", "f+0x1", 20, MS);
	publish(&now, NEW_FD);
	RUN(without, check, "--init - -i " NEW);

	see_holds(&now);
	HOLDS(&now, "a_mutex", 0x10, "f+0x1", 0, 400, 400 * MS, 20 * MS);
	HOLDS(&now, "a_light_lock", 0x40, "f+0x1", 0, 400, 400000, .type = SPIN);
	add_samples(&now, 0, "[lockctl]", "a_hook", 100);
	add_samples(&now, 0, KERNEL_DSO, "hot", 100);
	publish(&now, NEW_FD);
	RUN(with, check, "--init - -i " NEW);
	RUN(refused, check, "--init - --holds -i " NEW);

	EXPECT_HAS(without.out, "lock a_mutex wait_total");
	EXPECT_LACKS(without.out, "hold");
	EXPECT_HAS(with.out, "lock a_mutex wait_total");
	EXPECT_HAS(with.out, "lock a_mutex acquired/run <= 680 ");
	EXPECT_HAS(with.out, "lock a_mutex hold_total/run <= 600ms ");
	EXPECT_HAS(with.out, "lock a_mutex avg_hold <= 1.5ms ");
	EXPECT_HAS(with.out, "all hold_total/run <= 1.3s ");
	EXPECT_HAS(with.out, "function hot ");
	EXPECT_LACKS(with.out, "a_light_lock");
	EXPECT_LACKS(with.out, "a_hook");
	EXPECT_EQ(2, refused.status);
	EXPECT_HAS(refused.err, "--holds is for a live run");
}

TEST_HARNESS_MAIN
