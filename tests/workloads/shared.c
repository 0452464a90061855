// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: shared OPERATION THREADS SECONDS
 *
 * Each thread repeats one system call, or a pair, on an object that all of them share. It needs a
 * current directory to write to, and "tcp" needs the loopback interface. Prints the nanoseconds
 * that a thread took for each repetition.
 */
#include <linux/futex.h>
#include <netinet/in.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "measure.h"

#define FILE_NAME	"shared.data"
#define MAPPED_BYTES	(1 << 20)
#define MAX_THREADS	1000

static char block[4096];
static int file, sender, ends[2];

/* By thread, each in a cache line of its own. */
static struct counter {
	const struct operation *operation;
	_Atomic long done;
} __attribute__((aligned(128))) counters[MAX_THREADS];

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
	must(fchown(file, getuid(), getgid()));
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

static void do_rename(void)
{
	static __thread char names[2][32];
	static __thread int from;

	if (!*names[0]) {
		snprintf(names[0], sizeof(names[0]), "shared.%d.a", gettid());
		snprintf(names[1], sizeof(names[1]), "shared.%d.b", gettid());
		close(must(creat(names[0], 0600)));
	}
	must(rename(names[from], names[!from]));
	from = !from;
}

static void through_pipe(size_t size)
{
	static __thread char bytes[4 * sizeof(block)];

	must(write(ends[1], bytes, size));
	for (size_t got = 0; got < size;)
		got += must(read(ends[0], bytes, size - got));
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

static void do_flock(void)
{
	struct flock range = { .l_type = F_RDLCK, .l_start = gettid(), .l_len = 1 };

	must(fcntl(file, F_SETLK, &range));
	range.l_type = F_UNLCK;
	must(fcntl(file, F_SETLK, &range));
}

static void do_dup(void)
{
	close(must(dup(file)));
}

static void do_pwrite(void)
{
	must(pwrite(file, block, sizeof(block), 0));
}

/* The word never has that value, which the kernel finds out under the lock of its hash bucket. */
static void do_futex(void)
{
	static int word;

	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL);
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
	{ "thread", do_thread }, {}
};

static void *repeat(void *data)
{
	struct counter *counter = data;

	for (long done = 1;; done++) {
		counter->operation->run();
		atomic_store_explicit(&counter->done, done, memory_order_relaxed);
	}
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

static void ignore(int number)
{
}

int main(int argc, char **argv)
{
	const struct operation *operation = operations;
	const sigset_t signals = block_end_signals();
	struct timespec start, end;
	long threads, done = 0;

	if (argc == 2 && !strcmp(argv[1], "exit"))
		return 0;
	while (argc == 4 && operation->name && strcmp(operation->name, argv[1]))
		operation++;
	if (argc != 4 || !operation->name)
		errx(2, "usage: shared chown|open|creat|rename|dup|pwrite|flock|pipe|pages|futex|signal|mmap|fault|fork|exec|thread|tcp THREADS SECONDS");
	signal(SIGUSR1, ignore);
	file = must(open(FILE_NAME, O_RDWR | O_CREAT, 0600));
	if (operation->run == do_tcp)
		connect_to_self();
	must(pipe(ends));
	must(fcntl(ends[1], F_SETPIPE_SZ, 1 << 20));
	threads = parse_number(argv[2], 1, MAX_THREADS);
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < threads; i++) {
		counters[i].operation = operation;
		spawn(repeat, &counters[i]);
	}
	wait_for_end(&signals, parse_number(argv[3], 0, 1e6));
	clock_gettime(CLOCK_MONOTONIC, &end);
	for (long i = 0; i < threads; i++)
		done += counters[i].done;
	printf("%.0f\n", ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) * threads / (done ?: 1));
	return unlink(FILE_NAME) ? 1 : 0;
}
