/* SPDX-License-Identifier: GPL-2.0-only */
/* Carries out a plan on the running kernel, and makes a recording of it. */
#ifndef MEASURE_MEASURE_H
#define MEASURE_MEASURE_H

#include "measure/child.h"
#include "measure/plan.h"

/* Zeroed at first. */
struct measurement {
	struct plan *plan;
	struct link link;
	struct module_info info;
	struct symbols symbols;
	struct child child;
	bool ended_child;	/* so its exit status is our doing */
};

/* Everything that can refuse the user's input. Arms nothing and runs nothing. */
int measure_prepare(struct measurement *measurement, struct plan *plan, struct error *err);

/* Measure until the command or the targets exit, time is up, or a signal says stop. */
int measure_run(struct measurement *measurement, struct recording *recording, struct error *err);

/* The status to exit with. If that is not 0, @err says what became of the command. */
int measure_command_status(const struct measurement *measurement, struct error *err);

void measure_deinit(struct measurement *measurement);

#endif
