// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "lock/known.h"

/* These objects start with the structure, and some have more after it. */
static const struct known_cache known_caches[] = {
	{ "PING", "inet_sock" },
	{ "PINGv6", "raw6_sock" },
	{ "RAW", "raw_sock" },
	{ "RAWv6", "raw6_sock" },
	{ "TCP", "tcp_sock" },
	{ "TCPv6", "tcp6_sock" },
	{ "UDP", "udp_sock" },
	{ "UDP-Lite", "udp_sock" },
	{ "UDPLITEv6", "udp6_sock" },
	{ "UDPv6", "udp6_sock" },
	{ "UNIX", "unix_sock" },
	{ "UNIX-STREAM", "unix_sock" },
	{ "bdev_cache", "bdev_inode" },
	{ "bfilp", "backing_file" },
	{ "dax_cache", "dax_device" },
	{ "eventpoll_epi", "epitem" },
	{ "eventpoll_pwq", "eppoll_entry" },
	{ "filp", "file" },
	{ "kmem_cache_node", "kmem_cache_node" },
	{ "mm_struct", "mm_struct" },
	{ "mnt_cache", "mount" },
	{ "net_namespace", "net" },
	{ "pid", "pid" },
	{ "sighand_cache", "sighand_struct" },
	{ "sock_inode_cache", "socket_alloc", .newer = "sockfs_inode" },
	{ "task_struct", "task_struct", .truncated = true },
};

const struct known_cache *known_cache_find(const char *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_caches); i++)
		if (!strcmp(known_caches[i].cache, cache))
			return &known_caches[i];
	return NULL;
}

const struct known_global known_globals[] = {
	{ "efi_mm", "mm_struct" },
	{ "gate_vma", "vm_area_struct" },
	{ "init_files", "files_struct" },
	{ "init_fs", "fs_struct" },
	{ "init_mm", "mm_struct" },
	{ "init_net", "net" },
	{ "init_pid_ns", "pid_namespace" },
	{ "init_sighand", "sighand_struct" },
	{ "init_signals", "signal_struct" },
	{ "init_struct_pid", "pid" },
	{ "init_task", "task_struct" },
	{ "init_user_ns", "user_namespace" },
	{ "swap_space", "address_space" },
	{ "tboot_mm", "mm_struct" },
	{}
};

bool known_globals_cover(const char *structure)
{
	/* These structures have no global instances, or only per-CPU ones. */
	static const char *const allocated[] = {
		"anon_vma", "dentry", "file", "file_lock_context", "inode", "kmem_cache_node", "mount",
		"shmem_inode_info", "sock", "unix_sock",
	};

	for (size_t i = 0; i < ARRAY_SIZE(allocated); i++)
		if (!strcmp(allocated[i], structure))
			return true;
	for (const struct known_global *known = known_globals; known->variable; known++)
		if (!strcmp(known->structure, structure))
			return true;
	return false;
}
