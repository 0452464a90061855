/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of "lockctl contention". Nothing here touches the machine. */
#ifndef COMMANDS_CONTENTION_OPTIONS_H
#define COMMANDS_CONTENTION_OPTIONS_H

#include "measure/plan.h"
#include "render/render.h"

/* Zeroed at first. */
struct contention_settings {
	struct plan plan;
	struct query query;
	struct style style;
	const char *output;
	bool by_lock;
	bool by_task;
	bool live;		/* perf's -b */
	bool force;		/* perf's -f, which has nothing to force */
};

int contention_parse(int argc, char **argv, struct contention_settings *settings,
		     struct error *err);
void contention_settings_deinit(struct contention_settings *settings);

#endif
