/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where results go. A file is opened before the measurement, so that a bad path
 * wastes none, and emptied only after it, so that a failed one destroys nothing.
 */
#ifndef COMMANDS_OUTPUT_H
#define COMMANDS_OUTPUT_H

#include <stdio.h>

#include "base/error.h"

/* Closed when zeroed. */
struct output {
	FILE *stream;
	const char *path;	/* NULL for a standard stream */
	bool begun;
};

/* Fails if @path, which @option gave and may be NULL, is the file @input by any name. */
int output_check_distinct(const char *option, const char *path, const char *input, struct error *err);

/* Opens @path, or takes @standard if that is NULL. */
int output_open(struct output *output, const char *path, FILE *standard, struct error *err);

/* The stream to write the results to. The first call empties a file. */
FILE *output_begin(struct output *output);

/* Both fail if anything could not be written. */
int output_flush(struct output *output, struct error *err);
int output_finish(struct output *output, struct error *err);
void output_deinit(struct output *output);

#endif
