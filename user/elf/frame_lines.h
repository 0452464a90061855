/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives the stack frames of a recording their source lines. */
#ifndef ELF_FRAME_LINES_H
#define ELF_FRAME_LINES_H

#include "elf/given_files.h"
#include "recording/recording.h"

/* Closed when zeroed. */
struct frame_lines {
	char *release;			/* these two are the kernel's, or NULL */
	char *build_id;
	struct given_files given;
	struct set objects;		/* the kernel and the modules that were looked for */
	struct string_list warnings;	/* why frames have no lines */
};

/* @origin tells which kernel ran. The rest is as for given_files_open(). */
int frame_lines_open(struct frame_lines *lines, const struct origin *origin, const char *vmlinux,
		     const struct string_list *debug_files, struct error *err);
void frame_lines_close(struct frame_lines *lines);

/*
 * Sets the positions of each stack's caller, or with @whole_stacks of all frames. Can be called again
 * when @recording has grown.
 */
void frame_lines_add(struct frame_lines *lines, struct recording *recording, bool whole_stacks);

#endif
