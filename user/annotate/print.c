// SPDX-License-Identifier: GPL-2.0-only
/* Prints an annotation as text, CSV or JSON. Scripts rely on the JSON keys: never change one. */
#include <stdarg.h>
#include <string.h>

#include "annotate/annotation.h"
#include "elf/elffile.h"
#include "output/format.h"
#include "util/escape.h"
#include "util/jsonout.h"

/* Longer instructions are rare, and push their text aside. */
#define MAX_BYTES_COLUMN	10

static const struct term effects[NR_EFFECTS] = {
	[EFFECT_LOAD] = { "load", "load" },
	[EFFECT_ATOMIC] = { "atomic", "atomic operation" },
	[EFFECT_BARRIER] = { "barrier", "barrier" },
	[EFFECT_CALL] = { "call", "end of the call" },
	[EFFECT_IRQ_ENABLE] = { "irq-enable", "code with interrupts off, which ends" },
};

static double percent(const struct sample_sums *part, const struct sample_sums *whole)
{
	return whole->events ? 100 * (double)part->events / (double)whole->events : 0;
}

/* A new string of hex digits, in the order of memory. */
static char *bytes_text(const struct instruction *row)
{
	return build_id_text(row->bytes, row->size) ?: xstrdup("");
}

/* A new string: the disassembly, with the name of its target. */
static char *instruction_text(const struct instruction *row)
{
	return row->target_name ? xasprintf("%s <%s>", row->text, row->target_name) : xstrdup(row->text);
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* One line of text, whatever bytes the arguments hold. */
static __printf(2, 3) void print_line(FILE *out, const char *format, ...)
{
	char *line __autofree = NULL, *escaped __autofree = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&line, format, arguments) < 0)
		line = NULL;
	va_end(arguments);
	escaped = escape_for_terminal(check_alloc(line));
	fprintf(out, "%s\n", escaped);
}

static void print_summary(FILE *out, const struct annotation *annotation, const char *mark)
{
	const struct sampling *sampling = annotation->sampling;
	const char *lock = sampling->holding.lock;

	print_line(out, "%s%s in %s: %.2f%% of the profile, %llu of %llu samples of %s%s%s%s", mark,
		   annotation->function->name, annotation->function->dso->name,
		   percent(&annotation->hits, &annotation->total), annotation->hits.count,
		   annotation->total.count, sampling->event, lock ? " taken while " : "", lock ?: "",
		   lock ? " was held" : "");
}

/* A new string. Directories are left to JSON and CSV: they would make the listing unreadable. */
static char *position_text(const struct instruction *row)
{
	const struct position *own = &row->position, *outer = &row->inlined_at;

	if (!own->file)
		return xstrdup("");
	if (!outer->file)
		return xasprintf("%s:%u", base_name(own->file), own->line);
	return xasprintf("%s:%u (inlined at %s:%u)", base_name(own->file), own->line,
			 base_name(outer->file), outer->line);
}

/* Above the first of the instructions that come from one line. */
static void print_source(FILE *out, const struct instruction *row, const struct instruction *previous)
{
	char *position __autofree = position_text(row);

	if (!compare_positions(&row->position, &previous->position) &&
	    !compare_positions(&row->inlined_at, &previous->inlined_at))
		return;
	print_line(out, "%s%s%s", *position ? position : "(no line)", row->source ? "  " : "",
		   row->source ?: "");
}

struct widths {
	int address;
	int bytes;
};

static struct widths measure_columns(const struct listing *listing)
{
	u64 address = snprintf(NULL, 0, "%llx", listing->items[listing->count - 1].address);
	u64 bytes = strlen("bytes");

	for (size_t i = 0; i < listing->count; i++)
		bytes = max_u64(bytes, 2 * min_u64(listing->items[i].size, MAX_BYTES_COLUMN));
	return (struct widths){ 2 + (int)max_u64(address, strlen("address")), (int)bytes };
}

static struct short_text remark_on(const struct instruction *row)
{
	struct short_text spot = {}, remark = {};

	if (row->spot)
		snprintf(spot.text, sizeof(spot.text), "spot %zu", row->spot);
	if (row->cause_of)
		snprintf(remark.text, sizeof(remark.text), "%.12s%scause of %u?", spot.text,
			 row->spot ? ", " : "", (u32)row->cause_of);
	return row->cause_of ? remark : spot;
}

static void print_row(FILE *out, const struct annotation *annotation, const struct instruction *row,
		      struct widths widths, bool quiet)
{
	char *bytes __autofree = bytes_text(row), *text __autofree = instruction_text(row);
	struct short_text hits = {}, remark = quiet ? (struct short_text){} : remark_on(row);

	if (row->hits.count || quiet)
		snprintf(hits.text, sizeof(hits.text), "%8llu %7.2f%%", row->hits.count,
			 percent(&row->hits, &annotation->hits));
	print_line(out, "%*llx %17s  %-*s  %s%s%s", widths.address, row->address, hits.text,
		   widths.bytes, bytes, text, *remark.text ? "   <== " : "", remark.text);
}

/* A new string: "401a1f  mov (%rax),%rax  walk.c:12". */
static char *reference_to(const struct instruction *row)
{
	char *text __autofree = instruction_text(row), *position __autofree = position_text(row);

	return xasprintf("%llx  %s%s%s", row->address, text, *position ? "  " : "", position);
}

static void print_spot(FILE *out, const struct annotation *annotation, const struct spot *spot)
{
	const struct instruction *row = spot->instruction;
	char *reference __autofree = reference_to(row);

	print_line(out, "%2zu. %6.2f%% %8llu  %s", row->spot, percent(&row->hits, &annotation->hits),
		   row->hits.count, reference);
	for (size_t i = 0; i < spot->causes.count; i++) {
		const struct cause *cause = &spot->causes.items[i];
		char *origin __autofree = reference_to(cause->instruction);

		print_line(out, "      %s the %s %u instruction%s earlier: %s", i ? "or" : "likely cause:",
			   effects[cause->instruction->behaviour.effect].text, cause->distance,
			   cause->distance == 1 ? "" : "s", origin);
	}
}

static void print_hottest(FILE *out, const struct annotation *annotation)
{
	if (annotation->lines.count)
		fputs("\nHottest lines:\n", out);
	for (size_t i = 0; i < annotation->lines.count; i++) {
		const struct hot_line *line = &annotation->lines.items[i];
		char *position __autofree = position_text(line->example);
		const char *source = line->example->source;

		print_line(out, "    %6.2f%% %8llu  %s%s%s", percent(&line->hits, &annotation->hits),
			   line->hits.count, position, source ? "  " : "", source ?: "");
	}
	fprintf(out, "\nHottest spots (%s):\n", annotation->sampling->precise ?
		"the event is precise" : "the event is not precise, so hits land after their cause");
	for (size_t i = 0; i < annotation->spots.count; i++)
		print_spot(out, annotation, &annotation->spots.items[i]);
}

static void print_text(FILE *out, const struct annotation *annotation, bool quiet)
{
	const struct listing *listing = &annotation->listing;
	struct widths widths = measure_columns(listing);
	const struct instruction none = {};

	if (!quiet) {
		print_summary(out, annotation, "");
		if (annotation->no_source)
			print_line(out, "%s", annotation->no_source);
		print_hottest(out, annotation);
		fprintf(out, "\n%*s %8s %8s  %-*s  instruction\n", widths.address, "address", "hits",
			"share", widths.bytes, "bytes");
	}
	for (size_t i = 0; i < listing->count; i++) {
		if (!quiet)
			print_source(out, &listing->items[i], i ? &listing->items[i - 1] : &none);
		print_row(out, annotation, &listing->items[i], widths, quiet);
	}
}

/* Cells are escaped, not quoted, as in the other commands' CSV. */
static void print_cells(FILE *out, const char *const *cells, size_t count, const char *separator)
{
	for (size_t i = 0; i < count; i++) {
		char *escaped __autofree = escape_for_csv(cells[i] ?: "", separator);

		fprintf(out, "%s%s%s", i ? separator : "", i ? " " : "", escaped);
	}
	fputc('\n', out);
}

/* Empty for 0. */
static struct short_text optional_number(u64 number)
{
	struct short_text word = {};

	if (number)
		snprintf(word.text, sizeof(word.text), "%llu", number);
	return word;
}

static void print_csv_row(FILE *out, const struct annotation *annotation,
			  const struct instruction *row, const char *separator)
{
	struct short_text line = optional_number(row->position.line), spot = optional_number(row->spot);
	struct short_text cause_of = optional_number(row->cause_of);
	char *bytes __autofree = bytes_text(row);
	const char *const cells[] = {
		bytes, row->text, row->target_name, spot.text, cause_of.text, row->position.file,
		line.text, row->source,
	};

	fprintf(out, "%llx%s %llu%s %.2f%s ", row->address, separator, row->hits.count, separator,
		percent(&row->hits, &annotation->hits), separator);
	print_cells(out, cells, ARRAY_SIZE(cells), separator);
}

static void print_csv(FILE *out, const struct annotation *annotation, const struct style *style)
{
	static const char *const headings[] = {
		"address", "hits", "percent", "bytes", "instruction", "target", "spot", "cause of",
		"file", "line", "source",
	};

	if (!style->quiet) {
		fputs("# output: ", out);
		print_cells(out, headings, ARRAY_SIZE(headings), style->separator);
	}
	for (size_t i = 0; i < annotation->listing.count; i++)
		print_csv_row(out, annotation, &annotation->listing.items[i], style->separator);
	if (!style->quiet && annotation->no_source)
		print_line(out, CSV_NOTE_MARK "%s", annotation->no_source);
	if (!style->quiet)
		print_summary(out, annotation, "# function: ");
}

static void add_share(struct json_object *object, const char *key, const struct sample_sums *part,
		      const struct sample_sums *whole)
{
	char *text __autofree = xasprintf("%.2f", percent(part, whole));

	json_add_number(object, key, part->count);
	json_add(object, "percent", json_object_new_double_s(percent(part, whole), text));
}

static void add_position(struct json_object *object, const struct position *position)
{
	json_add_text(object, "file", position->file);
	json_add_number(object, "line", position->line);
}

static void add_source(struct json_object *object, const struct instruction *row)
{
	if (row->position.file)
		add_position(object, &row->position);
	if (row->source)
		json_add_text(object, "source", row->source);
	if (row->inlined_at.file)
		add_position(json_add(object, "inlined_at", json_object_new_object()), &row->inlined_at);
}

static struct json_object *add_instruction(struct json_object *list, const struct annotation *annotation,
					   const struct instruction *row)
{
	struct json_object *object = json_add(list, NULL, json_object_new_object());
	char *bytes __autofree = bytes_text(row);

	json_add_address(object, "address", row->address);
	add_share(object, "hits", &row->hits, &annotation->hits);
	json_add_text(object, "bytes", bytes);
	json_add_text(object, "text", row->text);
	if (row->behaviour.effect)
		json_add_text(object, "kind", effects[row->behaviour.effect].name);
	if (row->branches)
		json_add_address(object, "target_address", row->target);
	if (row->target_name)
		json_add_text(object, "target", row->target_name);
	add_source(object, row);
	return object;
}

static void add_spot(struct json_object *list, const struct annotation *annotation,
		     const struct spot *spot)
{
	struct json_object *object = add_instruction(list, annotation, spot->instruction);
	struct json_object *causes = json_add(object, "causes", json_object_new_array());

	for (size_t i = 0; i < spot->causes.count; i++)
		json_add_number(add_instruction(causes, annotation, spot->causes.items[i].instruction),
				"distance", spot->causes.items[i].distance);
}

static void print_json(FILE *out, const struct annotation *annotation)
{
	const struct sampling *sampling = annotation->sampling;
	struct json_object *root = json_object_new_object(), *list;

	json_add_text(root, "symbol", annotation->function->name);
	json_add_text(root, "dso", annotation->function->dso->name);
	json_add_address(root, "address", annotation->address);
	json_add_text(root, "machine", sampling->machine);
	json_add_text(root, "event", sampling->event);
	json_add(root, "precise", json_object_new_boolean(sampling->precise));
	if (sampling->holding.lock)
		json_add_text(root, "holding", sampling->holding.lock);
	json_add_number(root, "samples", annotation->total.count);
	json_add_flag(root, "truncated", annotation->truncated);
	add_share(root, "hits", &annotation->hits, &annotation->total);
	list = json_add(root, "instructions", json_object_new_array());
	for (size_t i = 0; i < annotation->listing.count; i++)
		add_instruction(list, annotation, &annotation->listing.items[i]);
	list = json_add(root, "spots", json_object_new_array());
	for (size_t i = 0; i < annotation->spots.count; i++)
		add_spot(list, annotation, &annotation->spots.items[i]);
	list = json_add(root, "lines", json_object_new_array());
	for (size_t i = 0; i < annotation->lines.count; i++) {
		struct json_object *line = json_add(list, NULL, json_object_new_object());

		add_share(line, "hits", &annotation->lines.items[i].hits, &annotation->hits);
		add_source(line, annotation->lines.items[i].example);
	}
	if (annotation->no_source)
		json_add_text(root, "no_source", annotation->no_source);
	json_print(out, root);
}

void annotation_print(FILE *out, const struct annotation *annotation, const struct style *style)
{
	if (style->json)
		print_json(out, annotation);
	else if (style->separator)
		print_csv(out, annotation, style);
	else
		print_text(out, annotation, style->quiet);
}
