/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A trace logs each acquisition, release, context switch and wake-up on the machine, for a short
 * window at a time. The tool replays it in virtual time. Each CPU appends to a buffer of its own,
 * with interrupts off, and logs nothing in an NMI. Only one capture can have a trace.
 */
#ifndef LOCKCTL_TRACE_TRACE_H
#define LOCKCTL_TRACE_TRACE_H

#include "core/capture.h"
#include "lib/clock.h"
#include "lib/compat.h"
#include "stack/helpers.h"

#define TRACE_LOOKUP_BITS	9

/* One hook can log two events after one test for room. */
#define TRACE_SPARE_EVENTS	1

struct callees;

/* Times are stamps here, until an event is read. */
struct trace_cpu {
	struct lockctl_trace_event *next;
	struct lockctl_trace_event *limit;	/* no higher than @next outside a window */
	struct lockctl_trace_event *events;
	struct slab_lookup *lookups;
	const struct ranges *helpers;		/* NULL if there are none */
	bool in_receive_softirq;
};

DECLARE_PER_CPU(struct trace_cpu, lc_trace_cpus);

struct trace_buffer {
	struct lockctl_trace_event *events;
	struct slab_lookup *lookups;
	u32 count;			/* of the last window */
	struct backtrace backtrace;
};

struct trace {
	struct capture *capture;
	struct trace_buffer *buffers;	/* by CPU */
	struct callees *callees;	/* or NULL */
	struct ranges helpers;
	pid_t client;
	u32 capacity;
	bool no_spinlocks;
	bool is_open;
	u64 opened;			/* these two are stamps */
	u64 closed;
	void (*take_free_lock)(bool hooked);
	struct lockctl_trace_costs costs;
	DECLARE_BITMAP(classes, CLASS_NO_ROOM + 1);	/* that events have had */
};

/* The functions below sleep, and the caller serializes them. The first three accept NULL. */
size_t lc_trace_bytes(const struct trace *trace);
int lc_trace_alloc_buffers(struct trace *trace);
void lc_trace_free(struct trace *trace);
struct trace *lc_trace_alloc(struct capture *capture);

/*
 * -EALREADY if another trace is attached. Detaching undoes both, and accepts NULL. The caller holds
 * lc_dispatch_mutex.
 */
int lc_trace_attach(struct trace *trace);
int lc_trace_attach_callees(struct trace *trace);
void lc_trace_detach(struct trace *trace);

/*
 * Measures the time that the hooks add to @run, which logs two events if @hooked. Returns the
 * nanoseconds that it takes without them, or 0 if it logs no events.
 */
u32 lc_trace_calibrate(void (*run)(bool hooked), bool irqs_off, struct lockctl_trace_cost *cost);

/* Likewise for the lock functions, with interrupts off and on. The caller has set take_free_lock. */
bool lc_trace_calibrate_locks(struct trace *trace);

/* Opening a window discards the last one. It fails if the calibration does. */
bool lc_trace_open(struct trace *trace);
void lc_trace_close(struct trace *trace);

/* Event number @n of a closed window, with its times in nanoseconds. */
struct lockctl_trace_event lc_trace_event(const struct trace *trace, unsigned int cpu, u32 n);

/* The rest is in probe context (see probe/probe.h), but preemption and interrupts may be on. */

/* Returns the event to fill in, or NULL. Interrupts are off. */
static __always_inline struct lockctl_trace_event *trace_reserve(enum lockctl_trace_kind kind)
{
	struct lockctl_trace_event *event = raw_cpu_read(lc_trace_cpus.next);

	if (unlikely(event >= raw_cpu_read(lc_trace_cpus.limit) || in_nmi()))
		return NULL;
	raw_cpu_write(lc_trace_cpus.next, event + 1);
	event->ns = stamp_now();
	event->kind = kind;
	return event;
}

static __always_inline u8 trace_type(unsigned int type, unsigned long irq_flags)
{
	return raw_irqs_disabled_flags(irq_flags) ? type | LOCKCTL_TRACE_IRQS_OFF : type;
}

/* For an event that has only an object and a type. Returns it, or NULL. */
static __always_inline const void *trace_log(enum lockctl_trace_kind kind, unsigned long object,
					     unsigned int type)
{
	unsigned long flags = compat_irq_save();
	struct lockctl_trace_event *event = trace_reserve(kind);

	if (event) {
		event->object = object;
		event->type = trace_type(type, flags);
	}
	compat_irq_restore(flags);
	return event;
}

/* @asked is the stamp at the entry of the lock function. */
void lc_trace_acquired(unsigned long lock, unsigned long site, unsigned int type, u64 asked);

/* After an unlock function, which is worth an event only if it @was_slow, or did something since @release. */
static __always_inline void trace_unlocked(const void *release, unsigned long lock, unsigned int type,
					   bool was_slow)
{
	if (unlikely(release && (was_slow || raw_cpu_read(lc_trace_cpus.next) - 1 != release)))
		trace_log(LOCKCTL_TRACE_UNLOCKED, lock, was_slow ? type | LOCKCTL_TRACE_HAD_WAITERS : type);
}

#endif
