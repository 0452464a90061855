/* SPDX-License-Identifier: GPL-2.0-only */
/* Names for the lock types of lockctl.h, which are perf's if it has one. A set of types has bit N for type N. */
#ifndef UTIL_LOCKTYPE_H
#define UTIL_LOCKTYPE_H

#include "util/error.h"
#include "util/memory.h"

/* With its mode: "rwsem:R". */
const char *locktype_name(u32 type);

/* Without its mode: "rwsem". */
const char *locktype_family(u32 type);

/* The lowest type with the same family as @type, and the set of all those. */
u32 locktype_first_of_family(u32 type);
u64 locktype_all_of_family(u32 type);

/* All types that share a family with one of @types. */
u64 locktype_families(u64 types);

/* Some types have only one lock class, such as "sock.sk_lock". NULL or 0 for any other. */
const char *locktype_only_class(u32 type);
u64 locktype_of_class(const char *class);

/* The most exact name that fits all of @types, or "mixed". */
const char *locktype_describe(u64 types);

/* A new string such as "spinlock, rwsem"; NULL if @types is empty. */
char *locktype_list_families(u64 types);

/* Add the types that @name stands for to @types. */
int locktype_parse(const char *name, u64 *types, struct error *err);

/* Append the names that locktype_parse() accepts, except aliases. */
void locktype_list(struct string_list *names);

#endif
