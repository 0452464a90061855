// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf's CSV has no quoting, and scripts cut it at the separator. So text is
 * escaped instead, and every line has as many fields as the header.
 */
#include "base/escape.h"
#include "render/notes.h"
#include "render/render.h"
#include "render/words.h"

#define NOTE_MARK	"# "

static void print_header(FILE *out, enum view view, const struct style *style)
{
	static const char *const headings[][4] = {
		[VIEW_CALLER] = { "type", "caller" },
		[VIEW_STACK] = { "type", "caller", "stacktrace" },
		[VIEW_LOCK] = { "address", "symbol", "type" },
		[VIEW_TASK] = { "pid", "comm" },
	};

	fputs(NOTE_MARK "output: ", out);
	for (size_t i = 0; i < style->columns.count; i++)
		fprintf(out, "%s%s ", style->columns.items[i]->heading, style->separator);
	for (const char *const *heading = headings[view]; *heading; heading++)
		fprintf(out, "%s%s%s", *heading, heading[1] ? style->separator : "",
			heading[1] ? " " : "\n");
}

static void print_text(FILE *out, const char *text, const char *separator)
{
	char *escaped __autofree = escape_for_csv(text, separator);

	fputs(escaped, out);
}

static void print_stack(FILE *out, const struct stack *stack, const char *separator)
{
	struct word scratch;

	fputs(separator, out);
	for (size_t i = 0; stack && i < stack->depth; i++) {
		fprintf(out, "%s %#llx ", i ? ":" : "", stack->frames[i]->address);
		print_text(out, frame_name(stack->frames[i], &scratch), separator);
	}
}

static void print_line(FILE *out, const struct line *line, enum view view,
		       const struct style *style)
{
	const char *separator = style->separator;
	struct subject subject;

	subject_of(line, view, &subject);
	for (size_t i = 0; i < style->columns.count; i++)
		fprintf(out, "%llu%s ", style->columns.items[i]->value(&line->tally), separator);
	if (view == VIEW_LOCK)
		fprintf(out, "%llx", subject.address);
	else if (view == VIEW_TASK)
		fprintf(out, "%d", subject.pid);
	else
		print_text(out, subject.type, separator);
	fprintf(out, "%s ", separator);
	print_text(out, subject.name, separator);
	if (view == VIEW_LOCK) {
		fprintf(out, "%s ", separator);
		print_text(out, subject.type, separator);
	}
	if (view == VIEW_STACK)
		print_stack(out, subject.stack, separator);
	fputc('\n', out);
	if (line->tally.open.count && !style->quiet)
		fprintf(out, NOTE_MARK "open: %llu of the waits in the line above\n",
			line->tally.open.count);
}

void render_csv(FILE *out, const struct report *report, const struct style *style)
{
	if (!style->quiet)
		print_header(out, report->view, style);
	for (size_t i = 0; i < report->count; i++)
		print_line(out, &report->items[i], report->view, style);
	if (style->quiet)
		return;
	print_delays(out, report, NOTE_MARK);
	if (style->verbose)
		print_footer(out, report, NOTE_MARK);
}
