// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>

#include "base/locktype.h"
#include "base/parse.h"
#include "commands/contention_options.h"
#include "commands/options.h"
#include "recording/store.h"

#define MIN_INTERVAL_MS	10

static int add_cpus(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	return parse_cpus(text, &settings->plan.config.cpus, err);
}

static int add_task(struct u32_list *ids, const char *text, struct error *err)
{
	if (ids->count == LOCKCTL_MAX_TASKS)
		return fail_usage(err, "at most %d can be given", LOCKCTL_MAX_TASKS);
	return parse_number(text, 1, INT_MAX, append(ids), err);
}

static int add_pid(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	return add_task(&settings->plan.config.pids, text, err);
}

static int add_tid(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	return add_task(&settings->plan.config.tids, text, err);
}

static int set_duration(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	if (parse_time(text, NSEC_PER_SEC, &settings->plan.duration_ns, err))
		return -1;
	return settings->plan.duration_ns ? 0 : fail_usage(err, "'%s' is no time at all", text);
}

/* A bare number is milliseconds, as for the -I of perf stat. */
static int set_interval(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	if (parse_time(text, NSEC_PER_MSEC, &settings->plan.interval_ns, err))
		return -1;
	if (settings->plan.interval_ns < MIN_INTERVAL_MS * NSEC_PER_MSEC)
		return fail_usage(err, "'%s' is under %dms; a bare number is milliseconds", text,
				  MIN_INTERVAL_MS);
	return 0;
}

static int set_min_wait(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	return parse_time(text, 1, &settings->plan.config.min_wait_ns, err);
}

static int add_type(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	return locktype_parse(text, &settings->plan.config.types, err);
}

static int add_delay(void *data, const char *text, struct error *err)
{
	struct delay_list *delays = &((struct contention_settings *)data)->plan.delays;
	const char *at = strchrnul(text, '@');
	char *time __autofree = must_have(strndup(text, at - text));
	u64 ns;

	if (at == text || !*at || !at[1])
		return fail_usage(err, "'%s' is not TIME@LOCK, such as 100us@tasklist_lock", text);
	if (parse_time(time, 1, &ns, err))
		return -1;
	if (ns > LOCKCTL_MAX_DELAY_NS)
		return fail_usage(err, "'%s' is too long: a delay can be at most 10ms", time);
	if (delays->count == LOCKCTL_MAX_DELAYS)
		return fail_usage(err, "at most %d delays can be given", LOCKCTL_MAX_DELAYS);
	*append(delays) = (struct delay){ .lock = xstrdup(at + 1), .ns = ns };
	return 0;
}

static int set_stack_skip(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	settings->plan.fixed_skip = true;
	return parse_number(text, 0, LOCKCTL_MAX_STACK_SKIP, &settings->plan.config.stack_skip, err);
}

static int set_sort_key(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	return field_find(text, &settings->query.sort, err);
}

static int add_column(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;
	const struct field *field;

	if (field_find(text, &field, err))
		return -1;
	columns_add(&settings->style.columns, field);
	return 0;
}

static int set_separator(void *data, const char *text, struct error *err)
{
	struct contention_settings *settings = data;

	if (!*text || strpbrk(text, ":+.\\\r\n"))
		return fail_usage(err,
				  "a separator cannot be empty or hold ':', '+', '.', '\\' or a line end, which the fields use");
	settings->style.separator = text;
	return 0;
}

#define AT(member)		offsetof(struct contention_settings, member)
#define FLAG(member)		.kind = OPTION_FLAG, .offset = AT(member)
#define TEXT(member)		.kind = OPTION_TEXT, .offset = AT(member)
#define LIST(member)		.kind = OPTION_LIST, .offset = AT(member)
#define COUNT(member, limit)	.kind = OPTION_NUMBER, .offset = AT(member), .least = 1, .most = (limit)
#define CALL(function)		.kind = OPTION_CALL, .call = (function)
#define EACH(function)		.kind = OPTION_CALL_EACH, .call = (function)
#define CONTENTION		.only = "contention"
#define RECORD			.only = "record"

static const struct option_spec options[] = {
	{ 'a', "all-cpus", NULL, "measure the whole machine", FLAG(plan.all_cpus) },
	{ 'C', "cpu", "CPUS", "measure these CPUs, such as 0,4-7", CALL(add_cpus) },
	{ 'p', "pid", "PIDS", "measure these processes and their descendants", EACH(add_pid) },
	{ 0, "tid", "TIDS", "measure these threads", EACH(add_tid) },
	{ 'G', "cgroup-filter", "CGROUPS", "measure these cgroups and their descendants",
	  LIST(plan.cgroups) },
	{ 0, "duration", "TIME", "stop after this long, such as 5s", CALL(set_duration) },
	{ 'i', "input", "FILE", "read a recording instead of measuring; - is stdin", TEXT(input),
	  CONTENTION },
	{ 'o', "output", "FILE", "save to FILE (" DEFAULT_RECORDING "); - is stdout", TEXT(output),
	  RECORD },
	{ 0, "owner-stacks", NULL, "also save the stacks of owners, which slows them",
	  FLAG(owner_stacks), RECORD },

	{ 'l', "lock-addr", NULL, "group by lock instead of by caller", FLAG(by_lock), CONTENTION },
	{ 0, "class", NULL, "group by kind of lock, with the top callers", FLAG(by_class), CONTENTION },
	{ 't', "threads", NULL, "group by task", FLAG(by_task), CONTENTION },
	{ 0, "lock-cgroup", NULL, "group by cgroup", FLAG(by_cgroup), CONTENTION },
	{ 'o', "lock-owner", NULL, "group by the task that held the lock", FLAG(by_owner), CONTENTION },
	{ 'Y', "type-filter", "TYPES", "only these lock types, such as mutex,rwsem:W",
	  EACH(add_type) },
	{ 'L', "lock-filter", "LOCKS", "only these locks", LIST(plan.locks) },
	{ 'S', "callstack-filter", "NAMES", "only stacks with one of these in a function's name",
	  LIST(query.filter.functions), CONTENTION },
	{ 0, "min-wait", "TIME", "only waits at least this long, such as 10us", CALL(set_min_wait) },
	{ 'J', "inject-delay", "TIME@LOCK", "busy-wait after each contended acquisition",
	  EACH(add_delay) },

	{ 'k', "key", "FIELD", "sort by this field (wait_total)", CALL(set_sort_key), CONTENTION },
	{ 'F', "field", "FIELDS", "show these fields", EACH(add_column), CONTENTION },
	{ 0, "hist", NULL, "show how each line's waits are distributed", FLAG(style.histograms),
	  CONTENTION },
	{ 'I', "interval", "TIME", "print this often, such as 1s", CALL(set_interval), CONTENTION },
	{ 'E', "entries", "N", "show the top N lines", COUNT(query.limit, INT_MAX), CONTENTION },
	{ 'q', "quiet", NULL, "print no headers, notes or warnings", FLAG(style.quiet) },
	{ 'v', "verbose", NULL, "print stacks, totals and losses", FLAG(style.verbose), CONTENTION },
	{ 'x', "field-separator", "SEP", "print CSV", CALL(set_separator), CONTENTION },
	{ 0, "json", NULL, "print JSON", FLAG(style.json), CONTENTION },
	{ 0, "output", "FILE", "write the results to FILE", TEXT(output), CONTENTION },

	{ 'M', "map-nr-entries", "N", "keep N rows per CPU, and N stacks",
	  COUNT(plan.config.entries, LOCKCTL_MAX_ENTRIES) },
	{ 0, "max-stack", "N", "keep N frames of each stack (8)",
	  COUNT(plan.config.stack_depth, LOCKCTL_MAX_STACK_DEPTH) },
	{ 0, "stack-skip", "N", "drop N frames instead of finding the caller by symbol",
	  CALL(set_stack_skip) },
	{ 0, "vmlinux", "FILE", "take the kernel's symbols and types from this image",
	  TEXT(plan.source.vmlinux) },
	{ 0, "kallsyms", "FILE", "take symbols from this copy of kallsyms, or System.map",
	  TEXT(plan.source.kallsyms) },
	{ 'b', "use-bpf", NULL, "accepted for perf's sake; no BPF is used", FLAG(live) },
	{ 'f', "force", NULL, "accepted for perf's sake", FLAG(ignored) },
	{ 'g', "stacks", NULL, NULL, FLAG(ignored), RECORD },
	{ 'v', "verbose", NULL, NULL, FLAG(ignored), RECORD },
};

#define LOCK_HELP \
	"A LOCK is a name that -l or --class prints, such as tasklist_lock, inode.i_rwsem,\n" \
	"mmap_lock or &dentry, or a hex address. Lists are separated by commas."

static const struct command_syntax contention_syntax = {
	.name = "contention",
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Measure waits for kernel locks: those of COMMAND and its descendants, or with no\n"
		"target those of the whole machine until Ctrl-C. The fields are contended, wait_total,\n"
		"wait_max, wait_min, avg_wait, p50, p99, spin, sleep, failed and percent.\n" LOCK_HELP,
	.example = "lockctl contention -al -J 1ms@tasklist_lock -- stress-ng --fork 4 -t 2",
	.options = options,
	.nr_options = ARRAY_SIZE(options),
};

static const struct command_syntax record_syntax = {
	.name = "record",
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Measure as 'lockctl contention' does, and save the waits for 'lockctl contention -i'.\n"
		LOCK_HELP,
	.example = "lockctl record -a -o pipe.data -- stress-ng --pipe 1 -t 2",
	.options = options,
	.nr_options = ARRAY_SIZE(options),
};

static int parse(const struct command_syntax *syntax, int argc, char **argv,
		 struct contention_settings *settings, struct error *err)
{
	int first = options_parse(syntax, argc, argv, settings, err);

	if (first < 0)
		return -1;
	if (first < argc)
		settings->plan.command = argv + first;
	if (settings->plan.source.vmlinux && settings->plan.source.kallsyms)
		return fail_usage(err, "--vmlinux and --kallsyms are both sources of symbols; choose one");
	return 0;
}

static int choose_view(struct contention_settings *settings, struct error *err)
{
	const bool verbose = settings->style.verbose;
	const struct {
		bool chosen;
		const char *option;
		enum view view;
	} views[] = {
		{ settings->by_lock, "-l", VIEW_LOCK },
		{ settings->by_class, "--class", VIEW_CLASS },
		{ settings->by_task && !settings->by_owner, "-t", VIEW_TASK },
		{ settings->by_cgroup, "--lock-cgroup", VIEW_CGROUP },
		{ settings->by_owner, "-o", verbose ? VIEW_OWNER_STACK : VIEW_OWNER },
	};
	const char *earlier = NULL;

	settings->query.view = verbose ? VIEW_STACK : VIEW_CALLER;
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (!views[i].chosen)
			continue;
		if (earlier)
			return fail_usage(err, "%s and %s are different groupings; choose one", earlier,
					  views[i].option);
		earlier = views[i].option;
		settings->query.view = views[i].view;
	}
	return 0;
}

/* Returns the key that the columns need. */
static u32 choose_columns(struct contention_settings *settings)
{
	static const enum field_id usual[] = {
		FIELD_CONTENDED, FIELD_WAIT_TOTAL, FIELD_WAIT_MAX, FIELD_AVG_WAIT,
	};
	struct columns *columns = &settings->style.columns;
	bool lengths = settings->style.histograms, given = columns->count;

	for (size_t i = 0; !given && i < ARRAY_SIZE(usual); i++)
		columns_add(columns, &fields[usual[i]]);
	settings->query.sort = settings->query.sort ?: &fields[FIELD_WAIT_TOTAL];
	columns_add(columns, settings->query.sort);
	for (size_t i = 0; i < columns->count; i++)
		lengths |= columns->items[i]->needs_lengths;
	return lengths ? LOCKCTL_KEY_LENGTH : 0;
}

static const char *live_option(const struct contention_settings *settings)
{
	const struct plan *plan = &settings->plan;

	return plan->command ? "a command" : settings->live ? "-b" : plan->config.cpus.count ? "-C" :
	       plan->config.pids.count ? "-p" : plan->delays.count ? "-J" :
	       plan->duration_ns ? "--duration" : plan->fixed_skip ? "--stack-skip" : NULL;
}

#define take(list) ({				\
	__typeof__(*(list)) taken_ = *(list);	\
						\
	*(list) = (__typeof__(taken_)){};	\
	taken_;					\
})

static int filter_afterwards(struct contention_settings *settings, struct error *err)
{
	struct filter *filter = &settings->query.filter;
	struct plan *plan = &settings->plan;

	if (live_option(settings))
		return fail_usage(err, "%s is for a live run, and this one reads the recording %s%s",
				  live_option(settings), settings->input,
				  settings->as_perf ? "; -b without -i measures" : "");
	filter->locks = take(&plan->locks);
	filter->cgroups = take(&plan->cgroups);
	filter->tids = take(&plan->config.tids);
	filter->types = plan->config.types;
	filter->min_wait_ns = plan->config.min_wait_ns;
	return 0;
}

int contention_parse(int argc, char **argv, struct contention_settings *settings,
		     struct error *err)
{
	struct plan *plan = &settings->plan;

	if (parse(&contention_syntax, argc, argv, settings, err) || choose_view(settings, err))
		return -1;
	if (settings->style.json && settings->style.separator)
		return fail_usage(err, "--json and -x are different formats; choose one");
	if (settings->as_perf && !settings->input && !settings->live && !plan_has_target(plan) &&
	    !plan->command && !plan->duration_ns)
		settings->input = DEFAULT_RECORDING;
	if (settings->input && filter_afterwards(settings, err))
		return -1;
	plan->config.key = choose_columns(settings) | query_key(&settings->query);
	return 0;
}

int record_parse(int argc, char **argv, struct contention_settings *settings, struct error *err)
{
	if (parse(&record_syntax, argc, argv, settings, err))
		return -1;
	settings->output = settings->output ?: DEFAULT_RECORDING;
	settings->query.view = VIEW_CLASS;
	settings->plan.sliced = true;
	settings->plan.config.key = LOCKCTL_KEY_LOCK | LOCKCTL_KEY_CLASS | LOCKCTL_KEY_STACK |
				    LOCKCTL_KEY_TASK | LOCKCTL_KEY_CGROUP | LOCKCTL_KEY_OWNER |
				    LOCKCTL_KEY_LENGTH |
				    (settings->owner_stacks ? LOCKCTL_KEY_OWNER_STACK : 0);
	choose_columns(settings);
	return 0;
}

void contention_settings_deinit(struct contention_settings *settings)
{
	plan_deinit(&settings->plan);
	filter_deinit(&settings->query.filter);
}
