/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the slab object that contains an address, without debug information. */
#ifndef LOCKCTL_LOCK_SLAB_H
#define LOCKCTL_LOCK_SLAB_H

#include <linux/string.h>

#include "lockctl.h"

struct slab_location {
	const char *cache;		/* NULL outside slab objects; valid as long as the object */
	u32 object_size;
	u32 offset;
	const unsigned long *tag_ptr;	/* a word that changes when the page is reused, or NULL */
};

/*
 * Called once, at module load. Returns 0 or -ENOMEM. If the layout remains unknown, no address
 * is reported as being in a slab. Sleeps.
 */
int lc_slab_probe_layout(void);
bool lc_slab_layout_is_known(void);

/* The result is right only if @address stays allocated during the call. Any context. */
struct slab_location lc_slab_locate(unsigned long address);

/* Inspects the object, since mm_struct's cache can be merged with any other. Same constraints. */
bool lc_is_like_mmap_lock(unsigned long address, const struct slab_location *loc);

static inline bool cache_is_shared(const char *cache)
{
	return str_has_prefix(cache, LOCKCTL_SHARED_CACHE);
}

#endif
