# SPDX-License-Identifier: GPL-2.0-only
WORKLOADS += $(WORKLOAD_DIR)/chase

$(WORKLOAD_DIR)/chase: tests/workloads/chase.c
	$(CC) -Wall -Werror -O1 -fno-inline -g -Wl,--build-id -o $@ $<
