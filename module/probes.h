/* SPDX-License-Identifier: GPL-2.0-only */
/* Attaching and detaching the probes, which the caller serializes. Both sleep. */
#ifndef LOCKCTL_PROBES_H
#define LOCKCTL_PROBES_H

#include "hooks.h"

/* Each is the number of hooks that it takes. */
enum probe_set {
	PROBES_NONE,
	PROBES_FORK = HOOK_FORK + 1,
	PROBES_ALL = NR_REQUIRED_HOOKS,
};

/* After a failure, some may be attached. */
int probes_extend_to(enum probe_set set);

/* On return the others have finished running. */
void probes_reduce_to(enum probe_set set);

#endif
