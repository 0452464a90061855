/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs another program for what it prints, without a shell. */
#ifndef ANNOTATE_PROGRAM_H
#define ANNOTATE_PROGRAM_H

#include "base/error.h"

/*
 * A new string of what @argv printed, with @input as its stdin unless that is -1. NULL if
 * it cannot be run, fails, or prints more than @most bytes.
 */
char *program_output(const char *const *argv, int input, size_t most, struct error *err);

#endif
