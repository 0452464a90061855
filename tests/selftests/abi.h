/* SPDX-License-Identifier: GPL-2.0-only */
/* For tests that speak to the module themselves. */
#ifndef ABI_H
#define ABI_H

#include "client/capture.h"
#include "helpers.h"

static inline struct nlmsghdr *request_for(struct client *client, enum lockctl_cmd command)
{
	bool is_dump = command == LOCKCTL_CMD_DRAIN || command == LOCKCTL_CMD_READ_COUNTERS ||
		       command == LOCKCTL_CMD_READ_MODULES || command == LOCKCTL_CMD_READ_WINDOW ||
		       command == LOCKCTL_CMD_DRAIN_OBJECTS;

	return is_dump ? client_dump_request(client, command) : client_request(client, command);
}

static inline int ask(struct client *client, enum lockctl_cmd command)
{
	return client_send(client, request_for(client, command), NULL, NULL);
}

/* One number is not in use. */
#define next_command(command)	((command) == LOCKCTL_CMD_DOSE ? LOCKCTL_CMD_WATCH_MODULES : (command) + 1)

#define for_each_command(command) \
	for (int command = LOCKCTL_CMD_GET_INFO; (command) <= LOCKCTL_CMD_READ_WINDOW; \
	     (command) = next_command(command))

static inline u32 running_captures(struct client *client)
{
	struct module_info info;

	if (module_get_info(client, &info))
		give_up("no info: %s", client->error_text);
	return info.captures;
}

#endif
