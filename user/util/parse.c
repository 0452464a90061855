// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "lockctl.h"
#include "util/parse.h"

#define SPACES	" \t\r\n"

bool parse_u64(const char *text, int base, u64 *value)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, base);
	return !errno && !*end;
}

bool parse_offset(const char *text, u64 *value)
{
	return parse_u64(text, strncasecmp(text, "0x", 2) ? 10 : 16, value);
}

bool has_any_prefix(const char *name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (name[0] == (*prefixes)[0] && name[1] == (*prefixes)[1] &&
		    !strncmp(name, *prefixes, strlen(*prefixes)))
			return true;
	return false;
}

int parse_number(const char *text, u32 min, u32 max, u32 *value, struct error *err)
{
	u64 number;

	if (!parse_u64(text, 10, &number) || number < min || number > max)
		return fail_usage(err, "'%s' is not a whole number from %u to %u",
				  text, min, max);
	*value = number;
	return 0;
}

static bool is_thousands(const char *at)
{
	return *at == ',' && strspn(at + 1, DIGITS) == 3;
}

const char *parse_figure(const char *text, double *figure)
{
	char *plain __autofree = xzalloc(strlen(text) + 1);
	const char *rest = text + strspn(text, DIGITS);
	char *to = mempcpy(plain, text, rest - text), *end;

	if (rest == text && !(*text == '.' && isdigit((unsigned char)text[1])))
		return NULL;
	for (; is_thousands(rest); rest += 4)
		to = mempcpy(to, rest + 1, 3);
	/* strtod() would go on to read hex. */
	memcpy(to, rest, strspn(rest, DIGITS ".eE+-"));
	*figure = strtod(plain, &end);
	rest += end - to;
	/* A remaining comma may be a decimal comma, and stopping there would give a wrong number. */
	return *figure > MAX_FIGURE || (*rest == ',' && isdigit((unsigned char)rest[1])) ? NULL : rest;
}

u64 time_unit_ns(const char *name)
{
	static const struct {
		const char *pattern;
		u64 ns;
	} units[] = {
		{ "ns|nsec?(s)|nanosecond?(s)", 1 },
		{ "@(u|\u00b5|\u03bc|\u039c)@(s|sec?(s))|microsecond?(s)", NSEC_PER_USEC },
		{ "ms|msec?(s)|millisecond?(s)", NSEC_PER_MSEC },
		{ "s|sec?(s)|second?(s)", NSEC_PER_SEC },
		{ "m|min?(s)|minute?(s)", 60 * NSEC_PER_SEC },
		{ "h|hr?(s)|hour?(s)", 3600 * NSEC_PER_SEC },
		{ "d|day?(s)", 86400 * NSEC_PER_SEC },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		char *pattern __autofree = xasprintf("@(%s)", units[i].pattern);

		if (!fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD))
			return units[i].ns;
	}
	return 0;
}

int parse_time(const char *text, u64 bare_ns, u64 *ns, struct error *err)
{
	size_t length = strspn(text, DIGITS ".");
	char *digits __autofree = check_alloc(strndup(text, length));
	const char *name = text + length + strspn(text + length, " ");
	u64 unit = *name ? time_unit_ns(name) : bare_ns;
	char *end;
	long double value = strtold(digits, &end) * unit + 0.5L;

	if (*text == '-')
		return fail_usage(err, "'%s' is negative; a time must be 0 or more", text);
	if (!length || *end || !unit)
		return fail_usage(err, "'%s' is not a time such as 500ns, 20us, 1.5ms or 2s", text);
	if (value >= 0x1p63L)
		return fail_usage(err, "'%s' is too long a time", text);
	*ns = (u64)value;
	return 0;
}

int parse_list(const char *text, struct string_list *list, struct error *err)
{
	for (const char *item = text;; item++) {
		const char *end = strchrnul(item, ',');
		size_t length;

		item += strspn(item, SPACES);
		for (length = end - item; length && strchr(SPACES, item[length - 1]);)
			length--;
		if (!length)
			return fail_usage(err, "the list '%s' has an empty item", text);
		if (list->count == MAX_LIST_ITEMS)
			return fail_usage(err, "at most %d can be given", MAX_LIST_ITEMS);
		*append(list) = check_alloc(strndup(item, length));
		if (!*end)
			return 0;
		item = end;
	}
}

static int parse_cpu_range(char *text, u32 *first, u32 *last, struct error *err)
{
	char *dash = strchr(text + 1, '-');

	if (dash)
		*dash = '\0';
	if (parse_number(text, 0, LOCKCTL_MAX_CPUS - 1, first, err))
		return -1;
	return parse_number(dash ? dash + 1 : text, *first, LOCKCTL_MAX_CPUS - 1, last, err);
}

int parse_cpus(const char *text, struct u32_list *cpus, struct error *err)
{
	struct string_list ranges __cleanup(string_list_deinit) = {};
	bool listed[LOCKCTL_MAX_CPUS] = {};
	u32 first, last;

	for (size_t i = 0; i < cpus->count; i++)
		listed[cpus->items[i]] = true;
	if (parse_list(text, &ranges, err))
		return -1;
	for (size_t i = 0; i < ranges.count; i++) {
		if (parse_cpu_range(ranges.items[i], &first, &last, err))
			return -1;
		for (u32 cpu = first; cpu <= last; cpu++) {
			if (!listed[cpu])
				*append(cpus) = cpu;
			listed[cpu] = true;
		}
	}
	return 0;
}
