/* SPDX-License-Identifier: GPL-2.0-only */
/* The structures of a type_reader by name, with their cached layouts, and its variables and functions. */
#ifndef TYPES_INDEX_H
#define TYPES_INDEX_H

#include "types/reader.h"
#include "util/set.h"

struct type_definition {
	struct type_ref type;
	u64 fingerprint;
};

struct index_entry {
	char *name;
	struct type_definition *items;
	size_t count;
	bool resolved;		/* @layout is final, even if it is NULL */
	struct layout *layout;
};

/* Empty when zeroed. */
struct type_index {
	struct set entries;
	struct {
		struct type_ref *items;
		size_t count;
	} variables, functions;	/* for describe_variable() and describe_function() */
};

/* An unknown @name gets an entry with no definitions. */
struct index_entry *type_index_get(struct type_index *index, const char *name);

/* Of the definitions of one name with equal fingerprints, only the first is kept. */
void type_index_define(struct type_index *index, const char *name, struct type_ref type,
		       u64 fingerprint);

void type_index_deinit(struct type_index *index);

/* Fill the empty @list with "struct @name", of @size bytes, and all that contain it. */
void type_index_find_containers(struct type_reader *reader, const struct type_index *index, const char *name, u64 size,
				struct container_list *list);

#endif
