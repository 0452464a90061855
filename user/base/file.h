/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/types.h"

/*
 * Everything up to the end of the file, with a NUL after it, or NULL and errno.
 * @size may be NULL. Sizes are not trusted, so /proc files and pipes work.
 */
char *read_descriptor(int fd, size_t *size);
char *read_file(const char *path, size_t *size);

#endif
