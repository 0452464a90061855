// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "measure/command_output.h"
#include "util/memory.h"

/* A longer line is read as several. */
#define PIECE_BYTES	(64 << 10)
#define MAX_UNREAD	(1 << 20)
#define MAX_SHOWN	200

int command_output_open(struct command_output *output, struct error *err)
{
	int fd = memfd_create("lockctl", MFD_CLOEXEC);

	if (fd < 0)
		fd = open(P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail(err, "cannot make a file for the command's output: %m");
	fcntl(fd, F_SETFL, O_APPEND);
	output->fd = fd;
	output->open = true;
	return 0;
}

void command_output_close(struct command_output *output)
{
	if (output->open)
		close(output->fd);
	for (size_t i = 0; i < LAST_LINES; i++)
		free(output->last[i]);
}

void command_output_clear(struct command_output *output)
{
	output->lines = 0;
	if (!ftruncate(output->fd, 0))
		output->read = 0;
}

static void take_line(struct command_output *output, const char *line)
{
	char **kept = &output->last[output->lines++ % LAST_LINES];

	free(*kept);
	*kept = check_alloc(strndup(line, MAX_SHOWN));
	if (output->metric)
		metric_scan(output->metric, line);
}

/* A carriage return ends a line too, as on a terminal. @text has room for one more byte. */
static void take_lines(struct command_output *output, char *text, size_t size)
{
	if (output->echo)
		fwrite(text, 1, size, stderr);
	text[size] = '\0';
	for (char *line = text, *end; line < text + size; line = end + 1) {
		end = line + strcspn(line, "\r\n");
		*end = '\0';
		if (*line)
			take_line(output, line);
	}
}

static off_t unread_bytes(struct command_output *output)
{
	struct stat status;

	if (fstat(output->fd, &status))
		return 0;
	/* The command has reopened /dev/stdout, which truncates the file. */
	if (status.st_size < output->read)
		output->read = 0;
	return status.st_size - output->read;
}

static void read_until(struct command_output *output, off_t end)
{
	char *piece __autofree = xzalloc(PIECE_BYTES + 1);

	while (output->read < end) {
		ssize_t size = pread(output->fd, piece, PIECE_BYTES, output->read);
		const char *newline = size == PIECE_BYTES ? memrchr(piece, '\n', size) : NULL;

		if (size <= 0)
			return;
		size = newline ? newline + 1 - piece : size;
		take_lines(output, piece, size);
		output->read += size;
	}
}

void command_output_trim(struct command_output *output)
{
	off_t unread = output->open ? unread_bytes(output) : 0;

	if (unread < MAX_UNREAD)
		return;
	/* The last line may be half written. */
	read_until(output, output->read + unread - PIECE_BYTES);
	fallocate(output->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, output->read);
}

void command_output_finish(struct command_output *output)
{
	off_t unread = output->open ? unread_bytes(output) : 0;

	read_until(output, output->read + unread);
}

void command_output_show_last_lines(const struct command_output *output, const char *command)
{
	size_t lines = output->echo ? 0 : output->lines;

	for (size_t i = lines - min_u64(lines, LAST_LINES); i < lines; i++)
		print_message("'%s' said: %s", command, output->last[i % LAST_LINES]);
}
