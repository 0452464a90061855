// SPDX-License-Identifier: GPL-2.0-only
/* The slab and the stack are inspected on every wait: a stale cache could delay the wrong lock. */
#include <linux/lockdep.h>
#include <linux/slab.h>

#include "lock/matcher.h"
#include "lock/slab.h"

int lc_matchers_init(struct matchers *matchers, unsigned int nr)
{
	matchers->list = kvcalloc(nr, sizeof(*matchers->list), GFP_KERNEL);
	return matchers->list ? 0 : -ENOMEM;
}

void lc_matchers_deinit(struct matchers *matchers)
{
	unsigned int i;

	for (i = 0; i < matchers->nr; i++) {
		ranges_deinit(&matchers->list[i].addresses);
		ranges_deinit(&matchers->list[i].callers);
		ranges_deinit(&matchers->list[i].through);
	}
	kvfree(matchers->list);
}

size_t lc_matchers_bytes(const struct matchers *matchers)
{
	size_t bytes = matchers->nr * sizeof(*matchers->list);
	unsigned int i;

	for (i = 0; i < matchers->nr; i++)
		bytes += ranges_bytes(&matchers->list[i].addresses) +
			 ranges_bytes(&matchers->list[i].callers) + ranges_bytes(&matchers->list[i].through);
	return bytes;
}

/* "kmalloc-SIZE" also stands for its partitions, "kmalloc-rnd-NN-SIZE" and "kmalloc-part-NN-SIZE". */
static bool matches_cache(const char *wanted, const char *cache)
{
	if (!strncmp(wanted, cache, LOCKCTL_CACHE_LEN - 1))
		return true;
	return cache_is_shared(wanted) &&
	       (str_has_prefix(cache, LOCKCTL_RANDOM_CACHE) ||
		str_has_prefix(cache, LOCKCTL_PARTITION_CACHE)) &&
	       !strcmp(wanted + strlen(LOCKCTL_SHARED_CACHE), strrchr(cache, '-') + 1);
}

static bool matches_location(const struct matcher *matcher, u64 lock,
			     const struct slab_location *loc)
{
	if (!loc->cache || (matcher->offset != loc->offset && matcher->offset != ANY_OFFSET))
		return false;
	if (matcher->mmap_lock && !lc_is_like_mmap_lock(lock, loc))
		return false;
	if (matcher->cache[0])
		return matches_cache(matcher->cache, loc->cache);
	return matcher->shared_size == loc->object_size && cache_is_shared(loc->cache);
}

static bool matches_caller(const struct matcher *matcher, const struct wait_info *info)
{
	unsigned int nr = info->nr_callers, skipped, i;
	const u64 *callers = info->callers;

	if (!matcher->callers.nr)
		return true;
	if (!callers) {
		skipped = stacks_unwind(info->stacks, info->trace, info->type, matcher->frames);
		callers = (const u64 *)info->trace->frames + skipped;
		nr = info->trace->found - min(skipped, info->trace->found);
	}
	for (i = 0; i < nr && i < matcher->frames; i++) {
		if (ranges_contain_call(&matcher->callers, callers[i]))
			return true;
		if (matcher->through.nr && !ranges_contain_call(&matcher->through, callers[i]))
			break;
	}
	return false;
}

/* If its begin was missed, a wait has no known caller, and one from the tracepoints no type. */
static bool matches(const struct matcher *matcher, const struct wait_info *info,
		    const struct slab_location *loc)
{
	bool has_type = matcher->types & BIT_ULL(info->type);

	if (matcher->addresses.nr && !ranges_contain(&matcher->addresses, info->lock))
		return false;
	if (matcher->anywhere ? !has_type : !matches_location(matcher, info->lock, loc))
		return false;
	return (!info->trace && !info->callers) || (has_type && matches_caller(matcher, info));
}

struct matcher *lc_matchers_find(const struct matchers *matchers, const struct wait_info *info)
{
	struct slab_location loc;
	struct matcher *matcher;

	lockdep_assert_preemption_disabled();

	if (!matchers->nr)
		return NULL;
	loc = lc_slab_locate(info->lock);
	for (matcher = matchers->list; matcher < matchers->list + matchers->nr; matcher++)
		if (matches(matcher, info, &loc))
			return matcher;
	return NULL;
}
