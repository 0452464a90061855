// SPDX-License-Identifier: GPL-2.0-only
/* --spin and --holding, beside the fixture's own account of the same run. For two CPUs. */
#include <math.h>
#include <sys/stat.h>

#include "harness.h"
#include "helpers.h"

/* One on each CPU. They first meet at a FIFO, since starting one can take longer than a fight. */
#define FIGHTER(mask, end, command) \
	"taskset " mask " sh -c \"true " end "/tmp/meet; echo " command " >" FIXTURE_FILE "\" & "
#define PAIR(job, first, second) \
	"sh -c 'job=\"" job "\"; rm -f /tmp/meet; mkfifo /tmp/meet; " \
	FIGHTER("1", "<", first) FIGHTER("2", ">", second) "wait'"
#define TWO(command)	PAIR(command, "$job", "$job")

/* QEMU's POWER9 holds some overflows back until the next tick, whose handler then gets their time. */
#define TIMELY_EVENT	(IS_POWERPC ? "-e cpu-clock" : "")

FIXTURE(spinning) {};
FIXTURE_TEARDOWN(spinning) {}

FIXTURE_SETUP(spinning)
{
	fixture_account();
}

FIXTURE_VARIANT(spinning) {
	const char *type;
	const char *caller;
	const char *source;
	bool is_timed;
};

VARIANT(spinning, spinlock, "spinlock", "hold_spinlock+", "tracepoints");
VARIANT(spinning, rwsem, "rwsem:W", "hold_rwsem+", "tracepoints");
VARIANT(spinning, mutex, "mutex", "hold_mutex+", "tracepoints", .is_timed = true);
VARIANT(spinning, rwlock, "rwlock:W", "hold_rwlock+", "tracepoints", .is_timed = true);
VARIANT(spinning, hooked_spinlock, "spinlock", "hold_spinlock+", "all", .is_timed = true);
VARIANT(spinning, hooked_rwsem, "rwsem:W", "hold_rwsem+", "all", .is_timed = true);

/*
 * Nothing is missed, and nothing is counted both ways. Without the pause, two tasks that
 * have once got into a spinlock's queue stay in it, where they are traced. The fixture's
 * clock also runs during lockdep and our probes, which are slow under KASAN: so the lock is
 * held for long, and the view is one that takes no stacks.
 */
TEST_F_TIMEOUT(spinning, adds_up_with_the_waits, TEST_TIMEOUT_DEFAULT)
{
	struct json_object *report =
		measure("--spin -l --source %s %s " TWO("fight %s %d 1700 200"), variant->source,
			TIMELY_EVENT, variant->type, variant->is_timed ? 1000 : 3000);
	double truth = number(fixture_account(), "waited_ns");
	double spun = sum_of(at(report, "spin"), "caller", variant->caller, "spin_ns");
	double timed = sum_of(at(report, "rows"), "symbol", "fixture_", "wait_total");

	TH_LOG("of the fixture's %.0f ms: %.1f%% sampled, %.1f%% timed", truth / 1e6, 100 * spun / truth,
	       100 * timed / truth);
	EXPECT_TRUE(fabs(spun + timed - truth) <= 0.15 * truth);
	/* Under PREEMPT_RT, only a raw spinlock spins before the tracepoint. */
	if (variant->is_timed || (IS_RT && strcmp(variant->type, "spinlock"))) {
		EXPECT_TRUE(spun < 0.1 * truth);
		return;
	}
	EXPECT_STREQ(variant->type, text(report, "spin.0.type"));
	EXPECT_HAS(text(report, "spin.0.caller"), variant->caller);
}

TEST(rwsem_spinning_is_told_from_sleeping)
{
	const char *options = "-l -L fixture_rwsem";
	struct json_object *awake = measure("%s " TWO("fight rwsem:W 500 300 100"), options);
	struct json_object *asleep = measure("%s " TWO("doze rwsem:W 500 5000 100"), options);

	if (IS_RT)
		SKIP(return, "under PREEMPT_RT an rwsem is an rt-mutex");
	EXPECT_LT(number(awake, "total.sleep"), number(awake, "total.spin"));
	EXPECT_LT(number(asleep, "total.spin"), number(asleep, "total.sleep"));
}

TEST(spinning_is_recorded)
{
	ASSERT_EQ(0, run("lockctl record --source tracepoints -o /tmp/spin "
			 TWO("fight spinlock 500 400 50")).status);
	EXPECT_HAS(text(measure("--spin -i /tmp/spin"), "spin.0.caller"), "hold_spinlock+");
	EXPECT_EQ(0, sum_of(at(measure("--spin -Y mutex -i /tmp/spin"), "spin"), "caller",
			    "hold_spinlock", "samples"));
	EXPECT_HAS(run("lockctl con --spin -i /tmp/spin").out, "spinning outside timed waits");
}

FIXTURE(loop) {};
FIXTURE_SETUP(loop) {}
FIXTURE_TEARDOWN(loop) {}

FIXTURE_VARIANT(loop) {
	const char *type;
	const char *second_verb;
	const char *times;
	const char *caller;
	const char *lock;
};

VARIANT(loop, bit_spinlock, "bit-spin", "fight", "300 0", "hold_bit_spin+", "fixture_spin_bits");
VARIANT(loop, seqcount, "seqcount", "oppose", "300 20", "read_seqcount+", "fixture_seqcount");
VARIANT(loop, lockref, "lockref", "fight", "0 0", "get_and_put_lockref+", "lock@get_and_put_lockref");

TEST_F_TIMEOUT(loop, is_sampled_with_its_lock, TEST_TIMEOUT_DEFAULT)
{
	struct json_object *report;

	if (IS_POWERPC && strcmp(variant->type, "lockref"))
		SKIP(return, "lockctl decodes no loops of powerpc");
	ASSERT_EQ(0, run("lockctl record -o /tmp/loop " PAIR("%s 1500 %s", "fight $job", "%s $job"),
			 variant->type, variant->times, variant->second_verb).status);
	EXPECT_HAS(run("lockctl con -Y %s -i /tmp/loop", variant->type).err, "add --spin");
	report = measure("--spin -Y %s -i /tmp/loop", variant->type);
	EXPECT_STREQ(variant->type, text(report, "spin.0.type"));
	EXPECT_HAS(text(report, "spin.0.caller"), variant->caller);
	EXPECT_HAS(text(report, "spin.0.lock"), variant->lock);
}

TEST(uncontended_loops_are_not_sampled)
{
	struct json_object *report = measure("--spin sh -c '" DO("oppose seqcount 700 0 0") "; "
					     DO("fight lockref 700 0 0") "; " DO("fight bit-spin 700 0 0") "'");

	EXPECT_EQ(0, sum_of(at(report, "spin"), "caller", "read_seqcount", "samples"));
	EXPECT_EQ(0, sum_of(at(report, "spin"), "caller", "get_and_put_lockref", "samples"));
	EXPECT_EQ(0, sum_of(at(report, "spin"), "caller", "hold_bit_spin", "samples"));
}

FIXTURE(holding) {};
FIXTURE_TEARDOWN(holding) {}

FIXTURE_SETUP(holding)
{
	fixture_account();
}

FIXTURE_VARIANT(holding) {
	const char *lock;
	const char *command;
	bool runs;		/* is the owner on a CPU? */
};

VARIANT(holding, mutex, "fixture_mutex", RUN("fight mutex 4000 300 700"), true);
VARIANT(holding, contended_mutex, "fixture_mutex", TWO("fight mutex 4000 300 700"), true);
VARIANT(holding, rwsem, "fixture_rwsem", RUN("fight rwsem:W 4000 700 300"), true);
VARIANT(holding, mmap_lock, "mmap_lock", RUN("fight mmap_lock 4000 500 500"), true);
VARIANT(holding, asleep, "fixture_mutex", RUN("doze mutex 4000 5000 5000"));
VARIANT(holding, readers, "mmap_lock", RUN("fight mmap_lock:R 2000 500 500"), true);
VARIANT(holding, spinlock, "fixture_spinlock", RUN("fight spinlock 2000 500 500"), true);

/* Their order says little: an emulator delivers interrupts most readily as the clock is read. */
static const char *rows_of(struct json_object *report)
{
	return json_object_get_string(at(report, "rows"));
}

static void expect_held_share(struct __test_metadata *_metadata, struct json_object *report)
{
	double truth = (double)number(fixture_account(), "held_ns") / number(report, "elapsed_ns");

	TH_LOG("held %.1f%%, and by the fixture %.1f%%", 100 * real(report, "held_share"),
	       100 * truth);
	EXPECT_TRUE(fabs(real(report, "held_share") - truth) <= 0.1);
	EXPECT_LACKS(rows_of(report), "work_outside");
	/* On arm64 and powerpc this is the last function before the stubs that lead to the kernel. */
	EXPECT_LACKS(rows_of(report), "cleanup_module");
}

TEST_F_TIMEOUT(holding, profiles_the_critical_section, TEST_TIMEOUT_DEFAULT)
{
	struct json_object *report;

	if (!HAS_SPIN_UNLOCK && !strcmp(variant->lock, "fixture_spinlock"))
		SKIP(return, NO_SPIN_UNLOCK);
	fixture_account();
	report = json_of("lockctl profile --json --holding %s %s", variant->lock, variant->command);
	expect_held_share(_metadata, report);
	EXPECT_LE(1, number(report, "watched"));
	EXPECT_PRESENCE(variant->runs, rows_of(report), "work_inside");
}

TEST(holding_a_class_that_nobody_waits_for)
{
	struct json_object *report;

	if (!type_options())
		SKIP(return, NO_TYPES);
	if (!HAS_FTRACE)
		SKIP(return, NO_FTRACE);
	fixture_account();
	report = json_of("lockctl profile --json %s --holding inode.i_rwsem " RUN("fight directory 2000 500 500"),
			 type_options());
	expect_held_share(_metadata, report);
	EXPECT_HAS(rows_of(report), "work_inside");
}

TEST(holding_a_class)
{
	struct json_object *report;

	if (!type_options())
		SKIP(return, NO_TYPES);
	ASSERT_EQ(0, mkdir("/tmp/wanted", 0700));
	fixture_account();
	/* An owner that sleeps makes the others wait where they are traced. */
	report = json_of("lockctl profile --json %s --holding inode.i_rwsem sh -c 'cd /tmp/wanted; ("
			 DO("doze directory 100 20000 0") ") & "
			 DO("doze directory 100 20000 0") "; wait; "
			 DO("fight directory 4000 500 500") "'", type_options());
	expect_held_share(_metadata, report);
	EXPECT_LE(1, number(report, "watched"));
	EXPECT_HAS(rows_of(report), "work_inside");
}

TEST(holding_what_cannot_be_seen)
{
	struct result result = run("lockctl profile --holding fixture_bits " RUN("fight bitlock 300 300 300"));

	EXPECT_HAS(result.out, "0 samples");
	EXPECT_HAS(result.out, "fixture_bits was not seen held\n");
	EXPECT_HAS(result.err, "was never seen held");
	/* The hooks do see the spinlock at a semaphore's address. */
	EXPECT_HAS(run("lockctl profile --holding fixture_semaphore " RUN("fight semaphore 300 300 300")).out,
		   "fixture_semaphore was not seen held\n");
	/* Under PREEMPT_RT a spinlock_t is an rt-mutex. */
	EXPECT_PRESENCE(!IS_RT && !HAS_SPIN_UNLOCK, run("lockctl profile --holding siglock true").err,
			"CONFIG_UNINLINE_SPIN_UNLOCK");
}

TEST(holding_is_recorded)
{
	struct json_object *report;

	fixture_account();
	ASSERT_EQ(0, run("lockctl record --holding fixture_mutex -o /tmp/held "
			 RUN("fight mutex 4000 500 500")).status);
	report = json_of("lockctl profile --json -i /tmp/held");
	expect_held_share(_metadata, report);
	EXPECT_HAS(rows_of(report), "work_inside");
	EXPECT_HAS(run("lockctl profile -i /tmp/held --holding mmap_lock").err, "has no samples of the owner");
}

TEST_HARNESS_MAIN
