// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lock/caches.h"
#include "lockctl.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/set.h"

static int compare_names(const void *left, const void *right)
{
	const struct slab_cache *a = left, *b = right;

	return strcmp(a->name, b->name);
}

/* A cache that can be merged is a link to a directory whose name starts with a colon. */
static void add_entry(struct slab_caches *caches, int directory, const char *name)
{
	char target[NAME_MAX + 1] = "";

	if (*name == '.' || *name == ':')
		return;
	*append(caches) = (struct slab_cache){
		.name = xstrdup(name),
		.merge_key = xstrdup(readlinkat(directory, name, target, NAME_MAX) > 0 ? target : name),
	};
}

/* sysfs gives a new inode number to a cache that is recreated under its old name. */
static u64 fingerprint_of(DIR *listing)
{
	const struct dirent *entry;
	u64 hash = 0;

	while ((entry = readdir(listing))) {
		hash = hash_more(hash, entry->d_ino);
		for (const char *at = entry->d_name; *at; at++)
			hash = hash_more(hash, (unsigned char)*at);
	}
	rewinddir(listing);
	return hash;
}

void caches_read(struct slab_caches *caches, const char *directory)
{
	DIR *listing = opendir(directory);
	u64 fingerprint = listing ? fingerprint_of(listing) : 0;
	const struct dirent *entry;

	caches->directory = directory;
	if (fingerprint != caches->fingerprint) {
		caches_deinit(caches);
		caches->fingerprint = fingerprint;
		while (listing && (entry = readdir(listing)))
			add_entry(caches, dirfd(listing), entry->d_name);
		if (caches->count)
			qsort(caches->items, caches->count, sizeof(*caches->items), compare_names);
	}
	if (listing)
		closedir(listing);
}

void caches_deinit(struct slab_caches *caches)
{
	for (size_t i = 0; i < caches->count; i++) {
		free(caches->items[i].name);
		free(caches->items[i].merge_key);
	}
	free(caches->items);
	free(caches->kmalloc_sizes.items);
	caches->kmalloc_sizes = (struct u32_list){};
	caches->items = NULL;
	caches->count = 0;
	caches->fingerprint = 0;
}

struct slab_cache *caches_find(const struct slab_caches *caches, const char *name)
{
	struct slab_cache *found = NULL;

	for (size_t i = 0; i < caches->count; i++) {
		if (strncmp(caches->items[i].name, name, LOCKCTL_CACHE_LEN - 1) != 0)
			continue;
		if (found)
			return NULL;
		found = &caches->items[i];
	}
	return found;
}

struct slab_cache *caches_next_merged(const struct slab_caches *caches, const struct slab_cache *cache,
				      const struct slab_cache *previous)
{
	for (size_t i = previous ? previous - caches->items + 1 : 0; i < caches->count; i++)
		if (!strcmp(caches->items[i].merge_key, cache->merge_key))
			return &caches->items[i];
	return NULL;
}

bool cache_is_merged(const struct slab_caches *caches, const struct slab_cache *cache)
{
	return caches_next_merged(caches, cache, caches_next_merged(caches, cache, NULL));
}

u32 cache_object_size(const struct slab_caches *caches, struct slab_cache *cache)
{
	if (!cache->object_size) {
		char *path __autofree = xasprintf("%s/%s/object_size", caches->directory, cache->name);
		char *text __autofree = read_file(path, NULL);

		cache->object_size = text ? strtoul(text, NULL, 10) : 0;
	}
	return cache->object_size;
}

/* The other kinds, such as "kmalloc-cg-SIZE", have the same sizes as "kmalloc-SIZE". */
static void list_kmalloc_sizes(struct slab_caches *caches)
{
	for (size_t i = 0; i < caches->count; i++) {
		struct slab_cache *cache = &caches->items[i];

		if (cache_is_kmalloc(cache->name) &&
		    isdigit((unsigned char)cache->name[strlen(LOCKCTL_SHARED_CACHE)]))
			*append(&caches->kmalloc_sizes) = cache_object_size(caches, cache);
	}
}

u32 caches_kmalloc_size(struct slab_caches *caches, u64 size)
{
	const struct u32_list *sizes = &caches->kmalloc_sizes;
	u32 best = 0;

	if (!sizes->count)
		list_kmalloc_sizes(caches);
	for (size_t i = 0; i < sizes->count; i++)
		if (sizes->items[i] >= size && (!best || sizes->items[i] < best))
			best = sizes->items[i];
	return best;
}
