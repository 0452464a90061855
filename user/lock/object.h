/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the objects that locks are in. */
#ifndef LOCK_OBJECT_H
#define LOCK_OBJECT_H

#include "ksym/symbols.h"
#include "recording/recording.h"
#include "util/path.h"

#define OLDER_MOUNT_TABLES	2

/*
 * A description reaches the tool up to two drains after it was taken, and its device number may have
 * gone to another file system since. So only a mount that is older than that gives it a full path.
 */
struct mount_history {
	struct mounts now;
	struct mounts older[OLDER_MOUNT_TABLES];	/* before each drain; zeroed if nothing changed */
};

/* Call this at each drain. @mountinfo is NULL if that has not changed, and is taken over otherwise. */
void mount_history_add(struct mount_history *history, char *mountinfo);
void mount_history_deinit(struct mount_history *history);

/* A new string, or NULL for an unknown kind of object. */
char *object_name(const struct lockctl_object *object, const struct mount_history *mounts);

/*
 * Once the locks have their names: give those of a CPU or a zone their objects, and drop any object
 * that may have been mistaken. The two lists are as LOCKCTL_INFO_ZONE_LOCK and ZONE_NAME.
 */
void complete_objects(struct recording *recording, const struct u64_list *zone_locks,
		      const struct string_list *zone_names);

/* After that: a lock in a variable whose name is not part of its own gets that variable as its object. */
void add_variable_objects(struct recording *recording, const struct symbols *symbols);

#endif
