/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Time stamps that can be taken in any context and compared between CPUs: the
 * TSC while the kernel trusts it, the NMI-safe monotonic clock otherwise.
 */
#ifndef LOCKCTL_STAMP_H
#define LOCKCTL_STAMP_H

#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/timex.h>

#define STAMP_SHIFT	24

/* Nanoseconds per cycle, shifted left by STAMP_SHIFT; 0 if stamps are nanoseconds. */
extern u32 stamp_cycle_scale;

/* Only while no probe is attached: stamps from before and after do not compare. */
void stamp_choose_clock(void);

static __always_inline u64 stamp_now(void)
{
#ifdef CONFIG_X86
	if (likely(stamp_cycle_scale))
		return rdtsc();
#endif
	return ktime_get_mono_fast_ns();
}

static __always_inline u64 stamp_to_ns(u64 stamp)
{
	if (likely(stamp_cycle_scale))
		return mul_u64_u32_shr(stamp, stamp_cycle_scale, STAMP_SHIFT);
	return stamp;
}

/* Either clock can step back a little, which must not read as centuries. */
static __always_inline u64 stamp_elapsed_ns(u64 start, u64 end)
{
	s64 elapsed = end - start;

	return likely(elapsed >= 0) ? stamp_to_ns(elapsed) : 0;
}

#endif
