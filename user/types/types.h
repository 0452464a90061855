/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the locks lie in the kernel's structures, from its BTF or DWARF. */
#ifndef TYPES_TYPES_H
#define TYPES_TYPES_H

#include "base/error.h"

struct lock_member {
	u64 offset;		/* from the start of the outermost structure */
	u64 types;		/* bit N if a wait for it can be of type N */
	char *name;		/* by the innermost structure of its own: "inode.i_rwsem" */
};

/* A structure with every lock in it, at any depth. Those in a union can share an offset. */
struct layout {
	char *name;
	u64 size;
	struct lock_member *items;
	size_t count;
};

struct types;

/* @directory is like /sys/kernel/btf: "vmlinux", and a split file for each module. */
int types_from_btf(struct types **types, const char *directory, struct error *err);

/* From an ELF file's DWARF, or failing that from its .BTF section. */
int types_from_elf(struct types **types, const char *path, struct error *err);

/* Takes NULL. */
void types_free(struct types *types);

/*
 * The layout of "struct @name", which lasts as long as @types. NULL if @types is NULL, if
 * there is no such structure, or if there are several that differ.
 */
const struct layout *types_layout(struct types *types, const char *name);

#endif
