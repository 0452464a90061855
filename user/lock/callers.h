/* SPDX-License-Identifier: GPL-2.0-only */
/* Selects locks by the call sites that take them. */
#ifndef LOCK_CALLERS_H
#define LOCK_CALLERS_H

#include "lock/class.h"

/*
 * Searches all of the kernel's code for the sites that take the member, which is in the structures
 * @containers. Returns false, having selected nothing, if there are no types or the code cannot be read.
 */
bool callers_select(const struct selection *selection, const struct container_list *containers);

/* For names of the form lock@FUNCTION. See struct name_form. */
bool caller_form_matches(struct catalog *catalog, const char *name);
int caller_form_select(const struct selection *selection, struct error *err);

#endif
