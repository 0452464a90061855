// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif

#include "counters.h"
#include "hooks.h"

/* Only its own CPU writes to it, with interrupts off. */
struct counter_gate {
	bool open;			/* the target is running */
	struct {
		u64 event_id;
		u64 mark;		/* the count of that event when it was last read */
		u64 kept;
	} of[LOCKCTL_MAX_COUNTERS];
};

static u64 count_here(struct perf_event *event)
{
	if (event->state == PERF_EVENT_STATE_ACTIVE && event->oncpu == raw_smp_processor_id())
		event->pmu->read(event);
	return local64_read(&event->count);
}

/*
 * Interrupts are off. The differences are plain ones on purpose: a step back reaches
 * the sum as such, and the tool alone decides what it means.
 */
static void settle(struct counters *counters, bool open)
{
	struct counter_gate *gate = this_cpu_ptr(counters->gates);
	unsigned int i;

	for (i = 0; i < counters->nr; i++) {
		struct perf_event *event = events_here(&counters->list[i]);
		u64 count, mark;

		if (!event)
			continue;
		count = count_here(event);
		mark = event->id == gate->of[i].event_id ? gate->of[i].mark : 0;
		if (gate->open)
			WRITE_ONCE(gate->of[i].kept, gate->of[i].kept + count - mark);
		gate->of[i].event_id = event->id;
		gate->of[i].mark = count;
	}
	gate->open = open;
}

/* Never the idle task, so a CPU has settled with its old counters before it goes offline. */
static bool is_counted(const struct counters *counters, struct task_struct *task)
{
	return !is_idle_task(task) && target_has_task(counters->target, task);
}

/* Runs under the run queue's lock, with interrupts off, and follows the rules of probes.h. */
static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct counters *counters = data;
	bool open = is_counted(counters, next);

	if (open != this_cpu_ptr(counters->gates)->open)
		settle(counters, open);
}

static void settle_for_current(void *data)
{
	struct counters *counters = data;

	settle(counters, is_counted(counters, current));
}

static void settle_after_move(struct work_struct *work)
{
	on_each_cpu(settle_for_current, container_of(work, struct counters, after_move), true);
}

/* A task can change its cgroup without a switch. Task context, under a lock of cgroups. */
static void probe_move(void *data, struct cgroup *cgroup, const char *path,
		       struct task_struct *task, bool whole_process)
{
	struct counters *counters = data;

	schedule_work(&counters->after_move);
}

/* As in probes.c. */
static void __maybe_unused check_prototypes(void)
{
	check_trace_callback_type_sched_switch(probe_switch);
#ifdef CONFIG_CGROUPS
	check_trace_callback_type_cgroup_attach_task(probe_move);
#endif
}

static int hook(struct counters *counters)
{
	int err = hook_attach(HOOK_SWITCH, probe_switch, counters);

	counters->follows_switches = !err;
	if (err || !table_exists(&counters->target->cgroups))
		return err;
	err = hook_attach(HOOK_CGROUP_ATTACH, probe_move, counters);
	counters->follows_moves = !err;
	return err;
}

struct counters *counters_alloc(const struct target *target, unsigned int nr)
{
	struct counters *counters = kvzalloc(struct_size(counters, list, nr), GFP_KERNEL);

	if (counters) {
		counters->target = target;
		counters->nr = nr;
		INIT_WORK(&counters->after_move, settle_after_move);
	}
	return counters;
}

int counters_open(struct counters *counters)
{
	unsigned int i;
	int err;

	for (i = 0; i < counters->nr; i++) {
		counters->list[i].target = counters->target;
		err = events_init(&counters->list[i]);
		if (err == -ENOMEM)
			return err;
		counters->errors[i] = -err;
	}
	if (!target_picks_tasks(counters->target))
		return 0;
	counters->gates = alloc_percpu(struct counter_gate);
	return counters->gates ? hook(counters) : -ENOMEM;
}

static void unhook(struct counters *counters)
{
	if (counters->follows_switches)
		hook_detach(HOOK_SWITCH, probe_switch, counters);
	if (counters->follows_moves)
		hook_detach(HOOK_CGROUP_ATTACH, probe_move, counters);
	counters->follows_switches = false;
	counters->follows_moves = false;
}

void counters_free(struct counters *counters)
{
	unsigned int i;

	unhook(counters);
	if (counters->gates)
		tracepoint_synchronize_unregister();
	cancel_work_sync(&counters->after_move);
	for (i = 0; i < counters->nr; i++)
		events_deinit(&counters->list[i]);
	free_percpu(counters->gates);
	kvfree(counters);
}

void counters_start(struct counters *counters)
{
	unsigned int i;

	if (counters->gates)
		on_each_cpu(settle_for_current, counters, true);
	for (i = 0; i < counters->nr; i++)
		events_start(&counters->list[i]);
}

void counters_stop(struct counters *counters)
{
	unsigned int i;

	for (i = 0; i < counters->nr; i++)
		events_stop(&counters->list[i]);
	unhook(counters);
}

bool counters_cover(const struct counters *counters, unsigned int cpu)
{
	unsigned int i;

	for (i = 0; i < counters->nr; i++)
		if (events_cover(&counters->list[i], cpu))
			return true;
	return false;
}

struct lockctl_reading counters_read(struct counters *counters, unsigned int n, unsigned int cpu)
{
	struct lockctl_reading reading = events_read(&counters->list[n], cpu);

	if (!counters->gates)
		return reading;
	/* A CPU that is offline has switched away from the target already. */
	smp_call_function_single(cpu, settle_for_current, counters, true);
	reading.count = READ_ONCE(per_cpu_ptr(counters->gates, cpu)->of[n].kept);
	return reading;
}
