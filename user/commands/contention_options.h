/* SPDX-License-Identifier: GPL-2.0-only */
/* The command lines of "lockctl contention" and "lockctl record". Nothing here touches the machine. */
#ifndef COMMANDS_CONTENTION_OPTIONS_H
#define COMMANDS_CONTENTION_OPTIONS_H

#include "measure/plan.h"
#include "render/render.h"

/* Zeroed at first. */
struct contention_settings {
	struct plan plan;
	struct query query;
	struct style style;
	const char *input;	/* the recording to read; NULL to measure */
	const char *output;
	bool as_perf;		/* the caller sets this for perf's spelling */
	bool by_lock;
	bool by_class;
	bool by_task;
	bool by_cgroup;
	bool by_owner;
	bool owner_stacks;
	bool live;		/* perf's -b */
	bool ignored;		/* perf's flags that have nothing to change here */
};

/* With an input, the filters are in the query. Without, they are in the plan. */
int contention_parse(int argc, char **argv, struct contention_settings *settings,
		     struct error *err);
int record_parse(int argc, char **argv, struct contention_settings *settings, struct error *err);
void contention_settings_deinit(struct contention_settings *settings);

#endif
