// SPDX-License-Identifier: GPL-2.0-only
/* A window of a trace, in a short form so that a mutation gives other events, and replays of it. */
#include <math.h>

#include "fuzz/fuzz.h"
#include "replay/replay.h"

#define TRACED_CPUS		3
#define MAX_EVENTS	128

struct short_event {
	u8 cpu;
	u8 after_us;
	u8 kind;
	u8 type;
	u8 object;
	u8 value;
};

static void read_window(struct trace_window *trace, const struct short_event *events, size_t count)
{
	for (u32 cpu = 0; cpu < TRACED_CPUS; cpu++)
		append(&trace->cpus)->cpu = cpu;
	for (const struct short_event *event = events; event < events + count; event++) {
		trace->ns += event->after_us * NSEC_PER_USEC;
		*append(&trace->cpus.items[event->cpu % TRACED_CPUS]) = (struct lockctl_trace_event){
			.ns = trace->ns,
			.object = event->object,
			.site = (u64)TRACED_CPUS << 32,
			.value = event->value * (event->kind == LOCKCTL_TRACE_ACQUIRE ? NSEC_PER_USEC : 1),
			.kind = event->kind,
			.type = event->type,
		};
	}
}

static bool run(const char *bytes, size_t size)
{
	static const struct fix fixes[] = {
		{ FIX_SHORTER, 1 }, { FIX_MOVED, 0.5 }, { FIX_UNCONTENDED }, { FIX_LONGER, .delay_ns = 5000 },
	};
	const struct predict_config config = { .fixed_work = true, .only_callee = size % 2 };
	struct trace_window trace __cleanup(trace_window_deinit) = { .costs.lock = { 300, 100 } };
	struct projection projection __cleanup(projection_deinit) = {};
	struct replay replay __cleanup(replay_deinit) = {};
	struct predictor *predictor;
	struct window *window;

	read_window(&trace, (const void *)bytes, min_u64(size / sizeof(struct short_event), MAX_EVENTS));
	window = replay_add(&replay, &trace);
	window_add_solo(window, &trace, 0);
	for (size_t i = 0; i < window->instances.count; i++) {
		window->instances.items[i].class = "class";
		window->instances.items[i].trials = window->instances.items[i].address % 2;
	}
	predictor = predictor_new(&replay, &config, &projection);
	for (size_t i = 0; i < ARRAY_SIZE(fixes); i++)
		predictor_add(predictor, &fixes[i]);
	predictor_free(predictor);
	for (size_t i = 0; i < projection.points.count; i++) {
		const struct point *point = &projection.points.items[i];

		REQUIRE(point->users > 0 && point->others > 0);
		REQUIRE(isfinite(point->users + point->others + point->margin));
	}
	return projection.points.count;
}

/* Two threads contend for a lock of @type, and one takes another lock inside it and wakes a third. */
static void add_seed(struct inputs *seeds, u8 type, u8 other_type)
{
	const struct short_event events[] = {
		{ 0, 0, LOCKCTL_TRACE_SWITCH, LOCKCTL_SWITCH_TO_TARGET, 7, 1 },
		{ 1, 0, LOCKCTL_TRACE_SWITCH, LOCKCTL_SWITCH_TO_TARGET, 7, 2 },
		{ 0, 2, LOCKCTL_TRACE_ACQUIRE, type, 1 },
		{ 1, 1, LOCKCTL_TRACE_ASK, other_type, 1 },
		{ 0, 1, LOCKCTL_TRACE_CALL },
		{ 0, 1, LOCKCTL_TRACE_ACQUIRE, LOCKCTL_TYPE_SPIN, 2 },
		{ 0, 3, LOCKCTL_TRACE_WAKE, 0, 0, 3 },
		{ 0, 1, LOCKCTL_TRACE_RELEASE, LOCKCTL_TYPE_SPIN, 2 },
		{ 2, 1, LOCKCTL_TRACE_SWITCH, 0, 7, 3 },
		{ 0, 1, LOCKCTL_TRACE_RETURN },
		{ 0, 5, LOCKCTL_TRACE_RELEASE, type, 1 },
		{ 1, 1, LOCKCTL_TRACE_ACQUIRE, other_type, 1, 14 },
		{ 0, 1, LOCKCTL_TRACE_UNLOCKED, type | LOCKCTL_TRACE_HAD_WAITERS, 1 },
		{ 2, 1, LOCKCTL_TRACE_SWITCH, LOCKCTL_SWITCH_SLEEPS },
		{ 1, 9, LOCKCTL_TRACE_RELEASE, other_type, 1 },
	};

	add_input(seeds, events, sizeof(events));
}

static void seed(struct inputs *seeds)
{
	add_seed(seeds, LOCKCTL_TYPE_SPIN, LOCKCTL_TYPE_SPIN);
	add_seed(seeds, LOCKCTL_TYPE_MUTEX, LOCKCTL_TYPE_MUTEX);
	add_seed(seeds, LOCKCTL_TYPE_READ, LOCKCTL_TYPE_WRITE);
}

const struct target trace_target = { "trace", run, seed, true };
