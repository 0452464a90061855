/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of source lines. */
#ifndef ANNOTATE_SOURCE_H
#define ANNOTATE_SOURCE_H

#include "annotate/annotation.h"

/* For each instruction whose position is in a regular file that can be read. */
void add_source_text(struct listing *listing);

#endif
