// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: crowd [--seconds S | --ops N] [GROUP] [--decoy GROUP]
 *
 * Runs threads in the fixture's command "cycle" until SIGTERM or SIGINT, or for S seconds, or
 * for N operations shared evenly among them. Then prints their rate: "12345.6 ops/s".
 *
 * A GROUP of threads is described by:
 *
 *	--threads N		2 by default
 *	--lock TYPE		mutex (default), rwsem:W, other-mutex (default of decoys),
 *				other-rwsem, other-spinlock, or another type of the fixture
 *	--readers		seven in eight holds of other-rwsem are a reader's
 *	--hold US		100 by default
 *	--misses		a hold takes twice as long after one on another CPU
 *	--think US		0 by default
 *	--random WHAT		hold, think or both are exponentially distributed
 *	--sleep WHAT		hold, think or both are spent asleep
 *	--second TYPE,US	each operation holds this lock after the first
 *	--pin CPU,...		each thread stays on the next CPU of this list
 *
 * The operations of decoys are not counted. The fixture's file lockctl_fixture_hold scales
 * --hold of the decoys if there are any, and otherwise that of the counted threads.
 */
#include <getopt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "measure.h"

#define FIXTURE		"/sys/kernel/debug/lockctl_fixture"
#define PROGRESS	FIXTURE "_progress"
#define MAX_THREADS	256
#define MAX_US		1e6

enum { HOLD = 1, THINK = 2 };

struct group {
	unsigned int threads;
	const char *lock, *second;
	unsigned int hold_us, second_us, think_us;
	unsigned int random, asleep;	/* HOLD and THINK */
	unsigned int cpus[MAX_THREADS], nr_cpus;
	bool counted, tested, readers, misses;
};

struct config {
	struct group workers, decoys;
	unsigned int operations;
	double seconds;
};

static atomic_uint unfinished;

static unsigned int parse_phases(const char *text)
{
	if (!strcmp(text, "hold"))
		return HOLD;
	if (!strcmp(text, "think"))
		return THINK;
	if (strcmp(text, "both"))
		errx(2, "'%s' is not hold, think or both", text);
	return HOLD | THINK;
}

static void parse_second(struct group *group, char *text)
{
	group->second = strsep(&text, ",");
	if (!text)
		errx(2, "--second takes TYPE,US");
	group->second_us = parse_number(text, 0, MAX_US);
}

static void parse_cpus(struct group *group, char *text)
{
	for (group->nr_cpus = 0; text && group->nr_cpus < MAX_THREADS; group->nr_cpus++)
		group->cpus[group->nr_cpus] = parse_number(strsep(&text, ","), 0, CPU_SETSIZE - 1);
}

static void set_group_option(struct group *group, int option, char *value)
{
	switch (option) {
	case 't':
		group->threads = parse_number(value, 1, MAX_THREADS);
		break;
	case 'l':
		group->lock = value;
		break;
	case 'H':
		group->hold_us = parse_number(value, 0, MAX_US);
		break;
	case 'T':
		group->think_us = parse_number(value, 0, MAX_US);
		break;
	case 'r':
		group->random = parse_phases(value);
		break;
	case 'z':
		group->asleep = parse_phases(value);
		break;
	case '2':
		parse_second(group, value);
		break;
	case 'R':
		group->readers = true;
		break;
	case 'm':
		group->misses = true;
		break;
	case 'p':
		parse_cpus(group, value);
		break;
	default:
		exit(2);
	}
}

static void parse_config(struct config *config, int argc, char **argv)
{
	static const struct option options[] = {
		{ "seconds", required_argument, NULL, 's' },
		{ "ops", required_argument, NULL, 'n' },
		{ "decoy", no_argument, NULL, 'd' },
		{ "threads", required_argument, NULL, 't' },
		{ "lock", required_argument, NULL, 'l' },
		{ "hold", required_argument, NULL, 'H' },
		{ "think", required_argument, NULL, 'T' },
		{ "random", required_argument, NULL, 'r' },
		{ "sleep", required_argument, NULL, 'z' },
		{ "second", required_argument, NULL, '2' },
		{ "readers", no_argument, NULL, 'R' },
		{ "misses", no_argument, NULL, 'm' },
		{ "pin", required_argument, NULL, 'p' },
		{}
	};
	struct group *group = &config->workers;
	int option;

	*group = (struct group){ .threads = 2, .lock = "mutex", .hold_us = 100, .counted = true };
	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option == 's') {
			config->seconds = parse_number(optarg, 1e-3, 1e6);
		} else if (option == 'n') {
			config->operations = parse_number(optarg, 1, 1e9);
		} else if (option == 'd') {
			group = &config->decoys;
			*group = (struct group){ .threads = 2, .lock = "other-mutex", .hold_us = 100 };
		} else {
			set_group_option(group, option, optarg);
		}
	}
	if (optind < argc)
		errx(2, "'%s' is not an option", argv[optind]);
	if (config->operations && config->operations < config->workers.threads)
		errx(2, "--ops is less than --threads");
	group->tested = true;
}

static char *format_command(const struct group *group, unsigned int operations)
{
	char second[64] = "", *command;

	if (group->second)
		snprintf(second, sizeof(second), " %s %u", group->second, group->second_us);
	if (asprintf(&command, "cycle %s %u %u %u -%s%s%s%s%s%s%s%s%s", group->lock, operations,
		     group->hold_us, group->think_us,
		     group->counted ? "c" : "", group->tested ? "k" : "", group->readers ? "r" : "",
		     group->misses ? "m" : "", group->random & HOLD ? "h" : "", group->random & THINK ? "t" : "",
		     group->asleep & HOLD ? "H" : "", group->asleep & THINK ? "T" : "", second) < 0)
		err(1, "asprintf");
	return command;
}

/* Each opens the file itself, because writers to one open file take turns. */
static void *run_thread(void *command)
{
	if (write(open_file(FIXTURE, O_WRONLY), command, strlen(command)) < 0)
		err(1, "%s", (char *)command);
	if (!--unfinished)
		kill(getpid(), SIGTERM);
	return NULL;
}

static void start_thread(const struct group *group, unsigned int index, unsigned int operations)
{
	pthread_attr_t attributes;
	pthread_t thread;
	cpu_set_t cpus;

	pthread_attr_init(&attributes);
	if (group->nr_cpus) {
		CPU_ZERO(&cpus);
		CPU_SET(group->cpus[index % group->nr_cpus], &cpus);
		pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
	}
	errno = pthread_create(&thread, &attributes, run_thread, format_command(group, operations));
	if (errno)
		err(1, "cannot start a thread%s", group->nr_cpus ? " on its CPU" : "");
	pthread_attr_destroy(&attributes);
}

static void start_group(const struct group *group, unsigned int operations)
{
	for (unsigned int i = 0; i < group->threads; i++)
		start_thread(group, i, (operations + i) / group->threads);
}

int main(int argc, char **argv)
{
	sigset_t signals = block_end_signals();
	unsigned long long before;
	struct config config = {};
	double start;

	parse_config(&config, argc, argv);
	unfinished = config.workers.threads;
	before = read_counter(PROGRESS);
	start = seconds_now();
	start_group(&config.decoys, 0);
	start_group(&config.workers, config.operations);
	wait_for_end(&signals, config.seconds);
	print_rate(read_counter(PROGRESS) - before, start);
	return 0;
}
