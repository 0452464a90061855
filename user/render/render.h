/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes reports in each format. The caller checks the stream for errors. */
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
	bool histograms;
};

/* One run's output. The caller sets the first two, and leaves the rest zeroed. */
struct printer {
	FILE *out;
	const struct style *style;
	size_t intervals_done;
	struct json_object *json_intervals;
};

/*
 * Call it for each interval, if there are any, and then for the whole run. After intervals, text
 * and CSV have only the notes of the whole run. JSON is all written then.
 */
void render(struct printer *printer, const struct report *report);
void printer_deinit(struct printer *printer);

void render_text(const struct printer *printer, const struct report *report);
void render_csv(const struct printer *printer, const struct report *report);
void render_json(struct printer *printer, const struct report *report);

#endif
