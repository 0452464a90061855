// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "check/rule.h"
#include "query/compare.h"
#include "util/units.h"

/* A figure that is exactly at its limit must not miss it by a rounding error. */
#define SAME_WITHIN	1e-12

const struct subject_type subject_types[NR_SUBJECT_KINDS] = {
	[SUBJECT_ALL] = { "all", NULL, xstrdup },
	[SUBJECT_LOCK] = { "lock", &views[VIEW_CLASS], stable_class },
	[SUBJECT_CALLER] = { "caller", &views[VIEW_CALLER], stable_caller },
	[SUBJECT_TYPE] = { "type", NULL, xstrdup },
	[SUBJECT_FUNCTION] = { "function", NULL, stable_function },
	[SUBJECT_DSO] = { "dso", NULL, xstrdup },
};

const char *const figure_names[NR_FIGURE_KINDS] = {
	[FIGURE_SAMPLES] = "samples",
	[FIGURE_CPU_TIME] = "cpu_time",
	[FIGURE_THROUGHPUT] = "throughput",
	[FIGURE_METRIC] = "metric",
	[FIGURE_ELAPSED] = "elapsed",
};

const char *const relation_signs[NR_RELATIONS] = {
	[BELOW] = "<", [AT_MOST] = "<=", [ABOVE] = ">", [AT_LEAST] = ">=",
};

void budget_deinit(struct budget *budget)
{
	for (size_t i = 0; i < budget->count; i++)
		free(budget->items[i].name);
	free(budget->items);
}

bool budget_has_rule(const struct budget *budget, bool (*is_wanted)(const struct rule *rule))
{
	for (size_t i = 0; i < budget->count; i++)
		if (is_wanted(&budget->items[i]))
			return true;
	return false;
}

const char *rule_figure_name(const struct rule *rule)
{
	return figure_names[rule->figure] ?: rule_is_of_holds(rule) ? rule->hold_field->name : rule->field->name;
}

const char *rule_event_name(const struct rule *rule)
{
	if (rule_is_of_throughput(rule))
		return "run";
	return rule_is_of_samples(rule) ? "sample" : rule_is_of_holds(rule) ? "hold" : "wait";
}

/* A share falls when other code gets slower, so a growth rule on samples compares their total. */
enum aggregate rule_aggregate(const struct rule *rule)
{
	if (rule->figure == FIGURE_OF_WAITS)
		return rule->field->aggregate;
	if (rule_is_of_holds(rule))
		return rule->hold_field->aggregate;
	if (rule_is_of_throughput(rule))
		return AGGREGATE_NONE;
	return rule->figure == FIGURE_CPU_TIME || rule->growth ? AGGREGATE_SUM : AGGREGATE_NONE;
}

enum dimension rule_dimension(const struct rule *rule)
{
	if (rule_is_of_holds(rule))
		return rule->hold_field->unit == UNIT_NS ? DIMENSION_TIME : DIMENSION_COUNT;
	if (rule_is_of_throughput(rule))
		return rule->figure == FIGURE_ELAPSED ? DIMENSION_TIME : DIMENSION_COUNT;
	if (rule->figure != FIGURE_OF_WAITS)
		return rule_is_sum(rule) ? DIMENSION_TIME : DIMENSION_SHARE;
	return rule->field->unit == UNIT_COUNT ? DIMENSION_COUNT :
	       rule->field->unit == UNIT_NS ? DIMENSION_TIME : DIMENSION_SHARE;
}

void rule_mirror(struct rule *rule)
{
	static const enum relation mirrored[NR_RELATIONS] = {
		[BELOW] = ABOVE, [AT_MOST] = AT_LEAST, [ABOVE] = BELOW, [AT_LEAST] = AT_MOST,
	};

	rule->relation = mirrored[rule->relation];
	rule->limit = rule->limit ? -rule->limit : 0;
}

bool rule_holds(const struct rule *rule, double value)
{
	if (fabs(value - rule->limit) <= SAME_WITHIN * fabs(rule->limit))
		return rule->relation == AT_MOST || rule->relation == AT_LEAST;
	return rule_is_upper_limit(rule) ? value < rule->limit : value > rule->limit;
}

static struct short_text limit_text(const struct rule *rule)
{
	static const char *const time_units[] = { "ns", "us", "ms", "s" };
	enum dimension dimension = rule->growth ? DIMENSION_SHARE : rule_dimension(rule);
	double number = dimension == DIMENSION_SHARE ? 100 * rule->limit : rule->limit;
	size_t unit = 0;
	struct short_text buf;

	for (; dimension == DIMENSION_TIME && number >= 1000 &&
	     unit + 1 < ARRAY_SIZE(time_units); unit++)
		number /= 1000;
	snprintf(buf.text, sizeof(buf.text), "%.12g%s", number,
		 dimension == DIMENSION_TIME ? time_units[unit] : dimension == DIMENSION_SHARE ? "%" : "");
	return buf;
}

static const char *quote_for(const char *name)
{
	if (!*name || (!strpbrk(name, " \t\f") && !strchr("#\"'", *name)))
		return "";
	return strchr(name, '"') ? "'" : "\"";
}

char *rule_text(const struct rule *rule)
{
	const char *name = rule->name ?: "";
	const char *quote = quote_for(name);
	struct rule written = *rule;

	if (rule->drops)
		rule_mirror(&written);
	return xasprintf("%s %s%s%s%s%s%s%s%s %s %s%s", subject_types[rule->kind].name, quote, name,
			 quote,
			 *name ? " " : "", rule_figure_name(rule),
			 rule->per ? "/" : "", per_symbols[rule->per] ?: "",
			 rule->drops ? " drops" : rule->growth ? " grows" : "", relation_signs[written.relation],
			 limit_text(&written).text, rule->beyond_noise ? " beyond noise" : "");
}
