// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "base/memory.h"
#include "base/path.h"

char *path_normalize(const char *path)
{
	char *copy __autofree = xstrdup(path);
	char *normal = xzalloc(strlen(path) + sizeof("/")), *end = normal, *state;

	*normal = '/';
	for (char *part = strtok_r(copy, "/", &state); part; part = strtok_r(NULL, "/", &state))
		if (strcmp(part, ".") != 0)
			end = stpcpy(stpcpy(end, "/"), part);
	return normal;
}

const char *path_below(const char *directory, const char *path)
{
	size_t length = strcmp(directory, "/") ? strlen(directory) : 0;

	if (strncmp(directory, path, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}
