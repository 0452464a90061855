/* SPDX-License-Identifier: GPL-2.0-only */
/* The output of "lockctl hold", and the parts of it that other commands reuse. */
#ifndef OUTPUT_HOLD_H
#define OUTPUT_HOLD_H

#include "output/format.h"

#define CEILING_NOTE \
	"The ceiling is the number of CPUs at which this load would hold a lock all the time. It is an upper bound, since cache-line transfers lengthen holds."

/* As render_contention(). */
void render_holds(struct printer *printer, const struct hold_report *report);
void render_holds_json(struct printer *printer, const struct hold_report *report);

/* The parts of that JSON: the rows with their total, the hints, and the losses and lock types. */
void add_hold_lines(struct json_object *parent, const struct hold_report *report, const struct style *style);
void add_hints(struct json_object *parent, const struct hold_report *report);
void add_hold_coverage(struct json_object *parent, const struct hold_report *report);

/* As field_text() and field_number(). */
struct short_text hold_field_text(const struct hold_field *field, const struct hold_line *line);
struct short_text hold_field_number(const struct hold_field *field, const struct hold_line *line);

/* A new string, not escaped: "62% running, 30% waiting for zone_lock, 8% preempted or interrupted". */
char *describe_split(const struct hold_line *line);

/* Likewise: "188 us, starting 1.2 s into the run, by pid 12 (dd), released at f+0x1". */
char *describe_longest_hold(const struct hold_stats *stats);

/* The histogram, as print_bars() draws it. */
void print_hold_lengths(FILE *out, const struct u64_list *lengths);

/* Each hint as a line that starts with @mark. */
void print_hints(FILE *out, const struct hold_report *report, const char *mark);

#endif
