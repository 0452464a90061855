/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording was asked to measure: its target and its filters. */
#ifndef RECORDING_CONFIG_H
#define RECORDING_CONFIG_H

#include "util/memory.h"

enum target_kind {
	TARGET_UNKNOWN,		/* the rest of the config is unknown too */
	TARGET_COMMAND,
	TARGET_MACHINE,		/* or some of its CPUs or cgroups */
	TARGET_TASKS,
};

/* Unknown when zeroed. Names are as the user typed them. */
struct recording_config {
	enum target_kind target;
	struct u64_list cpus;
	struct u64_list pids;
	struct u64_list tids;
	struct string_list cgroups;
	struct string_list workload;	/* the command; with a target it only times the run */
	struct string_list locks;
	u64 types;			/* bit N for type N; 0: all */
	u64 min_wait_ns;
	u64 duration_ns;		/* of each run; 0: no limit */
	char *metric;			/* the REGEX of --metric, or NULL */
	bool lower_is_better;
	u32 repeats;			/* 0 is one */
	u32 stack_skip;
	bool fixed_skip;		/* @stack_skip was given */
};

static inline bool recording_config_is_known(const struct recording_config *config)
{
	return config->target != TARGET_UNKNOWN;
}

/* Derive the target from the other members. @all_cpus is -a. */
void recording_config_set_target(struct recording_config *config, bool all_cpus);

/*
 * Version 1 of the format saved only lockctl's command line. Fill the zeroed @config from it. The
 * config stays unknown unless it is a valid "record" or "check" line of that release.
 */
void recording_config_migrate_version1(struct recording_config *config, const struct string_list *command);

void recording_config_deinit(struct recording_config *config);

#endif
