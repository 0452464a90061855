// SPDX-License-Identifier: GPL-2.0-only
#include "output/warnings.h"
#include "util/units.h"

/*
 * The sampling rate is checked after this much busy time, and must reach this percentage of the
 * request.
 */
#define MIN_BUSY_NS		(100 * NSEC_PER_MSEC)
#define SHORT_PERCENT		75

/* Less time blocked than this, or than this share of the run, is not worth a warning. */
#define MIN_BLOCKED_NS		(10 * NSEC_PER_MSEC)
#define MIN_BLOCKED_PERCENT	1

/* Holds that began before the run are not worth a warning if they are fewer than one in this many. */
#define RARE_LOSS		1000

int check_hooks(const struct sources *sources, u64 types, struct error *err)
{
	const char *names[__LOCKCTL_HOOK_COUNT];
	size_t count = 0;

	for (size_t hook = 0; hook < ARRAY_SIZE(hook_terms); hook++) {
		if (!(types_of_hooks(sources_missing_hooks(sources) & 1U << hook) & types))
			continue;
		names[count++] = hook == LOCKCTL_HOOK_SPINLOCK &&
				 sources->spinlocks == LOCKCTL_SPINLOCKS_UNTRACED ?
				 "any spinlock wait" : hook_terms[hook].text;
	}
	if (!count)
		return 0;
	error_set(err, STATUS_FAILED, "cannot see %s", names[0]);
	for (size_t i = 1; i < count; i++)
		error_set(err, STATUS_FAILED, "%s%s%s", err->message, i + 1 < count ? ", " : " or ", names[i]);
	return fail(err, "%s, because %s", err->message, hook_failure_terms[sources->failure].text);
}

int check_spinlocks(const struct sources *sources, struct error *err)
{
	enum lockctl_spinlocks spinlocks = sources->spinlocks;

	if (spinlocks == LOCKCTL_SPINLOCKS_TRACED || spinlocks == LOCKCTL_SPINLOCKS_ABSENT ||
	    sources->hooks & 1U << LOCKCTL_HOOK_SPINLOCK)
		return 0;
	if (spinlocks != LOCKCTL_SPINLOCKS_UNTRACED)
		return fail(err,
			    "spinlock waits may be missing, as only queued spinlocks are known to be traced; use a kernel with CONFIG_QUEUED_SPINLOCKS");
#ifdef __x86_64__
	return fail(err,
		    "spinlock waits cannot be seen on this boot, because a guest without paravirtual spinlocks bypasses their tracepoints; start QEMU with '-cpu max,-hypervisor', or use KVM and CONFIG_PARAVIRT_SPINLOCKS");
#else
	return fail(err,
		    "spinlock waits cannot be seen, because this kernel's spinlocks have no tracepoints; use a newer kernel");
#endif
}

int check_mutexes(bool every_mutex, struct error *err)
{
	if (every_mutex)
		return fail(err,
			    "under lockdep each mutex acquisition counts as a wait, contended or not; build the kernel without CONFIG_DEBUG_LOCK_ALLOC");
	return 0;
}

void list_source_warnings(const struct sources *sources, u64 types, struct string_list *warnings)
{
	struct error problem;

	/* Whoever asks for the tracepoints knows what perf misses, but may not know of their absence. */
	if (sources->failure != HOOKS_NOT_WANTED ? check_hooks(sources, types, &problem) :
	    types & BIT_ULL(LOCKCTL_TYPE_SPIN) && check_spinlocks(sources, &problem))
		*append(warnings) = xstrdup(problem.message);
}

static void check_blocked(const struct recording *recording, struct string_list *warnings)
{
	const struct blocked *blocked = &recording->blocked;
	char *site __autofree = NULL;

	if (blocked->ns <= blocked->lock_ns ||
	    blocked->ns < max_u64(MIN_BLOCKED_NS, scale_u64(recording->elapsed_ns, MIN_BLOCKED_PERCENT, 100)))
		return;
	site = *blocked->site ? xasprintf("; the top site is %s, with %s", blocked->site,
					  time_in_prose(blocked->site_ns).text) : xstrdup("");
	*append(warnings) = xasprintf("more time was spent blocked uninterruptibly elsewhere (%s) than in lock waits (%s)%s",
				      time_in_prose(blocked->ns).text,
				      time_in_prose(blocked->lock_ns).text, site);
}

void list_coverage_warnings(const struct recording *recording, u64 types,
			    struct string_list *warnings)
{
	u64 unseen = types & sources_unseen_types(&recording->sources, recording->origin.cpus);
	size_t before = warnings->count;
	struct error problem;

	types = types ?: ~0ULL;
	list_source_warnings(&recording->sources, types, warnings);
	/* A filter for types of which nothing could be seen would seem to find no waits. */
	if (warnings->count == before && check_hooks(&recording->sources, unseen, &problem))
		*append(warnings) = xstrdup(problem.message);
	if (types & BIT_ULL(LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN) &&
	    check_mutexes(recording->sources.every_mutex, &problem))
		*append(warnings) = xstrdup(problem.message);
	check_blocked(recording, warnings);
}

void list_report_warnings(const struct wait_report *report, struct string_list *warnings)
{
	for (size_t i = 0; i < NR_LOSSES; i++)
		if (report->lost[i])
			*append(warnings) = xasprintf("%llu wait%s %s", report->lost[i],
						      plural(report->lost[i]),
						      loss_term(i)->text);
	if (report->unfiltered)
		*append(warnings) = xasprintf("%llu wait%s left out: the data that the filter tests was not recorded",
					      report->unfiltered, plural(report->unfiltered));
	if (report->borderline)
		*append(warnings) = xasprintf("%llu waits are kept although some are just under --min-wait: a recording has only histogram buckets",
					      report->borderline);
	for (size_t i = 0; i < report->unmatched.count; i++)
		*append(warnings) = xasprintf("the recording has no wait for '%s'",
					      report->unmatched.items[i]);
	for (size_t i = 0; i < ARRAY_SIZE(doubt_terms); i++)
		if (report->recording->doubts & 1U << i)
			*append(warnings) = xstrdup(doubt_terms[i].text);
	list_other_delays(report->recording, warnings);
}

void list_unseen_holds(const struct hold_source *source, u64 types, struct string_list *warnings)
{
	u64 unseen = (types ?: INLINABLE_TYPES) & ~source->types & ~source->needless;
	struct error reason;

	if (!source->types || !(unseen & INLINABLE_TYPES))
		return;
	explain_unseen_holds(unseen, &reason);
	*append(warnings) = xasprintf("some holders cannot be seen: %s", reason.message);
}

static void add_loss(struct string_list *warnings, u64 count, const char *thing, const char *fate)
{
	if (count)
		*append(warnings) = xasprintf("%llu %s%s %s", count, thing, plural(count), fate);
}

void list_hold_warnings(const struct hold_report *report, u64 types, struct string_list *warnings)
{
	u64 acquired = report->total.stats.sums[LOCKCTL_SUM_ACQUIRED];

	list_unseen_holds(&report->recording->holds.source, types, warnings);
	/* Each run of a whole machine begins with some locks held. */
	for (size_t i = 0; i < NR_HOLD_LOSSES; i++)
		if (i != LOCKCTL_HOLD_NO_ACQUIRE || report->lost[i] > acquired / RARE_LOSS)
			add_loss(warnings, report->lost[i], "hold", hold_loss_term(i)->text);
	add_loss(warnings, report->unfiltered, "hold", "left out: the data that the filter tests was not recorded");
	for (size_t i = 0; i < report->unmatched.count; i++)
		*append(warnings) = xasprintf("the recording has no hold for '%s'", report->unmatched.items[i]);
	if (report->unheld_wait_ns > report->wait_ns / 10)
		*append(warnings) = xasprintf("%s of the %s of waiting was for lock types whose holders cannot be seen; 'lockctl contention --class' shows them",
					      time_in_prose(report->unheld_wait_ns).text,
					      time_in_prose(report->wait_ns).text);
}

void list_other_delays(const struct recording *recording, struct string_list *warnings)
{
	const struct injection *others = &recording->other_delays;

	if (others->injected)
		*append(warnings) = xasprintf("other captures slowed the kernel with %llu delay%s (%s)",
					      others->injected, plural(others->injected),
					      time_in_prose(others->injected_ns).text);
}

static void check_rate(const struct sampling *sampling, struct string_list *warnings)
{
	u64 asked = sampling->frequency ?:
		    sampling->timer ? scale_u64(NSEC_PER_SEC, 1, sampling->period) : 0;
	u64 reached = scale_u64(sampling->busy_samples, NSEC_PER_SEC, sampling->busy_ns);

	if (sampling->throttled)
		*append(warnings) = xasprintf("the kernel throttled sampling %llu time%s; ask for fewer samples, or raise kernel.perf_event_max_sample_rate",
					      sampling->throttled, plural(sampling->throttled));
	if (sampling->timed && sampling->busy_ns >= MIN_BUSY_NS &&
	    reached < scale_u64(asked, SHORT_PERCENT, 100))
		*append(warnings) = xasprintf("busy CPUs took %llu samples a second, not the %llu asked for",
					      reached, asked);
}

static void check_holding(const struct holding *holding, struct string_list *warnings)
{
	if (holding->hooked && !holding->held_ns)
		*append(warnings) = xasprintf("'%s' was never seen held", holding->lock);
	if (holding->hooked && holding->crowded)
		*append(warnings) = xasprintf("the samples are of all instances of '%s', but the time held is of the first %llu",
					      holding->lock, holding->watched);
	if (holding->hooked)
		return;
	if (!holding->watched)
		*append(warnings) = xasprintf("no instance of '%s' was watched, since none was waited for",
					      holding->lock);
	else if (!holding->held_ns)
		*append(warnings) = xasprintf("'%s' was never seen held; only a mutex or an rwsem records its owner",
					      holding->lock);
	if (holding->crowded)
		*append(warnings) = xasprintf("'%s' has more instances than the %llu that were watched",
					      holding->lock, holding->watched);
	if (holding->read_ns > holding->held_ns / 10)
		*append(warnings) = xasprintf("the profile leaves out the readers of '%s', since an rwsem does not record its readers",
					      holding->lock);
}

void list_sampling_warnings(const struct sample_report *report, struct string_list *warnings)
{
	const struct sampling *sampling = &report->recording->profile.sampling;

	if (sampling->fell_back)
		*append(warnings) = xasprintf("no PMU: %s cannot see code that has interrupts off",
					      sampling->event);
	check_rate(sampling, warnings);
	if (sampling->holding.lock)
		check_holding(&sampling->holding, warnings);
	add_loss(warnings, report->table_full, "sample", "found the table full; raise -M");
	add_loss(warnings, report->unfiltered, "sample",
		 "left out: the data that the filter tests was not recorded");
	add_loss(warnings, sampling->nested, "sample", "dropped: the interrupt arrived while another sample was being taken");
	add_loss(warnings, sampling->skidded, "sample",
		 "dropped: the interrupt skidded into code that the event excludes");
	add_loss(warnings, sampling->lost_mappings, "record",
		 "of mappings lost, so some user code has no name");
	add_loss(warnings, sampling->failed_cpus, "CPU", "could not be sampled, as happens where one type of core lacks the event");
	if (report->no_dso > report->total.count / 100)
		add_loss(warnings, report->no_dso, "sample", "fell in no known mapping");
}
