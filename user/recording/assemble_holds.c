// SPDX-License-Identifier: GPL-2.0-only
/* The rows of holds. */
#include <string.h>

#include "recording/assemble_internal.h"

static int check_has_holds(const struct assembly *assembly, struct error *err)
{
	return assembly->recording->holds.source.types ? 0 :
	       fail(err, "there is a row of holds, but its run has no \"hold_types\"");
}

/* If the sum of all figures fits in 64 bits, so does any partial sum in a view. */
static int count_sums(struct assembly *assembly, const struct saved_hold *hold, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(hold->sums); i++)
		if (add_to(&assembly->held_ns, hold->sums[i], err))
			return -1;
	return count_events(assembly, hold->lengths.items, hold->lengths.count, err);
}

static int check_hold(const struct saved_hold *hold, struct error *err)
{
	if (hold->lengths.count > LOCKCTL_HOLD_LENGTHS)
		return fail(err, "\"lengths\" has more than %d elements", LOCKCTL_HOLD_LENGTHS);
	if (!hold->wait.row.key.lock && !hold->wait.row.key.catch_all)
		return fail(err, "\"lock\" is missing");
	if (hold->sums[LOCKCTL_SUM_CONTENDED] > hold->sums[LOCKCTL_SUM_ACQUIRED])
		return fail(err, "\"contended\" is above \"acquired\"");
	if (hold->wait.row.sums.max_ns > hold->sums[LOCKCTL_SUM_HOLD_NS])
		return fail(err, "\"max_ns\" is above \"hold_ns\"");
	return 0;
}

int add_hold_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	struct saved_hold *hold = &saved->hold;
	const struct definition *release = resolve(assembly, ROW_STACK, hold->release_site, err);
	struct saved_wait *wait = &hold->wait;
	struct hold_row row;

	wait->owner_task = ABSENT;
	wait->owner_site = ABSENT;
	if (!release || check_has_holds(assembly, err) || resolve_key(assembly, wait, err) ||
	    check_key(assembly, wait, err) || check_hold(hold, err) || count_sums(assembly, hold, err) ||
	    derive_longest(&wait->row.sums.longest, wait->longest_tid, err))
		return -1;
	row = (struct hold_row){
		wait->row.key,
		{
			.max_ns = wait->row.sums.max_ns, .longest = wait->row.sums.longest,
			.release_site = release->stack, .lengths = hold->lengths,
		},
	};
	memcpy(row.stats.sums, hold->sums, sizeof(hold->sums));
	recording_add_hold(assembly->recording, &row);
	return 0;
}

int add_hold_use_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	const struct definition *run = resolve(assembly, ROW_RUN, saved->hold_use.run, err);
	const struct definition *lock = resolve(assembly, ROW_LOCK, saved->hold_use.lock, err);
	struct hold_use *use = &saved->hold_use.use;

	if (!run || !lock || check_has_holds(assembly, err) || add_to(&assembly->held_ns, use->ns, err) ||
	    count_events(assembly, (const u64[]){ use->acquired, use->contended }, 2, err))
		return -1;
	if (use->contended > use->acquired)
		return fail(err, "\"contended\" is above \"acquired\"");
	use->run = run->run.index;
	use->lock = lock->lock;
	recording_add_use(assembly->recording, use);
	return 0;
}

int add_activity_row(struct assembly *assembly, union saved_row *saved, struct error *err)
{
	const struct definition *lock = resolve(assembly, ROW_LOCK, saved->activity.lock, err);
	const struct definition *site = resolve(assembly, ROW_STACK, saved->activity.site, err);
	const struct definition *inner = resolve(assembly, ROW_LOCK, saved->activity.inner, err);
	const struct definition *stack = resolve(assembly, ROW_STACK, saved->activity.stack, err);
	struct activity *activity = &saved->activity.activity;

	if (!lock || !site || !inner || !stack || check_has_holds(assembly, err) ||
	    add_to(&assembly->held_ns, activity->ns, err) || count_events(assembly, &activity->count, 1, err))
		return -1;
	if (!inner->lock != (activity->kind != LOCKCTL_ACTIVITY_WAIT))
		return fail(err, "an activity has \"inner\" if and only if its kind is \"wait\"");
	if (lock->lock->identity.family != assembly->families[activity->type])
		return fail(err, "\"lock_type\" is not of its lock's family");
	activity->lock = lock->lock;
	activity->site = site->stack;
	activity->inner = inner->lock;
	activity->stack = stack->stack;
	recording_add_activity(assembly->recording, activity);
	return 0;
}
