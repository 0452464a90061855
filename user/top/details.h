/* SPDX-License-Identifier: GPL-2.0-only */
/* An opened line: all its figures, its callers and its histogram. */
#ifndef TOP_DETAILS_H
#define TOP_DETAILS_H

#include "top/page.h"
#include "top/state.h"

/* Of the selected line, which there must be. */
void details_add(struct page *page, const struct state *state);

#endif
