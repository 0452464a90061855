/* SPDX-License-Identifier: GPL-2.0-only */
/* What happens to held locks at a context switch, in an interrupt and at a timer tick. */
#ifndef LOCKCTL_HOLD_SCHED_H
#define LOCKCTL_HOLD_SCHED_H

#include "hold/state.h"

/* The table of the locks of tasks that are switched out. These sleep. */
size_t lc_saved_holds_bytes(void);
int lc_saved_holds_init(struct holds *holds);
void lc_saved_holds_deinit(struct holds *holds);

/* Once no hook serves @holds: ends the holds in that table at the stamp @now. */
void lc_saved_holds_end(struct holds *holds, u64 now);

/* The tracepoints' probes, for all captures. These sleep. The caller holds lc_dispatch_mutex. */
int lc_hold_sched_attach(void);
void lc_hold_sched_detach(void);

/* The hooks call these, with interrupts off: before irq_enter(), before irq_exit(), and at a tick. */
void lc_hold_irq_enter(void);
void lc_hold_irq_exit(void);
void lc_hold_tick(void);

/* Adds up the target's CPU time until the stamp @now, from when @task runs. Interrupts are off. */
void lc_hold_set_task(struct hold_cpu *cpu, struct task_struct *task, u64 now);

#endif
