/* SPDX-License-Identifier: GPL-2.0-only */
/* Warnings about data that was lost or may be wrong. They are not escaped. */
#ifndef OUTPUT_WARNINGS_H
#define OUTPUT_WARNINGS_H

#include "query/holds.h"
#include "query/query.h"
#include "util/error.h"

/* Each fails, with the cause and its fix, if waits of the lock @types are missed or invented. */
int check_hooks(const struct sources *sources, u64 types, struct error *err);
int check_spinlocks(const struct sources *sources, struct error *err);
int check_mutexes(bool every_mutex, struct error *err);

/* Appends a warning if waits of @types are missing, other than those that the user left out. */
void list_source_warnings(const struct sources *sources, u64 types, struct string_list *warnings);

/* The same, and one for invented waits and for time blocked elsewhere. @types is 0 for all. */
void list_coverage_warnings(const struct recording *recording, u64 types,
			    struct string_list *warnings);

/* Appends a warning for each kind of wait that was lost, left out or may be wrong. */
void list_report_warnings(const struct wait_report *report, struct string_list *warnings);

/* Appends a warning if the kernel inlines some of the lock @types, which is 0 for all. */
void list_unseen_holds(const struct hold_source *source, u64 types, struct string_list *warnings);

/* The same, and one for each kind of hold that was lost or left out. */
void list_hold_warnings(const struct hold_report *report, u64 types, struct string_list *warnings);

/* Only the warning about other captures' delays, which also applies to samples and counts. */
void list_other_delays(const struct recording *recording, struct string_list *warnings);

/* Appends a warning for each kind of sample that was lost, left out or may be wrong. */
void list_sampling_warnings(const struct sample_report *report, struct string_list *warnings);

#endif
