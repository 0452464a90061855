/* SPDX-License-Identifier: GPL-2.0-only */
/* The locks inside global and per-CPU variables, such as the mmap_lock of init_mm. */
#ifndef LOCK_GLOBALS_H
#define LOCK_GLOBALS_H

#include "lock/form.h"

/* The locks in @symbol, or NULL if its type is not known. Valid until the next use of @catalog. */
const struct layout *global_layout(struct catalog *catalog, const struct symbol *symbol);

/* Select the member in every variable that is known to have it. @containers are the structures that do. */
void globals_select(const struct selection *selection, const struct container_list *containers);

/* Warn if other variables may have it. */
void globals_warn(const struct selection *selection);

/* For a spinlock inside a variable that is itself a lock, such as cgroup_mutex.wait_lock. See struct name_form. */
bool inner_form_matches(struct catalog *catalog, const char *name);
int inner_form_select(const struct selection *selection, struct error *err);

#endif
