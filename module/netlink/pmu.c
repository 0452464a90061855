// SPDX-License-Identifier: GPL-2.0-only
#include "core/capture.h"
#include "lib/ram.h"
#include "netlink/attrs.h"
#include "netlink/pmu.h"
#include "pmu/counters.h"
#include "pmu/sampler.h"

#define MAX_PRECISE		3

/* perf would clamp a shorter period to this, and yet report the period that was asked for. */
#define MIN_CLOCK_PERIOD_NS	10000

/* Other types, such as probes and breakpoints, take pointers and fire in places of their own. */
#define SAMPLED_TYPES		(BIT(PERF_TYPE_HARDWARE) | BIT(PERF_TYPE_SOFTWARE) | \
				 BIT(PERF_TYPE_HW_CACHE) | BIT(PERF_TYPE_RAW))
#define COUNTED_TYPES		(SAMPLED_TYPES | BIT(PERF_TYPE_TRACEPOINT))

static int read_event(struct perf_event_attr *attr, const struct nlattr *list, unsigned int n,
		      unsigned long types, struct netlink_ext_ack *extack)
{
	struct lockctl_event event;

	memcpy(&event, nla_data(list) + n * sizeof(event), sizeof(event));
	/* The upper half of a generic event's config would choose any other PMU. */
	if (event.type >= PERF_TYPE_MAX || !(types & BIT(event.type)) ||
	    (event.type != PERF_TYPE_RAW && event.config > U32_MAX))
		return lc_nl_error(extack, list, -EINVAL,
				   "an event is not hardware, software, cache or raw, nor a tracepoint to count");
	if (event.no_user + event.no_kernel > 1 || event.precise > MAX_PRECISE || event.zero)
		return lc_nl_error(extack, list, -EINVAL, "an event has invalid modifiers");
	attr->type = event.type;
	attr->config = event.config;
	attr->exclude_user = event.no_user;
	attr->exclude_kernel = event.no_kernel;
	attr->exclude_hv = event.no_user || event.no_kernel;
	attr->exclude_guest = true;
	attr->precise_ip = event.precise;
	return 0;
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static int read_rate(struct perf_event_attr *attr, const struct nlattr *nest,
		     struct netlink_ext_ack *extack)
{
	const struct nlattr *frequency = nla_find_nested(nest, LOCKCTL_SAMPLING_FREQUENCY);
	const struct nlattr *period = nla_find_nested(nest, LOCKCTL_SAMPLING_PERIOD);
	u64 rate;

	if (!frequency == !period)
		return lc_nl_error(extack, nest, -EINVAL,
				   "sampling needs either a frequency or a period");
	rate = period ? nla_get_u64(period) : nla_get_u32(frequency);
	if (!rate || rate > (period ? LOCKCTL_MAX_PERIOD : LOCKCTL_MAX_FREQUENCY))
		return lc_nl_error(extack, period ?: frequency, -ERANGE,
				   "the frequency or period is 0 or too large");
	if (period && is_clock(attr) && rate < MIN_CLOCK_PERIOD_NS)
		return lc_nl_error(extack, period, -ERANGE,
				   "a clock needs a period of at least 10000 ns");
	/* Otherwise Intel's PEBS batches samples, and our handler sees only the last of each. */
	attr->wakeup_events = 1;
	attr->freq = !period;
	/* In a union with the frequency. */
	attr->sample_period = rate;
	return 0;
}

static int read_watch(struct capture *capture, const struct nlattr *nest,
		      struct netlink_ext_ack *extack)
{
	const struct nlattr *locks = nla_find_nested(nest, LOCKCTL_SAMPLING_HELD_LOCKS);
	const struct nlattr *classes = nla_find_nested(nest, LOCKCTL_SAMPLING_HELD_CLASSES);
	int nr_locks = locks ? lc_nl_array_length(locks, sizeof(u64), extack) : 0;
	int nr_classes = nr_locks < 0 ? nr_locks : lc_nl_count_classes(classes, extack);
	int i;

	if (nr_classes < 0 || (!locks && !classes))
		return nr_classes;
	capture->watch = lc_watch_alloc();
	if (!capture->watch)
		return -ENOMEM;
	for (i = 0; i < nr_locks; i++) {
		u64 address = lc_nl_u64_element(locks, i);

		if (!IS_ALIGNED(address, capture->holds ? sizeof(int) : sizeof(long)) ||
		    !lc_is_kernel_ram(address, WATCHED_BYTES))
			return lc_nl_error(extack, locks, -EFAULT, capture->holds ?
					   "no lock can be at this address" :
					   "no mutex or rwsem can be at this address");
		lc_watch_add_address(capture->watch, address);
	}
	return lc_matchers_init(&capture->watch->classes, nr_classes) ?:
	       lc_nl_add_classes(&capture->watch->classes, classes, 0, extack);
}

static int open_sampler(struct sampler *sampler, const struct nlattr *event,
			struct netlink_ext_ack *extack)
{
	int err = lc_sampler_open(sampler);

	if (!err || err == -ENOMEM)
		return err;
	return lc_nl_error(extack, event, -EOPNOTSUPP,
			   err == -ENOENT ? "no PMU here has this event" :
			   err == -EBUSY ? "the PMU is in use" :
					   "the PMU cannot sample this event in this way");
}

int lc_nl_read_sampling(struct capture *capture, const struct nlattr *nest,
			struct netlink_ext_ack *extack)
{
	const struct nlattr *event, *depth;
	struct sampler *sampler;

	if (!nest)
		return 0;
	event = nla_find_nested(nest, LOCKCTL_SAMPLING_EVENT);
	if (!event || nla_len(event) != sizeof(struct lockctl_event))
		return lc_nl_error(extack, nest, -EINVAL, "sampling needs one event");
	sampler = lc_sampler_alloc(capture);
	if (!sampler)
		return -ENOMEM;
	capture->sampler = sampler;
	depth = nla_find_nested(nest, LOCKCTL_SAMPLING_DEPTH);
	sampler->depth = depth ? nla_get_u32(depth) : 0;
	sampler->events.some_cpus = nla_find_nested(nest, LOCKCTL_SAMPLING_SOME_CPUS);
	sampler->spin_loops = nla_find_nested(nest, LOCKCTL_SAMPLING_SPIN_LOOPS);
	return read_event(&sampler->events.attr, event, 0, SAMPLED_TYPES, extack) ?:
	       read_rate(&sampler->events.attr, nest, extack) ?:
	       lc_nl_read_ranges(&sampler->slow_paths,
				 nla_find_nested(nest, LOCKCTL_SAMPLING_SLOW_PATHS), extack) ?:
	       lc_nl_read_ranges(&sampler->lockrefs,
				 nla_find_nested(nest, LOCKCTL_SAMPLING_LOCKREFS), extack) ?:
	       read_watch(capture, nest, extack) ?:
	       open_sampler(sampler, event, extack);
}

int lc_nl_read_counters(struct capture *capture, const struct nlattr *list,
			struct netlink_ext_ack *extack)
{
	int nr = list ? lc_nl_array_length(list, sizeof(struct lockctl_event), extack) : 0;
	int i, err = 0;

	if (nr <= 0)
		return nr;
	capture->counters = lc_counters_alloc(&capture->target, nr);
	if (!capture->counters)
		return -ENOMEM;
	for (i = 0; !err && i < nr; i++)
		err = read_event(&capture->counters->list[i].attr, list, i, COUNTED_TYPES, extack);
	return err ?: lc_counters_open(capture->counters);
}

static int put_sampler_stats(struct sk_buff *skb, const struct capture *capture)
{
	u64 stats[__LOCKCTL_TALLY_COUNT] = {};

	lc_sampler_read_stats(capture->sampler, stats);
	lc_watch_read_stats(capture->watch, stats);
	return nla_put_u32(skb, LOCKCTL_STATUS_SAMPLE_ENTRIES, rows_capacity(&capture->samples)) ?:
	       nla_put_u32(skb, LOCKCTL_STATUS_PEAK_SAMPLE_ENTRIES, capture->samples.peak) ?:
	       nla_put(skb, LOCKCTL_STATUS_TALLIES, sizeof(stats), stats);
}

int lc_nl_put_events_status(struct sk_buff *skb, const struct capture *capture)
{
	const struct counters *counters = capture->counters;
	u32 failures = capture->sampler ? READ_ONCE(capture->sampler->events.failures) : 0;
	int err = capture->sampler ? put_sampler_stats(skb, capture) : 0;
	unsigned int i;

	for (i = 0; counters && i < counters->nr; i++)
		failures += READ_ONCE(counters->list[i].failures);
	if (!err && counters)
		err = nla_put(skb, LOCKCTL_STATUS_COUNTER_ERRORS, counters->nr * sizeof(u32),
			      counters->errors);
	return err ?: nla_put_u32(skb, LOCKCTL_STATUS_FAILED_CPUS, failures);
}

static int put_u64(struct sk_buff *skb, enum lockctl_sample_attr type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, LOCKCTL_SAMPLE_PAD);
}

static int put_frames(struct sk_buff *skb, enum lockctl_sample_attr type, const u64 *frames,
		      unsigned int nr)
{
	return nr ? nla_put(skb, type, nr * sizeof(*frames), frames) : 0;
}

static int put_lock(struct sk_buff *skb, const struct sample_key *key)
{
	struct nlattr *nest = nla_nest_start(skb, LOCKCTL_SAMPLE_LOCK);

	if (!nest || nla_put_u32(skb, LOCKCTL_ROW_TYPE, key->lock_type) ||
	    nla_put_u64_64bit(skb, LOCKCTL_ROW_LOCK, key->lock, LOCKCTL_ROW_PAD) ||
	    lc_nl_put_class(skb, key->lock_class))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_key(struct sk_buff *skb, const struct sample_key *key,
		   const struct sample_sums *sums)
{
	return put_u64(skb, LOCKCTL_SAMPLE_ADDRESS, key->address) ?:
	       (key->lock_type ? put_lock(skb, key) : 0) ?:
	       lc_nl_put_flag_if(skb, LOCKCTL_SAMPLE_IN_USER, key->in_user) ?:
	       put_frames(skb, LOCKCTL_SAMPLE_KERNEL_CALLERS, key->frames, key->nr_kernel) ?:
	       put_frames(skb, LOCKCTL_SAMPLE_USER_CALLERS, key->frames + key->nr_kernel,
			  key->nr_user) ?:
	       put_frames(skb, LOCKCTL_SAMPLE_USER_LINK,
			  key->frames + key->nr_kernel + key->nr_user, key->has_link) ?:
	       put_u64(skb, LOCKCTL_SAMPLE_FIRST_NS, sums->first_ns) ?:
	       put_u64(skb, LOCKCTL_SAMPLE_LAST_NS, sums->last_ns) ?:
	       nla_put_u32(skb, LOCKCTL_SAMPLE_PID, key->pid) ?:
	       nla_put_u32(skb, LOCKCTL_SAMPLE_TID, key->task.tid) ?:
	       lc_nl_put_comm(skb, LOCKCTL_SAMPLE_COMM, key->task.comm) ?:
	       put_u64(skb, LOCKCTL_SAMPLE_CGROUP, key->cgroup);
}

int lc_nl_put_sample(struct sk_buff *skb, const struct capture *capture, const struct row *row)
{
	const struct sample_key *key = (const struct sample_key *)row->key;
	struct nlattr *nest = nla_nest_start(skb, LOCKCTL_ROW_SAMPLE);
	const struct sample_sums *sums = &row->sums->samples;

	if (!nest || put_u64(skb, LOCKCTL_SAMPLE_COUNT, sums->count) ||
	    put_u64(skb, LOCKCTL_SAMPLE_EVENTS, sums->events) ||
	    put_u64(skb, LOCKCTL_SAMPLE_NS, sums->ns) ||
	    nla_put_u32(skb, LOCKCTL_SAMPLE_CPU, row->cpu) ||
	    lc_nl_put_flag_if(skb, LOCKCTL_SAMPLE_SPINNING, key ? key->spinning : row->catch_all) ||
	    (key && put_key(skb, key, sums)))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int lc_nl_put_readings(struct sk_buff *skb, struct counters *counters, unsigned int cpu)
{
	const size_t size = sizeof(struct lockctl_reading);
	struct nlattr *list = nla_reserve(skb, LOCKCTL_COUNTERS_READINGS, counters->nr * size);
	u32 errors[LOCKCTL_MAX_COUNTERS];
	unsigned int i;

	if (!list)
		return -EMSGSIZE;
	for (i = 0; i < counters->nr; i++) {
		struct lockctl_reading reading = lc_counters_read(counters, i, cpu);

		memcpy(nla_data(list) + i * size, &reading, size);
		errors[i] = -lc_events_error(&counters->list[i], cpu);
	}
	return nla_put(skb, LOCKCTL_COUNTERS_ERRORS, counters->nr * sizeof(*errors), errors) ?:
	       nla_put_u32(skb, LOCKCTL_COUNTERS_CPU, cpu);
}
