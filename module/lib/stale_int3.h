/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps a guest of QEMU's emulator alive while ftrace patches the lock functions. */
#ifndef LOCKCTL_LIB_STALE_INT3_H
#define LOCKCTL_LIB_STALE_INT3_H

#ifdef CONFIG_X86
void lc_stale_int3_init(void);
void lc_stale_int3_deinit(void);
#else
static inline void lc_stale_int3_init(void) {}
static inline void lc_stale_int3_deinit(void) {}
#endif

#endif
