// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "measure/child.h"

#define DEFAULT_PATH	"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Returns 0 or an errno. */
static int why_not_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

static int search_path(struct child *child)
{
	char *copy __autofree = xstrdup(getenv("PATH") ?: DEFAULT_PATH);
	int error = ENOENT;

	for (char *rest = copy; rest;) {
		const char *directory = strsep(&rest, ":");
		char *path __autofree = xasprintf("%s/%s", *directory ? directory : ".", child->name);
		int reason = why_not_runnable(path);

		if (!reason) {
			child->path = xstrdup(path);
			return 0;
		}
		if (reason == EACCES)
			error = reason;
	}
	return error;
}

static int fail_to_run(const struct child *child, int error, struct error *err)
{
	return fail(err, "cannot run '%s': %s", child->name, strerror(error));
}

int child_find(struct child *child, const char *name, struct error *err)
{
	int error;

	child->name = name;
	if (strchr(name, '/')) {
		child->path = xstrdup(name);
		error = why_not_runnable(name);
	} else {
		error = search_path(child);
		if (error == ENOENT)
			return fail(err, "cannot run '%s': command not found", name);
	}
	return error ? fail_to_run(child, error, err) : 0;
}

/* In a session of its own, it cannot even open /dev/tty. Its output follows a redirected stderr. */
static bool detach(void)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	return nothing >= 0 && setsid() >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
	       (!isatty(STDERR_FILENO) || dup2(nothing, STDERR_FILENO) >= 0) &&
	       dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

/* Exits unless the parent writes to @gate. Tells @verdict why exec failed. */
static _Noreturn void wait_and_exec(const struct child *child, int gate, int verdict,
				    char *const *argv, const sigset_t *mask)
{
	int error;
	char go;

	if (read(gate, &go, sizeof(go)) != sizeof(go))
		_exit(STATUS_FAILED);
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (!child->detached || detach())
		execvp(child->path, argv);
	error = errno;
	_exit(write(verdict, &error, sizeof(error)) < 0 ? STATUS_FAILED : STATUS_DONE);
}

static void close_pipe(const int *ends)
{
	close(ends[0]);
	close(ends[1]);
}

int child_fork(struct child *child, char *const *argv, const sigset_t *mask,
	       bool output_to_stderr, struct error *err)
{
	int verdict[2] = { -1, -1 };
	pid_t pid;

	if (pipe2(child->gate, O_CLOEXEC))
		return fail_to_run(child, errno, err);
	pid = pipe2(verdict, O_CLOEXEC) ? -1 : fork();
	if (pid < 0) {
		int error = errno;

		close_pipe(child->gate);
		close_pipe(verdict);
		return fail_to_run(child, error, err);
	}
	if (!pid) {
		close(child->gate[1]);
		if (output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		wait_and_exec(child, child->gate[0], verdict[1], argv, mask);
	}
	close(verdict[1]);
	child->verdict = verdict[0];
	child->pid = pid;
	child->held = true;
	return 0;
}

static void let_go(struct child *child)
{
	close_pipe(child->gate);
	close(child->verdict);
	child->held = false;
}

int child_release(struct child *child, struct error *err)
{
	int error = 0;

	if (write(child->gate[1], "", 1) < 0 || read(child->verdict, &error, sizeof(error)) < 0)
		error = errno;
	if (error == ENOENT)
		return fail(err, "cannot run '%s': its interpreter is missing", child->name);
	if (error)
		return fail_to_run(child, error, err);
	let_go(child);
	return 0;
}

void child_signal(const struct child *child, int signal)
{
	kill(child->detached ? -child->pid : child->pid, signal);
}

bool child_has_exited(struct child *child)
{
	if (child->pid && !child->exited)
		child->exited = waitpid(child->pid, &child->wait_status, WNOHANG) == child->pid;
	return child->exited;
}

int child_exit_status(const char *name, int wait_status, struct error *err)
{
	if (WIFSIGNALED(wait_status)) {
		error_set(err, STATUS_FAILED, "'%s' was killed by signal %d (%s)", name,
			  WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
		return 128 + WTERMSIG(wait_status);
	}
	error_set(err, STATUS_FAILED, "'%s' exited with status %d", name, WEXITSTATUS(wait_status));
	return WEXITSTATUS(wait_status);
}

void child_deinit(struct child *child)
{
	if (child->held) {
		let_go(child);
		waitpid(child->pid, NULL, 0);
	}
	free(child->path);
}
