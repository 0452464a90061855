// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "top/keys.h"

#define DELETE	0x7f

const struct binding bindings[NR_ACTIONS] = {
	[ACTION_NEXT_VIEW] = { { '\t' }, "Tab", "switch to the next view" },
	[ACTION_HOLDS] = { { 'H' }, "H", "switch between waits and holds; needs --holds" },
	[ACTION_NEXT_SORT] = { { 's', '>' }, "s S, > <", "sort by the next or the previous field" },
	[ACTION_PREVIOUS_SORT] = { { 'S', '<' } },
	[ACTION_PERIOD] = { { 'a' }, "a", "show totals since the start, or the latest interval" },
	[ACTION_UP] = { { PRESS_UP, 'k' }, "Up Down, k j", "select a line or a caller, or scroll" },
	[ACTION_DOWN] = { { PRESS_DOWN, 'j' } },
	[ACTION_PAGE_UP] = { { PRESS_PAGE_UP, 'b' }, "PgUp PgDn, b f", "move by a page" },
	[ACTION_PAGE_DOWN] = { { PRESS_PAGE_DOWN, 'f' } },
	[ACTION_FIRST] = { { PRESS_HOME, '^' }, "Home End, ^ $",
			   "move to the first or the last line" },
	[ACTION_LAST] = { { PRESS_END, '$' } },
	[ACTION_OPEN] = { { '\r', '\n', PRESS_RIGHT }, "Enter, Right",
			  "open the line, or a caller of an opened line" },
	[ACTION_BACK] = { { ESCAPE, PRESS_LEFT, DELETE, '\b' }, "Esc, Left",
			  "go back, or drop the selection" },
	[ACTION_PAUSE] = { { 'p', ' ' }, "p, Space",
			   "pause or resume the screen; measuring never stops" },
	[ACTION_MESSAGES] = { { 'w' }, "w", "show delays and warnings in full" },
	[ACTION_HELP] = { { 'h', '?' }, "h, ?", "show this help" },
	[ACTION_REPAINT] = { { CONTROL('L') }, "Ctrl-L", "repaint the screen" },
	[ACTION_QUIT] = { { 'q', CONTROL('C'), CONTROL('D') }, "q, Ctrl-C", "quit" },
};

enum action action_of_key(int key)
{
	for (enum view_id id = 0; key && id < NR_VIEWS; id++)
		if (views[id].top_key == key)
			return (enum action)id;
	for (enum action action = 0; key && action < NR_ACTIONS; action++)
		for (size_t i = 0; i < ARRAY_SIZE(bindings[action].keys); i++)
			if (bindings[action].keys[i] == key)
				return action;
	return NR_ACTIONS;
}

/* Three characters at 300 baud. */
#define SEQUENCE_GAP_NS	(100 * NSEC_PER_MSEC)

static const struct {
	int key;
	const char *sequences[4];
} special_keys[] = {
	{ PRESS_UP, { "[A", "OA" } },
	{ PRESS_DOWN, { "[B", "OB" } },
	{ PRESS_RIGHT, { "[C", "OC" } },
	{ PRESS_LEFT, { "[D", "OD" } },
	{ PRESS_PAGE_UP, { "[5~" } },
	{ PRESS_PAGE_DOWN, { "[6~" } },
	{ PRESS_HOME, { "[H", "OH", "[1~", "[7~" } },
	{ PRESS_END, { "[F", "OF", "[4~", "[8~" } },
};

static int key_of_sequence(const char *sequence)
{
	for (size_t i = 0; i < ARRAY_SIZE(special_keys); i++)
		for (size_t j = 0; j < ARRAY_SIZE(special_keys[i].sequences); j++)
			if (!strcmp(sequence, special_keys[i].sequences[j] ?: ""))
				return special_keys[i].key;
	return 0;
}

/* The function keys of the Linux console start with two brackets. */
static bool ends_sequence(const struct input *input, unsigned char byte)
{
	return byte >= '@' && !(input->length == 2 && byte == '[');
}

int input_feed(struct input *input, unsigned char byte, u64 now_ns)
{
	bool after_escape = input->length == 1;
	int key;

	if (byte == ESCAPE) {
		*input = (struct input){ { ESCAPE }, 1, now_ns };
		return after_escape ? ESCAPE : 0;
	}
	if (!input->length || byte < ' ' || (after_escape && byte != '[' && byte != 'O')) {
		*input = (struct input){};
		return byte;
	}
	if (input->length < sizeof(input->sequence) - 1)
		input->sequence[input->length] = (char)byte;
	if (after_escape || !ends_sequence(input, byte)) {
		input->length++;
		input->last_byte_ns = now_ns;
		return 0;
	}
	key = key_of_sequence(input->sequence + 1);
	*input = (struct input){};
	return key;
}

u64 input_deadline_ns(const struct input *input)
{
	return input->length ? input->last_byte_ns + SEQUENCE_GAP_NS : ~0ULL;
}

int input_expire(struct input *input, u64 now_ns)
{
	bool lone = input->length == 1;

	if (now_ns < input_deadline_ns(input))
		return 0;
	*input = (struct input){};
	return lone ? ESCAPE : 0;
}
