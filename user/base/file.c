// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

/* Twenty times the largest symbol list; it is here for /dev/zero. */
#define MAX_FILE_SIZE	(512UL << 20)

char *read_descriptor(int fd, size_t *size)
{
	size_t used = 0, room = 4096;
	char *data = xzalloc(room + 1);
	ssize_t got;

	while ((got = read(fd, data + used, room - used)) > 0) {
		used += got;
		if (used == MAX_FILE_SIZE) {
			errno = EFBIG;
			break;
		}
		if (used == room) {
			room *= 2;
			data = must_have(realloc(data, room + 1));
		}
	}
	if (got) {
		free(data);
		return NULL;
	}
	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *data;

	if (fd < 0)
		return NULL;
	data = read_descriptor(fd, size);
	close(fd);
	return data;
}
