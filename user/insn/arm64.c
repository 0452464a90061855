// SPDX-License-Identifier: GPL-2.0-only
#include "insn/insn.h"

#define WIDTH	4
#define SP	31

static bool is(u32 word, u32 mask, u32 opcode)
{
	return (word & mask) == opcode;
}

/* In most instructions, register 31 is the constant 0. */
static u8 unless_zero(u32 word, unsigned int lowest)
{
	return bit_field(word, lowest, 5) == SP ? NO_REGISTER : bit_field(word, lowest, 5);
}

static u64 branch_target(u32 word, u64 address, unsigned int lowest, unsigned int bits)
{
	return address + WIDTH * sign_extend(word >> lowest, bits);
}

static void decode_control(u32 word, struct insn *insn)
{
	if (is(word, 0x7c000000, 0x14000000)) {			/* b, bl */
		insn->kind = word >> 31 ? INSN_CALL : INSN_JUMP;
		insn->offset = branch_target(word, insn->address, 0, 26);
	} else if (is(word, 0xff000000, 0x54000000) || is(word, 0x7c000000, 0x34000000)) {	/* b.cond, cbz, tbz */
		insn->kind = INSN_BRANCH;
		insn->offset = branch_target(word, insn->address, 5, word & 0x02000000 ? 14 : 19);
	} else if (is(word, 0xfe000000, 0xd6000000)) {		/* br, blr, ret */
		insn->kind = bit_field(word, 21, 3) == 1 ? INSN_CALL : INSN_JUMP;
	} else if (is(word, 0xffe00000, 0xd4200000)) {		/* brk */
		insn->kind = INSN_TRAP;
	} else if (is(word, 0xffe00000, 0xd5200000)) {		/* mrs; sp_el0 has the current task */
		insn_set(insn, is(word, 0xffffffe0, 0xd5384100) ? INSN_CURRENT : INSN_OTHER, unless_zero(word, 0));
	}
	insn->writes |= insn->kind == INSN_CALL ? register_bit(0) : 0;
}

static void decode_memory(u32 word, struct insn *insn)
{
	const bool is_pair = is(word, 0x3a000000, 0x28000000), is_single = is(word, 0x3a000000, 0x38000000);
	const bool has_offset = word & 0x01000000, has_index = is_single && !has_offset && word & 0x00200000;
	const bool is_atomic = has_index && bit_field(word, 10, 2) != 2;
	const bool loads = is_atomic || word & (is_single ? 0x00c00000 : 0x00400000);
	const bool writes_back = is_pair ? word & 0x00800000 : is_single && !has_offset && !has_index && word & 0x400;

	insn->base = bit_field(word, 5, 5);
	insn->data = unless_zero(word, 0);
	insn->second = is_pair ? unless_zero(word, 10) : NO_REGISTER;
	insn->writes = writes_back ? register_bit(insn->base) : 0;
	if (word & 0x04000000)					/* of vector registers */
		return;
	insn->writes |= loads ? register_bit(insn->data) | register_bit(insn->second) : 0;
	if (is_pair) {
		insn->offset = has_offset || !writes_back ? 8 * sign_extend(word >> 15, 7) : 0;
	} else if (has_index) {
		insn->index = unless_zero(word, 16);
		insn->is_scaled = word & 0x1000 || bit_field(word, 13, 3) != 3;
	} else if (is_single) {
		insn->offset = has_offset ? 8ULL * bit_field(word, 10, 12) :
			       bit_field(word, 10, 2) == 1 ? 0 : sign_extend(word >> 12, 9);
	} else if (!is(word, 0xffbffc00, 0xc89ffc00)) {		/* all but ldar and stlr */
		insn->writes |= register_bit(unless_zero(word, 16)) | (word & 0x10000000 ? register_bit(insn->data) : 0);
		return;
	}
	if (word >> 30 == (is_pair ? 2U : 3U) && !is_atomic)
		insn->kind = loads ? INSN_LOAD : INSN_STORE;
}

static void decode_arithmetic(u32 word, struct insn *insn)
{
	const u64 immediate = (u64)bit_field(word, 10, 12) << (word & 0x00400000 ? 12 : 0);
	enum insn_kind kind = INSN_SUM;

	if (is(word, 0xbf800000, 0x91000000)) {			/* add, sub with an immediate */
		insn->base = bit_field(word, 5, 5);
		insn->offset = word & 0x40000000 ? -immediate : immediate;
		insn_set(insn, INSN_SUM, bit_field(word, 0, 5));
		return;
	}
	if (is(word, 0xff000000, 0x8b000000)) {			/* add */
		insn->base = bit_field(word, 5, 5);
		insn->index = unless_zero(word, 16);
		insn->is_scaled = bit_field(word, 10, 6);
	} else if (is(word, 0xff608000, 0x9b000000) || is(word, 0xff608000, 0x9b200000)) {	/* madd, smaddl, umaddl */
		insn->base = unless_zero(word, 10);
		insn->index = unless_zero(word, 16);
		insn->is_scaled = true;
	} else if (is(word, 0xffe0ffe0, 0xaa0003e0)) {		/* mov */
		insn->base = unless_zero(word, 16);
	} else if (is(word, 0xffe00c00, 0x9a800000)) {		/* csel */
		kind = INSN_SELECT;
		insn->base = unless_zero(word, 5);
		insn->index = unless_zero(word, 16);
	} else if (is(word, 0x9f000000, 0x90000000)) {		/* adrp */
		insn->offset = (insn->address & ~0xfffULL) +
			       (sign_extend(bit_field(word, 5, 19) << 2 | bit_field(word, 29, 2), 21) << 12);
	} else if (is(word, 0x1fe00000, 0x1a400000)) {		/* ccmp, whose last field is no register */
		return;
	} else if (is(word, 0x3f800000, 0x12800000) || is(word, 0x7f800000, 0x52800000)) {	/* movn, movz */
		insn->offset = bit_field(word, 5, 16);
	} else {
		kind = INSN_OTHER;
	}
	insn_set(insn, kind, unless_zero(word, 0));
}

static bool decode(const u8 *code, size_t size, struct insn *insn)
{
	u32 word = little_endian(code, min_u64(size, WIDTH));

	insn->size = WIDTH;
	if (is(word, 0x1c000000, 0x14000000))
		decode_control(word, insn);
	else if (is(word, 0x0a000000, 0x08000000))
		decode_memory(word, insn);
	else
		decode_arithmetic(word, insn);
	return size >= WIDTH;
}

static void find_calls(const u8 *code, size_t size, u64 address, struct direct_call_list *calls)
{
	for (size_t at = 0; at + WIDTH <= size; at += WIDTH)
		if ((code[at + WIDTH - 1] & 0x7c) == 0x14)
			*append(calls) = (struct direct_call){
				address + at + WIDTH, branch_target(little_endian(code + at, WIDTH), address + at, 0, 26),
				!(code[at + WIDTH - 1] & 0x80),
			};
}

const struct decoder arm64_decoder = { { 0, 1, 2, 3, 4, 5 }, 0, SP, 29, decode, find_calls };
