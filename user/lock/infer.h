/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells what a lock is from the code that takes it, where its memory does not. */
#ifndef LOCK_INFER_H
#define LOCK_INFER_H

#include "lock/form.h"

struct inference {
	const char *member;		/* or NULL */
	struct string_list candidates;	/* members that its callers disagree on */
	struct string_list functions;	/* that take it, sorted */
	struct variable_place variable;	/* if its symbol is not NULL */
	bool is_in_array;		/* that variable is a table of such locks */
	bool is_whole;			/* or has no other */
	const char *part;		/* or is a lock with this one inside, such as "wait_lock" */
};

/* Returns an inference for each lock of @recording, which is empty unless it is named_by_callers. */
struct inference *infer_locks(struct catalog *catalog, const struct recording *recording);
void inferences_free(struct inference *inferences, size_t count);

#endif
