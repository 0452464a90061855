/* SPDX-License-Identifier: GPL-2.0-only */
/* The ELF files that the user gave with --vmlinux and --debug-file. */
#ifndef ELF_GIVEN_FILES_H
#define ELF_GIVEN_FILES_H

#include "elf/elffile.h"
#include "util/memory.h"

struct given_file {
	const char *path;
	struct elf_file file;
};

/* Empty when zeroed. */
struct given_files {
	struct given_file *items;
	size_t count;
	const char *vmlinux;	/* the path of the first, or NULL */
};

/*
 * Fails if one cannot be read, or if @vmlinux does not have the kernel's @build_id. Either of those
 * two may be NULL. The paths are not copied.
 */
int given_files_open(struct given_files *given, const char *vmlinux, const char *build_id,
		     const struct string_list *others, struct error *err);
void given_files_deinit(struct given_files *given);

/* False if either build ID is missing. */
bool has_build_id(const struct elf_file *file, const char *build_id);

#endif
