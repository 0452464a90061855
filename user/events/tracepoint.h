/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints as events to count. Their numbers differ from kernel to kernel. */
#ifndef EVENTS_TRACEPOINT_H
#define EVENTS_TRACEPOINT_H

#include "base/mounts.h"
#include "events/event.h"

/* Is @name SYSTEM:EVENT, and no other event with its modifiers? */
bool is_tracepoint_name(const char *name);

int tracepoint_find(const char *name, struct mounts *mounts, struct event *event, struct error *err);

#endif
