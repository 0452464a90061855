/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The measured command and its descendants. It is forked before the capture starts and held before
 * exec, so that the capture sees all of it. The caller has called become_subreaper(), has no other
 * child, and blocks SIGCHLD.
 */
#ifndef MEASURE_CHILD_H
#define MEASURE_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "util/error.h"

/* How often child_poll() checks the descendants that outlive the command. */
#define CHILD_POLL_NS		(100 * NSEC_PER_MSEC)

/* Descendants count as idle daemons only after they have slept for this long. */
#define CHILD_IDLE_CONFIRM_NS	NSEC_PER_SEC

/* How long to wait for busy descendants, unless --duration limits the run. */
#define CHILD_TIMEOUT_NS	(5 * NSEC_PER_SEC)

/* The time between SIGTERM and SIGKILL. */
#define CHILD_GRACE_NS		(2 * NSEC_PER_SEC)

enum child_state {
	CHILD_RUNNING,		/* the command runs, or it succeeded and a descendant runs */
	CHILD_DONE,		/* nothing is left, or the command has failed */
	CHILD_IDLE,		/* the descendants that are left all wait for an event */
	CHILD_OVERDUE,		/* descendants are still running after the timeout */
};

/* The comm of one process that child_end() found at each of its steps, or "". */
struct leftovers {
	char signalled[16];
	char killed[16];
	char survived[16];
};

/* When zeroed, there is no child. */
struct child {
	const char *name;
	char *path;
	bool detached;		/* set by the caller to keep it off the terminal */
	const int *output;	/* likewise: a descriptor for its stdout and stderr, or NULL */
	pid_t pid;
	bool held;
	int gate[2];		/* while held; our read end keeps SIGPIPE away */
	int exec_status;	/* while held; closed by exec, or gives its errno */
	bool exited;
	int wait_status;
	u64 exited_ns;
	u64 polled_ns;
	u64 idle_stamp;		/* descendants_idle_stamp() at @polled_ns */
	u64 worked_until_ns;	/* the end of its work; valid once it is done or idle */
};

/* Look the program up as the shell would. */
int child_find(struct child *child, const char *name, struct error *err);

/* The program will run with @mask as its signal mask. */
int child_fork(struct child *child, char *const *argv, const sigset_t *mask,
	       bool output_to_stderr, struct error *err);

/* Let it exec, and wait until it has. */
int child_release(struct child *child, struct error *err);

/* Reaps what has exited, and does not block. Once @exited is set, call it every CHILD_POLL_NS. */
enum child_state child_poll(struct child *child, u64 timeout_ns);

/* After CHILD_IDLE: wait for CHILD_IDLE_CONFIRM_NS, and return true if no descendant ran. */
bool child_confirm_idle(struct child *child);

enum child_spare {
	SPARE_NONE,
	SPARE_OWN_GROUP,	/* no SIGINT: the terminal has already sent it one */
	SPARE_OTHER_SESSIONS,	/* no signals at all */
};

/*
 * Send @signal to all remaining processes, SIGTERM to those that outlive the command, and SIGKILL
 * after CHILD_GRACE_NS. Gives up after another CHILD_GRACE_NS.
 */
struct leftovers child_end(struct child *child, int signal, enum child_spare spare);

/* Returns the exit status as a shell would. @err describes how the command ended. */
int child_exit_status(const char *name, int wait_status, struct error *err);

/* A child that is still held exits without having run. */
void child_deinit(struct child *child);

#endif
