// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>

#include "top/state.h"

void state_deinit(struct state *state)
{
	entry_deinit(&state->selection);
	entry_deinit(&state->origin);
	free(state->lines.items);
}

const struct totals *state_totals(const struct state *state)
{
	return state->since_start ? &state->snapshot->sum : &state->snapshot->latest;
}

const struct view_totals *state_view_totals(const struct state *state)
{
	const struct totals *totals = state_totals(state);

	return &(state->of_holds ? totals->holds_by_view : totals->by_view)[state->view - views];
}

/* Lines whose shares round to the same percentage are still ordered by size. */
static int compare_field(const struct state *state, struct wait_stats a, struct wait_stats b)
{
	const struct field *sort = state->sort;
	double of_a, of_b;

	a.whole_ns = state_totals(state)->total.total_ns;
	b.whole_ns = a.whole_ns;
	of_a = field_exact_value(sort, &a);
	of_b = field_exact_value(sort, &b);
	return (of_a > of_b) - (of_a < of_b) ?: compare_u64(sort->value(&a), sort->value(&b));
}

/* Most holds cause no waiting, so their hold time orders those. */
static int compare_holds(const struct state *state, const struct hold_stats *a, const struct hold_stats *b)
{
	return compare_u64(state->hold_sort->value(a), state->hold_sort->value(b)) ?:
	       compare_u64(hold_value(HOLD_TOTAL, a), hold_value(HOLD_TOTAL, b));
}

/* (other) comes last: after a long run it would outweigh every line that can be acted on. */
static int compare_rank(const void *left, const void *right, void *state)
{
	const struct entry *a = *(const struct entry *const *)left;
	const struct entry *b = *(const struct entry *const *)right;

	return compare_u64(a->example.key.catch_all, b->example.key.catch_all) ?:
	       (a->of_holds ? compare_holds(state, &b->holds.stats, &a->holds.stats) :
			      compare_field(state, b->stats, a->stats)) ?:
	       entry_compare(a, b);
}

/* An empty line keeps its place for as long as it is selected. */
static void find_selection(struct state *state)
{
	struct entry_list *lines = &state->lines;

	for (size_t i = 0; i < lines->count; i++) {
		if (!entry_compare(lines->items[i], &state->selection)) {
			state->cursor = i;
			return;
		}
	}
	state->cursor = min_u64(state->cursor, lines->count);
	append(lines);
	for (size_t i = lines->count - 1; i > state->cursor; i--)
		lines->items[i] = lines->items[i - 1];
	lines->items[state->cursor] = &state->selection;
}

void state_refresh(struct state *state)
{
	const struct set *entries = &state_view_totals(state)->entries;
	struct entry_list *lines = &state->lines;

	free(lines->items);
	*lines = (struct entry_list){};
	for (size_t i = 0; i < entries->count; i++)
		*append(lines) = entries->items[i];
	if (lines->count)
		qsort_r(lines->items, lines->count, sizeof(const struct entry *), compare_rank,
			state);
	if (state->has_selection)
		find_selection(state);
}

static void drop_selection(struct state *state)
{
	entry_deinit(&state->selection);
	state->has_selection = false;
	state->cursor = 0;
	state->first_line = 0;
}

static void select_line(struct state *state, size_t index)
{
	const struct entry *line = state->lines.items[index];

	if (line == &state->selection)
		return;
	entry_deinit(&state->selection);
	entry_init(&state->selection, line->view, line->of_holds, &line->example.key);
	state->selection.types = line->types;
	state->has_selection = true;
}

static size_t step(size_t from, long by)
{
	return by < 0 ? from - min_u64(from, -by) : from + by;
}

/* The sites of an owner are not waiters, and a site of holds is a line only with its lock. */
bool state_opens_callers(const struct state *state)
{
	const struct entry *line = state->screen == SCREEN_DETAILS ? state->lines.items[state->cursor] : NULL;

	return line && line->callers.count && !line->view->has_one_caller && !line->divided &&
	       (!line->of_holds || line->example.key.lock);
}

/* @by is 1, -1, or 0 to stay. Any of them starts at the first. Returns false at either end. */
static bool select_caller(struct state *state, long by)
{
	const struct entry *line = state->lines.items[state->cursor];
	struct caller callers[MAX_CALLERS];
	size_t to = 0;

	sort_callers(&line->callers, callers);
	for (size_t i = 0; state->has_caller && i < line->callers.count; i++)
		if (entry_same_caller(line, &callers[i], &state->caller))
			to = i + by;
	if (to >= line->callers.count)
		return false;
	state->caller = callers[to];
	state->has_caller = true;
	state->reveal_caller = true;
	return true;
}

/* Past the first or last caller, and by pages, the text scrolls. */
static bool move_among_callers(struct state *state, enum action action)
{
	if (!state_opens_callers(state))
		return false;
	return action == ACTION_DOWN ? select_caller(state, 1) :
	       action == ACTION_UP && state->has_caller && select_caller(state, -1);
}

static void move(struct state *state, long by)
{
	/* The first step down is onto the first line. */
	size_t to = step(state->cursor, by - !state->has_selection);

	if (state->screen != SCREEN_LINES)
		state->first_of_text = step(state->first_of_text, by);
	else if (state->lines.count)
		select_line(state, min_u64(to, state->lines.count - 1));
}

/* The key that opens a screen also closes it. */
static void toggle_screen(struct state *state, enum screen screen)
{
	state->screen = state->screen == screen ? SCREEN_LINES : screen;
	state->first_of_text = 0;
}

/* Opens the caller's own line in the view by caller, which alone has its stacks. */
static void open_caller(struct state *state)
{
	const struct entry *line = state->lines.items[state->cursor];

	select_caller(state, 0);
	state->origin = state->selection;
	state->view = &views[VIEW_CALLER];
	entry_init(&state->selection, state->view, state->of_holds, &(struct row_key){
		line->example.key.lock, state->caller.stack, .type = state->caller.type,
	});
	state->selection.types = BIT_ULL(state->caller.type);
	state->first_of_text = 0;
}

static void close_caller(struct state *state)
{
	entry_deinit(&state->selection);
	state->selection = state->origin;
	state->origin = (struct entry){};
	state->view = state->selection.view;
	state->first_of_text = 0;
	state->reveal_caller = true;
}

static void go_back(struct state *state)
{
	if (state->screen == SCREEN_LINES)
		drop_selection(state);
	if (state->screen == SCREEN_DETAILS && state->origin.view)
		close_caller(state);
	else
		state->screen = SCREEN_LINES;
}

static void open_line(struct state *state)
{
	if (state_opens_callers(state)) {
		open_caller(state);
	} else if (state->screen != SCREEN_LINES) {
		go_back(state);
	} else if (state->lines.count) {
		select_line(state, state->cursor);
		state->has_caller = false;
		toggle_screen(state, SCREEN_DETAILS);
	}
}

static void group_by(struct state *state, const struct view *view)
{
	if (state->of_holds && view == &views[VIEW_OWNER])
		view = &views[VIEW_TASK];
	if (view != state->view)
		drop_selection(state);
	state->view = view;
	state->screen = SCREEN_LINES;
}

static void next_view(struct state *state)
{
	group_by(state, &views[(state->view - views + 1) % (state->of_holds ? NR_HOLD_VIEWS : NR_VIEWS)]);
}

static void toggle_holds(struct state *state)
{
	if (!state->hold_sort) {
		toggle_screen(state, SCREEN_NO_HOLDS);
		return;
	}
	state->of_holds = !state->of_holds;
	drop_selection(state);
	group_by(state, state->view);
}

/* @by is 1 or -1. The ceiling is skipped: it needs the holds of each lock, task and CPU of the whole run. */
static void shift_sort(struct state *state, int by)
{
	if (!state->of_holds) {
		state->sort = &fields[(state->sort - fields + nr_fields + by) % nr_fields];
		return;
	}
	do {
		state->hold_sort = &hold_fields[(state->hold_sort - hold_fields + NR_HOLD_FIELDS + by) %
						NR_HOLD_FIELDS];
	} while (!state->hold_sort->value);
}

static long distance_of(const struct state *state, enum action action)
{
	const long page = (long)max_u64(state->page_height, 1);
	const long distances[NR_ACTIONS + 1] = {
		[ACTION_UP] = -1, [ACTION_PAGE_UP] = -page, [ACTION_FIRST] = -INT_MAX,
		[ACTION_DOWN] = 1, [ACTION_PAGE_DOWN] = page, [ACTION_LAST] = INT_MAX,
	};

	return distances[action];
}

void state_act(struct state *state, enum action action)
{
	/* These leave the opened caller, and apply to the view that it was opened from. */
	if (state->origin.view && (action <= ACTION_HOLDS || action == ACTION_MESSAGES || action == ACTION_HELP))
		close_caller(state);
	switch (action) {
	case ACTION_NEXT_VIEW:
		next_view(state);
		break;
	case ACTION_HOLDS:
		toggle_holds(state);
		break;
	case ACTION_NEXT_SORT:
		shift_sort(state, 1);
		break;
	case ACTION_PREVIOUS_SORT:
		shift_sort(state, -1);
		break;
	case ACTION_PERIOD:
		state->since_start = !state->since_start;
		break;
	case ACTION_OPEN:
		open_line(state);
		break;
	case ACTION_BACK:
		go_back(state);
		break;
	case ACTION_PAUSE:
		state->paused = !state->paused;
		break;
	case ACTION_MESSAGES:
		toggle_screen(state, SCREEN_MESSAGES);
		break;
	case ACTION_HELP:
		toggle_screen(state, SCREEN_HELP);
		break;
	default:
		if (action < ACTION_NEXT_VIEW)
			group_by(state, &views[action]);
		else if (distance_of(state, action) && !move_among_callers(state, action))
			move(state, distance_of(state, action));
	}
	state_refresh(state);
}
