/* SPDX-License-Identifier: GPL-2.0-only */
/* From an address to its source line and the calls that it is inlined into, by untrusted DWARF. */
#ifndef ELF_SRCLINE_H
#define ELF_SRCLINE_H

#include "elf/libdw.h"
#include "recording/recording.h"

struct unit_range {
	u64 start;
	u64 end;
	Dwarf_Die unit;
};

/* Closed when zeroed. */
struct line_reader {
	struct supplement supplement;
	struct {
		struct unit_range *items;
		size_t count;
	} ranges;
	Dwarf_Die unit;		/* these three: see line_reader_enter() */
	Dwarf_Die function;
	bool has_function;	/* assembly code has only lines */
};

/* @dwarf is that of @file, and not yet used. Returns whether it describes any code. */
bool line_reader_open(struct line_reader *reader, const struct elf_file *file, Dwarf *dwarf);
void line_reader_close(struct line_reader *reader);

/* Selects the function that has @address. Returns false if the DWARF does not cover it. */
bool line_reader_enter(struct line_reader *reader, u64 address);

/* Fills the empty @positions for @address in that function. They stay empty if it has no line. */
void line_reader_find(struct line_reader *reader, u64 address, struct position_list *positions);

/* The directory that the selected function was compiled in, or NULL. */
const char *line_reader_directory(struct line_reader *reader);

/* A new string: what comes before @name in the path of a compilation unit. NULL if none ends so. */
char *line_reader_prefix_of(struct line_reader *reader, const char *name);

#endif
