/* SPDX-License-Identifier: GPL-2.0-only */
/* libdw hands out, and itself reads, strings that run past the end of their section. */
#ifndef ELF_TERMINATED_H
#define ELF_TERMINATED_H

#include <elfutils/libdw.h>

/* Whether each section of strings ends with a NUL. */
bool dwarf_strings_are_terminated(Dwarf *dwarf);

/* The same for the strings that lie in @die itself. */
bool die_strings_are_terminated(Dwarf_Die *die);

#endif
