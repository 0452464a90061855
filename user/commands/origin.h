/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COMMANDS_ORIGIN_H
#define COMMANDS_ORIGIN_H

#include "recording/recording.h"

/* This machine, now, and lockctl's own command line. Under perf's spelling argv[0] is not @name. */
void describe_origin(struct origin *origin, const char *name, int argc, char **argv);

#endif
