// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/cpu.h>
#include <linux/lockdep.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif

#include "lib/compat.h"
#include "lib/tracepoints.h"
#include "pmu/counters.h"

/* Accumulates counts only while the target runs. Written by its own CPU, with interrupts off. */
struct counter_gate {
	bool open;			/* the target is running */
	struct {
		u64 event_id;
		struct lockctl_reading last;	/* the previous reading of that event */
		struct lockctl_reading total;
	} of[LOCKCTL_MAX_COUNTERS];
};

/*
 * perf_event_read_local() is not exported. An event's times are as of its last change of state,
 * which only this CPU makes, and we never ask perf to bring them up to date from another.
 */
static struct lockctl_reading read_local(struct perf_event *event, u64 now)
{
	bool running = event->state == PERF_EVENT_STATE_ACTIVE;
	u64 since = 0;

	if (event->state >= PERF_EVENT_STATE_INACTIVE)
		since = max_t(s64, now + compat_event_clock_offset(event) - event->tstamp, 0);
	if (running && event->oncpu == raw_smp_processor_id())
		event->pmu->read(event);
	return (struct lockctl_reading){
		.count = local64_read(&event->count),
		.enabled_ns = event->total_time_enabled + since,
		.running_ns = event->total_time_running + (running ? since : 0),
	};
}

/*
 * The differences are deliberately not clamped: if a counter steps back, so does the total, and
 * the tool decides what that means.
 */
static void add_delta(struct lockctl_reading *total, const struct lockctl_reading *from,
		      const struct lockctl_reading *to)
{
	total->count += to->count - from->count;
	total->enabled_ns += to->enabled_ns - from->enabled_ns;
	total->running_ns += to->running_ns - from->running_ns;
}

static void update_gate(struct counters *counters, bool open)
{
	struct counter_gate *gate = this_cpu_ptr(counters->gates);
	u64 now = local_clock();
	unsigned int i;

	lockdep_assert_irqs_disabled();

	for (i = 0; i < counters->nr; i++) {
		struct perf_event *event = events_this_cpu(&counters->list[i]);
		struct lockctl_reading reading;

		if (!event)
			continue;
		reading = read_local(event, now);
		if (event->id != gate->of[i].event_id)
			gate->of[i].last = (struct lockctl_reading){};
		if (gate->open)
			add_delta(&gate->of[i].total, &gate->of[i].last, &reading);
		gate->of[i].event_id = event->id;
		gate->of[i].last = reading;
	}
	gate->open = open;
}

/* The idle task is never counted, so a CPU closes its gate before it goes offline. */
static bool is_counted(const struct counters *counters, struct task_struct *task)
{
	return !is_idle_task(task) && lc_target_has_task(counters->target, task);
}

/* Runs under the runqueue lock, with interrupts off, in probe context: see probe/probe.h. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct counters *counters = data;
	bool open = is_counted(counters, next);

	lockdep_assert_irqs_disabled();

	if (open != this_cpu_ptr(counters->gates)->open)
		update_gate(counters, open);
}

static void update_gate_for_current(void *data)
{
	struct counters *counters = data;

	update_gate(counters, is_counted(counters, current));
}

static void update_gate_after_move(struct work_struct *work)
{
	on_each_cpu(update_gate_for_current, container_of(work, struct counters, after_move), true);
}

/* A task can change its cgroup without a context switch. Task context, under a cgroup lock. */
static void probe_move(void *data, struct cgroup *cgroup, const char *path,
		       struct task_struct *task, bool whole_process)
{
	struct counters *counters = data;
	unsigned long flags;

	/* A task mostly moves itself, and may then run for long before the work does. */
	local_irq_save(flags);
	update_gate_for_current(counters);
	local_irq_restore(flags);
	schedule_work(&counters->after_move);
}

/* As in probe/attach.c. */
static void __maybe_unused check_prototypes(void)
{
	check_trace_callback_type_sched_switch(probe_switch);
#ifdef CONFIG_CGROUPS
	check_trace_callback_type_cgroup_attach_task(probe_move);
#endif
}

static int attach_probes(struct counters *counters)
{
	int err = lc_tracepoint_attach(TP_SWITCH, probe_switch, counters);

	counters->follows_switches = !err;
	if (err || !table_exists(&counters->target->cgroups))
		return err;
	err = lc_tracepoint_attach(TP_CGROUP_ATTACH, probe_move, counters);
	counters->follows_moves = !err;
	return err;
}

struct counters *lc_counters_alloc(const struct target *target, unsigned int nr)
{
	struct counters *counters = kvzalloc(struct_size(counters, list, nr), GFP_KERNEL);

	if (counters) {
		counters->target = target;
		counters->nr = nr;
		INIT_WORK(&counters->after_move, update_gate_after_move);
	}
	return counters;
}

int lc_counters_open(struct counters *counters)
{
	unsigned int i;
	int err;

	for (i = 0; i < counters->nr; i++) {
		counters->list[i].target = counters->target;
		counters->list[i].some_cpus = true;
		err = lc_events_init(&counters->list[i]);
		if (err == -ENOMEM)
			return err;
		counters->errors[i] = -err;
	}
	if (!target_filters_tasks(counters->target))
		return 0;
	counters->gates = alloc_percpu(struct counter_gate);
	return counters->gates ? attach_probes(counters) : -ENOMEM;
}

static void detach_probes(struct counters *counters)
{
	if (counters->follows_switches)
		lc_tracepoint_detach(TP_SWITCH, probe_switch, counters);
	if (counters->follows_moves)
		lc_tracepoint_detach(TP_CGROUP_ATTACH, probe_move, counters);
	counters->follows_switches = false;
	counters->follows_moves = false;
}

void lc_counters_free(struct counters *counters)
{
	unsigned int i;

	detach_probes(counters);
	if (counters->gates)
		tracepoint_synchronize_unregister();
	cancel_work_sync(&counters->after_move);
	for (i = 0; i < counters->nr; i++)
		lc_events_deinit(&counters->list[i]);
	free_percpu(counters->gates);
	kvfree(counters);
}

void lc_counters_start(struct counters *counters)
{
	unsigned int i;

	if (counters->gates)
		on_each_cpu(update_gate_for_current, counters, true);
	for (i = 0; i < counters->nr; i++)
		lc_events_start(&counters->list[i]);
}

void lc_counters_stop(struct counters *counters)
{
	unsigned int i;

	for (i = 0; i < counters->nr; i++)
		lc_events_stop(&counters->list[i]);
	detach_probes(counters);
}

bool lc_counters_cover(const struct counters *counters, unsigned int cpu)
{
	unsigned int i;

	for (i = 0; i < counters->nr; i++)
		if (lc_events_cover(&counters->list[i], cpu))
			return true;
	return false;
}

struct gate_read {
	struct counters *counters;
	unsigned int n;
	struct lockctl_reading reading;
};

/* Runs on the gate's own CPU, so that the count and the times are consistent. */
static void read_gate(void *data)
{
	struct gate_read *read = data;

	update_gate_for_current(read->counters);
	read->reading = this_cpu_ptr(read->counters->gates)->of[read->n].total;
}

struct lockctl_reading lc_counters_read(struct counters *counters, unsigned int n, unsigned int cpu)
{
	struct gate_read read = { counters, n };

	if (!counters->gates)
		return lc_events_read(&counters->list[n], cpu);
	cpus_read_lock();
	/* A CPU that is offline has switched away from the target already. */
	if (smp_call_function_single(cpu, read_gate, &read, true))
		read.reading = per_cpu_ptr(counters->gates, cpu)->of[n].total;
	cpus_read_unlock();
	return read.reading;
}
