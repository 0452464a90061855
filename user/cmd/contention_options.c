// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cmd/contention_options.h"

#define HELP_WIDTH	85

static const struct command_syntax contention_syntax = {
	.name = "contention",
	.bit = CONTENTION,
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Measure waits for kernel locks in COMMAND and its descendants. Without a target,\n"
		"measure the whole machine until Ctrl-C. The fields are",
	.example = "lockctl contention -al -J 1ms@tasklist_lock -- stress-ng --fork 4 -t 2",
};

static const struct command_syntax record_syntax = {
	.name = "record",
	.bit = RECORD,
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Save waits, as 'lockctl contention' measures them, and samples, as 'lockctl profile'\n"
		"takes them, to a recording that the other commands read with -i.\n" LOCK_HELP "\n" EVENT_HELP,
	.example = "lockctl record -a -o pipe.data -- stress-ng --pipe 1 -t 2",
};

static const struct command_syntax top_syntax = {
	.name = "top",
	.bit = TOP,
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Show waits for kernel locks live and full-screen, for COMMAND and its descendants or,\n"
		"without a target, for the whole machine. Press h for the keys, and q to quit.\n" LOCK_HELP,
	.example = "lockctl top --class -Y mutex,rwsem",
};

/* A new string: the synopsis above, completed with the names of the fields. */
static char *contention_synopsis(void)
{
	size_t column = strlen(strrchr(contention_syntax.synopsis, '\n') + 1), size;
	char *text;
	FILE *out = check_alloc(open_memstream(&text, &size));

	fputs(contention_syntax.synopsis, out);
	for (size_t i = 0; i < nr_fields; i++) {
		const char *end = i + 1 == nr_fields ? "." : i + 2 == nr_fields ? " and" : ",";
		size_t length = strlen(fields[i].name) + strlen(end);
		bool wrap = column + 1 + length > HELP_WIDTH;

		fprintf(out, "%c%s%s", wrap ? '\n' : ' ', fields[i].name, end);
		column = (wrap ? 0 : column + 1) + length;
	}
	fputs("\n" LOCK_HELP, out);
	fclose(out);
	return check_alloc(text);
}

/* Returns the LOCKCTL_KEY_* bits that the columns need. */
static u32 choose_columns(struct cmd_config *config)
{
	struct columns *columns = &config->style.columns;
	u32 key = config->style.histograms ? LOCKCTL_KEY_LENGTH : 0;
	bool given = columns->count;

	for_each_field(field)
		if (!given && field->is_default)
			columns_add(columns, field);
	config->query.sort = config->query.sort ?: &fields[FIELD_WAIT_TOTAL];
	columns_add(columns, config->query.sort);
	for (size_t i = 0; i < columns->count; i++)
		key |= columns->items[i]->key;
	return key;
}

static int configure_spin(struct cmd_config *config, struct error *err)
{
	const char *option = cmd_config_sampling_option(config);
	struct measure_config *measure = &config->measure;

	if (!config->query.spin)
		return option ? fail_usage(err, "%s is for --spin, which samples", option) : 0;
	if (cmd_config_add_samples(config, SAMPLES_FOR_SPIN, err))
		return -1;
	if (!measure->sampling.spin)
		return fail_usage(err, "--spin needs an event that measures all CPU time, such as cycles or cpu-clock, not %s",
				  measure->capture.sampling.event.name);
	/* The module filters only waits, so the query has to filter the samples. */
	config->query.filter.types = measure->capture.types;
	return 0;
}

/* The waits are divided among the holders. Perf's owner is the one when the wait began. */
static void configure_owners(struct cmd_config *config)
{
	struct measure_config *measure = &config->measure;

	measure->holds = config->owner_functions ? HOLDS_NEEDED : HOLDS_IF_POSSIBLE;
	measure->capture.holds.key = LOCKCTL_KEY_CLASS | LOCKCTL_KEY_TASK;
	measure->capture.holds.only_caused = true;
	config->query.whole_waits = measure->capture.min_wait_ns;
}

int contention_parse(int argc, char **argv, struct cmd_config *config, struct error *err)
{
	struct measure_config *measure = &config->measure;
	char *synopsis __autofree = contention_synopsis();
	struct command_syntax syntax = contention_syntax;

	syntax.synopsis = synopsis;
	if (cmd_config_parse(&syntax, argc, argv, config, err))
		return -1;
	if (config->as_perf && !config->input && !config->live && !measure_config_has_target(measure) &&
	    !measure->command && !measure->duration_ns)
		config->input = DEFAULT_RECORDING;
	if (!config->query.spin && measure->capture.types && !(measure->capture.types & ~SPIN_LOOP_TYPES))
		return fail_usage(err, "lockrefs, bit spinlocks and seqcounts can only be sampled; add --spin");
	if (config->input ? cmd_config_move_filters(config, err) : configure_spin(config, err))
		return -1;
	measure->capture.key = choose_columns(config) | query_key(&config->query);
	measure->capture.objects = (config->query.within ?: config->query.view)->has_object;
	if (!config->input && config->query.view->key & LOCKCTL_KEY_OWNER)
		configure_owners(config);
	return 0;
}

static int configure_top_holds(struct cmd_config *config, struct error *err)
{
	struct hold_query *query = &config->hold_query;

	if (!config->holds)
		return query->sort && !config->query.sort ?
		       fail_usage(err, "-k: %s is a field of holds; add --holds", query->sort->name) : 0;
	if (query->sort && !query->sort->value)
		return fail_usage(err, "-k: top has no ceiling; 'lockctl hold --class' shows it");
	if (config->measure.capture.min_wait_ns)
		return fail_usage(err, "--min-wait cannot apply to holds, which are charged before a wait's length is known; leave out one of them");
	query->filter = &config->query.filter;
	cmd_config_add_holds(config, hold_query_key(query) | LOCKCTL_KEY_TASK | LOCKCTL_KEY_CGROUP |
				     LOCKCTL_KEY_LENGTH);
	/* With -o, or a -k that only waits have, the user has asked for waits. */
	config->starts_with_holds = config->query.view != &views[VIEW_OWNER] && (query->sort || !config->query.sort);
	query->sort = query->sort ?: &hold_fields[HOLD_WAIT_CAUSED];
	return 0;
}

int top_parse(int argc, char **argv, struct cmd_config *config, struct error *err)
{
	struct measure_config *measure = &config->measure;

	if (cmd_config_parse(&top_syntax, argc, argv, config, err) || configure_top_holds(config, err))
		return -1;
	choose_columns(config);
	measure->capture.key = FULL_KEY;
	measure->capture.objects = true;
	measure->interval_ns = measure->interval_ns ?: NSEC_PER_SEC;
	return 0;
}

static int configure_samples(struct cmd_config *config, struct error *err)
{
	const char *option = config->measure.sampling.holding ? "--holding" :
			     cmd_config_sampling_option(config);

	if (config->no_samples)
		return option ? fail_usage(err, "%s is for samples, which --no-samples leaves out", option) : 0;
	config->measure.sampling.with_code = true;
	return cmd_config_add_samples(config, option ? SAMPLES_NEEDED : SAMPLES_IF_POSSIBLE, err);
}

void configure_recorded_holds(struct cmd_config *config)
{
	cmd_config_add_holds(config, LOCKCTL_KEY_TASK | LOCKCTL_KEY_CGROUP | LOCKCTL_KEY_LENGTH |
				     (config->call_graph ? LOCKCTL_KEY_STACK : 0));
}

int configure_recording(struct cmd_config *config, struct error *err)
{
	const struct measure_config *measure = &config->measure;

	if (measure->repeats > 1 && !measure->command && !measure->duration_ns)
		return fail_usage(err, "--repeat needs a command or --duration, to end each run");
	if (measure->metric && !measure->command)
		return fail_usage(err, "--metric reads the output of a COMMAND, and there is none");
	if (cmd_config_check_direction(config, measure->metric, err))
		return -1;
	config->measure.hide_command_output = config->style.quiet;
	if (config->holds)
		configure_recorded_holds(config);
	if (configure_samples(config, err))
		return -1;
	config->query.view = &views[VIEW_CLASS];
	config->measure.sliced = true;
	config->measure.capture.key = FULL_KEY | (config->owner_stacks ? LOCKCTL_KEY_OWNER_STACK : 0);
	config->measure.capture.objects = true;
	choose_columns(config);
	return 0;
}

int record_parse(int argc, char **argv, struct cmd_config *config, struct error *err)
{
	if (cmd_config_parse(&record_syntax, argc, argv, config, err))
		return -1;
	config->output = config->output ?: DEFAULT_RECORDING;
	return configure_recording(config, err);
}
