// SPDX-License-Identifier: GPL-2.0-only
/*
 * Splitting a lock also splits its data, which then stays in one CPU's cache. To see what that saves,
 * compare the sections that follow another CPU's with those of the same site and lock in a solo window.
 * CPUs can differ in speed, so only one counts in each pair of windows.
 */
#include <math.h>
#include <stdlib.h>

#include "replay/internal.h"
#include "util/statistics.h"

/* The longest 1/N of a site's sections are left out, since most of them were interrupted. */
#define TRIMMED_PART	10

#define MIN_SECTIONS	10
#define MIN_WINDOWS	3
#define MAX_SHARE	0.75

struct timed_section {
	u64 site;
	u64 lock;
	u64 ns;		/* of work. The hooks take as long on either side, so they stay in. */
	u64 hooks_ns;
};

struct section_list {
	struct timed_section *items;
	size_t count;
};

static int compare_sites(const struct timed_section *a, const struct timed_section *b)
{
	return compare_u64(a->site, b->site) ?: compare_u64(a->lock, b->lock);
}

static int compare_sections(const void *left, const void *right)
{
	const struct timed_section *a = left, *b = right;

	return compare_sites(a, b) ?: compare_u64(a->ns, b->ns);
}

static struct timed_section time_section(const struct instance *instance, const struct step *acquire)
{
	struct timed_section section = { acquire->detail, instance->address };
	const struct step *step = acquire;

	do {
		section.ns += (++step)->work_ns;
		section.hooks_ns += step->hooks_ns;
	} while (!is_release_of(step, acquire));
	return section;
}

struct choice {
	u32 cpu;
	u32 trials;		/* that the lock must be in */
	enum last_holder last_holder;
};

/* Sorts them. Returns how many there are with any last holder. */
static u64 list_sections(const struct window *window, const struct choice *choice, struct section_list *sections)
{
	const struct instance *instances = window->instances.items;
	u64 all = 0;

	for (const struct program *program = window->programs.items; program < list_end(&window->programs); program++) {
		for (const struct step *step = program->steps.items; step < list_end(&program->steps); step++) {
			if (step->kind != STEP_ACQUIRE || step->cpu != choice->cpu ||
			    choice->trials & ~instances[step->object].trials)
				continue;
			all++;
			if (step->last_holder == choice->last_holder)
				*append(sections) = time_section(&instances[step->object], step);
		}
	}
	if (sections->count)
		qsort(sections->items, sections->count, sizeof(*sections->items), compare_sections);
	return all;
}

/* The number of sections from @first on that have the site and the lock of @like. */
static size_t count_site(const struct section_list *sections, size_t first, const struct timed_section *like)
{
	size_t end = first;

	while (end < sections->count && !compare_sites(&sections->items[end], like))
		end++;
	return end - first;
}

static double trimmed_mean(const struct timed_section *sections, size_t count, double hooks_weight)
{
	double sum = 0;

	count -= count / TRIMMED_PART;
	for (size_t i = 0; i < count; i++)
		sum += (double)sections[i].ns - hooks_weight * (double)sections[i].hooks_ns;
	return sum / (double)count;
}

struct saving {
	double ns;
	double work_ns;		/* of the sections that follow another CPU's */
	double sections;
	bool is_known;
};

static struct saving compare_with_solo(const struct window *window, const struct predict_config *config)
{
	const struct choice after_other = { window->solo_cpu, 1U << config->trial, HELD_ON_OTHER_CPU };
	struct section_list cold = {}, warm = {};
	struct saving saving = { .sections = (double)list_sections(window, &after_other, &cold) };

	list_sections(window->solo, &(struct choice){ window->solo_cpu, 0, HELD_ON_THIS_CPU }, &warm);
	for (size_t i = 0, j = 0, nr_cold, nr_warm; i < cold.count; i += nr_cold) {
		const struct timed_section *first = &cold.items[i];

		while (j < warm.count && compare_sites(&warm.items[j], first) < 0)
			j++;
		nr_cold = count_site(&cold, i, first);
		nr_warm = count_site(&warm, j, first);
		saving.work_ns += (double)nr_cold * fmax(trimmed_mean(first, nr_cold, 1 + config->extra_hooks), 1);
		if (nr_cold < MIN_SECTIONS || nr_warm < MIN_SECTIONS)
			continue;
		saving.ns += (double)nr_cold *
			     (trimmed_mean(first, nr_cold, 0) - trimmed_mean(&warm.items[j], nr_warm, 0));
		saving.is_known = true;
	}
	free(cold.items);
	free(warm.items);
	return saving;
}

/* A CPU can change its speed between the two windows of a pair, and the median leaves that out. */
struct sharing measure_sharing(const struct replay *replay, const struct predict_config *config)
{
	double *shares __autofree = xzalloc((replay->windows.count + 1) * sizeof(*shares));
	double work_ns = 0, sections = 0, share;
	size_t count = 0;

	for (const struct window *window = replay->windows.items; window < list_end(&replay->windows); window++) {
		const struct saving saving = window->solo ? compare_with_solo(window, config) : (struct saving){};

		if (!saving.is_known)
			continue;
		shares[count++] = saving.ns / saving.work_ns;
		work_ns += saving.work_ns;
		sections += saving.sections;
	}
	if (count < MIN_WINDOWS)
		return (struct sharing){};
	share = fmin(fmax(median(shares, count), 0), MAX_SHARE);
	return (struct sharing){ share, (u64)(share * work_ns / sections) };
}
