/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers, times and lists as people type them. */
#ifndef UTIL_PARSE_H
#define UTIL_PARSE_H

#include "util/error.h"
#include "util/memory.h"

/* Parses all of @text, with no sign or spaces. @base is 10, or 16 with an optional 0x. */
bool parse_u64(const char *text, int base, u64 *value);

/* Decimal, or hex after 0x. */
bool parse_offset(const char *text, u64 *value);

#define BAD_OFFSET_FORMAT	"the offset in '%s' is not a number such as 16 or 0x10"

/* @prefixes ends with NULL, and each has at least two characters. */
bool has_any_prefix(const char *name, const char *const *prefixes);

int parse_number(const char *text, u32 min, u32 max, u32 *value, struct error *err);

#define DIGITS		"0123456789"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* Larger than any benchmark's result, and small enough for sums of doubles. */
#define MAX_FIGURE	1e30

/* Reads a number such as 12, .5, 1,234.5 or 2e6, and returns what follows; NULL if none starts here. */
const char *parse_figure(const char *text, double *figure);

/* The nanoseconds in a unit such as "us", "msec" or "Hours"; 0 if @name is not a unit. */
u64 time_unit_ns(const char *name);

/* Such as 250us or 1.5s. A bare number counts units of @bare_ns. */
int parse_time(const char *text, u64 bare_ns, u64 *ns, struct error *err);

/* Enough to list every CPU separately. */
#define MAX_LIST_ITEMS	8192

/* Append the items of a comma list, without the spaces around them. None may be empty. */
int parse_list(const char *text, struct string_list *list, struct error *err);

/* Append CPUs such as 0,4-7, each only once. @cpus is empty, or was filled by this. */
int parse_cpus(const char *text, struct u32_list *cpus, struct error *err);

#endif
