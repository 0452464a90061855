// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include "stress.h"

#define SMALL_TABLE	32
#define FREQUENCY	97
#define ROOT_CGROUP	1

void client_start(struct stress_client *client, const struct capture_config *config)
{
	*client = (struct stress_client){};
	if (client_open(&client->netlink) || capture_start(&client->netlink, config))
		give_up("cannot start a capture: %s", client->netlink.error_text);
}

static void add_samples(struct totals *totals, const struct nlattr *nest)
{
	const struct nlattr *attrs[__LOCKCTL_SAMPLE_COUNT];
	u64 count, cpu;

	attrs_of_nest(nest, attrs, ARRAY_SIZE(attrs));
	count = attr_number(attrs[LOCKCTL_SAMPLE_COUNT]);
	cpu = attr_number(attrs[LOCKCTL_SAMPLE_CPU]);
	if (!count || cpu >= MAX_CPUS)
		give_up("a row has %llu samples on CPU %llu", count, cpu);
	totals->samples += count;
	totals->samples_on[cpu] += count;
}

static struct sums checked_sums(const struct nlattr **attrs)
{
	const struct sums sums = {
		.count = attr_number(attrs[LOCKCTL_ROW_COUNT]),
		.failed = attr_number(attrs[LOCKCTL_ROW_FAILED]),
		.total_ns = attr_number(attrs[LOCKCTL_ROW_TOTAL_NS]),
		.min_ns = attr_number(attrs[LOCKCTL_ROW_MIN_NS]),
		.max_ns = attr_number(attrs[LOCKCTL_ROW_MAX_NS]),
		.sleep_ns = attr_number(attrs[LOCKCTL_ROW_SLEEP_NS]),
	};

	if (!sums.count || sums.failed > sums.count || sums.sleep_ns > sums.total_ns ||
	    sums.total_ns < sums.max_ns + (sums.count - 1) * sums.min_ns ||
	    sums.total_ns > sums.min_ns + (sums.count - 1) * sums.max_ns)
		give_up("a row does not add up: %llu waits, %llu failed, of %llu to %llu ns, %llu in all, %llu asleep",
			sums.count, sums.failed, sums.min_ns, sums.max_ns, sums.total_ns, sums.sleep_ns);
	return sums;
}

static void add_waits(struct stress_client *client, const struct nlattr **attrs)
{
	const struct sums sums = checked_sums(attrs);
	struct totals *totals = &client->totals;

	if (attrs[LOCKCTL_ROW_CATCH_ALL])
		totals->overflowed += sums.count;
	if (client->lock && client->lock != attr_number(attrs[LOCKCTL_ROW_LOCK]))
		return;
	totals->waits += sums.count;
	totals->ns += sums.total_ns;
	totals->failed += sums.failed;
	totals->open += attrs[LOCKCTL_ROW_OPEN] ? sums.count : 0;
}

static void add_holds(struct stress_client *client, const struct nlattr **attrs)
{
	const struct nlattr *hold[__LOCKCTL_HOLD_COUNT];
	u64 sums[__LOCKCTL_SUM_COUNT] = {}, max_ns = attr_number(attrs[LOCKCTL_ROW_MAX_NS]);

	attrs_of_nest(attrs[LOCKCTL_ROW_HOLD], hold, ARRAY_SIZE(hold));
	if (hold[LOCKCTL_HOLD_ACTIVITY])
		return;
	attr_copy(hold[LOCKCTL_HOLD_SUMS], sums, sizeof(sums));
	if (sums[LOCKCTL_SUM_RETAKEN_CAUSED_NS] > sums[LOCKCTL_SUM_CAUSED_NS] ||
	    sums[LOCKCTL_SUM_INNER_NS] + sums[LOCKCTL_SUM_ASLEEP_NS] + sums[LOCKCTL_SUM_PREEMPTED_NS] >
	    sums[LOCKCTL_SUM_HOLD_NS] || max_ns > STRESS_TIMEOUT * NSEC_PER_SEC)
		give_up("a row does not add up: %llu holds of up to %llu ns, %llu in all",
			sums[LOCKCTL_SUM_ACQUIRED], max_ns, sums[LOCKCTL_SUM_HOLD_NS]);
	if (!client->lock || client->lock == attr_number(attrs[LOCKCTL_ROW_LOCK]))
		client->totals.holds += sums[LOCKCTL_SUM_ACQUIRED];
}

int client_add_row(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_ROW_COUNT];
	struct stress_client *client = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	if (attrs[LOCKCTL_ROW_SAMPLE])
		add_samples(&client->totals, attrs[LOCKCTL_ROW_SAMPLE]);
	else if (attrs[LOCKCTL_ROW_HOLD])
		add_holds(client, attrs);
	else if (!attrs[LOCKCTL_ROW_SIGHTING])
		add_waits(client, attrs);
	return MNL_CB_OK;
}

void client_drain(struct stress_client *client)
{
	struct nlmsghdr *drain = client_dump_request(&client->netlink, LOCKCTL_CMD_DRAIN);

	must(client_send(&client->netlink, drain, client_add_row, client));
}

struct status client_status(struct stress_client *client)
{
	struct delay delay = {};
	struct recording recording = { .delays = { &delay, 1 } };
	struct status status = {};

	must(capture_get_status(&client->netlink, &recording));
	status.delay = delay.result;
	status.sampling = recording.profile.sampling;
	for (size_t i = 0; i < ARRAY_SIZE(recording.untimed); i++)
		status.untimed += recording.untimed[i];
	return status;
}

struct trial_stats client_set_delay(struct stress_client *client, enum lockctl_site site, u32 ns)
{
	struct trial_stats stats;

	must(capture_set_delay(&client->netlink, &(struct delay_setting){ site, ns }, &stats));
	return stats;
}

u64 client_read_window(struct stress_client *client, u64 lock)
{
	struct trace_window window = {};
	struct trace_info info = {};
	u64 acquired = 0;

	must(capture_read_window(&client->netlink, &window, &info));
	for (const struct cpu_events *cpu = window.cpus.items; cpu < window.cpus.items + window.cpus.count; cpu++)
		for (size_t i = 0; i < cpu->count; i++)
			acquired += cpu->items[i].kind == LOCKCTL_TRACE_ACQUIRE && cpu->items[i].object == lock;
	trace_window_deinit(&window);
	free(info.classes.items);
	return acquired;
}

void check_window(struct stress_client *client)
{
	u64 lock = fixture_symbol("sites_mutex"), acquired;

	must(capture_open_window(&client->netlink));
	take_holds();
	acquired = client_read_window(client, lock);
	if (acquired != TAKEN_HOLDS)
		give_up("a window has %llu of %d acquisitions", acquired, TAKEN_HOLDS);
}

struct status client_finish(struct stress_client *client)
{
	struct status status;

	must(capture_stop(&client->netlink));
	client_drain(client);
	status = client_status(client);
	client_close(&client->netlink);
	return status;
}

struct capture_config config_for(u64 lock, u32 key)
{
	struct capture_config config = { .key = key, .entries = SMALL_TABLE };

	*append(&config.locks.addresses) = lock;
	return config;
}

static void add_range(struct range_list *ranges, u64 start, u64 end)
{
	*append(ranges) = (struct lockctl_range){ start, end };
}

void config_add_sampling(struct capture_config *config)
{
	config->sampling.event.spec = (struct lockctl_event){ PERF_COUNT_SW_CPU_CLOCK, PERF_TYPE_SOFTWARE };
	config->sampling.frequency = FREQUENCY;
	config->sampling.depth = 8;
	/* Any sample is then a suspect, and has the open waits looked at. */
	add_range(&config->sampling.slow_paths, 1, 2);
	config->sampling.spin_loops = true;
}

void config_add_counters(struct capture_config *config)
{
	append(&config->counters)->spec =
		(struct lockctl_event){ PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_TYPE_SOFTWARE };
}

static struct u64_list slow_paths, lock_functions;

static void find_functions(void)
{
	struct module_info info;
	struct client netlink;
	u64 start, end;

	if (slow_paths.count)
		return;
	must(client_open(&netlink));
	must(module_get_info(&netlink, &info));
	client_close(&netlink);
	for (size_t i = 0; i < info.functions.count; i++)
		*append(&slow_paths) = kernel_symbol(info.functions.items[i]);
	for (size_t i = 0; i < info.lock_functions.count; i++)
		if (find_kernel_function(info.lock_functions.items[i], &start, &end))
			*append(&lock_functions) = start;
}

void config_add_hooks(struct capture_config *config)
{
	find_functions();
	config->functions = slow_paths;
	config->blocked = !config->locks.addresses.count;
}

void config_add_holds(struct capture_config *config)
{
	find_functions();
	config->holds.functions = lock_functions;
	config->holds.key = (config->key & HOLD_KEYS) | LOCKCTL_KEY_CLASS;
}

struct capture_config config_for_holds(void)
{
	struct capture_config config = config_for(fixture_symbol("sites_mutex"), LOCKCTL_KEY_LOCK);

	config_add_holds(&config);
	return config;
}

struct capture_config config_for_trace(void)
{
	find_functions();
	return (struct capture_config){ .no_waits = true, .trace = { lock_functions } };
}

void config_add_delay(struct capture_config *config, u64 lock, u32 ns)
{
	struct capture_delay *delay = &config->delays[config->nr_delays++];

	delay->ns = ns;
	*append(&delay->locks.addresses) = lock;
}

struct slab_matcher class_of(const char *cache)
{
	struct slab_matcher class = { .offset = NO_OFFSET, .types = ~0ULL };

	snprintf(class.cache, sizeof(class.cache), "%s", cache);
	return class;
}

static void add_class(struct lock_set *choice)
{
	struct slab_matcher *class = append(&choice->classes);

	*class = class_of("fixture_object");
	add_range(&class->callers, 1, ~0ULL);
}

static void add_target(struct capture_config *config)
{
	*append(&config->pids) = getpid();
	*append(&config->tids) = getpid();
	*append(&config->cgroups) = ROOT_CGROUP;
}

static void add_filters(struct capture_config *config)
{
	add_class(&config->locks);
	add_range(&config->ranges, 1, 2);
}

static void add_watch(struct capture_config *config)
{
	config_add_sampling(config);
	*append(&config->sampling.held.addresses) = config->locks.addresses.items[0] & ~7ULL;
	add_class(&config->sampling.held);
}

static void add_trial(struct capture_config *config)
{
	config_add_delay(config, config->locks.addresses.items[0], NSEC_PER_USEC);
	add_class(&config->delays[0].locks);
	config->trial = true;
	add_range(&config->trial_slow_paths, 1, 2);
}

static void (*const features[])(struct capture_config *config) = {
	add_target, add_filters, add_watch, config_add_counters, add_trial,
};

struct capture_config full_config(u64 lock)
{
	struct capture_config config = config_for(lock, ALL_KEYS);

	config.objects = true;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		features[i](&config);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		*append(&config.cpus) = cpu;
	return config;
}

struct capture_config random_config(u64 lock)
{
	static const u32 keys[] = {
		0, LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS, LOCKCTL_KEY_STACK, LOCKCTL_KEY_TASK, ALL_KEYS,
	};
	struct capture_config config = config_for(lock, pick(keys));

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (one_in(4))
			features[i](&config);
	/* Seldom, since hooking the lock functions takes long. */
	if (one_in(8))
		config_add_holds(&config);
	return config;
}

void check_capture(const struct capture_config *config)
{
	struct stress_client client;

	client_start(&client, config);
	if (config->trial)
		client_set_delay(&client, LOCKCTL_SITE_END, NSEC_PER_USEC);
	fire_waits();
	client_finish(&client);
	if (client.totals.waits != FIRED_WAITS)
		give_up("a capture counted %llu of %d waits", client.totals.waits, FIRED_WAITS);
}
