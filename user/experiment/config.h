/* SPDX-License-Identifier: GPL-2.0-only */
/* The options of an experiment. The target, command and locks are in struct measure_config. */
#ifndef EXPERIMENT_CONFIG_H
#define EXPERIMENT_CONFIG_H

#include "estimate/finding.h"
#include "estimate/levels.h"

struct experiment_config {
	enum metric_kind metric_kind;
	const char *metric;	/* a REGEX, or NULL */
	const char *progress;	/* an EVENT or file:PATH, or NULL */
	const char *prepare;	/* a shell command, or NULL */
	const char *site;	/* these two: a function, or NULL */
	const char *move;
	u64 budget_ns;
	u64 epoch_ns;		/* 0: as short as the counter allows */
	u32 most_locks;		/* how many to pick without -L */
	struct level_config levels;
	struct cuts cuts;
	bool quiet;
	bool verbose;		/* copy the command's output to stderr */
};

static inline bool experiment_config_repeats(const struct experiment_config *config)
{
	return config->metric_kind != METRIC_PROGRESS;
}

#endif
