/* SPDX-License-Identifier: GPL-2.0-only */
/* From a lock as C, lockdep or lockctl's own tables spell it, to the LOCK name that selects it. */
#ifndef UTIL_SPELLING_H
#define UTIL_SPELLING_H

#include "util/error.h"
#include "util/memory.h"

/* Where a name is looked up: the running kernel, or recordings. */
struct lock_namespace {
	/* Does @name mean something as it stands? */
	bool (*has)(void *data, const char *name);
	/*
	 * Append the struct.member names of @structure. If that is NULL, append those of at least
	 * every structure that has a member called @field.
	 */
	void (*list)(void *data, const char *structure, const char *field, struct string_list *names);
	/* For each lock in @variable, append its struct.member to @members, and its own name to @names. */
	void (*list_variable)(void *data, const char *variable, struct string_list *members, struct string_list *names);
	void *data;
	bool complete;		/* it has every lock, and not only those that were waited for */
};

/* Empty when zeroed. */
struct spelling {
	char *name;
	char *warning;		/* if @name may not be just what was typed; or NULL */
};

void spelling_deinit(struct spelling *spelling);

/*
 * Fills the empty @spelling. A name that @space has is kept. If no lock fits, the name is the
 * likeliest spelling, and selects nothing. Fails, and lists the candidates, rather than guess.
 */
int respell_lock(const char *typed, const struct lock_namespace *space, struct spelling *spelling,
		 struct error *err);

/* Replace *@name with the new one, and move any warning to @warnings. */
void spelling_apply(struct spelling *spelling, char **name, struct string_list *warnings);

/* The length of a lock type in parentheses, such as "(rwsem:W)", at the start of @text; or 0. */
size_t pasted_type_length(const char *text);

#endif
