// SPDX-License-Identifier: GPL-2.0-only
/* Locks whose names the compiler knows, and choosing them by those names. */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "harness.h"
#include "helpers.h"
#include "lockctl.h"
#include "util/file.h"

enum kind { RAW_SPINLOCK, SPINLOCK, RWSEM, MUTEX };

/* With which this kernel announces a wait, a writer's for an rwsem. */
static unsigned int flags_of(enum kind kind)
{
	static const unsigned int flags[][2] = {
		[RAW_SPINLOCK] = { LOCKCTL_TYPE_SPIN, LOCKCTL_TYPE_SPIN },
		[SPINLOCK] = { LOCKCTL_TYPE_SPIN, LOCKCTL_TYPE_RT },
		[RWSEM] = { LOCKCTL_TYPE_WRITE, LOCKCTL_TYPE_WRITE | LOCKCTL_TYPE_RT },
		[MUTEX] = { LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN, LOCKCTL_TYPE_RT },
	};

	return flags[kind][IS_RT];
}

static int new_file(const char *path)
{
	int fd = open(path, O_CREAT | O_EXCL | O_RDWR, 0600);

	if (fd < 0)
		give_up("cannot create %s: %m", path);
	return fd;
}

static size_t rows_named(struct json_object *report, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < length(report, "rows"); i++)
		count += !strcmp(name, text(report, xasprintf("rows.%zu.symbol", i)));
	return count;
}

TEST(objects_by_cache_and_offset)
{
	struct json_object *report = measure("-l -L '&fixture_object' " RUN("objects 5 324 1"));

	ASSERT_EQ(5, length(report, "rows"));
	EXPECT_EQ(5, rows_named(report, "&fixture_object+0x144"));
	EXPECT_STREQ("fixture_object", text(report, "rows.0.cache"));
	EXPECT_EQ(324, number(report, "rows.0.offset"));
}

TEST(class_has_instances_and_callers)
{
	struct json_object *report = measure("--class -k contended -L '&fixture_object' sh -c '%s'",
					     DO("objects 7 8 1") "; " DO("objects 3 64 4"));

	ASSERT_EQ(2, length(report, "rows"));
	EXPECT_STREQ("&fixture_object+0x8", text(report, "rows.0.class"));
	EXPECT_EQ(7, number(report, "rows.0.instances"));
	EXPECT_EQ(7, number(report, "rows.0.callers.0.contended"));
	EXPECT_STREQ("&fixture_object+0x40", text(report, "rows.1.class"));
	EXPECT_STREQ("rwsem:W", text(report, "rows.1.callers.0.type"));
}

TEST(class_is_delayed_and_its_neighbour_is_not)
{
	struct json_object *report = measure("-l -L '&fixture_object+0x40' -J '1us@&fixture_object+8' sh -c '%s'",
					     DO("objects 7 8 1") "; " DO("objects 3 64 1"));

	EXPECT_EQ(3, number(report, "total.contended"));
	EXPECT_EQ(7, number(report, "delays.0.injected"));
}

TEST(inner_spinlock_of_a_class_of_semaphores_is_not_delayed)
{
	struct json_object *report = measure("-t -J '1us@&fixture_object+8' sh -c '%s'",
					     DO("objects 2 8 0") "; " DO("objects 5 8 1"));

	EXPECT_EQ(2, number(report, "delays.0.injected"));
}

TEST(per_cpu_locks)
{
	struct json_object *report;

	if (IS_POWERPC)
		SKIP(return, "powerpc does not tell where a module's last per-CPU variable ends");
	report = measure("-l -L fixture_percpu+8 " RUN("percpu"));
	EXPECT_EQ(4, length(report, "rows"));
	EXPECT_EQ(3, number(row_with(report, "symbol", "fixture_percpu/3+0x8"), "cpu"));

	report = measure("--class -L fixture_percpu/1+0x8,fixture_percpu/2+8 " RUN("percpu"));
	EXPECT_STREQ("fixture_percpu+0x8", text(report, "rows.0.class"));
	EXPECT_EQ(2, number(report, "rows.0.instances"));
}

FIXTURE(member) {};
FIXTURE_SETUP(member) {}
FIXTURE_TEARDOWN(member) {}

FIXTURE_VARIANT(member) {
	const char *member;
	enum kind kind;
	const char *name;
	bool needs_types;
};

VARIANT(member, mmap_lock, "mmap_lock", RWSEM, "mmap_lock");
VARIANT(member, siglock, "siglock", SPINLOCK, "siglock");
VARIANT(member, zone_lock, "zone", SPINLOCK, "zone_lock");
VARIANT(member, i_rwsem, "i_rwsem", RWSEM, "inode.i_rwsem", true);
VARIANT(member, i_lock, "i_lock", SPINLOCK, "inode.i_lock", true);
VARIANT(member, page_table_lock, "page_table_lock", SPINLOCK, "mm_struct.page_table_lock", true);
VARIANT(member, pi_lock, "pi_lock", RAW_SPINLOCK, "task_struct.pi_lock", true);

/* The task and the file are made after the start. Real waits on such locks can come on top. */
TEST_F_TIMEOUT(member, is_named_chosen_and_delayed, TEST_TIMEOUT_DEFAULT)
{
	struct json_object *report, *row;

	if (variant->needs_types && !type_options())
		SKIP(return, NO_TYPES);
	report = measure("--class %s -L %s -J 1us@%s sh -c 'exec 3>/tmp/%s; " DO("member %s 3 %u") "'",
			 variant->needs_types ? type_options() : "", variant->name, variant->name,
			 variant->member, variant->member, flags_of(variant->kind));
	ASSERT_EQ(1, length(report, "rows"));
	row = at(report, "rows.0");
	EXPECT_STREQ(variant->name, text(row, "class"));
	EXPECT_HAS(json_object_get_string(at(row, "callers")), "fire_begin");
	EXPECT_EQ(number(row, "contended"), number(report, "delays.0.injected"));
}

TEST(member_covers_global_variables)
{
	const char *name = "task_struct.pi_lock", *types = type_options();
	struct json_object *report;
	struct result recorded;

	if (!types)
		SKIP(return, NO_TYPES);
	if (!HAS_VARIABLES)
		SKIP(return, NO_VARIABLES);
	recorded = run("lockctl record --no-samples %s -L %s -J 1us@%s -o /tmp/global "
		       RUN("member init_pi_lock 0 %u"), types, name, name, flags_of(RAW_SPINLOCK));
	ASSERT_EQ(0, recorded.status);
	EXPECT_LACKS(recorded.err, "leaves out");
	report = measure("-l -i /tmp/global -L %s", name);
	EXPECT_EQ(length(report, "rows"), rows_named(report, name));
	EXPECT_EQ(number(report, "total.contended"), number(report, "delays.0.injected"));
	EXPECT_HAS(json_object_get_string(at(report, "rows")), "\"init_task+0x");
}

TEST(member_covers_per_cpu_variables)
{
	const char *types = type_options();

	if (!types)
		SKIP(return, NO_TYPES);
	if (!HAS_VARIABLES)
		SKIP(return, NO_VARIABLES);
	EXPECT_HAS(run("lockctl con %s -J 1us@hrtimer_cpu_base.lock -J 2us@hrtimer_bases/3 true", types).err,
		   "are the same lock");
}

/* Under PREEMPT_RT the tracepoints show this wait at the rt_mutex inside the rwsem. */
TEST(writer_that_waits_for_a_writer)
{
	struct json_object *report;
	struct job job, late;
	pid_t holder, waiter;
	int fd;

	if (!type_options())
		SKIP(return, NO_TYPES);
	fd = new_file("/tmp/written");
	holder = start_holder("grab i_rwsem %d %u", fd, LOCKCTL_TYPE_WRITE);
	job = capture_begin("-p %d --class %s -L inode.i_rwsem -J 1us@inode.i_rwsem", getpid(),
			    type_options());
	waiter = in_child(_exit(write(fd, "", 1) != 1));
	wait_until_blocked(waiter);
	late = capture_begin("--tid %d %s -L inode.i_rwsem", waiter, type_options());
	hand_over(holder, waiter);
	report = capture_end(job);
	EXPECT_STREQ("inode.i_rwsem", text(report, "rows.0.class"));
	EXPECT_STREQ(IS_RT ? "rwlock-rt:W" : "rwsem:W", text(report, "rows.0.callers.0.type"));
	EXPECT_EQ(1, number(report, "total.contended"));
	EXPECT_EQ(1, number(report, "delays.0.injected"));
	EXPECT_EQ(1, losses(capture_end(late)));
}

TEST(partitions_of_a_kmalloc_cache_are_one)
{
	const bool is_partitioned = !access("/sys/kernel/slab/kmalloc-part-01-512", F_OK) ||
				    !access("/sys/kernel/slab/kmalloc-rnd-01-512", F_OK);
	struct json_object *report;
	bool caches_differ = false;

	ASSERT_EQ(0, run("lockctl record --no-samples -L '&kmalloc-512+0x1f4' -J '1us@&kmalloc-rnd-07-512+0x1f4' -o /tmp/parts "
			 RUN("kmalloc")).status);
	report = measure("--class -i /tmp/parts");
	ASSERT_EQ(1, length(report, "rows"));
	EXPECT_HAS(text(report, "rows.0.class"), "lock@");
	EXPECT_EQ(12, number(report, "rows.0.contended"));
	EXPECT_EQ(12, number(report, "delays.0.injected"));

	report = measure("-l -i /tmp/parts -L '&kmalloc-part-03-512'");
	EXPECT_EQ(12, number(report, "total.contended"));
	for (size_t i = 1; i < length(report, "rows"); i++)
		caches_differ |= !!strcmp(text(report, "rows.0.cache"),
					  text(report, xasprintf("rows.%zu.cache", i)));
	EXPECT_EQ(is_partitioned, caches_differ);
}

TEST(lock_of_the_wrong_type_keeps_cache_and_offset)
{
	struct json_object *report;
	struct job job;

	if (!type_options())
		SKIP(return, NO_TYPES);
	job = capture_begin("-l %s -Y mutex --tid %d", type_options(), getpid());
	fixture("member i_rwsem %d %u", new_file("/tmp/wrong_type"), LOCKCTL_TYPE_MUTEX | LOCKCTL_TYPE_SPIN);
	report = capture_end(job);
	EXPECT_EQ(1, number(row_with(report, "symbol", "&shmem_inode_cache+0x"), "contended"));
}

/* Newer kernels put other members in front of the struct socket_alloc. */
TEST(inode_of_a_socket)
{
	struct json_object *report;
	struct job job;

	if (!type_options())
		SKIP(return, NO_TYPES);
	job = capture_begin("--class %s -L inode.i_rwsem --tid %d", type_options(), getpid());
	fixture("member i_rwsem %d %u", socket(AF_UNIX, SOCK_STREAM, 0), flags_of(RWSEM));
	report = capture_end(job);
	EXPECT_EQ(1, number(row_with(report, "class", "inode.i_rwsem"), "contended"));
}

static void use_pipes(const int *real, const int *decoy)
{
	raise(SIGSTOP);
	if (write(real[1], "", 1) != 1)
		give_up("cannot write to a pipe: %m");
	/* The same cache, offset and type, as any other structure of that size might have. */
	for (int i = 0; i < 50; i++)
		fixture("member pipe %d %u", decoy[0], flags_of(MUTEX));
}

TEST(kmalloc_object_is_known_by_its_callers_and_only_by_them)
{
	struct job all, chosen;
	struct json_object *report;
	int real[2], decoy[2];
	pid_t holder, waiter;

	if (!type_options())
		SKIP(return, NO_TYPES);
	ASSERT_EQ(0, pipe(real) || pipe(decoy));
	holder = start_holder("grab pipe %d %u", real[0], LOCKCTL_TYPE_MUTEX);
	waiter = in_child(use_pipes(real, decoy));
	ASSERT_EQ(waiter, waitpid(waiter, NULL, WUNTRACED));
	all = capture_begin("-l %s -Y mutex,rt-mutex --tid %d", type_options(), waiter);
	chosen = capture_begin("--tid %d %s -L pipe_inode_info.mutex -J 1us@pipe_inode_info.mutex",
			       waiter, type_options());
	kill(waiter, SIGCONT);
	hand_over(holder, waiter);

	report = capture_end(chosen);
	EXPECT_EQ(1, number(report, "total.contended"));
	EXPECT_EQ(1, number(report, "delays.0.injected"));
	report = capture_end(all);
	EXPECT_EQ(1, number(row_with(report, "symbol", "pipe_inode_info.mutex"), "contended"));
	EXPECT_EQ(50, number(row_with(report, "symbol", "lock@"), "contended"));
}

TEST(names_that_select_hundreds_of_sites_fit_in_one_capture)
{
	if (!type_options())
		SKIP(return, NO_TYPES);
	EXPECT_EQ(0, run("lockctl contention --source tracepoints %s -L pipe_inode_info.mutex,dentry.d_lock,futex_hash_bucket.lock true",
			 type_options()).status);
}

#define REPEATS	100

static void take_locks_of_many_kinds(void)
{
	int file = new_file(xasprintf("/tmp/locked.%d", getpid())), set = semget(IPC_PRIVATE, 4, 0600), word = 0;

	raise(SIGSTOP);
	for (int i = 0; i < REPEATS; i++) {
		char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
		syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL);
		fcntl(file, F_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_start = i, .l_len = 1 });
		semop(set, &(struct sembuf){ .sem_num = i % 4, .sem_op = 1 }, 1);
		semctl(semget(IPC_PRIVATE, 1, 0600), 0, IPC_RMID);
	}
	/* This reaches the lock in init_ipc_ns through a void pointer. */
	free(read_file("/proc/sysvipc/sem", NULL));
	semctl(set, 0, IPC_RMID);
}

static u64 acquisitions_of(struct json_object *report, const char *class)
{
	struct json_object *rows = at(report, "rows");

	/* Under PREEMPT_RT, the name of an inner lock starts with it too. */
	return sum_of(rows, "class", class, "acquired") - sum_of(rows, "class", xasprintf("%s.", class), "acquired");
}

/* Holds show every acquisition, so no luck with contention is needed. These locks are in no cache of their own. */
TEST(locks_are_named_and_selected_by_the_code_that_takes_them)
{
	const char *const names[] = {
		"futex_hash_bucket.lock", "ptdesc.ptl", "file_lock_context.flc_lock", "sem.lock", "ipc_ids.rwsem",
	};
	const size_t count = ARRAY_SIZE(names) - (access("/proc/sysvipc", F_OK) ? 2 : 0);
	struct json_object *all, *chosen;
	struct job all_job, chosen_job;
	const char *list = names[0];
	pid_t child;

	if (!type_options())
		SKIP(return, NO_TYPES);
	if (!HAS_SPIN_UNLOCK)
		SKIP(return, "this kernel inlines spin_unlock()");
	for (size_t i = 1; i < count; i++)
		list = xasprintf("%s,%s", list, names[i]);
	child = in_child(take_locks_of_many_kinds());
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	all_job = job_begin(xasprintf("lockctl hold --json --class %s --tid %d", type_options(), child));
	chosen_job = job_begin(xasprintf("lockctl hold --json --class %s --tid %d -L %s", type_options(), child, list));
	kill(child, SIGCONT);
	reap(child);
	chosen = capture_end(chosen_job);
	all = capture_end(all_job);
	EXPECT_EQ(count, length(chosen, "rows"));
	EXPECT_EQ(0, acquisitions_of(all, "(unnamed)"));
	for (size_t i = 0; i < count; i++) {
		TH_LOG("%s", names[i]);
		EXPECT_LE(REPEATS / 2, acquisitions_of(all, names[i]));
		EXPECT_EQ(acquisitions_of(all, names[i]), acquisitions_of(chosen, names[i]));
	}
}

TEST(lock_of_unknown_type_is_selected_by_its_printed_name)
{
	struct json_object *report = measure("-l -L '&kmalloc-512+0x1f4' " RUN("kmalloc"));
	const char *name = text(report, "rows.0.symbol");

	ASSERT_EQ(0, strncmp(name, "lock@", strlen("lock@")));
	report = measure("--class -L %s -J 1us@%s " RUN("kmalloc"), name, name);
	EXPECT_EQ(12, number(row_with(report, "class", name), "contended"));
	EXPECT_EQ(12, number(report, "delays.0.injected"));
}

TEST(run_queue_locks_are_one_class)
{
	struct json_object *report;

	report = measure("-a --class %s -L rq_lock stress-ng -q --yield 8 --switch 4 -t 3",
			 type_options() ?: "");
	ASSERT_EQ(1, length(report, "rows"));
	EXPECT_STREQ("rq_lock", text(report, "rows.0.class"));
	EXPECT_GE(4, number(report, "rows.0.instances"));
}

TEST(locks_as_people_type_them)
{
	const char *types = type_options();
	struct json_object *report;
	struct result result;

	if (!types)
		SKIP(return, NO_TYPES);
	result = run("lockctl record --no-samples %s -o /tmp/typed -L 'i_rwsem,&inode->i_lock,&mm->mmap_lock-W' %s sh -c 'exec 3>/tmp/typed-file; %s; %s; %s'",
		     types, "-J '1us@&sb->s_type->i_mutex_key#3'",
		     xasprintf(DO("member i_rwsem 3 %u"), flags_of(RWSEM)),
		     xasprintf(DO("member d_lock 3 %u"), flags_of(SPINLOCK)),
		     xasprintf(DO("member i_lock 3 %u"), flags_of(SPINLOCK)));
	ASSERT_EQ(0, result.status);
	EXPECT_HAS(result.err, "selects every inode.i_rwsem");
	report = measure("--class -i /tmp/typed -L 'struct inode.i_rwsem (rwsem)'");
	ASSERT_EQ(1, length(report, "rows"));
	EXPECT_STREQ("inode.i_rwsem", text(report, "delays.0.lock"));
	EXPECT_EQ(number(report, "total.contended"), number(report, "delays.0.injected"));
	EXPECT_EQ(1, length(measure("--class -i /tmp/typed -L i_lock"), "rows"));
	EXPECT_EQ(0, length(measure("--class -i /tmp/typed -L 'dentry->d_lock'"), "rows"));
	EXPECT_HAS(run("lockctl con %s -L '&pool->lock' true", types).err, "worker_pool.lock");
}

/* Of the two delays in the module's array, the one for a single lock has precedence. */
TEST(variable_selects_every_lock_inside_it)
{
	const char *types = type_options() ?: "";
	struct json_object *report;

	if (!HAS_VARIABLES)
		SKIP(return, NO_VARIABLES);
	ASSERT_EQ(0, run("lockctl record --no-samples %s -o /tmp/inside -L '&fixture_cells,init_task' -J %s sh -c '%s; %s; %s'",
			 types, "1us@fixture_cells,1us@fixture_cells+8,1us@init_task",
			 DO("script b0:1 e0:0 b8:1 e8:0 b252:1 e252:0"), DO("member global 0 1"),
			 xasprintf(DO("member init_pi_lock 0 %u"), flags_of(RAW_SPINLOCK))).status);
	report = measure("-l -i /tmp/inside");
	EXPECT_EQ(4, length(report, "rows"));
	EXPECT_EQ(2, number(report, "delays.0.injected"));
	EXPECT_EQ(1, number(report, "delays.1.injected"));
	EXPECT_EQ(1, number(report, "delays.2.injected"));
	EXPECT_EQ(3, length(measure("-l -i /tmp/inside -L fixture_cells"), "rows"));
	EXPECT_EQ(1, length(measure("-l -i /tmp/inside -L fixture_cells+0"), "rows"));
	EXPECT_EQ(1, length(measure("-l -i /tmp/inside -L init_task"), "rows"));
}

static void expect_refusal(struct __test_metadata *_metadata, const char *lock, const char *message)
{
	struct result result = run("lockctl con %s -J '1us@%s' echo ran", type_options() ?: "", lock);

	EXPECT_NE(0, result.status);
	EXPECT_STREQ("", result.out);
	EXPECT_EQ(1, count_lines(result.err));
	EXPECT_HAS(result.err, message);
}

TEST(bad_names)
{
	expect_refusal(_metadata, "&no_such_cache", "no slab cache named 'no_such_cache'");
	expect_refusal(_metadata, "&fixture_object+328", "which have 328 bytes");
	expect_refusal(_metadata, "fixture_percpu/9", "CPU");
	expect_refusal(_metadata, "jiffies", HAS_VARIABLES ? "'jiffies' is not a lock" : "KALLSYMS_ALL");
	expect_refusal(_metadata, "inode.i_rwsme", type_options() ? "inode.i_rwsem" : "DEBUG_INFO_BTF");
}

TEST(listed_names_can_be_given_back)
{
	const char *types = type_options();
	char *names;

	if (!types)
		SKIP(return, NO_TYPES);
	EXPECT_STREQ("tasklist_lock\n", run("lockctl list locks tasklist").out);
	names = run("lockctl list locks %s inode.", types).out;
	ASSERT_NE(NULL, strstr(names, "inode.i_rwsem\n"));
	names[strlen(names) - 1] = '\0';
	for (char *end; (end = strchr(names, '\n'));)
		*end = ',';
	EXPECT_EQ(0, run("lockctl contention %s -L %s true", types, names).status);
}

/* Completion runs before sudo does. */
TEST(names_are_listed_to_any_user)
{
	if (!IS_THROWAWAY)
		SKIP(return, "needs the user and the paths of a throwaway guest");
	if (access("/sys/kernel/btf/vmlinux", R_OK))
		SKIP(return, "this kernel has no BTF");
	EXPECT_HAS(run("su nobody -c 'lockctl list locks inode.'").out, "inode.i_rwsem\n");
	EXPECT_STREQ("tasklist_lock\n", run("su nobody -c 'lockctl list locks tasklist'").out);
}

TEST_HARNESS_MAIN
