// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl diff": compare two recordings. */
#include <string.h>

#include "cmd/commands.h"
#include "cmd/config.h"
#include "cmd/output.h"
#include "cmd/side_file.h"
#include "cmd/warnings.h"
#include "output/diff.h"

#define DEFAULT_LINES	10

static const struct command_syntax syntax = {
	.name = "diff",
	.bit = DIFF,
	.synopsis = "[OPTIONS] BEFORE AFTER\n\n"
		"Compare the waits, holds and samples of two recordings, which may come from different\n"
		"kernels, boots or compilers. With 'lockctl record --repeat N', changes within noise are marked.",
	.example = "lockctl diff --per run gcc.data clang.data",
	.nr_operands = NR_SIDES,
};

/* The option parser treats the words after "--" as a command. Here they are file names. */
static int take_files(struct cmd_config *config, struct error *err)
{
	char *const *rest = config->measure.command;

	for (size_t i = 0; i < NR_SIDES; i++) {
		if (!config->operands[i] && rest && *rest)
			config->operands[i] = *rest++;
		if (!config->operands[i])
			return fail_usage(err, "diff needs two recordings, BEFORE and AFTER");
		if (output_check_distinct("--output", config->output, config->operands[i], err))
			return -1;
	}
	if (rest && *rest)
		return fail_usage(err, "diff takes two recordings, and '%s' is a third", *rest);
	if (!strcmp(config->operands[BEFORE], "-") && !strcmp(config->operands[AFTER], "-"))
		return fail_usage(err, "only one of the recordings can come from stdin");
	return 0;
}

static int print(const struct cmd_config *config, const struct diff *diff, struct error *err)
{
	struct output output __cleanup(output_deinit) = {};
	const struct style *style = &config->style;
	u32 limit = config->query.limit;
	FILE *out;

	if (output_open(&output, config->output, stdout, err))
		return -1;
	out = output.stream;
	if (style->json)
		print_diff_json(out, diff, limit);
	else if (style->separator)
		print_diff_csv(out, diff, style, limit);
	else
		print_diff_text(out, diff, style, limit ?: style->verbose ? 0 : DEFAULT_LINES);
	return output_finish(&output, err);
}

static void warn_if_incomplete(const struct side_file *file, struct string_list *warnings)
{
	struct error problem;

	if (side_file_check_complete(file, &problem))
		*append(warnings) = xstrdup(problem.message);
}

static int compare(const struct cmd_config *config, struct error *err)
{
	struct side_file before __cleanup(side_file_deinit) = {};
	struct side_file after __cleanup(side_file_deinit) = {};
	struct diff diff __cleanup(diff_deinit) = {};

	if (side_file_load(&before, config->operands[BEFORE], err) ||
	    side_file_load(&after, config->operands[AFTER], err) ||
	    diff_init(&diff, &before.side, &after.side, &fields[FIELD_WAIT_TOTAL], config->per, err))
		return -1;
	warn_if_incomplete(&before, &diff.warnings);
	warn_if_incomplete(&after, &diff.warnings);
	list_side_warnings(&before, &after, (struct side_use){
		diff.sections[SECTION_DSOS].present, diff.sections[SECTION_HOLD_CLASSES].present,
	}, &diff.warnings);
	if (print(config, &diff, err))
		return -1;
	if (config->style.quiet) {
		warn_if_truncated(&before.recording);
		warn_if_truncated(&after.recording);
	} else {
		warn_of_each(&diff.warnings);
	}
	return 0;
}

int diff_main(int argc, char **argv)
{
	struct cmd_config config __cleanup(cmd_config_deinit) = {};
	struct error err;
	int status = cmd_config_parse(&syntax, argc, argv, &config, &err) ?:
		     take_files(&config, &err) ?:
		     compare(&config, &err);

	return finish_command(status, &err, config.style.quiet);
}
