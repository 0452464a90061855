// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "estimate/queue.h"
#include "estimate/response.h"

/* From this dependence on, most of the lock's users must be waiting for a CPU. */
#define CROWDED_DEPENDENCE	1.5

/* CPUs that rest for more of their time than this are not what holds the workload back. */
#define CROWDED_IDLE_SHARE	0.15

/* The times between sections are never known, and seldom fixed. */
#define LEAST_GUESSED_RANDOMNESS	0.5

static double ratio(double above, double below)
{
	return below > 0 ? above / below : 0;
}

static size_t last_delay(const struct evidence *evidence)
{
	return evidence->trial->nr_levels - 2;
}

double relative_speed(const struct evidence *evidence, size_t level)
{
	const struct usage *control = evidence->levels, *usage = &evidence->levels[level];

	return ratio(ratio(usage->work, usage->ns), ratio(control->work, control->ns));
}

static double stalled(const struct usage *usage)
{
	return usage_waiters(usage) + usage_mean(usage, LOCKCTL_USE_INJECTED_NS);
}

/* The speed that is lost for each task that is stalled, by least squares up to the level @last. */
static double slope(const struct evidence *evidence, size_t last)
{
	double mean = 0, products = 0, squares = 0;

	for (size_t i = 0; i <= last; i++)
		mean += stalled(&evidence->levels[i]) / (double)(last + 1);
	for (size_t i = 0; i <= last; i++) {
		double more = stalled(&evidence->levels[i]) - mean;

		products += more * relative_speed(evidence, i);
		squares += more * more;
	}
	return -ratio(products, squares);
}

static double active_tasks(const struct evidence *evidence)
{
	const struct usage *control = evidence->levels;

	return fmax(evidence->tasks - usage_waiters(control), usage_holders(control, evidence->trial).all);
}

double dependence(const struct evidence *evidence)
{
	return slope(evidence, last_delay(evidence)) * active_tasks(evidence);
}

double first_dependence(const struct evidence *evidence)
{
	return slope(evidence, 1) * active_tasks(evidence);
}

static double cost_of_injecting(const struct evidence *evidence, size_t level)
{
	return ratio(1 - relative_speed(evidence, level),
		     usage_mean(&evidence->levels[level], LOCKCTL_USE_INJECTED_NS));
}

double placebo_ratio(const struct evidence *evidence)
{
	return ratio(cost_of_injecting(evidence, last_delay(evidence) + 1),
		     cost_of_injecting(evidence, last_delay(evidence)));
}

/* That of one instance, from the customers and waiters of all. */
static struct queue queue_of(const struct evidence *evidence, double customers, double waiters)
{
	const struct trial *trial = evidence->trial;
	const struct usage *control = evidence->levels;
	double held = usage_holders(control, trial).all;
	double instances = fmax(fmin(evidence->instances, customers / 2), fmax(held, 1));
	double variation = ratio((double)trial->hold_deviation_ns, (double)trial->hold_ns);

	if (held > 0)
		return queue_fit(customers / instances, waiters / instances, held / instances);
	held = usage_mean(control, LOCKCTL_USE_WAITS) * (double)trial->hold_ns;
	return queue_guess(customers / instances, waiters / instances, held / instances,
			   fmin(fmax(variation * variation, LEAST_GUESSED_RANDOMNESS), 1));
}

/* CPUs that do none of the workload's work. */
static double wasted_cpus(const struct usage *usage)
{
	return usage_mean(usage, LOCKCTL_USE_SPIN_NS) + usage_mean(usage, LOCKCTL_USE_QUEUED_NS) +
	       usage_mean(usage, LOCKCTL_USE_IDLE_NS);
}

/* Then it is the CPUs that take turns at the lock, and a task that waits asleep costs nothing. */
static bool tasks_crowd_cpus(const struct evidence *evidence)
{
	const struct usage *control = evidence->levels;
	double cpus = usage_mean(control, LOCKCTL_USE_CPU_NS);

	return evidence->tasks > cpus + 0.5 && dependence(evidence) > CROWDED_DEPENDENCE &&
	       usage_mean(control, LOCKCTL_USE_IDLE_NS) < CROWDED_IDLE_SHARE * cpus &&
	       usage_holders(control, evidence->trial).running > 0;
}

/* A task that seldom comes counts among the users, but the slope leaves it out. */
static struct queue queue_of_tasks(const struct evidence *evidence)
{
	double waiters = usage_waiters(evidence->levels);

	return queue_of(evidence, waiters + active_tasks(evidence) / fmax(dependence(evidence), 1),
			waiters);
}

static struct queue queue_of_cpus(const struct evidence *evidence)
{
	const struct usage *control = evidence->levels;

	return queue_of(evidence, usage_mean(control, LOCKCTL_USE_CPU_NS), wasted_cpus(control));
}

double held_share(const struct evidence *evidence)
{
	return queue_of_tasks(evidence).held;
}

/* However short the queue gets, the work that is left has to fit the CPUs. */
static double speedup_that_fills_cpus(const struct evidence *evidence, double cut)
{
	const struct usage *control = evidence->levels;
	double cpus = usage_mean(control, LOCKCTL_USE_CPU_NS);
	double running = usage_holders(control, evidence->trial).running;
	double left = cpus - wasted_cpus(control) - cut * running;

	return running > 0 && left > 0 ? cpus / left : INFINITY;
}

double speedup_without_waiting(const struct evidence *evidence)
{
	return 1 + slope(evidence, last_delay(evidence)) * usage_waiters(evidence->levels);
}

/* A CPU is a customer only while it has a task to run, so the truth lies between the two queues. */
static double modelled_speedup(const struct evidence *evidence, double cut)
{
	struct queue tasks = queue_of_tasks(evidence), cpus = queue_of_cpus(evidence);
	double of_tasks = queue_speedup(&tasks, cut), of_cpus = queue_speedup(&cpus, cut);

	return tasks_crowd_cpus(evidence) ? (of_cpus + fmin(of_tasks, of_cpus)) / 2 : of_tasks;
}

double predicted_speedup(const struct evidence *evidence, double cut)
{
	double speedup = fmin(modelled_speedup(evidence, cut), speedup_that_fills_cpus(evidence, cut));

	return 1 + (speedup - 1) * fmin(dependence(evidence), 1);
}
