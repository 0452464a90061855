// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kfence.h>
#include <linux/mm.h>

#include "hold/totals.h"

/*
 * Most locks in slab objects are taken a few times and freed. Each would miss the cache, and rows
 * for all would swamp the client. So they are light, and share an entry, until one is contended or
 * has been held for HEAVY_US within a few half-lives. Their hold time is sampled to find that out.
 * A heavy lock must then keep that up, or the later objects at its address would be heavy too.
 */
#define HEAVY_US	100
#define HALF_LIFE_US	64000
#define WEIGHING_US	25

/*
 * Each new task would miss the cache for every lock. So unless the capture must tell tasks apart,
 * those that have run for less than this share their entries.
 */
#define YOUNG_NS	(10 * NSEC_PER_MSEC)

/* With less than this and HEAVY_US in one cache entry, a task is folded. */
#define UNFOLDED_HOLDS	100

/* Room for a catch-all row of each context, ended or open. */
#define RESERVED_ROWS	(2 * LOCKCTL_NR_CONTEXTS)

static const struct slab_lookup *look_up(struct hold_cpu *cpu, unsigned long lock)
{
	struct slab_lookup *lookup = &cpu->lookups[hash_long(lock, HOLD_LOOKUP_BITS)];

	if (!slab_lookup_is_valid(lookup, lock, 0))
		lc_slab_lookup_fill(lookup, lock, 0);
	return lookup;
}

u32 lc_hold_class(struct hold_cpu *cpu, unsigned long lock)
{
	return look_up(cpu, lock)->kind;
}

/*
 * Unwinding each acquisition would cost too much, so one stack stands for all of a site and class.
 * If there is none yet, it is taken from the frame @from on, with @first in its place.
 */
static u32 sample_callers(struct hold_cpu *cpu, unsigned long site, u32 class, unsigned long from,
			  unsigned long first)
{
	const u64 key[] = { site, class };
	struct holds *holds = cpu->holds;
	u64 *entry = site ? lc_table_insert(&holds->callers, key) : NULL;
	u64 *stack;

	if (!entry)
		return NO_STACK;
	stack = entry + ARRAY_SIZE(key);
	if (!READ_ONCE(*stack) && from && may_unwind())
		WRITE_ONCE(*stack, lc_stacks_intern_from(&holds->capture->stacks, &cpu->trace, from, first));
	return READ_ONCE(*stack);
}

static u32 known_callers(struct holds *holds, unsigned long site, u32 class)
{
	const u64 *entry = lc_table_find(&holds->callers, (const u64[]){ site, class });

	return entry ? READ_ONCE(entry[2]) : NO_STACK;
}

void lc_hold_sample_helper(struct hold_cpu *cpu, const struct open_hold *held, unsigned long helper_site)
{
	sample_callers(cpu, held->site, lc_hold_class(cpu, held->lock), helper_site, helper_site);
}

static bool is_in_target(const struct hold_cpu *cpu, const struct hold_info *info)
{
	const struct target *target = &cpu->holds->capture->target;

	if (!target_has_cpu(target, cpu->id))
		return false;
	return !target_filters_tasks(target) ||
	       (held_context(info->held) == LOCKCTL_CONTEXT_TASK && info->task &&
		lc_target_has_task(target, info->task));
}

/* The parts of an entry besides its key that depend on the lock. */
struct key_extras {
	u32 callers;
	bool is_watched;
	atomic64_t *watched_ns;
	int delay;
};

static struct key_extras make_key(struct hold_cpu *cpu, const struct hold_info *info,
				  struct hold_key *key)
{
	const struct open_hold *held = info->held;
	const struct slab_lookup *lookup = look_up(cpu, held->lock);
	struct capture *capture = cpu->holds->capture;
	struct wait_info match = {
		held->lock, held_type(held), .callers = &key->site, .nr_callers = 1,
	};
	struct key_extras extras = { .delay = NO_DELAY };

	*key = (struct hold_key){ held->lock, held->site, (held->kind & KIND_OF_HOLD) | lookup->kind };
	if (lookup->kind || is_in_struct_page(held->lock))
		key->kind |= HOLD_TRANSIENT;
	if (info->task && held_context(held) == LOCKCTL_CONTEXT_TASK) {
		get_task_identity(&key->task, info->task, capture->pid_ns);
		if (cpu->holds->key & LOCKCTL_KEY_CGROUP)
			key->cgroup = cgroup_id_of(info->task);
	}
	/* The callers of a release are nearly always those of the acquisition. */
	if (lookup->may_change_type)
		extras.callers = sample_callers(cpu, held->site, lookup->kind, info->release_site, held->site);
	else
		extras.callers = known_callers(cpu->holds, held->site, lookup->kind);
	if (extras.callers)
		match.nr_callers = lc_stacks_frames(&capture->stacks, extras.callers, &match.callers);
	if (!cpu->holds->counts || !is_in_target(cpu, info) || !lc_capture_matches(capture, &match))
		key->kind |= HOLD_UNCOUNTED;
	if (capture->watch)
		extras.is_watched = lc_watch_add_held(capture->watch, &match, &extras.watched_ns);
	if (capture->delays.at_release && is_in_target(cpu, info))
		extras.delay = lc_delays_choose(&capture->delays, &match);
	return extras;
}

bool lc_hold_make_key(struct hold_cpu *cpu, const struct hold_info *info, struct hold_key *key)
{
	struct key_extras extras = make_key(cpu, info, key);

	return extras.is_watched || extras.delay != NO_DELAY;
}

int lc_hold_choose_delay(struct hold_cpu *cpu, const struct hold_info *info)
{
	struct hold_key key;

	return make_key(cpu, info, &key).delay;
}

void lc_hold_count_lost(struct hold_cpu *cpu, const struct hold_info *info,
			enum lockctl_hold_loss reason)
{
	struct hold_key key;

	make_key(cpu, info, &key);
	if (!(key.kind & HOLD_UNCOUNTED))
		WRITE_ONCE(cpu->lost[reason], cpu->lost[reason] + 1);
}

/* Returns NULL only if the table is too small for its catch-all rows. */
static struct hold_row *find_row(struct table *rows, const struct hold_key *key)
{
	u64 *entry;

	if (table_used(rows) + RESERVED_ROWS < rows->capacity) {
		entry = lc_table_insert(rows, (const u64 *)key);
	} else {
		const struct hold_key catch_all = {
			.kind = HOLD_CATCH_ALL | (key->kind & (KIND_CONTEXT | KIND_OPEN)),
		};

		entry = lc_table_find(rows, (const u64 *)key);
		if (!entry && !(key->kind & HOLD_ACTIVITY))
			entry = lc_table_insert(rows, (const u64 *)&catch_all);
	}
	return entry ? (struct hold_row *)(entry + rows->key_words) : NULL;
}

/* Two ways. The other one ages, so that a lock that is gone leaves in the end. */
static struct instance_weight *find_weight(struct instance_weights *weights, unsigned long lock)
{
	unsigned int index = hash_long(lock, 32) >> 8 & weights->mask;
	struct instance_weight *light = &weights->list[index], *heavy = &weights->list[index ^ 1];

	if (light->lock == lock)
		return light;
	if (heavy->lock == lock)
		return heavy;
	if (light->weight > heavy->weight)
		swap(light, heavy);
	heavy->weight -= heavy->weight / 64;
	*light = (struct instance_weight){ lock };
	return light;
}

/* Returns whether the task has a clear majority, by Boyer and Moore's algorithm. */
static bool vote(struct instance_weight *instance, u64 voter, u64 weight, u64 heavy)
{
	instance->weight += weight;
	if (instance->voter != voter && instance->votes >= weight) {
		instance->votes -= weight;
		return false;
	}
	instance->votes = instance->voter == voter ? instance->votes + weight : weight - instance->votes;
	instance->voter = voter;
	return instance->votes >= min(heavy, instance->weight);
}

static bool is_folded(const struct holds *holds, const struct hold_entry *entry)
{
	const u64 *sums = entry->totals.sums;

	return holds->folds_tasks && entry->key.task.tid && !sums[LOCKCTL_SUM_CONTENDED] &&
	       !sums[LOCKCTL_SUM_CAUSED_NS] && sums[LOCKCTL_SUM_ACQUIRED] < UNFOLDED_HOLDS &&
	       sums[LOCKCTL_SUM_HOLD_NS] < HEAVY_US * holds->us;
}

/* Turns an entry's key into that of its row. */
static void key_for_row(const struct holds *holds, struct hold_entry *entry,
			struct instance_weights *weights)
{
	struct hold_key *key = &entry->key;

	if (key->kind & HOLD_MEMBER)
		key->lock = 0;
	else if (!(key->kind & HOLD_YOUNG) && !kind_is_reader(key->kind) &&
		 vote(find_weight(weights, key->lock), key->task.start_time,
		      entry->totals.sums[LOCKCTL_SUM_HOLD_NS], HEAVY_US * holds->us))
		key->detail = key->task.tid;
	key->kind &= ~(HOLD_UNCOUNTED | HOLD_TRANSIENT | HOLD_HANDOFF | HOLD_MEMBER | HOLD_YOUNG |
		       KIND_DOWNGRADED);
	if (!(holds->key & LOCKCTL_KEY_TASK))
		key->task = (struct task_identity){};
	if (is_folded(holds, entry)) {
		key->task.start_time = 0;
		key->task.tid = 0;
		key->task.exec_id = U32_MAX;
	}
}

static void add_to_row(struct hold_row *row, const struct hold_totals *totals,
		       const struct task_identity *task)
{
	struct hold_totals *to = &row->totals;
	unsigned int i;

	if (totals->max > to->max || (totals->longest_start && !to->longest_start)) {
		to->max = totals->max;
		to->longest_start = totals->longest_start;
		to->release_site = totals->release_site;
		row->longest_tid = task->tid;
		memcpy(row->longest_comm, task->comm, sizeof(row->longest_comm));
	}
	for (i = 0; i < ARRAY_SIZE(to->sums); i++)
		to->sums[i] += totals->sums[i];
	to->first = to->first ?: totals->first;
	to->callers = to->callers ?: totals->callers;
}

/* The fast path leaves the hooks' time in, so that it never sees a negative length. */
static void finish_totals(const struct holds *holds, struct hold_entry *entry)
{
	struct hold_totals *totals = &entry->totals;
	u64 *sums = totals->sums;

	sums[LOCKCTL_SUM_ACQUIRED] += entry->count;
	if (entry->key.kind & KIND_DOWNGRADED)
		sums[LOCKCTL_SUM_ACQUIRED] = 0;
	sums[LOCKCTL_SUM_HOLD_NS] += stamps_between(entry->count * holds->empty_hold, entry->total);
	if (entry->watched_ns)
		atomic64_add(stamp_to_ns(sums[LOCKCTL_SUM_HOLD_NS]), entry->watched_ns);
	if (entry->key.kind & HOLD_UNCOUNTED)
		*totals = (struct hold_totals){
			.sums[LOCKCTL_SUM_CAUSED_NS] = sums[LOCKCTL_SUM_CAUSED_NS],
			.first = totals->first,
			.callers = totals->callers,
		};
}

void lc_hold_age(struct hold_cpu *cpu, u64 now)
{
	u64 half_lives = div64_u64(now - cpu->aged_at, HALF_LIFE_US * cpu->holds->us);
	/* Half of what it takes to become heavy. */
	u64 least = half_lives * HEAVY_US * cpu->holds->us / 4;
	struct heavy_lock *heavy;

	if (!half_lives)
		return;
	for (heavy = cpu->heavy; heavy < cpu->heavy + ARRAY_SIZE(cpu->heavy); heavy++) {
		if (!READ_ONCE(heavy->lock))
			continue;
		if (READ_ONCE(heavy->held) < least)
			WRITE_ONCE(heavy->lock, 0);
		WRITE_ONCE(heavy->held, 0);
	}
	cpu->aged_at = now;
}

void lc_hold_flush(struct hold_cpu *cpu, struct hold_buffer *buffer, struct hold_entry *entry,
		   struct instance_weights *weights)
{
	u32 *lengths = buffer->lengths ? buffer->lengths[entry - buffer->cache] : NULL;
	struct heavy_lock *heavy = heavy_slot(cpu, entry->key.lock);
	const struct task_identity task = entry->key.task;
	const struct holds *holds = cpu->holds;
	bool is_counted = !(entry->key.kind & HOLD_UNCOUNTED);
	struct hold_row *row = NULL;
	unsigned int i;

	entry->tag = 0;
	finish_totals(holds, entry);
	if (READ_ONCE(heavy->lock) == entry->key.lock)
		WRITE_ONCE(heavy->held, READ_ONCE(heavy->held) + entry->totals.sums[LOCKCTL_SUM_HOLD_NS]);
	if (entry->totals.longest_start || entry->totals.sums[LOCKCTL_SUM_CAUSED_NS]) {
		key_for_row(holds, entry, weights);
		row = find_row(&buffer->rows, &entry->key);
	}
	if (row)
		add_to_row(row, &entry->totals, &task);
	if (!lengths)
		return;
	for (i = 0; row && is_counted && i < LOCKCTL_HOLD_LENGTHS; i++)
		row->lengths[i] += lengths[i];
	memset(lengths, 0, sizeof(*buffer->lengths));
}

/* Returns the entry, or an unused one. */
static struct hold_entry *find_entry(struct hold_cpu *cpu, unsigned long lock, unsigned long site,
				     u64 tag)
{
	unsigned int index = hold_hash(lock, site, tag) & cpu->cache_mask;
	struct hold_entry *first = &cpu->cache[index], *second = &cpu->cache[index ^ 1];
	struct hold_entry *victim = hold_find(cpu, lock, site, tag);

	if (victim)
		return victim;
	/* Keep an entry that is used a lot, unless it is of a task that may be gone. */
	victim = first->tag && (!second->tag || first->count > second->count + 8) &&
		 (first->key.kind & HOLD_MEMBER ||
		  first->tag == hold_tag(cpu->task_tag, first->key.kind & KIND_OF_HOLD)) ? second : first;
	if (victim->tag)
		lc_hold_flush(cpu, cpu->filling, victim, &cpu->weights);
	return victim;
}

static void init_entry(struct hold_cpu *cpu, struct hold_entry *entry, u64 tag, u64 now)
{
	entry->fast_max = 0;
	entry->quick_max = 0;
	entry->contended = waiters_hint(cpu->holds, entry->key.lock);
	entry->count = 0;
	entry->total = 0;
	entry->totals = (struct hold_totals){ .first = now };
	entry->watched_ns = NULL;
	entry->is_delayed = false;
	entry->tag = tag;
	cpu->filling->used = true;
}

static struct hold_entry *get_entry(struct hold_cpu *cpu, const struct hold_info *info,
				    unsigned long member, u64 tag, u64 now)
{
	const struct open_hold *held = info->held;
	struct hold_entry *entry = find_entry(cpu, member ?: held->lock, held->site, tag);
	struct key_extras extras;

	if (entry->tag)
		return entry;
	extras = make_key(cpu, info, &entry->key);
	if (member) {
		entry->key.lock = member;
		entry->key.kind |= HOLD_MEMBER;
	}
	init_entry(cpu, entry, tag, now);
	entry->totals.callers = extras.callers;
	entry->watched_ns = extras.watched_ns;
	entry->is_delayed = extras.delay != NO_DELAY;
	return entry;
}

struct hold_entry *lc_hold_entry(struct hold_cpu *cpu, const struct hold_info *info, u64 now)
{
	u64 tag = info->task ? task_tag(info->task) : KIND_CLASS;
	u64 kind = info->held->kind & KIND_OF_HOLD;
	struct hold_entry *entry;

	if (tag != cpu->own_tag || tag == cpu->task_tag)
		return get_entry(cpu, info, 0, hold_tag(tag, kind), now);
	/* The entry must agree with its tag, even if the task has just joined the target. */
	lc_hold_set_tags(cpu, info->task);
	entry = get_entry(cpu, info, 0, hold_tag(cpu->task_tag, kind), now);
	if (cpu->task_tag != tag)
		entry->key.kind |= HOLD_YOUNG;
	return entry;
}

void lc_hold_set_tags(struct hold_cpu *cpu, struct task_struct *task)
{
	const struct holds *holds = cpu->holds;
	bool by_task = holds->key & (LOCKCTL_KEY_TASK | LOCKCTL_KEY_CGROUP);

	cpu->own_tag = task_tag(task);
	if (holds->counts && by_task)
		cpu->member_tag = cpu->own_tag;
	else
		cpu->member_tag = (1 + lc_target_has_task(&holds->capture->target, task)) * GOLDEN_RATIO_64;
	if (by_task || !holds->no_main_tid || holds->key & LOCKCTL_KEY_LOCK ||
	    holds->capture->key & LOCKCTL_KEY_OWNER || task->flags & PF_KTHREAD ||
	    READ_ONCE(task->se.sum_exec_runtime) >= YOUNG_NS)
		cpu->task_tag = cpu->own_tag;
	else
		cpu->task_tag = cpu->member_tag;
}

/* Returns whether the lock is still light. */
static bool weigh(struct hold_cpu *cpu, unsigned long lock, u64 length, bool is_contended, u64 now)
{
	u64 interval = WEIGHING_US * cpu->holds->us, heavy = HEAVY_US * cpu->holds->us;
	struct instance_weight *instance;

	cpu->until_weighing -= length + cpu->holds->empty_hold + 1;
	if (cpu->until_weighing > 0 && !is_contended)
		return true;
	/* At random, so as not to run in lockstep with a workload. */
	cpu->until_weighing = interval / 2 + reciprocal_scale(hash_64(now, 32), interval);
	instance = find_weight(&cpu->weights, lock);
	instance->weight >>= min_t(u64, div64_u64(now - instance->weighed_at, HALF_LIFE_US * cpu->holds->us), 63);
	if (!instance->weight || now - instance->weighed_at >= HALF_LIFE_US * cpu->holds->us)
		instance->weighed_at = now;
	instance->weight += is_contended ? heavy : max(length, interval);
	if (instance->weight < heavy)
		return true;
	WRITE_ONCE(heavy_slot(cpu, lock)->lock, lock);
	light_slot(cpu, lock)->lock = 0;
	return false;
}

struct hold_entry *lc_hold_entry_for(struct hold_cpu *cpu, const struct hold_info *info, u64 length,
				     u64 now)
{
	const struct open_hold *held = info->held;
	/* In any other case the lock may have been freed, or the task be another. */
	bool is_plain = info->release_site && info->task == current && !is_switching(cpu) &&
			!(held->kind & HELD_RELEASING);
	const struct light_lock *light = is_plain && !needs_address(cpu, held->lock) &&
		!is_kfence_address((void *)held->lock) ? find_light(cpu, held->lock) : NULL;

	if (!light ||
	    !weigh(cpu, held->lock, length,
		   held->kind & HELD_CONTENDED ||
		   lc_waiters_is_contended(cpu->holds, held->lock, held_type(held)), now))
		return lc_hold_entry(cpu, info, now);
	/* As in lc_hold_entry(). */
	lc_hold_set_tags(cpu, current);
	return get_entry(cpu, info, light->member, hold_tag(cpu->member_tag, held->kind & KIND_OF_HOLD), now);
}

struct hold_entry *lc_hold_handoff_entry(struct hold_cpu *cpu, const struct hold_key *key, u64 now)
{
	u64 tag = hold_tag(identity_tag(key->task.start_time, key->task.tid, key->task.exec_id),
			   key->kind | HOLD_HANDOFF);
	struct hold_entry *entry = find_entry(cpu, key->lock, key->site, tag);

	if (entry->tag)
		return entry;
	entry->key = *key;
	entry->key.kind |= HOLD_HANDOFF;
	init_entry(cpu, entry, tag, now);
	entry->totals.callers = known_callers(cpu->holds, key->site, key->kind & KIND_CLASS);
	return entry;
}

struct hold_totals *lc_hold_activity(struct hold_cpu *cpu, const struct hold_key *key,
				     enum lockctl_activity activity, u32 what, unsigned long inner)
{
	const struct hold_key row_key = {
		.lock = key->kind & HOLD_TRANSIENT ? 0 : key->lock,
		.site = key->site,
		.kind = (key->kind & (KIND_TYPE | KIND_CLASS)) | FIELD_PREP(HOLD_ACTIVITY, activity) |
			FIELD_PREP(KIND_STACK, what),
		.detail = inner,
	};
	struct hold_row *row;

	/* Whole holds come first. */
	if (key->kind & HOLD_UNCOUNTED || table_is_half_full(&cpu->filling->rows))
		return NULL;
	row = find_row(&cpu->filling->rows, &row_key);
	if (!row)
		return NULL;
	row->totals.first = row->totals.first ?: stamp_now();
	return &row->totals;
}
