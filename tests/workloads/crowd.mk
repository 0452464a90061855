# SPDX-License-Identifier: GPL-2.0-only
# For experiments and benchmarks: workloads with a known bottleneck, and what measures them.

CROWD_PROGRAMS := $(addprefix $(WORKLOAD_DIR)/,churn crowd shared stopwatch tlb truth)
WORKLOADS += $(CROWD_PROGRAMS)

$(CROWD_PROGRAMS): $(WORKLOAD_DIR)/%: tests/workloads/%.c tests/workloads/measure.h
	$(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Werror -O1 -g -pthread -o $@ $< -lm
