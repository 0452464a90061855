// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "commands/output.h"

int output_check_distinct(const char *option, const char *path, const char *input, struct error *err)
{
	struct stat from, to;

	if (!path || stat(path, &to) || !S_ISREG(to.st_mode) ||
	    (strcmp(input, "-") != 0 ? stat(input, &from) : fstat(STDIN_FILENO, &from)))
		return 0;
	if (from.st_dev == to.st_dev && from.st_ino == to.st_ino)
		return fail_usage(err, "%s would overwrite %s, which this command also uses", option, path);
	return 0;
}

int output_open(struct output *output, const char *path, FILE *standard, struct error *err)
{
	int fd;

	*output = (struct output){ .stream = path ? NULL : standard, .path = path };
	if (!path)
		return 0;
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0)
		return fail(err, "cannot write %s: %m", path);
	output->stream = must_have(fdopen(fd, "w"));
	return 0;
}

FILE *output_begin(struct output *output)
{
	/* Pipes and devices cannot be truncated, and need not be. */
	if (output->path && !output->begun && ftruncate(fileno(output->stream), 0) && errno != EINVAL)
		complain("warning: cannot empty %s: %m", output->path);
	output->begun = true;
	return output->stream;
}

static int fail_to_write(const struct output *output, struct error *err)
{
	return fail(err, "cannot write %s: %m", output->path ?: "the results");
}

int output_flush(struct output *output, struct error *err)
{
	return fflush(output->stream) || ferror(output->stream) ? fail_to_write(output, err) : 0;
}

int output_finish(struct output *output, struct error *err)
{
	int ret = output_flush(output, err);

	if (output->path && fclose(output->stream) && !ret)
		ret = fail_to_write(output, err);
	output->stream = NULL;
	return ret;
}

void output_deinit(struct output *output)
{
	if (output->path && output->stream)
		fclose(output->stream);
}
