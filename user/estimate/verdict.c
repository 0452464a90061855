// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/curve.h"
#include "estimate/verdict.h"
#include "util/units.h"

#define MIN_INJECTIONS		20
#define MIN_ACQUISITIONS	50

/* A lock is a bottleneck if halving its hold time, or ending the contention, would give this speedup. */
#define WORTHWHILE_SPEEDUP	1.05

/* Limits on dependence() and response(): below the first there is none, and from the second all. */
#define NO_DEPENDENCE		0.3
#define FULL_DEPENDENCE		0.7
#define NO_RESPONSE		0.25
#define FULL_RESPONSE		0.4

/* A replay is of no use if it is this far off the real speed, misses so many holds, or is stuck so often. */
#define MAX_INFIDELITY		1.35
#define MAX_UNSEEN_SHARE	0.25
#define MAX_STUCK_SHARE		0.1

/* A trace does not stand for a workload that is this much faster afterwards. */
#define MAX_SPEED_SINCE_TRACE	2

/* Runs take a fixed time if they differ by less than this share, though delays should cost this much. */
#define FIXED_TIME_SPREAD	0.02
#define FIXED_TIME_LOSS		0.15

/* Without a replay: delays that took this share of the time, and cost no more than this, did nothing. */
#define AMPLE_INJECTED_SHARE	0.1
#define NO_LOSS			0.02

/* The tasks that do not take the lock are not the command's work if they keep fewer CPUs busy. */
#define MIN_OTHERS_CPUS	0.25

/* The inputs of the checks below. Those after @projection need a round. */
struct evaluation {
	struct finding *finding;
	const struct experiment_data *experiment;
	const struct projection *projection;
	const struct evidence *evidence;
	size_t longest;			/* the level */
	const struct estimate *speed;	/* these three are at that level */
	struct estimate dependence;
	struct estimate response;
	struct estimate first_response;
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

static double percent(double speedup)
{
	return 100 * (speedup - 1);
}

/* "held 91% of the time, with a hold time of about 14 us" */
static char *describe_use(const struct projection *projection)
{
	double share = 100 * fmin(projection->held_share, 1);

	return xasprintf("held %.*f%% of the time, with a hold time of about %s", share < 1, share,
			 time_roughly(projection->hold_ns).text);
}

static char *describe_speed(const struct evaluation *evaluation)
{
	const struct estimate *speed = evaluation->speed;

	return xasprintf("the longest delay changed throughput by %+.1f%% (%.1f..%.1f)", percent(speed->value),
			 percent(speed->low), percent(speed->high));
}

/* Each check returns false if it does not apply. The first that applies sets the verdict. */

static bool too_few_acquisitions(struct evaluation *evaluation)
{
	const struct projection *projection = evaluation->projection;

	return projection->acquired < MIN_ACQUISITIONS &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("the target took it only %llu time%s in %s of tracing, and a prediction needs %d",
				     projection->acquired, plural(projection->acquired),
				     time_roughly(projection->traced_ns).text, MIN_ACQUISITIONS),
			   "a workload that takes it more often");
}

static bool no_such_site(struct evaluation *evaluation)
{
	return !evaluation->projection->sections &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("none of its critical sections began in %s",
				     evaluation->experiment->site ?: "that function"),
			   "a --site that 'lockctl hold' shows for it");
}

static bool no_such_callee(struct evaluation *evaluation)
{
	return !evaluation->projection->fixable_ns && evaluation->experiment->move &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("%s was not called under it", evaluation->experiment->move),
			   "a function that 'lockctl profile --holding' shows for it, and that is not inlined");
}

static bool missed_calls(struct evaluation *evaluation)
{
	const struct projection *projection = evaluation->projection;

	return (double)projection->missed_calls > MAX_UNSEEN_SHARE / 10 * (double)projection->sections &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("the kretprobe missed %llu calls of the function to move",
				     projection->missed_calls), "--move with one of its callers or callees");
}

static bool taken_in_interrupts(struct evaluation *evaluation)
{
	double unseen = (double)evaluation->projection->not_replayed;
	double share = unseen / (unseen + (double)evaluation->projection->acquired);

	return share > MAX_UNSEEN_SHARE &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("%.0f%% of its acquisitions are by interrupts that cannot be replayed",
				     100 * share), NULL);
}

static bool stuck_replay(struct evaluation *evaluation)
{
	double share = evaluation->projection->stuck_share;

	return share > MAX_STUCK_SHARE &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("%.0f%% of the trace cannot be replayed, because its tasks end up waiting for each other",
				     100 * share), NULL);
}

static bool unfaithful_replay(struct evaluation *evaluation)
{
	double fidelity = evaluation->projection->fidelity;

	return (fidelity > MAX_INFIDELITY || fidelity < 1 / MAX_INFIDELITY) &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("a replay without any fix is %+.0f%% off the real speed, so something other than locks, sleep and a fair scheduler decides it",
				     percent(fidelity)),
			   "tasks of equal priority, without CPU quotas, on a quiet machine");
}

static bool (*const projection_checks[])(struct evaluation *evaluation) = {
	too_few_acquisitions, no_such_site, no_such_callee, missed_calls, taken_in_interrupts,
	stuck_replay, unfaithful_replay, NULL,
};

static bool any_applies(bool (*const *checks)(struct evaluation *evaluation), struct evaluation *evaluation)
{
	while (*checks && !(*checks)(evaluation))
		checks++;
	return *checks;
}

bool has_unusable_projection(const struct trial *trial)
{
	struct finding finding __cleanup(finding_deinit) = { trial };

	return any_applies(projection_checks,
			   &(struct evaluation){ &finding, &(struct experiment_data){}, &trial->projection });
}

static bool little_to_gain(struct evaluation *evaluation)
{
	char *use __autofree = describe_use(evaluation->projection);

	if (evaluation->finding->rank >= WORTHWHILE_SPEEDUP)
		return false;
	evaluation->finding->predicts = true;
	return set_verdict(evaluation->finding, VERDICT_NOT_BOTTLENECK, true,
			   xasprintf("%s; neither halving that nor ending the contention would gain %.0f%%", use,
				     percent(WORTHWHILE_SPEEDUP)), NULL);
}

static bool nothing_to_gain(struct evaluation *evaluation)
{
	return !needs_rounds(evaluation->finding->trial) && little_to_gain(evaluation);
}

static bool nothing_to_delay(struct evaluation *evaluation)
{
	const struct trial *trial = evaluation->finding->trial;

	return trial->method == METHOD_NONE && trial->ending == ENDING_SETTLED &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xstrdup("the pilot run saw no waiter and no owner, so there was nothing to delay"),
			   "a workload that contends for it; 'lockctl contention --class' shows the locks that this workload contends for");
}

static bool no_rounds(struct evaluation *evaluation)
{
	return !evaluation->evidence &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, false, xstrdup("no round was finished"),
			   how_to_get_rounds(evaluation->finding->trial));
}

/* One round is enough to see it. If other tasks do much of the work, they may be what takes the time. */
static bool fixed_run_time(struct evaluation *evaluation)
{
	const struct epoch_list *epochs = &evaluation->finding->trial->epochs;
	double shortest = INFINITY, longest = 0;

	if (evaluation->experiment->metric_kind != METRIC_ELAPSED ||
	    evaluation->projection->others_cpus >= MIN_OTHERS_CPUS ||
	    expected_speed(evaluation->evidence, evaluation->longest) > 1 - FIXED_TIME_LOSS)
		return false;
	for (size_t i = 0; i < epochs->count; i++) {
		shortest = fmin(shortest, (double)epochs->items[i].ns);
		longest = fmax(longest, (double)epochs->items[i].ns);
	}
	return longest <= shortest * (1 + FIXED_TIME_SPREAD) &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("the command's run time does not depend on its speed: it takes %s with and without delays",
				     time_roughly((u64)shortest).text),
			   "--metric for a result that it prints, or --progress for the work that it does");
}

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

static bool too_few_delays(struct evaluation *evaluation)
{
	struct finding *finding = evaluation->finding;
	u64 injected = 0;

	for (size_t i = 0; i <= evaluation->longest; i++)
		injected += finding->levels[i].injected;
	return injected < MIN_INJECTIONS &&
	       set_verdict(finding, VERDICT_INCONCLUSIVE, false,
			   xasprintf("only %llu delay%s could be injected, and a verdict needs %d", injected,
				     plural(injected), MIN_INJECTIONS),
			   injected ? how_to_get_rounds(finding->trial) : "a workload that contends for it");
}

/* The windows of a repeated command are not an even sample of its acquisitions. */
static bool faster_since_trace(struct evaluation *evaluation)
{
	double speed = speed_since_trace(evaluation->evidence);

	return evaluation->experiment->metric_kind == METRIC_PROGRESS && speed > MAX_SPEED_SINCE_TRACE &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xasprintf("it was taken %.1f times as often after the trace as during it", speed),
			   "a steady workload, on a quiet machine");
}

static bool set_independent(struct evaluation *evaluation)
{
	char *speed __autofree = describe_speed(evaluation);

	return set_verdict(evaluation->finding, VERDICT_NOT_BOTTLENECK, true,
			   xasprintf("the workload does not depend on the tasks that take it; %s", speed), NULL);
}

static bool no_dependence(struct evaluation *evaluation)
{
	return (evaluation->response.high < NO_RESPONSE || evaluation->dependence.high < NO_DEPENDENCE) &&
	       set_independent(evaluation);
}

static bool cannot_tell_tasks_apart(struct evaluation *evaluation)
{
	return collateral(evaluation->evidence, evaluation->longest) >= MAX_COLLATERAL &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xstrdup("a delay slows the tasks that do not take it as much as those that do, so it cannot show whose work the throughput is"),
			   "separate CPUs for the two kinds of task");
}

static bool depends_in_part(struct evaluation *evaluation)
{
	return evaluation->dependence.high < FULL_DEPENDENCE &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, evaluation->dependence.low > NO_DEPENDENCE,
			   xasprintf("throughput lost only %.0f%% of what the tasks that take it lost to delays, so it also counts the work of others",
				     100 * fmax(evaluation->dependence.value, 0)),
			   "a metric that covers only the tasks that take the lock");
}

static bool has_slack(struct evaluation *evaluation)
{
	return (evaluation->response.high < FULL_RESPONSE || evaluation->first_response.high < NO_RESPONSE) &&
	       set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, true,
			   xstrdup("short delays cost far less than in a replay, so something else limits its throughput"),
			   "a load that is not rate-limited, or finding what else limits it");
}

static bool too_noisy(struct evaluation *evaluation)
{
	bool in_runs = evaluation->experiment->metric_kind != METRIC_PROGRESS;
	char *speed __autofree = NULL, *advice __autofree = NULL;

	if (evaluation->dependence.value >= FULL_DEPENDENCE && evaluation->dependence.low > NO_DEPENDENCE &&
	    evaluation->response.value >= FULL_RESPONSE && evaluation->response.low > 0)
		return false;
	/* The rounds then decide only whose the small gain is. */
	if (little_to_gain(evaluation)) {
		evaluation->finding->predicts = false;
		evaluation->finding->settled = false;
		return true;
	}
	speed = describe_speed(evaluation);
	advice = xasprintf("%s, %slonger --delays, or a quieter machine",
			   how_to_get_rounds(evaluation->finding->trial), in_runs ? "--progress, " : "");
	return set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE, false,
			   xasprintf("the noise hides the effect; %s", speed), advice);
}

static bool is_bottleneck(struct evaluation *evaluation)
{
	evaluation->finding->predicts = true;
	return set_verdict(evaluation->finding, VERDICT_BOTTLENECK,
			   evaluation->dependence.low >= FULL_DEPENDENCE && evaluation->response.low > NO_RESPONSE,
			   describe_use(evaluation->projection), NULL);
}

static bool no_effect(struct evaluation *evaluation)
{
	return evaluation->speed->low > 1 - NO_LOSS &&
	       evaluation->finding->levels[evaluation->longest].injected_share >= AMPLE_INJECTED_SHARE &&
	       set_independent(evaluation);
}

/* A slow-down alone proves nothing, since the delays also take CPU time from other tasks. */
static bool not_traced(struct evaluation *evaluation)
{
	const struct trial *trial = evaluation->finding->trial;
	char *speed __autofree = describe_speed(evaluation);
	const char *cause = trial->obstacle ?: trial->projection.windows ?
			    "its lock and unlock functions cannot be traced" : "the experiment has no trace";

	return set_verdict(evaluation->finding, VERDICT_INCONCLUSIVE,
			   evaluation->speed->high - evaluation->speed->value < NO_LOSS,
			   xasprintf("%s, but no gain can be predicted, because %s", speed, cause),
			   trial->obstacle || trial->projection.windows ? NULL : "running the experiment again");
}

void decide_verdict(struct finding *finding, const struct experiment_data *experiment,
		    const struct jackknife *jackknife)
{
	static bool (*const traced_checks[])(struct evaluation *evaluation) = {
		nothing_to_gain, no_rounds, fixed_run_time, too_few_rounds, no_progress, constant_metric,
		too_few_delays, no_dependence, cannot_tell_tasks_apart, depends_in_part, has_slack,
		too_noisy, faster_since_trace, little_to_gain, is_bottleneck, NULL,
	};
	static bool (*const untraced_checks[])(struct evaluation *evaluation) = {
		nothing_to_delay, no_rounds, too_few_rounds, no_progress, constant_metric, too_few_delays,
		no_effect, not_traced, NULL,
	};
	struct evaluation evaluation = { finding, experiment, &finding->trial->projection };

	if (jackknife) {
		evaluation.evidence = &jackknife->whole;
		evaluation.longest = finding->nr_levels - 2;
		evaluation.speed = &finding->levels[evaluation.longest].relative;
		evaluation.dependence = jackknife_estimate(jackknife, evaluation.longest, dependence);
		evaluation.response = jackknife_estimate(jackknife, evaluation.longest, response);
		evaluation.first_response = jackknife_estimate(jackknife, 1, response);
	}
	if (!evaluation.projection->acquired)
		any_applies(untraced_checks, &evaluation);
	else if (!any_applies(projection_checks, &evaluation))
		any_applies(traced_checks, &evaluation);
}
