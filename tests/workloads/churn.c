// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: churn [-t THREADS] [-w STEPS] [-s SECONDS] [-c FILE] rename|unlink DIRECTORY
 *
 * Contends for a real lock until SIGTERM or SIGINT, or for SECONDS, and prints "12345.6 ops/s".
 * It works in a new directory under DIRECTORY, and leaves that behind. In an operation, each
 * of THREADS (2):
 *
 *	rename	moves a file between two directories of its own, by renameat(), so that
 *		the threads share only super_block.s_vfs_rename_mutex
 *	unlink	creates a file in the common directory and removes it by unlinkat(), which
 *		takes that directory's inode.i_rwsem twice
 *
 * After each of those it counts to STEPS (0). Steps are not calibrated to a time, so that every
 * run does the same work. FILE gets the live count of operations, for truth and "--progress file:".
 */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "measure.h"

#define USAGE	"usage: churn [-t THREADS] [-w STEPS] [-s SECONDS] [-c FILE] rename|unlink DIRECTORY"

static atomic_ulong operations;
static unsigned long steps;
static char *count_text;

static void count_operation(void)
{
	unsigned long count = ++operations;

	if (count_text)
		publish_count(count_text, count);
}

static void make_file(int directory, const char *name)
{
	int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL, 0600);

	if (fd < 0)
		err(1, "cannot create %s", name);
	close(fd);
}

static int new_directory(void)
{
	char name[] = "churn-XXXXXX";

	if (!mkdtemp(name))
		err(1, "cannot make a directory");
	return open_file(name, O_RDONLY | O_DIRECTORY);
}

static void *keep_renaming(void *name)
{
	int directories[] = { new_directory(), new_directory() };

	make_file(directories[0], name);
	for (int from = 0;; from = !from) {
		if (renameat(directories[from], name, directories[!from], name))
			err(1, "cannot move %s", (char *)name);
		think(steps);
		count_operation();
	}
	return NULL;
}

static void *keep_unlinking(void *name)
{
	for (;;) {
		make_file(AT_FDCWD, name);
		think(steps);
		if (unlinkat(AT_FDCWD, name, 0))
			err(1, "cannot remove %s", (char *)name);
		think(steps);
		count_operation();
	}
	return NULL;
}

static void start_threads(const char *mode, const char *directory, unsigned int threads)
{
	void *(*run)(void *name) = strcmp(mode, "rename") ? keep_unlinking : keep_renaming;
	pthread_t thread;
	char *name;

	if (run == keep_unlinking && strcmp(mode, "unlink"))
		errx(2, USAGE);
	if (chdir(directory) || fchdir(new_directory()))
		err(1, "%s", directory);
	while (threads--) {
		if (asprintf(&name, "file-%u", threads) < 0)
			err(1, "asprintf");
		errno = pthread_create(&thread, NULL, run, name);
		if (errno)
			err(1, "cannot start a thread");
	}
}

int main(int argc, char **argv)
{
	sigset_t signals = block_end_signals();
	unsigned int threads = 2;
	double seconds = 0, start;
	int option;

	while ((option = getopt(argc, argv, "t:w:s:c:")) != -1) {
		if (option == 't')
			threads = parse_number(optarg, 1, 256);
		else if (option == 'w')
			steps = parse_number(optarg, 0, 1e9);
		else if (option == 's')
			seconds = parse_number(optarg, 1e-3, 1e6);
		else if (option == 'c')
			count_text = map_number(optarg, COUNT_DIGITS);
		else
			errx(2, USAGE);
	}
	if (argc - optind != 2)
		errx(2, USAGE);
	start = seconds_now();
	start_threads(argv[optind], argv[optind + 1], threads);
	wait_for_end(&signals, seconds);
	print_rate(operations, start);
	return 0;
}
