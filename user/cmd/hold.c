// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl hold": measure or load holds, run a query on them, and print it. */
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/warnings.h"
#include "output/hold.h"
#include "output/warnings.h"

/* Any load takes locks at hundreds of sites. */
#define DEFAULT_TABLE_LINES	20

static const struct command_syntax syntax = {
	.name = "hold",
	.bit = HOLD,
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Measure every hold of a kernel lock in COMMAND and its descendants, and the waiting that\n"
		"it causes. Without a target, measure the whole machine until Ctrl-C. The fields are\n"
		"acquired, contended, hold_total, avg_hold, hold_max, wait_caused, ceiling, wait_total,\n"
		"running, inner_wait, asleep and preempted.\n" LOCK_HELP,
	.example = "lockctl hold --class -- stress-ng --rename 2 -t 2",
};

static int choose_columns(struct cmd_config *config, struct error *err)
{
	const struct hold_field *ceiling = &hold_fields[HOLD_CEILING];
	struct hold_columns *columns = &config->style.hold_columns;
	bool given = columns->count, by_class = config->hold_query.view == VIEW_CLASS;

	for_each_hold_field(field)
		if (!given && (field->is_default || (field == ceiling && by_class)))
			hold_columns_add(columns, field);
	if (config->hold_query.sort)
		hold_columns_add(columns, config->hold_query.sort);
	for (size_t i = 0; i < columns->count; i++)
		if (columns->items[i] == ceiling && !by_class)
			return fail_usage(err, "only a lock class has a ceiling; add --class");
	return 0;
}

static int parse(int argc, char **argv, struct cmd_config *config, struct error *err)
{
	struct hold_query *query = &config->hold_query;
	const struct style *style = &config->style;

	if (cmd_config_parse(&syntax, argc, argv, config, err))
		return -1;
	if (config->measure.capture.min_wait_ns)
		return fail_usage(err, "--min-wait cannot apply to holds, which are charged before a wait's length is known; 'lockctl contention -o --min-wait' shows who held up the long waits");
	query->view = config->query.view - views;
	query->filter = &config->query.filter;
	query->stacks = config->query.stacks;
	query->limit = config->query.limit ?:
		       style->json || style->separator || style->quiet ? 0 : DEFAULT_TABLE_LINES;
	if (choose_columns(config, err))
		return -1;
	if (config->input && config->measure.interval_ns)
		return fail_usage(err, "-I is for a live run: a recording has no time slices of holds");
	if (config->input)
		return cmd_config_move_filters(config, err);
	cmd_config_add_holds(config, hold_query_key(query) | (style->histograms ? LOCKCTL_KEY_LENGTH : 0));
	config->measure.capture.holds.no_ceilings = query->view != VIEW_CLASS;
	/* Objects are described when a task waits for their lock. */
	config->measure.capture.objects = views[query->view].has_object;
	if (config->measure.capture.objects)
		config->measure.capture.key = views[query->view].key;
	return 0;
}

static int check_contents(const struct cmd_context *context, struct error *err)
{
	const struct hold_source *source = &context->recording.holds.source;
	const struct cmd_config *config = &context->config;

	if (!source->types)
		return fail(err, "%s has no holds; give --holds to 'lockctl record'", config->input);
	if (hold_query_key(&config->hold_query) & ~source->key & LOCKCTL_KEY_CGROUP)
		return fail(err, "%s has no cgroups", config->input);
	return 0;
}

static int load(struct cmd_context *context, struct error *err)
{
	u32 depth = context->config.measure.capture.stack_depth;

	if (cmd_load(context, check_contents, err))
		return -1;
	if (depth)
		recording_shorten_stacks(&context->recording, depth);
	return 0;
}

static int on_interval(void *data, u64 from_ns, u64 to_ns, struct error *err)
{
	const struct interval latest = { INTERVAL_SLICE, INTERVAL_SLICE + 1, from_ns, to_ns };
	struct hold_report report __cleanup(hold_report_deinit) = {};
	struct cmd_context *context = data;

	cmd_add_srclines(context);
	hold_query_run(&context->config.hold_query, &context->recording, &latest, &report);
	render_holds(&context->printer, &report);
	return output_flush(&context->output, err);
}

static void warn_of_run(const struct cmd_context *context, const struct hold_report *report)
{
	struct string_list warnings __cleanup(string_list_deinit) = {};
	const struct recording *recording = &context->recording;
	u64 types = context->config.measure.capture.types;
	struct wait_report waits = { recording };

	/* These make the waiting wrong, or incomplete. */
	waits.lost[LOCKCTL_UNTIMED_NO_SLOT] = recording->untimed[LOCKCTL_UNTIMED_NO_SLOT];
	list_coverage_warnings(recording, (types ?: ~0ULL) & recording->holds.source.types, &warnings);
	list_report_warnings(&waits, &warnings);
	if (hold_query_key(&context->config.hold_query) & ~recording->holds.source.key & LOCKCTL_KEY_STACK)
		*append(&warnings) = xstrdup("the recording has only the site of each hold; for stacks, make it with --holds -g");
	list_hold_warnings(report, types, &warnings);
	warn_of_each(&warnings);
}

static int print_whole_run(struct cmd_context *context, struct error *err)
{
	struct hold_report report __cleanup(hold_report_deinit) = {};

	cmd_add_srclines(context);
	hold_query_run(&context->config.hold_query, &context->recording, NULL, &report);
	render_holds(&context->printer, &report);
	if (output_finish(&context->output, err))
		return -1;
	if (!context->config.style.quiet)
		warn_of_run(context, &report);
	return 0;
}

int hold_main(int argc, char **argv)
{
	struct cmd_context context __cleanup(cmd_deinit) = {
		.measurement = { .on_interval = on_interval, .callback_data = &context },
	};
	struct error err;
	int status = parse(argc, argv, &context.config, &err) ?:
		     (context.config.input ? load(&context, &err) : cmd_measure(&context, &err)) ?:
		     print_whole_run(&context, &err) ?:
		     cmd_finish(&context, &err);

	return finish_command(status, &err, context.config.style.quiet);
}
