/* SPDX-License-Identifier: GPL-2.0-only */
/* Paths as text, and the mount table. */
#ifndef UTIL_PATH_H
#define UTIL_PATH_H

#include "util/types.h"

/* A new string that starts with one slash, and has no doubled or trailing one and no ".". */
char *path_normalize(const char *path);

/* The part of @path after @directory: "" or starting with a slash. NULL if @path is outside it. */
const char *path_below(const char *directory, const char *path);

/*
 * The remaining functions are for paths in a cgroup namespace. These are relative to its root, so a
 * path outside it starts with "/..". This one returns N if @path is "/.." N times, or else 0.
 */
size_t path_levels_up(const char *path);

/* Is @path @directory, or below it? */
bool path_contains(const char *directory, const char *path);

/* A new string: @path as seen from @root. Both are normalized, and have no "..". */
char *path_from(const char *root, const char *path);

struct mount {
	const char *type;
	const char *root;	/* the file system's directory that is mounted */
	const char *point;
	u64 device;		/* as in stat() */
};

/* Read on first use and only once, because that is slow on a large machine. Zeroed at first. */
struct mounts {
	char *text;
	struct mount *items;
	size_t count;
};

/* Parse @text, in the format of /proc/self/mountinfo. @mounts takes ownership of it. */
void mounts_parse(struct mounts *mounts, char *text);

/* The mount of @type that exposes the largest part of its file system, or NULL. */
const struct mount *mounts_find(struct mounts *mounts, const char *type);
void mounts_deinit(struct mounts *mounts);

#endif
