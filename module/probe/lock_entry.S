/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * x86: the ftrace site of each lock function calls this directly, which takes a fifth of the
 * instructions of ftrace's own trampoline. It does what lock_handler() does on other architectures.
 *
 * On the stack are the function's resume address and its return address.
 */
#include <linux/linkage.h>
#include <linux/objtool.h>
#include <asm/frame.h>
#include <asm/ibt.h>

#include "probe/lock_wrappers.h"

/* The most that any of the functions has. */
#ifdef CONFIG_DEBUG_LOCK_ALLOC
#define NR_ARGUMENTS	3
#else
#define NR_ARGUMENTS	2
#endif

.macro SAVE_ARGUMENTS
	push	%rdi
	push	%rsi
.if NR_ARGUMENTS > 2
	push	%rdx
.endif
.endm

.macro RESTORE_ARGUMENTS
.if NR_ARGUMENTS > 2
	pop	%rdx
.endif
	pop	%rsi
	pop	%rdi
.endm

	.text
SYM_FUNC_START(lc_lock_entry)
	ANNOTATE_NOENDBR	/* ftrace gets here by a direct call or a return */
	mov	(%rsp), %rcx
	mov	%ecx, %eax
	and	$LOCK_SITE_MASK, %eax
	mov	lc_lock_sites(%rax), %rax
	cmp	LOCK_FUNCTION_RESUME(%rax), %rcx
	jne	.Lmiss
.Lfound:
	mov	LOCK_FUNCTION_REDIRECT(%rax), %rcx
	jrcxz	.Lno_wrapper
	mov	%rcx, (%rsp)
	RET

.Lno_wrapper:
	FRAME_BEGIN
	SAVE_ARGUMENTS
	mov	FRAME_OFFSET + (NR_ARGUMENTS + 1) * 8(%rsp), %rsi
	mov	%rax, %rdx
	call	lc_lock_function_entered
	RESTORE_ARGUMENTS
	FRAME_END
	RET

.Lmiss:
	FRAME_BEGIN
	SAVE_ARGUMENTS
	mov	%rcx, %rdi
	call	lc_lock_function_at
	RESTORE_ARGUMENTS
	FRAME_END
	jmp	.Lfound
SYM_FUNC_END(lc_lock_entry)
