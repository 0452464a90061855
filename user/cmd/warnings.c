// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "client/checks.h"
#include "cmd/warnings.h"
#include "output/contention.h"
#include "output/profile.h"
#include "output/stat.h"
#include "output/warnings.h"
#include "util/locktype.h"

void warn_of_each(const struct string_list *warnings)
{
	for (size_t i = 0; i < warnings->count; i++)
		print_message("warning: %s", warnings->items[i]);
}

void warn_if_truncated(const struct recording *recording)
{
	if (recording->truncation)
		print_message("warning: %s", recording->truncation);
}

void announce_ctrl_c(const struct measure_config *measure)
{
	if (!measure->command && !measure->duration_ns && isatty(STDERR_FILENO))
		print_message("measuring until Ctrl-C");
}

void list_measurement_warnings(struct measurement *measurement, struct string_list *warnings)
{
	const struct measure_config *measure = measurement->config;

	if (measure->all_cpus && (measure->capture.pids.count || measure->capture.tids.count))
		*append(warnings) = xstrdup("-p and --tid override -a");
	if ((measure->capture.key & LOCKCTL_KEY_LOCK || measure->holds == HOLDS_NEEDED) &&
	    !symtab_in_image(&measurement->symbols.table, DATA_ANCHOR))
		*append(warnings) = xstrdup(NO_VARIABLES_MESSAGE);
	if (measure->capture.key & LOCKCTL_KEY_CGROUP && !measure->sliced &&
	    !cgroups_are_mounted(&measurement->cgroups))
		*append(warnings) = xstrdup(no_cgroups_reason());
	for (size_t i = 0; i < measurement->catalog.warnings.count; i++)
		*append(warnings) = xstrdup(measurement->catalog.warnings.items[i]);
	for (size_t i = 0; i < measurement->warnings.count; i++)
		*append(warnings) = xstrdup(measurement->warnings.items[i]);
}

void warn_of_measurement(struct measurement *measurement)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};

	list_measurement_warnings(measurement, &warnings);
	warn_of_each(&warnings);
}

void warn_of_report(const struct wait_report *report, u64 types)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};
	const struct recording *recording = report->recording;

	list_coverage_warnings(recording, types, &warnings);
	if (report->stacks && report->view->stack_key & ~recording->key & LOCKCTL_KEY_OWNER_STACK)
		*append(&warnings) = xstrdup("the recording has no stacks of owners; make it with --owner-stacks");
	if (report->view->key & LOCKCTL_KEY_OWNER)
		list_unseen_holds(&recording->holds.source, types, &warnings);
	list_report_warnings(report, &warnings);
	warn_of_each(&warnings);
	if (report->spin.recording)
		warn_of_samples(&report->spin);
}

void warn_of_holds(const struct hold_report *report, u64 types)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};

	list_hold_warnings(report, types, &warnings);
	warn_of_each(&warnings);
}

void warn_of_samples(const struct sample_report *sample_report)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};

	list_sampling_warnings(sample_report, &warnings);
	warn_of_each(&warnings);
}

void warn_of_profile(const struct sample_report *sample_report)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};

	list_sampling_warnings(sample_report, &warnings);
	list_other_delays(sample_report->recording, &warnings);
	warn_of_each(&warnings);
}

void warn_of_counts(const struct counts *counts, const struct recording *recording)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};

	list_count_warnings(counts, &warnings);
	list_other_delays(recording, &warnings);
	warn_of_each(&warnings);
}

void warn_of_findings(const struct finding_list *findings, const struct recording *recording)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};
	u64 types = findings->count ? 0 : ~0ULL;

	/* A lock without any wait may be of any type. */
	for (size_t i = 0; i < findings->count; i++)
		types |= locktype_families(findings->items[i].trial->types) ?: ~0ULL;
	list_source_warnings(&recording->sources, types, &warnings);
	warn_of_each(&warnings);
	if (recording->sources.every_mutex)
		print_message("warning: lockdep slows every lock, so these gains do not apply to a kernel without it");
}

int finish_command(int status, const struct error *err, bool quiet)
{
	if (status < 0 || (status && !quiet))
		print_message("%s", err->message);
	return status < 0 ? (int)err->status : status;
}
