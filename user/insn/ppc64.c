// SPDX-License-Identifier: GPL-2.0-only
#include "insn/insn.h"

#define WIDTH		4
#define RESULT		3
#define NOP		0x60000000

enum opcode {
	OP_PREFIX = 1, OP_TDI, OP_TWI, OP_CMPLI = 10, OP_CMPI, OP_ADDI = 14, OP_BC = 16, OP_B = 18, OP_BCLR,
	OP_FIRST_LOGICAL, OP_LAST_LOGICAL = 30, OP_EXTENDED, OP_FIRST_MEMORY, OP_LAST_MEMORY = 47, OP_LD = 58, OP_STD = 62,
};

static u64 branch_target(u32 word, u64 address, unsigned int bits)
{
	return address + sign_extend(word & ~3U, bits);
}

static void decode_extended(u32 word, u8 first, u8 second, struct insn *insn)
{
	const u8 third = bit_field(word, 11, 5);

	switch (bit_field(word, 1, 10)) {
	case 0: case 32:				/* cmp, cmpl */
	case 144: case 467: case 598: case 278:		/* mtcrf, mtspr, sync, dcbt */
	case 149: case 150: case 151: case 214: case 215: case 407:	/* stores */
		break;
	case 4: case 68:				/* tw, td */
		insn->kind = first == 31 ? INSN_TRAP : INSN_OTHER;
		break;
	case 21:					/* ldx */
	case 266:					/* add */
		insn->base = second;
		insn->index = third;
		insn_set(insn, bit_field(word, 1, 10) == 21 ? INSN_LOAD : INSN_SUM, first);
		break;
	case 444:					/* or, which is mr if both are the same */
		insn->base = first;
		insn_set(insn, first == third ? INSN_SUM : INSN_OTHER, second);
		break;
	case 19: case 20: case 23: case 84: case 87: case 279: case 339:	/* loads, mfcr, mfspr */
		insn->writes = register_bit(first);
		break;
	default:
		insn->writes = register_bit(first) | register_bit(second);
	}
}

static void decode_branch(u32 word, u8 condition, struct insn *insn)
{
	const bool is_always = word >> 26 == OP_B || (condition & 0x14) == 0x14;

	if (word >> 26 != OP_BCLR)
		insn->offset = branch_target(word, insn->address, word >> 26 == OP_B ? 26 : 16);
	else if (bit_field(word, 1, 9) != 16)
		return;
	insn->kind = word & 1 ? INSN_CALL : is_always ? INSN_JUMP : INSN_BRANCH;
	insn->writes = word & 1 ? register_bit(RESULT) : 0;
}

static bool decode(const u8 *code, size_t size, struct insn *insn)
{
	const u32 word = little_endian(code, min_u64(size, WIDTH)), opcode = word >> 26;
	const u8 first = bit_field(word, 21, 5), second = bit_field(word, 16, 5);

	insn->size = WIDTH;
	if (opcode == OP_ADDI) {
		insn->base = second ?: NO_REGISTER;
		insn->offset = sign_extend(word, 16);
		insn_set(insn, INSN_SUM, first);
	} else if (opcode == OP_LD || opcode == OP_STD) {
		insn->base = second;
		insn->offset = sign_extend(word & ~3U, 16);
		insn->data = first;
		insn->kind = word & 2 ? INSN_OTHER : opcode == OP_LD ? INSN_LOAD : INSN_STORE;
		insn->writes = (opcode == OP_LD ? register_bit(first) : 0) | (word & 1 ? register_bit(second) : 0);
	} else if (opcode == OP_B || opcode == OP_BC || opcode == OP_BCLR) {
		decode_branch(word, first, insn);
	} else if (opcode == OP_EXTENDED) {
		decode_extended(word, first, second, insn);
	} else if (opcode >= OP_FIRST_LOGICAL && opcode <= OP_LAST_LOGICAL) {
		insn->writes = word == NOP ? 0 : register_bit(second);
	} else if (opcode >= OP_FIRST_MEMORY && opcode <= OP_LAST_MEMORY) {
		/* Four loads take turns with four stores, and the odd ones update the address. */
		insn->writes = (opcode & 4 ? 0 : register_bit(first)) | (opcode & 1 ? register_bit(second) : 0);
	} else if (opcode != OP_CMPI && opcode != OP_CMPLI && opcode != OP_TDI && opcode != OP_TWI) {
		insn->writes = register_bit(first);
	}
	return size >= WIDTH && opcode != OP_PREFIX;
}

static void find_calls(const u8 *code, size_t size, u64 address, struct direct_call_list *calls)
{
	for (size_t at = 0; at + WIDTH <= size; at += WIDTH)
		if (code[at + WIDTH - 1] >> 2 == OP_B)
			*append(calls) = (struct direct_call){
				address + at + WIDTH, branch_target(little_endian(code + at, WIDTH), address + at, 26),
				!(code[at] & 1),
			};
}

const struct decoder ppc64le_decoder = { { 3, 4, 5, 6, 7, 8 }, RESULT, 1, NO_REGISTER, decode, find_calls };
