// SPDX-License-Identifier: GPL-2.0-only
/* Text and CSV, in the same layout as perf's. */
#include <string.h>

#include "output/contention.h"
#include "output/format.h"
#include "output/profile.h"
#include "output/srcline.h"
#include "util/escape.h"

#define BAR		"########################################"
#define BAR_WIDTH	(sizeof(BAR) - 1)
#define NR_OCTAVES	64
#define OWNER_WIDTH	24

/* Octave 0 has the waits under 2 ns. */
static int octave_of(u64 ns)
{
	return NR_OCTAVES - 1 - __builtin_clzll(ns | 1);
}

void print_bars(FILE *out, const struct histogram *histogram)
{
	u64 counts[NR_OCTAVES] = {}, most = 0;
	int last;

	if (!histogram->count)
		return;
	for (size_t i = 0; i < histogram->count; i++) {
		u64 *count = &counts[octave_of(histogram->items[i].floor_ns)];

		*count += histogram->items[i].count;
		most = max_u64(most, *count);
	}
	last = octave_of(histogram->items[histogram->count - 1].floor_ns);
	for (int i = octave_of(histogram->items[0].floor_ns); i <= last; i++) {
		int width = (int)max_u64(scale_u64(counts[i], BAR_WIDTH, most), !!counts[i]);

		fprintf(out, BARS_INDENT "%10s - %10s %10llu%s%.*s\n",
			time_in_column(i ? BIT_ULL(i) : 0).text, time_in_column(2 * BIT_ULL(i)).text,
			counts[i], width ? "  " : "", width, BAR);
	}
}

static void print_delay(FILE *out, const struct delay *delay, const char *mark)
{
	char *lock __autofree = escape_for_terminal(delay->lock);
	const struct injection *result = &delay->result;

	fprintf(out, "%sdelay of %s on %s: %llu injected (%s), %llu skipped", mark,
		time_in_prose(delay->ns).text, lock, result->injected,
		time_in_prose(result->injected_ns).text, injection_skipped(result));
	for (size_t i = 0; i < ARRAY_SIZE(result->skipped); i++)
		if (result->skipped[i])
			fprintf(out, " (%llu %s)", result->skipped[i], skip_terms[i].text);
	fputc('\n', out);
}

void print_delays(FILE *out, const struct wait_report *report, const char *mark)
{
	const struct delay_list *delays = &report->recording->delays;

	for (size_t i = 0; i < delays->count; i++)
		print_delay(out, &delays->items[i], mark);
}

void print_longest(FILE *out, const struct wait_stats *stats, const char *mark)
{
	const struct longest *longest = &stats->all.longest;
	char *comm __autofree = escape_for_terminal(longest->comm);

	if (!stats->all.count)
		return;
	fprintf(out, "%slongest: %s, starting %s into the run,", mark,
		time_in_prose(stats->all.max_ns).text,
		time_in_prose(longest->start_ns).text);
	if (longest->in_task)
		fprintf(out, " by pid %u (%s)\n", longest->tid, comm);
	else
		fputs(" in an interrupt\n", out);
}

/* The totals and the losses. */
static void print_footer(FILE *out, const struct wait_report *report, const char *mark)
{
	const struct wait_stats *total = &report->total;

	fprintf(out, "%stotal: %llu waits (%llu failed, %llu open), %s of waiting in %s\n", mark,
		total->all.count, total->all.failed, total->open,
		time_in_prose(total->all.total_ns).text,
		time_in_prose(report->recording->elapsed_ns).text);
	print_longest(out, total, mark);
	print_losses(out, mark, report->lost, NR_LOSSES, loss_term);
}

static void print_spin_text(FILE *out, const struct sample_report *spin, const struct style *style)
{
	if (!style->quiet) {
		print_sampling(out, spin, "\nspinning outside timed waits: ");
		fprintf(out, "\n%10s %12s   %10s   caller\n\n", "samples", "spin", "type");
	}
	for (size_t i = 0; i < spin->lines.count; i++) {
		const struct sample_line *line = &spin->lines.items[i];
		char *raw __autofree = spinner_and_lock(line);
		char *caller __autofree = escape_for_terminal(raw);

		/* Without headers, only the tag distinguishes these lines from those of waits. */
		fprintf(out, "%10llu %12s   %10s   %s%s\n", line->sums.count,
			time_in_column(line->sums.ns).text, spinner_type(line->example), caller,
			style->quiet ? "  [spin]" : "");
	}
}

/* These are comment lines, so that a parser of the wait lines skips them. */
static void print_spin_csv(FILE *out, const struct sample_report *spin, const struct style *style)
{
	for (size_t i = 0; i < spin->lines.count; i++) {
		const struct sample_line *line = &spin->lines.items[i];
		char *caller __autofree = spinner_name(line->example);
		char *lock __autofree = spinner_lock(line);

		fprintf(out, CSV_NOTE_MARK "spin: %llu%s %llu", line->sums.count, style->separator,
			line->sums.ns);
		print_csv_field(out, spinner_type(line->example), style->separator);
		print_csv_field(out, caller, style->separator);
		fputc('\n', out);
		if (!lock)
			continue;
		fputs(CSV_NOTE_MARK "lock: ", out);
		print_csv_text(out, lock, style->separator);
		fputc('\n', out);
	}
}

static int id_width(const struct view *view)
{
	return view->id.kind == ID_ADDRESS ? 16 : 10;
}

static void print_header(FILE *out, const struct wait_report *report, const struct columns *columns)
{
	const struct view *view = report->view;

	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, "%*s ", columns->items[i]->width, columns->items[i]->heading);
	if (view->id.kind)
		fprintf(out, "  %*s ", id_width(view), view->id.name);
	if (report->within)
		fprintf(out, "  %-*s   %s\n\n", OWNER_WIDTH, view->heading, report->within->name);
	else
		fprintf(out, "  %s\n\n", view->heading);
}

static void print_fields(FILE *out, const struct wait_stats *stats, const struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, "%*s ", columns->items[i]->width,
			field_text(columns->items[i], stats).text);
}

/* As perf does, this gives each inlined call a line above the frame that it is part of. */
static void print_frame(FILE *out, const struct named_addr *frame)
{
	const struct position_list *positions = &frame->positions;
	struct short_text scratch;
	const char *name = frame_name(frame, &scratch);

	for (size_t i = 0; i < max_u64(positions->count, 1); i++) {
		const struct position *at = positions->count ? &positions->items[i] : NULL;
		bool is_inlined = at && i + 1 < positions->count;
		char *text __autofree = !at ? xstrdup(name) :
			xasprintf("%s  %s:%u", is_inlined ? at->function ?: UNKNOWN_NAME : name, at->file, at->line);
		char *escaped __autofree = escape_for_terminal(text);

		if (is_inlined)
			fprintf(out, "\t\t\t%18s  %s\n", "(inlined)", escaped);
		else
			fprintf(out, "\t\t\t%#llx  %s\n", frame->address, escaped);
	}
}

void print_stack(FILE *out, const struct stack *stack)
{
	for (size_t i = 0; stack && i < stack->depth; i++)
		print_frame(out, stack->frames[i]);
}

static void print_callers(FILE *out, const struct line_list *callers, const struct columns *columns)
{
	for (size_t i = 0; i < callers->count; i++) {
		char *name __autofree = NULL;
		struct subject subject;

		subject_of(&callers->items[i], &views[VIEW_CALLER], &subject);
		name = escape_for_terminal(subject.name);
		print_fields(out, &callers->items[i].stats, columns);
		fprintf(out, "  %10s     from %s (%s)", "", name, subject.type);
		print_srcline(out, stack_caller(subject.stack));
		fputc('\n', out);
	}
}

void print_object(FILE *out, const struct subject *subject)
{
	char *text __autofree = lock_object_text(&subject->object);
	char *escaped __autofree = escape_for_terminal(text ?: "");

	if (text)
		fprintf(out, "  %s", escaped);
}

void print_csv_object(FILE *out, const struct subject *subject, const char *separator)
{
	char *text __autofree = lock_object_text(&subject->object);

	print_csv_field(out, text ?: "", separator);
}

static void print_subject(FILE *out, const struct view *view, const struct subject *subject)
{
	char *name __autofree = escape_for_terminal(subject->name);

	if (view->id.kind == ID_TYPE)
		fprintf(out, "  %*s ", id_width(view), subject->type);
	else if (view->id.kind == ID_ADDRESS)
		fprintf(out, "  %0*llx ", id_width(view), subject->id);
	else if (view->id.kind)
		fprintf(out, "  %*lld ", id_width(view), subject->id);
	fprintf(out, "  %s", name);
	if (type_follows_name(view))
		fprintf(out, " (%s)", subject->type);
	print_object(out, subject);
}

/* Follows the @owner of a line. */
static void print_within(FILE *out, const struct line *line, const struct view *view, const char *owner)
{
	char *shown __autofree = escape_for_terminal(owner), *name __autofree = NULL;
	struct subject subject;

	subject_of(line, view, &subject);
	name = escape_for_terminal(subject.name);
	fprintf(out, "%*s   ", OWNER_WIDTH - (int)min_u64(strlen(shown), OWNER_WIDTH), "");
	if (view->id.kind == ID_ADDRESS)
		fprintf(out, "%016llx ", subject.id);
	fprintf(out, "%s (%s)", name, subject.type);
	print_object(out, &subject);
}

static void print_owner_site(FILE *out, const struct named_addr *site)
{
	struct short_text scratch;
	char *name __autofree = site ? escape_for_terminal(frame_name(site, &scratch)) : NULL;

	if (site)
		fprintf(out, "  at %s", name);
	print_srcline(out, site);
}

static void print_line(FILE *out, const struct wait_report *report, const struct line *line,
		       const struct style *style)
{
	struct subject subject;

	subject_of(line, report->view, &subject);
	print_fields(out, &line->stats, &style->columns);
	print_subject(out, report->view, &subject);
	if (report->within)
		print_within(out, line, report->within, subject.name);
	if (report->owner_sites)
		print_owner_site(out, stack_caller(line->example->key.owner_site));
	if (report->view->has_one_caller)
		print_srcline(out, stack_caller(subject.stack));
	if (line->stats.open)
		fprintf(out, "  [%llu open]", line->stats.open);
	fputc('\n', out);
	if (report->stacks)
		print_stack(out, subject.stack);
	if (!style->quiet)
		print_callers(out, &line->callers, &style->columns);
	if (!style->histograms)
		return;
	if (!line->stats.lengths_unknown)
		print_bars(out, &line->stats.lengths);
	print_longest(out, &line->stats, BARS_INDENT);
	fputc('\n', out);
}

static void print_table(FILE *out, const struct wait_report *report, const struct style *style)
{
	if (!style->quiet)
		print_header(out, report, &style->columns);
	for (size_t i = 0; i < report->lines.count; i++)
		print_line(out, report, &report->lines.items[i], style);
	if (!style->quiet && !report->total.all.count)
		fputs("no waits\n", out);
}

static void render_text(const struct printer *printer, const struct wait_report *report)
{
	const struct style *style = printer->style;
	FILE *out = printer->out;

	if (report->interval) {
		print_interval_heading(printer, report->interval->from_ns, report->interval->to_ns);
		print_table(out, report, style);
		return;
	}
	if (!printer->intervals_done)
		print_table(out, report, style);
	if (report->spin.recording)
		print_spin_text(out, &report->spin, style);
	if (style->quiet)
		return;
	if (report->lines.count && (report->recording->delays.count || style->verbose))
		fputc('\n', out);
	print_delays(out, report, "");
	if (style->verbose)
		print_footer(out, report, "");
}

static void print_csv_headings(FILE *out, const struct view *view, const char *separator)
{
	if (view->id.kind)
		fprintf(out, "%s%s ", view->id.name, separator);
	fputs(view->heading, out);
	if (type_follows_name(view))
		fprintf(out, "%s type", separator);
	if (view->has_object)
		fprintf(out, "%s object", separator);
}

/*
 * perf's CSV has no quoting, and scripts split it at the separator. Text is therefore escaped
 * instead, and every line has as many fields as the header.
 */
static void print_csv_header(FILE *out, const struct wait_report *report, const struct style *style)
{
	fputs(CSV_NOTE_MARK "output: ", out);
	if (report->interval)
		fprintf(out, "from%s to%s ", style->separator, style->separator);
	for (size_t i = 0; i < style->columns.count; i++)
		fprintf(out, "%s%s ", style->columns.items[i]->heading, style->separator);
	print_csv_headings(out, report->view, style->separator);
	if (report->within) {
		fprintf(out, "%s ", style->separator);
		print_csv_headings(out, report->within, style->separator);
	}
	if (report->owner_sites)
		fprintf(out, "%s site", style->separator);
	if (report->owner_sites || (style->srclines && report->view->has_one_caller))
		fprintf(out, "%s srcline", style->separator);
	if (report->stacks)
		fprintf(out, "%s stacktrace", style->separator);
	fputc('\n', out);
}

void print_csv_stack(FILE *out, const struct stack *stack, const char *separator)
{
	struct short_text scratch;

	fputs(separator, out);
	for (size_t i = 0; stack && i < stack->depth; i++) {
		char *srcline __autofree = srcline_text(stack->frames[i], true);
		char *text __autofree = xasprintf("%s%s%s", frame_name(stack->frames[i], &scratch),
						  srcline ? " " : "", srcline ?: "");

		fprintf(out, "%s %#llx ", i ? ":" : "", stack->frames[i]->address);
		print_csv_text(out, text, separator);
	}
}

static void print_csv_fields(FILE *out, const struct wait_stats *stats, const struct style *style)
{
	for (size_t i = 0; i < style->columns.count; i++)
		fprintf(out, "%s%s ", field_number(style->columns.items[i], stats).text,
			style->separator);
}

/* Returns the line's stack. */
static const struct stack *print_csv_subject(FILE *out, const struct line *line, const struct view *view,
					     const char *separator)
{
	struct subject subject;

	subject_of(line, view, &subject);
	if (view->id.kind == ID_TYPE)
		print_csv_text(out, subject.type, separator);
	else if (view->id.kind)
		fprintf(out, view->id.kind == ID_ADDRESS ? "%llx" : "%lld", subject.id);
	if (view->id.kind)
		fprintf(out, "%s ", separator);
	print_csv_text(out, subject.name, separator);
	if (type_follows_name(view))
		print_csv_field(out, subject.type, separator);
	if (view->has_object)
		print_csv_object(out, &subject, separator);
	return subject.stack;
}

static void print_csv_owner_site(FILE *out, const struct named_addr *site, const char *separator)
{
	struct short_text scratch;

	print_csv_field(out, site ? frame_name(site, &scratch) : "", separator);
	print_csv_srcline(out, site, separator);
}

static void print_csv_histogram(FILE *out, const struct wait_stats *stats, const char *separator)
{
	for (size_t i = 0; !stats->lengths_unknown && i < stats->lengths.count; i++) {
		const struct bucket *bucket = &stats->lengths.items[i];

		fprintf(out, CSV_NOTE_MARK "hist: %llu%s %llu%s %llu\n", bucket->floor_ns, separator,
			bucket_ceiling_ns(bucket), separator, bucket->count);
	}
	print_longest(out, stats, CSV_NOTE_MARK);
}

static void print_csv_line(FILE *out, const struct wait_report *report, const struct line *line,
			   const struct style *style)
{
	const struct stack *stack;

	if (report->interval)
		fprintf(out, "%llu%s %llu%s ", report->interval->from_ns, style->separator,
			report->interval->to_ns, style->separator);
	print_csv_fields(out, &line->stats, style);
	stack = print_csv_subject(out, line, report->view, style->separator);
	if (report->within) {
		fprintf(out, "%s ", style->separator);
		print_csv_subject(out, line, report->within, style->separator);
	}
	if (report->owner_sites)
		print_csv_owner_site(out, stack_caller(line->example->key.owner_site), style->separator);
	if (style->srclines && report->view->has_one_caller)
		print_csv_srcline(out, stack_caller(stack), style->separator);
	if (report->stacks)
		print_csv_stack(out, stack, style->separator);
	fputc('\n', out);
	if (line->stats.open && !style->quiet)
		fprintf(out, CSV_NOTE_MARK "open: %llu of the waits in the line above\n",
			line->stats.open);
	for (size_t i = 0; !style->quiet && i < line->callers.count; i++) {
		fputs(CSV_NOTE_MARK "caller: ", out);
		print_csv_fields(out, &line->callers.items[i].stats, style);
		stack = print_csv_subject(out, &line->callers.items[i], &views[VIEW_CALLER], style->separator);
		if (style->srclines)
			print_csv_srcline(out, stack_caller(stack), style->separator);
		fputc('\n', out);
	}
	if (style->histograms)
		print_csv_histogram(out, &line->stats, style->separator);
}

static void render_csv(const struct printer *printer, const struct wait_report *report)
{
	const struct style *style = printer->style;
	FILE *out = printer->out;

	if (!style->quiet && !printer->intervals_done)
		print_csv_header(out, report, style);
	if (report->interval || !printer->intervals_done)
		for (size_t i = 0; i < report->lines.count; i++)
			print_csv_line(out, report, &report->lines.items[i], style);
	print_spin_csv(out, &report->spin, style);
	if (style->quiet || report->interval)
		return;
	if (!report->total.all.count)
		fputs(CSV_NOTE_MARK "no waits\n", out);
	print_delays(out, report, CSV_NOTE_MARK);
	if (style->verbose)
		print_footer(out, report, CSV_NOTE_MARK);
}

void render_contention(struct printer *printer, const struct wait_report *report)
{
	if (printer->style->json)
		render_json(printer, report);
	else if (printer->style->separator)
		render_csv(printer, report);
	else
		render_text(printer, report);
	if (report->interval)
		printer->intervals_done++;
}
