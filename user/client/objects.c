// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <unistd.h>

#include "client/objects.h"
#include "util/clock.h"
#include "util/file.h"

/* A wait whose object was followed by more than this many others may find it forgotten. */
#define MAX_RECENT	8192

struct known_object {
	u64 lock;
	struct lock_object object;
};

static int compare_known(const void *left, const void *right)
{
	const struct known_object *a = left, *b = right;

	return compare_u64(a->lock, b->lock) ?: compare_u64(a->object.id, b->object.id);
}

static void forget(struct set *known)
{
	for (size_t i = 0; i < known->count; i++)
		lock_object_reset(&((struct known_object *)known->items[i])->object);
	set_clear(known);
}

static char *read_mountinfo(const struct objects *objects)
{
	int fd = fileno(objects->mountinfo);

	return (lseek(fd, 0, SEEK_SET) ? NULL : read_descriptor(fd, NULL)) ?: xstrdup("");
}

void objects_open(struct objects *objects)
{
	objects->mountinfo = fopen("/proc/self/mountinfo", "re");
	if (objects->mountinfo)
		mount_history_add(&objects->mounts, read_mountinfo(objects));
}

void objects_close(struct objects *objects)
{
	if (objects->mountinfo)
		fclose(objects->mountinfo);
	mount_history_deinit(&objects->mounts);
	forget(&objects->recent);
	forget(&objects->earlier);
	*objects = (struct objects){};
}

bool objects_will_forget(const struct objects *objects)
{
	return objects->recent.count >= MAX_RECENT;
}

void objects_next_drain(struct objects *objects)
{
	struct pollfd change = { objects->mountinfo ? fileno(objects->mountinfo) : -1, POLLPRI };

	if (objects->mountinfo)
		mount_history_add(&objects->mounts, poll(&change, 1, 0) ? read_mountinfo(objects) : NULL);
	objects->drained_ns = monotonic_ns();
	if (!objects_will_forget(objects))
		return;
	forget(&objects->earlier);
	objects->earlier = objects->recent;
	objects->recent = (struct set){};
}

static struct known_object key_of(const struct nlattr **attrs)
{
	return (struct known_object){
		attr_number(attrs[LOCKCTL_ROW_LOCK]), { .id = attr_number(attrs[LOCKCTL_ROW_OBJECT_ID]) },
	};
}

void objects_read(struct objects *objects, const struct nlattr **attrs)
{
	const struct known_object key = key_of(attrs);
	struct lock_object read = key.object;
	struct lockctl_object description = {};
	struct known_object *known;

	attr_copy(attrs[LOCKCTL_ROW_OBJECT], &description, sizeof(description));
	description.name[sizeof(description.name) - 1] = '\0';
	description.path[sizeof(description.path) - 1] = '\0';
	read.kind = description.kind;
	read.name = object_name(&description, &objects->mounts);
	if (!read.name)
		return;
	known = set_add(&objects->recent, &key, sizeof(key), compare_known);
	lock_object_add(&known->object, &read);
	lock_object_reset(&read);
}

void objects_add_waits(const struct objects *objects, const struct nlattr **attrs, struct lock_object *object)
{
	const struct known_object key = key_of(attrs), *known = NULL;
	struct lock_object more;

	if (key.object.id)
		known = set_find(&objects->recent, &key, compare_known) ?:
			set_find(&objects->earlier, &key, compare_known);
	more = known ? known->object : key.object;
	more.lead_ns = attr_number(attrs[LOCKCTL_ROW_TOTAL_NS]);
	more.several = attrs[LOCKCTL_ROW_SEVERAL_OBJECTS];
	more.partial = attrs[LOCKCTL_ROW_UNKNOWN_OBJECT];
	if (!known && key.object.id && key.object.id != object->id)
		more.partial = true;
	lock_object_add(object, &more);
}
