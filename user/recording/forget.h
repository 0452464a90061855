/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RECORDING_FORGET_H
#define RECORDING_FORGET_H

#include "recording/recording.h"

/*
 * Drop the rows, and the locks and cgroups that they refer to, since new ones never stop coming.
 * Stacks and frames stay where they are: there can be no more of them than the kernel's table holds.
 */
void recording_forget_rows(struct recording *recording);

#endif
