/* SPDX-License-Identifier: GPL-2.0-only */
/* One line of top, of waits or of holds. */
#ifndef TOP_ENTRY_H
#define TOP_ENTRY_H

#include "query/holds.h"

#define MAX_CALLERS	32	/* of each line, and as many holders */
#define MAX_INNER_LOCKS	8	/* likewise */

/*
 * If a line of waits has only one caller, these are its stacks. A holder of a lock is one too: it
 * has the stack at which it took the lock if that is known, and otherwise an owner.
 */
struct caller {
	const struct stack *stack;	/* NULL if the kernel could not keep it */
	u32 type;
	enum lockctl_owner owner;
	struct task task;		/* with LOCKCTL_OWNER_TASK */
	struct sums sums;		/* of holds: the acquisitions and the hold times */
	u64 caused_ns;
};

struct caller_list {
	struct caller *items;
	size_t count;
	struct caller others;		/* the sum of those beyond MAX_CALLERS */
};

/*
 * It outlives the rows that it sums, so it has its own copy of their locks or cgroup. Its stacks
 * belong to the recording, which keeps them.
 */
struct entry {
	const struct view *view;
	bool of_holds;
	bool divided;			/* its waiting is an owner's share, and its callers are the owner's */
	union {				/* only the key is used, which both start with */
		struct row example;
		struct hold_row hold_example;
	};
	struct lock_object object;	/* of a line by lock */
	u64 types;			/* bit N for type N */
	struct wait_stats stats;
	struct hold_line holds;		/* only its stats, open and inner are used */
	struct caller_list callers;
	struct caller_list holders;	/* of a lock or class that was waited for */
	u64 first_interval;		/* the first and last intervals in which it had rows */
	u64 last_interval;
};

/* The new entry is empty. */
void entry_init(struct entry *entry, const struct view *view, bool of_holds, const struct row_key *key);
void entry_deinit(struct entry *entry);

/* Equal if they are one line. Both must be of one view, and both of waits or both of holds. */
int entry_compare(const void *left, const void *right);

void entry_subject(const struct entry *entry, struct subject *subject);

/* The count, the total and the longest of its waits or holds. */
struct sums entry_sums(const struct entry *entry);
bool entry_is_empty(const struct entry *entry);

/* @interval is the number of the one that the row is from. @divided is as in struct entry. */
void entry_add_row(struct entry *entry, const struct row *row, u64 interval, bool divided);
void entry_add_hold(struct entry *entry, const struct hold_row *row, u64 interval);

/* @row is a wait with its owner, or with @divided a holder's share of the waits. */
void entry_add_holder(struct entry *entry, const struct row *row, bool divided);

/* Whether these are the same among the callers or the holders of @entry. */
bool entry_same_caller(const struct entry *entry, const struct caller *a, const struct caller *b);

/* Copies the items of @list to @sorted, which has room for MAX_CALLERS, with the heaviest first. */
void sort_callers(const struct caller_list *list, struct caller *sorted);

/* Adds the locks that its holders waited for in @recording. Only lines by site or class have them. */
void entry_add_inner_locks(struct entry *entry, const struct recording *recording);

/* @more is from the same time or later. */
void entry_add(struct entry *entry, const struct entry *more);

#endif
