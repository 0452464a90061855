// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/verdict.h"
#include "util/units.h"

#define MIN_INJECTIONS		100

/* A lock is a bottleneck if halving its hold time would give this speedup. */
#define WORTHWHILE_SPEEDUP	1.05

/* Below the first value a workload may not depend on the lock. Above the second it does. */
#define NO_DEPENDENCE		0.2
#define FULL_DEPENDENCE		0.6

/* The model does not fit if other tasks, or readers, have a larger share of the hold time. */
#define MAX_FOREIGN_SHARE	0.25
#define MAX_READER_SHARE	0.5

/* The share of rounds that may have more instances than the module can watch. */
#define MAX_CROWDED_SHARE	0.1

/* The placebo must have had this share of what the longest delay injected. */
#define MIN_PLACEBO_SHARE	0.1

/* A placebo stops one task where a delay stops all, so with two it can rightly cost half as much. */
#define MAX_PLACEBO_RATIO	0.7

/* If the interval of that ratio goes beyond this, delay and placebo have not been told apart. */
#define PLACEBO_LIKE_DELAY	0.9

/* No more rounds are needed once the speedup from a 25% cut is known to within this margin. */
#define TIGHT_MARGIN		0.01

#define OWN_CPUS		"more tasks that contend for it, or a separate CPU for each of them"
#define MORE_SPINNERS		"more CPUs that contend for it"

/* The inputs of the checks below. */
struct evaluation {
	struct finding *finding;
	const struct experiment_data *experiment;
	const struct evidence *evidence;
	const struct level_finding *longest;
	struct owners owners;
	struct estimate dependence;
	struct estimate first_dependence;
	struct estimate placebo;
	struct estimate quarter;	/* the speedups from cuts of 25% and 50% */
	struct estimate half;
	struct estimate unwaited;	/* the speedup if nobody waited */
	bool predicts;
};

static bool set_verdict(struct finding *finding, enum verdict verdict, bool settled, char *reason,
			const char *advice)
{
	finding->verdict = verdict;
	finding->settled = settled;
	finding->reason = reason;
	finding->advice = advice ? xstrdup(advice) : NULL;
	return true;
}

static const char *how_to_get_rounds(const struct trial *trial)
{
	static const char *const advice[] = {
		[ENDING_SETTLED] = "a larger --budget",
		[ENDING_BUDGET] = "a larger --budget",
		[ENDING_INTERRUPTED] = "letting it run for longer",
		[ENDING_WORKLOAD] = "a workload that runs for longer",
		[ENDING_FAILURE] = "a workload that does not fail",
	};

	return advice[trial->ending];
}

void decide_verdict_without_rounds(struct finding *finding)
{
	const struct trial *trial = finding->trial;

	if (trial->method == METHOD_NONE && trial->ending == ENDING_SETTLED)
		set_verdict(finding, VERDICT_INCONCLUSIVE, true,
			    xstrdup("the pilot run saw no waiter and no owner, so there was nothing to delay"),
			    "a workload that contends for it; 'lockctl contention --class' shows the locks that this workload contends for");
	else
		set_verdict(finding, VERDICT_INCONCLUSIVE, false, xstrdup("no round was finished"),
			    how_to_get_rounds(trial));
}

static double margin(const struct estimate *estimate)
{
	return estimate->high - estimate->value;
}

static double percent(double speedup)
{
	return 100 * (speedup - 1);
}

/* "held 91% of the time, with a hold time of about 14 us" */
static char *describe_use(const struct evaluation *evaluation)
{
	const struct finding *finding = evaluation->finding;
	double share = 100 * finding->held_share;
	char *use __autofree = share >= 0 ? xasprintf("held %.*f%% of the time", share < 1, share) :
					    xasprintf("%.2f tasks wait for it on average",
						      finding->levels[0].waiters);

	if (!finding->trial->hold_ns)
		return xstrdup(use);
	return xasprintf("%s, with a hold time of about %s", use, time_roughly(finding->trial->hold_ns).text);
}

/* Each check returns false if it does not apply. The first that applies sets the verdict. */
static bool too_few_rounds(struct evaluation *evaluation)
{
	struct finding *finding = evaluation->finding;

	return finding->rounds < MIN_ROUNDS &&
	       set_verdict(finding, VERDICT_INCONCLUSIVE, false,
			   xasprintf("only %u round%s finished, and a verdict needs %d", finding->rounds,
				     plural(finding->rounds), MIN_ROUNDS),
			   how_to_get_rounds(finding->trial));
}

static bool no_progress(struct evaluation *evaluation)
{
	return evaluation->evidence->levels[0].work <= 0 &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xstrdup("the workload made no progress even without a delay"),
			   "a counter that keeps moving");
}

/* A constant result most likely means that the expression matches the wrong number. */
static bool constant_metric(struct evaluation *evaluation)
{
	const struct epoch_list *epochs = &evaluation->finding->trial->epochs;
	enum metric_kind metric_kind = evaluation->experiment->metric_kind;

	if (metric_kind != METRIC_HIGHER && metric_kind != METRIC_LOWER)
		return false;
	for (size_t i = 1; i < epochs->count; i++)
		if (epochs->items[i].figure != epochs->items->figure)
			return false;
	return set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("the metric was %g in every run", epochs->items->figure),
			   "a --metric that matches a measured result, with more digits");
}

static bool too_many_instances(struct evaluation *evaluation)
{
	struct finding *finding = evaluation->finding;

	return (double)finding->trial->crowded > MAX_CROWDED_SHARE * finding->rounds &&
	       set_verdict(finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("more than %d instances of it are contended at a time, too many to watch",
				     LOCKCTL_MAX_WATCHED),
			   "-L with the address of a busy instance, or shorter epochs with --progress");
}

static bool held_by_others(struct evaluation *evaluation)
{
	const struct owners *owners = &evaluation->owners;

	return owners->foreign > MAX_FOREIGN_SHARE * owners->all &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("tasks outside the target, which are never delayed, account for %.0f%% of the hold time",
				     100 * owners->foreign / owners->all),
			   "-a, which delays every task");
}

/* A spinlock has no owner for the timer to find, so only contended acquisitions are delayed. */
static bool is_seldom_contended_spinlock(const struct evaluation *evaluation)
{
	return evaluation->finding->trial->types == BIT_ULL(LOCKCTL_TYPE_SPIN) &&
	       evaluation->finding->levels[0].waiters < evaluation->evidence->instances;
}

static bool too_few_delays(struct evaluation *evaluation)
{
	struct finding *finding = evaluation->finding;
	u64 injected = 0;

	for (const struct level_finding *level = finding->levels; level <= evaluation->longest; level++)
		injected += level->injected;
	return injected < MIN_INJECTIONS &&
	       set_verdict(finding, VERDICT_INCONCLUSIVE, false,
			   xasprintf("only %llu delay%s could be injected, and a verdict needs %d", injected,
				     plural(injected), MIN_INJECTIONS),
			   is_seldom_contended_spinlock(evaluation) ? MORE_SPINNERS :
			   injected ? how_to_get_rounds(finding->trial) : "a workload that contends for it");
}

static bool no_dependence(struct evaluation *evaluation)
{
	const struct estimate *dependence = &evaluation->dependence, *speed = &evaluation->longest->relative;

	return dependence->high < NO_DEPENDENCE && dependence->low < NO_DEPENDENCE / 4 &&
	       set_verdict(evaluation->finding, VERDICT_NOT_BOTTLENECK, dependence->high < NO_DEPENDENCE / 2,
			   xasprintf("the workload does not depend on it; the longest delay changed throughput by %+.1f%% (%.1f..%.1f)",
				     percent(speed->value), percent(speed->low), percent(speed->high)), NULL);
}

static bool seldom_queued_for(struct evaluation *evaluation)
{
	return is_seldom_contended_spinlock(evaluation) &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xstrdup("a spinlock is delayed only after a wait, and this one has under one waiter on average"),
			   MORE_SPINNERS);
}

/* Readers overlap, so the queueing model does not fit such a lock. */
static bool is_mostly_read(const struct evaluation *evaluation)
{
	return evaluation->owners.readers > MAX_READER_SHARE * evaluation->owners.all;
}

/* A semaphore's turn includes a wake-up, which a shorter hold time does not remove. */
static bool hides_waking(const struct evaluation *evaluation)
{
	return evaluation->owners.all <= 0 && evaluation->finding->trial->types & ~TYPES_THAT_SPIN;
}

static bool readers_seldom_matter(struct evaluation *evaluation)
{
	return is_mostly_read(evaluation) && evaluation->unwaited.high < WORTHWHILE_SPEEDUP &&
	       set_verdict(evaluation->finding, VERDICT_NOT_BOTTLENECK,
			   margin(&evaluation->unwaited) < TIGHT_MARGIN,
			   xasprintf("it is held mostly by readers, and removing all waiting would gain under %.0f%%",
				     percent(WORTHWHILE_SPEEDUP)), NULL);
}

static bool too_little_to_gain(struct evaluation *evaluation)
{
	bool tight = margin(&evaluation->half) < TIGHT_MARGIN;
	char *use __autofree = NULL;

	if (is_mostly_read(evaluation) ||
	    (tight ? evaluation->half.value : evaluation->half.high) >= WORTHWHILE_SPEEDUP)
		return false;
	use = describe_use(evaluation);
	evaluation->predicts = evaluation->dependence.value >= FULL_DEPENDENCE && !hides_waking(evaluation);
	return set_verdict(evaluation->finding, VERDICT_NOT_BOTTLENECK, tight,
			   xasprintf("%s; even halving the hold time would gain under %.0f%%", use,
				     percent(WORTHWHILE_SPEEDUP)), NULL);
}

static bool too_noisy(struct evaluation *evaluation)
{
	const struct estimate *dependence = &evaluation->dependence, *speed = &evaluation->longest->relative;
	bool in_runs = evaluation->experiment->metric_kind != METRIC_PROGRESS;
	char *advice __autofree = NULL;

	if (dependence->high < FULL_DEPENDENCE ||
	    (dependence->low > NO_DEPENDENCE && speed->high < 1 && evaluation->half.low > 1))
		return false;
	advice = xasprintf("%s, %slonger --delays, or a quieter machine",
			   how_to_get_rounds(evaluation->finding->trial), in_runs ? "--progress, " : "");
	return set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, false,
			   xasprintf("the noise hides the effect; the longest delay changed throughput by %+.1f%% (%.1f..%.1f)",
				     percent(speed->value), percent(speed->low),
				     percent(speed->high)), advice);
}

static bool no_placebo(struct evaluation *evaluation)
{
	return evaluation->longest[1].injected_share < MIN_PLACEBO_SHARE * evaluation->longest->injected_share &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, false,
			   xstrdup("the placebo could not be injected outside the critical section, so the slowdown may come only from the CPU time that the delays use"),
			   "a workload that also does something else");
}

static bool placebo_works_too(struct evaluation *evaluation)
{
	return evaluation->placebo.value > MAX_PLACEBO_RATIO &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE,
			   evaluation->placebo.low > MAX_PLACEBO_RATIO,
			   xasprintf("the same delay outside the critical section costs %.0f%% as much throughput, so the workload is limited by CPU time more than by the lock",
				     100 * evaluation->placebo.value), OWN_CPUS);
}

static bool placebo_may_work_too(struct evaluation *evaluation)
{
	return evaluation->placebo.high > PLACEBO_LIKE_DELAY &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, false,
			   xstrdup("the noise hides whether the same delay would cost as much throughput outside the critical section"),
			   how_to_get_rounds(evaluation->finding->trial));
}

static bool depends_in_part(struct evaluation *evaluation)
{
	const struct estimate *dependence = &evaluation->dependence;

	return dependence->value < FULL_DEPENDENCE &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE,
			   margin(dependence) < NO_DEPENDENCE / 4 &&
			   dependence->high < FULL_DEPENDENCE && dependence->low > NO_DEPENDENCE,
			   xasprintf("the workload loses only %.0f%% of the time that the lock's users lose, so something else also limits its throughput",
				     100 * fmax(dependence->value, 0)),
			   "a load that is not rate-limited, and a metric that covers only the tasks that use the lock");
}

/* Behind a long queue a placebo only takes the place of waiting, and should cost next to nothing. */
static bool depends_through_the_cpu(struct evaluation *evaluation)
{
	double of_the_cpu = unexplained_placebo_ratio(evaluation->evidence);

	return evaluation->dependence.value * (1 - of_the_cpu) < FULL_DEPENDENCE &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, false,
			   xasprintf("the placebo shows that %.0f%% of the slowdown comes from the CPU time that the delays use, and the rest is too little to blame the lock",
				     100 * fmin(of_the_cpu, 1)), OWN_CPUS);
}

static bool has_slack(struct evaluation *evaluation)
{
	return evaluation->first_dependence.high < FULL_DEPENDENCE / 2 &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xstrdup("long delays slow the workload but the shortest hardly does, so something else limits its throughput"),
			   "a load that is not rate-limited, or finding what else limits it");
}

static bool beyond_the_model(struct evaluation *evaluation)
{
	char *use __autofree = NULL;

	if (!is_mostly_read(evaluation) && !hides_waking(evaluation))
		return false;
	use = describe_use(evaluation);
	return set_verdict(evaluation->finding, VERDICT_BOTTLENECK,
			   margin(&evaluation->quarter) < TIGHT_MARGIN,
			   xasprintf("%s; no gain is predicted, because %s", use,
				     is_mostly_read(evaluation) ?
				     "it is held mostly by readers, whose holds overlap" :
				     "for this lock type the hold time cannot be separated from the wake-up of the next owner"),
			   NULL);
}

static bool is_bottleneck(struct evaluation *evaluation)
{
	evaluation->predicts = true;
	return set_verdict(evaluation->finding, VERDICT_BOTTLENECK,
			   margin(&evaluation->quarter) < TIGHT_MARGIN,
			   describe_use(evaluation), NULL);
}

static double whole_dependence(const struct evidence *evidence, double unused)
{
	return dependence(evidence);
}

static double early_dependence(const struct evidence *evidence, double unused)
{
	return first_dependence(evidence);
}

static double placebo_cost(const struct evidence *evidence, double unused)
{
	return placebo_ratio(evidence);
}

static double without_waiting(const struct evidence *evidence, double unused)
{
	return speedup_without_waiting(evidence);
}

bool decide_verdict(struct finding *finding, const struct experiment_data *experiment,
		    const struct jackknife *jackknife)
{
	static bool (*const checks[])(struct evaluation *evaluation) = {
		too_few_rounds, no_progress, constant_metric, too_many_instances, held_by_others,
		too_few_delays, no_dependence, seldom_queued_for, readers_seldom_matter,
		too_little_to_gain, too_noisy, no_placebo, placebo_works_too, depends_in_part, has_slack,
		placebo_may_work_too, depends_through_the_cpu, beyond_the_model, is_bottleneck,
	};
	struct evaluation evaluation = {
		.finding = finding,
		.experiment = experiment,
		.evidence = &jackknife->whole,
		.longest = &finding->levels[finding->nr_levels - 2],
		.owners = usage_owners(jackknife->whole.levels, finding->trial),
		.dependence = jackknife_estimate(jackknife, 0, whole_dependence),
		.first_dependence = jackknife_estimate(jackknife, 0, early_dependence),
		.placebo = jackknife_estimate(jackknife, 0, placebo_cost),
		.quarter = jackknife_estimate(jackknife, 0.25, predicted_speedup),
		.half = jackknife_estimate(jackknife, 0.5, predicted_speedup),
		.unwaited = jackknife_estimate(jackknife, 0, without_waiting),
	};

	for (size_t i = 0; !checks[i](&evaluation); i++)
		;
	finding->rank = evaluation.half.value;
	return evaluation.predicts;
}
