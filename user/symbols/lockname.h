/* SPDX-License-Identifier: GPL-2.0-only */
/* Between a lock's address and its name: [MODULE:]SYMBOL[+OFFSET], or a hex address. */
#ifndef SYMBOLS_LOCKNAME_H
#define SYMBOLS_LOCKNAME_H

#include "symbols/symbols.h"

/* Append the address of the lock @name; for a per-CPU variable, each CPU's. */
int lockname_resolve(const struct symbols *symbols, const char *name, struct u64_list *addresses,
		     struct error *err);

/* A new string that lockname_resolve() accepts, or NULL if the lock is in no variable. */
char *lockname_of(const struct symbols *symbols, u64 address);

#endif
