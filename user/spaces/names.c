// SPDX-License-Identifier: GPL-2.0-only
#include "images/demangle.h"
#include "images/image.h"
#include "spaces/names.h"

#define MAX_WARNINGS		3
/* Nearly every system has stripped libraries: they are worth a word from 1 sample in 20. */
#define STRIPPED_ONE_IN		20

/* The naming of one DSO. */
struct job {
	const struct dso *dso;
	struct {
		struct site **items;
		size_t count;
	} sites;
	char *failure;		/* why it could not be read */
	u64 unnamed;		/* samples */
};

static void copy_code(struct function *function, const struct image *image)
{
	if (function->code.items || function->size > function->dso->size)
		return;
	function->code.items = xzalloc(function->size);
	if (image_read(image, function->start, function->code.items, function->size))
		function->code.count = function->size;
}

static const struct function *function_of(struct profile *profile, struct image *image,
					  const struct site *site)
{
	const struct elf_function *symbol;
	char *name __autofree = NULL;
	struct function *function;
	u64 address, start;

	if (!image_address_of(image, site->address, &address))
		return NULL;
	symbol = image_function_at(image, address);
	if (!symbol || !image_offset_of(image, symbol->address, &start))
		return NULL;
	name = demangle(symbol->name);
	function = profile_function(profile, site->dso, start, symbol->size, name);
	if (site->dso->kind == DSO_VDSO)
		copy_code(function, image);
	return function;
}

static void name_sites(struct profile *profile, struct job *job)
{
	struct error err;
	struct image *image = image_open(job->dso, &err);

	if (!image) {
		job->failure = xstrdup(err.message);
		return;
	}
	for (size_t i = 0; i < job->sites.count; i++)
		job->sites.items[i]->function = function_of(profile, image, job->sites.items[i]);
	image_close(image);
}

/* Returns the number of all samples. */
static u64 count_unnamed(const struct profile *profile, struct job *jobs)
{
	u64 total = 0;

	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = profile->samples.items[i];
		const struct site *site = sample->key.site;

		total += sample->sums.count;
		if (site && !site->function)
			jobs[site->dso->index].unnamed += sample->sums.count;
	}
	return total;
}

static int most_unnamed_first(const void *left, const void *right)
{
	const struct job *a = left, *b = right;

	return compare_u64(b->unnamed, a->unnamed);
}

static char *explain(const struct job *job)
{
	const char *why = job->dso->kind == DSO_VDSO ? "it exports only its entry points" :
			  "it is stripped; install its debug symbols";

	return xasprintf("%llu sample%s in %s could not be named: %s", job->unnamed,
			 job->unnamed == 1 ? "" : "s", job->dso->name, job->failure ?: why);
}

static void warn(const struct profile *profile, struct job *jobs, struct string_list *warnings)
{
	u64 total = count_unnamed(profile, jobs);
	size_t count = 0;

	qsort(jobs, profile->dsos.count, sizeof(*jobs), most_unnamed_first);
	for (size_t i = 0; i < profile->dsos.count && jobs[i].unnamed; i++) {
		if (!jobs[i].dso || (!jobs[i].failure && jobs[i].unnamed * STRIPPED_ONE_IN < total))
			continue;
		if (count++ < MAX_WARNINGS)
			*append(warnings) = explain(&jobs[i]);
	}
	if (count > MAX_WARNINGS)
		*append(warnings) = xasprintf("samples in %zu more of the files could not be named",
					      count - MAX_WARNINGS);
}

void name_user_sites(struct profile *profile, struct string_list *warnings)
{
	size_t count = profile->dsos.count;
	struct job *jobs __autofree = xzalloc(count * sizeof(*jobs));

	for (size_t i = 0; i < profile->sites.count; i++) {
		struct site *site = profile->sites.items[i];
		struct job *job = &jobs[site->dso->index];

		if (site->dso->kind != DSO_FILE && site->dso->kind != DSO_VDSO)
			continue;
		job->dso = site->dso;
		*append(&job->sites) = site;
	}
	for (size_t i = 0; i < count; i++)
		if (jobs[i].dso)
			name_sites(profile, &jobs[i]);
	warn(profile, jobs, warnings);
	for (size_t i = 0; i < count; i++) {
		free(jobs[i].sites.items);
		free(jobs[i].failure);
	}
}
