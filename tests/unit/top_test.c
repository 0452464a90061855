// SPDX-License-Identifier: GPL-2.0-only
/* The parts of the live view that need no terminal. */
#include <locale.h>
#include <string.h>

#include "recording/recording.h"
#include "top/keys.h"
#include "top/layout.h"
#include "unit.h"

/* GCC has this function of the sanitizers, but not its header. */
size_t __sanitizer_get_current_allocated_bytes(void);

struct bench {
	struct recording recording;
	struct filter filter;
	struct snapshots snapshots;
	struct state state;
};

static void bench_deinit(struct bench *bench)
{
	state_deinit(&bench->state);
	snapshots_deinit(&bench->snapshots);
	filter_deinit(&bench->filter);
	recording_deinit(&bench->recording);
}

#define BENCH(name, view)						\
	struct bench name __cleanup(bench_deinit) = {			\
		.recording.key = ~0U,					\
		.state = { &name.snapshots.shown, &views[view], &fields[FIELD_WAIT_TOTAL], .since_start = true }, \
	}

#define HOLDS_BENCH(name, view)							\
	BENCH(name, view);							\
	name.recording.holds.source.types = BIT_ULL(LOCKCTL_TYPE_SPIN);		\
	name.state.hold_sort = &hold_fields[HOLD_WAIT_CAUSED];			\
	name.state.of_holds = true

/* Each task has a lock and a cgroup of its own. */
static struct row_key key_of(struct bench *bench, u32 tid, u64 caller)
{
	struct recording *recording = &bench->recording;
	struct lock *lock = recording_lock(recording, &(struct lock_identity){ .address = tid });
	struct named_addr *cgroup = recording_cgroup(recording, tid);
	struct named_addr *frame = recording_frame(recording, caller, 0);

	lock->names.label = lock->names.label ?: xstrdup("mmap_lock");
	lock->names.class = lock->names.class ?: xstrdup("mmap_lock");
	cgroup->label = cgroup->label ?: xasprintf("/job%u", tid);
	frame->label = frame->label ?: xasprintf("caller%llu+0x1", caller);
	return (struct row_key){
		lock, stack_at(recording, &caller, 1), cgroup,
		.task = { .tid = tid, .comm = "worker" }, .type = LOCKCTL_TYPE_SPIN,
	};
}

static void add_waits(struct bench *bench, u32 tid, u64 caller, u64 count, u64 ns)
{
	struct row row = { key_of(bench, tid, caller), { count, 0, count * ns, ns, ns } };

	row.key.floor_ns = ns;
	recording_add(&bench->recording, &row);
}

/* Each lasts 1 us, and is released at caller9. */
static struct hold_row holds_of(struct bench *bench, u32 tid, u64 site, u64 count, u64 caused_ns)
{
	return (struct hold_row){
		key_of(bench, tid, site),
		{
			{ [LOCKCTL_SUM_ACQUIRED] = count, [LOCKCTL_SUM_HOLD_NS] = 1000 * count,
			  [LOCKCTL_SUM_CAUSED_NS] = caused_ns },
			1000, { 5, tid, true, "worker" }, key_of(bench, tid, 9).stack,
		},
	};
}

static void add_holds(struct bench *bench, u32 tid, u64 site, u64 count, u64 caused_ns)
{
	const struct hold_row row = holds_of(bench, tid, site, count, caused_ns);

	recording_add_hold(&bench->recording, &row);
}

/* One hold, which spends @ns waiting for a lock of the class innerN. */
static void add_nested_hold(struct bench *bench, u32 n, u64 ns)
{
	struct lock *inner = recording_lock(&bench->recording, &(struct lock_identity){ .address = 1000 + n });
	struct hold_row row = holds_of(bench, 7, 1, 1, 0);

	inner->names.class = xasprintf("inner%u", n);
	row.stats.sums[LOCKCTL_SUM_INNER_NS] = ns;
	recording_add_hold(&bench->recording, &row);
	recording_add_activity(&bench->recording, &(struct activity){
		LOCKCTL_ACTIVITY_WAIT, row.key.type, row.key.lock, row.key.stack, inner, .count = 1, .ns = ns,
	});
}

static void end_interval(struct bench *bench)
{
	u64 from_ns = bench->snapshots.intervals * NSEC_PER_SEC;

	snapshots_add_rows(&bench->snapshots, &bench->recording, &bench->filter);
	recording_free_rows(&bench->recording);
	snapshots_end_interval(&bench->snapshots, from_ns, from_ns + NSEC_PER_SEC, (struct string_list){},
			       bench->state.paused);
	state_refresh(&bench->state);
}

static char *screen_of(struct bench *bench, size_t width, size_t height)
{
	struct textbuf buf __cleanup(textbuf_deinit) = { width };
	struct printout printout;
	FILE *out = printout_begin(&printout);

	layout_screen(&buf, height, &bench->state, false);
	for (size_t i = 0; i < buf.count; i++)
		fprintf(out, "%s\n", buf.items[i].text);
	fclose(out);
	return printout.text;
}

#define EXPECT_SHOWS(bench, part) do {				\
	char *screen_ __autofree = screen_of(bench, 79, 24);	\
								\
	EXPECT_HAS(screen_, part);				\
} while (0)

static u64 count_of(const struct view_totals *view_totals, bool catch_all)
{
	u64 count = 0;

	for (size_t i = 0; i < view_totals->entries.count; i++) {
		const struct entry *entry = view_totals->entries.items[i];

		if (entry->example.key.catch_all == catch_all)
			count += entry_sums(entry).count;
	}
	return count;
}

static void fork_for_a_while(struct bench *bench, u32 *tid)
{
	for (int interval = 0; interval < 20; interval++) {
		for (int i = 0; i < 700; i++)
			add_waits(bench, ++*tid, i % 3, 2, 64);
		add_waits(bench, 1, 0, 1, 16);
		end_interval(bench);
	}
}

UNIT(churn_is_folded_and_every_total_stays_exact)
{
	const u64 all = 40ULL * (700 * 2 + 1);
	size_t halfway;
	u32 tid = 1;
	BENCH(bench, VIEW_TASK);

	fork_for_a_while(&bench, &tid);
	halfway = __sanitizer_get_current_allocated_bytes();
	fork_for_a_while(&bench, &tid);
	EXPECT_GT(halfway + halfway / 10, __sanitizer_get_current_allocated_bytes());
	for (size_t i = 0; i < NR_VIEWS; i++) {
		const struct view_totals *view_totals = &bench.snapshots.shown.sum.by_view[i];

		EXPECT_GE(MAX_LINES, view_totals->entries.count);
		EXPECT_EQ(all - view_totals->folded, count_of(view_totals, false));
		EXPECT_EQ(view_totals->folded, count_of(view_totals, true));
		EXPECT_EQ(i == VIEW_LOCK || i == VIEW_TASK || i == VIEW_CGROUP, view_totals->folded > 0);
	}
	/* In each interval it was the least, and yet it has lost nothing. */
	EXPECT_EQ(1, bench.state.lines.items[0]->example.key.task.tid);
	EXPECT_EQ(40, bench.state.lines.items[0]->stats.all.count);
}

UNIT(surplus_callers_are_summed)
{
	char *screen __autofree = NULL;
	BENCH(bench, VIEW_CLASS);

	for (u64 caller = 1; caller <= MAX_CALLERS + 5; caller++)
		add_waits(&bench, 1, caller, caller, 64);
	end_interval(&bench);
	state_act(&bench.state, ACTION_OPEN);
	screen = screen_of(&bench, 79, 100);
	EXPECT_HAS(screen, "callers\n        37     2.37 us      64 ns  caller37+0x1 (spinlock)\n");
	EXPECT_HAS(screen, "caller6+0x1 (spinlock)\n        15      960 ns      64 ns  (other)\n");
	EXPECT_HAS(screen, "     64 ns -     128 ns        703  ####");
}

UNIT(stack_filter_applies_to_every_view)
{
	BENCH(bench, VIEW_TASK);

	*append(&bench.filter.functions) = xstrdup("caller2");
	add_waits(&bench, 7, 1, 5, 64);
	add_waits(&bench, 7, 2, 3, 64);
	end_interval(&bench);
	EXPECT_SHOWS(&bench, "\n3 waits, 192 ns of waiting in 1.00 s\n");
	EXPECT_SHOWS(&bench, "\n         3      192 ns      64 ns      64 ns        7  worker\n");
}

UNIT(a_pause_loses_no_interval)
{
	BENCH(bench, VIEW_TASK);

	for (u64 count = 1; count <= 4; count *= 2) {
		add_waits(&bench, 7, 1, count, 64);
		end_interval(&bench);
		bench.state.paused = true;
	}
	EXPECT_SHOWS(&bench, "\n1 wait, ");
	snapshots_catch_up(&bench.snapshots);
	state_act(&bench.state, ACTION_PAUSE);
	EXPECT_SHOWS(&bench, "\n7 waits, 448 ns of waiting in 3.00 s\n");
	state_act(&bench.state, ACTION_PERIOD);
	EXPECT_SHOWS(&bench, "\n4 waits, 256 ns of waiting in 1.00 s, 3.00 s into the run\n");
}

UNIT(the_window_follows_the_selection)
{
	BENCH(bench, VIEW_CGROUP);

	for (u32 tid = 1; tid <= 100; tid++)
		add_waits(&bench, tid, 1, 101 - tid, 8);
	end_interval(&bench);
	EXPECT_SHOWS(&bench, "  1-20/100\n");
	state_act(&bench.state, ACTION_LAST);
	EXPECT_SHOWS(&bench, "/job100\nq quit");
	state_act(&bench.state, ACTION_PAGE_UP);
	EXPECT_SHOWS(&bench, "cgroup\n>       21 ");
	add_waits(&bench, 80, 1, 1000, 8);
	end_interval(&bench);
	EXPECT_SHOWS(&bench, "cgroup\n>     1021 ");
}

UNIT(figures_of_days_widen_their_columns)
{
	BENCH(bench, VIEW_CALLER);

	add_waits(&bench, 1, 1, 123456789012ULL, 4096);
	add_waits(&bench, 1, 2, 1, 64);
	end_interval(&bench);
	EXPECT_SHOWS(&bench, "\n    contended  total wait   max wait   avg wait  caller\n");
	EXPECT_SHOWS(&bench, "\n 123456789012   140.47 h     4.10 us    4.10 us  caller1+0x1 (spinlock)\n");
	EXPECT_SHOWS(&bench, "\n            1       64 ns      64 ns      64 ns  caller2+0x1 (spinlock)\n");
}

UNIT(holds_are_sorted_and_summed_like_waits)
{
	HOLDS_BENCH(bench, VIEW_CALLER);

	add_holds(&bench, 7, 1, 100, 10);
	end_interval(&bench);
	add_holds(&bench, 7, 1, 50, 10);
	add_holds(&bench, 8, 2, 2, 900);
	add_waits(&bench, 7, 1, 1, 896);
	end_interval(&bench);
	EXPECT_SHOWS(&bench, "holds by site, sorted by wait caused, since the start\n"
		     "152 holds for 152.00 us, 896 ns of waiting in 2.00 s\n"
		     " acquired  total hold   max hold  wait caused  site\n"
		     "        2     2.00 us    1.00 us       900 ns  caller2+0x1  mmap_lock (spinloc~\n"
		     "      150   150.00 us    1.00 us        20 ns  caller1+0x1 ");
	/* The field after the waiting caused is the ceiling. */
	state_act(&bench.state, ACTION_NEXT_SORT);
	state_act(&bench.state, ACTION_PERIOD);
	EXPECT_SHOWS(&bench, "sorted by total wait, latest interval\n52 holds for ");
	EXPECT_EQ(50, entry_sums(bench.state.lines.items[0]).count);
	state_act(&bench.state, (enum action)VIEW_CGROUP);
	state_act(&bench.state, ACTION_NEXT_VIEW);
	EXPECT_SHOWS(&bench, "holds by site");
	state_act(&bench.state, ACTION_HOLDS);
	EXPECT_SHOWS(&bench, "top: by caller, sorted by total wait, latest interval\n1 wait, ");
}

UNIT(a_selected_hold_names_its_longest_inner_locks)
{
	HOLDS_BENCH(bench, VIEW_CLASS);

	for (u32 n = 0; n < 20; n++) {
		add_nested_hold(&bench, n < 18 ? n : 99, n == 3 ? 1000 : n < 18 ? 100 : 900);
		end_interval(&bench);
	}
	EXPECT_EQ(MAX_INNER_LOCKS, bench.state.lines.items[0]->holds.inner.count);
	state_act(&bench.state, ACTION_DOWN);
	EXPECT_SHOWS(&bench, "\nheld: 78% running, 9% waiting for inner99, 5% waiting for inner3, 8% waiting ");
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "by pid 7 (worker), released at\n");
	EXPECT_SHOWS(&bench, "sites\n        20    20.00 us    1.00 us         0 ns  caller1+0x1 (spinlock)\n");
}

static void hold_for_a_while(struct bench *bench, u32 *tid)
{
	for (int interval = 0; interval < 10; interval++) {
		for (int i = 0; i < 700; i++)
			add_holds(bench, ++*tid, i % 3, 2, 0);
		end_interval(bench);
	}
}

UNIT(churn_of_holds_keeps_the_line_that_caused_waiting)
{
	const struct view_totals *tasks;
	size_t halfway;
	u32 tid = 1;
	HOLDS_BENCH(bench, VIEW_TASK);

	add_holds(&bench, 1, 1, 1, 5);
	hold_for_a_while(&bench, &tid);
	halfway = __sanitizer_get_current_allocated_bytes();
	hold_for_a_while(&bench, &tid);
	EXPECT_GT(halfway + halfway / 10, __sanitizer_get_current_allocated_bytes());
	tasks = state_view_totals(&bench.state);
	EXPECT_GE(MAX_LINES, tasks->entries.count);
	EXPECT_EQ(tasks->folded, count_of(tasks, true));
	EXPECT_EQ(20 * 700 * 2 + 1, tasks->folded + count_of(tasks, false));
	EXPECT_EQ(1, bench.state.lines.items[0]->example.key.task.tid);
	EXPECT_SHOWS(&bench, " holds of minor lines folded");
}

UNIT(owners_share_the_waiting)
{
	HOLDS_BENCH(bench, VIEW_TASK);

	for (int interval = 0; interval < 2; interval++) {
		struct hold_row in_interrupt = holds_of(&bench, 7, 2, 1, 10);

		in_interrupt.key.context = LOCKCTL_CONTEXT_HARDIRQ;
		recording_add_hold(&bench.recording, &in_interrupt);
		add_holds(&bench, 7, 1, 1, 30);
		add_waits(&bench, 7, 3, 1, 64);
		end_interval(&bench);
	}
	state_act(&bench.state, ACTION_HOLDS);
	state_act(&bench.state, (enum action)VIEW_OWNER);
	EXPECT_SHOWS(&bench, "\n2 waits, 128 ns of waiting");
	EXPECT_SHOWS(&bench, "\n         0       96 ns          -          -        7  worker\n"
		     "         0       32 ns          -          -           (interrupt)\n"
		     "         2        0 ns ");
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "sites of the owner\n         0       96 ns          -  caller1+0x1 (spinlock)\n");
}

static void add_owned_waits(struct bench *bench, u32 lock, u64 caller, u32 owner, u64 count)
{
	struct row row = { key_of(bench, lock, caller), { count, 0, count * 64, 64, 64 } };

	row.key.floor_ns = 64;
	row.key.owner = LOCKCTL_OWNER_TASK;
	row.key.owner_task = (struct task){ .tid = owner, .comm = "holder" };
	recording_add(&bench->recording, &row);
}

UNIT(an_opened_class_shows_its_holders_and_instances)
{
	char *screen __autofree = NULL;
	BENCH(bench, VIEW_CLASS);

	for (int interval = 0; interval < 2; interval++) {
		add_owned_waits(&bench, 0xa0, 1, 50, 6);
		add_owned_waits(&bench, 0xb0, 1, 50, 9);
		add_owned_waits(&bench, 0xb0, 1, 51, 5);
		end_interval(&bench);
	}
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "  holders\n               1.92 us      75.00  pid 50 (holder)\n"
		     "                640 ns      25.00  pid 51 (holder)\n");
	EXPECT_SHOWS(&bench, "  instances\n        28     1.79 us      64 ns  00000000000000b0\n"
		     "        12      768 ns      64 ns  00000000000000a0\n");

	/* What is beyond the lists is summed. */
	for (u32 n = 1; n <= MAX_CALLERS; n++)
		add_owned_waits(&bench, n, 1, 100 + n, 1);
	end_interval(&bench);
	screen = screen_of(&bench, 79, 120);
	EXPECT_HAS(screen, "  128 ns       2.78  (other)\n");
	EXPECT_HAS(screen, "\n         2      128 ns          -  (other)\n");
}

static void add_waits_in(struct bench *bench, const char *object, u64 count)
{
	add_waits(bench, 7, 1, count, 64);
	((struct lock *)key_of(bench, 7, 1).lock)->object = (struct lock_object){ xstrdup(object), .lead_ns = count * 64 };
	end_interval(bench);
}

UNIT(an_instance_has_the_object_that_was_waited_for_most)
{
	BENCH(bench, VIEW_CLASS);

	add_waits_in(&bench, "/a\033", 5);
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "0000000000000007  /a\\x1b\n");
	add_waits_in(&bench, "/b", 1);
	EXPECT_SHOWS(&bench, "0000000000000007  several, such as /a\\x1b\n");
	state_act(&bench.state, ACTION_PERIOD);
	state_act(&bench.state, (enum action)VIEW_LOCK);
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "\nmmap_lock (spinlock)  /b, address ");
}

UNIT(holders_of_a_spinlock_need_holds)
{
	HOLDS_BENCH(bench, VIEW_LOCK);
	BENCH(without, VIEW_LOCK);

	add_holds(&bench, 7, 1, 1, 30);
	add_holds(&bench, 7, 2, 1, 10);
	add_waits(&bench, 7, 3, 1, 64);
	end_interval(&bench);
	state_act(&bench.state, ACTION_HOLDS);
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "48 ns      75.00  caller1+0x1\n                 16 ns      25.00  caller2+0x1\n\n");

	add_waits(&without, 7, 3, 1, 64);
	end_interval(&without);
	state_act(&without.state, ACTION_OPEN);
	EXPECT_SHOWS(&without, "holders are not known; 'lockctl top --holds'");
}

UNIT(a_caller_of_an_opened_line_is_selected_and_opened)
{
	BENCH(bench, VIEW_CLASS);

	for (u64 caller = 1; caller <= 20; caller++)
		add_waits(&bench, 7, caller, 21 - caller, 64);
	end_interval(&bench);
	state_act(&bench.state, ACTION_OPEN);
	for (int i = 0; i < 19; i++)
		state_act(&bench.state, ACTION_DOWN);
	EXPECT_SHOWS(&bench, "\n>        2      128 ns      64 ns  caller19+0x1 (spinlock)\n");

	/* The selection follows the caller. */
	add_waits(&bench, 7, 19, 100, 64);
	end_interval(&bench);
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "\ncaller19+0x1 (spinlock)\ncontended         102 ");
	EXPECT_SHOWS(&bench, "  stacks\n");
	state_act(&bench.state, ACTION_BACK);
	EXPECT_SHOWS(&bench, "  callers\n>      102 ");
	state_act(&bench.state, ACTION_OPEN);
	state_act(&bench.state, ACTION_NEXT_VIEW);
	EXPECT_SHOWS(&bench, "top: by task");
}

UNIT(a_site_of_an_opened_hold_is_opened)
{
	HOLDS_BENCH(bench, VIEW_CLASS);

	add_holds(&bench, 7, 1, 5, 30);
	add_holds(&bench, 8, 2, 3, 10);
	end_interval(&bench);
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "  instances\n         5     5.00 us    1.00 us        30 ns  0000000000000007\n");
	state_act(&bench.state, ACTION_OPEN);
	EXPECT_SHOWS(&bench, "\ncaller1+0x1  mmap_lock (spinlock)\nacquired            5 ");
}

UNIT(without_holds_their_key_says_how_to_get_them)
{
	BENCH(bench, VIEW_TASK);

	state_act(&bench.state, action_of_key('H'));
	EXPECT_SHOWS(&bench, "'lockctl top --holds'");
	EXPECT_FALSE(bench.state.of_holds);
}

static bool fits(struct bench *bench, size_t width, size_t height)
{
	struct textbuf buf __cleanup(textbuf_deinit) = { width };

	layout_screen(&buf, height, &bench->state, false);
	for (size_t i = 0; i < buf.count; i++)
		if (buf.items[i].width > width || strlen(buf.items[i].text) != buf.items[i].width)
			return false;
	return buf.count == height;
}

UNIT(every_screen_fits_every_size)
{
	static const enum action tour[] = {
		ACTION_LAST, ACTION_OPEN, ACTION_HOLDS, ACTION_LAST, ACTION_OPEN, ACTION_DOWN, ACTION_OPEN,
		ACTION_BACK, ACTION_MESSAGES, ACTION_HELP,
	};
	HOLDS_BENCH(bench, VIEW_LOCK);

	for (u32 tid = 1; tid <= 30; tid++) {
		add_waits(&bench, tid, tid, 1, 64);
		add_holds(&bench, tid, tid, 1, 64);
	}
	end_interval(&bench);
	for (int i = 0; i < 6; i++)
		*append(&bench.snapshots.shown.messages) = xstrdup("warning: a few words \033 and a_rather_long_one");
	EXPECT_SHOWS(&bench, "\n3 more warnings or delays: press w\n");
	for (size_t i = 0; i < ARRAY_SIZE(tour); i++) {
		state_act(&bench.state, tour[i]);
		for (size_t height = 1; height < 26; height++)
			for (size_t width = 0; width < 200; width += 1 + width / 3)
				ASSERT_TRUE(fits(&bench, width, height));
	}
}

static char *fitted(const char *text, size_t width)
{
	struct textbuf buf __cleanup(textbuf_deinit) = { width };

	textbuf_add(&buf, TEXT_PLAIN, "%s", text);
	return xasprintf("%s|%zu", buf.items[0].text, buf.items[0].width);
}

UNIT(text_is_measured_in_columns)
{
	EXPECT_NEW_STRING("a\\x09\\xc3\\xa9|13", fitted("a\té", 20));
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		SKIP(return, "there is no UTF-8 locale");
	EXPECT_NEW_STRING("é漢字|5", fitted("é漢字", 5));
	EXPECT_NEW_STRING("漢~|3", fitted("漢字漢", 4));
	EXPECT_NEW_STRING("e\\xcc\\x81\\xe6|13", fitted("e\xcc\x81\xe6", 20));
}

static int keys_of(const char *bytes, int *last)
{
	struct input input = {};
	int count = 0;

	for (const char *at = bytes; at <= bytes + strlen(bytes); at++) {
		int key = *at ? input_feed(&input, *at, 0) : input_expire(&input, NSEC_PER_SEC);

		count += key != 0;
		*last = key ?: *last;
	}
	return count;
}

UNIT(sequences_are_one_key_or_none)
{
	static const struct {
		const char *bytes;
		int count, last;
	} cases[] = {
		{ "\033[A", 1, PRESS_UP }, { "\033OA", 1, PRESS_UP }, { "\033[6~", 1, PRESS_PAGE_DOWN },
		{ "\033", 1, ESCAPE }, { "\033\033[B", 2, PRESS_DOWN }, { "\033q", 1, 'q' },
		{ "\033[[A" }, { "\033OS" }, { "\033[?64;1;2;6;9;15c" }, { "\033[1;" },
		{ "\033[24;80Rq", 1, 'q' }, { "\033[1\003", 1, CONTROL('C') },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int last = 0;

		EXPECT_EQ(cases[i].count, keys_of(cases[i].bytes, &last));
		EXPECT_EQ(cases[i].last, last);
	}
}

UNIT(no_key_has_two_meanings)
{
	for (size_t i = 0; i < NR_VIEWS; i++)
		EXPECT_EQ(views[i].top_key ? i : NR_ACTIONS, action_of_key(views[i].top_key));
	for (enum action action = 0; action < NR_ACTIONS; action++)
		for (size_t i = 0; i < ARRAY_SIZE(bindings[action].keys); i++)
			EXPECT_EQ(bindings[action].keys[i] ? action : NR_ACTIONS,
				  action_of_key(bindings[action].keys[i]));
}

TEST_HARNESS_MAIN
