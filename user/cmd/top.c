// SPDX-License-Identifier: GPL-2.0-only
/* "lockctl top": connects a running measurement to the screen that top/ draws. */
#include <unistd.h>

#include "client/checks.h"
#include "cmd/commands.h"
#include "cmd/contention_options.h"
#include "cmd/warnings.h"
#include "output/contention.h"
#include "output/warnings.h"
#include "top/keys.h"
#include "top/layout.h"
#include "top/terminal.h"
#include "util/clock.h"

/* Zeroed at first. */
struct top {
	struct cmd_config config;
	struct measurement measurement;
	struct recording recording;
	struct snapshots snapshots;
	struct state state;
	struct terminal terminal;
	struct input input;
	bool quit;
};

static void top_deinit(struct top *top)
{
	terminal_close(&top->terminal);
	state_deinit(&top->state);
	snapshots_deinit(&top->snapshots);
	measure_deinit(&top->measurement);
	recording_deinit(&top->recording);
	cmd_config_deinit(&top->config);
}

static void draw(struct top *top)
{
	struct textbuf buf = { top->terminal.width };

	if (!top->terminal.taken)
		return;
	layout_screen(&buf, top->terminal.height, &top->state, top->config.style.quiet);
	terminal_show(&top->terminal, buf);
}

static void on_rows(void *data)
{
	struct top *top = data;

	snapshots_add_rows(&top->snapshots, &top->recording, &top->config.query.filter);
}

/* Lost events come before the kernel's limitations, because the screen may not fit all lines. */
static struct string_list list_messages(struct top *top)
{
	const struct wait_report losses = snapshots_losses(&top->snapshots, &top->recording);
	struct string_list warnings __cleanup(string_list_deinit) = {};
	struct string_list messages = {};
	struct printout printout;

	print_delays(printout_begin(&printout), &losses, "");
	printout_end(&printout, &messages);
	list_report_warnings(&losses, &warnings);
	list_coverage_warnings(&top->recording, top->config.measure.capture.types, &warnings);
	if (top->config.holds)
		list_hold_warnings(&top->snapshots.hold_losses, top->config.measure.capture.types, &warnings);
	list_measurement_warnings(&top->measurement, &warnings);
	for (size_t i = 0; i < warnings.count; i++)
		*append(&messages) = xasprintf("warning: %s", warnings.items[i]);
	return messages;
}

static int on_interval(void *data, u64 from_ns, u64 to_ns, struct error *err)
{
	struct top *top = data;

	snapshots_end_interval(&top->snapshots, from_ns, to_ns, list_messages(top), top->state.paused);
	state_refresh(&top->state);
	draw(top);
	return 0;
}

static void press(struct top *top, int key)
{
	enum action action = action_of_key(key);

	if (action == NR_ACTIONS)
		return;
	top->quit |= action == ACTION_QUIT;
	if (action == ACTION_REPAINT)
		terminal_repaint();
	if (action == ACTION_PAUSE && top->state.paused)
		snapshots_catch_up(&top->snapshots);
	state_act(&top->state, action);
	draw(top);
}

static void read_keys(struct top *top)
{
	unsigned char bytes[32];
	ssize_t count = read(STDIN_FILENO, bytes, sizeof(bytes));

	for (ssize_t i = 0; i < count; i++)
		press(top, input_feed(&top->input, bytes[i], monotonic_ns()));
}

/* First called once the capture runs, so setup errors are printed before the screen is taken. */
static int on_idle(void *data, int signals, u64 until_ns, struct error *err)
{
	struct top *top = data;
	enum terminal_event event;

	if (!top->terminal.watching && terminal_open(&top->terminal, err))
		return -1;
	event = terminal_wait(&top->terminal, signals,
			      min_u64(until_ns, input_deadline_ns(&top->input)), err);
	if (event == TERMINAL_KEYS)
		read_keys(top);
	else if (event == TERMINAL_BLANK)
		draw(top);
	else if (event == TERMINAL_DONE)
		press(top, input_expire(&top->input, monotonic_ns()));
	top->quit |= event == TERMINAL_GONE;
	return event == TERMINAL_FAILED ? -1 : top->quit;
}

/* The run ended without the user quitting, so print the results after the screen is restored. */
static void print_summary(struct top *top)
{
	const struct view *view = top->state.origin.view ?: top->state.view;
	struct state state __cleanup(state_deinit) = {
		&top->snapshots.shown, view, top->state.sort, top->state.hold_sort, top->state.of_holds,
		.since_start = true,
	};
	struct textbuf buf __cleanup(textbuf_deinit) = { top->terminal.width ?: ~0UL };

	snapshots_catch_up(&top->snapshots);
	state_refresh(&state);
	layout_summary(&buf, &state, top->config.style.quiet);
	for (size_t i = 0; i < buf.count; i++)
		puts(buf.items[i].text);
}

static void print_messages(struct top *top)
{
	const struct wait_report losses = snapshots_losses(&top->snapshots, &top->recording);

	print_delays(stdout, &losses, "");
	warn_of_report(&losses, top->config.measure.capture.types);
	if (top->config.holds)
		warn_of_holds(&top->snapshots.hold_losses, top->config.measure.capture.types);
	warn_of_measurement(&top->measurement);
}

/* Returns the measured command's exit status, or -1. */
static int watch(struct top *top, struct error *err)
{
	struct measurement *measurement = &top->measurement;
	struct cmd_config *config = &top->config;
	int ret;

	if (!kernel_has_cgroups() && !(config->query.view->key & LOCKCTL_KEY_CGROUP)) {
		config->measure.capture.key &= ~LOCKCTL_KEY_CGROUP;
		config->measure.capture.holds.key &= ~LOCKCTL_KEY_CGROUP;
	}
	if (terminal_check(err) || measure_prepare(measurement, &config->measure, err))
		return -1;
	top->state = (struct state){
		&top->snapshots.shown, config->query.view, config->query.sort,
		config->holds ? config->hold_query.sort : NULL, config->starts_with_holds,
	};
	top->snapshots.hold_losses.recording = &top->recording;
	ret = measure_run(measurement, &top->recording, err);
	terminal_close(&top->terminal);
	if (ret)
		return -1;
	if (!measurement->interrupted)
		print_summary(top);
	if (!config->style.quiet)
		print_messages(top);
	return measure_command_status(measurement, err);
}

int top_main(int argc, char **argv)
{
	struct top top __cleanup(top_deinit) = {
		.measurement = {
			.child.detached = true,
			.on_interval = on_interval,
			.on_rows = on_rows,
			.on_idle = on_idle,
			.callback_data = &top,
		},
	};
	struct error err;
	int status = top_parse(argc, argv, &top.config, &err) ?: watch(&top, &err);

	return finish_command(status, &err, top.config.style.quiet);
}
