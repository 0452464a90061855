// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "lockctl.h"
#include "locks/caches.h"

static int compare_names(const void *left, const void *right)
{
	const struct cache *a = left, *b = right;

	return strcmp(a->name, b->name);
}

/* A cache that can be merged is a link to a directory whose name starts with a colon. */
static void add_entry(struct caches *caches, int directory, const char *name)
{
	char target[NAME_MAX + 1] = "";

	if (*name == '.' || *name == ':')
		return;
	*append(caches) = (struct cache){
		.name = xstrdup(name),
		.pool = xstrdup(readlinkat(directory, name, target, NAME_MAX) > 0 ? target : name),
	};
}

void caches_read(struct caches *caches, const char *directory)
{
	DIR *listing = opendir(directory);
	const struct dirent *entry;

	caches_deinit(caches);
	caches->directory = directory;
	if (!listing)
		return;
	while ((entry = readdir(listing)))
		add_entry(caches, dirfd(listing), entry->d_name);
	closedir(listing);
	if (caches->count)
		qsort(caches->items, caches->count, sizeof(*caches->items), compare_names);
}

void caches_deinit(struct caches *caches)
{
	for (size_t i = 0; i < caches->count; i++) {
		free(caches->items[i].name);
		free(caches->items[i].pool);
	}
	free(caches->items);
	caches->items = NULL;
	caches->count = 0;
}

struct cache *caches_find(const struct caches *caches, const char *name)
{
	struct cache *found = NULL;

	for (size_t i = 0; i < caches->count; i++) {
		if (strncmp(caches->items[i].name, name, LOCKCTL_CACHE_LEN - 1) != 0)
			continue;
		if (found)
			return NULL;
		found = &caches->items[i];
	}
	return found;
}

struct cache *caches_next_merged(const struct caches *caches, const struct cache *cache,
				 const struct cache *previous)
{
	for (size_t i = previous ? previous - caches->items + 1 : 0; i < caches->count; i++)
		if (!strcmp(caches->items[i].pool, cache->pool))
			return &caches->items[i];
	return NULL;
}

u32 cache_object_size(const struct caches *caches, struct cache *cache)
{
	if (!cache->object_size) {
		char *path __autofree = xasprintf("%s/%s/object_size", caches->directory, cache->name);
		char *text __autofree = read_file(path, NULL);

		cache->object_size = text ? strtoul(text, NULL, 10) : 0;
	}
	return cache->object_size;
}

bool cache_is_shared(const char *name)
{
	return !strncmp(name, LOCKCTL_SHARED_CACHE, strlen(LOCKCTL_SHARED_CACHE));
}
