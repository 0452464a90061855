/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user has chosen to see, and how keys change that. */
#ifndef TOP_STATE_H
#define TOP_STATE_H

#include "top/keys.h"
#include "top/totals.h"

enum screen {
	SCREEN_LINES,
	SCREEN_DETAILS,		/* of the selected line */
	SCREEN_MESSAGES,
	SCREEN_HELP,
	SCREEN_NO_HOLDS,	/* says how to get them */
};

struct entry_list {
	const struct entry **items;
	size_t count;
};

/* The caller sets the first five, leaves the rest zeroed, and calls state_refresh(). */
struct state {
	const struct snapshot *snapshot;
	const struct view *view;
	const struct field *sort;
	const struct hold_field *hold_sort;	/* NULL if holds are not measured */
	bool of_holds;			/* the lines are holds, and not waits */

	enum screen screen;
	bool since_start;
	bool paused;
	struct entry_list lines;	/* in order */
	bool has_selection;
	struct entry selection;		/* is empty; shown if the selected line has disappeared */
	size_t cursor;			/* where the selected line is */
	bool has_caller;
	struct caller caller;		/* the one that is selected in the opened line */
	struct entry origin;		/* is empty; with a view, the line whose caller is opened */

	/* Only the layout knows what fits, so it corrects these. */
	size_t first_line;
	size_t first_of_text;		/* on the other screens */
	size_t page_height;
	bool reveal_caller;		/* scroll to it, once */
};

void state_deinit(struct state *state);

/* Call it whenever the snapshot has changed. */
void state_refresh(struct state *state);

/* The caller handles ACTION_REPAINT and ACTION_QUIT. */
void state_act(struct state *state, enum action action);

/* Whether the opened line has callers that can be selected and opened in turn. */
bool state_opens_callers(const struct state *state);

const struct totals *state_totals(const struct state *state);
const struct view_totals *state_view_totals(const struct state *state);

#endif
