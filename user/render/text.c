// SPDX-License-Identifier: GPL-2.0-only
/* The table, laid out to the column as perf's is. */
#include "base/escape.h"
#include "render/notes.h"
#include "render/render.h"
#include "render/words.h"

static void print_header(FILE *out, enum view view, const struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++)
		fprintf(out, "%*s ", columns->items[i]->width, columns->items[i]->heading);
	if (view == VIEW_LOCK)
		fprintf(out, "  %16s   symbol\n\n", "address");
	else if (view == VIEW_TASK)
		fprintf(out, "  %10s   comm\n\n", "pid");
	else
		fprintf(out, "  %10s   caller\n\n", "type");
}

static void print_figures(FILE *out, const struct tally *tally, const struct columns *columns)
{
	for (size_t i = 0; i < columns->count; i++) {
		const struct field *field = columns->items[i];

		if (field->is_time)
			fprintf(out, "%*s ", field->width, time_in_column(field->value(tally)).text);
		else
			fprintf(out, "%*llu ", field->width, field->value(tally));
	}
}

static void print_stack(FILE *out, const struct stack *stack)
{
	for (size_t i = 0; stack && i < stack->depth; i++) {
		struct word scratch;
		char *name __autofree = escape_for_terminal(frame_name(stack->frames[i], &scratch));

		fprintf(out, "\t\t\t%#llx  %s\n", stack->frames[i]->address, name);
	}
}

static void print_line(FILE *out, const struct line *line, enum view view,
		       const struct columns *columns)
{
	char *name __autofree = NULL;
	struct subject subject;

	subject_of(line, view, &subject);
	name = escape_for_terminal(subject.name);
	print_figures(out, &line->tally, columns);
	if (view == VIEW_LOCK)
		fprintf(out, "  %016llx   %s (%s)", subject.address, name, subject.type);
	else if (view == VIEW_TASK)
		fprintf(out, "  %10d   %s", subject.pid, name);
	else
		fprintf(out, "  %10s   %s", subject.type, name);
	if (line->tally.open.count)
		fprintf(out, "  [%llu open]", line->tally.open.count);
	fputc('\n', out);
	print_stack(out, subject.stack);
}

void render_text(FILE *out, const struct report *report, const struct style *style)
{
	if (!style->quiet)
		print_header(out, report->view, &style->columns);
	for (size_t i = 0; i < report->count; i++)
		print_line(out, &report->items[i], report->view, &style->columns);
	if (style->quiet)
		return;
	if (report->count && (report->recording->delays.count || style->verbose))
		fputc('\n', out);
	print_delays(out, report, "");
	if (style->verbose)
		print_footer(out, report, "");
}
