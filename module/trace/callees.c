// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "lib/symbol.h"
#include "trace/callees.h"
#include "trace/trace.h"

/* Calls that can be in progress at once, besides a few for each CPU. */
#define SLEEPING_CALLS	1024

/* The first ones are slow, since each call takes an instance that has not been used yet. */
#define CALIBRATIONS	5

struct callees {
	unsigned int nr;
	unsigned int nr_attached;
	struct kretprobe probes[];
};

/* These two run in probe context: see probe/probe.h. */
static int log_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	return !trace_log(LOCKCTL_TRACE_CALL, 0, 0);
}

static int log_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	trace_log(LOCKCTL_TRACE_RETURN, 0, 0);
	return 0;
}

static void init_probe(struct kretprobe *probe, unsigned long address)
{
	*probe = (struct kretprobe){
		.kp.addr = (kprobe_opcode_t *)address,
		.entry_handler = log_call,
		.handler = log_return,
		.maxactive = min(SLEEPING_CALLS + 2 * num_possible_cpus(), 4096U),
	};
}

struct callees *lc_callees_alloc(const u64 *addresses, unsigned int nr)
{
	struct callees *callees = kzalloc(struct_size(callees, probes, nr), GFP_KERNEL);

	for (; callees && callees->nr < nr; callees->nr++)
		init_probe(&callees->probes[callees->nr], addresses[callees->nr]);
	return callees;
}

/* Two functions that do next to nothing. */
static void call_function(bool hooked)
{
	if (hooked)
		ktime_get_real_seconds();
	else
		ktime_get_seconds();
}

static noinline_for_stack int calibrate(struct lockctl_trace_cost *cost)
{
	struct lockctl_trace_cost again;
	struct kretprobe probe;
	unsigned int i;
	u32 bare_ns;
	int err;

	init_probe(&probe, (unsigned long)ktime_get_real_seconds);
	err = register_kretprobe(&probe);
	if (err)
		return err;
	/* With debug/kprobes/enabled at 0, a probe is registered but never runs. */
	bare_ns = lc_trace_calibrate(call_function, false, cost);
	for (i = 1; i < CALIBRATIONS; i++)
		if (lc_trace_calibrate(call_function, false, &again) && again.inside_ns < cost->inside_ns)
			*cost = again;
	unregister_kretprobe(&probe);
	/* That is two calls. One is of the probed function, whose call and return would move with it. */
	cost->inside_ns -= min(bare_ns, cost->inside_ns) / 2;
	return bare_ns ? 0 : -EPROTO;
}

/* The start of a symbol, in the kernel's image or in any other module. */
static noinline_for_stack bool may_probe(unsigned long address)
{
	struct symbol symbol;

	return symbol_at(&symbol, address) && symbol.start == address && !within_module(address, THIS_MODULE);
}

int lc_callees_attach(struct callees *callees, struct lockctl_trace_cost *cost)
{
	int err = calibrate(cost);

	while (!err && callees->nr_attached < callees->nr) {
		struct kretprobe *probe = &callees->probes[callees->nr_attached];
		unsigned long address = (unsigned long)probe->kp.addr;

		err = may_probe(address) ? register_kretprobe(probe) : -EINVAL;
		callees->nr_attached += !err;
	}
	return err && err != -ENOMEM ? -EPROTO : err;
}

void lc_callees_detach(struct callees *callees)
{
	while (callees && callees->nr_attached)
		unregister_kretprobe(&callees->probes[--callees->nr_attached]);
}

u64 lc_callees_missed(const struct callees *callees)
{
	unsigned int i;
	u64 missed = 0;

	for (i = 0; callees && i < callees->nr; i++)
		missed += READ_ONCE(callees->probes[i].nmissed) + READ_ONCE(callees->probes[i].kp.nmissed);
	return missed;
}
