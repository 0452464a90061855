// SPDX-License-Identifier: GPL-2.0-only
#include "recording/vocabulary.h"

const char *const owner_names[] = {
	[LOCKCTL_OWNER_UNKNOWN] = "unknown",
	[LOCKCTL_OWNER_TASK] = "task",
	[LOCKCTL_OWNER_READERS] = "readers",
};

const char *const untimed_names[] = {
	[LOCKCTL_UNTIMED_NO_BEGIN] = "no_begin",
	[LOCKCTL_UNTIMED_NO_SLOT] = "no_slot",
	[LOCKCTL_UNTIMED_TOO_DEEP] = "too_deep",
	[LOCKCTL_UNTIMED_RECURSION] = "recursion",
};

const char *const skip_names[] = {
	[LOCKCTL_SKIP_BUDGET] = "budget",
	[LOCKCTL_SKIP_LEASE] = "lease",
	[LOCKCTL_SKIP_NMI] = "nmi",
};

const char *const method_names[] = {
	[METHOD_NONE] = "none",
	[METHOD_END] = "contention_end",
	[METHOD_TIMER] = "timer",
};

const char *const ending_names[] = {
	[ENDING_SETTLED] = "settled",
	[ENDING_BUDGET] = "budget",
	[ENDING_INTERRUPTED] = "interrupted",
	[ENDING_WORKLOAD] = "workload",
	[ENDING_FAILURE] = "failure",
};
