/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface that the BTF and DWARF readers share: as much as is needed to find locks, and pointers to them. */
#ifndef TYPES_READER_H
#define TYPES_READER_H

#include "types/types.h"

/* Includes the NUL. No kernel comes near it; it bounds the cost of a corrupt string table. */
#define TYPE_NAME_SIZE	256

/* The nesting limit for structures, and for aliases. Only a cycle goes deeper. */
#define MAX_TYPE_DEPTH	48

enum type_kind {
	TYPE_OTHER,	/* cannot hold a lock */
	TYPE_ALIAS,	/* a typedef, or a qualifier, which has no name */
	TYPE_ARRAY,
	TYPE_STRUCT,
	TYPE_UNION,
};

/* Names, here and in members, are never NULL and live as long as the reader. */
struct type {
	enum type_kind kind;
	const char *name;
	u64 size;		/* of a structure or union */
	u64 length;		/* of an array; 0 if it is flexible */
	struct type_ref target;	/* of an alias, array or pointer */
	bool is_pointer;	/* which is of TYPE_OTHER */
};

struct type_member {
	const char *name;
	u64 offset;		/* in bytes; meaningless for a bit field */
	struct type_ref type;
};

struct type_member_list {
	struct type_member *items;
	size_t count;
};

/* A reader embeds this as its first member. Its functions return false on corrupt data. */
struct type_reader {
	bool (*describe)(struct type_reader *reader, struct type_ref ref, struct type *type);
	/* Only for a type that describe() reports as a structure or union. */
	bool (*list_members)(struct type_reader *reader, struct type_ref ref, struct type_member_list *list);
	/* Only for the variables that the reader has added to its index. */
	bool (*describe_variable)(struct type_reader *reader, struct type_ref ref, struct variable_info *variable);
	/* These two are only for its functions. The name is NULL if it has no code. */
	const char *(*function_name)(struct type_reader *reader, struct type_ref ref);
	bool (*describe_function)(struct type_reader *reader, struct type_ref ref, struct type_ref *result,
				  struct type_member_list *parameters);
	void (*destroy)(struct type_reader *reader);
};

/* Like describe(), but first moves @ref past any aliases and arrays. */
static inline bool describe_element(struct type_reader *reader, struct type_ref *ref, struct type *type)
{
	for (int i = 0; i < MAX_TYPE_DEPTH && reader->describe(reader, *ref, type); i++) {
		if (type->kind != TYPE_ALIAS && type->kind != TYPE_ARRAY)
			return true;
		*ref = type->target;
	}
	return false;
}

#endif
