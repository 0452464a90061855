// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/curve.h"

/* Another limit can set in anywhere between two points. */
#define MARGIN_OF_STEP	0.25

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
