// SPDX-License-Identifier: GPL-2.0-only
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "stress.h"

struct workers_shared {
	atomic_bool stop;
	atomic_ullong done;
};

void *share(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return check_alloc(memory == MAP_FAILED ? NULL : memory);
}

int exit_status(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) != pid || !WIFEXITED(status))
		give_up("process %d did not exit by itself", pid);
	return WEXITSTATUS(status);
}

static void work(struct workers_shared *board, void (*step)(void), u64 seed)
{
	/* A test that gives up must not leave its load to the next. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	random_seed(seed);
	for (; !board->stop; board->done++)
		step();
}

struct workers workers_start(unsigned int size, void (*step)(void))
{
	struct workers workers = { .size = size, .board = share(sizeof(*workers.board)) };

	for (unsigned int i = 0; i < size; i++) {
		u64 seed = random_u64();

		workers.pids[i] = in_child(work(workers.board, step, seed));
	}
	return workers;
}

u64 workers_progress(const struct workers *workers)
{
	return workers->board->done;
}

u64 workers_stop(struct workers *workers)
{
	workers->board->stop = true;
	for (unsigned int i = 0; i < workers->size; i++)
		if (exit_status(workers->pids[i]))
			give_up("a process in the background has failed");
	return workers_progress(workers);
}

void fire_waits(void)
{
	fixture("fire %d 0 0 %d", FIRED_WAITS, LOCKCTL_TYPE_SPIN);
	/* Emulated CPUs that never rest starve each other on the host. */
	usleep(5000);
}

void take_holds(void)
{
	fixture("sites mutex %d 20 2 200 0 sleep", TAKEN_HOLDS - 2);
}
