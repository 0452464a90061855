// SPDX-License-Identifier: GPL-2.0-only
/*
 * bit_spin_lock() and read_seqcount_begin() are inlined, and compile to the same short loop:
 * cpu_relax(), a load, and a test of one bit. A bit spinlock loads a long, and a seqcount tests
 * bit 0 of an int. The load's operands give the lock.
 */
#include <linux/lockref.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "lock/spinloop.h"

/* How long a lockref is watched, and a bound for a clock that stands still in an interrupt. */
#define WATCH_NS	2000
#define MAX_READS	1000

/* How far a seqcount can have advanced between the interrupt and its handler. */
#define MAX_ADVANCE	1024

/*
 * A seqcount's load and test are also its uncontended path. @loaded, the load's register, tells
 * the two apart: in the loop it has an odd count from the round before, or that ANDed with 1.
 */
static __maybe_unused struct spin_loop loop_on(unsigned long lock, bool is_long, u64 mask,
					       u64 loaded)
{
	u32 count;

	if (is_long && is_power_of_2(mask) && loaded & mask)
		return (struct spin_loop){ lock, LOCKCTL_TYPE_BIT_SPIN };
	if (is_long || mask != 1 || !(loaded & 1))
		return (struct spin_loop){};
	/* A driver polls a device's register in the same way. That must not be read. */
	if (IS_ENABLED(CONFIG_X86) && is_vmalloc_addr((void *)lock))
		return (struct spin_loop){};
	if (loaded != 1 && virt_addr_valid((void *)lock) && !get_kernel_nofault(count, (u32 *)lock) &&
	    count - (u32)loaded > MAX_ADVANCE)
		return (struct spin_loop){};
	return (struct spin_loop){ lock, LOCKCTL_TYPE_SEQCOUNT };
}

#if defined(CONFIG_X86)
#include <asm/insn.h>

#define PAUSE		"\xf3\x90"
#define PAUSE_SIZE	2
#define MOV_LOAD	0x8b
#define MOD_REGISTER	3

/* The values of r/m, and of SIB's fields, that are not registers. */
#define RM_SIB		4
#define RM_NO_BASE	5
#define NO_INDEX	4

static unsigned long register_value(const struct pt_regs *regs, unsigned int n)
{
	const unsigned long values[] = {
		regs->ax, regs->cx, regs->dx, regs->bx, regs->sp, regs->bp, regs->si, regs->di,
		regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13, regs->r14, regs->r15,
	};

	return values[n];
}

/* Instructions that are being decoded. No loop that we know is longer. */
struct decoder {
	unsigned long start;
	unsigned int at;
	u8 code[24];
};

static u8 next_byte(struct decoder *decoder)
{
	return decoder->at < sizeof(decoder->code) ? decoder->code[decoder->at++] : 0;
}

static s32 next_s32(struct decoder *decoder)
{
	u32 value = 0;
	unsigned int i;

	for (i = 0; i < sizeof(value); i++)
		value |= (u32)next_byte(decoder) << i * BITS_PER_BYTE;
	return value;
}

/* Returns the opcode, and sets @rex to its prefix or 0. */
static u8 next_opcode(struct decoder *decoder, u8 *rex)
{
	u8 byte = next_byte(decoder);

	*rex = (byte & 0xf0) == 0x40 ? byte : 0;
	return *rex ? next_byte(decoder) : byte;
}

/* Returns the address of a memory operand that ends its instruction, or 0. */
static unsigned long next_address(struct decoder *decoder, u8 rex, const struct pt_regs *regs)
{
	u8 modrm = next_byte(decoder), mod = X86_MODRM_MOD(modrm), base = X86_MODRM_RM(modrm);
	unsigned long address = 0;

	if (mod == MOD_REGISTER)
		return 0;
	if (!mod && base == RM_NO_BASE) {
		address = next_s32(decoder);
		return address + decoder->start + decoder->at;
	}
	if (base == RM_SIB) {
		u8 sib = next_byte(decoder), index = X86_SIB_INDEX(sib) + (X86_REX_X(rex) ? 8 : 0);

		if (index != NO_INDEX)
			address = register_value(regs, index) << X86_SIB_SCALE(sib);
		base = X86_SIB_BASE(sib);
		if (!mod && base == RM_NO_BASE)
			return address + next_s32(decoder);
	}
	address += register_value(regs, base + (X86_REX_B(rex) ? 8 : 0));
	return address + (mod == 1 ? (s8)next_byte(decoder) : mod ? next_s32(decoder) : 0);
}

/* Returns the immediate of a TEST or AND of a register, or 0. */
static u32 next_mask(struct decoder *decoder)
{
	u8 rex, opcode = next_opcode(decoder, &rex);
	u8 modrm = opcode == 0xa8 || opcode == 0xa9 || opcode == 0x25 ? 0 : next_byte(decoder);
	u8 operation = modrm & 0xf8;

	/* Without REX, byte registers 4 to 7 are AH to BH. */
	if ((opcode == 0xf6 && operation == 0xc0) || (opcode == 0x80 && operation == 0xe0))
		return next_byte(decoder) << (!rex && X86_MODRM_RM(modrm) >= 4 ? BITS_PER_BYTE : 0);
	if (opcode == 0xa8 || (opcode == 0x83 && operation == 0xe0))
		return next_byte(decoder);
	if (opcode == 0xa9 || opcode == 0x25 || (opcode == 0xf7 && operation == 0xc0) ||
	    (opcode == 0x81 && operation == 0xe0))
		return next_s32(decoder);
	return 0;
}

/*
 * PAUSE takes nearly all of the loop's time. The rest of the loop can also be part of an
 * uncontended path, and is not counted.
 */
static struct spin_loop decode_loop(const struct pt_regs *regs)
{
	struct decoder decoder = { regs->ip - PAUSE_SIZE };
	unsigned long lock, loaded;
	u8 rex;

	if (copy_from_kernel_nofault(decoder.code, (void *)decoder.start, sizeof(decoder.code)))
		return (struct spin_loop){};
	if (!memcmp(decoder.code, PAUSE, PAUSE_SIZE))
		decoder.at = PAUSE_SIZE;
	else if (!memcmp(decoder.code + PAUSE_SIZE, PAUSE, PAUSE_SIZE))
		decoder.at = 2 * PAUSE_SIZE;
	if (!decoder.at || next_opcode(&decoder, &rex) != MOV_LOAD)
		return (struct spin_loop){};
	loaded = register_value(regs, X86_MODRM_REG(decoder.code[decoder.at]) + (X86_REX_R(rex) ? 8 : 0));
	lock = next_address(&decoder, rex, regs);
	return lock ? loop_on(lock, X86_REX_W(rex), next_mask(&decoder), loaded) : (struct spin_loop){};
}
#elif defined(CONFIG_ARM64)
#define YIELD		0xd503203f

#define IS_LONG		BIT(30)
#define RT(insn)	((insn) & 31)
#define RN(insn)	((insn) >> 5 & 31)

/* LDR with an unsigned offset, or LDAR or LDAPR, of 32 or 64 bits. Returns the address, or 0. */
static unsigned long load_address(u32 insn, struct pt_regs *regs)
{
	unsigned long base = pt_regs_read_reg(regs, RN(insn));

	if (RT(insn) == RN(insn))
		return 0;
	if ((insn & 0xbfc00000) == 0xb9400000)
		return base + (insn >> 10 & 0xfff) * (insn & IS_LONG ? 8 : 4);
	return (insn & 0xbffffc00) == 0x88dffc00 || (insn & 0xbffffc00) == 0xb8bfc000 ? base : 0;
}

/* Returns the bit that a TBZ or TBNZ tests in the register of @load, as a mask, or 0. */
static u64 tested_bit(u32 insn, u32 load)
{
	if ((insn & 0x7e000000) != 0x36000000 || RT(insn) != RT(load))
		return 0;
	return BIT_ULL((insn >> 31) << 5 | (insn >> 19 & 31));
}

/* YIELD takes no time, so all three instructions count. */
static struct spin_loop decode_loop(struct pt_regs *regs)
{
	u32 code[5];
	unsigned int i;

	if (copy_from_kernel_nofault(code, (u32 *)regs->pc - 2, sizeof(code)))
		return (struct spin_loop){};
	for (i = 0; i < 3; i++) {
		u32 load = le32_to_cpu((__force __le32)code[i + 1]);
		u64 mask = tested_bit(le32_to_cpu((__force __le32)code[i + 2]), load);
		unsigned long lock = load_address(load, regs);

		if (le32_to_cpu((__force __le32)code[i]) == YIELD && lock)
			return loop_on(lock, load & IS_LONG, mask, pt_regs_read_reg(regs, RT(load)));
	}
	return (struct spin_loop){};
}
#else
static struct spin_loop decode_loop(const struct pt_regs *regs)
{
	return (struct spin_loop){};
}
#endif

/*
 * A lockref does not spin: its CPUs fight for the cache line, in the same instructions as without
 * contention. So see whether another CPU is changing it. The argument's register may have been
 * reused by now, and then points to nothing that changes.
 */
static struct spin_loop watch_lockref(struct pt_regs *regs)
{
#ifdef CONFIG_HAVE_FUNCTION_ARG_ACCESS_API
	unsigned long lock = regs_get_kernel_argument(regs, 0);
	const int *count = (const int *)(lock + offsetof(struct lockref, count));
	u64 until = ktime_get_mono_fast_ns() + WATCH_NS;
	int before, now;
	unsigned int i;

	if (!IS_ALIGNED(lock, sizeof(u64)) || !virt_addr_valid(count) ||
	    get_kernel_nofault(before, count))
		return (struct spin_loop){};
	for (i = 0; i < MAX_READS && !get_kernel_nofault(now, count); i++) {
		if (now != before)
			return (struct spin_loop){ lock, LOCKCTL_TYPE_LOCKREF };
		if (ktime_get_mono_fast_ns() > until)
			break;
	}
#endif
	return (struct spin_loop){};
}

struct spin_loop lc_spin_loop_find(struct pt_regs *regs, const struct ranges *lockrefs)
{
	if (ranges_contain_call(lockrefs, instruction_pointer(regs) + 1))
		return watch_lockref(regs);
	return decode_loop(regs);
}
