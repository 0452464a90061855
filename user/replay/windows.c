// SPDX-License-Identifier: GPL-2.0-only
/* The windows of a replay, from their addition until they are freed. */
#include <stdlib.h>

#include "replay/internal.h"

struct window *replay_add(struct replay *replay, const struct trace_window *trace)
{
	struct window *window = append(&replay->windows);

	compile_window(window, trace, &replay->costs);
	return window;
}

/* What waiting costs on one CPU says nothing about the real load. */
void window_add_solo(struct window *window, const struct trace_window *trace, u32 cpu)
{
	window->solo_cpu = cpu;
	window->solo = xzalloc(sizeof(*window->solo));
	compile_window(window->solo, trace, &(struct contention_costs){});
}

void programs_deinit(struct program_list *programs)
{
	for (size_t i = 0; i < programs->count; i++)
		free(programs->items[i].steps.items);
	free(programs->items);
}

static void free_lists(struct window *window)
{
	programs_deinit(&window->programs);
	free(window->instances.items);
	free(window->cpus.items);
}

static void window_deinit(struct window *window)
{
	if (window->solo)
		free_lists(window->solo);
	free(window->solo);
	free_lists(window);
}

double replay_other_spinlocks_share(const struct replay *replay, unsigned int trial)
{
	double spinning = 0, all = 0;

	for (const struct window *window = replay->windows.items; window < list_end(&replay->windows); window++) {
		for (const struct instance *instance = window->instances.items;
		     instance < list_end(&window->instances); instance++) {
			if (type_spins(instance->family) && belongs_to_trial(instance, trial))
				return 0;
			spinning += type_spins(instance->family) ? instance->acquired : 0;
			all += instance->acquired;
		}
	}
	return all > 0 ? spinning / all : 0;
}

void replay_halve(struct replay *replay)
{
	struct window *windows = replay->windows.items;
	size_t kept = 0;

	for (size_t i = 0; i < replay->windows.count; i++) {
		if (i % 2 && windows[kept - 1].run == windows[i].run) {
			windows[kept - 1].stands_for_ns += windows[i].stands_for_ns;
			window_deinit(&windows[i]);
		} else {
			windows[kept++] = windows[i];
		}
	}
	replay->windows.count = kept;
}

void replay_deinit(struct replay *replay)
{
	for (size_t i = 0; i < replay->windows.count; i++)
		window_deinit(&replay->windows.items[i]);
	free(replay->windows.items);
	*replay = (struct replay){};
}

void trace_window_deinit(struct trace_window *window)
{
	for (size_t i = 0; i < window->cpus.count; i++)
		free(window->cpus.items[i].items);
	free(window->cpus.items);
	*window = (struct trace_window){};
}

size_t trace_window_events(const struct trace_window *window)
{
	size_t count = 0;

	for (size_t i = 0; i < window->cpus.count; i++)
		count += window->cpus.items[i].count;
	return count;
}
