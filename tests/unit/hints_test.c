// SPDX-License-Identifier: GPL-2.0-only
/* Each hint, just inside and just outside its condition. */
#include "hold_recordings.h"

#define SITE		"site+0x1"

static struct recording with_hot_site(struct held held)
{
	struct recording made = with_holds(1);

	add_held(&made, held);
	add_waits_for(&made, lock_at(&made, "b", 0x200, SPIN), 1, 200 * MS, 0, NULL);
	return made;
}

/* It holds "a" for 100 ms, and causes half of the 200 ms of waiting. */
#define HOT(name, ...)	struct recording name __cleanup(recording_deinit) = \
	with_hot_site((struct held){ "a", 0x100, SITE, 1, 100, 100 * MS, 100 * MS, __VA_ARGS__ })

static void add_activity(struct recording *recording, enum lockctl_activity kind, const char *stack,
			 u64 amount)
{
	const struct row_key *key = recording->holds.rows.items[0];
	bool is_tick = kind == LOCKCTL_ACTIVITY_RUN;

	recording_add_activity(recording, &(struct activity){
		kind, key->type, key->lock, key->stack,
		kind == LOCKCTL_ACTIVITY_WAIT ? lock_at(recording, "b", 0x200, SPIN) : NULL,
		stack_of(recording, stack), is_tick ? amount : 1, is_tick ? 0 : amount,
	});
}

#define add_ticks(recording, ...)	add_activity(recording, LOCKCTL_ACTIVITY_RUN, __VA_ARGS__)

/* A line for each, of its kind, share and message. */
static char *hints_of(const struct recording *recording, const char *options)
{
	RUN_ON(result, recording, hold, options);
	PARSE(root, result.out);
	struct json_object *hints = json_object_object_get(root, "hints");
	char *text = xstrdup("");

	for (size_t i = 0; i < json_object_array_length(hints); i++) {
		struct json_object *hint = json_object_array_get_idx(hints, i);
		char *earlier __autofree = text;

		text = xasprintf("%s%s %.2f %s\n", earlier, json_object_get_string(json_object_object_get(hint, "kind")),
				 json_object_get_double(json_object_object_get(hint, "share")),
				 json_object_get_string(json_object_object_get(hint, "message")));
	}
	return text;
}

#define EXPECT_HINTS(expected, recording)	EXPECT_NEW_STRING(expected, hints_of(recording, "--json"))

UNIT(a_plain_contended_lock_has_none)
{
	HOT(made);

	add_ticks(&made, "work+0x1", 100);
	EXPECT_HINTS("", &made);
}

UNIT(retaking_a_lock)
{
	HOT(by_waiting, .retaken = 10, .retaken_caused = 60 * MS);
	HOT(by_count, .retaken = 70, .retaken_caused = 10 * MS);
	HOT(few, .retaken = 19, .retaken_caused = 19 * MS);

	EXPECT_HINTS("batch 0.30 " SITE " takes a again right after releasing it, in the holds that cause 60% of its waiting; batch them\n",
		     &by_waiting);
	EXPECT_HINTS("", &by_count);
	EXPECT_HINTS("", &few);
}

UNIT(waiting_for_an_inner_lock)
{
	HOT(slow, .inner = 40 * MS);
	HOT(quick, .inner = 9 * MS);

	add_activity(&slow, LOCKCTL_ACTIVITY_WAIT, "one+0x1", 10 * MS);
	add_activity(&slow, LOCKCTL_ACTIVITY_WAIT, "two+0x1", 30 * MS);
	add_activity(&quick, LOCKCTL_ACTIVITY_WAIT, "one+0x1", 9 * MS);
	EXPECT_HINTS("nested 0.20 " SITE " holds a while two+0x1 waits for b, which is 40% of the hold\n", &slow);
	EXPECT_HINTS("", &quick);
}

UNIT(sleeping_under_a_lock)
{
	HOT(sleeps, .asleep = 80 * MS);
	HOT(preempted, .asleep = 9 * MS, .preempted = 80 * MS);

	add_activity(&sleeps, LOCKCTL_ACTIVITY_SLEEP, "msleep+0x1", 20 * MS);
	add_activity(&sleeps, LOCKCTL_ACTIVITY_SLEEP, "io_wait+0x1", 60 * MS);
	EXPECT_HINTS("sleep 0.40 " SITE " sleeps under a for 80% of the hold, most of all in io_wait+0x1\n", &sleeps);
	EXPECT_HINTS("", &preempted);
}

UNIT(allocating_under_a_lock)
{
	HOT(often);
	HOT(seldom);
	HOT(by_chance);

	add_ticks(&often, "clear_page+0x1<__alloc_pages+0x2<grow+0x3", 30);
	add_ticks(&often, SITE, 70);
	add_ticks(&seldom, "kmalloc_trace+0x1", 9);
	add_ticks(&seldom, SITE, 91);
	add_ticks(&by_chance, "kmalloc_trace+0x1", 4);
	EXPECT_HINTS("allocation 0.15 " SITE " allocates memory under a for 30% of the hold, in __alloc_pages below grow; allocate before taking the lock\n",
		     &often);
	EXPECT_HINTS("", &seldom);
	EXPECT_HINTS("", &by_chance);
}

UNIT(one_callee_under_a_write_lock)
{
	HOT(one, .type = WRITER);
	HOT(two, .type = WRITER);
	HOT(itself, .type = WRITER);
	HOT(by_chance, .type = WRITER);
	HOT(reader, .type = READER);

	add_ticks(&one, "memcmp+0x1<search+0x5", 50);
	add_ticks(&one, "search+0x9", 40);
	add_ticks(&one, SITE, 10);
	add_ticks(&two, "search+0x5", 79);
	add_ticks(&two, "insert+0x5", 21);
	add_ticks(&itself, SITE, 100);
	add_ticks(&by_chance, "search+0x5", 19);
	add_ticks(&reader, "search+0x5", 100);
	EXPECT_HINTS("callee 0.45 " SITE " holds a for writing, and 90% of the hold is in search; see whether that needs the write side\n",
		     &one);
	EXPECT_HINTS("", &two);
	EXPECT_HINTS("", &itself);
	EXPECT_HINTS("", &by_chance);
	EXPECT_HINTS("", &reader);
}

UNIT(a_hint_needs_a_twentieth_of_the_waiting)
{
	HOT(made, .asleep = 100 * MS);

	add_waits_for(&made, lock_at(&made, "c", 0x300, MUTEX), 1, 1700 * MS, 0, NULL);
	EXPECT_HINTS("sleep 0.05 " SITE " sleeps under a for 100% of the hold, in an unknown site\n", &made);
	add_waits_for(&made, lock_at(&made, "d", 0x400, MUTEX), 1, 200 * MS, 0, NULL);
	EXPECT_HINTS("", &made);
}

UNIT(a_load_that_hardly_waits_has_none)
{
	HOT(made, .asleep = 100 * MS);

	made.holds.counts.cpu_ns = 19 * NSEC_PER_SEC;
	EXPECT_HINTS("sleep 0.50 " SITE " sleeps under a for 100% of the hold, in an unknown site\n", &made);
	made.holds.counts.cpu_ns = 21 * NSEC_PER_SEC;
	EXPECT_HINTS("", &made);
}

UNIT(the_largest_share_comes_first_in_any_view)
{
	HOT(made, .asleep = 20 * MS, .retaken = 100, .retaken_caused = 100 * MS);
	RUN_ON(json, &made, hold, "--json -t");
	RUN_ON(text, &made, hold, "--class");
	PARSE(root, json.out);

	EXPECT_STREQ("\"batch\"", json_at(root, "/hints/0/kind"));
	EXPECT_STREQ("\"sleep\"", json_at(root, "/hints/1/kind"));
	EXPECT_STREQ("\"a\"", json_at(root, "/hints/1/lock"));
	EXPECT_STREQ("\"" SITE "\"", json_at(root, "/hints/1/caller"));
	EXPECT_HAS(text.out, "batch them (50% of all waiting)\n");
	EXPECT_NEW_STRING("", hints_of(&made, "--json --tid 1"));
}

TEST_HARNESS_MAIN
