/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's commands. Each returns as link_send() does. */
#ifndef KERNEL_CAPTURE_H
#define KERNEL_CAPTURE_H

#include "kernel/events.h"
#include "locks/choose.h"
#include "recording/recording.h"

struct module_info {
	enum lockctl_spinlocks spinlocks;
	bool every_mutex;
	bool releases;
	bool events;
	bool trials;
	u32 captures;
	enum lockctl_unwinder unwinder;
	u64 walks[__LOCKCTL_WALKS_COUNT];
	struct anchors anchors;
	struct landmarks landmarks;
	struct u64_list percpu_offsets;
};

struct capture_delay {
	u32 ns;
	struct choice locks;
};

/* As enum lockctl_sampling_attr. There is none without a frequency or a period. */
struct capture_sampling {
	struct event event;
	u32 frequency;
	u64 period;
	u32 depth;
	struct range_list slow_paths;
	struct choice held;
};

/* As enum lockctl_start_attr, within its limits. What is zero or empty is not sent. */
struct capture_config {
	u32 key;
	u32 entries;
	u32 stack_depth;
	u32 stack_skip;
	u64 types;
	u64 min_wait_ns;
	struct u32_list cpus;
	struct u32_list pids;
	struct u32_list tids;
	struct u64_list cgroups;
	struct choice locks;
	struct range_list ranges;
	struct capture_delay delays[LOCKCTL_MAX_DELAYS];
	size_t nr_delays;
	bool no_waits;
	struct capture_sampling sampling;
	struct event_list counters;
	bool trial;
	struct range_list trial_slow_paths;
};

void capture_config_deinit(struct capture_config *config);

/* The locks of a config must fit an attribute, and so must those of all its delays. */
#define MAX_CHOICE_BYTES	(60UL << 10)
size_t choice_bytes(const struct choice *choice);

int module_get_info(struct link *link, struct module_info *info);
void module_info_deinit(struct module_info *info);

int capture_start(struct link *link, const struct capture_config *config);
int capture_renew(struct link *link);
int capture_stop(struct link *link);

/* How many rows each CPU can hold between drains. */
struct capacity {
	u64 rows;
	u64 samples;
};

int capture_get_capacity(struct link *link, struct capacity *capacity);

/* Needs raw_sample_list_deinit(), even after a failure. */
struct drained {
	u64 rows;
	struct raw_sample_list samples;
	bool overflowed;
};

/* Add the new waits, without names, to the time slice @slice of the run that @recording gets next. */
int capture_drain(struct link *link, struct recording *recording, u32 slice,
		  struct drained *drained);

/* Set the counters of @recording, whose delays are those of the config, in order. */
int capture_get_status(struct link *link, struct recording *recording);

#endif
