/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the rows of a measurement, and gives them to its callbacks. */
#ifndef MEASURE_HANDOVER_H
#define MEASURE_HANDOVER_H

#include "measure/measure.h"

void name_rows(struct measurement *measurement, struct recording *recording);

/* Names them too. If there is an on_rows, @recording has no rows afterwards. */
void hand_over_rows(struct measurement *measurement, struct recording *recording);

/* @to_ns counts from the start of the capture. */
int end_interval(struct measurement *measurement, struct recording *recording, u64 to_ns,
		 struct error *err);

#endif
