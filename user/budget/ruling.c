// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "base/prose.h"
#include "budget/reading.h"
#include "budget/ruling.h"

/* With fewer samples than this expected at its limit, a function can have none by luck. */
#define TELLING_SAMPLES	3

/* One side, and what it has on the subject. */
struct witness {
	const struct side *side;
	struct subject_reading reading;
};

struct hearing {
	const struct rule *rule;
	const struct evidence_for_rules *evidence;
	struct ruling *ruling;
	struct witness run;
	struct witness baseline;	/* without a side if there is none */
	enum existence existence;	/* if the run lacks the subject */
};

/* Both are true, to be returned by the checks below: the rule is dealt with. */
#define skip(hearing, ...)	dismiss(hearing, OUTCOME_SKIP, xasprintf(__VA_ARGS__))
#define refuse(hearing, ...)	dismiss(hearing, OUTCOME_ERROR, xasprintf(__VA_ARGS__))

static bool dismiss(struct hearing *hearing, enum outcome outcome, char *reason)
{
	hearing->ruling->outcome = outcome;
	hearing->ruling->reason = reason;
	return true;
}

static u64 count_of(const struct rule *rule, const struct witness *witness)
{
	const struct portion *whole = &witness->reading.whole;

	return rule_is_of_samples(rule) ? whole->samples.count : whole->waits.all.count;
}

static bool lacks_samples(struct hearing *hearing, const struct witness *witness)
{
	const struct sampling *sampling = &witness->side->recording->profile.sampling;

	if (!witness->reading.whole.all_samples.count)
		return skip(hearing, "%s has no samples", witness->side->name);
	if (hearing->rule->figure == FIGURE_CPU_TIME && !sampling->timed)
		return skip(hearing, "%s has samples of %s, which tell no time", witness->side->name,
			    sampling->event);
	return false;
}

static bool lacks_waits(struct hearing *hearing, const struct witness *witness)
{
	const struct rule *rule = hearing->rule;
	u32 key = witness->side->recording->key;
	u32 needed = (rule->kind == OF_LOCK ? LOCKCTL_KEY_LOCK : 0) |
		     (rule->kind == OF_CALLER ? LOCKCTL_KEY_STACK : 0) |
		     (rule->field->needs_lengths ? LOCKCTL_KEY_LENGTH : 0);

	return (!key || needed & ~key) &&
	       skip(hearing, "%s lacks the waits that this takes; 'lockctl record' saves them",
		    witness->side->name);
}

static bool lacks_contents(struct hearing *hearing, const struct witness *witness)
{
	enum per per = hearing->ruling->per;

	if (rule_is_of_samples(hearing->rule) ? lacks_samples(hearing, witness) :
						lacks_waits(hearing, witness))
		return true;
	if (per && recording_extent(witness->side->recording, per) <= 0)
		return skip(hearing, per == PER_OPERATION ? "%s has no count of operations; give --progress" :
							    "%s lasted no time", witness->side->name);
	return false;
}

static bool is_incomparable(struct hearing *hearing)
{
	const struct recording *run = hearing->run.side->recording;
	const struct recording *baseline = hearing->baseline.side->recording;

	if (hearing->ruling->per == PER_OPERATION && !share_progress(run, baseline))
		return skip(hearing, "the baseline counted other operations");
	if (rule_is_of_samples(hearing->rule) &&
	    !samples_are_comparable(&run->profile.sampling, &baseline->profile.sampling))
		return skip(hearing, "the baseline sampled another event");
	return false;
}

/* Its maker looked the lock up in the kernel. */
static bool was_asked_for(const struct rule *rule, const struct side *side)
{
	return rule->kind == OF_LOCK && side && side->plan &&
	       string_list_has(&side->plan->locks, rule->name);
}

static bool was_filtered_out(const struct rule *rule, const struct side *side)
{
	const struct plan *plan = side->plan;

	return plan && (plan->config.types || plan->config.min_wait_ns ||
			(plan->locks.count && !was_asked_for(rule, side)));
}

static bool may_be_spinlock(const struct hearing *hearing)
{
	u64 types = hearing->run.reading.types | hearing->baseline.reading.types;

	return !types || types & BIT_ULL(LOCKCTL_TYPE_SPIN);
}

/* A name can choose locks that the recording spells otherwise, as when caches are merged. */
static bool may_be_in_disguise(const struct hearing *hearing, const struct witness *witness,
			       const struct witness *other)
{
	const struct recording *recording = witness->side->recording;
	const struct rule *rule = hearing->rule;

	if (witness == &hearing->run && hearing->existence != SUBJECT_UNKNOWN)
		return hearing->existence == SUBJECT_IN_DISGUISE;
	if (rule->kind == OF_LOCK && !other->reading.found && strpbrk(rule->name, "&."))
		return has_nameless_locks(recording);
	return reading_may_be_nameless_in(&other->reading, recording);
}

/* No waits at all is what a fixed lock looks like, and also one that could not be seen. */
static bool was_out_of_sight(struct hearing *hearing, const struct witness *witness,
			     const struct witness *other)
{
	const struct side *side = witness->side;
	enum lockctl_spinlocks spinlocks = side->recording->spinlocks;
	char *filters __autofree = side_wait_filters(side);

	if (rule_is_of_samples(hearing->rule) || count_of(hearing->rule, witness))
		return false;
	if (hearing->rule->kind != OF_ALL && was_filtered_out(hearing->rule, side))
		return skip(hearing, "%s has no wait for it, but was made with %s", side->name, filters);
	if (spinlocks != LOCKCTL_SPINLOCKS_TRACED && spinlocks != LOCKCTL_SPINLOCKS_ABSENT &&
	    may_be_spinlock(hearing))
		return skip(hearing, "%s has no wait for it, but could not see spinlocks", side->name);
	if (may_be_in_disguise(hearing, witness, other))
		return refuse(hearing, "%s has no wait by that name, but nameless locks that may be it; see 'lockctl contention --class'",
			      side->name);
	return false;
}

static bool is_known(const struct hearing *hearing)
{
	const struct evidence_for_rules *evidence = hearing->evidence;
	const struct rule *rule = hearing->rule;

	return hearing->run.reading.found || hearing->baseline.reading.found ||
	       was_asked_for(rule, evidence->run) || was_asked_for(rule, evidence->baseline) ||
	       hearing->existence != SUBJECT_UNKNOWN;
}

static bool is_stranger(struct hearing *hearing)
{
	const struct rule *rule = hearing->rule;
	const struct side *run = hearing->run.side;
	char *close __autofree = NULL;

	if (is_known(hearing))
		return false;
	close = suggest_subject(rule, run->recording);
	if (close)
		return refuse(hearing, "no %s named '%s'; did you mean %s?", subject_names[rule->kind],
			      rule->name, close);
	if (hearing->evidence->look_up)
		return refuse(hearing, "no %s named '%s' in the run or the kernel",
			      subject_names[rule->kind], rule->name);
	return refuse(hearing, "no %s named '%s' in %s: it is misspelled, or had no %s; a live run or a baseline can tell",
		      subject_names[rule->kind], rule->name, run->name,
		      rule_is_of_samples(rule) ? "samples" : "waits");
}

static bool rests_on_lost_data(struct hearing *hearing, const struct witness *witness)
{
	const struct recording *recording = witness->side->recording;
	bool sampled = rule_is_of_samples(hearing->rule);
	u64 lost = witness->reading.lost;

	if (lost)
		return refuse(hearing, "%s lost track of %llu %s%s, which may belong here",
			      witness->side->name, lost, sampled ? "sample" : "wait", plural(lost));
	if (sampled)
		return recording->profile.sampling.failed_cpus &&
		       refuse(hearing, "%s could not sample every CPU", witness->side->name);
	if (recording->doubts & LOCKCTL_DOUBT_CLOCK && rule_dimension(hearing->rule) != A_COUNT)
		return refuse(hearing, "%s was timed by a clock that the kernel ceased to trust",
			      witness->side->name);
	return recording->doubts & LOCKCTL_DOUBT_STACKS && hearing->rule->kind == OF_CALLER &&
	       refuse(hearing, "%s may have wrong stacks", witness->side->name);
}

static bool has_too_few_samples(struct hearing *hearing)
{
	const struct rule *rule = hearing->rule;
	u64 count = hearing->run.reading.whole.all_samples.count;

	return rule->figure == FIGURE_SAMPLES && !rule->growth && rule_is_a_ceiling(rule) &&
	       rule->limit > 0 && (double)count * rule->limit < TELLING_SAMPLES &&
	       skip(hearing, "%llu samples are too few to tell; run for longer", count);
}

/* A command that waits twice as long also runs longer, which a growth per second would hide. */
static enum per choose_per(const struct hearing *hearing)
{
	const struct side *run = hearing->run.side, *baseline = hearing->baseline.side;

	if (hearing->rule->per || !rule_adds_up(hearing->rule))
		return hearing->rule->per;
	if (!hearing->rule->growth)
		return PER_RUN;
	if (share_progress(run->recording, baseline->recording))
		return PER_OPERATION;
	return side_ran_to_completion(run) && side_ran_to_completion(baseline) ? PER_RUN : PER_SECOND;
}

static struct measured measure_side(const struct hearing *hearing, const struct witness *witness)
{
	const struct ruling *ruling = hearing->ruling;
	double figure = portion_figure(&witness->reading.whole, hearing->rule, ruling->in_events);
	double extent = ruling->per ? recording_extent(witness->side->recording, ruling->per) : 1;

	return (struct measured){ figure / extent, count_of(hearing->rule, witness) };
}

static struct cost cost_by_run(const struct hearing *hearing, const struct witness *witness)
{
	const struct recording *recording = witness->side->recording;
	u64 *amounts __autofree = xzalloc(recording->runs.count * sizeof(u64));

	for (size_t i = 0; i < recording->runs.count; i++)
		amounts[i] = (u64)fmin(portion_figure(&witness->reading.runs[i], hearing->rule,
						      hearing->ruling->in_events), 0x1p63);
	return cost_of(amounts, recording, hearing->ruling->per);
}

static void measure_growth(struct hearing *hearing)
{
	struct ruling *ruling = hearing->ruling;
	struct cost before, after;

	ruling->baseline = measure_side(hearing, &hearing->baseline);
	if (!ruling->baseline.value) {
		ruling->growth = ruling->run.value ? INFINITY : 0;
		return;
	}
	ruling->growth = (ruling->run.value - ruling->baseline.value) / ruling->baseline.value;
	if (!ruling->per)
		return;
	before = cost_by_run(hearing, &hearing->baseline);
	after = cost_by_run(hearing, &hearing->run);
	ruling->noise = cost_margin(&before, &after, 0) / ruling->baseline.value;
}

static bool keeps_to_rule(struct hearing *hearing)
{
	const struct rule *rule = hearing->rule;
	struct ruling *ruling = hearing->ruling;

	ruling->in_events = rule_is_of_samples(rule) && rule->growth &&
			    (!hearing->run.side->recording->profile.sampling.timed ||
			     !hearing->baseline.side->recording->profile.sampling.timed);
	ruling->run = measure_side(hearing, &hearing->run);
	if (rule->growth)
		measure_growth(hearing);
	return rule_holds(rule, rule->growth ? ruling->growth : ruling->run.value);
}

/* Whatever the run lost could only have made such a figure worse. */
static bool is_beyond_saving(const struct rule *rule)
{
	return rule_is_a_ceiling(rule) && (rule_adds_up(rule) || rule->field == &fields[FIELD_WAIT_MAX]);
}

static bool cannot_be_measured(struct hearing *hearing)
{
	struct witness *run = &hearing->run, *baseline = &hearing->baseline;
	bool growth = hearing->rule->growth;

	if (growth && !baseline->side)
		return skip(hearing, "growth needs --baseline");
	hearing->ruling->per = choose_per(hearing);
	if (lacks_contents(hearing, run) ||
	    (growth && (lacks_contents(hearing, baseline) || is_incomparable(hearing))))
		return true;
	/* The lost data may be all there was of a name that is spelled right. */
	if (!run->reading.found && rests_on_lost_data(hearing, run))
		return true;
	return is_stranger(hearing) || was_out_of_sight(hearing, run, baseline) ||
	       (growth && (was_out_of_sight(hearing, baseline, run) ||
			   rests_on_lost_data(hearing, baseline)));
}

static void hear(struct hearing *hearing)
{
	bool kept;

	if (cannot_be_measured(hearing))
		return;
	kept = keeps_to_rule(hearing);
	hearing->ruling->outcome = kept ? OUTCOME_PASS : OUTCOME_FAIL;
	if (!kept && is_beyond_saving(hearing->rule) && !hearing->run.side->recording->doubts)
		return;
	if (!rests_on_lost_data(hearing, &hearing->run) && kept)
		has_too_few_samples(hearing);
}

void rule_on(const struct rule *rule, const struct evidence_for_rules *evidence,
	     struct ruling *ruling)
{
	struct hearing hearing = { rule, evidence, ruling, { evidence->run }, { evidence->baseline } };

	*ruling = (struct ruling){ rule, .noise = -1 };
	reading_init(&hearing.run.reading, rule, evidence->run->recording);
	if (evidence->baseline)
		reading_init(&hearing.baseline.reading, rule, evidence->baseline->recording);
	if (evidence->look_up && !hearing.run.reading.found)
		hearing.existence = evidence->look_up(evidence->kernel, rule);
	hear(&hearing);
	reading_deinit(&hearing.run.reading);
	reading_deinit(&hearing.baseline.reading);
}

void rulings_deinit(struct ruling_list *rulings)
{
	for (size_t i = 0; i < rulings->count; i++)
		free(rulings->items[i].reason);
	free(rulings->items);
}
