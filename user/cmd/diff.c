// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl diff": compare two recordings. */
#include "cmd/commands.h"
#include "cmd/comparison.h"
#include "cmd/config.h"
#include "cmd/output.h"
#include "cmd/warnings.h"
#include "output/diff.h"

#define DEFAULT_LINES	10

static const struct command_syntax syntax = {
	.name = "diff",
	.bit = DIFF,
	.synopsis = "[OPTIONS] BEFORE AFTER\n\n"
		"Compare the throughput, waits, holds and samples of two recordings, which may come from\n"
		"different kernels, boots or compilers. With 'lockctl record --repeat N', changes within\n"
		"noise are marked.",
	.example = "lockctl diff --per run gcc.data clang.data",
	.nr_operands = NR_SIDES,
};

/* The option parser treats the words after "--" as a command. Here they are file names. */
static int take_files(struct cmd_config *config, struct error *err)
{
	return comparison_take_paths(config->operands, config->measure.command, syntax.name, err) ?:
	       output_check_distinct("--output", config->output, config->operands[BEFORE], err) ?:
	       output_check_distinct("--output", config->output, config->operands[AFTER], err);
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

static int compare(const struct cmd_config *config, struct error *err)
{
	struct comparison comparison __cleanup(comparison_deinit) = {};

	if (comparison_load(&comparison, config->operands, err) || comparison_run(&comparison, config->per, err) ||
	    print(config, &comparison.diff, err))
		return -1;
	if (config->style.quiet)
		comparison_warn_if_truncated(&comparison);
	else
		warn_of_each(&comparison.diff.warnings);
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
