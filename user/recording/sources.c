// SPDX-License-Identifier: GPL-2.0-only
#include "recording/sources.h"

#define SPINLOCK	BIT_ULL(LOCKCTL_TYPE_SPIN)

#define HOOKS_WITHOUT_TRACEPOINTS						\
	(1U << LOCKCTL_HOOK_SOCKET | 1U << LOCKCTL_HOOK_FOLIO |			\
	 1U << LOCKCTL_HOOK_BIT | 1U << LOCKCTL_HOOK_VMA)

u64 types_of_hooks(u32 hooks)
{
	static const u64 types_of[__LOCKCTL_HOOK_COUNT] = {
		[LOCKCTL_HOOK_SPINLOCK] = SPINLOCK,
		[LOCKCTL_HOOK_RWLOCK] = BIT_ULL(LOCKCTL_TYPE_SPIN | LOCKCTL_TYPE_READ),
		[LOCKCTL_HOOK_RWSEM] = BIT_ULL(LOCKCTL_TYPE_WRITE),
		[LOCKCTL_HOOK_PERCPU_RWSEM] = BIT_ULL(LOCKCTL_TYPE_PERCPU | LOCKCTL_TYPE_WRITE),
		[LOCKCTL_HOOK_SOCKET] = BIT_ULL(LOCKCTL_TYPE_SOCKET),
		[LOCKCTL_HOOK_FOLIO] = BIT_ULL(LOCKCTL_TYPE_FOLIO),
		[LOCKCTL_HOOK_BIT] = BIT_ULL(LOCKCTL_TYPE_BUFFER) | BIT_ULL(LOCKCTL_TYPE_BIT),
		[LOCKCTL_HOOK_VMA] = BIT_ULL(LOCKCTL_TYPE_VMA),
	};
	u64 types = 0;

	for (size_t hook = 0; hook < ARRAY_SIZE(types_of); hook++)
		if (hooks & 1U << hook)
			types |= types_of[hook];
	return types;
}

static bool traces_spinlocks(const struct sources *sources)
{
	return sources->spinlocks == LOCKCTL_SPINLOCKS_TRACED ||
	       sources->spinlocks == LOCKCTL_SPINLOCKS_ABSENT;
}

u64 sources_unseen_types(const struct sources *sources, u32 cpus)
{
	u32 unseen = HOOKS_WITHOUT_TRACEPOINTS;

	/* A native spinlock traces only its second and later waiters. */
	if (!traces_spinlocks(sources) || (cpus == 2 && sources->variant != VARIANT_PARAVIRT))
		unseen |= 1U << LOCKCTL_HOOK_SPINLOCK;
	return types_of_hooks(unseen & sources_missing_hooks(sources));
}

u64 sources_differing_types(const struct sources *a, const struct sources *b)
{
	u32 missing_in_a = sources_missing_hooks(a), missing_in_b = sources_missing_hooks(b);
	u64 types = types_of_hooks((a->hooks & missing_in_b) | (b->hooks & missing_in_a));

	if (sources_differ_in_variant(a, b))
		types |= SPINLOCK;
	if (traces_spinlocks(a) != traces_spinlocks(b))
		types |= types_of_hooks(missing_in_a & missing_in_b) & SPINLOCK;
	return types;
}
