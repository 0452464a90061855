/* SPDX-License-Identifier: GPL-2.0-only */
/* Rules on how fast the workload ran: "all throughput", "all metric" and "all elapsed". */
#ifndef CHECK_THROUGHPUT_H
#define CHECK_THROUGHPUT_H

#include "check/evaluate.h"

/*
 * Fills in the figures of @result. Fails with the reason to skip the rule. A growth rule needs a
 * baseline.
 */
int measure_throughput_rule(const struct rule *rule, const struct check_input *input, struct rule_result *result,
			    struct error *err);

#endif
