// SPDX-License-Identifier: GPL-2.0-only
/*
 * x86 patches an instruction by way of an int3, which it overwrites last. QEMU's emulator discards
 * its translation of that byte before it does the store, so a CPU that runs the instruction just
 * then translates the int3 again, and keeps it. The kernel oopses at the next call. Lock functions
 * run all the time, and so are likely victims.
 *
 * This code runs only where the kernel would otherwise die. A processor never takes an int3 that is
 * no longer in memory, and one that is there and has no handler still ends in the same oops.
 */
#include <linux/jiffies.h>
#include <linux/kdebug.h>
#include <linux/percpu.h>
#include <linux/uaccess.h>
#include <asm/special_insns.h>
#include <asm/text-patching.h>

#include "lib/stale_int3.h"

/* The last byte of "int $3", which raises the same exception. */
#define INT_3_OPERAND	3

#define MAX_RETRIES	1000	/* on one CPU, until a second has passed without any */

struct retries {
	unsigned long last;
	unsigned int count;
};

static DEFINE_PER_CPU(struct retries, int3_retries);

/*
 * Any store to the byte discards the translation. This one changes nothing, and is atomic so that
 * it cannot undo a patch. Text is read-only, and text_poke() sleeps and is not exported.
 */
static void discard_translation(u8 *code)
{
	unsigned long cr0 = native_read_cr0();

	/* Clearing CR0.WP would fault. The emulator has no CET. */
	if (native_read_cr4() & X86_CR4_CET)
		return;
	asm volatile("mov %[writable], %%cr0; lock orb $0, %[code]; mov %[cr0], %%cr0"
		     : [code] "+m" (*code)
		     : [writable] "r" (cr0 & ~X86_CR0_WP), [cr0] "r" (cr0)
		     : "cc", "memory");
}

/*
 * An int3 in memory may be that of the next patch, which began after the kernel had declined the stale
 * one. The kernel handles it at the next attempt. Without a handler, it uses up the retries at once.
 */
static bool may_retry_int3(void)
{
	struct retries *retries = this_cpu_ptr(&int3_retries);
	unsigned long now = jiffies;

	if (now - retries->last > HZ)
		retries->count = 0;
	retries->last = now;
	return retries->count++ < MAX_RETRIES;
}

/* Runs in the int3 exception, which is like an NMI, after those who set breakpoints declined it. */
static int retry_if_stale(struct notifier_block *block, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *code, byte;

	if (event != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	code = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (copy_from_kernel_nofault(&byte, code, sizeof(byte)) || byte == INT_3_OPERAND)
		return NOTIFY_DONE;
	if (byte != INT3_INSN_OPCODE)
		discard_translation(code);
	else if (!may_retry_int3())
		return NOTIFY_DONE;
	regs->ip = (unsigned long)code;
	return NOTIFY_STOP;
}

static struct notifier_block notifier = { .notifier_call = retry_if_stale, .priority = INT_MIN };

void lc_stale_int3_init(void)
{
	register_die_notifier(&notifier);
}

void lc_stale_int3_deinit(void)
{
	unregister_die_notifier(&notifier);
}
