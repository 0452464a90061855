/* SPDX-License-Identifier: GPL-2.0-only */
/* Paths as text. Nothing here touches a file system. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

/* A new string that starts with one slash, and has no doubled or trailing one and no ".". */
char *path_normalize(const char *path);

/* What @path has after @directory, which is "" or starts with a slash; NULL if it lies outside. */
const char *path_below(const char *directory, const char *path);

#endif
