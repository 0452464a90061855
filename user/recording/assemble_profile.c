// SPDX-License-Identifier: GPL-2.0-only
/* Assembles the rows of a profile. */
#include <string.h>

#include "recording/assemble_internal.h"

int add_sampling_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct sampling *kept = &assembly->recording->profile.sampling;
	const struct sampling *sampling = &saved->sampling, earlier = *kept;

	if (assembly->sampling_segment == assembly->segment)
		return fail(err, "there is a second sampling row");
	if (!sampling->frequency == !sampling->period)
		return fail(err, "one of \"frequency\" and \"period\" is needed");
	if (sampling->holding.read_ns > sampling->holding.held_ns)
		return fail(err, "\"read_ns\" is above \"held_ns\"");
	assembly->sampling_segment = assembly->segment;
	*kept = *sampling;
	/* The caller frees the strings of the row. */
	saved->sampling = earlier;
	return 0;
}

struct known_dso {
	struct dso *dso;
	u64 segment;
};

static int compare_known_dsos(const void *left, const void *right)
{
	const struct dso *a = ((const struct known_dso *)left)->dso;
	const struct dso *b = ((const struct known_dso *)right)->dso;

	return compare_u64(a->kind, b->kind) ?: strcmp(a->name, b->name) ?:
	       strcmp(a->path ?: "", b->path ?: "") ?: strcmp(a->build_id ?: "", b->build_id ?: "") ?:
	       compare_u64(a->size, b->size) ?: compare_u64(a->mtime_ns, b->mtime_ns);
}

/* A DSO that equals one of an earlier segment is the same DSO, which the writer had freed. */
int add_dso_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct definition *definition = define(assembly, ROW_DSO, saved->dso.id, err);
	struct dso *read = &saved->dso.dso;
	struct known_dso *known;

	if (!definition)
		return -1;
	known = set_add(&assembly->dsos, &(struct known_dso){ read, assembly->segment }, sizeof(*known),
			compare_known_dsos);
	if (known->segment == assembly->segment) {
		known->dso = profile_add_dso(&assembly->recording->profile, read->kind, read->name);
		known->dso->path = take(&read->path);
		known->dso->build_id = take(&read->build_id);
		known->dso->size = read->size;
		known->dso->mtime_ns = read->mtime_ns;
	}
	definition->dso = known->dso;
	return 0;
}

int add_function_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct definition *definition = define(assembly, ROW_FUNCTION, saved->function.id, err);
	const struct definition *dso = resolve(assembly, ROW_DSO, saved->function.dso, err);
	struct profile *profile = &assembly->recording->profile;
	struct function *read = &saved->function.function, *function;

	if (!definition || !dso)
		return -1;
	if (read->start + read->size < read->start)
		return fail(err, "the function ends beyond the last address");
	if (read->code.count > read->size)
		return fail(err, "\"code\" is longer than \"size\"");
	function = profile_function(profile, dso->dso, read->start, read->size, read->name);
	if (!function->code.items) {
		function->code = read->code;
		read->code = (struct byte_list){};
	}
	definition->function = function;
	return 0;
}

int add_site_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	const struct saved_site *read = &saved->site;
	struct definition *definition = define(assembly, ROW_SITE, read->id, err);
	const struct definition *dso = resolve(assembly, ROW_DSO, read->dso, err);
	const struct definition *parent = resolve(assembly, ROW_FUNCTION, read->function, err);
	const struct function *function = parent ? parent->function : NULL;

	if (!definition || !dso || !parent)
		return -1;
	if (function && (function->dso != dso->dso || read->address - function->start >= function->size))
		return fail(err, "the site lies outside its function");
	definition->site = profile_named_site(&assembly->recording->profile, dso->dso, read->address,
					      function);
	return 0;
}

int add_callchain_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct definition *definition = define(assembly, ROW_CALLCHAIN, saved->stack.id, err);
	const struct u64_list *ids = &saved->stack.frames;
	const struct site *sites[LOCKCTL_MAX_STACK_DEPTH];

	if (!definition)
		return -1;
	if (!ids->count || ids->count > ARRAY_SIZE(sites))
		return fail(err, "a chain has %zu sites, not 1 to %zu", ids->count, ARRAY_SIZE(sites));
	for (size_t i = 0; i < ids->count; i++) {
		const struct definition *site = resolve(assembly, ROW_SITE, ids->items[i], err);

		if (!site)
			return -1;
		sites[i] = site->site;
	}
	definition->callchain = profile_callchain(&assembly->recording->profile, sites, ids->count);
	return 0;
}

static int resolve_sample_key(struct assembly *assembly, struct saved_sample *read, struct error *err)
{
	const struct definition *run = resolve(assembly, ROW_RUN, read->run, err);
	const struct definition *site = resolve(assembly, ROW_SITE, read->site, err);
	const struct definition *callers = resolve(assembly, ROW_CALLCHAIN, read->callers, err);
	const struct definition *spinner = resolve(assembly, ROW_SITE, read->spinner, err);
	const struct definition *cgroup = resolve(assembly, ROW_CGROUP, read->cgroup, err);
	const struct definition *lock = resolve(assembly, ROW_LOCK, read->lock, err);
	struct sample_key *key = &read->sample.key;

	if (!run || !site || !callers || !spinner || !cgroup || !lock)
		return -1;
	key->run = run->run.index;
	key->site = site->site;
	key->callers = callers->callchain;
	key->spinner = spinner->site;
	key->lock = lock->lock;
	key->cgroup = cgroup->named;
	if (!key->site && (key->callers || key->spinner))
		return fail(err, "a sample has callers, but no \"site\"");
	return 0;
}

int add_sample_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	const struct sample_sums *sums = &saved->sample.sample.sums;

	if (!assembly->seen.rows[ROW_SAMPLING])
		return fail(err, "a sample comes before the sampling row");
	if (!sums->count)
		return fail(err, "\"count\" is 0");
	if (resolve_sample_key(assembly, &saved->sample, err) ||
	    add_to(&assembly->seen.samples, sums->count, err) ||
	    add_to(&assembly->sampled.events, sums->events, err) ||
	    add_to(&assembly->sampled.ns, sums->ns, err))
		return -1;
	profile_add(&assembly->recording->profile, &saved->sample.sample);
	return 0;
}

int add_late_name_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	const struct definition *unnamed = resolve(assembly, ROW_SITE, saved->late_name.unnamed, err);
	const struct definition *named = resolve(assembly, ROW_SITE, saved->late_name.named, err);

	if (!unnamed || !named)
		return -1;
	if (unnamed->site->function || !named->site->function)
		return fail(err, "\"unnamed\" has a function, or \"named\" has none");
	*append(&assembly->late_names) = (struct late_name){ unnamed->site, named->site };
	return 0;
}

static const struct site *named_site(void *by_index, const struct site *site)
{
	return ((const struct site **)by_index)[site->index] ?: site;
}

void apply_late_names(struct assembly *assembly)
{
	const struct late_name_list *names = &assembly->late_names;
	struct profile *profile = &assembly->recording->profile;
	const struct site **by_index __autofree = NULL;

	if (!names->count)
		return;
	by_index = xzalloc(profile->sites.count * sizeof(const struct site *));
	for (size_t i = 0; i < names->count; i++)
		by_index[names->items[i].unnamed->index] = names->items[i].named;
	profile_replace_sites(profile, named_site, by_index);
}
