// SPDX-License-Identifier: GPL-2.0-only
/* A name can refer to its own parts, and so a short one can stand for terabytes. */
#include <setjmp.h>
#include <string.h>

#include "base/memory.h"
#include "images/demangle.h"

struct spelling {
	jmp_buf too_long;
	size_t length;
	char text[MAX_DEMANGLED + 1];
};

static void put(const char *piece, size_t size, void *data)
{
	struct spelling *spelling = data;

	if (size > MAX_DEMANGLED - spelling->length)
		longjmp(spelling->too_long, 1);
	memcpy(spelling->text + spelling->length, piece, size);
	spelling->length += size;
}

static bool spell(struct spelling *spelling, const char *name)
{
	spelling->length = 0;
	if (setjmp(spelling->too_long))
		return false;
	return !__gcclibcxx_demangle_callback(name, put, spelling);
}

char *demangle(const char *name)
{
	const char *suffix = strchrnul(name, '@');
	char *bare __autofree = must_have(strndup(name, suffix - name));
	struct spelling spelling;

	/* Without the first test, a C function called "f" would come out as "float". */
	if (strncmp(name, "_Z", 2) != 0 || !spell(&spelling, bare))
		return xstrdup(name);
	spelling.text[spelling.length] = '\0';
	return xasprintf("%s%s", spelling.text, suffix);
}
