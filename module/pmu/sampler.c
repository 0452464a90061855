// SPDX-License-Identifier: GPL-2.0-only
/*
 * on_overflow() runs in NMI, in a hard interrupt or, for a software event, in any context with
 * preemption off. It has the same constraints as a probe: see probe/probe.h.
 */
#include <linux/lockdep.h>
#include <linux/slab.h>

#include "core/capture.h"
#include "hold/held.h"
#include "lib/compat.h"
#include "lock/spinloop.h"
#include "pmu/sampler.h"
#include "stack/callchain.h"

#define NR_CPU_STATS		(LOCKCTL_TALLY_SKIDDED + 1)

/*
 * The value of hw.interrupts while perf throttles a counter. Its name, MAX_INTERRUPTS, is
 * private.
 */
#define THROTTLED		U64_MAX

/* The speed of a CPU is a running average over about this many samples. */
#define SPEED_WEIGHT_BITS	4
#define SPEED_SHIFT		12

struct sampler_cpu {
	bool busy;
	u64 last_ns;			/* of the previous sample, like the next three */
	u64 last_event_id;
	const struct task_struct *last_task;	/* compared, never dereferenced */
	unsigned long last_switches;
	u64 speed_ns;			/* the time that @speed_events took */
	u64 speed_events;
	local64_t stats[NR_CPU_STATS];
	struct backtrace trace;
	u64 key[sizeof(struct sample_key) / sizeof(u64) + LOCKCTL_MAX_STACK_DEPTH +
		HAS_LINK_REGISTER];
};

static unsigned int frames_in_key(const struct sampler *sampler)
{
	return max(sampler->depth, sampler_looks_for_spinning(sampler) ? LOCKCTL_SPIN_FRAMES : 0U);
}

struct table_shape lc_sampler_shape(const struct sampler *sampler)
{
	return (struct table_shape){
		sizeof(struct sample_key) / sizeof(u64) + frames_in_key(sampler) +
			(HAS_LINK_REGISTER && sampler->depth),
		sizeof(struct sample_sums),
	};
}

static void update_speed(struct sampler_cpu *cpu, u64 ns, u64 events)
{
	cpu->speed_ns += ns - (cpu->speed_ns >> SPEED_WEIGHT_BITS);
	cpu->speed_events += events - (cpu->speed_events >> SPEED_WEIGHT_BITS);
}

/*
 * Can the counter have been stopped while the current task ran a KVM guest? A vCPU thread has
 * guest time from its first tick in the guest on, and before that it has a preempt notifier
 * while inside KVM_RUN. A timer event keeps firing, and so takes its samples at the VM exit.
 */
static bool may_have_run_guest(struct perf_event *event)
{
	return event->attr.exclude_guest && !is_software_event(event) &&
	       (READ_ONCE(current->gtime) || compat_has_preempt_notifier(current));
}

/*
 * Returns the CPU time that a sample represents. If one task has run since the previous sample,
 * use the clock, which is right even if interrupts were lost or the CPU changed speed.
 * Otherwise the CPU may have been idle or in a guest, where cycles are not counted, so estimate
 * from @events.
 */
static u64 time_sample(struct sampler_cpu *cpu, struct perf_event *event, u64 events, u64 now)
{
	unsigned long switches = current->nvcsw + current->nivcsw;
	bool known = cpu->last_event_id == event->id && now >= cpu->last_ns;
	u64 ns = known ? now - cpu->last_ns : U64_MAX;

	if (known && cpu->last_task == current && cpu->last_switches == switches &&
	    !is_idle_task(current) && !may_have_run_guest(event)) {
		local64_inc(&cpu->stats[LOCKCTL_TALLY_BUSY_SAMPLES]);
		local64_add(ns, &cpu->stats[LOCKCTL_TALLY_BUSY_NS]);
		update_speed(cpu, ns, events);
	} else {
		u64 speed = div64_u64(cpu->speed_ns << SPEED_SHIFT, cpu->speed_events ?: 1);

		ns = min(ns, events * speed >> SPEED_SHIFT);
	}
	cpu->last_ns = now;
	cpu->last_event_id = event->id;
	cpu->last_task = current;
	cpu->last_switches = switches;
	return ns;
}

/* The interrupt or NMI of the overflow has added one to the count of hard interrupts. */
static enum lockctl_context interrupted_context(void)
{
	if (hardirq_count() > HARDIRQ_OFFSET)
		return LOCKCTL_CONTEXT_HARDIRQ;
	return preempt_count() & SOFTIRQ_OFFSET ? LOCKCTL_CONTEXT_SOFTIRQ : LOCKCTL_CONTEXT_TASK;
}

/* As with waits, spinning in an interrupt is not attributed to any task. */
static bool may_be_spinning(const struct sampler *sampler)
{
	enum lockctl_context context = interrupted_context();

	return sampler_looks_for_spinning(sampler) &&
	       !lc_waits_in_progress(context, sampler->capture->hooks) &&
	       lc_target_has_current(&sampler->capture->target, context);
}

static bool is_in_slow_path(const struct sampler *sampler, u64 address,
			    const struct backtrace *trace)
{
	/* An interrupt's frames lead into the interrupted code, whose wait may well be traced. */
	unsigned int depth = interrupted_context() == LOCKCTL_CONTEXT_TASK ? SLOW_PATH_DEPTH : 0;
	unsigned int i;

	for (i = 0; i < depth && i < trace->found; i++)
		if (ranges_contain_call(&sampler->slow_paths, trace->frames[i]))
			return true;
	return ranges_contain_call(&sampler->slow_paths, address + 1);
}

static void key_spin_loop(const struct sampler *sampler, struct sample_key *key,
			  struct pt_regs *regs)
{
	struct spin_loop loop = lc_spin_loop_find(regs, &sampler->lockrefs);
	struct slab_lookup lookup = {};

	if (!loop.type)
		return;
	lc_slab_lookup_fill(&lookup, loop.lock, 0);
	key->lock = loop.lock;
	key->lock_type = loop.type;
	key->lock_class = FIELD_GET(KIND_CLASS, lookup.kind);
}

static void key_kernel_stack(const struct sampler *sampler, struct sample_key *key,
			     struct pt_regs *regs, struct backtrace *trace)
{
	bool may_spin = may_be_spinning(sampler);
	unsigned int limit = may_spin ? frames_in_key(sampler) : sampler->depth;

	if (!limit)
		return;
	/* A precise sample's address is of an earlier instruction than its stack. */
	if (sampler->events.attr.precise_ip)
		regs = compat_interrupted_regs();
	trace->found = regs && !user_mode(regs) ? lc_callchain_kernel(trace, regs, limit) : 0;
	key->spinning = may_spin && is_in_slow_path(sampler, key->address, trace);
	if (may_spin && !key->spinning && sampler->spin_loops && regs && !user_mode(regs))
		key_spin_loop(sampler, key, regs);
	key->nr_kernel = key->spinning || key->lock_type ? trace->found :
							   min(trace->found, sampler->depth);
	memcpy(key->frames, trace->frames, key->nr_kernel * sizeof(u64));
}

static void key_user_stack(struct sample_key *key, struct pt_regs *regs, unsigned int limit)
{
	u64 *frames = key->frames + key->nr_kernel;

	key->nr_user = lc_callchain_user(frames, regs, limit);
	if (!HAS_LINK_REGISTER)
		return;
	frames[key->nr_user] = lc_callchain_link_register();
	key->has_link = !!frames[key->nr_user];
}

static void key_task(struct sample_key *key, struct pid_namespace *pid_ns)
{
	get_task_identity(&key->task, current, pid_ns);
	key->pid = pid_ns == &init_pid_ns ? current->tgid : pid_nr_ns(task_tgid(current), pid_ns);
	key->cgroup = cgroup_id_of(current);
	if (current->mm && (key->in_user || key->nr_user))
		key->mappings = compat_mappings_stamp(current->mm);
}

static struct sample_sums *find_row(const struct sampler *sampler, struct sampler_cpu *cpu,
				    struct pt_regs *regs)
{
	struct sample_key *key = (struct sample_key *)cpu->key;

	memset(cpu->key, 0, lc_sampler_shape(sampler).key_words * sizeof(u64));
	key->address = instruction_pointer(regs);
	key->in_user = user_mode(regs);
	if (!key->in_user)
		key_kernel_stack(sampler, key, regs, &cpu->trace);
	if (key->nr_kernel < sampler->depth)
		key_user_stack(key, regs, sampler->depth - key->nr_kernel);
	key_task(key, sampler->capture->pid_ns);
	return &lc_rows_insert_any(&sampler->capture->samples, cpu->key, key->spinning)->samples;
}

static bool holds_watched_lock(const struct capture *capture, bool in_user)
{
	return (capture->holds && !in_user && lc_held_is_watched(capture->holds)) ||
	       lc_watch_is_held_by_current(capture->watch, in_user);
}

static void take_sample(const struct sampler *sampler, struct sampler_cpu *cpu,
			struct perf_event *event, u64 events, struct pt_regs *regs)
{
	const struct capture *capture = sampler->capture;
	u64 now = ktime_get_mono_fast_ns();
	u64 ns = time_sample(cpu, event, events, now);
	struct sample_sums *sums;

	if (event->hw.interrupts == THROTTLED)
		local64_inc(&cpu->stats[LOCKCTL_TALLY_THROTTLED]);
	if (user_mode(regs) ? event->attr.exclude_user : event->attr.exclude_kernel) {
		local64_inc(&cpu->stats[LOCKCTL_TALLY_SKIDDED]);
		return;
	}
	if (!lc_target_has_task(&capture->target, current) ||
	    (capture->watch && !holds_watched_lock(capture, user_mode(regs))))
		return;
	sums = find_row(sampler, cpu, regs);
	if (!sums->count++)
		sums->first_ns = now;
	sums->last_ns = now;
	sums->events += events;
	sums->ns += ns;
}

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct sampler *sampler = event->overflow_handler_context;
	struct sampler_cpu *cpu = this_cpu_ptr(sampler->cpus);

	lockdep_assert_preemption_disabled();

	if (cpu->busy) {
		local64_inc(&cpu->stats[LOCKCTL_TALLY_NESTED]);
		return;
	}
	cpu->busy = true;
	barrier();
	take_sample(sampler, cpu, event, data->period, regs);
	barrier();
	cpu->busy = false;
}

bool lc_sampler_is_busy(const struct sampler *sampler)
{
	lockdep_assert_preemption_disabled();

	return this_cpu_read(sampler->cpus->busy);
}

struct sampler *lc_sampler_alloc(struct capture *capture)
{
	struct sampler *sampler = kzalloc(sizeof(*sampler), GFP_KERNEL);

	if (!sampler)
		return NULL;
	sampler->cpus = alloc_percpu(struct sampler_cpu);
	if (!sampler->cpus) {
		kfree(sampler);
		return NULL;
	}
	sampler->capture = capture;
	sampler->events.handler = on_overflow;
	sampler->events.context = sampler;
	sampler->events.target = &capture->target;
	return sampler;
}

int lc_sampler_open(struct sampler *sampler)
{
	/* A first guess at the events in a millisecond. A clock counts nanoseconds. */
	u64 events = sampler->events.attr.type == PERF_TYPE_SOFTWARE ? 0 : compat_cpu_khz();
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		update_speed(per_cpu_ptr(sampler->cpus, cpu), NSEC_PER_MSEC,
			     events ?: NSEC_PER_MSEC);
	return lc_events_init(&sampler->events);
}

void lc_sampler_free(struct sampler *sampler)
{
	lc_events_deinit(&sampler->events);
	ranges_deinit(&sampler->slow_paths);
	ranges_deinit(&sampler->lockrefs);
	free_percpu(sampler->cpus);
	kfree(sampler);
}

size_t lc_sampler_bytes(const struct sampler *sampler)
{
	return sizeof(*sampler) + ranges_bytes(&sampler->slow_paths) +
	       ranges_bytes(&sampler->lockrefs) +
	       num_possible_cpus() * (sizeof(struct sampler_cpu) + sizeof(struct perf_event));
}

void lc_sampler_read_stats(const struct sampler *sampler, u64 *stats)
{
	unsigned int cpu, i;

	for_each_possible_cpu(cpu)
		for (i = 0; i < NR_CPU_STATS; i++)
			stats[i] += local64_read(&per_cpu_ptr(sampler->cpus, cpu)->stats[i]);
}
