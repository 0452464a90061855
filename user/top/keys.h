/* SPDX-License-Identifier: GPL-2.0-only */
/* The key bindings, whose table is also the help screen, and the decoding of terminal input. */
#ifndef TOP_KEYS_H
#define TOP_KEYS_H

#include "top/keys.h"
#include "top/totals.h"

#define CONTROL(letter)	((letter) & 0x1f)
#define ESCAPE		0x1b

/* Keys that have no character. Any other key is represented by its character. */
enum special_key {
	PRESS_UP = 0x100,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
};

enum action {
	/* The first values are those of enum view_id, whose keys are in views[]. */
	ACTION_NEXT_VIEW = NR_VIEWS,
	ACTION_HOLDS,
	ACTION_NEXT_SORT,
	ACTION_PREVIOUS_SORT,
	ACTION_PERIOD,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_FIRST,
	ACTION_LAST,
	ACTION_OPEN,
	ACTION_BACK,
	ACTION_PAUSE,
	ACTION_MESSAGES,
	ACTION_HELP,
	ACTION_REPAINT,
	ACTION_QUIT,
	NR_ACTIONS,
};

struct binding {
	int keys[4];
	const char *names;	/* NULL if the previous entry's help covers it */
	const char *help;
};

extern const struct binding bindings[NR_ACTIONS];

/* NR_ACTIONS if @key does nothing. */
enum action action_of_key(int key);

/*
 * Decodes bytes into keys. On a serial line TERM is often wrong, so this accepts the escape
 * sequences of all common terminals, and skips any other sequence whole. Zeroed at first.
 */
struct input {
	char sequence[8];	/* starts with the Esc; truncated if it is too long */
	size_t length;
	u64 last_byte_ns;
};

/* The character or enum special_key that @byte completes, or 0. */
int input_feed(struct input *input, unsigned char byte, u64 now_ns);

/* When a lone Esc will count as the Esc key; ~0 if none is pending. */
u64 input_deadline_ns(const struct input *input);

/* ESCAPE if a lone Esc has timed out by @now_ns, or else 0. */
int input_expire(struct input *input, u64 now_ns);

#endif
