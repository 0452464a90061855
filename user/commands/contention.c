// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/contention_options.h"
#include "commands/output.h"
#include "health/health.h"
#include "measure/measure.h"
#include "render/notes.h"

static bool has_task_target(const struct plan *plan)
{
	return plan->config.pids.count || plan->config.tids.count;
}

static bool has_target(const struct plan *plan)
{
	return plan->all_cpus || plan->config.cpus.count || has_task_target(plan) ||
	       plan->command || plan->duration_ns;
}

static void warn_of_blind_spots(const struct measurement *measurement)
{
	const struct plan *plan = measurement->plan;
	u64 types = plan->config.types ?: ~0ULL;
	struct error problem;

	if (plan->all_cpus && has_task_target(plan))
		complain("warning: -p and --tid override -a");
	if (types & BIT_ULL(LOCKCTL_TYPE_SPIN) &&
	    check_spinlocks(measurement->info.spinlocks, &problem))
		complain("warning: %s", problem.message);
	if (types & BIT_ULL(LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN) &&
	    check_mutexes(&measurement->info, &problem))
		complain("warning: %s", problem.message);
	if (plan->config.key & LOCKCTL_KEY_LOCK &&
	    !symtab_in_image(&measurement->symbols.table, DATA_ANCHOR))
		complain("warning: " NO_VARIABLES_MESSAGE);
}

static void warn(const struct measurement *measurement, const struct report *report)
{
	struct string_list caveats __cleanup(string_list_deinit) = {};
	const struct child *child = &measurement->child;

	warn_of_blind_spots(measurement);
	list_caveats(report, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		complain("warning: %s", caveats.items[i]);
	if (child->pid && !child->exited)
		complain("warning: '%s' is still running, as process %d", child->name, child->pid);
}

static int print_results(const struct contention_settings *settings,
			 const struct measurement *measurement, const struct recording *recording,
			 struct output *output, struct error *err)
{
	struct report report __cleanup(report_deinit) = {};

	query_run(&settings->query, recording, &report);
	render(output_begin(output), &report, &settings->style);
	if (output_finish(output, err))
		return -1;
	if (!settings->style.quiet)
		warn(measurement, &report);
	return 0;
}

/* Returns the measured command's exit status, or -1. */
static int measure_and_print(struct contention_settings *settings, FILE *standard,
			     struct error *err)
{
	struct measurement measurement __cleanup(measure_deinit) = {};
	struct recording recording __cleanup(recording_deinit) = {};
	struct output output __cleanup(output_deinit) = {};

	if (measure_prepare(&measurement, &settings->plan, err) ||
	    output_open(&output, settings->output, standard, err))
		return -1;
	if (output.stream == stderr && settings->style.separator)
		complain_as_csv_notes();
	/* What a program will parse must not be mixed with the command's own output. */
	settings->plan.command_output_to_stderr =
		output.stream == stdout && (settings->style.json || settings->style.separator);
	if (!settings->style.quiet && !settings->plan.command && !settings->plan.duration_ns &&
	    isatty(STDERR_FILENO))
		complain("measuring until Ctrl-C");
	if (measure_run(&measurement, &recording, err) ||
	    print_results(settings, &measurement, &recording, &output, err))
		return -1;
	return measure_command_status(&measurement, err);
}

static int run(int argc, char **argv, bool as_perf)
{
	struct contention_settings settings __cleanup(contention_settings_deinit) = {};
	struct error err;
	int status = contention_parse(argc, argv, &settings, &err);

	if (!status && as_perf && !settings.live && !has_target(&settings.plan))
		status = fail_usage(&err,
				    "without -b or a target 'lock contention' reads a recording, which this version cannot; add -b");
	if (!status)
		status = measure_and_print(&settings, as_perf ? stderr : stdout, &err);
	if (status < 0 || (status && !settings.style.quiet))
		complain("%s", err.message);
	return status < 0 ? (int)err.status : status;
}

int contention_main(int argc, char **argv)
{
	return run(argc, argv, false);
}

/* perf takes any abbreviation from "con" on. */
static bool means_contention(const char *word)
{
	return strlen(word) >= strlen("con") && !strncmp(word, "contention", strlen(word));
}

int perf_lock_main(int argc, char **argv)
{
	/* perf also takes options before the subcommand, so drop that from wherever it is. */
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		if (means_contention(argv[i])) {
			memmove(argv + 1, argv, i * sizeof(*argv));
			return run(argc - 1, argv + 1, true);
		}
		if (argv[1][0] != '-')
			break;
	}
	complain("of perf's 'lock' commands there is only 'lockctl lock contention'");
	return STATUS_USAGE;
}
