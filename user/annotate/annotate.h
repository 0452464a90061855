/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples of one function, by instruction and source line. */
#ifndef ANNOTATE_ANNOTATE_H
#define ANNOTATE_ANNOTATE_H

#include <stdio.h>

#include "recording/recording.h"
#include "util/error.h"

struct annotation;
struct style;

struct annotate_config {
	const char *symbol;		/* NULL: the hottest function */
	const char *vmlinux;		/* or NULL */
	const char *objdump;		/* NULL: the first that supports the architecture */
	struct string_list debug_files;	/* ELF files, matched to DSOs by build ID */
	u32 limit;			/* how many hottest lines and spots; 0: the default */
};

/* Call before a live run, to fail early if there is no disassembler. */
int annotate_check(const struct annotate_config *config, struct error *err);

/*
 * @samples are those of @recording that passed the user's filters. The result points
 * into @recording, and is NULL on error.
 */
struct annotation *annotate(const struct recording *recording,
			    const struct sample_list *samples,
			    const struct annotate_config *config, struct string_list *warnings,
			    struct error *err);

/* As text, or as @style says: json, separator, quiet. */
void annotation_print(FILE *out, const struct annotation *annotation, const struct style *style);

/* @annotation may be NULL. */
void annotation_free(struct annotation *annotation);

#endif
