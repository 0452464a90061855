/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of a stream that may hold anything. It is never rewound, so pipes work. */
#ifndef RECORDING_LINES_H
#define RECORDING_LINES_H

#include <stdio.h>

#include "base/types.h"

/*
 * The longest line that lockctl writes holds its command line. The kernel allows that
 * 6 MiB, and escaping makes five bytes of one.
 */
#define MAX_LINE_MIB	64

/* A recording is held in memory. This is some hundred million rows. */
#define MAX_RECORDING_GIB	16

enum line_status {
	LINE_READ,
	LINE_NONE_LEFT,
	LINE_TOO_LONG,
	LINE_TOO_FAR,		/* the stream is over MAX_RECORDING_GIB */
	LINE_FAILED,		/* see error */
};

struct lines {
	FILE *in;
	char *buffer;
	size_t room;
	size_t start;		/* of the bytes in the buffer that are in no line yet */
	size_t end;
	u64 total;		/* the bytes that were read */
	u64 file_size;		/* 0 if it is not known */
	int error;		/* an errno */

	const char *text;	/* the current line, trimmed; it may hold NULs, and ends in none */
	size_t length;
	size_t number;
	bool terminated;	/* by a newline */
};

/* Reads ahead: until lines_next(), the buffer holds the first bytes of the stream. */
void lines_init(struct lines *lines, FILE *in);
void lines_deinit(struct lines *lines);

/* Passes over blank lines and a UTF-8 byte order mark. */
enum line_status lines_next(struct lines *lines);

#endif
