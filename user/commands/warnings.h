/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that measure or read waits say on stderr, unless told to be quiet. */
#ifndef COMMANDS_WARNINGS_H
#define COMMANDS_WARNINGS_H

#include "measure/measure.h"
#include "query/query.h"

/* Before a run that nothing but Ctrl-C will end. */
void announce_endless_run(const struct plan *plan);

/* What this machine kept a measurement from seeing. */
void warn_of_measurement(struct measurement *measurement);

/* What makes @report less than the whole truth about @types, which is 0 for all. */
void warn_of_report(const struct report *report, u64 types);

/* Says what went wrong, if anything did. @status is the measured command's, or -1. */
int conclude_command(int status, const struct error *err, bool quiet);

#endif
