/* SPDX-License-Identifier: GPL-2.0-only */
/* Facts about the kernel's objects that its type information does not contain. */
#ifndef LOCK_KNOWN_H
#define LOCK_KNOWN_H

#include "util/types.h"

/* A cache whose structure cannot be derived from its name and size. */
struct known_cache {
	const char *cache;
	const char *structure;
	bool truncated;		/* the objects lack the end of the structure */
	const char *newer;	/* replaces @structure in kernels that have it */
};

const struct known_cache *known_cache_find(const char *cache);

/* The structure type of a global variable, which BTF does not provide. */
struct known_global {
	const char *variable;
	const char *structure;
};

/* Ends with a NULL variable. */
extern const struct known_global known_globals[];

/* Does known_globals[] list every kernel variable that contains a "struct @structure"? */
bool known_globals_cover(const char *structure);

#define MMAP_LOCK_MEMBER	"mm_struct.mmap_lock"
#define SIGLOCK_MEMBER		"sighand_struct.siglock"
#define PTL_MEMBER		"ptdesc.ptl"
#define RQ_LOCK_MEMBER		"rq.__lock"
#define ZONE_LOCK_MEMBER	"zone.lock"

#endif
