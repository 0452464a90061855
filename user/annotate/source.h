/* SPDX-License-Identifier: GPL-2.0-only */
/* The source lines of instructions: their positions from DWARF, and their text. */
#ifndef ANNOTATE_SOURCE_H
#define ANNOTATE_SOURCE_H

#include "annotate/annotation.h"
#include "elf/given_files.h"

/* For the kernel and its modules. Here and below, the error says why there are no lines. */
int add_kernel_positions(struct annotation *annotation, const struct recording *recording,
			 const struct given_files *given, struct error *err);

/* For a program. @own is the file with its DWARF, or NULL. */
int add_user_positions(struct annotation *annotation, const struct elf_file *own,
		       const struct given_files *given, struct error *err);

/* Read the source text of each instruction whose file is a readable regular file. */
void add_source_text(struct listing *listing);

#endif
