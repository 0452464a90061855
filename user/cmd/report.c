// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl report": one recording, or the change between two, as text, JSON, an HTML page or folded stacks. */
#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "cmd/commands.h"
#include "cmd/comparison.h"
#include "cmd/options.h"
#include "cmd/output.h"
#include "cmd/warnings.h"
#include "elf/frame_lines.h"
#include "output/diff.h"
#include "output/report_diff.h"
#include "output/report_folded.h"
#include "output/report_html.h"
#include "output/report_json.h"
#include "output/report_text.h"
#include "recording/read.h"

struct report_config {
	const char *input;
	const char *compared[NR_SIDES];	/* instead of @input */
	enum per per;
	const char *output;
	const char *html;
	const char *vmlinux;
	struct string_list debug_files;
	struct summary_style style;
	enum stack_kind stacks;
	bool chose_stacks;
	bool folded;
	bool json;
	bool srclines;
};

static int set_stacks(void *data, const char *text, struct error *err)
{
	struct report_config *config = data;

	if (strcmp(text, "wait") != 0 && strcmp(text, "cpu") != 0)
		return fail_usage(err, "'%s' is neither wait nor cpu", text);
	config->stacks = *text == 'w' ? STACKS_OF_WAITS : STACKS_OF_CPU;
	config->chose_stacks = true;
	return 0;
}

static int set_per(void *data, const char *text, struct error *err)
{
	struct report_config *config = data;

	return per_parse(text, &config->per, err);
}

static int refuse_csv(void *data, const char *text, struct error *err)
{
	return fail_usage(err, "a report is not one table; use --json, or -x with contention, profile or experiment");
}

static int refuse_symbols(void *data, const char *text, struct error *err)
{
	return fail_usage(err, "a recording already has its names; give this option to 'lockctl record'");
}

#define SETS(member, how)	.kind = (how), .offset = offsetof(struct report_config, member)
#define CALLS(function)		.kind = OPTION_CALL, .call = (function)

static const struct option_spec options[] = {
	{ 'i', "input", "FILE", "read this recording (" DEFAULT_RECORDING "); - is stdin",
	  SETS(input, OPTION_TEXT) },
	{ 0, "html", "FILE", "write a page that works offline; - is stdout", SETS(html, OPTION_TEXT) },
	{ 0, "folded", NULL, "print stacks for flamegraph.pl or speedscope", SETS(folded, OPTION_FLAG) },
	{ 0, "stacks", "KIND", "which stacks to fold: wait (the default) or cpu", CALLS(set_stacks) },
	{ 0, "per", "UNIT", "compare costs per second, operation or run", CALLS(set_per) },
	{ 0, "json", NULL, "print JSON", SETS(json, OPTION_FLAG) },
	{ 0, "output", "FILE", "write the results to FILE", SETS(output, OPTION_TEXT) },
	{ 'E', "entries", "N", "show the top N lines of each table", SETS(style.entries, OPTION_NUMBER),
	  .min = 1, .max = INT_MAX },
	{ 'q', "quiet", NULL, "omit the command, kernel, headings and warnings",
	  SETS(style.quiet, OPTION_FLAG) },
	{ 'v', "verbose", NULL, "do not limit the summary to one screen", SETS(style.verbose, OPTION_FLAG) },
	{ 'x', "field-separator", "SEP", NULL, CALLS(refuse_csv) },
	{ 0, "vmlinux", "FILE", "take source lines from this image", SETS(vmlinux, OPTION_TEXT) },
	{ 0, "debug-file", "FILES", "and from these modules", SETS(debug_files, OPTION_LIST) },
	{ 0, "srcline", NULL, "warn if no source lines are found", SETS(srclines, OPTION_FLAG) },
	{ 0, "kallsyms", "FILE", NULL, CALLS(refuse_symbols) },
};

static const struct command_syntax syntax = {
	.name = "report",
	.synopsis = "[OPTIONS] [BEFORE AFTER]\n\n"
		"Summarize a recording on one screen, as text for a commit message or a mailing list,\n"
		"or export it as an HTML page or as folded stacks. Needs neither root nor the module.\n"
		"With two recordings, show the change in throughput and the largest changes in costs.",
	.example = "lockctl report -i pipe.data --html pipe.html",
	.options = options,
	.nr_options = ARRAY_SIZE(options),
	.nr_operands = NR_SIDES,
	.operands = offsetof(struct report_config, compared),
};

static int take_recordings(struct report_config *config, int count, char *const *rest, struct error *err)
{
	count += !!config->compared[BEFORE] + !!config->compared[AFTER];
	if (count == 1)
		return fail_usage(err, "'%s' is not an option; name one recording with -i, or two as BEFORE AFTER",
				  config->compared[BEFORE] ?: *rest);
	if (!count) {
		config->input = config->input ?: DEFAULT_RECORDING;
		return config->per ? fail_usage(err, "--per is for two recordings, BEFORE and AFTER") : 0;
	}
	if (config->input || config->folded)
		return fail_usage(err, "%s is for one recording, not for BEFORE and AFTER", config->input ? "-i" : "--folded");
	return comparison_take_paths(config->compared, rest, syntax.name, err);
}

static int parse(int argc, char **argv, struct report_config *config, struct error *err)
{
	int first = options_parse(&syntax, argc, argv, config, err);

	if (first < 0 || take_recordings(config, argc - first, argv + first, err))
		return -1;
	if (config->json + config->folded + !!config->html > 1)
		return fail_usage(err, "--html, --folded and --json are different formats; choose one");
	if (config->compared[BEFORE] && (config->srclines || config->vmlinux || config->debug_files.count))
		return fail_usage(err, "source lines are for one recording: they move between BEFORE and AFTER");
	if (config->html && config->output)
		return fail_usage(err, "--html and --output both name the file to write; give only --html");
	if (config->chose_stacks && !config->folded)
		return fail_usage(err, "--stacks chooses what --folded prints; give that too");
	if (config->folded && config->style.entries)
		return fail_usage(err, "-E would distort a flame graph; the heaviest stacks come first, so use head");
	if (config->html && strcmp(config->html, "-") != 0)
		config->output = config->html;
	return 0;
}

static int check_output(const struct report_config *config, const char *input, struct error *err)
{
	return output_check_distinct(config->html ? "--html" : "--output", config->output, input, err);
}

static int load(const struct report_config *config, struct recording *recording, struct error *err)
{
	if (check_output(config, config->input, err) || recording_load(recording, config->input, err))
		return -1;
	warn_if_truncated(recording);
	if (config->stacks == STACKS_OF_CPU && !recording->profile.sampling.event)
		return fail(err, "%s has no samples; 'lockctl record' takes them unless told not to",
			    config->input);
	return 0;
}

/* Most kernels come without DWARF, so its absence is worth a warning only if lines were asked for. */
static int add_srclines(const struct report_config *config, struct recording *recording, struct error *err)
{
	struct frame_lines lines __cleanup(frame_lines_close) = {};

	if (frame_lines_open(&lines, &recording->origin, config->vmlinux, &config->debug_files, err))
		return -1;
	if (!config->folded)
		frame_lines_add(&lines, recording, config->html);
	if ((config->srclines || lines.given.count) && !config->style.quiet)
		warn_of_each(&lines.warnings);
	return 0;
}

static void print_stacks(FILE *out, const struct report_config *config, const struct recording *recording)
{
	struct folded folded __cleanup(folded_deinit) = {};

	fold_stacks(recording, config->stacks, &folded);
	print_folded(out, &folded);
}

static void print_summary(FILE *out, const struct report_config *config, const struct overview *overview)
{
	char *text __autofree = summarize_overview(overview, &config->style);

	fputs(text, out);
}

/* The folded format has no comments, so its warnings go to stderr. */
static void warn_of_stacks(const struct report_config *config, const struct overview *overview)
{
	const struct recording *recording = overview->recording;

	if (config->stacks == STACKS_OF_WAITS && !recording->rows.count)
		print_message("warning: %s has no waits; --stacks cpu folds its samples", config->input);
	if (config->stacks == STACKS_OF_CPU && !recording->profile.sampling.stack_depth)
		print_message("warning: %s has no callchains; give -g to 'lockctl record'",
			      config->input);
	for (size_t i = 0; i < overview->warnings.count; i++) {
		const char *warning = overview->warnings.items[i];

		/* load() has already printed the truncation. */
		if (!recording->truncation || strcmp(warning, recording->truncation) != 0)
			print_message("warning: %s", warning);
	}
}

static int print(const struct report_config *config, const struct recording *recording, struct error *err)
{
	struct output output __cleanup(output_deinit) = {};
	struct overview overview __cleanup(overview_deinit) = {};
	u32 entries = config->style.entries;
	FILE *out;

	if (output_open(&output, config->output, stdout, err))
		return -1;
	overview_init(&overview, recording);
	out = output.stream;
	if (config->html)
		print_html(out, &overview, entries ?: PAGE_ENTRIES);
	else if (config->json)
		json_print(out, report_as_json(&overview, entries ?: SIZE_MAX));
	else if (config->folded)
		print_stacks(out, config, recording);
	else
		print_summary(out, config, &overview);
	if (output_finish(&output, err))
		return -1;
	if (config->folded && !config->style.quiet)
		warn_of_stacks(config, &overview);
	return 0;
}

static int report_one(const struct report_config *config, struct error *err)
{
	struct recording recording __cleanup(recording_deinit) = {};

	return load(config, &recording, err) ?: add_srclines(config, &recording, err) ?: print(config, &recording, err);
}

static int print_comparison(const struct report_config *config, const struct diff *diff, struct error *err)
{
	struct output output __cleanup(output_deinit) = {};
	char *text __autofree = NULL;

	if (output_open(&output, config->output, stdout, err))
		return -1;
	if (config->html) {
		print_diff_html(output.stream, diff, config->style.entries ?: PAGE_ENTRIES);
	} else if (config->json) {
		print_diff_json(output.stream, diff, config->style.entries);
	} else {
		text = summarize_diff(diff, &config->style);
		fputs(text, output.stream);
	}
	return output_finish(&output, err);
}

static int report_two(const struct report_config *config, struct error *err)
{
	struct comparison comparison __cleanup(comparison_deinit) = {};
	const struct side_file *files = comparison.files;

	if (check_output(config, config->compared[BEFORE], err) || check_output(config, config->compared[AFTER], err) ||
	    comparison_load(&comparison, config->compared, err))
		return -1;
	comparison_warn_if_truncated(&comparison);
	return comparison_run(&comparison, config->per ?: suitable_per(&files[BEFORE].side, &files[AFTER].side), err) ?:
	       print_comparison(config, &comparison.diff, err);
}

int report_main(int argc, char **argv)
{
	struct report_config config = {};
	struct error err;
	int status = parse(argc, argv, &config, &err) ?:
		     config.input ? report_one(&config, &err) : report_two(&config, &err);

	string_list_deinit(&config.debug_files);
	return finish_command(status, &err, config.style.quiet);
}
