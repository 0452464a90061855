// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "elf/given_files.h"

bool has_build_id(const struct elf_file *file, const char *build_id)
{
	return file->build_id && build_id && !strcmp(file->build_id, build_id);
}

static const struct elf_file *open_given(struct given_files *given, const char *path, struct error *err)
{
	struct given_file *item = append(given);

	item->path = path;
	return elf_file_open(&item->file, path, err) ? NULL : &item->file;
}

static int open_vmlinux(struct given_files *given, const char *path, const char *build_id,
			struct error *err)
{
	const struct elf_file *file = open_given(given, path, err);

	if (!file)
		return fail(err, "%s; --vmlinux takes the uncompressed image", err->message);
	if (!build_id)
		return fail(err, "the recording has no kernel build ID to check %s against; leave out --vmlinux",
			    path);
	if (!has_build_id(file, build_id))
		return fail(err, "%s is not the kernel that ran: its build ID is %s, not %s; give that one, or leave out --vmlinux",
			    path, file->build_id ?: "missing", build_id);
	return 0;
}

int given_files_open(struct given_files *given, const char *vmlinux, const char *build_id,
		     const struct string_list *others, struct error *err)
{
	given->vmlinux = vmlinux;
	if (vmlinux && open_vmlinux(given, vmlinux, build_id, err))
		return -1;
	for (size_t i = 0; i < others->count; i++)
		if (!open_given(given, others->items[i], err))
			return -1;
	return 0;
}

void given_files_deinit(struct given_files *given)
{
	for (size_t i = 0; i < given->count; i++)
		elf_file_close(&given->items[i].file);
	free(given->items);
}
