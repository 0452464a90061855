# SPDX-License-Identifier: GPL-2.0-only
# Guests have no terminfo and no locales. These are for the tests of top that want them.
WORKLOADS += $(WORKLOAD_DIR)/terminfo $(WORKLOAD_DIR)/locales

$(WORKLOAD_DIR)/terminfo:
	mkdir -p $@
	for name in xterm-256color linux vt100 vt102; do infocmp $$name | tic -o $@ - || exit; done

# Where the host has none, the test is skipped.
$(WORKLOAD_DIR)/locales:
	mkdir -p $@/C.utf8
	for file in $(wildcard /usr/lib/locale/C.utf8/LC_CTYPE); do cp $$file $@/C.utf8; done
