/* SPDX-License-Identifier: GPL-2.0-only */
/* The speed with any fix, from those that were replayed in one trace or in two. */
#ifndef ESTIMATE_CURVE_H
#define ESTIMATE_CURVE_H

#include "recording/trials.h"

/*
 * Between two points, the time for an operation is linear, and the margin covers some of the way to
 * either. The result borrows the name of the next lock. Without any point of that kind, it is no change.
 */
struct point curve_at(const struct projection *projection, const struct fix *fix);

/*
 * The hooks can tip a lock into more contention than a replay takes out again. The real speed without
 * them shows that, and this is curve_at() less the gain that only that contention allows.
 */
struct point curve_without_hooks(const struct projection *projection, const struct fix *fix);

/*
 * Hooks on spinlocks distort a trace, but a trace without them cannot show a spinlock that limits a fix.
 * So @sleeping, from such a trace, keeps only the part of each gain that survives the spinlocks in a
 * trace of all locks. That trace gave @with them and @without them, for the same fixes.
 */
void limit_by_spinlocks(struct projection *sleeping, const struct projection *with, const struct projection *without);

#endif
