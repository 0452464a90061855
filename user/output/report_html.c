// SPDX-License-Identifier: GPL-2.0-only
#include <json-c/json_visit.h>
#include <string.h>

#include "output/diff.h"
#include "output/experiment.h"
#include "output/hold.h"
#include "output/level_table.h"
#include "output/overview.h"
#include "output/profile.h"
#include "output/report_diff.h"
#include "output/report_flames.h"
#include "output/report_html.h"
#include "output/report_json.h"
#include "output/report_text.h"
#include "output/throughput.h"
#include "util/escape.h"

/* The compiler does not list what the assembler reads as a dependency, so the Makefile does. */
#define FROM(file)	".incbin \"user/output/page/" file "\"\n"

#define EMBED(name, files)				\
	__asm__(".pushsection .rodata\n"		\
		".globl " #name "\n"			\
		".type " #name ", %object\n"		\
		#name ":\n" files ".byte 0\n"		\
		".size " #name ", . - " #name "\n"	\
		".popsection")

EMBED(page_markup, FROM("page.html"));
EMBED(page_style, FROM("page.css"));

/* They become one script, so the last, which starts it, finds all the others defined. */
EMBED(page_script, FROM("data.js") FROM("format.js") FROM("dom.js") FROM("table.js") FROM("labels.js")
		   FROM("chart.js") FROM("histogram.js") FROM("timeline.js") FROM("curve.js")
		   FROM("tree.js") FROM("flame.js") FROM("overview.js") FROM("experiment.js")
		   FROM("waits.js") FROM("holds.js") FROM("samples.js") FROM("diff.js") FROM("main.js"));

/* Of the owners of a lock, and of the locks of an owner. */
#define PARTS_SHOWN	5

/* JavaScript's numbers are exact up to here. */
#define MAX_SAFE_INTEGER	(BIT_ULL(53) - 1)

static void add_texts(struct json_object *list, const struct string_list *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		json_add_text(list, NULL, texts->items[i]);
}

/* Takes @text apart. */
static void add_lines_of(struct json_object *parent, const char *key, char *text)
{
	struct json_object *lines = json_add(parent, key, json_object_new_array());

	while (text && *text)
		json_add_text(lines, NULL, strsep(&text, "\n"));
}

static void add_cells(struct json_object *parent, const char *key, const struct level_cells *cells)
{
	struct json_object *list = json_add(parent, key, json_object_new_array());

	for (size_t i = 0; i < NR_LEVEL_COLUMNS; i++)
		json_add_text(list, NULL, cells->of[i].text);
}

static void add_level_texts(struct json_object *object, const struct finding *finding, enum metric_kind metric_kind)
{
	struct json_object *levels = json_add(object, "levels", json_object_new_array());
	struct level_cells cells = level_headings(finding, metric_kind);

	add_cells(object, "headings", &cells);
	for (size_t i = 0; i < finding->nr_levels; i++) {
		struct json_object *level = json_add(levels, NULL, json_object_new_object());
		const char *interval = cells.of[LEVEL_INTERVAL].text;
		char *speed __autofree = NULL;

		cells = level_cells(finding, i, metric_kind);
		speed = xasprintf(*interval ? "%s (%s)" : "%s%s", cells.of[LEVEL_SPEED].text, interval);
		add_cells(level, "cells", &cells);
		json_add_text(level, "speed", speed);
	}
}

static void add_gains(struct json_object *object, const char *key, const struct prediction *predictions, size_t count)
{
	struct json_object *list = json_add(object, key, json_object_new_array());

	for (size_t i = 0; i < count; i++)
		json_add_text(list, NULL, gain_of(&predictions[i]).text);
}

static void add_finding_texts(struct json_object *object, const struct experiment_data *experiment,
			      const struct finding *finding)
{
	struct string_list conclusions __cleanup(string_list_deinit) = {};
	struct string_list notes __cleanup(string_list_deinit) = {};

	list_conclusions(experiment, finding, &conclusions);
	list_method_notes(finding, &notes);
	if (finding->nr_levels) {
		list_level_notes(finding, &notes);
		add_level_texts(object, finding, experiment->metric_kind);
	}
	add_texts(json_add(object, "conclusions", json_object_new_array()), &conclusions);
	add_texts(json_add(object, "notes", json_object_new_array()), &notes);
	add_gains(object, "predictions", finding->predictions, finding->nr_predictions);
	add_gains(object, "moved", finding->moved, finding->nr_moved);
}

static void print_all_hints(FILE *out, const struct overview *overview)
{
	print_hints(out, &overview->holds, "");
}

static void print_how_sampled(FILE *out, const struct overview *overview)
{
	print_sampling(out, &overview->samples, "");
}

static void add_printed(struct json_object *texts, const char *key, const struct overview *overview,
			void (*print)(FILE *out, const struct overview *overview))
{
	char *text __autofree = NULL;
	size_t size;
	FILE *out = check_alloc(open_memstream(&text, &size));

	print(out, overview);
	fclose(out);
	add_lines_of(texts, key, text);
}

/* The page gets these sentences from here, so that it cannot disagree with the text. */
static void add_sentences(struct json_object *texts, const struct overview *overview)
{
	const struct recording *recording = overview->recording;
	char *summary __autofree = summarize_overview(overview, &(struct summary_style){});
	char *metric_kind __autofree = describe_metric(&recording->experiment);
	char *command __autofree = command_line_of(&recording->origin);
	char *environment __autofree = describe_environment(recording);
	struct json_object *findings = json_add(texts, "findings", json_object_new_array());

	add_lines_of(texts, "summary", summary);
	json_add_text(texts, "command", command);
	json_add_text(texts, "environment", environment);
	json_add_text(texts, "experiment", overview->findings.count ? metric_kind : NO_FINDINGS);
	if (overview->holds.recording) {
		json_add_text(texts, "ceiling", CEILING_NOTE);
		add_printed(texts, "hints", overview, print_all_hints);
	}
	if (recording->profile.sampling.event)
		add_printed(texts, "sampling", overview, print_how_sampled);
	for (size_t i = 0; i < overview->findings.count; i++)
		add_finding_texts(json_add(findings, NULL, json_object_new_object()), &recording->experiment,
				  &overview->findings.items[i]);
}

/* @kind is one of the KINDS of page/table.js. */
static struct json_object *add_column(struct json_object *columns, const char *title,
				      const char *kind,
				      const char *key)
{
	struct json_object *column = json_add(columns, NULL, json_object_new_object());

	json_add_text(column, "title", title);
	json_add_text(column, "kind", kind);
	json_add_text(column, "key", key);
	return column;
}

static const char *const kinds[] = { [UNIT_COUNT] = "count", [UNIT_NS] = "time", [UNIT_SHARE] = "share" };

static void add_field_column(struct json_object *columns, const struct field *field)
{
	struct json_object *column =
		add_column(columns, field->page_heading ?: field->heading, kinds[field->unit],
			   field->name);

	json_add_flag(column, "sorted", field == &fields[FIELD_WAIT_TOTAL]);
}

/* The name comes first, then the fields, then the other columns of the view. An address follows the name. */
static void add_view_columns(struct json_object *columns, const struct view *view)
{
	static const char *const id_kinds[] = { [ID_NUMBER] = "id", [ID_COUNT] = "count" };
	struct json_object *name = add_column(columns, view->name, "name", view->json_key);

	if (view->id.kind == ID_ADDRESS)
		json_add_text(name, "fallback", view->id.name);
	for (int rank = 1; rank <= MAX_FIELDS; rank++)
		for_each_field(field)
			if ((field->page_rank ?: MAX_FIELDS) == rank)
				add_field_column(columns, field);
	if (view->has_type)
		add_column(columns, "type", "word", "type");
	if (id_kinds[view->id.kind])
		add_column(columns, view->id.page_heading ?: view->id.name, id_kinds[view->id.kind],
			   view->id.name);
}

/* With @whole, the column shows the field's share of that one. */
static void add_hold_column(struct json_object *columns, enum hold_field_id id, const struct hold_field *whole)
{
	const struct hold_field *field = &hold_fields[id];
	const char *kind = !field->value ? "decimal" : kinds[whole ? UNIT_SHARE : field->unit];
	struct json_object *column = add_column(columns, field->heading, kind, field->name);

	if (whole)
		json_add_text(column, "whole", whole->name);
	json_add_flag(column, "sorted", id == HOLD_WAIT_CAUSED);
	json_add_flag(column, "ascends", id == HOLD_CEILING);
}

/* The figures are the same in every view. A table leaves out the ceiling if no row has one. */
static void add_hold_columns(struct json_object *columns)
{
	add_hold_column(columns, HOLD_WAIT_CAUSED, NULL);
	add_hold_column(columns, HOLD_CEILING, NULL);
	add_hold_column(columns, HOLD_ACQUIRED, NULL);
	add_hold_column(columns, HOLD_CONTENDED, &hold_fields[HOLD_ACQUIRED]);
	add_hold_column(columns, HOLD_TOTAL, NULL);
	add_hold_column(columns, HOLD_AVG, NULL);
	add_hold_column(columns, HOLD_MAX, NULL);
	add_hold_column(columns, HOLD_RUNNING, &hold_fields[HOLD_TOTAL]);
}

/* Of @pairs, which are by owner and lock, those that have @line of @view. They are named by @other. */
static void add_parts(struct json_object *parts, const struct line *line, const struct view *view,
		      const struct line_list *pairs, const struct view *other)
{
	struct json_object *rows = json_add(parts, "rows", json_object_new_array());
	size_t count = 0;

	for (const struct line *pair = pairs->items; pair < pairs->items + pairs->count; pair++) {
		struct json_object *row;
		struct subject subject;

		if (!pair->stats.all.total_ns || view_compare(view, &pair->example->key, &line->example->key) ||
		    count++ >= PARTS_SHOWN)
			continue;
		row = json_add(rows, NULL, json_object_new_object());
		subject_of(pair, other, &subject);
		json_add_text(row, "name", subject.name);
		json_add_number(row, "wait_total", pair->stats.all.total_ns);
		if (other->id.kind == ID_NUMBER)
			json_add(row, other->id.name, json_object_new_int64(subject.id));
	}
	json_add_number(parts, "lines", count);
}

/* Gives a row of locks its owners, and a row of owners its locks, as "contention -o --class" has them. */
static void add_owners_of_view(struct json_object *root, const struct recording *recording, const struct view *view)
{
	const struct view *owner = &views[VIEW_OWNER], *locks = view == owner ? &views[VIEW_CLASS] : view;
	const struct query by_both = { owner, .sort = &fields[FIELD_WAIT_TOTAL], .within = locks };
	struct wait_report report __cleanup(wait_report_deinit) = {};
	struct wait_report pairs __cleanup(wait_report_deinit) = {};
	struct json_object *rows;

	if (!recording_has_view(recording, locks) || json_pointer_getf(root, &rows, "/views/%s/rows", view->name))
		return;
	rank_waits(recording, view, &report);
	query_run(&by_both, recording, NULL, &pairs);
	for (size_t i = 0; i < json_object_array_length(rows); i++)
		add_parts(json_add(json_object_array_get_idx(rows, i), view == owner ? "held" : "owners",
				   json_object_new_object()),
			  &report.lines.items[i], view, &pairs.lines, view == owner ? locks : owner);
}

static void add_owners(struct json_object *root, const struct recording *recording)
{
	if (!recording_has_view(recording, &views[VIEW_OWNER]))
		return;
	add_owners_of_view(root, recording, &views[VIEW_CLASS]);
	add_owners_of_view(root, recording, &views[VIEW_LOCK]);
	add_owners_of_view(root, recording, &views[VIEW_OWNER]);
}

static int print_as_string(struct json_object *number, struct printbuf *buffer, int level, int flags)
{
	return sprintbuf(buffer, "\"%llu\"", (u64)json_object_get_uint64(number));
}

/* Escapes characters that would reorder the text around them, and makes large numbers strings. */
static int adapt_for_browser(struct json_object *value, int flags, struct json_object *parent,
			     const char *key, size_t *index, void *data) /* NOLINT: json-c's type */
{
	if (json_object_is_type(value, json_type_string)) {
		char *printable __autofree = escape_for_terminal(json_object_get_string(value));

		if (strcmp(printable, json_object_get_string(value)) != 0)
			check_alloc(json_object_set_string(value, printable) ? value : NULL);
	} else if (json_object_is_type(value, json_type_int) &&
		   json_object_get_uint64(value) > MAX_SAFE_INTEGER) {
		json_object_set_serializer(value, print_as_string, NULL, NULL);
	}
	return JSON_C_VISIT_RETURN_CONTINUE;
}

static struct json_object *recording_data(const struct overview *overview, size_t entries)
{
	struct json_object *root = report_as_json(overview, entries);
	struct json_object *columns = json_add(root, "columns", json_object_new_object());

	for_each_view(view)
		add_view_columns(json_add(columns, view->name, json_object_new_array()), view);
	if (overview->holds.recording) {
		add_hold_columns(json_add(root, "hold_columns", json_object_new_array()));
		json_add_flag(root, "waits_divided", !overview->recording->origin.config.min_wait_ns);
	}
	add_sentences(json_add(root, "texts", json_object_new_object()), overview);
	add_owners(root, overview->recording);
	add_recording_flames(root, overview->recording);
	return root;
}

static void add_diff_line(struct json_object *row, const struct section *section, const struct diff_line *line)
{
	const struct line_cells cells = line_cells(section, line);
	struct json_object *names = json_add(row, "names", json_object_new_array());
	struct json_object *costs = json_add(row, "costs", json_object_new_array());

	for (size_t i = 0; i < NR_NAMES; i++)
		if (line->names[i])
			json_add_text(names, NULL, line->names[i]);
	for (size_t i = 0; i < NR_SIDES; i++)
		json_add(costs, NULL, json_object_new_double(line->sides[i].cost.value));
	json_add_text(row, "before", cells.before.text);
	json_add_text(row, "after", cells.after.text);
	json_add_text(row, "change", cells.change.text);
	json_add_text(row, "noise", cells.noise.text);
	json_add_flag(row, "within_noise", line_is_noise(line));
}

static void add_diff_table(struct json_object *table, const struct diff *diff, enum section_id id, size_t entries)
{
	const struct section *section = &diff->sections[id];
	struct json_object *rows = json_add(table, "rows", json_object_new_array());

	json_add_text(table, "subject", section_subject(diff, id));
	json_add_text(table, "by", section_grouping(id));
	json_add_number(table, "lines", section->lines.count);
	for (size_t i = 0; i < min_u64(section->lines.count, entries); i++)
		add_diff_line(json_add(rows, NULL, json_object_new_object()), section, section->lines.items[i]);
	add_diff_line(json_add(table, "total", json_object_new_object()), section, &section->total);
}

static void add_diff_side(struct json_object *object, const struct side *side, enum per per, size_t entries)
{
	struct overview overview __cleanup(overview_deinit) = {};

	overview_init(&overview, side->recording);
	json_add_text(object, "file", side->name);
	json_add(object, "divisor", json_object_new_double(recording_divisor(side->recording, per)));
	json_add(object, "recording", recording_data(&overview, entries));
}

static struct json_object *diff_data(const struct diff *diff, size_t entries)
{
	struct json_object *root = check_alloc(json_object_new_object());
	struct json_object *sides = json_add(root, "sides", json_object_new_array());
	struct json_object *tables = json_add(root, "tables", json_object_new_array());
	char *summary __autofree = summarize_diff(diff, &(struct summary_style){});
	char *throughput __autofree = describe_throughput(&diff->throughput);

	json_add_text(root, "throughput", throughput);
	if (throughput_caveat(&diff->throughput))
		json_add_text(root, "caveat", throughput_caveat(&diff->throughput));
	if (!line_knows_noise(&diff->sections[0].total))
		json_add_text(root, "unknown_noise", UNKNOWN_NOISE_NOTE);
	json_add_text(root, "per", per_names[diff->per]);
	json_add_flag(root, "in_events", diff->sections[SECTION_FUNCTIONS].in_events);
	add_texts(json_add(root, "warnings", json_object_new_array()), &diff->warnings);
	add_lines_of(root, "summary", summary);
	for (size_t i = 0; i < NR_SIDES; i++)
		add_diff_side(json_add(sides, NULL, json_object_new_object()), diff->sides[i], diff->per, entries);
	for (enum section_id id = 0; id < NR_SECTIONS; id++)
		if (diff->sections[id].lines.count)
			add_diff_table(json_add(tables, NULL, json_object_new_object()), diff, id, entries);
	add_diff_flames(root, diff);
	return root;
}

/*
 * Only a '<' can end a script element or change how it is parsed, and JSON has those only in strings.
 * Frees @root.
 */
static void print_data(FILE *out, struct json_object *root)
{
	const char *text;

	json_c_visit(root, 0, adapt_for_browser, NULL);
	text = check_alloc((char *)json_object_to_json_string_ext(root,
								  JSON_C_TO_STRING_NOSLASHESCAPE));
	for (; *text; text++) {
		if (*text == '<')
			fputs("\\u003c", out);
		else
			fputc(*text, out);
	}
	json_object_put(root);
}

/* Prints @markup as far as @slot, and returns what follows that. */
static const char *print_up_to(FILE *out, const char *markup, const char *slot)
{
	const char *at = check_alloc(strstr(markup, slot));

	fwrite(markup, 1, at - markup, out);
	return at + strlen(slot);
}

static void print_page(FILE *out, struct json_object *data)
{
	const char *rest = print_up_to(out, page_markup, "@STYLE@");

	fputs(page_style, out);
	rest = print_up_to(out, rest, "@DATA@");
	print_data(out, data);
	rest = print_up_to(out, rest, "@SCRIPT@");
	fputs(page_script, out);
	fputs(rest, out);
}

void print_html(FILE *out, const struct overview *overview, size_t entries)
{
	print_page(out, recording_data(overview, entries));
}

void print_diff_html(FILE *out, const struct diff *diff, size_t entries)
{
	print_page(out, diff_data(diff, entries));
}
