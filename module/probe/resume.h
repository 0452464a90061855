/* SPDX-License-Identifier: GPL-2.0-only */
/* How each architecture enters a wrapper, and goes on from there into the wrapped function. */
#ifndef LOCKCTL_PROBE_RESUME_H
#define LOCKCTL_PROBE_RESUME_H

#include <linux/kconfig.h>
#include <linux/stringify.h>

/* See probe/resume.S. */
long lc_resume(unsigned long arg0, unsigned long arg1, unsigned long arg2, unsigned long arg3,
	       unsigned long address);

/* ENTRY_OF() is the address to redirect a call to. */
#ifdef CONFIG_PPC64
/*
 * The call arrives with the kernel's TOC, which its caller expects back. Its return address is
 * in r0, unless it comes through livepatch_handler. With PPC_FTRACE_OUT_OF_LINE, a BPF trampoline
 * follows the branch in the second instruction to find the function that it is to call.
 */
#define DEFINE_ENTRY(wrapper)								\
	asm(".pushsection .text; .balign 4; .type " #wrapper "_entry, @function\n"	\
	    #wrapper "_entry: nop; b 0f; 0:\n"						\
	    ".if " __stringify(IS_ENABLED(CONFIG_LIVEPATCH_64)) "; mflr 0; .endif\n"	\
	    "std 0, 16(1); stdu 1, -32(1); std 2, 24(1); bcl 20, 31, 1f\n"		\
	    "1: mflr 12; addis 12, 12, (" #wrapper " - 1b)@ha\n"			\
	    "addi 12, 12, (" #wrapper " - 1b)@l; mtctr 12; bctrl\n"			\
	    "ld 2, 24(1); addi 1, 1, 32; ld 0, 16(1); mtlr 0; blr\n"			\
	    ".size " #wrapper "_entry, . - " #wrapper "_entry; .popsection");		\
	extern const char wrapper##_entry[] __attribute__((visibility("hidden")))
#define ENTRY_OF(wrapper)	wrapper##_entry
#else
#define DEFINE_ENTRY(wrapper)	struct wrapper##_has_no_entry
#define ENTRY_OF(wrapper)	wrapper
#endif

#endif
