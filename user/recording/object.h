/* SPDX-License-Identifier: GPL-2.0-only */
/* The object that a lock was in during its waits, such as a file, a socket or a process. */
#ifndef RECORDING_OBJECT_H
#define RECORDING_OBJECT_H

#include "lockctl.h"
#include "util/types.h"

/* Unknown when zeroed. */
struct lock_object {
	char *name;		/* such as "/tmp/dir" or "process 12 (sh)": any bytes; or NULL */
	u32 id;			/* as LOCKCTL_ROW_OBJECT_ID; 0 if the object is never freed */
	u64 lead_ns;		/* its wait time, less that of any other objects */
	bool several;		/* other objects had this address too */
	bool partial;		/* the object of some waits is not known */
	enum lockctl_object_kind kind;	/* to check it against the lock's name; not saved */
};

/*
 * Merge in the object of later waits for the same lock. An object that has had more than half of
 * the wait time is the one that stays.
 */
void lock_object_add(struct lock_object *object, const struct lock_object *more);

/* Free the name, which leaves the object unknown. */
void lock_object_reset(struct lock_object *object);

/* What to show, as a new string that is not escaped. NULL if no object is known. */
char *lock_object_text(const struct lock_object *object);

#endif
