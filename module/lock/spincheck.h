/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether spinlock waits reach the tracepoints on this boot, and whether they are paravirtual. */
#ifndef LOCKCTL_LOCK_SPINCHECK_H
#define LOCKCTL_LOCK_SPINCHECK_H

#include "lockctl.h"

/* Called once, at module load: the kernel chooses its spinlock implementation early in boot. */
int lc_spincheck_run(void);
enum lockctl_spinlocks lc_spincheck_result(void);
bool lc_spinlocks_are_paravirt(void);

#endif
