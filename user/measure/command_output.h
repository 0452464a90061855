/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The output of a repeated command. It goes to a memory file, so that the command never blocks on a
 * terminal or a pipe. It is read between runs, or when it grows large.
 */
#ifndef MEASURE_COMMAND_OUTPUT_H
#define MEASURE_COMMAND_OUTPUT_H

#include <sys/types.h>

#include "measure/metric.h"

#define LAST_LINES	5

/* Closed when zeroed. The caller may set the first two. */
struct command_output {
	struct metric *metric;	/* scans each line */
	bool echo;		/* to stderr */

	bool open;
	int fd;
	off_t read;
	char *last[LAST_LINES];	/* a ring */
	size_t lines;
};

int command_output_open(struct command_output *output, struct error *err);
void command_output_close(struct command_output *output);

/* Before each run. */
void command_output_clear(struct command_output *output);

/* Call the first periodically, to limit memory use, and the second when the run is over. */
void command_output_trim(struct command_output *output);
void command_output_finish(struct command_output *output);

/* Print the last lines on stderr, unless they were echoed. */
void command_output_show_last_lines(const struct command_output *output, const char *command);

#endif
