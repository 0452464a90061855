/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the locks lie in the kernel's structures, from its BTF or DWARF. */
#ifndef TYPES_TYPES_H
#define TYPES_TYPES_H

#include "util/error.h"
#include "util/memory.h"

struct lock_member {
	u64 offset;		/* from the start of the outermost structure */
	u64 types;		/* bit N if a wait for it can be of type N */
	char *name;		/* after the innermost named structure: "inode.i_rwsem" */
};

/* A structure with every lock in it, at any depth. Those in a union can share an offset. */
struct layout {
	char *name;
	u64 size;
	struct lock_member *items;
	size_t count;
};

/* Opaque to all but the type_reader that returned it. */
struct type_ref {
	void *handle;
	u32 id;
};

/* A variable at file scope. */
struct variable_info {
	const char *name;
	struct type_ref type;
	u64 address;		/* at link time */
	bool has_address;	/* DWARF has addresses, and BTF does not */

	/* The reader does not fill in the rest. */
	const char *structure;	/* its type or element type; "" if a union or unnamed */
	bool resolved;		/* @layout is final, even if it is NULL */
	struct layout *layout;
};

struct types;

/* @directory is like /sys/kernel/btf: "vmlinux", and a split file for each module. */
int types_from_btf(struct types **types, const char *directory, struct error *err);

/* From an ELF file's DWARF, or failing that from its .BTF section. */
int types_from_elf(struct types **types, const char *path, struct error *err);

/* @types may be NULL. */
void types_free(struct types *types);

/*
 * The layout of "struct @name", which lives as long as @types. NULL if @types is NULL, if there is
 * no such structure, or if it has several definitions that differ.
 */
const struct layout *types_layout(struct types *types, const char *name);

struct container {
	const char *name;	/* lives as long as the types */
	bool is_member;		/* it is itself embedded in another structure */
};

struct container_list {
	struct container *items;
	size_t count;
};

/*
 * Fill the empty @list with "struct @name" and every structure that contains it. Here and below,
 * @types may be NULL.
 */
void types_containers(struct types *types, const char *name, struct container_list *list);

/* Append the name of each structure that has a member called @field. */
void types_with_field(struct types *types, const char *field, struct string_list *names);

/* Are there variables called @name, and are all of them numbers or pointers, or arrays of those? */
bool types_variable_is_scalar(struct types *types, const char *name);

/* The variables that are structures or unions, or arrays of them, in the order of their names. */
struct variable_info *types_variables(struct types *types, size_t *count);
struct variable_info *types_variables_named(struct types *types, const char *name, size_t *count);

/* Do the variables include ordinary globals? DWARF has those; BTF has only per-CPU variables. */
bool types_have_globals(struct types *types);

/* The locks in @variable that have a struct.member name. NULL if its type is corrupt. */
const struct layout *types_variable_layout(struct types *types, struct variable_info *variable);

/* Append those that start with @prefix, except the ones that no lock is named after. */
void types_list_structures(struct types *types, const char *prefix, struct string_list *names);

/* For the functions of types/pointee.h. NULL if @types is. */
struct pointees *types_pointees(struct types *types);

#endif
