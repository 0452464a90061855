// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/contention_options.h"
#include "commands/output.h"
#include "commands/warnings.h"
#include "recording/store.h"
#include "render/words.h"

struct session {
	struct contention_settings settings;
	struct recording recording;
	struct output output;
	struct printer printer;
};

static void session_deinit(struct session *session)
{
	printer_deinit(&session->printer);
	output_deinit(&session->output);
	recording_deinit(&session->recording);
	contention_settings_deinit(&session->settings);
}

static int open_output(struct session *session, struct error *err)
{
	const struct contention_settings *settings = &session->settings;

	if (output_open(&session->output, settings->output, settings->as_perf ? stderr : stdout, err))
		return -1;
	if (session->output.stream == stderr && settings->style.separator)
		complain_as_csv_notes();
	session->printer = (struct printer){ session->output.stream, &settings->style };
	return 0;
}

static int print_interval(struct session *session, const struct interval *interval, struct error *err)
{
	struct report report __cleanup(report_deinit) = {};

	query_run(&session->settings.query, &session->recording, interval, &report);
	output_begin(&session->output);
	render(&session->printer, &report);
	return output_flush(&session->output, err);
}

static int print_whole_run(struct session *session, struct error *err)
{
	const struct contention_settings *settings = &session->settings;
	struct report report __cleanup(report_deinit) = {};

	query_run(&settings->query, &session->recording, NULL, &report);
	output_begin(&session->output);
	render(&session->printer, &report);
	if (output_finish(&session->output, err))
		return -1;
	if (!settings->style.quiet)
		warn_of_report(&report, settings->plan.config.types);
	return 0;
}

static int on_interval(void *session, u64 from_ns, u64 to_ns, struct error *err)
{
	const struct interval latest = { INTERVAL_SLICE, INTERVAL_SLICE + 1, from_ns, to_ns };

	return print_interval(session, &latest, err);
}

/* Returns the measured command's exit status, or -1. */
static int measure_and_print(struct session *session, struct error *err)
{
	struct measurement measurement __cleanup(measure_deinit) = {
		.on_interval = on_interval, .interval_data = session,
	};
	const struct style *style = &session->settings.style;
	struct plan *plan = &session->settings.plan;

	if (measure_prepare(&measurement, plan, err) || open_output(session, err))
		return -1;
	/* What a program will parse must not be mixed with the command's own output. */
	plan->command_output_to_stderr =
		session->output.stream == stdout && (style->json || style->separator);
	if (!style->quiet)
		announce_endless_run(plan);
	if (measure_run(&measurement, &session->recording, err) || print_whole_run(session, err))
		return -1;
	if (!style->quiet)
		warn_of_measurement(&measurement);
	return measure_command_status(&measurement, err);
}

static int check_distinct(const char *input, const char *output, struct error *err)
{
	struct stat from, to;

	if (!output || stat(output, &to) || !S_ISREG(to.st_mode) ||
	    (strcmp(input, "-") != 0 ? stat(input, &from) : fstat(STDIN_FILENO, &from)))
		return 0;
	if (from.st_dev == to.st_dev && from.st_ino == to.st_ino)
		return fail_usage(err, "--output would overwrite the recording %s", output);
	return 0;
}

static int check_contents(const struct session *session, struct error *err)
{
	static const struct {
		enum lockctl_key key;
		const char *contents;
	} needs[] = {
		{ LOCKCTL_KEY_LOCK, "locks" }, { LOCKCTL_KEY_STACK, "stacks" },
		{ LOCKCTL_KEY_TASK, "tasks" }, { LOCKCTL_KEY_CGROUP, "cgroups" },
		{ LOCKCTL_KEY_OWNER, "owners" }, { LOCKCTL_KEY_LENGTH, "lengths of waits" },
	};
	const struct contention_settings *settings = &session->settings;

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (settings->plan.config.key & ~session->recording.key & needs[i].key)
			return fail(err, "%s has no %s", settings->input, needs[i].contents);
	if (settings->plan.interval_ns && !session->recording.slice_ns)
		return fail(err, "%s has no time slices for -I", settings->input);
	return 0;
}

static u32 count_slices(const struct recording *recording)
{
	u64 count = min_u64((recording->elapsed_ns - 1) / recording->slice_ns + 1, MAX_SLICES);

	for (size_t i = 0; i < recording->rows.count; i++)
		count = max_u64(count, ((const struct row *)recording->rows.items[i])->key.slice + 1);
	return count;
}

static int replay_intervals(struct session *session, struct error *err)
{
	const struct recording *recording = &session->recording;
	u64 wanted_ns = session->settings.plan.interval_ns, slice_ns = recording->slice_ns;
	u32 slices = count_slices(recording);
	u64 step = (wanted_ns - 1) / slice_ns + 1;

	if (wanted_ns % slice_ns && !session->settings.style.quiet)
		complain("warning: the recording has time slices of %s, so the intervals are of %s",
			 time_in_prose(slice_ns).text, time_in_prose(step * slice_ns).text);
	for (u64 first = 0; first < slices; first += step) {
		struct interval interval = { first, min_u64(first + step, slices), first * slice_ns };

		interval.to_ns = interval.end_slice < slices ? interval.end_slice * slice_ns :
				 max_u64(recording->elapsed_ns, interval.from_ns);
		if (print_interval(session, &interval, err))
			return -1;
	}
	return 0;
}

static int read_and_print(struct session *session, struct error *err)
{
	const struct contention_settings *settings = &session->settings;
	u32 depth = settings->plan.config.stack_depth;

	if (check_distinct(settings->input, settings->output, err) ||
	    recording_load(&session->recording, settings->input, err) ||
	    check_contents(session, err) || open_output(session, err))
		return -1;
	if (depth)
		recording_shorten_stacks(&session->recording, depth);
	if (settings->plan.interval_ns && replay_intervals(session, err))
		return -1;
	return print_whole_run(session, err);
}

static int run(int argc, char **argv, bool as_perf)
{
	struct session session __cleanup(session_deinit) = { .settings.as_perf = as_perf };
	struct error err;
	int status = contention_parse(argc, argv, &session.settings, &err);

	if (!status)
		status = session.settings.input ? read_and_print(&session, &err) :
						  measure_and_print(&session, &err);
	return conclude_command(status, &err, session.settings.style.quiet);
}

int contention_main(int argc, char **argv)
{
	return run(argc, argv, false);
}

int perf_contention_main(int argc, char **argv)
{
	return run(argc, argv, true);
}
