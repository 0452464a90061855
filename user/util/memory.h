/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation and growable arrays. If memory runs out the tool exits, which ends its capture. */
#ifndef UTIL_MEMORY_H
#define UTIL_MEMORY_H

#include <stdarg.h>
#include <stdlib.h>

#include "util/types.h"

/* Returns @pointer, or exits if it is NULL. */
void *check_alloc(void *pointer) __attribute__((__returns_nonnull__));

/* From now on, the message of that exit names this file. */
void name_memory_use(const char *name);

void *xzalloc(size_t size);
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) __printf(1, 2);
char *xvasprintf(const char *format, va_list arguments) __printf(1, 0);

/* Add a zeroed element at index @count. @array must only ever have grown through this. */
void *array_grow(void *array, size_t count, size_t size);

/* Append a zeroed element to @list, which has members items and count, and point to it. */
#define append(list) ({									\
	__typeof__(list) list_ = (list);						\
	list_->items = array_grow(list_->items, list_->count, sizeof(__typeof__(*list_->items))); \
	&list_->items[list_->count++];							\
})

struct u32_list {
	u32 *items;
	size_t count;
};

struct u64_list {
	u64 *items;
	size_t count;
};

/* Owns its strings. */
struct string_list {
	char **items;
	size_t count;
};

bool u32_list_has(const struct u32_list *list, u32 value);
bool u64_list_has(const struct u64_list *list, u64 value);
bool string_list_has(const struct string_list *list, const char *text);
void string_list_sort_unique(struct string_list *list);
void string_list_deinit(struct string_list *list);

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

/* Frees a local pointer when it goes out of scope. */
#define __autofree	__cleanup(free_indirect)

/* Binary search: how many of @count ascending numbers, @stride bytes apart, are at most @limit? */
static inline size_t count_at_most(const void *first, size_t stride, size_t count, u64 limit)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const u64 *)((const char *)first + middle * stride) <= limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The same by the u64 @member of the items of @list, which has members items and count. */
#define items_at_most(list, member, limit) ({						\
	__typeof__(list) list_ = (list);						\
	list_->count ? count_at_most(&list_->items->member, sizeof(*list_->items),	\
				     list_->count, limit) : 0;				\
})

#endif
