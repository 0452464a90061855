/* SPDX-License-Identifier: GPL-2.0-only */
/* The running kernel's symbols, from whichever source the user chose. */
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "symbols/symtab.h"

/* At most one is set; with neither, /proc/kallsyms is read. */
struct symbol_source {
	const char *vmlinux;
	const char *kallsyms;
	bool afresh;		/* not from the cache, so that generated code has names from the start */
};

/* Empty when zeroed. */
struct symbols {
	struct symtab table;
	struct symtab later_modules;	/* read by symbols_refresh() */
	char *modules_then;
	bool lacks_generated;		/* @table is from the cache, and nothing was read since */
	struct u64_list percpu_offsets;
};

int symbols_load(struct symbols *symbols, const struct symbol_source *source,
		 const struct anchors *running, const struct u64_list *percpu_offsets,
		 struct error *err);
void symbols_deinit(struct symbols *symbols);

/* Take in the modules that were loaded since symbols_load(). */
void symbols_refresh(struct symbols *symbols);

/* For code that has no name: take in the generated code too. */
void symbols_add_generated(struct symbols *symbols);

/*
 * The symbol that holds @address, and in @offset how far in. NULL if there is
 * none, or if two modules have had the address in turn.
 */
const struct symbol *symbols_at(const struct symbols *symbols, u64 address, u64 *offset);

#endif
