/* SPDX-License-Identifier: GPL-2.0-only */
/* Sorts millions of rows by a part of their key that has far fewer values. */
#ifndef QUERY_SORT_H
#define QUERY_SORT_H

#include "query/owners.h"

typedef int (*row_order_fn)(const void *data, const struct row_key *a, const struct row_key *b);

/*
 * A stable sort. @order is called only for distinct values. It may use the members for @key, a mask
 * of enum lockctl_key, and type, context and catch_all.
 */
void sort_rows_by(struct row_list rows, u32 key, row_order_fn order, const void *data);

#endif
