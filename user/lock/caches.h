/* SPDX-License-Identifier: GPL-2.0-only */
/* The slab caches, as sysfs lists them. */
#ifndef LOCK_CACHES_H
#define LOCK_CACHES_H

#include "util/memory.h"
#include "util/names.h"

#define SLAB_DIRECTORY	"/sys/kernel/slab"

struct slab_cache {
	char *name;
	char *merge_key;	/* equal for caches that the kernel has merged */
	u32 object_size;	/* 0 until cache_object_size() */
};

/* Sorted by name. Empty when zeroed. */
struct slab_caches {
	const char *directory;
	struct slab_cache *items;
	size_t count;
	struct u32_list kmalloc_sizes;	/* empty until caches_kmalloc_size() */
	u64 fingerprint;	/* a hash of the directory listing */
};

/* Reread @caches from @directory, which need not exist. Cheap if nothing has changed. */
void caches_read(struct slab_caches *caches, const char *directory);
void caches_deinit(struct slab_caches *caches);

/* @name may be truncated, as the module truncates it. NULL unless exactly one cache matches. */
struct slab_cache *caches_find(const struct slab_caches *caches, const char *name);

/* Iterate over @cache and the caches that are merged with it. @previous is NULL at first. */
struct slab_cache *caches_next_merged(const struct slab_caches *caches, const struct slab_cache *cache,
				      const struct slab_cache *previous);

bool cache_is_merged(const struct slab_caches *caches, const struct slab_cache *cache);

/* 0 if it cannot be read. */
u32 cache_object_size(const struct slab_caches *caches, struct slab_cache *cache);

/* The object size of the cache from which kmalloc() serves @size bytes, or 0 if there is none. */
u32 caches_kmalloc_size(struct slab_caches *caches, u64 size);

#endif
