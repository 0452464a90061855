/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of locks as the module matches them, and the names that stand for a slab cache or a type. */
#ifndef LOCK_CLASS_H
#define LOCK_CLASS_H

#include "ksym/ranges.h"
#include "lock/form.h"

/* As enum lockctl_class_attr. */
struct slab_matcher {
	char cache[LOCKCTL_CACHE_LEN];	/* empty: any kmalloc cache of @shared_size */
	u32 shared_size;
	u32 offset;			/* NO_OFFSET: any */
	u64 types;
	struct range_list callers;	/* none: any */
	struct range_list addresses;	/* none: any */
	struct range_list through;	/* that may come before @callers; none: any */
	bool direct;
	bool mmap_lock;
	bool anywhere;			/* only @types counts */
};

struct slab_matcher_list {
	struct slab_matcher *items;
	size_t count;
};

/* Empty when zeroed. */
struct lock_set {
	struct u64_list addresses;
	struct slab_matcher_list classes;
};

void lock_set_deinit(struct lock_set *set);

/* Orders two struct slab_matcher by their @callers and @through. */
int compare_callers(const void *left, const void *right);

/* Add @class once for @cache, and once for each cache that it is merged with. */
void lock_set_add_cache(struct catalog *catalog, const struct slab_cache *cache, struct slab_matcher class,
			struct lock_set *set);

/* Could one lock be in both? */
bool lock_sets_overlap(struct catalog *catalog, const struct lock_set *a, const struct lock_set *b);

/* Fails unless locks can be selected by slab cache on this kernel. @name is for the message. */
int check_slabs(struct catalog *catalog, const char *name, struct error *err);

/* See struct name_form. */
bool cache_form_matches(struct catalog *catalog, const char *name);
int cache_form_select(const struct selection *selection, struct error *err);
bool cache_form_locate(struct naming *naming);
void cache_form_list(const struct name_list *list);

/* The same for a class that is the only one of its type, and so needs no type information. */
bool type_form_matches(struct catalog *catalog, const char *name);
int type_form_select(const struct selection *selection, struct error *err);
const char *type_form_identify(struct naming *naming);
void type_form_list(const struct name_list *list);

#endif
