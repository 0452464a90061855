// SPDX-License-Identifier: GPL-2.0-only
/* A CPU logs with interrupts off, so an IPI opens or closes its window, and needs no grace period. */
#include <linux/cpu.h>
#include <linux/interrupt.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>

#include "core/dispatch.h"
#include "lib/tracepoints.h"
#include "trace/callees.h"
#include "trace/trace.h"

#define MIN_EVENTS		SZ_4K
#define MAX_EVENTS		SZ_256K
#define MAX_EVENTS_IN_ALL	SZ_2M

#define CALIBRATION_BATCHES	33
#define PAIRS_PER_BATCH		16

DEFINE_PER_CPU(struct trace_cpu, lc_trace_cpus);

static struct trace *attached;

static void fill_lookup(struct slab_lookup *lookup, struct lockctl_trace_event *acquire)
{
	lc_slab_lookup_fill(lookup, acquire->object, 0);
	acquire->class_id = FIELD_GET(KIND_CLASS, lookup->kind);
	if (!test_bit(acquire->class_id, attached->classes))
		set_bit(acquire->class_id, attached->classes);
}

/*
 * A miss in @lookup takes too long to leave to the calibration, and so does unwinding from a lock
 * helper. These log their own time. Interrupts are off, and were as in @flags before.
 * pfn_valid() and the unwinder use RCU, and so lockdep, which must be told that.
 */
static noinline void describe_acquire(struct slab_lookup *lookup, struct lockctl_trace_event *acquire,
				      unsigned long flags)
{
	const struct ranges *helpers = raw_cpu_read(lc_trace_cpus.helpers);
	struct lockctl_trace_event *event = raw_cpu_read(lc_trace_cpus.next);
	bool is_valid = slab_lookup_is_valid(lookup, acquire->object, 0);
	bool in_helper = helpers && ranges_contain_call(helpers, acquire->site);

	acquire->class_id = is_valid ? FIELD_GET(KIND_CLASS, lookup->kind) : CLASS_NONE;
	if ((is_valid && !in_helper) || !rcu_is_watching())
		return;
	if (!raw_irqs_disabled_flags(flags))
		trace_hardirqs_off();
	if (!is_valid)
		fill_lookup(lookup, acquire);
	raw_cpu_write(lc_trace_cpus.next, event + 1);
	event->kind = LOCKCTL_TRACE_OVERHEAD;
	event->site = !in_helper ? 0 :
		      lc_helpers_find_caller(helpers, &attached->buffers[raw_smp_processor_id()].backtrace,
					     acquire->site);
	event->ns = stamp_now();
	if (!raw_irqs_disabled_flags(flags))
		trace_hardirqs_on();
}

void lc_trace_acquired(unsigned long lock, unsigned long site, unsigned int type, u64 asked)
{
	unsigned long flags = compat_irq_save();
	struct lockctl_trace_event *event = trace_reserve(LOCKCTL_TRACE_ACQUIRE);
	struct slab_lookup *lookup;

	if (event) {
		event->object = lock;
		event->site = site;
		event->type = trace_type(type, flags);
		event->value = clamp_t(s64, event->ns - asked, 0, U32_MAX);
		lookup = raw_cpu_read(lc_trace_cpus.lookups) + hash_long(lock, TRACE_LOOKUP_BITS);
		if (likely(slab_lookup_is_valid(lookup, lock, 0) && !raw_cpu_read(lc_trace_cpus.helpers)))
			event->class_id = FIELD_GET(KIND_CLASS, lookup->kind);
		else
			describe_acquire(lookup, event, flags);
	}
	compat_irq_restore(flags);
}

static void set_affinity(struct lockctl_trace_event *event, const struct task_struct *task)
{
	const struct cpumask *allowed = READ_ONCE(task->cpus_ptr);
	unsigned int i;

	event->object = 0;
	for (i = 0; i < BITS_TO_LONGS(nr_cpu_ids); i++)
		event->object |= cpumask_bits(allowed)[i];
	event->site = cpumask_first(allowed) | (u64)cpumask_last(allowed) << 32;
}

/* Interrupts are off. */
static void log_switch(const struct trace *trace, struct task_struct *next, unsigned int flags)
{
	struct lockctl_trace_event *event = trace_reserve(LOCKCTL_TRACE_SWITCH);
	const struct target *target = &trace->capture->target;

	if (!event)
		return;
	event->value = next->pid;
	event->type = flags;
	if (is_idle_task(next))
		return;
	set_affinity(event, next);
	if (next->tgid != trace->client && target_has_cpu(target, raw_smp_processor_id()) &&
	    lc_target_has_task(target, next))
		event->type |= LOCKCTL_SWITCH_TO_TARGET;
}

static void probe_switch(void *trace, bool preempt, struct task_struct *prev, struct task_struct *next,
			 unsigned int prev_state)
{
	log_switch(trace, next,
		   preempt || !prev_state ? 0 :
		   prev_state & TASK_DEAD ? LOCKCTL_SWITCH_EXITS : LOCKCTL_SWITCH_SLEEPS);
}

static void log_wake(const struct task_struct *task, unsigned int flags)
{
	unsigned long irq_flags = compat_irq_save();
	struct lockctl_trace_event *event = trace_reserve(LOCKCTL_TRACE_WAKE);

	if (event) {
		event->value = task->pid;
		event->type = flags;
	}
	compat_irq_restore(irq_flags);
}

/* A packet to the local host is received by a softirq, but on behalf of the task that sent it. */
static void probe_waking(void *unused, struct task_struct *task)
{
	bool by_task = in_task() || (!in_hardirq() && raw_cpu_read(lc_trace_cpus.in_receive_softirq));

	log_wake(task, by_task && !is_idle_task(current) ? 0 : LOCKCTL_WAKE_BY_INTERRUPT);
}

static void probe_wakeup_new(void *unused, struct task_struct *task)
{
	log_wake(task, LOCKCTL_WAKE_NEW);
}

static void probe_softirq_entry(void *unused, unsigned int vector)
{
	this_cpu_write(lc_trace_cpus.in_receive_softirq, vector == NET_RX_SOFTIRQ);
}

static const struct {
	enum tracepoint_id id;
	void *probe;
} probes[] = {
	{ TP_SWITCH, probe_switch },
	{ TP_WAKING, probe_waking },
	{ TP_WAKEUP_NEW, probe_wakeup_new },
	{ TP_SOFTIRQ_ENTRY, probe_softirq_entry },
};

static void detach_probes(struct trace *trace, unsigned int nr)
{
	while (nr--)
		lc_tracepoint_detach(probes[nr].id, probes[nr].probe, trace);
	tracepoint_synchronize_unregister();
}

static void set_buffers(const struct trace *trace)
{
	unsigned int n;

	for_each_possible_cpu(n) {
		struct trace_cpu *cpu = per_cpu_ptr(&lc_trace_cpus, n);

		cpu->events = trace ? trace->buffers[n].events : NULL;
		cpu->lookups = trace ? trace->buffers[n].lookups : NULL;
		cpu->helpers = trace && trace->helpers.nr ? &trace->helpers : NULL;
	}
}

int lc_trace_attach(struct trace *trace)
{
	unsigned int i;
	int err;

	lockdep_assert_held(&lc_dispatch_mutex);

	check_trace_callback_type_sched_switch(probe_switch);
	check_trace_callback_type_sched_waking(probe_waking);
	check_trace_callback_type_sched_wakeup_new(probe_wakeup_new);
	check_trace_callback_type_softirq_entry(probe_softirq_entry);
	if (attached)
		return -EALREADY;
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		err = lc_tracepoint_attach(probes[i].id, probes[i].probe, trace);
		if (err) {
			detach_probes(trace, i);
			return err;
		}
	}
	attached = trace;
	set_buffers(trace);
	return 0;
}

int lc_trace_attach_callees(struct trace *trace)
{
	return trace->callees ? lc_callees_attach(trace->callees, &trace->costs.call) : 0;
}

void lc_trace_detach(struct trace *trace)
{
	lockdep_assert_held(&lc_dispatch_mutex);

	if (!trace || trace != attached)
		return;
	lc_trace_close(trace);
	lc_callees_detach(trace->callees);
	detach_probes(trace, ARRAY_SIZE(probes));
	set_buffers(NULL);
	attached = NULL;
}

static void start_logging(u32 capacity)
{
	struct trace_cpu *cpu = this_cpu_ptr(&lc_trace_cpus);

	cpu->next = cpu->events;
	cpu->limit = cpu->events + capacity - TRACE_SPARE_EVENTS;
}

static void open_here(void *data)
{
	const struct trace *trace = data;

	start_logging(trace->capacity);
	log_switch(trace, current, 0);
}

static void stop_logging(struct trace *trace, unsigned int n)
{
	struct trace_cpu *cpu = per_cpu_ptr(&lc_trace_cpus, n);

	trace->buffers[n].count = cpu->limit ? cpu->next - cpu->events : 0;
	cpu->limit = NULL;
}

static void close_here(void *trace)
{
	stop_logging(trace, smp_processor_id());
}

bool lc_trace_open(struct trace *trace)
{
	/* The IPI would not reach a CPU that has gone offline with events. */
	lc_trace_close(trace);
	/* A CPU's speed changes with its frequency, and with the load on its sibling. */
	if (!lc_trace_calibrate_locks(trace))
		return false;
	trace->is_open = true;
	trace->opened = stamp_now();
	on_each_cpu(open_here, trace, true);
	return true;
}

void lc_trace_close(struct trace *trace)
{
	unsigned int cpu;

	if (!trace->is_open)
		return;
	trace->is_open = false;
	cpus_read_lock();
	trace->closed = stamp_now();
	on_each_cpu(close_here, trace, true);
	for_each_possible_cpu(cpu)
		if (!cpu_online(cpu))
			stop_logging(trace, cpu);
	cpus_read_unlock();
}

struct lockctl_trace_event lc_trace_event(const struct trace *trace, unsigned int cpu, u32 n)
{
	struct lockctl_trace_event event = trace->buffers[cpu].events[n];

	event.ns = stamp_elapsed_ns(trace->opened, event.ns);
	if (event.kind == LOCKCTL_TRACE_ACQUIRE)
		event.value = min_t(u64, stamp_to_ns(event.value), U32_MAX);
	return event;
}

static u64 time_batch(void (*run)(bool hooked), bool hooked)
{
	u64 start = stamp_now();
	unsigned int i;

	for (i = 0; i < PAIRS_PER_BATCH; i++)
		run(hooked);
	return stamp_elapsed_ns(start, stamp_now());
}

/* The time from the first to the second event of each pair in a batch, or 0 if there are none. */
static u64 time_inside(const struct trace_cpu *cpu)
{
	const struct lockctl_trace_event *event;
	u64 ns = 0;

	for (event = cpu->events + 1; event < cpu->next; event++)
		if (event->kind == LOCKCTL_TRACE_RELEASE || event->kind == LOCKCTL_TRACE_RETURN)
			ns += stamp_elapsed_ns(event[-1].ns, event->ns) ?: 1;
	return ns;
}

static int compare_times(const void *left, const void *right)
{
	const u32 *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static u32 median_per_pair(u32 *batches)
{
	sort(batches, CALIBRATION_BATCHES, sizeof(*batches), compare_times, NULL);
	return batches[CALIBRATION_BATCHES / 2] / PAIRS_PER_BATCH;
}

u32 lc_trace_calibrate(void (*run)(bool hooked), bool irqs_off, struct lockctl_trace_cost *cost)
{
	u32 bare[CALIBRATION_BATCHES], hooked[CALIBRATION_BATCHES], inside[CALIBRATION_BATCHES];
	unsigned int i;

	for (i = 0; i < CALIBRATION_BATCHES; i++) {
		preempt_disable();
		local_irq_disable();
		start_logging(MIN_EVENTS);
		if (!irqs_off)
			local_irq_enable();
		hooked[i] = time_batch(run, true);
		bare[i] = time_batch(run, false);
		this_cpu_write(lc_trace_cpus.limit, NULL);
		inside[i] = time_inside(this_cpu_ptr(&lc_trace_cpus));
		if (irqs_off)
			local_irq_enable();
		preempt_enable();
	}
	cost->inside_ns = median_per_pair(inside);
	cost->pair_ns = max_t(s32, median_per_pair(hooked) - median_per_pair(bare), cost->inside_ns);
	return inside[CALIBRATION_BATCHES / 2] ? median_per_pair(bare) ?: 1 : 0;
}

bool lc_trace_calibrate_locks(struct trace *trace)
{
	return lc_trace_calibrate(trace->take_free_lock, true, &trace->costs.irqs_off) &&
	       lc_trace_calibrate(trace->take_free_lock, false, &trace->costs.lock);
}

/* A small guest can have hundreds of possible CPUs. */
struct trace *lc_trace_alloc(struct capture *capture)
{
	size_t allowed = (size_t)si_mem_available() * PAGE_SIZE / 8 / sizeof(struct lockctl_trace_event);
	struct trace *trace = kzalloc(sizeof(*trace), GFP_KERNEL);

	if (!trace)
		return NULL;
	trace->capture = capture;
	trace->client = current->tgid;
	trace->capacity = clamp_t(size_t, min_t(size_t, allowed, MAX_EVENTS_IN_ALL) / num_possible_cpus(),
				  MIN_EVENTS, MAX_EVENTS);
	return trace;
}

static size_t buffer_bytes(const struct trace *trace)
{
	return trace->capacity * sizeof(struct lockctl_trace_event) +
	       BIT(TRACE_LOOKUP_BITS) * sizeof(struct slab_lookup);
}

size_t lc_trace_bytes(const struct trace *trace)
{
	return trace ? num_possible_cpus() * PAGE_ALIGN(buffer_bytes(trace)) : 0;
}

int lc_trace_alloc_buffers(struct trace *trace)
{
	unsigned int cpu;

	if (!trace)
		return 0;
	trace->buffers = kvcalloc(nr_cpu_ids, sizeof(*trace->buffers), GFP_KERNEL);
	if (!trace->buffers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct trace_buffer *buffer = &trace->buffers[cpu];

		buffer->events = vzalloc_node(buffer_bytes(trace), cpu_to_node(cpu));
		if (!buffer->events)
			return -ENOMEM;
		buffer->lookups = (void *)(buffer->events + trace->capacity);
	}
	return 0;
}

void lc_trace_free(struct trace *trace)
{
	unsigned int cpu;

	if (!trace)
		return;
	for (cpu = 0; trace->buffers && cpu < nr_cpu_ids; cpu++)
		vfree(trace->buffers[cpu].events);
	kvfree(trace->buffers);
	ranges_deinit(&trace->helpers);
	kfree(trace->callees);
	kfree(trace);
}
