// SPDX-License-Identifier: GPL-2.0-only
#include <linux/genetlink.h>

#include "kernel/capture.h"

#define KNOWN_DOUBTS	(LOCKCTL_DOUBT_CLOCK | LOCKCTL_DOUBT_STACKS)

void capture_config_deinit(struct capture_config *config)
{
	free(config->cpus.items);
	free(config->pids.items);
	free(config->tids.items);
	free(config->cgroups.items);
	choice_deinit(&config->locks);
	free(config->ranges.items);
	free(config->sampling.slow_paths.items);
	choice_deinit(&config->sampling.held);
	free(config->counters.items);
	free(config->trial_slow_paths.items);
	for (size_t i = 0; i < config->nr_delays; i++)
		choice_deinit(&config->delays[i].locks);
}

static int read_info_attr(const struct nlattr *attr, void *data)
{
	struct module_info *info = data;
	u64 value = attr_number(attr);

	switch (mnl_attr_get_type(attr)) {
	case LOCKCTL_INFO_SPINLOCKS:
		info->spinlocks = value;
		break;
	case LOCKCTL_INFO_EVERY_MUTEX:
		info->every_mutex = true;
		break;
	case LOCKCTL_INFO_CAPTURES:
		info->captures = value;
		break;
	case LOCKCTL_INFO_TEXT_ANCHOR:
		info->anchors.text = value;
		break;
	case LOCKCTL_INFO_DATA_ANCHOR:
		info->anchors.data = value;
		break;
	case LOCKCTL_INFO_PERCPU_OFFSET:
		*append(&info->percpu_offsets) = value;
		break;
	case LOCKCTL_INFO_RELEASES:
		info->releases = true;
		break;
	case LOCKCTL_INFO_EVENTS:
		info->events = true;
		break;
	case LOCKCTL_INFO_TRIALS:
		info->trials = true;
		break;
	case LOCKCTL_INFO_UNWINDER:
		info->unwinder = value;
		break;
	case LOCKCTL_INFO_WALKS:
		attr_copy(attr, info->walks, sizeof(info->walks));
		break;
	case LOCKCTL_INFO_SLAB_CLASSES:
		info->landmarks.slab_classes = true;
		break;
	case LOCKCTL_INFO_MMAP_LOCK:
		info->landmarks.mmap_lock = value;
		break;
	case LOCKCTL_INFO_SIGLOCK:
		info->landmarks.siglock = value;
		break;
	case LOCKCTL_INFO_RQ_LOCK:
		info->landmarks.rq_lock = value;
		break;
	case LOCKCTL_INFO_ZONE_LOCK:
		*append(&info->landmarks.zone_locks) = value;
		break;
	}
	return MNL_CB_OK;
}

static int read_info(const struct nlmsghdr *message, void *info)
{
	return mnl_attr_parse(message, sizeof(struct genlmsghdr), read_info_attr, info);
}

int module_get_info(struct link *link, struct module_info *info)
{
	*info = (struct module_info){
		.landmarks = { .mmap_lock = NO_OFFSET, .siglock = NO_OFFSET, .rq_lock = NO_OFFSET },
	};
	return link_send(link, link_request(link, LOCKCTL_CMD_GET_INFO), read_info, info);
}

void module_info_deinit(struct module_info *info)
{
	free(info->percpu_offsets.items);
	free(info->landmarks.zone_locks.items);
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

static void put_class(struct nlmsghdr *request, const struct lock_class *class)
{
	if (class->cache[0])
		mnl_attr_put_strz(request, LOCKCTL_CLASS_CACHE, class->cache);
	put_if_set(request, LOCKCTL_CLASS_SHARED_SIZE, class->shared_size);
	if (class->offset != NO_OFFSET)
		mnl_attr_put_u32(request, LOCKCTL_CLASS_OFFSET, class->offset);
	mnl_attr_put_u64(request, LOCKCTL_CLASS_TYPES, class->types);
	put_list(request, LOCKCTL_CLASS_CALLERS, &class->callers);
	if (class->direct)
		mnl_attr_put(request, LOCKCTL_CLASS_DIRECT, 0, "");
	if (class->mmap_lock)
		mnl_attr_put(request, LOCKCTL_CLASS_MMAP_LOCK, 0, "");
}

static void put_classes(struct nlmsghdr *request, unsigned int type, const struct class_list *classes)
{
	struct nlattr *list;

	if (!classes->count)
		return;
	list = mnl_attr_nest_start(request, type);
	for (size_t i = 0; i < classes->count; i++) {
		struct nlattr *class = mnl_attr_nest_start(request, i + 1);

		put_class(request, &classes->items[i]);
		mnl_attr_nest_end(request, class);
	}
	mnl_attr_nest_end(request, list);
}

size_t choice_bytes(const struct choice *choice)
{
	/* A class's numbers, and the headers of its attributes. */
	const size_t per_class = LOCKCTL_CACHE_LEN + 5 * sizeof(u64);
	size_t bytes = choice->addresses.count * sizeof(u64);

	for (size_t i = 0; i < choice->classes.count; i++)
		bytes += per_class + choice->classes.items[i].callers.count * sizeof(struct lockctl_range);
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
	put_list(request, LOCKCTL_SAMPLING_HELD_LOCKS, &sampling->held.addresses);
	put_classes(request, LOCKCTL_SAMPLING_HELD_CLASSES, &sampling->held.classes);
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

int capture_start(struct link *link, const struct capture_config *config)
{
	struct nlmsghdr *request = link_request(link, LOCKCTL_CMD_START);

	put_if_set(request, LOCKCTL_START_KEY, config->key);
	put_if_set(request, LOCKCTL_START_ENTRIES, config->entries);
	put_if_set(request, LOCKCTL_START_STACK_DEPTH, config->stack_depth);
	put_if_set(request, LOCKCTL_START_STACK_SKIP, config->stack_skip);
	if (config->types)
		mnl_attr_put_u64(request, LOCKCTL_START_TYPES, config->types);
	if (config->min_wait_ns)
		mnl_attr_put_u64(request, LOCKCTL_START_MIN_WAIT_NS, config->min_wait_ns);
	put_list(request, LOCKCTL_START_CGROUPS, &config->cgroups);
	put_list(request, LOCKCTL_START_CPUS, &config->cpus);
	put_list(request, LOCKCTL_START_PIDS, &config->pids);
	put_list(request, LOCKCTL_START_TIDS, &config->tids);
	put_list(request, LOCKCTL_START_LOCKS, &config->locks.addresses);
	put_classes(request, LOCKCTL_START_CLASSES, &config->locks.classes);
	put_list(request, LOCKCTL_START_STACK_RANGES, &config->ranges);
	if (config->nr_delays)
		put_delays(request, config);
	if (config->no_waits)
		mnl_attr_put(request, LOCKCTL_START_NO_WAITS, 0, "");
	if (config->sampling.frequency || config->sampling.period)
		put_sampling(request, &config->sampling);
	put_counters(request, &config->counters);
	if (config->trial)
		put_trial(request, &config->trial_slow_paths);
	return link_send(link, request, NULL, NULL);
}

int capture_renew(struct link *link)
{
	return link_send(link, link_request(link, LOCKCTL_CMD_RENEW), NULL, NULL);
}

int capture_stop(struct link *link)
{
	return link_send(link, link_request(link, LOCKCTL_CMD_STOP), NULL, NULL);
}

static void read_injection(const struct nlattr *nest, struct injection *injection)
{
	const struct nlattr *attrs[__LOCKCTL_INJECTION_COUNT];

	attrs_of_nest(nest, attrs, ARRAY_SIZE(attrs));
	injection->injected = attr_number(attrs[LOCKCTL_INJECTION_INJECTED]);
	injection->injected_ns = attr_number(attrs[LOCKCTL_INJECTION_NS]);
	attr_copy(attrs[LOCKCTL_INJECTION_SKIPPED], injection->skipped, sizeof(injection->skipped));
}

struct status_reader {
	struct recording *recording;
	size_t delays_read;
};

static int read_status_attr(const struct nlattr *attr, void *data)
{
	struct status_reader *reader = data;
	struct recording *recording = reader->recording;

	switch (mnl_attr_get_type(attr)) {
	case LOCKCTL_STATUS_ELAPSED_NS:
		recording->elapsed_ns = attr_number(attr);
		break;
	case LOCKCTL_STATUS_MEMORY:
		recording->kernel_bytes = attr_number(attr);
		break;
	case LOCKCTL_STATUS_DOUBTS:
		recording->doubts = attr_number(attr) & KNOWN_DOUBTS;
		break;
	case LOCKCTL_STATUS_UNTIMED:
		attr_copy(attr, recording->untimed, sizeof(recording->untimed));
		break;
	case LOCKCTL_STATUS_TALLIES:
		sampling_read_tallies(&recording->profile.sampling, attr);
		break;
	case LOCKCTL_STATUS_FAILED_CPUS:
		recording->profile.sampling.failed_cpus = attr_number(attr);
		break;
	case LOCKCTL_STATUS_OTHER_DELAYS:
		read_injection(attr, &recording->other_delays);
		break;
	case LOCKCTL_STATUS_DELAY:
		if (reader->delays_read < recording->delays.count)
			read_injection(attr, &recording->delays.items[reader->delays_read++].result);
		break;
	}
	return MNL_CB_OK;
}

static int read_status(const struct nlmsghdr *message, void *recording)
{
	struct status_reader reader = { .recording = recording };

	return mnl_attr_parse(message, sizeof(struct genlmsghdr), read_status_attr, &reader);
}

int capture_get_status(struct link *link, struct recording *recording)
{
	return link_send(link, link_request(link, LOCKCTL_CMD_GET_STATUS), read_status, recording);
}

static int read_capacity(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_STATUS_COUNT];
	struct capacity *capacity = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	capacity->rows = attr_number(attrs[LOCKCTL_STATUS_ENTRIES]);
	capacity->samples = attr_number(attrs[LOCKCTL_STATUS_SAMPLE_ENTRIES]);
	return MNL_CB_OK;
}

int capture_get_capacity(struct link *link, struct capacity *capacity)
{
	return link_send(link, link_request(link, LOCKCTL_CMD_GET_STATUS), read_capacity, capacity);
}
