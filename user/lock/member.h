/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of the form struct.member, such as inode.i_rwsem. */
#ifndef LOCK_MEMBER_H
#define LOCK_MEMBER_H

#include "lock/form.h"

/* See struct name_form. */
bool member_form_matches(struct catalog *catalog, const char *name);
int member_form_select(const struct selection *selection, struct error *err);
const char *member_form_identify(struct naming *naming);
void member_form_list(const struct name_list *list);

#endif
