/* SPDX-License-Identifier: GPL-2.0-only */
/* Ranges of kernel text: the frames that are skipped in a waiter's stack, and the slow paths. */
#ifndef KSYM_RANGES_H
#define KSYM_RANGES_H

#include "ksym/symtab.h"
#include "lockctl.h"

struct range_list {
	struct lockctl_range *items;
	size_t count;
};

enum skipped_frames {
	SKIP_TRACING,		/* up to the function that fired the tracepoint */
	SKIP_LOCKING,		/* locking and scheduler text as well */
	SKIP_ALL,		/* and that of the locks that only the hooks can time */
};

/* Fill the empty @ranges, sorted and disjoint. */
void skipped_frame_ranges(const struct symtab *symtab, enum skipped_frames which, struct range_list *ranges);

/* The addresses of the functions in the kernel's image whose names start with one of @prefixes, which ends with NULL. */
void function_addresses(const struct symtab *symtab, const char *const *prefixes,
			struct u64_list *addresses);

/* The ranges of the lock helpers: see util/lock_helpers.h. */
void lock_helper_ranges(const struct symtab *symtab, struct range_list *ranges);

/* The ranges of the functions whose first argument is a lockref. */
void lockref_ranges(const struct symtab *symtab, struct range_list *ranges);

/* Does the function @name poll a flag in a loop that looks like that of a seqcount or bit spinlock? */
bool polls_for_event(const char *name);

/* The ranges of the slow paths in which a task waits for a lock without firing a tracepoint. */
void slow_path_ranges(const struct symtab *symtab, struct range_list *ranges);

/* The same for only the slow paths of rwsems. */
void rwsem_slow_path_ranges(const struct symtab *symtab, struct range_list *ranges);

/* The lock type of the slow path @name, or 0 if the name does not determine it. */
u32 slow_path_type(const char *name);

/* Sorts them, and joins those that touch. */
void merge_ranges(struct range_list *ranges);

bool ranges_contain(const struct range_list *ranges, u64 address);

#endif
