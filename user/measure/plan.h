/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user wants measured, and how that becomes a capture. */
#ifndef MEASURE_PLAN_H
#define MEASURE_PLAN_H

#include "kernel/capture.h"
#include "measure/cgroups.h"

/* Zeroed, it is the whole machine until a signal comes. */
struct plan {
	struct capture_config config;	/* all but the addresses, until plan_resolve() */
	struct string_list locks;
	struct string_list cgroups;
	struct delay_list delays;
	struct symbol_source source;
	bool all_cpus;
	bool fixed_skip;		/* config.stack_skip counts from the tracepoint */
	bool sliced;			/* keep time slices apart */
	u64 duration_ns;
	u64 interval_ns;		/* hand over the rows this often; not with @sliced */
	char *const *command;		/* NULL if there is none */
	bool command_output_to_stderr;
};

void plan_deinit(struct plan *plan);

/* Fails if a target CPU is offline or a target task is gone. */
int plan_check_targets(const struct plan *plan, struct error *err);

/* Whether there are target tasks, and all have exited. */
bool plan_targets_are_gone(const struct plan *plan);

/* Whether anything but a command says whose waits to measure. */
bool plan_has_target(const struct plan *plan);

/* Is the command the target, or does it only say how long to measure? */
bool plan_follows_command(const struct plan *plan);

bool plan_needs_symbols(const struct plan *plan);

/* Complete the config with cgroups, locks, delays and stack plumbing. */
int plan_resolve(struct plan *plan, struct catalog *catalog, struct cgroups *cgroups,
		 struct error *err);

#endif
