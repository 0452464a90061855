/* SPDX-License-Identifier: GPL-2.0-only */
/* "lockctl report --folded": stacks for flamegraph.pl and speedscope, as "task;outer;inner WEIGHT". */
#ifndef OUTPUT_REPORT_FOLDED_H
#define OUTPUT_REPORT_FOLDED_H

#include <stdio.h>

#include "query/diff.h"

#define FRAME_SEPARATOR	";"

/* With call sites, a frame is its name, and perhaps an offset and a source line, with this between them. */
#define SITE_SEPARATOR	"\t"

#define NR_WEIGHTS	2

enum stack_kind {
	STACKS_OF_WAITS,	/* end with the lock class; the weight is the total wait */
	STACKS_OF_CPU,		/* the weight is CPU time, or events if that is not known */
	STACKS_OF_OWNERS,	/* as of waits, but with the task and the stack that were waited for */
};

struct folded_stack {
	char *frames;		/* escaped, so that only the separators are semicolons and tabs */
	u64 weights[NR_WEIGHTS];	/* the second is 0 unless said otherwise */
};

struct folded {
	struct folded_stack *items;	/* the heaviest first; their weights add up to the recording's */
	size_t count;
	enum stack_kind kind;
	double scales[NR_WEIGHTS];	/* what each weight counts for in that order */
};

void fold_stacks(const struct recording *recording, enum stack_kind kind, struct folded *folded);

/* The same with call sites. Samples weigh their events, as in the tables, and then their number. */
void fold_call_sites(const struct recording *recording, enum stack_kind kind, struct folded *folded);

/*
 * The waits or samples that @diff compares, with a weight for each side; the scales make those costs.
 * Frames have stable names, and there are no tasks, whose names change from boot to boot.
 */
void fold_diff(const struct diff *diff, enum stack_kind kind, struct folded *folded);

/*
 * Keeps the heaviest @whole stacks. The others are cut down to the frames that the tables have too,
 * so that those keep their shares, or to no frame if that still leaves more than @cut.
 */
void folded_limit(struct folded *folded, size_t whole, size_t cut);

void folded_deinit(struct folded *folded);
void print_folded(FILE *out, const struct folded *folded);

#endif
