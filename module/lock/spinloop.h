/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recognizes the waits that have no slow path to wrap, from the registers of a sample: those for a
 * lockref, a bit spinlock or a seqcount.
 */
#ifndef LOCKCTL_LOCK_SPINLOOP_H
#define LOCKCTL_LOCK_SPINLOOP_H

#include <linux/ptrace.h>

#include "lib/ranges.h"

struct spin_loop {
	unsigned long lock;
	unsigned int type;		/* enum lockctl_untraced_type; 0: the CPU is in no such wait */
};

/* @regs are of interrupted kernel code. Any context, NMI included, with preemption off. */
struct spin_loop lc_spin_loop_find(struct pt_regs *regs, const struct ranges *lockrefs);

#endif
