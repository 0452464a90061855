// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "output/hold.h"
#include "top/table.h"

#define MARK_WIDTH	1
#define SHORT_NAME	24
#define LONG_NAME	48

_Static_assert(NR_HOLD_FIELDS <= MAX_FIELDS, "raise MAX_FIELDS");

struct table {
	const struct state *state;
	struct entry_list lines;	/* the visible ones */
	int widths[MAX_FIELDS];		/* 0 for a field that is left out */
	int label_width;		/* likewise */
	size_t used;			/* the width of everything before the name */
};

char *line_title(const struct entry *entry)
{
	char *object __autofree = lock_object_text(&entry->object);
	struct subject subject;

	entry_subject(entry, &subject);
	if (entry->example.key.catch_all || !entry->view->has_type)
		return xstrdup(subject.name);
	if (entry->of_holds && entry->view == &views[VIEW_CALLER])
		return xasprintf("%s  %s (%s)", subject.name, class_name(entry->example.key.lock), subject.type);
	return xasprintf("%s%s(%s)%s%s", subject.name, *subject.name ? " " : "", subject.type, object ? "  " : "",
			 object ?: "");
}

struct short_text line_label(const struct entry *entry)
{
	struct subject subject;
	struct short_text buf = {};

	entry_subject(entry, &subject);
	if (entry->view->id.kind == ID_ADDRESS && subject.id)
		snprintf(buf.text, sizeof(buf.text), "%016llx", subject.id);
	else if (entry->view->id.kind == ID_ADDRESS && entry->of_holds && !entry->example.key.catch_all)
		buf = (struct short_text){ "(others)" };
	else if (entry->view->id.kind == ID_NUMBER && subject.id >= 0)
		snprintf(buf.text, sizeof(buf.text), "%lld", subject.id);
	return buf;
}

const char *view_name(const struct state *state)
{
	return state->of_holds && state->view == &views[VIEW_CALLER] ? "site" : state->view->name;
}

size_t nr_columns(const struct state *state)
{
	return state->of_holds ? NR_HOLD_FIELDS : nr_fields;
}

size_t sort_column(const struct state *state)
{
	return state->of_holds ? state->hold_sort - hold_fields : state->sort - fields;
}

const char *column_heading(const struct state *state, size_t column)
{
	if (!state->of_holds)
		return fields[column].heading;
	return hold_fields[column].value ? hold_fields[column].heading : NULL;
}

struct short_text column_text(const struct state *state, size_t column, const struct entry *entry)
{
	struct wait_stats stats = entry->stats;

	if (state->of_holds)
		return hold_field_text(&hold_fields[column], &entry->holds);
	/* An owner that has only parts of waits has no lengths of waits. */
	if (!stats.all.count && stats.all.total_ns && fields[column].unit == UNIT_NS &&
	    fields[column].aggregate != AGGREGATE_SUM)
		return (struct short_text){ "-" };
	stats.whole_ns = state_totals(state)->total.total_ns;
	return field_text(&fields[column], &stats);
}

/* The order in which columns get room, from 1 to MAX_FIELDS. */
static int rank_of(const struct state *state, size_t column)
{
	static const int hold_ranks[NR_HOLD_FIELDS] = {
		[HOLD_WAIT_CAUSED] = 1, [HOLD_TOTAL] = 2, [HOLD_ACQUIRED] = 3, [HOLD_MAX] = 4,
		[HOLD_AVG] = 5, [HOLD_CONTENDED] = 6,
	};

	return (state->of_holds ? hold_ranks[column] : fields[column].top_rank) ?: MAX_FIELDS;
}

/* Totals over days outgrow any fixed width. The minimum width keeps the columns from jumping. */
static int width_of(const struct table *table, size_t column)
{
	const struct state *state = table->state;
	enum unit unit = state->of_holds ? hold_fields[column].unit : fields[column].unit;
	const char *heading = column_heading(state, column);
	size_t width;

	if (!heading)
		return 0;
	width = max_u64(strlen(heading), unit == UNIT_NS ? strlen("999.99 ms") : 0);
	for (size_t i = 0; i < table->lines.count; i++)
		width = max_u64(width, strlen(column_text(state, column, table->lines.items[i]).text));
	return (int)width;
}

/* Returns @width, or 0 if that would take more than @room. */
static int claim(struct table *table, int width, size_t room)
{
	if (!width || table->used + width + 2 > room)
		return 0;
	table->used += width + 2;
	return width;
}

/* The more important a field is, the less room it has to leave for the name. */
static size_t room_for_name(int rank)
{
	return rank <= 2 ? SHORT_NAME / 2 : rank <= 4 ? SHORT_NAME : LONG_NAME;
}

static void choose_columns(struct table *table, const struct state *state, size_t width)
{
	enum id_kind id = state->view->id.kind;

	table->used = MARK_WIDTH;
	table->widths[sort_column(state)] = claim(table, width_of(table, sort_column(state)), ~0UL);
	table->label_width = claim(table, id == ID_ADDRESS ? 16 : id == ID_NUMBER ? 7 : 0,
				   width - min_u64(width, SHORT_NAME));
	for (int rank = 1; rank <= MAX_FIELDS; rank++) {
		size_t room = width - min_u64(width, room_for_name(rank));

		for (size_t i = 0; i < nr_columns(state); i++)
			if (rank_of(state, i) == rank && !table->widths[i])
				table->widths[i] = claim(table, width_of(table, i), room);
	}
}

/* @entry is NULL for the heading. */
static char *format_fields(const struct table *table, const struct entry *entry)
{
	char *text = xzalloc(table->used), *end = text;

	for (size_t i = 0; i < nr_columns(table->state); i++)
		if (table->widths[i])
			end += sprintf(end, "%*s  ", table->widths[i], !entry ? column_heading(table->state, i) :
				       column_text(table->state, i, entry).text);
	return text;
}

static void add_heading(struct textbuf *buf, const struct table *table, const struct view *view)
{
	char *figures __autofree = format_fields(table, NULL);
	int width = table->label_width;

	textbuf_add(buf, TEXT_BOLD, " %s%*s%s%s", figures, width, width ? view->id.name : "",
		    width ? "  " : "", view_name(table->state));
}

static void add_line(struct textbuf *buf, const struct table *table, const struct entry *entry,
		     bool selected)
{
	char *figures __autofree = format_fields(table, entry);
	char *title __autofree = line_title(entry);
	int width = table->label_width;
	u64 nr_open = entry->of_holds ? entry->holds.open : entry->stats.open;
	struct short_text open = {};

	if (nr_open)
		snprintf(open.text, sizeof(open.text), "  [%llu open]", nr_open);
	textbuf_add(buf, selected ? TEXT_REVERSE : TEXT_PLAIN, "%c%s%*s%s%s%s", selected ? '>' : ' ',
		    figures, width, width ? line_label(entry).text : "", width ? "  " : "", title,
		    open.text);
}

void table_add(struct textbuf *buf, const struct state *state, size_t first, size_t count, bool with_heading)
{
	struct table table = { state };

	if (first < state->lines.count)
		table.lines = (struct entry_list){
			state->lines.items + first, min_u64(count, state->lines.count - first),
		};
	choose_columns(&table, state, buf->width);
	if (with_heading)
		add_heading(buf, &table, state->view);
	for (size_t i = 0; i < table.lines.count; i++)
		add_line(buf, &table, table.lines.items[i],
			 state->has_selection && first + i == state->cursor);
}
