/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps that most commands share: measure or load a recording, and open the output. */
#ifndef CMD_CONTEXT_H
#define CMD_CONTEXT_H

#include "cmd/config.h"
#include "cmd/output.h"
#include "elf/frame_lines.h"
#include "measure/measure.h"

/* Zeroed at first. */
struct cmd_context {
	struct cmd_config config;
	struct measurement measurement;
	struct recording recording;
	struct frame_lines frame_lines;
	struct output output;
	struct printer printer;
};

void cmd_deinit(struct cmd_context *context);

int cmd_open_output(struct cmd_context *context, struct error *err);

/* Both fill the recording and open the output. @check can reject a file before the output opens. */
int cmd_measure(struct cmd_context *context, struct error *err);
int cmd_load(struct cmd_context *context, int (*check)(const struct cmd_context *, struct error *),
	     struct error *err);

/* Call before printing the recording's frames. Does nothing without --srcline. */
void cmd_add_srclines(struct cmd_context *context);

/* Call after printing. Prints the measurement's warnings, and returns measure_command_status(). */
int cmd_finish(struct cmd_context *context, struct error *err);

/* A check for cmd_load(). */
int check_has_samples(const struct cmd_context *context, struct error *err);

/*
 * Fill @origin with the kernel, the time, the command line and its parsed form @measure. @name is
 * the command, which argv[0] is not under "lockctl lock".
 */
void describe_origin(struct origin *origin, const struct measure_config *measure, const char *name, int argc,
		     char **argv);

/* A recording has cgroups only if the kernel does. */
void drop_missing_cgroups(struct measure_config *measure);

/* measure_prepare(), after which @origin has the locks as they were respelled. */
int prepare_recording(struct measurement *measurement, struct measure_config *measure, struct origin *origin,
		      struct error *err);

#endif
