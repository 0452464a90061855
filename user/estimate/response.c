// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/curve.h"
#include "estimate/response.h"

/* A smaller loss of speed is no denominator. */
#define MIN_LOSS		0.02

/* The placebo tells the two kinds of task apart only if it slows the lock's users this much less. */
#define MIN_PLACEBO_CONTRAST	0.15

/* Tasks that gain this share of what the lock's users do are fed by them, as a pipe's reader is. */
#define COUPLED_SHARE		0.7

static double relative(double amount, double control, const struct evidence *evidence, size_t level)
{
	return control > 0 && evidence->levels[level].ns > 0 ?
	       amount / evidence->levels[level].ns / (control / evidence->levels->ns) : 0;
}

double relative_speed(const struct evidence *evidence, size_t level)
{
	return relative(evidence->levels[level].work, evidence->levels->work, evidence, level);
}

static double users_speed(const struct evidence *evidence, size_t level)
{
	return relative(evidence->levels[level].use[LOCKCTL_USE_RELEASES],
			evidence->levels->use[LOCKCTL_USE_RELEASES], evidence, level);
}

double speed_since_trace(const struct evidence *evidence)
{
	const struct projection *projection = &evidence->trial->projection;

	return usage_mean(evidence->levels, LOCKCTL_USE_RELEASES) / projection_rate(projection) *
	       (1 - projection->hooks_share);
}

/* The hooks of the delays slow the control too, and a delay is then a smaller part of each operation. */
static struct point expected(const struct evidence *evidence, size_t level)
{
	const double *use = evidence->levels[level].use;
	double ns = use[LOCKCTL_USE_INJECTED_NS] / fmax(use[LOCKCTL_USE_RELEASES], 1) *
		    fmax(fmin(speed_since_trace(evidence), 1), 0);

	return curve_at(&evidence->trial->projection,
			&(struct fix){ FIX_LONGER, .delay_ns = (u64)fmin(ns, NSEC_PER_SEC) });
}

double expected_speed(const struct evidence *evidence, size_t level)
{
	return expected(evidence, level).users;
}

double response(const struct evidence *evidence, size_t level)
{
	return (1 - relative_speed(evidence, level)) / fmax(1 - expected_speed(evidence, level), MIN_LOSS);
}

double collateral(const struct evidence *evidence, size_t level)
{
	const struct point halved = curve_at(&evidence->trial->projection, &(struct fix){ FIX_SHORTER, 0.5 });
	const struct point delayed = expected(evidence, level);

	if (halved.others - 1 >= COUPLED_SHARE * (halved.users - 1))
		return 0;
	return fmax(1 - delayed.others, 0) / fmax(1 - delayed.users, MIN_LOSS);
}

double dependence(const struct evidence *evidence, size_t level)
{
	size_t placebo = evidence->trial->nr_levels - 1;
	double speed = relative_speed(evidence, level), users = users_speed(evidence, level);
	double contrast = users_speed(evidence, placebo) - users;
	double of_others = fmin(collateral(evidence, level), MAX_COLLATERAL);
	double share = ((1 - speed) / fmax(1 - users, MIN_LOSS) - of_others) / (1 - of_others);

	/* A placebo uses the CPU as the delay does, so the other tasks lose as much by either. */
	return contrast < MIN_PLACEBO_CONTRAST ? share :
	       fmin(share, (relative_speed(evidence, placebo) - speed) / contrast);
}
