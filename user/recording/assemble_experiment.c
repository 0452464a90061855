// SPDX-License-Identifier: GPL-2.0-only
/* The estimator relies on the invariants in trials.h, so this file checks all of them. */
#include <string.h>

#include "recording/assemble_internal.h"

int add_experiment_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct experiment_data *experiment = &assembly->recording->experiment;
	struct experiment_data *read = &saved->experiment;

	if (experiment->present)
		return fail(err, "there is a second experiment row");
	if (read->metric_kind == METRIC_ELAPSED && read->source)
		return fail(err, "the elapsed time has a \"source\"");
	if (read->metric_kind != METRIC_ELAPSED && !read->source)
		return fail(err, "\"source\" is missing");
	*experiment = *read;
	experiment->source = take(&read->source);
	experiment->site = take(&read->site);
	experiment->move = take(&read->move);
	experiment->present = true;
	return 0;
}

/* A trial from an earlier segment keeps its epochs and projection, and its levels until the new ones are complete. */
static int update_trial(struct trial *trial, struct saved_trial *read, struct error *err)
{
	const struct trial earlier = *trial;

	if (earlier.nr_levels && read->trial.method != earlier.method)
		return fail(err, "a trial changes its \"method\"");
	*trial = read->trial;
	read->trial.lock = earlier.lock;
	read->trial.obstacle = earlier.obstacle;
	trial->projection = earlier.projection;
	trial->types = types_from_list(&read->types);
	trial->epochs = earlier.epochs;
	trial->nr_levels = earlier.nr_levels;
	memcpy(trial->levels, earlier.levels, sizeof(trial->levels));
	return 0;
}

int add_trial_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct experiment_data *experiment = &assembly->recording->experiment;
	size_t known = assembly->ids[ROW_TRIAL].count;
	struct definition *definition = define(assembly, ROW_TRIAL, saved->trial.id, err);

	if (!definition)
		return -1;
	if (!experiment->present)
		return fail(err, "a trial comes before the experiment row");
	if (assembly->ids[ROW_TRIAL].count > known) {
		if (experiment->trials.count == MAX_TRIALS)
			return fail(err, "there are more than %d trials", MAX_TRIALS);
		definition->trial = experiment->trials.count;
		append(&experiment->trials);
	}
	assembly->trials[definition->trial].id = saved->trial.id;
	assembly->trials[definition->trial].nr_levels = 0;
	return update_trial(&experiment->trials.items[definition->trial], &saved->trial, err);
}

static struct projection *find_projection(struct assembly *assembly, u64 trial, struct error *err)
{
	const struct definition *owner = resolve(assembly, ROW_TRIAL, trial, err);

	return owner ? &assembly->recording->experiment.trials.items[owner->trial].projection : NULL;
}

/* Each segment repeats the projection, and the points so far. A second trace has other points. */
int add_projection_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct projection *projection = find_projection(assembly, saved->projection.trial, err);

	if (!projection)
		return -1;
	if (!saved->projection.projection.windows)
		return fail(err, "\"windows\" is 0");
	if (saved->projection.projection.second_trace == projection->second_trace)
		saved->projection.projection.points = projection->points;
	else
		projection_deinit(projection);
	*projection = saved->projection.projection;
	return 0;
}

int add_point_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct projection *projection = find_projection(assembly, saved->point.trial, err);
	struct point *point = &saved->point.point;

	if (!projection)
		return -1;
	if (!projection->windows)
		return fail(err, "a point comes before its trial's projection");
	if (point->fix.cut > 1)
		return fail(err, "\"cut\" is above 1");
	if (point->users <= 0 || point->others <= 0)
		return fail(err, "a speed is not above 0");
	if (projection_find(projection, &point->fix))
		return 0;
	if (projection->points.count == MAX_POINTS)
		return fail(err, "a trial has more than %d points", MAX_POINTS);
	*append(&projection->points) = *point;
	point->next = NULL;
	return 0;
}

/* The placebo is always the last level, so a trial that has it has all its levels. */
static bool has_placebo(const struct trial_assembly *so_far)
{
	return so_far->nr_levels && so_far->levels[so_far->nr_levels - 1].placebo;
}

static int check_next_level(const struct trial_assembly *so_far, const struct level *level,
			    struct error *err)
{
	if (has_placebo(so_far))
		return fail(err, "a level comes after its trial's placebo");
	if (so_far->nr_levels == MAX_LEVELS)
		return fail(err, "a trial has more than %d levels", MAX_LEVELS);
	if (!so_far->nr_levels && (level->delay_ns || level->pause_ns || level->placebo))
		return fail(err, "a trial's first level is not a control, without any delay");
	if (level->placebo && so_far->nr_levels == 1)
		return fail(err, "a trial has no delay between its control and its placebo");
	if (!level->placebo && so_far->nr_levels &&
	    level->pause_ns <= so_far->levels[so_far->nr_levels - 1].pause_ns)
		return fail(err, "\"pause_ns\" is not above that of the level before");
	return 0;
}

int add_level_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	const struct definition *owner = resolve(assembly, ROW_TRIAL, saved->level.trial, err);
	struct trial_assembly *so_far;
	struct trial *trial;

	if (!owner)
		return -1;
	trial = &assembly->recording->experiment.trials.items[owner->trial];
	so_far = &assembly->trials[owner->trial];
	if (trial->method == METHOD_NONE)
		return fail(err, "a trial whose \"method\" is \"none\" has a level");
	if (check_next_level(so_far, &saved->level.level, err))
		return -1;
	so_far->levels[so_far->nr_levels++] = saved->level.level;
	if (!has_placebo(so_far))
		return 0;
	if (trial->nr_levels && trial->nr_levels != so_far->nr_levels)
		return fail(err, "a trial changes its number of levels");
	trial->nr_levels = so_far->nr_levels;
	memcpy(trial->levels, so_far->levels, sizeof(trial->levels));
	return 0;
}

static int check_epoch(const struct trial_assembly *so_far, enum metric_kind metric_kind,
		       const struct epoch *epoch, struct error *err)
{
	if (epoch->level >= so_far->nr_levels)
		return fail(err, "level %u is not defined on an earlier line", epoch->level);
	if (!has_placebo(so_far))
		return fail(err, "an epoch comes before its trial's placebo");
	if (epoch->unwatched && epoch->level)
		return fail(err, "an \"unwatched\" epoch is not at level 0");
	if (!epoch->ns)
		return fail(err, "\"ns\" is 0");
	if ((metric_kind == METRIC_HIGHER || metric_kind == METRIC_LOWER) && epoch->figure <= 0)
		return fail(err, "the \"figure\" of a metric is not above 0");
	return 0;
}

static int check_last_round(const struct trial *trial, const struct trial_assembly *so_far,
			    struct error *err)
{
	for (size_t i = 0; trial->epochs.count && i < trial->nr_levels; i++)
		if (!(so_far->levels_run & BIT_ULL(i)))
			return fail(err, "round %u of trial %llu has no epoch at level %zu",
				    trial_rounds(trial) - 1, so_far->id, i);
	return 0;
}

static int join_round(const struct trial *trial, struct trial_assembly *so_far,
		      const struct epoch *epoch, struct error *err)
{
	u32 rounds = trial_rounds(trial);

	if (epoch->round > rounds)
		return fail(err, "round %u comes before round %u", epoch->round, rounds);
	if (epoch->round + 1 < rounds)
		return fail(err, "round %u comes after round %u", epoch->round, rounds - 1);
	if (epoch->round == rounds) {
		if (check_last_round(trial, so_far, err))
			return -1;
		so_far->levels_run = 0;
	}
	if (!epoch->unwatched)
		so_far->levels_run |= BIT_ULL(epoch->level);
	return 0;
}

static int add_to_sums(struct trial_assembly *so_far, const struct epoch *epoch, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(epoch->use); i++)
		if (add_to(&so_far->use[i], epoch->use[i], err))
			return -1;
	return add_to(&so_far->ns, epoch->ns, err);
}

int add_epoch_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	const struct definition *owner = resolve(assembly, ROW_TRIAL, saved->epoch.trial, err);
	struct experiment_data *experiment = &assembly->recording->experiment;
	const struct epoch *epoch = &saved->epoch.epoch;
	struct trial_assembly *so_far;
	struct trial *trial;

	if (!owner)
		return -1;
	trial = &experiment->trials.items[owner->trial];
	so_far = &assembly->trials[owner->trial];
	if (check_epoch(so_far, experiment->metric_kind, epoch, err) ||
	    join_round(trial, so_far, epoch, err) || add_to_sums(so_far, epoch, err))
		return -1;
	*append(&trial->epochs) = *epoch;
	return 0;
}

int check_trials_complete(const struct assembly *assembly, struct error *err)
{
	const struct trial_list *trials = &assembly->recording->experiment.trials;

	for (size_t i = 0; i < trials->count; i++) {
		const struct trial *trial = &trials->items[i];

		if (trial->method != METHOD_NONE && !has_placebo(&assembly->trials[i]))
			return fail(err, "trial %llu has no placebo", assembly->trials[i].id);
		if (check_last_round(trial, &assembly->trials[i], err))
			return -1;
	}
	return 0;
}

void drop_unfinished_rounds(const struct assembly *assembly)
{
	struct experiment_data *experiment = &assembly->recording->experiment;
	struct error ignored;

	for (size_t i = 0; i < experiment->trials.count; i++) {
		struct trial *trial = &experiment->trials.items[i];
		u32 rounds = trial_rounds(trial);

		if (check_last_round(trial, &assembly->trials[i], &ignored))
			while (trial_rounds(trial) == rounds)
				trial->epochs.count--;
		if (!trial->nr_levels && trial->method != METHOD_NONE) {
			trial->method = METHOD_NONE;
			trial->ending = ENDING_INTERRUPTED;
		}
	}
	/* No trials would mean that there was no contention. */
	experiment->present &= experiment->trials.count > 0;
}
