// SPDX-License-Identifier: GPL-2.0-only
/* Locks as people type them, in recordings and in budget files. lock_test.c has the live side. */
#include "budgets.h"
#include "query/filter.h"
#include "query/typed.h"

#define SPIN	LOCKCTL_TYPE_SPIN

static struct recording busy_kernel(void)
{
	static const char *const names[] = {
		"inode.i_rwsem", "inode.i_lock", "tasklist_lock", "ka_lock.llvm.123", "worker_pool.lock",
		"dma_pool.lock", "pipe_inode_info.mutex", "pipe_inode_info.rd_wait.lock", "task_struct.pi_lock",
		"file_lock_context.flc_lock", "address_space.i_mmap_rwsem", "sock.sk_lock.slock", "one.tree_lock",
		"two.tree_lock", "signal_struct.cred_guard_mutex.wait_lock", "dentry", "&dentry", "twin", "locks",
	};
	struct recording recording = made(1, "-a");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		add_waits(&recording, 0, names[i], "f+0x1", i + 1, 100);
	*append(&add_waits(&recording, 0, "init_mm+0x70", "f+0x1", 1, 100)->names.aliases) = xstrdup("mm_struct.arg_lock");
	return recording;
}

/* The name, followed by any warning; or the error. */
static char *spelled(const char *typed)
{
	struct recording recording __cleanup(recording_deinit) = busy_kernel();
	struct spelling spelling __cleanup(spelling_deinit) = {};

	if (respell_in_recordings(&recording, NULL, typed, &spelling, &err))
		return xstrdup(err.message);
	return xasprintf("%s%s%s", spelling.name, spelling.warning ? "; " : "", spelling.warning ?: "");
}

UNIT(exact_spellings)
{
	static const char *const cases[][2] = {
		{ "inode->i_rwsem", "inode.i_rwsem" },
		{ "&inode->i_rwsem", "inode.i_rwsem" },
		{ "&file_inode(f)->i_sb->s_root->inode -> i_lock", "inode.i_lock" },
		{ "struct inode.i_lock", "inode.i_lock" },
		{ "inode.i_rwsem (rwsem:W)", "inode.i_rwsem" },
		{ "tasklist_lock(rwlock)", "tasklist_lock" },
		{ "&tasklist_lock", "tasklist_lock" },
		{ "&ka_lock", "ka_lock" },
		{ "&locks[i]", "locks" },
		{ "&dentry", "&dentry" },
		{ "&dentry (spinlock)", "&dentry" },
		{ "&current->mm->mmap_lock", "mmap_lock" },
		{ "(&mm->mmap_lock){++++}-{3:3}", "mmap_lock" },
		{ "&rq->__lock", "rq_lock" },
		{ "&zone->lock:", "zone_lock" },
		{ "&dentry->d_lock", "dentry.d_lockref.lock" },
		{ "ptlock_ptr(ptdesc)", "ptdesc.ptl" },
		{ "&init_mm.arg_lock", "init_mm+0x70" },
		{ "&p->pi_lock", "task_struct.pi_lock" },
		{ "&pipe->rd_wait", "pipe_inode_info.rd_wait.lock" },
		{ "mapping.i_mmap_rwsem", "address_space.i_mmap_rwsem" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_NEW_STRING(cases[i][1], spelled(cases[i][0]));
}

UNIT(warnings_and_candidates)
{
	static const char *const cases[][2] = {
		{ "&sb->s_type->i_mutex_key#3", "inode.i_rwsem; '&sb->s_type->i_mutex_key#3' selects every inode.i_rwsem" },
		{ "&type->i_mutex_dir_key#2/1", "inode.i_rwsem; " },
		{ "&pipe->mutex/1", "pipe_inode_info.mutex; '&pipe->mutex/1' selects every" },
		{ "slock-AF_INET", "sock.sk_lock.slock; " },
		{ "k-sk_lock-AF_INET6", "sock.sk_lock; " },
		{ "&mm->mmap_lock-W", "mmap_lock; '&mm->mmap_lock-W' selects both" },
		{ "tasklist_lock-R:", "tasklist_lock; " },
		{ "i_rwsem", "inode.i_rwsem; 'i_rwsem' is taken to be inode.i_rwsem" },
		{ "&ctx->flc_lock", "file_lock_context.flc_lock; " },
		{ "&x->a_mapping.i_mmap_rwsem", "choose from address_space.i_mmap_rwsem" },
		{ "tree_lock", "cannot tell which lock 'tree_lock' is; choose from one.tree_lock, two.tree_lock" },
		{ "&pool->lock", "choose from dma_pool.lock, worker_pool.lock" },
		{ "&worker->lock", "choose from worker_pool.lock" },
		{ "mutex", "choose from pipe_inode_info.mutex" },
		{ "inode->pi_lock", "choose from task_struct.pi_lock" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *text __autofree = spelled(cases[i][0]);

		EXPECT_HAS(text, cases[i][1]);
	}
}

/* Each of these is close to a lock of the recording, but is another. */
UNIT(a_lock_without_waits_is_not_taken_for_another)
{
	static const char *const cases[][2] = {
		{ "&ep->lock", "eventpoll.lock" },
		{ "&dev->mutex", "dev.mutex" },
		{ "&sk->sk_lock", "sock.sk_lock" },
		{ "signal->cred_guard_mutex", "signal.cred_guard_mutex" },
		{ "init_task.pi_lock", "init_task.pi_lock" },
		{ "&pi_lock", "&pi_lock" },
		{ "twin#2", "twin#2" },
		{ "twin/1", "twin/1" },
		{ "&locks[3]", "&locks[3]" },
		{ "llvm", "llvm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_NEW_STRING(cases[i][1], spelled(cases[i][0]));
}

UNIT(any_text_is_respelled_or_refused)
{
	static const char *const pieces[] = {
		"&", "->", ".", "(", ")", "){", "[", "]", "i", "#", "/", "1", "-W", ":", " ", "struct ", "inode", "lock",
		"(mutex)", "*", "\\", "+", "\xff",
	};

	srand48(1);
	for (int i = 0; i < 3000; i++) {
		char text[64] = "", *end = text;

		for (long n = lrand48() % 7; n; n--)
			end = stpcpy(end, pieces[lrand48() % ARRAY_SIZE(pieces)]);
		free(spelled(text));
	}
}

static void add_in_variable(struct recording *recording, u64 start, const char *variable, u32 offset, u32 type)
{
	struct lock *lock = recording_lock(recording, &(struct lock_identity){ start + offset, .family = type });

	lock->names.label = offset ? xasprintf("%s+%#x", variable, offset) : xstrdup(variable);
	lock->names.class = xstrdup(lock->names.label);
	*append(&lock->names.aliases) = xasprintf("vmlinux:%s", lock->names.label);
}

/* Bit N for the Nth lock. */
static u64 chosen_by(const struct recording *recording, const char *name)
{
	struct string_list unmatched __cleanup(string_list_deinit) = {};
	const struct filter filter = { .locks = { (char **)&name, 1 } };
	struct row_filter row_filter __cleanup(row_filter_deinit) = {};
	u64 chosen = 0;

	row_filter_init(&row_filter, &filter, recording, &unmatched);
	for (size_t i = 0; i < recording->locks.count; i++)
		chosen |= row_filter.chosen_locks[i] ? BIT_ULL(i) : 0;
	return chosen;
}

UNIT(a_variable_selects_the_locks_inside_it)
{
	MADE(recording, 1, "-a");

	add_in_variable(&recording, 0x1000, "table", 0, SPIN);
	add_in_variable(&recording, 0x1000, "table", 0x18, SPIN);
	add_in_variable(&recording, 0x1000, "table", 0x900, MUTEX);
	add_in_variable(&recording, 0x3000, "table2", 0x18, SPIN);
	add_in_variable(&recording, 0x4000, "a_mutex", 0, MUTEX);
	add_in_variable(&recording, 0x4000, "a_mutex", 8, SPIN);
	add_in_variable(&recording, 0x5000, "mount_lock.llvm.7", 4, SPIN);
	EXPECT_EQ(0x07, chosen_by(&recording, "table"));
	EXPECT_EQ(0x07, chosen_by(&recording, "vmlinux:table"));
	EXPECT_EQ(0x01, chosen_by(&recording, "table+0"));
	EXPECT_EQ(0x02, chosen_by(&recording, "table+24"));
	EXPECT_EQ(0x10, chosen_by(&recording, "a_mutex"));
	EXPECT_EQ(0x40, chosen_by(&recording, "mount_lock"));
	EXPECT_EQ(0, chosen_by(&recording, "tab"));
}

UNIT(recordings_are_read_with_any_spelling)
{
	RUN(old, contention, "-i tests/data/version1.data -l -L &mm->mmap_lock");
	EXPECT_EQ(0, old.status);
	EXPECT_HAS(old.out, "mmap_lock (rwsem)");
	EXPECT_LACKS(old.err, "no wait for");
}

UNIT(budgets_take_any_spelling)
{
	struct recording now __cleanup(recording_deinit) = busy_kernel();

	EXPECT_VERDICTS("",
			{ "lock &inode->i_rwsem contended <= 1", 0, "ok 1 lock &inode->i_rwsem contended" },
			{ "lock &inode->i_rwsem contended < 1", 1, "not ok 1 lock &inode->i_rwsem contended < 1\n" },
			{ "lock struct inode.i_lock (spinlock) contended >= 2", 0, "ok 1 lock inode.i_lock contended" },
			{ "lock &sb->s_type->i_lock_key#3 contended >= 2", 0, "selects every inode.i_lock" },
			{ "lock &tasklist_lock wait_total < 30min", 0, "ok 1 " },
			{ "lock pi_lock wait_max < 2msec", 0, "ok 1 " },
			{ "lock tree_lock contended < 99", 1, "# ERROR cannot tell which lock 'tree_lock' is" },
			{ "lock &ep->lock contended < 99", 1, "# ERROR no lock named 'eventpoll.lock'" });
}

TEST_HARNESS_MAIN
