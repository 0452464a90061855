// SPDX-License-Identifier: GPL-2.0-only
/*
 * Splitting a lock also splits its data, which then stays in one CPU's cache. To see what that saves,
 * compare the sections that follow another CPU's with those of the same site and lock in a solo window.
 * CPUs can differ in speed, so only one counts in each pair of windows.
 *
 * The work between two sections is compared too: a task has to fetch back the lock's cache line, and
 * those of its own objects that another CPU reached under the lock.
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

/* Neither kind of line can cost more than the misses in a section. Any further ones are of other data. */
#define MAX_OUTSIDE_FACTOR	2

/* A critical section, or the work that leads up to one since the thread last held a lock of the trial. */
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

static int compare_instances(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	return compare_u64(a->address, b->address) ?: compare_u64(a->family, b->family);
}

struct choice {
	u32 cpu;
	enum last_holder last_holder;
	struct instance_list locks;	/* the trial's, sorted, since those of a solo window are not marked */
};

struct timings {
	struct section_list inside;	/* only with the chosen last holder */
	struct section_list before;	/* with any, since the holder changes more often after long work */
	u64 acquired;
};

/* @is_chosen is by instance. */
static void time_program(const struct window *window, const struct program *program, const struct choice *choice,
			 const bool *is_chosen, struct timings *timings)
{
	bool has_released = false;
	size_t depth = 0;
	u64 gap_ns = 0;

	for (const struct step *step = program->steps.items; step < list_end(&program->steps); step++) {
		const struct instance *instance;

		gap_ns += step->work_ns;
		if ((step->kind != STEP_ACQUIRE && step->kind != STEP_RELEASE) || !is_chosen[step->object])
			continue;
		if (step->kind == STEP_RELEASE) {
			has_released = true;
			gap_ns = 0;
			depth--;
			continue;
		}
		depth++;
		if (step->cpu != choice->cpu)
			continue;
		instance = &window->instances.items[step->object];
		timings->acquired++;
		if (step->last_holder == choice->last_holder)
			*append(&timings->inside) = time_section(instance, step);
		if (has_released && depth == 1)
			*append(&timings->before) = (struct timed_section){ step->detail, instance->address, gap_ns };
	}
}

static void sort_sections(struct section_list *sections)
{
	if (sections->count)
		qsort(sections->items, sections->count, sizeof(*sections->items), compare_sections);
}

static struct timings time_window(const struct window *window, const struct choice *choice)
{
	bool *is_chosen __autofree = xzalloc(window->instances.count + 1);
	struct timings timings = {};

	for (size_t i = 0; i < window->instances.count; i++)
		is_chosen[i] = bsearch(&window->instances.items[i], choice->locks.items, choice->locks.count,
				       sizeof(struct instance), compare_instances);
	for (const struct program *program = window->programs.items; program < list_end(&window->programs); program++)
		time_program(window, program, choice, is_chosen, &timings);
	sort_sections(&timings.inside);
	sort_sections(&timings.before);
	return timings;
}

static void timings_deinit(struct timings *timings)
{
	free(timings->inside.items);
	free(timings->before.items);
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
	double work_ns;		/* of all that is @cold */
	bool is_known;
};

static struct saving compare_lists(const struct section_list *cold, const struct section_list *warm,
				   double extra_hooks)
{
	struct saving saving = {};

	for (size_t i = 0, j = 0, nr_cold, nr_warm; i < cold->count; i += nr_cold) {
		const struct timed_section *first = &cold->items[i];

		while (j < warm->count && compare_sites(&warm->items[j], first) < 0)
			j++;
		nr_cold = count_site(cold, i, first);
		nr_warm = count_site(warm, j, first);
		saving.work_ns += (double)nr_cold * fmax(trimmed_mean(first, nr_cold, 1 + extra_hooks), 1);
		if (nr_cold < MIN_SECTIONS || nr_warm < MIN_SECTIONS)
			continue;
		saving.ns += (double)nr_cold *
			     (trimmed_mean(first, nr_cold, 0) - trimmed_mean(&warm->items[j], nr_warm, 0));
		saving.is_known = true;
	}
	return saving;
}

/* Over the pairs of windows that have enough sections. */
struct savings {
	double *shares;		/* by pair, like the next */
	double *outside_ns;	/* for each section that follows another CPU's */
	const struct contention_costs *costs;
	size_t count;
	double work_ns;		/* of those sections */
	double cold;		/* their number */
	double acquired;
};

static void compare_with_solo(const struct window *window, const struct instance_list *locks,
			      const struct predict_config *config, struct savings *savings)
{
	struct timings cold __cleanup(timings_deinit) =
		time_window(window, &(struct choice){ window->solo_cpu, HELD_ON_OTHER_CPU, *locks });
	struct timings warm __cleanup(timings_deinit) =
		time_window(window->solo, &(struct choice){ window->solo_cpu, HELD_ON_THIS_CPU, *locks });
	const struct saving inside = compare_lists(&cold.inside, &warm.inside, config->fit.extra_hooks);

	if (!inside.is_known)
		return;
	savings->shares[savings->count] = inside.ns / inside.work_ns;
	/* One miss, or half a handoff, may be the hooks' own: an emulator's CPUs share the state of their clock. */
	savings->outside_ns[savings->count++] = compare_lists(&cold.before, &warm.before, 0).ns / (double)cold.inside.count -
						mean_of(&savings->costs->handoff[locks->items->family]) / 2;
	savings->work_ns += inside.work_ns;
	savings->cold += (double)cold.inside.count;
	savings->acquired += (double)cold.acquired;
}

static void add_pair(const struct window *window, const struct predict_config *config, struct savings *savings)
{
	struct instance_list locks = {};

	for (size_t i = 0; i < window->instances.count; i++)
		if (belongs_to_trial(&window->instances.items[i], config->trial))
			*append(&locks) = window->instances.items[i];
	if (!locks.count)
		return;
	qsort(locks.items, locks.count, sizeof(*locks.items), compare_instances);
	compare_with_solo(window, &locks, config, savings);
	free(locks.items);
}

/* A CPU can change its speed between the two windows of a pair, and the median leaves that out. */
struct sharing measure_sharing(const struct replay *replay, const struct predict_config *config)
{
	double *shares __autofree = xzalloc((replay->windows.count + 1) * sizeof(*shares));
	double *outside __autofree = xzalloc((replay->windows.count + 1) * sizeof(*outside));
	struct savings savings = { shares, outside, &replay->costs };
	double share, inside_ns, outside_ns;

	for (const struct window *window = replay->windows.items; window < list_end(&replay->windows); window++)
		if (window->solo)
			add_pair(window, config, &savings);
	if (savings.count < MIN_WINDOWS)
		return (struct sharing){};
	share = fmin(fmax(median(shares, savings.count), 0), MAX_SHARE);
	inside_ns = share * savings.work_ns / savings.cold;
	outside_ns = fmin(fmax(median(outside, savings.count), 0), MAX_OUTSIDE_FACTOR * inside_ns);
	return (struct sharing){
		share, (u64)outside_ns, (u64)((inside_ns + outside_ns) * savings.cold / savings.acquired),
	};
}
