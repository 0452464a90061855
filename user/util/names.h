/* SPDX-License-Identifier: GPL-2.0-only */
/* Names as text: those of symbols and kmalloc caches, and suggestions for a mistyped one. */
#ifndef UTIL_NAMES_H
#define UTIL_NAMES_H

#include "util/types.h"

/*
 * The length of the first @length bytes of @name without compiler suffixes such as ".llvm.123",
 * ".lto_priv.0" or ".isra.0".
 */
size_t source_name_length(const char *name, size_t length);

/* Is @symbol called @name, in the symbol table or in the source? */
bool symbol_is_called(const char *symbol, const char *name);

/* No lock is larger, even with lockdep's fields and the padding after it. */
#define MAX_LOCK_SIZE	512

/* Symbols have no types. Do the first @length bytes of @name end in "lock", "mutex" or the like? */
bool ends_like_a_lock(const char *name, size_t length);

/* The length of the function in "function+0x1f". A Rust function can have a '+' of its own. */
size_t label_function_length(const char *label);

/* Is it a kmalloc cache, which objects of any type share? */
bool cache_is_kmalloc(const char *name);

/* A lock of an unknown type is named by this and the function that takes it. */
#define CALLER_PREFIX	"lock@"

/*
 * An object's kmalloc partition changes with each boot or build, so all partitions get one name.
 * Shortens @name, a slab cache or a LOCK, in place: "&kmalloc-rnd-07-192+0x8" becomes
 * "&kmalloc-192+0x8". Returns @name, which may be NULL.
 */
char *drop_kmalloc_partition(char *name);

#define MAX_SUGGESTIONS	3

/* The names closest to @typed, which are not copied. The caller sets @typed and zeroes the rest. */
struct closest {
	const char *typed;
	const char *names[MAX_SUGGESTIONS];
	size_t count;
	size_t distance;
};

void closest_offer(struct closest *closest, const char *name);

/* A new string, "'a' or 'b'", or NULL if none was close. */
char *closest_names(const struct closest *closest);

#endif
