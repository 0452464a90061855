// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "output/diff.h"
#include "output/format.h"
#include "output/throughput.h"
#include "util/escape.h"
#include "util/jsonout.h"

#define COLUMNS		"%11s %11s %8s %8s %c"
#define COUNT_COLUMNS	" %10s %10s "
#define NOISE_MARK	'~'

static bool section_is_of_time(const struct section *section)
{
	return section->field ? section->field->unit == UNIT_NS : !section->in_events;
}

static size_t lines_shown(const struct section *section, u32 limit)
{
	return min_u64(section->lines.count, limit ?: ~0ULL);
}

static const struct {
	const char *key;	/* in CSV and JSON */
	const char *by;
	const char *what;	/* NULL if the section compares a field of waits */
} section_names[NR_SECTIONS] = {
	[SECTION_CLASSES] = { "classes", "lock class" },
	[SECTION_CALLERS] = { "callers", "caller" },
	[SECTION_HOLD_CLASSES] = { "hold_classes", "lock class", "hold time" },
	[SECTION_HOLD_CALLERS] = { "hold_callers", "acquiring function", "hold time" },
	[SECTION_CAUSED_CLASSES] = { "caused_classes", "lock class", "waiting caused" },
	[SECTION_CAUSED_CALLERS] = { "caused_callers", "acquiring function", "waiting caused" },
	[SECTION_SPINNERS] = { "spin", "caller", "untimed spinning" },
	[SECTION_DSOS] = { "dsos", "DSO", "CPU time" },
	[SECTION_FUNCTIONS] = { "functions", "function", "CPU time" },
};

static void print_escaped(FILE *out, const char *before, const char *text, const char *after)
{
	char *safe __autofree = escape_for_terminal(text);

	fprintf(out, "%s%s%s", before, safe, after);
}

static void print_side(FILE *out, const char *heading, const struct side *side)
{
	const struct recording *recording = side->recording;
	double operations = recording_divisor(recording, PER_OPERATION);
	size_t runs = recording->runs.count;

	print_escaped(out, heading, side->name, ": ");
	if (recording->origin.kernel)
		print_escaped(out, "", recording->origin.kernel, ", ");
	fprintf(out, "%zu run%s of %s", runs, plural(runs),
		time_in_prose(recording->elapsed_ns / runs).text);
	if (operations > 0)
		fprintf(out, " and %s operations", rounded_count(operations / (double)runs).text);
	fputc('\n', out);
}

static struct short_text cost_text(const struct section *section, const struct diff_side *side)
{
	if (!side_is_present(side))
		return (struct short_text){ "-" };
	return section_is_of_time(section) ? fine_time(side->cost.value) : rounded_count(side->cost.value);
}

static struct short_text change_text(const struct diff_line *line)
{
	double ratio = line->sides[AFTER].cost.value / line->sides[BEFORE].cost.value;

	if (line_presence(line) != IN_BOTH)
		return line_presence(line) == IS_NEW ? (struct short_text){ "new" } :
						       (struct short_text){ "gone" };
	/* A lock that was held on both sides may have caused waiting only on one. */
	if (isinf(ratio))
		return (struct short_text){ "new" };
	return line_change(line) ? change_in_percent(ratio, places_of_change(ratio)) :
				   (struct short_text){ "0%" };
}

static struct short_text noise_text(const struct diff_line *line)
{
	double before = line->sides[BEFORE].cost.value;
	struct short_text buf = {};

	if (line_knows_noise(line) && before > 0)
		snprintf(buf.text, sizeof(buf.text), "+-%.24s",
			 share_in_percent(line->margin / before).text);
	return buf;
}

struct line_cells line_cells(const struct section *section, const struct diff_line *line)
{
	return (struct line_cells){
		cost_text(section, &line->sides[BEFORE]), cost_text(section, &line->sides[AFTER]), change_text(line),
		noise_text(line), line_is_noise(line) ? NOISE_MARK : ' ',
	};
}

const char *section_subject(const struct diff *diff, enum section_id id)
{
	const struct field *field = diff->sections[id].field;

	if (diff->sections[id].in_events)
		return diff->sides[AFTER]->recording->profile.sampling.event;
	return field ? field->diff_heading ?: field->heading : section_names[id].what;
}

const char *section_grouping(enum section_id id)
{
	return section_names[id].by;
}

static void print_names(FILE *out, const char *const *names)
{
	static const char *const around[NR_NAMES][2] = {
		[NAME_CALLER] = { " ", "" },
		[NAME_CLASS] = { " on ", "" },
		[NAME_TYPE] = { " (", ")" },
		[NAME_SYMBOL] = { " ", "" }, [NAME_DSO] = { " in ", "" },
	};
	bool first = true;

	for (size_t i = 0; i < NR_NAMES; i++) {
		if (!names[i])
			continue;
		print_escaped(out, first ? " " : around[i][0], names[i], around[i][1]);
		first = false;
	}
	fputs(first ? " total\n" : "\n", out);
}

static void print_line(FILE *out, const struct section *section, const struct diff_line *line,
		       const struct style *style)
{
	const struct line_cells cells = line_cells(section, line);

	fprintf(out, COLUMNS, cells.before.text, cells.after.text, cells.change.text, cells.noise.text, cells.mark);
	if (style->verbose)
		fprintf(out, " %10llu %10llu ", line->sides[BEFORE].count, line->sides[AFTER].count);
	print_names(out, line->names);
}

static void print_heading(FILE *out, const struct diff *diff, enum section_id id,
			  const struct style *style)
{
	const struct section *section = &diff->sections[id];
	const char *counted = section->field ? "waits" : section->hold_field ? "holds" : "samples";

	fprintf(out, "\n" COLUMNS, "before", "after", "change",
		line_knows_noise(&section->total) ? "noise" : "", ' ');
	if (style->verbose)
		fprintf(out, COUNT_COLUMNS, counted, counted);
	print_escaped(out, " ", section_subject(diff, id), "");
	fprintf(out, " per %s, by %s\n", per_names[diff->per], section_names[id].by);
}

static void print_rest(FILE *out, const struct section *section, size_t shown)
{
	size_t counts[NR_PRESENCES] = {}, real = 0;

	if (shown == section->lines.count)
		return;
	for (size_t i = shown; i < section->lines.count; i++) {
		counts[line_presence(section->lines.items[i])]++;
		real += !line_is_noise(section->lines.items[i]);
	}
	fprintf(out, COLUMNS " (%zu more: %zu new, %zu gone", "", "", "", "", ' ',
		section->lines.count - shown, counts[IS_NEW], counts[IS_GONE]);
	if (line_knows_noise(&section->total))
		fprintf(out, ", %zu beyond noise", real);
	fputs(")\n", out);
}

static void print_section(FILE *out, const struct diff *diff, enum section_id id,
			  const struct style *style, u32 limit)
{
	const struct section *section = &diff->sections[id];
	size_t shown = lines_shown(section, limit);

	if (!style->quiet)
		print_heading(out, diff, id, style);
	for (size_t i = 0; i < shown; i++)
		print_line(out, section, section->lines.items[i], style);
	if (style->quiet)
		return;
	print_rest(out, section, shown);
	print_line(out, section, &section->total, style);
}

static void print_throughput(FILE *out, const struct throughput *throughput)
{
	char *text __autofree = describe_throughput(throughput);

	print_escaped(out, "throughput: ", text, "\n");
	if (throughput_caveat(throughput))
		fprintf(out, "%s\n", throughput_caveat(throughput));
	fputc('\n', out);
}

void print_diff_text(FILE *out, const struct diff *diff, const struct style *style, u32 limit)
{
	if (!style->quiet) {
		print_throughput(out, &diff->throughput);
		print_side(out, "before: ", diff->sides[BEFORE]);
		print_side(out, "after:  ", diff->sides[AFTER]);
	}
	for (enum section_id id = 0; id < NR_SECTIONS; id++)
		if (diff->sections[id].lines.count ||
		    (id == SECTION_CLASSES && diff->sections[id].present))
			print_section(out, diff, id, style, limit);
	if (style->quiet)
		return;
	if (line_knows_noise(&diff->sections[0].total))
		fprintf(out, "\n%c is within the noise between runs\n", NOISE_MARK);
	else
		fputs("\n" UNKNOWN_NOISE_NOTE "\n", out);
}

#define PLACES	6

static const char *const name_keys[NR_NAMES] = {
	[NAME_CALLER] = "caller",
	[NAME_CLASS] = "class",
	[NAME_TYPE] = "type",
	[NAME_SYMBOL] = "symbol",
	[NAME_DSO] = "dso",
};

static const char *const side_keys[NR_SIDES] = { [BEFORE] = "before", [AFTER] = "after" };
static const char *const presences[NR_PRESENCES] = {
	[IN_BOTH] = "both", [IS_NEW] = "new", [IS_GONE] = "gone",
};

static const char *unit_of(const struct section *section)
{
	return section_is_of_time(section) ? "ns" : "events";
}

static void print_csv_heading(FILE *out, const char *separator)
{
	static const char *const figures[] = {
		"unit", "per", "before", "after", "count_before", "count_after", "status", "noise",
		"within_noise",
	};

	fputs(CSV_NOTE_MARK "section", out);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		fprintf(out, "%s %s", separator, figures[i]);
	for (size_t i = 0; i < NR_NAMES; i++)
		fprintf(out, "%s %s", separator, name_keys[i]);
	fputc('\n', out);
}

static void print_csv_line(FILE *out, const struct diff_line *line, const char *separator)
{
	for (size_t i = 0; i < NR_SIDES; i++)
		fprintf(out, "%s %.*f", separator, PLACES, line->sides[i].cost.value);
	for (size_t i = 0; i < NR_SIDES; i++)
		fprintf(out, "%s %llu", separator, line->sides[i].count);
	fprintf(out, "%s %s%s ", separator, presences[line_presence(line)], separator);
	if (line_knows_noise(line))
		fprintf(out, "%.*f%s %d", PLACES, line->margin, separator, line_is_noise(line));
	else
		fprintf(out, "%s ", separator);
	for (size_t i = 0; i < NR_NAMES; i++)
		print_csv_field(out, line->names[i] ?: "", separator);
	fputc('\n', out);
}

/* A note, because its columns are not those of the rows. */
static void print_csv_throughput(FILE *out, const struct throughput *throughput, const char *separator)
{
	fprintf(out, CSV_NOTE_MARK "throughput: %.*f%s %.*f%s %.*f%s ", PLACES, throughput->before.value, separator,
		PLACES, throughput->after.value, separator, PLACES, throughput->change, separator);
	if (throughput_knows_noise(throughput))
		fprintf(out, "%.*f", PLACES, throughput->noise);
	fputc('\n', out);
}

void print_diff_csv(FILE *out, const struct diff *diff, const struct style *style, u32 limit)
{
	const char *separator = style->separator;

	if (!style->quiet)
		print_csv_heading(out, separator);
	for (size_t id = 0; id < NR_SECTIONS; id++) {
		const struct section *section = &diff->sections[id];

		for (size_t i = 0; i < lines_shown(section, limit); i++) {
			fprintf(out, "%s%s %s%s %s", section_names[id].key, separator,
				unit_of(section),
				separator, per_names[diff->per]);
			print_csv_line(out, section->lines.items[i], separator);
		}
	}
	if (!style->quiet && diff->throughput.known)
		print_csv_throughput(out, &diff->throughput, separator);
}

static void add_side(struct json_object *object, const struct side *side)
{
	const struct recording *recording = side->recording;
	double operations = recording_divisor(recording, PER_OPERATION);

	json_add_text(object, "file", side->name);
	if (recording->origin.kernel)
		json_add_text(object, "kernel", recording->origin.kernel);
	json_add_number(object, "runs", recording->runs.count);
	json_add_number(object, "elapsed_ns", recording->elapsed_ns);
	json_add_flag(object, "truncated", recording->truncation);
	if (operations > 0)
		json_add_decimal(object, "operations", operations, PLACES);
}

static void add_line(struct json_object *object, const struct diff_line *line)
{
	double before = line->sides[BEFORE].cost.value;

	for (size_t i = 0; i < NR_NAMES; i++)
		if (line->names[i])
			json_add_text(object, name_keys[i], line->names[i]);
	json_add_text(object, "status", presences[line_presence(line)]);
	for (size_t i = 0; i < NR_SIDES; i++) {
		struct json_object *side = json_add(object, side_keys[i], json_object_new_object());

		json_add_number(side, "count", line->sides[i].count);
		json_add_number(side, "total", line->sides[i].amount);
		json_add_decimal(side, "cost", line->sides[i].cost.value, PLACES);
	}
	if (before > 0)
		json_add_decimal(object, "change", line_change(line) / before, PLACES);
	if (!line_knows_noise(line))
		return;
	json_add_decimal(object, "noise", line->margin, PLACES);
	json_add(object, "within_noise", json_object_new_boolean(line_is_noise(line)));
}

static void add_section(struct json_object *object, const struct section *section, u32 limit)
{
	struct json_object *rows;

	json_add_text(object, "unit", unit_of(section));
	rows = json_add(object, "rows", json_object_new_array());
	for (size_t i = 0; i < lines_shown(section, limit); i++)
		add_line(json_add(rows, NULL, json_object_new_object()), section->lines.items[i]);
	add_line(json_add(object, "total", json_object_new_object()), &section->total);
}

void print_diff_json(FILE *out, const struct diff *diff, u32 limit)
{
	struct json_object *root = json_object_new_object(), *warnings;

	add_throughput(root, &diff->throughput);
	json_add_text(root, "per", per_names[diff->per]);
	for (size_t i = 0; i < NR_SIDES; i++)
		add_side(json_add(root, side_keys[i], json_object_new_object()), diff->sides[i]);
	for (size_t i = 0; i < NR_SECTIONS; i++)
		if (diff->sections[i].present)
			add_section(json_add(root, section_names[i].key, json_object_new_object()),
				    &diff->sections[i], limit);
	warnings = json_add(root, "warnings", json_object_new_array());
	for (size_t i = 0; i < diff->warnings.count; i++)
		json_add_text(warnings, NULL, diff->warnings.items[i]);
	json_print(out, root);
}
