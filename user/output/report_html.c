// SPDX-License-Identifier: GPL-2.0-only
#include <json-c/json_visit.h>
#include <string.h>

#include "output/experiment.h"
#include "output/hold.h"
#include "output/overview.h"
#include "output/report_folded.h"
#include "output/report_html.h"
#include "output/report_json.h"
#include "output/report_text.h"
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
EMBED(page_script, FROM("data.js") FROM("format.js") FROM("dom.js") FROM("table.js")
		   FROM("chart.js") FROM("histogram.js") FROM("timeline.js") FROM("curve.js")
		   FROM("tree.js") FROM("flame.js") FROM("overview.js") FROM("experiment.js")
		   FROM("waits.js") FROM("holds.js") FROM("samples.js") FROM("main.js"));

/* JavaScript's numbers are exact up to here. */
#define MAX_SAFE_INTEGER	(BIT_ULL(53) - 1)

/* Stacks share most of their frames, so each name is stored once. */
static void add_frames(struct json_object *stack, const char *frames, struct json_object *names,
		       struct json_object *indexes)
{
	char *copy __autofree = xstrdup(frames);

	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, FRAME_SEPARATOR);

		if (!json_object_object_get(indexes, name)) {
			json_add_number(indexes, name, json_object_array_length(names));
			json_add_text(names, NULL, name);
		}
		json_add(stack, NULL, json_object_get(json_object_object_get(indexes, name)));
	}
}

static void add_flames(struct json_object *root, const char *key, const struct recording *recording,
		       enum stack_kind kind)
{
	struct json_object *flames = json_add(root, key, json_object_new_object());
	struct json_object *names = json_add(flames, "names", json_object_new_array());
	struct json_object *stacks = json_add(flames, "stacks", json_object_new_array());
	struct json_object *weights = json_add(flames, "weights", json_object_new_array());
	struct json_object *indexes = check_alloc(json_object_new_object());
	struct folded folded __cleanup(folded_deinit) = {};

	fold_stacks(recording, kind, &folded);
	json_add_number(flames, "lines", folded.count);
	json_add_number(flames, "total", folded.total);
	for (size_t i = 0; i < min_u64(folded.count, PAGE_STACKS); i++) {
		add_frames(json_add(stacks, NULL, json_object_new_array()), folded.items[i].frames,
			   names, indexes);
		json_add_number(weights, NULL, folded.items[i].weight);
	}
	json_object_put(indexes);
}

static void add_conclusions(struct json_object *texts, const struct overview *overview)
{
	const struct finding_list *findings = &overview->findings;
	struct json_object *all = json_add(texts, "conclusions", json_object_new_array());

	for (size_t i = 0; i < findings->count; i++) {
		struct json_object *list = json_add(all, NULL, json_object_new_array());
		struct string_list sentences __cleanup(string_list_deinit) = {};

		list_conclusions(&overview->recording->experiment, &findings->items[i], &sentences);
		for (size_t j = 0; j < sentences.count; j++)
			json_add_text(list, NULL, sentences.items[j]);
	}
}

/* The page gets these sentences from here, so that it cannot disagree with the text. */
static void add_sentences(struct json_object *texts, const struct overview *overview)
{
	const struct recording *recording = overview->recording;
	char *summary __autofree = summarize_overview(overview, &(struct summary_style){});
	char *metric_kind __autofree = describe_metric(&recording->experiment);
	char *command __autofree = command_line_of(&recording->origin);
	char *environment __autofree = describe_environment(recording);
	struct json_object *lines = json_add(texts, "summary", json_object_new_array());

	for (char *rest = summary; rest && *rest;)
		json_add_text(lines, NULL, strsep(&rest, "\n"));
	json_add_text(texts, "command", command);
	json_add_text(texts, "environment", environment);
	json_add_text(texts, "experiment", overview->findings.count ? metric_kind : NO_FINDINGS);
	if (overview->holds.recording)
		json_add_text(texts, "ceiling", CEILING_NOTE);
	add_conclusions(texts, overview);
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

/* The name comes first, then the fields, then the other columns of the view. */
static void add_view_columns(struct json_object *columns, const struct view *view)
{
	static const char *const id_kinds[] = {
		[ID_ADDRESS] = "word", [ID_NUMBER] = "id", [ID_COUNT] = "count",
	};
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

/* Only a '<' can end a script element or change how it is parsed, and JSON has those only in strings. */
static void print_data(FILE *out, const struct overview *overview, size_t entries)
{
	struct json_object *root = report_as_json(overview, entries);
	struct json_object *columns = json_add(root, "columns", json_object_new_object());
	const char *text;

	for_each_view(view)
		add_view_columns(json_add(columns, view->name, json_object_new_array()), view);
	if (overview->holds.recording) {
		add_hold_columns(json_add(root, "hold_columns", json_object_new_array()));
		json_add_flag(root, "waits_divided", !overview->recording->origin.config.min_wait_ns);
	}
	add_sentences(json_add(root, "texts", json_object_new_object()), overview);
	add_flames(root, "wait_stacks", overview->recording, STACKS_OF_WAITS);
	add_flames(root, "cpu_stacks", overview->recording, STACKS_OF_CPU);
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

void print_html(FILE *out, const struct overview *overview, size_t entries)
{
	const char *rest = print_up_to(out, page_markup, "@STYLE@");

	fputs(page_style, out);
	rest = print_up_to(out, rest, "@DATA@");
	print_data(out, overview, entries);
	rest = print_up_to(out, rest, "@SCRIPT@");
	fputs(page_script, out);
	fputs(rest, out);
}
