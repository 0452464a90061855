// SPDX-License-Identifier: GPL-2.0-only
/* Changes that keep most of an input's form, and so get past the first check of its parser. */
#include <ctype.h>
#include <string.h>

#include "fuzz/fuzz.h"

struct span {
	size_t start;
	size_t size;
};

struct mutation {
	struct input *input;
	size_t room;
	const struct input *donor;
	unsigned int *state;
};

static size_t below(const struct mutation *mutation, size_t limit)
{
	return limit ? rand_r(mutation->state) % limit : 0;
}

static void replace(struct mutation *mutation, struct span span, const void *bytes, size_t size)
{
	struct input *input = mutation->input;
	char *at = input->bytes + span.start;

	if (input->size - span.size + size > mutation->room)
		return;
	memmove(at + size, at + span.size, input->size - span.start - span.size);
	memcpy(at, bytes, size);
	input->size += size - span.size;
}

/* Small, or next to a power of two. */
static u64 edgy_number(const struct mutation *mutation)
{
	static const unsigned int widths[] = { 7, 8, 10, 16, 31, 32, 53, 63, 64 };
	unsigned int bits = below(mutation, 2) ? widths[below(mutation, ARRAY_SIZE(widths))] :
						 below(mutation, 64);

	if (!below(mutation, 3))
		return below(mutation, 5);
	return (bits < 64 ? BIT_ULL(bits) : 0) + below(mutation, 4) - 2;
}

static void change_number(struct mutation *mutation)
{
	static const char *const odd[] = { "1e30", "1e308", "1e-30", "5e-324", "0.5", "-1" };
	const struct input *input = mutation->input;
	struct span span = { below(mutation, input->size) };
	char *number __autofree = xasprintf(below(mutation, 8) ? "%llu" : "%llx", edgy_number(mutation));
	const char *text = below(mutation, 8) ? number : odd[below(mutation, ARRAY_SIZE(odd))];

	while (span.start < input->size && !isdigit((unsigned char)input->bytes[span.start]))
		span.start++;
	while (span.start + span.size < input->size &&
	       isxdigit((unsigned char)input->bytes[span.start + span.size]))
		span.size++;
	replace(mutation, span, text, strlen(text));
}

/* From one of @marks up to the next. */
static struct span pick_piece(const struct mutation *mutation, const struct input *from,
			      const char *marks)
{
	size_t start = below(mutation, from->size), end = min_u64(start + 1, from->size);

	while (start && !strchr(marks, from->bytes[start]))
		start--;
	while (end < from->size && !strchr(marks, from->bytes[end]))
		end++;
	return (struct span){ start, end - start };
}

/* Drops, adds or swaps a line, a member, a word or a string. */
static void change_piece(struct mutation *mutation)
{
	static const char *const kinds[] = { "\n", ",}\n", "\n ", "\"" };
	const char *marks = kinds[below(mutation, ARRAY_SIZE(kinds))];
	struct span old = pick_piece(mutation, mutation->input, marks);
	struct span new = pick_piece(mutation, mutation->donor, marks);
	size_t how = below(mutation, 3);

	old.size = how == 0 ? 0 : old.size;
	replace(mutation, old, mutation->donor->bytes + new.start, how == 1 ? 0 : new.size);
}

/* An aligned field of 1, 2, 4 or 8 bytes. */
static void change_field(struct mutation *mutation)
{
	size_t size = BIT_ULL(below(mutation, 4));
	u64 number = edgy_number(mutation);

	if (size <= mutation->input->size)
		memcpy(mutation->input->bytes + size * below(mutation, mutation->input->size / size),
		       &number, size);
}

static void change_byte(struct mutation *mutation)
{
	if (mutation->input->size)
		mutation->input->bytes[below(mutation, mutation->input->size)] = below(mutation, 256);
}

void mutate(struct input *input, size_t room, const struct target *target,
	    const struct inputs *seeds, unsigned int *state)
{
	struct mutation mutation = { input, room, &seeds->items[rand_r(state) % seeds->count], state };
	size_t how = below(&mutation, 32);

	if (!how)
		input->size = below(&mutation, input->size);
	else if (how < (target->binary ? 12 : 4))
		change_byte(&mutation);
	else if (target->binary)
		change_field(&mutation);
	else if (how < 18)
		change_number(&mutation);
	else
		change_piece(&mutation);
}
