// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "output/diff.h"
#include "output/report_diff.h"
#include "output/throughput.h"

#define DEFAULT_ENTRIES	3
#define VERBOSE_ENTRIES	10

/* A change below this share of a table's total gets no line, unless -v or -E is given. */
#define MINOR_CHANGE	0.01

/* After the figures, a name has the rest of the line. */
#define ROW		"%9s %9s %7s %7s %c "

struct block {
	FILE *out;
	const struct diff *diff;
	const struct summary_style *style;
	bool has_noise_mark;
};

/* The type or DSO is left out if the name is too long. */
static char *name_line(const struct diff_line *line, size_t room)
{
	const char *const *names = line->names;
	const char *name = names[NAME_CALLER] ?: names[NAME_CLASS] ?: names[NAME_SYMBOL] ?: "total";
	char *whole __autofree = names[NAME_DSO] ? xasprintf("%s in %s", name, names[NAME_DSO]) :
				 names[NAME_TYPE] ? xasprintf("%s (%s)", name, names[NAME_TYPE]) : NULL;

	return xstrdup(whole && strlen(whole) <= room ? whole : name);
}

static void print_line(struct block *block, const struct section *section, const struct diff_line *line)
{
	const struct line_cells cells = line_cells(section, line);
	char *figures __autofree = xasprintf(ROW, cells.before.text, cells.after.text, cells.change.text,
					     cells.noise.text, cells.mark);
	char *name __autofree = name_line(line, MAIL_WIDTH - min_u64(strlen(figures), MAIL_WIDTH));

	mail_line(block->out, "%s%s", figures, name);
	block->has_noise_mark |= line_is_noise(line);
}

static size_t lines_to_show(const struct block *block, const struct section *section)
{
	const struct diff_side *totals = section->total.sides;
	size_t asked = block->style->entries ?: block->style->verbose ? VERBOSE_ENTRIES : 0, count = 0;
	double least = asked ? 0 : MINOR_CHANGE * fmax(totals[BEFORE].cost.value, totals[AFTER].cost.value);

	while (count < min_u64(section->lines.count, asked ?: DEFAULT_ENTRIES) &&
	       fabs(line_change(section->lines.items[count])) >= least)
		count++;
	return count;
}

static void print_section(struct block *block, enum section_id id)
{
	const struct section *section = &block->diff->sections[id];
	size_t shown = lines_to_show(block, section);

	if (!section->lines.count)
		return;
	fputc('\n', block->out);
	if (!block->style->quiet)
		mail_line(block->out, ROW "%s per %s", "before", "after", "change",
			  line_knows_noise(&section->total) ? "noise" : "", ' ', section_subject(block->diff, id),
			  per_names[block->diff->per]);
	for (size_t i = 0; i < shown; i++)
		print_line(block, section, section->lines.items[i]);
	print_line(block, section, &section->total);
}

static char *describe_machine(const struct side *side)
{
	const struct origin *origin = &side->recording->origin;
	char *cpus __autofree = origin->cpus ? xasprintf(", %u CPU%s", origin->cpus, plural(origin->cpus)) : NULL;

	return xasprintf("Linux %s%s", origin->kernel ?: "of an unknown release", cpus ?: "");
}

static char *describe_workload(const struct side *side)
{
	return shell_words(&side_config(side)->workload);
}

static char *describe_runs(const struct side *side)
{
	const struct recording *recording = side->recording;

	return xasprintf("%zu of %s", recording->runs.count,
			 time_in_prose(recording->elapsed_ns / recording->runs.count).text);
}

/* What both sides have in common is said once. */
static void print_fact(const struct block *block, const char *heading, char *(*describe)(const struct side *side))
{
	char *before __autofree = describe(block->diff->sides[BEFORE]);
	char *after __autofree = describe(block->diff->sides[AFTER]);

	if (strcmp(before, after) != 0) {
		mail_paragraph(block->out, "%s before: %s", heading, *before ? before : "none");
		mail_paragraph(block->out, "%s after:  %s", heading, *after ? after : "none");
	} else if (*before) {
		mail_paragraph(block->out, "%s: %s", heading, before);
	}
}

static void print_setup(const struct block *block)
{
	const struct diff *diff = block->diff;
	char *before __autofree = describe_runs(diff->sides[BEFORE]);
	char *after __autofree = describe_runs(diff->sides[AFTER]);

	fputc('\n', block->out);
	print_fact(block, "Command", describe_workload);
	print_fact(block, "Machine", describe_machine);
	if (diff->per == PER_OPERATION || (diff->throughput.known && diff->throughput.kind == METRIC_PROGRESS))
		mail_paragraph(block->out, "Operations: %s", diff->sides[AFTER]->recording->progress);
	mail_paragraph(block->out, "Runs under lockctl record: %s before, %s after", before, after);
	if (!line_knows_noise(&diff->sections[0].total))
		mail_paragraph(block->out, UNKNOWN_NOISE_NOTE);
	else
		mail_paragraph(block->out, "The noise is a 95%% margin%s.",
			       block->has_noise_mark ? ", and ~ marks a change within it" : "");
}

char *summarize_diff(const struct diff *diff, const struct summary_style *style)
{
	char *throughput __autofree = describe_throughput(&diff->throughput);
	char *text = NULL;
	size_t size;
	struct block block = { check_alloc(open_memstream(&text, &size)), diff, style };

	mail_paragraph(block.out, "Throughput: %s", throughput);
	mail_paragraph(block.out, "%s", throughput_caveat(&diff->throughput) ?: "");
	print_section(&block, diff->sections[SECTION_CLASSES].present ? SECTION_CLASSES : SECTION_CALLERS);
	print_section(&block, SECTION_HOLD_CLASSES);
	print_section(&block, SECTION_FUNCTIONS);
	if (!style->quiet)
		print_setup(&block);
	if (diff->warnings.count)
		fputc('\n', block.out);
	for (size_t i = 0; i < diff->warnings.count; i++)
		mail_paragraph(block.out, "Warning: %s", diff->warnings.items[i]);
	fclose(block.out);
	return check_alloc(text);
}
