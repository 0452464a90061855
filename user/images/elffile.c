// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "images/elffile.h"

int reopen_regular(int handle)
{
	struct stat status;
	char path[32];

	if (fstat(handle, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = ENOEXEC;
		return -1;
	}
	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	/* Another process's lease on the file would otherwise block. */
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

char *build_id_text(const unsigned char *bytes, size_t size)
{
	char *text = size ? xzalloc(2 * size + 1) : NULL;

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

static void identify(struct elf_file *file)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
	struct stat status;

	if (size > 0)
		file->build_id = build_id_text(bytes, size);
	if (!fstat(file->fd, &status)) {
		file->size = status.st_size;
		file->mtime_ns = timespec_ns(status.st_mtim);
	}
}

int elf_file_reopen(struct elf_file *file, int handle, const char *name, struct error *err)
{
	int fd = reopen_regular(handle);
	Elf *elf;

	if (fd < 0 && errno == ENOEXEC)
		return fail(err, "%s is not a regular file", name);
	if (fd < 0)
		return fail(err, "cannot read %s: %m", name);
	elf_version(EV_CURRENT);
	/* Not mapped, or a file that shrinks meanwhile would raise SIGBUS. */
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf_kind(elf) != ELF_K_ELF) {
		elf_end(elf);
		close(fd);
		return fail(err, "%s is not an ELF file", name);
	}
	*file = (struct elf_file){ elf, fd };
	identify(file);
	return 0;
}

int elf_file_open(struct elf_file *file, const char *path, struct error *err)
{
	int handle = open(path, O_PATH | O_CLOEXEC);
	int ret;

	if (handle < 0)
		return fail(err, "cannot read %s: %m", path);
	ret = elf_file_reopen(file, handle, path, err);
	close(handle);
	return ret;
}

void elf_file_close(struct elf_file *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close(file->fd);
	free(file->build_id);
	*file = (struct elf_file){};
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section;
	     section = elf_nextscn(elf, section))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return section;
	return NULL;
}
