/* SPDX-License-Identifier: GPL-2.0-only */
/* The command lines of contention, top and record. Parsing does not access the system. */
#ifndef CMD_CONTENTION_OPTIONS_H
#define CMD_CONTENTION_OPTIONS_H

#include "cmd/config.h"

/* With -i, the filters go into the query. Otherwise they go into the capture's config. */
int contention_parse(int argc, char **argv, struct cmd_config *config, struct error *err);
int top_parse(int argc, char **argv, struct cmd_config *config, struct error *err);
int record_parse(int argc, char **argv, struct cmd_config *config, struct error *err);

/* Fill in the defaults of "lockctl record". */
int configure_recording(struct cmd_config *config, struct error *err);

/* What --holds adds to that. */
void configure_recorded_holds(struct cmd_config *config);

#endif
