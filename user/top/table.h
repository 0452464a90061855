/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of top. Its columns are the fields of waits or those of holds, by their index. */
#ifndef TOP_TABLE_H
#define TOP_TABLE_H

#include "top/state.h"
#include "top/textbuf.h"

size_t nr_columns(const struct state *state);
size_t sort_column(const struct state *state);

/* NULL for a field that top does not have. */
const char *column_heading(const struct state *state, size_t column);
struct short_text column_text(const struct state *state, size_t column, const struct entry *entry);

/* What the view is called, which for holds by caller is "site". */
const char *view_name(const struct state *state);

/* The name of a line, with its type and object where it has them. A new string. */
char *line_title(const struct entry *entry);

/* The line's address or pid. Empty if it has neither. */
struct short_text line_label(const struct entry *entry);

/* The lines of @state from @first on, and at most @count of them. */
void table_add(struct textbuf *buf, const struct state *state, size_t first, size_t count, bool with_heading);

#endif
