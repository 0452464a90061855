/* SPDX-License-Identifier: GPL-2.0-only */
/* What top shows of a line that is opened. */
#ifndef TOP_DETAILS_H
#define TOP_DETAILS_H

#include "top/state.h"
#include "top/textbuf.h"

/* Both are of the selected line, which there must be. */
void details_add(struct textbuf *buf, const struct state *state);

/* Its split and its longest hold, in BRIEF_ROWS rows. */
#define BRIEF_ROWS	2
void details_add_brief(struct textbuf *buf, const struct state *state);

#endif
