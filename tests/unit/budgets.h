/* SPDX-License-Identifier: GPL-2.0-only */
/* Parses rules, and runs "lockctl check" with them on the recording in the variable "now". */
#ifndef BUDGETS_H
#define BUDGETS_H

#include "check/parse.h"
#include "recordings.h"
#include "util/escape.h"

#define RULES_FD	102
#define RULES		"/dev/fd/102"

static struct error err;

/* The rules in their one spelling, or the error. */
static inline char *respelled(const char *typed)
{
	struct budget budget __cleanup(budget_deinit) = {};
	char *copy __autofree = xstrdup(typed);
	char *all = xstrdup("");

	if (budget_parse(&budget, copy, strlen(copy), "FILE", &err)) {
		free(all);
		return xstrdup(err.message);
	}
	for (size_t i = 0; i < budget.count; i++) {
		char *earlier __autofree = all;
		char *rule __autofree = rule_text(&budget.items[i]);

		all = xasprintf("%s%s%s", earlier, i ? "; " : "", rule);
	}
	return all;
}

static void set_rules(const char *text)
{
	FILE *out = start_file(RULES_FD);

	fputs(text, out);
	fclose(out);
}

#define CHECK(name, rules, options) \
	RUN(name, check, (set_rules(rules), publish(&now, NEW_FD), RULES " -i " NEW options))

struct verdict_case {
	const char *rule;
	int status;
	const char *output;
};

static void expect_verdicts(struct __test_metadata *_metadata, const struct verdict_case *cases,
			    size_t count, const char *options)
{
	for (size_t i = 0; i < count; i++) {
		char *words __autofree = xasprintf(RULES " -i " NEW "%s", options);

		set_rules(cases[i].rule);
		RUN(result, check, words);

		/* On one line, or it would pass for this suite's own KTAP. */
		char *said __autofree = escape_for_terminal(result.out);

		EXPECT_TRUE(cases[i].status == result.status && strstr(result.out, cases[i].output))
			TH_LOG("%s: %d: %s %s", cases[i].rule, result.status, said, result.err);
	}
}

#define EXPECT_VERDICTS(options, ...) do {					\
	const struct verdict_case cases_[] = { __VA_ARGS__ };			\
										\
	publish(&now, NEW_FD);							\
	expect_verdicts(_metadata, cases_, ARRAY_SIZE(cases_), options);	\
} while (0)

#endif
