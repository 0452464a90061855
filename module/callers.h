/* SPDX-License-Identifier: GPL-2.0-only */
/* The stack of a sample. Both return how many frames they found. Any context, NMI included. */
#ifndef LOCKCTL_CALLERS_H
#define LOCKCTL_CALLERS_H

#include <linux/ptrace.h>

#include "stacks.h"

/* A slow path calls small helpers, such as sched_clock(), which call one more. */
#define SLOW_PATH_REACH		2

/* Above the instruction of @regs, which is in the kernel. They are left in @unwound. */
unsigned int kernel_callers(struct unwound *unwound, struct pt_regs *regs, unsigned int most);

/* Above that, or above the instruction of @regs if it is in user code. */
unsigned int user_callers(u64 *frames, struct pt_regs *regs, unsigned int most);

#endif
