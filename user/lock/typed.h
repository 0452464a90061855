/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks up a lock that a user has typed in the running kernel. */
#ifndef LOCK_TYPED_H
#define LOCK_TYPED_H

#include "lock/class.h"
#include "util/spelling.h"

/* As respell_lock(). */
int respell_in_kernel(struct catalog *catalog, const char *typed, struct spelling *spelling, struct error *err);

/* As select_locks(), but for any spelling. Replaces the allocated *@name with the one that it used. */
int select_typed_locks(struct catalog *catalog, char **name, struct lock_set *set, struct error *err);

#endif
