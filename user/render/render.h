/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes a report in each format. The caller checks the stream for errors. */
#ifndef RENDER_RENDER_H
#define RENDER_RENDER_H

#include <stdio.h>

#include "query/query.h"

struct style {
	struct columns columns;
	const char *separator;	/* of CSV */
	bool json;
	bool quiet;		/* lines only */
	bool verbose;		/* with the loss footer */
};

/* In the format that @style asks for. */
void render(FILE *out, const struct report *report, const struct style *style);

void render_text(FILE *out, const struct report *report, const struct style *style);
void render_csv(FILE *out, const struct report *report, const struct style *style);
void render_json(FILE *out, const struct report *report);

#endif
