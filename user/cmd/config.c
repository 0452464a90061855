// SPDX-License-Identifier: GPL-2.0-only
/* The option table of the commands that measure, and the parsers of its values. */
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "cmd/config.h"
#include "util/locktype.h"
#include "util/parse.h"

#define MIN_INTERVAL_MS	10
#define MIN_EPOCH_MS	10
#define MAX_BUDGET_NS	(NSEC_PER_SEC * 3600 * 24 * 7)

static int add_cpus(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return parse_cpus(text, &config->measure.capture.cpus, err);
}

static int add_task(struct u32_list *ids, const char *text, struct error *err)
{
	if (ids->count == LOCKCTL_MAX_TASKS)
		return fail_usage(err, "at most %d can be given", LOCKCTL_MAX_TASKS);
	return parse_number(text, 1, INT_MAX, append(ids), err);
}

static int add_pid(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return add_task(&config->measure.capture.pids, text, err);
}

static int add_tid(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return add_task(&config->measure.capture.tids, text, err);
}

static int set_duration(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	if (parse_time(text, NSEC_PER_SEC, &config->measure.duration_ns, err))
		return -1;
	return config->measure.duration_ns ? 0 : fail_usage(err, "must be greater than 0");
}

/* A bare number is milliseconds, as for the -I of perf stat. */
static int set_interval(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	if (parse_time(text, NSEC_PER_MSEC, &config->measure.interval_ns, err))
		return -1;
	if (config->measure.interval_ns < MIN_INTERVAL_MS * NSEC_PER_MSEC)
		return fail_usage(err, "'%s' is under %dms; a bare number is milliseconds", text,
				  MIN_INTERVAL_MS);
	return 0;
}

static int set_min_wait(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return parse_time(text, 1, &config->measure.capture.min_wait_ns, err);
}

static int add_type(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return locktype_parse(text, &config->measure.capture.types, err);
}

static int parse_delay(const char *text, u64 *ns, struct error *err)
{
	if (parse_time(text, 1, ns, err))
		return -1;
	return *ns <= LOCKCTL_MAX_DELAY_NS ? 0 :
	       fail_usage(err, "'%s' is too long: a delay can be at most 10ms", text);
}

static int add_delay(void *data, const char *text, struct error *err)
{
	struct delay_list *delays = &((struct cmd_config *)data)->measure.delays;
	const char *at = strchrnul(text, '@');
	char *time __autofree = check_alloc(strndup(text, at - text));
	u64 ns;

	if (at == text || !*at || !at[1])
		return fail_usage(err, "'%s' is not TIME@LOCK, such as 100us@tasklist_lock", text);
	if (parse_delay(time, &ns, err))
		return -1;
	if (delays->count == LOCKCTL_MAX_DELAYS)
		return fail_usage(err, "at most %d delays can be given", LOCKCTL_MAX_DELAYS);
	*append(delays) = (struct delay){ .lock = xstrdup(at + 1), .ns = ns };
	return 0;
}

static int set_stack_skip(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	config->measure.fixed_skip = true;
	return parse_number(text, 0, LOCKCTL_MAX_STACK_SKIP, &config->measure.capture.stack_skip, err);
}

static int set_source(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	config->gave_source = true;
	config->measure.only_tracepoints = !strcasecmp(text, "tracepoints") || !strcasecmp(text, "tracepoint");
	if (!config->measure.only_tracepoints && strcasecmp(text, "all") != 0)
		return fail_usage(err, "'%s' is neither all nor tracepoints", text);
	return 0;
}

static int set_sort_key(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return field_find(text, &config->query.sort, err);
}

static int add_column(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;
	const struct field *field;

	if (field_find(text, &field, err))
		return -1;
	columns_add(&config->style.columns, field);
	return 0;
}

static int set_hold_sort_key(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return hold_field_find(text, &config->hold_query.sort, err);
}

/* Some names are fields of both waits and holds. */
static int set_top_sort_key(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;
	struct error of_waits, of_holds;

	if (set_sort_key(data, text, &of_waits))
		config->query.sort = NULL;
	if (set_hold_sort_key(data, text, &of_holds))
		config->hold_query.sort = NULL;
	if (config->query.sort || config->hold_query.sort)
		return 0;
	return fail_usage(err, "%s; with --holds, also those in 'lockctl hold --help'", of_waits.message);
}

static int add_hold_column(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;
	const struct hold_field *field;

	if (hold_field_find(text, &field, err))
		return -1;
	hold_columns_add(&config->style.hold_columns, field);
	return 0;
}

static int set_separator(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	if (!*text || strpbrk(text, ":+.\\\r\n"))
		return fail_usage(err,
				  "a separator cannot be empty or contain ':', '+', '.', '\\' or a newline, which occur in the fields");
	config->style.separator = text;
	return 0;
}

static int set_event(void *data, const char *text, struct error *err)
{
	struct event *event = &((struct cmd_config *)data)->measure.capture.sampling.event;

	if (*event->name)
		return fail_usage(err, "only one event can be sampled; 'lockctl stat' counts several");
	return event_parse(text, event, err);
}

static int add_counter(void *data, const char *text, struct error *err)
{
	struct event_list *events = &((struct cmd_config *)data)->measure.capture.counters;
	struct event event;

	if (events->count == LOCKCTL_MAX_COUNTERS)
		return fail_usage(err, "at most %d events can be counted", LOCKCTL_MAX_COUNTERS);
	if (event_parse(text, &event, err))
		return -1;
	if (event.spec.precise)
		return fail_usage(err, "'%s' is for sampling: a count is always exact", text);
	*append(events) = event;
	return 0;
}

static int set_period(void *data, const char *text, struct error *err)
{
	u64 *period = &((struct cmd_config *)data)->measure.capture.sampling.period;

	if (!parse_u64(text, 10, period) || !*period || *period > LOCKCTL_MAX_PERIOD)
		return fail_usage(err, "'%s' is not a number from 1 to %llu", text, LOCKCTL_MAX_PERIOD);
	return 0;
}

static int add_sort_key(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return sort_keys_add(&config->sample_query.sort_keys, text, err);
}

static int set_per(void *data, const char *text, struct error *err)
{
	struct cmd_config *config = data;

	return per_parse(text, &config->per, err);
}

static struct experiment_config *experiment_config_of(void *data)
{
	return &((struct cmd_config *)data)->experiment;
}

static int set_budget(void *data, const char *text, struct error *err)
{
	u64 *ns = &experiment_config_of(data)->budget_ns;

	if (parse_time(text, NSEC_PER_SEC, ns, err))
		return -1;
	return *ns >= NSEC_PER_SEC && *ns <= MAX_BUDGET_NS ? 0 :
	       fail_usage(err, "'%s' is not between a second and a week", text);
}

static int set_epoch(void *data, const char *text, struct error *err)
{
	u64 *ns = &experiment_config_of(data)->epoch_ns;

	if (parse_time(text, NSEC_PER_MSEC, ns, err))
		return -1;
	return *ns >= MIN_EPOCH_MS * NSEC_PER_MSEC && *ns <= MAX_BUDGET_NS ? 0 :
	       fail_usage(err, "'%s' is not between %dms and a week; a bare number is milliseconds", text,
			  MIN_EPOCH_MS);
}

static int set_method(void *data, const char *text, struct error *err)
{
	enum trial_method *method = &experiment_config_of(data)->levels.method;

	if (!strcasecmp(text, "contention_end") || !strcasecmp(text, "end"))
		*method = METHOD_END;
	else if (!strcasecmp(text, "timer"))
		*method = METHOD_TIMER;
	else if (!strcasecmp(text, "release"))
		*method = METHOD_RELEASE;
	else
		return fail_usage(err, "'%s' is not release, contention_end or timer", text);
	return 0;
}

/* Keeps the delays sorted. A delay of 0 is the control level, which every trial has anyway. */
static int add_trial_delay(void *data, const char *text, struct error *err)
{
	struct u64_list *delays = &experiment_config_of(data)->levels.delays;
	size_t place;
	u64 ns;

	((struct cmd_config *)data)->gave_delays = true;
	if (parse_delay(text, &ns, err))
		return -1;
	if (!ns || u64_list_has(delays, ns))
		return 0;
	if (delays->count == MAX_DELAYS)
		return fail_usage(err, "at most %d can be given", MAX_DELAYS);
	append(delays);
	for (place = delays->count - 1; place && delays->items[place - 1] > ns; place--)
		delays->items[place] = delays->items[place - 1];
	delays->items[place] = ns;
	return 0;
}

static int add_cut(void *data, const char *text, struct error *err)
{
	struct cuts *cuts = &experiment_config_of(data)->cuts;
	struct cut cut = {};
	double percent;
	const char *unit = parse_figure(text, &percent);

	if (cuts->count == MAX_CUTS)
		return fail_usage(err, "at most %d can be given", MAX_CUTS);
	if (unit && (!*unit || !strcmp(unit + strspn(unit, " "), "%")))
		cut.share = percent >= 1 && percent <= 100 ? percent / 100 : 0;
	else if (parse_time(text, 1, &cut.ns, err))
		cut.ns = 0;
	if (!cut.ns && cut.share <= 0)
		return fail_usage(err, "'%s' is neither a percentage from 1 to 100 nor a time such as 5us",
				  text);
	cuts->items[cuts->count++] = cut;
	return 0;
}

#define AT(member)		offsetof(struct cmd_config, member)
#define FLAG(member)		.kind = OPTION_FLAG, .offset = AT(member)
#define TEXT(member)		.kind = OPTION_TEXT, .offset = AT(member)
#define LIST(member)		.kind = OPTION_LIST, .offset = AT(member)
#define COUNT(member, limit)	.kind = OPTION_NUMBER, .offset = AT(member), .min = 1, .max = (limit)
#define CALL(function)		.kind = OPTION_CALL, .call = (function)
#define EACH(function)		.kind = OPTION_CALL_EACH, .call = (function)

#define FOR(bits)	.commands = (bits)
#define ALL_LIVE	FOR(~DIFF)
#define WITH_WAITS	FOR(CONTENTION | RECORD | TOP | CHECK)
#define WITH_LOCKS	FOR(CONTENTION | HOLD | RECORD | TOP | CHECK)
#define WITH_VIEWS	FOR(CONTENTION | HOLD | TOP)
#define WITH_TABLES	FOR(CONTENTION | HOLD | PROFILE | ANNOTATE | STAT | EXPERIMENT | DIFF)
#define WITH_INPUT	FOR(CONTENTION | HOLD | PROFILE | ANNOTATE | EXPERIMENT | CHECK)
#define WITH_PROFILE	FOR(RECORD | PROFILE | ANNOTATE | CHECK)
#define WITH_SAMPLES	FOR(CONTENTION | RECORD | PROFILE | ANNOTATE | CHECK)
#define WITH_SYMBOLS	FOR(~(STAT | DIFF))
#define WITH_METRIC	FOR(RECORD | CHECK | EXPERIMENT)
#define EXPERIMENT_ONLY	FOR(EXPERIMENT)

#define VIEW(id)	.kind = OPTION_FLAG, .offset = AT(view_options[id])
#define FREQUENCY	COUNT(measure.capture.sampling.frequency, LOCKCTL_MAX_FREQUENCY)

static const struct option_spec options[] = {
	{ 'a', "all-cpus", NULL, "measure the whole machine", FLAG(measure.all_cpus), ALL_LIVE },
	{ 'C', "cpu", "CPUS", "measure these CPUs, such as 0,4-7", CALL(add_cpus), ALL_LIVE },
	{ 'p', "pid", "PIDS", "measure these processes and their descendants", EACH(add_pid),
	  ALL_LIVE },
	{ 0, "tid", "TIDS", "measure these threads", EACH(add_tid), ALL_LIVE },
	{ 'G', "cgroup-filter", "CGROUPS", "measure these cgroups and their descendants",
	  LIST(measure.cgroups), ALL_LIVE },
	{ 0, "duration", "TIME", "stop after this long, such as 5s", CALL(set_duration),
	  FOR(~(EXPERIMENT | DIFF)) },
	{ 'i', "input", "FILE", "read a recording instead of measuring; - is stdin", TEXT(input),
	  WITH_INPUT },
	{ 'o', "output", "FILE", "save to FILE (" DEFAULT_RECORDING "); - is stdout", TEXT(output),
	  FOR(RECORD) },
	{ 0, "owner-stacks", NULL, "also save owner stacks, which slows the owners",
	  FLAG(owner_stacks), FOR(RECORD) },
	{ 0, "holds", NULL, "also measure holds, as 'lockctl hold' does; with -g, their stacks",
	  FLAG(holds), FOR(RECORD | CHECK) },
	{ 0, "holds", NULL, "also show holds, as 'lockctl hold' measures them; H switches", FLAG(holds), FOR(TOP) },
	{ 'r', "repeat", "N", "measure N times, keeping the runs separate",
	  COUNT(measure.repeats, MAX_REPEATS), FOR(RECORD | CHECK) },
	{ 0, "progress", "COUNTER", "count the operations with an EVENT or file:PATH",
	  TEXT(measure.progress), FOR(RECORD | CHECK) },
	{ 0, "metric", "REGEX", "save the number that REGEX matches in COMMAND's output",
	  TEXT(measure.metric), FOR(RECORD | CHECK) },

	{ 'l', "lock-addr", NULL, "group by lock instead of by caller", VIEW(VIEW_LOCK), WITH_VIEWS },
	{ 0, "class", NULL, "group by lock class, with the top callers", VIEW(VIEW_CLASS), WITH_VIEWS },
	{ 't', "threads", NULL, "group by task", VIEW(VIEW_TASK), WITH_VIEWS },
	{ 0, "lock-cgroup", NULL, "group by cgroup", VIEW(VIEW_CGROUP), WITH_VIEWS },
	{ 'o', "lock-owner", NULL, "group by the task that held the lock; also with -l or --class",
	  VIEW(VIEW_OWNER), FOR(CONTENTION) },
	{ 'o', "lock-owner", NULL, "group by the task that owned the lock", VIEW(VIEW_OWNER), FOR(TOP) },
	{ 0, "owner-function", NULL, "like -o, by the function in which the owner took the lock",
	  FLAG(owner_functions), FOR(CONTENTION) },
	{ 'Y', "type-filter", "TYPES", "only these lock types, such as mutex,rwsem:W",
	  EACH(add_type), WITH_LOCKS },
	{ 'L', "lock-filter", "LOCKS", "only these locks", LIST(measure.locks), WITH_LOCKS },
	{ 'S', "callstack-filter", "NAMES", "only stacks with one of these in a function's name",
	  LIST(query.filter.functions), WITH_VIEWS },
	{ 0, "min-wait", "TIME", "only waits at least this long, such as 10us", CALL(set_min_wait),
	  WITH_WAITS },
	{ 0, "min-wait", "TIME", NULL, CALL(set_min_wait), FOR(HOLD) },
	{ 'J', "inject-delay", "TIME@LOCK", "busy-wait after each contended acquisition",
	  EACH(add_delay), WITH_LOCKS },
	{ 0, "delay-release", NULL, "make -J busy-wait before every release instead",
	  FLAG(measure.capture.holds.delays), WITH_LOCKS },
	{ 0, "source", "SOURCE", "time all waits, or like perf only those of the tracepoints (all)",
	  CALL(set_source), FOR(CONTENTION | RECORD | TOP | CHECK | EXPERIMENT) },

	{ 'L', "lock-filter", "LOCKS", "test these locks instead of the most contended",
	  LIST(measure.locks), EXPERIMENT_ONLY },
	{ 'E', "entries", "N", "test the N most contended locks (3)", COUNT(query.limit, MAX_TRIALS), EXPERIMENT_ONLY },
	{ 0, "metric", "REGEX", "measure the number that REGEX matches in COMMAND's output",
	  TEXT(experiment.metric), EXPERIMENT_ONLY },
	{ 0, "lower-is-better", NULL, "the metric is a time or a cost", FLAG(measure.lower_is_better), WITH_METRIC },
	{ 0, "higher-is-better", NULL, "the metric is a rate, which is the default",
	  FLAG(higher_is_better), WITH_METRIC },
	{ 0, "progress", "COUNTER", "measure throughput as the rate of an EVENT or file:PATH",
	  TEXT(experiment.progress), EXPERIMENT_ONLY },
	{ 0, "epoch", "TIME", "with --progress, change the delay this often", CALL(set_epoch),
	  EXPERIMENT_ONLY },
	{ 0, "prepare", "CMD", "run this shell command before each run", TEXT(experiment.prepare), EXPERIMENT_ONLY },
	{ 0, "budget", "TIME", "stop after this long at the latest (60s)", CALL(set_budget),
	  EXPERIMENT_ONLY },
	{ 0, "duration", "TIME", NULL, CALL(set_budget), EXPERIMENT_ONLY },
	{ 0, "delays", "TIMES", "add these delays to the hold time, such as 5us,10us",
	  EACH(add_trial_delay), EXPERIMENT_ONLY },
	{ 0, "method", "METHOD", "inject at release or contention_end, or from a timer", CALL(set_method),
	  EXPERIMENT_ONLY },
	{ 0, "cuts", "CUTS", "hold time cuts to predict, in % or time (10,25,50)", EACH(add_cut),
	  EXPERIMENT_ONLY },
	{ 0, "site", "FUNCTION", "fix only the critical sections that this function begins",
	  TEXT(experiment.site), EXPERIMENT_ONLY },
	{ 0, "move", "FUNCTION", "cut only the time in this callee under the lock", TEXT(experiment.move),
	  EXPERIMENT_ONLY },
	{ 'o', "save", "FILE", "also save the experiment, to be shown again with -i", TEXT(save), EXPERIMENT_ONLY },

	{ 0, "baseline", "FILE", "the recording that 'grows' rules compare with", TEXT(baseline), FOR(CHECK) },
	{ 0, "init", NULL, "write BUDGETS from this run, with a margin for noise", FLAG(init),
	  FOR(CHECK) },
	{ 0, "bisect", NULL, "use the exit codes of 'git bisect run' (125: skip)", FLAG(bisect),
	  FOR(CHECK) },
	{ 'o', "save", "FILE", "also save the recording", TEXT(save), FOR(CHECK) },
	{ 0, "per", "UNIT", "compare costs per second, operation or run", CALL(set_per), FOR(DIFF) },

	{ 0, "spin", NULL, "also sample spinning that cannot be timed, as on a lockref", FLAG(query.spin),
	  FOR(CONTENTION) },
	{ 0, "no-samples", NULL, "take no CPU samples", FLAG(no_samples), FOR(RECORD | CHECK) },
	{ 'e', "event", "EVENT", "sample this event (" DEFAULT_EVENT ", or else cpu-clock)",
	  EACH(set_event), WITH_SAMPLES },
	{ 'e', "event", "EVENTS", "count these events", EACH(add_counter), FOR(STAT) },
	{ 'F', "freq", "N", "take N samples a second on each CPU (997)", FREQUENCY, WITH_PROFILE },
	{ 0, "freq", "N", "take N samples a second on each CPU (997)", FREQUENCY, FOR(CONTENTION) },
	{ 'c', "count", "N", "take a sample every N events instead", CALL(set_period), WITH_SAMPLES },
	{ 'g', "stacks", NULL, "record the callchain of each sample", FLAG(call_graph),
	  FOR(RECORD | PROFILE | CHECK) },
	{ 0, "holding", "LOCK", "only samples of whoever holds this lock",
	  TEXT(measure.sampling.holding), WITH_PROFILE },
	{ 's', "sort", "KEYS", "group by any of dso, symbol, comm, pid and cpu (dso,symbol)",
	  EACH(add_sort_key), FOR(PROFILE) },
	{ 0, "per-cpu", NULL, "show each CPU separately", FLAG(per_cpu), FOR(STAT) },

	{ 'k', "key", "FIELD", "sort by this field (wait_total)", CALL(set_sort_key), FOR(CONTENTION) },
	{ 'k', "key", "FIELD", "sort by this field (wait_total; for holds, wait_caused)", CALL(set_top_sort_key),
	  FOR(TOP) },
	{ 'k', "key", "FIELD", "sort by this field (wait_caused)", CALL(set_hold_sort_key), FOR(HOLD) },
	{ 'F', "field", "FIELDS", "show these fields", EACH(add_column), FOR(CONTENTION) },
	{ 'F', "field", "FIELDS", "show these fields", EACH(add_hold_column), FOR(HOLD) },
	{ 0, "hist", NULL, "show a histogram of hold times for each line", FLAG(style.histograms), FOR(HOLD) },
	{ 0, "hist", NULL, "show a histogram of wait times for each line", FLAG(style.histograms),
	  FOR(CONTENTION) },
	{ 0, "srcline", NULL, "show the file and line of callers, holders and stacks", FLAG(style.srclines),
	  FOR(CONTENTION | HOLD) },
	{ 'I', "interval", "TIME", "print this often, such as 1s", CALL(set_interval),
	  FOR(CONTENTION | HOLD | STAT) },
	{ 'I', "interval", "TIME", "redraw this often (1s)", CALL(set_interval), FOR(TOP) },
	{ 'E', "entries", "N", "show the top N lines", COUNT(query.limit, INT_MAX),
	  FOR(CONTENTION | PROFILE) },
	{ 'E', "entries", "N", "show the top N lines (20 in a table, else all)", COUNT(query.limit, INT_MAX),
	  FOR(HOLD) },
	{ 'E', "entries", "N", "start with the N hottest lines and instructions (5)", COUNT(query.limit, INT_MAX),
	  FOR(ANNOTATE) },
	{ 'E', "entries", "N", "show the N largest changes in each table (10)",
	  COUNT(query.limit, INT_MAX), FOR(DIFF) },
	{ 'q', "quiet", NULL, "print no headers, notes or warnings", FLAG(style.quiet) },
	{ 'v', "verbose", NULL, "print stacks, totals and loss counters", FLAG(style.verbose),
	  FOR(CONTENTION | HOLD) },
	{ 'v', "verbose", NULL, "print sample counts and every callchain", FLAG(style.verbose),
	  FOR(PROFILE) },
	{ 'v', "verbose", NULL, "copy COMMAND's output to stderr", FLAG(style.verbose), EXPERIMENT_ONLY },
	{ 'v', "verbose", NULL, NULL, FLAG(ignored), FOR(RECORD | ANNOTATE | STAT | CHECK) },
	{ 'v', "verbose", NULL, "print every line, with its counts", FLAG(style.verbose), FOR(DIFF) },
	{ 'x', "field-separator", "SEP", "print CSV", CALL(set_separator), WITH_TABLES },
	{ 0, "json", NULL, "print JSON", FLAG(style.json), WITH_TABLES },
	{ 0, "json", NULL, "print JSON instead of KTAP", FLAG(style.json), FOR(CHECK) },
	{ 0, "output", "FILE", "write the results to FILE", TEXT(output), FOR(~(RECORD | TOP)) },

	{ 'M', "map-nr-entries", "N", "keep N rows per CPU, and N stacks",
	  COUNT(measure.capture.entries, LOCKCTL_MAX_ENTRIES), FOR(~(STAT | EXPERIMENT | DIFF)) },
	{ 0, "max-stack", "N", "keep N frames of each stack (8 of a wait, 32 of a sample)",
	  COUNT(measure.capture.stack_depth, LOCKCTL_MAX_STACK_DEPTH),
	  FOR(CONTENTION | HOLD | RECORD | PROFILE | TOP | CHECK) },
	{ 0, "stack-skip", "N", "skip N frames instead of finding the caller by symbol",
	  CALL(set_stack_skip), WITH_WAITS },
	{ 0, "vmlinux", "FILE", "take the kernel's symbols and type information from this image",
	  TEXT(measure.source.vmlinux), WITH_SYMBOLS },
	{ 0, "kallsyms", "FILE", "take symbols from this copy of kallsyms, or System.map",
	  TEXT(measure.source.kallsyms), WITH_SYMBOLS },
	{ 0, "debug-file", "FILES", "also look for code and lines in these programs or modules",
	  LIST(debug_files), FOR(ANNOTATE) },
	{ 0, "debug-file", "FILES", "with --srcline, also look for lines in these modules", LIST(debug_files),
	  FOR(CONTENTION | HOLD) },
	{ 0, "objdump", "PROGRAM", "disassemble with this objdump or llvm-objdump", TEXT(objdump),
	  FOR(ANNOTATE) },
	{ 'b', "use-bpf", NULL, "accepted for compatibility with perf; no BPF is used", FLAG(live),
	  FOR(CONTENTION | RECORD) },
	{ 'f', "force", NULL, "accepted for compatibility with perf", FLAG(ignored), FOR(CONTENTION | RECORD) },
};

/* A new string. */
static char *option_spelling(const struct option_spec *spec)
{
	return spec->letter ? xasprintf("-%c", spec->letter) : xasprintf("--%s", spec->name);
}

static int fail_two_views(const struct option_spec *a, const struct option_spec *b, struct error *err)
{
	char *first __autofree = option_spelling(a), *second __autofree = option_spelling(b);

	return fail_usage(err, "%s and %s are different views; choose one", first, second);
}

static int choose_view(struct cmd_config *config, unsigned int command, struct error *err)
{
	bool *given = config->view_options, by_owner = given[VIEW_OWNER] || config->owner_functions;
	const struct option_spec *chosen = NULL;

	/* As in perf, -t can be given together with -o. */
	if (by_owner)
		given[VIEW_TASK] = false;
	given[VIEW_OWNER] = by_owner && (command != CONTENTION || !(given[VIEW_LOCK] || given[VIEW_CLASS]));
	config->query.view = &views[VIEW_CALLER];
	for (const struct option_spec *spec = options; spec < options + ARRAY_SIZE(options); spec++) {
		size_t id = (spec->offset - AT(view_options)) / sizeof(bool);

		if (id >= NR_VIEWS || !given[id] || !(spec->commands & command))
			continue;
		if (chosen)
			return fail_two_views(chosen, spec, err);
		chosen = spec;
		config->query.view = &views[id];
	}
	if (by_owner) {
		config->query.within = given[VIEW_OWNER] ? NULL : config->query.view;
		config->query.view = config->owner_functions ? &owner_function_view : &views[VIEW_OWNER];
	}
	config->query.owner_sites = by_owner && config->style.srclines;
	config->query.stacks = config->style.verbose && config->query.view->compare_stacks;
	return 0;
}

int cmd_config_parse(const struct command_syntax *syntax, int argc, char **argv,
		     struct cmd_config *config, struct error *err)
{
	struct command_syntax whole = *syntax;
	int first;

	whole.options = options;
	whole.nr_options = ARRAY_SIZE(options);
	whole.operands = offsetof(struct cmd_config, operands);
	first = options_parse(&whole, argc, argv, config, err);
	if (first < 0)
		return -1;
	if (first < argc)
		config->measure.command = argv + first;
	if (config->measure.source.vmlinux && config->measure.source.kallsyms)
		return fail_usage(err, "--vmlinux and --kallsyms are both sources of symbols; choose one");
	if (config->style.json && config->style.separator)
		return fail_usage(err, "--json and -x are different formats; choose one");
	if (syntax->bit != ANNOTATE && config->debug_files.count && !config->style.srclines)
		return fail_usage(err, "--debug-file is for --srcline; give that too");
	return choose_view(config, syntax->bit, err);
}

void cmd_config_deinit(struct cmd_config *config)
{
	measure_config_deinit(&config->measure);
	filter_deinit(&config->query.filter);
	string_list_deinit(&config->debug_files);
	free(config->experiment.levels.delays.items);
}
