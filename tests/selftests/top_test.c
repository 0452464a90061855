// SPDX-License-Identifier: GPL-2.0-only
/* lockctl top, as someone at a terminal sees it. */
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "emulator.h"
#include "harness.h"
#include "lockctl.h"
#include "util/file.h"

#define WORKLOADS	".build/guest/workloads"
#define TERMINFO	"TERMINFO=" WORKLOADS "/terminfo"

#define TOP		"lockctl top -I 100ms "
#define ON_CELLS	"-L fixture_cells,fixture_cells+4,fixture_cells+8 "

#define UP		"\033[A"
#define DOWN		"\033[B"
#define END		"\033[4~"
#define F5_SHIFTED	"\033[15;2~"
#define LINUX_F1	"\033[[A"
#define ESC		"\033"
#define CTRL_C		"\003"
#define CTRL_L		"\014"
#define CTRL_Q		"\021"
#define CTRL_S		"\023"
#define CTRL_Z		"\032"

#define TITLE		"lockctl top: by "
#define KEY_BAR		"^q quit"

static const struct wiring usual;

/* It is measuring on return, and shows the sum since the start. */
static struct emulator *watch_with(struct wiring wiring, const char *command)
{
	struct emulator *emulator = emulate(wiring, command);

	see(emulator, KEY_BAR);
	type(emulator, "a");
	see(emulator, "since the start");
	return emulator;
}

#define watch(options)	watch_with(usual, TOP options)

static void quit(struct emulator *emulator)
{
	type(emulator, "q");
	if (await_exit(emulator) || !is_restored(emulator))
		give_up("top failed, or left the terminal changed:\n%s", screen_text(emulator));
}

/* @count waits on fixture_cells+@offset. */
static void add_waits(int count, int offset)
{
	fixture("fire %d %d 0 1", count, offset);
}

static void add_waits_as(const char *name, int count)
{
	reap(in_child(prctl(PR_SET_NAME, name); add_waits(count, 0)));
}

static u64 sleeps_of(pid_t pid)
{
	static const char key[] = "\nvoluntary_ctxt_switches:";

	return strtoull(check_alloc(strstr(process_file(pid, "status"), key)) + strlen(key), NULL, 10);
}

/* For when the screen is not to change: top sleeps once or twice for each drain. */
static void await_drains(struct emulator *emulator, pid_t top)
{
	u64 enough = sleeps_of(top) + 10;

	await(emulator, sleeps_of(top) >= enough);
}

static void outlast_the_lease(struct emulator *emulator)
{
	u64 end_ns = monotonic_ns() + LOCKCTL_LEASE_MS * NSEC_PER_MSEC;

	await(emulator, monotonic_ns() > end_ns);
	await_drains(emulator, emulator->job);
}

TEST(groups_every_way_without_a_restart)
{
	pid_t holder = start_holder("keep mutex 0 0"), waiter;
	struct emulator *top = watch("-L fixture_mutex -Y mutex");

	mkdir("/sys/fs/cgroup/watched", 0755);
	write_file("/sys/fs/cgroup/watched/cgroup.procs", "0");
	waiter = in_child(prctl(PR_SET_NAME, "waiter"); fixture("hammer mutex 1 0"));
	hand_over(holder, waiter);
	see(top, "^ +1 .* take_mutex.* \\(mutex\\)$");
	type(top, "l");
	see(top, "^ +1 .* ffff[0-9a-f]{12}  fixture_mutex \\(mutex\\)$");
	type(top, "L");
	see(top, "^ +1 .*s +fixture_mutex \\(mutex\\)$");
	type(top, "t");
	see(top, xasprintf("^ +1 .* %d  waiter$", waiter));
	type(top, "g");
	see(top, "^ +1 .* /watched$");
	type(top, "\t");
	see(top, xasprintf("^ +1 .* %d  holder$", holder));
	EXPECT_EQ(1, see(top, "^1 wait, "));
	quit(top);
}

TEST(sorts_and_keeps_the_selection_on_its_line)
{
	struct emulator *top = watch("-l -k contended " ON_CELLS);

	add_waits(5, 0);
	add_waits(3, 4);
	fixture("script b8:1 u20000 e8:0");
	see(top, "^ +5 .*cells .*\n +3 .*cells\\+0x4 .*\n +1 .*cells\\+0x8 ");
	type(top, DOWN DOWN);
	see(top, "^> +3 .*cells\\+0x4 ");
	add_waits(4, 4);
	see(top, "^> +7 .*cells\\+0x4 .*\n +5 .*cells ");
	type(top, "s");
	see(top, "sorted by total wait");
	type(top, "SS");
	see(top, "total wait.* percent ");

	/* In an interval without waits, the selected line alone remains. */
	type(top, "a");
	see(top, "^0 waits.*\n.*\n> +0 .*cells\\+0x4 .*\n\n");
	type(top, ESC);
	await(top, find_row(top, "cells") < 0);
	quit(top);
}

TEST(opens_a_line_for_its_callers_and_histogram)
{
	struct emulator *top = watch("--class -L fixture_semaphore -Y semaphore");

	fixture("contend semaphore 4 100");
	fixture("detour semaphore 2 100");
	see(top, "^ +6 .* fixture_semaphore");
	type(top, "\r");
	see(top, "^contended +6 ");
	see(top, "callers\n +6 .* take_semaphore");
	see(top, "length of wait +waits\n.* - .* [1-6]  #+$");
	see(top, "^longest: .* by pid [0-9]+ ");
	type(top, ESC);
	see(top, "^> +6 .* fixture_semaphore");

	/* A caller opens into its stacks. */
	type(top, "c");
	see(top, "^ +6 .* take_semaphore");
	resize(top, 70, 80);
	type(top, "\r");
	see(top, "^ +4 .* take_semaphore");
	see(top, "^ +2 .* take_semaphore.*\n.*detour");
	quit(top);
}

TEST(opens_a_lock_for_its_holders_and_instances_and_then_a_caller)
{
	struct emulator *top;
	pid_t holder;

	if (!HAS_SLAB_LIST)
		SKIP(return, "sysfs lists no slab caches");
	holder = start_holder("keep mutex 0 0");
	top = watch("--class -k contended -L 'fixture_mutex,&fixture_object' -Y mutex,rwsem,rt-mutex");
	hand_over(holder, in_child(fixture("hammer mutex 1 0")));
	see(top, "^ +1 .* fixture_mutex");
	type(top, "\r");
	see(top, xasprintf("percent  holders\n.* 100.00  pid %d \\(holder\\)$", holder));
	type(top, DOWN);
	see(top, "^> +1 .* take_mutex");
	type(top, "\r");
	see(top, "stacks\n +1 .* take_mutex");
	type(top, ESC);
	see(top, "callers\n> +1 .* take_mutex");

	type(top, "t");
	fixture("objects 2 8 4");
	type(top, "L");
	see(top, "^ +2 .* &fixture_object");
	type(top, "\r");
	see(top, "instances\n +1 .* ffff[0-9a-f]{12}.*\n +1 .* ffff[0-9a-f]{12}");
	quit(top);
}

TEST(shows_holds_and_the_owner_of_a_spinlock)
{
	struct emulator *top = watch("--holds --class -L fixture_mutex,fixture_spinlock");

	fixture("hammer mutex 25 100");
	see(top, "lockctl top: holds by class, sorted by wait caused");
	see(top, "^ +25 .* fixture_mutex \\(mutex\\)$");
	type(top, DOWN);
	see(top, xasprintf("^held: [0-9]+%% running.*\nlongest: .* by pid %d ", getpid()));
	type(top, "\r");
	see(top, "sites\n +25 .* take_mutex");
	see(top, "length of hold +holds\n.* - .* [0-9]+  #+$");
	type(top, "t");
	see(top, xasprintf("^ +25 .* %d  top_test$", getpid()));

	fixture("contend spinlock:first 3 1000");
	type(top, "Ho");
	see(top, TITLE "owner, sorted by total wait");
	see(top, "^3 waits, .*\n.*\n +3 .*s +[0-9]+  [^(].*$");
	quit(top);
}

TEST(pause_freezes_the_screen_but_not_the_measuring)
{
	struct emulator *top = watch("-l -J 1us@fixture_cells " ON_CELLS);
	const char *frozen;

	add_waits(2, 0);
	see(top, "^delay of 1.00 us on fixture_cells: 2 injected");
	see(top, "^2 waits");
	type(top, "p" CTRL_L "h");
	see(top, "repaint the screen");
	type(top, "h");
	see(top, "^PAUSED.*\n2 waits.*\n.*\n +2 .*\n(\n|warning.*\n)+delay.*\n(.*\n)*q quit  h help");
	frozen = xstrdup(screen_text(top));

	outlast_the_lease(top);
	add_waits(3, 0);
	await_drains(top, top->job);
	EXPECT_STREQ(frozen, screen_text(top));
	type(top, "t");
	see(top, "^ +2 .* top_test$");
	type(top, "p");
	see(top, "^ +5 .* top_test$");
	see(top, ": 5 injected .*, 0 skipped");
	quit(top);
}

TEST(keys_answer_before_any_interval_ends)
{
	struct emulator *top = emulate(usual, "lockctl top -I 3600s");

	see(top, "Measuring the first interval");
	type(top, DOWN END "\r" F5_SHIFTED LINUX_F1 "t");
	see(top, TITLE "task, sorted by total wait, latest interval");
	type(top, "H");
	see(top, "run 'lockctl top --holds'");
	type(top, "?");
	see(top, "group by cgroup");
	see(top, "q, Ctrl-C +quit");
	quit(top);
}

TEST(losses_are_on_the_screen)
{
	struct emulator *top = watch_with(usual, xasprintf(TOP "-l -M 16 --tid %d", getpid()));

	fixture("sweep 5000");
	see(top, "^warning: [0-9]+ waits summed as \\(other\\): the table was full; raise -M");
	run("lockctl contention -q -J 1us@fixture_cells " RUN(INSTANT_WAIT));
	type(top, "w");
	see(top, "^Delays and warnings");
	see(top, "other captures slowed the kernel with 1 delay");
	quit(top);
	EXPECT_HAS(screen_text(top), "lockctl: warning: other captures");
}

TEST(minor_lines_are_folded_and_counted)
{
	struct emulator *top = watch_with(usual, xasprintf(TOP "--class -M 4096 -S fire_begin --tid %d",
							   getpid()));

	fixture("sweep 1500");
	see(top, "^ +1500 .*lock@fire_begin");
	EXPECT_EQ(-1, find_row(top, "folded"));
	type(top, "l");
	see(top, "^[0-9]+ waits of minor lines folded into \\(other\\)");
	type(top, END);
	see(top, "^> +[0-9]{3,4} .* \\(other\\)$");
	EXPECT_EQ(1, see(top, "^1500 waits"));
	quit(top);
}

/* With so many, top forgets the paths that it knows, and has to learn them again. */
TEST(cgroups_keep_their_names_among_a_thousand)
{
	const int count = 1030;
	struct emulator *top;

	for (int i = 0; i < count; i++)
		mkdir(xasprintf("/sys/fs/cgroup/job%d", i), 0755);
	top = watch("--lock-cgroup " ON_CELLS);
	for (int waits = 1; waits <= 2; waits++) {
		reap(in_child(write_file("/sys/fs/cgroup/job7/cgroup.procs", "0"); add_waits(1, 0)));
		see(top, xasprintf("^ +%d .* /job7$", waits));
	}
	quit(top);
	for (int i = 0; i < count; i++)
		rmdir(xasprintf("/sys/fs/cgroup/job%d", i));
}

TEST(names_stay_text)
{
	struct emulator *top = watch("-t -k contended " ON_CELLS);

	add_waits_as("\033[2J\n%s", 3);
	add_waits_as("\xff\xc2\x9bJ", 2);
	add_waits_as("\xe6\xbc\xa2", 1);
	see(top, "^ +3 .*  \\\\x1b\\[2J\\\\x0a%s\n +2 .*  \\\\xff\\\\xc2\\\\x9bJ\n +1 .*  \\\\xe6\\\\xbc\\\\xa2$");
	EXPECT_EQ(0, find_row(top, TITLE));
	quit(top);
}

TEST(wide_characters_are_cut_whole)
{
	struct emulator *top;

	if (access(WORKLOADS "/locales/C.utf8/LC_CTYPE", R_OK))
		SKIP(return, "the host has no UTF-8 locale to lend");
	top = watch_with(usual, "env LOCPATH=" WORKLOADS "/locales LC_ALL=C.UTF-8 " TOP "-t " ON_CELLS);
	add_waits_as("漢字漢字漢", 1);
	see(top, "^ +1 .*  漢字漢字漢$");
	resize(top, 24, 20);
	see(top, "s +漢字~\n\n");
	quit(top);
}

TEST(survives_any_size)
{
	static const int sizes[][2] = { { 5, 30 }, { 200, 600 }, { 2, 50 }, { 30, 100 } };
	struct emulator *top = watch("--class " ON_CELLS);

	add_waits(7, 0);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		int rows = sizes[i][0];

		resize(top, rows, sizes[i][1]);
		await(top, find_row(top, " fixture_cells") == (rows < 5 ? 1 : rows < 7 ? 2 : 3));
		await(top, rows < 5 || find_row(top, KEY_BAR) == rows - 1);
	}
	/* No emulator shows these, but they must do no harm. */
	ioctl(top->master, TIOCSWINSZ, &(struct winsize){ 1, 1 });
	type(top, "\rh");
	await_drains(top, top->job);
	ioctl(top->master, TIOCSWINSZ, &(struct winsize){ 65535, 65535 });
	await_drains(top, top->job);
	resize(top, 24, 80);
	type(top, "h");
	see(top, "^> +7 .* fixture_cells");
	await(top, find_row(top, KEY_BAR) == 23);
	quit(top);
}

FIXTURE(console) {};
FIXTURE_SETUP(console) {}
FIXTURE_TEARDOWN(console) {}

FIXTURE_VARIANT(console) {
	const char *environment;
	bool has_second_screen;
};

VARIANT(console, no_term, "-u TERM", true);
VARIANT(console, no_database, "TERM=in-no-database", true);
VARIANT(console, vt100, TERMINFO " TERM=vt100");
VARIANT(console, linux_console, TERMINFO " TERM=linux");
VARIANT(console, xterm, TERMINFO " TERM=xterm-256color NO_COLOR=1", true);

TEST_F_TIMEOUT(console, without_size_or_job_control, TEST_TIMEOUT_DEFAULT)
{
	struct emulator *top = watch_with((struct wiring){ .sizeless = true, .no_job_control = true },
					  xasprintf("env %s " TOP "-l " ON_CELLS, variant->environment));

	add_waits(12, 0);
	see(top, "^ +12 .* fixture_cells \\(spinlock\\)$");
	type(top, "\033OB");
	see(top, "^> +12 ");
	EXPECT_EQ(23, find_row(top, KEY_BAR));
	EXPECT_FALSE(has_colour(top));
	type(top, CTRL_C);
	EXPECT_EQ(0, await_exit(top));
	EXPECT_TRUE(is_restored(top));
	EXPECT_EQ(-1, find_row(top, KEY_BAR));
	EXPECT_EQ(variant->has_second_screen, find_row(top, EARLIER_TEXT) == 0);
}

FIXTURE(ending) {};
FIXTURE_SETUP(ending) {}
FIXTURE_TEARDOWN(ending) {}

FIXTURE_VARIANT(ending) {
	const char *keys;
	int signal;
};

VARIANT(ending, q, "q");
VARIANT(ending, ctrl_c, CTRL_C);
VARIANT(ending, sigterm, "", SIGTERM);
VARIANT(ending, sighup, "", SIGHUP);

static pid_t await_pid_in(struct emulator *emulator, const char *path)
{
	await(emulator, strchr(read_file(path, NULL) ?: "", '\n'));
	return atoi(read_file(path, NULL));
}

TEST_F_TIMEOUT(ending, restores_the_terminal_and_ends_the_command, TEST_TIMEOUT_DEFAULT)
{
	struct emulator *top;
	pid_t grandchild;

	unlink("/tmp/pid");
	top = watch("sh -c 'sh -c \"echo \\$\\$ >/tmp/pid; exec sleep 1000\"; true'");
	grandchild = await_pid_in(top, "/tmp/pid");
	EXPECT_FALSE(is_restored(top));
	type(top, variant->keys);
	kill(top->job, variant->signal);
	EXPECT_EQ(0, await_exit(top));
	EXPECT_TRUE(is_restored(top));
	EXPECT_EQ(0, find_row(top, EARLIER_TEXT));
	EXPECT_EQ(-1, find_row(top, TITLE));
	await(top, !*process_file(grandchild, "cmdline"));
}

/* Unlike that of top. The terminal's own SIGINT misses what has a session of its own. */
TEST(command_of_contention_shares_the_terminal_and_its_ctrl_c)
{
	struct emulator *shell;
	pid_t daemon;

	unlink("/tmp/pid");
	write_file("/tmp/asks", "trap 'echo interrupted; exit' INT; read -r word; echo \"got $word\"\n"
		   "setsid sh -c 'echo $$ >/tmp/pid; exec sleep 1000' &\nwait\n");
	shell = emulate(usual, "lockctl con -t sh /tmp/asks");
	type(shell, "hello\n");
	see(shell, "got hello");
	daemon = await_pid_in(shell, "/tmp/pid");
	type(shell, CTRL_C);
	EXPECT_EQ(0, await_exit(shell));
	see(shell, "interrupted");
	EXPECT_EQ(-1, find_row(shell, "SIGKILL"));
	EXPECT_STREQ("", process_file(daemon, "stat"));
}

TEST(end_of_the_duration_leaves_a_summary)
{
	struct emulator *top = emulate(usual, TOP "--duration 200ms " ON_CELLS);

	EXPECT_EQ(0, await_exit(top));
	EXPECT_TRUE(is_restored(top));
	EXPECT_EQ(0, find_row(top, EARLIER_TEXT "\n0 waits, "));
}

TEST(error_is_printed_on_the_restored_screen)
{
	struct emulator *top = watch("");

	ASSERT_EQ(0, prlimit(top->job, RLIMIT_NOFILE, &(struct rlimit){ 3, 3 }, NULL));
	EXPECT_EQ(1, await_exit(top));
	EXPECT_TRUE(is_restored(top));
	EXPECT_EQ(0, find_row(top, EARLIER_TEXT "\nlockctl: cannot .*Too many open files"));
}

TEST(command_is_kept_off_the_terminal)
{
	struct emulator *top;

	unlink("/tmp/go");
	mkfifo("/tmp/go", 0600);
	write_file("/tmp/noisy", "#!/bin/sh\n"
		   "read go </tmp/go\n"
		   "echo noise; echo noise >&2; echo noise >/dev/tty\n"
		   "read key || read key </dev/tty || " DO("fire 3 0 0 1") "\n"
		   "read go </tmp/go\n"
		   "exit 7\n");
	top = watch("-l " ON_CELLS "/tmp/noisy");
	write_file("/tmp/go", "\n");
	see(top, "^ +3 .* fixture_cells");
	EXPECT_EQ(-1, find_row(top, "noise"));
	write_file("/tmp/go", "\n");
	EXPECT_EQ(7, await_exit(top));
	EXPECT_TRUE(is_restored(top));
	EXPECT_EQ(0, find_row(top, EARLIER_TEXT "\n3 waits.*\n.*\n +3 .* fixture_cells"));
	EXPECT_HAS(screen_text(top), "exited with status 7");

	EXPECT_EQ(0, await_exit(emulate(usual, TOP "-q sh -c 'echo one; echo two >&2' 2>/tmp/log")));
	EXPECT_STREQ("one\ntwo\n", read_file("/tmp/log", NULL));
}

TEST(suspends_and_goes_on_in_the_background)
{
	struct emulator *shell = emulate(usual, "env PS1='ready> ' sh -i");

	see(shell, "^ready>");
	type(shell, "stty -g >/tmp/before; " TOP "-l " ON_CELLS "\n");
	see(shell, KEY_BAR);
	type(shell, "a");
	see(shell, "since the start");
	type(shell, CTRL_Z);
	see(shell, "Stopped.*(\n.*)?\nready>$");
	EXPECT_FALSE(shell->second_screen || shell->cursor_hidden);
	type(shell, "stty -g | cmp - /tmp/before && bg && echo modes $((6 * 7))\n");
	see(shell, "^modes 42");
	add_waits(4, 0);
	await_drains(shell, atoi(run("pidof lockctl").out));
	type(shell, "jobs\n");
	see(shell, "Running");
	EXPECT_EQ(-1, find_row(shell, TITLE));
	type(shell, "fg; exit\n");
	see(shell, "^ +4 .* fixture_cells");
	EXPECT_TRUE(shell->second_screen && shell->cursor_hidden);
	type(shell, "t");
	see(shell, TITLE "task");
	quit(shell);
}

TEST(stopped_output_does_not_stop_the_measuring)
{
	struct emulator *top = watch("-J 1us@fixture_cells " ON_CELLS);

	type(top, CTRL_S CTRL_L);
	outlast_the_lease(top);
	add_waits(3, 0);
	type(top, CTRL_Q);
	see(top, ": 3 injected .*, 0 skipped");
	quit(top);
}

TEST(hang_up_ends_it)
{
	struct emulator *top = watch("");

	close(top->master);
	top->master = -1;
	EXPECT_EQ(0, await_exit(top));
}

TEST(refusals_are_printed_as_usual)
{
	static const struct {
		const char *command;
		int status;
		const char *message;
	} cases[] = {
		{ TOP ">/dev/null", 1, "stdout is not one; 'lockctl contention -I" },
		{ TOP "</dev/null", 1, "stdin is not one" },
		{ "env TERM=dumb " TOP, 1, "cannot move its cursor" },
		{ TOP "-L no_such_lock", 1, "no_such_lock" },
		{ TOP "-lt", 2, "different views" },
		{ TOP "-k hold_max", 2, "add --holds" },
		{ TOP "-k nothing", 2, "no field 'nothing'" },
		{ TOP "--holds -k ceiling", 2, "top has no ceiling" },
		{ TOP "--holds --min-wait 1us", 2, "cannot apply to holds" },
		{ TOP "/tmp/broken", 1, "interpreter is missing" },
	};

	write_file("/tmp/broken", "#!/no/such/shell\n");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct emulator *top = emulate((struct wiring){ .columns = 200 }, cases[i].command);

		EXPECT_EQ(cases[i].status, await_exit(top));
		EXPECT_TRUE(is_restored(top));
		EXPECT_EQ(1, find_row(top, cases[i].message));
	}
}

TEST_HARNESS_MAIN
