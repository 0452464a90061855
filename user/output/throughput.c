// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "output/format.h"
#include "output/throughput.h"

#define PLACES		6

/* Elapsed times that differ by less than this share may come from a time limit. */
#define SAME_LENGTH	0.05

struct short_text throughput_figure_text(enum metric_kind kind, double figure)
{
	struct short_text buf;

	if (kind == METRIC_ELAPSED)
		return fine_time(figure);
	snprintf(buf.text, sizeof(buf.text), figure >= 1000 && figure < 1e12 ? "%.0f" : "%.4g", figure);
	return buf;
}

static char *describe_change(const struct throughput *throughput)
{
	double ratio = 1 + throughput->change;
	struct short_text change = change_in_percent(ratio, places_of_change(ratio));

	if (!throughput_knows_noise(throughput))
		return xasprintf("%s (noise unknown)", change.text);
	return xasprintf(throughput_is_noise(throughput) ? "no change beyond the noise (%s +-%s)" : "%s +-%s",
			 change.text, share_in_percent(throughput->noise).text);
}

static char *describe_unit(const struct throughput *throughput)
{
	if (throughput->kind == METRIC_ELAPSED)
		return xstrdup("per run");
	if (throughput->kind == METRIC_PROGRESS)
		return xstrdup("operations per second");
	return xasprintf("by '%s'%s", throughput->source, throughput->kind == METRIC_LOWER ? "; lower is better" : "");
}

char *describe_throughput(const struct throughput *throughput)
{
	char *change __autofree = NULL;
	char *unit __autofree = NULL;

	if (!throughput->known)
		return xasprintf("unknown, because %s", throughput->why_unknown.message);
	change = describe_change(throughput);
	unit = describe_unit(throughput);
	return xasprintf("%s, from %s to %s %s", change,
			 throughput_figure_text(throughput->kind, throughput->before.value).text,
			 throughput_figure_text(throughput->kind, throughput->after.value).text, unit);
}

const char *throughput_caveat(const struct throughput *throughput)
{
	if (!throughput->known || throughput->kind != METRIC_ELAPSED ||
	    (fabs(throughput->change) >= SAME_LENGTH && !throughput_is_noise(throughput)))
		return NULL;
	return "If the command runs for a fixed time, that says nothing of its speed; record with --metric or --progress.";
}

static void add_figure(struct json_object *object, const char *key, enum metric_kind kind, double figure)
{
	if (kind == METRIC_ELAPSED)
		json_add_decimal(object, key, figure, 0);
	else
		json_add(object, key, json_object_new_double(figure));
}

void add_throughput(struct json_object *parent, const struct throughput *throughput)
{
	enum metric_kind kind = throughput->kind;
	struct json_object *object;

	if (!throughput->known) {
		json_add_text(parent, "no_throughput", throughput->why_unknown.message);
		return;
	}
	object = json_add(parent, "throughput", json_object_new_object());
	json_add_text(object, "measure", kind == METRIC_ELAPSED ? "elapsed" : kind == METRIC_PROGRESS ? "progress" : "metric");
	if (throughput->source)
		json_add_text(object, "source", throughput->source);
	json_add(object, "lower_is_better", json_object_new_boolean(lower_is_better(kind)));
	add_figure(object, "before", kind, throughput->before.value);
	add_figure(object, "after", kind, throughput->after.value);
	json_add_decimal(object, "change", throughput->change, PLACES);
	if (throughput_caveat(throughput))
		json_add_text(object, "caveat", throughput_caveat(throughput));
	if (!throughput_knows_noise(throughput))
		return;
	json_add_decimal(object, "noise", throughput->noise, PLACES);
	json_add_decimal(object, "low", throughput->low, PLACES);
	json_add_decimal(object, "high", throughput->high, PLACES);
	json_add(object, "within_noise", json_object_new_boolean(throughput_is_noise(throughput)));
}
