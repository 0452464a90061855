/* SPDX-License-Identifier: GPL-2.0-only */
/* The version of tool, module, packages and archive. Scripts read this line too. */
#ifndef LOCKCTL_RELEASE_H
#define LOCKCTL_RELEASE_H

#define LOCKCTL_RELEASE "0.1.0"

#endif
