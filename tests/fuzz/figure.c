// SPDX-License-Identifier: GPL-2.0-only
/* The first line is a --metric, and the rest is a command's output or a file of --progress. */
#include <string.h>

#include "measure/metric.h"
#include "fuzz/fuzz.h"
#include "measure/progress.h"
#include "util/parse.h"

#define MAX_PATTERN	24

/* Repeats of repeats, and references back, cost the C library exponential time. */
static bool is_cheap(const char *pattern)
{
	size_t repeats = 0;

	for (const char *at = pattern; *at; at++) {
		repeats += !!strchr("*+?", *at);
		if (*at == '{' || (*at == '\\' && at[1] != 'd'))
			return false;
	}
	return repeats <= 2 && strlen(pattern) <= MAX_PATTERN;
}

static bool scan(const char *pattern, char *lines)
{
	struct metric metric __cleanup(metric_deinit) = {};
	struct error err = {};
	double figure;

	if (metric_init(&metric, pattern, &err))
		return refused(&err);
	while (lines)
		metric_scan(&metric, strsep(&lines, "\n"));
	if (metric_take(&metric, &figure, &err))
		return refused(&err);
	REQUIRE(figure > 0 && figure <= MAX_FIGURE);
	return true;
}

static bool run(const char *bytes, size_t size)
{
	char *text __autofree = copy_input(bytes, min_u64(size, 256));
	char *rest = text;
	const char *pattern = strsep(&rest, "\n");
	double count;

	if (rest && parse_progress(rest, &count) == READING_DONE)
		REQUIRE(count >= 0 && count <= MAX_FIGURE);
	return is_cheap(pattern) && scan(pattern, rest);
}

static void seed(struct inputs *seeds)
{
	add_text(seeds, "([\\d,.]+) ops\nwarming up\n1,234.5 ops/s\n");
	add_text(seeds, "[^[:alpha:] ]+\n" BYTE_ORDER_MARK " 2e6 done\r");
	add_text(seeds, "t=.\\d\nt=.5");
}

const struct target figure_target = { "figure", run, seed };
