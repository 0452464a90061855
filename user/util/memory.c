// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/escape.h"
#include "util/memory.h"

static char memory_use[PATH_MAX];

void name_memory_use(const char *name)
{
	char *safe __autofree = escape_for_terminal(name);

	snprintf(memory_use, sizeof(memory_use), " for %s", safe);
}

void *check_alloc(void *pointer)
{
	if (!pointer) {
		fprintf(stderr, "lockctl: out of memory%s\n", memory_use);
		exit(EXIT_FAILURE);
	}
	return pointer;
}

void *xzalloc(size_t size)
{
	return check_alloc(calloc(1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return check_alloc(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return check_alloc(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

void *array_grow(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = check_alloc(reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

bool u32_list_has(const struct u32_list *list, u32 value)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == value)
			return true;
	return false;
}

bool u64_list_has(const struct u64_list *list, u64 value)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == value)
			return true;
	return false;
}

bool string_list_has(const struct string_list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->items[i], text))
			return true;
	return false;
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void string_list_sort_unique(struct string_list *list)
{
	size_t kept = 0;

	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), compare_strings);
	for (size_t i = 0; i < list->count; i++) {
		if (kept && !strcmp(list->items[kept - 1], list->items[i]))
			free(list->items[i]);
		else
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
}

void string_list_deinit(struct string_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
}
