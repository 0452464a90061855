// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "elf/branches.h"
#include "insn/insn.h"

#define ARM64_WIDTH	4

/* Branch hints, BND, and the CS with which the kernel makes room to patch a call. */
static bool is_x86_branch_prefix(unsigned char byte)
{
	return byte == 0x2e || byte == 0x3e || byte == 0xf2;
}

static bool x86_branch(const unsigned char *code, size_t size, u64 *distance)
{
	static const struct {
		u32 opcode, mask;
		unsigned int opcode_size, distance_size;
	} forms[] = {
		{ 0xe8, 0xfe, 1, 4 },		/* call, jmp */
		{ 0x800f, 0xf0ff, 2, 4 },	/* jcc */
		{ 0xeb, 0xff, 1, 1 },		/* jmp */
		{ 0x70, 0xf0, 1, 1 },		/* jcc */
		{ 0xe0, 0xfc, 1, 1 },		/* loop, jrcxz */
	};
	size_t start = 0;

	while (start < min_u64(size, 2) && is_x86_branch_prefix(code[start]))
		start++;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		size_t field = start + forms[i].opcode_size, end = field + forms[i].distance_size;

		if (end > size ||
		    (little_endian(code + start, field - start) & forms[i].mask) != forms[i].opcode)
			continue;
		*distance = end + sign_extend(little_endian(code + field, end - field),
					      8 * forms[i].distance_size);
		return true;
	}
	return false;
}

static bool arm64_branch(const unsigned char *code, size_t size, u64 *distance)
{
	static const struct {
		u32 opcode, mask;
		unsigned int shift, bits;
	} forms[] = {
		{ 0x14000000, 0x7c000000, 0, 26 },	/* b, bl */
		{ 0x54000000, 0xff000000, 5, 19 },	/* b.cond */
		{ 0x34000000, 0x7e000000, 5, 19 },	/* cbz, cbnz */
		{ 0x36000000, 0x7e000000, 5, 14 },	/* tbz, tbnz */
	};
	u32 word;

	if (size < ARM64_WIDTH)
		return false;
	word = little_endian(code, ARM64_WIDTH);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if ((word & forms[i].mask) != forms[i].opcode)
			continue;
		*distance = ARM64_WIDTH * sign_extend(word >> forms[i].shift, forms[i].bits);
		return true;
	}
	return false;
}

bool branch_at(const char *machine, const unsigned char *code, size_t size, u64 address,
	       u64 *target)
{
	u64 distance = 0;
	bool found = false;

	if (!strcmp(machine, "x86_64"))
		found = x86_branch(code, size, &distance);
	else if (!strcmp(machine, "aarch64"))
		found = !(address % ARM64_WIDTH) && arm64_branch(code, size, &distance);
	*target = address + distance;
	return found;
}

bool veneer_at(const char *machine, const struct byte_list *code, u64 address, u64 *target)
{
	u32 adrp, add, pages;

	if (strcmp(machine, "aarch64") != 0 || code->count < VENEER_SIZE)
		return false;
	adrp = little_endian(code->items, ARM64_WIDTH);
	add = little_endian(code->items + ARM64_WIDTH, ARM64_WIDTH);
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	*target = (address & ~0xfffULL) + (sign_extend(pages, 21) << 12) + (add >> 10 & 0xfff);
	/* adrp x16, PAGE; add x16, x16, OFFSET; br x16 */
	return (adrp & 0x9f00001f) == 0x90000010 && (add & 0xffc003ff) == 0x91000210 &&
	       little_endian(code->items + VENEER_SIZE - ARM64_WIDTH, ARM64_WIDTH) == 0xd61f0200;
}

void branch_targets(const char *machine, const struct function *function, struct u64_list *targets)
{
	const struct byte_list *code = &function->code;
	u64 target;

	/* Where x86 instructions start is not known, so try every byte. */
	for (size_t i = 0; i < code->count; i++)
		if (branch_at(machine, code->items + i, code->count - i, function->start + i, &target) &&
		    target - function->start >= function->size)
			*append(targets) = target;
}
