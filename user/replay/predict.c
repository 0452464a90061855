// SPDX-License-Identifier: GPL-2.0-only
/* Replays every window with a fix and without, and makes one point of the speeds. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "replay/internal.h"
#include "util/statistics.h"

/* A thread is no user of the lock if it takes it less often than this, beside those that do. */
#define MIN_INTENSITY		0.1

/* Another lock is the limit if it is held for this share of the time, or has this many waiters. */
#define LIMITING_HELD_SHARE	0.8
#define LIMITING_WAITERS	0.25

/* A thread that runs or sleeps on timers for this share of a window is not held up by others. */
#define INDEPENDENT_SHARE	0.3

/* Two threads end together if no more than this share of a run lies between. */
#define SAME_END_SHARE		0.05

struct speeds {
	double users;
	double others;
};

struct sample {
	struct excerpt excerpt;
	double *users;		/* these two are weights, by program */
	double *others;
	double acquired;
	u64 span_ns;		/* until the last of the users was done */
	bool is_stuck;		/* even without a fix */
	struct speeds unfixed;	/* relative to the real ones */
	struct speeds fixed;	/* by the latest fix, relative to @unfixed */
};

struct predictor {
	const struct replay *replay;
	const struct predict_config *config;
	struct projection *projection;
	struct sample *samples;
	size_t count;
	struct contention_costs traced_costs;	/* with the hooks' time */
};

/* How far each other lock class limits a replay, summed over the windows. */
struct limit {
	const char *class;
	double held;
	double waiters;
	double held_now;	/* by the busiest instance in the current window */
};

struct limit_list {
	struct limit *items;
	size_t count;
};

static void weigh_programs(struct sample *sample)
{
	const struct program_list *programs = &sample->excerpt.programs;
	const struct thread_use *uses = sample->excerpt.uses;
	double intensity = 0;

	sample->users = xzalloc((programs->count + 1) * sizeof(double));
	sample->others = xzalloc((programs->count + 1) * sizeof(double));
	for (size_t i = 0; i < programs->count; i++) {
		sample->users[i] = programs->items[i].in_target ? (double)uses[i].acquired : 0;
		sample->acquired += sample->users[i];
		if (sample->users[i] > 0)
			sample->span_ns = max_u64(sample->span_ns, programs->items[i].end_ns ?: 1);
		intensity += pow(sample->users[i], 2) / (double)(uses[i].work_ns + 1);
	}
	for (size_t i = 0; i < programs->count; i++)
		if (programs->items[i].in_target &&
		    sample->users[i] * sample->acquired <= MIN_INTENSITY * intensity * (double)uses[i].work_ns)
			sample->others[i] = (double)uses[i].work_ns;
}

static double speed_of(const struct sample *sample, const double *weights, const struct outcome *outcome)
{
	double sum = 0, laps = 0;

	for (size_t i = 0; i < sample->excerpt.programs.count; i++) {
		sum += weights[i];
		laps += weights[i] * outcome->laps[i];
	}
	return sum > 0 && laps > 0 ? laps / sum * (double)sample->span_ns / (double)outcome->ns : 1;
}

static struct limit *find_limit(struct limit_list *limits, const char *class)
{
	for (size_t i = 0; i < limits->count; i++)
		if (!strcmp(limits->items[i].class, class))
			return &limits->items[i];
	append(limits)->class = class;
	return &limits->items[limits->count - 1];
}

static void add_limits(struct limit_list *limits, const struct sample *sample, const struct outcome *outcome)
{
	const struct excerpt *excerpt = &sample->excerpt;
	double weight = (double)excerpt->window->stands_for_ns / (double)outcome->ns;

	for (size_t i = 0; i < excerpt->locks.count; i++) {
		struct limit *limit;

		if (is_in_trial(excerpt, i) || !excerpt_instance(excerpt, i)->class)
			continue;
		limit = find_limit(limits, excerpt_instance(excerpt, i)->class);
		limit->waiters += weight * (double)outcome->locks[i].waited_ns;
		limit->held_now = fmax(limit->held_now, weight * (double)outcome->locks[i].held_ns);
	}
	for (struct limit *limit = limits->items; limit < list_end(limits); limit++) {
		limit->held += limit->held_now;
		limit->held_now = 0;
	}
}

/* The caller frees the arrays of @outcome. */
static struct speeds play(const struct predictor *predictor, const struct sample *sample,
			  const struct fix *fix, struct outcome *outcome)
{
	const struct contention_costs *costs = fix ? &predictor->replay->costs : &predictor->traced_costs;
	struct program_list programs __cleanup(programs_deinit) = {};

	apply_fix(&sample->excerpt, fix, costs, &programs);
	*outcome = simulate(&sample->excerpt, &programs, sample->users, costs);
	return (struct speeds){ speed_of(sample, sample->users, outcome), speed_of(sample, sample->others, outcome) };
}

static void outcome_deinit(struct outcome *outcome)
{
	free(outcome->laps);
	free(outcome->locks);
}

static double period_of(const struct sample *sample)
{
	return (double)sample->excerpt.window->stands_for_ns;
}

static bool is_independent(const struct sample *sample, size_t i)
{
	const struct thread_use *use = &sample->excerpt.uses[i];

	return sample->others[i] > 0 && !use->awaits &&
	       (double)(use->work_ns + use->sleep_ns) > INDEPENDENT_SHARE * (double)sample->excerpt.window->ns;
}

static bool has_independent(const struct sample *sample, u32 tid)
{
	for (size_t i = 0; i < sample->excerpt.programs.count; i++)
		if (sample->excerpt.programs.items[i].tid == tid)
			return is_independent(sample, i);
	return false;
}

/* The time that a run would take if it had to wait for the thread @tid, or 0 if it may not. */
static double time_with_thread(const struct sample *first, const struct sample *end, u32 tid)
{
	double total = 0, fixed = 0, thread_ends = 0, users_end = 0, fixed_thread_ends = 0, its_own = 0;

	for (const struct sample *sample = first; sample < end; sample++) {
		bool is_there = has_independent(sample, tid);

		total += period_of(sample);
		its_own += is_there ? period_of(sample) : 0;
		fixed += period_of(sample) / (is_there ? sample->fixed.others : sample->fixed.users);
		users_end = sample->acquired > 0 ? total : users_end;
		thread_ends = is_there ? total : thread_ends;
		fixed_thread_ends = is_there ? fixed : fixed_thread_ends;
	}
	/* One that ends with the lock's users may have been told to. */
	if (fabs(thread_ends - users_end) <= SAME_END_SHARE * total || its_own < INDEPENDENT_SHARE * total)
		return 0;
	return fixed_thread_ends + total - fmax(thread_ends, users_end);
}

/* A run lasts at least as long as each thread that works beside the lock's users, and without them. */
static double least_time(const struct sample *first, const struct sample *end)
{
	struct u32_list tried = {};
	double least = 0;

	for (const struct sample *sample = first; sample < end; sample++) {
		for (size_t i = 0; sample->acquired > 0 && i < sample->excerpt.programs.count; i++) {
			u32 tid = sample->excerpt.programs.items[i].tid;

			if (!is_independent(sample, i) || u32_list_has(&tried, tid))
				continue;
			*append(&tried) = tid;
			least = fmax(least, time_with_thread(first, end, tid));
		}
	}
	free(tried.items);
	return least;
}

/* Over all windows, except any that is @left_out. */
static struct speeds combine(const struct predictor *predictor, const struct sample *left_out)
{
	bool fixed_work = predictor->config->fixed_work;
	struct speeds sums = {};
	double total = 0;

	for (const struct sample *sample = predictor->samples; sample < predictor->samples + predictor->count;
	     sample++) {
		if (sample == left_out)
			continue;
		total += period_of(sample);
		sums.users += period_of(sample) * pow(sample->fixed.users, fixed_work ? -1 : 1);
		sums.others += period_of(sample) * pow(sample->fixed.others, fixed_work ? -1 : 1);
	}
	return fixed_work ? (struct speeds){ total / sums.users, total / sums.others } :
			    (struct speeds){ sums.users / total, sums.others / total };
}

/* The greatest speedup of the runs that other threads allow. */
static double ceiling(const struct predictor *predictor)
{
	const struct sample *first = predictor->samples, *end = first + predictor->count;
	double total = 0, least = 0;

	for (const struct sample *sample = first; sample < end; sample++) {
		total += period_of(sample);
		if (sample + 1 == end || sample[1].excerpt.window->run != sample->excerpt.window->run) {
			least += least_time(first, sample + 1);
			first = sample + 1;
		}
	}
	return least > 0 ? fmax(total / least, 1) : INFINITY;
}

/* By jackknife over the windows. */
static double margin_of(const struct predictor *predictor, double speed)
{
	double n = (double)predictor->count, squares = 0;

	if (predictor->count < 2)
		return fabs(speed - 1);
	for (size_t i = 0; i < predictor->count; i++)
		squares += pow(combine(predictor, &predictor->samples[i]).users - speed, 2);
	return student_t(predictor->count - 1) * sqrt(squares * (n - 1) / n);
}

static char *find_next(const struct limit_list *limits, double total_ns)
{
	const struct limit *worst = NULL;
	double worst_excess = 1;

	for (const struct limit *limit = limits->items; limit < list_end(limits); limit++) {
		double excess = fmax(limit->held / LIMITING_HELD_SHARE, limit->waiters / LIMITING_WAITERS) / total_ns;

		if (excess >= worst_excess) {
			worst = limit;
			worst_excess = excess;
		}
	}
	return worst ? xstrdup(worst->class) : NULL;
}

/* What follows the users' end takes as long as before. */
static double over_window(const struct sample *sample, double speed)
{
	double share = fmin((double)sample->span_ns / (double)sample->excerpt.window->ns, 1);

	return 1 / (share / speed + 1 - share);
}

static void add_sharing(struct predictor *predictor)
{
	const struct sharing sharing = measure_sharing(predictor->replay, predictor->config);

	predictor->projection->sharing_ns = sharing.ns;
	for (size_t i = 0; i < predictor->count; i++)
		predictor->samples[i].excerpt.sharing = sharing;
}

/* A window whose replay is stuck counts as no change. */
void predictor_add(struct predictor *predictor, const struct fix *fix)
{
	struct limit_list limits = {};
	struct speeds speeds = {};
	double used_ns = 0, stuck_ns = 0;

	if (!predictor->projection->acquired || projection_find(predictor->projection, fix))
		return;
	if (fix->kind == FIX_UNCONTENDED)
		add_sharing(predictor);
	for (struct sample *sample = predictor->samples; sample < predictor->samples + predictor->count; sample++) {
		struct outcome outcome __cleanup(outcome_deinit) = {};

		sample->fixed = (struct speeds){ 1, 1 };
		if (sample->acquired <= 0)
			continue;
		if (!sample->is_stuck)
			speeds = play(predictor, sample, fix, &outcome);
		if (sample->is_stuck || (outcome.is_stuck && fix->kind != FIX_LONGER)) {
			stuck_ns += period_of(sample);
			continue;
		}
		sample->fixed = (struct speeds){
			over_window(sample, speeds.users / sample->unfixed.users),
			speeds.others / sample->unfixed.others,
		};
		add_limits(&limits, sample, &outcome);
		used_ns += period_of(sample);
	}
	predictor->projection->stuck_share =
		fmax(predictor->projection->stuck_share, ratio(stuck_ns, stuck_ns + used_ns));
	speeds = combine(predictor, NULL);
	*append(&predictor->projection->points) = (struct point){
		.fix = *fix,
		.users = predictor->config->fixed_work ? fmin(speeds.users, ceiling(predictor)) : speeds.users,
		.margin = margin_of(predictor, speeds.users),
		.others = speeds.others,
		.next = find_next(&limits, used_ns),
	};
	free(limits.items);
}

/* Sums over the target's threads and all windows. Those that end in _ns are weighted by the period. */
struct totals {
	struct thread_use use;
	double cycles;
	double period_ns;
	double held_ns;
	double waited_ns;
	double others_ns;
	double user_work_ns;
	double hooks_ns;
};

static void add_threads(struct totals *totals, const struct sample *sample)
{
	double weight = period_of(sample) / (double)sample->excerpt.window->ns;

	for (size_t i = 0; i < sample->excerpt.programs.count; i++) {
		const struct thread_use *use = &sample->excerpt.uses[i];

		if (!sample->excerpt.programs.items[i].in_target)
			continue;
		totals->use.acquired += use->acquired;
		totals->use.held_ns += use->held_ns;
		totals->use.sections += use->sections;
		totals->use.fixable_ns += use->fixable_ns;
		totals->others_ns += weight * sample->others[i];
		if (sample->others[i] > 0 || !use->acquired)
			continue;
		totals->cycles += (double)(use->work_ns + use->sleep_ns);
		totals->user_work_ns += weight * (double)(use->work_ns + use->hooks_ns);
		totals->hooks_ns += weight * (double)use->hooks_ns;
	}
}

static void add_locks(struct totals *totals, struct projection *projection, const struct sample *sample,
		      const struct outcome *outcome)
{
	double weight = period_of(sample) / (double)outcome->ns, held_ns = 0;

	for (size_t i = 0; i < sample->excerpt.locks.count; i++) {
		if (!is_in_trial(&sample->excerpt, i))
			continue;
		projection->not_replayed += excerpt_instance(&sample->excerpt, i)->not_replayed;
		if (!outcome->locks)
			continue;
		totals->waited_ns += weight * (double)outcome->locks[i].waited_ns;
		held_ns = fmax(held_ns, (double)outcome->locks[i].held_ns);
	}
	totals->held_ns += weight * held_ns;
}

static void add_sample(struct predictor *predictor, struct sample *sample, struct totals *totals)
{
	struct outcome unfixed __cleanup(outcome_deinit) = { 1 };

	if (sample->acquired > 0) {
		sample->unfixed = play(predictor, sample, &(struct fix){ FIX_SHORTER }, &unfixed);
		sample->is_stuck = unfixed.is_stuck;
	}
	totals->period_ns += period_of(sample);
	add_threads(totals, sample);
	add_locks(totals, predictor->projection, sample, &unfixed);
}

static struct contention_costs with_hooks(struct contention_costs costs)
{
	struct mean *const others[] = {
		&costs.reader_spin, &costs.waking, &costs.resuming, &costs.interrupt, &costs.latency[false],
		&costs.latency[true],
	};

	for (size_t i = 0; i < ARRAY_SIZE(costs.handoff); i++)
		costs.handoff[i].sum += costs.handoff[i].hooks;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i]->sum += others[i]->hooks;
	return costs;
}

static struct predictor *prepare_samples(const struct replay *replay, const struct predict_config *config,
					 struct projection *projection)
{
	struct predictor *predictor = xzalloc(sizeof(*predictor));

	*predictor = (struct predictor){
		replay, config, projection, xzalloc((replay->windows.count + 1) * sizeof(struct sample)),
		replay->windows.count, with_hooks(replay->costs),
	};
	for (size_t i = 0; i < predictor->count; i++) {
		excerpt_init(&predictor->samples[i].excerpt, &replay->windows.items[i], config);
		weigh_programs(&predictor->samples[i]);
	}
	return predictor;
}

struct predictor *predictor_new(const struct replay *replay, const struct predict_config *config,
				struct projection *projection)
{
	struct predictor *predictor = prepare_samples(replay, config, projection);
	struct totals totals = {};

	for (size_t i = 0; i < predictor->count; i++) {
		add_sample(predictor, &predictor->samples[i], &totals);
		projection->traced_ns += replay->windows.items[i].ns;
	}
	projection->windows = predictor->count;
	projection->acquired = totals.use.acquired;
	projection->sections = totals.use.sections;
	projection->fixable_ns = totals.use.fixable_ns / (totals.use.sections ?: 1);
	projection->hold_ns = totals.use.held_ns / (totals.use.acquired ?: 1);
	projection->cycle_ns = (u64)ratio(totals.cycles, (double)totals.use.acquired);
	projection->held_share = ratio(totals.held_ns, totals.period_ns);
	projection->waiters = ratio(totals.waited_ns, totals.period_ns);
	projection->others_cpus = ratio(totals.others_ns, totals.period_ns);
	projection->hooks_share = ratio(totals.hooks_ns, totals.user_work_ns);
	projection->fidelity = config->fit.fidelity;
	projection->hookless_speed = config->fit.hookless_speed;
	return predictor;
}

struct unfixed_replay replay_unfixed(const struct replay *replay, const struct predict_config *config, bool as_traced)
{
	struct predictor *predictor = prepare_samples(replay, config, NULL);
	struct totals totals = {};
	double sum = 0;

	for (const struct sample *sample = predictor->samples; sample < predictor->samples + predictor->count; sample++) {
		struct outcome outcome __cleanup(outcome_deinit) = {};

		if (sample->acquired <= 0)
			continue;
		sum += period_of(sample) *
		       play(predictor, sample, as_traced ? NULL : &(struct fix){ FIX_SHORTER }, &outcome).users;
		totals.period_ns += period_of(sample);
		add_threads(&totals, sample);
	}
	predictor_free(predictor);
	return (struct unfixed_replay){ ratio(sum, totals.period_ns), ratio(totals.hooks_ns, totals.user_work_ns) };
}

void predictor_free(struct predictor *predictor)
{
	for (size_t i = 0; predictor && i < predictor->count; i++) {
		excerpt_deinit(&predictor->samples[i].excerpt);
		free(predictor->samples[i].users);
		free(predictor->samples[i].others);
	}
	if (predictor)
		free(predictor->samples);
	free(predictor);
}
