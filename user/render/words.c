// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "base/locktype.h"
#include "render/words.h"

const struct reason loss_reasons[NR_LOSSES] = {
	[LOCKCTL_UNTIMED_NO_BEGIN] = { "no_begin", "not timed: began before the capture" },
	[LOCKCTL_UNTIMED_NO_SLOT] = { "no_slot", "not timed: too many tasks asleep on locks" },
	[LOCKCTL_UNTIMED_TOO_DEEP] = { "too_deep", "not timed: nested too deeply" },
	[LOCKCTL_UNTIMED_RECURSION] = { "recursion", "not timed: happened inside a probe" },
	[LOSS_TABLE_FULL] = { "table_full", "summed as (other): the table was full; raise -M" },
	[LOSS_NO_STACK] = { "no_stack", "without a stack: no room (raise -M) or no frame left" },
};

const struct reason skip_reasons[__LOCKCTL_SKIP_COUNT] = {
	[LOCKCTL_SKIP_BUDGET] = { "budget", "over budget" },
	[LOCKCTL_SKIP_LEASE] = { "lease", "while lockctl was not running" },
	[LOCKCTL_SKIP_NMI] = { "nmi", "in NMI" },
};

static struct word format_time(u64 ns, int unit_width)
{
	static const struct {
		u64 ns;
		const char *name;
	} units[] = {
		{ 3600 * NSEC_PER_SEC, "h" },
		{ 60 * NSEC_PER_SEC, "m" },
		{ NSEC_PER_SEC, "s" },
		{ NSEC_PER_MSEC, "ms" },
		{ NSEC_PER_USEC, "us" },
	};
	struct word word;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (ns >= units[i].ns) {
			snprintf(word.text, sizeof(word.text), "%.2f %-*s",
				 (double)ns / (double)units[i].ns, unit_width, units[i].name);
			return word;
		}
	}
	snprintf(word.text, sizeof(word.text), "%llu ns", ns);
	return word;
}

struct word time_in_column(u64 ns)
{
	return format_time(ns, 2);
}

struct word time_in_prose(u64 ns)
{
	return format_time(ns, 0);
}

const char *frame_name(const struct place *frame, struct word *scratch)
{
	if (frame->label)
		return frame->label;
	snprintf(scratch->text, sizeof(scratch->text), "%#llx", frame->address);
	return scratch->text;
}

static void describe_task(const struct row_key *key, struct subject *subject)
{
	static const char *const contexts[LOCKCTL_NR_CONTEXTS] = {
		[LOCKCTL_CONTEXT_SOFTIRQ] = "(softirq)",
		[LOCKCTL_CONTEXT_HARDIRQ] = "(hardirq)",
		[LOCKCTL_CONTEXT_NMI] = "(nmi)",
	};

	subject->name = contexts[key->context] ?: key->task.comm;
	if (key->context == LOCKCTL_CONTEXT_TASK)
		subject->pid = (int)key->task.tid;
}

void subject_of(const struct line *line, enum view view, struct subject *subject)
{
	const struct row_key *key = &line->example->key;

	*subject = (struct subject){ .type = locktype_describe(line->types), .pid = -1 };
	if (key->catch_all) {
		subject->name = "(other)";
	} else if (view == VIEW_TASK) {
		describe_task(key, subject);
	} else if (view == VIEW_LOCK) {
		subject->type = locktype_family(key->type);
		subject->name = key->lock->label ?: "";
		subject->address = key->lock->address;
	} else if (key->stack) {
		subject->name = frame_name(key->stack->frames[0], &subject->scratch);
		subject->stack = view == VIEW_STACK ? key->stack : NULL;
	} else {
		subject->name = "(no stack)";
	}
}
