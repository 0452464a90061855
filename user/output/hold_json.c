// SPDX-License-Identifier: GPL-2.0-only
/* Scripts rely on these keys: add to them, but never change one. */
#include "output/contention.h"
#include "output/hold.h"
#include "output/srcline.h"
#include "util/jsonout.h"
#include "util/locktype.h"

static void add_site(struct json_object *object, const char *key, const struct stack *site)
{
	struct short_text scratch;

	if (site)
		json_add_text(object, key, frame_name(stack_caller(site), &scratch));
	add_srcline(object, stack_caller(site));
}

static void add_longest(struct json_object *parent, const struct hold_stats *stats)
{
	struct json_object *object = json_add(parent, "longest", json_object_new_object());

	json_add_number(object, "hold_ns", stats->max_ns);
	json_add_number(object, "start_ns", stats->longest.start_ns);
	json_add_number(object, "run", stats->longest.run);
	json_add(object, "pid", json_object_new_int(stats->longest.in_task ? (int)stats->longest.tid : -1));
	json_add_text(object, "comm", stats->longest.comm);
	add_site(object, "released_at", stats->release_site);
}

static void add_histogram(struct json_object *row, const struct u64_list *lengths)
{
	struct json_object *buckets = json_add(row, "hist", json_object_new_array());

	for (size_t bits = 0; bits < lengths->count; bits++) {
		struct json_object *bucket;

		if (!lengths->items[bits])
			continue;
		bucket = json_add(buckets, NULL, json_object_new_object());
		json_add_number(bucket, "from_ns", BIT_ULL(bits) / 2);
		json_add_number(bucket, "to_ns", BIT_ULL(bits));
		json_add_number(bucket, "count", lengths->items[bits]);
	}
}

static void add_inner_locks(struct json_object *row, const struct hold_part_list *parts)
{
	struct json_object *list = json_add(row, "inner_locks", json_object_new_array());

	for (size_t i = 0; i < parts->count; i++) {
		struct json_object *object = json_add(list, NULL, json_object_new_object());
		const struct activity *wait = parts->items[i].example;

		json_add_text(object, "class", class_name(wait->inner));
		json_add_text(object, "type", locktype_family(wait->inner->identity.family));
		add_site(object, "caller", wait->stack);
		json_add_number(object, "contended", parts->items[i].count);
		json_add_number(object, "wait_total", parts->items[i].ns);
	}
}

static void add_figures(struct json_object *object, const struct hold_line *line, bool histogram)
{
	for_each_hold_field(field)
		if (field->value)
			json_add_number(object, field->name, field->value(&line->stats));
		else if (line->ceiling > 0)
			json_add_decimal(object, field->name, line->ceiling, 2);
	json_add_number(object, "open", line->open);
	if (has_holds(&line->stats))
		add_longest(object, &line->stats);
	if (line->inner.count)
		add_inner_locks(object, &line->inner);
	if (histogram)
		add_histogram(object, &line->stats.lengths);
}

static struct json_object *add_line(struct json_object *rows, const struct hold_line *line, enum view_id id,
				    bool histogram)
{
	struct json_object *row = json_add(rows, NULL, json_object_new_object());
	const struct row_key *key = &line->example->key;
	const struct view *view = &views[id];
	struct subject subject;

	hold_subject_of(line, id, &subject);
	add_figures(row, line, histogram);
	json_add_text(row, "type", subject.type);
	if (id == VIEW_CALLER)
		json_add_text(row, "class", class_name(key->lock));
	if (view->id.kind == ID_ADDRESS)
		json_add_address(row, view->id.name, subject.id);
	if (view->id.kind == ID_NUMBER || view->id.kind == ID_COUNT)
		json_add(row, view->id.name, json_object_new_int64(subject.id));
	json_add_text(row, view->json_key, subject.name);
	if (id == VIEW_CALLER)
		add_srcline(row, stack_caller(key->stack));
	if (view->add_json)
		view->add_json(row, key, &subject);
	json_add_flag(row, "catch_all", key->catch_all);
	return row;
}

void add_hold_lines(struct json_object *parent, const struct hold_report *report, const struct style *style)
{
	struct json_object *rows = json_add(parent, "rows", json_object_new_array());

	for (size_t i = 0; i < report->lines.count; i++) {
		const struct hold_line *line = &report->lines.items[i];
		struct json_object *row = add_line(rows, line, report->view, style->histograms), *sites;

		if (report->stacks)
			add_stack(row, line->example->key.stack);
		if (report->view != VIEW_CLASS)
			continue;
		sites = json_add(row, "callers", json_object_new_array());
		for (size_t j = 0; j < line->sites.count; j++)
			add_line(sites, &line->sites.items[j], VIEW_CALLER, false);
	}
	add_figures(json_add(parent, "total", json_object_new_object()), &report->total, style->histograms);
	json_add_number(parent, "lines", report->nr_lines);
	json_add_number(parent, "wait_ns", report->wait_ns);
}

void add_hints(struct json_object *parent, const struct hold_report *report)
{
	struct json_object *list = json_add(parent, "hints", json_object_new_array());

	for (size_t i = 0; i < report->hints.count; i++) {
		struct json_object *object = json_add(list, NULL, json_object_new_object());
		const struct hint *hint = &report->hints.items[i];

		json_add_text(object, "kind", hint_names[hint->kind]);
		json_add_text(object, "lock", class_name(hint->example->key.lock));
		add_site(object, "caller", hint->example->key.stack);
		json_add_decimal(object, "share", hint->share, 4);
		json_add_text(object, "message", hint->message);
	}
}

static void add_types(struct json_object *root, const char *key, u64 types)
{
	struct json_object *list = json_add(root, key, json_object_new_array());

	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		if (types & BIT_ULL(type) && type == locktype_first_of_family(type))
			json_add_text(list, NULL, locktype_family(type));
}

void add_hold_coverage(struct json_object *parent, const struct hold_report *report)
{
	const struct holds_data *holds = &report->recording->holds;
	struct json_object *lost = json_add(parent, "lost", json_object_new_object());

	for (size_t i = 0; i < NR_HOLD_LOSSES; i++)
		json_add_number(lost, hold_loss_term(i)->name, report->lost[i]);
	json_add_number(parent, "cpu_ns", holds->counts.cpu_ns);
	json_add_number(parent, "hook_ns", holds->source.hook_ns);
	add_types(parent, "types", holds->source.types);
	add_types(parent, "unseen_types", INLINABLE_TYPES & ~holds->source.types & ~holds->source.needless);
}

static void print_run(const struct printer *printer, const struct hold_report *report)
{
	struct json_object *root = json_object_new_object();

	add_hold_lines(root, report, printer->style);
	if (printer->json_intervals)
		json_add(root, "intervals", json_object_get(printer->json_intervals));
	add_hints(root, report);
	add_run_info(root, &(struct wait_report){ report->recording });
	/* Its "lost" replaces the one of waits. */
	add_hold_coverage(root, report);
	json_print(printer->out, root);
}

void render_holds_json(struct printer *printer, const struct hold_report *report)
{
	const struct interval *interval = report->interval;

	if (interval)
		add_hold_lines(printer_add_interval(printer, interval->from_ns, interval->to_ns), report,
			       printer->style);
	else
		print_run(printer, report);
}
