/* SPDX-License-Identifier: GPL-2.0-only */
/* The output of "lockctl contention", and the parts of it that other commands reuse. */
#ifndef OUTPUT_CONTENTION_H
#define OUTPUT_CONTENTION_H

#include <stdio.h>

#include "output/format.h"

/*
 * Call it for each interval, if there are any, and then for the whole run. After intervals, text
 * and CSV print only the footer of the whole run. All JSON is written by the last call.
 */
void render_contention(struct printer *printer, const struct wait_report *report);

void render_json(struct printer *printer, const struct wait_report *report);

/* The parts of that JSON: the rows with their total, and the keys that describe the whole run. */
void add_lines(struct json_object *parent, const struct wait_report *report, const struct style *style);
void add_run_info(struct json_object *root, const struct wait_report *report);

/* A stack, which may be NULL: as lines of text, as the last field of CSV, and as "stack" in JSON. */
void print_stack(FILE *out, const struct stack *stack);
void print_csv_stack(FILE *out, const struct stack *stack, const char *separator);
void add_stack(struct json_object *row, const struct stack *stack);

/* The object of a lock: as the end of a line of text if it has one, and as a further field of CSV. */
void print_object(FILE *out, const struct subject *subject);
void print_csv_object(FILE *out, const struct subject *subject, const char *separator);

/* What each delay injected and skipped. Here and below, each line starts with @mark. */
void print_delays(FILE *out, const struct wait_report *report, const char *mark);

/* Which task had the longest wait, and when. */
void print_longest(FILE *out, const struct wait_stats *stats, const char *mark);

#define BARS_INDENT	"            "

/* A histogram with one bar for each power of two. */
void print_bars(FILE *out, const struct histogram *histogram);

#endif
