// SPDX-License-Identifier: GPL-2.0-only
#include <sys/utsname.h>

#include "measure/sampler.h"
#include "usym/maps.h"
#include "util/lock_helpers.h"

/* A sampled instruction, and then its callers, of which the link register can add one. */
struct trace {
	const struct site *sites[2 + LOCKCTL_MAX_STACK_DEPTH];
	size_t count;
};

int sampler_open(struct sampler *sampler, const struct measure_config *config, struct ksyms *ksyms,
		 struct recording *recording, struct error *err)
{
	*sampler = (struct sampler){ config, recording, { &recording->profile, ksyms } };
	if (config->sampling.spin)
		skipped_frame_ranges(&ksyms->symbols->table, SKIP_ALL, &sampler->skipped);
	if (config->sampling.use == SAMPLES_FOR_SPIN)
		return 0;
	sampler->maps = user_maps_open(&recording->profile, &config->capture.pids,
				       &config->capture.tids, err);
	return sampler->maps ? 0 : -1;
}

void sampler_deinit(struct sampler *sampler)
{
	user_maps_close(sampler->maps);
	kernel_sites_deinit(&sampler->kernel);
	free(sampler->skipped.items);
	*sampler = (struct sampler){};
}

void sampler_describe(const struct sampler *sampler)
{
	const struct capture_sampling *attrs = &sampler->config->capture.sampling;
	const struct sampling_config *config = &sampler->config->sampling;
	struct utsname system;

	uname(&system);
	sampler->recording->profile.sampling = (struct sampling){
		.event = xstrdup(attrs->event.name),
		.machine = xstrdup(system.machine),
		.frequency = attrs->frequency,
		.period = attrs->period,
		.stack_depth = attrs->depth,
		.precise = attrs->event.spec.precise,
		.timer = event_is_clock(&attrs->event),
		.fell_back = config->fell_back,
		.timed = event_measures_time(&attrs->event),
		.spin = config->spin,
		.spin_loops = attrs->spin_loops,
		.holding.lock = config->holding ? xstrdup(config->holding) : NULL,
	};
}

static const struct site *user_site(struct sampler *sampler, const struct raw_sample *raw, u64 address)
{
	return user_maps_locate(sampler->maps, raw->key.pid, raw->first_ns, raw->last_ns, address);
}

/* Add the user instruction that was interrupted or will resume, and then its callers. */
static void trace_user(struct sampler *sampler, const struct raw_sample *raw, struct trace *trace)
{
	const struct u64_list *callers = &raw->user_callers;
	enum link_use link = LINK_UNUSED;
	size_t i = 0;
	u64 address;

	if (!raw->in_user && !callers->count)
		return;
	address = raw->in_user ? raw->address : callers->items[i++];
	trace->sites[trace->count++] = user_site(sampler, raw, address);
	/* powerpc's scv instruction leaves its own return address in the link register. */
	if (raw->user_link && (raw->in_user || raw->user_link != address))
		link = user_maps_link_use(sampler->maps, raw->key.pid, raw->first_ns, raw->last_ns,
					  address);
	if (link != LINK_UNUSED)
		trace->sites[trace->count++] = user_site(sampler, raw, raw->user_link - 1);
	for (i += link == LINK_REPLACES_FIRST; i < callers->count; i++)
		trace->sites[trace->count++] = user_site(sampler, raw, callers->items[i] - 1);
}

/* A return address lies past its call, which can be the last instruction of its function. */
static void trace_sample(struct sampler *sampler, const struct raw_sample *raw, struct trace *trace)
{
	const struct use_time when = { raw->first_ns, raw->first_ns, raw->last_ns };

	trace->count = 0;
	if (!raw->in_user)
		trace->sites[trace->count++] = kernel_site(&sampler->kernel, raw->address, when);
	for (size_t i = 0; i < raw->kernel_callers.count; i++)
		trace->sites[trace->count++] =
			kernel_site(&sampler->kernel, raw->kernel_callers.items[i] - 1, when);
	if (raw->in_user || sampler->maps)
		trace_user(sampler, raw, trace);
}

static bool is_within(const struct range_list *ranges, const struct site *site)
{
	return dso_is_kernel(site->dso) && ranges_contain(ranges, site->address);
}

/* As stack_caller(), from frame @first on. */
static const struct site *find_caller(const struct sampler *sampler, const struct trace *trace, size_t first)
{
	const struct site *const *site = trace->sites + first;

	while (site + 1 < trace->sites + trace->count && measure_config_skips_helpers(sampler->config) &&
	       (*site)->function && is_lock_helper((*site)->function->name) && dso_is_kernel(site[1]->dso))
		site++;
	return *site;
}

/* Find the call site of a spinning sample: the caller after the slow path and the locking code. */
static void find_spinner(const struct sampler *sampler, const struct trace *trace,
			 struct sample_key *key)
{
	const struct range_list *slow_paths = &sampler->config->capture.sampling.slow_paths;
	size_t i = 0;

	while (i < trace->count && !is_within(slow_paths, trace->sites[i]))
		i++;
	for (; i < trace->count; i++) {
		const struct site *site = trace->sites[i];

		if (!is_within(slow_paths, site) && !is_within(&sampler->skipped, site)) {
			key->spinner = find_caller(sampler, trace, i);
			return;
		}
		if (!key->spin_type && site->function)
			key->spin_type = slow_path_type(site->function->name);
	}
}

/* The loop of a bit spinlock or seqcount is inlined, and so is its own call site. */
static void find_loop_spinner(struct sampler *sampler, const struct raw_sample *raw,
			      const struct trace *trace, struct sample_key *key)
{
	const struct use_time when = { raw->first_ns, raw->first_ns, raw->last_ns };
	const struct function *function = trace->sites[0]->function;
	struct lock_identity identity = raw->lock;
	const struct named_addr *frame;
	u64 site = raw->address;
	struct lock *lock;

	if (function && polls_for_event(function->name)) {
		key->spinning = false;
		return;
	}
	if (key->spin_type != LOCKCTL_TYPE_LOCKREF) {
		key->spinner = kernel_site(&sampler->kernel, raw->address - 1, when);
	} else if (raw->kernel_callers.count) {
		key->spinner = trace->sites[1];
		site = raw->kernel_callers.items[0];
	}
	lock = ksyms_lock(sampler->kernel.ksyms, sampler->recording, &identity, when);
	lock->unlike_mmap_lock = true;
	key->lock = lock;
	/* The lock may have had no timed wait to be named by. */
	frame = ksyms_frame(sampler->kernel.ksyms, sampler->recording, site, when);
	recording_add_caller_sample(sampler->recording,
				    &(struct caller_sample){ lock, recording_stack(sampler->recording, &frame, 1) });
}

static void describe_spinning(struct sampler *sampler, const struct raw_sample *raw,
			      const struct trace *trace, struct sample_key *key)
{
	if (key->spin_type)
		find_loop_spinner(sampler, raw, trace, key);
	else
		find_spinner(sampler, trace, key);
	/* All waits in a wrapped slow path are timed. What is left there is the hook's own work. */
	if (types_of_hooks(sampler->recording->sources.hooks) & BIT_ULL(key->spin_type))
		key->spinning = false;
	if (!key->spinning) {
		key->spinner = NULL;
		key->spin_type = 0;
	}
}

static void add_sample(struct sampler *sampler, const struct raw_sample *raw)
{
	const struct capture_sampling *attrs = &sampler->config->capture.sampling;
	struct profile *profile = &sampler->recording->profile;
	struct sample sample = { raw->key, raw->sums };
	struct trace trace;

	sample.key.run = sampler->recording->runs.count;
	if (!profile->sampling.timed)
		sample.sums.ns = 0;
	if (!raw->catch_all) {
		trace_sample(sampler, raw, &trace);
		sample.key.site = trace.sites[0];
		if (!raw->in_user && sampler->config->sampling.with_code)
			kernel_sites_want_code(&sampler->kernel, sample.key.site);
		sample.key.callers = profile_callchain(profile, trace.sites + 1,
						       min_u64(trace.count - 1, attrs->depth));
		if (sample.key.spinning)
			describe_spinning(sampler, raw, &trace, &sample.key);
	}
	if (!sampler->maps && !sample.key.spinning)
		return;
	if (raw->cgroup && sampler->recording->key & LOCKCTL_KEY_CGROUP)
		sample.key.cgroup = recording_cgroup(sampler->recording, raw->cgroup);
	profile_add(profile, &sample);
}

void sampler_add_samples(struct sampler *sampler, const struct raw_sample_list *samples)
{
	if (sampler->maps)
		user_maps_update(sampler->maps);
	for (size_t i = 0; i < samples->count; i++)
		if (sampler->maps || samples->items[i].key.spinning)
			add_sample(sampler, &samples->items[i]);
	kernel_sites_fetch_code(&sampler->kernel, &sampler->kernel.ksyms->client, false);
}

void sampler_fetch_code(struct sampler *sampler, struct client *client)
{
	kernel_sites_fetch_code(&sampler->kernel, client, true);
}

void sampler_name(struct sampler *sampler, struct string_list *warnings)
{
	if (sampler->maps)
		user_maps_finish(sampler->maps, warnings);
}

void sampler_name_new(struct sampler *sampler)
{
	if (sampler->maps)
		user_maps_name(sampler->maps);
}

void sampler_free_code(struct sampler *sampler)
{
	if (sampler->maps)
		user_maps_reset_dsos(sampler->maps);
	kernel_sites_reset(&sampler->kernel);
}
