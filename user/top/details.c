// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "output/contention.h"
#include "output/hold.h"
#include "recording/vocabulary.h"
#include "top/details.h"
#include "top/table.h"
#include "util/locktype.h"

#define CELL_FORMAT	"%-11s%10s     "
#define CELL_WIDTH	26
#define CALLER_FORMAT	"%10s  %10s  %9s  %s"
#define SITE_FORMAT	"%10s  %10s  %9s  %11s  %s"
#define HOLDER_FORMAT	"%22s  %9s  %s"

/* The rest of each list comes after the histogram, so that one screen shows some of each. */
#define FIRST_CALLERS	4
#define FIRST_HOLDERS	3
#define FIRST_INSTANCES	3

/* The rows of a list that go before the histogram, or those that go after it. */
struct part {
	size_t first;
	size_t end;
	const char *prefix;	/* of its heading */
	bool has_others;	/* it ends with the sum of what is not listed */
};

static struct part part_of(bool rest, size_t count, size_t first, const struct caller *others)
{
	first = min_u64(first, count);
	if (!rest)
		return (struct part){ 0, first, "" };
	return (struct part){ first, count, "more ", others->sums.count || others->sums.total_ns || others->caused_ns };
}

static bool is_empty(struct part part)
{
	return part.first == part.end && !part.has_others;
}

static void add_details_title(struct textbuf *buf, const struct state *state,
			      const struct entry *entry)
{
	char *title __autofree = line_title(entry);
	struct short_text label = line_label(entry);

	if (*label.text)
		textbuf_add(buf, TEXT_BOLD, "%s, %s %s", title, state->view->id.name, label.text);
	else
		textbuf_add(buf, TEXT_BOLD, "%s", title);
}

static void add_printout(struct textbuf *buf, struct printout *printout, size_t indent)
{
	struct string_list lines __cleanup(string_list_deinit) = {};

	printout_end(printout, &lines);
	for (size_t i = 0; i < lines.count; i++)
		textbuf_add(buf, TEXT_PLAIN, "%s", lines.items[i] + indent);
}

static void add_fields(struct textbuf *buf, const struct state *state, const struct entry *entry)
{
	size_t across = max_u64(buf->width / CELL_WIDTH, 1), shown = 0;
	struct printout printout;
	FILE *out = printout_begin(&printout);

	for (size_t i = 0; i < nr_columns(state); i++)
		if (column_heading(state, i))
			fprintf(out, CELL_FORMAT "%s", column_heading(state, i), column_text(state, i, entry).text,
				++shown % across ? "" : "\n");
	fputc('\n', out);
	print_longest(out, &entry->stats, "");
	add_printout(buf, &printout, 0);
}

/* Appends nothing if the holders are known only by the waiting that they caused. */
static void list_split_and_longest(const struct entry *entry, struct string_list *lines)
{
	char *split __autofree = describe_split(&entry->holds);
	char *longest __autofree = describe_longest_hold(&entry->holds.stats);

	if (*split)
		*append(lines) = xasprintf("held: %s", split);
	if (has_holds(&entry->holds.stats))
		*append(lines) = xasprintf("longest: %s", longest);
}

static void add_histogram(struct textbuf *buf, const struct entry *entry)
{
	struct printout printout;

	if (!entry_sums(entry).count)
		return;
	textbuf_add_blank(buf);
	if (entry->stats.lengths_unknown) {
		textbuf_add_wrapped(buf, "No histogram: waits that found the table full have no length.");
		return;
	}
	if (entry->of_holds) {
		textbuf_add(buf, TEXT_BOLD, "%23s %10s", "length of hold", "holds");
		print_hold_lengths(printout_begin(&printout), &entry->holds.stats.lengths);
	} else {
		textbuf_add(buf, TEXT_BOLD, "%23s %10s", "length of wait", "waits");
		print_bars(printout_begin(&printout), &entry->stats.lengths);
	}
	add_printout(buf, &printout, strlen(BARS_INDENT));
}

static void add_sums(struct textbuf *buf, const struct entry *entry, const struct caller *caller,
		     const char *name, bool selected)
{
	const struct sums *sums = &caller->sums;
	struct short_text count, longest = sums->max_ns ? time_in_column(sums->max_ns) : (struct short_text){ "-" };
	enum text_attr attr = selected ? TEXT_REVERSE : TEXT_PLAIN;

	snprintf(count.text, sizeof(count.text), selected ? ">%9llu" : "%llu", sums->count);
	if (entry->of_holds)
		textbuf_add(buf, attr, SITE_FORMAT, count.text, time_in_column(sums->total_ns).text,
			    longest.text, time_in_column(caller->caused_ns).text, name);
	else
		textbuf_add(buf, attr, CALLER_FORMAT, count.text, time_in_column(sums->total_ns).text,
			    longest.text, name);
}

static void add_heading(struct textbuf *buf, const struct entry *entry, struct part part, const char *name)
{
	textbuf_add_blank(buf);
	if (entry->of_holds)
		textbuf_add(buf, TEXT_BOLD, SITE_FORMAT "%s", hold_fields[HOLD_ACQUIRED].heading,
			    hold_fields[HOLD_TOTAL].heading, hold_fields[HOLD_MAX].heading,
			    hold_fields[HOLD_WAIT_CAUSED].heading, part.prefix, name);
	else
		textbuf_add(buf, TEXT_BOLD, CALLER_FORMAT "%s", fields[FIELD_CONTENDED].heading,
			    fields[FIELD_WAIT_TOTAL].heading, fields[FIELD_WAIT_MAX].heading, part.prefix, name);
}

static void add_caller(struct textbuf *buf, const struct entry *entry, const struct caller *caller, bool selected)
{
	const char *missing = entry->of_holds || entry->divided ? "(unknown)" : "(no stack)";
	const struct stack *stack = caller->stack;
	struct short_text scratch;
	char *name __autofree = xasprintf("%s (%s)", stack ? frame_name(stack_caller(stack), &scratch) : missing,
					  (entry->divided ? locktype_family : locktype_name)(caller->type));

	add_sums(buf, entry, caller, name, selected);
	for (size_t i = stack ? stack_caller_index(stack) + 1 : 0;
	     entry->view->has_one_caller && stack && i < stack->depth; i++)
		textbuf_add(buf, TEXT_PLAIN, CALLER_FORMAT "%s", "", "", "", "  ",
			    frame_name(stack->frames[i], &scratch));
}

static void add_callers(struct textbuf *buf, const struct state *state, const struct entry *entry, bool rest)
{
	bool stacks = entry->view->has_one_caller, marked = state->has_caller && state_opens_callers(state);
	struct part part = part_of(rest, entry->callers.count, stacks ? 1 : FIRST_CALLERS, &entry->callers.others);
	struct caller callers[MAX_CALLERS];

	/* The title has the site of these holds, and top keeps no stacks of holds. */
	if (is_empty(part) || (entry->of_holds && stacks))
		return;
	sort_callers(&entry->callers, callers);
	add_heading(buf, entry, part, stacks ? "stacks" : entry->divided ? "sites of the owner" :
				      entry->of_holds ? "sites" : "callers");
	for (size_t i = part.first; i < part.end; i++)
		add_caller(buf, entry, &callers[i], marked && entry_same_caller(entry, &callers[i], &state->caller));
	if (part.has_others)
		add_sums(buf, entry, &entry->callers.others, "(other)", false);
}

static char *holder_name(const struct caller *holder)
{
	struct short_text scratch;

	if (holder->stack)
		return xstrdup(frame_name(stack_caller(holder->stack), &scratch));
	if (holder->owner != LOCKCTL_OWNER_TASK)
		return xstrdup(owner_terms[holder->owner].text);
	return xasprintf("pid %u (%s)", holder->task.tid, holder->task.comm);
}

static void add_holder(struct textbuf *buf, const struct entry *entry, u64 caused_ns, const char *name)
{
	struct short_text percent;

	snprintf(percent.text, sizeof(percent.text), "%.2f",
		 100 * (double)caused_ns / (double)(entry->stats.all.total_ns ?: 1));
	textbuf_add(buf, TEXT_PLAIN, HOLDER_FORMAT, time_in_column(caused_ns).text, percent.text, name);
}

static void add_holders(struct textbuf *buf, const struct state *state, const struct entry *entry, bool rest)
{
	const struct caller_list *list = &entry->holders;
	struct part part = part_of(rest, list->count, FIRST_HOLDERS, &list->others);
	struct caller holders[MAX_CALLERS];

	if (is_empty(part))
		return;
	textbuf_add_blank(buf);
	if (!state->hold_sort && list->count == 1 && list->items->owner == LOCKCTL_OWNER_UNKNOWN) {
		textbuf_add(buf, TEXT_PLAIN, "Its holders are not known; 'lockctl top --holds' measures them.");
		return;
	}
	sort_callers(list, holders);
	textbuf_add(buf, TEXT_BOLD, HOLDER_FORMAT "holders", hold_fields[HOLD_WAIT_CAUSED].heading, "percent",
		    part.prefix);
	for (size_t i = part.first; i < part.end; i++) {
		char *name __autofree = holder_name(&holders[i]);

		add_holder(buf, entry, holders[i].caused_ns, name);
	}
	if (part.has_others)
		add_holder(buf, entry, list->others.caused_ns, "(other)");
}

static struct caller sums_of(const struct entry *entry)
{
	return (struct caller){
		.sums = entry_sums(entry), .caused_ns = hold_value(HOLD_WAIT_CAUSED, &entry->holds.stats),
	};
}

static int compare_instances(const void *left, const void *right)
{
	const struct entry *a = *(const struct entry *const *)left, *b = *(const struct entry *const *)right;

	return compare_u64(sums_of(b).caused_ns, sums_of(a).caused_ns) ?:
	       compare_u64(entry_sums(b).total_ns, entry_sums(a).total_ns) ?: entry_compare(a, b);
}

/* The top lines by lock that are of @class. Returns what is left of the class without them. */
static struct caller find_instances(const struct state *state, const struct entry *class, struct entry_list *instances)
{
	const struct totals *totals = state_totals(state);
	const struct set *locks = &(class->of_holds ? totals->holds_by_view : totals->by_view)[VIEW_LOCK].entries;
	struct caller left = sums_of(class);

	for (size_t i = 0; i < locks->count; i++) {
		const struct entry *lock = locks->items[i];

		if (!view_compare(class->view, &lock->example.key, &class->example.key))
			*append(instances) = lock;
	}
	if (instances->count)
		qsort(instances->items, instances->count, sizeof(const struct entry *), compare_instances);
	instances->count = min_u64(instances->count, MAX_CALLERS);
	for (size_t i = 0; i < instances->count; i++) {
		const struct caller listed = sums_of(instances->items[i]);

		left.sums.count -= min_u64(left.sums.count, listed.sums.count);
		left.sums.total_ns -= min_u64(left.sums.total_ns, listed.sums.total_ns);
		left.caused_ns -= min_u64(left.caused_ns, listed.caused_ns);
	}
	left.sums.max_ns = 0;
	return left;
}

static bool has_own_name(const struct lock *lock)
{
	return lock->names.label && strcmp(lock->names.label, lock->names.class ?: "") != 0;
}

/* A class that is one variable has nothing to add. */
static bool is_only_a_variable(const struct entry_list *instances)
{
	const struct lock *lock = instances->count == 1 ? instances->items[0]->example.key.lock : NULL;

	return lock && lock->names.label && !lock->identity.cache[0] && !has_own_name(lock) &&
	       !instances->items[0]->object.name;
}

static void add_instance(struct textbuf *buf, const struct entry *instance)
{
	const struct lock *lock = instance->example.key.lock;
	char *object __autofree = lock_object_text(&instance->object);
	const char *label = object ?: has_own_name(lock) ? lock->names.label : NULL;
	char *name __autofree = xasprintf("%s%s%s", line_label(instance).text, label ? "  " : "", label ?: "");
	const struct caller sums = sums_of(instance);

	add_sums(buf, instance, &sums, name, false);
}

static void add_instances(struct textbuf *buf, const struct state *state, const struct entry *entry, bool rest)
{
	struct entry_list instances = {};
	struct caller others;
	struct part part;

	if (entry->view != &views[VIEW_CLASS] || entry->example.key.catch_all)
		return;
	others = find_instances(state, entry, &instances);
	part = is_only_a_variable(&instances) ? (struct part){} : part_of(rest, instances.count, FIRST_INSTANCES, &others);
	if (!is_empty(part))
		add_heading(buf, entry, part, "instances");
	for (size_t i = part.first; i < part.end; i++)
		add_instance(buf, instances.items[i]);
	if (part.has_others)
		add_sums(buf, entry, &others, "(other)", false);
	free(instances.items);
}

static void add_lists(struct textbuf *buf, const struct state *state, const struct entry *entry, bool rest)
{
	add_callers(buf, state, entry, rest);
	add_holders(buf, state, entry, rest);
	add_instances(buf, state, entry, rest);
}

void details_add(struct textbuf *buf, const struct state *state)
{
	const struct entry *entry = state->lines.items[state->cursor];
	struct string_list lines __cleanup(string_list_deinit) = {};

	add_details_title(buf, state, entry);
	if (entry_is_empty(entry)) {
		*append(&lines) = xasprintf("No %s in this period%s.", state->of_holds ? "holds" : "waits",
					    state_view_totals(state)->folded ? ", or they were folded into (other)" : "");
		textbuf_add_wrapped(buf, lines.items[0]);
		return;
	}
	add_fields(buf, state, entry);
	list_split_and_longest(entry, &lines);
	for (size_t i = 0; i < lines.count; i++)
		textbuf_add_wrapped(buf, lines.items[i]);
	add_lists(buf, state, entry, false);
	add_histogram(buf, entry);
	add_lists(buf, state, entry, true);
}

void details_add_brief(struct textbuf *buf, const struct state *state)
{
	struct string_list lines __cleanup(string_list_deinit) = {};

	list_split_and_longest(state->lines.items[state->cursor], &lines);
	for (size_t i = 0; i < BRIEF_ROWS; i++)
		textbuf_add(buf, TEXT_PLAIN, "%s", i < lines.count ? lines.items[i] : "");
}
