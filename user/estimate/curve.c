// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>

#include "estimate/curve.h"
#include "util/memory.h"

/* Another limit can set in anywhere between two points. */
#define MARGIN_OF_STEP	0.25

/* No share of a smaller speedup can be told from the noise. */
#define MIN_SPEEDUP	1.01

/*
 * A load can also seem faster than any replay through noise, or an error in the hooks' cost. The more
 * contention it has, the more of that is put down to contention: half, if ending it would give this speedup.
 */
#define TELLING_SPEEDUP		1.13
#define MAX_CONTENTION_OF_HOOKS	0.5

static double position(const struct fix *fix)
{
	return fix->kind == FIX_LONGER ? (double)fix->delay_ns : fix->cut;
}

static double between(double low_speed, double high_speed, double part)
{
	return 1 / fmax((1 - part) / low_speed + part / high_speed, 1e-6);
}

struct point curve_at(const struct projection *projection, const struct fix *fix)
{
	const struct point unchanged = { { fix->kind }, .users = 1, .others = 1 };
	const struct point *below = &unchanged, *above = NULL;
	double at = position(fix), part;

	for (size_t i = 0; i < projection->points.count; i++) {
		const struct point *point = &projection->points.items[i];
		double here = position(&point->fix);

		if (point->fix.kind != fix->kind)
			continue;
		if (here == at)
			return *point;
		if (here < at && here > position(&below->fix))
			below = point;
		else if (here > at && (!above || here < position(&above->fix)))
			above = point;
	}
	if (!above && (below == &unchanged || fix->kind != FIX_LONGER))
		return *below;
	if (!above) {
		above = below;
		below = &unchanged;
	}
	part = (at - position(&below->fix)) / (position(&above->fix) - position(&below->fix));
	return (struct point){
		.fix = *fix,
		.users = between(below->users, above->users, part),
		.margin = (1 - part) * below->margin + part * above->margin +
			  MARGIN_OF_STEP * fabs(part * (1 - part) * (above->users - below->users)),
		.others = between(below->others, above->others, part),
		.next = part < 0.5 ? below->next : above->next,
	};
}

/* The share of the replay's contention that the load does not have without hooks. */
static double contention_of_hooks(const struct projection *projection)
{
	double contention = log(curve_at(projection, &(struct fix){ FIX_UNCONTENDED }).users), weight;

	if (projection->hookless_speed <= 1 || contention <= 0)
		return 0;
	weight = 1 / (1 + pow(log(TELLING_SPEEDUP) / contention, 2));
	return fmin(weight * log(projection->hookless_speed) / contention, MAX_CONTENTION_OF_HOOKS);
}

struct point curve_without_hooks(const struct projection *projection, const struct fix *fix)
{
	/* What a shorter section gains beyond a moved one is work, and not contention. */
	const struct fix moved = { fix->kind == FIX_SHORTER ? FIX_MOVED : fix->kind, fix->cut };
	struct point point = curve_at(projection, fix);

	point.users /= pow(fmax(curve_at(projection, &moved).users, 1), contention_of_hooks(projection));
	return point;
}

static void limit_point(struct point *point, const struct point *with, const struct point *without)
{
	double before = point->users, share;

	if (with->next) {
		free(point->next);
		point->next = xstrdup(with->next);
	}
	if (without->users < MIN_SPEEDUP || with->users >= without->users)
		return;
	share = log(with->users) / log(without->users);
	point->users = share < 0 ? with->users : pow(before, share);
	point->others = share < 0 ? with->others : pow(point->others, share);
	point->margin = hypot(point->margin, (before - point->users) / 2);
}

void limit_by_spinlocks(struct projection *sleeping, const struct projection *with, const struct projection *without)
{
	for (size_t i = 0; i < sleeping->points.count; i++) {
		struct point *point = &sleeping->points.items[i];
		const struct point limited = curve_at(with, &point->fix), unlimited = curve_at(without, &point->fix);

		limit_point(point, &limited, &unlimited);
	}
	sleeping->stuck_share = fmax(sleeping->stuck_share, fmax(with->stuck_share, without->stuck_share));
}
