// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>

#include "base/locktype.h"
#include "base/parse.h"
#include "commands/contention_options.h"
#include "commands/options.h"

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

static int refuse_unsupported(void *data, const char *text, struct error *err)
{
	return fail_usage(err, "this version has no cgroups, lock owners or recording files");
}

#define AT(member)		offsetof(struct contention_settings, member)
#define FLAG(member)		.kind = OPTION_FLAG, .offset = AT(member)
#define TEXT(member)		.kind = OPTION_TEXT, .offset = AT(member)
#define LIST(member)		.kind = OPTION_LIST, .offset = AT(member)
#define COUNT(member, limit)	.kind = OPTION_NUMBER, .offset = AT(member), .least = 1, .most = (limit)
#define CALL(function)		.kind = OPTION_CALL, .call = (function)
#define EACH(function)		.kind = OPTION_CALL_EACH, .call = (function)

static const struct option_spec options[] = {
	{ 'a', "all-cpus", NULL, "measure the whole machine", FLAG(plan.all_cpus) },
	{ 'C', "cpu", "CPUS", "measure these CPUs, such as 0,4-7", CALL(add_cpus) },
	{ 'p', "pid", "PIDS", "measure these processes and their descendants", EACH(add_pid) },
	{ 0, "tid", "TIDS", "measure these threads", EACH(add_tid) },
	{ 0, "duration", "TIME", "stop after this long, such as 5s", CALL(set_duration) },

	{ 'l', "lock-addr", NULL, "group by lock instead of by caller", FLAG(by_lock) },
	{ 't', "threads", NULL, "group by task instead of by caller", FLAG(by_task) },
	{ 'Y', "type-filter", "TYPES", "only these lock types, such as mutex,rwsem:W",
	  EACH(add_type) },
	{ 'L', "lock-filter", "LOCKS", "only these locks", LIST(plan.locks) },
	{ 'S', "callstack-filter", "NAMES", "only stacks with one of these in a function's name",
	  LIST(query.functions) },
	{ 'J', "inject-delay", "TIME@LOCK", "busy-wait after each contended acquisition",
	  EACH(add_delay) },

	{ 'k', "key", "FIELD", "sort by contended, wait_total, wait_max, wait_min or avg_wait",
	  CALL(set_sort_key) },
	{ 'F', "field", "FIELDS", "show these fields", EACH(add_column) },
	{ 'E', "entries", "N", "show the top N lines", COUNT(query.limit, INT_MAX) },
	{ 'q', "quiet", NULL, "print the lines only, and no warnings", FLAG(style.quiet) },
	{ 'v', "verbose", NULL, "print stacks, totals and losses", FLAG(style.verbose) },
	{ 'x', "field-separator", "SEP", "print CSV", CALL(set_separator) },
	{ 0, "json", NULL, "print JSON", FLAG(style.json) },
	{ 0, "output", "FILE", "write the results to FILE", TEXT(output) },

	{ 'M', "map-nr-entries", "N", "keep N rows per CPU, and N stacks",
	  COUNT(plan.config.entries, LOCKCTL_MAX_ENTRIES) },
	{ 0, "max-stack", "N", "keep N frames of each stack (8)",
	  COUNT(plan.config.stack_depth, LOCKCTL_MAX_STACK_DEPTH) },
	{ 0, "stack-skip", "N", "drop N frames instead of finding the caller by symbol",
	  CALL(set_stack_skip) },
	{ 0, "vmlinux", "FILE", "take the kernel's symbols from this image",
	  TEXT(plan.source.vmlinux) },
	{ 0, "kallsyms", "FILE", "take symbols from this copy of kallsyms, or System.map",
	  TEXT(plan.source.kallsyms) },
	{ 'b', "use-bpf", NULL, "accepted for perf's sake; no BPF is used", FLAG(live) },
	{ 'f', "force", NULL, "accepted for perf's sake", FLAG(force) },

	{ 'G', "cgroup-filter", "CGROUPS", NULL, CALL(refuse_unsupported) },
	{ 0, "lock-cgroup", NULL, NULL, CALL(refuse_unsupported) },
	{ 'o', "lock-owner", NULL, NULL, CALL(refuse_unsupported) },
	{ 'i', "input", "FILE", NULL, CALL(refuse_unsupported) },
};

static const struct command_syntax syntax = {
	.name = "contention",
	.synopsis = "[OPTIONS] [[--] COMMAND...]\n\n"
		"Measure waits for kernel locks: those of COMMAND and its descendants, or with no\n"
		"target those of the whole machine until Ctrl-C. A LOCK is [MODULE:]SYMBOL[+OFFSET]\n"
		"or a hex address. Lists are separated by commas.",
	.example = "lockctl contention -al -J 1ms@tasklist_lock -- stress-ng --fork 4 -t 2",
	.options = options,
	.nr_options = ARRAY_SIZE(options),
};

static int check_conflicts(const struct contention_settings *settings, struct error *err)
{
	if (settings->by_lock && settings->by_task)
		return fail_usage(err, "-l and -t are different groupings; choose one");
	if (settings->style.json && settings->style.separator)
		return fail_usage(err, "--json and -x are different formats; choose one");
	if (settings->plan.source.vmlinux && settings->plan.source.kallsyms)
		return fail_usage(err, "--vmlinux and --kallsyms are both sources of symbols; choose one");
	return 0;
}

static void apply_defaults(struct contention_settings *settings)
{
	struct columns *columns = &settings->style.columns;
	struct query *query = &settings->query;
	bool all_columns = !columns->count;

	for (size_t i = 0; all_columns && i < NR_FIELDS; i++)
		if (i != FIELD_WAIT_MIN)
			columns_add(columns, &fields[i]);
	query->sort = query->sort ?: &fields[FIELD_WAIT_TOTAL];
	columns_add(columns, query->sort);
	query->view = settings->by_lock ? VIEW_LOCK :
		      settings->by_task ? VIEW_TASK :
		      settings->style.verbose ? VIEW_STACK : VIEW_CALLER;
	settings->plan.config.key = query_key(query);
}

int contention_parse(int argc, char **argv, struct contention_settings *settings,
		     struct error *err)
{
	int first = options_parse(&syntax, argc, argv, settings, err);

	if (first < 0 || check_conflicts(settings, err))
		return -1;
	if (first < argc)
		settings->plan.command = argv + first;
	apply_defaults(settings);
	return 0;
}

void contention_settings_deinit(struct contention_settings *settings)
{
	plan_deinit(&settings->plan);
	string_list_deinit(&settings->query.functions);
}
