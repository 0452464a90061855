/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Task names and symbols can hold any bytes. These return a new string in which
 * each byte that would not stay text in that format is written as \xNN.
 */
#ifndef BASE_ESCAPE_H
#define BASE_ESCAPE_H

/* Invalid UTF-8. */
char *escape_for_json(const char *text);

/* That, control characters, and those that reorder or break a line. */
char *escape_for_terminal(const char *text);

/* Those, @separator, quotes, backslashes, and a start that a spreadsheet would run. */
char *escape_for_csv(const char *text, const char *separator);

#endif
