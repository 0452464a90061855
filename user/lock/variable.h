/* SPDX-License-Identifier: GPL-2.0-only */
/* Locks in variables: names of the form [MODULE:]SYMBOL[/CPU][+OFFSET], and hex addresses. */
#ifndef LOCK_VARIABLE_H
#define LOCK_VARIABLE_H

#include "lock/form.h"

/* The generation of a lock that may not have been in the variable that the initial table has there. */
#define NAMELESS_GENERATION	1

#define LOCK_ALIGNMENT		4

/* Append the address of the lock @name, or one for each CPU if it is a per-CPU variable. */
int variable_resolve(const struct symbols *symbols, const char *name, struct u64_list *addresses,
		     struct error *err);

/* The same for a variable that is named without an offset, which it returns. NULL for any other @name. */
const struct symbol *variable_named_whole(const struct symbols *symbols, const char *name,
					  struct u64_list *addresses);

/* Does @name, without its offset, name one variable or several? */
bool variable_exists(const struct symbols *symbols, const char *name);

/* Does @name, without its offset, name a symbol? */
bool variable_name_is_symbol(const struct symbols *symbols, const char *name);

/* Find the variable that contained @address at the time @when. Returns false if there was none. */
bool variable_locate_when(const struct symbols *symbols, u64 address, struct use_time when,
			  struct variable_place *place);

/* The same, using only the initial table. */
bool variable_locate(const struct symbols *symbols, u64 address, struct variable_place *place);

/* A new string that variable_resolve() accepts. It has a MODULE only if needed, or @with_module. */
char *variable_format(const struct symbols *symbols, const struct variable_place *place,
		      bool with_module);

/*
 * Update @address, which is from the initial table, if its module has been reloaded. Fails if the
 * module is unloaded, or no longer has that variable.
 */
int variable_follow(const struct symbols *symbols, u64 *address, struct error *err);

/* See struct name_form. */
bool variable_form_matches(struct catalog *catalog, const char *name);
int variable_form_select(const struct selection *selection, struct error *err);
bool variable_form_locate(struct naming *naming);
void variable_form_list(const struct name_list *list);

#endif
