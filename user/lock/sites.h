/* SPDX-License-Identifier: GPL-2.0-only */
/* What a call site says about the lock that it takes. Naming and selecting both go by this. */
#ifndef LOCK_SITES_H
#define LOCK_SITES_H

#include "lock/catalog.h"

enum site_kind {
	SITE_UNKNOWN,
	SITE_PARAMETER,		/* the function was given the lock, so its caller knows more */
	SITE_VARIABLE,		/* at the address @offset */
	SITE_MEMBER,
};

struct lock_site {
	enum site_kind kind;
	struct kernel_function *function;	/* that forms the lock's address */
	const char *member;
	struct pointee *structure;	/* that has the lock at @offset; NULL in an array */
	u64 offset;
	u64 loaded_from;		/* as in struct pointer */
	struct pointee *passed;		/* what the callee takes: the lock, or a generic structure around it */
	bool is_indexed;
};

enum memory_kind {
	IN_KMALLOC,
	IN_CACHE,
	IN_VARIABLE,
	IN_OTHER,
};

/* Where a lock is. The offset and size are those in its slab object or variable. */
struct lock_place {
	enum memory_kind kind;
	u64 types;
	u64 offset;
	u64 size;
};

/* Returns false if @call passes no lock of one of @types. */
bool site_of_call(struct catalog *catalog, struct kernel_function *function, const struct call *call, u64 types,
		  struct lock_site *site);

/* For the call in @function that returns to @address, and that has led to a wait. */
struct lock_site site_at(struct catalog *catalog, struct kernel_function *function, u64 address, u64 types);

/* Can the member of @site be at @place? */
bool site_fits(const struct lock_site *site, const struct lock_place *place);

/* Does an object at @place have the size of @structure? */
bool structure_fits(struct catalog *catalog, const struct pointee *structure, const struct lock_place *place);

/*
 * The member at @place, if only one of the structures that are related to the code at @site fits there.
 * Sets @structure to that.
 */
const char *member_nearby(struct catalog *catalog, const struct lock_site *site, const struct lock_place *place,
			  struct pointee **structure);

#endif
