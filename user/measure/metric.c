// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "measure/metric.h"
#include "util/parse.h"

/* POSIX has no \d, but everybody types it. */
static char *expand_digit_class(const char *pattern)
{
	char *expanded = xzalloc(3 * strlen(pattern) + 1), *to = expanded;
	const char *list = NULL;

	for (const char *from = pattern; *from; from++) {
		if (from[0] == '\\' && from[1] == 'd') {
			to = stpcpy(to, list ? "0-9" : "[0-9]");
			from++;
			continue;
		}
		if (*from == '\\' && from[1] && !list)
			*to++ = *from++;
		else if (*from == '[' && !list)
			list = from + 1 + (from[1] == '^');
		else if (*from == ']' && list && from > list && from[-1] != ':')
			list = NULL;
		*to++ = *from;
	}
	return expanded;
}

int metric_init(struct metric *metric, const char *pattern, struct error *err)
{
	char *expanded __autofree = expand_digit_class(pattern);
	int code = regcomp(&metric->regex, expanded, REG_EXTENDED);
	char cause[128];

	if (code) {
		regerror(code, &metric->regex, cause, sizeof(cause));
		return fail_usage(err, "--metric: '%s' is not an extended regular expression: %s", pattern,
				  cause);
	}
	metric->pattern = pattern;
	return 0;
}

void metric_deinit(struct metric *metric)
{
	if (metric->pattern)
		regfree(&metric->regex);
	free(metric->match);
}

void metric_scan(struct metric *metric, const char *line)
{
	regmatch_t groups[2];
	const regmatch_t *found;

	if (!metric->pattern || regexec(&metric->regex, line, ARRAY_SIZE(groups), groups, 0))
		return;
	found = &groups[groups[1].rm_so >= 0];
	free(metric->match);
	metric->match = check_alloc(strndup(line + found->rm_so, found->rm_eo - found->rm_so));
}

int metric_take(struct metric *metric, double *figure, struct error *err)
{
	char *match __autofree = metric->match;
	const char *number, *rest;

	metric->match = NULL;
	if (!match)
		return fail(err, "--metric '%s' matches no line of the command's output", metric->pattern);
	number = match + strcspn(match, DIGITS);
	if (*number && number > match && number[-1] == '.')
		number--;
	rest = parse_figure(number, figure);
	if (!rest)
		return fail(err, "--metric '%s' matches '%s', which has no number such as 1234.5; put the number in parentheses",
			    metric->pattern, match);
	if (strpbrk(rest, DIGITS))
		return fail(err, "--metric '%s' matches '%s', which has several numbers; put only the right one in parentheses",
			    metric->pattern, match);
	if (*figure < 1 / MAX_FIGURE || (number > match && number[-1] == '-'))
		return fail(err, "--metric '%s' matches '%s', but the metric must be above 0",
			    metric->pattern, match);
	return 0;
}
