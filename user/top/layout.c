// SPDX-License-Identifier: GPL-2.0-only
#include "top/details.h"
#include "top/layout.h"
#include "top/table.h"

/* The minimum screen height for each part. The table has priority over all of them. */
#define HEIGHT_FOR_TITLE	2
#define HEIGHT_FOR_MESSAGES	3
#define HEIGHT_FOR_KEYS		5
#define HEIGHT_FOR_TOTALS	7
#define HEIGHT_FOR_BRIEF	12
#define ROWS_FOR_HEADING	2

#define ROWS_PER_MESSAGE	6
#define SUMMARY_LINES		10

static void add_title(struct textbuf *buf, const struct state *state)
{
	textbuf_add(buf, TEXT_REVERSE, "%slockctl top: %sby %s, sorted by %s, %s",
		    state->paused ? "PAUSED  " : "", state->of_holds ? "holds " : "", view_name(state),
		    column_heading(state, sort_column(state)), state->since_start ? "since the start" : "latest interval");
}

static void add_totals(struct textbuf *buf, const struct state *state)
{
	const struct snapshot *snapshot = state->snapshot;
	const struct totals *totals = state_totals(state);
	const struct sums *total = &totals->total, *held = &totals->held;
	struct short_text when = {};
	char *sums __autofree = NULL;

	if (!snapshot->to_ns) {
		textbuf_add(buf, TEXT_PLAIN, "Measuring the first interval");
		return;
	}
	if (!state->since_start)
		snprintf(when.text, sizeof(when.text), ", %.16s into the run",
			 time_in_prose(snapshot->to_ns).text);
	if (state->of_holds)
		sums = xasprintf("%llu hold%s for %s", held->count, plural(held->count),
				 time_in_prose(held->total_ns).text);
	else
		sums = xasprintf("%llu wait%s", total->count, plural(total->count));
	textbuf_add(buf, TEXT_PLAIN, "%s, %s of waiting in %s%s", sums, time_in_prose(total->total_ns).text,
		    time_in_prose(snapshot->to_ns - (state->since_start ? 0 : snapshot->from_ns)).text,
		    when.text);
}

static void list_folding(const struct state *state, struct string_list *messages)
{
	u64 folded = state_view_totals(state)->folded;

	if (folded)
		*append(messages) = xasprintf("%llu %s%s of minor lines folded into (other): at most %d are kept",
					      folded, state->of_holds ? "hold" : "wait", plural(folded), MAX_LINES);
}

static void list_messages(const struct state *state, struct string_list *messages)
{
	list_folding(state, messages);
	for (size_t i = 0; i < state->snapshot->messages.count; i++)
		*append(messages) = xstrdup(state->snapshot->messages.items[i]);
}

static void add_messages_in_brief(struct textbuf *buf, const struct string_list *messages,
				  size_t rows)
{
	size_t shown = messages->count > rows ? rows - 1 : rows;

	for (size_t i = 0; i < shown; i++)
		textbuf_add(buf, TEXT_BOLD, "%s", messages->items[i]);
	if (shown < rows)
		textbuf_add(buf, TEXT_BOLD, "%zu %swarnings or delays: press w",
			    messages->count - shown,
			    shown ? "more " : "");
}

static void add_messages_in_full(struct textbuf *buf, const struct state *state)
{
	struct string_list messages __cleanup(string_list_deinit) = {};

	list_messages(state, &messages);
	textbuf_add(buf, TEXT_BOLD, "Delays and warnings, since the start");
	for (size_t i = 0; i < messages.count; i++)
		textbuf_add_wrapped(buf, messages.items[i]);
	if (!messages.count)
		textbuf_add(buf, TEXT_PLAIN, "There are none.");
}

static void add_help(struct textbuf *buf, const struct state *state)
{
	for_each_view(view)
		if (view->top_key)
			textbuf_add(buf, TEXT_PLAIN, "  %-16c group by %s", view->top_key,
				    view->top_help ?: view->name);
	for (size_t i = 0; i < NR_ACTIONS; i++)
		if (bindings[i].names)
			textbuf_add(buf, TEXT_PLAIN, "  %-16s %s", bindings[i].names,
				    bindings[i].help);
}

static void add_no_holds(struct textbuf *buf, const struct state *state)
{
	textbuf_add_wrapped(buf, "Holds are not being measured, since that slows every lock and unlock.");
	textbuf_add_wrapped(buf, "To see them, quit and run 'lockctl top --holds'.");
}

/* The visible part of a longer list. */
struct window {
	size_t first;
	size_t count;
	size_t of;
};

static struct window window_within(size_t first, size_t rows, size_t of)
{
	rows = min_u64(rows, of);
	return (struct window){ min_u64(first, of - rows), rows, of };
}

static struct window add_table(struct textbuf *buf, struct state *state, size_t rows)
{
	bool with_heading = rows >= ROWS_FOR_HEADING;
	struct window window;
	size_t first;

	rows -= with_heading;
	first = min_u64(state->first_line, state->cursor);
	if (state->cursor >= first + rows)
		first = state->cursor + 1 - rows;
	window = window_within(first, rows, state->lines.count);
	state->first_line = window.first;
	state->page_height = rows;
	table_add(buf, state, window.first, window.count, with_heading);
	return window;
}

/* The selected caller is the only line in reverse video. */
static void reveal_caller(struct state *state, const struct textbuf *text, size_t rows)
{
	for (size_t i = 0; i < text->count; i++)
		if (text->items[i].attr == TEXT_REVERSE)
			state->first_of_text = max_u64(min_u64(state->first_of_text, i), i + 1 - min_u64(rows, i + 1));
	state->reveal_caller = false;
}

static struct window add_text(struct textbuf *buf, struct state *state, size_t rows)
{
	static void (*const writers[])(struct textbuf *buf, const struct state *state) = {
		[SCREEN_DETAILS] = details_add,
		[SCREEN_MESSAGES] = add_messages_in_full,
		[SCREEN_HELP] = add_help,
		[SCREEN_NO_HOLDS] = add_no_holds,
	};
	struct textbuf text __cleanup(textbuf_deinit) = { buf->width };
	struct window window;

	writers[state->screen](&text, state);
	if (state->reveal_caller)
		reveal_caller(state, &text, rows);
	window = window_within(state->first_of_text, rows, text.count);
	state->first_of_text = window.first;
	state->page_height = rows;
	for (size_t i = window.first; i < window.first + window.count; i++)
		textbuf_add(buf, text.items[i].attr, "%s", text.items[i].text);
	return window;
}

static void add_keys(struct textbuf *buf, const struct state *state, struct window window)
{
	const char *other = !state->hold_sort ? "p pause" : state->of_holds ? "H waits" : "H holds";
	char *keys __autofree = state->screen == SCREEN_LINES ?
				xasprintf("q quit  h help  Tab group  s sort  a all  %s  Enter open", other) :
				xasprintf("q quit  Esc back  Up Down %s  a all  p pause",
					  state_opens_callers(state) ? "select  Enter open" : "scroll");

	if (window.count < window.of)
		textbuf_add(buf, TEXT_REVERSE, "%s  %zu-%zu/%zu", keys, window.first + 1,
			    window.first + window.count, window.of);
	else
		textbuf_add(buf, TEXT_REVERSE, "%s", keys);
}

void layout_screen(struct textbuf *buf, size_t height, struct state *state, bool quiet)
{
	struct string_list messages __cleanup(string_list_deinit) = {};
	bool with_keys = height >= HEIGHT_FOR_KEYS;
	bool with_brief = height >= HEIGHT_FOR_BRIEF && state->of_holds && state->has_selection &&
			  state->screen == SCREEN_LINES;
	size_t message_rows, body_end;
	struct window window;

	if (!quiet && height >= HEIGHT_FOR_MESSAGES && state->screen <= SCREEN_DETAILS)
		list_messages(state, &messages);
	message_rows = min_u64(messages.count, max_u64(height / ROWS_PER_MESSAGE, 1));
	body_end = height - message_rows - with_keys - (with_brief ? BRIEF_ROWS : 0);

	if (height >= HEIGHT_FOR_TITLE)
		add_title(buf, state);
	if (height >= HEIGHT_FOR_TOTALS)
		add_totals(buf, state);
	window = (state->screen == SCREEN_LINES ? add_table : add_text)(buf, state,
									body_end - buf->count);
	while (buf->count < body_end)
		textbuf_add_blank(buf);
	if (with_brief)
		details_add_brief(buf, state);
	add_messages_in_brief(buf, &messages, message_rows);
	if (with_keys)
		add_keys(buf, state, window);
}

void layout_summary(struct textbuf *buf, const struct state *state, bool quiet)
{
	struct string_list messages __cleanup(string_list_deinit) = {};

	if (!quiet) {
		add_totals(buf, state);
		list_folding(state, &messages);
	}
	table_add(buf, state, 0, SUMMARY_LINES, !quiet);
	add_messages_in_brief(buf, &messages, messages.count);
}
