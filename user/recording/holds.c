// SPDX-License-Identifier: GPL-2.0-only
#include "recording/holds.h"
#include "util/locktype.h"

void hold_stats_add(struct hold_stats *stats, const struct hold_stats *more)
{
	if (has_holds(more) &&
	    (!has_holds(stats) || is_longer(more->max_ns, &more->longest, stats->max_ns, &stats->longest))) {
		stats->max_ns = more->max_ns;
		stats->longest = more->longest;
		stats->release_site = more->release_site;
	}
	for (size_t i = 0; i < ARRAY_SIZE(stats->sums); i++)
		stats->sums[i] += more->sums[i];
	while (stats->lengths.count < more->lengths.count)
		append(&stats->lengths);
	for (size_t i = 0; i < more->lengths.count; i++)
		stats->lengths.items[i] += more->lengths.items[i];
}

void hold_stats_deinit(struct hold_stats *stats)
{
	free(stats->lengths.items);
}

void recording_add_hold(struct recording *recording, const struct hold_row *row)
{
	const struct hold_row empty = { .key = row->key };
	struct hold_row *kept = set_add_hashed(&recording->holds.rows, row_key_hash(&row->key), &empty,
					       sizeof(empty), row_key_compare);

	hold_stats_add(&kept->stats, &row->stats);
	kept->stats.longest.run = row->key.run;
}

static int compare_uses(const void *left, const void *right)
{
	const struct hold_use *a = left, *b = right;

	return compare_pointers(a->lock, b->lock) ?: compare_u64(a->run, b->run) ?:
	       compare_u64(a->cpu, b->cpu) ?: compare_u64(a->tid, b->tid);
}

void recording_add_use(struct recording *recording, const struct hold_use *use)
{
	const struct hold_use empty = { use->lock, use->run, use->cpu, use->tid };
	struct hold_use *kept = set_add(&recording->holds.uses, &empty, sizeof(empty), compare_uses);

	kept->acquired += use->acquired;
	kept->contended += use->contended;
	kept->ns += use->ns;
}

void recording_add_hold_use(struct recording *recording, const struct hold_row *row, u32 cpu, u32 tid)
{
	const struct row_key *key = &row->key;
	const u64 *sums = row->stats.sums;
	bool is_shared = (key->type & (LOCKCTL_TYPE_READ | LOCKCTL_TYPE_WRITE)) == LOCKCTL_TYPE_READ;

	if (key->lock && key->lock->identity.address && !is_shared && sums[LOCKCTL_SUM_HOLD_NS])
		recording_add_use(recording, &(struct hold_use){
			key->lock, key->run, cpu, tid, sums[LOCKCTL_SUM_ACQUIRED],
			sums[LOCKCTL_SUM_CONTENDED], sums[LOCKCTL_SUM_HOLD_NS],
		});
}

static int compare_activities(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;

	return compare_pointers(a->site, b->site) ?: compare_pointers(a->lock, b->lock) ?:
	       compare_u64(a->kind, b->kind) ?: compare_u64(a->type, b->type) ?:
	       compare_pointers(a->inner, b->inner) ?: compare_pointers(a->stack, b->stack);
}

void recording_add_activity(struct recording *recording, const struct activity *activity)
{
	struct activity empty = *activity, *kept;

	empty.count = 0;
	empty.ns = 0;
	kept = set_add(&recording->holds.activities, &empty, sizeof(empty), compare_activities);
	kept->count += activity->count;
	kept->ns += activity->ns;
}

static void free_rows(struct set *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		hold_stats_deinit(&((struct hold_row *)rows->items[i])->stats);
	set_clear(rows);
}

void recording_join_hold_slices(struct recording *recording)
{
	struct set rows = recording->holds.rows;

	if (recording->slice_ns)
		return;
	recording->holds.rows = (struct set){};
	for (size_t i = 0; i < rows.count; i++) {
		struct hold_row *row = rows.items[i];

		row->key.slice = 0;
		recording_add_hold(recording, row);
	}
	free_rows(&rows);
}

void recording_free_holds(struct recording *recording)
{
	free_rows(&recording->holds.rows);
	set_clear(&recording->holds.uses);
	set_clear(&recording->holds.activities);
}

void hold_counts_add(struct hold_counts *counts, const struct hold_counts *more)
{
	counts->cpu_ns += more->cpu_ns;
	for (size_t i = 0; i < ARRAY_SIZE(counts->lost); i++)
		counts->lost[i] += more->lost[i];
}

u64 needless_hold_types(const struct sources *sources)
{
	return locktype_families(types_of_hooks(sources->needless) & INLINABLE_TYPES);
}

void explain_unseen_holds(u64 types, struct error *reason)
{
	bool spinlocks = types & BIT_ULL(LOCKCTL_TYPE_SPIN);
	bool rwlocks = types & INLINABLE_TYPES & ~BIT_ULL(LOCKCTL_TYPE_SPIN);

	if (spinlocks || rwlocks)
		error_set(reason, STATUS_FAILED,
			  "this kernel inlines the unlock functions of %s, or has none; set CONFIG_SMP, and CONFIG_PREEMPT or CONFIG_PREEMPT_DYNAMIC, which select CONFIG_UNINLINE_SPIN_UNLOCK",
			  spinlocks && rwlocks ? "spinlocks and rwlocks" : spinlocks ? "spinlocks" : "rwlocks");
	else
		error_set(reason, STATUS_FAILED,
			  "this kernel has no lock and unlock functions to hook for the type %s; 'lockctl contention' shows its waits",
			  locktype_describe(types));
}
