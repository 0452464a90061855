// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "lockctl.h"
#include "util/memory.h"
#include "util/names.h"
#include "util/parse.h"

#define MAX_NAME	128
#define UNRELATED	(~(size_t)0)

/* Only known suffixes count, because Go packages and struct members also contain dots. */
static bool is_suffix(const char *word, size_t length)
{
	static const char *const suffixes[] = {
		"isra", "constprop", "part", "cold", "clone", "lto_priv", "localalias", "llvm",
		"__uniq", "specialized", "cfi", "cfi_jt",
	};

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (length == strlen(suffixes[i]) && !memcmp(word, suffixes[i], length))
			return true;
	return length && strspn(word, DIGITS) >= length;
}

size_t source_name_length(const char *name, size_t length)
{
	for (const char *dot; (dot = memrchr(name, '.', length)) && dot > name &&
	     is_suffix(dot + 1, name + length - dot - 1);)
		length = dot - name;
	return length;
}

bool symbol_is_called(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(symbol, name, length) &&
	       (!symbol[length] || source_name_length(symbol, strlen(symbol)) == length);
}

bool ends_like_a_lock(const char *name, size_t length)
{
	char *source __autofree = check_alloc(strndup(name, source_name_length(name, length)));

	return !fnmatch("*@(lock|mutex|sem|semaphore|_mtx)", source, FNM_EXTMATCH) &&
	       fnmatch("*@(block|clock|unlock)", source, FNM_EXTMATCH);
}

size_t label_function_length(const char *label)
{
	const char *plus = strrchr(label, '+');

	return plus && !strncmp(plus, "+0x", strlen("+0x")) ? (size_t)(plus - label) : strlen(label);
}

bool cache_is_kmalloc(const char *name)
{
	return !strncmp(name, LOCKCTL_SHARED_CACHE, strlen(LOCKCTL_SHARED_CACHE));
}

char *drop_kmalloc_partition(char *name)
{
	static const char *const partitions[] = { LOCKCTL_RANDOM_CACHE, LOCKCTL_PARTITION_CACHE, NULL };
	char *cache = name && *name == '&' ? name + 1 : name, *kind, *end;

	if (!cache || !has_any_prefix(cache, partitions))
		return name;
	kind = cache + strlen(LOCKCTL_SHARED_CACHE);
	end = kind + strcspn(kind, "-") + 1;
	end += strspn(end, DIGITS);
	if (*end++ == '-')
		memmove(kind, end, strlen(end) + 1);
	return name;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b), row[MAX_NAME + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			bool differ = tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
			size_t best = min_u64(diagonal + differ, min_u64(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[length];
}

/* Lower is closer. Likely typos rank before names that only contain @typed. */
static size_t distance(const char *typed, const char *name)
{
	size_t typed_length = strlen(typed), length = strlen(name);
	size_t max_typos = typed_length > 5 ? 2 : 1;

	if (length > MAX_NAME)
		return UNRELATED;
	if (length + max_typos >= typed_length && typed_length + max_typos >= length) {
		size_t edits = edit_distance(typed, name);

		if (edits <= max_typos)
			return edits;
	}
	if (typed_length > 4 && name[0] != '_' && strstr(name, typed))
		return max_typos + length - typed_length;
	return UNRELATED;
}

void closest_offer(struct closest *closest, const char *name)
{
	size_t score = distance(closest->typed, name);

	if (score == UNRELATED || (closest->count && score > closest->distance))
		return;
	if (score < closest->distance)
		closest->count = 0;
	closest->distance = score;
	for (size_t i = 0; i < closest->count; i++)
		if (!strcmp(closest->names[i], name))
			return;
	if (closest->count < MAX_SUGGESTIONS)
		closest->names[closest->count++] = name;
}

char *closest_names(const struct closest *closest)
{
	char *text = NULL;

	for (size_t i = 0; i < closest->count; i++) {
		char *before __autofree = text;

		text = xasprintf("%s%s'%s'", before ?: "", before ? " or " : "", closest->names[i]);
	}
	return text;
}
