// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/checks.h"
#include "lock/contents.h"
#include "lock/typed.h"
#include "measure/config.h"
#include "recording/holds.h"
#include "util/file.h"
#include "util/parse.h"

#define KEYS_WITH_ADDRESSES	(LOCKCTL_KEY_LOCK | LOCKCTL_KEY_STACK | LOCKCTL_KEY_OWNER_STACK)

void measure_config_deinit(struct measure_config *config)
{
	capture_config_deinit(&config->capture);
	string_list_deinit(&config->locks);
	string_list_deinit(&config->cgroups);
	delay_list_deinit(&config->delays);
	free(config->respelled_holding);
}

static bool thread_exists(u32 tid)
{
	return !kill((pid_t)tid, 0) || errno == EPERM;
}

enum process_state {
	PROCESS_ALIVE,
	PROCESS_GONE,
	PROCESS_IS_THREAD,
};

/* Uses a pidfd, because kill() also succeeds for a zombie. */
static enum process_state process_state(u32 pid)
{
	struct pollfd exited = { .fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	bool is_thread = exited.fd < 0 && (errno == EINVAL || errno == ENOENT);
	bool gone;

	if (exited.fd < 0)
		return !thread_exists(pid) ? PROCESS_GONE :
		       is_thread ? PROCESS_IS_THREAD : PROCESS_ALIVE;
	gone = poll(&exited, 1, 0) > 0;
	close(exited.fd);
	return gone ? PROCESS_GONE : PROCESS_ALIVE;
}

/* Without sysfs, leave the check to the module. */
static int check_cpus(const struct u32_list *cpus, struct error *err)
{
	char *text __autofree = read_file("/sys/devices/system/cpu/online", NULL);
	struct u32_list online = {};
	int ret = 0;

	if (text && !parse_cpus(text, &online, err))
		for (size_t i = 0; !ret && i < cpus->count; i++)
			if (!u32_list_has(&online, cpus->items[i]))
				ret = fail(err, "CPU %u is not online; the online CPUs are %.*s",
					   cpus->items[i], (int)strcspn(text, "\n"), text);
	free(online.items);
	return ret;
}

int measure_config_check_targets(const struct measure_config *config, struct error *err)
{
	const struct capture_config *capture = &config->capture;

	for (size_t i = 0; i < capture->pids.count; i++) {
		u32 pid = capture->pids.items[i];
		enum process_state state = process_state(pid);

		if (state == PROCESS_GONE)
			return fail(err, "no process with ID %u is running", pid);
		if (state == PROCESS_IS_THREAD)
			return fail(err, "%u is a thread, not a process; use --tid", pid);
	}
	for (size_t i = 0; i < capture->tids.count; i++)
		if (!thread_exists(capture->tids.items[i]))
			return fail(err, "no thread with ID %u is running", capture->tids.items[i]);
	return capture->cpus.count ? check_cpus(&capture->cpus, err) : 0;
}

bool measure_config_targets_are_gone(const struct measure_config *config)
{
	const struct capture_config *capture = &config->capture;

	for (size_t i = 0; i < capture->pids.count; i++)
		if (process_state(capture->pids.items[i]) != PROCESS_GONE)
			return false;
	for (size_t i = 0; i < capture->tids.count; i++)
		if (thread_exists(capture->tids.items[i]) &&
		    process_state(capture->tids.items[i]) != PROCESS_GONE)
			return false;
	return capture->pids.count || capture->tids.count;
}

bool measure_config_has_target(const struct measure_config *config)
{
	return config->all_cpus || config->capture.cpus.count || config->capture.pids.count ||
	       config->capture.tids.count || config->cgroups.count;
}

bool measure_config_follows_command(const struct measure_config *config)
{
	return config->command && !measure_config_has_target(config);
}

struct capture_config measure_config_target(const struct measure_config *config)
{
	const struct capture_config *capture = &config->capture;

	return (struct capture_config){
		.cpus = capture->cpus,
		.pids = capture->pids,
		.tids = capture->tids,
		.cgroups = capture->cgroups,
		.ranges = capture->ranges,
		.functions = capture->functions,
	};
}

bool measure_config_needs_symbols(const struct measure_config *config)
{
	return config->capture.key & KEYS_WITH_ADDRESSES || config->locks.count || config->delays.count ||
	       config->holds == HOLDS_NEEDED || config->sampling.use ||
	       config->source.vmlinux || config->source.kallsyms;
}

bool measure_config_wants_hooks(const struct measure_config *config)
{
	return !config->only_tracepoints && (!config->capture.no_waits || config->sampling.holding);
}

bool measure_config_fall_back_to_timer(struct measure_config *config)
{
	struct event *event = &config->capture.sampling.event;

	if (!config->sampling.use || !event_is_cycles(event) || event->spec.precise)
		return false;
	*event = event_as_timer(event);
	config->sampling.fell_back = true;
	return true;
}

void measure_config_drop_samples(struct measure_config *config)
{
	config->sampling = (struct sampling_config){};
	config->capture.sampling.frequency = 0;
	config->capture.sampling.period = 0;
}

/* The kernel enforces its limit only in perf_event_open(). It would throttle the module's counters. */
void measure_config_limit_frequency(struct measure_config *config, struct string_list *warnings)
{
	char *text __autofree = read_file("/proc/sys/kernel/perf_event_max_sample_rate", NULL);
	u64 max = text ? strtoull(text, NULL, 10) : 0;
	u32 *frequency = &config->capture.sampling.frequency;

	if (!max || *frequency <= max)
		return;
	*append(warnings) = xasprintf("sampled at %llu Hz, not %u, because of kernel.perf_event_max_sample_rate",
				      max, *frequency);
	*frequency = max;
}

struct request_size {
	size_t addresses;
	size_t classes;
	size_t bytes;
};

static int add_lock_set(struct request_size *size, const struct lock_set *set, const char *option,
			struct error *err)
{
	size->addresses += set->addresses.count;
	size->classes += set->classes.count;
	size->bytes += lock_set_bytes(set);
	if (size->addresses > LOCKCTL_MAX_LOCKS)
		return fail(err, "%s names more than %d locks", option, LOCKCTL_MAX_LOCKS);
	if (size->classes > LOCKCTL_MAX_CLASSES || size->bytes > MAX_LOCK_SET_BYTES)
		return fail(err, "%s names too many lock classes for one capture", option);
	return 0;
}

/* A lock that has a delay of its own keeps it, even if another delay is for the variable around it. */
static int extend_delays(struct measure_config *config, struct catalog *catalog, struct error *err)
{
	struct capture_delay *delays = config->capture.delays;
	struct request_size size = {};
	struct u64_list taken = {};
	int ret = 0;

	for (size_t i = 0; i < config->delays.count; i++)
		for (size_t j = 0; j < delays[i].locks.addresses.count; j++)
			*append(&taken) = delays[i].locks.addresses.items[j];
	for (size_t i = 0; !ret && i < config->delays.count; i++) {
		select_inside_variable(catalog, config->delays.items[i].lock, &delays[i].locks, &taken);
		ret = add_lock_set(&size, &delays[i].locks, "-J", err);
	}
	free(taken.items);
	return ret;
}

static int resolve_delays(struct measure_config *config, struct catalog *catalog, struct error *err)
{
	struct capture_config *capture = &config->capture;
	struct delay *asked = config->delays.items;

	for (size_t i = 0; i < config->delays.count; i++) {
		struct capture_delay *delay = &capture->delays[capture->nr_delays++];

		delay->ns = asked[i].ns;
		if (select_typed_locks(catalog, &asked[i].lock, &delay->locks, err))
			return -1;
		for (size_t j = 0; j < i; j++)
			if (lock_sets_overlap(catalog, &capture->delays[j].locks, &delay->locks))
				return fail_usage(err, "'%s' and '%s' are the same lock; give it one delay",
						  asked[j].lock, asked[i].lock);
	}
	return extend_delays(config, catalog, err);
}

static int resolve_locks(struct measure_config *config, struct catalog *catalog, struct error *err)
{
	struct lock_set *set = &config->capture.locks;

	for (size_t i = 0; i < config->locks.count; i++)
		if (select_typed_locks(catalog, &config->locks.items[i], set, err))
			return -1;
	for (size_t i = 0; i < config->locks.count; i++)
		select_inside_variable(catalog, config->locks.items[i], set, &set->addresses);
	return add_lock_set(&(struct request_size){}, set, "-L", err);
}

/* The type of a lock that is given by its address is not known. */
static bool may_have_type(const struct lock_set *set, u64 types)
{
	for (size_t i = 0; i < set->classes.count; i++)
		if (set->classes.items[i].types & types)
			return true;
	return set->addresses.count || !set->classes.count;
}

static u64 types_of_classes(const struct lock_set *set)
{
	u64 types = 0;

	for (size_t i = 0; i < set->classes.count; i++)
		types |= set->classes.items[i].types;
	return types;
}

static int check_holding(const struct lock_set *set, const char *lock, u64 hold_types, struct error *err)
{
	const u64 with_owner = kernel_is_realtime() ?
			       BIT_ULL(LOCKCTL_TYPE_RT) | BIT_ULL(LOCKCTL_TYPE_RT | LOCKCTL_TYPE_WRITE) :
			       BIT_ULL(LOCKCTL_TYPE_MUTEX) | BIT_ULL(LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN) |
			       BIT_ULL(LOCKCTL_TYPE_WRITE);

	/* One name: any addresses are static locks of its classes. */
	if (!set->classes.count || types_of_classes(set) & (with_owner | hold_types))
		return 0;
	if (!hold_types)
		return fail(err, "'%s' is not a mutex or rwsem, and without the function tracer only those show their owner",
			    lock);
	explain_unseen_holds(types_of_classes(set), err);
	return fail(err, "cannot see who holds '%s': %s", lock, err->message);
}

/* A filter that can match nothing would report "no holds" for a lock that has many. */
static int check_hold_filters(const struct measure_config *config, u64 hold_types, struct error *err)
{
	const struct capture_config *capture = &config->capture;

	if (config->holds != HOLDS_NEEDED)
		return 0;
	if (capture->types && !(capture->types & hold_types))
		explain_unseen_holds(capture->types, err);
	else if (!may_have_type(&capture->locks, hold_types))
		explain_unseen_holds(types_of_classes(&capture->locks), err);
	else
		return 0;
	return fail(err, "cannot see these holds: %s", err->message);
}

static int resolve_sampling(struct measure_config *config, struct catalog *catalog, u64 hold_types,
			    struct error *err)
{
	struct capture_sampling *capture = &config->capture.sampling;
	const char *lock = config->sampling.holding;

	if (config->sampling.spin) {
		slow_path_ranges(&catalog->symbols->table, &capture->slow_paths);
		lockref_ranges(&catalog->symbols->table, &capture->lockrefs);
		capture->spin_loops = true;
	}
	if (max_u64(capture->slow_paths.count, capture->lockrefs.count) > LOCKCTL_MAX_RANGES)
		return fail(err, "the symbols hold more than %d lock slow paths", LOCKCTL_MAX_RANGES);
	if (!lock)
		return 0;
	config->respelled_holding = xstrdup(lock);
	if (select_typed_locks(catalog, &config->respelled_holding, &capture->held, err))
		return -1;
	config->sampling.holding = config->respelled_holding;
	if (add_lock_set(&(struct request_size){}, &capture->held, "--holding", err))
		return -1;
	if (check_holding(&capture->held, lock, hold_types, err))
		return -1;
	if (capture->held.addresses.count > LOCKCTL_MAX_WATCHED)
		return fail(err, "--holding names more than %d locks; name one CPU's, as in NAME/0",
			    LOCKCTL_MAX_WATCHED);
	return 0;
}

static int resolve_cgroups(struct measure_config *config, struct cgroups *cgroups, struct error *err)
{
	if (config->cgroups.count > LOCKCTL_MAX_CGROUPS)
		return fail_usage(err, "-G names more than %d cgroups", LOCKCTL_MAX_CGROUPS);
	for (size_t i = 0; i < config->cgroups.count; i++)
		if (cgroups_resolve(cgroups, config->cgroups.items[i], append(&config->capture.cgroups), err))
			return -1;
	return 0;
}

/* Needed even without a stack key: call sites distinguish the locks of a kmalloc cache. */
static int resolve_skipped_frames(struct measure_config *config, const struct symbols *symbols,
				  struct error *err)
{
	struct range_list *ranges = &config->capture.ranges;

	skipped_frame_ranges(&symbols->table, config->fixed_skip ? SKIP_TRACING :
			     config->only_tracepoints ? SKIP_LOCKING : SKIP_ALL, ranges);
	if (ranges->count > LOCKCTL_MAX_RANGES)
		return fail(err, "the symbols hold more than %d locking functions; use --stack-skip",
			    LOCKCTL_MAX_RANGES);
	return 0;
}

/* The tool finds a waiter's caller in its stack. A hold has only a site, so the module must. */
static void resolve_helpers(struct measure_config *config, const struct symbols *symbols)
{
	/* Such as rq_lock_irqsave(), _raw_spin_rq_lock_irqsave(), raw_spin_rq_lock_nested() and a caller. */
	const u32 min_depth = 4;
	struct capture_config *capture = &config->capture;

	if (!measure_config_skips_helpers(config))
		return;
	if (capture->holds.functions.count && capture->holds.key)
		lock_helper_ranges(&symbols->table, &capture->holds.helpers);
	if (capture->stack_depth && capture->stack_depth < min_depth && !capture->no_waits) {
		config->max_stack = capture->stack_depth;
		capture->stack_depth = min_depth;
	}
}

/* Is one of its classes known by its type alone? */
static bool needs_hooks(const struct lock_set *set)
{
	for (const struct slab_matcher *class = set->classes.items; class < set->classes.items + set->classes.count; class++)
		if (class->anywhere && !class->addresses.count && !class->callers.count)
			return true;
	return false;
}

/* A filter that can match nothing would report "no waits" for a lock that may have many. */
static int check_sources(const struct measure_config *config, struct error *err)
{
	const struct capture_config *capture = &config->capture;
	const struct sources traced = { .spinlocks = LOCKCTL_SPINLOCKS_TRACED };
	bool needed = capture->types & sources_unseen_types(&traced, 0) || needs_hooks(&capture->locks);

	for (size_t i = 0; i < capture->nr_delays; i++)
		needed |= needs_hooks(&capture->delays[i].locks);
	if (needed && config->only_tracepoints)
		return fail_usage(err, "socket, folio, buffer, bit and per-VMA locks have no tracepoints; leave out --source tracepoints");
	return 0;
}

int measure_config_resolve(struct measure_config *config, struct catalog *catalog, struct cgroups *cgroups,
			   u64 hold_types, struct error *err)
{
	resolve_helpers(config, catalog->symbols);
	return resolve_cgroups(config, cgroups, err) ?:
	       resolve_locks(config, catalog, err) ?:
	       resolve_delays(config, catalog, err) ?:
	       check_sources(config, err) ?:
	       check_hold_filters(config, hold_types, err) ?:
	       resolve_sampling(config, catalog, hold_types, err) ?:
	       resolve_skipped_frames(config, catalog->symbols, err);
}
