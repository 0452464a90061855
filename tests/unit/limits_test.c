// SPDX-License-Identifier: GPL-2.0-only
/* The limits of docs/reference/limits.md: the last value that is taken, and the first that is refused. */
#include <sys/stat.h>

#include "check/parse.h"
#include "cmd/config.h"
#include "elf_files.h"
#include "ksym/kallsyms.h"
#include "recording/format.h"
#include "recording/lines.h"
#include "store_text.h"

#define TAKEN	"taken"
#define HEADER	FORMAT_OPENING ",\"version\":1"

/* A new string: @count items, each of which may print its number, from 1. */
static char *repeated(const char *item, const char *between, size_t count)
{
	char *text;
	size_t size;
	FILE *out = check_alloc(open_memstream(&text, &size));

	for (size_t i = 1; i <= count; i++) {
		fputs(i > 1 ? between : "", out);
		fprintf(out, item, i);
	}
	fclose(out);
	return text;
}

/* Takes over @value. */
static const char *option_verdict(unsigned int command, const char *option, char *value)
{
	struct cmd_config config __cleanup(cmd_config_deinit) = {};
	char name[] = "name", *words[] = { name, (char *)option, value, name, NULL };
	int ret = cmd_config_parse(&(struct command_syntax){ "name", command }, 4, words, &config, &err) ?:
		  command == EXPERIMENT && experiment_config_complete(&config, &err);

	free(value);
	return !ret ? TAKEN : err.status == STATUS_USAGE ? err.message : "no usage error";
}

UNIT(numbers)
{
	static const struct {
		const char *option, *form;
		size_t most;
		const char *refusal;
	} limits[] = {
		{ "-M", "%zu", 4194304, "1 to 4194304" },
		{ "--max-stack", "%zu", 128, "1 to 128" },
		{ "--stack-skip", "%zu", 32, "0 to 32" },
		{ "-C", "0-%zu", 8191, "0 to 8191" },
		{ "-J", "%zu@lock", 10000000, "at most 10ms" },
		{ "--freq", "%zu", 100000, "1 to 100000" },
		{ "-c", "%zu", 1ULL << 40, "1 to 1099511627776" },
		{ "--repeat", "%zu", 1000, "1 to 1000" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		const char *option = limits[i].option, *form = limits[i].form;

		EXPECT_STREQ(TAKEN, option_verdict(RECORD, option, xasprintf(form, limits[i].most)));
		EXPECT_HAS(option_verdict(RECORD, option, xasprintf(form, limits[i].most + 1)),
			   limits[i].refusal);
	}
}

UNIT(lists)
{
	static const struct {
		unsigned int command;
		const char *option, *item;
		size_t most;
	} limits[] = {
		{ RECORD, "-p", "%zu", 1024 },
		{ RECORD, "--tid", "%zu", 1024 },
		{ RECORD, "-J", "1@lock%zu", 64 },
		{ RECORD, "-C", "0-8191", 8192 },
		{ CONTENTION, "-S", "f%zu", 8192 },
		{ CONTENTION, "-L", "lock%zu", 8192 },
		{ STAT, "-e", "r%zu", 32 },
		{ EXPERIMENT, "-L", "lock%zu", 8 },
		{ EXPERIMENT, "--delays", "%zuus", 8 },
		{ EXPERIMENT, "--cuts", "%zu", 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		const char *option = limits[i].option, *item = limits[i].item;
		char *refusal __autofree = xasprintf("%s: at most %zu ", option, limits[i].most);

		EXPECT_STREQ(TAKEN, option_verdict(limits[i].command, option,
						   repeated(item, ",", limits[i].most)));
		EXPECT_HAS(option_verdict(limits[i].command, option, repeated(item, ",", limits[i].most + 1)),
			   refusal);
	}
}

/* On a machine with @cpus copies of the variable "each", and the slab cache "box". */
static const char *config_verdict(struct measure_config *measure, size_t cpus)
{
	static const char kallsyms[] = "0 A __per_cpu_start\n8 A each\n100 A __per_cpu_end\n"
				       "1000 T schedule\n2000 D init_task\n";
	static const struct lock_offsets lock_offsets = { .slab_classes = true };
	struct symbols symbols __cleanup(symbols_deinit) = {};
	struct catalog catalog __cleanup(catalog_deinit) = {
		&symbols, &lock_offsets, ".", .looked_for_types = true,
	};
	int ret;

	mkdir("box", 0700);
	write_bytes("box/object_size", "65536", 5);
	kallsyms_parse(&symbols.table, xstrdup(kallsyms), strlen(kallsyms), "", &err);
	symtab_finish(&symbols.table);
	for (size_t cpu = 1; cpu <= cpus; cpu++)
		*append(&symbols.percpu_offsets) = cpu << 20;
	ret = measure_config_resolve(measure, &catalog, NULL, 0, &err);
	measure_config_deinit(measure);
	return ret ? err.message : TAKEN;
}

static struct string_list names(const char *item, size_t count)
{
	struct string_list list = {};

	while (list.count < count) {
		char *name = xasprintf(item, 4 * list.count);

		*append(&list) = name;
	}
	return list;
}

UNIT(filters_of_a_capture)
{
	IN_SCRATCH_DIRECTORY();
	EXPECT_STREQ(TAKEN, config_verdict(&(struct measure_config){ .locks = names("each", 1) }, 4096));
	EXPECT_STREQ("-L names more than 4096 locks",
		     config_verdict(&(struct measure_config){ .locks = names("each", 1) }, 4097));
	EXPECT_STREQ(TAKEN, config_verdict(&(struct measure_config){ .locks = names("&box+%zu", 256) }, 1));
	EXPECT_HAS(config_verdict(&(struct measure_config){ .locks = names("&box+%zu", 257) }, 1), "too many lock classes");
	EXPECT_STREQ(TAKEN, config_verdict(&(struct measure_config){ .sampling.holding = "each" }, 256));
	EXPECT_HAS(config_verdict(&(struct measure_config){ .sampling.holding = "each" }, 257), "more than 256 locks");
	EXPECT_STREQ("-G names more than 1024 cgroups",
		     config_verdict(&(struct measure_config){ .cgroups = names("/%zu", 1025) }, 1));
}

/* Takes over @text. */
static const char *budget_verdict(char *text)
{
	struct budget budget __cleanup(budget_deinit) = {};
	int ret = budget_parse(&budget, text, strlen(text), "FILE", &err);

	free(text);
	return ret ? err.message : TAKEN;
}

UNIT(budgets)
{
	EXPECT_STREQ(TAKEN, budget_verdict(repeated("all failed < %zu", "\n", 1000)));
	EXPECT_HAS(budget_verdict(repeated("all failed < %zu", "\n", 1001)), "at most 1000 rules");
	EXPECT_STREQ(TAKEN, budget_verdict(xasprintf("%-4096s", "all failed < 1")));
	EXPECT_HAS(budget_verdict(xasprintf("%-4097s", "all failed < 1")), "at most 4096 bytes");
}

/* Makes the file at @path that long, with a hole. */
static const char *sized(const char *path, u64 size)
{
	fclose(check_alloc(fopen(path, "w")));
	if (truncate(path, (off_t)size))
		abort();
	return path;
}

static const char *load_budget(const char *path)
{
	struct budget budget __cleanup(budget_deinit) = {};

	return budget_load(&budget, path, &err) ? err.message : TAKEN;
}

static const char *load_kallsyms(const char *path)
{
	struct symtab symtab __cleanup(symtab_deinit) = {};

	return kallsyms_read(&symtab, path, &err) ? err.message : TAKEN;
}

static const char *load_recording(const char *path)
{
	struct recording recording __recording = {};

	return recording_load(&recording, path, &err) ? err.message : TAKEN;
}

static const char *with_header(const char *path)
{
	FILE *file = check_alloc(fopen(path, "r+"));

	fputs(HEADER "}\n", file);
	fclose(file);
	return path;
}

/* At the limit, a file is read, and found to be all zeroes. */
UNIT(files)
{
	const char *path = "file";

	IN_SCRATCH_DIRECTORY();
	EXPECT_HAS(load_budget(sized(path, 16 << 20)), "NUL bytes");
	EXPECT_HAS(load_budget(sized(path, (16 << 20) + 1)), "over 16 MiB");
	EXPECT_HAS(load_budget("/dev/zero"), "over 16 MiB");
	EXPECT_HAS(load_kallsyms(sized(path, (512 << 20) + 1)), "over 512 MiB");
	EXPECT_HAS(load_recording(with_header(sized(path, max_segment_bytes()))), "line 2 is over 64 MiB");
	EXPECT_HAS(load_recording(with_header(sized(path, max_segment_bytes() + 1))), "half of this machine's memory or 16 GiB");
}

static ssize_t read_blank_lines(void *cookie, char *buffer, size_t size)
{
	memset(buffer, '\n', size);
	return (ssize_t)size;
}

UNIT(endless_stream)
{
	FILE *in = check_alloc(fopencookie(NULL, "r", (cookie_io_functions_t){ read_blank_lines }));
	struct lines lines __cleanup(lines_deinit);

	lines_init(&lines, in);
	lines.segment_size = max_segment_bytes() - 1;
	EXPECT_EQ(LINE_TOO_FAR, lines_next(&lines));
	EXPECT_GT(lines.number, 1);
	fclose(in);
}

/* Takes over @more, which goes in the header. */
static const char *recording_verdict(char *more, size_t runs)
{
	char *rows __autofree = repeated("{\"type\":\"run\",\"run\":%zu,\"key\":[],\"elapsed_ns\":1}", "\n", runs);
	char *text __autofree = xasprintf(HEADER ",\"command\":[%s]}\n%s\n" END
					  ",\"rows\":{\"run\":%zu},\"count\":0,\"total_ns\":0}", more, rows, runs);
	struct recording recording __recording = {};

	free(more);
	if (read_bytes(&recording, text, strlen(text)))
		return err.message;
	free(written(&recording));
	return TAKEN;
}

UNIT(recordings)
{
	char *commas __autofree = repeated("\\\",", "", 1 << 21);

	EXPECT_STREQ(TAKEN, recording_verdict(xstrdup(""), 1000));
	EXPECT_HAS(recording_verdict(xstrdup(""), 1001), "more than 1000 runs");
	EXPECT_STREQ(TAKEN, recording_verdict(xasprintf("\"%s\"", commas), 1));
	EXPECT_HAS(recording_verdict(repeated("{}", ",", 1 << 19), 1), "line 1 has over 1048576 values");
}

TEST_HARNESS_MAIN
