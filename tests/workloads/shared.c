// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: shared OPERATION THREADS SECONDS
 *
 * Each thread repeats one system call, or a pair, on an object that all of them share. It needs a
 * current directory to write to, and "tcp" needs the loopback interface.
 */
#include <linux/futex.h>
#include <netinet/in.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "measure.h"

#define FILE_NAME	"shared.data"
#define MAPPED_BYTES	(1 << 20)

static char block[4096];
static int file, sender;

#define must(call) ({				\
	long result_ = (long)(call);		\
						\
	if (result_ == -1)			\
		err(1, "%s", #call);		\
	result_;				\
})

static void do_chown(void)
{
	must(fchown(file, getuid(), getgid()));
}

static void do_open(void)
{
	close(must(open(FILE_NAME, O_RDWR)));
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
	{ "tcp", do_tcp }, {}
};

static void *repeat(void *data)
{
	const struct operation *operation = data;

	for (;;)
		operation->run();
	return NULL;
}

static void spawn(void *(*function)(void *data), const void *data)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, (void *)data))
		errx(1, "cannot start a thread");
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

	while (argc == 4 && operation->name && strcmp(operation->name, argv[1]))
		operation++;
	if (argc != 4 || !operation->name)
		errx(2, "usage: shared chown|open|dup|pwrite|futex|signal|fault|fork|tcp THREADS SECONDS");
	signal(SIGUSR1, ignore);
	file = must(open(FILE_NAME, O_RDWR | O_CREAT, 0600));
	if (operation->run == do_tcp)
		connect_to_self();
	for (int threads = parse_number(argv[2], 1, 1000); threads; threads--)
		spawn(repeat, operation);
	wait_for_end(&signals, parse_number(argv[3], 0, 1e6));
	return unlink(FILE_NAME) ? 1 : 0;
}
