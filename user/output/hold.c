// SPDX-License-Identifier: GPL-2.0-only
/* Text and CSV. */
#include <string.h>

#include "output/contention.h"
#include "output/hold.h"
#include "output/srcline.h"
#include "util/escape.h"

#define MAX_CLASS_WIDTH		40
#define INNER_LOCKS_SHOWN	2

/* A table says why the holds of a line are long if less than this share of them is running. */
#define PLAIN_RUNNING_PERCENT	80

/* But only for lines that have at least this share of all waiting caused, or of all hold time. */
#define NOTABLE_PERCENT		5

static struct short_text ceiling_text(double ceiling)
{
	return decimal(ceiling, ceiling < 100);
}

struct short_text hold_field_number(const struct hold_field *field, const struct hold_line *line)
{
	struct short_text buf = {};

	if (field->value)
		snprintf(buf.text, sizeof(buf.text), "%llu", field->value(&line->stats));
	else if (line->ceiling > 0)
		snprintf(buf.text, sizeof(buf.text), "%.2f", line->ceiling);
	return buf;
}

struct short_text hold_field_text(const struct hold_field *field, const struct hold_line *line)
{
	u64 acquired = hold_value(HOLD_ACQUIRED, &line->stats);
	const struct short_text none = { "-" };

	if (!field->value)
		return line->ceiling > 0 ? ceiling_text(line->ceiling) : none;
	if ((!acquired && (field->unit == UNIT_SHARE || field == &hold_fields[HOLD_AVG])) ||
	    (!has_holds(&line->stats) && field != &hold_fields[HOLD_WAIT_CAUSED]))
		return none;
	if (field->unit == UNIT_SHARE)
		return share_in_percent((double)field->value(&line->stats) / (double)acquired);
	return field->unit == UNIT_NS ? time_in_column(field->value(&line->stats)) :
					hold_field_number(field, line);
}

static void print_part(FILE *out, const struct hold_line *line, u64 ns, const char *what, const char *name)
{
	u64 total = hold_value(HOLD_TOTAL, &line->stats);

	if (ns && scale_u64(ns, 200, total))
		fprintf(out, "%s%.0f%% %s%s", ftell(out) ? ", " : "", 100 * (double)ns / (double)total, what, name);
}

char *describe_split(const struct hold_line *line)
{
	u64 inner_ns = hold_value(HOLD_INNER_WAIT, &line->stats);
	size_t size, shown = min_u64(line->inner.count, INNER_LOCKS_SHOWN);
	char *text;
	FILE *out = check_alloc(open_memstream(&text, &size));

	print_part(out, line, hold_value(HOLD_RUNNING, &line->stats), "running", "");
	for (size_t i = 0; i < shown; i++) {
		u64 ns = min_u64(line->inner.items[i].ns, inner_ns);

		print_part(out, line, ns, "waiting for ", class_name(line->inner.items[i].example->inner));
		inner_ns -= ns;
	}
	print_part(out, line, inner_ns, "waiting for ", shown ? "other locks" : "inner locks");
	print_part(out, line, hold_value(HOLD_ASLEEP, &line->stats), "asleep", "");
	print_part(out, line, hold_value(HOLD_PREEMPTED, &line->stats), "preempted or interrupted", "");
	fclose(out);
	return check_alloc(text);
}

char *describe_longest_hold(const struct hold_stats *stats)
{
	const struct longest *longest = &stats->longest;
	char *who __autofree = longest->in_task ? xasprintf("by pid %u (%s)", longest->tid, longest->comm) :
						  xstrdup("in an interrupt");
	const struct named_addr *release = stack_caller(stats->release_site);
	char *srcline __autofree = srcline_text(release, true);
	struct short_text scratch;

	return xasprintf("%s, starting %s into the run, %s%s%s%s%s", time_in_prose(stats->max_ns).text,
			 time_in_prose(longest->start_ns).text, who, release ? ", released at " : "",
			 release ? frame_name(release, &scratch) : "", srcline ? " " : "", srcline ?: "");
}

/* Takes ownership of @text. */
static void print_note(FILE *out, const char *mark, const char *label, char *text)
{
	char *escaped __autofree = escape_for_terminal(text);

	fprintf(out, "%s%s%s\n", mark, label, escaped);
	free(text);
}

static void print_longest_hold(FILE *out, const struct hold_stats *stats, const char *mark)
{
	if (has_holds(stats))
		print_note(out, mark, "longest: ", describe_longest_hold(stats));
}

void print_hints(FILE *out, const struct hold_report *report, const char *mark)
{
	for (size_t i = 0; i < report->hints.count; i++)
		print_note(out, mark, "hint: ",
			   xasprintf("%s (%s of all waiting)", report->hints.items[i].message,
				     share_in_percent(report->hints.items[i].share).text));
}

static void print_footer(FILE *out, const struct hold_report *report, const struct style *style,
			 const char *mark)
{
	const struct hold_stats *total = &report->total.stats;
	const struct recording *recording = report->recording;

	if (report->view == VIEW_CLASS && report->lines.count)
		fprintf(out, "%s" CEILING_NOTE "\n", mark);
	print_hints(out, report, mark);
	print_delays(out, &(struct wait_report){ recording }, mark);
	if (!style->verbose)
		return;
	fprintf(out, "%stotal: %llu holds (%llu open) in %s, with %s of CPU time and %s of waiting\n", mark,
		hold_value(HOLD_ACQUIRED, total), report->total.open, time_in_prose(recording->elapsed_ns).text,
		time_in_prose(recording->holds.counts.cpu_ns).text, time_in_prose(report->wait_ns).text);
	fprintf(out, "%shooks: %s for each lock and unlock, which the holds leave out\n", mark,
		time_in_prose(recording->holds.source.hook_ns).text);
	print_losses(out, mark, report->lost, NR_HOLD_LOSSES, hold_loss_term);
}

/* A table's lines have two columns of names. */
struct names {
	char *first;
	char *second;
};

static void names_deinit(struct names *names)
{
	free(names->first);
	free(names->second);
}

/* Not escaped. In text, a name is followed by its type. */
static struct names names_of(const struct hold_line *line, enum view_id view, const struct subject *subject)
{
	switch (view) {
	case VIEW_CALLER:
		return (struct names){ xstrdup(class_name(line->example->key.lock)), xstrdup(subject->name) };
	case VIEW_LOCK:
		return (struct names){
			subject->id ? xasprintf("%llx", subject->id) : xstrdup("(others)"), xstrdup(subject->name),
		};
	case VIEW_TASK:
		return (struct names){ xasprintf("%lld", subject->id), xstrdup(subject->name) };
	default:
		return (struct names){ NULL, xstrdup(subject->name) };
	}
}

static const char *const headings[NR_VIEWS][2] = {
	[VIEW_CALLER] = { "class", "taken at" },
	[VIEW_LOCK] = { "address", "symbol" },
	[VIEW_CLASS] = { NULL, "class" },
	[VIEW_TASK] = { "pid", "comm" },
	[VIEW_CGROUP] = { NULL, "cgroup" },
};

static void print_fields(FILE *out, const struct hold_line *line, const struct hold_columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, "%*s ", columns->items[i]->width, hold_field_text(columns->items[i], line).text);
}

static int first_name_width(const struct hold_report *report)
{
	size_t width = strlen(headings[report->view][0] ?: "");

	for (size_t i = 0; width && i < report->lines.count; i++) {
		struct names names __cleanup(names_deinit) = {};
		struct subject subject;

		hold_subject_of(&report->lines.items[i], report->view, &subject);
		names = names_of(&report->lines.items[i], report->view, &subject);
		width = max_u64(width, min_u64(strlen(names.first ?: ""), MAX_CLASS_WIDTH));
	}
	return (int)width;
}

static void print_names(FILE *out, const struct hold_report *report, const char *type, const char *first,
			const char *second, int width)
{
	char *escaped_first __autofree = escape_for_terminal(first ?: "");
	char *escaped_second __autofree = escape_for_terminal(second);

	if (views[report->view].has_type)
		fprintf(out, " %11s ", type);
	if (first)
		fprintf(out, "  %-*s", width, escaped_first);
	fprintf(out, "  %s", escaped_second);
}

static void print_sites(FILE *out, const struct hold_line *line, const struct hold_columns *columns)
{
	for (size_t i = 0; i < line->sites.count; i++) {
		char *name __autofree = NULL;
		struct subject subject;

		hold_subject_of(&line->sites.items[i], VIEW_CALLER, &subject);
		name = escape_for_terminal(subject.name);
		for (size_t c = 0; c < columns->count; c++)
			fprintf(out, "%*s ", columns->items[c]->width, !columns->items[c]->value ? "" :
				hold_field_text(columns->items[c], &line->sites.items[i]).text);
		fprintf(out, " %11s     at %s", subject.type, name);
		print_srcline(out, stack_caller(subject.stack));
		fputc('\n', out);
	}
}

void print_hold_lengths(FILE *out, const struct u64_list *lengths)
{
	struct histogram histogram = {};

	for (size_t bits = 0; bits < lengths->count; bits++)
		if (lengths->items[bits])
			*append(&histogram) = (struct bucket){ BIT_ULL(bits) / 2, lengths->items[bits] };
	print_bars(out, &histogram);
	free(histogram.items);
}

static bool is_notable(enum hold_field_id id, const struct hold_line *line, const struct hold_report *report)
{
	return scale_u64(hold_value(id, &line->stats), 100, hold_value(id, &report->total.stats)) >=
	       NOTABLE_PERCENT;
}

static bool shows_split(const struct hold_line *line, const struct hold_report *report, const struct style *style)
{
	u64 total = hold_value(HOLD_TOTAL, &line->stats);

	if (style->quiet || !total)
		return false;
	return style->verbose ||
	       (scale_u64(hold_value(HOLD_RUNNING, &line->stats), 100, total) < PLAIN_RUNNING_PERCENT &&
		(is_notable(HOLD_WAIT_CAUSED, line, report) || is_notable(HOLD_TOTAL, line, report)));
}

static void print_line(FILE *out, const struct hold_report *report, const struct hold_line *line,
		       const struct style *style, int width)
{
	struct names names __cleanup(names_deinit) = {};
	struct subject subject;

	hold_subject_of(line, report->view, &subject);
	names = names_of(line, report->view, &subject);
	print_fields(out, line, &style->hold_columns);
	print_names(out, report, subject.type, names.first, names.second, width);
	print_object(out, &subject);
	if (report->view == VIEW_CALLER)
		print_srcline(out, stack_caller(subject.stack));
	if (line->open)
		fprintf(out, "  [%llu open]", line->open);
	fputc('\n', out);
	if (report->stacks)
		print_stack(out, subject.stack);
	if (!style->quiet)
		print_sites(out, line, &style->hold_columns);
	if (shows_split(line, report, style))
		print_note(out, BARS_INDENT, "held: ", describe_split(line));
	if (style->histograms)
		print_hold_lengths(out, &line->stats.lengths);
	if (style->histograms || (style->verbose && !style->quiet)) {
		print_longest_hold(out, &line->stats, BARS_INDENT);
		fputc('\n', out);
	}
}

static void print_table(FILE *out, const struct hold_report *report, const struct style *style)
{
	const struct hold_columns *columns = &style->hold_columns;
	int width = first_name_width(report);

	if (!style->quiet) {
		for (size_t i = 0; i < columns->count; i++)
			fprintf(out, "%*s ", columns->items[i]->width, columns->items[i]->heading);
		print_names(out, report, "type", headings[report->view][0], headings[report->view][1], width);
		fputs("\n\n", out);
	}
	for (size_t i = 0; i < report->lines.count; i++)
		print_line(out, report, &report->lines.items[i], style, width);
	if (!style->quiet && !report->nr_lines)
		fputs("no holds\n", out);
	if (!style->quiet && report->nr_lines > report->lines.count)
		fprintf(out, "(%zu of %zu lines; -E shows more)\n", report->lines.count, report->nr_lines);
}

static void render_text(const struct printer *printer, const struct hold_report *report)
{
	const struct style *style = printer->style;
	FILE *out = printer->out;

	if (report->interval)
		print_interval_heading(printer, report->interval->from_ns, report->interval->to_ns);
	if (report->interval || !printer->intervals_done)
		print_table(out, report, style);
	if (report->interval || style->quiet)
		return;
	if (report->lines.count)
		fputc('\n', out);
	print_longest_hold(out, &report->total.stats, "");
	print_footer(out, report, style, "");
}

static void print_csv_header(FILE *out, const struct hold_report *report, const struct style *style)
{
	const char *const *names = headings[report->view];

	fputs(CSV_NOTE_MARK "output: ", out);
	if (report->interval)
		fprintf(out, "from%s to%s ", style->separator, style->separator);
	for (size_t i = 0; i < style->hold_columns.count; i++)
		fprintf(out, "%s%s ", style->hold_columns.items[i]->heading, style->separator);
	if (views[report->view].has_type)
		fprintf(out, "type%s ", style->separator);
	if (names[0])
		fprintf(out, "%s%s ", names[0], style->separator);
	fputs(report->view == VIEW_CALLER ? "caller" : names[1], out);
	if (style->srclines && report->view == VIEW_CALLER)
		fprintf(out, "%s srcline", style->separator);
	if (report->stacks)
		fprintf(out, "%s stacktrace", style->separator);
	if (views[report->view].has_object)
		fprintf(out, "%s object", style->separator);
	fputc('\n', out);
}

static void print_csv_line(FILE *out, const struct hold_report *report, const struct hold_line *line,
			   const struct style *style)
{
	const struct u64_list *lengths = &line->stats.lengths;
	const char *separator = style->separator;
	struct names names __cleanup(names_deinit) = {};
	struct subject subject;

	hold_subject_of(line, report->view, &subject);
	names = names_of(line, report->view, &subject);
	if (report->interval)
		fprintf(out, "%llu%s %llu%s ", report->interval->from_ns, separator, report->interval->to_ns,
			separator);
	for (size_t i = 0; i < style->hold_columns.count; i++)
		fprintf(out, "%s%s ", hold_field_number(style->hold_columns.items[i], line).text, separator);
	for (int i = !views[report->view].has_type; i < 1 + !!names.first; i++) {
		/* As text, the sign of a pid of -1 would be escaped. */
		if (i && report->view == VIEW_TASK)
			fputs(names.first, out);
		else
			print_csv_text(out, i ? names.first : subject.type, separator);
		fprintf(out, "%s ", separator);
	}
	print_csv_text(out, names.second, separator);
	if (style->srclines && report->view == VIEW_CALLER)
		print_csv_srcline(out, stack_caller(subject.stack), separator);
	if (report->stacks)
		print_csv_stack(out, subject.stack, separator);
	if (views[report->view].has_object)
		print_csv_object(out, &subject, separator);
	fputc('\n', out);
	if (line->open && !style->quiet)
		fprintf(out, CSV_NOTE_MARK "open: %llu of the holds in the line above\n", line->open);
	for (size_t bits = 0; style->histograms && bits < lengths->count; bits++)
		if (lengths->items[bits])
			fprintf(out, CSV_NOTE_MARK "hist: %llu%s %llu%s %llu\n", BIT_ULL(bits) / 2, separator,
				BIT_ULL(bits), separator, lengths->items[bits]);
	if (style->histograms)
		print_longest_hold(out, &line->stats, CSV_NOTE_MARK);
}

static void render_csv(const struct printer *printer, const struct hold_report *report)
{
	const struct style *style = printer->style;
	FILE *out = printer->out;

	if (!style->quiet && !printer->intervals_done)
		print_csv_header(out, report, style);
	if (report->interval || !printer->intervals_done)
		for (size_t i = 0; i < report->lines.count; i++)
			print_csv_line(out, report, &report->lines.items[i], style);
	if (style->quiet || report->interval)
		return;
	if (!report->nr_lines)
		fputs(CSV_NOTE_MARK "no holds\n", out);
	print_footer(out, report, style, CSV_NOTE_MARK);
}

void render_holds(struct printer *printer, const struct hold_report *report)
{
	if (printer->style->json)
		render_holds_json(printer, report);
	else if (printer->style->separator)
		render_csv(printer, report);
	else
		render_text(printer, report);
	if (report->interval)
		printer->intervals_done++;
}
