// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "check/parse.h"
#include "fuzz/fuzz.h"

/* What "check --init" and KTAP print must be a rule, and the same one. */
static void require_round_trip(const struct rule *rule)
{
	char *text __autofree = rule_text(rule);
	struct rule again = {};
	struct error err;

	REQUIRE(!rule_parse(&again, text, &err));
	REQUIRE(!strcmp(rule->name ?: "", again.name ?: ""));
	REQUIRE(again.kind == rule->kind && again.field == rule->field && again.per == rule->per &&
		again.hold_field == rule->hold_field && again.types == rule->types &&
		again.growth == rule->growth && again.relation == rule->relation &&
		again.figure == rule->figure && again.beyond_noise == rule->beyond_noise);
	free(again.name);
}

static bool run(const char *bytes, size_t size)
{
	static const char *const commands[] = {
		"check @ -i tests/data/version1.data --baseline tests/data/version1.data",
		"check @ --json -i tests/fuzz/busy.data --baseline tests/fuzz/busy.data",
		"check @ -i tests/data/version1-samples.data --baseline tests/data/version1-samples.data",
	};
	struct budget budget __cleanup(budget_deinit) = {};
	char *text __autofree = copy_input(bytes, size);
	struct error err = {};

	if (budget_parse(&budget, text, size, "FILE", &err))
		return refused(&err);
	for (size_t i = 0; i < budget.count; i++)
		require_round_trip(&budget.items[i]);
	REQUIRE(run_command(commands[size % ARRAY_SIZE(commands)], as_file(bytes, size)) != STATUS_USAGE);
	return true;
}

static void seed(struct inputs *seeds)
{
	char *copy __autofree = NULL;

	add_files(seeds, "tests/fuzz/every.budgets");
	copy = xstrdup(seeds->items[0].bytes);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		if (*line && *line != '#')
			add_text(seeds, line);
	add_text(seeds, "\ufeffALL\xc2\xa0spin < 1\u00b5s\r\nall failed <= 0\r");
}

const struct target budget_target = { "budget", run, seed };
