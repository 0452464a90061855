// SPDX-License-Identifier: GPL-2.0-only
/* The keys here are a promise to scripts: add to them, but never change one. */
#include "render/jsonout.h"
#include "render/render.h"
#include "render/words.h"

static void add_tally(struct json_object *object, const struct tally *tally)
{
	for (size_t i = 0; i < NR_FIELDS; i++)
		json_add_number(object, fields[i].name, fields[i].value(tally));
	json_add_number(object, "failed", tally->ended.failed);
	json_add_number(object, "open", tally->open.count);
	json_add_number(object, "in_interrupt", tally->in_interrupt);
}

static void add_stack(struct json_object *row, const struct stack *stack)
{
	struct json_object *frames = json_add(row, "stack", json_object_new_array());
	struct word scratch;

	for (size_t i = 0; stack && i < stack->depth; i++) {
		struct json_object *frame = json_add(frames, NULL, json_object_new_object());

		json_add_address(frame, "address", stack->frames[i]->address);
		json_add_text(frame, "symbol", frame_name(stack->frames[i], &scratch));
	}
}

static void add_line(struct json_object *rows, const struct line *line, enum view view)
{
	struct json_object *row = json_add(rows, NULL, json_object_new_object());
	struct subject subject;

	subject_of(line, view, &subject);
	add_tally(row, &line->tally);
	json_add_text(row, "type", subject.type);
	if (view == VIEW_LOCK) {
		json_add_address(row, "address", subject.address);
		json_add_text(row, "symbol", subject.name);
	} else if (view == VIEW_TASK) {
		json_add(row, "pid", json_object_new_int(subject.pid));
		json_add_text(row, "comm", subject.name);
	} else {
		json_add_text(row, "caller", subject.name);
	}
	if (view == VIEW_STACK)
		add_stack(row, subject.stack);
	if (line->example->key.catch_all)
		json_add(row, "catch_all", json_object_new_boolean(true));
}

static void add_counts(struct json_object *parent, const char *key, const struct reason *reasons,
		       const u64 *counts, size_t nr)
{
	struct json_object *object = json_add(parent, key, json_object_new_object());

	for (size_t i = 0; i < nr; i++)
		json_add_number(object, reasons[i].name, counts[i]);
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
		add_counts(object, "skipped_by", skip_reasons, delay->result.skipped,
			   ARRAY_SIZE(skip_reasons));
	}
	add_injected(json_add(root, "other_delays", json_object_new_object()),
		     &recording->other_delays);
}

void render_json(FILE *out, const struct report *report)
{
	const struct recording *recording = report->recording;
	struct json_object *root = json_object_new_object();
	struct json_object *rows = json_add(root, "rows", json_object_new_array());

	for (size_t i = 0; i < report->count; i++)
		add_line(rows, &report->items[i], report->view);
	add_tally(json_add(root, "total", json_object_new_object()), &report->total);
	add_counts(root, "lost", loss_reasons, report->lost, NR_LOSSES);
	add_delays(root, recording);
	json_add_number(root, "elapsed_ns", recording->elapsed_ns);
	json_add_number(root, "kernel_bytes", recording->kernel_bytes);
	json_add(root, "spinlocks_traced",
		 json_object_new_boolean(recording->spinlocks == LOCKCTL_SPINLOCKS_TRACED));
	json_print(out, root);
}
