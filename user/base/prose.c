// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "base/prose.h"

static struct word format_time(u64 ns, int unit_width, bool exact)
{
	static const struct {
		u64 ns;
		const char *name;
	} units[] = {
		{ 3600 * NSEC_PER_SEC, "h" },
		{ 60 * NSEC_PER_SEC, "m" },
		{ NSEC_PER_SEC, "s" },
		{ NSEC_PER_MSEC, "ms" },
		{ NSEC_PER_USEC, "us" },
	};
	struct word word;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double count = (double)ns / (double)units[i].ns;

		if (ns >= units[i].ns) {
			snprintf(word.text, sizeof(word.text), "%.*f %-*s", exact ? 2 : count < 10, count,
				 unit_width, units[i].name);
			return word;
		}
	}
	snprintf(word.text, sizeof(word.text), "%llu ns", ns);
	return word;
}

struct word time_in_column(u64 ns)
{
	return format_time(ns, 2, true);
}

struct word time_in_prose(u64 ns)
{
	return format_time(ns, 0, true);
}

struct word time_roughly(u64 ns)
{
	return format_time(ns, 0, false);
}
