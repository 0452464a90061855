// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "cmd/context.h"
#include "cmd/warnings.h"
#include "query/typed.h"
#include "recording/read.h"

void cmd_deinit(struct cmd_context *context)
{
	measure_deinit(&context->measurement);
	printer_deinit(&context->printer);
	output_deinit(&context->output);
	frame_lines_close(&context->frame_lines);
	recording_deinit(&context->recording);
	cmd_config_deinit(&context->config);
}

int cmd_open_output(struct cmd_context *context, struct error *err)
{
	const struct cmd_config *config = &context->config;

	if (output_check_config(config, err) ||
	    output_open(&context->output, config->output, config->as_perf ? stderr : stdout, err))
		return -1;
	if (context->output.stream == stderr && config->style.separator)
		print_messages_as_csv_notes();
	context->printer = (struct printer){ context->output.stream, &config->style };
	return 0;
}

static int open_srclines(struct cmd_context *context, const struct origin *origin, struct error *err)
{
	const struct cmd_config *config = &context->config;

	return !config->style.srclines ? 0 :
	       frame_lines_open(&context->frame_lines, origin, config->measure.source.vmlinux, &config->debug_files, err);
}

static int open_live_srclines(struct cmd_context *context, struct error *err)
{
	char *build_id __autofree = context->config.style.srclines ? running_build_id(NULL) : NULL;
	struct utsname system;

	uname(&system);
	return open_srclines(context, &(struct origin){ system.release, build_id }, err);
}

void cmd_add_srclines(struct cmd_context *context)
{
	if (context->config.style.srclines)
		frame_lines_add(&context->frame_lines, &context->recording, context->config.query.stacks);
}

static void warn_of_srclines(const struct cmd_context *context)
{
	const struct view *view = context->config.query.view;

	if (!context->config.style.srclines)
		return;
	if (view->has_one_caller || view->lists_callers || context->config.query.owner_sites)
		warn_of_each(&context->frame_lines.warnings);
	else
		print_message("warning: --srcline is for callers, holders and stacks, and the view by %s has none",
			      view->name);
}

int cmd_measure(struct cmd_context *context, struct error *err)
{
	const struct style *style = &context->config.style;
	struct measure_config *measure = &context->config.measure;

	if (measure_prepare(&context->measurement, measure, err) || open_live_srclines(context, err) ||
	    cmd_open_output(context, err))
		return -1;
	/* What a program will parse must not be mixed with the command's own output. */
	measure->command_output_to_stderr =
		context->output.stream == stdout && (style->json || style->separator);
	if (!style->quiet)
		announce_ctrl_c(measure);
	return measure_run(&context->measurement, &context->recording, err);
}

static int respell(const struct cmd_context *context, char **names, size_t count, struct error *err)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};

	for (size_t i = 0; i < count; i++) {
		struct spelling spelling __cleanup(spelling_deinit) = {};

		if (respell_in_recordings(&context->recording, NULL, names[i], &spelling, err))
			return -1;
		spelling_apply(&spelling, &names[i], &warnings);
	}
	if (!context->config.style.quiet)
		warn_of_each(&warnings);
	return 0;
}

/* The -L of an experiment selects trials, and so has not been moved to the filter. */
static int respell_locks(struct cmd_context *context, struct error *err)
{
	struct string_list *filter = &context->config.query.filter.locks;
	struct measure_config *measure = &context->config.measure;

	if (measure->sampling.holding) {
		measure->respelled_holding = xstrdup(measure->sampling.holding);
		if (respell(context, &measure->respelled_holding, 1, err))
			return -1;
		measure->sampling.holding = measure->respelled_holding;
	}
	return respell(context, filter->items, filter->count, err) ?:
	       respell(context, measure->locks.items, measure->locks.count, err);
}

int cmd_load(struct cmd_context *context, int (*check)(const struct cmd_context *, struct error *),
	     struct error *err)
{
	const struct cmd_config *config = &context->config;
	int ret = recording_load(&context->recording, config->input, err) ?:
		  respell_locks(context, err) ?:
		  check(context, err) ?:
		  open_srclines(context, &context->recording.origin, err) ?:
		  cmd_open_output(context, err);

	warn_if_truncated(&context->recording);
	return ret;
}

int cmd_finish(struct cmd_context *context, struct error *err)
{
	if (!context->config.style.quiet)
		warn_of_srclines(context);
	if (context->config.input)
		return STATUS_DONE;
	if (!context->config.style.quiet)
		warn_of_measurement(&context->measurement);
	return measure_command_status(&context->measurement, err);
}

int check_has_samples(const struct cmd_context *context, struct error *err)
{
	const struct sampling *sampling = &context->recording.profile.sampling;
	const struct cmd_config *config = &context->config;
	const char *holding = config->measure.sampling.holding;

	if (!sampling->event)
		return fail(err, "%s has no samples; 'lockctl record' takes them unless told not to",
			    config->input);
	if (holding && (!sampling->holding.lock || strcmp(holding, sampling->holding.lock) != 0))
		return fail(err, "%s has no samples of the owner of '%s'; give --holding to 'lockctl record'",
			    config->input, holding);
	if (config->query.filter.cgroups.count && !(context->recording.key & LOCKCTL_KEY_CGROUP))
		return fail(err, "%s has no cgroups", config->input);
	return 0;
}

static void copy_ids(struct u64_list *to, const struct u32_list *from)
{
	for (size_t i = 0; i < from->count; i++)
		*append(to) = from->items[i];
}

static void copy_names(struct string_list *to, const struct string_list *from)
{
	for (size_t i = 0; i < from->count; i++)
		*append(to) = xstrdup(from->items[i]);
}

static void describe_config(struct recording_config *saved, const struct measure_config *measure)
{
	*saved = (struct recording_config){
		.types = measure->capture.types,
		.min_wait_ns = measure->capture.min_wait_ns,
		.duration_ns = measure->duration_ns,
		.metric = measure->metric ? xstrdup(measure->metric) : NULL,
		.lower_is_better = measure->metric && measure->lower_is_better,
		.repeats = measure->repeats,
		.stack_skip = measure->capture.stack_skip,
		.fixed_skip = measure->fixed_skip,
	};
	copy_ids(&saved->cpus, &measure->capture.cpus);
	copy_ids(&saved->pids, &measure->capture.pids);
	copy_ids(&saved->tids, &measure->capture.tids);
	copy_names(&saved->cgroups, &measure->cgroups);
	copy_names(&saved->locks, &measure->locks);
	for (char *const *word = measure->command; word && *word; word++)
		*append(&saved->workload) = xstrdup(*word);
	recording_config_set_target(saved, measure->all_cpus);
}

void describe_origin(struct origin *origin, const struct measure_config *measure, const char *name, int argc,
		     char **argv)
{
	struct utsname system;

	uname(&system);
	origin->kernel = xstrdup(system.release);
	origin->build_id = running_build_id(NULL);
	origin->time = time(NULL);
	origin->cpus = sysconf(_SC_NPROCESSORS_ONLN);
	*append(&origin->command) = xstrdup("lockctl");
	*append(&origin->command) = xstrdup(name);
	for (int i = 1; i < argc; i++)
		*append(&origin->command) = xstrdup(argv[i]);
	describe_config(&origin->config, measure);
}

int prepare_recording(struct measurement *measurement, struct measure_config *measure, struct origin *origin,
		      struct error *err)
{
	if (measure_prepare(measurement, measure, err))
		return -1;
	string_list_deinit(&origin->config.locks);
	origin->config.locks = (struct string_list){};
	copy_names(&origin->config.locks, &measure->locks);
	return 0;
}

void drop_missing_cgroups(struct measure_config *measure)
{
	if (kernel_has_cgroups())
		return;
	measure->capture.key &= ~LOCKCTL_KEY_CGROUP;
	measure->capture.holds.key &= ~LOCKCTL_KEY_CGROUP;
}
