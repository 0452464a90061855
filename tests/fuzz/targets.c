// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz/fuzz.h"

const struct target *const targets[] = {
	&btf_target, &budget_target, &cache_target, &disassembly_target, &elf_target,
	&figure_target, &kallsyms_target, &maps_target, &mounts_target, &notes_target,
	&options_target, &perfmap_target, &recording_target, &sideband_target, &source_target,
	&trace_target, NULL
};
