/* SPDX-License-Identifier: GPL-2.0-only */
/* The measured command. It is forked first and held, so that the capture sees all of it. */
#ifndef MEASURE_CHILD_H
#define MEASURE_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

/* There is none while it is zeroed. */
struct child {
	const char *name;
	char *path;
	bool detached;		/* the caller sets this to keep it off the terminal */
	pid_t pid;
	bool held;
	int gate[2];		/* while held; our read end keeps SIGPIPE away */
	int verdict;		/* while held; closed by exec, or gives its errno */
	bool exited;
	int wait_status;
};

/* Look the program up as the shell would. */
int child_find(struct child *child, const char *name, struct error *err);

/* The program will run with @mask as its signal mask. */
int child_fork(struct child *child, char *const *argv, const sigset_t *mask,
	       bool output_to_stderr, struct error *err);

/* Let it exec, and wait until it has. */
int child_release(struct child *child, struct error *err);

/* As a terminal would, this reaches the whole process group of a detached child. */
void child_signal(const struct child *child, int signal);

/* Does not block. */
bool child_has_exited(struct child *child);

/* As a shell would give it. @err says what became of the command. */
int child_exit_status(const char *name, int wait_status, struct error *err);

/* A child that is still held exits without having run. */
void child_deinit(struct child *child);

#endif
