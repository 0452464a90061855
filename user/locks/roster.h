/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that could be given as a LOCK, found without measuring. */
#ifndef LOCKS_ROSTER_H
#define LOCKS_ROSTER_H

#include "locks/catalog.h"

/* Append those that start with @prefix, in no order and some of them twice. */
void roster_fill(struct catalog *catalog, const char *prefix, struct string_list *names);

#endif
