// SPDX-License-Identifier: GPL-2.0-only
/* A source file, of which annotate quotes lines. */
#include <string.h>

#include "annotate/source.h"
#include "fuzz/fuzz.h"

static bool run(const char *bytes, size_t size)
{
	char *path = (char *)as_file(bytes, size);
	struct instruction rows[5] = {};
	bool found;

	for (u32 i = 0; i < ARRAY_SIZE(rows); i++)
		rows[i].position = (struct position){ path, i };
	add_source_text(&(struct listing){ rows, ARRAY_SIZE(rows) });
	REQUIRE(!rows[0].source);
	found = rows[3].source;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		REQUIRE(!rows[i].source || !strpbrk(rows[i].source, "\t\r\n"));
		free(rows[i].source);
	}
	return found;
}

static void seed(struct inputs *seeds)
{
	add_text(seeds, "\xef\xbb\xbfint f(void)\r\n{\r\treturn\t1; \r");
}

const struct target source_target = { "source", run, seed };
