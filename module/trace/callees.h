/* SPDX-License-Identifier: GPL-2.0-only */
/* Logs the calls and returns of functions in the trace, with kretprobes. All of these sleep. */
#ifndef LOCKCTL_TRACE_CALLEES_H
#define LOCKCTL_TRACE_CALLEES_H

#include <linux/errno.h>
#include <linux/types.h>

#include "lockctl.h"

struct callees;

#ifdef CONFIG_KRETPROBES
/* For kfree(). */
struct callees *lc_callees_alloc(const u64 *addresses, unsigned int nr);

/* The trace must be attached, with its window closed. -EPROTO if a function cannot be probed. */
int lc_callees_attach(struct callees *callees, struct lockctl_trace_cost *cost);

/* These accept NULL. The second counts calls that are not in the trace. */
void lc_callees_detach(struct callees *callees);
u64 lc_callees_missed(const struct callees *callees);
#else
static inline struct callees *lc_callees_alloc(const u64 *addresses, unsigned int nr) { return NULL; }
static inline int lc_callees_attach(struct callees *callees, struct lockctl_trace_cost *cost) { return -EPROTO; }
static inline void lc_callees_detach(struct callees *callees) {}
static inline u64 lc_callees_missed(const struct callees *callees) { return 0; }
#endif

#endif
