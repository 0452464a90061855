// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "output/format.h"
#include "output/srcline.h"
#include "util/escape.h"
#include "util/jsonout.h"
#include "util/lock_helpers.h"

/* Each lock has its own inline functions in a header, such as i_mmap_lock_read() or those of guard(). */
static bool only_takes_lock(const struct position *position)
{
	static const char *const patterns[] = {
		"lock_*", "*_lock", "*_lock_*", "*trylock*", "*unlock*", "*_relock*", "class_*structor",
		"percpu_down_*", "*sb_start_*", "file_start_write", "vma_start_*", "read_seq*", "write_seqlock*",
	};

	if (!position->function)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], position->function, 0) && !fnmatch("*.h", position->file, 0))
			return true;
	return is_lock_helper(position->function);
}

char *srcline_text(const struct named_addr *frame, bool with_callers)
{
	const struct position *first, *last;
	size_t size;
	char *text;
	FILE *out;

	if (!frame || !frame->positions.count)
		return NULL;
	first = frame->positions.items;
	last = first + frame->positions.count - 1;
	while (first < last && only_takes_lock(first))
		first++;
	out = check_alloc(open_memstream(&text, &size));
	for (const struct position *at = first; at <= (with_callers ? last : first); at++)
		fprintf(out, "%s%s:%u", at == first ? "" : " inlined at ", at->file, at->line);
	fclose(out);
	return check_alloc(text);
}

void print_srcline(FILE *out, const struct named_addr *frame)
{
	char *text __autofree = srcline_text(frame, true);
	char *escaped __autofree = text ? escape_for_terminal(text) : NULL;

	if (text)
		fprintf(out, "  %s", escaped);
}

void print_csv_srcline(FILE *out, const struct named_addr *frame, const char *separator)
{
	char *text __autofree = srcline_text(frame, true);

	print_csv_field(out, text ?: "", separator);
}

void add_srcline(struct json_object *object, const struct named_addr *frame)
{
	char *text __autofree = srcline_text(frame, false);
	struct json_object *list;

	if (!text)
		return;
	json_add_text(object, "srcline", text);
	if (frame->positions.count == 1)
		return;
	list = json_add(object, "inlined", json_object_new_array());
	for (size_t i = 0; i < frame->positions.count; i++) {
		struct json_object *item = json_add(list, NULL, json_object_new_object());
		const struct position *position = &frame->positions.items[i];

		if (position->function)
			json_add_text(item, "function", position->function);
		json_add_text(item, "file", position->file);
		json_add_number(item, "line", position->line);
	}
}
