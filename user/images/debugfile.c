// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "images/debugfile.h"

#define CRC32_POLYNOMIAL	0xedb88320

/* That takes some seconds. */
#define MAX_CHECKSUMMED		(2ULL << 30)

static u32 crc32_of_file(int fd)
{
	unsigned char block[16384];
	u32 table[256], crc = ~0U;
	ssize_t size;

	for (u32 i = 0; i < ARRAY_SIZE(table); i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = (table[i] >> 1) ^ (table[i] & 1 ? CRC32_POLYNOMIAL : 0);
	}
	for (off_t at = 0; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		for (ssize_t i = 0; i < size; i++)
			crc = table[(crc ^ block[i]) & 0xff] ^ (crc >> 8);
	return ~crc;
}

static bool belongs_to(const struct elf_file *debug, const struct elf_file *file, u32 crc)
{
	/* A link may have the name of the file itself, which then is the first to be found. */
	if (debug->size == file->size && debug->mtime_ns == file->mtime_ns)
		return false;
	if (file->build_id)
		return debug->build_id && !strcmp(debug->build_id, file->build_id);
	return debug->size <= MAX_CHECKSUMMED && crc32_of_file(debug->fd) == crc;
}

static void add_linked_places(struct string_list *places, const char *path, const char *link,
			      const char *directory)
{
	const char *slash = strrchr(path, '/');
	int length = slash ? (int)(slash + 1 - path) : 0;

	*append(places) = xasprintf("%.*s%s", length, path, link);
	*append(places) = xasprintf("%.*s.debug/%s", length, path, link);
	*append(places) = xasprintf("%s/%.*s%s", directory, length, path, link);
}

void debug_file_open(struct elf_file *debug, const struct elf_file *file, const char *path,
		     const char *directory)
{
	GElf_Word crc = 0;
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &crc);
	struct string_list places = {};
	struct error ignored;

	if (file->build_id)
		*append(&places) = xasprintf("%s/.build-id/%.2s/%s.debug", directory,
					     file->build_id, file->build_id + 2);
	if (link && path && !strchr(link, '/'))
		add_linked_places(&places, path, link, directory);
	for (size_t i = 0; i < places.count && !debug->elf; i++)
		if (!elf_file_open(debug, places.items[i], &ignored) &&
		    !belongs_to(debug, file, crc))
			elf_file_close(debug);
	string_list_deinit(&places);
}
