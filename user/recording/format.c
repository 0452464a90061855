// SPDX-License-Identifier: GPL-2.0-only
/* The keys of the recording format. Users' files contain them: add keys, but never change one. */
#include "recording/format.h"

const struct term format_row_names[NR_ROW_TYPES] = {
	[ROW_RUN] = { "run" },
	[ROW_DELAY] = { "delay" },
	[ROW_FRAME] = { "frame" },
	[ROW_STACK] = { "stack" },
	[ROW_LOCK] = { "lock" },
	[ROW_TASK] = { "task" },
	[ROW_CGROUP] = { "cgroup" },
	[ROW_WAIT] = { "wait" },
	[ROW_SAMPLING] = { "sampling" },
	[ROW_DSO] = { "dso" },
	[ROW_FUNCTION] = { "function" },
	[ROW_SITE] = { "site" },
	[ROW_CALLCHAIN] = { "chain" },
	[ROW_SAMPLE] = { "sample" },
	[ROW_EXPERIMENT] = { "experiment" },
	[ROW_TRIAL] = { "trial" },
	[ROW_LEVEL] = { "level" },
	[ROW_EPOCH] = { "epoch" },
	[ROW_PROJECTION] = { "projection" },
	[ROW_POINT] = { "point" },
	[ROW_LATE_NAME] = { "late_name" },
	[ROW_HOLD] = { "hold" },
	[ROW_HOLD_USE] = { "hold_use" },
	[ROW_ACTIVITY] = { "activity" },
	[ROW_SEGMENT] = { "segment" },
	[ROW_END] = { "end" },
};

static const struct term spinlock_states[] = {
	[LOCKCTL_SPINLOCKS_UNKNOWN] = { "unknown" },
	[LOCKCTL_SPINLOCKS_TRACED] = { "traced" },
	[LOCKCTL_SPINLOCKS_UNTRACED] = { "untraced" },
	[LOCKCTL_SPINLOCKS_ABSENT] = { "absent" },
};

static const struct term spinlock_variants[NR_VARIANTS] = {
	[VARIANT_UNKNOWN] = { "unknown" },
	[VARIANT_NATIVE] = { "native" },
	[VARIANT_PARAVIRT] = { "paravirt" },
};

static const struct term dso_kinds[] = {
	[DSO_UNKNOWN] = { "unknown" },
	[DSO_FILE] = { "file" },
	[DSO_VDSO] = { "vdso" },
	[DSO_ANONYMOUS] = { "anonymous" },
	[DSO_KERNEL] = { "kernel" },
	[DSO_MODULE] = { "module" },
};

static const struct term uses[] = {
	[LOCKCTL_USE_WAITS] = { "waits" },
	[LOCKCTL_USE_WAIT_NS] = { "wait_ns" },
	[LOCKCTL_USE_INJECTED] = { "injected" },
	[LOCKCTL_USE_INJECTED_NS] = { "injected_ns" },
	[LOCKCTL_USE_SKIPPED] = { "skipped" },
	[LOCKCTL_USE_LOOKS] = { "looks" },
	[LOCKCTL_USE_LOOKED_NS] = { "looked_ns" },
	[LOCKCTL_USE_HELD_NS] = { "held_ns" },
	[LOCKCTL_USE_FOREIGN_NS] = { "foreign_ns" },
	[LOCKCTL_USE_RESTING_NS] = { "resting_ns" },
	[LOCKCTL_USE_FOREIGN_RESTING_NS] = { "foreign_resting_ns" },
	[LOCKCTL_USE_READ_NS] = { "read_ns" },
	[LOCKCTL_USE_SPIN_NS] = { "spin_ns" },
	[LOCKCTL_USE_QUEUED_NS] = { "queued_ns" },
	[LOCKCTL_USE_CPU_NS] = { "cpu_ns" },
	[LOCKCTL_USE_IDLE_NS] = { "idle_ns" },
	[LOCKCTL_USE_READY_NS] = { "ready_ns" },
	[LOCKCTL_USE_RELEASES] = { "releases" },
};

_Static_assert(ARRAY_SIZE(uses) == __LOCKCTL_USE_COUNT, "a use has no name");

#define AT(type, field)	.offset = offsetof(struct type, field), \
			.size = sizeof(((struct type *)NULL)->field)
#define NAMES(list)	.names = (list), .nr_names = ARRAY_SIZE(list)

#define ORIGIN(field)	AT(saved_header, origin.field)

const struct member format_header[] = {
	{ "kernel", MEMBER_TEXT, ORIGIN(kernel) },
	{ "build_id", MEMBER_TEXT, ORIGIN(build_id) },
	{ "command", MEMBER_TEXTS, ORIGIN(command) },
	{ "time", MEMBER_NUMBER, ORIGIN(time) },
	{ "cpus", MEMBER_NUMBER, ORIGIN(cpus) },
	{ "target", MEMBER_ENUM, ORIGIN(config.target), NAMES(target_terms) },
	{ "target_cpus", MEMBER_NUMBERS, ORIGIN(config.cpus), .limit = LOCKCTL_MAX_CPUS },
	{ "pids", MEMBER_NUMBERS, ORIGIN(config.pids) },
	{ "tids", MEMBER_NUMBERS, ORIGIN(config.tids) },
	{ "cgroups", MEMBER_TEXTS, ORIGIN(config.cgroups) },
	{ "workload", MEMBER_TEXTS, ORIGIN(config.workload) },
	{ "locks", MEMBER_TEXTS, ORIGIN(config.locks) },
	{ "lock_types", MEMBER_NUMBERS, AT(saved_header, types), .limit = LOCKCTL_NR_TYPES },
	{ "min_wait_ns", MEMBER_NUMBER, ORIGIN(config.min_wait_ns) },
	{ "stack_skip", MEMBER_OPTIONAL, AT(saved_header, stack_skip), .limit = BIT_ULL(32) },
	{ "duration_ns", MEMBER_NUMBER, ORIGIN(config.duration_ns) },
	{ "repeats", MEMBER_NUMBER, ORIGIN(config.repeats) },
	{ "metric", MEMBER_TEXT, ORIGIN(config.metric) },
	{ "lower_is_better", MEMBER_FLAG, ORIGIN(config.lower_is_better) },
	{}
};

static const struct member run_row[] = {
	{ "run", MEMBER_NUMBER, AT(saved_run, id), .required = true },
	{ "key", MEMBER_BITS, AT(saved_run, key), NAMES(key_terms), .required = true },
	{ "elapsed_ns", MEMBER_NUMBER, AT(saved_run, run.elapsed_ns), .required = true },
	{ "slice_ns", MEMBER_NUMBER, AT(saved_run, slice_ns) },
	{ "kernel_bytes", MEMBER_NUMBER, AT(saved_run, kernel_bytes) },
	{ "spinlocks", MEMBER_ENUM, AT(saved_run, sources.spinlocks), NAMES(spinlock_states) },
	{ "spinlock_variant", MEMBER_ENUM, AT(saved_run, sources.variant), NAMES(spinlock_variants) },
	{ "every_mutex", MEMBER_FLAG, AT(saved_run, sources.every_mutex) },
	{ "hooks", MEMBER_BITS, AT(saved_run, sources.hooks), NAMES(hook_terms) },
	{ "needless_hooks", MEMBER_BITS, AT(saved_run, sources.needless), NAMES(hook_terms) },
	{ "hook_failure", MEMBER_ENUM, AT(saved_run, sources.failure), NAMES(hook_failure_terms) },
	{ "blocked_ns", MEMBER_NUMBER, AT(saved_run, blocked.ns) },
	{ "lock_wait_ns", MEMBER_NUMBER, AT(saved_run, blocked.lock_ns) },
	{ "blocked_site", MEMBER_CHARS, AT(saved_run, blocked.site) },
	{ "blocked_site_ns", MEMBER_NUMBER, AT(saved_run, blocked.site_ns) },
	{ "doubts", MEMBER_BITS, AT(saved_run, run.doubts), NAMES(doubt_terms) },
	{ "lost", MEMBER_COUNTS, AT(saved_run, run.untimed), NAMES(untimed_terms) },
	{ "other_injected", MEMBER_NUMBER, AT(saved_run, run.other_delays.injected) },
	{ "other_injected_ns", MEMBER_NUMBER, AT(saved_run, run.other_delays.injected_ns) },
	{ "other_skipped_by", MEMBER_COUNTS, AT(saved_run, run.other_delays.skipped), NAMES(skip_terms) },
	{ "cut_short", MEMBER_FLAG, AT(saved_run, run.cut_short) },
	{ "left_running", MEMBER_FLAG, AT(saved_run, run.left_running) },
	{ "progress", MEMBER_TEXT, AT(saved_run, progress) },
	{ "operations", MEMBER_REAL, AT(saved_run, run.progress) },
	{ "metric", MEMBER_REAL, AT(saved_run, run.metric) },
	{ "hold_types", MEMBER_NUMBERS, AT(saved_run, hold_types), .limit = LOCKCTL_NR_TYPES },
	{ "needless_hold_types", MEMBER_NUMBERS, AT(saved_run, needless_hold_types), .limit = LOCKCTL_NR_TYPES },
	{ "hold_key", MEMBER_BITS, AT(saved_run, holds.key), NAMES(key_terms) },
	{ "hook_ns", MEMBER_NUMBER, AT(saved_run, holds.hook_ns) },
	{ "cpu_ns", MEMBER_NUMBER, AT(saved_run, run.holds.cpu_ns) },
	{ "lost_holds", MEMBER_COUNTS, AT(saved_run, run.holds.lost), NAMES(hold_loss_terms) },
	{}
};

static const struct member delay_row[] = {
	{ "run", MEMBER_NUMBER, AT(saved_delay, run) },
	{ "lock", MEMBER_TEXT, AT(saved_delay, delay.lock), .required = true },
	{ "delay_ns", MEMBER_NUMBER, AT(saved_delay, delay.ns), .required = true },
	{ "injected", MEMBER_NUMBER, AT(saved_delay, delay.result.injected) },
	{ "injected_ns", MEMBER_NUMBER, AT(saved_delay, delay.result.injected_ns) },
	{ "skipped_by", MEMBER_COUNTS, AT(saved_delay, delay.result.skipped), NAMES(skip_terms) },
	{}
};

static const struct member frame_row[] = {
	{ "address", MEMBER_ADDRESS, AT(named_addr, address), .required = true },
	{ "generation", MEMBER_NUMBER, AT(named_addr, generation) },
	{ "helper", MEMBER_FLAG, AT(named_addr, in_helper) },
	{ "module", MEMBER_TEXT, AT(named_addr, module) },
	{ "build_id", MEMBER_TEXT, AT(named_addr, build_id) },
	{ "label", MEMBER_TEXT, AT(named_addr, label) },
	{}
};

static const struct member stack_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_stack, id), .required = true },
	{ "frames", MEMBER_ADDRESSES, AT(saved_stack, frames), .required = true },
	{ "generations", MEMBER_NUMBERS, AT(saved_stack, generations), .limit = BIT_ULL(32) },
	{}
};

static const struct member lock_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_lock, id), .required = true },
	{ "address", MEMBER_ADDRESS, AT(saved_lock, identity.address), .required = true },
	{ "family", MEMBER_NUMBER, AT(saved_lock, identity.family), .limit = LOCKCTL_NR_TYPES },
	{ "cache", MEMBER_CHARS, AT(saved_lock, identity.cache) },
	{ "object_size", MEMBER_NUMBER, AT(saved_lock, identity.object_size) },
	{ "offset", MEMBER_NUMBER, AT(saved_lock, identity.offset) },
	{ "generation", MEMBER_NUMBER, AT(saved_lock, identity.generation) },
	{ "no_class", MEMBER_FLAG, AT(saved_lock, identity.no_class) },
	{ "label", MEMBER_TEXT, AT(saved_lock, names.label) },
	{ "class", MEMBER_TEXT, AT(saved_lock, names.class) },
	{ "aliases", MEMBER_TEXTS, AT(saved_lock, names.aliases) },
	{ "cpu", MEMBER_OPTIONAL, AT(saved_lock, cpu), .limit = LOCKCTL_MAX_CPUS },
	{ "object", MEMBER_TEXT, AT(saved_lock, object.name) },
	{ "object_id", MEMBER_NUMBER, AT(saved_lock, object.id) },
	{ "object_lead_ns", MEMBER_NUMBER, AT(saved_lock, object.lead_ns) },
	{ "several_objects", MEMBER_FLAG, AT(saved_lock, object.several) },
	{ "unknown_object", MEMBER_FLAG, AT(saved_lock, object.partial) },
	{}
};

static const struct member task_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_task, id), .required = true },
	{ "tid", MEMBER_NUMBER, AT(saved_task, task.tid) },
	{ "comm", MEMBER_CHARS, AT(saved_task, task.comm) },
	{ "start_time", MEMBER_NUMBER, AT(saved_task, task.start_time) },
	{ "exec_id", MEMBER_NUMBER, AT(saved_task, task.exec_id) },
	{}
};

static const struct member cgroup_row[] = {
	{ "id", MEMBER_NUMBER, AT(named_addr, address), .required = true },
	{ "path", MEMBER_TEXT, AT(named_addr, label) },
	{}
};

static const struct member wait_row[] = {
	{ "run", MEMBER_NUMBER, AT(saved_wait, run) },
	{ "slice", MEMBER_NUMBER, AT(saved_wait, row.key.slice), .limit = FORMAT_MAX_SLICES },
	{ "lock", MEMBER_OPTIONAL, AT(saved_wait, lock) },
	{ "lock_type", MEMBER_NUMBER, AT(saved_wait, row.key.type), .limit = LOCKCTL_NR_TYPES },
	{ "stack", MEMBER_OPTIONAL, AT(saved_wait, stack) },
	{ "task", MEMBER_OPTIONAL, AT(saved_wait, task) },
	{ "cgroup", MEMBER_OPTIONAL, AT(saved_wait, cgroup) },
	{ "context", MEMBER_ENUM, AT(saved_wait, row.key.context), NAMES(context_terms) },
	{ "owner", MEMBER_ENUM, AT(saved_wait, row.key.owner), NAMES(owner_terms) },
	{ "owner_task", MEMBER_OPTIONAL, AT(saved_wait, owner_task) },
	{ "owner_stack", MEMBER_OPTIONAL, AT(saved_wait, owner_stack) },
	{ "owner_site", MEMBER_OPTIONAL, AT(saved_wait, owner_site) },
	{ "open", MEMBER_FLAG, AT(saved_wait, row.key.open) },
	{ "catch_all", MEMBER_FLAG, AT(saved_wait, row.key.catch_all) },
	{ "count", MEMBER_NUMBER, AT(saved_wait, row.sums.count), .required = true },
	{ "failed", MEMBER_NUMBER, AT(saved_wait, row.sums.failed) },
	{ "total_ns", MEMBER_NUMBER, AT(saved_wait, row.sums.total_ns), .required = true },
	{ "min_ns", MEMBER_NUMBER, AT(saved_wait, row.sums.min_ns), .required = true },
	{ "max_ns", MEMBER_NUMBER, AT(saved_wait, row.sums.max_ns), .required = true },
	{ "sleep_ns", MEMBER_NUMBER, AT(saved_wait, row.sums.sleep_ns) },
	{ "max_at_ns", MEMBER_NUMBER, AT(saved_wait, row.sums.longest.start_ns) },
	{ "max_tid", MEMBER_OPTIONAL, AT(saved_wait, longest_tid), .limit = BIT_ULL(32) },
	{ "max_comm", MEMBER_CHARS, AT(saved_wait, row.sums.longest.comm) },
	{}
};

static const struct member hold_row[] = {
	{ "run", MEMBER_NUMBER, AT(saved_hold, wait.run) },
	{ "lock", MEMBER_OPTIONAL, AT(saved_hold, wait.lock) },
	{ "lock_type", MEMBER_NUMBER, AT(saved_hold, wait.row.key.type), .limit = LOCKCTL_NR_TYPES },
	{ "stack", MEMBER_OPTIONAL, AT(saved_hold, wait.stack) },
	{ "task", MEMBER_OPTIONAL, AT(saved_hold, wait.task) },
	{ "cgroup", MEMBER_OPTIONAL, AT(saved_hold, wait.cgroup) },
	{ "context", MEMBER_ENUM, AT(saved_hold, wait.row.key.context), NAMES(context_terms) },
	{ "owner_stack", MEMBER_OPTIONAL, AT(saved_hold, wait.owner_stack) },
	{ "open", MEMBER_FLAG, AT(saved_hold, wait.row.key.open) },
	{ "catch_all", MEMBER_FLAG, AT(saved_hold, wait.row.key.catch_all) },
	{ "sums", MEMBER_COUNTS, AT(saved_hold, sums), NAMES(hold_sum_terms), .nr_always = 2, .required = true },
	{ "max_ns", MEMBER_NUMBER, AT(saved_hold, wait.row.sums.max_ns) },
	{ "max_at_ns", MEMBER_NUMBER, AT(saved_hold, wait.row.sums.longest.start_ns) },
	{ "max_tid", MEMBER_OPTIONAL, AT(saved_hold, wait.longest_tid), .limit = BIT_ULL(32) },
	{ "max_comm", MEMBER_CHARS, AT(saved_hold, wait.row.sums.longest.comm) },
	{ "max_release", MEMBER_OPTIONAL, AT(saved_hold, release_site) },
	{ "lengths", MEMBER_NUMBERS, AT(saved_hold, lengths) },
	{}
};

static const struct member hold_use_row[] = {
	{ "run", MEMBER_NUMBER, AT(saved_hold_use, run) },
	{ "lock", MEMBER_NUMBER, AT(saved_hold_use, lock), .required = true },
	{ "cpu", MEMBER_NUMBER, AT(saved_hold_use, use.cpu), .limit = LOCKCTL_MAX_CPUS },
	{ "tid", MEMBER_NUMBER, AT(saved_hold_use, use.tid) },
	{ "acquired", MEMBER_NUMBER, AT(saved_hold_use, use.acquired) },
	{ "contended", MEMBER_NUMBER, AT(saved_hold_use, use.contended) },
	{ "hold_ns", MEMBER_NUMBER, AT(saved_hold_use, use.ns), .required = true },
	{}
};

static const struct member activity_row[] = {
	{ "kind", MEMBER_ENUM, AT(saved_activity, activity.kind), NAMES(activity_terms), .required = true },
	{ "lock", MEMBER_NUMBER, AT(saved_activity, lock), .required = true },
	{ "lock_type", MEMBER_NUMBER, AT(saved_activity, activity.type), .limit = LOCKCTL_NR_TYPES },
	{ "site", MEMBER_NUMBER, AT(saved_activity, site), .required = true },
	{ "inner", MEMBER_OPTIONAL, AT(saved_activity, inner) },
	{ "stack", MEMBER_OPTIONAL, AT(saved_activity, stack) },
	{ "count", MEMBER_NUMBER, AT(saved_activity, activity.count), .required = true },
	{ "ns", MEMBER_NUMBER, AT(saved_activity, activity.ns) },
	{}
};

static const struct member sampling_row[] = {
	{ "event", MEMBER_TEXT, AT(sampling, event), .required = true },
	{ "machine", MEMBER_TEXT, AT(sampling, machine), .required = true },
	{ "frequency", MEMBER_NUMBER, AT(sampling, frequency) },
	{ "period", MEMBER_NUMBER, AT(sampling, period) },
	{ "stack_depth", MEMBER_NUMBER, AT(sampling, stack_depth) },
	{ "precise", MEMBER_FLAG, AT(sampling, precise) },
	{ "timer", MEMBER_FLAG, AT(sampling, timer) },
	{ "fell_back", MEMBER_FLAG, AT(sampling, fell_back) },
	{ "timed", MEMBER_FLAG, AT(sampling, timed) },
	{ "spin", MEMBER_FLAG, AT(sampling, spin) },
	{ "spin_loops", MEMBER_FLAG, AT(sampling, spin_loops) },
	{ "busy_samples", MEMBER_NUMBER, AT(sampling, busy_samples) },
	{ "busy_ns", MEMBER_NUMBER, AT(sampling, busy_ns) },
	{ "throttled", MEMBER_NUMBER, AT(sampling, throttled) },
	{ "nested", MEMBER_NUMBER, AT(sampling, nested) },
	{ "skidded", MEMBER_NUMBER, AT(sampling, skidded) },
	{ "failed_cpus", MEMBER_NUMBER, AT(sampling, failed_cpus) },
	{ "lost_mappings", MEMBER_NUMBER, AT(sampling, lost_mappings) },
	{ "holding", MEMBER_TEXT, AT(sampling, holding.lock) },
	{ "watched", MEMBER_NUMBER, AT(sampling, holding.watched) },
	{ "holding_hooked", MEMBER_FLAG, AT(sampling, holding.hooked) },
	{ "crowded", MEMBER_FLAG, AT(sampling, holding.crowded) },
	{ "held_ns", MEMBER_NUMBER, AT(sampling, holding.held_ns) },
	{ "read_ns", MEMBER_NUMBER, AT(sampling, holding.read_ns) },
	{}
};

static const struct member dso_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_dso, id), .required = true },
	{ "kind", MEMBER_ENUM, AT(saved_dso, dso.kind), NAMES(dso_kinds) },
	{ "name", MEMBER_TEXT, AT(saved_dso, dso.name), .required = true },
	{ "path", MEMBER_TEXT, AT(saved_dso, dso.path) },
	{ "build_id", MEMBER_TEXT, AT(saved_dso, dso.build_id) },
	{ "size", MEMBER_NUMBER, AT(saved_dso, dso.size) },
	{ "mtime_ns", MEMBER_NUMBER, AT(saved_dso, dso.mtime_ns) },
	{}
};

static const struct member function_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_function, id), .required = true },
	{ "dso", MEMBER_NUMBER, AT(saved_function, dso), .required = true },
	{ "start", MEMBER_ADDRESS, AT(saved_function, function.start), .required = true },
	{ "size", MEMBER_NUMBER, AT(saved_function, function.size) },
	{ "name", MEMBER_TEXT, AT(saved_function, function.name), .required = true },
	{ "code", MEMBER_BYTES, AT(saved_function, function.code) },
	{}
};

static const struct member site_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_site, id), .required = true },
	{ "dso", MEMBER_NUMBER, AT(saved_site, dso), .required = true },
	{ "address", MEMBER_ADDRESS, AT(saved_site, address) },
	{ "function", MEMBER_OPTIONAL, AT(saved_site, function) },
	{}
};

static const struct member callchain_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_stack, id), .required = true },
	{ "sites", MEMBER_NUMBERS, AT(saved_stack, frames), .required = true },
	{}
};

static const struct member sample_row[] = {
	{ "run", MEMBER_OPTIONAL, AT(saved_sample, run) },
	{ "site", MEMBER_OPTIONAL, AT(saved_sample, site) },
	{ "callers", MEMBER_OPTIONAL, AT(saved_sample, callers) },
	{ "pid", MEMBER_NUMBER, AT(saved_sample, sample.key.pid) },
	{ "tid", MEMBER_NUMBER, AT(saved_sample, sample.key.tid) },
	{ "comm", MEMBER_CHARS, AT(saved_sample, sample.key.comm) },
	{ "cgroup", MEMBER_OPTIONAL, AT(saved_sample, cgroup) },
	{ "cpu", MEMBER_NUMBER, AT(saved_sample, sample.key.cpu) },
	{ "spinning", MEMBER_FLAG, AT(saved_sample, sample.key.spinning) },
	{ "spinner", MEMBER_OPTIONAL, AT(saved_sample, spinner) },
	{ "lock", MEMBER_OPTIONAL, AT(saved_sample, lock) },
	{ "lock_type", MEMBER_NUMBER, AT(saved_sample, sample.key.spin_type), .limit = LOCKCTL_NR_TYPES },
	{ "count", MEMBER_NUMBER, AT(saved_sample, sample.sums.count), .required = true },
	{ "events", MEMBER_NUMBER, AT(saved_sample, sample.sums.events), .required = true },
	{ "ns", MEMBER_NUMBER, AT(saved_sample, sample.sums.ns) },
	{}
};

static const struct member experiment_row[] = {
	{ "measure", MEMBER_ENUM, AT(experiment_data, metric_kind), NAMES(metric_terms), .required = true },
	{ "source", MEMBER_TEXT, AT(experiment_data, source) },
	{ "budget_ns", MEMBER_NUMBER, AT(experiment_data, budget_ns) },
	{ "site", MEMBER_TEXT, AT(experiment_data, site) },
	{ "move", MEMBER_TEXT, AT(experiment_data, move) },
	{}
};

static const struct member trial_row[] = {
	{ "id", MEMBER_NUMBER, AT(saved_trial, id), .required = true },
	{ "lock", MEMBER_TEXT, AT(saved_trial, trial.lock), .required = true },
	{ "method", MEMBER_ENUM, AT(saved_trial, trial.method), NAMES(method_terms), .required = true },
	{ "ended_by", MEMBER_ENUM, AT(saved_trial, trial.ending), NAMES(ending_terms), .required = true },
	{ "lock_types", MEMBER_NUMBERS, AT(saved_trial, types), .limit = LOCKCTL_NR_TYPES },
	{ "holds", MEMBER_NUMBER, AT(saved_trial, trial.holds) },
	{ "hold_ns", MEMBER_NUMBER, AT(saved_trial, trial.hold_ns) },
	{ "hold_deviation_ns", MEMBER_NUMBER, AT(saved_trial, trial.hold_deviation_ns) },
	{ "spoiled", MEMBER_NUMBER, AT(saved_trial, trial.spoiled) },
	{ "crowded", MEMBER_NUMBER, AT(saved_trial, trial.crowded) },
	{ "obstacle", MEMBER_TEXT, AT(saved_trial, trial.obstacle) },
	{}
};

static const struct member level_row[] = {
	{ "trial", MEMBER_NUMBER, AT(saved_level, trial), .required = true },
	{ "delay_ns", MEMBER_NUMBER, AT(saved_level, level.delay_ns) },
	{ "pause_ns", MEMBER_NUMBER, AT(saved_level, level.pause_ns) },
	{ "placebo", MEMBER_FLAG, AT(saved_level, level.placebo) },
	{}
};

static const struct member projection_row[] = {
	{ "trial", MEMBER_NUMBER, AT(saved_projection, trial), .required = true },
	{ "windows", MEMBER_NUMBER, AT(saved_projection, projection.windows) },
	{ "traced_ns", MEMBER_NUMBER, AT(saved_projection, projection.traced_ns) },
	{ "acquired", MEMBER_NUMBER, AT(saved_projection, projection.acquired) },
	{ "sections", MEMBER_NUMBER, AT(saved_projection, projection.sections) },
	{ "fixable_ns", MEMBER_NUMBER, AT(saved_projection, projection.fixable_ns) },
	{ "cycle_ns", MEMBER_NUMBER, AT(saved_projection, projection.cycle_ns) },
	{ "hold_ns", MEMBER_NUMBER, AT(saved_projection, projection.hold_ns) },
	{ "not_replayed", MEMBER_NUMBER, AT(saved_projection, projection.not_replayed) },
	{ "missed_calls", MEMBER_NUMBER, AT(saved_projection, projection.missed_calls) },
	{ "held_share", MEMBER_REAL, AT(saved_projection, projection.held_share) },
	{ "waiters", MEMBER_REAL, AT(saved_projection, projection.waiters) },
	{ "others_cpus", MEMBER_REAL, AT(saved_projection, projection.others_cpus) },
	{ "hooks_share", MEMBER_REAL, AT(saved_projection, projection.hooks_share) },
	{ "fidelity", MEMBER_REAL, AT(saved_projection, projection.fidelity) },
	{ "hookless_speed", MEMBER_REAL, AT(saved_projection, projection.hookless_speed) },
	{ "stuck_share", MEMBER_REAL, AT(saved_projection, projection.stuck_share) },
	{ "sharing_ns", MEMBER_NUMBER, AT(saved_projection, projection.sharing_ns) },
	{ "second_trace", MEMBER_FLAG, AT(saved_projection, projection.second_trace) },
	{}
};

static const struct term fix_terms[] = {
	[FIX_SHORTER] = { "shorter" },
	[FIX_MOVED] = { "moved" },
	[FIX_UNCONTENDED] = { "uncontended" },
	[FIX_LONGER] = { "longer" },
};

static const struct member point_row[] = {
	{ "trial", MEMBER_NUMBER, AT(saved_point, trial), .required = true },
	{ "fix", MEMBER_ENUM, AT(saved_point, point.fix.kind), NAMES(fix_terms), .required = true },
	{ "cut", MEMBER_REAL, AT(saved_point, point.fix.cut) },
	{ "delay_ns", MEMBER_NUMBER, AT(saved_point, point.fix.delay_ns) },
	{ "users", MEMBER_REAL, AT(saved_point, point.users), .required = true },
	{ "margin", MEMBER_REAL, AT(saved_point, point.margin) },
	{ "others", MEMBER_REAL, AT(saved_point, point.others), .required = true },
	{ "next", MEMBER_TEXT, AT(saved_point, point.next) },
	{}
};

static const struct member epoch_row[] = {
	{ "trial", MEMBER_NUMBER, AT(saved_epoch, trial), .required = true },
	{ "round", MEMBER_NUMBER, AT(saved_epoch, epoch.round), .required = true },
	{ "level", MEMBER_NUMBER, AT(saved_epoch, epoch.level), .required = true },
	{ "ns", MEMBER_NUMBER, AT(saved_epoch, epoch.ns), .required = true },
	{ "figure", MEMBER_REAL, AT(saved_epoch, epoch.figure) },
	{ "use", MEMBER_COUNTS, AT(saved_epoch, epoch.use), NAMES(uses), .nr_always = 1 },
	{ "tasks", MEMBER_NUMBER, AT(saved_epoch, epoch.tasks) },
	{ "instances", MEMBER_REAL, AT(saved_epoch, epoch.instances) },
	{ "unwatched", MEMBER_FLAG, AT(saved_epoch, epoch.unwatched) },
	{}
};

static const struct member late_name_row[] = {
	{ "unnamed", MEMBER_NUMBER, AT(saved_late_name, unnamed), .required = true },
	{ "named", MEMBER_NUMBER, AT(saved_late_name, named), .required = true },
	{}
};

static const struct member segment_row[] = {
	{}
};

static const struct member end_row[] = {
	{ "rows", MEMBER_COUNTS, AT(saved_end, rows), .names = format_row_names,
	  .nr_names = ROW_END, .nr_always = ROW_SAMPLING, .required = true },
	{ "count", MEMBER_NUMBER, AT(saved_end, count), .required = true },
	{ "total_ns", MEMBER_NUMBER, AT(saved_end, total_ns), .required = true },
	{ "samples", MEMBER_NUMBER, AT(saved_end, samples) },
	{}
};

const struct member *const format_rows[NR_ROW_TYPES] = {
	[ROW_RUN] = run_row,
	[ROW_DELAY] = delay_row,
	[ROW_FRAME] = frame_row,
	[ROW_STACK] = stack_row,
	[ROW_LOCK] = lock_row,
	[ROW_TASK] = task_row,
	[ROW_CGROUP] = cgroup_row,
	[ROW_WAIT] = wait_row,
	[ROW_SAMPLING] = sampling_row,
	[ROW_DSO] = dso_row,
	[ROW_FUNCTION] = function_row,
	[ROW_SITE] = site_row,
	[ROW_CALLCHAIN] = callchain_row,
	[ROW_SAMPLE] = sample_row,
	[ROW_EXPERIMENT] = experiment_row,
	[ROW_TRIAL] = trial_row,
	[ROW_LEVEL] = level_row,
	[ROW_EPOCH] = epoch_row,
	[ROW_PROJECTION] = projection_row,
	[ROW_POINT] = point_row,
	[ROW_LATE_NAME] = late_name_row,
	[ROW_HOLD] = hold_row,
	[ROW_HOLD_USE] = hold_use_row,
	[ROW_ACTIVITY] = activity_row,
	[ROW_SEGMENT] = segment_row,
	[ROW_END] = end_row,
};

struct u64_list types_to_list(u64 types)
{
	struct u64_list list = {};

	for (u32 type = 0; type < LOCKCTL_NR_TYPES; type++)
		if (types & BIT_ULL(type))
			*append(&list) = type;
	return list;
}

u64 types_from_list(const struct u64_list *list)
{
	u64 types = 0;

	for (size_t i = 0; i < list->count; i++)
		types |= BIT_ULL(list->items[i]);
	return types;
}
