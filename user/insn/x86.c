// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "insn/insn.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9 };

#define MAX_LENGTH	15
#define TWO_BYTES	0x100	/* is added to an opcode that follows 0x0f */

#define REX_W		8
#define REX_R		4
#define REX_X		2
#define REX_B		1

/*
 * One character for each opcode in these tables, 16 to a string. What follows the opcode:
 *
 *	.  nothing	b  one byte	w  two bytes	z  four bytes, or two after 0x66
 *	m  a ModRM	B  both that and b	Z  both that and z
 *	v  like z, but eight bytes with REX.W	q  eight bytes	x  not used by ordinary kernel code
 */
static const char operands[32][17] = {
	"mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx",
	"xxxxxxxxxxxxxxxx", "................", "xxxmxxxxzZbB....", "bbbbbbbbbbbbbbbb",
	"BZxBmmmmmmmmmmmm", "..........x.....", "qqqq....bz......", "bbbbbbbbvvvvvvvv",
	"BBw.xxBZx.w..bx.", "mmmmxx..mmmmmmmm", "bbbbbbbbzzxb....", "x.xx..mm......mm",

	"mmmmx.....x.xmxx", "mmmmmmmmmmmmmmmm", "mmmmxxxxmmmmmmmm", "......x.mxBxxxxx",
	"mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmxxmmmm",
	"zzzzzzzzzzzzzzzz", "mmmmmmmmmmmmmmmm", "...mBmxx...mBmmm", "mmmmmmmmmmBmmmmm",
	"mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm",
};

/*
 * The registers that it may write:
 *
 *	.  none		r  ModRM's reg	m  ModRM's r/m	2  both		o  the one in the opcode
 *	R, M, O  the same, as bytes	a  rax		A  rax and r/m	d  rax and rdx
 *	s  rsp		p  o and rsp	X  o and rax	*  d, rcx, rsi and rdi	g  see written_by_group()
 */
static const char results[32][17] = {
	"MmRraa..MmRraa..", "MmRraa..MmRraa..", "MmRraa..MmRraa..", "MmRraa..........",
	"................", "sssssssspppppppp", "...r....srsr****", "................",
	"gg.g..22MmRrmr.s", ".XXXXXXXad..ss.a", "aa..****..******", "OOOOOOOOoooooooo",
	"Mm....Mm.s......", "MmMm...a........", "***.aa..a...aa..", "......gg......gg",

	"mgrr.*..........", "................", "mm..........rr..", ".ddd....r.2.....",
	"rrrrrrrrrrrrrrrr", "r...............", "........m.....m.", "........m.....m.",
	"................", "MMMMMMMMMMMMMMMM", "ssg.mm..ss.mmmgr", "AArmrrrrr.gmrrrr",
	"22...r.goooooooo", ".......r........", "................", "................",
};

struct encoding {
	const u8 *at;
	unsigned int opcode;
	u8 rex;
	bool is_short;		/* its operands have 16 bits */
	bool is_repeated;
	u8 reg;
	u8 rm;			/* NO_REGISTER if it is in memory */
	bool is_relative;	/* to the next instruction */
	u64 immediate;
};

static u64 take_signed(struct encoding *x, size_t size)
{
	x->at += size;
	return size ? sign_extend(little_endian(x->at - size, size), 8 * size) : 0;
}

static void take_opcode(struct encoding *x, const u8 *end, struct insn *insn)
{
	for (; x->at < end && *x->at && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", *x->at); x->at++) {
		x->is_short |= *x->at == 0x66;
		x->is_repeated |= *x->at == 0xf3;
		insn->is_per_cpu |= *x->at == 0x65;
	}
	if (*x->at >> 4 == 4)
		x->rex = *x->at++;
	x->opcode = *x->at++;
	if (x->opcode == 0x0f)
		x->opcode = TWO_BYTES + *x->at++;
	if (x->opcode == TWO_BYTES + 0x38 || x->opcode == TWO_BYTES + 0x3a)
		x->at++;
}

static u8 extend(const struct encoding *x, unsigned int number, unsigned int rex_bit)
{
	return number % 8 + (x->rex & rex_bit ? 8 : 0);
}

static void take_modrm(struct encoding *x, struct insn *insn)
{
	unsigned int mode = *x->at >> 6, base = *x->at % 8;

	x->reg = extend(x, *x->at++ >> 3, REX_R);
	if (mode == 3) {
		x->rm = extend(x, base, REX_B);
		return;
	}
	x->is_relative = !mode && base == RBP;
	if (base == RSP) {
		unsigned int index = extend(x, *x->at >> 3, REX_X);

		insn->index = index == RSP ? NO_REGISTER : index;
		insn->is_scaled = *x->at >> 6;
		base = *x->at++ % 8;
	}
	if (mode || base != RBP)
		insn->base = extend(x, base, REX_B);
	insn->offset = take_signed(x, mode == 1 ? 1 : mode || base == RBP ? 4 : 0);
}

static size_t immediate_size(const struct encoding *x, char form)
{
	size_t word = x->is_short && !(x->rex & REX_W) ? 2 : 4;

	/* Of these two groups, only "test" has one. */
	if ((x->opcode | 1) == 0xf7 && x->reg % 8 < 2)
		return x->opcode & 1 ? word : 1;
	if (form == 'q' || (form == 'v' && x->rex & REX_W))
		return 8;
	return form == 'b' || form == 'B' ? 1 : form == 'w' ? 2 : form == 'z' || form == 'Z' || form == 'v' ? word : 0;
}

/* Without REX, the byte registers 4 to 7 are parts of the first four. */
static u32 byte_bit(const struct encoding *x, unsigned int number)
{
	return register_bit(x->rex || number == NO_REGISTER ? number : number % 4);
}

static u32 written_by_group(const struct encoding *x)
{
	const u32 rm = x->opcode & 1 || x->opcode >= TWO_BYTES ? register_bit(x->rm) : byte_bit(x, x->rm);
	const u32 wide = register_bit(RAX) | register_bit(RDX);
	unsigned int operation = x->reg % 8;

	switch (x->opcode) {
	case 0xf6 ... 0xf7:
		return operation < 2 ? 0 : operation < 4 ? rm : wide;
	case 0xfe ... 0xff:
		return operation < 2 ? rm : operation == 6 ? register_bit(RSP) : 0;
	case TWO_BYTES + 0x01:
		/* Not stac and clac. */
		return operation == 1 ? 0 : wide | register_bit(RCX);
	case TWO_BYTES + 0xa2:
		return wide | register_bit(RBX) | register_bit(RCX);
	case TWO_BYTES + 0xae:
		return x->is_repeated ? rm : 0;
	case TWO_BYTES + 0xba:
		return operation == 4 ? 0 : rm;
	case TWO_BYTES + 0xc7:
		return rm ?: wide;
	default:
		return operation == 7 ? 0 : rm;
	}
}

static u32 written(const struct encoding *x)
{
	const unsigned int in_opcode = extend(x, x->opcode, REX_B);

	switch (results[x->opcode / 16][x->opcode % 16]) {
	case 'r': return register_bit(x->reg);
	case 'm': return register_bit(x->rm);
	case '2': return register_bit(x->reg) | register_bit(x->rm);
	case 'o': return register_bit(in_opcode);
	case 'R': return byte_bit(x, x->reg);
	case 'M': return byte_bit(x, x->rm);
	case 'O': return byte_bit(x, in_opcode);
	case 'a': return register_bit(RAX);
	case 'A': return register_bit(RAX) | register_bit(x->rm);
	case 'd': return register_bit(RAX) | register_bit(RDX);
	case 's': return register_bit(RSP);
	case 'p': return register_bit(RSP) | register_bit(in_opcode);
	case 'X': return register_bit(RAX) | register_bit(in_opcode);
	case '*': return 0xff & ~(register_bit(RBX) | register_bit(RSP) | register_bit(RBP));
	case 'g': return written_by_group(x);
	default: return 0;
	}
}

static void set_sum(struct insn *insn, u8 data, u8 base, u8 index, u64 offset)
{
	insn_set(insn, INSN_SUM, data);
	insn->base = base;
	insn->index = index;
	insn->offset = offset;
}

/* Its operands have 64 bits. */
static void classify_wide(const struct encoding *x, struct insn *insn)
{
	bool in_memory = x->rm == NO_REGISTER;
	unsigned int operation = x->reg % 8;

	if (x->opcode == 0x8d || (in_memory && (x->opcode == 0x8b || x->opcode == 0x03))) {
		insn_set(insn, x->opcode == 0x8d ? INSN_SUM : x->opcode == 0x8b ? INSN_LOAD : INSN_ADD_LOAD, x->reg);
	} else if (in_memory && (x->opcode == 0x89 || x->opcode == 0xc7)) {
		insn->kind = INSN_STORE;
		insn->data = x->opcode == 0x89 ? x->reg : NO_REGISTER;
	} else if (x->opcode == 0x05) {
		set_sum(insn, RAX, RAX, NO_REGISTER, x->immediate);
	} else if (in_memory) {
		return;
	} else if (x->opcode == 0x89 || x->opcode == 0x01) {
		set_sum(insn, x->rm, x->reg, x->opcode == 0x01 ? x->rm : NO_REGISTER, 0);
	} else if (x->opcode == 0x8b || x->opcode == 0x03) {
		set_sum(insn, x->reg, x->rm, x->opcode == 0x03 ? x->reg : NO_REGISTER, 0);
	} else if (x->opcode == 0xc7) {
		set_sum(insn, x->rm, NO_REGISTER, NO_REGISTER, x->immediate);
	} else if ((x->opcode == 0x81 || x->opcode == 0x83) && (operation == 0 || operation == 5)) {
		set_sum(insn, x->rm, x->rm, NO_REGISTER, operation ? -x->immediate : x->immediate);
	} else if (x->opcode >> 4 == (TWO_BYTES + 0x40) >> 4) {
		set_sum(insn, x->reg, x->reg, x->rm, 0);
		insn->kind = INSN_SELECT;
	}
}

static void classify(const struct encoding *x, struct insn *insn)
{
	const u64 target = insn->address + insn->size + x->immediate;

	switch (x->opcode) {
	case 0x31:
		if (x->reg == x->rm)
			set_sum(insn, x->reg, NO_REGISTER, NO_REGISTER, 0);
		break;
	case 0xb8 ... 0xbf:
		set_sum(insn, extend(x, x->opcode, REX_B), NO_REGISTER, NO_REGISTER,
			x->rex & REX_W ? x->immediate : (u32)x->immediate);
		break;
	case 0x70 ... 0x7f:
	case TWO_BYTES + 0x80 ... TWO_BYTES + 0x8f:
		insn->kind = INSN_BRANCH;
		insn->offset = target;
		break;
	case 0xe8 ... 0xeb:
		insn->kind = x->opcode == 0xe8 ? INSN_CALL : INSN_JUMP;
		insn->offset = target;
		break;
	case 0xc2 ... 0xc3:
	case 0xcc:
	case 0xcf:
		insn->kind = INSN_JUMP;
		break;
	case 0xff:
		insn->kind = x->reg % 8 == 2 ? INSN_CALL : x->reg % 8 == 4 ? INSN_JUMP : INSN_OTHER;
		insn->writes |= insn->kind == INSN_CALL ? register_bit(RAX) : 0;
		insn->offset = 0;
		break;
	case TWO_BYTES + 0x0b:
		insn->kind = INSN_TRAP;
		break;
	default:
		if (x->rex & REX_W)
			classify_wide(x, insn);
	}
}

static bool decode(const u8 *code, size_t size, struct insn *insn)
{
	u8 padded[2 * MAX_LENGTH + 2] = {};
	struct encoding x = { size < sizeof(padded) ? memcpy(padded, code, size) : code, .rm = NO_REGISTER };
	const u8 *start = x.at;
	char form;

	take_opcode(&x, start + MAX_LENGTH - 2, insn);
	form = operands[x.opcode / 16][x.opcode % 16];
	if (form == 'm' || form == 'B' || form == 'Z')
		take_modrm(&x, insn);
	x.immediate = take_signed(&x, immediate_size(&x, form));
	insn->size = x.at - start;
	insn->offset += x.is_relative ? insn->address + insn->size : 0;
	insn->writes = written(&x);
	classify(&x, insn);
	return form != 'x' && insn->size <= size;
}

static void find_calls(const u8 *code, size_t size, u64 address, struct direct_call_list *calls)
{
	for (size_t at = 0; at < size; at++) {
		size_t width = code[at] == 0xeb ? 1 : 4, next = at + 1 + width;

		if ((code[at] | 3) == 0xeb && code[at] != 0xea && next <= size)
			*append(calls) = (struct direct_call){
				address + next, address + next + sign_extend(little_endian(code + at + 1, width), 8 * width),
				code[at] != 0xe8,
			};
	}
}

const struct decoder x86_64_decoder = { { RDI, RSI, RDX, RCX, R8, R9 }, RAX, RSP, RBP, decode, find_calls };
