/* SPDX-License-Identifier: GPL-2.0-only */
/* What pointers point to: those that functions take and return, and those in structures. */
#ifndef TYPES_POINTEE_H
#define TYPES_POINTEE_H

#include "types/index.h"

/* As many as every architecture passes in registers. */
#define MAX_PARAMETERS	6

/* A structure, a union or another pointer. There is one for each type, so they compare by address. */
struct pointee {
	struct type_ref ref;
	struct type_ref declared;	/* the same through its typedef, which may be what names a lock */
	const char *name;		/* of a structure; otherwise "" */
	u64 size;
	bool is_generic;		/* see structure_is_generic() */
	bool is_laid_out;
	struct layout *layout;
};

/* Each is NULL if it is no pointer, or points to nothing that can lead to a lock. */
struct prototype {
	struct pointee *result;
	struct pointee *parameters[MAX_PARAMETERS];
};

/* A member that is a pointer. */
struct pointer_member {
	struct pointee *target;
	const char *structure;		/* the innermost one around it that is not generic, or NULL */
	const char *name;
};

/* @reader and @index must outlive the result, which owns all that the functions below return. */
struct pointees *pointees_new(struct type_reader *reader, struct type_index *index);
void pointees_free(struct pointees *pointees);

/* NULL unless "struct @name" has one definition. */
struct pointee *pointee_named(struct pointees *pointees, const char *name);

/* Of the function whose name is the first @length bytes of @name. Empty if it is unknown or ambiguous. */
const struct prototype *prototype_of(struct pointees *pointees, const char *name, size_t length);

/* Never NULL, but empty if the type is corrupt. */
const struct layout *pointee_locks(struct pointees *pointees, struct pointee *pointee);

/* Its target is NULL if there is no pointer at @offset, or if a union has several that differ. */
struct pointer_member pointee_pointer_at(struct pointees *pointees, const struct pointee *pointee, u64 offset);

/* The element type of the flexible array at its end, which starts at @offset. NULL if there is none. */
struct pointee *pointee_flexible_array(struct pointees *pointees, const struct pointee *pointee, u64 *offset);

#endif
