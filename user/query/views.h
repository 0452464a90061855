/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways to group rows into lines. */
#ifndef QUERY_VIEWS_H
#define QUERY_VIEWS_H

#include "recording/recording.h"

enum view {
	VIEW_CALLER,
	VIEW_STACK,		/* by caller, with a line for each stack */
	VIEW_LOCK,
	VIEW_CLASS,
	VIEW_TASK,
	VIEW_CGROUP,
	VIEW_OWNER,
	VIEW_OWNER_STACK,	/* by owner, with a line for each stack */
	NR_VIEWS,
};

/* What a capture must record for @view: a sum of enum lockctl_key. */
u32 view_key(enum view view);

/* An order in which rows are equal if they belong to one line. */
int view_compare(enum view view, const struct row_key *a, const struct row_key *b);

#endif
