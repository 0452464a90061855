// SPDX-License-Identifier: GPL-2.0-only
/* The first byte picks a command, and the rest is the recording that it reads. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "query/holds.h"
#include "recording/format.h"
#include "recording/read.h"
#include "recording_write.h"

#define END_LINE	"{\"type\":\"end\""
#define OTHER		"tests/fuzz/busy.data"
#define BUDGETS		"tests/fuzz/every.budgets"

/* A seed this long is slow to read, and goes only to the commands that show experiments. */
#define LONG_SEED	4096

static const char *const commands[] = {
	"experiment -i @", "experiment -i @ --json --cuts 5,1us", "experiment -i @ -x,",
	"report -i @ -v", "report -i @ --json", "report -i @ --html -",
	"report -i @ --folded", "report -i @ --folded --stacks cpu",
	"contention -i @ -v --max-stack 1", "contention -i @ -l --hist -k p99",
	"contention -i @ --class --json -F p50,p99,spin,sleep,failed,percent,wait_min",
	"contention -i @ -t -x,", "contention -i @ -ov", "contention -i @ --lock-cgroup -G /",
	"contention -i @ -I 250ms", "contention -i @ --spin -v", "contention -i @ --spin --json",
	"contention -i @ -L tasklist_lock -S do_ -Y mutex,rwlock --min-wait 500 --tid 101",
	"contention -i @ -o --class --json", "contention -i @ --owner-function -l -x, --hist",
	"hold -i @ -v --max-stack 1", "hold -i @ --class --hist -k ceiling", "hold -i @ --class --json --hist",
	"hold -i @ -l -x, --hist -F running,asleep", "hold -i @ -t --tid 101", "hold -i @ --lock-cgroup -G /",
	"hold -i @ -v --json -L tasklist_lock -S do_ -Y mutex,rwlock",
	"profile -i @ -gv", "profile -i @ -g --json -s comm,pid,cpu,symbol", "profile -i @ -x,",
	"annotate -i @", "annotate -i @ --json slowpath",
	"diff -v @ @", "diff --json @ " OTHER, "diff -x, --per run " OTHER " @",
	"check " BUDGETS " -i @ --baseline @", "check " BUDGETS " --json -i " OTHER " --baseline @",
	"check - --init -i @", "report @ @", "report -v " OTHER " @",
};

static u64 number_after(const char *line, const char *key)
{
	const char *at = strstr(line, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static void stats(struct saved_end *end, const char *line)
{
	static const char opening[] = "{\"type\":\"";
	const char *name = strncmp(line, opening, strlen(opening)) ? "" : line + strlen(opening);
	size_t type = 0, length = strcspn(name, "\"");

	while (type < ROW_END && (strlen(format_row_names[type].name) != length ||
				  strncmp(name, format_row_names[type].name, length)))
		type++;
	if (type < ROW_END)
		end->rows[type]++;
	if (type == ROW_SAMPLE)
		end->samples += number_after(line, "\"count\":");
	if (type == ROW_WAIT) {
		end->count += number_after(line, "\"count\":");
		end->total_ns += number_after(line, "\"total_ns\":");
	}
}

/* Hardly any change would get past the sums of an end line, so an input without one gets its own. */
static struct input completed(const char *bytes, size_t size)
{
	char *copy __autofree = copy_input(bytes, size);
	struct saved_end end = {};
	struct input whole;
	FILE *out = check_alloc(open_memstream(&whole.bytes, &whole.size));

	fwrite(bytes, 1, size, out);
	if (size && bytes[size - 1] == '\n' && !strstr(copy, END_LINE)) {
		for (char *rest = copy; rest;)
			stats(&end, strsep(&rest, "\n"));
		fputs(END_LINE, out);
		members_write(out, format_rows[ROW_END], &end);
		fputs("}\n", out);
	}
	fclose(out);
	return whole;
}

/* Each view has all holds, and the owners' shares add up to the waiting. */
static void require_totals(const struct recording *recording)
{
	for (enum view_id view = 0; recording->holds.source.types && view < NR_VIEWS; view++) {
		struct hold_report holds __cleanup(hold_report_deinit) = {};
		struct hold_stats sum __cleanup(hold_stats_deinit) = {};
		struct wait_report waits __cleanup(wait_report_deinit) = {};
		u64 wait_ns = 0;

		if (view != VIEW_OWNER) {
			hold_query_run(&(struct hold_query){ view }, recording, NULL, &holds);
			for (size_t i = 0; i < holds.lines.count; i++)
				hold_stats_add(&sum, &holds.lines.items[i].stats);
			REQUIRE(!memcmp(sum.sums, holds.total.stats.sums, sizeof(sum.sums)));
			continue;
		}
		query_run(&(struct query){ .view = &views[view], .sort = fields }, recording, NULL, &waits);
		for (size_t i = 0; i < waits.lines.count; i++)
			wait_ns += waits.lines.items[i].stats.all.total_ns;
		REQUIRE(wait_ns == waits.total.all.total_ns);
	}
}

/* A new string: the recording at @path as lockctl would save it, or NULL. */
static char *rewritten(const char *path, struct error *err)
{
	struct recording recording __cleanup(recording_deinit) = {};
	struct printout saved;

	if (recording_load(&recording, path, err))
		return NULL;
	require_totals(&recording);
	recording_write(&recording, printout_open(&saved));
	fclose(saved.out);
	return saved.text;
}

static void require_round_trip(const char *saved)
{
	struct error err;
	char *again __autofree = rewritten(as_file(saved, strlen(saved)), &err);

	REQUIRE(again && !strcmp(saved, again));
}

static bool run(const char *bytes, size_t size)
{
	struct input whole = completed(bytes + !!size, size - !!size);
	const char *path = as_file(whole.bytes, whole.size);
	size_t choice = size ? (unsigned char)*bytes % (ARRAY_SIZE(commands) + 1) : 0;
	struct error err = {};
	char *saved __autofree = NULL;

	free(whole.bytes);
	if (choice < ARRAY_SIZE(commands)) {
		disassembler_prints(NULL, 0xffffffff81000000);
		return !run_command(commands[choice], path);
	}
	saved = rewritten(path, &err);
	if (!saved)
		return refused(&err);
	require_round_trip(saved);
	return true;
}

static void seed(struct inputs *seeds)
{
	struct inputs files __cleanup(inputs_deinit) = {};

	add_files(&files, "tests/data/*.data");
	add_files(&files, "tests/fuzz/*.data");
	for (const struct input *file = files.items; file < files.items + files.count; file++) {
		size_t last = file->size < LONG_SEED ? ARRAY_SIZE(commands) : 4;
		char *text __autofree = xasprintf("?%s", file->bytes);

		for (size_t choice = 0; choice <= last; choice++) {
			const char *end = strstr(text + 1, END_LINE);

			*text = (char)choice;
			add_input(seeds, text, end && choice < last ? (size_t)(end - text) : file->size + 1);
		}
	}
}

const struct target recording_target = { "recording", run, seed };
