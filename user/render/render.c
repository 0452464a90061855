// SPDX-License-Identifier: GPL-2.0-only
#include "render/render.h"

void render(FILE *out, const struct report *report, const struct style *style)
{
	if (style->json)
		render_json(out, report);
	else if (style->separator)
		render_csv(out, report, style);
	else
		render_text(out, report, style);
}
