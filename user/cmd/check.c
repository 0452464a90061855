// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl check": load or measure a run, and evaluate the rules of a budget file on it. */
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "check/generate.h"
#include "check/parse.h"
#include "check/subject.h"
#include "client/checks.h"
#include "cmd/commands.h"
#include "cmd/config.h"
#include "cmd/contention_options.h"
#include "cmd/context.h"
#include "cmd/output.h"
#include "cmd/side_file.h"
#include "cmd/warnings.h"
#include "elf/demangle.h"
#include "lock/typed.h"
#include "measure/measure.h"
#include "output/check.h"
#include "query/throughput.h"
#include "recording/read.h"
#include "util/units.h"

/* kselftest's exit code for a skip, and the codes that make 'git bisect run' skip or abort. */
#define STATUS_SKIPPED		4
#define STATUS_BISECT_SKIP	125
#define STATUS_BISECT_ABORT	128

static const struct command_syntax syntax = {
	.name = "check",
	.bit = CHECK,
	.synopsis = "BUDGETS [OPTIONS] [-i FILE | -- COMMAND...]\n\n"
		"Check a run against the rules in the file BUDGETS, and print KTAP. Example rules:\n"
		"    lock mmap_lock p99 < 2ms\n"
		"    lock inode.i_rwsem wait_total grows <= 20%\n"
		"    lock zone_lock hold_max < 50us\n"
		"    all throughput drops <= 5% beyond noise\n"
		"    function _raw_spin_lock samples < 5%\n"
		"Measures as 'lockctl record' does, with holds if a rule needs them. Without a target,\n"
		"reads " DEFAULT_RECORDING ".\n"
		"The exit status is 0 for a pass, 1 for a failure, and 4 if everything was skipped.",
	.example = "lockctl check vfs.budgets --baseline good.data --repeat 3 -- ./bench",
	.nr_operands = 1,
};

/* The run to check: read from a file, or measured now. */
struct check_run {
	struct side_file file;
	struct measurement measurement;
	struct recorder recorder;
	struct check_input input;		/* its run is NULL if none could be obtained */
};

struct check {
	struct cmd_config config;
	struct budget budget;
	struct side_file baseline;
	struct check_run run;
	struct check_report report;
	struct output output;
};

static void check_run_deinit(struct check_run *run)
{
	measure_deinit(&run->measurement);
	recorder_deinit(&run->recorder);
	side_file_deinit(&run->file);
}

static void check_deinit(struct check *check)
{
	output_deinit(&check->output);
	check_report_deinit(&check->report);
	check_run_deinit(&check->run);
	side_file_deinit(&check->baseline);
	budget_deinit(&check->budget);
	cmd_config_deinit(&check->config);
}

static bool is_of_class(const struct lock_identity *lock, const struct slab_matcher *class)
{
	char *cache __autofree = drop_kmalloc_partition(xstrdup(lock->cache));

	return (*class->cache ? !strcmp(class->cache, cache) :
				cache_is_kmalloc(lock->cache) && class->shared_size == lock->object_size) &&
	       (class->offset == NO_OFFSET || class->offset == lock->offset);
}

static bool may_be_in_set(const struct lock *lock, const struct lock_set *set)
{
	for (size_t i = 0; i < set->classes.count; i++) {
		const struct slab_matcher *class = &set->classes.items[i];

		if (is_of_class(&lock->identity, class) &&
		    (is_known_only_by_cache(lock) || class->offset == NO_OFFSET))
			return true;
	}
	return u64_list_has(&set->addresses, lock->identity.address);
}

static enum existence look_up_lock(struct check_run *run, const char *name, u64 *types)
{
	const struct set *locks = &run->file.recording.locks;
	struct lock_set set __cleanup(lock_set_deinit) = {};
	struct error ignored;

	if (select_locks(&run->measurement.catalog, name, &set, &ignored))
		return EXISTENCE_UNKNOWN;
	for (size_t i = 0; i < set.classes.count; i++)
		*types |= set.classes.items[i].types;
	for (size_t i = 0; i < locks->count; i++)
		if (may_be_in_set(locks->items[i], &set))
			return EXISTENCE_ALIASED;
	return EXISTENCE_CONFIRMED;
}

static enum existence look_up_lock_in_any_case(struct check_run *run, const char *name, u64 *types)
{
	char *lower __autofree = xstrdup(name);

	for (char *at = lower; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return look_up_lock(run, name, types) ?: look_up_lock(run, lower, types);
}

static bool is_function(const struct symbol *symbol, const char *name)
{
	char *printed __autofree = symbol->kind == SYMBOL_TEXT ? demangle(symbol->name) : NULL;
	char *stable __autofree = NULL;

	if (!printed || strncasecmp(printed, name, strlen(name)) != 0)
		return false;
	stable = stable_function(printed);
	return !strcasecmp(stable, name);
}

/* Locking functions are skipped in stacks, so they are never a caller. */
static bool can_be_subject(const struct measure_config *measure, const struct rule *rule, const struct symbol *symbol)
{
	return is_function(symbol, rule->name) &&
	       (rule->kind == SUBJECT_FUNCTION || !ranges_contain(&measure->capture.ranges, symbol->address));
}

static enum existence look_up(void *data, const struct rule *rule, u64 *types)
{
	struct check_run *run = data;
	const struct symtab *symtab = &run->measurement.symbols.table;

	if (rule->kind == SUBJECT_LOCK)
		return look_up_lock_in_any_case(run, rule->name, types);
	for (size_t i = 0; rule->kind != SUBJECT_DSO && i < symtab->count; i++)
		if (can_be_subject(run->measurement.config, rule, &symtab->items[i]))
			return EXISTENCE_CONFIRMED;
	return EXISTENCE_UNKNOWN;
}

static int respell(void *data, const char *typed, struct spelling *spelling, struct error *err)
{
	return respell_in_kernel(&((struct check_run *)data)->measurement.catalog, typed, spelling, err);
}

/* If the module is missing or we may not use it, the tests are skipped and do not fail. */
static int check_module_usable(struct error *err)
{
	struct module_info info __cleanup(module_info_deinit) = {};
	struct client client __cleanup(client_close) = {};

	return connect_to_module(&client, &info, err);
}

static int read_back(struct recording *recording, char *bytes, size_t size, struct error *err)
{
	FILE *in = check_alloc(fmemopen(bytes, size, "r"));
	int ret;

	recording_deinit(recording);
	*recording = (struct recording){};
	ret = recording_read(recording, in, "the run", err);
	fclose(in);
	return ret;
}

/* A measurement frees the rows that it has saved, so evaluate a copy of the saved bytes. */
static int measure_and_save(struct check_run *run, const struct cmd_config *config, struct error *err)
{
	struct recording *recording = &run->file.recording;
	struct recorder *recorder = &run->recorder;
	char *bytes __autofree = NULL;
	size_t size;
	int ret;

	recorder->copy = check_alloc(open_memstream(&bytes, &size));
	ret = start_recorder(recorder, config, &run->measurement, &recording->origin, err) ?:
	      measure_run(&run->measurement, recording, err);
	fclose(recorder->copy);
	recorder->copy = NULL;
	return ret ?: read_back(recording, bytes, size, err);
}

static int measure(struct check_run *run, struct cmd_config *config, struct error *err)
{
	struct recording *recording = &run->file.recording;
	struct measure_config *measure = &config->measure;

	drop_missing_cgroups(measure);
	measure->command_output_to_stderr = true;
	run->measurement.recorder = config->save ? &run->recorder : NULL;
	if ((config->save && recorder_open(&run->recorder, config->save, err)) ||
	    prepare_recording(&run->measurement, measure, &recording->origin, err))
		return -1;
	if (!config->style.quiet)
		announce_ctrl_c(measure);
	if (config->save ? measure_and_save(run, config, err) :
			     measure_run(&run->measurement, recording, err))
		return -1;
	side_file_describe(&run->file, "the run");
	run->input = (struct check_input){ &run->file.side, .look_up = look_up, .kernel = run, .respell = respell };
	if (!config->style.quiet)
		warn_of_measurement(&run->measurement);
	if (config->save && recorder_close(&run->recorder, err))
		return -1;
	return measure_command_status(&run->measurement, err) ? -1 : side_file_check_complete(&run->file, err);
}

static int load(struct check_run *run, const char *path, struct error *err)
{
	if (side_file_load(&run->file, path, err))
		return -1;
	run->input.run = &run->file.side;
	return side_file_check_complete(&run->file, err);
}

/* Errors go into @report. For a live run, the caller has filled in the recording's origin. */
static void load_or_measure(struct check_run *run, struct cmd_config *config, struct check_report *report)
{
	struct error err;

	if (!config->input && check_module_usable(&err))
		report->skipped = xstrdup(err.message);
	else if (config->input ? load(run, config->input, &err) : measure(run, config, &err))
		report->error = xstrdup(err.message);
}

static bool is_standard_stream(const char *path)
{
	return path && !strcmp(path, "-");
}

static int check_files(const struct cmd_config *config, struct error *err)
{
	const char *const inputs[] = {
		config->init ? NULL : config->operands[0], config->input, config->baseline,
	};
	size_t piped = 0;

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		piped += is_standard_stream(inputs[i]);
		if (output_check_distinct("-o", config->save, inputs[i], err))
			return -1;
	}
	if (piped > 1)
		return fail_usage(err, "only one file can come from stdin");
	if (config->save && (is_standard_stream(config->save) ||
			     output_check_distinct("-o", config->save, config->operands[0], err)))
		return fail_usage(err, "-o needs a separate file for the recording");
	return output_check_config(config, err);
}

/* Each rule selects its own waits. A filter on top would silently change its meaning. */
static int refuse_live_options(struct cmd_config *config, struct error *err)
{
	const struct measure_config *measure = &config->measure;

	if (measure_config_has_target(measure) || measure->locks.count || measure->capture.types ||
	    measure->capture.min_wait_ns || measure->sampling.holding || config->save)
		return fail_usage(err, "targets, filters and -o are for a live run, and this one reads the recording %s",
				  config->input);
	if (config->holds)
		return fail_usage(err, "--holds is for a live run, and this one reads the recording %s", config->input);
	return cmd_config_move_filters(config, err);
}

static int parse(int argc, char **argv, struct cmd_config *config, struct error *err)
{
	const struct measure_config *measure = &config->measure;

	if (cmd_config_parse(&syntax, argc, argv, config, err))
		return -1;
	if (!config->operands[0])
		return fail_usage(err, "check needs a budget file; 'lockctl check --init BUDGETS -i FILE' writes one");
	if (config->init && (config->baseline || config->bisect || config->output ||
			     config->style.json))
		return fail_usage(err, "--init checks nothing, and takes no --baseline, --bisect, --output or --json");
	if (!config->input && !measure->command && !measure->duration_ns && !measure_config_has_target(measure))
		config->input = DEFAULT_RECORDING;
	return check_files(config, err) ?:
	       config->input ? refuse_live_options(config, err) : configure_recording(config, err);
}

static bool rule_is_of_elapsed_time(const struct rule *rule)
{
	return rule->figure == FIGURE_ELAPSED;
}

static void list_warnings(struct check *check)
{
	const struct side *run = check->run.input.run, *baseline = check->run.input.baseline;
	const char *holding = run->recording->profile.sampling.holding.lock;
	struct string_list *warnings = &check->report.warnings;
	char *filters __autofree = side_wait_filters(run);
	u64 limit_ns = apparent_time_limit_ns(run);
	bool compared = baseline && budget_has_rule(&check->budget, rule_is_growth);
	const struct side_use use = {
		budget_has_rule(&check->budget, rule_is_of_samples), budget_has_rule(&check->budget, rule_is_of_holds),
	};

	for (size_t i = 0; i < check->report.results.count; i++) {
		const char *warning = check->report.results.items[i].warning;

		if (warning && !string_list_has(warnings, warning))
			*append(warnings) = xstrdup(warning);
	}
	if (filters)
		*append(warnings) = xasprintf("%s has only the waits of %s", run->name, filters);
	if (holding)
		*append(warnings) = xasprintf("%s has only samples of the owner of %s", run->name, holding);
	if (limit_ns && budget_has_rule(&check->budget, rule_is_of_elapsed_time))
		*append(warnings) = xasprintf("the command seems to run for %s at any speed, so its elapsed time proves little",
					      time_roughly(limit_ns).text);
	list_side_warnings(&check->run.file, compared ? &check->baseline : NULL, use, warnings);
	if (compared)
		list_differences(baseline, run, warnings);
}

static void evaluate_rules(struct check *check)
{
	for (size_t i = 0; i < check->budget.count; i++)
		rule_evaluate(&check->budget.items[i], &check->run.input, append(&check->report.results));
	list_warnings(check);
}

static int exit_status(const struct check_report *report, bool bisect)
{
	size_t counts[NR_OUTCOMES];

	count_outcomes(report, counts);
	if (bisect && counts[OUTCOME_FAIL] && !report->error)
		return STATUS_FAILED;
	if (bisect)
		return report->skipped || counts[OUTCOME_SKIP] || counts[OUTCOME_ERROR] ?
		       STATUS_BISECT_SKIP : STATUS_DONE;
	if (counts[OUTCOME_FAIL] || counts[OUTCOME_ERROR])
		return STATUS_FAILED;
	return counts[OUTCOME_PASS] ? STATUS_DONE : STATUS_SKIPPED;
}

/* No rule needs more than a hold's class and site, and further keys make the hooks slower. */
static void configure_holds(struct check *check)
{
	struct cmd_config *config = &check->config;
	bool compared = budget_has_rule(&check->budget, rule_is_growth);

	if (config->input || (!config->holds && !budget_has_rule(&check->budget, rule_is_of_holds)))
		return;
	if (config->save)
		configure_recorded_holds(config);
	/* The run must be slowed as much as its baseline was. */
	cmd_config_add_holds(config, compared ? check->baseline.recording.holds.source.key : 0);
}

static int check_and_print(struct check *check, struct error *err)
{
	struct cmd_config *config = &check->config;

	if (budget_load(&check->budget, config->operands[0], err) ||
	    (config->baseline && (side_file_load(&check->baseline, config->baseline, err) ||
				  side_file_check_complete(&check->baseline, err))) ||
	    output_open(&check->output, config->output, stdout, err))
		return -1;
	configure_holds(check);
	load_or_measure(&check->run, config, &check->report);
	check->run.input.baseline = config->baseline ? &check->baseline.side : NULL;
	if (check->run.input.run)
		evaluate_rules(check);
	if (config->style.json)
		print_check_json(check->output.stream, &check->report);
	else
		print_ktap(check->output.stream, &check->report, config->style.quiet);
	if (output_finish(&check->output, err))
		return -1;
	if (check->report.error)
		print_message("%s", check->report.error);
	return exit_status(&check->report, config->bisect);
}

static int check_is_new(const char *path, struct error *err)
{
	struct stat status;

	if (!is_standard_stream(path) && !lstat(path, &status))
		return fail(err, "%s exists, and --init would discard its rules; remove it first",
			    path);
	return 0;
}

static int draft_and_write(struct check *check, struct error *err)
{
	const char *path = check->config.operands[0];
	struct check_report *report = &check->report;

	/* Check the path first, so that a bad one does not waste a measurement. */
	if (check_is_new(path, err) ||
	    output_open(&check->output, is_standard_stream(path) ? NULL : path, stdout, err))
		return -1;
	load_or_measure(&check->run, &check->config, report);
	if (report->skipped || report->error)
		return fail(err, "%s", report->skipped ?: report->error);
	if (budget_generate(&check->budget, check->run.input.run, err))
		return -1;
	evaluate_rules(check);
	print_budget(check->output.stream, check->run.input.run, &report->results);
	if (check_is_new(path, err) || output_finish(&check->output, err))
		return -1;
	if (check->config.style.quiet)
		return 0;
	print_message("wrote %zu rule%s to %s", check->budget.count, plural(check->budget.count),
		      is_standard_stream(path) ? "stdout" : path);
	warn_of_each(&report->warnings);
	return 0;
}

/* Works even if parsing failed before it reached the option. */
static bool has_bisect_option(int argc, char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
		if (!strcmp(argv[i], "--bisect"))
			return true;
	return false;
}

int check_main(int argc, char **argv)
{
	struct check check __cleanup(check_deinit) = {};
	struct error err;
	int status = parse(argc, argv, &check.config, &err);
	bool bisect = check.config.bisect || (status && has_bisect_option(argc, argv));

	if (!status && !check.config.input)
		describe_origin(&check.run.file.recording.origin, &check.config.measure, syntax.name,
				argc, argv);
	if (!status)
		status = check.config.init ? draft_and_write(&check, &err) :
					       check_and_print(&check, &err);
	if (status >= 0)
		return status;
	print_message("%s", err.message);
	/* A usage error is the same at every commit, so it must not mark any commit as bad. */
	return bisect ? STATUS_BISECT_ABORT : (int)err.status;
}
