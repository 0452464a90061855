// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: shared [OPTION...] OPERATION TASKS SECONDS
 *
 * Each task repeats one system call, or a few, on an object that all of them share. It needs a
 * current directory to write to, and "tcp" needs the loopback interface. Runs for SECONDS, or with
 * 0 until SIGTERM or SIGINT, and prints the nanoseconds that a task took for each repetition.
 *
 *	-p		the tasks are processes, not threads
 *	-i THREADS	also start threads that only sleep, which "rusage" has to add up
 *	-l LOCKS	keep that many other ranges of each file locked, which "flock" has to check
 *	-w STEPS	count to STEPS after each repetition
 *	-c FILE		keep the number of repetitions there, for truth and "--progress file:"
 *	-b BATCH	update it after BATCH (1) repetitions of a task; if they are short, its
 *			cache line is otherwise a bottleneck too
 *	-k FILE		create a knob for truth. While it holds 1, the lock is split: each task has
 *			its own file, pipe and directory, for chown, pwrite, flock, unmap, pipe,
 *			pages, unlink and rename, and its own word for futex
 *	-s		split it so from the start
 */
#include <dirent.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "measure.h"

#define USAGE		"usage: shared [OPTION...] OPERATION TASKS SECONDS"
#define FILE_NAME	"shared.data"
#define LIST_NAME	"shared.list"
#define MAPPED_BYTES	(1 << 20)
#define NR_MAPPINGS	32
#define NR_ENTRIES	32
#define MAX_TASKS	1000

struct objects {
	int file, directory, ends[2], word;
};

/* In memory that processes share, each in a cache line of its own. */
static struct task {
	const struct operation *operation;
	_Atomic long done;
} __attribute__((aligned(128))) *tasks;

static char block[4096];
static struct objects common = { .directory = AT_FDCWD };
static __thread const struct objects *objects = &common;
static int sender;
static long nr_tasks, nr_ranges, steps, batch = 1;
static char *count_text;
static const _Atomic char *knob;
static const _Atomic char always = '1';

#define must(call) ({				\
	long result_ = (long)(call);		\
						\
	if (result_ == -1)			\
		err(1, "%s", #call);		\
	result_;				\
})

static pthread_t spawn(void *(*function)(void *data), const void *data)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, (void *)data))
		errx(1, "cannot start a thread");
	return thread;
}

static void do_chown(void)
{
	must(fchown(objects->file, getuid(), getgid()));
}

static void do_open(void)
{
	close(must(open(FILE_NAME, O_RDWR)));
}

/* Each thread has a file of its own, in one directory. */
static void do_creat(void)
{
	static __thread char name[32];

	if (!*name)
		snprintf(name, sizeof(name), "shared.%d", gettid());
	close(must(open(name, O_RDWR | O_CREAT, 0600)));
}

/* Lists a directory, which takes its lock for reading, and opens a file in it with O_CREAT. */
static void do_list(void)
{
	static __thread int directory;
	char entries[4096];

	if (!directory)
		directory = open_file(LIST_NAME, O_RDONLY | O_DIRECTORY);
	must(lseek(directory, 0, SEEK_SET));
	must(getdents64(directory, entries, sizeof(entries)));
	close(must(openat(directory, "0", O_RDWR | O_CREAT, 0600)));
}

static void do_rename(void)
{
	static __thread struct {
		char names[2][32];
		int from;
	} files[2];
	const int directory = objects->directory;
	typeof(*files) *file = &files[objects == &common];

	if (!*file->names[0]) {
		snprintf(file->names[0], sizeof(file->names[0]), "shared.%d.a", gettid());
		snprintf(file->names[1], sizeof(file->names[1]), "shared.%d.b", gettid());
		close(must(openat(directory, file->names[0], O_WRONLY | O_CREAT, 0600)));
	}
	must(renameat(directory, file->names[file->from], directory, file->names[!file->from]));
	file->from = !file->from;
}

static void do_unlink(void)
{
	static __thread char name[32];

	if (!*name)
		snprintf(name, sizeof(name), "shared.%d", gettid());
	must(mknodat(objects->directory, name, S_IFREG | 0600, 0));
	must(unlinkat(objects->directory, name, 0));
}

static void through_pipe(size_t size)
{
	static __thread char bytes[4 * sizeof(block)];

	must(write(objects->ends[1], bytes, size));
	for (size_t got = 0; got < size;)
		got += must(read(objects->ends[0], bytes, size - got));
}

static void do_pipe(void)
{
	through_pipe(1);
}

static void do_pages(void)
{
	through_pipe(4 * sizeof(block));
}

static void do_mmap(void)
{
	munmap((void *)must(mmap(NULL, sizeof(block), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
	       sizeof(block));
}

/* They all map the first page, so they cannot be merged, and one munmap() removes them. */
static void do_unmap(void)
{
	const size_t page = getpagesize();
	char *area = (char *)must(mmap(NULL, NR_MAPPINGS * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	for (int i = 0; i < NR_MAPPINGS; i++)
		must(mmap(area + i * page, page, PROT_READ, MAP_PRIVATE | MAP_FIXED, objects->file, 0));
	munmap(area, NR_MAPPINGS * page);
}

static void do_rusage(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_SELF, &usage));
}

static void do_flock(void)
{
	struct flock range = { .l_type = F_RDLCK, .l_start = gettid(), .l_len = 1 };

	must(fcntl(objects->file, F_SETLK, &range));
	range.l_type = F_UNLCK;
	must(fcntl(objects->file, F_SETLK, &range));
}

static void do_dup(void)
{
	close(must(dup(objects->file)));
}

static void do_pwrite(void)
{
	must(pwrite(objects->file, block, sizeof(block), 0));
}

/* The word never has that value, which the kernel finds out under the lock of its hash bucket. */
static void do_futex(void)
{
	syscall(SYS_futex, &objects->word, FUTEX_WAIT_PRIVATE, 1, NULL);
}

static void do_signal(void)
{
	raise(SIGUSR1);
}

static void do_fault(void)
{
	char *memory = (char *)must(mmap(NULL, MAPPED_BYTES, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

	for (size_t at = 0; at < MAPPED_BYTES; at += sizeof(block))
		memory[at] = 1;
	munmap(memory, MAPPED_BYTES);
}

static void do_fork(void)
{
	pid_t child = must(fork());

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

/* The children share this program's libraries, and exit at once. */
static void do_exec(void)
{
	pid_t child;

	if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){ "shared", "exit", NULL }, NULL))
		errx(1, "cannot start a process");
	waitpid(child, NULL, 0);
}

static void *do_nothing(void *unused)
{
	return NULL;
}

static void do_thread(void)
{
	pthread_join(spawn(do_nothing, NULL), NULL);
}

static void do_tcp(void)
{
	must(write(sender, block, sizeof(block)));
}

static const struct operation {
	const char *name;
	void (*run)(void);
} operations[] = {
	{ "chown", do_chown }, { "open", do_open }, { "dup", do_dup }, { "pwrite", do_pwrite },
	{ "futex", do_futex }, { "signal", do_signal }, { "fault", do_fault }, { "fork", do_fork },
	{ "tcp", do_tcp }, { "creat", do_creat }, { "rename", do_rename }, { "pipe", do_pipe },
	{ "pages", do_pages }, { "mmap", do_mmap }, { "flock", do_flock }, { "exec", do_exec },
	{ "thread", do_thread }, { "unmap", do_unmap }, { "rusage", do_rusage }, { "list", do_list },
	{ "unlink", do_unlink }, {}
};

static const struct operation *find_operation(const char *name)
{
	const struct operation *operation;

	for (operation = operations; operation->name; operation++)
		if (!strcmp(operation->name, name))
			return operation;
	fprintf(stderr, "shared: no operation '%s'; there are", name);
	for (operation = operations; operation->name; operation++)
		fprintf(stderr, " %s", operation->name);
	fputc('\n', stderr);
	exit(2);
}

static void open_objects(struct objects *new, const char *name)
{
	new->file = open_file(name, O_RDWR | O_CREAT);
	/* Beyond any thread ID, and with gaps so that they are not merged. */
	for (long i = 0; i < nr_ranges; i++) {
		struct flock range = { .l_type = F_RDLCK, .l_start = (1 << 30) + 2 * i, .l_len = 1 };

		must(fcntl(new->file, F_OFD_SETLK, &range));
	}
	must(pipe(new->ends));
	must(fcntl(new->ends[1], F_SETPIPE_SZ, 1 << 20));
}

static void open_own_objects(struct objects *own, const struct operation *operation)
{
	char name[32];

	snprintf(name, sizeof(name), "shared.%d.own", gettid());
	open_objects(own, name);
	must(unlink(name));
	if (operation->run != do_unlink && operation->run != do_rename)
		return;
	must(mkdir(name, 0700));
	own->directory = open_file(name, O_RDONLY | O_DIRECTORY);
}

static long total_done(void)
{
	long done = 0;

	for (long i = 0; i < nr_tasks; i++)
		done += atomic_load_explicit(&tasks[i].done, memory_order_relaxed);
	return done;
}

static void *repeat(void *data)
{
	struct task *task = data;
	struct objects own = { .directory = AT_FDCWD };

	if (knob)
		open_own_objects(&own, task->operation);
	for (long done = 1;; done++) {
		if (knob)
			objects = *knob == '1' ? &own : &common;
		task->operation->run();
		think(steps);
		atomic_store_explicit(&task->done, done, memory_order_relaxed);
		if (count_text && !(done % batch))
			publish_count(count_text, total_done());
	}
	return NULL;
}

static void start_process(struct task *task)
{
	pid_t parent = getpid();

	if (must(fork()))
		return;
	must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	if (getppid() == parent)
		repeat(task);
	_exit(0);
}

static void *stay_idle(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void *receive(void *listener)
{
	int receiver = must(accept((long)listener, NULL, NULL));
	static char bytes[1 << 16];

	while (must(read(receiver, bytes, sizeof(bytes))))
		;
	return NULL;
}

static void connect_to_self(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	long listener = must(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	must(bind(listener, &address, size));
	must(listen(listener, 1));
	must(getsockname(listener, &address, &size));
	spawn(receive, (void *)listener);
	sender = must(socket(AF_INET, SOCK_STREAM, 0));
	must(connect(sender, &address, size));
}

static void fill_directory(void)
{
	char name[32];

	if (mkdir(LIST_NAME, 0700) && errno != EEXIST)
		err(1, LIST_NAME);
	for (int i = 0; i < NR_ENTRIES; i++) {
		snprintf(name, sizeof(name), LIST_NAME "/%d", i);
		close(open_file(name, O_RDWR | O_CREAT));
	}
}

static void ignore(int number)
{
}

int main(int argc, char **argv)
{
	const sigset_t signals = block_end_signals();
	const struct operation *operation;
	bool processes = false;
	double seconds, start;
	long idle = 0;
	int option;

	if (argc == 2 && !strcmp(argv[1], "exit"))
		return 0;
	while ((option = getopt(argc, argv, "pi:l:w:c:b:k:s")) != -1) {
		if (option == 'p')
			processes = true;
		else if (option == 'i')
			idle = parse_number(optarg, 0, MAX_TASKS);
		else if (option == 'l')
			nr_ranges = parse_number(optarg, 0, 1e4);
		else if (option == 'w')
			steps = parse_number(optarg, 0, 1e9);
		else if (option == 'c')
			count_text = map_number(optarg, COUNT_DIGITS);
		else if (option == 'b')
			batch = parse_number(optarg, 1, 1e6);
		else if (option == 'k')
			knob = map_number(optarg, 1);
		else if (option == 's')
			knob = &always;
		else
			errx(2, USAGE);
	}
	if (argc - optind != 3)
		errx(2, USAGE);
	operation = find_operation(argv[optind]);
	nr_tasks = parse_number(argv[optind + 1], 1, MAX_TASKS);
	seconds = parse_number(argv[optind + 2], 0, 1e6);
	tasks = (void *)must(mmap(NULL, nr_tasks * sizeof(*tasks), PROT_READ | PROT_WRITE,
				  MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	signal(SIGUSR1, ignore);
	open_objects(&common, FILE_NAME);
	if (operation->run == do_tcp)
		connect_to_self();
	if (operation->run == do_list)
		fill_directory();
	while (idle--)
		spawn(stay_idle, NULL);
	start = seconds_now();
	for (long i = 0; i < nr_tasks; i++) {
		tasks[i].operation = operation;
		if (processes)
			start_process(&tasks[i]);
		else
			spawn(repeat, &tasks[i]);
	}
	wait_for_end(&signals, seconds);
	printf("%.0f\n", (seconds_now() - start) * 1e9 * nr_tasks / (total_done() ?: 1));
	return unlink(FILE_NAME) ? 1 : 0;
}
