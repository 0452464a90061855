// SPDX-License-Identifier: GPL-2.0-only
/* Turns the configuration of a capture into the request that starts it. */
#include "client/capture.h"

void capture_config_deinit(struct capture_config *config)
{
	free(config->cpus.items);
	free(config->pids.items);
	free(config->tids.items);
	free(config->cgroups.items);
	lock_set_deinit(&config->locks);
	free(config->ranges.items);
	free(config->functions.items);
	free(config->holds.functions.items);
	free(config->holds.helpers.items);
	free(config->sampling.slow_paths.items);
	free(config->sampling.lockrefs.items);
	lock_set_deinit(&config->sampling.held);
	free(config->counters.items);
	free(config->trial_slow_paths.items);
	for (size_t i = 0; i < config->nr_delays; i++)
		lock_set_deinit(&config->delays[i].locks);
}

static void put_if_set(struct nlmsghdr *request, unsigned int type, u32 value)
{
	if (value)
		mnl_attr_put_u32(request, type, value);
}

static void put_array(struct nlmsghdr *request, unsigned int type, const void *items, size_t size)
{
	if (size)
		mnl_attr_put(request, type, size, items);
}

#define put_list(request, type, list) ({						\
	__typeof__(list) list_ = (list);						\
	put_array(request, type, list_->items, list_->count * sizeof(*list_->items));	\
})

/* The names of a merged slab cache each have a class, with the same hundreds of callers. */
static bool repeats_callers(const struct slab_matcher_list *classes, size_t i)
{
	return i && classes->items[i].callers.count && !compare_callers(&classes->items[i - 1], &classes->items[i]);
}

static void put_class(struct nlmsghdr *request, const struct slab_matcher *class, bool same_callers)
{
	if (class->cache[0])
		mnl_attr_put_strz(request, LOCKCTL_CLASS_CACHE, class->cache);
	put_if_set(request, LOCKCTL_CLASS_SHARED_SIZE, class->shared_size);
	if (class->offset != NO_OFFSET)
		mnl_attr_put_u32(request, LOCKCTL_CLASS_OFFSET, class->offset);
	mnl_attr_put_u64(request, LOCKCTL_CLASS_TYPES, class->types);
	put_list(request, LOCKCTL_CLASS_ADDRESSES, &class->addresses);
	if (same_callers) {
		mnl_attr_put(request, LOCKCTL_CLASS_SAME_CALLERS, 0, "");
	} else {
		put_list(request, LOCKCTL_CLASS_CALLERS, &class->callers);
		put_list(request, LOCKCTL_CLASS_THROUGH, &class->through);
	}
	if (class->direct)
		mnl_attr_put(request, LOCKCTL_CLASS_DIRECT, 0, "");
	if (class->mmap_lock)
		mnl_attr_put(request, LOCKCTL_CLASS_MMAP_LOCK, 0, "");
	if (class->anywhere)
		mnl_attr_put(request, LOCKCTL_CLASS_ANYWHERE, 0, "");
}

static void put_classes(struct nlmsghdr *request, unsigned int type, const struct slab_matcher_list *classes)
{
	struct nlattr *list;

	if (!classes->count)
		return;
	list = mnl_attr_nest_start(request, type);
	for (size_t i = 0; i < classes->count; i++) {
		struct nlattr *class = mnl_attr_nest_start(request, i + 1);

		put_class(request, &classes->items[i], repeats_callers(classes, i));
		mnl_attr_nest_end(request, class);
	}
	mnl_attr_nest_end(request, list);
}

size_t lock_set_bytes(const struct lock_set *set)
{
	/* A class's numbers, and the headers of its attributes. */
	const size_t per_class = LOCKCTL_CACHE_LEN + 5 * sizeof(u64);
	size_t bytes = set->addresses.count * sizeof(u64);

	for (size_t i = 0; i < set->classes.count; i++) {
		const struct slab_matcher *class = &set->classes.items[i];
		size_t ranges = repeats_callers(&set->classes, i) ? 0 : class->callers.count + class->through.count;

		bytes += per_class + sizeof(struct lockctl_range) * (ranges + class->addresses.count);
	}
	return bytes;
}

static void put_delays(struct nlmsghdr *request, const struct capture_config *config)
{
	struct nlattr *list = mnl_attr_nest_start(request, LOCKCTL_START_DELAYS);

	for (size_t i = 0; i < config->nr_delays; i++) {
		struct nlattr *delay = mnl_attr_nest_start(request, i + 1);

		mnl_attr_put_u32(request, LOCKCTL_DELAY_NS, config->delays[i].ns);
		put_list(request, LOCKCTL_DELAY_LOCKS, &config->delays[i].locks.addresses);
		put_classes(request, LOCKCTL_DELAY_CLASSES, &config->delays[i].locks.classes);
		mnl_attr_nest_end(request, delay);
	}
	mnl_attr_nest_end(request, list);
}

static void put_sampling(struct nlmsghdr *request, const struct capture_sampling *sampling)
{
	struct nlattr *nest = mnl_attr_nest_start(request, LOCKCTL_START_SAMPLING);

	mnl_attr_put(request, LOCKCTL_SAMPLING_EVENT, sizeof(sampling->event.spec),
		     &sampling->event.spec);
	put_if_set(request, LOCKCTL_SAMPLING_FREQUENCY, sampling->frequency);
	if (sampling->period)
		mnl_attr_put_u64(request, LOCKCTL_SAMPLING_PERIOD, sampling->period);
	put_if_set(request, LOCKCTL_SAMPLING_DEPTH, sampling->depth);
	put_list(request, LOCKCTL_SAMPLING_SLOW_PATHS, &sampling->slow_paths);
	put_list(request, LOCKCTL_SAMPLING_LOCKREFS, &sampling->lockrefs);
	if (sampling->spin_loops)
		mnl_attr_put(request, LOCKCTL_SAMPLING_SPIN_LOOPS, 0, "");
	put_list(request, LOCKCTL_SAMPLING_HELD_LOCKS, &sampling->held.addresses);
	put_classes(request, LOCKCTL_SAMPLING_HELD_CLASSES, &sampling->held.classes);
	/* In place of plain cycles, a timer can serve all CPUs. */
	if (!event_is_cycles(&sampling->event) || sampling->event.spec.precise)
		mnl_attr_put(request, LOCKCTL_SAMPLING_SOME_CPUS, 0, "");
	mnl_attr_nest_end(request, nest);
}

static void put_counters(struct nlmsghdr *request, const struct event_list *events)
{
	struct lockctl_event specs[LOCKCTL_MAX_COUNTERS];

	for (size_t i = 0; i < events->count; i++)
		specs[i] = events->items[i].spec;
	put_array(request, LOCKCTL_START_COUNTERS, specs, events->count * sizeof(*specs));
}

static void put_trial(struct nlmsghdr *request, const struct range_list *slow_paths)
{
	struct nlattr *nest = mnl_attr_nest_start(request, LOCKCTL_START_TRIAL);

	put_list(request, LOCKCTL_TRIAL_SLOW_PATHS, slow_paths);
	mnl_attr_nest_end(request, nest);
}

static void put_holds(struct nlmsghdr *request, const struct capture_config *config)
{
	struct nlattr *nest = mnl_attr_nest_start(request, LOCKCTL_START_HOLDS);
	const struct capture_holds *holds = &config->holds;

	put_list(request, LOCKCTL_HOLDS_FUNCTIONS, &holds->functions);
	put_list(request, LOCKCTL_HOLDS_HELPERS, &holds->helpers);
	put_if_set(request, LOCKCTL_HOLDS_KEY, holds->key);
	if (holds->only_caused)
		mnl_attr_put(request, LOCKCTL_HOLDS_ONLY_CAUSED, 0, "");
	if (holds->no_ceilings)
		mnl_attr_put(request, LOCKCTL_HOLDS_NO_MAIN_TID, 0, "");
	if (holds->delays)
		mnl_attr_put(request, LOCKCTL_HOLDS_DELAY, 0, "");
	/* A recording would have too many rows of short-lived tasks. */
	if (config->slice_ns)
		mnl_attr_put(request, LOCKCTL_HOLDS_FOLD_TASKS, 0, "");
	mnl_attr_nest_end(request, nest);
}

static void put_trace(struct nlmsghdr *request, const struct capture_trace *trace)
{
	struct nlattr *nest = mnl_attr_nest_start(request, LOCKCTL_START_TRACE);

	put_list(request, LOCKCTL_TRACE_FUNCTIONS, &trace->functions);
	put_list(request, LOCKCTL_TRACE_CALLEES, &trace->callees);
	put_list(request, LOCKCTL_TRACE_HELPERS, &trace->helpers);
	if (trace->no_spinlocks)
		mnl_attr_put(request, LOCKCTL_TRACE_NO_SPINLOCKS, 0, "");
	mnl_attr_nest_end(request, nest);
}

int capture_start(struct client *client, const struct capture_config *config)
{
	struct nlmsghdr *request = client_request(client, LOCKCTL_CMD_START);

	put_if_set(request, LOCKCTL_START_KEY, config->key);
	put_if_set(request, LOCKCTL_START_ENTRIES, config->entries);
	put_if_set(request, LOCKCTL_START_STACK_DEPTH, config->stack_depth);
	put_if_set(request, LOCKCTL_START_STACK_SKIP, config->stack_skip);
	if (config->types)
		mnl_attr_put_u64(request, LOCKCTL_START_TYPES, config->types);
	if (config->min_wait_ns)
		mnl_attr_put_u64(request, LOCKCTL_START_MIN_WAIT_NS, config->min_wait_ns);
	if (config->slice_ns)
		mnl_attr_put_u64(request, LOCKCTL_START_SLICE_NS, config->slice_ns);
	put_list(request, LOCKCTL_START_CGROUPS, &config->cgroups);
	put_list(request, LOCKCTL_START_CPUS, &config->cpus);
	put_list(request, LOCKCTL_START_PIDS, &config->pids);
	put_list(request, LOCKCTL_START_TIDS, &config->tids);
	put_list(request, LOCKCTL_START_LOCKS, &config->locks.addresses);
	put_classes(request, LOCKCTL_START_CLASSES, &config->locks.classes);
	put_list(request, LOCKCTL_START_STACK_RANGES, &config->ranges);
	put_list(request, LOCKCTL_START_FUNCTIONS, &config->functions);
	if (config->blocked)
		mnl_attr_put(request, LOCKCTL_START_BLOCKED, 0, "");
	if (config->objects)
		mnl_attr_put(request, LOCKCTL_START_OBJECTS, 0, "");
	if (config->holds.functions.count)
		put_holds(request, config);
	if (config->nr_delays)
		put_delays(request, config);
	if (config->no_waits)
		mnl_attr_put(request, LOCKCTL_START_NO_WAITS, 0, "");
	if (config->sampling.frequency || config->sampling.period)
		put_sampling(request, &config->sampling);
	put_counters(request, &config->counters);
	if (config->trace.functions.count)
		put_trace(request, &config->trace);
	if (config->trial)
		put_trial(request, &config->trial_slow_paths);
	return client_send(client, request, NULL, NULL);
}
