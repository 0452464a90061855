// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/checks.h"
#include "measure/measure.h"
#include "measure/progress.h"
#include "util/file.h"
#include "util/parse.h"

#define SPACES		" \t\r\n"
#define MAX_FILE_BYTES	256

bool is_tracepoint_name(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon && colon > name && colon[1 + strspn(colon + 1, "ukp")] && !strpbrk(name, "/.");
}

/* debugfs automounts tracefs on first access. */
static char *find_events(struct mounts *mounts)
{
	const struct mount *tracefs = mounts_find(mounts, "tracefs");
	const struct mount *debugfs = mounts_find(mounts, "debugfs");

	return tracefs ? xasprintf("%s/events", tracefs->point) :
	       debugfs ? xasprintf("%s/tracing/events", debugfs->point) : NULL;
}

int tracepoint_find(const char *name, struct mounts *mounts, struct event *event, struct error *err)
{
	char *events __autofree = find_events(mounts);
	int system = (int)strcspn(name, ":");
	char *path __autofree = NULL;
	char *id __autofree = NULL;

	if (!events || access(events, R_OK))
		return fail(err, "cannot find '%s' without tracefs; run 'mount -t tracefs none /sys/kernel/tracing'",
			    name);
	path = xasprintf("%s/%.*s/%s/id", events, system, name, name + system + 1);
	id = read_file(path, NULL);
	if (!id)
		return fail(err, "no tracepoint '%s'; %s lists them%s", name, events,
			    strncmp(name, "syscalls:", system + 1) != 0 ? "" :
			    ", and system call tracepoints need CONFIG_FTRACE_SYSCALLS");
	*event = (struct event){ { strtoull(id, NULL, 10), PERF_TYPE_TRACEPOINT } };
	snprintf(event->name, sizeof(event->name), "%s", name);
	return 0;
}

int progress_init(struct progress *progress, const char *source, struct error *err)
{
	progress->source = source;
	if (!strncmp(source, PROGRESS_FILE, strlen(PROGRESS_FILE))) {
		progress->path = source + strlen(PROGRESS_FILE);
		return *progress->path ? 0 : fail_usage(err, "--progress: '%s' names no file", source);
	}
	if (is_tracepoint_name(source))
		return 0;
	if (event_parse(source, &progress->event, err) || progress->event.spec.precise)
		return fail_usage(err, "--progress: '%s' is not file:PATH, a tracepoint such as syscalls:sys_enter_write, or an event that 'lockctl stat' counts",
				  source);
	return 0;
}

int progress_open(struct progress *progress, struct measurement *measurement, struct error *err)
{
	struct capture_config capture = measure_config_target(measurement->config);
	struct client *client = &progress->client;

	if (progress->path)
		return 0;
	if (check_events(measurement->info.events, err) ||
	    (is_tracepoint_name(progress->source) &&
	     tracepoint_find(progress->source, &measurement->mounts, &progress->event, err)))
		return -1;
	progress->events = (struct event_list){ &progress->event, 1 };
	progress->counts.events = &progress->events;
	capture.no_waits = true;
	capture.counters = progress->events;
	if (client_open(client) || capture_start(client, &capture) ||
	    capture_get_counter_status(client, &progress->counts))
		return fail(err, "cannot count %s: %s", progress->source, client->error_text);
	if (progress->counts.errors[0])
		return fail(err, "cannot count %s: %s", progress->source,
			    counter_error_text(progress->counts.errors[0]));
	return 0;
}

void progress_deinit(struct progress *progress)
{
	client_close(&progress->client);
	counts_deinit(&progress->counts);
	progress->counts = (struct counts){};
}

/* Text may follow the number, but a second number would be ambiguous. */
enum reading parse_progress(const char *text, double *count)
{
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	text += strspn(text, SPACES);
	if (!*text)
		return READING_LATER;
	text = parse_figure(text, count);
	return text && (!*text || isspace((unsigned char)*text)) && !strpbrk(text, DIGITS) ?
	       READING_DONE : READING_FAILED;
}

/* The file may be replaced, so open it each time. Do not block if it is a FIFO. */
static enum reading read_number(const char *path, double *count, struct error *err)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char text[MAX_FILE_BYTES + 1] = {};
	ssize_t size = fd < 0 ? -1 : read(fd, text, MAX_FILE_BYTES);
	enum reading reading = errno == ENOENT ? READING_LATER : READING_FAILED;

	if (size < 0) {
		error_set(err, STATUS_FAILED, "cannot read the progress from %s: %m", path);
	} else {
		/* A file that is written through a mapping is full of NULs at first. */
		bool is_blank = !*text && !memcmp(text, text + 1, size);

		reading = is_blank || strlen(text) == (size_t)size ? parse_progress(text, count) : READING_FAILED;
		if (reading != READING_DONE)
			error_set(err, STATUS_FAILED, "%s %s, and --progress needs one number that grows",
				  path, reading == READING_LATER ? "is empty" : "holds something else");
	}
	if (fd >= 0)
		close(fd);
	return reading;
}

enum reading progress_read(struct progress *progress, double *count, struct error *err)
{
	if (progress->path)
		return read_number(progress->path, count, err);
	if (capture_read_counters(&progress->client, &progress->counts))
		return fail(err, "cannot count %s: %s", progress->source, progress->client.error_text);
	*count = (double)counts_sum(&progress->counts, 0, SPAN_RUN).scaled;
	return READING_DONE;
}
