/* SPDX-License-Identifier: GPL-2.0-only */
/* What a variable that is named without an offset holds: one lock, several, or none. */
#ifndef LOCK_CONTENTS_H
#define LOCK_CONTENTS_H

#include "lock/class.h"

/*
 * select_locks() has added @name to @set, which for a variable is the lock at its start. Add every
 * other lock inside it, except the addresses in @taken. @taken gets those that are added; it may
 * be the set's own list.
 */
void select_inside_variable(struct catalog *catalog, const char *name, struct lock_set *set,
			    struct u64_list *taken);

/* Is @name a variable of the kernel image that neither its name nor its type shows to have a lock? */
bool variable_may_have_no_lock(struct catalog *catalog, const char *name);

#endif
