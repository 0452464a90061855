// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "estimate/finding.h"
#include "output/format.h"
#include "output/level_table.h"

#define MIN_PLOT_WIDTH	15
#define MAX_PLOT_WIDTH	33

/*
 * The speed at each level of a finding, as a line of text each:
 *
 *	-30%         0
 *	             *
 *	     --*--   |
 *	  --*---     |
 *	          --*+-
 */
struct plot {
	const struct finding *finding;
	int width;
	double left;		/* the speeds of the outermost columns */
	double right;
};

/* A narrower scale would make noise look like an effect. */
#define LEAST_LEFT	0.9
/* One very wide interval must not squeeze all others into one column. */
#define MOST_RIGHT	2.0

_Static_assert(sizeof(struct short_text) > MAX_PLOT_WIDTH, "a plot's line does not fit in short_text");

/* The control is 1 by definition, so it has no interval. */
static struct estimate speed_at(const struct finding *finding, size_t index)
{
	const struct estimate *speed = &finding->levels[index].relative;

	if (index && has_range(finding, speed))
		return *speed;
	return (struct estimate){ speed->value, speed->value, speed->value };
}

/* The plot is as wide as @room, within the limits above. */
static void plot_init(struct plot *plot, const struct finding *finding, int room)
{
	double left = LEAST_LEFT, right = 1;

	for (size_t i = 0; i < finding->nr_levels; i++) {
		struct estimate speed = speed_at(finding, i);

		if (isfinite(speed.value)) {
			left = fmin(left, speed.low);
			right = fmax(right, speed.high);
		}
	}
	plot->finding = finding;
	plot->width = room < MIN_PLOT_WIDTH ? MIN_PLOT_WIDTH :
		      room > MAX_PLOT_WIDTH ? MAX_PLOT_WIDTH : room;
	plot->left = fmax(floor(100 * left), 0) / 100;
	plot->right = fmin(ceil(100 * right) / 100, MOST_RIGHT);
}

static int column_of(const struct plot *plot, double speed)
{
	double share = (speed - plot->left) / (plot->right - plot->left);

	return (int)lround(fmin(fmax(share, 0), 1) * (plot->width - 1));
}

static struct short_text blank_line(const struct plot *plot)
{
	struct short_text line = {};

	memset(line.text, ' ', plot->width);
	return line;
}

static struct short_text trimmed(struct short_text line)
{
	for (size_t end = strlen(line.text); end && line.text[end - 1] == ' '; end--)
		line.text[end - 1] = '\0';
	return line;
}

/* An end is labelled if that leaves a blank beside the control's 0. */
static struct short_text plot_axis(const struct plot *plot)
{
	struct short_text left = change_in_percent(plot->left,
						   0), right = change_in_percent(plot->right, 0);
	size_t control = column_of(plot, 1), right_at = plot->width - strlen(right.text);
	struct short_text line = blank_line(plot);

	line.text[control] = '0';
	if (strlen(left.text) < control)
		memcpy(line.text, left.text, strlen(left.text));
	if (right_at > control + 1)
		memcpy(line.text + right_at, right.text, strlen(right.text) + 1);
	return trimmed(line);
}

static struct short_text plot_level(const struct plot *plot, size_t index)
{
	struct estimate speed = speed_at(plot->finding, index);
	struct short_text line = blank_line(plot);
	int control = column_of(plot, 1);

	line.text[control] = '|';
	if (!isfinite(speed.value))
		return trimmed(line);
	for (int i = column_of(plot, speed.low); i <= column_of(plot, speed.high); i++)
		line.text[i] = i == control ? '+' : '-';
	line.text[column_of(plot, speed.value)] = '*';
	if (speed.high > MOST_RIGHT)
		line.text[plot->width - 1] = '>';
	return trimmed(line);
}

#define GAP		"  "
#define FIGURE_DIGITS	4

struct table {
	struct level_cells headings;
	struct level_cells lines[MAX_LEVELS];
	int widths[NR_LEVEL_COLUMNS];	/* 0 for a column that is left out */
};

static bool has_only_pauses(const struct finding *finding)
{
	for (size_t i = 0; i < finding->nr_levels; i++)
		if (finding->levels[i].level->delay_ns)
			return false;
	return true;
}

struct level_cells level_headings(const struct finding *finding, enum metric_kind metric_kind)
{
	struct level_cells headings = { {
		[LEVEL_DELAY] = has_only_pauses(finding) ? (struct short_text){ "pause" } :
							   (struct short_text){ "delay" },
		[LEVEL_SPEED] = { "speed" },
		[LEVEL_INTERVAL] = { "95% interval" },
		[LEVEL_WAITERS] = { "waiters" },
		[LEVEL_INJECTED] = { "injected" },
	} };
	struct short_text *figure = &headings.of[LEVEL_FIGURE];

	snprintf(figure->text, sizeof(figure->text), "%s", metric_terms[metric_kind].text);
	return headings;
}

static struct short_text delay_of(const struct finding *finding, const struct level *level)
{
	struct short_text buf;

	if (level->placebo)
		return (struct short_text){ "placebo" };
	if (level->delay_ns)
		return time_in_column(level->delay_ns);
	snprintf(buf.text, sizeof(buf.text), "%s%.16s", has_only_pauses(finding) ? "" : "pause ",
		 time_in_column(level->pause_ns).text);
	return buf;
}

/* Each figure has as many decimals as that of the @control, so that the decimal points line up. */
static struct short_text figure_of(double figure, double control, enum metric_kind metric_kind)
{
	struct short_text buf = { "?" };

	if (!isfinite(figure) || figure < 0)
		return buf;
	if (metric_kind == METRIC_ELAPSED && figure < 1e8)
		return time_in_column(llround(figure * NSEC_PER_SEC));
	if (control >= 1e-3 && control < 1e10 && figure < 1e4 * control && figure < 1e10)
		snprintf(buf.text, sizeof(buf.text), "%.*f",
			 (int)fmax(FIGURE_DIGITS - 1 - floor(log10(control)), 0), figure);
	else
		snprintf(buf.text, sizeof(buf.text), "%.*g", FIGURE_DIGITS, figure);
	return buf;
}

struct level_cells level_cells(const struct finding *finding, size_t index, enum metric_kind metric_kind)
{
	const struct level_finding *found = &finding->levels[index];
	struct level_cells cells = { {
		[LEVEL_DELAY] = { "control" },
		[LEVEL_FIGURE] = figure_of(found->figure, finding->levels[0].figure, metric_kind),
		[LEVEL_WAITERS] = decimal(found->waiters, 2),
	} };

	if (!index)
		return cells;
	cells.of[LEVEL_DELAY] = delay_of(finding, found->level);
	cells.of[LEVEL_SPEED] = change_in_percent(found->relative.value, 1);
	if (has_range(finding, &found->relative))
		cells.of[LEVEL_INTERVAL] = range_in_percent(&found->relative, 1);
	cells.of[LEVEL_INJECTED] = share_in_percent(found->injected_share);
	return cells;
}

static int width_of(const struct table *table, enum level_column column)
{
	size_t width = 0;

	for (size_t i = 0; i < ARRAY_SIZE(table->lines); i++)
		width = max_u64(width, strlen(table->lines[i].of[column].text));
	return width ? (int)max_u64(width, strlen(table->headings.of[column].text)) : 0;
}

/* Returns how wide the table is. */
static int fit_columns(struct table *table)
{
	int width = 0;

	for (size_t i = 0; i < NR_LEVEL_COLUMNS; i++) {
		table->widths[i] = width_of(table, i);
		if (table->widths[i])
			width += table->widths[i] + (int)strlen(GAP);
	}
	return width;
}

static void print_line(FILE *out, const struct table *table, const struct level_cells *cells,
		       const char *plot)
{
	for (size_t i = 0; i < NR_LEVEL_COLUMNS; i++)
		if (table->widths[i])
			fprintf(out, "%*s" GAP, table->widths[i], cells->of[i].text);
	fprintf(out, "%s\n", plot);
}

void print_levels(FILE *out, const struct finding *finding, enum metric_kind metric_kind)
{
	struct table table = { .headings = level_headings(finding, metric_kind) };
	struct plot plot;

	for (size_t i = 0; i < finding->nr_levels; i++)
		table.lines[i] = level_cells(finding, i, metric_kind);
	plot_init(&plot, finding, TEXT_WIDTH - fit_columns(&table));
	print_line(out, &table, &table.headings, plot_axis(&plot).text);
	for (size_t i = 0; i < finding->nr_levels; i++)
		print_line(out, &table, &table.lines[i], plot_level(&plot, i).text);
}
