/* SPDX-License-Identifier: GPL-2.0-only */
/* What to measure, with names as the user typed them, and how that becomes a capture's config. */
#ifndef MEASURE_CONFIG_H
#define MEASURE_CONFIG_H

#include "client/capture.h"
#include "measure/cgroups.h"

/* Every key except owner stacks, which slow the owners. */
#define FULL_KEY	(LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS | LOCKCTL_KEY_STACK | LOCKCTL_KEY_TASK | \
			 LOCKCTL_KEY_CGROUP | LOCKCTL_KEY_OWNER | LOCKCTL_KEY_LENGTH)

enum sample_use {
	SAMPLES_NONE,
	SAMPLES_FOR_SPIN,	/* samples that are not of spinning are dropped */
	SAMPLES_IF_POSSIBLE,
	SAMPLES_NEEDED,
};

/* How much a measurement depends on the hooks of the lock functions. */
enum hold_need {
	HOLDS_NOT_NEEDED,
	HOLDS_IF_POSSIBLE,
	HOLDS_NEEDED,
};

/* The event, rate and depth are in capture.sampling. */
struct sampling_config {
	enum sample_use use;
	const char *holding;	/* a LOCK, or NULL */
	bool spin;
	bool with_code;		/* save the code of sampled kernel functions */
	bool fell_back;		/* cycles were replaced by a timer */
};

/* When zeroed, it measures the whole machine until a signal arrives. */
struct measure_config {
	struct capture_config capture;	/* measure_config_resolve() adds the addresses */
	struct string_list locks;
	struct string_list cgroups;
	struct delay_list delays;
	struct sampling_config sampling;
	char *respelled_holding;	/* sampling.holding points to it once that is looked up */
	enum hold_need holds;		/* the rest is in capture.holds */
	struct symbol_source source;
	bool all_cpus;
	bool only_tracepoints;
	bool fixed_skip;		/* capture.stack_skip counts from the tracepoint */
	u32 max_stack;			/* as asked for, if capture.stack_depth had to be higher */
	bool sliced;			/* keep time slices apart */
	u64 duration_ns;		/* of each run */
	u32 repeats;			/* how many runs; 0 is one */
	const char *progress;		/* what counts each run's operations, or NULL */
	const char *metric;		/* finds each run's result in the command's output, or NULL */
	bool lower_is_better;
	bool hide_command_output;	/* with @metric */
	u64 interval_ns;		/* deliver the rows this often; not with @sliced */
	char *const *command;		/* NULL if there is none */
	bool command_output_to_stderr;
};

/* Otherwise a lock helper counts as the caller, as it does for perf. */
static inline bool measure_config_skips_helpers(const struct measure_config *config)
{
	return !config->only_tracepoints && !config->fixed_skip;
}

void measure_config_deinit(struct measure_config *config);

/* Fails if a target CPU is offline or a target task is gone. */
int measure_config_check_targets(const struct measure_config *config, struct error *err);

/* Whether there are target tasks, and all have exited. */
bool measure_config_targets_are_gone(const struct measure_config *config);

/* Whether an option selects CPUs, tasks or cgroups. */
bool measure_config_has_target(const struct measure_config *config);

/* Is the command the target, or does it only determine how long to measure? */
bool measure_config_follows_command(const struct measure_config *config);

/* A capture config with only the target, skipped frames and hooks. It shares their lists with @config. */
struct capture_config measure_config_target(const struct measure_config *config);

bool measure_config_needs_symbols(const struct measure_config *config);

/* Hooks need symbols too, but the measurement can do without them. */
bool measure_config_wants_hooks(const struct measure_config *config);

/* Sample cpu-clock instead, unless the user asked for more than plain cycles. */
bool measure_config_fall_back_to_timer(struct measure_config *config);
void measure_config_drop_samples(struct measure_config *config);

/* Keep the frequency within the kernel's limit, and append to @warnings if that lowers it. */
void measure_config_limit_frequency(struct measure_config *config, struct string_list *warnings);

/*
 * Resolve the cgroups, locks, delays, skipped frames and slow paths into config->capture, and
 * respell the names of the locks as lockctl prints them.
 * @hold_types are the lock types whose holds the capture will see.
 */
int measure_config_resolve(struct measure_config *config, struct catalog *catalog, struct cgroups *cgroups,
			   u64 hold_types, struct error *err);

#endif
