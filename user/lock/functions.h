/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's functions with the locks that they pass to others, each analyzed once. */
#ifndef LOCK_FUNCTIONS_H
#define LOCK_FUNCTIONS_H

#include "lock/dataflow.h"

struct pointee_list {
	struct pointee **items;
	size_t count;
};

struct kernel_function {
	const struct symbol *symbol;
	struct call_list calls;
	struct pointee_list nearby;	/* see function_nearby_types() */
	bool has_calls;
	bool has_nearby;
};

/* The caller sets @code, and leaves the rest zeroed. */
struct kernel_functions {
	struct kernel_code code;
	struct set all;			/* of struct kernel_function */
	struct direct_call_list calls;	/* of the whole kernel, after functions_scan() */
	bool is_scanned;
	struct set names;		/* see functions_keep_name() */
};

void functions_deinit(struct kernel_functions *functions);

/* @symbol must be in the table of @code. It has no calls if its code cannot be read. */
struct kernel_function *functions_get(struct kernel_functions *functions, const struct symbol *symbol);

/* Adds every function that passes a lock to another. Returns false if no code can be read. */
bool functions_scan(struct kernel_functions *functions);

/*
 * The structures in the prototypes of @function, of its callees, and of the functions around it. The
 * linker keeps those of a source file together, so these are mostly what that file works on.
 */
const struct pointee_list *function_nearby_types(struct kernel_functions *functions, struct kernel_function *function);

/* Returns a copy of @name that lives as long as @functions. */
const char *functions_keep_name(struct kernel_functions *functions, const char *name);

#endif
