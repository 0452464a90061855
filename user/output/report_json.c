// SPDX-License-Identifier: GPL-2.0-only
/* Scripts rely on these keys: add to them, but never change one. */
#include "output/contention.h"
#include "output/experiment.h"
#include "output/format.h"
#include "output/hold.h"
#include "output/profile.h"
#include "output/report_json.h"
#include "query/timeline.h"

static void add_origin(struct json_object *root, const struct origin *origin)
{
	struct json_object *command = json_add(root, "command", json_object_new_array());

	for (size_t i = 0; i < origin->command.count; i++)
		json_add_text(command, NULL, origin->command.items[i]);
	if (origin->kernel)
		json_add_text(root, "kernel", origin->kernel);
	if (origin->build_id)
		json_add_text(root, "build_id", origin->build_id);
	if (origin->cpus)
		json_add_number(root, "cpus", origin->cpus);
	if (origin->time)
		json_add_number(root, "time", origin->time);
}

static void add_runs(struct json_object *root, const struct recording *recording)
{
	struct json_object *runs = json_add(root, "runs", json_object_new_array());

	if (recording->progress)
		json_add_text(root, "progress", recording->progress);
	if (recording->origin.config.metric)
		json_add_text(root, "metric", recording->origin.config.metric);
	for (size_t i = 0; i < recording->runs.count; i++) {
		struct json_object *run = json_add(runs, NULL, json_object_new_object());

		json_add_number(run, "elapsed_ns", recording->runs.items[i].elapsed_ns);
		if (recording->runs.items[i].progress > 0)
			json_add(run, "operations",
				 json_object_new_double(recording->runs.items[i].progress));
		if (recording->runs.items[i].metric > 0)
			json_add(run, "metric", json_object_new_double(recording->runs.items[i].metric));
	}
}

static const struct style with_histograms = { .histograms = true };

static void add_table(struct json_object *table, struct wait_report top, size_t entries)
{
	json_add_number(table, "lines", top.lines.count);
	top.lines.count = min_u64(top.lines.count, entries);
	add_lines(table, &top, &with_histograms);
}

/* The total is taken from a table without rows, because the recording may support no view. */
static void add_total(struct json_object *root, const struct wait_report *waits)
{
	struct json_object *table = json_object_new_object();

	add_table(table, *waits, 0);
	json_add(root, "total", json_object_get(json_object_object_get(table, "total")));
	json_object_put(table);
}

static void add_view(struct json_object *tables, const struct view *view, const struct wait_report *waits,
		     size_t entries)
{
	struct wait_report report __cleanup(wait_report_deinit) = {};

	if (view != waits->view)
		rank_waits(waits->recording, view, &report);
	add_table(json_add(tables, view->name, json_object_new_object()),
		  report.recording ? report : *waits,
		  entries);
}

static void add_views(struct json_object *root, const struct wait_report *waits, size_t entries)
{
	struct json_object *tables = json_add(root, "views", json_object_new_object());

	for (int rank = 1; rank <= NR_VIEWS; rank++)
		for_each_view(view)
			if ((view->report_rank ?: NR_VIEWS) == rank &&
			    recording_has_view(waits->recording, view))
				add_view(tables, view, waits, entries);
}

static void add_hold_view(struct json_object *tables, enum view_id id, const struct hold_report *classes,
			  size_t entries)
{
	struct hold_report report __cleanup(hold_report_deinit) = {};
	struct hold_report top;

	if (id != classes->view)
		hold_query_run(&(struct hold_query){ id }, classes->recording, NULL, &report);
	top = report.recording ? report : *classes;
	top.lines.count = min_u64(top.lines.count, entries);
	add_hold_lines(json_add(tables, views[id].name, json_object_new_object()), &top, &with_histograms);
}

static void add_holds(struct json_object *holds, const struct hold_report *classes, size_t entries)
{
	static const enum view_id order[] = { VIEW_CLASS, VIEW_CALLER, VIEW_LOCK, VIEW_TASK, VIEW_CGROUP };
	struct json_object *tables = json_add(holds, "views", json_object_new_object());
	u32 key = classes->recording->holds.source.key | LOCKCTL_KEY_LOCK;

	/* Without LOCKCTL_KEY_LOCK, the locks that are often held still have their addresses. */
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (!(hold_query_key(&(struct hold_query){ order[i] }) & ~key))
			add_hold_view(tables, order[i], classes, entries);
	add_hints(holds, classes);
	add_hold_coverage(holds, classes);
}

static void add_period(struct json_object *object, const struct period *period, size_t nr_series)
{
	struct json_object *series;

	json_add_number(object, "from_ns", period->from_ns);
	json_add_number(object, "to_ns", period->to_ns);
	json_add_number(object, "contended", period->count);
	series = json_add(object, "wait_ns", json_object_new_array());
	for (size_t i = 0; i <= nr_series; i++)
		json_add_number(series, NULL, period->wait_ns[i]);
}

static void add_timeline(struct json_object *parent, const struct wait_report *waits)
{
	struct json_object *series = json_add(parent, "series", json_object_new_array());
	struct json_object *periods = json_add(parent, "periods", json_object_new_array());
	struct timeline timeline __cleanup(timeline_deinit) = {};

	timeline_init(&timeline, waits);
	for (size_t i = 0; i < timeline.nr_series; i++) {
		struct subject subject;

		subject_of(&waits->lines.items[i], waits->view, &subject);
		json_add_text(series, NULL, subject.name);
	}
	for (size_t i = 0; i < timeline.count; i++)
		add_period(json_add(periods, NULL, json_object_new_object()), &timeline.items[i],
			   timeline.nr_series);
}

static void add_capped_run_info(struct json_object *root, struct wait_report waits, size_t entries)
{
	if (waits.spin.recording)
		json_add_number(root, "spin_lines", waits.spin.lines.count);
	waits.spin.lines.count = min_u64(waits.spin.lines.count, entries);
	add_run_info(root, &waits);
}

static void add_profile(struct json_object *root, struct sample_report top, size_t entries)
{
	size_t lines = top.lines.count;

	top.lines.count = min_u64(lines, entries);
	json_add_number(json_add(root, "profile", profile_as_json(&top, &overview_samples)),
			"lines", lines);
}

struct json_object *report_as_json(const struct overview *overview, size_t entries)
{
	const struct recording *recording = overview->recording;
	struct json_object *root = json_object_new_object(), *warnings;

	add_origin(root, &recording->origin);
	add_runs(root, recording);
	json_add_flag(root, "truncated", recording->truncation);
	warnings = json_add(root, "caveats", json_object_new_array());
	for (size_t i = 0; i < overview->warnings.count; i++)
		json_add_text(warnings, NULL, overview->warnings.items[i]);
	add_total(root, &overview->waits);
	add_views(root, &overview->waits, entries);
	add_timeline(json_add(root, "timeline", json_object_new_object()), &overview->waits);
	add_capped_run_info(root, overview->waits, entries);
	if (overview->holds.recording)
		add_holds(json_add(root, "holds", json_object_new_object()), &overview->holds, entries);
	if (recording->profile.sampling.event)
		add_profile(root, overview->samples, entries);
	if (recording->experiment.present)
		json_add(root, "experiment", findings_as_json(recording, &overview->findings));
	return root;
}
