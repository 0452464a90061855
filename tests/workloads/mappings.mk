# SPDX-License-Identifier: GPL-2.0-only
# For the tests of user symbols. The twins of each pair, "a" and "b", have the same layout and
# differ in the name of their busy function, so a name from the wrong file shows.

TWIN_FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Werror -O1 -g -Wl,--build-id \
	-fno-omit-frame-pointer -fno-optimize-sibling-calls
TWIN_SOURCES := tests/workloads/twin.c tests/workloads/burn.h tests/workloads/mappings.mk
TWIN_OBJCOPY = $(shell $(CC) -print-prog-name=objcopy)
build_twin = $(CC) $(TWIN_FLAGS) -DBUSY=busy_$* -o $@ $<

WORKLOADS += $(addprefix $(WORKLOAD_DIR)/,mappings pie_a static_a stripped_a linked_a \
	$(foreach twin,a b,fixed_$(twin) noid_$(twin) lib_$(twin).so))

$(WORKLOAD_DIR)/mappings: tests/workloads/mappings.c $(TWIN_SOURCES)
	$(CC) $(TWIN_FLAGS) -pthread -o $@ $< -ldl

$(WORKLOAD_DIR)/pie_%: $(TWIN_SOURCES)
	$(build_twin) -fPIE -pie

$(WORKLOAD_DIR)/fixed_%: $(TWIN_SOURCES)
	$(build_twin) -no-pie

$(WORKLOAD_DIR)/noid_%: $(TWIN_SOURCES)
	$(build_twin) -no-pie -Wl,--build-id=none

$(WORKLOAD_DIR)/static_%: $(TWIN_SOURCES)
	$(build_twin) -static

$(WORKLOAD_DIR)/lib_%.so: $(TWIN_SOURCES)
	$(build_twin) -fPIC -shared

# Has the build ID of lib_%.so, which can serve as its debug file.
$(WORKLOAD_DIR)/stripped_%: $(WORKLOAD_DIR)/lib_%.so
	$(TWIN_OBJCOPY) --strip-all $< $@

# Has no build ID, and names noid_% as its debug file.
$(WORKLOAD_DIR)/linked_%: $(WORKLOAD_DIR)/noid_%
	$(TWIN_OBJCOPY) --strip-all --add-gnu-debuglink=$< $< $@
