/* SPDX-License-Identifier: GPL-2.0-only */
/* The source lines of stack frames, in each format. A frame may be NULL, or have none. */
#ifndef OUTPUT_SRCLINE_H
#define OUTPUT_SRCLINE_H

#include <stdio.h>

#include "recording/recording.h"

struct json_object;

/*
 * A new, unescaped string, or NULL: "fs/namei.c:3601". That is where the lock was wanted, outside any
 * inlined lock function. With @with_callers, " inlined at FILE:LINE" follows for each further call.
 */
char *srcline_text(const struct named_addr *frame, bool with_callers);

/* That text with its callers: after two blanks if there is any, and as a CSV field in any case. */
void print_srcline(FILE *out, const struct named_addr *frame);
void print_csv_srcline(FILE *out, const struct named_addr *frame, const char *separator);

/* The keys "srcline" and "inlined". */
void add_srcline(struct json_object *object, const struct named_addr *frame);

#endif
