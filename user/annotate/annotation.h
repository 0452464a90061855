/* SPDX-License-Identifier: GPL-2.0-only */
/* The result of annotate(), private to this folder. Its strings are not escaped. */
#ifndef ANNOTATE_ANNOTATION_H
#define ANNOTATE_ANNOTATION_H

#include <string.h>

#include "annotate/annotate.h"
#include "annotate/isa.h"

/* A row without bytes holds the hits at an address where no instruction starts. */
struct instruction {
	u64 address;
	const unsigned char *bytes;
	size_t size;
	char *text;
	struct behaviour behaviour;
	bool branches;		/* directly, to @target */
	u64 target;
	char *target_name;	/* "function+0x1f", or NULL */
	struct position position;
	struct position inlined_at;	/* the line in this function, if @position is inlined */
	char *source;		/* the text at @position, or NULL */
	struct sample_sums hits;
	size_t spot;		/* its rank among the hottest spots, from 1; or 0 */
	size_t cause_of;	/* the rank of the hottest spot that it may have caused, or 0 */
};

/* By address. */
struct listing {
	struct instruction *items;
	size_t count;
};

struct cause {
	const struct instruction *instruction;
	u32 distance;		/* 1: it runs just before the spot */
};

/* Nearest first. */
struct cause_list {
	struct cause *items;
	size_t count;
};

struct spot {
	const struct instruction *instruction;
	struct cause_list causes;
};

/* The hits of all instructions that come from one line, inlined at the same place. */
struct hot_line {
	const struct instruction *example;
	struct sample_sums hits;
};

static inline int compare_positions(const struct position *a, const struct position *b)
{
	return compare_u64(a->line, b->line) ?: strcmp(a->file ?: "", b->file ?: "");
}

struct annotation {
	const struct sampling *sampling;
	bool truncated;		/* the recording is truncated */
	const struct function *function;
	const struct isa *isa;
	u64 address;		/* of the function: run-time for the kernel, else link-time */
	struct byte_list code;
	struct sample_sums hits;	/* in the function */
	struct sample_sums total;	/* in all that passed the filters */
	struct listing listing;
	struct {
		struct spot *items;
		size_t count;
	} spots;		/* hottest first */
	struct {
		struct hot_line *items;
		size_t count;
	} lines;		/* likewise */
	char *no_source;	/* why there are no positions, or no text at them; else NULL */
};

/* Orders by events, as shares do. Negative if @a is hotter. */
static inline int compare_hits(const struct sample_sums *a, const struct sample_sums *b)
{
	return compare_u64(b->events, a->events) ?: compare_u64(b->count, a->count);
}

#endif
