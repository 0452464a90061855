/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps the module's descriptions of objects until the rows of their waits have come. */
#ifndef CLIENT_OBJECTS_H
#define CLIENT_OBJECTS_H

#include <stdio.h>

#include "client/netlink.h"
#include "lock/object.h"

/* Closed when zeroed. */
struct objects {
	FILE *mountinfo;	/* to poll for changes; NULL if it cannot be opened */
	u64 drained_ns;		/* monotonic_ns() at the last drain */
	struct mount_history mounts;
	struct set recent;	/* when this has too many, it replaces the next */
	struct set earlier;
};

/* Call this before the capture starts. */
void objects_open(struct objects *objects);
void objects_close(struct objects *objects);

/* At the next drain. That must then include the rows, which may refer to those objects. */
bool objects_will_forget(const struct objects *objects);

/* Call this after each drain, before its messages are passed to the next two. */
void objects_next_drain(struct objects *objects);

/* For a message with LOCKCTL_ROW_OBJECT. */
void objects_read(struct objects *objects, const struct nlattr **attrs);

/* Adds the object of a row of waits to the @object of its lock. */
void objects_add_waits(const struct objects *objects, const struct nlattr **attrs, struct lock_object *object);

#endif
