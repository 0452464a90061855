/* SPDX-License-Identifier: GPL-2.0-only */
/* The warnings that commands print on stderr, unless -q is given. */
#ifndef CMD_WARNINGS_H
#define CMD_WARNINGS_H

#include "estimate/finding.h"
#include "measure/measure.h"
#include "query/holds.h"
#include "query/query.h"

void warn_of_each(const struct string_list *warnings);

/* Tells the user if only Ctrl-C will end the run. */
void announce_ctrl_c(const struct measure_config *measure);

/* Warn of what could not be measured on this machine. */
void warn_of_measurement(struct measurement *measurement);

/* The same warnings as a list, for a command that cannot use stderr. */
void list_measurement_warnings(struct measurement *measurement, struct string_list *warnings);

/* Warn of the waits that @report misses. @types are the selected lock types, or 0 for all. */
void warn_of_report(const struct wait_report *report, u64 types);

/* The same for samples that accompany a report, for a profile, and for counts. */
void warn_of_holds(const struct hold_report *report, u64 types);
void warn_of_samples(const struct sample_report *sample_report);
void warn_of_profile(const struct sample_report *sample_report);
void warn_of_counts(const struct counts *counts, const struct recording *recording);

void warn_of_findings(const struct finding_list *findings, const struct recording *recording);

/* Prints any error and returns the exit status. @status is the measured command's, or -1. */
int finish_command(int status, const struct error *err, bool quiet);

/* Printed even with -q: nothing else tells a script that the numbers are incomplete. */
void warn_if_truncated(const struct recording *recording);

#endif
