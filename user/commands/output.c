// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"
#include "commands/output.h"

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
	if (output->path && ftruncate(fileno(output->stream), 0) && errno != EINVAL)
		complain("warning: cannot empty %s: %m", output->path);
	return output->stream;
}

int output_finish(struct output *output, struct error *err)
{
	bool failed = fflush(output->stream) || ferror(output->stream);

	if (output->path)
		failed |= fclose(output->stream) != 0;
	output->stream = NULL;
	return failed ? fail(err, "cannot write %s: %m", output->path ?: "the results") : 0;
}

void output_deinit(struct output *output)
{
	if (output->path && output->stream)
		fclose(output->stream);
}
