// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "annotate/program.h"
#include "base/memory.h"

/* @streams become its descriptors 0 to 2. Returns 0 or an errno. */
static int spawn(pid_t *pid, const char *const *argv, const int *streams)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int error = 0;

	/* A live run leaves Ctrl-C blocked. */
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; !error && i <= STDERR_FILENO; i++)
		if (streams[i] >= 0)
			error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
	error = error ?: posix_spawnp(pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return error;
}

/* NULL if there are more than @most bytes. */
static char *read_at_most(int fd, size_t most)
{
	char *text = xzalloc(most + 2);
	size_t size = 0;

	while (size <= most) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, text + size, most + 1 - size));

		if (got <= 0)
			return text;
		size += got;
	}
	free(text);
	return NULL;
}

static int judge_exit(const char *name, int status, int complaints, struct error *err)
{
	char line[160] = "";

	if (WIFSIGNALED(status))
		return fail(err, "%s was killed: %s", name, strsignal(WTERMSIG(status)));
	if (!WEXITSTATUS(status))
		return 0;
	if (pread(complaints, line, sizeof(line) - 1, 0) <= 0)
		return fail(err, "%s exited with status %d", name, WEXITSTATUS(status));
	return fail(err, "%s failed: %.*s", name, (int)strcspn(line, "\n"), line);
}

static char *collect(pid_t pid, const char *name, int output, int complaints, size_t most,
		     struct error *err)
{
	char *text = read_at_most(output, most);
	int status = 0;

	if (!text)
		kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	if (!text)
		error_set(err, STATUS_FAILED, "%s prints too much", name);
	else if (!judge_exit(name, status, complaints, err))
		return text;
	free(text);
	return NULL;
}

char *program_output(const char *const *argv, int input, size_t most, struct error *err)
{
	/* Not a second pipe, which could fill up while the first is being read. */
	int complaints = memfd_create("stderr", MFD_CLOEXEC);
	int output[2] = { -1, -1 };
	char *text = NULL;
	pid_t pid = 0;
	int error;

	if (complaints < 0 || pipe2(output, O_CLOEXEC))
		error = errno;
	else
		error = spawn(&pid, argv, (const int []){ input, output[1], complaints });
	close(output[1]);
	if (pid && !error)
		text = collect(pid, argv[0], output[0], complaints, most, err);
	else
		error_set(err, STATUS_FAILED, "cannot run %s: %s", argv[0], strerror(error));
	close(output[0]);
	close(complaints);
	return text;
}
