/* SPDX-License-Identifier: GPL-2.0-only */
/* The DWARF of the kernel or of a module, from a file that has the build ID of the code that ran. */
#ifndef ELF_KERNEL_DWARF_H
#define ELF_KERNEL_DWARF_H

#include <elfutils/libdwfl.h>

#include "elf/given_files.h"
#include "elf/srcline.h"

/* The code that ran. */
struct kernel_build {
	const char *module;	/* NULL for the kernel's image */
	const char *build_id;	/* these two are NULL if they are not known */
	const char *release;
};

/* A function in a file, or in the running kernel. */
struct kernel_function {
	char *name;		/* demangled */
	u64 address;
	u64 size;		/* 0 if it is not known */
};

struct kernel_function_list {
	struct kernel_function *items;
	size_t count;
};

/* Closed when zeroed. */
struct kernel_dwarf {
	bool is_module;
	struct elf_file found;	/* closed if the file is a given one */
	Dwfl *session;
	struct line_reader lines;
	struct kernel_function_list symbols;	/* by name and address */
};

/* Tries @given, and then the usual paths. The error completes "no source lines: ". */
int kernel_dwarf_open(struct kernel_dwarf *dwarf, const struct kernel_build *build,
		      const struct given_files *given, struct error *err);
void kernel_dwarf_close(struct kernel_dwarf *dwarf);

/*
 * The file's symbol for @loaded, or NULL if that is uncertain. @neighbours are other functions of the
 * same kernel or module, as they were loaded. They may include @loaded.
 */
const struct kernel_function *kernel_dwarf_find(const struct kernel_dwarf *dwarf,
						const struct kernel_function *loaded,
						const struct kernel_function_list *neighbours);

#endif
