/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbols, slab caches and type information from which locks are named. Naming a lock and
 * selecting locks by name both use this, so that a name means the same in both directions.
 */
#ifndef LOCK_CATALOG_H
#define LOCK_CATALOG_H

#include "ksym/symbols.h"
#include "lock/caches.h"
#include "lock/functions.h"
#include "lock/known.h"
#include "recording/recording.h"
#include "types/types.h"

#define NO_OFFSET	(~0U)

#define NO_TYPES_MESSAGE \
	"build the kernel with CONFIG_DEBUG_INFO_BTF, or pass a --vmlinux that has DWARF"

/* What the module reports from the kernel headers that it was built with. */
struct lock_offsets {
	bool slab_classes;	/* it can look up the slab cache of an address */
	u32 mmap_lock;		/* offsets in their structures, or NO_OFFSET */
	u32 siglock;
	u32 rq_lock;
	struct u64_list zone_locks;
};

/* The names of a lock, kept for the next lock with the same identity. */
struct cached_names {
	struct lock_identity identity;	/* in a slab object, without the address */
	bool unlike_mmap_lock;
	bool named_by_callers;
	struct lock_names names;
};

/* The caller sets the first group, and leaves the rest zeroed. */
struct catalog {
	const struct symbols *symbols;
	const struct lock_offsets *lock_offsets;
	const char *slab_directory;
	const char *vmlinux;		/* may be NULL */
	bool callers_unknown;		/* stacks do not start at the lock's caller */
	struct kernel_functions functions;	/* only the decoder of its code, and how to read that */

	struct slab_caches caches;
	struct types *types;
	struct types *dwarf;		/* for variables, if @types is BTF and @vmlinux is set */
	bool looked_for_types;
	struct lock_member fallback_member;
	struct layout fallback_layout;
	struct set variable_names;	/* of struct cached_names, like the next */
	struct set object_names;
	u64 names_fingerprint;		/* of @caches when @object_names was filled */
	struct set precedents;		/* see infer.c */
	struct string_list members;	/* the struct.member names that were selected */
	struct string_list searched;	/* the caches that existed at that time */
	u64 searched_fingerprint;	/* of the listing that was last compared with them */
	struct string_list warnings;	/* about locks that a selected name leaves out */
};

void catalog_deinit(struct catalog *catalog);

/* Loaded on first use, which can take seconds. NULL if there are none. */
struct types *catalog_types(struct catalog *catalog);

/* Needs the types. NULL without those, or without a way to read and decode the kernel's code. */
struct kernel_functions *catalog_functions(struct catalog *catalog);

/* Does the module that has @symbol come with types? Cheap, unlike catalog_types(). */
bool catalog_may_describe(const struct symbol *symbol);

/* Read on first use. */
struct slab_caches *catalog_caches(struct catalog *catalog);

/* Reread the caches on their next use. */
void catalog_invalidate_caches(struct catalog *catalog);

/* Empty a set of struct cached_names. */
void cached_names_clear(struct set *set);

/* Add the warning "'@name' leaves out ...", which @format completes. */
void catalog_warn_excluded(struct catalog *catalog, const char *name, const char *format, ...) __printf(3, 4);

/* Record that the struct.member @member was searched for in all current caches. */
void catalog_add_member(struct catalog *catalog, const char *member);

/* Warn about caches that were created since then. Reads sysfs only if a member was selected. */
void catalog_warn_new_caches(struct catalog *catalog);

/* The layout of "struct @name", or NULL. Valid until the next call of this or catalog_layout(). */
const struct layout *catalog_structure(struct catalog *catalog, const char *name);

/* The layout of the objects in @cache, or NULL. Valid for as long as that of catalog_structure(). */
const struct layout *catalog_layout(struct catalog *catalog, struct slab_cache *cache);

/* Does "struct @structure" have a slab cache apart from those of kmalloc()? */
bool catalog_has_cache_for(struct catalog *catalog, const char *structure);

/* The name of the lock at @offset of @layout with one of @types. NULL if there are none or several. */
const char *layout_member_at(const struct layout *layout, u64 offset, u64 types);

/* The same for @cache and all caches merged with it. Also NULL if any of their layouts is unknown. */
const char *catalog_member_at(struct catalog *catalog, const struct slab_cache *cache, u64 offset,
			      u64 types);

/* Could this be an mmap_lock? The module can verify that even if mm_struct's cache is merged. */
bool catalog_allows_mmap_lock(struct catalog *catalog, const struct slab_cache *cache, u64 offset,
			      u64 types);

/* A new string: "&cache", or "&one|other" if it is merged. */
char *catalog_cache_name(struct catalog *catalog, const struct slab_cache *cache);

/* The offset of the lock in the variable "runqueues", or NO_OFFSET. */
u32 catalog_rq_lock(struct catalog *catalog);

#define RUNQUEUES	"runqueues"

#endif
