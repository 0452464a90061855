// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <string.h>

#include "output/contention.h"
#include "output/experiment.h"
#include "output/format.h"
#include "output/hold.h"
#include "output/overview.h"
#include "output/profile.h"
#include "output/report_text.h"
#include "output/srcline.h"
#include "util/escape.h"
#include "util/memory.h"

#define ELLIPSIS	"..."
#define HANGING		"    "

static __printf(1, 0) char *format_escaped(const char *format, va_list arguments)
{
	char *raw __autofree = NULL;
	int made = vasprintf(&raw, format, arguments);

	return escape_for_terminal(check_alloc(made < 0 ? NULL : raw));
}

static size_t without_last_blanks(const char *text, size_t length)
{
	while (length && text[length - 1] == ' ')
		length--;
	return length;
}

/* @text is longer than @room. */
static size_t whole_characters(const char *text, size_t room)
{
	while (room && (text[room] & 0xc0) == 0x80)
		room--;
	return room;
}

void mail_line(FILE *out, const char *format, ...)
{
	char *text __autofree = NULL;
	va_list arguments;
	size_t length;

	va_start(arguments, format);
	text = format_escaped(format, arguments);
	va_end(arguments);
	length = without_last_blanks(text, strlen(text));
	if (length <= MAIL_WIDTH)
		fprintf(out, "%.*s\n", (int)length, text);
	else
		fprintf(out, "%.*s" ELLIPSIS "\n",
			(int)whole_characters(text, MAIL_WIDTH - strlen(ELLIPSIS)), text);
}

size_t mail_fit(const char *text, size_t room)
{
	const char *blank;

	if (strnlen(text, room + 1) <= room)
		return strlen(text);
	blank = memrchr(text, ' ', room + 1);
	if (blank && without_last_blanks(text, blank - text))
		return blank - text;
	return whole_characters(text, room);
}

void mail_paragraph(FILE *out, const char *format, ...)
{
	char *text __autofree = NULL;
	const char *indent = "";
	va_list arguments;

	va_start(arguments, format);
	text = format_escaped(format, arguments);
	va_end(arguments);
	for (const char *rest = text; *rest; rest += strspn(rest, " ")) {
		size_t length = mail_fit(rest, MAIL_WIDTH - strlen(indent));
		size_t shown = without_last_blanks(rest, length);

		if (shown)
			fprintf(out, "%s%.*s\n", indent, (int)shown, rest);
		rest += length;
		indent = HANGING;
	}
}

#define VERBOSE_ENTRIES	10

/* A longer command line is cut. This is about two lines. */
#define COMMAND_LENGTH	136

/* Spinning below this share of all samples gets no table, unless -v or -E is given. */
#define MINOR_SPIN_PERCENT	1

/* After the figures, a name has the rest of the line. */
#define WAIT_ROW	"%8s %10s %10s  "
#define HOLD_ROW	"%8s %10s %11s %7s  "
#define SAMPLE_ROW	"%8s %10s  "

/* How many lines each table may have. */
struct table_sizes {
	size_t classes;
	size_t callers;		/* of each class */
	size_t spinners;
	size_t symbols;
	size_t hints;
};

/* The first of these that fits the screen is used, or else the last. */
static const struct table_sizes screen_sizes[] = {
	{ 8, 2, 3, 8, 3 }, { 6, 1, 3, 6, 3 }, { 5, 1, 2, 5, 2 }, { 4, 1, 2, 4, 2 }, { 3, 1, 2, 3, 1 },
	{ 2, 1, 1, 3, 1 }, { 2, 1, 1, 2, 1 },
};

struct summary {
	FILE *out;
	const struct overview *overview;
	const struct summary_style *style;
	struct table_sizes sizes;
};

/* Collects what another command would print, in order to wrap it. */
struct wrapper {
	FILE *out;
	char *text;
	size_t size;
};

static FILE *wrapper_begin(struct wrapper *wrapper)
{
	wrapper->out = check_alloc(open_memstream(&wrapper->text, &wrapper->size));
	return wrapper->out;
}

static void wrapper_end(struct wrapper *wrapper, FILE *out)
{
	char *rest;

	fclose(wrapper->out);
	for (rest = wrapper->text; rest;)
		mail_paragraph(out, "%s", strsep(&rest, "\n"));
	free(wrapper->text);
}

static struct short_text count_of(u64 count)
{
	struct short_text buf;

	snprintf(buf.text, sizeof(buf.text), "%llu", count);
	return buf;
}

static struct short_text percent_of(u64 part, u64 whole)
{
	return share_in_percent(whole ? (double)part / (double)whole : 0);
}

static void begin_part(const struct summary *summary)
{
	if (ftell(summary->out))
		fputc('\n', summary->out);
}

/* An "and 1 more" line would take as much room as the line that it replaces. */
static size_t lines_to_show(const struct summary *summary, size_t count, size_t room)
{
	return count == room + 1 && !summary->style->entries ? count : min_u64(count, room);
}

static void print_origin(const struct summary *summary)
{
	const struct recording *recording = summary->overview->recording;
	char *command __autofree = command_line_of(&recording->origin);
	char *environment __autofree = describe_environment(recording);

	if (strlen(command) > COMMAND_LENGTH && !summary->style->verbose)
		mail_paragraph(summary->out, "$ %.*s ...", (int)mail_fit(command, COMMAND_LENGTH),
			       command);
	else if (*command)
		mail_paragraph(summary->out, "$ %s", command);
	mail_paragraph(summary->out, "%s", environment);
}

/* A new string. */
static char *format_sums(const struct sums *sums)
{
	return xasprintf(WAIT_ROW, count_of(sums->count).text, time_in_column(sums->total_ns).text,
			 time_in_column(sums->max_ns).text);
}

/* The type is left out if the name is too long. */
static void print_subject(const struct summary *summary, const char *figures, const struct subject *subject)
{
	char *typed __autofree = xasprintf("%s (%s)", subject->name, subject->type);

	mail_line(summary->out, "%s%s", figures,
		  strlen(figures) + strlen(typed) <= MAIL_WIDTH ? typed : subject->name);
}

static void print_waiting(const struct summary *summary, const struct line *line,
			  const struct view *view)
{
	char *figures __autofree = format_sums(&line->stats.all);
	struct subject subject;

	subject_of(line, view, &subject);
	print_subject(summary, figures, &subject);
}

/* Below the name that follows @figures, since the two would seldom fit one line. */
static void print_caller_line(const struct summary *summary, const char *figures, const struct stack *stack)
{
	char *srcline __autofree = srcline_text(stack_caller(stack), false);
	size_t indent = strlen(figures) + strlen(HANGING), length = srcline ? strlen(srcline) : 0;

	if (!srcline)
		return;
	/* The end of a path says the most. */
	if (length > MAIL_WIDTH - strlen(HANGING))
		mail_line(summary->out, HANGING "%s", strrchr(srcline, '/') ? strrchr(srcline, '/') + 1 : srcline);
	else
		mail_line(summary->out, "%*s%s", (int)min_u64(indent, MAIL_WIDTH - length), "", srcline);
}

static void print_callers(const struct summary *summary, const struct line *class)
{
	for (size_t i = 0; i < min_u64(class->callers.count, summary->sizes.callers); i++) {
		char *figures __autofree = format_sums(&class->callers.items[i].stats.all);
		struct subject subject;

		subject_of(&class->callers.items[i], &views[VIEW_CALLER], &subject);
		mail_line(summary->out, "%s  %s (%zu of %zu)", figures, subject.name, i + 1,
			  class->nr_callers);
		print_caller_line(summary, figures, subject.stack);
	}
}

static void print_other_waits(const struct summary *summary, const struct line_list *lines,
			      size_t shown)
{
	char *figures __autofree = NULL;
	struct sums rest = {};

	for (size_t i = shown; i < lines->count; i++)
		sums_add(&rest, &lines->items[i].stats.all);
	figures = format_sums(&rest);
	if (rest.count)
		mail_line(summary->out, "%sand %zu more", figures, lines->count - shown);
}

static void print_wait_table(const struct summary *summary, const struct wait_report *waits)
{
	size_t shown = min_u64(waits->lines.count, summary->sizes.classes);
	bool has_callers = waits->view->lists_callers &&
			   recording_has_view(waits->recording, &views[VIEW_CALLER]);

	if (!summary->style->quiet)
		mail_line(summary->out, WAIT_ROW "%s%s", "waits", "total", "max", waits->view->name,
			  has_callers ? ", and its top callers" : "");
	for (size_t i = 0; i < shown; i++) {
		print_waiting(summary, &waits->lines.items[i], waits->view);
		if (has_callers)
			print_callers(summary, &waits->lines.items[i]);
	}
	print_other_waits(summary, &waits->lines, shown);
}

static void print_waits(const struct summary *summary)
{
	const struct wait_report *waits = &summary->overview->waits;
	const struct wait_stats *total = &waits->total;
	char *unusual __autofree = NULL;
	struct wrapper wrapper;

	if (total->all.failed || total->open)
		unusual = xasprintf(" (%llu failed, %llu open)", total->all.failed, total->open);
	begin_part(summary);
	mail_paragraph(summary->out, "Waits: %llu%s, for %s in all", total->all.count,
		       unusual ?: "", time_in_prose(total->all.total_ns).text);
	if (total->all.count && recording_has_view(waits->recording, waits->view))
		print_wait_table(summary, waits);
	wrapper_begin(&wrapper);
	if (summary->style->verbose)
		print_longest(wrapper.out, total, "");
	print_delays(wrapper.out, waits, "");
	wrapper_end(&wrapper, summary->out);
}

/* A new string. */
static char *format_holds(const struct hold_line *line, bool with_ceiling)
{
	return xasprintf(HOLD_ROW, hold_field_text(&hold_fields[HOLD_ACQUIRED], line).text,
			 hold_field_text(&hold_fields[HOLD_TOTAL], line).text,
			 hold_field_text(&hold_fields[HOLD_WAIT_CAUSED], line).text,
			 with_ceiling ? hold_field_text(&hold_fields[HOLD_CEILING], line).text : "");
}

static void print_held_class(const struct summary *summary, const struct hold_line *class, bool with_split)
{
	char *figures __autofree = format_holds(class, true), *split __autofree = describe_split(class);
	struct subject subject;

	hold_subject_of(class, VIEW_CLASS, &subject);
	print_subject(summary, figures, &subject);
	for (size_t i = 0; i < min_u64(class->sites.count, summary->sizes.callers); i++) {
		char *of_site __autofree = format_holds(&class->sites.items[i], false);

		hold_subject_of(&class->sites.items[i], VIEW_CALLER, &subject);
		mail_line(summary->out, "%s  %s", of_site, subject.name);
		print_caller_line(summary, of_site, subject.stack);
	}
	if (with_split && *split)
		mail_paragraph(summary->out, HANGING "held: %s", split);
}

static void print_other_holds(const struct summary *summary, const struct hold_line_list *lines, size_t shown)
{
	char *figures __autofree = NULL;
	struct hold_line rest = {};

	for (size_t i = shown; i < lines->count; i++)
		hold_stats_add(&rest.stats, &lines->items[i].stats);
	figures = format_holds(&rest, false);
	if (lines->count > shown)
		mail_line(summary->out, "%sand %zu more", figures, lines->count - shown);
	hold_stats_deinit(&rest.stats);
}

static void print_hold_table(const struct summary *summary, const struct hold_line_list *classes)
{
	size_t shown = min_u64(classes->count, summary->sizes.classes);
	bool has_ceiling = false;

	if (!summary->style->quiet)
		mail_line(summary->out, HOLD_ROW "class, and its top sites", hold_fields[HOLD_ACQUIRED].heading,
			  hold_fields[HOLD_TOTAL].heading, hold_fields[HOLD_WAIT_CAUSED].heading,
			  hold_fields[HOLD_CEILING].heading);
	for (size_t i = 0; i < shown; i++) {
		print_held_class(summary, &classes->items[i], !i || summary->style->verbose);
		has_ceiling |= classes->items[i].ceiling > 0;
	}
	print_other_holds(summary, classes, shown);
	if (has_ceiling)
		mail_paragraph(summary->out, CEILING_NOTE);
}

static void print_top_hints(const struct summary *summary, struct hold_report top)
{
	size_t count = top.hints.count;
	struct wrapper wrapper;

	top.hints.count = min_u64(count, summary->sizes.hints);
	print_hints(wrapper_begin(&wrapper), &top, "");
	wrapper_end(&wrapper, summary->out);
	if (count > top.hints.count)
		mail_line(summary->out, "and %zu more hint%s", count - top.hints.count,
			  plural(count - top.hints.count));
}

static void print_holds(const struct summary *summary)
{
	const struct hold_report *holds = &summary->overview->holds;
	const struct hold_stats *total = &holds->total.stats;
	char *longest __autofree = describe_longest_hold(total);
	char *open __autofree = holds->total.open ? xasprintf(" (%llu open)", holds->total.open) : NULL;

	begin_part(summary);
	mail_paragraph(summary->out, "Holds: %llu%s, for %s in all", hold_value(HOLD_ACQUIRED, total),
		       open ?: "", time_in_prose(hold_value(HOLD_TOTAL, total)).text);
	if (holds->lines.count)
		print_hold_table(summary, &holds->lines);
	if (summary->style->verbose && has_holds(total))
		mail_paragraph(summary->out, "longest: %s", longest);
	print_top_hints(summary, *holds);
}

static void print_share(const struct summary *summary, const struct sample_sums *sums,
			const char *name)
{
	mail_line(summary->out, SAMPLE_ROW "%s", count_of(sums->count).text,
		  percent_of(sums->events, summary->overview->samples.total.events).text, name);
}

static void print_shares(const struct summary *summary, const struct sample_line_list *lines,
			 size_t room,
			 char *(*name_of)(const struct sample_line *line))
{
	size_t shown = lines_to_show(summary, lines->count, room);
	char *more __autofree = xasprintf("and %zu more", lines->count - shown);
	struct sample_sums rest = {};

	for (size_t i = 0; i < shown; i++) {
		char *name __autofree = name_of(&lines->items[i]);

		print_share(summary, &lines->items[i].sums, name);
	}
	for (size_t i = shown; i < lines->count; i++)
		sample_sums_add(&rest, &lines->items[i].sums);
	if (rest.count)
		print_share(summary, &rest, more);
}

static char *name_symbol(const struct sample_line *line)
{
	const struct sample_key *key = line->example;

	if (!key->site)
		return xstrdup(CATCH_ALL_NAME);
	return xasprintf("%s %s", site_dso_name(key->site), site_symbol_name(key->site));
}

static char *name_spinner(const struct sample_line *line)
{
	char *caller __autofree = spinner_and_lock(line);

	return xasprintf("%s (%s)", caller, spinner_type(line->example));
}

static void print_spinning(const struct summary *summary)
{
	const struct sample_report *spin = &summary->overview->waits.spin;
	u64 all_events = summary->overview->samples.total.events;

	if (!spin->lines.count) {
		mail_paragraph(summary->out, "Spinning outside timed waits: none was sampled");
		return;
	}
	mail_paragraph(summary->out, "Spinning outside timed waits: %s of those (%s), by %zu caller%s",
		       percent_of(spin->total.events, all_events).text,
		       time_in_prose(spin->total.ns).text, spin->lines.count,
		       plural(spin->lines.count));
	if (summary->style->entries || summary->style->verbose ||
	    spin->total.events >= scale_u64(all_events, MINOR_SPIN_PERCENT, 100))
		print_shares(summary, &spin->lines, summary->sizes.spinners, name_spinner);
}

static void print_samples(const struct summary *summary)
{
	const struct sample_report *samples = &summary->overview->samples;
	const struct sampling *sampling = &samples->recording->profile.sampling;
	struct wrapper wrapper;

	begin_part(summary);
	print_sampling(wrapper_begin(&wrapper), samples, "CPU: ");
	wrapper_end(&wrapper, summary->out);
	if (samples->lines.count && !summary->style->quiet)
		mail_line(summary->out, SAMPLE_ROW "symbol", "samples", "share");
	print_shares(summary, &samples->lines, summary->sizes.symbols, name_symbol);
	if (sampling->spin && samples->lines.count)
		print_spinning(summary);
}

static void print_experiment(const struct summary *summary)
{
	const struct finding_list *findings = &summary->overview->findings;
	char *metric_kind __autofree = describe_metric(&summary->overview->recording->experiment);

	begin_part(summary);
	mail_paragraph(summary->out, "Experiment: %s", findings->count ? metric_kind : NO_FINDINGS);
	for (size_t i = 0; i < findings->count; i++) {
		struct string_list sentences __cleanup(string_list_deinit) = {};

		list_conclusions(&summary->overview->recording->experiment, &findings->items[i], &sentences);
		for (size_t j = 0; j < sentences.count; j++)
			mail_paragraph(summary->out, "  %c %s", j ? ' ' : '*', sentences.items[j]);
	}
}

static void print_warnings(const struct summary *summary)
{
	const struct string_list *warnings = &summary->overview->warnings;

	begin_part(summary);
	if (!warnings->count)
		mail_line(summary->out, "Nothing was lost.");
	for (size_t i = 0; i < warnings->count; i++)
		mail_paragraph(summary->out, "Warning: %s", warnings->items[i]);
}

static char *summarize_in(const struct overview *overview, const struct summary_style *style,
			  struct table_sizes sizes)
{
	const struct recording *recording = overview->recording;
	char *text = NULL;
	size_t size;
	const struct summary summary = { check_alloc(open_memstream(&text, &size)), overview, style,
					 sizes };

	if (!style->quiet)
		print_origin(&summary);
	if (recording->key || recording->rows.count || recording->delays.count)
		print_waits(&summary);
	if (overview->holds.recording)
		print_holds(&summary);
	if (recording->profile.sampling.event)
		print_samples(&summary);
	if (recording->experiment.present)
		print_experiment(&summary);
	print_warnings(&summary);
	fclose(summary.out);
	return check_alloc(text);
}

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

char *summarize_overview(const struct overview *overview, const struct summary_style *style)
{
	size_t entries = style->entries ?: style->verbose ? VERBOSE_ENTRIES : 0;
	size_t callers = style->verbose ? MAX_CALLERS_SHOWN : 1;
	size_t room = SCREEN_LINES + (overview->holds.recording ? HOLD_LINES : 0);
	char *text = NULL;

	if (entries)
		return summarize_in(overview, style,
				    (struct table_sizes){ entries, callers, entries, entries, entries });
	for (size_t i = 0; i < ARRAY_SIZE(screen_sizes) && (!text || count_lines(text) > room); i++) {
		free(text);
		text = summarize_in(overview, style, screen_sizes[i]);
	}
	return text;
}
