/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a terminal's bytes to keys. On a serial line TERM seldom names what is at the other end, so
 * this knows the sequences of all common terminals at once, and passes over any other whole.
 */
#ifndef TOP_INPUT_H
#define TOP_INPUT_H

#include "top/keys.h"

/* Zeroed at first. */
struct input {
	char sequence[8];	/* from the Esc on; the start of it, if it is longer */
	size_t length;
	u64 last_byte_ns;
};

/* The character or enum special_key that @byte completes, or 0. */
int input_feed(struct input *input, unsigned char byte, u64 now_ns);

/* When a lone Esc will count as that key, or never. */
u64 input_deadline_ns(const struct input *input);

/* The key that the silence until @now_ns completes, or 0. */
int input_expire(struct input *input, u64 now_ns);

#endif
