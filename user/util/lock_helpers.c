// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "util/lock_helpers.h"
#include "util/names.h"
#include "util/parse.h"

#define MAX_HELPER_NAME	64

/*
 * A name that merely has "lock" in it proves nothing: posix_lock_inode(), futex_lock_pi() and a file
 * system's ->lock() have critical sections of their own. These endings say how a lock is taken.
 */
static const char *const endings[] = {
	"_lock_irq", "_lock_irqsave", "_lock_bh", "_lock_nested", "_lock_killable", "_lock_interruptible",
	"_lock_read", "_lock_write", "_trylock", "_trylock_read", "_trylock_write", "_double_lock",
};

/* The kernel's lock functions have such names too, but what they take inside is their own. */
static const char *const lock_function_prefixes[] = {
	"down_", "__down_", "mutex_", "_mutex_", "__mutex_", "ww_mutex_", "__ww_mutex_", "rt_", "__rt_",
	"rwbase_", "__rwbase_", "rwsem_", "percpu_", "__percpu_", NULL,
};

/* In the order of strcmp(). Inline functions are here if a compiler may keep them out of line. */
static const char *const helpers[] = {
	"___task_rq_lock", "__btrfs_tree_lock", "__btrfs_tree_read_lock", "__cgroup_rstat_lock",
	"__css_rstat_lock", "__get_locked_pte", "__lock_parent", "__lock_sock_fast",
	"__lock_task_sighand", "__lock_timer", "__netif_tx_lock", "__pmd_trans_huge_lock",
	"__pte_offset_map_lock", "__pud_trans_huge_lock", "__rtnl_net_lock", "__task_rq_lock",
	"_atomic_dec_and_lock", "_atomic_dec_and_raw_lock", "_cgroup_rstat_cpu_lock",
	"_css_rstat_cpu_lock", "_double_lock_balance", "_task_rq_lock",
	"anon_pipe_prefill_and_lock", "atomic_dec_and_lock", "atomic_dec_and_mutex_lock",
	"atomic_dec_and_raw_lock", "audit_ctl_lock", "btrfs_inode_lock", "btrfs_lock_root_node",
	"btrfs_read_lock_root_node", "btrfs_tree_lock", "btrfs_tree_read_lock",
	"cgroup_attach_lock", "cgroup_kn_lock_live", "cgroup_lock", "cgroup_lock_and_drain_offline",
	"console_lock", "cpus_read_lock", "cpus_write_lock", "cpuset_full_lock", "cpuset_lock",
	"do_lock_mount", "double_lock_balance", "double_lock_hb", "double_pt_lock",
	"double_rq_lock", "ep_ctl_lock", "epoll_mutex_lock", "ext4_lock_group", "f2fs_lock_op",
	"filemap_invalidate_lock", "filemap_invalidate_lock_shared", "filemap_invalidate_lock_two",
	"find_lock_later_rq", "find_lock_lowest_rq", "find_lock_task_mm",
	"find_vmap_area_exceed_addr_lock", "folio_lock_anon_vma_read", "folio_lruvec_lock",
	"folio_memcg_lock", "futex_q_lock", "futex_q_lockptr_lock", "genl_lock", "genl_lock_all",
	"genl_op_lock", "get_locked_pte", "get_mmap_lock_carefully", "huge_pte_lock",
	"hugetlb_folio_mapping_lock_write", "inode_lock", "inode_lock_shared",
	"inode_to_wb_and_lock_list", "io_ring_submit_lock", "io_tw_lock", "ipc_lock_object",
	"isolate_lock_cluster", "jbd2_journal_lock_updates", "jump_label_lock", "kernel_param_lock",
	"krc_this_cpu_lock", "list_lru_lock", "lock_anon_vma_root", "lock_cluster",
	"lock_cluster_or_swap_info", "lock_for_kill", "lock_hrtimer_base", "lock_list_lru_of_memcg",
	"lock_mm_and_find_vma", "lock_mount", "lock_mount_exact", "lock_mount_hash",
	"lock_next_vma", "lock_parent", "lock_rename", "lock_rename_child", "lock_sock",
	"lock_sock_fast", "lock_sock_nested", "lock_task_sighand", "lock_timer", "lock_timer_base",
	"lock_two_directories", "lock_two_inodes", "lock_two_nondirectories", "lock_vma_under_rcu",
	"locked_inode_to_wb_and_lock_list", "lockref_put_or_lock", "lruvec_lock",
	"mm_take_all_locks", "mmap_read_lock", "mmap_read_lock_maybe_expand", "mmap_write_lock",
	"namespace_lock", "netdev_lock", "netif_tx_lock", "netlink_lock_table", "nf_conntrack_lock",
	"page_pool_producer_lock", "perf_ctx_lock", "perf_event_ctx_lock", "perf_lock_task_context",
	"pipe_lock", "pmd_lock", "pmd_trans_huge_lock", "preload_this_cpu_lock",
	"pte_offset_map_lock", "pud_lock", "raw_spin_lock", "raw_spin_lock_irqsave_sdp_contention",
	"raw_spin_lock_irqsave_ssp_contention", "raw_spin_rq_lock", "refcount_dec_and_lock",
	"refcount_dec_and_mutex_lock", "refcount_dec_and_rtnl_lock", "rmap_walk_anon_lock",
	"rq_lock", "rtnl_lock", "rtnl_net_dev_lock", "rtnl_net_lock", "rtnl_nets_lock",
	"sched_core_lock", "sem_lock", "shm_lock", "sockopt_lock_sock", "spin_lock",
	"spin_lock_irqsave_sdp_contention", "spin_lock_irqsave_ssp_contention", "static_call_lock",
	"super_lock", "super_lock_excl", "super_lock_shared", "super_trylock_shared",
	"swap_cluster_lock", "sysfs_rtnl_lock", "take_rmap_locks", "task_lock", "task_rq_lock",
	"this_rq_lock_irq", "timer_lock_remote_bases", "timer_lock_sighand",
	"tty_buffer_lock_exclusive", "tty_ldisc_lock", "tty_ldisc_lock_pair", "tty_lock",
	"tty_lock_slave", "tty_write_lock", "uffd_lock_vma", "uffd_mfill_lock", "uffd_move_lock",
	"upgrade_mmap_lock_carefully", "vm_lock_anon_vma", "vm_lock_mapping", "xfs_buf_lock",
	"xfs_ilock", "xfs_ilock_data_map_shared", "xfs_ilock_iocb", "xfs_ilock_nowait",
	"xfs_lock_inodes", "xfs_lock_two_inodes",
};

static int compare_to_helper(const void *name, const void *helper)
{
	return strcmp(name, *(const char *const *)helper);
}

bool is_lock_helper(const char *function)
{
	char name[MAX_HELPER_NAME];
	size_t length;

	/* This runs for every symbol of the kernel. */
	if (!strstr(function, "lock"))
		return *function == 'f' ? symbol_is_called(function, "fdget_pos") :
		       *function == '_' && symbol_is_called(function, "__fdget_pos");
	length = source_name_length(function, strlen(function));
	if (length >= sizeof(name))
		return false;
	*(char *)mempcpy(name, function, length) = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (length > strlen(endings[i]) && !strcmp(name + length - strlen(endings[i]), endings[i]))
			return !has_any_prefix(name, lock_function_prefixes);
	return bsearch(name, helpers, ARRAY_SIZE(helpers), sizeof(*helpers), compare_to_helper);
}
