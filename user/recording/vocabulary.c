// SPDX-License-Identifier: GPL-2.0-only
#include "recording/vocabulary.h"

/* The text completes "FILE has no ...". A query can do without a key that has none. */
const struct term key_terms[] = {
	{ "lock", "locks" },
	{ "stack", "stacks" },
	{ "task", "tasks" },
	{ "class" },
	{ "cgroup", "cgroups" },
	{ "owner", "owners" },
	{ "owner_stack" },
	{ "length", "wait time histograms" },
};

const struct term doubt_terms[] = {
	{ "clock", "the kernel marked the TSC unstable during the run, or the system was suspended, so times may be wrong; measure again" },
	{ "stacks", "lockctl's unwinder disagreed with the kernel's and was disabled, so some stacks may be wrong; the next run will use the kernel's unwinder" },
};

/* The text names the waits that only this hook can time. */
const struct term hook_terms[] = {
	[LOCKCTL_HOOK_SPINLOCK] = { "spinlock", "a spinlock's first waiter" },
	[LOCKCTL_HOOK_RWLOCK] = { "rwlock", "rwlock readers in interrupts" },
	[LOCKCTL_HOOK_RWSEM] = { "rwsem", "rwsem spinning" },
	[LOCKCTL_HOOK_PERCPU_RWSEM] = { "percpu-rwsem", "percpu-rwsem writers behind readers" },
	[LOCKCTL_HOOK_SOCKET] = { "socket", "socket locks" },
	[LOCKCTL_HOOK_FOLIO] = { "folio", "folio locks" },
	[LOCKCTL_HOOK_BIT] = { "bitlock", "buffer and bit locks" },
	[LOCKCTL_HOOK_VMA] = { "vma", "per-VMA locks" },
};

/* The text completes "... because", and says what to do. */
const struct term hook_failure_terms[] = {
	[HOOKS_NOT_TRIED] = { "not_tried", "the recording has only the tracepoints; record it again" },
	[HOOKS_NOT_WANTED] = { "not_wanted", "of --source tracepoints; leave it out" },
	[HOOKS_NO_FTRACE] = { "no_ftrace", "the function tracer is not available; set CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE, on x86-64, arm64 or ppc64le" },
	[HOOKS_NO_SYMBOLS] = { "no_symbols", "the kernel's addresses are hidden; set kernel.kptr_restrict to 1, or pass --vmlinux" },
	[HOOKS_DISABLED] = { "disabled", "kernel.ftrace_enabled is 0; set it to 1" },
	[HOOKS_BUSY] = { "busy", "a live patch, kprobe or BPF fexit program has the slow path; remove it (see enabled_functions in tracefs)" },
	[HOOKS_NO_SITE] = { "no_site", "the slow path is inlined or has no ftrace site; build the kernel without LTO" },
};

const struct term target_terms[] = {
	[TARGET_UNKNOWN] = { "unknown" },
	[TARGET_COMMAND] = { "command", "the command" },
	[TARGET_MACHINE] = { "machine", "the machine" },
	[TARGET_TASKS] = { "tasks", "chosen tasks" },
};

/* The text is shown in place of a task or a cgroup. */
const struct term context_terms[] = {
	[LOCKCTL_CONTEXT_TASK] = { "task" },
	[LOCKCTL_CONTEXT_SOFTIRQ] = { "softirq", "(softirq)" },
	[LOCKCTL_CONTEXT_HARDIRQ] = { "hardirq", "(hardirq)" },
	[LOCKCTL_CONTEXT_NMI] = { "nmi", "(nmi)" },
};

/* The text is shown in place of the owner's name. */
const struct term owner_terms[] = {
	[LOCKCTL_OWNER_UNKNOWN] = { "unknown", "(unknown)" },
	[LOCKCTL_OWNER_TASK] = { "task" },
	[LOCKCTL_OWNER_READERS] = { "readers", "(readers)" },
	[LOCKCTL_OWNER_INTERRUPT] = { "interrupt", "(interrupt)" },
};

/* The text completes "N waits ...". */
const struct term untimed_terms[] = {
	[LOCKCTL_UNTIMED_NO_BEGIN] = { "no_begin", "not timed: began before the run" },
	[LOCKCTL_UNTIMED_NO_SLOT] = { "no_slot", "not timed: too many tasks asleep on locks" },
	[LOCKCTL_UNTIMED_TOO_DEEP] = { "too_deep", "not timed: nested too deeply" },
	[LOCKCTL_UNTIMED_RECURSION] = { "recursion", "not timed: happened inside a probe" },
};

/* The text completes "N holds ...". */
const struct term hold_loss_terms[] = {
	[LOCKCTL_HOLD_NO_ACQUIRE] = { "no_acquire", "not timed: acquired before the run, or by another task" },
	[LOCKCTL_HOLD_NO_RELEASE] = { "no_release", "not timed: released by another task" },
	[LOCKCTL_HOLD_TOO_DEEP] = { "too_deep", "not timed: more than 32 locks were held at once" },
	[LOCKCTL_HOLD_NO_SLOT] = { "no_slot", "not timed: too many locks were held by tasks off the CPU" },
	[LOCKCTL_HOLD_RECURSION] = { "recursion", "not timed: happened inside a probe" },
};

_Static_assert(LOCKCTL_MAX_HELD == 32, "a message has the old limit");

const struct term hold_sum_terms[] = {
	[LOCKCTL_SUM_ACQUIRED] = { "acquired" },
	[LOCKCTL_SUM_HOLD_NS] = { "hold_ns" },
	[LOCKCTL_SUM_CONTENDED] = { "contended" },
	[LOCKCTL_SUM_WAITED_NS] = { "waited_ns" },
	[LOCKCTL_SUM_CAUSED_NS] = { "caused_ns" },
	[LOCKCTL_SUM_INNER_NS] = { "inner_ns" },
	[LOCKCTL_SUM_ASLEEP_NS] = { "asleep_ns" },
	[LOCKCTL_SUM_PREEMPTED_NS] = { "preempted_ns" },
	[LOCKCTL_SUM_RETAKEN] = { "retaken" },
	[LOCKCTL_SUM_RETAKEN_CAUSED_NS] = { "retaken_caused_ns" },
};

const struct term activity_terms[] = {
	[LOCKCTL_ACTIVITY_NONE] = { "none" },
	[LOCKCTL_ACTIVITY_WAIT] = { "wait" },
	[LOCKCTL_ACTIVITY_SLEEP] = { "sleep" },
	[LOCKCTL_ACTIVITY_RUN] = { "run" },
};

/* The text follows a count of skipped delays. */
const struct term skip_terms[] = {
	[LOCKCTL_SKIP_BUDGET] = { "budget", "over the rate limit" },
	[LOCKCTL_SKIP_LEASE] = { "lease", "while lockctl was not running" },
	[LOCKCTL_SKIP_NMI] = { "nmi", "in NMI" },
};

/* The text is the heading of the metric's column. */
const struct term metric_terms[] = {
	[METRIC_ELAPSED] = { "elapsed", "time/run" },
	[METRIC_HIGHER] = { "higher_metric", "metric" },
	[METRIC_LOWER] = { "lower_metric", "metric" },
	[METRIC_PROGRESS] = { "progress", "progress/s" },
};

/* The text follows the name of the lock. */
const struct term method_terms[] = {
	[METHOD_NONE] = { "none", "not delayed" },
	[METHOD_END] = { "contention_end", "delayed at contention_end" },
	[METHOD_TIMER] = { "timer", "delayed by pausing the owner from a timer" },
	[METHOD_RELEASE] = { "release", "delayed before each release" },
};

/* The text says why the trial stopped. */
const struct term ending_terms[] = {
	[ENDING_SETTLED] = { "settled", "more rounds would not change the result" },
	[ENDING_BUDGET] = { "budget", "the --budget was used up" },
	[ENDING_INTERRUPTED] = { "interrupted", "lockctl was interrupted" },
	[ENDING_WORKLOAD] = { "workload", "the workload exited" },
	[ENDING_FAILURE] = { "failure", "a run failed" },
};
