// SPDX-License-Identifier: GPL-2.0-only
#include "callers.h"
#include "compat.h"

#ifdef COMPAT_UNWINDS_FROM_REGS
unsigned int kernel_callers(struct unwound *unwound, struct pt_regs *regs, unsigned int most)
{
	return compat_unwind_from(regs, unwound->frames, most);
}
#else
unsigned int kernel_callers(struct unwound *unwound, struct pt_regs *regs, unsigned int most)
{
	unsigned int found = stack_trace_save(unwound->frames, MAX_STACK_LEAD + most, 0), lead = 0;

	while (lead < found && unwound->frames[lead++] != instruction_pointer(regs))
		;
	found = min(found - lead, most);
	memmove(unwound->frames, unwound->frames + lead, found * sizeof(long));
	return found;
}
#endif

struct user_frame {
	unsigned long next;
	unsigned long return_address;
};

/* Code without frame pointers leaves anything in that register, so each step must look right. */
static unsigned int follow_frames(u64 *frames, unsigned long at, unsigned int most)
{
	struct user_frame frame;
	unsigned int nr = 0;

	while (nr < most && at && IS_ALIGNED(at, sizeof(long)) &&
	       !compat_copy_from_user(&frame, (const void __user *)at, sizeof(frame)) &&
	       frame.return_address) {
		frames[nr++] = frame.return_address & COMPAT_USER_ADDRESS_MASK;
		if (frame.next <= at)
			break;
		at = frame.next;
	}
	return nr;
}

/* During exec the registers are of one program and the memory is of another. */
static bool has_user_stack(void)
{
	return current->mm && !current->in_execve &&
	       !(current->flags & (PF_KTHREAD | PF_IO_WORKER)) &&
	       user_mode(task_pt_regs(current)) && instruction_pointer(task_pt_regs(current));
}

unsigned int user_callers(u64 *frames, struct pt_regs *regs, unsigned int most)
{
	if (user_mode(regs))
		return follow_frames(frames, compat_user_frame(regs), most);
	if (!most || !has_user_stack())
		return 0;
	regs = task_pt_regs(current);
	frames[0] = instruction_pointer(regs);
	return 1 + follow_frames(frames + 1, compat_user_frame(regs), most - 1);
}
