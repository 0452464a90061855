/* SPDX-License-Identifier: GPL-2.0-only */
/* The speed with any fix, from those that were replayed. */
#ifndef ESTIMATE_CURVE_H
#define ESTIMATE_CURVE_H

#include "recording/trials.h"

/*
 * Between two points, the time for an operation is linear, and the margin covers some of the way to
 * either. The result borrows the name of the next lock. Without any point of that kind, it is no change.
 */
struct point curve_at(const struct projection *projection, const struct fix *fix);

#endif
