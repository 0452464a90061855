// SPDX-License-Identifier: GPL-2.0-only
/* Scripts rely on these keys: add to them, but never change one. */
#include "output/contention.h"
#include "output/format.h"
#include "output/profile.h"
#include "output/srcline.h"
#include "util/jsonout.h"

static void add_field(struct json_object *object, const struct field *field,
		      const struct wait_stats *stats)
{
	u64 value = field_value(field, stats);

	if (field->unit == UNIT_SHARE)
		json_add(object, field->name,
			 json_object_new_double_s((double)value / 100,
						  field_number(field, stats).text));
	else if (field_is_known(field, stats))
		json_add_number(object, field->name, value);
}

static void add_longest(struct json_object *parent, const struct sums *sums)
{
	struct json_object *object = json_add(parent, "longest", json_object_new_object());

	json_add_number(object, "wait_ns", sums->max_ns);
	json_add_number(object, "start_ns", sums->longest.start_ns);
	json_add_number(object, "run", sums->longest.run);
	json_add(object, "pid",
		 json_object_new_int(sums->longest.in_task ? (int)sums->longest.tid : -1));
	json_add_text(object, "comm", sums->longest.comm);
}

static void add_wait_stats(struct json_object *object, const struct wait_stats *stats)
{
	for_each_field(field)
		add_field(object, field, stats);
	json_add_number(object, "open", stats->open);
	json_add_number(object, "in_interrupt", stats->in_interrupt);
	if (stats->all.count)
		add_longest(object, &stats->all);
}

static void add_histogram(struct json_object *row, const struct histogram *histogram)
{
	struct json_object *buckets = json_add(row, "hist", json_object_new_array());

	for (size_t i = 0; i < histogram->count; i++) {
		struct json_object *bucket = json_add(buckets, NULL, json_object_new_object());

		json_add_number(bucket, "from_ns", histogram->items[i].floor_ns);
		json_add_number(bucket, "to_ns", bucket_ceiling_ns(&histogram->items[i]));
		json_add_number(bucket, "count", histogram->items[i].count);
	}
}

void add_stack(struct json_object *row, const struct stack *stack)
{
	struct json_object *frames = json_add(row, "stack", json_object_new_array());
	struct short_text scratch;

	for (size_t i = 0; stack && i < stack->depth; i++) {
		struct json_object *frame = json_add(frames, NULL, json_object_new_object());

		json_add_address(frame, "address", stack->frames[i]->address);
		json_add_text(frame, "symbol", frame_name(stack->frames[i], &scratch));
		add_srcline(frame, stack->frames[i]);
	}
}

static struct json_object *add_line(struct json_object *rows, const struct line *line,
				    const struct view *view, bool stacks)
{
	struct json_object *row = json_add(rows, NULL, json_object_new_object());
	const struct row_key *key = &line->example->key;
	struct subject subject;

	subject_of(line, view, &subject);
	if (!stacks)
		subject.stack = NULL;
	add_wait_stats(row, &line->stats);
	json_add_text(row, "type", subject.type);
	if (view->id.kind == ID_ADDRESS)
		json_add_address(row, view->id.name, subject.id);
	if (view->id.kind == ID_NUMBER)
		json_add(row, view->id.name, json_object_new_int64(subject.id));
	json_add_text(row, view->json_key, subject.name);
	if (view->has_one_caller)
		add_srcline(row, stack_caller(key->stack));
	if (view->add_json)
		view->add_json(row, key, &subject);
	if (stacks)
		add_stack(row, subject.stack);
	json_add_flag(row, "catch_all", key->catch_all);
	if (view->json_alias)
		json_add_text(row, view->json_alias, subject.name);
	if (view->id.kind == ID_COUNT)
		json_add_number(row, view->id.name, subject.id);
	return row;
}

static void add_callers(struct json_object *row, const struct line_list *lines)
{
	struct json_object *callers = json_add(row, "callers", json_object_new_array());

	for (size_t i = 0; i < lines->count; i++)
		add_line(callers, &lines->items[i], &views[VIEW_CALLER], false);
}

/* The keys that the line would have in @view alone. */
static void add_within(struct json_object *row, const struct line *line, const struct view *view)
{
	struct json_object *rows = json_object_new_array(), *alone = add_line(rows, line, view, false);

	json_object_object_foreach(alone, key, value)
		if (!json_object_object_get_ex(row, key, NULL))
			json_add(row, key, json_object_get(value));
	json_object_put(rows);
}

static void add_owner_site(struct json_object *row, const struct named_addr *site)
{
	struct short_text scratch;

	if (site)
		json_add_text(row, "site", frame_name(site, &scratch));
	add_srcline(row, site);
}

void add_lines(struct json_object *parent, const struct wait_report *report, const struct style *style)
{
	struct json_object *rows = json_add(parent, "rows", json_object_new_array()), *total;

	for (size_t i = 0; i < report->lines.count; i++) {
		const struct line *line = &report->lines.items[i];
		struct json_object *row = add_line(rows, line, report->view, report->stacks);

		if (report->within)
			add_within(row, line, report->within);
		if (report->owner_sites)
			add_owner_site(row, stack_caller(line->example->key.owner_site));
		if (report->view->lists_callers)
			add_callers(row, &line->callers);
		if (style->histograms && !line->stats.lengths_unknown)
			add_histogram(row, &line->stats.lengths);
	}
	total = json_add(parent, "total", json_object_new_object());
	add_wait_stats(total, &report->total);
	if (style->histograms && !report->total.lengths_unknown)
		add_histogram(total, &report->total.lengths);
}

static void add_losses(struct json_object *parent, const struct wait_report *report)
{
	struct json_object *object = json_add(parent, "lost", json_object_new_object());

	for (size_t i = 0; i < NR_LOSSES; i++)
		json_add_number(object, loss_term(i)->name, report->lost[i]);
}

static void add_skips(struct json_object *parent, const struct injection *injection)
{
	struct json_object *object = json_add(parent, "skipped_by", json_object_new_object());

	for (size_t i = 0; i < ARRAY_SIZE(skip_terms); i++)
		json_add_number(object, skip_terms[i].name, injection->skipped[i]);
}

static void add_injected(struct json_object *object, const struct injection *injection)
{
	json_add_number(object, "injected", injection->injected);
	json_add_number(object, "injected_ns", injection->injected_ns);
}

static void add_delays(struct json_object *root, const struct recording *recording)
{
	struct json_object *list = json_add(root, "delays", json_object_new_array());

	for (size_t i = 0; i < recording->delays.count; i++) {
		struct json_object *object = json_add(list, NULL, json_object_new_object());
		const struct delay *delay = &recording->delays.items[i];

		json_add_text(object, "lock", delay->lock);
		json_add_number(object, "delay_ns", delay->ns);
		add_injected(object, &delay->result);
		json_add_number(object, "skipped", injection_skipped(&delay->result));
		add_skips(object, &delay->result);
	}
	add_injected(json_add(root, "other_delays", json_object_new_object()),
		     &recording->other_delays);
}

static void add_doubts(struct json_object *root, u32 doubts)
{
	struct json_object *list = json_add(root, "doubts", json_object_new_array());

	for (size_t i = 0; i < ARRAY_SIZE(doubt_terms); i++)
		if (doubts & 1U << i)
			json_add_text(list, NULL, doubt_terms[i].name);
}

static void add_spin(struct json_object *root, const struct sample_report *spin)
{
	struct json_object *list = json_add(root, "spin", json_object_new_array());

	for (size_t i = 0; i < spin->lines.count; i++) {
		struct json_object *object = json_add(list, NULL, json_object_new_object());
		const struct sample_line *line = &spin->lines.items[i];
		char *caller __autofree = spinner_name(line->example);
		char *lock __autofree = spinner_lock(line);

		json_add_text(object, "caller", caller);
		json_add_text(object, "type", spinner_type(line->example));
		if (lock)
			json_add_text(object, "lock", lock);
		json_add_number(object, "spin_ns", line->sums.ns);
		json_add_number(object, "samples", line->sums.count);
	}
	add_sampling(json_add(root, "spin_sampling", json_object_new_object()), spin);
}

static void add_sources(struct json_object *root, const struct sources *sources)
{
	struct json_object *list = json_add(root, "sources", json_object_new_array());

	json_add_text(list, NULL, "tracepoints");
	if (sources->hooks)
		json_add_text(list, NULL, "ftrace");
	list = json_add(root, "missing_hooks", json_object_new_array());
	for (size_t i = 0; i < ARRAY_SIZE(hook_terms); i++)
		if (sources_missing_hooks(sources) & 1U << i)
			json_add_text(list, NULL, hook_terms[i].name);
	json_add(root, "spinlocks_traced",
		 json_object_new_boolean(sources->spinlocks == LOCKCTL_SPINLOCKS_TRACED ||
					 sources->hooks & 1U << LOCKCTL_HOOK_SPINLOCK));
}

static void add_blocked(struct json_object *object, const struct blocked *blocked)
{
	json_add_number(object, "total_ns", blocked->ns);
	if (!*blocked->site)
		return;
	json_add_text(object, "site", blocked->site);
	json_add_number(object, "site_ns", blocked->site_ns);
}

void add_run_info(struct json_object *root, const struct wait_report *report)
{
	const struct recording *recording = report->recording;

	if (report->spin.recording)
		add_spin(root, &report->spin);
	add_losses(root, report);
	add_doubts(root, recording->doubts);
	add_delays(root, recording);
	json_add_number(root, "elapsed_ns", recording->elapsed_ns);
	json_add_flag(root, "truncated", recording->truncation);
	if (recording->kernel_bytes)
		json_add_number(root, "kernel_bytes", recording->kernel_bytes);
	add_sources(root, &recording->sources);
	if (recording->blocked.ns)
		add_blocked(json_add(root, "blocked", json_object_new_object()), &recording->blocked);
}

static void print_run(const struct printer *printer, const struct wait_report *report)
{
	struct json_object *root = json_object_new_object();

	add_lines(root, report, printer->style);
	if (printer->json_intervals)
		json_add(root, "intervals", json_object_get(printer->json_intervals));
	add_run_info(root, report);
	json_print(printer->out, root);
}

void render_json(struct printer *printer, const struct wait_report *report)
{
	const struct interval *interval = report->interval;

	if (interval)
		add_lines(printer_add_interval(printer, interval->from_ns, interval->to_ns), report,
			  printer->style);
	else
		print_run(printer, report);
}
