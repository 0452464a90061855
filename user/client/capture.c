// SPDX-License-Identifier: GPL-2.0-only
/* The module's short commands: information, renewal, stop, status, and those of a trial. */
#include <linux/genetlink.h>
#include <string.h>

#include "client/capture.h"

static char *copy_string(const struct nlattr *attr)
{
	return check_alloc(strndup(mnl_attr_get_payload(attr), mnl_attr_get_payload_len(attr)));
}

static int read_info_attr(const struct nlattr *attr, void *data)
{
	struct module_info *info = data;
	u64 value = attr_number(attr);

	switch (mnl_attr_get_type(attr)) {
	case LOCKCTL_INFO_SPINLOCKS:
		info->sources.spinlocks = value;
		break;
	case LOCKCTL_INFO_EVERY_MUTEX:
		info->sources.every_mutex = true;
		break;
	case LOCKCTL_INFO_PARAVIRT:
		info->sources.variant = VARIANT_PARAVIRT;
		break;
	case LOCKCTL_INFO_HOOKS:
		info->sources.needless = ALL_HOOKS & ~value;
		info->sources.variant = info->sources.variant ?: VARIANT_NATIVE;
		break;
	case LOCKCTL_INFO_FUNCTION:
		*append(&info->functions) = copy_string(attr);
		break;
	case LOCKCTL_INFO_LOCK_FUNCTION:
		*append(&info->lock_functions) = copy_string(attr);
		break;
	case LOCKCTL_INFO_HOLD_TYPES:
		info->hold_types = value;
		break;
	case LOCKCTL_INFO_LOCKS_HOOKED:
		info->locks_hooked = true;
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
	case LOCKCTL_INFO_TRACES:
		info->trials = true;
		break;
	case LOCKCTL_INFO_UNWINDER:
		info->unwinder = value;
		break;
	case LOCKCTL_INFO_WALKS:
		attr_copy(attr, info->walks, sizeof(info->walks));
		break;
	case LOCKCTL_INFO_SLAB_CLASSES:
		info->lock_offsets.slab_classes = true;
		break;
	case LOCKCTL_INFO_MMAP_LOCK:
		info->lock_offsets.mmap_lock = value;
		break;
	case LOCKCTL_INFO_SIGLOCK:
		info->lock_offsets.siglock = value;
		break;
	case LOCKCTL_INFO_RQ_LOCK:
		info->lock_offsets.rq_lock = value;
		break;
	case LOCKCTL_INFO_ZONE_LOCK:
		*append(&info->lock_offsets.zone_locks) = value;
		break;
	case LOCKCTL_INFO_ZONE_NAME:
		*append(&info->zone_names) = copy_string(attr);
		break;
	}
	return MNL_CB_OK;
}

static int read_info(const struct nlmsghdr *message, void *info)
{
	return mnl_attr_parse(message, sizeof(struct genlmsghdr), read_info_attr, info);
}

int module_get_info(struct client *client, struct module_info *info)
{
	*info = (struct module_info){
		.lock_offsets = { .mmap_lock = NO_OFFSET, .siglock = NO_OFFSET, .rq_lock = NO_OFFSET },
	};
	return client_send(client, client_request(client, LOCKCTL_CMD_GET_INFO), read_info, info);
}

void module_info_deinit(struct module_info *info)
{
	string_list_deinit(&info->functions);
	string_list_deinit(&info->lock_functions);
	string_list_deinit(&info->zone_names);
	free(info->percpu_offsets.items);
	free(info->lock_offsets.zone_locks.items);
}

#define KNOWN_DOUBTS	(LOCKCTL_DOUBT_CLOCK | LOCKCTL_DOUBT_STACKS)

int capture_renew(struct client *client)
{
	return client_send(client, client_request(client, LOCKCTL_CMD_RENEW), NULL, NULL);
}

int capture_stop(struct client *client)
{
	return client_send(client, client_request(client, LOCKCTL_CMD_STOP), NULL, NULL);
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
	case LOCKCTL_STATUS_LOST_HOLDS:
		attr_copy(attr, recording->holds.counts.lost, sizeof(recording->holds.counts.lost));
		break;
	case LOCKCTL_STATUS_CPU_NS:
		recording->holds.counts.cpu_ns = attr_number(attr);
		break;
	case LOCKCTL_STATUS_HOOK_NS:
		recording->holds.source.hook_ns = attr_number(attr);
		break;
	case LOCKCTL_STATUS_TALLIES:
		sampling_read_counters(&recording->profile.sampling, attr);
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

int capture_get_status(struct client *client, struct recording *recording)
{
	return client_send(client, client_request(client, LOCKCTL_CMD_GET_STATUS), read_status, recording);
}

static int read_drain_status(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_STATUS_COUNT];
	struct drain_status *status = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	status->elapsed_ns = attr_number(attrs[LOCKCTL_STATUS_ELAPSED_NS]);
	status->dumped_ns = attr_number(attrs[LOCKCTL_STATUS_DUMPED_NS]);
	status->rows.entries = attr_number(attrs[LOCKCTL_STATUS_ENTRIES]);
	status->rows.peak = attr_number(attrs[LOCKCTL_STATUS_PEAK_ENTRIES]);
	status->used_rows = attr_number(attrs[LOCKCTL_STATUS_USED_ENTRIES]);
	status->samples.entries = attr_number(attrs[LOCKCTL_STATUS_SAMPLE_ENTRIES]);
	status->samples.peak = attr_number(attrs[LOCKCTL_STATUS_PEAK_SAMPLE_ENTRIES]);
	status->holds.entries = attr_number(attrs[LOCKCTL_STATUS_HOLD_ENTRIES]);
	status->holds.peak = attr_number(attrs[LOCKCTL_STATUS_PEAK_HOLD_ENTRIES]);
	return MNL_CB_OK;
}

int capture_get_drain_status(struct client *client, struct drain_status *status)
{
	return client_send(client, client_request(client, LOCKCTL_CMD_GET_STATUS), read_drain_status, status);
}

static int read_stats(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_EFFECT_COUNT];
	struct trial_stats *stats = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	attr_copy(attrs[LOCKCTL_EFFECT_USE], stats->use, sizeof(stats->use));
	attr_copy(attrs[LOCKCTL_EFFECT_TASKS], stats->tasks, sizeof(stats->tasks));
	attr_copy(attrs[LOCKCTL_EFFECT_SPREAD], stats->spread, sizeof(stats->spread));
	stats->types = attr_number(attrs[LOCKCTL_EFFECT_TYPES]);
	stats->watched = attr_number(attrs[LOCKCTL_EFFECT_WATCHED]);
	return MNL_CB_OK;
}

static void put_flag_if(struct nlmsghdr *request, unsigned int type, bool condition)
{
	if (condition)
		mnl_attr_put(request, type, 0, "");
}

int capture_set_delay(struct client *client, const struct delay_setting *setting, struct trial_stats *stats)
{
	struct nlmsghdr *request = client_request(client, LOCKCTL_CMD_DOSE);

	mnl_attr_put_u32(request, LOCKCTL_DOSE_SITE, setting->site);
	mnl_attr_put_u32(request, LOCKCTL_DOSE_NS, setting->ns);
	put_flag_if(request, LOCKCTL_DOSE_PLACEBO, setting->placebo);
	put_flag_if(request, LOCKCTL_DOSE_FORGET, setting->forget);
	*stats = (struct trial_stats){};
	return client_send(client, request, read_stats, stats);
}
