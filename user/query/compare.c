// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "query/compare.h"
#include "recording/vocabulary.h"
#include "util/locktype.h"
#include "util/memory.h"
#include "util/names.h"
#include "util/units.h"

#define CPLUSPLUS_CLONE	" [clone ."

static char *drop_suffixes(char *name)
{
	name[source_name_length(name, strlen(name))] = '\0';
	return name;
}

static char *copy_up_to(const char *text, const char *end)
{
	return check_alloc(strndup(text, end ? (size_t)(end - text) : strlen(text)));
}

char *stable_function(const char *name)
{
	return drop_suffixes(copy_up_to(name, strstr(name, CPLUSPLUS_CLONE)));
}

char *stable_caller(const char *label)
{
	return drop_suffixes(check_alloc(strndup(label, label_function_length(label))));
}

/* A variable's name includes its module or ordinal only if the kernel has another of that name. */
char *stable_class(const char *class)
{
	const char *colon = strchr(class, ':'), *name = colon ? colon + 1 : class;

	if (*class == '&')
		return drop_kmalloc_partition(copy_up_to(class, strchr(class, '+')));
	return drop_suffixes(copy_up_to(name, strpbrk(name, "+#")));
}

bool side_ran_to_completion(const struct side *side)
{
	return side_config(side)->workload.count && !side_config(side)->duration_ns;
}

bool samples_are_comparable(const struct sampling *a, const struct sampling *b)
{
	return a->event && b->event && ((a->timed && b->timed) || !strcmp(a->event, b->event));
}

/* Each of these prints nothing if the option was not used. */

static void print_target(FILE *out, const struct side *side)
{
	const struct recording_config *config = side_config(side);

	fputs(target_terms[config->target].text, out);
	for (size_t i = 0; i < config->cpus.count; i++)
		fprintf(out, "%s%llu", i ? "," : " on CPUs ", config->cpus.items[i]);
	for (size_t i = 0; i < config->cgroups.count; i++)
		fprintf(out, "%s%s", i ? "," : " in cgroups ", config->cgroups.items[i]);
}

static void print_command(FILE *out, const struct side *side)
{
	const struct string_list *words = &side_config(side)->workload;

	for (size_t i = 0; i < words->count; i++)
		fprintf(out, "%s%s", i ? " " : "", words->items[i]);
}

static void print_wait_filters(FILE *out, const struct side *side)
{
	const struct recording_config *config = side_config(side);
	struct string_list types __cleanup(string_list_deinit) = {};

	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		if (config->types & BIT_ULL(type) && !string_list_has(&types, locktype_name(type)))
			*append(&types) = xstrdup(locktype_name(type));
	for (size_t i = 0; i < config->locks.count; i++)
		fprintf(out, "%s%s", i ? "," : "-L ", config->locks.items[i]);
	for (size_t i = 0; i < types.count; i++)
		fprintf(out, "%s%s", i ? "," : config->locks.count ? " -Y " : "-Y ", types.items[i]);
	if (config->min_wait_ns)
		fprintf(out, "%s--min-wait %lluns", config->locks.count || types.count ? " " : "",
			config->min_wait_ns);
}

static void print_stack_skip(FILE *out, const struct side *side)
{
	if (side_config(side)->fixed_skip)
		fprintf(out, "%u", side_config(side)->stack_skip);
}

static void print_delays(FILE *out, const struct side *side)
{
	const struct delay_list *delays = &side->recording->delays;

	for (size_t i = 0; i < delays->count; i++)
		fprintf(out, "%s%lluns@%s", i ? "," : "", delays->items[i].ns, delays->items[i].lock);
}

static void print_sampling(FILE *out, const struct side *side)
{
	const struct sampling *sampling = &side->recording->profile.sampling;

	if (!sampling->event)
		return;
	fprintf(out, sampling->frequency ? "%s at %llu Hz" : "%s every %llu", sampling->event,
		sampling->frequency ?: sampling->period);
	fprintf(out, "%s on %s", sampling->stack_depth ? " with stacks" : "", sampling->machine);
	if (sampling->holding.lock)
		fprintf(out, " while holding %s", sampling->holding.lock);
}

static void print_progress(FILE *out, const struct side *side)
{
	if (recording_whole(side->recording).progress > 0)
		fputs(side->recording->progress, out);
}

static void print_metric(FILE *out, const struct side *side)
{
	if (side_config(side)->metric)
		fprintf(out, "%s%s", side_config(side)->metric, side_config(side)->lower_is_better ? " --lower-is-better" : "");
}

static void print_cpus(FILE *out, const struct side *side)
{
	fprintf(out, "%u", side->recording->origin.cpus);
}

static void print_lockdep(FILE *out, const struct side *side)
{
	fputs(side->recording->sources.every_mutex ? "on" : "off", out);
}

static void print_owner_stacks(FILE *out, const struct side *side)
{
	fputs(side->recording->key & LOCKCTL_KEY_OWNER_STACK ? "on" : "off", out);
}

static bool has_config(const struct side *side)
{
	return recording_config_is_known(side_config(side));
}

static bool has_cpus(const struct side *side)
{
	return side->recording->origin.cpus;
}

static const struct config_item {
	const char *name;
	void (*print)(FILE *out, const struct side *side);
	bool (*is_known)(const struct side *side);	/* NULL if it is always known */
} config_items[] = {
	{ "target", print_target, has_config },
	{ "command", print_command, has_config },
	{ "filters", print_wait_filters, has_config },
	{ "--stack-skip", print_stack_skip, has_config },
	{ "delays", print_delays },
	{ "samples", print_sampling },
	{ "--progress", print_progress },
	{ "--metric", print_metric },
	{ "online CPUs", print_cpus, has_cpus },
	{ "lockdep", print_lockdep },
	{ "--owner-stacks", print_owner_stacks },
};

static char *describe(void (*print)(FILE *out, const struct side *side), const struct side *side)
{
	char *text;
	size_t size;
	FILE *out = check_alloc(open_memstream(&text, &size));

	print(out, side);
	fclose(out);
	return check_alloc(text);
}

static void compare_item(const struct config_item *item, const struct side *a, const struct side *b,
			 struct string_list *warnings)
{
	char *of_a __autofree = describe(item->print, a);
	char *of_b __autofree = describe(item->print, b);

	if (strcmp(of_a, of_b) != 0)
		*append(warnings) = xasprintf("measured differently: %s: '%s' in %s, but '%s' in %s",
					      item->name, *of_a ? of_a : "none", a->name,
					      *of_b ? of_b : "none", b->name);
}

static void print_sources(FILE *out, const struct side *side)
{
	const struct sources *sources = &side->recording->sources;

	fputs(!sources->hooks ? "tracepoints" : sources_missing_hooks(sources) ?
	      "tracepoints and some hooks" : "tracepoints and ftrace", out);
	if (sources->variant == VARIANT_PARAVIRT)
		fputs(", with paravirtual spinlocks", out);
	else if (!sources->hooks && sources->spinlocks != LOCKCTL_SPINLOCKS_TRACED &&
		 sources->spinlocks != LOCKCTL_SPINLOCKS_ABSENT)
		fputs(", with untraced spinlocks", out);
}

u64 sides_differing_types(const struct side *a, const struct side *b)
{
	return sources_differing_types(&a->recording->sources, &b->recording->sources);
}

u64 sides_differing_hold_types(const struct side *a, const struct side *b)
{
	return a->recording->holds.source.types ^ b->recording->holds.source.types;
}

bool sides_differ_in_hold_hooks(const struct side *a, const struct side *b)
{
	return sides_differing_hold_types(a, b) ||
	       (a->recording->holds.source.key ^ b->recording->holds.source.key) & LOCKCTL_KEY_STACK;
}

static char *describe_hold_hooks(const struct side *a, const struct side *b)
{
	char *types __autofree = locktype_list_families(sides_differing_hold_types(a, b));

	if (side_has_holds(a) != side_has_holds(b))
		return xasprintf("only %s has holds", (side_has_holds(a) ? a : b)->name);
	if (types)
		return xasprintf("only one side could see the holds of these lock types: %s", types);
	return xasprintf("only %s has the stacks of holds",
			 (a->recording->holds.source.key & LOCKCTL_KEY_STACK ? a : b)->name);
}

static void compare_hold_hooks(const struct side *a, const struct side *b, struct string_list *warnings)
{
	char *difference __autofree = sides_differ_in_hold_hooks(a, b) ? describe_hold_hooks(a, b) : NULL;

	if (difference)
		*append(warnings) = xasprintf("measured differently: %s; the hooks for holds slow the kernel, so the waits and the kernel's CPU time are not comparable",
					      difference);
}

void list_differences(const struct side *a, const struct side *b, struct string_list *warnings)
{
	const struct config_item *end = config_items + ARRAY_SIZE(config_items);

	for (const struct config_item *item = config_items; item < end; item++)
		if (!item->is_known || (item->is_known(a) && item->is_known(b)))
			compare_item(item, a, b, warnings);
	if (sides_differing_types(a, b))
		compare_item(&(struct config_item){ "sources", print_sources }, a, b, warnings);
	compare_hold_hooks(a, b, warnings);
}

char *side_wait_filters(const struct side *side)
{
	char *text __autofree = describe(print_wait_filters, side);

	return *text ? xstrdup(text) : NULL;
}
