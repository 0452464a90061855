// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/usage.h"

#define TYPES_WITH_OWNERS \
	(BIT_ULL(LOCKCTL_TYPE_MUTEX) | BIT_ULL(LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN) | \
	 BIT_ULL(LOCKCTL_TYPE_READ) | BIT_ULL(LOCKCTL_TYPE_WRITE) | BIT_ULL(LOCKCTL_TYPE_RT) | \
	 BIT_ULL(LOCKCTL_TYPE_RT | LOCKCTL_TYPE_READ) | BIT_ULL(LOCKCTL_TYPE_RT | LOCKCTL_TYPE_WRITE))

void usage_add(struct usage *usage, u64 ns, double work, const u64 *use)
{
	usage->ns += (double)ns;
	usage->work += work;
	for (size_t i = 0; i < ARRAY_SIZE(usage->use); i++)
		usage->use[i] += (double)use[i];
}

void usage_merge(struct usage *usage, const struct usage *more)
{
	usage->ns += more->ns;
	usage->work += more->work;
	for (size_t i = 0; i < ARRAY_SIZE(usage->use); i++)
		usage->use[i] += more->use[i];
}

double usage_mean(const struct usage *usage, enum lockctl_use use)
{
	bool by_every_cpu = use == LOCKCTL_USE_RESTING_NS || use == LOCKCTL_USE_FOREIGN_RESTING_NS ||
			    use == LOCKCTL_USE_READ_NS;
	double whole = by_every_cpu ? usage->use[LOCKCTL_USE_LOOKED_NS] : usage->ns;

	return whole > 0 ? usage->use[use] / whole : 0;
}

double usage_waiters(const struct usage *usage)
{
	return usage_mean(usage, LOCKCTL_USE_WAIT_NS) + usage_mean(usage, LOCKCTL_USE_SPIN_NS);
}

u64 mean_wait_ns(const struct usage *usage)
{
	return (u64)(usage->use[LOCKCTL_USE_WAIT_NS] / fmax(usage->use[LOCKCTL_USE_WAITS], 1));
}

struct owners usage_owners(const struct usage *usage, const struct trial *trial)
{
	struct owners owners = {
		.running = usage_mean(usage, LOCKCTL_USE_HELD_NS),
		.resting = usage_mean(usage, LOCKCTL_USE_RESTING_NS),
		.foreign = usage_mean(usage, LOCKCTL_USE_FOREIGN_NS) +
			   usage_mean(usage, LOCKCTL_USE_FOREIGN_RESTING_NS),
		.readers = usage_mean(usage, LOCKCTL_USE_READ_NS),
	};

	/* The module takes any address for a lock with an owner, and may find one by chance. */
	if (trial->types && !(trial->types & TYPES_WITH_OWNERS))
		return (struct owners){};
	owners.all = owners.running + owners.resting + owners.foreign + owners.readers;
	return owners;
}

double usage_reach(const struct usage *usage, const struct trial *trial, enum trial_method method)
{
	struct owners owners = usage_owners(usage, trial);

	if (method == METHOD_RELEASE)
		return 1;
	if (owners.all <= 0)
		return -1;
	if (method == METHOD_TIMER)
		return owners.running / owners.all;
	if (!trial->hold_ns)
		return -1;
	return fmin(usage_mean(usage, LOCKCTL_USE_WAITS) * (double)trial->hold_ns / owners.all, 1);
}
