// SPDX-License-Identifier: GPL-2.0-only
/* The table of commands. */
#include <stdio.h>
#include <string.h>

#include "cmd/commands.h"
#include "recording/recording.h"
#include "release.h"
#include "util/error.h"

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "contention", contention_main, "measure waits for kernel locks, and inject delays" },
	{ "con", contention_main, "short for contention" },
	{ "hold", hold_main, "show who holds each lock, how long, and whose waiting that causes" },
	{ "top", top_main, "show waits live, full-screen" },
	{ "experiment", experiment_main, "predict the gain from fixing a lock" },
	{ "profile", profile_main, "sample CPU time, of all tasks or of a lock's owner" },
	{ "annotate", annotate_main, "show the samples of a function by instruction" },
	{ "stat", stat_main, "count events" },
	{ "record", record_main, "save waits and samples, to be read later with -i" },
	{ "report", report_main, "summarize a recording, or export it as HTML or folded stacks" },
	{ "lock", perf_lock_main, "perf's syntax: lockctl lock contention, lockctl lock record" },
	{ "diff", diff_main, "compare two recordings" },
	{ "check", check_main, "check a run against a budget file, and print KTAP" },
	{ "list", list_main, "print the names of locks, lock types, fields or events" },
	{ "doctor", doctor_main, "check what this kernel supports, and how to fix problems" },
};

static void print_usage(FILE *out)
{
	fputs("usage: lockctl COMMAND [OPTIONS]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-12s %s\n", commands[i].name, commands[i].summary);
	fputs("\n'lockctl COMMAND --help' lists the options, and 'lockctl --version' the versions.\n"
	      "\nExample: lockctl contention --class -- make -j16\n", out);
}

static int run_command(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].main(argc, argv);
	print_message("no command '%s'; see 'lockctl --help'", argv[0]);
	return STATUS_USAGE;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "help") && argc > 2 && argv[2][0] != '-' && strcmp(argv[2], "help") != 0)
		return run_command(2, (char *[]){ argv[2], (char[]){ "--help" }, NULL });
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_usage(stdout);
		return STATUS_DONE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version")) {
		printf("lockctl " LOCKCTL_RELEASE " (netlink ABI %d, recording format %d)\n",
		       LOCKCTL_GENL_VERSION, RECORDING_VERSION);
		return STATUS_DONE;
	}
	return run_command(argc - 1, argv + 1);
}
