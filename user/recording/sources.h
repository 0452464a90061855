/* SPDX-License-Identifier: GPL-2.0-only */
/* Which waits a recording could see. Sets of hooks and of lock types have bit N for number N. */
#ifndef RECORDING_SOURCES_H
#define RECORDING_SOURCES_H

#include "lockctl.h"
#include "util/types.h"

#define ALL_HOOKS	((1U << __LOCKCTL_HOOK_COUNT) - 1)

/* The types that no source times, and that only samples show. */
#define SPIN_LOOP_TYPES \
	(BIT_ULL(LOCKCTL_TYPE_LOCKREF) | BIT_ULL(LOCKCTL_TYPE_BIT_SPIN) | BIT_ULL(LOCKCTL_TYPE_SEQCOUNT))

/* Why hooks are missing. */
enum hook_failure {
	HOOKS_NOT_TRIED,	/* by a lockctl without hooks, or in a run that needs no waits */
	HOOKS_NOT_WANTED,	/* --source tracepoints */
	HOOKS_NO_FTRACE,
	HOOKS_NO_SYMBOLS,
	HOOKS_DISABLED,
	HOOKS_BUSY,
	HOOKS_NO_SITE,
	NR_HOOK_FAILURES,
};

enum spinlock_variant {
	VARIANT_UNKNOWN,
	VARIANT_NATIVE,
	VARIANT_PARAVIRT,
	NR_VARIANTS,
};

/* When zeroed: the tracepoints alone, of a kernel about which nothing is known. */
struct sources {
	u32 hooks;			/* that were attached */
	u32 needless;			/* whose waits do not exist in that kernel */
	enum hook_failure failure;	/* if there are any others */
	enum lockctl_spinlocks spinlocks;
	enum spinlock_variant variant;
	bool every_mutex;		/* as LOCKCTL_INFO_EVERY_MUTEX */
};

static inline u32 sources_missing_hooks(const struct sources *sources)
{
	return ALL_HOOKS & ~sources->hooks & ~sources->needless;
}

/* The types of which @hooks time some or all waits. */
u64 types_of_hooks(u32 hooks);

/* The types of which some waits were not timed. */
static inline u64 sources_incomplete_types(const struct sources *sources)
{
	return types_of_hooks(sources_missing_hooks(sources));
}

/* Those of them of which no wait could be timed, on a machine with @cpus, which is 0 if unknown. */
u64 sources_unseen_types(const struct sources *sources, u32 cpus);

static inline bool sources_differ_in_variant(const struct sources *a, const struct sources *b)
{
	return a->variant && b->variant && a->variant != b->variant;
}

/* The types whose figures would differ between the two even for the same contention. */
u64 sources_differing_types(const struct sources *a, const struct sources *b);

#endif
