// SPDX-License-Identifier: GPL-2.0-only
/* The parts of "lockctl experiment" that need no kernel: its input, and running the command. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "cmd/config.h"
#include "experiment/launcher.h"
#include "measure/progress.h"
#include "unit.h"

/* The figure, or the error. */
static char *metric_in(const char *pattern, const char *line)
{
	struct metric metric __cleanup(metric_deinit) = {};
	struct error err;
	double figure;

	if (metric_init(&metric, pattern, &err))
		return xstrdup(err.message);
	metric_scan(&metric, line);
	return metric_take(&metric, &figure, &err) ? xstrdup(err.message) : xasprintf("%g", figure);
}

UNIT(metrics)
{
	static const char *const found[][3] = {
		{ "([0-9.]+) ops/s", "run 3: 1234.5 ops/s", "1234.5" },
		{ "(\\d+\\.\\d+) ops", "1234.5 ops", "1234.5" },
		{ "([\\d.]+)\\s+MB", "took 2 s, 17.25  MB/s", "17.25" },
		{ "([[:digit:]\\d]+)x", "12x", "12" },
		{ "Time: .*", "Time: .5s", "0.5" },
		{ "rate=(\\S+)", "rate=1,234,567.5/s", "1.23457e+06" },
		{ "p99 (.*)", "p99 2.5e-3", "0.0025" },
		{ "n=(.*)", "n=12, or so", "12" },
		{ "\\\\d(.)", "\\d7", "7" },
	};
	static const char *const refused[][3] = {
		{ "(", "", "not an extended regular expression" },
		{ "ops", "nothing", "matches no line" },
		{ "ops", "12 ops", "put the number in parentheses" },
		{ "(.*) ops", "12,5 ops", "no number" },
		{ "(.*) ops", "nan ops", "no number" },
		{ "(.*) ops", "1e999 ops", "no number" },
		{ "(.*) ops", "0.0 ops", "above 0" },
		{ "(.*) ops", "-3 ops", "above 0" },
		{ "gain: .*", "gain: -3", "above 0" },
		{ "p99: [0-9.]+", "p99: 12.5", "several numbers" },
		{ "real (.*)", "real 1m30.5s", "several numbers" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(found); i++)
		EXPECT_NEW_STRING(found[i][2], metric_in(found[i][0], found[i][1]));
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		char *message __autofree = metric_in(refused[i][0], refused[i][1]);

		EXPECT_HAS(message, refused[i][2]);
	}
}

UNIT(files_of_progress)
{
	static const char *const good[] = {
		"1234", "1234\n", "  1234\r\n\r\n", "\357\273\2771234\n", "1,234 ops\n", "1234.0",
	};
	static const char *const bad[] = { "ops 1234", "12 34", "1\n2\n", "-1", "0x10", "12k", "nan" };
	double count;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++)
		EXPECT_TRUE(parse_progress(good[i], &count) == READING_DONE && count == 1234);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		enum reading reading = parse_progress(bad[i], &count);

		EXPECT_EQ(READING_FAILED, reading) TH_LOG("%s", bad[i]);
	}
	EXPECT_EQ(READING_LATER, parse_progress("\n", &count));
}

UNIT(progress_file_that_is_only_sized_is_read_later)
{
	int fd = memfd_create("progress", 0);
	char *path __autofree = xasprintf("/proc/self/fd/%d", fd);
	struct progress progress = { .path = path };
	struct error err;
	double count;

	ASSERT_EQ(0, ftruncate(fd, 16));
	EXPECT_EQ(READING_LATER, progress_read(&progress, &count, &err));
	ASSERT_EQ(1, pwrite(fd, "7", 1, 8));
	EXPECT_EQ(READING_FAILED, progress_read(&progress, &count, &err));
	close(fd);
}

UNIT(names_of_tracepoints)
{
	EXPECT_TRUE(is_tracepoint_name("syscalls:sys_enter_unlinkat"));
	EXPECT_TRUE(is_tracepoint_name("kmem:kmalloc"));
	EXPECT_FALSE(is_tracepoint_name("instructions:uk"));
	EXPECT_FALSE(is_tracepoint_name("page-faults"));
	EXPECT_FALSE(is_tracepoint_name("..:../x"));
}

/* Returns the error, or "". The words of @line are separated by single spaces. */
static char *parse_into(struct cmd_config *config, char *line)
{
	static const struct command_syntax syntax = { "experiment", EXPERIMENT };
	char *words[32] = { "experiment" };
	struct error err;
	int count = 1;

	while (line)
		words[count++] = strsep(&line, " ");
	if (!cmd_config_parse(&syntax, count, words, config, &err) && !experiment_config_complete(config, &err))
		return xstrdup("");
	return xstrdup(err.status == STATUS_USAGE ? err.message : "not a usage error");
}

UNIT(options)
{
	struct cmd_config config __cleanup(cmd_config_deinit) = {};
	char line[] = "--delays 20us,0,5us,5000 --cuts 30,12.5%,2µs --metric x --lower-is-better true";
	const struct experiment_config *experiment = &config.experiment;

	EXPECT_NEW_STRING("", parse_into(&config, line));
	ASSERT_EQ(2, experiment->levels.delays.count);
	EXPECT_EQ(5000, experiment->levels.delays.items[0]);
	EXPECT_EQ(20000, experiment->levels.delays.items[1]);
	EXPECT_TRUE(experiment->cuts.items[0].share == 0.3 && experiment->cuts.items[1].share == 0.125);
	EXPECT_EQ(2000, experiment->cuts.items[2].ns);
	EXPECT_EQ(METRIC_LOWER, experiment->metric_kind);
	EXPECT_EQ(60 * NSEC_PER_SEC, experiment->budget_ns);
}

UNIT(options_of_a_fix)
{
	struct cmd_config config __cleanup(cmd_config_deinit) = {};
	char line[] = "--site pipe_write --move alloc_pages --cuts 100 --method release true";

	EXPECT_NEW_STRING("", parse_into(&config, line));
	EXPECT_STREQ("pipe_write", config.experiment.site);
	EXPECT_STREQ("alloc_pages", config.experiment.move);
	EXPECT_TRUE(config.experiment.cuts.items[0].share == 1);
	EXPECT_EQ(METHOD_RELEASE, config.experiment.levels.method);
}

UNIT(bad_options)
{
	static const char *const cases[][2] = {
		{ "-a", "nothing to measure" },
		{ "--metric x --progress y true", "choose one" },
		{ "--lower-is-better true", "is for --metric" },
		{ "--epoch 1s true", "is for --progress" },
		{ "--epoch 1 --progress x", "not between 10ms" },
		{ "--prepare x --progress y", "there is none" },
		{ "--budget 0 true", "not between a second" },
		{ "--delays 0 true", "one above 0" },
		{ "--delays 11ms true", "at most 10ms" },
		{ "--delays 1,2,3,4,5,6,7,8,9 true", "at most 8" },
		{ "--cuts 0.25 true", "percentage from 1 to 100" },
		{ "--cuts 101% true", "percentage from 1 to 100" },
		{ "--method nmi true", "not release, contention_end or timer" },
		{ "-L a,b,c,d,e,f,g,h,i true", "at most 8 locks" },
		{ "-i file --budget 5", "--budget is for a live run" },
		{ "-i file --site f", "--site is for a live run" },
		{ "-i file --move f", "--move is for a live run" },
		{ "-i file true", "a command is for a live run" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cmd_config config __cleanup(cmd_config_deinit) = {};
		char *line __autofree = xstrdup(cases[i][0]);
		char *message __autofree = parse_into(&config, line);

		EXPECT_HAS(message, cases[i][1]);
	}
}

static void start_shell(struct launcher *launcher, char *script)
{
	struct error err;

	launcher->name = "sh";
	if (launcher_start(launcher, (char *[]){ "sh", "-c", script, NULL }, &err) ||
	    launcher_run(launcher, &err))
		abort();
}

UNIT(each_run_has_its_own_last_match)
{
	struct metric metric __cleanup(metric_deinit) = {};
	struct launcher launcher __cleanup(launcher_deinit) = { .output.metric = &metric };
	struct run_outcome outcome;
	struct error err;
	double figure;

	ASSERT_EQ(0, metric_init(&metric, "^(\\d+) ops$", &err));
	start_shell(&launcher, "echo 1 ops; seq 400000; printf '2 ops\\r3 ops\\r\\n' >&2; seq 400000; exit 7");
	for (int run = 0; run < 2; run++) {
		for (int i = 0; i < 20; i++, usleep(2000))
			command_output_trim(&launcher.output);
		launcher_collect(&launcher, &outcome);
		EXPECT_TRUE(outcome.ran && WEXITSTATUS(outcome.wait_status) == 7);
		EXPECT_EQ(800003, launcher.output.lines);
		EXPECT_TRUE(!metric_take(&metric, &figure, &err) && figure == 3);
		ASSERT_EQ(0, launcher_run(&launcher, &err));
	}
}

UNIT(command_may_signal_its_own_group)
{
	struct launcher launcher __cleanup(launcher_deinit) = {};
	struct run_outcome outcome;

	start_shell(&launcher, "trap '' TERM; kill 0; sleep 0.1");
	launcher_collect(&launcher, &outcome);
	EXPECT_TRUE(outcome.ran && !outcome.wait_status);
}

/* Every process of the command holds the pipe open. */
UNIT(stopping_leaves_no_process)
{
	struct launcher launcher __cleanup(launcher_deinit) = {};
	int ends[2];
	char byte;

	ASSERT_EQ(0, pipe(ends));
	dup2(ends[1], 9);
	start_shell(&launcher, "(sleep 1000 &); trap '' TERM; sleep 1000 & printf x >&9; wait");
	close(ends[1]);
	close(9);
	EXPECT_EQ(1, read(ends[0], &byte, 1));
	launcher_stop(&launcher);
	EXPECT_EQ(0, read(ends[0], &byte, 1));
}

TEST_HARNESS_MAIN
