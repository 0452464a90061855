/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's commands. Each returns as client_send() does. */
#ifndef CLIENT_CAPTURE_H
#define CLIENT_CAPTURE_H

#include "client/events.h"
#include "lock/names.h"
#include "recording/recording.h"

struct ksyms;
struct objects;

struct module_info {
	struct sources sources;		/* of a capture without hooks */
	struct string_list functions;	/* as LOCKCTL_INFO_FUNCTION */
	struct string_list lock_functions;	/* as LOCKCTL_INFO_LOCK_FUNCTION */
	u64 hold_types;
	bool locks_hooked;
	bool releases;
	bool events;
	bool trials;
	u32 captures;
	enum lockctl_unwinder unwinder;
	u64 walks[__LOCKCTL_WALKS_COUNT];
	struct anchors anchors;
	struct lock_offsets lock_offsets;
	struct u64_list percpu_offsets;
	struct string_list zone_names;	/* as LOCKCTL_INFO_ZONE_NAME */
};

struct capture_delay {
	u32 ns;
	struct lock_set locks;
};

/* As enum lockctl_sampling_attr. Sampling is off unless there is a frequency or a period. */
struct capture_sampling {
	struct event event;
	u32 frequency;
	u64 period;
	u32 depth;
	struct range_list slow_paths;
	struct range_list lockrefs;
	bool spin_loops;
	struct lock_set held;
};

/* As enum lockctl_holds_attr. The lock functions are not hooked unless there are @functions. */
struct capture_holds {
	struct u64_list functions;
	struct range_list helpers;
	u32 key;		/* 0: no rows */
	bool only_caused;
	bool no_ceilings;
	bool delays;
};

/* As enum lockctl_trace_attr. There is none without @functions. The config does not own these. */
struct capture_trace {
	struct u64_list functions;
	struct u64_list callees;
	struct range_list helpers;
	bool no_spinlocks;
};

/* As enum lockctl_start_attr, within its limits. What is zero or empty is not sent. */
struct capture_config {
	u32 key;
	u32 entries;
	u32 stack_depth;
	u32 stack_skip;
	u64 types;
	u64 min_wait_ns;
	u64 slice_ns;
	struct u32_list cpus;
	struct u32_list pids;
	struct u32_list tids;
	struct u64_list cgroups;
	struct lock_set locks;
	struct range_list ranges;
	struct u64_list functions;
	bool blocked;
	bool objects;
	struct capture_holds holds;
	struct capture_trace trace;
	struct capture_delay delays[LOCKCTL_MAX_DELAYS];
	size_t nr_delays;
	bool no_waits;
	struct capture_sampling sampling;
	struct event_list counters;
	bool trial;
	struct range_list trial_slow_paths;
};

void capture_config_deinit(struct capture_config *config);

/* The locks of a config must fit into one netlink attribute, and so must those of all its delays. */
#define MAX_LOCK_SET_BYTES	(60UL << 10)
size_t lock_set_bytes(const struct lock_set *set);

int module_get_info(struct client *client, struct module_info *info);
void module_info_deinit(struct module_info *info);

int capture_start(struct client *client, const struct capture_config *config);
int capture_renew(struct client *client);
int capture_stop(struct client *client);

/* Fill the empty @functions with the addresses that the hooks need. Notes a live patch in @sources. */
void find_hook_functions(const struct module_info *info, const struct symtab *symtab,
			 struct u64_list *functions, struct sources *sources);

/* Likewise for the lock functions. If there are none, @err completes "because ...". */
int find_lock_functions(const struct module_info *info, const struct symtab *symtab,
			struct u64_list *functions, struct error *err);

/* Add the hooks that the capture has to @sources, and say why any other is missing. */
int capture_get_hooks(struct client *client, const struct module_info *info, struct sources *sources);

struct blocked_list {
	struct lockctl_blocked *items;
	size_t count;
};

/* Append the sites of a capture that has stopped. */
int capture_get_blocked(struct client *client, struct blocked_list *sites);

struct table_use {
	u64 entries;		/* how many each CPU can hold between drains */
	u64 peak;		/* how many the fullest CPU held at the last drain */
};

/* The part of enum lockctl_status_attr that tells when to drain. */
struct drain_status {
	u64 elapsed_ns;
	u64 dumped_ns;
	struct table_use rows;
	struct table_use samples;
	struct table_use holds;
	u64 used_rows;		/* how many the fullest CPU holds now */
};

int capture_get_drain_status(struct client *client, struct drain_status *status);

/* Rows as the module sent them. */
struct row_messages {
	struct nlmsghdr **items;
	size_t count;
	size_t bytes;
};

void row_messages_deinit(struct row_messages *messages);

struct drained {
	struct row_messages messages;
	struct raw_sample_list samples;
	struct drain_status status;
	struct objects *objects;	/* set by a caller that wants the locks' objects */
};

/* Append the new rows to the messages of @drained, and set its status. */
int capture_fetch_rows(struct client *client, struct drained *drained);

/*
 * Consume the messages of @drained. Samples go to its list, which needs raw_sample_list_deinit().
 * Waits go to the next run of @recording, and only addresses that @ksyms may later drop are named
 * now. If @recording has time slices, the capture must have been started with their length, and
 * each wait goes to the slice in which it ended. Otherwise all go to @slice.
 */
void capture_add_rows(struct drained *drained, struct ksyms *ksyms, struct recording *recording,
		      u32 slice);

/* Drain only the descriptions of objects, whose paths depend on the mounts of the moment. */
int capture_drain_objects(struct client *client, struct objects *objects);

/* capture_fetch_rows() and capture_add_rows(), into a new @drained. */
int capture_drain(struct client *client, struct ksyms *ksyms, struct recording *recording, u32 slice,
		  struct drained *drained);

/* The time slice that contains @ns from the start of a run. Merges slices if there are too many. */
u32 capture_slice_at(struct recording *recording, u64 ns);

/* Set the counters of @recording, whose delays are those of the config, in order. */
int capture_get_status(struct client *client, struct recording *recording);

/* The delay that a trial injects, as enum lockctl_dose_attr. */
struct delay_setting {
	enum lockctl_site site;
	u32 ns;
	bool placebo;
	bool forget;		/* find the instances of the lock classes again */
};

/* As enum lockctl_effect_attr. */
struct trial_stats {
	u64 use[__LOCKCTL_USE_COUNT];
	u64 types;
	u64 tasks[LOCKCTL_TASK_BITS / 64];
	u64 spread[LOCKCTL_LOCK_BUCKETS];
	u32 watched;
};

int capture_set_delay(struct client *client, const struct delay_setting *setting, struct trial_stats *stats);

#endif
