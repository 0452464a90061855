// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "output/contention.h"
#include "output/hold.h"
#include "top/details.h"
#include "top/table.h"

#define CELL_FORMAT	"%-11s%10s     "
#define CELL_WIDTH	26
#define CALLER_FORMAT	"%10s  %10s  %9s  %s"
#define SITE_FORMAT	"%10s  %10s  %9s  %11s  %s"

/* The other callers come after the histogram, so that 24 rows show some of both. */
#define FIRST_CALLERS	4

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
		     const char *name)
{
	const struct sums *sums = &caller->sums;
	struct short_text count, longest = sums->count ? time_in_column(sums->max_ns) : (struct short_text){ "-" };

	snprintf(count.text, sizeof(count.text), "%llu", sums->count);
	if (entry->of_holds)
		textbuf_add(buf, TEXT_PLAIN, SITE_FORMAT, count.text, time_in_column(sums->total_ns).text,
			    longest.text, time_in_column(caller->caused_ns).text, name);
	else
		textbuf_add(buf, TEXT_PLAIN, CALLER_FORMAT, count.text, time_in_column(sums->total_ns).text,
			    longest.text, name);
}

static void add_caller(struct textbuf *buf, const struct entry *entry, const struct caller *caller)
{
	const char *missing = entry->of_holds || entry->divided ? "(unknown)" : "(no stack)";
	const struct stack *stack = caller->stack;
	struct short_text scratch;
	char *name __autofree = xasprintf("%s (%s)", stack ? frame_name(stack->frames[0], &scratch) : missing,
					  caller->type);

	add_sums(buf, entry, caller, name);
	for (size_t i = 1; entry->view->has_one_caller && stack && i < stack->depth; i++)
		textbuf_add(buf, TEXT_PLAIN, CALLER_FORMAT "%s", "", "", "", "  ",
			    frame_name(stack->frames[i], &scratch));
}

static void add_callers(struct textbuf *buf, const struct entry *entry, const char *prefix,
			const struct caller *callers, size_t count)
{
	char *heading __autofree = xasprintf("%s%s", prefix, entry->view->has_one_caller ? "stacks" :
					     entry->divided ? "sites of the owner" :
					     entry->of_holds ? "sites" : "callers");

	textbuf_add_blank(buf);
	if (entry->of_holds)
		textbuf_add(buf, TEXT_BOLD, SITE_FORMAT, hold_fields[HOLD_ACQUIRED].heading,
			    hold_fields[HOLD_TOTAL].heading, hold_fields[HOLD_MAX].heading,
			    hold_fields[HOLD_WAIT_CAUSED].heading, heading);
	else
		textbuf_add(buf, TEXT_BOLD, CALLER_FORMAT, fields[FIELD_CONTENDED].heading,
			    fields[FIELD_WAIT_TOTAL].heading, fields[FIELD_WAIT_MAX].heading, heading);
	for (size_t i = 0; i < count; i++)
		add_caller(buf, entry, &callers[i]);
}

static int compare_callers(const void *left, const void *right)
{
	const struct caller *a = left, *b = right;

	return compare_u64(b->caused_ns, a->caused_ns) ?: compare_u64(b->sums.total_ns, a->sums.total_ns);
}

static void add_callers_and_histogram(struct textbuf *buf, const struct entry *entry)
{
	bool stacks = entry->view->has_one_caller;
	const struct sums *others = &entry->other_callers.sums;
	bool has_others = others->count || others->total_ns || entry->other_callers.caused_ns;
	size_t count = entry->callers.count, first = min_u64(count, stacks ? 1 : FIRST_CALLERS);
	struct caller callers[MAX_CALLERS];

	/* The title has the site of these holds, and top keeps no stacks of holds. */
	if (entry->of_holds && stacks) {
		add_histogram(buf, entry);
		return;
	}
	for (size_t i = 0; i < count; i++)
		callers[i] = entry->callers.items[i];
	qsort(callers, count, sizeof(*callers), compare_callers);
	if (first)
		add_callers(buf, entry, "", callers, first);
	add_histogram(buf, entry);
	if (count > first || has_others)
		add_callers(buf, entry, "more ", callers + first, count - first);
	if (has_others)
		add_sums(buf, entry, &entry->other_callers, "(other)");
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
	add_callers_and_histogram(buf, entry);
}

void details_add_brief(struct textbuf *buf, const struct state *state)
{
	struct string_list lines __cleanup(string_list_deinit) = {};

	list_split_and_longest(state->lines.items[state->cursor], &lines);
	for (size_t i = 0; i < BRIEF_ROWS; i++)
		textbuf_add(buf, TEXT_PLAIN, "%s", i < lines.count ? lines.items[i] : "");
}
