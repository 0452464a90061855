/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts samples on instructions, and explains where they pile up. */
#ifndef ANNOTATE_HOT_SPOTS_H
#define ANNOTATE_HOT_SPOTS_H

#include "annotate/annotation.h"

/* Sum up @samples. Hits where no instruction starts get a row of their own in the listing. */
void count_hits(struct annotation *annotation, const struct sample_list *samples);

/* Find at most @limit spots. They point into the listing, which must be complete. */
void find_spots(struct annotation *annotation, size_t limit);

/* Likewise for source lines. */
void find_hot_lines(struct annotation *annotation, size_t limit);

#endif
