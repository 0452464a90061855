// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/jackknife.h"
#include "util/statistics.h"

/* A run's metric stands for all of that run's time. */
static double work_of(const struct epoch *epoch, enum metric_kind metric_kind)
{
	double seconds = (double)epoch->ns / NSEC_PER_SEC;

	switch (metric_kind) {
	case METRIC_HIGHER:
		return seconds * epoch->figure;
	case METRIC_LOWER:
		return seconds / epoch->figure;
	case METRIC_PROGRESS:
		return epoch->figure;
	default:
		return 1;
	}
}

static void add_to_all_but(struct jackknife *jackknife, size_t block, const struct usage *levels)
{
	for (size_t level = 0; level <= jackknife->whole.trial->nr_levels; level++) {
		usage_merge(&jackknife->whole.levels[level], &levels[level]);
		for (size_t i = 0; i < jackknife->nr_parts; i++)
			if (i != block)
				usage_merge(&jackknife->parts[i].levels[level], &levels[level]);
	}
}

struct jackknife *jackknife_new(const struct trial *trial, enum metric_kind metric_kind)
{
	const struct epoch *epoch = trial->epochs.items, *end = epoch + trial->epochs.count;
	struct jackknife *jackknife = xzalloc(sizeof(*jackknife));
	u64 rounds = trial_rounds(trial), blocks = min_u64(rounds, MAX_BLOCKS);

	jackknife->whole.trial = trial;
	jackknife->nr_parts = blocks > 1 ? blocks : 0;
	for (size_t i = 0; i < jackknife->nr_parts; i++)
		jackknife->parts[i] = jackknife->whole;
	for (u64 block = 0; block < blocks; block++) {
		struct usage levels[MAX_LEVELS + 1] = {};

		for (; epoch < end && epoch->round * blocks / rounds == block; epoch++)
			usage_add(&levels[epoch->unwatched ? trial->nr_levels : epoch->level], epoch->ns,
				  work_of(epoch, metric_kind), epoch->use);
		add_to_all_but(jackknife, block, levels);
	}
	return jackknife;
}

struct estimate jackknife_estimate(const struct jackknife *jackknife, size_t level,
				   double (*figure)(const struct evidence *evidence, size_t level))
{
	double value = figure(&jackknife->whole, level), parts = (double)jackknife->nr_parts;
	double sum = 0, squares = 0, margin;

	if (!jackknife->nr_parts)
		return (struct estimate){ value, value, value };
	for (size_t i = 0; i < jackknife->nr_parts; i++) {
		double shift = figure(&jackknife->parts[i], level) - value;

		sum += shift;
		squares += shift * shift;
	}
	margin = student_t(jackknife->nr_parts - 1) *
		 sqrt(fmax(squares - sum * sum / parts, 0) * (parts - 1) / parts);
	return (struct estimate){ value, value - margin, value + margin };
}
