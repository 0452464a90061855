// SPDX-License-Identifier: GPL-2.0-only
/* The times of holds and what follows from them, beside the fixture's own clock. For two CPUs. */
#include <fcntl.h>

#include "holds.h"
#include "util/clock.h"

#define HOLD_TOLERANCE	0.10
#define WAIT_TOLERANCE	0.15

/* Each type, with a way that has to wait for it. */
static const struct type {
	const char *way;
	const char *rival;
	const char *lock;	/* NULL if the holds are not exclusive */
} types[] = {
	{ "spin", "spin", "sites_spinlock" },
	{ "read", "write" },
	{ "write", "read", "sites_rwlock" },
	{ "mutex", "mutex", "sites_mutex" },
	{ "down_read", "down_write" },
	{ "down_write", "down_read", "sites_rwsem" },
	{ "rt", "rt", "sites_rt_mutex" },
	{ "socket", "socket", "sock.sk_lock" },
};

/* The first from @type on whose holds this kernel shows, or NULL. */
static const struct type *next_seen(const struct type *type)
{
	while (type < types + ARRAY_SIZE(types) && !is_seen(type->way))
		type++;
	return type < types + ARRAY_SIZE(types) ? type : NULL;
}

#define for_each_type(each) \
	for (const struct type *each = next_seen(types); (each); (each) = next_seen((each) + 1))

#define on_cpu(cpu, ...)	in_child(pin_to_cpu(cpu); fixture(__VA_ARGS__))

/* Returns the fixture's account of the two commands, which run on a CPU each. */
static struct json_object *run_pair(const char *left, const char *right)
{
	pid_t other;

	fixture_account();
	other = on_cpu(1, "%s", right);
	reap(on_cpu(0, "%s", left));
	reap(other);
	return fixture_account();
}

static u64 of_both_sites(struct json_object *account, const char *key)
{
	return number(at(account, "first"), key) + number(at(account, "second"), key);
}

TEST(hold_totals)
{
	struct json_object *accounts[ARRAY_SIZE(types)], *report;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	job = holds_begin("-p %d", getpid());
	fixture_account();
	for_each_type(type) {
		fixture("sites %s 8000 20 200 400 0", type->way);
		accounts[type - types] = fixture_account();
	}
	report = capture_end(job);
	for_each_type(type) {
		struct json_object *account = accounts[type - types];

		EXPECT_EQ(8000, sum_at(report, "first", type->way, "acquired"));
		EXPECT_NEAR(number(account, "first.held_ns"), sum_at(report, "first", type->way, "hold_total"),
			    HOLD_TOLERANCE, "holds of 20 us, %s", type->way);
		EXPECT_NEAR(number(account, "second.held_ns"), sum_at(report, "second", type->way, "hold_total"),
			    HOLD_TOLERANCE, "holds of 400 us, %s", type->way);
	}
}

TEST(out_of_order_and_downgraded)
{
	struct json_object *unordered, *downgraded, *rows;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	job = holds_begin("-a -L sites_mutex,sites_other_mutex,sites_rwsem");
	fixture_account();
	fixture("unordered 50000");
	unordered = fixture_account();
	fixture("downgrade 50000");
	downgraded = fixture_account();
	rows = at(capture_end(job), "rows");
	EXPECT_NEAR(number(unordered, "first.held_ns"), sum_of(rows, "class", "sites_mutex", "hold_total"),
		    HOLD_TOLERANCE, "released first");
	EXPECT_NEAR(number(unordered, "second.held_ns"), sum_of(rows, "class", "sites_other", "hold_total"),
		    HOLD_TOLERANCE, "released last");
	EXPECT_NEAR(number(downgraded, "first.held_ns"),
		    sum_of(rows, "type", IS_RT ? "rwlock-rt:W" : "rwsem:W", "hold_total"),
		    HOLD_TOLERANCE, "before a downgrade");
	EXPECT_NEAR(number(downgraded, "second.held_ns"),
		    sum_of(rows, "type", IS_RT ? "rwlock-rt:R" : "rwsem:R", "hold_total"),
		    HOLD_TOLERANCE, "after a downgrade");
}

TEST(rare_long_section_causes_the_waiting)
{
	struct json_object *accounts[ARRAY_SIZE(types)], *report;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	job = holds_begin("-p %d", getpid());
	for_each_type(type)
		accounts[type - types] = run_pair(xasprintf("sites %s 400 20 0 0 400", type->rival),
						  xasprintf("sites %s 0 0 15 15000 10000", type->way));
	report = capture_end(job);
	EXPECT_HAS(text(report, "rows.0.caller"), "second_");
	for_each_type(type) {
		struct json_object *account = accounts[type - types];
		u64 rare = sum_at(report, "second", type->way, "wait_caused");
		u64 frequent = sum_at(report, "first", type->rival, "wait_caused");

		EXPECT_NEAR(of_both_sites(account, "waited_ns"), rare + frequent, WAIT_TOLERANCE,
			    "waiting caused, %s", type->way);
		EXPECT_NEAR(number(account, "first.waited_ns"), rare, WAIT_TOLERANCE,
			    "caused by the rare section, %s", type->way);
		EXPECT_LT(frequent, rare);
	}
}

/* Both holders are outside the target, and so is the second one's own wait. */
TEST(wait_is_divided_between_successive_holders)
{
	pid_t waiter, first, second;
	struct json_object *report;
	struct job holds, owners;
	u64 blocked, handed, ended;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	waiter = in_child(raise(SIGSTOP); fixture("sites mutex 1 0 0 0 0"));
	holds = holds_begin("-p %d -L sites_mutex", waiter);
	owners = capture_begin("-o -p %d -L sites_mutex", waiter);
	first = start_holder("sites mutex_killable 0 0 1 0 0 keep");
	second = in_child(fixture("sites mutex_io 0 0 1 0 0 keep"));
	wait_until_blocked(second);
	kill(waiter, SIGCONT);
	wait_until_blocked(waiter);
	blocked = monotonic_ns();
	usleep(400000);
	kill(first, SIGKILL);
	handed = monotonic_ns();
	usleep(800000);
	kill(second, SIGKILL);
	ended = monotonic_ns();
	reap(waiter);

	report = capture_end(holds);
	EXPECT_EQ(1, number(report, "total.acquired"));
	EXPECT_NEAR(handed - blocked, sum_at(report, "second", "mutex_killable", "wait_caused"),
		    WAIT_TOLERANCE, "first holder");
	EXPECT_NEAR(ended - handed, sum_at(report, "second", "mutex_io", "wait_caused"),
		    WAIT_TOLERANCE, "second holder");
	report = capture_end(owners);
	EXPECT_EQ(1, number(report, "total.contended"));
	EXPECT_EQ(second, number(report, "rows.0.pid"));
	EXPECT_EQ(first, number(report, "rows.1.pid"));
	EXPECT_NEAR(ended - handed, number(report, "rows.0.wait_total"), WAIT_TOLERANCE, "second owner");
	EXPECT_NEAR(handed - blocked, number(report, "rows.1.wait_total"), WAIT_TOLERANCE, "first owner");
}

/* A sleeping lock has a spinlock inside, which can have the same name. */
static struct json_object *class_row(struct json_object *report, const char *class)
{
	for (size_t i = 0; i < length(report, "rows"); i++) {
		struct json_object *row = json_object_array_get_idx(at(report, "rows"), i);

		if (!strcmp(text(row, "class"), class) &&
		    !strcmp(text(row, "type"), "spinlock") == !strcmp(class, "sites_spinlock"))
			return row;
	}
	give_up("no row has the class %s", class);
}

TEST(ceiling_from_a_load_that_hardly_waits)
{
	u64 held_ns[ARRAY_SIZE(types)], cpu_ns = 0;
	struct json_object *report;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	job = holds_begin("--class -p %d", getpid());
	for_each_type(type) {
		struct json_object *account;

		if (!type->lock)
			continue;
		account = run_pair(xasprintf("sites %s 400 40 0 0 900", type->way),
				   xasprintf("sites %s 0 0 300 60 1200", type->way));
		held_ns[type - types] = of_both_sites(account, "held_ns");
		cpu_ns += number(account, "busy_ns") - of_both_sites(account, "waited_ns");
	}
	report = capture_end(job);
	for_each_type(type)
		if (type->lock)
			EXPECT_NEAR((double)cpu_ns / held_ns[type - types],
				    real(class_row(report, type->lock), "ceiling"), WAIT_TOLERANCE,
				    "ceiling, %s", type->way);
}

static bool has_ceiling(struct json_object *report, const char *class)
{
	return json_object_object_get(class_row(report, class), "ceiling");
}

TEST(no_ceiling_for_one_task_one_cpu_or_readers)
{
	struct json_object *report;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	job = holds_begin("--class -p %d", getpid());
	for (int cpu = 0; cpu < 2; cpu++) {
		pin_to_cpu(cpu);
		fixture("sites mutex 100 100 0 0 100");
		reap(on_cpu(0, "sites socket 100 100 0 0 100"));
		reap(on_cpu(cpu, "sites down_read 100 100 0 0 100"));
		reap(on_cpu(cpu, "sites rt 100 100 0 0 100"));
	}
	/* Its only writer is a new task. */
	reap(on_cpu(0, "sites down_write 10 100 0 0 100"));
	report = capture_end(job);
	EXPECT_FALSE(has_ceiling(report, "sites_mutex"));
	EXPECT_FALSE(has_ceiling(report, "sock.sk_lock"));
	EXPECT_FALSE(has_ceiling(report, "sites_rwsem"));
	EXPECT_TRUE(has_ceiling(report, "sites_rt_mutex"));
}

static void expect_mostly(struct __test_metadata *_metadata, struct json_object *report, const char *way,
			  const char *part)
{
	struct json_object *row = row_at(report, "second", way);

	EXPECT_NEAR(number(row, "hold_total"), number(row, part), WAIT_TOLERANCE, "%s, %s", part, way);
	EXPECT_GE(3, llabs((long long)(number(row, "hold_total") - number(row, "running") -
				       number(row, "inner_wait") - number(row, "asleep") -
				       number(row, "preempted"))));
}

TEST(hold_is_split_by_what_the_holder_did)
{
	struct json_object *report, *row;
	pid_t holder, waiter, rival;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	job = holds_begin("-p %d", getpid());
	pin_to_cpu(1);
	fixture("sites mutex 0 0 100 2000 0");
	fixture("sites down_read 0 0 10 20000 0 sleep");
	fixture("sites down_write 0 0 50 4000 0 hardirq");
	fixture("sites ww 0 0 50 4000 0 softirq");

	holder = start_holder("sites rt 0 0 1 0 0 keep");
	waiter = in_child(fixture("sites mutex_killable 0 0 1 0 0 rt"));
	usleep(200000);
	hand_over(holder, waiter);

	rival = in_child(fixture("sites down_write_try 500 0 0 0 2000"));
	fixture("sites mutex_io 0 0 1 500000 0 yield");
	reap(rival);

	report = capture_end(job);
	expect_mostly(_metadata, report, "mutex", "running");
	expect_mostly(_metadata, report, "down_read", "asleep");
	expect_mostly(_metadata, report, "down_write", "preempted");
	/* Under PREEMPT_RT a softirq is part of the task. */
	expect_mostly(_metadata, report, "ww", IS_RT ? "running" : "preempted");
	expect_mostly(_metadata, report, "mutex_killable", "inner_wait");
	row = row_at(report, "second", "mutex_killable");
	EXPECT_STREQ("sites_rt_mutex", text(row, "inner_locks.0.class"));
	EXPECT_HAS(text(row, "inner_locks.0.caller"), "first_rt+");
	EXPECT_EQ(1, number(row, "inner_locks.0.contended"));
	row = row_at(report, "second", "mutex_io");
	EXPECT_NEAR(number(row, "hold_total") / 2, number(row, "preempted"), 0.3, "preempted by one rival");
}

FIXTURE(hint) {};
FIXTURE_SETUP(hint) {}
FIXTURE_TEARDOWN(hint) {}

FIXTURE_VARIANT(hint) {
	const char *way;
	const char *lock;
	const char *arguments;	/* of the second site: COUNT HOLD_US PAUSE_US [WORK] */
	const char *kind;	/* NULL for none */
	const char *detail;
	const char *beside;	/* a command for a third task */
};

VARIANT(hint, batch, "spin", "sites_spinlock", "40 10000 0", "batch", "again right after");
VARIANT(hint, nested, "mutex", "sites_mutex", "60 0 1500 rt", "nested", "waits for sites_rt_mutex",
	"sites rt 0 0 100 8000 100 sleep");
VARIANT(hint, sleep, "mutex", "sites_mutex", "100 2000 1000 sleep", "sleep", "work_sleep");
VARIANT(hint, allocation, "mutex", "sites_mutex", "150 2000 1000 allocate", "allocation", "work_allocate");
VARIANT(hint, callee, "down_write", "sites_rwsem", "150 2000 1000", "callee", "is in work_spin");
VARIANT(hint, none_for_a_plain_mutex, "mutex", "sites_mutex", "100 2000 1000");
VARIANT(hint, none_for_a_plain_spinlock, "spin", "sites_spinlock", "100 2000 1000");

TEST_F_TIMEOUT(hint, follows_its_cause, TEST_TIMEOUT_DEFAULT)
{
	const char *command = xasprintf("sites %s 0 0 %s", variant->way, variant->arguments);
	struct json_object *report;
	pid_t third = 0;
	struct job job;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	if (!is_seen(variant->way))
		SKIP(return, NO_SPIN_UNLOCK);
	job = holds_begin("-p %d -L %s", getpid(), variant->lock);
	if (variant->beside)
		third = in_child(fixture("%s", variant->beside));
	run_pair(command, command);
	if (third)
		reap(third);

	report = capture_end(job);
	EXPECT_LT(number(report, "cpu_ns") / 20, number(report, "total.wait_caused"));
	ASSERT_EQ(!!variant->kind, length(report, "hints"));
	if (!variant->kind)
		return;
	EXPECT_STREQ(variant->kind, text(report, "hints.0.kind"));
	EXPECT_STREQ(variant->lock, text(report, "hints.0.lock"));
	EXPECT_HAS(text(report, "hints.0.caller"), xasprintf("second_%s+", variant->way));
	EXPECT_HAS(text(report, "hints.0.message"), variant->detail);
	EXPECT_TRUE(real(report, "hints.0.share") > 0.3 && real(report, "hints.0.share") <= 1);
}

static void take_by_system_calls(int cpu)
{
	static const char command[] = "sites spin 0 0 1 4000 0";
	int fd = open(FIXTURE_FILE, O_WRONLY);

	pin_to_cpu(cpu);
	for (int i = 0; i < 60; i++)
		if (write(fd, command, strlen(command)) < 0)
			give_up("cannot write to the fixture: %m");
}

/* The gaps are short enough for a batch, but the kernel cannot make one. */
TEST(no_hint_for_successive_system_calls)
{
	struct json_object *report;
	struct job job;
	pid_t other;

	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	if (!HAS_SPIN_UNLOCK)
		SKIP(return, NO_SPIN_UNLOCK);
	job = holds_begin("-p %d -L sites_spinlock", getpid());
	other = in_child(take_by_system_calls(1));
	take_by_system_calls(0);
	reap(other);
	report = capture_end(job);
	EXPECT_LT(number(report, "cpu_ns") / 20, number(report, "total.wait_caused"));
	EXPECT_EQ(0, length(report, "hints"));
}

TEST_HARNESS_MAIN
