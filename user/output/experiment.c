// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "output/experiment.h"
#include "output/format.h"
#include "output/level_table.h"
#include "util/escape.h"
#include "util/jsonout.h"

static bool is_known_share(double share)
{
	return isfinite(share) && share >= 0;
}

static const struct term verdict_terms[] = {
	[VERDICT_BOTTLENECK] = { "bottleneck", "a bottleneck" },
	[VERDICT_INCONCLUSIVE] = { "inconclusive", "inconclusive" },
	[VERDICT_NOT_BOTTLENECK] = { "not-bottleneck", "not a bottleneck" },
};

void list_finding_warnings(const struct finding *finding, struct string_list *warnings)
{
	const struct trial *trial = finding->trial;
	u64 injected = 0, skipped = 0;

	for (size_t i = 0; i < finding->nr_levels; i++) {
		injected += finding->levels[i].injected;
		skipped += finding->levels[i].skipped;
	}
	if (skipped)
		*append(warnings) = xasprintf("%llu delay%s of %s skipped, %llu injected", skipped,
					      plural(skipped), trial->lock, injected);
	if (trial->spoiled)
		*append(warnings) = xasprintf("%llu round%s on %s left out: lockctl ran late, or the progress counter decreased",
					      trial->spoiled, plural(trial->spoiled), trial->lock);
}

/* The width in characters: UTF-8 continuation bytes do not count. */
static int width_of(const char *text, size_t length)
{
	int width = 0;

	for (size_t i = 0; i < length; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}

/* A time and its unit count as one word. */
static size_t word_length(const char *text)
{
	size_t length = strcspn(text, " "), prefix;

	if (!length || !isdigit((unsigned char)text[length - 1]) || !text[length])
		return length;
	prefix = strspn(text + length + 1, "num");
	if (prefix > 1 || text[length + 1 + prefix] != 's' ||
	    isalpha((unsigned char)text[length + 2 + prefix]))
		return length;
	return length + 1 + strcspn(text + length + 1, " ");
}

/* The length of as many words as fit on a line, or else of the first. */
static size_t first_line_of(const char *text)
{
	size_t length = word_length(text);

	while (text[length]) {
		size_t longer = length + 1 + word_length(text + length + 1);

		if (width_of(text, longer) > TEXT_WIDTH)
			break;
		length = longer;
	}
	return length;
}

/* Escaped and wrapped. */
static __printf(2, 3) void print_sentence(FILE *out, const char *format, ...)
{
	char *raw __autofree = NULL, *text __autofree = NULL;
	va_list arguments;
	int made;

	va_start(arguments, format);
	made = vasprintf(&raw, format, arguments);
	va_end(arguments);
	text = escape_for_terminal(check_alloc(made < 0 ? NULL : raw));
	for (const char *rest = text; *rest; rest += strspn(rest, " ")) {
		size_t length = first_line_of(rest);

		fprintf(out, "%.*s\n", (int)length, rest);
		rest += length;
	}
}

char *describe_metric(const struct experiment_data *experiment)
{
	if (experiment->metric_kind == METRIC_ELAPSED)
		return xstrdup("Throughput is measured by the command's elapsed time.");
	if (experiment->metric_kind == METRIC_PROGRESS)
		return xasprintf("Throughput is measured by the progress of %s.", experiment->source);
	return xasprintf("Throughput is measured by '%s'; %s is better.", experiment->source,
			 experiment->metric_kind == METRIC_LOWER ? "lower" : "higher");
}

void list_method_notes(const struct finding *finding, struct string_list *notes)
{
	const struct trial *trial = finding->trial;
	const struct projection *projection = &trial->projection;
	const char *method = method_terms[trial->method].text;
	const char *ending = ending_terms[trial->ending].text;

	if (projection->acquired)
		*append(notes) = xasprintf("%s: replayed %llu acquisitions from %s of trace; without a fix, the replay is %s off the real speed",
					   trial->lock, projection->acquired, time_roughly(projection->traced_ns).text,
					   change_in_percent(projection->fidelity, 0).text);
	if (trial->method != METHOD_NONE && is_known_share(finding->reach))
		*append(notes) = xasprintf("%s: %s, covering %s of its hold time", trial->lock, method,
					   share_in_percent(finding->reach).text);
	else if (finding->rounds)
		*append(notes) = xasprintf("%s: %s, covering an unknown share of its hold time", trial->lock, method);
	else if (!projection->acquired)
		*append(notes) = xasprintf("%s: %s", trial->lock, method);
	if (finding->rounds)
		*append(notes) = xasprintf("%u round%s; stopped because %s", finding->rounds,
					   plural(finding->rounds), ending);
	else if (trial->ending != ENDING_SETTLED)
		*append(notes) = xasprintf("No round finished, because %s", ending);
}

void list_level_notes(const struct finding *finding, struct string_list *notes)
{
	const struct level *placebo = finding->levels[finding->nr_levels - 1].level;

	*append(notes) = xasprintf("The placebo is a %s of %s outside the critical section.",
				   placebo->delay_ns ? "delay" : "pause",
				   time_in_prose(placebo->delay_ns ?: placebo->pause_ns).text);
	if (finding->has_intervals && finding->unwatched.low > 1)
		*append(notes) = xasprintf("Overhead: throughput was %s while the lock was not instrumented.",
					   change_in_percent(finding->unwatched.value, 1).text);
}

static void print_notes(FILE *out, const struct finding *finding,
			void (*list)(const struct finding *finding, struct string_list *notes))
{
	struct string_list notes __cleanup(string_list_deinit) = {};

	list(finding, &notes);
	for (size_t i = 0; i < notes.count; i++)
		print_sentence(out, "%s", notes.items[i]);
}

static void print_warnings(FILE *out, const struct finding *finding)
{
	struct string_list warnings = {};

	list_finding_warnings(finding, &warnings);
	for (size_t i = 0; i < warnings.count; i++)
		print_sentence(out, "%s.", warnings.items[i]);
	string_list_deinit(&warnings);
}

static void print_measurements(FILE *out, const struct finding *finding, enum metric_kind metric_kind)
{
	print_notes(out, finding, list_method_notes);
	if (finding->nr_levels) {
		fputc('\n', out);
		print_levels(out, finding, metric_kind);
		fputc('\n', out);
		print_notes(out, finding, list_level_notes);
	}
	print_warnings(out, finding);
}

/* A share from --cuts is shown as it was typed. */
static struct short_text cut_of(const struct prediction *prediction)
{
	struct short_text buf = { "?" };

	if (prediction->cut_ns)
		snprintf(buf.text, sizeof(buf.text), "%.16s (%.16s)",
			 time_in_prose(prediction->cut_ns).text,
			 share_in_percent(prediction->hold_cut).text);
	else if (isfinite(100 * prediction->hold_cut))
		snprintf(buf.text, sizeof(buf.text), "%.4g%%", 100 * prediction->hold_cut);
	return buf;
}

static bool has_finite_range(const struct estimate *estimate)
{
	return isfinite(estimate->low) && isfinite(estimate->high);
}

struct short_text gain_of(const struct prediction *prediction)
{
	const struct estimate *speedup = &prediction->speedup;
	int places = places_of_change(speedup->value);
	struct short_text change = change_in_percent(speedup->value, places), buf;

	if (!has_finite_range(speedup))
		return change;
	snprintf(buf.text, sizeof(buf.text), "%.12s (%.24s)", change.text, range_in_percent(speedup, places).text);
	return buf;
}

static void add_fix(struct fix_lines *lines, const struct prediction *prediction, char *fix)
{
	struct fix_line *line = append(lines);

	line->fix = fix;
	line->gain = gain_of(prediction);
	line->next = prediction->next;
}

void list_fixes(const struct experiment_data *experiment, const struct finding *finding, struct fix_lines *lines)
{
	char *in_site __autofree = experiment->site ? xasprintf(" in %s", experiment->site) : xstrdup("");
	const char *move = experiment->move;

	for (size_t i = 0; i < finding->nr_predictions; i++)
		add_fix(lines, &finding->predictions[i],
			xasprintf("%s%s %s shorter", move ?: "hold time", in_site, cut_of(&finding->predictions[i]).text));
	for (size_t i = 0; i + 1 < finding->nr_moved; i++)
		add_fix(lines, &finding->moved[i],
			xasprintf("%s of %s%s outside the lock", cut_of(&finding->moved[i]).text,
				  move ?: "the section", in_site));
	if (finding->nr_moved && (move || experiment->site))
		add_fix(lines, &finding->moved[finding->nr_moved - 1],
			move ? xasprintf("all of %s%s outside the lock", move, in_site) :
			       xasprintf("no lock%s", in_site));
	if (finding->predicts)
		add_fix(lines, &finding->uncontended, xstrdup("no contention at all"));
}

void fix_lines_deinit(struct fix_lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		free(lines->items[i].fix);
	free(lines->items);
}

static void print_fixes(FILE *out, const struct experiment_data *experiment, const struct finding *finding)
{
	struct fix_lines lines __cleanup(fix_lines_deinit) = {};
	size_t fix_width = 0, gain_width = 0;

	list_fixes(experiment, finding, &lines);
	for (size_t i = 0; i < lines.count; i++) {
		fix_width = max_u64(fix_width, strlen(lines.items[i].fix));
		gain_width = max_u64(gain_width, strlen(lines.items[i].gain.text));
	}
	for (size_t i = 0; i < lines.count; i++) {
		const struct fix_line *line = &lines.items[i];
		char *fix __autofree = escape_for_terminal(line->fix);
		char *next __autofree = line->next ? escape_for_terminal(line->next) : NULL;

		fprintf(out, "  %-*s   %-*s", (int)fix_width, fix, next ? (int)gain_width : 0, line->gain.text);
		if (next)
			fprintf(out, "   then %s is the limit", next);
		fputc('\n', out);
	}
}

char *describe_verdict(const struct finding *finding)
{
	return xasprintf("%s%s %s: %s.", finding->trial->lock,
			 finding->verdict == VERDICT_INCONCLUSIVE ? ":" : " is",
			 verdict_terms[finding->verdict].text, finding->reason);
}

static void print_conclusion(FILE *out, const struct experiment_data *experiment, const struct finding *finding)
{
	char *verdict __autofree = describe_verdict(finding);

	print_sentence(out, "%s", verdict);
	print_fixes(out, experiment, finding);
	if (finding->advice)
		print_sentence(out, "What would help: %s.", finding->advice);
}

/* Locks are ranked at one cut: the largest of the first lock that has predictions. */
static const struct prediction *cut_to_compare(const struct finding_list *findings)
{
	const struct prediction *best = NULL;

	for (size_t i = 0; !best && i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		for (size_t j = 0; j < finding->nr_predictions; j++) {
			const struct prediction *next = &finding->predictions[j];

			if (!best || next->hold_cut > best->hold_cut)
				best = next;
		}
	}
	return best;
}

static const struct prediction *same_cut(const struct finding *finding, const struct prediction *as)
{
	for (size_t i = 0; as && i < finding->nr_predictions; i++) {
		const struct prediction *own = &finding->predictions[i];

		if (own->cut_ns == as->cut_ns && (own->cut_ns || own->hold_cut == as->hold_cut))
			return own;
	}
	return NULL;
}

/* The lock comes last, as in other tables, because its name can be of any length. */
static void print_rank(FILE *out, const char *rank, const char *verdict, const char *gain,
		       const char *lock)
{
	char *name __autofree = escape_for_terminal(lock);

	fprintf(out, "%4s  %-14s  ", rank, verdict);
	if (gain)
		fprintf(out, "%-18s  ", gain);
	fprintf(out, "%s\n", name);
}

static void print_ranking(FILE *out, const struct finding_list *findings)
{
	const struct prediction *cut = cut_to_compare(findings);
	char *heading __autofree = NULL;

	if (cut)
		heading = xasprintf("%s shorter",
				    cut->cut_ns ? time_in_prose(cut->cut_ns).text : cut_of(cut).text);
	print_rank(out, "rank", "verdict", heading, "lock");
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];
		const struct prediction *own = same_cut(finding, cut);
		struct short_text gain = own ? gain_of(own) : (struct short_text){ "-" };
		char *rank __autofree = xasprintf("%zu", i + 1);

		print_rank(out, rank, verdict_terms[finding->verdict].name, cut ? gain.text : NULL,
			   finding->trial->lock);
	}
}

static void print_in_full(FILE *out, const struct experiment_data *experiment,
			  const struct finding_list *findings)
{
	char *metric_kind __autofree = describe_metric(experiment);

	print_sentence(out, "%s", metric_kind);
	for (size_t i = 0; i < findings->count; i++) {
		fputs(i ? "\n\n" : "\n", out);
		print_measurements(out, &findings->items[i], experiment->metric_kind);
		fputc('\n', out);
		print_conclusion(out, experiment, &findings->items[i]);
	}
	if (findings->count > 1) {
		fputs("\n\n", out);
		print_ranking(out, findings);
	}
}

static void print_findings_text(FILE *out, const struct style *style,
				const struct experiment_data *experiment,
				const struct finding_list *findings)
{
	if (!findings->count)
		fputs(NO_FINDINGS "\n", out);
	else if (!style->quiet)
		print_in_full(out, experiment, findings);
	else
		for (size_t i = 0; i < findings->count; i++)
			print_conclusion(out, experiment, &findings->items[i]);
}

static void print_csv_header(FILE *out, const char *separator)
{
	static const char *const headings[] = {
		"verdict", "method", "hold_cut", "speedup", "low", "high", "reason",
	};

	fputs(CSV_NOTE_MARK "output: lock", out);
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		fprintf(out, "%s %s", separator, headings[i]);
	fputc('\n', out);
}

static void print_csv_number(FILE *out, double number, bool known, const char *separator)
{
	fprintf(out, "%s ", separator);
	if (known && isfinite(number))
		fprintf(out, "%g", number);
}

static void print_csv_line(FILE *out, const struct finding *finding,
			   const struct prediction *prediction,
			   const char *separator)
{
	bool ranged = has_finite_range(&prediction->speedup);
	char *lock __autofree = escape_for_csv(finding->trial->lock, separator);

	fputs(lock, out);
	print_csv_field(out, verdict_terms[finding->verdict].name, separator);
	print_csv_field(out, method_terms[finding->trial->method].name, separator);
	print_csv_number(out, prediction->hold_cut, true, separator);
	print_csv_number(out, prediction->speedup.value, true, separator);
	print_csv_number(out, prediction->speedup.low, ranged, separator);
	print_csv_number(out, prediction->speedup.high, ranged, separator);
	print_csv_field(out, finding->reason, separator);
	fputc('\n', out);
}

static void print_csv_lines(FILE *out, const struct finding *finding, const char *separator)
{
	static const struct prediction unknown = { .hold_cut = NAN, .speedup = { NAN, NAN, NAN } };

	for (size_t i = 0; i < finding->nr_predictions; i++)
		print_csv_line(out, finding, &finding->predictions[i], separator);
	if (!finding->nr_predictions)
		print_csv_line(out, finding, &unknown, separator);
}

static void print_csv_warnings(FILE *out, const struct finding *finding)
{
	struct string_list warnings = {};

	list_finding_warnings(finding, &warnings);
	for (size_t i = 0; i < warnings.count; i++) {
		char *warning __autofree = escape_for_terminal(warnings.items[i]);

		fprintf(out, CSV_NOTE_MARK "%s\n", warning);
	}
	string_list_deinit(&warnings);
}

static void print_findings_csv(FILE *out, const struct style *style,
			       const struct finding_list *findings)
{
	if (!style->quiet)
		print_csv_header(out, style->separator);
	for (size_t i = 0; i < findings->count; i++)
		print_csv_lines(out, &findings->items[i], style->separator);
	if (style->quiet)
		return;
	for (size_t i = 0; i < findings->count; i++)
		print_csv_warnings(out, &findings->items[i]);
	if (!findings->count)
		fputs(CSV_NOTE_MARK NO_FINDINGS "\n", out);
}

/* Rounds to significant digits, because a metric can be of any magnitude. */
static void add_real(struct json_object *object, const char *key, double number)
{
	char *text __autofree = xasprintf("%g", number);

	if (isfinite(number))
		json_add(object, key, json_object_new_double_s(number, text));
}

static void add_estimate(struct json_object *object, const char *key, const struct estimate *estimate, bool ranged)
{
	add_real(object, key, estimate->value);
	if (!ranged)
		return;
	add_real(object, "low", estimate->low);
	add_real(object, "high", estimate->high);
}

static void add_level(struct json_object *levels, const struct finding *finding, size_t index)
{
	struct json_object *object = json_add(levels, NULL, json_object_new_object());
	const struct level_finding *found = &finding->levels[index];
	const struct level *level = found->level;

	json_add_text(object, "kind", level->placebo ? "placebo" : index ? "delay" : "control");
	if (level->delay_ns || !level->pause_ns)
		json_add_number(object, "delay_ns", level->delay_ns);
	json_add_number(object, "pause_ns", level->pause_ns);
	add_real(object, "figure", found->figure);
	add_estimate(object, "relative", &found->relative, has_range(finding, &found->relative));
	add_real(object, "waiters", found->waiters);
	json_add_number(object, "injected", found->injected);
	json_add_number(object, "injected_ns", found->injected_ns);
	json_add_number(object, "skipped", found->skipped);
}

static void add_prediction(struct json_object *parent, const char *key, const struct prediction *prediction)
{
	struct json_object *object = json_add(parent, key, json_object_new_object());

	add_real(object, "hold_cut", prediction->hold_cut);
	add_estimate(object, "speedup", &prediction->speedup, has_finite_range(&prediction->speedup));
	json_add(object, "rough", json_object_new_boolean(prediction->rough));
	if (prediction->cut_ns)
		json_add_number(object, "cut_ns", prediction->cut_ns);
	if (prediction->next)
		json_add_text(object, "next", prediction->next);
}

static void add_trace(struct json_object *result, const struct projection *projection)
{
	struct json_object *object = json_add(result, "trace", json_object_new_object());

	json_add_number(object, "windows", projection->windows);
	json_add_number(object, "traced_ns", projection->traced_ns);
	json_add_number(object, "acquired", projection->acquired);
	json_add_number(object, "sections", projection->sections);
	json_add_number(object, "fixable_ns", projection->fixable_ns);
	json_add_number(object, "sharing_ns", projection->sharing_ns);
	add_real(object, "waiters", projection->waiters);
	add_real(object, "hooks_share", projection->hooks_share);
	add_real(object, "fidelity", projection->fidelity);
	add_real(object, "hookless_speed", projection->hookless_speed);
	json_add(object, "second_trace", json_object_new_boolean(projection->second_trace));
}

static void add_summary(struct json_object *object, const struct finding *finding)
{
	const struct trial *trial = finding->trial;

	json_add_text(object, "lock", trial->lock);
	json_add_text(object, "verdict", verdict_terms[finding->verdict].name);
	json_add_text(object, "reason", finding->reason);
	if (finding->advice)
		json_add_text(object, "advice", finding->advice);
	json_add_text(object, "method", method_terms[trial->method].name);
	if (is_known_share(finding->reach))
		add_real(object, "reach", finding->reach);
	if (is_known_share(finding->held_share))
		add_real(object, "held_share", finding->held_share);
	if (finding->unwatched.value > 0)
		add_real(object, "unwatched", finding->unwatched.value);
	if (trial->hold_ns)
		json_add_number(object, "hold_ns", trial->hold_ns);
	json_add_number(object, "rounds", finding->rounds);
	json_add_number(object, "spoiled", trial->spoiled);
	json_add_text(object, "ended_by", ending_terms[trial->ending].name);
}

static void add_result(struct json_object *results, const struct finding *finding)
{
	struct json_object *object = json_add(results, NULL, json_object_new_object());
	struct json_object *levels, *predictions;

	add_summary(object, finding);
	levels = json_add(object, "levels", json_object_new_array());
	for (size_t i = 0; i < finding->nr_levels; i++)
		add_level(levels, finding, i);
	predictions = json_add(object, "predictions", json_object_new_array());
	for (size_t i = 0; i < finding->nr_predictions; i++)
		add_prediction(predictions, NULL, &finding->predictions[i]);
	predictions = json_add(object, "moved", json_object_new_array());
	for (size_t i = 0; i < finding->nr_moved; i++)
		add_prediction(predictions, NULL, &finding->moved[i]);
	if (finding->predicts)
		add_prediction(object, "uncontended", &finding->uncontended);
	if (finding->uncontended.next)
		json_add_text(object, "next", finding->uncontended.next);
	if (finding->trial->projection.acquired)
		add_trace(object, &finding->trial->projection);
}

struct json_object *findings_as_json(const struct recording *recording,
				     const struct finding_list *findings)
{
	const struct experiment_data *experiment = &recording->experiment;
	enum metric_kind kind = experiment->metric_kind;
	struct json_object *root = json_object_new_object(), *results;

	json_add_text(root, "measure", kind == METRIC_HIGHER || kind == METRIC_LOWER ? "metric" :
				       metric_terms[kind].name);
	if (experiment->source)
		json_add_text(root, "source", experiment->source);
	if (experiment->site)
		json_add_text(root, "site", experiment->site);
	if (experiment->move)
		json_add_text(root, "move", experiment->move);
	json_add(root, "lower_is_better",
		 json_object_new_boolean(kind == METRIC_ELAPSED || kind == METRIC_LOWER));
	json_add_number(root, "budget_ns", experiment->budget_ns);
	json_add_number(root, "elapsed_ns", recording->elapsed_ns);
	json_add_flag(root, "truncated", recording->truncation);
	results = json_add(root, "results", json_object_new_array());
	for (size_t i = 0; i < findings->count; i++)
		add_result(results, &findings->items[i]);
	return root;
}

void render_experiment(FILE *out, const struct style *style, const struct recording *recording,
		       const struct finding_list *findings)
{
	if (style->json)
		json_print(out, findings_as_json(recording, findings));
	else if (style->separator)
		print_findings_csv(out, style, findings);
	else
		print_findings_text(out, style, &recording->experiment, findings);
}
