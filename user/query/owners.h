/* SPDX-License-Identifier: GPL-2.0-only */
/* Divides the waiting for each lock among those who held it meanwhile. */
#ifndef QUERY_OWNERS_H
#define QUERY_OWNERS_H

#include "recording/recording.h"

#define ALL_SLICES	(~0U)

struct row_list {
	const struct row **items;
	size_t count;
};

struct owner_shares {
	struct row *items;
	size_t count;
};

/*
 * Replaces @rows with pointers into the empty @shares. Each wait still counts once, for the owner
 * that it waited for most. Its time moves to rows without a count, one for each holder in @slice.
 */
void divide_among_holders(const struct recording *recording, u32 slice, struct row_list *rows,
			  struct owner_shares *shares);

#endif
