// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "output/format.h"
#include "util/escape.h"
#include "util/jsonout.h"

/* 1.18 - 1 is a little under 0.18, which must not widen a range by a whole step. */
#define ROUNDING_SLACK	1e-9

static double round_to(double number, int places, double (*direction)(double), double slack)
{
	double scale = pow(10, places);

	/* Adding 0 turns -0 into 0. */
	return direction(number * scale + slack) / scale + 0.0;
}

struct short_text decimal(double number, int places)
{
	struct short_text buf = { "?" };

	if (fabs(number) < 1e6)
		snprintf(buf.text, sizeof(buf.text), "%.*f", places, number);
	else if (isfinite(number))
		snprintf(buf.text, sizeof(buf.text), "%.0e", number);
	return buf;
}

static struct short_text percentage(double percent, int places, const char *plus)
{
	double rounded = round_to(percent, places, round, 0);
	struct short_text buf = { "?" };

	if (isfinite(rounded))
		snprintf(buf.text, sizeof(buf.text), "%s%.16s%%", rounded >= 0 ? plus : "",
			 decimal(rounded, places).text);
	return buf;
}

static int places_of(double percent)
{
	return fabs(round_to(percent, 1, round, 0)) < 10;
}

struct short_text share_in_percent(double share)
{
	return percentage(100 * share, places_of(100 * share), "");
}

struct short_text change_in_percent(double ratio, int places)
{
	return percentage(100 * (ratio - 1), places, "+");
}

struct short_text range_in_percent(const struct estimate *ratio, int places)
{
	double low = round_to(100 * (ratio->low - 1), places, floor, ROUNDING_SLACK);
	double high = round_to(100 * (ratio->high - 1), places, ceil, -ROUNDING_SLACK);
	struct short_text buf;

	snprintf(buf.text, sizeof(buf.text), "%.16s..%.16s", decimal(low, places).text,
		 decimal(high, places).text);
	return buf;
}

int places_of_change(double ratio)
{
	return places_of(100 * (ratio - 1));
}

struct short_text field_number(const struct field *field, const struct wait_stats *stats)
{
	u64 value = field_value(field, stats);
	struct short_text buf = {};

	if (field->unit == UNIT_SHARE)
		snprintf(buf.text, sizeof(buf.text), "%llu.%02llu", value / 100, value % 100);
	else if (field_is_known(field, stats))
		snprintf(buf.text, sizeof(buf.text), "%llu", value);
	return buf;
}

struct short_text field_text(const struct field *field, const struct wait_stats *stats)
{
	if (!field_is_known(field, stats))
		return (struct short_text){ "-" };
	if (field->unit == UNIT_NS)
		return time_in_column(field_value(field, stats));
	return field_number(field, stats);
}

void print_csv_text(FILE *out, const char *text, const char *separator)
{
	char *escaped __autofree = escape_for_csv(text, separator);

	fputs(escaped, out);
}

void print_csv_field(FILE *out, const char *text, const char *separator)
{
	fprintf(out, "%s ", separator);
	print_csv_text(out, text, separator);
}

void print_losses(FILE *out, const char *mark, const u64 *lost, size_t count, const struct term *(*term)(size_t index))
{
	size_t shown = 0;

	for (size_t i = 0; i < count; i++) {
		if (!lost[i] && !*mark)
			continue;
		fprintf(out, "%slost: %-14s %8llu  %s\n", mark, term(i)->name, lost[i], term(i)->text);
		shown++;
	}
	if (!shown)
		fputs("lost: nothing\n", out);
}

void print_interval_heading(const struct printer *printer, u64 from_ns, u64 to_ns)
{
	fprintf(printer->out, "%sfrom %.3f s to %.3f s\n",
		printer->intervals_done && !printer->style->quiet ? "\n" : "",
		(double)from_ns / NSEC_PER_SEC, (double)to_ns / NSEC_PER_SEC);
}

struct json_object *printer_add_interval(struct printer *printer, u64 from_ns, u64 to_ns)
{
	struct json_object *object;

	printer->json_intervals = printer->json_intervals ?: json_object_new_array();
	object = json_add(printer->json_intervals, NULL, json_object_new_object());
	json_add_number(object, "from_ns", from_ns);
	json_add_number(object, "to_ns", to_ns);
	return object;
}

void printer_deinit(struct printer *printer)
{
	json_object_put(printer->json_intervals);
}
