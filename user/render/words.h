/* SPDX-License-Identifier: GPL-2.0-only */
/* What all formats call things. Names come out unescaped. */
#ifndef RENDER_WORDS_H
#define RENDER_WORDS_H

#include "query/query.h"

/* Held in a struct, so that it can be returned. */
struct word {
	char text[32];
};

/* In perf's units: "999 ns", "1.50 us", "2.00 s ". The unit takes two columns. */
struct word time_in_column(u64 ns);

/* The same without padding. */
struct word time_in_prose(u64 ns);

/* What a line is about. */
struct subject {
	const char *type;
	const char *name;	/* the caller, the lock's symbol or the task's name */
	u64 address;
	int pid;		/* -1 if the line is of no one task */
	const struct stack *stack;	/* in VIEW_STACK, if there is one */
	struct word scratch;
};

void subject_of(const struct line *line, enum view view, struct subject *subject);

/* The label of @frame, or else its address, written to @scratch. */
const char *frame_name(const struct place *frame, struct word *scratch);

struct reason {
	const char *name;	/* the JSON key */
	const char *meaning;
};

extern const struct reason loss_reasons[NR_LOSSES];
extern const struct reason skip_reasons[__LOCKCTL_SKIP_COUNT];

#endif
