// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/decompress.h"
#include "recording/lines.h"
#include "util/parse.h"

#define INITIAL_CAPACITY	(64UL << 10)
#define MAX_CAPACITY	((size_t)MAX_LINE_MIB << 20)

static void refill(struct lines *lines)
{
	size_t room, got;

	lines->end -= lines->start;
	memmove(lines->buffer, lines->buffer + lines->start, lines->end);
	lines->start = 0;
	if (lines->end == lines->capacity) {
		lines->capacity = max_u64(2 * lines->capacity, INITIAL_CAPACITY);
		lines->buffer = check_alloc(realloc(lines->buffer, lines->capacity));
	}
	room = lines->capacity - lines->end;
	got = lines->decompressor ?
	      decompressor_read(lines->decompressor, lines->buffer + lines->end, room, &lines->fault) :
	      fread(lines->buffer + lines->end, 1, room, lines->in);
	lines->end += got;
	lines->segment_size += got;
	lines->at_end = got < room;
	if (ferror(lines->in))
		lines->fault = strerror(errno ?: EIO);
}

u64 max_segment_bytes(void)
{
	return min_u64((u64)MAX_SEGMENT_GIB << 30, (u64)sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
}

void lines_init(struct lines *lines, FILE *in)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);

	*lines = (struct lines){
		.in = in, .buffer = xzalloc(INITIAL_CAPACITY), .capacity = INITIAL_CAPACITY,
		.max_segment_size = max_segment_bytes(),
	};
	refill(lines);
	lines->decompressor = decompressor_new(in, lines->buffer, lines->end);
	if (lines->decompressor) {
		lines->end = 0;
		lines->segment_size = 0;
		refill(lines);
	}
	if (lines->end >= mark && !memcmp(lines->buffer, BYTE_ORDER_MARK, mark))
		lines->start = mark;
}

void lines_deinit(struct lines *lines)
{
	decompressor_free(lines->decompressor);
	free(lines->buffer);
}

void lines_begin_segment(struct lines *lines)
{
	lines->segment_size = 0;
}

void lines_expect_one_segment(struct lines *lines)
{
	struct stat status;

	if (!fstat(fileno(lines->in), &status))
		lines->expected_size = status.st_size;
}

static enum line_status take_line(struct lines *lines)
{
	lines->number++;
	if (max_u64(lines->segment_size, lines->expected_size) > lines->max_segment_size)
		return LINE_TOO_FAR;
	while (!lines->fault) {
		const char *text = lines->buffer + lines->start;
		size_t unread = lines->end - lines->start;
		const char *newline = memchr(text, '\n', unread);

		if (newline || lines->at_end) {
			lines->text = text;
			lines->length = newline ? (size_t)(newline - text) : unread;
			lines->terminated = newline;
			lines->start += lines->length + lines->terminated;
			return unread ? LINE_READ : LINE_NONE_LEFT;
		}
		if (unread == MAX_CAPACITY)
			return LINE_TOO_LONG;
		refill(lines);
	}
	return LINE_FAILED;
}

static void trim(struct lines *lines)
{
	while (lines->length && isspace((unsigned char)lines->text[lines->length - 1]))
		lines->length--;
	for (; lines->length && isspace((unsigned char)*lines->text); lines->length--)
		lines->text++;
}

enum line_status lines_next(struct lines *lines)
{
	enum line_status status;

	while ((status = take_line(lines)) == LINE_READ) {
		trim(lines);
		if (lines->length)
			break;
	}
	return status;
}
