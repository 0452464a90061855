// SPDX-License-Identifier: GPL-2.0-only
/* A command's name and its options, between spaces. They are parsed, and nothing is run or opened. */
#include <string.h>

#include "cmd/config.h"
#include "cmd/contention_options.h"
#include "fuzz/fuzz.h"
#include "measure/progress.h"
#include "output/contention.h"
#include "recording/read.h"

static const struct command_syntax syntaxes[] = {
	{ "contention", CONTENTION }, { "record", RECORD }, { "profile", PROFILE },
	{ "annotate", ANNOTATE }, { "stat", STAT }, { "experiment", EXPERIMENT }, { "top", TOP },
	{ "check", CHECK, .nr_operands = 1 }, { "diff", DIFF, .nr_operands = 2 }, { "hold", HOLD },
};

static void require_limits(const struct measure_config *measure)
{
	const struct capture_config *config = &measure->capture;

	REQUIRE(config->cpus.count <= LOCKCTL_MAX_CPUS && config->pids.count <= LOCKCTL_MAX_TASKS &&
		config->tids.count <= LOCKCTL_MAX_TASKS && config->entries <= LOCKCTL_MAX_ENTRIES &&
		config->stack_depth <= LOCKCTL_MAX_STACK_DEPTH &&
		config->counters.count <= LOCKCTL_MAX_COUNTERS && measure->delays.count <= LOCKCTL_MAX_DELAYS);
	for (size_t i = 0; i < measure->delays.count; i++)
		REQUIRE(measure->delays.items[i].ns <= LOCKCTL_MAX_DELAY_NS);
}

/* Filters are parsed further when they meet a recording. A separator is printed as it is. */
static void show(const struct cmd_config *config)
{
	static struct recording recording;
	struct wait_report report __cleanup(wait_report_deinit) = {};
	struct printer printer __cleanup(printer_deinit) = {};
	struct printout printout;
	struct error err;

	REQUIRE(recording.runs.count || !recording_load(&recording, "tests/data/version1.data", &err));
	if (config->measure.capture.key & ~recording.key || config->query.spin || config->style.separator)
		return;
	query_run(&config->query, &recording, NULL, &report);
	printer = (struct printer){ printout_open(&printout), &config->style };
	render_contention(&printer, &report);
	printout_close(&printout, config->style.json);
}

/* Only once the words are known not to ask for help, which would exit. */
static int parse_as_command(unsigned int bit, int argc, char **argv, struct error *err)
{
	struct cmd_config config __cleanup(cmd_config_deinit) = {};

	if (bit == RECORD)
		return record_parse(argc, argv, &config, err);
	if (bit == TOP)
		return top_parse(argc, argv, &config, err);
	if (bit != CONTENTION)
		return 0;
	if (contention_parse(argc, argv, &config, err))
		return -1;
	show(&config);
	return 0;
}

static int parse(const struct command_syntax *syntax, int argc, char **argv, struct error *err)
{
	struct cmd_config config __cleanup(cmd_config_deinit) = {};
	const char *counter;

	if (cmd_config_parse(syntax, argc, argv, &config, err) ||
	    (syntax->bit == EXPERIMENT && experiment_config_complete(&config, err)))
		return -1;
	require_limits(&config.measure);
	counter = config.measure.progress ?: config.experiment.progress;
	if (counter && progress_init(&(struct progress){}, counter, err))
		return -1;
	return parse_as_command(syntax->bit, argc, argv, err);
}

static bool run(const char *bytes, size_t size)
{
	struct string_list words __cleanup(string_list_deinit) = {};
	char *copy __autofree = copy_input(bytes, size);
	struct error err = {};

	for (char *rest = copy; rest;)
		*append(&words) = xstrdup(strsep(&rest, " "));
	append(&words);
	for (size_t i = 0; i < ARRAY_SIZE(syntaxes); i++) {
		if (strcmp(words.items[0], syntaxes[i].name))
			continue;
		if (!parse(&syntaxes[i], (int)words.count - 1, words.items, &err))
			return true;
		REQUIRE(err.status == STATUS_USAGE);
		return refused(&err);
	}
	return false;
}

static void seed(struct inputs *seeds)
{
	static const char *const lines[] = {
		"contention -al -C 0,4-7 -J 1.5ms@tasklist_lock,20@&dentry -M 4096 --duration 2m -- make",
		"contention -i f --class -L my-mod:lock+16,0xffffffff82a06080,mmap_lock -Y rwsem:W,mutex",
		"contention -i f -v -S do_,exit -G /sys/fs/cgroup/a/./b --tid 101 --min-wait 10us -E 3",
		"contention -i f -o --hist --json -k p99 -F contended,p50,spin,sleep,failed,percent -I 1s",
		"contention --spin -e cycles:kpp --freq 997 -t -x , --max-stack 16 --stack-skip 3 -q",
		"contention -i f --lock-cgroup -bf --output o --kallsyms k",
		"record -p 1,2 -r 5 --progress file:count -g -c 100000 -e r1a8:u --holding x --owner-stacks w",
		"contention -i f --owner-function --class -v", "record --holds -g -L a",
		"hold --class -k ceiling -F acquired,running,wait_total --hist -E 5 -I 1s -Y rwsem:R",
		"record --no-samples --progress syscalls:sys_enter_write --vmlinux v -o -",
		"profile -s dso,symbol,comm,pid,cpu -F 99 -e LLC-load-misses",
		"annotate --debug-file a,b --objdump c -E 5",
		"stat -e page-faults,L1-dcache-prefetch-misses,dTLB-loads:k,cpu-clock --per-cpu -I 100",
		"experiment -L a,b --delays 5us,0,1us --cuts 10,25%,5us --method timer --budget 1h w",
		"experiment --metric (.*) --lower-is-better --prepare p -o s w",
		"experiment --site f --move g --cuts 100 --method release w",
		"experiment --progress instructions --epoch 50 -a",
		"top --class -I 500ms -k avg_wait",
		"check budgets --baseline b --bisect --init",
		"diff a --per operation b",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		add_text(seeds, lines[i]);
}

const struct target options_target = { "options", run, seed };
