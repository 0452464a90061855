// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "output/check.h"
#include "output/format.h"
#include "output/throughput.h"
#include "util/escape.h"
#include "util/jsonout.h"

#define RULE_WIDTH	56
#define PLACES		6

static const struct {
	const char *name;
	const char *result;	/* these two are KTAP's */
	const char *directive;
} outcomes[NR_OUTCOMES] = {
	[OUTCOME_PASS] = { "pass", "ok" },
	[OUTCOME_FAIL] = { "fail", "not ok" },
	[OUTCOME_SKIP] = { "skip", "ok", "SKIP" },
	[OUTCOME_ERROR] = { "error", "not ok", "ERROR" },
};

void check_report_deinit(struct check_report *report)
{
	rule_results_deinit(&report->results);
	string_list_deinit(&report->warnings);
	free(report->skipped);
	free(report->error);
}

void count_outcomes(const struct check_report *report, size_t counts[NR_OUTCOMES])
{
	memset(counts, 0, NR_OUTCOMES * sizeof(*counts));
	counts[OUTCOME_ERROR] = !!report->error;
	for (size_t i = 0; i < report->results.count; i++)
		counts[report->results.items[i].outcome]++;
}

/* A '#' starts a KTAP directive, so a lock's name could otherwise turn a failure into a skip. */
static void print_safely(FILE *out, const char *text)
{
	char *printable __autofree = escape_for_terminal(text);

	for (const char *at = printable; *at; at++) {
		if (*at == '#')
			fputs("\\x23", out);
		else
			fputc(*at, out);
	}
}

static void print_line(FILE *out, const char *start, const char *text)
{
	fputs(start, out);
	print_safely(out, text);
	fputc('\n', out);
}

static void print_measured(FILE *out, const struct rule_result *result,
			   const struct measured *measured)
{
	enum dimension dimension = result->in_events ? DIMENSION_COUNT : rule_dimension(result->rule);

	if (rule_is_of_throughput(result->rule))
		fprintf(out, "%s%s", throughput_figure_text(result->metric_kind, measured->value).text,
			result->metric_kind == METRIC_PROGRESS ? " operations per second" : "");
	else
		fputs(dimension == DIMENSION_TIME ? fine_time(measured->value).text :
		      dimension == DIMENSION_SHARE ? share_in_percent(measured->value).text :
		      rounded_count(measured->value).text, out);
	if (result->per)
		fprintf(out, "%s per %s", result->in_events ? " events" : "", per_names[result->per]);
	fprintf(out, " (%llu %s%s)", measured->count, rule_event_name(result->rule), plural(measured->count));
}

static void print_measurement(FILE *out, const struct rule_result *result)
{
	fputs("# measured ", out);
	if (result->rule->growth) {
		fputs(isinf(result->growth) ? "growth without bound" :
		      change_in_percent(1 + result->growth, 1).text, out);
		if (result->noise >= 0)
			fprintf(out, " +-%s", share_in_percent(result->noise).text);
		fputs(", from ", out);
		print_measured(out, result, &result->baseline);
		fputs(" to ", out);
	}
	print_measured(out, result, &result->run);
	fputs(result->excused ? "; it misses the limit by less than the noise\n" : "\n", out);
}

static void print_result(FILE *out, size_t number, enum outcome outcome, const char *name,
			 const char *reason)
{
	fprintf(out, "%s %zu ", outcomes[outcome].result, number);
	print_safely(out, name);
	if (reason)
		fprintf(out, " # %s ", outcomes[outcome].directive);
	print_line(out, "", reason ?: "");
}

static void print_totals(FILE *out, const struct check_report *report)
{
	size_t counts[NR_OUTCOMES];

	count_outcomes(report, counts);
	fputs("# Totals:", out);
	for (size_t i = 0; i < NR_OUTCOMES; i++)
		fprintf(out, " %s:%zu", outcomes[i].name, counts[i]);
	fputc('\n', out);
}

void print_ktap(FILE *out, const struct check_report *report, bool quiet)
{
	const struct rule_result_list *results = &report->results;

	fputs("KTAP version 1\n", out);
	if (report->skipped) {
		print_line(out, "1..0 # SKIP ", report->skipped);
		return;
	}
	fprintf(out, "1..%zu\n", results->count + !!report->error);
	for (size_t i = 0; !quiet && i < report->warnings.count; i++)
		print_line(out, "# ", report->warnings.items[i]);
	for (size_t i = 0; i < results->count; i++) {
		const struct rule_result *result = &results->items[i];
		char *name __autofree = rule_text(result->rule);

		if (!result->reason)
			print_measurement(out, result);
		print_result(out, i + 1, result->outcome, name, result->reason);
	}
	if (report->error)
		print_result(out, results->count + 1, OUTCOME_ERROR, "measurement", report->error);
	print_totals(out, report);
}

static void add_measured(struct json_object *object, const struct measured *measured)
{
	json_add_decimal(object, "value", measured->value, PLACES);
	json_add_number(object, "count", measured->count);
}

static void add_result(struct json_object *object, const struct rule_result *result)
{
	char *text __autofree = rule_text(result->rule);

	json_add_text(object, "rule", text);
	json_add_number(object, "line", result->rule->line);
	json_add_decimal(object, "limit", result->rule->limit, PLACES);
	json_add_text(object, "result", outcomes[result->outcome].name);
	if (result->reason) {
		json_add_text(object, "reason", result->reason);
		return;
	}
	add_measured(object, &result->run);
	if (result->per)
		json_add_text(object, "per", per_names[result->per]);
	if (!result->rule->growth)
		return;
	add_measured(json_add(object, "baseline", json_object_new_object()), &result->baseline);
	if (isfinite(result->growth))
		json_add_decimal(object, "growth", result->growth, PLACES);
	if (result->noise >= 0)
		json_add_decimal(object, "noise", result->noise, PLACES);
	json_add_flag(object, "within_noise", result->excused);
}

void print_check_json(FILE *out, const struct check_report *report)
{
	struct json_object *root = json_object_new_object();
	struct json_object *rules = json_add(root, "rules", json_object_new_array());
	struct json_object *warnings = json_add(root, "warnings", json_object_new_array());

	for (size_t i = 0; i < report->results.count; i++)
		add_result(json_add(rules, NULL, json_object_new_object()),
			   &report->results.items[i]);
	for (size_t i = 0; i < report->warnings.count; i++)
		json_add_text(warnings, NULL, report->warnings.items[i]);
	if (report->skipped)
		json_add_text(root, "skipped", report->skipped);
	if (report->error)
		json_add_text(root, "error", report->error);
	json_print(out, root);
}

static void print_origin(FILE *out, const struct recording *recording)
{
	const struct string_list *command = &recording->origin.command;

	fprintf(out, "# Budgets for 'lockctl check', from %zu run%s", recording->runs.count,
		plural(recording->runs.count));
	print_line(out, recording->origin.kernel ? " on " : "", recording->origin.kernel ?: "");
	for (size_t i = 0; i < command->count; i++) {
		fputs(i ? " " : "#   ", out);
		print_safely(out, command->items[i]);
	}
	fputs(command->count ? "\n" : "", out);
	if (recording->runs.count == 1)
		fputs("# One run does not show the noise. Limits from --repeat 5 are more reliable.\n", out);
}

void print_budget(FILE *out, const struct side *side, const struct rule_result_list *results)
{
	const char *previous = NULL;

	print_origin(out, side->recording);
	for (size_t i = 0; i < results->count; i++) {
		const struct rule *rule = results->items[i].rule;
		const char *group = rule->kind == SUBJECT_LOCK ? rule->name : subject_types[rule->kind].name;
		char *text __autofree = rule_text(rule);

		fprintf(out, "%s%-*s ", previous && !strcmp(previous, group) ? "" : "\n",
			RULE_WIDTH, text);
		print_measurement(out, &results->items[i]);
		previous = group;
	}
}
