// SPDX-License-Identifier: GPL-2.0-only
#include <stdint.h>
#include <stdlib.h>

#include "client/events.h"
#include "client/trace.h"

struct window_reader {
	struct trace_window *window;
	struct trace_info *info;
	size_t room;		/* for the events of the last CPU */
};

int capture_open_window(struct client *client)
{
	return client_send(client, client_request(client, LOCKCTL_CMD_OPEN_WINDOW), NULL, NULL);
}

static void read_class(struct trace_info *info, u64 id, const struct nlattr *nest)
{
	const struct nlattr *attrs[__LOCKCTL_ROW_COUNT];

	attrs_of_nest(nest, attrs, ARRAY_SIZE(attrs));
	while (info->classes.count <= id)
		append(&info->classes);
	info->classes.items[id] = (struct traced_class){ lock_identity_read(attrs, 0), attrs[LOCKCTL_ROW_MMAP_LOCK] };
}

static void read_events(struct window_reader *reader, u32 cpu, const struct nlattr *attr)
{
	size_t size = sizeof(struct lockctl_trace_event), more = mnl_attr_get_payload_len(attr) / size;
	struct trace_window *window = reader->window;
	struct cpu_events *events;

	if (!window->cpus.count || window->cpus.items[window->cpus.count - 1].cpu != cpu) {
		append(&window->cpus)->cpu = cpu;
		reader->room = 0;
	}
	events = &window->cpus.items[window->cpus.count - 1];
	if (events->count + more > reader->room) {
		reader->room = 4 * (events->count + more);
		events->items = check_alloc(reallocarray(events->items, reader->room, size));
	}
	if (more)
		events->count += attr_copy(attr, events->items + events->count, more * size) / size;
}

static int read_message(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attrs[__LOCKCTL_WINDOW_COUNT];
	struct window_reader *reader = data;

	attrs_of_message(message, attrs, ARRAY_SIZE(attrs));
	if (attrs[LOCKCTL_WINDOW_NS]) {
		reader->window->ns = attr_number(attrs[LOCKCTL_WINDOW_NS]);
		attr_copy(attrs[LOCKCTL_WINDOW_COSTS], &reader->window->costs, sizeof(reader->window->costs));
		reader->info->missed_calls = attr_number(attrs[LOCKCTL_WINDOW_MISSED_CALLS]);
	}
	if (attrs[LOCKCTL_WINDOW_CLASS])
		read_class(reader->info, attr_number(attrs[LOCKCTL_WINDOW_CLASS_ID]) & UINT16_MAX,
			   attrs[LOCKCTL_WINDOW_CLASS]);
	if (attrs[LOCKCTL_WINDOW_EVENTS])
		read_events(reader, attr_number(attrs[LOCKCTL_WINDOW_CPU]), attrs[LOCKCTL_WINDOW_EVENTS]);
	return MNL_CB_OK;
}

int capture_read_window(struct client *client, struct trace_window *window, struct trace_info *info)
{
	return client_send(client, client_dump_request(client, LOCKCTL_CMD_READ_WINDOW), read_message,
			   &(struct window_reader){ window, info });
}
