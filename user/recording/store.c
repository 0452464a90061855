// SPDX-License-Identifier: GPL-2.0-only
/* From paths to streams, and what to tell the user when a path will not do. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/destination.h"
#include "recording/store.h"

static bool is_standard_stream(const char *path)
{
	return !strcmp(path, "-");
}

static int fail_to_open(const char *path, struct error *err)
{
	if (errno == ENOENT)
		return fail(err, "there is no recording '%s'; 'lockctl record' makes one", path);
	if (errno == EACCES)
		return fail(err, "cannot read '%s': %s; read it as its owner, or chown it",
			    path, strerror(errno));
	return fail(err, "cannot read '%s': %s; check the path", path, strerror(errno));
}

static int load_file(struct recording *recording, const char *path, struct error *err)
{
	char *name __autofree = xasprintf("'%s'", path);
	struct stat status;
	int failed;
	FILE *in;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return fail(err, "%s is a directory; name a recording in it, such as %s",
			    name, DEFAULT_RECORDING);
	in = fopen(path, "re");
	if (!in)
		return fail_to_open(path, err);
	failed = recording_read(recording, in, name, err);
	fclose(in);
	return failed;
}

int recording_load(struct recording *recording, const char *path, struct error *err)
{
	if (!is_standard_stream(path))
		return load_file(recording, path, err);
	if (isatty(STDIN_FILENO))
		return fail(err, "standard input is a terminal; pipe a recording in, or name one");
	return recording_read(recording, stdin, "standard input", err);
}

static const char *way_out(int error)
{
	switch (error) {
	case ENOENT:
		return "make its directory, or choose another path";
	case EISDIR:
		return "name a file in it";
	case EACCES:
	case EPERM:
	case EROFS:
		return "choose a place where you can write";
	case ENOSPC:
	case EDQUOT:
		return "free some space, or choose another filesystem";
	case EFBIG:
		return "raise 'ulimit -f', or record less";
	case EPIPE:
		return "its reader has to take all of it";
	default:
		return "choose another path";
	}
}

static int fail_to_save(const char *path, struct error *err)
{
	const char *advice = way_out(errno), *cause = strerror(errno);

	if (is_standard_stream(path))
		return fail(err, "cannot save to standard output: %s; %s", cause, advice);
	return fail(err, "cannot save to '%s': %s; %s", path, cause, advice);
}

static int check_standard_output(struct error *err)
{
	if (isatty(STDOUT_FILENO))
		return fail(err, "standard output is a terminal; redirect it, or name a file");
	return 0;
}

int recording_check_destination(const char *path, struct error *err)
{
	if (is_standard_stream(path))
		return check_standard_output(err);
	return destination_check(path) ? fail_to_save(path, err) : 0;
}

static int save_to_standard_output(const struct recording *recording, struct error *err)
{
	if (check_standard_output(err))
		return -1;
	recording_write(recording, stdout);
	return flush_whole(stdout) ? fail_to_save("-", err) : 0;
}

static int save_to_file(const struct recording *recording, const char *path, struct error *err)
{
	struct destination destination __cleanup(destination_deinit) = {};

	if (destination_open(&destination, path))
		return fail_to_save(path, err);
	recording_write(recording, destination.out);
	return destination_commit(&destination) ? fail_to_save(path, err) : 0;
}

/* Two kinds of failed write raise a signal, which would kill before any clean-up or message. */
int recording_save(const struct recording *recording, const char *path, struct error *err)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN };
	struct sigaction on_size_limit, on_broken_pipe;
	int failed;

	sigaction(SIGXFSZ, &ignore, &on_size_limit);
	sigaction(SIGPIPE, &ignore, &on_broken_pipe);
	failed = is_standard_stream(path) ? save_to_standard_output(recording, err) :
					    save_to_file(recording, path, err);
	sigaction(SIGPIPE, &on_broken_pipe, NULL);
	sigaction(SIGXFSZ, &on_size_limit, NULL);
	return failed;
}
