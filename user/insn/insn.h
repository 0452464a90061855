/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decodes machine code just far enough to follow a pointer through a function. Selecting a lock by its
 * type does this for thousands of functions, for which a disassembler would take too long.
 */
#ifndef INSN_INSN_H
#define INSN_INSN_H

#include "util/memory.h"

#define NO_REGISTER	0xff

enum insn_kind {
	INSN_OTHER,
	INSN_SUM,	/* data = base + index + offset */
	INSN_LOAD,	/* data = *(base + index + offset) */
	INSN_ADD_LOAD,	/* data += likewise */
	INSN_STORE,	/* the reverse of a load; of a constant if there is no @data */
	INSN_SELECT,	/* data = base or index */
	INSN_CURRENT,	/* data = current */
	INSN_CALL,	/* of the address @offset, or 0 if it is indirect; likewise the next two */
	INSN_JUMP,	/* a return is an indirect one */
	INSN_BRANCH,	/* conditional */
	INSN_TRAP,	/* BUG() or WARN() */
};

/* Except for constants, only operations on 64 bits have a kind. */
struct insn {
	u64 address;
	u64 offset;
	u32 writes;		/* bit N for register N. A call writes only its result. */
	u8 size;
	u8 kind;		/* enum insn_kind */
	u8 data;		/* these four are registers */
	u8 second;		/* of a pair that is loaded or stored */
	u8 base;
	u8 index;
	bool is_scaled;		/* so @index is no pointer */
	bool is_per_cpu;	/* the address is relative to this CPU's area */
};

struct direct_call {
	u64 next;		/* the address of the instruction after it */
	u64 target;
	bool is_jump;
};

struct direct_call_list {
	struct direct_call *items;
	size_t count;
};

struct decoder {
	u8 arguments[6];	/* these are registers */
	u8 result;
	u8 stack_pointer;
	u8 frame_pointer;

	/* @insn has its address and NO_REGISTER for each register. Returns false for unknown code. */
	bool (*decode)(const u8 *code, size_t size, struct insn *insn);

	/* Appends all direct calls and unconditional jumps, much faster. Some may be other bytes that look like one. */
	void (*find_calls)(const u8 *code, size_t size, u64 address, struct direct_call_list *calls);
};

extern const struct decoder x86_64_decoder, arm64_decoder, ppc64le_decoder;

/* For the machine that this program runs on. */
#if defined(__x86_64__)
#define NATIVE_DECODER	(&x86_64_decoder)
#elif defined(__aarch64__)
#define NATIVE_DECODER	(&arm64_decoder)
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#define NATIVE_DECODER	(&ppc64le_decoder)
#else
#define NATIVE_DECODER	NULL
#endif

static inline struct insn insn_at(u64 address)
{
	return (struct insn){
		address, .data = NO_REGISTER, .second = NO_REGISTER, .base = NO_REGISTER, .index = NO_REGISTER,
	};
}

static inline u32 register_bit(unsigned int number)
{
	return number == NO_REGISTER ? 0 : 1U << number;
}

/* For the kinds that write @data. */
static inline void insn_set(struct insn *insn, enum insn_kind kind, unsigned int data)
{
	insn->kind = kind;
	insn->data = data;
	insn->writes |= register_bit(data);
}

static inline u32 bit_field(u32 word, unsigned int lowest, unsigned int bits)
{
	return word >> lowest & ((1U << bits) - 1);
}

/* The lowest @bits of @value, as a signed number. */
static inline u64 sign_extend(u64 value, unsigned int bits)
{
	u64 sign = BIT_ULL(bits - 1);

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static inline u64 little_endian(const u8 *bytes, size_t size)
{
	u64 value = 0;

	while (size--)
		value = value << 8 | bytes[size];
	return value;
}

#endif
