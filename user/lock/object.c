// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "lock/object.h"
#include "lock/variable.h"

void mount_history_add(struct mount_history *history, char *mountinfo)
{
	struct mounts *older = history->older;

	mounts_deinit(&older[OLDER_MOUNT_TABLES - 1]);
	memmove(older + 1, older, (OLDER_MOUNT_TABLES - 1) * sizeof(*older));
	older[0] = mountinfo ? history->now : (struct mounts){};
	if (!mountinfo)
		return;
	history->now = (struct mounts){};
	mounts_parse(&history->now, mountinfo);
}

void mount_history_deinit(struct mount_history *history)
{
	mounts_deinit(&history->now);
	for (size_t i = 0; i < ARRAY_SIZE(history->older); i++)
		mounts_deinit(&history->older[i]);
}

static bool has_mount(const struct mounts *mounts, const struct mount *wanted)
{
	for (size_t i = 0; i < mounts->count; i++) {
		const struct mount *mount = &mounts->items[i];

		if (mount->device == wanted->device && !strcmp(mount->point, wanted->point) &&
		    !strcmp(mount->root, wanted->root))
			return true;
	}
	return false;
}

static bool is_old_enough(const struct mount_history *history, const struct mount *mount)
{
	for (size_t i = 0; i < ARRAY_SIZE(history->older); i++)
		if (history->older[i].text && !has_mount(&history->older[i], mount))
			return false;
	return true;
}

/* @path starts at the root of the file system. Returns a new string, or NULL if no mount shows it. */
static char *mounted_path(const struct mount_history *history, u64 device, const char *path)
{
	for (size_t i = 0; *path == '/' && i < history->now.count; i++) {
		const struct mount *mount = &history->now.items[i];
		const char *rest = mount->device == device ? path_below(mount->root, path) : NULL;
		char *joined __autofree = NULL;

		if (!rest || !is_old_enough(history, mount))
			continue;
		joined = xasprintf("%s/%s", mount->point, rest);
		return path_normalize(joined);
	}
	return NULL;
}

static char *device_name(const struct lockctl_object *object, const char *before)
{
	return xasprintf("%s%s (%u:%u)", before, object->name, major(object->device),
			 minor(object->device));
}

static bool is_on(const struct lockctl_object *object, const char *file_system)
{
	return !strcmp(object->name, file_system);
}

/* Pipes and sockets are named as in /proc/PID/fd. */
static char *file_name(const struct lockctl_object *object, const struct mount_history *mounts)
{
	char *device __autofree = device_name(object, "");
	const char *path = object->path;

	if (object->number && (is_on(object, "pipefs") || is_on(object, "sockfs")))
		return xasprintf("%s:[%llu]", is_on(object, "pipefs") ? "pipe" : "socket", object->number);
	if (!*path)
		return object->number ? xasprintf("%s: inode %llu", device, object->number) : NULL;
	return mounted_path(mounts, object->device, path) ?: xasprintf("%s: %s", device, path);
}

static char *super_block_name(const struct lockctl_object *object, const struct mount_history *mounts)
{
	char *point __autofree = mounted_path(mounts, object->device, "/");
	char *device __autofree = device_name(object, "");

	return xasprintf("%s%s%s", device, point ? " on " : "", point ?: "");
}

static char *endpoint(int family, const u8 *address, __be16 port)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(family, address, text, sizeof(text));
	return xasprintf(family == AF_INET6 ? "[%s]:%u" : "%s:%u", text, ntohs(port));
}

static char *protocol_name(const struct lockctl_socket *socket)
{
	static const char *const names[] = {
		[IPPROTO_ICMP] = "icmp", [IPPROTO_TCP] = "tcp", [IPPROTO_UDP] = "udp",
		[IPPROTO_ICMPV6] = "icmp", [IPPROTO_SCTP] = "sctp", [IPPROTO_MPTCP] = "mptcp",
	};

	if (socket->type == SOCK_RAW)
		return xstrdup("raw");
	if (socket->protocol < ARRAY_SIZE(names) && names[socket->protocol])
		return xstrdup(names[socket->protocol]);
	return xasprintf("protocol %u", socket->protocol);
}

static char *inet_socket_name(const struct lockctl_socket *socket)
{
	char *local __autofree = endpoint(socket->family, socket->local, socket->local_port);
	char *remote __autofree = endpoint(socket->family, socket->remote, socket->remote_port);
	char *protocol __autofree = protocol_name(socket);

	return socket->remote_port ? xasprintf("%s %s -> %s", protocol, local, remote) :
				     xasprintf("%s %s", protocol, local);
}

static char *socket_name(const struct lockctl_object *object)
{
	static const char *const families[] = {
		[AF_UNIX] = "unix ", [AF_NETLINK] = "netlink ", [AF_PACKET] = "packet ", [AF_VSOCK] = "vsock ",
	};
	const struct lockctl_socket *socket = &object->socket;
	const char *family = socket->family < ARRAY_SIZE(families) ? families[socket->family] : NULL;

	if (socket->family == AF_INET || socket->family == AF_INET6)
		return inet_socket_name(socket);
	if (!object->number)
		return NULL;
	return xasprintf("%ssocket:[%llu]%s%s", family ?: "", object->number, *socket->path ? " " : "", socket->path);
}

char *object_name(const struct lockctl_object *object, const struct mount_history *mounts)
{
	switch (object->kind) {
	case LOCKCTL_OBJECT_INODE:
	case LOCKCTL_OBJECT_DENTRY:
	case LOCKCTL_OBJECT_FILE:
		return file_name(object, mounts);
	case LOCKCTL_OBJECT_SUPER_BLOCK:
		return super_block_name(object, mounts);
	case LOCKCTL_OBJECT_BLOCK_DEVICE:
		return device_name(object, "block device ");
	case LOCKCTL_OBJECT_SOCKET:
		return socket_name(object);
	case LOCKCTL_OBJECT_PROCESS:
		return xasprintf("process %llu (%s)", object->number, object->name);
	case LOCKCTL_OBJECT_TASK:
		return xasprintf("task %llu (%s)", object->number, object->name);
	default:
		return NULL;
	}
}

static bool is_one_cache(const char *name)
{
	return *name == '&' && !strchr(name, '|');
}

/* The module cannot prove these kinds. The lock must have their structure's name, or a cache of its own. */
static bool is_confirmed(const struct lock *lock)
{
	const char *structure = lock->object.kind == LOCKCTL_OBJECT_DENTRY ? "dentry." :
				lock->object.kind == LOCKCTL_OBJECT_FILE ? "file." : "";
	const char *class = lock->names.class ?: "";

	if (!strncmp(class, structure, strlen(structure)) || is_one_cache(class))
		return true;
	for (size_t i = 0; i < lock->names.aliases.count; i++)
		if (is_one_cache(lock->names.aliases.items[i]))
			return true;
	return false;
}

void complete_objects(struct recording *recording, const struct u64_list *zone_locks,
		      const struct string_list *zone_names)
{
	for (size_t i = 0; i < recording->locks.count; i++) {
		struct lock *lock = recording->locks.items[i];
		struct lock_object *object = &lock->object;

		if (!is_confirmed(lock)) {
			lock_object_reset(object);
			object->partial = true;
		}
		if (!object->name && lock->names.cpu != NO_CPU)
			object->name = xasprintf("CPU %d", lock->names.cpu);
		for (size_t zone = 0; zone < min_u64(zone_locks->count, zone_names->count); zone++)
			if (!object->name && zone_locks->items[zone] == lock->identity.address)
				object->name = xstrdup(zone_names->items[zone]);
	}
}

void add_variable_objects(struct recording *recording, const struct symbols *symbols)
{
	for (size_t i = 0; i < recording->locks.count; i++) {
		struct lock *lock = recording->locks.items[i];
		struct variable_place place;

		if (!lock->object.name && !lock->identity.cache[0] && !lock->identity.generation &&
		    lock->names.label && variable_locate(symbols, lock->identity.address, &place) &&
		    !memmem(lock->names.label, strlen(lock->names.label), place.symbol->name,
			    source_name_length(place.symbol->name, strlen(place.symbol->name))))
			lock->object.name = variable_format(symbols, &place, false);
	}
}
