/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the overflows of a counter into rows. */
#ifndef LOCKCTL_PMU_SAMPLER_H
#define LOCKCTL_PMU_SAMPLER_H

#include "core/rows.h"
#include "lib/ranges.h"
#include "pmu/events.h"

struct capture;
struct sampler_cpu;

/*
 * The frames are part of the key, and so are freed by each drain. A stack store would fill up
 * permanently, since each process has its own addresses.
 */
struct sample_key {
	u64 address;
	u64 lock;			/* as struct spin_loop, like @lock_type */
	struct task_identity task;
	u64 cgroup;
	u32 pid;
	u32 mappings;			/* compat_mappings_stamp(), if the key has a user address */
	u8 nr_kernel;
	u8 nr_user;
	u8 in_user;
	u8 has_link;
	u8 spinning;
	u8 lock_type;
	u16 lock_class;			/* a class ID */
	u64 frames[];			/* the kernel's, the user's, the link register, zeroes */
};

/* The caller sets @events.attr and the members after it, and then calls lc_sampler_open(). */
struct sampler {
	struct events events;
	unsigned int depth;
	struct ranges slow_paths;
	struct ranges lockrefs;
	bool spin_loops;

	struct capture *capture;
	struct sampler_cpu __percpu *cpus;
};

static inline bool sampler_looks_for_spinning(const struct sampler *sampler)
{
	return sampler->slow_paths.nr || sampler->spin_loops;
}

/* These sleep. */
struct sampler *lc_sampler_alloc(struct capture *capture);
int lc_sampler_open(struct sampler *sampler);
void lc_sampler_free(struct sampler *sampler);

struct table_shape lc_sampler_shape(const struct sampler *sampler);
size_t lc_sampler_bytes(const struct sampler *sampler);

/* Is this CPU inside the overflow handler? Preemption must be off. */
bool lc_sampler_is_busy(const struct sampler *sampler);

/* Adds to @stats, which is indexed by enum lockctl_tally. */
void lc_sampler_read_stats(const struct sampler *sampler, u64 *stats);

#endif
