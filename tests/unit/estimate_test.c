// SPDX-License-Identifier: GPL-2.0-only
/* The estimator, against a simulated queue whose critical section can really be shortened. */
#include "estimate/finding.h"
#include "estimate/holds.h"
#include "estimate/queue.h"
#include "queue_model.h"
#include "unit.h"

#define ROUNDS	30

static const struct model saturated = { 2, 100, 20, .method = METHOD_END, .noise = 0.03 };

struct study {
	struct experiment_data experiment;
	struct finding finding;
};

static void study_deinit(struct study *study)
{
	finding_deinit(&study->finding);
	experiment_data_deinit(&study->experiment);
}

static struct finding *conclude(struct study *study, const struct cuts *cuts)
{
	finding_deinit(&study->finding);
	finding_init(&study->finding, &study->experiment, study->experiment.trials.items, cuts);
	return &study->finding;
}

#define STUDY(name, model, rounds) \
	struct study name __cleanup(study_deinit) = { simulate(model, rounds, 1) }

#define for_each_epoch(epoch, study)							\
	for (struct epoch *epoch = (study).experiment.trials.items->epochs.items;	\
	     epoch < (study).experiment.trials.items->epochs.items +			\
		     (study).experiment.trials.items->epochs.count; epoch++)

#define EXPECT_WITHHELD(expected, words, found) do {		\
	const struct finding *finding_ = (found);		\
								\
	EXPECT_EQ(expected, finding_->verdict);			\
	EXPECT_HAS(finding_->reason, words);			\
	EXPECT_EQ(0, finding_->nr_predictions);			\
} while (0)

static bool is_near(double expected, double seen, double margin)
{
	return fabs(expected - seen) <= margin;
}

static bool covers(const struct estimate *estimate, double truth)
{
	return estimate->low <= truth && truth <= estimate->high;
}

/* A load of 1 is the knee. A pilot would not choose traced waits where they are rare. */
static struct model regime(unsigned int n)
{
	static const unsigned int tasks[] = { 2, 4, 16 };
	static const double loads[] = { 0.4, 0.8, 1, 1.3, 1.8 };
	struct model model = { tasks[n % 3], 100, .passing_us = 2, .noise = 0.03 };
	double load = loads[n / 3 % 5];

	model.think_us = model.hold_us * (model.tasks / load - 1);
	model.random_hold = n / 15 & 1;
	model.random_think = n / 15 & 2;
	model.method = load < 1 || n / 15 & 4 ? METHOD_TIMER : METHOD_END;
	return model;
}

UNIT(predictions_are_near_the_truth)
{
	const unsigned int regimes = 3 * 5 * 8;
	double errors[2] = {};

	for (unsigned int n = 0; n < regimes; n++) {
		STUDY(study, regime(n), ROUNDS);
		const struct finding *finding = conclude(&study, &default_cuts);

		ASSERT_EQ(3, finding->nr_predictions) TH_LOG("regime %u: %s", n, finding->reason);
		for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
			const struct prediction *prediction = &finding->predictions[i];
			double truth = true_speedup(regime(n), prediction->hold_cut);

			errors[i] += fabs(prediction->speedup.value - truth) / regimes;
			EXPECT_TRUE(covers(&prediction->speedup, truth)) TH_LOG("regime %u", n);
		}
	}
	TH_LOG("mean errors: %.2f and %.2f points", 100 * errors[0], 100 * errors[1]);
	EXPECT_TRUE(errors[0] < 0.005 && errors[1] < 0.01);
}

UNIT(saturated_lock_is_a_bottleneck)
{
	STUDY(study, saturated, ROUNDS);
	const struct finding *finding = conclude(&study, &default_cuts);

	EXPECT_EQ(VERDICT_BOTTLENECK, finding->verdict);
	EXPECT_STREQ("held 100% of the time, with a hold time of about 100 us", finding->reason);
	EXPECT_TRUE(is_near(1, finding->reach, 0.01));
	EXPECT_TRUE(covers(&finding->levels[3].relative, 0.5));
	EXPECT_FALSE(finding->predictions[1].rough);
	EXPECT_TRUE(finding->predictions[2].rough);
}

/* Slowing these two down looks just the same. Only their waiting tells where the knee is. */
UNIT(knee_behind_saturation_is_seen)
{
	struct model shallow = saturated;

	shallow.think_us = 90;
	STUDY(study, shallow, ROUNDS);

	EXPECT_TRUE(is_near(true_speedup(shallow, 0.5),
			    conclude(&study, &default_cuts)->predictions[2].speedup.value, 0.03));
	EXPECT_TRUE(true_speedup(saturated, 0.5) > true_speedup(shallow, 0.5) + 0.5);
}

UNIT(light_lock_is_no_bottleneck)
{
	STUDY(study, ((struct model){ 16, 100, 8000, true, true, METHOD_TIMER }), ROUNDS);

	EXPECT_EQ(VERDICT_NOT_BOTTLENECK, conclude(&study, &default_cuts)->verdict);
	EXPECT_HAS(study.finding.reason, "even halving");
}

UNIT(decoy_is_never_a_bottleneck)
{
	unsigned int cleared = 0, seeds = 100;

	for (unsigned int seed = 0; seed < seeds; seed++) {
		struct model model = saturated;
		struct study study __cleanup(study_deinit) = {};

		model.others = 1;
		model.hold_us = 1000;
		model.noise = 0.2;
		study.experiment = simulate(model, seed % 2 ? 3 : ROUNDS, seed);
		EXPECT_NE(VERDICT_BOTTLENECK, conclude(&study, &default_cuts)->verdict);
		cleared += study.finding.verdict == VERDICT_NOT_BOTTLENECK;
	}
	EXPECT_LT(seeds / 3, cleared);
}

UNIT(placebo_unmasks_a_decoy_that_takes_the_cpu)
{
	for (enum trial_method method = METHOD_END; method <= METHOD_TIMER; method++) {
		struct model model = { 2, 100, 20, .method = method, .others = 1, .shares_cpu = true };
		STUDY(study, model, ROUNDS);

		EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "outside the critical section",
				conclude(&study, &default_cuts));
	}
}

/* Makes a second of placebo cost @even or @odd seconds of the workload, by the round. */
static void charge_for_placebo(struct study *study, double even, double odd)
{
	for_each_epoch(epoch, *study) {
		double share = (double)epoch->use[LOCKCTL_USE_INJECTED_NS] / (double)epoch->ns;

		if (study->experiment.trials.items->levels[epoch->level].placebo)
			epoch->figure *= 1 - share * (epoch->round % 2 ? odd : even);
	}
}

UNIT(placebo_that_costs_much_behind_a_long_queue_withholds_the_verdict)
{
	struct model crowd = { 10, 100, 20, .method = METHOD_END };
	STUDY(study, crowd, ROUNDS);

	EXPECT_EQ(VERDICT_BOTTLENECK, conclude(&study, &default_cuts)->verdict);
	charge_for_placebo(&study, 0.55, 0.55);
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "comes from the CPU time", conclude(&study, &default_cuts));
}

UNIT(placebo_that_is_too_noisy_withholds_the_verdict)
{
	struct model crowd = { 10, 100, 20, .method = METHOD_END };
	STUDY(study, crowd, 4);

	EXPECT_EQ(VERDICT_BOTTLENECK, conclude(&study, &default_cuts)->verdict);
	charge_for_placebo(&study, -0.6, 0.9);
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "hides whether", conclude(&study, &default_cuts));
	EXPECT_FALSE(study.finding.settled);
}

/* The scheduler moves tasks between the lock's queue and the CPU's, whatever the delay. */
UNIT(swings_of_a_long_queue_do_not_hide_a_bottleneck)
{
	for (enum trial_method method = METHOD_END; method <= METHOD_TIMER; method++) {
		struct model crowd = { 32, 100, 20, .method = method };
		enum lockctl_use waiting = method == METHOD_END ? LOCKCTL_USE_WAIT_NS : LOCKCTL_USE_SPIN_NS;
		unsigned short seed[3] = { 1 };
		STUDY(study, crowd, ROUNDS);

		for_each_epoch(epoch, study) {
			epoch->use[LOCKCTL_USE_READY_NS] = epoch->use[waiting] * (0.4 + 0.3 * erand48(seed));
			epoch->use[waiting] -= epoch->use[LOCKCTL_USE_READY_NS];
		}
		ASSERT_EQ(VERDICT_BOTTLENECK, conclude(&study, &default_cuts)->verdict)
			TH_LOG("%s", study.finding.reason);
		EXPECT_TRUE(is_near(true_speedup(crowd, 0.25), study.finding.predictions[1].speedup.value, 0.02));
	}
}

UNIT(rate_limited_load_that_queues_in_bursts_is_no_bottleneck)
{
	STUDY(study, ((struct model){ 32, 100, 20, .method = METHOD_END, .pace_us = 4500 }), ROUNDS);

	for_each_epoch(epoch, study)
		epoch->use[LOCKCTL_USE_READY_NS] = 6 * epoch->ns;
	EXPECT_NE(VERDICT_BOTTLENECK, conclude(&study, &default_cuts)->verdict);
}

UNIT(decoy_with_a_long_queue_is_no_bottleneck)
{
	STUDY(study, ((struct model){ 32, 100, 20, .method = METHOD_END, .others = 1, .noise = 0.03 }), ROUNDS);

	EXPECT_WITHHELD(VERDICT_NOT_BOTTLENECK, "does not depend", conclude(&study, &default_cuts));
}

/* Slack that is too short for the timer's shortest pause cannot be told from work. */
UNIT(rate_limited_load_is_no_bottleneck)
{
	for (double pace_us = 280; pace_us < 600; pace_us += 20) {
		struct model model = { 2, 100, 20, .method = METHOD_TIMER, .pace_us = pace_us };
		STUDY(study, model, ROUNDS);

		EXPECT_NE(VERDICT_BOTTLENECK, conclude(&study, &default_cuts)->verdict)
			TH_LOG("at %.0f us", pace_us);
	}
}

UNIT(work_without_the_lock_dilutes_the_gain)
{
	struct model model = saturated;

	model.others = 0.25;
	STUDY(little, model, ROUNDS);

	EXPECT_TRUE(is_near(1.25, conclude(&little, &default_cuts)->predictions[1].speedup.value, 0.02));
	model.others = 0.6;
	STUDY(much, model, ROUNDS);

	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "something else", conclude(&much, &default_cuts));
}

UNIT(lock_without_an_owner)
{
	struct model model = { 4, 100, 250, true, true, METHOD_END, .hides_owner = true };
	STUDY(study, model, ROUNDS);
	const struct finding *finding = conclude(&study, &default_cuts);

	ASSERT_EQ(VERDICT_BOTTLENECK, finding->verdict);
	EXPECT_TRUE(finding->held_share < 0);
	EXPECT_TRUE(is_near(true_speedup(model, 0.25), finding->predictions[1].speedup.value, 0.02));
}

UNIT(spinlock_gets_a_number_only_while_it_has_a_queue)
{
	struct model model = { 4, 100, 400, true, true, METHOD_END, .hides_owner = true };
	STUDY(seldom, model, ROUNDS);

	seldom.experiment.trials.items->types = BIT_ULL(LOCKCTL_TYPE_SPIN);
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "under one waiter", conclude(&seldom, &default_cuts));

	model.think_us = 100;
	STUDY(mostly, model, ROUNDS);

	mostly.experiment.trials.items->types = BIT_ULL(LOCKCTL_TYPE_SPIN);
	EXPECT_EQ(3, conclude(&mostly, &default_cuts)->nr_predictions);
}

UNIT(semaphore_gets_a_verdict_and_no_number)
{
	struct model model = { 4, 100, 100, true, true, METHOD_END, .hides_owner = true };
	STUDY(study, model, ROUNDS);

	study.experiment.trials.items->types = BIT_ULL(0);
	EXPECT_WITHHELD(VERDICT_BOTTLENECK, "wake-up", conclude(&study, &default_cuts));
}

/* Of twelve tasks, two wait for the lock and seven for the CPUs of those that hold or want it. */
UNIT(tasks_behind_the_lock_on_a_cpu_are_in_its_queue)
{
	struct model model = { 12, 100, 200, true, true, METHOD_END };
	STUDY(study, model, ROUNDS);
	double whole = conclude(&study, &default_cuts)->predictions[2].speedup.value;

	for_each_epoch(epoch, study) {
		epoch->use[LOCKCTL_USE_READY_NS] = 7 * epoch->ns;
		epoch->use[LOCKCTL_USE_WAIT_NS] -= 7 * epoch->ns;
	}
	EXPECT_TRUE(is_near(whole, conclude(&study, &default_cuts)->predictions[2].speedup.value, 0.02));
}

/* What is taken for passing the lock on may be lockctl's own doing. */
UNIT(cost_of_watching_is_allowed_for_up_to_a_lock_that_is_always_held)
{
	struct model model = { 4, 100, 20, .method = METHOD_END, .passing_us = 20 };
	STUDY(study, model, ROUNDS);
	struct epoch_list *epochs = &study.experiment.trials.items->epochs;
	struct epoch extra = { ROUNDS - 1, .ns = NSEC_PER_SEC, .unwatched = true };
	const struct finding *finding = conclude(&study, &default_cuts);
	double rate = finding->levels[0].figure;

	EXPECT_TRUE(is_near(120.0 / 95, finding->predictions[1].speedup.value, 0.01));
	*append(epochs) = extra;
	epochs->items[epochs->count - 1].figure = 1.1 * rate;
	EXPECT_TRUE(is_near(110.0 / 85, conclude(&study, &default_cuts)->predictions[1].speedup.value, 0.01));
	EXPECT_TRUE(is_near(1.1, finding->unwatched.value, 1e-9));
	epochs->items[epochs->count - 1].figure = 3 * rate;
	EXPECT_TRUE(is_near(100.0 / 75, conclude(&study, &default_cuts)->predictions[1].speedup.value, 0.01));
	EXPECT_TRUE(finding->predictions[0].rough);
}

/* Three such queues side by side gain what one does. */
UNIT(instances_are_queues_of_their_own)
{
	struct model model = { 2, 100, 100, true, true, METHOD_END };
	STUDY(study, model, ROUNDS);
	double alone = conclude(&study, &default_cuts)->predictions[1].speedup.value;

	for_each_epoch(epoch, study) {
		for (size_t i = 0; i < ARRAY_SIZE(epoch->use); i++)
			epoch->use[i] *= 3;
		epoch->tasks *= 3;
		epoch->instances = 3;
	}
	EXPECT_TRUE(is_near(alone, conclude(&study, &default_cuts)->predictions[1].speedup.value, 0.001));
}

UNIT(every_metric_gives_the_same_answer)
{
	STUDY(study, saturated, ROUNDS);
	double expected = conclude(&study, &default_cuts)->predictions[1].speedup.value;

	study.experiment.metric_kind = METRIC_HIGHER;
	for_each_epoch(epoch, study)
		epoch->figure /= epoch->ns;
	EXPECT_TRUE(is_near(expected, conclude(&study, &default_cuts)->predictions[1].speedup.value, 1e-6));
	study.experiment.metric_kind = METRIC_LOWER;
	for_each_epoch(epoch, study)
		epoch->figure = 1 / epoch->figure;
	EXPECT_TRUE(is_near(expected, conclude(&study, &default_cuts)->predictions[1].speedup.value, 1e-6));
	EXPECT_TRUE(is_near(100000, study.finding.levels[0].figure, 2000));
	study.experiment.metric_kind = METRIC_ELAPSED;
	for_each_epoch(epoch, study) {
		double stretch = 1000 * epoch->figure / epoch->ns;

		for (size_t i = 0; i < ARRAY_SIZE(epoch->use); i++)
			epoch->use[i] *= stretch;
		epoch->ns *= stretch;
	}
	EXPECT_TRUE(is_near(expected, conclude(&study, &default_cuts)->predictions[1].speedup.value, 0.002));
}

UNIT(intervals_hold_the_truth_as_often_as_they_say)
{
	struct model model = { 2, 2000, 20, .method = METHOD_END, .noise = 0.2 };
	unsigned int held = 0, seeds = 400;

	for (unsigned int seed = 0; seed < seeds; seed++) {
		struct study study __cleanup(study_deinit) = { simulate(model, 4 + seed % 40, seed) };

		held += covers(&conclude(&study, &default_cuts)->levels[2].relative, 2.0 / 3);
	}
	TH_LOG("%u of %u", held, seeds);
	EXPECT_TRUE(held > 0.91 * seeds && held < 0.99 * seeds);
}

UNIT(thin_evidence_is_inconclusive)
{
	struct model slow = { 2, 10000, 20, .method = METHOD_END }, noisy = saturated;
	STUDY(none, saturated, 0);
	STUDY(one, saturated, 1);
	STUDY(few_delays, slow, 3);

	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "no round", conclude(&none, &default_cuts));
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "only 1 round finished", conclude(&one, &default_cuts));
	EXPECT_STREQ("a larger --budget", one.finding.advice);
	EXPECT_FALSE(one.finding.has_intervals);
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "could be injected", conclude(&few_delays, &default_cuts));
	noisy.noise = 1;
	STUDY(swamped, noisy, 3);

	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "noise", conclude(&swamped, &default_cuts));
	EXPECT_FALSE(swamped.finding.settled);
}

UNIT(other_holders_withhold_the_numbers)
{
	STUDY(study, saturated, ROUNDS);

	for_each_epoch(epoch, study) {
		epoch->use[LOCKCTL_USE_READ_NS] = epoch->use[LOCKCTL_USE_LOOKED_NS] * 3 / 4;
		epoch->use[LOCKCTL_USE_HELD_NS] /= 4;
	}
	EXPECT_WITHHELD(VERDICT_BOTTLENECK, "readers", conclude(&study, &default_cuts));
	for_each_epoch(epoch, study)
		epoch->use[LOCKCTL_USE_WAIT_NS] *= !!epoch->level;
	EXPECT_WITHHELD(VERDICT_NOT_BOTTLENECK, "removing all waiting", conclude(&study, &default_cuts));
	for_each_epoch(epoch, study)
		epoch->use[LOCKCTL_USE_FOREIGN_NS] = epoch->ns;
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "outside the target", conclude(&study, &default_cuts));
}

UNIT(doubtful_measurements_are_inconclusive)
{
	STUDY(study, saturated, ROUNDS);

	study.experiment.trials.items->crowded = ROUNDS / 2;
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "too many to watch", conclude(&study, &default_cuts));
	study.experiment.metric_kind = METRIC_HIGHER;
	for_each_epoch(epoch, study)
		epoch->figure = 99;
	EXPECT_WITHHELD(VERDICT_INCONCLUSIVE, "was 99 in every run", conclude(&study, &default_cuts));
}

UNIT(cuts_can_be_times)
{
	const struct cuts cuts = { { { .ns = 25000 }, { 0.25 }, { .ns = 100000 } }, 3 };
	STUDY(study, saturated, ROUNDS);
	const struct finding *finding = conclude(&study, &cuts);

	ASSERT_EQ(2, finding->nr_predictions);
	EXPECT_TRUE(finding->predictions[0].speedup.value == finding->predictions[1].speedup.value);
	EXPECT_HAS(finding->advice, "more than the whole hold time");
}

/* A file can hold any numbers. */
UNIT(nonsense_gives_no_wild_prediction)
{
	unsigned short seed[3] = { 4, 5, 6 };
	STUDY(study, saturated, 4);

	for (int i = 0; i < 2000; i++) {
		size_t use = nrand48(seed) % __LOCKCTL_USE_COUNT;
		u64 value = nrand48(seed) % 3 ? 1ULL << nrand48(seed) % 56 : 0;

		for_each_epoch(epoch, study) {
			epoch->use[use] = value >> (i % 2 ? epoch->level : 0);
			epoch->tasks = 1U << i % 32;
			epoch->instances = i % 5 * i;
		}
		conclude(&study, &default_cuts);
		for (size_t n = 0; n < study.finding.nr_predictions; n++) {
			const struct prediction *prediction = &study.finding.predictions[n];
			double speedup = prediction->speedup.value;

			ASSERT_TRUE(speedup >= 1 && speedup <= 1 / (1 - prediction->hold_cut) + 1e-6);
		}
	}
}

UNIT(bottlenecks_rank_first_by_their_gain)
{
	struct model models[] = { saturated, { 2, 100, 200, true, true, METHOD_TIMER }, saturated };
	struct experiment_data all __cleanup(experiment_data_deinit) = { true, METRIC_PROGRESS };
	struct finding_list findings __cleanup(findings_deinit) = {};

	models[0].others = 1;
	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		struct experiment_data one __cleanup(experiment_data_deinit) = simulate(models[i], ROUNDS, 1);

		*append(&all.trials) = one.trials.items[--one.trials.count];
	}
	findings_init(&findings, &all, &default_cuts);
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		EXPECT_EQ(&all.trials.items[2 - i], findings.items[i].trial);
}

/* Two customers with exponential times of the same mean: the lock is free a fifth of the time. */
UNIT(queue_agrees_with_the_textbook)
{
	struct queue queue = queue_fit(2, 0.4, 0.8);

	EXPECT_TRUE(is_near(1, queue.think, 1e-4) && is_near(1, queue.randomness, 1e-4));
	EXPECT_TRUE(is_near(1.5, queue_speedup(&queue, 0.5), 1e-4));
	queue = queue_fit(2, 0, 0.8);
	EXPECT_TRUE(is_near(1.25, queue_speedup(&queue, 0.5), 1e-4));
}

UNIT(hold_time_ignores_strays)
{
	struct holds holds = { { [40] = { 50, 500000 }, [44] = { 50, 1000000 }, [80] = { 2, 1 << 30 } } };
	struct trial trial = {}, unseen = {};

	holds_summarize(&holds, &trial);
	EXPECT_EQ(15000, trial.hold_ns);
	EXPECT_EQ(5000, trial.hold_deviation_ns);
	holds_summarize(&(struct holds){ { [40] = { 4, 40000 } } }, &unseen);
	EXPECT_EQ(0, unseen.hold_ns);
}

static struct trial levels_for(u64 waits, u64 held_ms, u64 hold_ns, struct level_config levels)
{
	struct usage pilot = { NSEC_PER_SEC };
	struct trial trial = { .hold_ns = hold_ns };

	pilot.use[LOCKCTL_USE_WAITS] = waits;
	pilot.use[LOCKCTL_USE_WAIT_NS] = waits * 8000;
	pilot.use[LOCKCTL_USE_HELD_NS] = held_ms * NSEC_PER_MSEC;
	choose_levels(&trial, &pilot, &levels);
	return trial;
}

UNIT(method_and_levels_follow_the_pilot)
{
	u64 delays[] = { 5000, 400000, 800000 };
	const struct level_config none = {}, given = { .delays = { delays, 3 } };
	struct trial traced = levels_for(40000, 900, 20000, none);
	struct trial spun = levels_for(5, 900, 20000, none), capped = levels_for(5, 900, 20000, given);

	EXPECT_EQ(METHOD_END, traced.method);
	EXPECT_EQ(5, traced.nr_levels);
	EXPECT_EQ(5000, traced.levels[1].pause_ns);
	EXPECT_TRUE(traced.levels[4].placebo && traced.levels[4].pause_ns == 20000);
	EXPECT_EQ(METHOD_TIMER, spun.method);
	EXPECT_EQ(5000, spun.levels[1].delay_ns);
	EXPECT_EQ(LOCKCTL_TICK_NS / 4, spun.levels[1].pause_ns);
	/* The last two are both beyond the longest pause. */
	EXPECT_EQ(4, capped.nr_levels);
	EXPECT_EQ(200000, capped.levels[2].delay_ns);
	EXPECT_EQ(METHOD_NONE, levels_for(0, 0, 0, none).method);
	EXPECT_EQ(8000, levels_for(100, 0, 0, none).levels[3].pause_ns);
	EXPECT_EQ(LOCKCTL_MAX_DELAY_NS, levels_for(10, 900, NSEC_PER_SEC, none).levels[3].pause_ns);
}

TEST_HARNESS_MAIN
