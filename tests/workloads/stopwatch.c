// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: stopwatch [-t SECONDS] FILE COMMAND...
 *
 * Writes the command's elapsed seconds and peak KiB to FILE, and exits as it did.
 * With -t, an alarm ends it after so long.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	int first = argc > 2 && !strcmp(argv[1], "-t") ? 3 : 1, status;
	struct rusage usage;
	double start;
	pid_t child;
	FILE *out;

	if (argc < first + 2)
		errx(2, "usage: stopwatch [-t SECONDS] FILE COMMAND...");
	out = fopen(argv[first], "we");
	if (!out)
		err(2, "%s", argv[first]);
	start = now();
	child = fork();
	if (!child) {
		alarm(first > 1 ? atoi(argv[2]) : 0);
		execvp(argv[first + 1], argv + first + 1);
		err(127, "%s", argv[first + 1]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		err(2, "cannot run %s", argv[first + 1]);
	fprintf(out, "%.4f %ld\n", now() - start, usage.ru_maxrss);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
