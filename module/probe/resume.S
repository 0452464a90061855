/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * long lc_resume(arg0, arg1, arg2, arg3, address)
 *
 * Calls a function from just after its ftrace site, so that no tracer sees the call twice. There
 * is no landing pad for an indirect branch at @address, so x86 and arm64 get there by a return.
 * Any context.
 */
#include <linux/linkage.h>

#if defined(CONFIG_X86)
#include <linux/objtool.h>
#include <asm/unwind_hints.h>

	.text
/* The inner call keeps the CPU's return predictor balanced. */
SYM_CODE_START(lc_resume)
	UNWIND_HINT_FUNC
	ANNOTATE_INTRA_FUNCTION_CALL
	call	1f
	int3
1:	mov	%r8, (%rsp)
	UNWIND_HINT_FUNC
	RET
SYM_CODE_END(lc_resume)

#elif defined(CONFIG_ARM64)
#include <asm/assembler.h>

	.text
SYM_FUNC_START(lc_resume)
	ret	x4
SYM_FUNC_END(lc_resume)

#else
#include <asm/asm-offsets.h>
#include <asm/ppc_asm.h>

	.text
/* After its site, a function expects the kernel's TOC in r2, and its return address in r0. */
_GLOBAL(lc_resume)
	mflr	r0
	std	r0, 16(r1)
	stdu	r1, -32(r1)
	std	r2, 24(r1)
	LOAD_PACA_TOC()
	mtctr	r7
	bcl	20, 31, 1f	/* objtool would take a "bl" for the call of a function */
	ld	r2, 24(r1)
	addi	r1, r1, 32
	ld	r0, 16(r1)
	mtlr	r0
	blr
1:	mflr	r0
	std	r0, 16(r1)
	bctr
#endif
