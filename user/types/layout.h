/* SPDX-License-Identifier: GPL-2.0-only */
/* Flattens a structure into the list of its locks. */
#ifndef TYPES_LAYOUT_H
#define TYPES_LAYOUT_H

#include "types/reader.h"
#include "types/types.h"

/*
 * The locks are sorted by offset, then name. The number of members visited is subtracted from
 * @quota. Returns NULL if that runs out, or if the type is corrupt.
 */
struct layout *layout_build(struct type_reader *reader, struct type_ref ref, u64 *quota);

/* The same for the type of a variable, which can be an array or a union. The layout has no name. */
struct layout *layout_build_variable(struct type_reader *reader, struct type_ref ref, u64 *quota);

/* Is "struct @name" a lock, or unnamed, or another whose locks are named after what contains it? */
bool structure_is_generic(const char *name);

bool layout_equal(const struct layout *a, const struct layout *b);

/* @layout may be NULL. */
void layout_free(struct layout *layout);

#endif
