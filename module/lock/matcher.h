/* SPDX-License-Identifier: GPL-2.0-only */
/* Matches locks by their class, as enum lockctl_class_attr describes. */
#ifndef LOCKCTL_LOCK_MATCHER_H
#define LOCKCTL_LOCK_MATCHER_H

#include "lib/ranges.h"
#include "lockctl.h"
#include "stack/stacks.h"

#define ANY_OFFSET	U32_MAX

struct matcher {
	char cache[LOCKCTL_CACHE_LEN];	/* empty: a kmalloc cache of @shared_size */
	u32 shared_size;
	bool anywhere;			/* neither of those, and no @offset */
	u32 offset;
	u64 types;
	struct ranges addresses;	/* empty: any address */
	struct ranges callers;		/* empty: any caller */
	struct ranges through;		/* that may come before @callers; empty: any */
	unsigned int frames;		/* how many frames to compare with @callers */
	bool mmap_lock;
	unsigned int delay;		/* the index of the delay that it belongs to, if any */
	bool sleeps;			/* for lc_delays_choose() */
};

/* Matches nothing when zeroed. */
struct matchers {
	unsigned int nr;
	struct matcher *list;
};

/* What is matched: the lock that the current context waits for, or holds. */
struct wait_info {
	u64 lock;
	unsigned int type;
	struct stacks *stacks;
	struct backtrace *trace;	/* NULL if the wait's begin was missed, and for a hold */
	const u64 *callers;		/* of a hold, from its acquiring site on */
	unsigned int nr_callers;
};

/* Allocates room for @nr matchers. The caller fills them in and increments the count. */
int lc_matchers_init(struct matchers *matchers, unsigned int nr);
void lc_matchers_deinit(struct matchers *matchers);
size_t lc_matchers_bytes(const struct matchers *matchers);

/* Returns the first that matches @info, or NULL. Any context, preemption off. */
struct matcher *lc_matchers_find(const struct matchers *matchers, const struct wait_info *info);

#endif
