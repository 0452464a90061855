// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/escape.h"
#include "base/memory.h"

static const char *note_mark = "";

void error_set(struct error *err, enum exit_status status, const char *format, ...)
{
	struct error fresh = { .status = status };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(fresh.message, sizeof(fresh.message), format, arguments);
	va_end(arguments);
	*err = fresh;
}

void complain(const char *format, ...)
{
	char *line __autofree = NULL;
	char message[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	line = escape_for_terminal(message);
	fprintf(stderr, "%slockctl: %s\n", note_mark, line);
}

void complain_as_csv_notes(void)
{
	note_mark = "# ";
}
