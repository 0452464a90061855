// SPDX-License-Identifier: GPL-2.0-only
/* Takes windows of the trace, spread evenly over a stretch of the workload or over whole runs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "experiment/stages.h"
#include "util/clock.h"
#include "util/lock_helpers.h"
#include "util/statistics.h"

/* A window is at least this many times as long as any wait, and has this many events, if it can. */
#define WAITS_PER_WINDOW	8
#define MIN_WINDOW_EVENTS	2000

/* The holds that cross its edges are lost, so it also has this many of each busy lock. */
#define HOLDS_PER_WINDOW	100
#define BUSY_PART		10

#define FIRST_WINDOW_NS		(20 * NSEC_PER_MSEC)
#define USUAL_WINDOW_NS		(125 * NSEC_PER_MSEC)
#define MAX_WINDOW_FOR_WAITS_NS	(500 * NSEC_PER_MSEC)
#define MAX_WINDOW_NS		(2 * NSEC_PER_SEC)

/* Reading a window takes a CPU from the workload, which needs a moment to recover. */
#define SETTLING_NS		(10 * NSEC_PER_MSEC)

/* A solo window is short, because no other task can run on the other CPUs meanwhile. */
#define SOLO_WINDOW_NS		(6 * NSEC_PER_MSEC)
#define MAX_HOGGING_NS		(50 * NSEC_PER_MSEC)

#define MIN_WINDOWS		8
#define USUAL_WINDOWS		16
#define MAX_WINDOWS		(2UL * USUAL_WINDOWS)
#define ENOUGH_TRACED_NS	(3 * NSEC_PER_SEC)

/* For one window: its memory, and the time to compile it, of which the replays take a multiple. */
#define MAX_WINDOW_EVENTS	250000
#define MAX_COMPILE_NS(budget_ns)	min_u64((budget_ns) / 1500, 20 * NSEC_PER_MSEC)

/* Progress is measured without hooks for so many stretches, if the counter is fine enough for windows. */
#define HOOKLESS_STRETCHES	16
#define HOOKLESS_STRETCH_NS	(40 * NSEC_PER_MSEC)
#define MAX_FINE_EPOCH_NS	(100 * NSEC_PER_MSEC)

/* How long another command's hooks get to go, and how often that is checked. */
#define EARLIER_HOOKS_NS	NSEC_PER_SEC
#define UNHOOKING_STEP_NS	(25 * NSEC_PER_MSEC)

/* Rates of progress. Their median leaves out stalls, and the transients of starting. */
struct rates {
	double items[MAX_WINDOWS];
	size_t count;
};

struct windowing {
	struct trace *trace;
	u64 window_ns;
	u64 most_compile_ns;
	u64 period_ns;		/* from one window to the next, at least */
	u64 traced_ns;
	u64 deadline_ns;
	u32 run;
	u64 run_began_ns;
	struct rates traced;
};

/* Appends the functions called @name to @ranges. */
static int find_function(const struct symtab *symtab, const char *option, const char *name,
			 struct range_list *ranges, struct error *err)
{
	for (const struct symbol *symbol = NULL; name && (symbol = symtab_next_named(symtab, name, symbol));)
		if (symbol->kind == SYMBOL_TEXT)
			*append(ranges) = (struct lockctl_range){ symbol->address, symbol->address + symbol->size };
	if (!name || ranges->count)
		return 0;
	return fail(err, "%s: the kernel has no function '%s'; if it is inlined, name its caller", option, name);
}

/* The compiler's cold part of a function is jumped to, and never returns by itself. */
static int find_callees(const struct symtab *symtab, const char *name, struct u64_list *callees,
			struct error *err)
{
	struct range_list ranges = {};
	int ret = find_function(symtab, "--move", name, &ranges, err);

	for (size_t i = 0; i < ranges.count; i++)
		if (!strstr(symtab_at(symtab, ranges.items[i].start)->name, ".cold"))
			*append(callees) = ranges.items[i].start;
	free(ranges.items);
	if (callees->count > LOCKCTL_MAX_CALLEES)
		return fail(err, "--move: more than %d functions are called '%s'", LOCKCTL_MAX_CALLEES, name);
	return ret;
}

int tracing_prepare(struct experiment *experiment, struct error *err)
{
	const struct measurement *measurement = experiment->measurement;
	const struct experiment_config *config = experiment->config;
	const struct symtab *symtab = &measurement->symbols.table;
	struct tracing *tracing = &experiment->tracing;
	struct error obstacle;

	if (find_function(symtab, "--site", config->site, &tracing->sites, err) ||
	    find_callees(symtab, config->move, &tracing->callees, err))
		return -1;
	/* Finding the callers of lock helpers slows the load, and only --site needs them. */
	if (config->site && !is_lock_helper(config->site))
		lock_helper_ranges(symtab, &tracing->helpers);
	if (measurement->config->only_tracepoints)
		tracing->obstacle = xstrdup("holds have no tracepoints, and --source leaves out the rest");
	else if (find_lock_functions(&measurement->info, symtab, &tracing->functions, &obstacle))
		tracing->obstacle = xstrdup(obstacle.message);
	return 0;
}

static void trace_deinit(struct trace *trace)
{
	replay_deinit(&trace->replay);
	recording_deinit(&trace->names);
	free(trace->info.classes.items);
}

void tracing_deinit(struct tracing *tracing)
{
	client_close(&tracing->client);
	client_close(&tracing->keeper);
	trace_deinit(&tracing->all);
	trace_deinit(&tracing->sleeping);
	free(tracing->functions.items);
	free(tracing->callees.items);
	free(tracing->sites.items);
	free(tracing->helpers.items);
	free(tracing->obstacle);
}

static void check_request(struct experiment *experiment, int ret)
{
	if (!ret)
		return;
	error_set(&experiment->error, STATUS_FAILED, "cannot trace the locks%s%s: %s",
		  experiment->config->move ? " and " : "", experiment->config->move ?: "",
		  experiment->tracing.client.error_text);
	experiment_fail(experiment);
}

static void choose_window_length(struct windowing *windowing, const struct window *window, size_t events,
				 u64 compile_ns)
{
	u64 ns = max_u64(min_u64(WAITS_PER_WINDOW * window->longest_wait_ns, MAX_WINDOW_FOR_WAITS_NS),
			 USUAL_WINDOW_NS);
	u64 most_events = min_u64(MAX_WINDOW_EVENTS, scale_u64(events, windowing->most_compile_ns, compile_ns ?: 1));

	ns = max_u64(ns, min_u64(scale_u64(window->ns, MIN_WINDOW_EVENTS, events ?: 1), 4 * window->ns));
	for (size_t i = 0; i < window->instances.count; i++) {
		const struct instance *instance = &window->instances.items[i];

		if (instance->shared && instance->held_ns >= window->ns / BUSY_PART)
			ns = max_u64(ns, scale_u64(instance->held_ns, HOLDS_PER_WINDOW, instance->acquired));
	}
	ns = max_u64(ns, windowing->window_ns);
	if (events >= MIN_WINDOW_EVENTS)
		ns = min_u64(ns, scale_u64(window->ns, max_u64(most_events, MIN_WINDOW_EVENTS), events));
	windowing->window_ns = min_u64(ns, MAX_WINDOW_NS);
}

/* The last window is a sample of the time until now. */
static void end_period(struct windowing *windowing)
{
	struct replay *replay = &windowing->trace->replay;
	struct window *last = replay->windows.count ? &replay->windows.items[replay->windows.count - 1] : NULL;

	if (last && last->run == windowing->run)
		last->stands_for_ns = max_u64(monotonic_ns() - windowing->run_began_ns - last->start_ns, last->ns);
}

static bool has_fine_counter(const struct experiment *experiment)
{
	return !experiment_config_repeats(experiment->config) && experiment->epoch_ns <= MAX_FINE_EPOCH_NS;
}

/* As experiment_wait(). */
static bool wait_and_measure(struct experiment *experiment, u64 ns, struct rates *rates)
{
	double before = 0, after = 0;
	u64 began_ns;

	if (!has_fine_counter(experiment))
		return experiment_wait(experiment, ns);
	experiment_read_progress(experiment, REWRITE_NS, &before);
	began_ns = monotonic_ns();
	if (!experiment_wait(experiment, ns) || !experiment_read_progress(experiment, REWRITE_NS, &after))
		return false;
	if (after > before && rates->count < ARRAY_SIZE(rates->items))
		rates->items[rates->count++] = (after - before) / (double)(monotonic_ns() - began_ns);
	return true;
}

static bool target_may_use(const struct window *window, u32 cpu)
{
	for (size_t i = 0; i < window->programs.count; i++)
		if (window->programs.items[i].in_target && affinity_has(&window->programs.items[i].affinity, cpu))
			return true;
	return false;
}

/* One of @cpus that was busy in @trace. They can differ in speed, so they take turns. */
static u32 choose_solo_cpu(const struct trace_window *trace, const struct u32_list *cpus, size_t turn)
{
	const struct cpu_events *all = trace->cpus.items;
	size_t most = 0, count = trace->cpus.count;

	for (size_t i = 0; i < count; i++)
		if (all[i].count > most && u32_list_has(cpus, all[i].cpu))
			most = all[i].count;
	for (size_t i = 0; i < count; i++) {
		const struct cpu_events *events = &all[(turn + i) % count];

		if (2 * events->count >= most && u32_list_has(cpus, events->cpu))
			return events->cpu;
	}
	return cpus->items[0];
}

/* After @trace, the last of @whole, traces the target on only one of its CPUs. Returns whether the run goes on. */
static bool take_solo_window(struct experiment *experiment, struct trace *whole, const struct trace_window *trace)
{
	struct trace_window solo __cleanup(trace_window_deinit) = {};
	struct window *window = &whole->replay.windows.items[whole->replay.windows.count - 1];
	struct tracing *tracing = &experiment->tracing;
	struct u32_list cpus = {};
	struct hogs hogs = {};
	bool goes_on;
	u32 cpu = 0;

	for (size_t i = 0; i < trace->cpus.count; i++)
		if (target_may_use(window, trace->cpus.items[i].cpu))
			*append(&cpus) = trace->cpus.items[i].cpu;
	if (cpus.count)
		cpu = choose_solo_cpu(trace, &cpus, whole->replay.windows.count);
	for (size_t i = 0; i < cpus.count; i++)
		if (cpus.items[i] != cpu)
			hogs_add(&hogs, cpus.items[i], MAX_HOGGING_NS);
	free(cpus.items);
	if (!hogs.count)
		return true;
	check_request(experiment, capture_open_window(&tracing->client));
	goes_on = experiment_wait(experiment, SOLO_WINDOW_NS);
	hogs_deinit(&hogs);
	if (experiment->status)
		return false;
	check_request(experiment, capture_read_window(&tracing->client, &solo, &whole->info));
	window_add_solo(window, &solo, cpu);
	return goes_on;
}

/* Returns whether the run goes on. */
static bool take_window(struct experiment *experiment, struct windowing *windowing)
{
	struct trace_window trace __cleanup(trace_window_deinit) = {};
	struct tracing *tracing = &experiment->tracing;
	struct window *window;
	u64 opened_ns, read_ns;
	bool goes_on;

	end_period(windowing);
	check_request(experiment, capture_open_window(&tracing->client));
	opened_ns = monotonic_ns();
	goes_on = wait_and_measure(experiment, windowing->window_ns, &windowing->traced);
	if (experiment->status)
		return false;
	check_request(experiment, capture_read_window(&tracing->client, &trace, &windowing->trace->info));
	read_ns = monotonic_ns();
	window = replay_add(&windowing->trace->replay, &trace);
	window->run = windowing->run;
	window->start_ns = opened_ns - windowing->run_began_ns;
	window->stands_for_ns = read_ns - opened_ns;
	windowing->traced_ns += window->ns;
	choose_window_length(windowing, window, trace_window_events(&trace), monotonic_ns() - read_ns);
	return goes_on && take_solo_window(experiment, windowing->trace, &trace);
}

static bool has_enough(const struct windowing *windowing)
{
	size_t count = windowing->trace->replay.windows.count;

	return monotonic_ns() >= windowing->deadline_ns || count >= USUAL_WINDOWS ||
	       (count >= MIN_WINDOWS && windowing->traced_ns >= ENOUGH_TRACED_NS);
}

/* Until the run ends or, if the command is not repeated, until there are enough. */
static void take_windows(struct experiment *experiment, struct windowing *windowing)
{
	bool repeats = experiment_config_repeats(experiment->config);
	struct replay *replay = &windowing->trace->replay;

	windowing->run_began_ns = monotonic_ns();
	for (;;) {
		u64 began_ns = monotonic_ns(), spent_ns;

		if (!take_window(experiment, windowing))
			return;
		if (!repeats && has_enough(windowing))
			break;
		if (replay->windows.count >= MAX_WINDOWS) {
			replay_halve(replay);
			windowing->period_ns = max_u64(2 * windowing->period_ns,
						      (monotonic_ns() - windowing->run_began_ns) / USUAL_WINDOWS);
		}
		spent_ns = min_u64(monotonic_ns() - began_ns, windowing->period_ns);
		if (!experiment_wait(experiment, max_u64(windowing->period_ns - spent_ns, SETTLING_NS)))
			break;
	}
	end_period(windowing);
}

/*
 * Returns false if it cannot start, and the experiment can do without it. The first trace takes up to a third
 * of the remaining budget, and the one with @no_spinlocks all but @kept_ns.
 */
static bool take_trace(struct experiment *experiment, struct trace *trace, bool no_spinlocks, u64 kept_ns)
{
	struct capture_config config = measure_config_target(experiment->measurement->config);
	struct tracing *tracing = &experiment->tracing;
	struct windowing windowing = { trace, FIRST_WINDOW_NS, MAX_COMPILE_NS(experiment->config->budget_ns) };
	struct rates hookless = {};
	int ret;

	for (size_t i = 0; has_fine_counter(experiment) && !tracing->keeper.socket && i < HOOKLESS_STRETCHES; i++)
		wait_and_measure(experiment, HOOKLESS_STRETCH_NS, &hookless);
	config.no_waits = true;
	config.trace = (struct capture_trace){ tracing->functions, tracing->callees, tracing->helpers, no_spinlocks };
	ret = client_open(&tracing->client) ?: capture_start(&tracing->client, &config);
	if (ret == -ENXIO || ret == -EADDRINUSE || (ret && no_spinlocks))
		return false;
	check_request(experiment, ret);
	windowing.deadline_ns = monotonic_ns() +
				(no_spinlocks ? time_beyond(experiment, kept_ns) : experiment_time_left(experiment) / 3);
	for (; !experiment->over && !has_enough(&windowing); windowing.run++) {
		if (experiment_config_repeats(experiment->config)) {
			experiment_prepare_run(experiment);
			experiment_start_run(experiment);
		}
		if (!experiment->over)
			take_windows(experiment, &windowing);
	}
	if (hookless.count >= MIN_WINDOWS && windowing.traced.count >= MIN_WINDOWS)
		trace->hookless_speedup = median(hookless.items, hookless.count) /
					  median(windowing.traced.items, windowing.traced.count);
	if (!ret)
		check_request(experiment, capture_stop(&tracing->client));
	return true;
}

void trace_workload(struct experiment *experiment)
{
	struct tracing *tracing = &experiment->tracing;
	u64 began_ns = monotonic_ns();

	if (experiment->over || !experiment->nr_captures || tracing->obstacle)
		return;
	experiment_set_status(experiment, "tracing");
	if (!take_trace(experiment, &tracing->all, false, 0))
		tracing->obstacle = xstrdup(tracing->client.error_text);
	tracing->tracing_ns = monotonic_ns() - began_ns;
}

static bool locks_are_hooked(struct client *client)
{
	struct module_info info;
	bool are_hooked = module_get_info(client, &info) || info.locks_hooked;

	module_info_deinit(&info);
	return are_hooked;
}

/* They stay if another capture needs them. */
static bool wait_until_unhooked(struct experiment *experiment, u64 most_ns)
{
	u64 deadline_ns = monotonic_ns() + most_ns;

	while (locks_are_hooked(&experiment->first_capture))
		if (monotonic_ns() > deadline_ns || !experiment_wait(experiment, UNHOOKING_STEP_NS))
			return false;
	return true;
}

void settle_earlier_hooks(struct experiment *experiment)
{
	struct capture_config config = measure_config_target(experiment->measurement->config);
	struct tracing *tracing = &experiment->tracing;

	experiment_set_status(experiment, "waiting for earlier hooks to be detached");
	if (wait_until_unhooked(experiment, EARLIER_HOOKS_NS) || experiment->over || tracing->obstacle)
		return;
	config.no_waits = true;
	config.holds = (struct capture_holds){ tracing->functions, .no_ceilings = true };
	/* If this fails, so does the trace, which says why. */
	if (!client_open(&tracing->keeper) && !capture_start(&tracing->keeper, &config))
		capture_stop(&tracing->keeper);
}

void trace_sleeping_locks(struct experiment *experiment, u64 kept_ns)
{
	struct tracing *tracing = &experiment->tracing;

	experiment_set_status(experiment, "tracing without spinlocks");
	experiment_close_captures(experiment);
	if (wait_until_unhooked(experiment, min_u64(MAX_UNHOOKING_NS, time_beyond(experiment, kept_ns))))
		take_trace(experiment, &tracing->sleeping, true, kept_ns);
	/* It shows only in the spinlock inside an rwsem. */
	tracing->sleeping.replay.costs.reader_spin = tracing->all.replay.costs.reader_spin;
	if (experiment->over ||
	    2 * tracing->sleeping.replay.windows.count < min_u64(tracing->all.replay.windows.count, MIN_WINDOWS))
		replay_deinit(&tracing->sleeping.replay);
}
