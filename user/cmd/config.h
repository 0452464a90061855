/* SPDX-License-Identifier: GPL-2.0-only */
/* The parsed options of the commands that measure. Parsing does not access the system. */
#ifndef CMD_CONFIG_H
#define CMD_CONFIG_H

#include "cmd/options.h"
#include "experiment/config.h"
#include "measure/config.h"
#include "output/format.h"
#include "query/normalize.h"

/* The bits of option_spec.commands. */
enum command_bit {
	CONTENTION	= 1 << 0,
	RECORD		= 1 << 1,
	PROFILE		= 1 << 2,
	ANNOTATE	= 1 << 3,
	STAT		= 1 << 4,
	EXPERIMENT	= 1 << 5,
	TOP		= 1 << 6,
	CHECK		= 1 << 7,
	DIFF		= 1 << 8,
	HOLD		= 1 << 9,
};

#define LOCK_HELP \
	"A LOCK is a name that -l or --class prints, such as tasklist_lock, inode.i_rwsem,\n" \
	"mmap_lock or &dentry, or a hex address. C's and lockdep's spellings, such as\n" \
	"'&mm->mmap_lock', work too. Lists are separated by commas."

#define EVENT_HELP \
	"An EVENT is a generic perf event, such as cycles, LLC-load-misses or page-faults, or a raw\n" \
	"code such as r1a8. Modifiers follow a colon: u for user code, k for the kernel, p for precise."

/* Zeroed at first. */
struct cmd_config {
	struct measure_config measure;
	struct query query;
	struct hold_query hold_query;	/* without the filter and limit, which are in @query */
	struct sample_query sample_query;
	struct experiment_config experiment;
	struct style style;
	const char *operands[2];
	const char *input;	/* the recording to read; NULL to measure */
	const char *output;
	const char *save;	/* where an experiment or a check saves its recording */
	const char *baseline;
	enum per per;
	const char *objdump;
	struct string_list debug_files;
	bool as_perf;		/* set by the caller for "lockctl lock ..." */
	bool view_options[NR_VIEWS];	/* which were given */
	bool owner_functions;
	bool owner_stacks;
	bool holds;
	bool starts_with_holds;	/* of top */
	bool call_graph;
	bool no_samples;
	bool per_cpu;
	bool gave_delays;
	bool gave_source;
	bool init;
	bool bisect;
	bool higher_is_better;
	bool live;		/* perf's -b */
	bool ignored;		/* perf's flags that have no effect here */
};

/* Parses with the shared option table. The words after the options become measure.command. */
int cmd_config_parse(const struct command_syntax *syntax, int argc, char **argv,
		     struct cmd_config *config, struct error *err);
void cmd_config_deinit(struct cmd_config *config);

/* The name of a sampling option that was given, or NULL. */
const char *cmd_config_sampling_option(const struct cmd_config *config);

/* For a live run: validate the sampling options and fill in their defaults. */
int cmd_config_add_samples(struct cmd_config *config, enum sample_use use, struct error *err);

/* For a live run: see holds, with rows that have the keys in @key besides their class and site. */
void cmd_config_add_holds(struct cmd_config *config, u32 key);

/* For -i: move the filters from the capture to the query, and reject options for live runs. */
int cmd_config_move_filters(struct cmd_config *config, struct error *err);

/* Rejects --lower-is-better or --higher-is-better without a @metric, or together. */
int cmd_config_check_direction(const struct cmd_config *config, const char *metric, struct error *err);

/* For "lockctl experiment": reject conflicting options, and fill in the defaults. */
int experiment_config_complete(struct cmd_config *config, struct error *err);

#endif
