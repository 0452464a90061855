/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEASURE_NAMING_H
#define MEASURE_NAMING_H

#include "recording/recording.h"
#include "symbols/symbols.h"

/* Label the locks and frames of a capture that has just ended. */
void name_recording(struct recording *recording, struct symbols *symbols);

#endif
