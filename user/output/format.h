/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the output of all commands shares: the style, and how numbers, CSV fields and intervals are
 * written. Nothing in this folder checks a stream for errors; the caller does.
 */
#ifndef OUTPUT_FORMAT_H
#define OUTPUT_FORMAT_H

#include <stdio.h>

#include "estimate/finding.h"
#include "query/holds.h"
#include "query/query.h"
#include "util/units.h"

/* The prefix of a CSV line that is not a row. */
#define CSV_NOTE_MARK	"# "

struct style {
	struct columns columns;
	struct hold_columns hold_columns;
	const char *separator;	/* of CSV */
	bool json;
	bool quiet;		/* lines only */
	bool verbose;		/* with the loss footer */
	bool histograms;
	bool srclines;		/* CSV has a column for them; frames show those that they have anyway */
};

/* One run's output. The caller sets the first two, and leaves the rest zeroed. */
struct printer {
	FILE *out;
	const struct style *style;
	size_t intervals_done;
	struct json_object *json_intervals;
};

void printer_deinit(struct printer *printer);

/* Both start an interval: with a heading in text, or with a new object in JSON. */
void print_interval_heading(const struct printer *printer, u64 from_ns, u64 to_ns);
struct json_object *printer_add_interval(struct printer *printer, u64 from_ns, u64 to_ns);

/* Both escape @text. The second prints a separator before it. */
void print_csv_text(FILE *out, const char *text, const char *separator);
void print_csv_field(FILE *out, const char *text, const char *separator);

/*
 * The loss counters of -v, which @term names. Text has only those above 0. The notes of CSV, which
 * have a @mark, have them all for the sake of scripts.
 */
void print_losses(FILE *out, const char *mark, const u64 *lost, size_t count, const struct term *(*term)(size_t index));

/* As a bare number, such as "1500" or "12.50"; empty if it is not known. */
struct short_text field_number(const struct field *field, const struct wait_stats *stats);

/* For text output: a time has its unit, and an unknown value is "-". */
struct short_text field_text(const struct field *field, const struct wait_stats *stats);

/* The functions below take any double, and return "?" if it is not finite. */

/* "3.14". A number of a million or more has an exponent. */
struct short_text decimal(double number, int places);

/* 0.91 is "91%". Below 10% there is a decimal. */
struct short_text share_in_percent(double share);

/* 1.28 is "+28%". */
struct short_text change_in_percent(double ratio, int places);

/* From 1.18 to 1.38 is "18..38". Both ends are rounded outwards. */
struct short_text range_in_percent(const struct estimate *ratio, int places);

/* The number of decimals: 1 for a change of less than 10%, else 0. */
int places_of_change(double ratio);

#endif
