// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure/child.h"
#include "measure/descendants.h"
#include "util/clock.h"
#include "util/memory.h"

#define DEFAULT_PATH	"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Returns 0 or an errno. */
static int exec_error(const char *path)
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
		int reason = exec_error(path);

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
		error = exec_error(name);
	} else {
		error = search_path(child);
		if (error == ENOENT)
			return fail(err, "cannot run '%s': command not found", name);
	}
	return error ? fail_to_run(child, error, err) : 0;
}

/*
 * In its own session the child cannot open /dev/tty. Its output goes to stderr if that is
 * redirected.
 */
static bool detach(void)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	return nothing >= 0 && setsid() >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
	       (!isatty(STDERR_FILENO) || dup2(nothing, STDERR_FILENO) >= 0) &&
	       dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

/* Waits for the parent to write to @gate, or else exits. Writes exec's errno to @exec_status. */
static _Noreturn void wait_and_exec(const struct child *child, int gate, int exec_status,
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
	_exit(write(exec_status, &error, sizeof(error)) < 0 ? STATUS_FAILED : STATUS_DONE);
}

static void close_pipe(const int *ends)
{
	close(ends[0]);
	close(ends[1]);
}

int child_fork(struct child *child, char *const *argv, const sigset_t *mask,
	       bool output_to_stderr, struct error *err)
{
	int exec_status[2] = { -1, -1 };
	pid_t pid;

	if (pipe2(child->gate, O_CLOEXEC))
		return fail_to_run(child, errno, err);
	pid = pipe2(exec_status, O_CLOEXEC) ? -1 : fork();
	if (pid < 0) {
		int error = errno;

		close_pipe(child->gate);
		close_pipe(exec_status);
		return fail_to_run(child, error, err);
	}
	if (!pid) {
		close(child->gate[1]);
		if (child->output)
			dup2(*child->output, STDERR_FILENO);
		if (child->output || output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		wait_and_exec(child, child->gate[0], exec_status[1], argv, mask);
	}
	close(exec_status[1]);
	child->exec_status = exec_status[0];
	child->pid = pid;
	child->held = true;
	child->exited = false;
	child->polled_ns = 0;
	child->idle_stamp = 0;
	return 0;
}

static void close_pipes(struct child *child)
{
	close_pipe(child->gate);
	close(child->exec_status);
	child->held = false;
}

int child_release(struct child *child, struct error *err)
{
	int error = 0;

	if (write(child->gate[1], "", 1) < 0 || read(child->exec_status, &error, sizeof(error)) < 0)
		error = errno;
	if (error == ENOENT)
		return fail(err, "cannot run '%s': its interpreter is missing", child->name);
	if (error)
		return fail_to_run(child, error, err);
	close_pipes(child);
	return 0;
}

/* Returns whether any descendant is left. */
static bool reap(struct child *child)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
		if (pid == child->pid && !child->exited) {
			child->exited = true;
			child->exited_ns = monotonic_ns();
			child->wait_status = status;
		}
	}
	return !pid;
}

/* Returns early when a child exits. Other signals stay pending. */
static void await_exit(u64 until_ns)
{
	struct timespec timeout = timespec_until(min_u64(until_ns, monotonic_ns() + CHILD_POLL_NS));
	sigset_t exits;

	sigemptyset(&exits);
	sigaddset(&exits, SIGCHLD);
	sigtimedwait(&exits, NULL, &timeout);
}

static u64 read_idle_stamp(void)
{
	struct descendants left __cleanup(descendants_deinit) = {};

	descendants_list(&left);
	return descendants_idle_stamp(&left);
}

enum child_state child_poll(struct child *child, u64 timeout_ns)
{
	bool any_left = reap(child);
	u64 now = monotonic_ns(), stamp;

	if (!child->exited)
		return CHILD_RUNNING;
	if (!any_left || child->wait_status) {
		child->worked_until_ns = now;
		return CHILD_DONE;
	}
	if (child->polled_ns && now - child->polled_ns < CHILD_POLL_NS)
		return CHILD_RUNNING;
	stamp = read_idle_stamp();
	if (stamp && stamp == child->idle_stamp)
		return CHILD_IDLE;
	child->idle_stamp = stamp;
	child->worked_until_ns = now;
	child->polled_ns = now;
	return now - child->exited_ns < timeout_ns ? CHILD_RUNNING : CHILD_OVERDUE;
}

bool child_confirm_idle(struct child *child)
{
	u64 until = monotonic_ns() + CHILD_IDLE_CONFIRM_NS;

	while (reap(child) && monotonic_ns() < until)
		await_exit(until);
	return read_idle_stamp() == child->idle_stamp;
}

/* Returns whether any process was found that @spare does not exempt. @comm gets the first's name. */
static bool signal_all(struct child *child, int signal, enum child_spare spare, char *comm)
{
	struct descendants left __cleanup(descendants_deinit) = {};
	const char *first = NULL;

	if (!reap(child))
		return false;
	descendants_list(&left);
	for (size_t i = 0; i < left.count; i++) {
		const struct descendant *process = &left.items[i];

		if (spare == SPARE_OTHER_SESSIONS && process->session != left.self.session)
			continue;
		first = first ?: process->comm;
		if (!signal)
			break;
		if (spare != SPARE_OWN_GROUP || signal != SIGINT || process->group != left.self.group)
			descendant_signal(process, signal);
		/* A stopped process cannot handle the signal. */
		if (signal != SIGKILL)
			descendant_signal(process, SIGCONT);
	}
	/* /proc may be missing, or hide it. */
	if (!left.count && !child->exited)
		kill(child->pid, signal);
	if (!first && spare == SPARE_OTHER_SESSIONS)
		return false;
	if (comm)
		snprintf(comm, sizeof(left.self.comm), "%s", first ?: child->name);
	return true;
}

struct leftovers child_end(struct child *child, int signal, enum child_spare spare)
{
	u64 until = monotonic_ns() + CHILD_GRACE_NS;
	struct leftovers leftovers = {};

	if (!signal_all(child, signal, spare, leftovers.signalled))
		return leftovers;
	while (signal_all(child, 0, spare, NULL) && monotonic_ns() < until) {
		/* A script's background jobs ignore SIGINT. */
		if (child->exited && signal != SIGTERM) {
			signal = SIGTERM;
			signal_all(child, signal, spare, NULL);
		}
		await_exit(until);
	}
	until = monotonic_ns() + CHILD_GRACE_NS;
	/* Repeat, because a process may have forked after it was listed. */
	for (char *comm = leftovers.killed; signal_all(child, SIGKILL, spare, comm); comm = NULL) {
		await_exit(until);
		if (monotonic_ns() >= until) {
			signal_all(child, SIGKILL, spare, leftovers.survived);
			break;
		}
	}
	return leftovers;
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
		close_pipes(child);
		waitpid(child->pid, NULL, 0);
	}
	free(child->path);
}
