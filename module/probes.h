/* SPDX-License-Identifier: GPL-2.0-only */
/* The code that the tracepoints call. */
#ifndef LOCKCTL_PROBES_H
#define LOCKCTL_PROBES_H

int probes_attach(void);

/* On return no probe is running. */
void probes_detach(void);

#endif
