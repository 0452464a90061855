// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "recording/object.h"
#include "util/memory.h"

static void take_name(struct lock_object *object, const struct lock_object *from)
{
	object->id = from->id;
	object->kind = from->kind;
	if (object->name && !strcmp(object->name, from->name))
		return;
	free(object->name);
	object->name = xstrdup(from->name);
}

/* A file can be renamed, and a process can exec. */
static bool is_same(const struct lock_object *a, const struct lock_object *b)
{
	return (a->id && a->id == b->id) || !strcmp(a->name, b->name);
}

void lock_object_add(struct lock_object *object, const struct lock_object *more)
{
	object->several |= more->several;
	object->partial |= more->partial;
	if (!more->name)
		return;
	if (!object->name || is_same(object, more)) {
		object->lead_ns = min_u64(object->lead_ns + more->lead_ns, ~0ULL / 2);
		/* The latest name counts, unless the file has lost its path. */
		if (!object->name || *object->name != '/' || *more->name == '/')
			take_name(object, more);
		return;
	}
	object->several = true;
	if (more->lead_ns <= object->lead_ns) {
		object->lead_ns -= more->lead_ns;
		return;
	}
	object->lead_ns = more->lead_ns - object->lead_ns;
	take_name(object, more);
}

void lock_object_reset(struct lock_object *object)
{
	free(object->name);
	*object = (struct lock_object){};
}

char *lock_object_text(const struct lock_object *object)
{
	if (!object->name)
		return NULL;
	return xasprintf("%s%s", object->several ? "several, such as " : object->partial ? "in part " : "",
			 object->name);
}
