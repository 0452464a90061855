// SPDX-License-Identifier: GPL-2.0-only
/* Reduces the programs of a window to what matters for one trial, and edits them as a fix would. */
#include <math.h>
#include <stdlib.h>

#include "replay/internal.h"

/* Another lock is kept if it is shared, and held or waited for during this part of the window. */
#define BUSY_PART	100

/* A thread can be preempted only between steps. */
#define MAX_WORK_NS	(250 * NSEC_PER_USEC)

/* Of a thread's time. A calibration that says more was disturbed. */
#define MAX_HOOKS_SHARE	0.85

#define SCALE_UNIT	1024
#define NOT_KEPT	(~0U)

static bool is_kept(const struct excerpt *excerpt, const struct instance *instance)
{
	if (belongs_to_trial(instance, excerpt->config->trial))
		return true;
	if (excerpt->config->no_spinlocks && type_spins(instance->family))
		return false;
	return instance->shared && instance->held_ns + instance->waited_ns >= excerpt->window->ns / BUSY_PART;
}

static bool begins_fixed_section(const struct excerpt *excerpt, const struct step *step)
{
	const struct predict_config *config = excerpt->config;

	if (step->kind != STEP_ACQUIRE || !is_in_trial(excerpt, step->object))
		return false;
	/* The site is a return address. */
	for (size_t i = 0; i < config->nr_sites; i++)
		if (step->detail > config->sites[i].start && step->detail <= config->sites[i].end)
			return true;
	return !config->sites;
}

/* Returns whether the step stays, and keeps count of the locks that the thread holds in @depth. */
static bool reduce_step(struct step *step, const u32 *numbers, size_t *depth)
{
	switch (step->kind) {
	case STEP_ACQUIRE:
	case STEP_RELEASE:
		step->object = numbers[step->object];
		if (step->object != NOT_KEPT)
			*depth += step->kind == STEP_ACQUIRE ? 1 : -1;
		return step->object != NOT_KEPT;
	case STEP_AWAIT:
		/* If the lock is taken in another order, the waker may need it first. */
		if (*depth)
			step->kind = STEP_SLEEP;
		return true;
	case STEP_YIELD:
	case STEP_CALL:
	case STEP_RETURN:
		return *depth;
	default:
		return step->kind != STEP_WORK;
	}
}

/* Between its two events, a kretprobe runs code that it has just run, as in the calibration. */
static u64 hooks_of(const struct step *step, u64 scale)
{
	u64 steady_ns = step->kind == STEP_RETURN ? min_u64(step->detail, step->hooks_ns) : 0;

	return steady_ns + (step->hooks_ns - steady_ns) * scale / SCALE_UNIT;
}

static u64 scale_of_hooks(const struct step_list *steps, double extra_hooks)
{
	u64 work_ns = 0, hooks_ns = 1;

	for (const struct step *step = steps->items; step < list_end(steps); step++) {
		work_ns += step->work_ns;
		hooks_ns += step->hooks_ns;
	}
	return (u64)(fmin(1 + extra_hooks, MAX_HOOKS_SHARE * (double)work_ns / (double)hooks_ns) * SCALE_UNIT);
}

/* The hooks' time is a mean, and can exceed the work before one step. The next ones make up for it. */
static void reduce(const struct step_list *from, const u32 *numbers, double extra_hooks, struct step_list *to)
{
	const u64 hooks_scale = scale_of_hooks(from, extra_hooks);
	u64 work_ns = 0, hooks_ns = 0;
	size_t depth = 0;

	for (const struct step *original = from->items; original < list_end(from); original++) {
		struct step step = *original;

		work_ns += step.work_ns;
		hooks_ns += hooks_of(&step, hooks_scale);
		if (!reduce_step(&step, numbers, &depth)) {
			if (original + 1 < list_end(from))
				continue;
			step.kind = STEP_WORK;
		}
		step.work_ns = min_u64(work_ns, UINT32_MAX);
		step.hooks_ns = min_u64(hooks_ns, step.work_ns);
		*append(to) = step;
		hooks_ns -= step.hooks_ns;
		work_ns = 0;
	}
}

static u64 net_ns(const struct step *step)
{
	return step->work_ns - step->hooks_ns;
}

static u64 sleep_ns(const struct step *step)
{
	return step->kind == STEP_SLEEP ? step->detail : 0;
}

struct section {
	const struct step *release;
	u64 ns;
	u64 fixable_ns;
};

static struct section measure_section(const struct excerpt *excerpt, const struct step *acquire)
{
	struct section section = { acquire };
	const struct step *step;
	size_t calls = 0;

	do {
		step = ++section.release;
		section.ns += net_ns(step) + sleep_ns(step);
		if (calls || !excerpt->config->only_callee)
			section.fixable_ns += net_ns(step) + sleep_ns(step);
		calls += (step->kind == STEP_CALL) - (step->kind == STEP_RETURN && calls);
	} while (!is_release_of(step, acquire));
	return section;
}

static void measure_use(const struct excerpt *excerpt, const struct step_list *steps, struct thread_use *use)
{
	const struct step *outer_release = steps->items;

	for (const struct step *step = steps->items; step < list_end(steps); step++) {
		struct section section;

		use->work_ns += net_ns(step);
		use->hooks_ns += step->hooks_ns;
		use->sleep_ns += sleep_ns(step);
		use->awaits |= step->kind == STEP_AWAIT;
		if (step->kind != STEP_ACQUIRE || !is_in_trial(excerpt, step->object))
			continue;
		section = measure_section(excerpt, step);
		use->acquired++;
		use->held_ns += section.ns;
		if (step >= outer_release && begins_fixed_section(excerpt, step)) {
			outer_release = section.release;
			use->sections++;
			use->fixable_ns += section.fixable_ns;
		}
	}
}

void excerpt_init(struct excerpt *excerpt, const struct window *window, const struct predict_config *config)
{
	u32 *numbers __autofree = xzalloc((window->instances.count + 1) * sizeof(*numbers));

	*excerpt = (struct excerpt){ window, config };
	excerpt->uses = xzalloc((window->programs.count + 1) * sizeof(*excerpt->uses));
	for (size_t i = 0; i < window->instances.count; i++) {
		numbers[i] = is_kept(excerpt, &window->instances.items[i]) ? excerpt->locks.count : NOT_KEPT;
		if (numbers[i] != NOT_KEPT)
			*append(&excerpt->locks) = i;
	}
	for (size_t i = 0; i < window->programs.count; i++) {
		struct program *program = append(&excerpt->programs);

		*program = window->programs.items[i];
		program->steps = (struct step_list){};
		reduce(&window->programs.items[i].steps, numbers, config->fit.extra_hooks, &program->steps);
		measure_use(excerpt, &program->steps, &excerpt->uses[i]);
	}
}

void excerpt_deinit(struct excerpt *excerpt)
{
	programs_deinit(&excerpt->programs);
	free(excerpt->uses);
	free(excerpt->locks.items);
}

/* A section that the fix applies to, from its acquisition until its original release. */
struct fixed_section {
	const struct step *acquire;
	const struct step *release;
	u64 left_ns;		/* with FIX_MOVED: until its new release */
	size_t calls;
	bool is_held;
};

struct editor {
	const struct excerpt *excerpt;
	const struct fix *fix;
	struct step_list *out;
	const struct contention_costs *costs;
	u64 work_ns;		/* for the next step */
	u64 saved_ns;		/* of the work that comes next */
	u64 saved_later_ns;	/* of any further work outside the sections */
	struct fixed_section open[MAX_DEPTH];
	size_t depth;
};

static void emit(struct editor *editor, enum step_kind kind, const struct step *like, u64 detail)
{
	for (; editor->work_ns > MAX_WORK_NS; editor->work_ns -= MAX_WORK_NS)
		*append(editor->out) = (struct step){ .work_ns = MAX_WORK_NS };
	*append(editor->out) = (struct step){ detail, editor->work_ns, 0, like->object, kind, like->type };
	editor->work_ns = 0;
}

static void spend(struct editor *editor, u64 ns, bool asleep)
{
	if (asleep)
		emit(editor, STEP_SLEEP, &(struct step){}, ns);
	else
		editor->work_ns += ns;
	for (size_t i = 0; i < editor->depth; i++)
		editor->open[i].left_ns -= min_u64(ns, editor->open[i].left_ns);
}

static struct fixed_section *next_to_end(struct editor *editor, u64 within_ns)
{
	struct fixed_section *first = NULL;

	for (struct fixed_section *section = editor->open; section < editor->open + editor->depth; section++)
		if (section->is_held && section->left_ns < within_ns && (!first || section->left_ns < first->left_ns))
			first = section;
	return first;
}

static bool is_fixable(const struct editor *editor)
{
	for (size_t i = 0; i < editor->depth; i++)
		if (editor->open[i].calls || !editor->excerpt->config->only_callee)
			return true;
	return false;
}

static bool removes_lock(const struct editor *editor)
{
	const struct fix *fix = editor->fix;

	return fix->kind == FIX_UNCONTENDED ||
	       (fix->kind == FIX_MOVED && fix->cut >= 1 && !editor->excerpt->config->only_callee);
}

static bool follows_other_cpu(const struct editor *editor)
{
	for (size_t i = 0; i < editor->depth; i++)
		if (editor->open[i].acquire->last_holder == HELD_ON_OTHER_CPU)
			return true;
	return false;
}

/* Moved work is as long as before, and so are the locks that it takes: the lock is just released sooner. */
static void pass_time(struct editor *editor, u64 ns, bool asleep)
{
	struct fixed_section *section;

	if (editor->fix->kind == FIX_SHORTER && is_fixable(editor))
		ns = (u64)((double)ns * (1 - editor->fix->cut) + 0.5);
	if (editor->fix->kind == FIX_UNCONTENDED && !asleep && follows_other_cpu(editor))
		ns = (u64)((double)ns * (1 - editor->excerpt->sharing.share) + 0.5);
	while (editor->fix->kind == FIX_MOVED && (section = next_to_end(editor, ns))) {
		ns -= section->left_ns;
		if (section->left_ns)
			spend(editor, section->left_ns, asleep);
		emit(editor, STEP_RELEASE, section->release, 0);
		section->is_held = false;
	}
	if (ns)
		spend(editor, ns, asleep);
}

/* Returns whether the lock is still taken. */
static bool open_section(struct editor *editor, const struct step *acquire)
{
	const struct section section = measure_section(editor->excerpt, acquire);

	editor->open[editor->depth++] = (struct fixed_section){
		acquire, section.release, section.ns - (u64)((double)section.fixable_ns * editor->fix->cut), 0,
		!removes_lock(editor),
	};
	return !removes_lock(editor);
}

/*
 * Where tasks queue for a lock, the unlock fetches its cache line back from a waiter, which is the first
 * half of a handoff. A lock that is gone also saves its instructions, which are about the other half.
 * The time of a slow path is known, and includes both.
 */
static u64 saved_by_unlock(const struct editor *editor, const struct fixed_section *section)
{
	const struct step *acquire = section->acquire;
	double ns = mean_of(&editor->costs->handoff[excerpt_instance(editor->excerpt, acquire->object)->family]);

	if (!removes_lock(editor))
		return 0;
	if (section->release->detail || !acquire->waited)
		return section->release->detail;
	return (u64)(editor->fix->kind == FIX_UNCONTENDED ? ns / 2 : ns);
}

/* What was measured between the sections includes the unlock. */
static void save_after(struct editor *editor, const struct fixed_section *section)
{
	bool is_split = editor->fix->kind == FIX_UNCONTENDED && section->acquire->last_holder == HELD_ON_OTHER_CPU;
	u64 outside_ns = is_split ? editor->excerpt->sharing.outside_ns : 0;

	editor->saved_ns = saved_by_unlock(editor, section);
	editor->saved_later_ns += outside_ns - min_u64(outside_ns, editor->saved_ns);
}

static u64 less_savings(struct editor *editor, u64 ns)
{
	u64 later_ns;

	ns -= min_u64(ns, editor->saved_ns);
	editor->saved_ns = 0;
	later_ns = editor->depth ? 0 : min_u64(ns, editor->saved_later_ns);
	editor->saved_later_ns -= later_ns;
	return ns - later_ns;
}

/* Returns whether the lock is still held. */
static bool close_section(struct editor *editor, const struct step *release)
{
	for (size_t i = 0; i < editor->depth; i++) {
		bool is_held = editor->open[i].is_held;

		if (editor->open[i].release != release)
			continue;
		save_after(editor, &editor->open[i]);
		editor->open[i] = editor->open[--editor->depth];
		editor->work_ns += editor->fix->delay_ns;
		return is_held;
	}
	return true;
}

static bool is_fixed(const struct editor *editor, const struct program *program, const struct step *acquire)
{
	if (editor->fix->kind == FIX_LONGER)
		return program->in_target && is_in_trial(editor->excerpt, acquire->object);
	if (editor->fix->kind == FIX_UNCONTENDED)
		return is_in_trial(editor->excerpt, acquire->object);
	return begins_fixed_section(editor->excerpt, acquire);
}

static void edit_step(struct editor *editor, const struct program *program, const struct step *step)
{
	bool stays = true;

	if (step->kind == STEP_SLEEP) {
		pass_time(editor, step->detail, true);
		return;
	}
	if (step->kind == STEP_CALL || step->kind == STEP_RETURN) {
		for (struct fixed_section *open = editor->open; open < editor->open + editor->depth; open++)
			open->calls += step->kind == STEP_CALL ? 1 : -!!open->calls;
		return;
	}
	if (step->kind == STEP_ACQUIRE && is_fixed(editor, program, step))
		stays = open_section(editor, step);
	else if (step->kind == STEP_RELEASE)
		stays = close_section(editor, step);
	if (stays)
		emit(editor, step->kind, step, step->detail);
}

void apply_fix(const struct excerpt *excerpt, const struct fix *fix, const struct contention_costs *costs,
	       struct program_list *fixed)
{
	static const struct fix none = { FIX_SHORTER };

	for (const struct program *program = excerpt->programs.items; program < list_end(&excerpt->programs);
	     program++) {
		struct program *copy = append(fixed);
		struct editor editor = { excerpt, fix ?: &none, &copy->steps, costs };

		*copy = *program;
		copy->steps = (struct step_list){};
		for (const struct step *step = program->steps.items; step < list_end(&program->steps); step++) {
			pass_time(&editor, less_savings(&editor, fix ? net_ns(step) : step->work_ns), false);
			edit_step(&editor, program, step);
		}
		emit(&editor, STEP_WORK, &(struct step){}, 0);
	}
}
