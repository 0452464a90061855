/* SPDX-License-Identifier: GPL-2.0-only */
/* What each form of lock name implements. names.c has the table of forms. */
#ifndef LOCK_FORM_H
#define LOCK_FORM_H

#include <string.h>

#include "lock/catalog.h"

struct lock_set;

#define ALL_CPUS	(-1)

struct variable_place {
	const struct symbol *symbol;
	u64 offset;
	int cpu;			/* of a per-CPU variable; ALL_CPUS for any other */
	const struct kernel_dso *later;	/* its module, if not in the initial table */
};

/* A name that is being turned into locks. */
struct selection {
	struct catalog *catalog;
	const char *name;	/* for messages: as typed, or the short name if there is one */
	const char *member;	/* the struct.member that a short name stands for; otherwise @name */
	struct lock_set *set;	/* receives the locks */
};

/* A lock that is being given its names. */
struct naming {
	struct catalog *catalog;
	struct lock *lock;
	const struct slab_cache *cache;		/* its cache, if sysfs lists it and it is not shared */
	struct variable_place place;		/* its variable, if the symbol is not NULL */
	struct string_list members;		/* struct.member names that become aliases */
};

/* The names that are being listed. */
struct name_list {
	struct catalog *catalog;
	const char *prefix;
	struct string_list *names;
};

/* Only select() is required, together with either @short_name and @member, or matches(). */
struct name_form {
	/* A well-known lock is selected by either name, and printed and listed by the short one. */
	const char *short_name;
	const char *member;

	/* From a name to locks. */
	bool (*matches)(struct catalog *catalog, const char *name);
	int (*select)(const struct selection *selection, struct error *err);

	/* From a lock to its names. Name it after the memory that it is in, or return false. */
	bool (*locate)(struct naming *naming);
	/* After that, return the struct.member that it certainly is, or NULL. */
	const char *(*identify)(struct naming *naming);

	/* Pass each name of this form to name_list_add(). */
	void (*list)(const struct name_list *list);
};

static inline bool name_list_wants(const struct name_list *list, const char *name)
{
	return !strncmp(name, list->prefix, strlen(list->prefix));
}

static inline void name_list_add(const struct name_list *list, const char *name)
{
	if (name_list_wants(list, name))
		*append(list->names) = xstrdup(name);
}

#endif
