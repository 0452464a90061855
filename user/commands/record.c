// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/contention_options.h"
#include "commands/origin.h"
#include "commands/warnings.h"
#include "recording/store.h"
#include "render/words.h"

static bool is_stdout(const char *path)
{
	struct stat named, standard;

	return !strcmp(path, "-") ||
	       (!stat(path, &named) && !fstat(STDOUT_FILENO, &standard) &&
		named.st_dev == standard.st_dev && named.st_ino == standard.st_ino &&
		!S_ISCHR(named.st_mode));
}

static void summarize(const struct settings *settings, const struct recording *recording)
{
	struct report report __cleanup(report_deinit) = {};
	struct shares shares __cleanup(shares_deinit) = {};

	query_run(&settings->query, recording, NULL, &report);
	shares_of_profile(&settings->shares, &settings->query.filter, 0, recording, &shares);
	complain("saved %llu waits (%s of waiting in %s) and %llu samples to %s",
		 report.total.all.count, time_in_prose(report.total.all.total_ns).text,
		 time_in_prose(recording->elapsed_ns).text, shares.total.count,
		 strcmp(settings->output, "-") != 0 ? settings->output : "stdout");
	warn_of_report(&report, settings->plan.config.types);
	warn_of_samples(&shares);
}

/* Returns the measured command's exit status, or -1. */
static int measure_and_save(struct settings *settings, struct recording *recording,
			    struct error *err)
{
	struct measurement measurement __cleanup(measure_deinit) = {};
	struct plan *plan = &settings->plan;

	if (!kernel_has_cgroups())
		plan->config.key &= ~LOCKCTL_KEY_CGROUP;
	plan->command_output_to_stderr = is_stdout(settings->output);
	if (recording_check_destination(settings->output, err) ||
	    measure_prepare(&measurement, plan, err))
		return -1;
	if (!settings->style.quiet)
		announce_endless_run(plan);
	if (measure_run(&measurement, recording, err) || recording_save(recording, settings->output, err))
		return -1;
	if (!settings->style.quiet) {
		summarize(settings, recording);
		warn_of_measurement(&measurement);
	}
	return measure_command_status(&measurement, err);
}

int record_main(int argc, char **argv)
{
	struct settings settings __cleanup(settings_deinit) = {};
	struct recording recording __cleanup(recording_deinit) = {};
	struct error err;
	int status = record_parse(argc, argv, &settings, &err);

	if (!status) {
		describe_origin(&recording.origin, "record", argc, argv);
		status = measure_and_save(&settings, &recording, &err);
	}
	return conclude_command(status, &err, settings.style.quiet);
}
